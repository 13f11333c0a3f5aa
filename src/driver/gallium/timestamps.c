/* Records each timestamp as an empty pass. */
#include "driver/gallium/timestamps.h"

#include "driver/gallium/context.h"

bool qn_record_timestamp(struct qn_context *context, struct qn_timestamp timestamp)
{
    qn_batches_flush(context, context->open_batches, "a timer query needs its time");
    struct qn_batch *batch = qn_batch_without_target(context);
    if (!batch)
        return false;
    batch->end_time = qn_timestamp_place(timestamp);
    qn_batches_flush(context, batch->bit, NULL);
    return true;
}
