/* The kernel driver's core: all that speaks the M4's firmware ABI, for Linux and for the shim.
 *
 * Handles, buffers, fences and user memory are the host's. The host holds the device lock (see
 * host.h) around every call. Functions marked "waits" may allocate and so drop that lock; no other
 * does, and all others may run on the way to signalling a fence. Errors are -errno. */
#pragma once

#include "kernel/core/host.h"
#include "uapi/asahi_drm.h"

struct qn_core;
struct qn_core_vm;
struct qn_core_queue;
struct qn_core_job;

/* ---- The device ---- */

#define QN_CORE_MAX_STATES 16

/* From the device tree. */
struct qn_core_platform {
    struct qn_core_region ttbs, pagetables, l2, handoff, firmware;
    uint32_t top_state;
    struct qn_core_state {
        uint32_t high_mhz, low_mhz, core_mv, sram_mv; /* frequencies a and b */
    } states[QN_CORE_MAX_STATES];

    uint32_t max_in_flight;     /* commands with the firmware at once; 0 for no limit of its own */
    uint32_t max_vertex_blocks; /* of 128 KiB, to which a vertex buffer may grow; 0 for the most */
};

/* Waits. NULL if memory ran out. Messages may arrive as soon as qn_core_boot() is called. */
struct qn_core *qn_core_create(struct qn_host *host, const struct qn_core_platform *platform);
/* Waits. After a failure the device is dead. */
int qn_core_boot(struct qn_core *core);
/* Frees all that the firmware was given, so the GPU must be without power. Destroy the rest first.
 */
void qn_core_destroy(struct qn_core *core);

/* A message from the mailbox, and the answer to qn_host_poll_soon(). Both may end jobs. */
void qn_core_receive(struct qn_core *core, uint8_t endpoint, uint64_t message);
void qn_core_poll(struct qn_core *core);

/* Fails all jobs, now and later. The GPU may still be running, so from then on the core unmaps and
 * frees nothing, and the host must keep every page that was ever bound. `why` is a constant. */
void qn_core_kill(struct qn_core *core, const char *why);
bool qn_core_is_dead(const struct qn_core *core);

void qn_core_get_params(const struct qn_core *core, struct drm_asahi_params_global *params);

/* ---- Address spaces. The host keeps one VM's changes from overlapping in time. ---- */

/* Waits. */
int qn_core_vm_create(struct qn_core *core, const struct drm_asahi_vm_create *request,
                      struct qn_core_vm **out);
/* Its queues must be gone. Afterwards the GPU reaches nothing that was bound. */
void qn_core_vm_destroy(struct qn_core_vm *vm);

/* Checks the flags and the addresses; the handle and the buffer's size are the host's to check. */
int qn_core_vm_check(struct qn_core_vm *vm, const struct drm_asahi_gem_bind_op *op);
/* Waits. Makes the page tables of a range, so that mapping it cannot fail. */
int qn_core_vm_reserve(struct qn_core_vm *vm, uint64_t address, uint64_t size_B);
/* Maps one physically contiguous run, or with DRM_ASAHI_BIND_SINGLE_PAGE one page over and over. */
void qn_core_vm_map(struct qn_core_vm *vm, uint64_t address, uint64_t physical, uint64_t size_B,
                    uint32_t bind_flags);
void qn_core_vm_unmap(struct qn_core_vm *vm, uint64_t address, uint64_t size_B);
/* Makes the GPU see the changes. Until then it may still reach unmapped pages. */
void qn_core_vm_flush(struct qn_core_vm *vm);

/* ---- Buffers that receive timestamps ---- */

/* Waits. Map every page before a job can find it. */
int qn_core_timestamps_create(struct qn_core *core, uint64_t size_B, void *owner,
                              struct qn_core_timestamps **out);
void qn_core_timestamps_map(struct qn_core_timestamps *timestamps, uint64_t offset_B,
                            uint64_t physical, uint64_t size_B);
/* qn_host_timestamps_unmapped() follows, once no job uses it. */
void qn_core_timestamps_release(struct qn_core_timestamps *timestamps);

/* ---- Queues and jobs. A job is one submission. ---- */

/* Waits. Checks all of the request but `vm_id`. */
int qn_core_queue_create(struct qn_core_vm *vm, const struct drm_asahi_queue_create *request,
                         struct qn_core_queue **out);
/* Ends, with -ECANCELED, the started jobs of which the firmware has seen nothing. */
void qn_core_queue_cancel(struct qn_core_queue *queue);
/* Its jobs must be gone. */
void qn_core_queue_destroy(struct qn_core_queue *queue);

/* The longest command buffer: the most commands, each with three full lists of attachments, and
 * room for structures to grow. */
#define QN_CORE_MAX_CMDBUF_B (256u << 10)

/* Waits. Checks a copy of a command buffer, and gets all the memory that running it takes.
 * -EBUSY means that the VM's jobs hold too much: try again when one has been destroyed. */
int qn_core_job_create(struct qn_core_queue *queue, const void *cmdbuf, size_t size_B, void *client,
                       struct qn_core_job **job);
/* Starts a job whose dependencies have signalled, after those started earlier on its queue.
 * qn_host_job_done() follows exactly once, perhaps before this returns. */
void qn_core_job_start(struct qn_core_job *job, void *owner);
/* Hands the started jobs to the firmware, with one doorbell for each engine. */
void qn_core_kick(struct qn_core *core);
/* For a job that has ended or was never started. */
void qn_core_job_destroy(struct qn_core_job *job);
