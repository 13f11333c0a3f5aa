/* What the OpenCL tests share: a fresh context and queue each, kernels, and checks. */
#pragma once

#include <CL/cl.h>
#include <string.h>

#include "support/scenes.h"

#define OK(call) assert_int_equal(call, CL_SUCCESS)
/* Source without quotation marks. */
#define SOURCE(...) #__VA_ARGS__

#define OPENCL_TEST(name) REGISTERED_TEST(name, TEST_LIGHT, 0)
/* One that needs a setting, or makes a job fail. */
#define NAMED_TEST(name) REGISTERED_TEST(name, TEST_FAULTING, 0)

extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue; /* with profiling */

/* What these make is released when the test ends. Without `data` a buffer holds zeros. */
cl_mem make_buffer(const void *data, size_t size_B);
cl_mem make_image(cl_mem_flags flags, cl_image_format format, cl_image_desc shape,
                  const void *texels);
/* Builds a program, whose kernel `run` the functions below then use. */
cl_kernel use_kernel(const char *source);

void set_argument(unsigned index, size_t size_B, const void *value);
#define SET(index, value)                                                                          \
    set_argument(index, sizeof(__typeof__(value)), &(__typeof__(value)){value})

/* Sizes of 0 end the list of dimensions. With no `group`, the driver chooses. */
struct launch {
    size_t grid[3], group[3], offset[3];
};

cl_event start(struct launch launch);
#define RUN(...) OK(clWaitForEvents(1, &(cl_event){start((struct launch){__VA_ARGS__})}))

/* These add what they read to the digest. */
void read_buffer(cl_mem buffer, void *to, size_t size_B);
void check_words(cl_mem buffer, const void *expected, size_t size_B, const char *file, int line);
#define expect_values(buffer, type, ...)                                                           \
    check_words(buffer, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}),          \
                __FILE__, __LINE__)
