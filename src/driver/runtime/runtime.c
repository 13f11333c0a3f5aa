/* Creates and destroys what all users of a device share. */
#include "driver/runtime/runtime.h"

#include "nir_builder.h"
#include "util/disk_cache.h"
#include "util/hex.h"
#include "util/u_cpu_detect.h"

#define FIRST_QUEUED_SHADERS 64
#define MAX_COMPILE_THREADS 8

struct own_source {
    qn_shader_builder *build;
    const void *data;
    uint64_t variant;
    struct qn_source *source;
};

/* Entries belong to one build of the library, and to the flags that change the compiler's output.
 */
static struct disk_cache *open_disk_cache(const struct qn_device *device)
{
    if (qn_debug(QN_DEBUG_NOCACHE))
        return NULL;

    struct mesa_sha1 hash;
    _mesa_sha1_init(&hash);
    if (!disk_cache_get_function_identifier(open_disk_cache, &hash))
        return NULL;
    uint8_t build[SHA1_DIGEST_LENGTH];
    char build_text[SHA1_DIGEST_STRING_LENGTH];
    _mesa_sha1_final(&hash, build);
    mesa_bytes_to_hex(build_text, build, sizeof(build));
    return disk_cache_create(qn_device_info(device)->gpu, build_text,
                             qn_debug(QN_DEBUG_SPILL) | qn_debug(QN_DEBUG_PROVEN) << 1 |
                                 qn_debug(QN_DEBUG_CALLS) << 2);
}

/* Of a triangle that lies within the viewport, and covers its centre. */
static nir_def *triangle_corner(nir_builder *b)
{
    nir_def *x = nir_fadd_imm(b, nir_u2f32(b, nir_load_vertex_id(b)), -1);
    nir_def *y = nir_ffma_imm12(b, nir_fabs(b, x), -2, 1);
    return nir_vec4(b, x, y, nir_imm_float(b, 0), nir_imm_float(b, 1));
}

static struct qn_source *create_blank_shader(struct qn_runtime *runtime, gl_shader_stage stage)
{
    nir_builder b = nir_builder_init_simple_shader(stage, qn_nir_options(), "empty");
    if (stage == MESA_SHADER_VERTEX) {
        nir_variable *position = nir_create_variable_with_location(
            b.shader, nir_var_shader_out, VARYING_SLOT_POS, glsl_vec4_type());
        nir_store_var(&b, position, triangle_corner(&b), BITFIELD_MASK(4));
    }
    nir_shader_gather_info(b.shader, b.impl);
    return qn_source_create(runtime, b.shader);
}

struct qn_runtime *qn_runtime_create(struct qn_device *device)
{
    struct qn_runtime *runtime = calloc(1, sizeof(*runtime));
    /* The queue starts with one thread, and adds more as shaders wait. */
    unsigned threads = CLAMP(util_get_cpu_caps()->nr_cpus - 1, 1, MAX_COMPILE_THREADS);
    if (!runtime ||
        !util_queue_init(&runtime->compile_queue, "qncomp", FIRST_QUEUED_SHADERS, threads,
                         UTIL_QUEUE_INIT_RESIZE_IF_FULL | UTIL_QUEUE_INIT_SET_FULL_THREAD_AFFINITY,
                         NULL)) {
        free(runtime);
        return NULL;
    }
    glsl_type_singleton_init_or_ref();
    simple_mtx_init(&runtime->own_sources_lock, mtx_plain);
    runtime->device = device;
    runtime->disk_cache = open_disk_cache(device);
    runtime->code_heap = qn_code_heap_create(device);
    runtime->zeros =
        qn_bo_create(device, QN_ZEROS_B, QN_WINDOW_GENERAL, QN_BO_READ_ONLY | QN_BO_ZEROED);
    runtime->keyed_programs = qn_source_create(runtime, NULL);
    runtime->triangle_vertex_shader = create_blank_shader(runtime, MESA_SHADER_VERTEX);
    runtime->empty_fragment_shader = create_blank_shader(runtime, MESA_SHADER_FRAGMENT);
    if (runtime->code_heap && runtime->zeros && runtime->keyed_programs &&
        runtime->triangle_vertex_shader && runtime->empty_fragment_shader)
        return runtime;
    qn_runtime_destroy(runtime);
    return NULL;
}

void qn_runtime_destroy(struct qn_runtime *runtime)
{
    if (!runtime)
        return;
    qn_source_destroy(runtime->keyed_programs);
    qn_source_destroy(runtime->triangle_vertex_shader);
    qn_source_destroy(runtime->empty_fragment_shader);
    util_dynarray_foreach (&runtime->own_sources, struct own_source, own)
        qn_source_destroy(own->source);
    util_dynarray_fini(&runtime->own_sources);
    simple_mtx_destroy(&runtime->own_sources_lock);
    util_queue_destroy(&runtime->compile_queue);
    ralloc_free(runtime->doubles_library);
    qn_code_heap_destroy(runtime->code_heap);
    qn_bo_unref(runtime->zeros);
    disk_cache_destroy(runtime->disk_cache);
    glsl_type_singleton_decref();
    free(runtime);
}

static struct qn_source *find_or_build(struct qn_runtime *runtime, struct own_source wanted)
{
    util_dynarray_foreach (&runtime->own_sources, struct own_source, own) {
        if (own->build == wanted.build && own->data == wanted.data &&
            own->variant == wanted.variant)
            return own->source;
    }
    wanted.source = qn_source_create(runtime, wanted.build(wanted.data, wanted.variant));
    struct own_source *own =
        wanted.source ? util_dynarray_grow(&runtime->own_sources, struct own_source, 1) : NULL;
    if (!own) {
        qn_source_destroy(wanted.source);
        return NULL;
    }
    *own = wanted;
    return wanted.source;
}

struct qn_source *qn_runtime_own_source(struct qn_runtime *runtime, qn_shader_builder *build,
                                        const void *data, uint64_t variant)
{
    simple_mtx_lock(&runtime->own_sources_lock);
    struct qn_source *source =
        find_or_build(runtime, (struct own_source){build, data, variant, NULL});
    simple_mtx_unlock(&runtime->own_sources_lock);
    return source;
}
