/* Finds a compiled shader for a key: in memory, in the disk cache, or by compiling it. */
#include "driver/runtime/runtime.h"
#include "nir.h"
#include "util/blob.h"
#include "util/disk_cache.h"
#include "util/hash_table.h"

/* A failure is kept too, so that each draw does not try again. */
struct cached_shader {
    struct qn_program_key key;
    struct qn_shader *shader;
    struct qn_compile_error error;
};

static struct qn_shader *compile(const struct qn_source *source, const struct qn_program_key *key,
                                 struct qn_compile_error *error)
{
    if (source->nir)
        qn_perf_warning("compiling a %s shader",
                        _mesa_shader_stage_to_string(source->nir->info.stage));
    else
        qn_perf_warning("building a %s",
                        key->kind == QN_PROGRAM_PART ? "prolog or an epilog" : "tile shader");

    switch (key->kind) {
    case QN_PROGRAM_VERTEX_MAIN:
        return qn_compile_vertex_main(source->nir, &key->vertex, error);
    case QN_PROGRAM_FRAGMENT_MAIN:
        return qn_compile_fragment_main(source->nir, &key->fragment, error);
    case QN_PROGRAM_PART:
        return qn_compile_part(&key->part, error);
    case QN_PROGRAM_COMPUTE:
        return qn_compile_compute(source->nir, &key->compute, error);
    case QN_PROGRAM_GEOMETRY:
        return qn_compile_geometry(source->nir, &key->geometry, error);
    case QN_PROGRAM_BACKGROUND:
        return qn_compile_background(&key->background);
    case QN_PROGRAM_END_OF_TILE:
        return qn_compile_end_of_tile(&key->end_of_tile);
    default:
        unreachable("a linked program has no shader of its own");
    }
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

static struct qn_shader *compile_cached(const struct qn_source *source,
                                        const struct qn_program_key *key,
                                        struct qn_compile_error *error)
{
    /* These two flags ask to see the compiler at work. */
    if (!source->has_sha1 || qn_debug(QN_DEBUG_SHADERS) || qn_debug(QN_DEBUG_VALIDATE))
        return compile(source, key, error);

    struct disk_cache *cache = source->runtime->disk_cache;
    uint8_t identity[sizeof(source->sha1) + sizeof(*key)];
    memcpy(identity, source->sha1, sizeof(source->sha1));
    memcpy(identity + sizeof(source->sha1), key, sizeof(*key));
    cache_key name;
    disk_cache_compute_key(cache, identity, sizeof(identity), name);

    struct qn_shader *shader = read_from_disk(cache, name);
    if (shader)
        return shader;
    shader = compile(source, key, error);
    if (shader)
        write_to_disk(cache, name, shader);
    return shader;
}

static void destroy_cached(void *cached)
{
    qn_shader_destroy(((struct cached_shader *)cached)->shader);
}

static struct cached_shader *add_entry(struct qn_source *source, const struct qn_program_key *key)
{
    struct cached_shader *cached = ralloc(source, struct cached_shader);
    if (!cached)
        return NULL;
    *cached = (struct cached_shader){.error = {"out of memory"}};
    memcpy(&cached->key, key, sizeof(*key));
    ralloc_set_destructor(cached, destroy_cached);
    _mesa_hash_table_insert(source->shaders, &cached->key, cached);
    return cached;
}

static const struct cached_shader *add_shader(struct qn_source *source,
                                              const struct qn_program_key *key)
{
    struct cached_shader *cached = add_entry(source, key);
    if (cached)
        cached->shader = compile_cached(source, key, &cached->error);
    return cached;
}

bool qn_source_adopt(struct qn_source *source, const struct qn_program_key *key,
                     struct qn_shader *shader)
{
    struct cached_shader *cached = shader ? add_entry(source, key) : NULL;
    if (cached)
        cached->shader = shader;
    else
        qn_shader_destroy(shader);
    return cached;
}

const struct qn_shader *qn_source_shader(struct qn_source *source, const struct qn_program_key *key,
                                         struct qn_compile_error *error)
{
    simple_mtx_assert_locked(&source->lock);
    struct hash_entry *entry = _mesa_hash_table_search(source->shaders, key);
    const struct cached_shader *cached = entry ? entry->data : add_shader(source, key);
    if (cached && cached->shader)
        return cached->shader;
    *error = cached ? cached->error : (struct qn_compile_error){"out of memory"};
    return NULL;
}

const struct qn_shader *qn_source_compile(struct qn_source *source,
                                          const struct qn_program_key *key,
                                          struct qn_compile_error *error)
{
    simple_mtx_lock(&source->lock);
    const struct qn_shader *shader = qn_source_shader(source, key, error);
    simple_mtx_unlock(&source->lock);
    return shader;
}
