/* Enqueues each kernel of kernels.cl, on a small input and on a large one. */
#include "workloads.h"

#define SET(index, value)                                                                          \
    CHECK(clSetKernelArg(session->kernel, index, sizeof(__typeof__(value)), &(value)))
#define BODIES_IN_A_GROUP 128

/* A workgroup of no width leaves its size to the driver. */
static void launch(const struct session *session, size_t width, size_t height, size_t group_width)
{
    const size_t grid[] = {width, height}, group[] = {group_width, group_width};
    CHECK(clEnqueueNDRangeKernel(session->queue, session->kernel, height > 1 ? 2 : 1, NULL, grid,
                                 group_width ? group : NULL, 0, NULL, NULL));
}

static size_t product(const struct session *session, unsigned size)
{
    SET(0, session->inputs[0]);
    SET(1, session->inputs[1]);
    SET(2, session->output);
    SET(3, size);
    launch(session, size, size, 16);
    return (size_t)size * size;
}

static size_t convolution(const struct session *session, unsigned size)
{
    const int radius = 3;
    SET(0, session->inputs[0]);
    SET(1, session->inputs[1]);
    SET(2, session->output);
    SET(3, radius);
    launch(session, size, size, 0);
    return (size_t)size * size;
}

/* The passes take turns at two buffers. With an even number, the last writes the output. */
static size_t fft(const struct session *session, unsigned size)
{
    cl_mem from = session->inputs[0];
    for (unsigned length = 1; length < size; length *= 2) {
        cl_mem to = from == session->spare ? session->output : session->spare;
        SET(0, from);
        SET(1, to);
        SET(2, length);
        launch(session, size / 2, 1, 0);
        from = to;
    }
    return 2 * (size_t)size;
}

static size_t sort(const struct session *session, unsigned size)
{
    CHECK(clEnqueueCopyBuffer(session->queue, session->inputs[0], session->output, 0, 0,
                              size * sizeof(float), 0, NULL, NULL));
    SET(0, session->output);
    for (unsigned run = 2; run <= size; run *= 2) {
        for (unsigned distance = run / 2; distance; distance /= 2) {
            SET(1, run);
            SET(2, distance);
            launch(session, size / 2, 1, 0);
        }
    }
    return size;
}

static size_t bodies(const struct session *session, unsigned size)
{
    SET(0, session->inputs[0]);
    SET(1, session->output);
    CHECK(clSetKernelArg(session->kernel, 2, BODIES_IN_A_GROUP * sizeof(cl_float4), NULL));
    launch(session, size, 1, BODIES_IN_A_GROUP);
    return 4 * (size_t)size;
}

const struct workload workloads[] = {
    {"A product of 128 x 128 matrices", "product", 128, product},
    {"A product of 768 x 768 matrices", "product", 768, product},
    {"A 7 x 7 convolution of 256 x 256 pixels", "convolution", 256, convolution},
    {"A 7 x 7 convolution of 2048 x 2048 pixels", "convolution", 2048, convolution},
    {"An FFT of 2^14 points", "fft_pass", 1 << 14, fft},
    {"An FFT of 2^20 points", "fft_pass", 1 << 20, fft},
    {"A sort of 2^14 keys", "sort_step", 1 << 14, sort},
    {"A sort of 2^20 keys", "sort_step", 1 << 20, sort},
    {"Gravity among 1,024 bodies", "attract", 1024, bodies},
    {"Gravity among 8,192 bodies", "attract", 8192, bodies},
};
const unsigned workload_count = sizeof(workloads) / sizeof(workloads[0]);
