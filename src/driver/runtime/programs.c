/* Finds a shader's program for a key: in memory, in the disk cache, or by compiling it. */
#include "driver/runtime/programs.h"

#include "base/loss.h"
#include "driver/runtime/runtime.h"
#include "hw/platform.h"
#include "nir.h"
#include "nir_serialize.h"
#include "util/blob.h"
#include "util/disk_cache.h"
#include "util/hash_table.h"

static uint32_t hash_key(const void *key)
{
    return _mesa_hash_data(key, sizeof(struct qn_program_key));
}

bool qn_program_keys_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct qn_program_key)) == 0;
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

struct qn_source *qn_source_create(struct qn_runtime *runtime, nir_shader *nir)
{
    struct qn_source *source = calloc(1, sizeof(*source));
    if (!source) {
        ralloc_free(nir);
        return NULL;
    }
    source->nir = nir;
    simple_mtx_init(&source->lock, mtx_plain);
    source->programs = _mesa_hash_table_create(NULL, hash_key, qn_program_keys_equal);
    if (!source->programs || (nir && runtime->disk_cache && !hash_nir(nir, source->sha1))) {
        qn_source_destroy(source);
        return NULL;
    }
    if (nir)
        qn_preprocess_shader(nir, &source->summary);
    return source;
}

void qn_program_unref(struct qn_program *program)
{
    if (--program->references > 0)
        return;
    if (program->heap)
        qn_code_free(program->heap, &program->code);
    free(program);
}

uint64_t qn_shared_memory_root(const struct qn_program *program)
{
    return program->code.info.shared_size_B ? QN_HW_SHARED_MEMORY_ROOT : 0;
}

static void unref_entry(struct hash_entry *entry)
{
    qn_program_unref(entry->data);
}

void qn_source_destroy(struct qn_source *source)
{
    if (!source)
        return;
    _mesa_hash_table_destroy(source->programs, unref_entry);
    simple_mtx_destroy(&source->lock);
    ralloc_free(source->nir);
    free(source);
}

static struct qn_shader *compile(const struct qn_source *source, const struct qn_program_key *key)
{
    struct qn_compile_error error = {"out of memory"};
    struct qn_shader *shader = NULL;
    qn_perf_warning("compiling a %s shader",
                    source->nir ? _mesa_shader_stage_to_string(source->nir->info.stage) : "tile");
    switch (key->kind) {
    case QN_PROGRAM_VERTEX:
        shader = qn_compile_vertex(source->nir, &key->vertex, &error);
        break;
    case QN_PROGRAM_FRAGMENT:
        shader = qn_compile_fragment(source->nir, &key->fragment, &error);
        break;
    case QN_PROGRAM_COMPUTE:
        shader = qn_compile_compute(source->nir, &key->compute, &error);
        break;
    case QN_PROGRAM_GEOMETRY:
        shader = qn_compile_geometry(source->nir, &key->geometry, &error);
        break;
    case QN_PROGRAM_BACKGROUND:
        shader = qn_compile_background(&key->background);
        break;
    case QN_PROGRAM_END_OF_TILE:
        shader = qn_compile_end_of_tile(&key->end_of_tile);
        break;
    }
    if (!shader)
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot compile a shader, so its work is dropped: %s",
                       error.message);
    return shader;
}

static struct qn_shader *read_from_disk(struct disk_cache *cache, const cache_key name)
{
    size_t size_B = 0;
    void *bytes = disk_cache_get(cache, name, &size_B);
    if (!bytes)
        return NULL;
    struct blob_reader reader;
    blob_reader_init(&reader, bytes, size_B);
    struct qn_shader *shader = qn_shader_deserialize(&reader);
    free(bytes);
    return shader;
}

static void write_to_disk(struct disk_cache *cache, const cache_key name,
                          const struct qn_shader *shader)
{
    struct blob blob;
    blob_init(&blob);
    qn_shader_serialize(&blob, shader);
    if (!blob.out_of_memory)
        disk_cache_put(cache, name, blob.data, blob.size, NULL);
    blob_finish(&blob);
}

static struct qn_shader *compile_cached(struct disk_cache *cache, const struct qn_source *source,
                                        const struct qn_program_key *key)
{
    /* These two flags ask to see the compiler at work. */
    if (!cache || qn_debug(QN_DEBUG_SHADERS) || qn_debug(QN_DEBUG_VALIDATE))
        return compile(source, key);

    uint8_t identity[sizeof(source->sha1) + sizeof(*key)];
    memcpy(identity, source->sha1, sizeof(source->sha1));
    memcpy(identity + sizeof(source->sha1), key, sizeof(*key));
    cache_key name;
    disk_cache_compute_key(cache, identity, sizeof(identity), name);

    struct qn_shader *shader = read_from_disk(cache, name);
    if (shader)
        return shader;
    shader = compile(source, key);
    if (shader)
        write_to_disk(cache, name, shader);
    return shader;
}

static enum qn_stage hardware_stage(gl_shader_stage stage)
{
    if (stage == MESA_SHADER_COMPUTE)
        return QN_STAGE_COMPUTE;
    return stage == MESA_SHADER_VERTEX ? QN_STAGE_VERTEX : QN_STAGE_FRAGMENT;
}

static void upload(struct qn_program *program, struct qn_code_heap *heap,
                   const struct qn_shader *shader)
{
    const enum qn_stage stage = hardware_stage(shader->info.stage);
    const struct qn_code_info info = {
        .stage = stage,
        .body_size_B = shader->info.body_size_B,
        .preamble_size_B = shader->info.preamble_size_B,
        .publication_words = shader->info.publication_count,
        .frame_size_B = shader->info.frame_size_B,
        .shared_size_B = stage == QN_STAGE_COMPUTE ? shader->info.compute.shared_size_B : 0,
    };
    program->info = shader->info;
    if (qn_code_upload(heap, &program->code, &info, shader->code)) {
        program->heap = heap;
        qn_code_unpin(heap, &program->code); /* Each job that launches it pins it. */
        return;
    }
    qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot allocate shader code, so draws are dropped");
}

static struct qn_program *add_program(struct qn_runtime *runtime, struct qn_source *source,
                                      const struct qn_program_key *key)
{
    struct qn_program *program = calloc(1, sizeof(*program));
    if (!program)
        return NULL;
    program->references = 1;
    memcpy(&program->key, key, sizeof(*key));
    if (source->nir && source->programs->entries) {
        qn_perf_warning("a change of state needs variant %u of a %s shader",
                        source->programs->entries + 1,
                        _mesa_shader_stage_to_string(source->nir->info.stage));
    }

    struct qn_shader *shader = compile_cached(runtime->disk_cache, source, key);
    if (shader) {
        upload(program, runtime->code_heap, shader);
        qn_shader_destroy(shader);
    }
    if (!_mesa_hash_table_insert(source->programs, &program->key, program)) {
        qn_program_unref(program);
        return NULL;
    }
    return program;
}

struct qn_program *qn_source_program(struct qn_runtime *runtime, struct qn_source *source,
                                     const struct qn_program_key *key)
{
    simple_mtx_lock(&source->lock);
    struct hash_entry *entry = _mesa_hash_table_search(source->programs, key);
    struct qn_program *program = entry ? entry->data : add_program(runtime, source, key);
    simple_mtx_unlock(&source->lock);
    return program && program->heap ? program : NULL;
}
