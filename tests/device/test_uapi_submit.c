/* A kernel's queues, and its checks on commands. */
#include "client.h"

#define CDM_TERMINATE 0x40000000

static struct compute empty_compute(const struct client *client)
{
    client->words[0] = CDM_TERMINATE;
    return (struct compute){
        {DRM_ASAHI_CMD_COMPUTE, sizeof(struct drm_asahi_cmd_compute), 0, 0},
        {.cdm_ctrl_stream_base = BUFFER_ADDRESS, .cdm_ctrl_stream_end = BUFFER_ADDRESS + 4}};
}

/* Submits, and waits if the submission is accepted. */
static int run(const struct client *client, const void *commands, size_t size_B, char **failure)
{
    struct drm_asahi_sync done = {.handle = create_syncobj(client, 0)};
    int result = ASK(client, ASAHI_SUBMIT, drm_asahi_submit, (uintptr_t)&done, (uintptr_t)commands,
                     .queue_id = client->queue, .out_sync_count = 1, .cmdbuf_size = size_B);
    assert_int_equal(ASK(client, SYNCOBJ_WAIT, drm_syncobj_wait, (uintptr_t)&done.handle, INT64_MAX,
                         .count_handles = 1),
                     result ? -EINVAL : 0);
    if (failure) {
        int status = client->kernel->failure(client->kernel, done.handle, failure);
        assert_int_equal(status < 0, *failure != NULL);
    }
    return result;
}

static void a_fence_tells_whether_the_job_failed(void **state)
{
    const struct client *client = *state;
    struct compute command = empty_compute(client);
    char *failure;

    assert_int_equal(run(client, &command, sizeof(command), &failure), 0);
    assert_null(failure);

    client->words[0] = 0xffffffff;
    assert_int_equal(run(client, &command, sizeof(command), &failure), 0);
    assert_non_null(failure);
    free(failure);
}

static void timestamps_are_written_in_order(void **state)
{
    const struct client *client = *state;
    struct drm_asahi_gem_bind_object object = {.flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
                                               .handle = client->buffer,
                                               .offset = PAGE_B,
                                               .range = PAGE_B};
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, &object), 0);

    struct compute command = empty_compute(client);
    command.body.ts =
        (struct drm_asahi_timestamps){{object.object_handle, 0}, {object.object_handle, 8}};
    assert_int_equal(run(client, &command, sizeof(command), NULL), 0);

    struct drm_asahi_get_time now = {0};
    const uint64_t *times = (const uint64_t *)(client->words + PAGE_B / 4);
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_GET_TIME, &now), 0);
    assert_in_range(times[0], 1, times[1]);
    assert_in_range(times[1], times[0], now.gpu_timestamp);

    command.body.ts.end.offset = PAGE_B;
    assert_int_equal(run(client, &command, sizeof(command), NULL), -EINVAL);
}

static void a_command_may_be_shorter_or_longer(void **state)
{
    struct {
        struct compute command;
        uint64_t future;
    } buffer = {empty_compute(*state), 0};

    buffer.command.header.size = offsetof(struct drm_asahi_cmd_compute, sampler_heap);
    assert_int_equal(run(*state, &buffer, 8 + buffer.command.header.size, NULL), 0);

    buffer.command.header.size = sizeof(buffer) - 8;
    assert_int_equal(run(*state, &buffer, sizeof(buffer), NULL), 0);
    assert_int_equal(run(*state, &buffer, sizeof(buffer) - 1, NULL), -EINVAL);
    buffer.future = 1;
    assert_int_equal(run(*state, &buffer, sizeof(buffer), NULL), -EINVAL);
}

static void barriers_name_earlier_commands_only(void **state)
{
    struct compute commands[65];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(commands); i++) {
        commands[i] = empty_compute(*state);
        commands[i].header.cdm_barrier = i;
    }
    assert_int_equal(run(*state, commands, 64 * sizeof(*commands), NULL), 0);
    assert_int_equal(run(*state, commands, 65 * sizeof(*commands), NULL), -EINVAL);
    assert_int_equal(run(*state, commands + 1, sizeof(*commands), NULL), -EINVAL);
    assert_int_equal(run(*state, commands, 0, NULL), -EINVAL);
}

static void attachments_are_checked(void **state)
{
    struct {
        struct drm_asahi_cmd_header header;
        struct drm_asahi_attachment attachment;
        struct compute command;
    } buffer = {{DRM_ASAHI_SET_COMPUTE_ATTACHMENTS, sizeof(buffer.attachment),
                 DRM_ASAHI_BARRIER_NONE, DRM_ASAHI_BARRIER_NONE},
                {.pointer = BUFFER_ADDRESS + 13, .size = BUFFER_B - 13},
                empty_compute(*state)};
    char *failure;

    assert_int_equal(run(*state, &buffer, sizeof(buffer), &failure), 0);
    assert_null(failure);
    assert_int_equal(run(*state, &buffer, sizeof(buffer) - sizeof(buffer.command), NULL), -EINVAL);
    buffer.attachment.size++;
    assert_int_equal(run(*state, &buffer, sizeof(buffer), NULL), -EINVAL);
    buffer.attachment.size = UINT64_MAX;
    assert_int_equal(run(*state, &buffer, sizeof(buffer), NULL), -EINVAL);
}

