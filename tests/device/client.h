/* A client of the shim, with an address space, a queue and one bound buffer. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/shim/shim.h"
#include "support/test.h"
#include "uapi/asahi_drm.h"

#define PAGE_B UINT64_C(0x4000)
#define BUFFER_B (8 * PAGE_B)
#define BUFFER_ADDRESS UINT64_C(0x1008000000)
#define READ_WRITE (DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE)

struct client {
    struct qn_shim_file *file;
    uint32_t vm, queue, buffer;
    uint32_t *words; /* of the buffer */
};

/* Makes a request from the fields that follow, and gives its result. */
#define ASK(client, name, type, ...)                                                               \
    qn_shim_1.ioctl((client)->file, DRM_IOCTL_##name, &(struct type){__VA_ARGS__})
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_client, close_client)

static inline int bind_range(const struct client *client, uint32_t flags, uint32_t buffer,
                             uint64_t offset_B, uint64_t size_B, uint64_t address)
{
    struct drm_asahi_gem_bind_op op = {flags, buffer, offset_B, size_B, address};
    return ASK(client, ASAHI_VM_BIND, drm_asahi_vm_bind, client->vm, 1, sizeof(op), 0,
               (uintptr_t)&op);
}

static inline uint32_t create_vm(const struct client *client)
{
    struct drm_asahi_vm_create vm = {.kernel_start = 0x10e0000000, .kernel_end = 0x1100000000};
    assert_int_equal(qn_shim_1.ioctl(client->file, DRM_IOCTL_ASAHI_VM_CREATE, &vm), 0);
    return vm.vm_id;
}

static inline uint32_t create_syncobj(const struct client *client, uint32_t flags)
{
    struct drm_syncobj_create create = {.flags = flags};
    assert_int_equal(qn_shim_1.ioctl(client->file, DRM_IOCTL_SYNCOBJ_CREATE, &create), 0);
    return create.handle;
}

static inline int open_client(void **state)
{
    static struct client client;
    client.file = qn_shim_1.open();
    client.vm = create_vm(&client);

    struct drm_asahi_gem_create buffer = {BUFFER_B, DRM_ASAHI_GEM_VM_PRIVATE, client.vm, 0, 0};
    assert_int_equal(qn_shim_1.ioctl(client.file, DRM_IOCTL_ASAHI_GEM_CREATE, &buffer), 0);
    client.buffer = buffer.handle;
    assert_int_equal(bind_range(&client, READ_WRITE, client.buffer, 0, BUFFER_B, BUFFER_ADDRESS),
                     0);

    struct drm_asahi_gem_mmap_offset where = {.handle = client.buffer};
    assert_int_equal(qn_shim_1.ioctl(client.file, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &where), 0);
    client.words = qn_shim_1.map(client.file, where.offset, BUFFER_B);

    struct drm_asahi_queue_create queue = {.vm_id = client.vm, .usc_exec_base = UINT64_C(1) << 40};
    assert_int_equal(qn_shim_1.ioctl(client.file, DRM_IOCTL_ASAHI_QUEUE_CREATE, &queue), 0);
    client.queue = queue.queue_id;

    qn_shim_1.quiet(client.file);
    *state = &client;
    return 0;
}

static inline int close_client(void **state)
{
    const struct client *client = *state;
    qn_shim_1.unmap(client->file, client->words);
    qn_shim_1.close(client->file);
    return 0;
}
