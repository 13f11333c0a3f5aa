/* Queries. The GPU counts samples, in one counter for each batch that a query spans, and shaders
 * count all else, in a single one. A time is a timestamp, or the difference of two. */
#include "driver/gallium/context.h"
#include "driver/runtime/copies.h"

struct qn_query {
    enum pipe_query_type type;
    unsigned counted;  /* an enum qn_geometry_counter, or QN_GEOMETRY_COUNTERS if it is none */
    uint64_t identity; /* new each time that it begins */
    /* Of struct qn_counter, each with a reference: those that it adds up, and those of earlier
     * queries that it only waits for. */
    struct util_dynarray counters, earlier;
    uint64_t follows_serial;        /* the last job submitted before it ended */
    struct qn_timestamp start, end; /* if their handles are not 0 */
    struct qn_bo *truth;            /* see qn_query_truth; or NULL */
};

static bool is_occlusion(const struct qn_query *query)
{
    return query->type == PIPE_QUERY_OCCLUSION_COUNTER ||
           query->type == PIPE_QUERY_OCCLUSION_PREDICATE ||
           query->type == PIPE_QUERY_OCCLUSION_PREDICATE_CONSERVATIVE;
}

static bool is_timer(const struct qn_query *query)
{
    return query->type == PIPE_QUERY_TIMESTAMP || query->type == PIPE_QUERY_TIME_ELAPSED;
}

static bool is_boolean(const struct qn_query *query)
{
    return (is_occlusion(query) && query->type != PIPE_QUERY_OCCLUSION_COUNTER) ||
           query->type == PIPE_QUERY_SO_OVERFLOW_PREDICATE ||
           query->type == PIPE_QUERY_SO_OVERFLOW_ANY_PREDICATE;
}

/* `index` is a stream, or a statistic. */
static unsigned find_counted(enum pipe_query_type type, unsigned index)
{
    switch (type) {
    case PIPE_QUERY_PIPELINE_STATISTICS_SINGLE:
        return index;
    case PIPE_QUERY_PRIMITIVES_GENERATED:
        return QN_COUNT_GENERATED + index;
    case PIPE_QUERY_PRIMITIVES_EMITTED:
        return QN_COUNT_WRITTEN + index;
    case PIPE_QUERY_SO_OVERFLOW_PREDICATE:
        return QN_COUNT_LOST + index;
    case PIPE_QUERY_SO_OVERFLOW_ANY_PREDICATE:
        return QN_COUNT_LOST_IN_ANY;
    default:
        return QN_GEOMETRY_COUNTERS;
    }
}

static struct pipe_query *create_query(UNUSED struct pipe_context *pipe, unsigned type,
                                       unsigned index)
{
    struct qn_query *query = calloc(1, sizeof(*query));
    if (!query)
        return NULL;
    query->type = type;
    query->counted = find_counted(type, index);
    if (is_occlusion(query) || is_timer(query) || query->counted < QN_GEOMETRY_COUNTERS)
        return (struct pipe_query *)query;
    free(query);
    return NULL;
}

static bool keep_counter(struct util_dynarray *list, struct qn_bo *bo, uint32_t index)
{
    struct qn_counter *counter = util_dynarray_grow(list, struct qn_counter, 1);
    if (counter)
        *counter = (struct qn_counter){qn_bo_ref(bo), index};
    return counter;
}

static void drop_list(struct util_dynarray *list)
{
    util_dynarray_foreach (list, struct qn_counter, counter)
        qn_bo_unref(counter->bo);
    util_dynarray_fini(list);
}

static void drop_counters(struct qn_query *query)
{
    drop_list(&query->counters);
    drop_list(&query->earlier);
    qn_bo_unref(query->truth);
    query->truth = NULL;
}

static bool record_time(struct qn_context *context, struct qn_timestamp *timestamp)
{
    return (timestamp->handle ||
            qn_timestamp_take(&context->timestamps, context->screen->device, timestamp)) &&
           qn_record_timestamp(context, *timestamp);
}

static void set_occlusion_query(struct qn_context *context, struct qn_query *query)
{
    context->occlusion_query = query;
    context->dirty |= QN_DIRTY_QUERY;
}

static void set_counter(struct qn_context *context, unsigned counted, struct qn_bo *bo)
{
    context->counters[counted] = bo;
    context->counter_mask &= ~BITFIELD_BIT(counted);
    context->counter_mask |= bo ? BITFIELD_BIT(counted) : 0;
    context->dirty |= QN_DIRTY_QUERY | QN_DIRTY_FRAGMENT_KEY;
}

