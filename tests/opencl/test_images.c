/* Images and samplers. */
#include <stdio.h>

#include "harness.h"

static const cl_image_format one_float = {CL_R, CL_FLOAT};

static cl_image_desc flat(size_t width, size_t height)
{
    return (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, width, height, .image_depth = 0};
}

OPENCL_TEST(samplers_count_in_texels_or_in_fractions)
{
    cl_mem results = make_buffer(NULL, 28);
    use_kernel(SOURCE(constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
                      constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
                      constant sampler_t repeats =
                          CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
                      kernel void run(global float *results, read_only image2d_t image) {
                          results[0] = read_imagef(image, edge, (float2)(nextafter(2.0f, 0), 0)).x;
                          results[1] = read_imagef(image, edge, (float2)(2, 1)).x;
                          results[2] = read_imagef(image, edge, (int2)(-7, 9)).x;
                          results[3] = read_imagef(image, border, (float2)(1, 1)).x;
                          results[4] = read_imagef(image, border, (float2)(3, 0.5f)).x;
                          results[5] = read_imagef(image, repeats, (float2)(1.5f, -0.25f)).x;
                          results[6] = read_imagef(image, (int2)(2, 0)).x;
                      }));
    SET(0, results);
    SET(1, make_image(CL_MEM_READ_ONLY, one_float, flat(3, 2), (float[]){1, 2, 4, 8, 16, 32}));
    RUN(.grid = {1});
    expect_values(results, float, 2, 32, 8, 6.75f, 2, 16, 4);
}

OPENCL_TEST(an_array_keeps_its_layers_apart)
{
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, .image_array_size = 3};
    cl_mem results = make_buffer(NULL, 16);
    use_kernel(SOURCE(kernel void run(global float *results, read_only image1d_array_t image) {
        const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        results[0] = read_imagef(image, edge, (float2)(1.25f, 1.25f)).x;
        results[1] = read_imagef(image, edge, (float2)(0.75f, 1.75f)).x;
        /* Ties go to the even layer. */
        results[2] = read_imagef(image, edge, (float2)(0, 0.5f)).x;
        results[3] = read_imagef(image, edge, (float2)(0, 1.5f)).x;
    }));
    SET(0, results);
    SET(1, make_image(CL_MEM_READ_ONLY, one_float, shape, (float[]){1, 2, 3, 4, 5, 6}));
    RUN(.grid = {1});
    expect_values(results, float, 4, 5, 1, 5);
}

/* More than OpenGL binds to one stage. */
OPENCL_TEST(a_kernel_reads_128_images_and_writes_64)
{
    static char source[32768];
    char *end = source + sprintf(source, "kernel void run(");
    for (unsigned i = 0; i < 64; i++)
        end += sprintf(end, "image2d_t a%u, image2d_t b%u, write_only image2d_t c%u,", i, i, i);
    end += sprintf(end, "int2 at) {");
    for (unsigned i = 0; i < 64; i++)
        end += sprintf(end, "write_imagef(c%u, at, read_imagef(a%u, at) * read_imagef(b%u, at));",
                       i, i, i);
    sprintf(end, "}");
    use_kernel(source);

    cl_mem images[3 * 64];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(images); i++) {
        images[i] = make_image(CL_MEM_READ_WRITE, one_float, flat(1, 1), &(float){(float)i});
        SET(i, images[i]);
    }
    set_argument(QN_ARRAY_SIZE(images), sizeof(cl_int2), &(cl_int2){0});
    RUN(.grid = {1});
    for (unsigned i = 2; i < QN_ARRAY_SIZE(images); i += 3) {
        float texel;
        OK(clEnqueueReadImage(queue, images[i], true, (size_t[3]){0}, (size_t[]){1, 1, 1}, 0, 0,
                              &texel, 0, NULL, NULL));
        assert_true(texel == (float)((i - 2) * (i - 1)));
    }
}

OPENCL_TEST(luminance_and_intensity_are_stored_from_red)
{
    const cl_channel_order orders[] = {CL_LUMINANCE, CL_INTENSITY};

    use_kernel(SOURCE(kernel void run(write_only image2d_t image) {
        write_imagef(image, (int2)(0, 0), (float4)(16, 1, 2, 4) / 255);
    }));
    for (unsigned i = 0; i < QN_ARRAY_SIZE(orders); i++) {
        const cl_image_format format = {orders[i], CL_UNORM_INT8};
        cl_mem image = make_image(CL_MEM_WRITE_ONLY, format, flat(1, 1), NULL);
        uint8_t texel;

        SET(0, image);
        RUN(.grid = {1});
        OK(clEnqueueReadImage(queue, image, true, (size_t[3]){0}, (size_t[]){1, 1, 1}, 0, 0, &texel,
                              0, NULL, NULL));
        assert_int_equal(texel, 16);
    }
}

OPENCL_TEST(normalised_texels_of_a_buffer_are_correctly_rounded)
{
    uint8_t codes[256];
    float values[256];

    for (unsigned i = 0; i < QN_ARRAY_SIZE(codes); i++)
        codes[i] = i;

    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, sizeof(codes),
                                 .buffer = make_buffer(codes, sizeof(codes))};
    cl_mem results = make_buffer(NULL, sizeof(values));

    use_kernel(SOURCE(kernel void run(global float *results, read_only image1d_buffer_t image) {
        results[get_global_id(0)] = read_imagef(image, (int)get_global_id(0)).x;
    }));
    SET(0, results);
    SET(1, make_image(CL_MEM_READ_ONLY, (cl_image_format){CL_R, CL_UNORM_INT8}, shape, NULL));
    RUN(.grid = {QN_ARRAY_SIZE(codes)});
    read_buffer(results, values, sizeof(values));
    for (unsigned i = 0; i < QN_ARRAY_SIZE(codes); i++)
        assert_true(values[i] == (float)i / 255);
}