/* Each copies the word that the one before it wrote. */
static void jobs_wait_for_fences_of_other_queues(void **state)
{
    struct client *client = *state;
    struct qn_queue *queues[40];
    struct qn_fence *last = NULL;

    client->words[0] = 77;
    for (size_t i = 0; i < QN_ARRAY_SIZE(queues); i++)
        queues[i] = qn_queue_create(client->device);
    for (uint64_t i = 0; i < 600; i++) {
        struct qn_fence *fence =
            start_copy(client, queues[i * 7 % QN_ARRAY_SIZE(queues)], BUFFER_ADDRESS + 4 * i,
                       BUFFER_ADDRESS + 4 * i + 4, last);
        qn_fence_unref(last);
        last = fence;
    }
    assert_true(succeeds(last));
    assert_int_equal(client->words[600], 77);
    for (size_t i = 0; i < QN_ARRAY_SIZE(queues); i++)
        qn_queue_destroy(queues[i]);
}

static void expect_refusal(void **state, const struct render *command, const char *words)
{
    const struct client *client = *state;
    assert_int_equal(ASK(client, ASAHI_SUBMIT, drm_asahi_submit, .cmdbuf = (uintptr_t)command,
                         .queue_id = client->queue, .cmdbuf_size = sizeof(*command)),
                     -EINVAL);
    expect_explanation(client, words);
}

static void the_kernels_limits_on_a_render_hold(void **state)
{
    assert_int_equal(run(*state, &plausible_render, sizeof(plausible_render), NULL), 0);

#define REFUSES(field, value, words)                                                               \
    do {                                                                                           \
        struct render command = plausible_render;                                                  \
        command.body.field = value;                                                                \
        expect_refusal(state, &command, words);                                                    \
    } while (0)

    REFUSES(flags, DRM_ASAHI_RENDER_VERTEX_SCRATCH, "flags");
    REFUSES(fragment_helper.cfg, 1, "helper");
    REFUSES(vdm_ctrl_stream_base, BUFFER_ADDRESS + 2, "stream");
    REFUSES(vdm_ctrl_stream_base, 0, "stream");
    REFUSES(isp_scissor_base, 0, "scissor");
    REFUSES(isp_dbias_base, BUFFER_ADDRESS + 4, "depth-bias");
    REFUSES(isp_oclqry_base, BUFFER_ADDRESS + BUFFER_B, "occlusion");
    REFUSES(stencil.stride, 1, "stencil");
    REFUSES(sampler_count, 1, "sampler");
    REFUSES(bg.usc, 64, "tile program");
    REFUSES(eot.rsrc_spec, 1, "resource");
    REFUSES(width_px, 16385, "width");
    REFUSES(layers, 0, "layer");
    REFUSES(samples, 3, "sample count");
    REFUSES(samples, 2, "tile memory");
    REFUSES(utile_width_px, 16, "micro-tile");
}

static void queues_have_fixed_settings(void **state)
{
    const struct client *client = *state;
    const uint64_t usc = UINT64_C(1) << 40;
    assert_int_equal(ASK(client, ASAHI_QUEUE_CREATE, drm_asahi_queue_create, 0, client->vm,
                         DRM_ASAHI_PRIORITY_HIGH, 0, usc),
                     -EINVAL);
    assert_int_equal(
        ASK(client, ASAHI_QUEUE_CREATE, drm_asahi_queue_create, 0, client->vm, 0, 0, 0), -EINVAL);
    assert_int_equal(ASK(client, ASAHI_QUEUE_CREATE, drm_asahi_queue_create, 0, 99, 0, 0, usc),
                     -ENOENT);

    struct compute command = empty_compute(client);
    assert_int_equal(ASK(client, ASAHI_QUEUE_DESTROY, drm_asahi_queue_destroy, client->queue, 0),
                     0);
    assert_int_equal(run(client, &command, sizeof(command), NULL), -ENOENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAULTING_TEST(a_fence_tells_whether_the_job_failed),
        TEST(timestamps_are_written_in_order),
        TEST(a_command_may_be_shorter_or_longer),
        TEST(barriers_name_earlier_commands_only),
        FAULTING_TEST(the_kernels_limits_on_a_render_hold),
        TEST(queues_have_fixed_settings),
        TEST(attachments_are_checked),
        TEST(jobs_wait_for_fences_of_other_queues),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
