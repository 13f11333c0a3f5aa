/* What one client's faults, its death or its mere haste do to another, on either kernel. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

#define FAULTS 100
#define KILLS 5
#define QUEUED_JOBS 100
#define THREADS 3
#define VISITS 3
#define COPIES 10

static void expect_to_copy(struct client *client, uint32_t word)
{
    client->words[0] = word;
    assert_true(
        succeeds(start_copy(client, client->jobs, BUFFER_ADDRESS, BUFFER_ADDRESS + 4, NULL)));
    assert_int_equal(client->words[1], word);
}

static void a_client_works_on_through_anothers_faults(void **state)
{
    struct client *innocent = *state, *guilty = client_open(innocent->shim);
    const struct drm_asahi_cmd_compute nonsense = {.cdm_ctrl_stream_base = BUFFER_ADDRESS,
                                                   .cdm_ctrl_stream_end = BUFFER_ADDRESS + 4};
    qn_device_quiet(guilty->device);
    guilty->words[0] = UINT32_MAX;
    for (uint32_t round = 1; round <= FAULTS; round++) {
        struct qn_fence *fault =
            qn_queue_submit(guilty->jobs, &(struct qn_command){.compute = &nonsense}, 1, NULL, 0);
        assert_non_null(fault);
        expect_to_copy(innocent, round);
        assert_false(succeeds(fault));
    }
    expect_to_copy(guilty, 1);
    client_close(guilty);
}

/* Gives NULL, or what went wrong. */
static void *come_and_go(void *shim)
{
    bool copied = true;
    for (uint32_t visit = 0; visit < VISITS; visit++) {
        struct client *client = client_open(shim);
        for (uint32_t word = 1; word <= COPIES; word++) {
            struct qn_bo *bo =
                qn_bo_create(client->device, PAGE_B, QN_WINDOW_GENERAL, QN_BO_SHAREABLE);
            gpu_write(client, bo->address, word);
            copied &= gpu_read(client, bo->address) == word;
            qn_bo_unref(bo);
        }
        client_close(client);
    }
    return copied ? NULL : "a word was lost";
}

static void clients_come_and_go_on_several_threads(void **state)
{
    struct client *client = *state;
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, come_and_go, client->shim), 0);
    for (unsigned i = 0; i < THREADS; i++) {
        void *failure;
        expect_to_copy(client, i + 1);
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
}

/* Leaves the fence of its last job in the sync object. */
static _Noreturn void queue_work_and_die(int syncobj_fd)
{
    /* A failed assertion must not go back to the parent's list of tests. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    struct client *doomed = client_open(NULL);
    struct drm_syncobj_handle shared = {.fd = syncobj_fd};
    assert_int_equal(ask(doomed, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &shared), 0);
    const struct compute command = {
        {DRM_ASAHI_CMD_COMPUTE, sizeof(command.body), 0, 0},
        encode_dispatch(doomed, &doomed->copy_code, BUFFER_ADDRESS, BUFFER_ADDRESS + 4)};

    /* Each job waits for the one before, so most are still with the scheduler. */
    const struct drm_asahi_sync syncs[] = {{.handle = shared.handle}, {.handle = shared.handle}};
    for (unsigned i = 0; i < QUEUED_JOBS; i++) {
        assert_int_equal(ASK(doomed, ASAHI_SUBMIT, drm_asahi_submit, (uintptr_t)syncs,
                             (uintptr_t)&command, 0, doomed->queue, 1, 1, sizeof(command), 0),
                         0);
    }
    raise(SIGKILL);
    abort();
}

/* Under the shim each process has a GPU of its own, so this needs a real kernel. */
static void a_killed_clients_fences_signal(void **state)
{
    struct client *survivor = *state;
    if (!getenv("QUINCE_TEST_NODE") || !getenv("QUINCE_TEST_PROCESSES"))
        skip();

    for (uint32_t round = 1; round <= KILLS; round++) {
        struct drm_syncobj_handle last = {
            .handle = create_syncobj(survivor, DRM_SYNCOBJ_CREATE_SIGNALED)};
        assert_int_equal(ask(survivor, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &last), 0);
        pid_t child = fork();
        if (child == 0)
            queue_work_and_die(last.fd);

        int status = 0;
        while (waitpid(child, &status, WNOHANG) == 0)
            expect_to_copy(survivor, round);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        assert_int_equal(ASK(survivor, SYNCOBJ_WAIT, drm_syncobj_wait, (uintptr_t)&last.handle,
                             INT64_MAX, .count_handles = 1),
                         0);
        expect_to_copy(survivor, ~round);
        close(last.fd);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_client_works_on_through_anothers_faults),
        TEST(clients_come_and_go_on_several_threads),
        TEST(a_killed_clients_fences_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
