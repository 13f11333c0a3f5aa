/* A client of either kernel. */
#include "client.h"

#include <fcntl.h>
#include <unistd.h>

#include "driver/device/private.h"
#include "isa/text.h"
#include "kernel/shim/file.h"

#define LAST_WORD (BUFFER_B / sizeof(uint32_t) - 1)
#define LAST_WORD_ADDRESS (BUFFER_ADDRESS + BUFFER_B - sizeof(uint32_t))

const struct render plausible_render = {
    {DRM_ASAHI_CMD_RENDER, sizeof(struct drm_asahi_cmd_render), 0, 0},
    {.vdm_ctrl_stream_base = BUFFER_ADDRESS,
     .isp_scissor_base = BUFFER_ADDRESS,
     .width_px = 64,
     .height_px = 64,
     .layers = 1,
     .utile_width_px = 32,
     .utile_height_px = 32,
     .samples = 1,
     .sample_size_B = 128,
     .eot.usc = 64,
     .partial_eot.usc = 64}};

static struct qn_kernel *open_kernel(struct qn_host *shim, struct qn_reason *why)
{
    if (shim)
        return qn_kernel_from_shim(&qn_shim_3, qn_shim_open_on(shim), why);

    const char *path = getenv("QUINCE_TEST_NODE");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    assert_true(fd >= 0);
    struct qn_kernel *kernel = qn_kernel_open_node(fd, why);
    close(fd);
    return kernel;
}

static void create_buffer_and_queue(struct client *client)
{
    struct drm_asahi_gem_create buffer = {BUFFER_B, DRM_ASAHI_GEM_VM_PRIVATE, client->vm, 0, 0};
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_GEM_CREATE, &buffer), 0);
    client->buffer = buffer.handle;
    assert_int_equal(bind_range(client, READ_WRITE, buffer.handle, 0, BUFFER_B, BUFFER_ADDRESS), 0);

    struct drm_asahi_gem_mmap_offset where = {.handle = buffer.handle};
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &where), 0);
    client->words = client->kernel->map(client->kernel, where.offset, BUFFER_B);

    struct drm_asahi_queue_create queue = {.vm_id = client->vm, .usc_exec_base = UINT64_C(1) << 40};
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_QUEUE_CREATE, &queue), 0);
    client->queue = queue.queue_id;
}

struct client *client_open(struct qn_host *shim)
{
    struct client *client = calloc(1, sizeof(*client));
    struct qn_reason why;

    client->shim = shim;
    client->kernel = open_kernel(shim, &why);
    client->device = client->kernel ? qn_device_start(client->kernel, &why) : NULL;
    if (!client->device)
        fail_msg("%s", why.text);
    client->vm = client->device->vm_id;
    create_buffer_and_queue(client);

    client->jobs = qn_queue_create(client->device);
    client->heap = qn_code_heap_create(client->device);
    qn_command_pools_init(&client->pools, client->device);
    client->copy_code = upload_assembly(client, QN_STAGE_COMPUTE,
                                        "movi r1, #0\n"
                                        "ld r0, u0:u1, r1 fmt=i32 step=4 slot=6\n"
                                        "st u2:u3, r1, r0 fmt=i32 step=4 wait=6\n"
                                        "stop\n");
    return client;
}

void client_close(struct client *client)
{
    qn_queue_destroy(client->jobs);
    qn_command_pools_release(&client->pools);
    qn_code_heap_destroy(client->heap);
    client->kernel->unmap(client->kernel, client->words, BUFFER_B);
    qn_device_close(client->device);
    free(client);
}

int open_client(void **state)
{
    struct qn_host *shim = getenv("QUINCE_TEST_NODE") ? NULL : qn_shim_device_create(NULL);
    *state = client_open(shim);
    if (shim)
        qn_shim_device_unref(shim);
    return 0;
}

int open_faulting_client(void **state)
{
    open_client(state);
    qn_device_quiet(((struct client *)*state)->device);
    return 0;
}

