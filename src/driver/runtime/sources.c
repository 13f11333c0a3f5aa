/* Makes sources of shaders, and compiles them ahead of their first use. */
#include "driver/kernels/doubles.h"
#include "driver/runtime/runtime.h"
#include "nir.h"
#include "nir_serialize.h"
#include "util/blob.h"
#include "util/hash_table.h"

static uint32_t hash_key(const void *key)
{
    return _mesa_hash_data(key, sizeof(struct qn_program_key));
}

static struct qn_source *allocate(struct qn_runtime *runtime, nir_shader *nir)
{
    struct qn_source *source = rzalloc(NULL, struct qn_source);
    if (!source) {
        ralloc_free(nir);
        return NULL;
    }
    source->runtime = runtime;
    source->nir = nir;
    simple_mtx_init(&source->lock, mtx_plain);
    util_queue_fence_init(&source->compiled);
    source->programs = _mesa_hash_table_create(source, hash_key, qn_program_keys_equal);
    source->shaders = _mesa_hash_table_create(source, hash_key, qn_program_keys_equal);
    if (source->programs && source->shaders)
        return source;
    qn_source_destroy(source);
    return NULL;
}

static bool hash_nir(const nir_shader *nir, uint8_t sha1[SHA1_DIGEST_LENGTH])
{
    struct blob blob;
    blob_init(&blob);
    nir_serialize(&blob, nir, true);
    _mesa_sha1_compute(blob.data, blob.size, sha1);
    bool complete = !blob.out_of_memory;
    blob_finish(&blob);
    return complete;
}

static const nir_shader *find_doubles_library(struct qn_runtime *runtime)
{
    simple_mtx_lock(&runtime->doubles_lock);
    if (!runtime->doubles_library)
        runtime->doubles_library = qn_doubles_library();
    simple_mtx_unlock(&runtime->doubles_lock);
    return runtime->doubles_library;
}

static void prepare(struct qn_source *source)
{
    /* What a key alone describes is built in less time than a search of the disk takes. */
    source->has_sha1 =
        source->runtime->disk_cache && source->nir && hash_nir(source->nir, source->sha1);
    if (!source->nir)
        return;
    if (qn_nir_has_doubles(source->nir))
        qn_nir_lower_doubles(source->nir, find_doubles_library(source->runtime));
    qn_preprocess_shader(source->nir, &source->summary);
    if (source->lower_bindings)
        source->bindings = source->lower_bindings(source->nir);
    source->stage = qn_describe_stage(source->nir);
    if (source->nir->info.stage == MESA_SHADER_TESS_EVAL)
        qn_lower_evaluation_shader(source->nir);
}

/* Whoever comes first does the work, so a shader that is needed now does not wait in the queue. */
struct qn_source *qn_source_wait(struct qn_source *source)
{
    if (!source || likely(source->is_ready))
        return source;
    simple_mtx_lock(&source->lock);
    if (!source->is_ready)
        prepare(source);
    source->is_ready = true;
    simple_mtx_unlock(&source->lock);
    return source;
}

struct qn_source *qn_source_create(struct qn_runtime *runtime, nir_shader *nir)
{
    return qn_source_wait(allocate(runtime, nir));
}

void qn_make_usual_key(const struct qn_source *source, struct qn_program_key *key)
{
    switch (source->nir->info.stage) {
    case MESA_SHADER_VERTEX:
        qn_program_key_init(key, QN_PROGRAM_VERTEX_MAIN);
        qn_keep_vertex_main_key(&key->vertex, &source->summary);
        break;
    case MESA_SHADER_FRAGMENT:
        qn_program_key_init(key, QN_PROGRAM_FRAGMENT_MAIN);
        break;
    case MESA_SHADER_TESS_CTRL:
    case MESA_SHADER_GEOMETRY:
        qn_program_key_init(key, QN_PROGRAM_GEOMETRY);
        break;
    default:
        qn_program_key_init(key, QN_PROGRAM_COMPUTE);
    }
}

/* The key for which a shader has most code. A vertex shader that feeds keeps all its outputs. */
static void make_costly_key(const struct qn_source *source, struct qn_program_key *key)
{
    const bool emulates_edges = source->summary.uses_samplers;
    qn_make_usual_key(source, key);
    switch (source->nir->info.stage) {
    case MESA_SHADER_VERTEX:
        qn_program_key_init(key, QN_PROGRAM_GEOMETRY);
        key->geometry.variant.role = QN_ROLE_FEED;
        key->geometry.variant.fed_slots = source->nir->info.outputs_written;
        u_foreach_bit (i, source->summary.attribute_mask) {
            key->geometry.attributes[i] = (struct qn_attribute_key){
                .format = PIPE_FORMAT_R32G32B32A32_FLOAT, .alignment_B = sizeof(float)};
        }
        FALLTHROUGH;
    case MESA_SHADER_TESS_CTRL:
    case MESA_SHADER_GEOMETRY:
        key->geometry.emulates_edges = emulates_edges;
        break;
    case MESA_SHADER_FRAGMENT:
        key->fragment.emulates_edges = emulates_edges;
        break;
    default:
        key->compute.emulates_edges = emulates_edges;
    }
}

