/* The workloads of the OpenCL benchmark. */
#pragma once

#include <CL/cl.h>
#include <err.h>

#define BUFFER_FLOATS (1 << 22)

#define CHECK(call)                                                                                \
    do {                                                                                           \
        const cl_int status_ = (call);                                                             \
        if (status_ != CL_SUCCESS)                                                                 \
            errx(1, "%s gives %d", #call, status_);                                                \
    } while (0)

/* The first two buffers hold noise between 0 and 1. */
struct session {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem inputs[2], output, spare;
};

struct workload {
    const char *name, *kernel;
    unsigned size;
    /* Enqueues the work, and gives how many floats of the output it writes. */
    size_t (*step)(const struct session *session, unsigned size);
};

extern const struct workload workloads[];
extern const unsigned workload_count;
