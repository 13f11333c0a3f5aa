/* A depth-only render, and control of the machine. */
#include "scene.h"

/* Vertex v lies at x = (v & 1) / 2, y = (v >> 1 & 1) / 2, and its depth is a hash of v. */
static const char vertex_shader[] = "getsr r0 sr=vertex_id slot=6\n"
                                    "bitop r1, r0, #1 tt=and wait=6\n"
                                    "i2f r1, r1.sx.rel\n"
                                    "fmul r1, #0.125, r1\n"
                                    "mov p0, r1 slot=1\n"
                                    "bitop r2, r0, #2 tt=and\n"
                                    "i2f r2, r2.sx.rel\n"
                                    "fmul r2, #0.125, r2\n"
                                    "mov p1, r2 slot=1\n"
                                    "movi r3, #0x9e3779b1\n"
                                    "imad r0, r0, r3, r3\n"
                                    "i2f r0, r0.sx.rel\n"
                                    "movi r3, #0x2f800000\n"
                                    "fmul r0, r0, r3\n"
                                    "fadd r0, #0.5, r0\n"
                                    "mov p2, r0 slot=1\n"
                                    "movi r3, #0x3f800000\n"
                                    "mov p3, r3 slot=1\n"
                                    "vary p0 out=0 wait=1\n"
                                    "vary p1 out=1\n"
                                    "vary p2 out=2\n"
                                    "vary p3 out=3\n"
                                    "stop\n";

static const struct qn_render_target target = {SCENE_PX, SCENE_PX, 1, .tile.samples = 1,
                                               .has_depth = true};

static uint32_t launch(struct client *client, enum qn_stage stage, const char *text)
{
    const struct qn_code code = upload_assembly(client, stage, text);
    const uint64_t roots[QN_HW_GRAPHICS_ROOTS] = {0};
    return qn_launch_emit(&client->pools,
                          &(struct qn_launch){&code, roots, QN_HW_GRAPHICS_ROOTS, target.tile});
}

struct scene scene_create(struct client *client, uint32_t vertices)
{
    const float half = SCENE_PX / 2.0f;
    const uint32_t nothing = launch(client, QN_STAGE_FRAGMENT, "stop");
    const struct qn_draw_state state = {
        .vertex.launch_offset = launch(client, QN_STAGE_VERTEX, vertex_shader),
        .fragment.launch_offset = nothing,
        .depth_stencil = {true, true, .depth_function = QN_HW_COMPARE_LESS},
        .viewport = {half, half, half, half, 0, 1},
    };
    const struct qn_draw draw = {QN_HW_PRIMITIVE_TRIANGLE_STRIP, vertices, .instances = 1};
    struct scene scene = {
        .depth = qn_bo_create(client->device, PAGE_B, QN_WINDOW_GENERAL, QN_BO_ZEROED)};
    const struct qn_render_actions actions = {nothing,
                                              nothing,
                                              nothing,
                                              nothing,
                                              .process_empty_tiles = true,
                                              .depth = {scene.depth->address, .store = true},
                                              .clear_depth = 1};
    struct qn_render *render = qn_render_create();

    qn_render_begin(render, &client->pools, &target);
    assert_true(qn_render_draw(render, &state, &draw));
    assert_true(qn_render_finish(render, &actions, &scene.command));
    qn_render_destroy(render);
    return scene;
}

struct qn_fence *scene_start(const struct scene *scene, struct qn_queue *queue)
{
    struct qn_fence *fence =
        qn_queue_submit(queue, &(struct qn_command){.render = &scene->command}, 1, NULL, 0);
    assert_non_null(fence);
    return fence;
}

struct client *open_with_limits(struct qn_core_platform limits)
{
    struct qn_host *shim = qn_shim_device_create(&limits);
    assert_non_null(shim);
    struct client *client = client_open(shim);
    qn_shim_device_unref(shim);
    return client;
}

void configure(const struct client *client, struct qn_machine_settings settings)
{
    qn_machine_configure(client->shim->machine, &settings);
}

void expect_failure(struct qn_fence *fence, const char *rule)
{
    assert_true(qn_fence_wait(fence, QN_WAIT_FOREVER));
    const char *error = qn_fence_error(fence);
    if (!error || strncmp(error, rule, strlen(rule)) != 0)
        fail_msg("expected %s, but got: %s", rule, error ? error : "success");
    qn_fence_unref(fence);
}
