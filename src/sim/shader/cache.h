/* The programs that the core knows, found by address within a job and by their bytes across jobs.
 */
#pragma once

#include <pthread.h>

#include "sim/shader/program.h"

#define QN_CACHE_BUCKETS 4096

struct qn_cached_program;

/* Where a program was last seen. Its bytes are compared again once a job. */
struct qn_sim_program_place {
    uint64_t address, job;
    struct qn_cached_program *cached;
};

struct qn_sim_program_cache {
    pthread_mutex_t lock;
    uint64_t job;
    size_t size_B;
    struct qn_sim_program_place places[QN_CACHE_BUCKETS];
    struct qn_cached_program *buckets[QN_CACHE_BUCKETS]; /* by the program's bytes */
};

/* The cache starts zeroed. */
void qn_sim_program_cache_init(struct qn_sim_program_cache *cache);
void qn_sim_program_cache_finish(struct qn_sim_program_cache *cache);
void qn_sim_program_cache_begin_job(struct qn_sim_program_cache *cache);

/* The host's view of the code at an address, to the end of its mapping. NULL after a report. */
const uint8_t *qn_find_code(const struct qn_address_space *space, struct qn_mapping *mapping,
                            uint64_t address, size_t *available_B, struct qn_report *report);

/* Safe on any thread. NULL after filling the report. */
struct qn_shader_program *qn_sim_program_cache_find(struct qn_sim_program_cache *cache,
                                                    const struct qn_address_space *space,
                                                    uint64_t address, struct qn_sim_program_use use,
                                                    bool trace, struct qn_report *report);
