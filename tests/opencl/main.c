/* Runs the OpenCL tests, and makes their objects. */
#include <stdlib.h>

#include "harness.h"

#define MAX_OBJECTS 256

cl_device_id device;
cl_context context;
cl_command_queue queue;

static struct {
    cl_mem memory[MAX_OBJECTS];
    cl_event events[MAX_OBJECTS];
    unsigned memory_count, event_count;
    cl_kernel kernel;
} made;

static cl_mem keep(cl_mem memory)
{
    assert_non_null(memory);
    assert_true(made.memory_count < MAX_OBJECTS);
    return made.memory[made.memory_count++] = memory;
}

cl_mem make_buffer(const void *data, size_t size_B)
{
    void *zeros = data ? NULL : calloc(1, size_B);
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size_B, data ? (void *)data : zeros, NULL);
    free(zeros);
    return keep(buffer);
}

cl_mem make_image(cl_mem_flags flags, cl_image_format format, cl_image_desc shape,
                  const void *texels)
{
    return keep(clCreateImage(context, flags | (texels ? CL_MEM_COPY_HOST_PTR : 0), &format, &shape,
                              (void *)texels, NULL));
}

cl_kernel use_kernel(const char *source)
{
    static char log[8192];
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(log), log, NULL);
        fail_msg("%s", log);
    }
    if (made.kernel)
        OK(clReleaseKernel(made.kernel));
    made.kernel = clCreateKernel(program, "run", NULL);
    OK(clReleaseProgram(program));
    assert_non_null(made.kernel);
    return made.kernel;
}

void set_argument(unsigned index, size_t size_B, const void *value)
{
    OK(clSetKernelArg(made.kernel, index, size_B, value));
}

cl_event start(struct launch launch)
{
    const cl_uint dimensions = 1 + !!launch.grid[1] + !!launch.grid[2];
    assert_true(made.event_count < MAX_OBJECTS);
    OK(clEnqueueNDRangeKernel(queue, made.kernel, dimensions, launch.offset, launch.grid,
                              launch.group[0] ? launch.group : NULL, 0, NULL,
                              &made.events[made.event_count]));
    return made.events[made.event_count++];
}

void read_buffer(cl_mem buffer, void *to, size_t size_B)
{
    OK(clEnqueueReadBuffer(queue, buffer, true, 0, size_B, to, 0, NULL, NULL));
    add_to_digest(to, size_B);
}

void check_words(cl_mem buffer, const void *expected, size_t size_B, const char *file, int line)
{
    uint32_t *words = test_malloc(size_B);
    read_buffer(buffer, words, size_B);
    for (size_t i = 0; i < size_B / sizeof(*words); i++) {
        const uint32_t wanted = ((const uint32_t *)expected)[i];
        if (words[i] != wanted)
            fail_msg("%s:%d: word %zu is %#x, not %#x", file, line, i, words[i], wanted);
    }
    test_free(words);
}

static void before(int variant)
{
    const cl_queue_properties profiles[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_platform_id platform;
    char name[256];
    (void)variant;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL));
    check_renderer(name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, profiles, NULL);
    assert_non_null(queue);
}

static void after(void)
{
    OK(clFlush(queue));
}

static void tear_down(void)
{
    for (unsigned i = 0; i < made.event_count; i++)
        clReleaseEvent(made.events[i]);
    for (unsigned i = 0; i < made.memory_count; i++)
        clReleaseMemObject(made.memory[i]);
    if (made.kernel)
        clReleaseKernel(made.kernel);
    memset(&made, 0, sizeof(made));
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

int main(int argc, char **argv)
{
    return run_scenes(argc, argv, &(struct scene_api){"OpenCL", before, after, tear_down});
}