static bool start_counting(struct qn_context *context, struct qn_query *query)
{
    struct qn_bo *bo = qn_bo_create(context->screen->device, sizeof(uint64_t), QN_WINDOW_GENERAL,
                                    QN_BO_ZEROED | QN_BO_SHARES_PAGES);
    bool kept = bo && keep_counter(&query->counters, bo, 0);
    set_counter(context, query->counted, kept ? bo : NULL);
    qn_bo_unref(bo);
    return kept;
}

static void stop_counting(struct qn_context *context, struct qn_query *query)
{
    if (context->occlusion_query == query)
        set_occlusion_query(context, NULL);
    util_dynarray_foreach (&query->counters, struct qn_counter, counter) {
        if (query->counted < QN_GEOMETRY_COUNTERS &&
            context->counters[query->counted] == counter->bo)
            set_counter(context, query->counted, NULL);
    }
}

static void destroy_query(struct pipe_context *pipe, struct pipe_query *handle)
{
    struct qn_query *query = (struct qn_query *)handle;
    stop_counting(qn_context(pipe), query);
    /* A job may still write a timestamp, but it does so before any job of its next owner. */
    if (query->start.handle)
        qn_timestamp_give_back(&qn_context(pipe)->timestamps, query->start);
    if (query->end.handle)
        qn_timestamp_give_back(&qn_context(pipe)->timestamps, query->end);
    drop_counters(query);
    free(query);
}

static bool begin_query(struct pipe_context *pipe, struct pipe_query *handle)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_query *query = (struct qn_query *)handle;
    drop_counters(query);
    query->identity = ++context->clock;
    if (is_timer(query))
        return record_time(context, &query->start);
    if (!is_occlusion(query))
        return start_counting(context, query);
    set_occlusion_query(context, query);
    return true;
}

/* A result may not be ready before those of earlier queries, even if it has nothing to count. */
static bool follow_earlier_queries(struct qn_context *context, struct qn_query *query)
{
    query->follows_serial = context->screen->jobs.submitted_serial;
    u_foreach_bit (i, is_occlusion(query) ? context->open_batches : 0) {
        const struct qn_batch *batch = &context->batches[i];
        if (batch->counters && batch->counted_query != query->identity &&
            !keep_counter(&query->earlier, batch->counters, 0))
            return false;
    }
    return true;
}

static bool end_query(struct pipe_context *pipe, struct pipe_query *handle)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_query *query = (struct qn_query *)handle;
    if (is_timer(query)) {
        drop_counters(query);
        if (!record_time(context, &query->end) ||
            !keep_counter(&query->counters, query->end.ticks.bo, query->end.ticks.index))
            return false;
    }
    stop_counting(context, query);
    return follow_earlier_queries(context, query);
}

/* The open batches that the result has to wait for. */
static uint32_t awaited_batches(const struct qn_context *context, const struct qn_query *query)
{
    uint32_t batches = 0;
    util_dynarray_foreach (&query->counters, struct qn_counter, counter)
        batches |= qn_bo_batches(context, counter->bo, QN_WRITERS);
    util_dynarray_foreach (&query->earlier, struct qn_counter, counter)
        batches |= qn_bo_batches(context, counter->bo, QN_WRITERS);
    return batches;
}

static bool are_written(struct qn_context *context, const struct util_dynarray *counters, bool wait)
{
    util_dynarray_foreach (counters, struct qn_counter, counter) {
        if (wait)
            qn_bo_wait(context, counter->bo, QN_WRITERS, "a query's result is wanted");
        else if (qn_bo_is_busy(context, counter->bo, QN_WRITERS))
            return false;
    }
    return true;
}

static bool result_is_ready(struct qn_context *context, const struct qn_query *query, bool wait)
{
    return are_written(context, &query->counters, wait) &&
           are_written(context, &query->earlier, wait) &&
           qn_jobs_wait(&context->screen->jobs, query->follows_serial, wait ? QN_WAIT_FOREVER : 0);
}

static bool get_query_result(struct pipe_context *pipe, struct pipe_query *handle, bool wait,
                             union pipe_query_result *result)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_query *query = (struct qn_query *)handle;
    qn_batches_flush(context, awaited_batches(context, query), "a query's result is wanted");
    if (!result_is_ready(context, query, wait))
        return false;

    uint64_t total = query->start.handle ? -qn_counter_value(query->start.ticks) : 0;
    util_dynarray_foreach (&query->counters, struct qn_counter, counter)
        total += qn_counter_value(*counter);
    if (is_boolean(query))
        result->b = total != 0;
    else
        result->u64 = is_timer(query) ? qn_ticks_to_ns(context->screen->device, total) : total;
    return true;
}

