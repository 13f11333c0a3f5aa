/* Keeps programs, so that each is decoded, checked and lowered once. */
#include "sim/shader/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/shader/hash.h"

/* Past this size, a job starts by dropping the programs that recent jobs did not use. */
#define MAX_CACHE_B (48u << 20)
#define RECENT_JOBS 64

struct qn_cached_program {
    struct qn_cached_program *next;
    struct qn_shader_program *program;
    uint64_t last_job;
};

static size_t footprint_B(const struct qn_shader_program *program)
{
    return sizeof(*program) + program->code.count * sizeof(struct qn_instr) +
           program->ir.count * (sizeof(struct qn_sim_node) + sizeof(struct qn_interp_step));
}

static void drop_unused_since(struct qn_sim_program_cache *cache, uint64_t job)
{
    memset(cache->places, 0, sizeof(cache->places));
    for (unsigned i = 0; i < QN_CACHE_BUCKETS; i++) {
        for (struct qn_cached_program **link = &cache->buckets[i]; *link;) {
            struct qn_cached_program *cached = *link;
            if (cached->last_job >= job) {
                link = &cached->next;
                continue;
            }
            *link = cached->next;
            cache->size_B -= footprint_B(cached->program);
            qn_shader_program_destroy(cached->program);
            free(cached);
        }
    }
}

void qn_sim_program_cache_init(struct qn_sim_program_cache *cache)
{
    pthread_mutex_init(&cache->lock, NULL);
    cache->job = RECENT_JOBS;
}

void qn_sim_program_cache_finish(struct qn_sim_program_cache *cache)
{
    drop_unused_since(cache, UINT64_MAX);
    pthread_mutex_destroy(&cache->lock);
}

void qn_sim_program_cache_begin_job(struct qn_sim_program_cache *cache)
{
    if (++cache->job % RECENT_JOBS == 0 && cache->size_B > MAX_CACHE_B)
        drop_unused_since(cache, cache->job - RECENT_JOBS);
}

const uint8_t *qn_find_code(const struct qn_address_space *space, struct qn_mapping *mapping,
                            uint64_t address, size_t *available_B, struct qn_report *report)
{
    const uint8_t *code = qn_translate_near(space, mapping, address, 2, QN_ACCESS_READ);
    if (!code || address % 2) {
        qn_report_fail(report, code ? "bad-branch" : "unmapped-address",
                       "the code at %#" PRIx64 " is %s", address,
                       code ? "misaligned" : "not mapped");
        return NULL;
    }
    *available_B = mapping->end - address;
    return code;
}

static bool has_use(const struct qn_cached_program *cached, struct qn_sim_program_use use)
{
    return cached->program->use.kind == use.kind && cached->program->use.samples == use.samples;
}

static bool has_bytes(const struct qn_cached_program *cached, const uint8_t *code, size_t size_B)
{
    const struct qn_shader_program *program = cached->program;
    return program->code.size_B <= size_B && !memcmp(program->bytes, code, program->code.size_B);
}

/* Takes the decoded program, and gives back it or its earlier twin. */
static struct qn_cached_program *intern(struct qn_sim_program_cache *cache,
                                        struct qn_shader_program *program, bool trace,
                                        struct qn_report *report)
{
    struct qn_cached_program **bucket =
        &cache->buckets[qn_hash(program->bytes, program->code.size_B, 0) % QN_CACHE_BUCKETS];
    struct qn_cached_program *cached = *bucket;
    while (cached && !(has_use(cached, program->use) &&
                       has_bytes(cached, program->bytes, program->code.size_B)))
        cached = cached->next;
    if (cached || !qn_shader_program_prepare(program, trace, report)) {
        qn_shader_program_destroy(program);
        return cached;
    }

    cached = malloc(sizeof(*cached));
    if (!cached) {
        qn_shader_program_destroy(program);
        qn_report_no_memory(report);
        return NULL;
    }
    *cached = (struct qn_cached_program){.next = *bucket, .program = program};
    cache->size_B += footprint_B(program);
    return *bucket = cached;
}

static struct qn_shader_program *find(struct qn_sim_program_cache *cache,
                                      const struct qn_address_space *space, uint64_t address,
                                      struct qn_sim_program_use use, bool trace,
                                      struct qn_report *report)
{
    uint64_t hash = qn_hash(&address, sizeof(address), use.samples);
    struct qn_sim_program_place *place = &cache->places[hash % QN_CACHE_BUCKETS];
    struct qn_cached_program *cached = place->cached;
    bool seen_here = cached && place->address == address && has_use(cached, use);
    if (seen_here && place->job == cache->job)
        return cached->program;

    size_t available_B;
    const uint8_t *code =
        qn_find_code(space, &(struct qn_mapping){0}, address, &available_B, report);
    if (!code)
        return NULL;
    if (!seen_here || !has_bytes(cached, code, available_B)) {
        struct qn_shader_program *program =
            qn_shader_program_decode(use, code, available_B, report);
        cached = program ? intern(cache, program, trace, report) : NULL;
        if (!cached)
            return NULL;
    }
    cached->last_job = cache->job;
    *place = (struct qn_sim_program_place){.address = address, .job = cache->job, .cached = cached};
    return cached->program;
}

struct qn_shader_program *qn_sim_program_cache_find(struct qn_sim_program_cache *cache,
                                                    const struct qn_address_space *space,
                                                    uint64_t address, struct qn_sim_program_use use,
                                                    bool trace, struct qn_report *report)
{
    pthread_mutex_lock(&cache->lock);
    struct qn_shader_program *program = find(cache, space, address, use, trace, report);
    pthread_mutex_unlock(&cache->lock);
    return program;
}
