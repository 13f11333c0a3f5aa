/* Host threads that help the caller with a piece of work. */
#pragma once

#include "base/macros.h"

struct qn_thread_pool;

/* `thread` is 0 for the caller, and below the pool's thread count for a helper. */
typedef void qn_thread_pool_work(void *data, unsigned thread);

/* `threads` includes the caller. Helpers start on first use. Returns NULL when out of memory. */
struct qn_thread_pool *qn_thread_pool_create(unsigned threads);
void qn_thread_pool_destroy(struct qn_thread_pool *pool);

/* Calls `work` on this thread, and on each of up to `helpers` others that wakes before that call
 * returns. So the caller's own call must be able to do everything. Returns when all have left. */
void qn_thread_pool_run(struct qn_thread_pool *pool, unsigned helpers, qn_thread_pool_work *work,
                        void *data);

/* Says that no more work is near, so that the helpers sleep and leave their cores to others. */
void qn_thread_pool_rest(struct qn_thread_pool *pool);
