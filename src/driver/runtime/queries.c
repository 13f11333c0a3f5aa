/* Allocates counters and timestamps, and has the GPU add them up. */
#include "driver/runtime/queries.h"

#include "driver/kernels/kernels.h"
#include "driver/runtime/copies.h"
#include "driver/runtime/dispatch.h"
#include "util/os_time.h"

#define TIMESTAMPS_PER_BLOCK 2048u

struct qn_bo *qn_pass_create_counters(struct qn_pass *pass)
{
    struct qn_bo *bo =
        qn_bo_create(pass->job->runtime->device, QN_COUNTERS_PER_PASS * sizeof(uint64_t),
                     QN_WINDOW_GENERAL, QN_BO_ZEROED | QN_BO_URGENT | QN_BO_SHARES_PAGES);
    pass->occlusion_address = bo ? bo->address : 0;
    return bo;
}

uint64_t qn_job_create_counters(struct qn_job *job)
{
    const struct qn_span span = qn_job_scratch(job, QN_COUNTERS_PER_PASS * sizeof(uint64_t));
    if (span.cpu)
        memset(span.cpu, 0, QN_COUNTERS_PER_PASS * sizeof(uint64_t));
    return span.gpu;
}

void qn_job_sum_counters(struct qn_job *job, const struct qn_counter_sum *sums, uint32_t sum_count,
                         const uint64_t *counters, uint32_t counter_count)
{
    const struct qn_sum_arguments arguments = {
        qn_job_upload(job, sums, sum_count * sizeof(*sums)),
        counter_count ? qn_job_upload(job, counters, counter_count * sizeof(*counters)) : 0,
    };
    qn_job_run_kernel(job, &qn_kernel_sum_counters, &arguments, sizeof(arguments),
                      qn_grid_1d(sum_count));
    if (counter_count)
        qn_job_run_kernel(job, &qn_kernel_zero_counters, &arguments, sizeof(arguments),
                          qn_grid_1d(counter_count));
}

void qn_job_copy_slots(struct qn_job *job, const struct qn_slot_copy *copy, uint32_t count)
{
    qn_job_run_kernel(job, &qn_kernel_copy_slots, copy, sizeof(*copy), qn_grid_1d(count));
}

void qn_timestamp_pool_release(struct qn_timestamp_pool *pool)
{
    util_dynarray_foreach (&pool->blocks, struct qn_timestamp, block) {
        qn_device_unbind_timestamps(block->ticks.bo->device, block->handle);
        qn_bo_unref(block->ticks.bo);
    }
    util_dynarray_fini(&pool->blocks);
    util_dynarray_fini(&pool->unused);
}

/* The list of unused timestamps gets room for all, so that giving one back cannot fail. */
static bool add_block(struct qn_timestamp_pool *pool, struct qn_device *device)
{
    const unsigned blocks_B = pool->blocks.size + sizeof(struct qn_timestamp);
    if (!util_dynarray_ensure_cap(&pool->blocks, blocks_B) ||
        !util_dynarray_ensure_cap(&pool->unused, blocks_B * TIMESTAMPS_PER_BLOCK))
        return false;

    struct qn_bo *bo = qn_bo_create(device, TIMESTAMPS_PER_BLOCK * sizeof(uint64_t),
                                    QN_WINDOW_GENERAL, QN_BO_ZEROED);
    struct qn_timestamp timestamp = {{bo, 0}, bo ? qn_bo_bind_timestamps(bo) : 0};
    if (!timestamp.handle) {
        qn_bo_unref(bo);
        return false;
    }
    util_dynarray_append(&pool->blocks, struct qn_timestamp, timestamp);
    for (; timestamp.ticks.index < TIMESTAMPS_PER_BLOCK; timestamp.ticks.index++)
        qn_timestamp_give_back(pool, timestamp);
    return true;
}

bool qn_timestamp_take(struct qn_timestamp_pool *pool, struct qn_device *device,
                       struct qn_timestamp *timestamp)
{
    if (!pool->unused.size && !add_block(pool, device))
        return false;
    *timestamp = util_dynarray_pop(&pool->unused, struct qn_timestamp);
    return true;
}

void qn_timestamp_give_back(struct qn_timestamp_pool *pool, struct qn_timestamp timestamp)
{
    util_dynarray_append(&pool->unused, struct qn_timestamp, timestamp);
}

static uint64_t rescale(uint64_t count, uint64_t from_hz, uint64_t to_hz)
{
    return count / from_hz * to_hz + count % from_hz * to_hz / from_hz;
}

uint64_t qn_ticks_to_ns(const struct qn_device *device, uint64_t ticks)
{
    return rescale(ticks, qn_device_info(device)->params.command_timestamp_frequency_hz,
                   ONE_SECOND_IN_NS);
}

uint64_t qn_ns_to_ticks(const struct qn_device *device, uint64_t ns)
{
    return rescale(ns, ONE_SECOND_IN_NS,
                   qn_device_info(device)->params.command_timestamp_frequency_hz);
}

void qn_job_store_result(struct qn_job *job, uint64_t to, const struct qn_query_result *result)
{
    struct qn_span table = qn_job_allocate(job, result->counter_count * sizeof(uint64_t));
    if (!table.cpu)
        return;
    for (unsigned i = 0; i < result->counter_count; i++)
        ((uint64_t *)table.cpu)[i] = qn_counter_address(result->counters[i]);

    /* The kernel stores whole words. */
    const uint64_t aligned = to % sizeof(uint32_t) ? qn_job_scratch(job, result->size_B).gpu : to;
    const struct qn_result_arguments arguments = {
        .to = aligned,
        .counters = table.gpu,
        .start = result->start ? qn_counter_address(*result->start) : 0,
        .counter_count = result->counter_count,
        .words = result->size_B / sizeof(uint32_t),
        .most_low = (uint32_t)result->most,
        .most_high = (uint32_t)(result->most >> 32),
    };
    qn_job_run_kernel(job, &qn_kernel_query_result, &arguments, sizeof(arguments), qn_grid_1d(1));
    if (aligned != to)
        qn_job_copy(job, to, aligned, result->size_B);
}
