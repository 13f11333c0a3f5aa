/* The types, pointers, functions and memories of OpenCL C. */
#include <math.h>

#include "harness.h"

OPENCL_TEST(arguments_have_any_width)
{
    const struct {
        int8_t tag;
        int16_t steps[3];
    } record = {-3, {10, 20, 30}};
    cl_mem results = make_buffer(NULL, 32);
    use_kernel("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" SOURCE(
        typedef struct {
            char tag;
            short steps[3];
        } record;
        kernel void run(uchar which, global long *results, record given, long wide, half narrow) {
            results[0] = given.tag * given.steps[which];
            results[1] = wide * wide - 1;
            results[2] = narrow * (half)3;
            results[3] = results[1] + results[0] - results[2];
        }));
    SET(0, (uint8_t)2);
    SET(1, results);
    set_argument(2, sizeof(record), &record);
    SET(3, INT64_C(1) << 20);
    SET(4, (uint16_t)0x4500); /* 5 */
    RUN(.grid = {1});
    expect_values(results, int64_t, -90, (INT64_C(1) << 40) - 1, 15, (INT64_C(1) << 40) - 106);
}

/* Offsets from an argument are computed in 32 bits. */
OPENCL_TEST(parts_of_an_offset_may_be_negative_or_wide)
{
    cl_mem words = make_buffer((int32_t[]){10, 11, 12, 13, 14, 15, 16, 17}, 32);
    cl_mem results = make_buffer(NULL, 24);
    use_kernel(SOURCE(kernel void run(global int *words, global int *results, int minus_two,
                                      long far, ulong bytes) {
        results[0] = (words + minus_two)[5];
        results[1] = (words + far)[1 - far];
        results[2] = ((global int2 *)words + minus_two + 4)->y;
        results[3] = *(global int *)((global char *)words + bytes);
        global int *chosen = minus_two < 0 ? words + 7 : results;
        results[4] = *(global int *)(bytes + (global char *)chosen + 8 * minus_two);
        results[5] = chosen[minus_two];
    }));
    SET(0, words);
    SET(1, results);
    SET(2, -2);
    SET(3, INT64_C(0x123456789));
    SET(4, UINT64_C(8));
    RUN(.grid = {1});
    expect_values(results, int32_t, 13, 11, 15, 12, 15, 15);
}

OPENCL_TEST(private_arrays_may_pass_the_frame)
{
    uint32_t expected[200];
    for (uint32_t i = 0; i < QN_ARRAY_SIZE(expected); i++)
        expected[i] = (49999 - i) * i + (uint8_t)(i + 1);
    cl_mem results = make_buffer(NULL, sizeof(expected));
    use_kernel(SOURCE(kernel void run(global uint * results, uint step) {
        const uint own = get_global_linear_id();
        uint words[50000];
        uchar bytes[201];
        for (uint i = 49800; i < 50000; i += step) {
            words[i] = i * own;
            bytes[i - 49800] = i - 49799;
        }
        results[own] = words[49999 - own] + bytes[own];
    }));
    SET(0, results);
    SET(1, 1u);
    RUN(.grid = {20, 5, 2}, .group = {4, 5, 1});
    check_words(results, expected, sizeof(expected), __FILE__, __LINE__);
}

/* pytest looks for the calls in the code. */
OPENCL_TEST(long_functions_are_called)
{
    float angles[16], sines[16];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(angles); i++)
        angles[i] = powf(7, (float)i) / 9;
    cl_mem values = make_buffer(angles, sizeof(angles));
    use_kernel(SOURCE(kernel void run(global float16 * values) { values[0] = sin(values[0]); }));
    SET(0, values);
    RUN(.grid = {1});
    read_buffer(values, sines, sizeof(sines));
    for (unsigned i = 0; i < QN_ARRAY_SIZE(angles); i++)
        assert_true(fabs(sines[i] - sin((double)angles[i])) <= 4 * 0x1p-23 * fabsf(sines[i]));
}

OPENCL_TEST(a_function_takes_every_kind_of_pointer)
{
    cl_mem words = make_buffer((int32_t[]){1, 2, 3, 4}, 16);
    use_kernel(SOURCE(
        constant int primes[] = {2, 3, 5, 7};
        int step(global int *word, local int *near, int *own) {
            *own += *word;
            *word = *near * primes[*word - 1];
            return get_global_id(0) + 100;
        } kernel void run(global int *words) {
            local int near[2];
            const int i = get_local_id(0);
            int own = 0;
            near[i] = 10 + i;
            int sum = step(words + i, near + i, &own);
            sum += step(words + 2 + i, near + i, &own);
            words[2 + i] += 1000 * (sum + own);
        }));
    SET(0, words);
    RUN(.grid = {2}, .group = {2});
    expect_values(words, int32_t, 20, 33, 204050, 208077);
}

