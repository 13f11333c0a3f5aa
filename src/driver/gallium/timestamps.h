/* The times at which the GPU reaches points in a context's work. */
#pragma once

#include "driver/runtime/queries.h"

struct qn_context;

/* Has the GPU note the time once all the context's work so far is done, and submits that. Returns
 * false if memory ran out. */
bool qn_record_timestamp(struct qn_context *context, struct qn_timestamp timestamp);
