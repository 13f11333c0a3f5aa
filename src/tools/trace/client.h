/* What a client has made with a kernel, as far as a recorder needs it, learnt from its requests. */
#pragma once

#include "driver/device/kernel.h"
#include "tools/trace/trace.h"

/* Objects stay after their handle or id has become 0, for as long as another uses them. */

struct qn_client_buffer {
    uint32_t id, handle; /* ids are never used again */
    uint64_t size_B;
    uint8_t *bytes; /* the recorder's own mapping, once it is bound */
};

struct qn_client_space {
    uint32_t id;
    uint64_t kernel_start, kernel_end;
    struct qn_trace_bindings bindings;
};

struct qn_client_queue {
    uint32_t id;
    uint64_t usc_base;
    struct qn_client_space *space;
};

struct qn_client_timestamps {
    uint32_t handle, buffer;
    uint64_t offset_B, size_B;
};

/* Starts zeroed but for `kernel`. */
struct qn_client {
    struct qn_kernel *kernel;
    uint32_t last_buffer;
    struct QN_LIST_OF(struct qn_client_buffer) buffers; /* in the order of their ids */
    struct QN_LIST_OF(struct qn_client_space *) spaces;
    struct QN_LIST_OF(struct qn_client_queue) queues;
    struct QN_LIST_OF(struct qn_client_timestamps) timestamps;
};

/* Whether a request changes any of this. */
bool qn_client_follows(unsigned long request);
/* Learns from such a request, which has succeeded. */
void qn_client_note(struct qn_client *client, unsigned long request, const void *argument);
void qn_client_release(struct qn_client *client);

/* These give NULL if there is none. */
const struct qn_client_queue *qn_client_queue(const struct qn_client *client, uint32_t id);
uint8_t *qn_client_bytes(const struct qn_client *client, uint32_t buffer);
const struct qn_client_timestamps *qn_client_timestamps(const struct qn_client *client,
                                                        uint32_t handle);
