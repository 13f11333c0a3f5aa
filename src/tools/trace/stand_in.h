/* Keeps the CPU's writes apart from the GPU's while a recorded submission runs.
 *
 * The recorder takes all that changes during a submission for its output, but the program's other
 * threads go on filling their buffers, and even other parts of the same pages. So for the length of
 * the submission, each buffer that the GPU may write is replaced by a stand-in: a copy that only
 * the recorder has mapped. Afterwards the bytes that the GPU changed are carried back, and no
 * others.
 *
 * A buffer is left in place if its handle is closed, as it could not be bound again, and if it is a
 * dma-buf, whose other users would see the fence before the bytes. */
#pragma once

#include "tools/trace/client.h"

struct qn_buffer_ids QN_LIST_OF(uint32_t);

/* Copies and binds the stand-ins for a space's `bindings`, but not for the buffers in `except`. */
void qn_stand_ins_enter(struct qn_client *client, const struct qn_client_space *space,
                        const struct qn_trace_bindings *bindings,
                        const struct qn_buffer_ids *except);
/* Binds the client's own buffers again. False if the kernel refuses. */
bool qn_stand_ins_leave(struct qn_client *client, const struct qn_client_space *space,
                        const struct qn_trace_bindings *bindings);

/* The bytes of a buffer as the GPU sees them now, or NULL. */
const uint8_t *qn_stand_in_bytes(const struct qn_client *client, uint32_t buffer);
/* Carries a page's changes back to the client. `before` is what it held when the submission began.
 */
void qn_stand_in_merge(const struct qn_client *client, struct qn_page_store *store,
                       struct qn_trace_page before);