static struct qn_query_result describe_result(const struct qn_query *query,
                                              enum pipe_query_value_type type)
{
    static const uint64_t most[] = {
        [PIPE_QUERY_TYPE_I32] = INT32_MAX,
        [PIPE_QUERY_TYPE_U32] = UINT32_MAX,
        [PIPE_QUERY_TYPE_I64] = INT64_MAX,
        [PIPE_QUERY_TYPE_U64] = UINT64_MAX,
    };
    return (struct qn_query_result){
        .counters = query->counters.data,
        .counter_count = util_dynarray_num_elements(&query->counters, struct qn_counter),
        .start = query->start.handle ? &query->start.ticks : NULL,
        .most = is_boolean(query) ? 1 : most[type],
        .size_B = most[type] > UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t),
    };
}

/* A kernel of this batch runs after whatever counts. */
static struct qn_batch *batch_for_result(struct qn_context *context, const struct qn_query *query)
{
    qn_batches_flush(context, awaited_batches(context, query), "a query's result is wanted");
    struct qn_batch *batch = qn_batch_for_compute(context);
    util_dynarray_foreach (&query->counters, struct qn_counter, counter) {
        if (batch)
            qn_batch_read(batch, counter->bo);
    }
    return batch;
}

/* By the time of the kernel, the result is always available. */
static void get_query_result_resource(struct pipe_context *pipe, struct pipe_query *handle,
                                      UNUSED enum pipe_query_flags flags,
                                      enum pipe_query_value_type type, int index,
                                      struct pipe_resource *base, unsigned offset_B)
{
    struct qn_query *query = (struct qn_query *)handle;
    struct qn_resource *buffer = qn_resource(base);
    struct qn_batch *batch = batch_for_result(qn_context(pipe), query);
    if (!batch)
        return;

    const struct qn_query_result result = describe_result(query, type);
    const uint64_t to = qn_resource_address(buffer) + offset_B, available = 1;
    util_range_add(base, &buffer->defined_range, offset_B, offset_B + result.size_B);
    qn_batch_write_resource(batch, buffer);
    if (index < 0)
        qn_job_fill(batch->job, to, result.size_B, &available, result.size_B);
    else
        qn_job_store_result(batch->job, to, &result);
}

bool qn_query_is_ready(struct qn_context *context, struct pipe_query *handle)
{
    return result_is_ready(context, (struct qn_query *)handle, false);
}

struct qn_bo *qn_query_truth(struct qn_context *context, struct pipe_query *handle)
{
    struct qn_query *query = (struct qn_query *)handle;
    struct qn_batch *batch = query->truth ? NULL : batch_for_result(context, query);
    if (batch) {
        query->truth = qn_bo_create(context->screen->device, sizeof(uint32_t), QN_WINDOW_GENERAL,
                                    QN_BO_SHARES_PAGES | QN_BO_NO_RECLAIM);
    }
    if (batch && query->truth) {
        struct qn_query_result result = describe_result(query, PIPE_QUERY_TYPE_U32);
        result.most = 1;
        qn_batch_write(batch, query->truth);
        qn_job_store_result(batch->job, query->truth->address, &result);
    }
    return query->truth;
}

static void set_active_query_state(struct pipe_context *pipe, bool active)
{
    qn_context(pipe)->queries_paused = !active;
    qn_context(pipe)->dirty |= QN_DIRTY_QUERY | QN_DIRTY_FRAGMENT_KEY;
}

static bool add_counter(struct qn_batch *batch, struct qn_query *query)
{
    if (!batch->counters) {
        struct qn_bo *bo = qn_pass_create_counters(&batch->pass);
        if (bo)
            qn_batch_write(batch, bo);
        batch->counters = batch->job->out_of_memory ? NULL : bo;
        if (!batch->counters)
            batch->pass.occlusion_address = 0;
        qn_bo_unref(bo);
    }
    if (!batch->counters || !keep_counter(&query->counters, batch->counters, batch->counter_count))
        return false;
    batch->counter_count++;
    batch->counted_query = query->identity;
    return true;
}

static void bind_occlusion(struct qn_batch *batch)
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

void qn_bind_queries(struct qn_batch *batch)
{
    struct qn_context *context = batch->context;
    bind_occlusion(batch);
    if (qn_active_counters(context) & BITFIELD_BIT(QN_COUNT_FRAGMENT_INVOCATIONS)) {
        struct qn_bo *counter = context->counters[QN_COUNT_FRAGMENT_INVOCATIONS];
        qn_batch_write(batch, counter);
        context->fragment_values.invocations_address = counter->address;
        context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
    }
}

void qn_context_init_queries(struct pipe_context *pipe)
{
    pipe->create_query = create_query;
    pipe->destroy_query = destroy_query;
    pipe->begin_query = begin_query;
    pipe->end_query = end_query;
    pipe->get_query_result = get_query_result;
    pipe->get_query_result_resource = get_query_result_resource;
    pipe->set_active_query_state = set_active_query_state;
}