int close_client(void **state)
{
    client_close(*state);
    return 0;
}

void expect_explanation(const struct client *client, const char *words)
{
    const char *text = client->kernel->explain(client->kernel, -EINVAL);
    if (client->shim && !strstr(text, words))
        fail_msg("\"%s\" does not say \"%s\"", text, words);
}

int bind_range(const struct client *client, uint32_t flags, uint32_t buffer, uint64_t offset_B,
               uint64_t size_B, uint64_t address)
{
    struct drm_asahi_gem_bind_op op = {flags, buffer, offset_B, size_B, address};
    return ASK(client, ASAHI_VM_BIND, drm_asahi_vm_bind, client->vm, 1, sizeof(op), 0,
               (uintptr_t)&op);
}

uint32_t create_vm(const struct client *client)
{
    struct drm_asahi_vm_create vm = {.kernel_start = 0x10e0000000, .kernel_end = 0x1100000000};
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_VM_CREATE, &vm), 0);
    return vm.vm_id;
}

uint32_t create_syncobj(const struct client *client, uint32_t flags)
{
    struct drm_syncobj_create create = {.flags = flags};
    assert_int_equal(ask(client, DRM_IOCTL_SYNCOBJ_CREATE, &create), 0);
    return create.handle;
}

struct qn_code upload_assembly(struct client *client, enum qn_stage stage, const char *text)
{
    struct qn_text_error error;
    struct qn_code code;
    size_t size_B;
    uint8_t *bytes = qn_assemble(text, strlen(text), &size_B, &error);

    if (!bytes)
        fail_msg("line %u: %s", error.line, error.message);
    const struct qn_code_info info = {stage, size_B, .publication_words = 4};
    assert_true(qn_code_upload(client->heap, &code, &info, bytes));
    free(bytes);
    return code;
}

struct drm_asahi_cmd_compute encode_dispatch(struct client *client, const struct qn_code *code,
                                             uint64_t first, uint64_t second)
{
    return encode_threads(client, code, first, second, 1);
}

struct drm_asahi_cmd_compute encode_threads(struct client *client, const struct qn_code *code,
                                            uint64_t first, uint64_t second, uint32_t threads)
{
    const struct qn_launch launch = {code, (uint64_t[]){first, second}, .root_count = 2};
    const struct qn_dispatch dispatch = {qn_launch_emit(&client->pools, &launch),
                                         {threads, 1, 1},
                                         .workgroup_size = {QN_MIN(threads, QN_SIMD_WIDTH), 1, 1}};
    struct qn_compute compute = {0};
    struct drm_asahi_cmd_compute command;

    assert_true(qn_compute_dispatch(&compute, &dispatch));
    assert_true(qn_compute_finish(&compute, &client->pools, &command));
    qn_compute_release(&compute);
    return command;
}

struct qn_fence *start_copy(struct client *client, struct qn_queue *queue, uint64_t from,
                            uint64_t to, struct qn_fence *wait)
{
    struct drm_asahi_cmd_compute command = encode_dispatch(client, &client->copy_code, from, to);
    struct qn_fence *fence =
        qn_queue_submit(queue, &(struct qn_command){.compute = &command}, 1, &wait, wait != NULL);
    assert_non_null(fence);
    return fence;
}

bool succeeds(struct qn_fence *fence)
{
    assert_true(qn_fence_wait(fence, QN_WAIT_FOREVER));
    bool succeeded = !qn_fence_error(fence);
    qn_fence_unref(fence);
    return succeeded;
}

uint32_t gpu_read(struct client *client, uint64_t address)
{
    client->words[LAST_WORD] = 0;
    succeeds(start_copy(client, client->jobs, address, LAST_WORD_ADDRESS, NULL));
    return client->words[LAST_WORD];
}

void gpu_write(struct client *client, uint64_t address, uint32_t value)
{
    client->words[LAST_WORD] = value;
    succeeds(start_copy(client, client->jobs, LAST_WORD_ADDRESS, address, NULL));
}
