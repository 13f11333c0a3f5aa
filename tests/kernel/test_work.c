/* The core against the simulated firmware: growth, scarce resources and missing messages. */
#include "kernel/core/private.h"
#include "scene.h"

#define MANY_VERTICES 200000

static uint32_t vertex_blocks(const struct client *client)
{
    pthread_mutex_lock(&client->shim->lock);
    uint32_t blocks = client->shim->core->contexts[0].vm->vertex_buffer.blocks;
    pthread_mutex_unlock(&client->shim->lock);
    return blocks;
}

/* Renders with a limit on the vertex buffer, and returns the size that it reached. */
static uint32_t render_within(uint32_t max_blocks, float picture[SCENE_PX * SCENE_PX])
{
    struct client *client =
        open_with_limits((struct qn_core_platform){.max_vertex_blocks = max_blocks});
    struct scene scene = scene_create(client, MANY_VERTICES);

    assert_true(succeeds(scene_start(&scene, client->jobs)));
    memcpy(picture, scene.depth->map, PAGE_B);
    uint32_t blocks = vertex_blocks(client);
    qn_bo_unref(scene.depth);
    client_close(client);
    return blocks;
}

static void refused_growth_gives_the_same_picture(void **state)
{
    static float grown[SCENE_PX * SCENE_PX], refused[SCENE_PX * SCENE_PX];
    unsigned drawn = 0;

    (void)state;
    assert_true(render_within(0, grown) >= 3 * QN_HW_VERTEX_BUFFER_FIRST_BLOCKS);
    assert_int_equal(render_within(2, refused), 2);
    assert_memory_equal(grown, refused, sizeof(grown));
    for (size_t i = 0; i < QN_ARRAY_SIZE(grown); i++)
        drawn += grown[i] < 1;
    assert_int_equal(drawn, 4 * 8);
}

static void a_render_that_cannot_go_on_fails_its_fence(void **state)
{
    struct client *client = open_with_limits((struct qn_core_platform){.max_vertex_blocks = 1});
    struct scene large = scene_create(client, MANY_VERTICES), small = scene_create(client, 4);

    (void)state;
    qn_device_quiet(client->device);
    configure(client, (struct qn_machine_settings){.no_partial_renders = true});
    expect_failure(scene_start(&large, client->jobs), "out-of-memory");
    assert_true(succeeds(scene_start(&small, client->jobs)));
    qn_bo_unref(large.depth);
    qn_bo_unref(small.depth);
    client_close(client);
}

/* A render, then a copy from its picture, each in turn; 64 commands in one submission. */
static struct qn_fence *start_chain(struct client *client, const struct scene *scene,
                                    struct qn_queue *queue)
{
    const struct drm_asahi_cmd_compute copy =
        encode_dispatch(client, &client->copy_code, scene->depth->address, BUFFER_ADDRESS);
    struct qn_command commands[QN_HW_MAX_COMMANDS_PER_SUBMISSION];

    for (size_t i = 0; i < QN_ARRAY_SIZE(commands); i++)
        commands[i] = i % 2 ? (struct qn_command){.compute = &copy}
                            : (struct qn_command){.render = &scene->command};
    return qn_queue_submit(queue, commands, QN_ARRAY_SIZE(commands), NULL, 0);
}

/* Enough to wrap every ring, and to make the submitter wait for room. */
static void run_chains(struct client *client)
{
    struct scene scene = scene_create(client, 4);
    struct qn_fence *fences[12];

    for (size_t i = 0; i < QN_ARRAY_SIZE(fences); i++)
        fences[i] = start_chain(client, &scene, client->jobs);
    for (size_t i = 0; i < QN_ARRAY_SIZE(fences); i++)
        assert_true(succeeds(fences[i]));
    assert_int_equal(client->words[0], qn_float_bits(1));
    qn_bo_unref(scene.depth);
}

static void barriers_order_renders_and_compute(void **state)
{
    run_chains(*state);
}

static void one_command_in_flight_is_enough(void **state)
{
    struct client *client = open_with_limits((struct qn_core_platform){.max_in_flight = 1});
    (void)state;
    run_chains(client);
    client_close(client);
}

/* All have work at once, and there are more than there are contexts and groups of event slots. */
static void forty_clients_share_the_contexts(void **state)
{
    const struct client *first = *state;
    struct client *clients[40];
    struct scene scenes[QN_ARRAY_SIZE(clients)];
    struct qn_fence *fences[QN_ARRAY_SIZE(clients)];

    for (size_t i = 0; i < QN_ARRAY_SIZE(clients); i++) {
        clients[i] = client_open(first->shim);
        scenes[i] = scene_create(clients[i], 4);
    }
    for (uint32_t round = 1; round <= 2; round++) {
        configure(first, (struct qn_machine_settings){.paused = true});
        for (size_t i = 0; i < QN_ARRAY_SIZE(clients); i++) {
            clients[i]->words[0] = 100 * round + i;
            fences[i] = scene_start(&scenes[i], clients[i]->jobs);
            qn_fence_unref(
                start_copy(clients[i], clients[i]->jobs, BUFFER_ADDRESS, BUFFER_ADDRESS + 4, NULL));
        }
        configure(first, (struct qn_machine_settings){0});
        for (size_t i = 0; i < QN_ARRAY_SIZE(clients); i++) {
            assert_true(succeeds(fences[i]));
            assert_int_equal(gpu_read(clients[i], BUFFER_ADDRESS + 4), 100 * round + i);
        }
    }
    for (size_t i = 0; i < QN_ARRAY_SIZE(clients); i++) {
        qn_bo_unref(scenes[i].depth);
        client_close(clients[i]);
    }
}

static void work_ends_without_timely_messages(void **state)
{
    struct client *client = *state;
    struct scene scene = scene_create(client, MANY_VERTICES);

    configure(client, (struct qn_machine_settings){.lose_notifications = true});
    assert_true(succeeds(scene_start(&scene, client->jobs)));
    configure(client, (struct qn_machine_settings){.late_notifications = true});
    assert_true(succeeds(scene_start(&scene, client->jobs)));
    qn_bo_unref(scene.depth);
}

static void queues_come_and_go(void **state)
{
    struct client *client = *state;
    for (unsigned i = 0; i < 2 * QN_HW_RING_SLOTS; i++) {
        struct qn_queue *queue = qn_queue_create(client->device);
        assert_true(succeeds(start_copy(client, queue, BUFFER_ADDRESS, BUFFER_ADDRESS + 4, NULL)));
        qn_queue_destroy(queue);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refused_growth_gives_the_same_picture),
        cmocka_unit_test(a_render_that_cannot_go_on_fails_its_fence),
        TEST(barriers_order_renders_and_compute),
        cmocka_unit_test(one_command_in_flight_is_enough),
        TEST(forty_clients_share_the_contexts),
        TEST(work_ends_without_timely_messages),
        TEST(queues_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