static const struct qn_shader *compile_for(struct qn_source *source,
                                           void (*make_key)(const struct qn_source *,
                                                            struct qn_program_key *),
                                           struct qn_compile_error *error)
{
    struct qn_program_key key;
    make_key(qn_source_wait(source), &key);
    return qn_source_compile(source, &key, error);
}

static bool fits_under_any_state(struct qn_source *source, struct qn_compile_error *error)
{
    const struct qn_shader *shader = compile_for(source, qn_make_usual_key, error);

    /* With surplus outputs, the usual key keeps only the code for the position. */
    if (shader && (source->summary.has_surplus_outputs ||
                   qn_shader_is_near_limits(source->nir, &shader->info)))
        shader = compile_for(source, make_costly_key, error);
    return shader && qn_shader_leaves_room_for_state(source->nir, &shader->info, error);
}

/* A failure is reported by the draw that meets it. */
static void compile_in_background(void *source, UNUSED void *queue_data, UNUSED int thread)
{
    struct qn_compile_error error;
    compile_for(source, qn_make_usual_key, &error);
}

struct qn_source *qn_source_start(struct qn_runtime *runtime, nir_shader *nir,
                                  qn_binding_lowering *lower_bindings,
                                  struct qn_compile_error *error)
{
    struct qn_source *source = allocate(runtime, nir);
    if (error)
        *error = (struct qn_compile_error){"out of memory"};
    if (!source)
        return NULL;
    source->lower_bindings = lower_bindings;

    if (error && qn_shader_may_exceed_limits(nir)) {
        if (fits_under_any_state(source, error))
            return source;
        qn_source_destroy(source);
        return NULL;
    }
    /* Listings from two threads would be mixed up. */
    if (!qn_debug(QN_DEBUG_SHADERS))
        util_queue_add_job(&runtime->compile_queue, source, &source->compiled,
                           compile_in_background, NULL, 0);
    return source;
}

void qn_source_destroy(struct qn_source *source)
{
    if (!source)
        return;
    util_queue_drop_job(&source->runtime->compile_queue, &source->compiled);
    util_queue_fence_destroy(&source->compiled);
    if (source->programs) {
        hash_table_foreach (source->programs, entry)
            qn_program_unref(entry->data);
    }
    for (unsigned i = 0; i < ARRAY_SIZE(source->derived); i++)
        qn_source_destroy(source->derived[i]);
    simple_mtx_destroy(&source->lock);
    ralloc_free(source->nir);
    ralloc_free(source);
}

/* NIR's writer asserts if a blob of a fixed size is full, and an application's may well be. */
static void write_nir(struct blob *blob, const nir_shader *nir)
{
    struct blob own;
    blob_init(&own);
    nir_serialize(&own, nir, true);
    blob_align(blob, sizeof(uint64_t));
    blob_write_bytes(blob, own.data, own.size);
    blob->out_of_memory |= own.out_of_memory;
    blob_finish(&own);
}

void qn_source_serialize(struct blob *blob, const struct qn_source *source,
                         const struct qn_program_key *key, const struct qn_shader *shader)
{
    assert(source->is_ready && !source->bindings);
    blob_write_bytes(blob, key, sizeof(*key));
    blob_write_bytes(blob, &source->summary, sizeof(source->summary));
    blob_write_bytes(blob, &source->stage, sizeof(source->stage));
    blob_write_bytes(blob, source->sha1, sizeof(source->sha1));
    blob_write_uint8(blob, source->has_sha1);
    write_nir(blob, source->nir);
    qn_shader_serialize(blob, shader);
}

struct qn_source *qn_source_deserialize(struct qn_runtime *runtime, struct blob_reader *reader,
                                        struct qn_program_key *key)
{
    struct qn_source *source = allocate(runtime, NULL);
    if (!source)
        return NULL;
    blob_copy_bytes(reader, key, sizeof(*key));
    blob_copy_bytes(reader, &source->summary, sizeof(source->summary));
    blob_copy_bytes(reader, &source->stage, sizeof(source->stage));
    blob_copy_bytes(reader, source->sha1, sizeof(source->sha1));
    source->has_sha1 = blob_read_uint8(reader) && runtime->disk_cache;
    blob_reader_align(reader, sizeof(uint64_t));
    source->nir = nir_deserialize(NULL, qn_nir_options(), reader);
    source->is_ready = true;
    if (source->nir && qn_source_adopt(source, key, qn_shader_deserialize(reader)))
        return source;
    qn_source_destroy(source);
    return NULL;
}
