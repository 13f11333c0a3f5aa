/* Creates and destroys screens. */
#include "driver/gallium/screen.h"

#include <unistd.h>

#include "nir_builder.h"
#include "util/disk_cache.h"
#include "util/hex.h"

/* Without a render node, all of a process's connections share one screen. */
static struct {
    simple_mtx_t lock; /* of every screen's references too */
    struct qn_screen *screen;
    pid_t process; /* A child does not inherit the simulator's threads. */
} common = {.lock = SIMPLE_MTX_INITIALIZER};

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
    return disk_cache_create(qn_device_info(device)->gpu, build_text, qn_debug(QN_DEBUG_SPILL));
}

static struct qn_source *create_empty_shader(struct qn_screen *screen, gl_shader_stage stage)
{
    nir_builder b = nir_builder_init_simple_shader(stage, qn_nir_options(), "empty");
    if (stage == MESA_SHADER_VERTEX) {
        nir_variable *position = nir_create_variable_with_location(
            b.shader, nir_var_shader_out, VARYING_SLOT_POS, glsl_vec4_type());
        nir_store_var(&b, position, nir_imm_vec4(&b, 0, 0, 0, 1), BITFIELD_MASK(4));
    }
    nir_shader_gather_info(b.shader, b.impl);
    return qn_source_create(screen, b.shader);
}

static void destroy_screen(struct qn_screen *screen)
{
    qn_jobs_release(&screen->jobs);
    qn_source_destroy(screen->tile_programs);
    qn_source_destroy(screen->empty_vertex_shader);
    qn_source_destroy(screen->empty_fragment_shader);
    util_dynarray_foreach (&screen->builtins, struct qn_built_kernel, built)
        qn_source_destroy(built->source);
    util_dynarray_fini(&screen->builtins);
    simple_mtx_destroy(&screen->builtins_lock);
    if (screen->code_heap)
        qn_code_heap_destroy(screen->code_heap);
    qn_bo_unref(screen->zeros);
    disk_cache_destroy(screen->disk_cache);
    qn_device_close(screen->device);
    glsl_type_singleton_decref();
    free(screen);
}

static bool create_shared_objects(struct qn_screen *screen)
{
    if (!qn_jobs_init(&screen->jobs, screen->device))
        return false;
    screen->disk_cache = open_disk_cache(screen->device);
    screen->code_heap = qn_code_heap_create(screen->device);
    screen->zeros = qn_bo_create(screen->device, QN_MAX_UNIFORM_BUFFER_B, QN_WINDOW_USC,
                                 QN_BO_READ_ONLY | QN_BO_ZEROED);
    screen->tile_programs = qn_source_create(screen, NULL);
    screen->empty_vertex_shader = create_empty_shader(screen, MESA_SHADER_VERTEX);
    screen->empty_fragment_shader = create_empty_shader(screen, MESA_SHADER_FRAGMENT);
    return screen->code_heap && screen->zeros && screen->tile_programs &&
           screen->empty_vertex_shader && screen->empty_fragment_shader;
}

/* Takes the device over; if that is NULL, `why` says what went wrong. */
static struct qn_screen *create_screen(struct qn_device *device, const struct qn_reason *why)
{
    if (!device) {
        qn_log("%s", why->text);
        return NULL;
    }
    struct qn_screen *screen = calloc(1, sizeof(*screen));
    if (!screen) {
        qn_device_close(device);
        return NULL;
    }
    screen->device = device;
    screen->references = 1;
    simple_mtx_init(&screen->builtins_lock, mtx_plain);
    glsl_type_singleton_init_or_ref();
    if (!create_shared_objects(screen)) {
        qn_log("there is not enough memory to start the driver");
        destroy_screen(screen);
        return NULL;
    }
    return screen;
}

struct qn_screen *qn_screen_open_node(int fd)
{
    struct qn_reason why;
    return create_screen(qn_device_open_fd(fd, &why), &why);
}

struct qn_screen *qn_screen_open_common(void)
{
    simple_mtx_lock(&common.lock);
    if (common.screen && common.process == getpid()) {
        common.screen->references++;
    } else {
        const char *which = getenv("QUINCE_DEVICE");
        struct qn_reason why;
        common.screen = create_screen(qn_device_open(which ? which : "sim", &why), &why);
        common.process = getpid();
    }
    struct qn_screen *screen = common.screen;
    simple_mtx_unlock(&common.lock);
    return screen;
}

void qn_screen_close(struct qn_screen *screen)
{
    simple_mtx_lock(&common.lock);
    bool last = --screen->references == 0;
    if (last && common.screen == screen)
        common.screen = NULL;
    simple_mtx_unlock(&common.lock);
    if (last)
        destroy_screen(screen);
}
