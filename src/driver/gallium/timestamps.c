/* The GPU notes the time only as a command starts or ends, so each timestamp is an empty render. */
#include "driver/gallium/timestamps.h"

#include "driver/gallium/context.h"
#include "util/os_time.h"

#define MAX_TIMESTAMPS 16384

static bool create_buffer(struct qn_timestamps *timestamps, struct qn_device *device)
{
    struct qn_bo *bo =
        qn_bo_create(device, MAX_TIMESTAMPS * sizeof(uint64_t), QN_WINDOW_GENERAL, QN_BO_ZEROED);
    timestamps->handle = bo ? qn_bo_bind_timestamps(bo) : 0;
    if (!timestamps->handle) {
        qn_bo_unref(bo);
        return false;
    }
    timestamps->bo = bo;
    util_idalloc_init(&timestamps->slots, MAX_TIMESTAMPS);
    return true;
}

void qn_timestamps_release(struct qn_timestamps *timestamps)
{
    if (!timestamps->bo)
        return;
    qn_device_unbind_timestamps(timestamps->bo->device, timestamps->handle);
    qn_bo_unref(timestamps->bo);
    util_idalloc_fini(&timestamps->slots);
}

bool qn_timestamp_init(struct qn_context *context, struct qn_timestamp *timestamp)
{
    struct qn_timestamps *timestamps = &context->timestamps;
    if (!timestamps->bo && !create_buffer(timestamps, context->screen->device))
        return false;
    *timestamp = (struct qn_timestamp){.slot = util_idalloc_alloc(&timestamps->slots)};
    if (timestamp->slot < MAX_TIMESTAMPS)
        return true;
    qn_timestamp_release(context, timestamp);
    return false;
}

/* A job may still write the slot, but it does so before any job of the slot's next owner. */
void qn_timestamp_release(struct qn_context *context, const struct qn_timestamp *timestamp)
{
    util_idalloc_free(&context->timestamps.slots, timestamp->slot);
}

bool qn_timestamp_record(struct qn_context *context, struct qn_timestamp *timestamp)
{
    qn_batches_flush(context, context->open_batches, "a timer query needs its time");
    struct qn_batch *batch = qn_batch_without_target(context);
    if (!batch)
        return false;
    batch->end_time = (struct drm_asahi_timestamp){context->timestamps.handle,
                                                   timestamp->slot * sizeof(uint64_t)};
    qn_batches_flush(context, batch->bit, NULL);
    timestamp->serial = context->screen->jobs.submitted_serial;
    return true;
}

bool qn_timestamp_read(struct qn_context *context, const struct qn_timestamp *timestamp, bool wait,
                       uint64_t *time_ns)
{
    struct qn_screen *screen = context->screen;
    if (!qn_jobs_wait(&screen->jobs, timestamp->serial, wait ? QN_WAIT_FOREVER : 0))
        return false;
    uint64_t ticks = ((const uint64_t *)context->timestamps.bo->map)[timestamp->slot];
    uint64_t rate_hz = qn_device_info(screen->device)->params.command_timestamp_frequency_hz;
    *time_ns = ticks / rate_hz * ONE_SECOND_IN_NS + ticks % rate_hz * ONE_SECOND_IN_NS / rate_hz;
    return true;
}
