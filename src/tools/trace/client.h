/* What a client has made with a kernel, as far as a recorder needs it, learnt from its requests. */
#pragma once

#include "base/intervals.h"
#include "driver/device/kernel.h"
#include "tools/trace/trace.h"

/* Objects stay after their handle or id has become 0, for as long as another uses them. */

/* A handle of a buffer, and the recorder's own mapping of it. */
struct qn_client_memory {
    uint32_t handle;
    uint8_t *bytes; /* NULL until it is needed */
};

struct qn_client_buffer {
    struct qn_interval by_id, by_handle;
    uint32_t id; /* never used again */
    uint64_t size_B;
    size_t bindings;
    bool is_shared; /* as a dma-buf */
    struct qn_client_memory own;

    /* See stand_in.h. */
    struct qn_client_memory stand_in;
    bool is_stood_in_for;
};

struct qn_client_binding {
    struct qn_interval range;     /* what is left of it */
    struct qn_trace_binding made; /* as it was at first */
    struct qn_client_buffer *buffer;
};

struct qn_client_space {
    uint32_t id;
    uint64_t kernel_start, kernel_end;
    struct qn_intervals bindings;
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
    struct qn_intervals buffers, handles;
    struct QN_LIST_OF(struct qn_client_space *) spaces;
    struct QN_LIST_OF(struct qn_client_queue) queues;
    struct QN_LIST_OF(struct qn_client_timestamps) timestamps;
};

/* Whether a request changes any of this. */
bool qn_client_follows(unsigned long request);
/* Learns from such a request, which has succeeded. */
void qn_client_note(struct qn_client *client, unsigned long request, const void *argument);
void qn_client_release(struct qn_client *client);

/* Maps the memory unless it is mapped. False if that fails. */
bool qn_client_map(const struct qn_client *client, struct qn_client_memory *memory,
                   uint64_t size_B);
/* As a trace lists them, for the caller to free. */
struct qn_trace_bindings qn_client_bindings(const struct qn_client_space *space);

/* These give NULL if there is none. */
const struct qn_client_queue *qn_client_queue(const struct qn_client *client, uint32_t id);
struct qn_client_buffer *qn_client_buffer(const struct qn_client *client, uint32_t id);
const struct qn_client_timestamps *qn_client_timestamps(const struct qn_client *client,
                                                        uint32_t handle);
