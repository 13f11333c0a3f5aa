// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Buffers: shmem objects, pinned from their first binding until they are freed. */
#include <drm/drm_prime.h>

#include "quince.h"

static void qn_drm_bo_free(struct drm_gem_object *object)
{
	struct qn_drm_bo *bo = to_qn_bo(object);

	qn_memory_finish(to_qn_host(object->dev), &bo->memory);
	drm_gem_object_put(bo->private_to);
	mutex_destroy(&bo->lock);
	drm_gem_shmem_free(&bo->shmem);
}

static struct dma_buf *qn_drm_bo_export(struct drm_gem_object *object, int flags)
{
	if (to_qn_bo(object)->private_to)
		return ERR_PTR(qn_refuse(object->dev, EINVAL, "a private buffer cannot be shared"));
	return drm_gem_prime_export(object, flags);
}

static const struct drm_gem_object_funcs qn_drm_bo_functions = {
	.free = qn_drm_bo_free,
	.export = qn_drm_bo_export,
	.print_info = drm_gem_shmem_object_print_info,
	.pin = drm_gem_shmem_object_pin,
	.unpin = drm_gem_shmem_object_unpin,
	.get_sg_table = drm_gem_shmem_object_get_sg_table,
	.vmap = drm_gem_shmem_object_vmap,
	.vunmap = drm_gem_shmem_object_vunmap,
	.mmap = drm_gem_shmem_object_mmap,
	.vm_ops = &drm_gem_shmem_vm_ops,
};

struct drm_gem_object *qn_drm_bo_create_object(struct drm_device *drm, size_t size_B)
{
	struct qn_drm_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);

	if (!bo)
		return ERR_PTR(-ENOMEM);
	mutex_init(&bo->lock);
	bo->shmem.base.funcs = &qn_drm_bo_functions;
	return &bo->shmem.base;
}

static int qn_drm_bo_pin(struct qn_drm_bo *bo)
{
	struct drm_gem_object *object = &bo->shmem.base;
	struct sg_table *sgt = drm_gem_shmem_get_pages_sgt(&bo->shmem);

	if (IS_ERR(sgt))
		return PTR_ERR(sgt);

	guard(mutex)(&bo->lock);
	return bo->memory.sgt
		       ? 0
		       : qn_memory_init(to_qn_host(object->dev), &bo->memory, sgt, object->size);
}

/* Gives a reference to a buffer of which the range is whole pages. */
struct qn_drm_bo *qn_drm_bo_get_pinned(struct drm_file *file, u32 handle, u64 offset_B, u64 size_B)
{
	struct drm_gem_object *object = drm_gem_object_lookup(file, handle);
	int error;

	if (!object)
		return ERR_PTR(qn_refuse(file->minor->dev, ENOENT, "there is no such buffer"));
	if (!size_B || !IS_ALIGNED(offset_B | size_B, QN_HW_PAGE_SIZE_B) ||
	    offset_B > object->size || size_B > object->size - offset_B)
		error = qn_refuse(object->dev, EINVAL, "a range is not whole pages of its buffer");
	else
		error = qn_drm_bo_pin(to_qn_bo(object));
	if (error) {
		drm_gem_object_put(object);
		return ERR_PTR(error);
	}
	return to_qn_bo(object);
}

static int qn_drm_bo_make_private(struct qn_drm_bo *bo, struct qn_drm_client *client, u32 vm_id)
{
	struct qn_vm *vm = qn_vm_get(client, vm_id);

	if (!vm)
		return qn_refuse(bo->shmem.base.dev, ENOENT, "there is no such address space");
	bo->private_to = drm_gpuvm_resv_obj(&vm->gpuvm);
	drm_gem_object_get(bo->private_to);
	qn_vm_put(vm);
	return 0;
}

/* The GPU is coherent, so the CPU's mapping is cached whether or not WRITEBACK asks for that. */
int qn_ioctl_gem_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_gem_create *request = data;
	bool is_private = request->flags & DRM_ASAHI_GEM_VM_PRIVATE;
	struct drm_gem_shmem_object *shmem;
	int error = 0;

	if (request->pad || request->flags & ~(DRM_ASAHI_GEM_WRITEBACK | DRM_ASAHI_GEM_VM_PRIVATE))
		return qn_refuse(drm, EINVAL, "a buffer has unknown flags");
	if (!request->size || request->size > QN_HW_VM_END)
		return qn_refuse(drm, EINVAL, "a buffer is empty, or larger than an address space");
	if (!is_private && request->vm_id)
		return qn_refuse(drm, EINVAL, "only a private buffer names an address space");
	/* Pinning it could end only in the OOM killer. */
	if (request->size >> PAGE_SHIFT > totalram_pages())
		return qn_refuse(drm, ENOMEM, "a buffer is larger than all memory");

	shmem = drm_gem_shmem_create(drm, ALIGN(request->size, (u64)QN_HW_PAGE_SIZE_B));
	if (IS_ERR(shmem))
		return PTR_ERR(shmem);
	if (is_private)
		error = qn_drm_bo_make_private(to_qn_bo(&shmem->base), to_qn_client(file),
					       request->vm_id);
	if (!error)
		error = drm_gem_handle_create(file, &shmem->base, &request->handle);
	drm_gem_object_put(&shmem->base);
	return error;
}

int qn_ioctl_gem_mmap_offset(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_gem_mmap_offset *request = data;
	struct drm_gem_object *object;

	if (request->flags)
		return qn_refuse(drm, EINVAL, "a mapping has unknown flags");
	object = drm_gem_object_lookup(file, request->handle);
	if (!object)
		return qn_refuse(drm, ENOENT, "there is no such buffer");
	request->offset = drm_vma_node_offset_addr(&object->vma_node);
	drm_gem_object_put(object);
	return 0;
}
