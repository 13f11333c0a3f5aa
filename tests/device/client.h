/* A client of a kernel, with a queue, a bound buffer and small jobs to run. The kernel is the
 * render node that QUINCE_TEST_NODE names, or else a shim of the test's own. */
#pragma once

#include <errno.h>
#include <stdlib.h>

#include "driver/commands/compute.h"
#include "driver/commands/render.h"
#include "driver/device/kernel.h"
#include "support/test.h"

#define PAGE_B UINT64_C(0x4000)
#define BUFFER_B (8 * PAGE_B)
#define BUFFER_ADDRESS UINT64_C(0x1008000000)
#define READ_WRITE (DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE)

struct qn_host;

/* Commands as a command buffer holds them. */
struct compute {
    struct drm_asahi_cmd_header header;
    struct drm_asahi_cmd_compute body;
};

struct render {
    struct drm_asahi_cmd_header header;
    struct drm_asahi_cmd_render body;
};

/* The kernel accepts it, with the buffer bound; the GPU does not. */
extern const struct render plausible_render;

struct client {
    struct qn_host *shim; /* NULL on a render node */
    struct qn_kernel *kernel;
    uint32_t vm, queue, buffer;
    uint32_t *words; /* of the buffer */

    /* The driver's own layers, in the same address space. */
    struct qn_device *device;
    struct qn_queue *jobs;
    struct qn_code_heap *heap;
    struct qn_code copy_code;
    struct qn_command_pools pools;
};

/* `shim` is NULL for the render node. */
struct client *client_open(struct qn_host *shim);
void client_close(struct client *client);

/* cmocka fixtures. */
int open_client(void **state);
int open_faulting_client(void **state);
int close_client(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_client, close_client)
/* For a test that loses work or touches unmapped memory on purpose. Any other fails by that. */
#define FAULTING_TEST(name)                                                                        \
    cmocka_unit_test_setup_teardown(name, open_faulting_client, close_client)

static inline int ask(const struct client *client, unsigned long request, void *argument)
{
    return client->kernel->ioctl(client->kernel, request, argument);
}

/* Makes a request from the fields that follow, and gives its result. */
#define ASK(client, name, type, ...) ask(client, DRM_IOCTL_##name, &(struct type){__VA_ARGS__})

/* Only the shim says why it has refused. */
void expect_explanation(const struct client *client, const char *words);

int bind_range(const struct client *client, uint32_t flags, uint32_t buffer, uint64_t offset_B,
               uint64_t size_B, uint64_t address);
uint32_t create_vm(const struct client *client);
uint32_t create_syncobj(const struct client *client, uint32_t flags);

struct qn_code upload_assembly(struct client *client, enum qn_stage stage, const char *text);

/* A compute command of one thread, whose roots are two addresses. */
struct drm_asahi_cmd_compute encode_dispatch(struct client *client, const struct qn_code *code,
                                             uint64_t first, uint64_t second);
/* The same with more threads. */
struct drm_asahi_cmd_compute encode_threads(struct client *client, const struct qn_code *code,
                                            uint64_t first, uint64_t second, uint32_t threads);
/* Has the GPU copy a word, after `wait`, which may be NULL. */
struct qn_fence *start_copy(struct client *client, struct qn_queue *queue, uint64_t from,
                            uint64_t to, struct qn_fence *wait);
/* Waits, drops the fence, and tells whether the work succeeded. */
bool succeeds(struct qn_fence *fence);

/* What the GPU finds at an address; 0 if it cannot read it. Uses the buffer's last word. */
uint32_t gpu_read(struct client *client, uint64_t address);
/* Has the GPU try to store a word. */
void gpu_write(struct client *client, uint64_t address, uint32_t value);
