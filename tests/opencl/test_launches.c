/* Grids, their pieces, and kernels that cannot finish. */
#include "harness.h"

OPENCL_TEST(ids_count_from_the_start_of_the_launch)
{
    uint32_t expected[4][6][10][4];
    for (uint32_t i = 0; i < 4 * 6 * 10; i++) {
        const uint32_t x = i % 10, y = i / 10 % 6, z = i / 60;
        memcpy(expected[z][y][x],
               (uint32_t[]){(x + 100) * 10000 + (y + 20) * 100 + z + 3,
                            x / 2 * 100 + y / 3 * 10 + z, x % 2 * 10 + y % 3, 524},
               sizeof(expected[z][y][x]));
    }
    cl_mem results = make_buffer(NULL, sizeof(expected));
    use_kernel(SOURCE(kernel void run(global uint4 * results) {
        results[get_global_linear_id()] =
            (uint4)(get_global_id(0) * 10000 + get_global_id(1) * 100 + get_global_id(2),
                    get_group_id(0) * 100 + get_group_id(1) * 10 + get_group_id(2),
                    get_local_id(0) * 10 + get_local_id(1),
                    get_num_groups(0) * 100 + get_num_groups(1) * 10 + get_num_groups(2));
    }));
    SET(0, results);
    RUN(.grid = {10, 6, 4}, .group = {2, 3, 1}, .offset = {100, 20, 3});
    check_words(results, expected, sizeof(expected), __FILE__, __LINE__);
}

NAMED_TEST(a_large_grid_runs_each_thread_once)
{
    cl_mem sums = make_buffer(NULL, 8);
    use_kernel(SOURCE(kernel void run(global uint * sums) {
        if (get_local_id(0) == 0) {
            atomic_inc(&sums[0]);
            atomic_max(&sums[1], get_global_id(0));
        }
    }));
    SET(0, sums);
    RUN(.grid = {(size_t)5 << 22}, .group = {1024});
    expect_values(sums, uint32_t, 5 << 12, (5 << 22) - 1024);
}

OPENCL_TEST(local_memory_and_workgroups_have_any_size)
{
    cl_mem sums = make_buffer(NULL, 8);
    use_kernel(SOURCE(kernel void run(global uint * sums, local uint * parts, uint each) {
        local uint total;
        total = 0;
        for (uint i = 0; i < each; i++)
            parts[get_local_id(0) * each + i] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&total, parts[get_local_size(0) * each - 1 - get_local_id(0) * each]);
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[get_group_id(0)] = total;
    }));
    SET(0, sums);
    static const uint32_t shapes[][2] = {{1, 1}, {37, 3}, {1000, 8}};
    for (unsigned i = 0; i < QN_ARRAY_SIZE(shapes); i++) {
        const uint32_t size = shapes[i][0], each = shapes[i][1], first = size * (size - 1) / 2;
        set_argument(1, sizeof(uint32_t) * size * each, NULL);
        SET(2, each);
        RUN(.grid = {2 * (size_t)size}, .group = {size});
        expect_values(sums, uint32_t, first, first + size * size);
    }
}

static const char counting[] = SOURCE(kernel void run(global uint *state, uint steps) {
    uint x = state[0];
    for (uint i = 0; i != steps; i += 2)
        x = 5 * x + 1;
    state[0] = x;
});

/* It takes more instructions than a draw's shader may. */
NAMED_TEST(a_long_kernel_completes)
{
    const uint32_t steps = 1 << 26;
    uint32_t x = 0;
    for (uint32_t i = 0; i < steps; i += 2)
        x = 5 * x + 1;
    cl_mem state = make_buffer(NULL, 4);
    use_kernel(counting);
    SET(0, state);
    SET(1, steps);
    RUN(.grid = {1});
    expect_values(state, uint32_t, x);
}

static void expect_failure(cl_event event)
{
    cl_int status;
    assert_int_equal(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, NULL));
    assert_int_equal(status, CL_OUT_OF_RESOURCES);
}

NAMED_TEST(an_endless_kernel_fails_its_event)
{
    use_kernel(counting);
    SET(0, make_buffer(NULL, 4));
    SET(1, 1u);
    expect_failure(start((struct launch){.grid = {1}}));
}

NAMED_TEST(too_much_local_memory_fails_its_event)
{
    use_kernel(SOURCE(kernel void run(global uint * out, local uint * words) {
        words[get_local_id(0)] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[0] = words[1];
    }));
    SET(0, make_buffer(NULL, 4));
    set_argument(1, 40000, NULL);
    expect_failure(start((struct launch){.grid = {2}}));
}

OPENCL_TEST(profiling_gives_times_in_order)
{
    static const cl_profiling_info moments[] = {
        CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_SUBMIT, CL_PROFILING_COMMAND_START,
        CL_PROFILING_COMMAND_END};
    cl_ulong times[QN_ARRAY_SIZE(moments)];
    use_kernel(counting);
    SET(0, make_buffer(NULL, 4));
    SET(1, 2000u);
    cl_event event = start((struct launch){.grid = {1}});
    OK(clFinish(queue));
    for (unsigned i = 0; i < QN_ARRAY_SIZE(moments); i++) {
        OK(clGetEventProfilingInfo(event, moments[i], sizeof(times[i]), &times[i], NULL));
        assert_true(i == 0 || times[i] >= times[i - 1]);
    }
    assert_true(times[3] > times[2]);
}

/* pytest reads the output. */
NAMED_TEST(a_kernel_prints)
{
    use_kernel(SOURCE(
        kernel void run(void) { printf("%s: %d %v2hlf\n", "said", 42, (float2)(0.5f, 2)); }));
    RUN(.grid = {1});
}
