/* Buffers, fences and sync objects passed between two clients as file descriptors. Only a render
 * node has those; the shim shows one through `quince run --render-node`. */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

#define PATIENCE_MS 60000

static struct client *open_second(void)
{
    if (!getenv("QUINCE_TEST_NODE"))
        skip();
    return client_open(NULL);
}

static int export_syncobj(const struct client *client, uint32_t syncobj, uint32_t flags)
{
    struct drm_syncobj_handle request = {.handle = syncobj, .flags = flags};
    assert_int_equal(ask(client, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &request), 0);
    return request.fd;
}

/* Copies a word after the sync file `after`, if it is not -1. Gives a sync file. */
static int copy_after(struct client *client, uint64_t from, uint64_t to, int after)
{
    const struct compute command = {{DRM_ASAHI_CMD_COMPUTE, sizeof(command.body), 0, 0},
                                    encode_dispatch(client, &client->copy_code, from, to)};
    const struct drm_asahi_sync syncs[] = {
        {.handle = create_syncobj(client, DRM_SYNCOBJ_CREATE_SIGNALED)},
        {.handle = create_syncobj(client, 0)}};

    if (after >= 0)
        assert_int_equal(ASK(client, SYNCOBJ_FD_TO_HANDLE, drm_syncobj_handle, syncs[0].handle,
                             DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE, after, 0),
                         0);
    assert_int_equal(ASK(client, ASAHI_SUBMIT, drm_asahi_submit, (uintptr_t)syncs,
                         (uintptr_t)&command, 0, client->queue, 1, 1, sizeof(command), 0),
                     0);
    return export_syncobj(client, syncs[1].handle, DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE);
}

static void expect_success(int sync_file)
{
    struct sync_file_info info = {0};
    assert_int_equal(poll(&(struct pollfd){sync_file, POLLIN, 0}, 1, PATIENCE_MS), 1);
    assert_int_equal(ioctl(sync_file, SYNC_IOC_FILE_INFO, &info), 0);
    assert_int_equal(info.status, 1);
    close(sync_file);
}

static void a_word_passes_through_a_dma_buf_in_order(void **state)
{
    struct client *reader = open_second(), *writer = *state;
    struct qn_bo *written =
        qn_bo_create(writer->device, PAGE_B, QN_WINDOW_GENERAL, QN_BO_SHAREABLE);
    int dma_buf = qn_bo_export(written);
    struct qn_bo *read = qn_bo_import(reader->device, dma_buf, QN_WINDOW_GENERAL);

    assert_non_null(read);
    assert_ptr_equal(qn_bo_import(reader->device, dma_buf, QN_WINDOW_GENERAL), read);
    qn_bo_unref(read);

    writer->words[0] = 1234;
    struct dma_buf_import_sync_file import = {
        DMA_BUF_SYNC_WRITE, copy_after(writer, BUFFER_ADDRESS, written->address, -1)};
    struct dma_buf_export_sync_file export = {DMA_BUF_SYNC_READ, -1};
    assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &import), 0);
    assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &export), 0);
    close(dma_buf);

    struct sync_merge_data both = {
        .fd2 = copy_after(reader, read->address, BUFFER_ADDRESS, export.fd)};
    assert_int_equal(ioctl(import.fd, SYNC_IOC_MERGE, &both), 0);
    expect_success(both.fence);
    assert_int_equal(reader->words[0], 1234);
    expect_success(both.fd2);
    expect_success(import.fd);
    expect_success(export.fd);

    qn_bo_unref(written);
    assert_int_equal(*(const uint32_t *)read->map, 1234);
    qn_bo_unref(read);
    client_close(reader);
}

static _Noreturn void read_in_child(int dma_buf, int sync_file, uint32_t expected)
{
    /* A failed assertion must not go back to the parent's list of tests. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    struct client *reader = client_open(NULL);
    struct qn_bo *read = qn_bo_import(reader->device, dma_buf, QN_WINDOW_GENERAL);

    assert_non_null(read);
    expect_success(copy_after(reader, read->address, BUFFER_ADDRESS, sync_file));
    _exit(reader->words[0] != expected);
}

/* Under the shim each process has a GPU of its own, so this needs a real kernel. */
static void a_word_passes_between_two_processes(void **state)
{
    struct client *writer = *state;
    int status = -1;

    if (!getenv("QUINCE_TEST_NODE") || !getenv("QUINCE_TEST_PROCESSES"))
        skip();
    struct qn_bo *written =
        qn_bo_create(writer->device, PAGE_B, QN_WINDOW_GENERAL, QN_BO_SHAREABLE);
    writer->words[0] = 4321;
    int dma_buf = qn_bo_export(written);
    int sync_file = copy_after(writer, BUFFER_ADDRESS, written->address, -1);

    pid_t child = fork();
    if (child == 0)
        read_in_child(dma_buf, sync_file, 4321);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    expect_success(sync_file);
    close(dma_buf);
    qn_bo_unref(written);
}

static void a_private_buffer_cannot_be_exported(void **state)
{
    const struct client *client = *state;
    assert_int_equal(
        ASK(client, PRIME_HANDLE_TO_FD, drm_prime_handle, client->buffer, O_CLOEXEC, 0), -EINVAL);
    assert_int_equal(ASK(client, PRIME_FD_TO_HANDLE, drm_prime_handle, .fd = STDERR_FILENO),
                     -EINVAL);
}

static void two_clients_see_one_sync_object(void **state)
{
    struct client *second = open_second();
    const struct client *first = *state;
    uint32_t mine = create_syncobj(first, 0);
    struct drm_syncobj_handle theirs = {.fd = export_syncobj(first, mine, 0)};
    uint64_t point = 0;

    assert_int_equal(ask(second, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &theirs), 0);
    close(theirs.fd);
    assert_int_equal(ASK(first, SYNCOBJ_TRANSFER, drm_syncobj_transfer,
                         create_syncobj(first, DRM_SYNCOBJ_CREATE_SIGNALED), mine, .dst_point = 9),
                     0);
    assert_int_equal(ASK(second, SYNCOBJ_QUERY, drm_syncobj_timeline_array,
                         (uintptr_t)&theirs.handle, (uintptr_t)&point, 1, 0),
                     0);
    assert_int_equal(point, 9);
    client_close(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_word_passes_through_a_dma_buf_in_order),
        TEST(a_word_passes_between_two_processes),
        TEST(a_private_buffer_cannot_be_exported),
        TEST(two_clients_see_one_sync_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
