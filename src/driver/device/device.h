/* The one client of the Asahi DRM UAPI: a device, its buffers, its queues and their fences.
 *
 * The same calls go to a render node or to the simulator's shim. A device and its buffers may be
 * used from any thread; a queue and a pool from one thread at a time. */
#pragma once

#include "uapi/asahi_drm.h"
#include "util/list.h"
#include "util/u_dynarray.h"
#include "util/u_math.h"

struct qn_device;
struct qn_point;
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

/* ---- Buffer objects (memory.h has the separate steps of making one) ---- */

/* Which addresses a BO gets. The last three are small, and only for what the GPU demands there. */
enum qn_window {
    QN_WINDOW_GENERAL, /* buffers, images, tables, compute streams */
    QN_WINDOW_USC,     /* launch programs, coefficient tables, shader code */
    QN_WINDOW_CONTEXT, /* VDM streams, PPP records */
    QN_WINDOW_ENTRY,   /* the entry arena: the first such BO starts at `usc_base` */
    QN_WINDOW_COUNT,
};

enum qn_bo_flags {
    QN_BO_READ_ONLY = 1 << 0,    /* the GPU cannot write it; all code must be */
    QN_BO_ZEROED = 1 << 1,       /* otherwise a recycled BO holds its old contents */
    QN_BO_SHAREABLE = 1 << 2,    /* may be exported */
    QN_BO_SHARES_PAGES = 1 << 3, /* if small, it may be aligned to QN_BO_PART_ALIGN_B only */
    QN_BO_URGENT = 1 << 4,       /* recorded work is lost without it: it may spend the reserve */
    QN_BO_NO_RECLAIM = 1 << 5,   /* it fails rather than wait, so a lock may be held */
};

/* A line of the CPU's cache, so that the CPU and the GPU never write the same one in two BOs. */
#define QN_BO_PART_ALIGN_B 128

struct qn_bo {
    struct qn_device *device;
    void *map;        /* for the CPU */
    uint64_t address; /* on the GPU */
    uint64_t size_B;  /* at least what was asked for */
    uint32_t id;      /* unique among the device's BOs, small and dense, so it can index a table */
    uint32_t handle;  /* the kernel's; 0 for a part */
    uint32_t flags;
    enum qn_window window;
    bool is_part; /* it shares its pages with others */

    /* Private to the device. */
    _Atomic int references;
    struct qn_range *range;         /* its addresses; a part's lie in its slab */
    struct list_head alike, by_age; /* in the cache */
    uint64_t stale_at_ns;
};

/* A BO that is bound at addresses of its own and mapped. NULL when memory or addresses run out. */
struct qn_bo *qn_bo_create(struct qn_device *device, uint64_t size_B, enum qn_window window,
                           uint32_t flags);
/* If the BO shares its pages, gives back what lies past `size_B`. */
void qn_bo_shrink(struct qn_bo *bo, uint64_t size_B);
struct qn_bo *qn_bo_ref(struct qn_bo *bo);
/* The last reference sends the buffer to the device's cache, from where it is reused at once:
 * hold a reference for as long as the GPU may use it. Accepts NULL. */
void qn_bo_unref(struct qn_bo *bo);

/* The last reference to a BO never waits for the GPU, so its memory may stay bound for a while:
 * see unbinds.c. This unbinds all such memory if the GPU is idle. Allocations and waits do that
 * too, so it is for after a large release. Hold no lock, as another thread's work may hold it up.
 */
void qn_device_tidy(struct qn_device *device);

/* Releases some memory, such as by waiting for work that holds it, and tells whether it did. It
 * runs on the thread that ran short, with no lock of the device held. */
typedef bool qn_reclaim_function(void *data);
/* Has qn_bo_create call the function and try again, until that returns false. */
void qn_device_on_shortage(struct qn_device *device, qn_reclaim_function *reclaim, void *data);
/* Empties the cache, or else calls it once, or else spends the reserve if `urgent`. Tells whether
 * any of these helped. */
bool qn_device_reclaim(struct qn_device *device, bool urgent);

