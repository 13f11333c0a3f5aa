/* Queries. The GPU counts samples, in one counter for each batch that a query spans, and kernels
 * count primitives, in a single one. Mesa measures elapsed time with two timestamps. */
#include "driver/gallium/context.h"

#define COUNTERS_PER_BATCH 2048
#define NO_COUNTER UINT32_MAX /* The query only waits for the buffer. */

struct counter {
    struct qn_bo *bo;
    uint32_t index;
};

struct qn_query {
    enum pipe_query_type type;
    uint64_t identity;             /* new each time that it begins */
    struct util_dynarray counters; /* struct counter, each with a reference */
    uint64_t follows_serial;       /* the last job submitted before it ended */
    struct qn_timestamp timestamp;
};

static bool is_occlusion(const struct qn_query *query)
{
    return query->type == PIPE_QUERY_OCCLUSION_COUNTER ||
           query->type == PIPE_QUERY_OCCLUSION_PREDICATE ||
           query->type == PIPE_QUERY_OCCLUSION_PREDICATE_CONSERVATIVE;
}

static struct pipe_query *create_query(struct pipe_context *pipe, unsigned type,
                                       UNUSED unsigned index)
{
    struct qn_query *query = calloc(1, sizeof(*query));
    if (!query)
        return NULL;
    query->type = type;
    if (is_occlusion(query) || type == PIPE_QUERY_PRIMITIVES_GENERATED ||
        type == PIPE_QUERY_PRIMITIVES_EMITTED ||
        (type == PIPE_QUERY_TIMESTAMP && qn_timestamp_init(qn_context(pipe), &query->timestamp)))
        return (struct pipe_query *)query;
    free(query);
    return NULL;
}

static void drop_counters(struct qn_query *query)
{
    util_dynarray_foreach (&query->counters, struct counter, counter)
        qn_bo_unref(counter->bo);
    util_dynarray_fini(&query->counters);
}

static void set_occlusion_query(struct qn_context *context, struct qn_query *query)
{
    context->occlusion_query = query;
    context->dirty |= QN_DIRTY_QUERY;
}

/* Where the context keeps the counter of the active query of this type. */
static struct qn_bo **active_count(struct qn_context *context, const struct qn_query *query)
{
    return query->type == PIPE_QUERY_PRIMITIVES_GENERATED ? &context->generated_count
                                                          : &context->written_count;
}

static bool start_counting_primitives(struct qn_context *context, struct qn_query *query)
{
    struct qn_bo *bo =
        qn_bo_create(context->screen->device, sizeof(uint64_t), QN_WINDOW_GENERAL, QN_BO_ZEROED);
    struct counter *counter = bo ? util_dynarray_grow(&query->counters, struct counter, 1) : NULL;
    if (!counter) {
        qn_bo_unref(bo);
        return false;
    }
    *counter = (struct counter){bo, 0};
    *active_count(context, query) = bo;
    return true;
}

static void stop_counting(struct qn_context *context, struct qn_query *query)
{
    if (context->occlusion_query == query)
        set_occlusion_query(context, NULL);
    util_dynarray_foreach (&query->counters, struct counter, counter) {
        if (*active_count(context, query) == counter->bo)
            *active_count(context, query) = NULL;
    }
}

static void destroy_query(struct pipe_context *pipe, struct pipe_query *handle)
{
    struct qn_query *query = (struct qn_query *)handle;
    stop_counting(qn_context(pipe), query);
    if (query->type == PIPE_QUERY_TIMESTAMP)
        qn_timestamp_release(qn_context(pipe), &query->timestamp);
    drop_counters(query);
    free(query);
}

static bool begin_query(struct pipe_context *pipe, struct pipe_query *handle)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_query *query = (struct qn_query *)handle;
    drop_counters(query);
    query->identity = ++context->clock;
    if (!is_occlusion(query))
        return start_counting_primitives(context, query);
    set_occlusion_query(context, query);
    return true;
}

/* A result may not be ready before those of earlier queries, even if it has nothing to count. */
static bool follow_earlier_queries(struct qn_context *context, struct qn_query *query)
{
    query->follows_serial = context->screen->jobs.submitted_serial;
    u_foreach_bit (i, is_occlusion(query) ? context->open_batches : 0) {
        const struct qn_batch *batch = &context->batches[i];
        if (!batch->counters || batch->counted_query == query->identity)
            continue;
        struct counter *counter = util_dynarray_grow(&query->counters, struct counter, 1);
        if (!counter)
            return false;
        *counter = (struct counter){qn_bo_ref(batch->counters), NO_COUNTER};
    }
    return true;
}

static bool end_query(struct pipe_context *pipe, struct pipe_query *handle)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_query *query = (struct qn_query *)handle;
    if (query->type == PIPE_QUERY_TIMESTAMP)
        return qn_timestamp_record(context, &query->timestamp);
    stop_counting(context, query);
    return follow_earlier_queries(context, query);
}

