/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the files of the Linux module share.
 *
 * Locks, outermost first:
 *   qn_vm.lock, qn_drm_queue.lock	one client's binds, and its pushes to the scheduler
 *   qn_drm_bo.lock			a buffer's pinning
 *   qn_host.lock		the device lock, around every call into the core
 *   the bus's own
 * The last two are taken on the way to signalling a fence, so nothing may wait for memory, touch
 * user memory or drop a buffer under them. Lockdep is told so when the device is made.
 */
#ifndef QN_LINUX_QUINCE_H
#define QN_LINUX_QUINCE_H

#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <drm/drm_gem_shmem_helper.h>
#include <drm/drm_gpuvm.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_mm.h>
#include <drm/drm_print.h>
#include <drm/gpu_scheduler.h>
#include <linux/llist.h>

#include "hw/firmware.h"
#include "kernel/core/core.h"
#include "versions.h"

/* Pages that the GPU can reach. */
struct qn_memory {
	struct sg_table *sgt;
	struct drm_mm_node window; /* where a bus with a window has put them, in one piece */
};

/* How the module reaches the GPU. Unless said otherwise, these are as in host.h. */
struct qn_bus {
	u64 (*read)(struct qn_host *host, u64 address, unsigned int size_B);
	void (*write)(struct qn_host *host, u64 address, unsigned int size_B, u64 value);
	void (*send)(struct qn_host *host, u8 endpoint, u64 message);
	void (*clean)(struct qn_host *host, const void *cpu, u64 physical, u64 size_B);
	void (*invalidate)(struct qn_host *host, int context);
	u64 (*now_ns)(struct qn_host *host);
	u64 (*timestamp_ns)(struct qn_host *host);

	/* Optional. Called without the device lock. */
	int (*boot_rtkit)(struct qn_host *host);

	/* Optional, for a bus with a window. Neither allocates. */
	int (*map)(struct qn_host *host, struct qn_memory *memory, u64 size_B);
	void (*unmap)(struct qn_host *host, struct qn_memory *memory);

	bool is_silicon;
};

/* A reference to a buffer that cannot be dropped yet. It starts the allocation that holds it. */
struct qn_hold {
	struct llist_node link;
	struct drm_gem_object *object;
};

struct qn_host {
	struct drm_device drm;
	const struct qn_bus *bus;
	void *bus_data;

	struct mutex lock; /* the device lock */
	struct qn_core *core;
	struct workqueue_struct *fence_queue; /* ordered; for all work that a fence may wait for */
	struct delayed_work poll_work;
	unsigned long poll_deadline;

	struct drm_gpu_scheduler scheduler;
	struct work_struct kick_work;
	unsigned int started_jobs, started_at_last_look; /* since the last kick */
	atomic_t freed_jobs;
	wait_queue_head_t job_freed;

	struct llist_head released;  /* holds that release_work drops */
	struct llist_head abandoned; /* those that a dead GPU may still reach */
	struct work_struct release_work;

	struct qn_core_incident incident; /* the latest */
	struct work_struct dump_work;
};

struct qn_drm_client {
	struct xarray vms, queues, timestamps;
};

struct qn_drm_bo {
	struct drm_gem_shmem_object shmem;
	struct mutex lock;	 /* of `memory` */
	struct qn_memory memory; /* pinned from its first binding on */
	struct drm_gem_object
		*private_to; /* the reservation object of the only VM that may bind it */
};

struct qn_vm {
	struct drm_gpuvm gpuvm;
	struct mutex lock; /* of the bindings */
	struct kref users; /* its handle and its queues; the bindings last as long */
	struct qn_core_vm *core;
};

struct qn_drm_queue {
	struct kref references; /* its handle and its jobs */
	struct qn_vm *vm;
	struct qn_core_queue *core;
	struct work_struct free_work;

	struct mutex lock; /* of `closed`, and of pushes to the entity */
	bool closed;
	struct drm_sched_entity entity;

	/* Only the scheduler's ordered work touches these. */
	u64 fence_context, last_seqno;
	struct dma_fence *last_started;
};

static inline struct qn_host *to_qn_host(struct drm_device *drm)
{
	return container_of(drm, struct qn_host, drm);
}

static inline struct qn_drm_bo *to_qn_bo(struct drm_gem_object *object)
{
	return container_of(object, struct qn_drm_bo, shmem.base);
}

static inline struct qn_drm_client *to_qn_client(struct drm_file *file)
{
	return file->driver_priv;
}

/* Says why a request fails, to whoever has turned DRM's debugging on. */
static inline int qn_refuse(struct drm_device *drm, int error, const char *why)
{
	drm_dbg(drm, "%s\n", why);
	return -error;
}

/* driver.c */

/* For what may wait for memory or drop the last reference to the device. */
extern struct workqueue_struct *qn_cleanup_queue;

/* The device lasts until `parent` is unbound and its last user has gone. */
struct qn_host *qn_device_create(struct device *parent, const struct qn_bus *bus,
				 size_t bus_data_B);
int qn_device_start(struct qn_host *host, const struct qn_core_platform *platform);
void qn_device_stop(struct qn_host *host);
void qn_device_receive(struct qn_host *host, u8 endpoint, u64 message);
void qn_device_kill(struct qn_host *host, const char *why);

/* host.c */
void qn_host_init(struct qn_host *host);
void qn_host_finish(struct qn_host *host);
void qn_drop_holds(struct llist_head *holds);

/* memory.c */
typedef void qn_run_visitor(void *data, u64 done_B, u64 physical, u64 size_B);

int qn_memory_init(struct qn_host *host, struct qn_memory *memory, struct sg_table *sgt,
		   u64 size_B);
void qn_memory_finish(struct qn_host *host, struct qn_memory *memory);
void qn_memory_visit(const struct qn_memory *memory, u64 offset_B, u64 size_B,
		     qn_run_visitor *visit, void *data);

/* gem.c */
struct drm_gem_object *qn_drm_bo_create_object(struct drm_device *drm, size_t size_B);
struct qn_drm_bo *qn_drm_bo_get_pinned(struct drm_file *file, u32 handle, u64 offset_B, u64 size_B);
drm_ioctl_t qn_ioctl_gem_create, qn_ioctl_gem_mmap_offset;

/* timestamps.c */
void qn_timestamps_close_all(struct qn_host *host, struct qn_drm_client *client);
drm_ioctl_t qn_ioctl_gem_bind_object;

/* vm.c */
struct qn_vm *qn_vm_get(struct qn_drm_client *client, u32 id);
void qn_vm_put(struct qn_vm *vm);
drm_ioctl_t qn_ioctl_vm_create, qn_ioctl_vm_destroy, qn_ioctl_vm_bind;

/* queue.c */
struct qn_drm_queue *qn_drm_queue_get(struct qn_drm_client *client, u32 id);
void qn_drm_queue_put(struct qn_drm_queue *queue);
void qn_drm_queue_close(struct qn_drm_queue *queue);
drm_ioctl_t qn_ioctl_queue_create, qn_ioctl_queue_destroy;

/* job.c and submit.c */
int qn_scheduler_init(struct qn_host *host);
drm_ioctl_t qn_ioctl_submit;

/* bus_qemu.c and bus_apple.c */
extern struct pci_driver qn_qemu_driver;
extern struct platform_driver qn_apple_driver;

#endif
