// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Buffers that are bound for the firmware to write timestamps into. */
#include "quince.h"

static void qn_map_run(void *timestamps, u64 done_B, u64 physical, u64 size_B)
{
	qn_core_timestamps_map(timestamps, done_B, physical, size_B);
}

static void qn_timestamps_close(struct qn_host *host, struct qn_core_timestamps *timestamps)
{
	guard(mutex)(&host->lock);
	qn_core_timestamps_release(timestamps);
}

/* On success the core has the reference to the buffer. */
static int qn_timestamps_create(struct qn_host *host, struct qn_drm_bo *bo, u64 offset_B,
				u64 size_B, struct qn_core_timestamps **timestamps)
{
	struct qn_hold *hold = kzalloc(sizeof(*hold), GFP_KERNEL_ACCOUNT);
	int error;

	if (!hold)
		return -ENOMEM;
	hold->object = &bo->shmem.base;

	guard(mutex)(&host->lock);
	error = qn_core_timestamps_create(host->core, size_B, hold, timestamps);
	if (error)
		kfree(hold);
	else
		qn_memory_visit(&bo->memory, offset_B, size_B, qn_map_run, *timestamps);
	return error;
}

static int qn_timestamps_bind(struct qn_host *host, struct drm_file *file,
			      struct drm_asahi_gem_bind_object *request)
{
	struct qn_core_timestamps *timestamps;
	struct qn_drm_bo *bo;
	int error;

	if (request->flags != DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS)
		return qn_refuse(&host->drm, EINVAL, "an object can be bound for timestamps only");
	bo = qn_drm_bo_get_pinned(file, request->handle, request->offset, request->range);
	if (IS_ERR(bo))
		return PTR_ERR(bo);
	error = qn_timestamps_create(host, bo, request->offset, request->range, &timestamps);
	if (error) {
		drm_gem_object_put(&bo->shmem.base);
		return error;
	}

	error = xa_alloc(&to_qn_client(file)->timestamps, &request->object_handle, timestamps,
			 xa_limit_32b, GFP_KERNEL_ACCOUNT);
	if (error)
		qn_timestamps_close(host, timestamps);
	return error;
}

int qn_ioctl_gem_bind_object(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_gem_bind_object *request = data;
	struct qn_core_timestamps *timestamps;

	if (request->pad || request->vm_id)
		return qn_refuse(drm, EINVAL, "an object is not bound to an address space");
	if (request->op == DRM_ASAHI_BIND_OBJECT_OP_BIND)
		return qn_timestamps_bind(to_qn_host(drm), file, request);
	if (request->op != DRM_ASAHI_BIND_OBJECT_OP_UNBIND || request->flags || request->handle ||
	    request->offset || request->range)
		return qn_refuse(drm, EINVAL, "a request to unbind an object is malformed");

	timestamps = xa_erase(&to_qn_client(file)->timestamps, request->object_handle);
	if (!timestamps)
		return qn_refuse(drm, ENOENT, "there is no such object");
	qn_timestamps_close(to_qn_host(drm), timestamps);
	return 0;
}

void qn_timestamps_close_all(struct qn_host *host, struct qn_drm_client *client)
{
	struct qn_core_timestamps *timestamps;
	unsigned long handle;

	xa_for_each(&client->timestamps, handle, timestamps)
		qn_timestamps_close(host, timestamps);
}

/* The core takes its reference under the device lock, which a release must wait for. */
struct qn_core_timestamps *qn_host_find_timestamps(struct qn_host *host, void *client, u32 handle)
{
	lockdep_assert_held(&host->lock);
	return xa_load(&((struct qn_drm_client *)client)->timestamps, handle);
}

void qn_host_timestamps_unmapped(struct qn_host *host, void *owner)
{
	struct qn_hold *hold = owner;

	llist_add(&hold->link, &host->released);
	queue_work(qn_cleanup_queue, &host->release_work);
}