/* The reserve is memory that is set aside, so that work which has been begun can be finished and
 * submitted when there is no other. A device starts without. Both tell whether it has one. */
bool qn_device_restore_reserve(struct qn_device *device);
bool qn_device_has_reserve(const struct qn_device *device);

/* dma-buf exchange, on render nodes only. Export gives -1 and import NULL on failure. */
int qn_bo_export(const struct qn_bo *bo);
struct qn_bo *qn_bo_import(struct qn_device *device, int dma_buf, enum qn_window window);

/* Lets commands write their timestamps into a buffer, in ticks of command_timestamp_frequency_hz.
 * Returns the handle that they name it by, or 0 on failure. */
uint32_t qn_bo_bind_timestamps(struct qn_bo *bo);
/* No command may name the handle any more. It never waits. */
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
    struct util_dynarray bos; /* struct qn_bo * */
    struct qn_bo *current;    /* the one being filled */
    uint64_t used_B;          /* of that one */
    uint64_t size_B;          /* of all */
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

/* What a command waits for among the earlier commands of its queue, for each kind: those of earlier
 * submissions and this many of its own submission, or none at all if QN_NO_BARRIER. Commands of one
 * kind end in order whatever this says. */
struct qn_barriers {
    uint16_t renders, computes;
};

#define QN_NO_BARRIER DRM_ASAHI_BARRIER_NONE

struct qn_command {
    /* Exactly one of the two is set. */
    const struct drm_asahi_cmd_render *render;
    const struct drm_asahi_cmd_compute *compute;
    const struct qn_barriers *barriers; /* NULL waits for all earlier commands */
};

/* What a submission waits for before it starts, and signals as it ends. */
struct qn_syncs {
    struct qn_fence *const *awaited_fences;
    /* Work to signal an awaited point must have been submitted: see QN_WAIT_SUBMITTED. */
    const struct qn_point *awaited_points, *signalled_points;
    unsigned awaited_fence_count, awaited_point_count, signalled_point_count;
};

struct qn_queue *qn_queue_create(struct qn_device *device);
/* Waits for the queue's work first. */
void qn_queue_destroy(struct qn_queue *queue);

/* Starts up to 64 commands and returns at once. Returns NULL, with errno set, if the kernel refuses
 * the submission. A queue outlives a failure of its work, on any kernel. */
struct qn_fence *qn_queue_submit_synced(struct qn_queue *queue, const struct qn_command *commands,
                                        unsigned command_count, const struct qn_syncs *syncs);
/* The same for a submission that only waits for fences, which may be those of other queues. */
struct qn_fence *qn_queue_submit(struct qn_queue *queue, const struct qn_command *commands,
                                 unsigned command_count, struct qn_fence *const *waits,
                                 unsigned wait_count);

#define QN_WAIT_FOREVER UINT64_MAX

struct qn_fence *qn_fence_ref(struct qn_fence *fence);
void qn_fence_unref(struct qn_fence *fence); /* accepts NULL */
/* Whether the fence signalled within the time; 0 only asks. Any other time may also tidy. */
bool qn_fence_wait(struct qn_fence *fence, uint64_t timeout_ns);
/* For a signalled fence: 0 if the work succeeded, or else
 *   -ECANCELED  it was lost through no fault of its own, in a recovery from another's
 *   -EFAULT     it faulted
 *   -ETIMEDOUT  it ran into the watchdog
 *   -ENOMEM     the kernel had no memory for it
 *   -ENODEV     the GPU is lost
 * or whatever else a kernel reports. */
int qn_fence_status(struct qn_fence *fence);
/* The same in words for the user, valid as long as the fence, or NULL for success. The simulator
 * gives "rule-name: details", and has also reported that as a loss unless `qn_device_quiet` was
 * called. */
const char *qn_fence_error(struct qn_fence *fence);
void qn_device_quiet(struct qn_device *device);
/* The simulator's first report of an access to unmapped memory since the last call, for the caller
 * to free; or NULL. Such a job succeeds, so a client that has asked for quiet must look here. */
char *qn_device_take_stray_access(struct qn_device *device);
