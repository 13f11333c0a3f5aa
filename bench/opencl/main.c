/* Usage: quince-opencl-kernels SECONDS KERNELS.CL
 * Prints the first OpenCL device's name, and for each workload its rate and a sum of its results.
 */
#include <math.h>
#include <stdbool.h>

#include "../timing.h"
#include "workloads.h"

#define MAX_SOURCE_B 16384

static float floats[BUFFER_FLOATS];

static cl_program build(cl_context context, const char *path)
{
    static char source[MAX_SOURCE_B];
    FILE *file = fopen(path, "r");
    if (!file || !fread(source, 1, sizeof(source) - 1, file))
        err(2, "cannot read %s", path);
    fclose(file);

    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

static cl_mem make_noise(cl_context context)
{
    static uint32_t state = 1;
    for (size_t i = 0; i < BUFFER_FLOATS; i++) {
        state = state * 1664525 + 1013904223;
        floats[i] = (float)(state >> 8) * 0x1p-24f;
    }
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(floats), floats, NULL);
}

/* Each place has a weight of its own, so the order of the results counts. */
static double weigh_results(const struct session *session, size_t count)
{
    double sum = 0;
    CHECK(clEnqueueReadBuffer(session->queue, session->output, true, 0, count * sizeof(float),
                              floats, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++)
        sum += fabsf(floats[i]) * (double)i;
    return sum;
}

/* Steps per second, over at least that long. */
static double repeat(const struct session *session, const struct workload *work, double seconds)
{
    const double start_s = now_s(CLOCK_MONOTONIC);
    for (unsigned steps = 1;; steps++) {
        work->step(session, work->size);
        CHECK(clFinish(session->queue));
        const double taken_s = now_s(CLOCK_MONOTONIC) - start_s;
        if (taken_s >= seconds)
            return steps / taken_s;
    }
}

int main(int argc, char **argv)
{
    const double seconds = seconds_argument(argc, argv);
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL));
    puts(name);

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = build(context, argc > 2 ? argv[2] : "kernels.cl");
    struct session session = {.queue =
                                  clCreateCommandQueueWithProperties(context, device, NULL, NULL)};
    session.inputs[0] = make_noise(context);
    session.inputs[1] = make_noise(context);
    session.output = make_noise(context);
    session.spare = make_noise(context);

    for (const struct workload *work = workloads; work < workloads + workload_count; work++) {
        session.kernel = clCreateKernel(program, work->kernel, NULL);
        const double sum = weigh_results(&session, work->step(&session, work->size));
        repeat(&session, work, seconds); /* to warm up */
        printf("%s: %f a second, sum %e\n", work->name, repeat(&session, work, seconds), sum);
        CHECK(clReleaseKernel(session.kernel));
    }
    return 0;
}
