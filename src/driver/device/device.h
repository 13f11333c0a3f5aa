/* The one client of the Asahi DRM UAPI: a device, its buffers, its queues and their fences.
 *
 * The same calls go to a render node or to the simulator's shim. A device and its buffers may be
 * used from any thread; a queue and a pool from one thread at a time. */
#pragma once

#include "uapi/asahi_drm.h"
#include "util/u_math.h"

struct qn_device;
struct qn_queue;

/* Text for the user: why something was refused. */
struct qn_reason {
    char text[256];
};

struct qn_device_info {
    char name[64];         /* "Quince G16G (simulator)" */
    const char *gpu;       /* "G16G" */
    const char *product;   /* "Apple M4" */
    bool simulated;        /* in this process */
    bool is_silicon;       /* not the simulator, even behind a render node */
    int fd;                /* the render node, or -1 */
    uint64_t usc_base;     /* start of the shader window */
    uint64_t context_base; /* start of the render-context window */
    struct drm_asahi_params_global params;
};

/* `which` is "sim", the path of a render node, or "auto": the first render node that Quince can
 * drive, or else the simulator. These return NULL and fill `why` on failure. */
struct qn_device *qn_device_open(const char *which, struct qn_reason *why);
/* Opens the device behind `fd`, which stays the caller's. */
struct qn_device *qn_device_open_fd(int fd, struct qn_reason *why);
void qn_device_close(struct qn_device *device);

const struct qn_device_info *qn_device_info(const struct qn_device *device);
uint64_t qn_device_time_ns(struct qn_device *device);

/* Calls `visit` for each render node, with NULL if Quince can drive it or else the reason. */
void qn_device_survey(void (*visit)(void *data, const char *path, const char *refusal), void *data);

/* ---- Buffers ---- */

/* Which addresses a buffer gets. */
enum qn_window {
    QN_WINDOW_GENERAL, /* images, tables, compute streams */
    QN_WINDOW_USC,     /* index buffers, launch programs, coefficient tables, shader code */
    QN_WINDOW_CONTEXT, /* VDM streams, PPP records */
    QN_WINDOW_ENTRY,   /* the entry arena: the first such buffer starts at `usc_base` */
    QN_WINDOW_COUNT,
};

enum qn_bo_flags {
    QN_BO_READ_ONLY = 1 << 0, /* the GPU cannot write it; all code must be */
    QN_BO_ZEROED = 1 << 1,    /* otherwise a recycled buffer holds its old contents */
    QN_BO_SHAREABLE = 1 << 2, /* may be exported */
};

struct qn_bo {
    struct qn_device *device;
    void *map;        /* always mapped for the CPU */
    uint64_t address; /* on the GPU, page-aligned */
    uint64_t size_B;  /* at least what was asked for */
    uint32_t handle;  /* the kernel's: small and dense, so it can index a table */
    uint32_t flags;
    enum qn_window window;

    /* Private to the device. */
    _Atomic int references;
    struct qn_bo *next_cached;
    uint64_t cached_at_ns;
};

/* Returns NULL when memory or addresses run out. */
struct qn_bo *qn_bo_create(struct qn_device *device, uint64_t size_B, enum qn_window window,
                           uint32_t flags);
struct qn_bo *qn_bo_ref(struct qn_bo *bo);
/* The last reference sends the buffer to the device's cache, from where it is reused at once:
 * hold a reference for as long as the GPU may use it. Accepts NULL. */
void qn_bo_unref(struct qn_bo *bo);

/* dma-buf exchange, on render nodes only. Export gives -1 and import NULL on failure. */
int qn_bo_export(const struct qn_bo *bo);
struct qn_bo *qn_bo_import(struct qn_device *device, int dma_buf, enum qn_window window);

/* Lets commands write their timestamps into a buffer, in ticks of command_timestamp_frequency_hz.
 * Returns the handle that they name it by, or 0 on failure. */
uint32_t qn_bo_bind_timestamps(struct qn_bo *bo);
void qn_device_unbind_timestamps(struct qn_device *device, uint32_t handle);

/* ---- Pools: many small allocations that are released together ---- */

struct qn_span {
    void *cpu; /* NULL if memory ran out */
    uint64_t gpu;
};

struct qn_pool {
    struct qn_device *device;
    enum qn_window window;
    uint32_t flags;
    struct qn_bo **bos; /* the last is the one being filled */
    unsigned bo_count, bo_capacity;
    uint64_t used_B; /* of the last buffer */
};

void qn_pool_init(struct qn_pool *pool, struct qn_device *device, enum qn_window window,
                  uint32_t flags);
/* Contents are undefined. `alignment_B` is a power of two, at most a page. */
struct qn_span qn_pool_alloc(struct qn_pool *pool, uint64_t size_B, uint32_t alignment_B);
struct qn_span qn_pool_upload(struct qn_pool *pool, const void *data, uint64_t size_B,
                              uint32_t alignment_B);
/* Drops every allocation. The pool can be used again, or forgotten. */
void qn_pool_release(struct qn_pool *pool);

/* ---- Queues and fences ---- */

/* A fence signals when one submission has ended. It may outlive its queue. */
struct qn_fence;

/* Exactly one of the two is set. */
struct qn_command {
    const struct drm_asahi_cmd_render *render;
    const struct drm_asahi_cmd_compute *compute;
};

struct qn_queue *qn_queue_create(struct qn_device *device);
/* Waits for the queue's work first. */
void qn_queue_destroy(struct qn_queue *queue);

/* Starts up to 64 commands and returns at once. Each runs after all earlier commands of the queue,
 * and after `waits`, which may be fences of other queues. Returns NULL, with errno set, if the
 * kernel refuses the submission. */
struct qn_fence *qn_queue_submit(struct qn_queue *queue, const struct qn_command *commands,
                                 unsigned command_count, struct qn_fence *const *waits,
                                 unsigned wait_count);

#define QN_WAIT_FOREVER UINT64_MAX

struct qn_fence *qn_fence_ref(struct qn_fence *fence);
void qn_fence_unref(struct qn_fence *fence); /* accepts NULL */
/* Whether the fence signalled within the time; 0 only asks. */
bool qn_fence_wait(struct qn_fence *fence, uint64_t timeout_ns);
/* For a signalled fence: NULL if the work succeeded, or else what went wrong, valid as long as the
 * fence. The simulator gives "rule-name: details", and has also reported that as a loss
 * unless `qn_device_quiet` was called. */
const char *qn_fence_error(struct qn_fence *fence);
/* Whether the work failed through no fault of its own, in a recovery from another's. */
bool qn_fence_was_aborted(struct qn_fence *fence);
void qn_device_quiet(struct qn_device *device);
/* The simulator's first report of an access to unmapped memory since the last call, for the caller
 * to free; or NULL. Such a job succeeds, so a client that has asked for quiet must look here. */
char *qn_device_take_stray_access(struct qn_device *device);