OPENCL_TEST(subgroups_have_32_threads)
{
    cl_mem results = make_buffer(NULL, 32);
    use_kernel(SOURCE(kernel void run(global uint4 * results) {
        const uint4 found = (uint4)(get_sub_group_size(), get_num_sub_groups(),
                                    sub_group_reduce_add((uint)get_local_id(0)),
                                    sub_group_shuffle((uint)get_local_id(0), 3));
        if (get_sub_group_local_id() == 0)
            results[get_sub_group_id()] = found;
    }));
    SET(0, results);
    RUN(.grid = {40}, .group = {40});
    expect_values(results, uint32_t, 32, 2, 496, 3, 8, 2, 284, 35);
}

OPENCL_TEST(every_function_takes_halves)
{
    cl_mem halves = make_buffer((uint16_t[]){0x3c00, 0x4000, 0, 0}, 8); /* 1 and 2 */
    use_kernel("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" SOURCE(
        kernel void run(global half2 * halves) { halves[0] = sincos(halves[0], &halves[1]); }));
    SET(0, halves);
    RUN(.grid = {1});
    expect_values(halves, uint16_t, 0x3abb, 0x3b46, 0x3853, 0xb6a9);
}

OPENCL_TEST(a_fourth_dimension_has_one_thread)
{
    cl_mem results = make_buffer(NULL, 16);
    use_kernel(SOURCE(kernel void run(global uint4 * results, uint axis) {
        *results =
            (uint4)(get_global_size(3), get_global_id(3), get_local_size(axis), get_local_id(axis));
    }));
    SET(0, results);
    SET(1, 3u);
    RUN(.grid = {2, 2, 2}, .group = {2, 2, 2}, .offset = {5, 5, 5});
    expect_values(results, uint32_t, 1, 0, 1, 0);
}

OPENCL_TEST(the_greater_of_two_denormals_is_not_the_less)
{
    cl_mem values = make_buffer((uint32_t[]){0x00000002, 0x80000001}, 8);
    float greater;
    use_kernel(
        SOURCE(kernel void run(global float *values) { values[0] = fmax(values[0], values[1]); }));
    SET(0, values);
    RUN(.grid = {1});
    read_buffer(values, &greater, sizeof(greater));
    assert_true(greater == 0 || greater == 0x1p-148f);
}

OPENCL_TEST(a_private_array_may_start_with_constants)
{
    cl_mem words = make_buffer((int32_t[]){3, 1}, 8);
    use_kernel(SOURCE(kernel void run(global int *words) {
        int squares[5] = {0, 1, 4, 9, 16};
        words[0] = squares[words[0]];
        words[1] = ldexp(1.0f, words[1]) + (squares + 3)[-words[1]];
    }));
    SET(0, words);
    RUN(.grid = {1});
    expect_values(words, int32_t, 9, 6);
}

OPENCL_TEST(fma_rounds_before_it_flushes)
{
    static const float cases[][4] = {
        {0x1.fffffep-1f, 0x1p-126f, 0, 0x1p-126f},
        {0x1.fffffcp-1f, 0x1p-126f, 0, 0},
        {-0x1p-75f, 0x1p-75f, 0x1p-126f, 0x1p-126f},
        {-0x1.000002p-75f, 0x1.fffffep-76f, 0x1p-126f, 0},
        {0x1p-100f, 0x1p-100f, -0x1p-126f, -0x1p-126f},
        {0x1p90f, 0x1p30f, -0x1p120f, 0},
        {0, 5, 0, 0},
    };
    float results[QN_ARRAY_SIZE(cases)][4];
    cl_mem values = make_buffer(cases, sizeof(cases));
    use_kernel(SOURCE(kernel void run(global float4 * all) {
        global float4 *own = &all[get_global_id(0)];
        own->x = fma(own->x, own->y, own->z);
    }));
    SET(0, values);
    RUN(.grid = {QN_ARRAY_SIZE(cases)});
    read_buffer(values, results, sizeof(results));
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++)
        assert_memory_equal(&results[i][0], &cases[i][3], sizeof(float));
}

OPENCL_TEST(halves_round_as_asked_at_their_limits)
{
    cl_mem results = make_buffer(NULL, 12);
    use_kernel("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" SOURCE(
        kernel void run(global ushort * results, int large, ushort infinity) {
            results[0] = as_ushort(convert_half_rtz(large));
            results[1] = as_ushort(convert_half_rtp(large));
            results[2] = as_ushort(convert_half_rtn(-large));
            results[3] = as_ushort(convert_half_rtp(-large));
            results[4] = convert_ushort_sat(as_half(infinity));
            results[5] = convert_int_sat(as_half(infinity)) >> 16;
        }));
    SET(0, results);
    SET(1, 70000);
    SET(2, (cl_ushort)0x7c00);
    RUN(.grid = {1});
    expect_values(results, uint16_t, 0x7bff, 0x7c00, 0xfc00, 0xfbff, 0xffff, 0x7fff);
}