static bool get_query_result(struct pipe_context *pipe, struct pipe_query *handle, bool wait,
                             union pipe_query_result *result)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_query *query = (struct qn_query *)handle;
    if (query->type == PIPE_QUERY_TIMESTAMP)
        return qn_timestamp_read(context, &query->timestamp, wait, &result->u64);

    uint64_t total = 0;
    util_dynarray_foreach (&query->counters, struct counter, counter) {
        qn_batches_flush(context, qn_bo_batches(context, counter->bo, QN_WRITERS),
                         "a query's result is wanted");
        if (!wait && qn_bo_is_busy(context, counter->bo, QN_WRITERS))
            return false;
        qn_bo_wait(context, counter->bo, QN_WRITERS, "a query's result is wanted");
        if (counter->index != NO_COUNTER)
            total += ((const uint64_t *)counter->bo->map)[counter->index];
    }
    if (!qn_jobs_wait(&context->screen->jobs, query->follows_serial, wait ? QN_WAIT_FOREVER : 0))
        return false;

    if (!is_occlusion(query) || query->type == PIPE_QUERY_OCCLUSION_COUNTER)
        result->u64 = total;
    else
        result->b = total != 0;
    return true;
}

static bool result_is_ready(struct qn_context *context, const struct qn_query *query)
{
    util_dynarray_foreach (&query->counters, struct counter, counter) {
        if (qn_bo_is_busy(context, counter->bo, QN_WRITERS))
            return false;
    }
    return qn_jobs_wait(&context->screen->jobs, query->follows_serial, 0);
}

/* The GPU cannot skip a draw, so the CPU decides. A mode that need not wait ends no pass. */
static void set_render_condition(struct pipe_context *pipe, struct pipe_query *handle,
                                 bool inverted, enum pipe_render_cond_flag mode)
{
    struct qn_context *context = qn_context(pipe);
    bool waits = mode == PIPE_RENDER_COND_WAIT || mode == PIPE_RENDER_COND_BY_REGION_WAIT;
    union pipe_query_result result = {.u64 = 0};
    context->condition_failed =
        handle && (waits || result_is_ready(context, (struct qn_query *)handle)) &&
        get_query_result(pipe, handle, true, &result) && (result.u64 != 0) == inverted;
}

static void set_active_query_state(struct pipe_context *pipe, bool active)
{
    qn_context(pipe)->queries_paused = !active;
    qn_context(pipe)->dirty |= QN_DIRTY_QUERY;
}

bool qn_batch_counters_are_full(const struct qn_batch *batch)
{
    return batch->counter_count == COUNTERS_PER_BATCH;
}

static bool create_counters(struct qn_batch *batch)
{
    struct qn_bo *bo =
        qn_bo_create(batch->context->screen->device, COUNTERS_PER_BATCH * sizeof(uint64_t),
                     QN_WINDOW_GENERAL, QN_BO_ZEROED);
    if (!bo)
        return false;
    qn_batch_write(batch, bo);
    batch->counters = batch->job->out_of_memory ? NULL : bo;
    batch->pass.occlusion_address = bo->address;
    qn_bo_unref(bo);
    return batch->counters;
}

static bool add_counter(struct qn_batch *batch, struct qn_query *query)
{
    if (!batch->counters && !create_counters(batch))
        return false;
    struct counter *counter = util_dynarray_grow(&query->counters, struct counter, 1);
    if (!counter)
        return false;
    *counter = (struct counter){qn_bo_ref(batch->counters), batch->counter_count++};
    batch->counted_query = query->identity;
    return true;
}

void qn_bind_occlusion(struct qn_batch *batch)
{
    struct qn_context *context = batch->context;
    struct qn_query *query = context->queries_paused ? NULL : context->occlusion_query;
    struct qn_draw_state *state = &context->draw_state;
    state->occlusion = QN_HW_OCCLUSION_OFF;
    state->occlusion_index = 0;
    if (!query)
        return;
    if (batch->counted_query != query->identity && !add_counter(batch, query)) {
        batch->job->out_of_memory = true;
        return;
    }
    state->occlusion = query->type == PIPE_QUERY_OCCLUSION_COUNTER ? QN_HW_OCCLUSION_COUNT
                                                                   : QN_HW_OCCLUSION_BOOLEAN;
    state->occlusion_index = batch->counter_count - 1;
}

void qn_context_init_queries(struct pipe_context *pipe)
{
    pipe->create_query = create_query;
    pipe->destroy_query = destroy_query;
    pipe->begin_query = begin_query;
    pipe->end_query = end_query;
    pipe->get_query_result = get_query_result;
    pipe->render_condition = set_render_condition;
    pipe->set_active_query_state = set_active_query_state;
}
