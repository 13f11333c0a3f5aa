// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Address spaces. drm_gpuvm records which buffer is where, and the core writes the page tables. A
 * request is checked and given all its memory before anything changes. Nothing is ever evicted, so
 * a buffer needs no list of its bindings, and each of them just holds a reference to it.
 */
#include "quince.h"

#define QN_MAX_BINDS 65536

/* A binding may need a record for itself, and for both ends of one that it splits. */
#define QN_SPARE_BINDINGS 3

struct qn_drm_binding {
	struct qn_hold hold; /* it outlasts the binding, until the GPU has forgotten that */
	struct drm_gpuva gpuva;
};

struct qn_bind {
	struct drm_asahi_gem_bind_op op;
	struct qn_vm *vm;
	struct qn_drm_bo *bo; /* NULL to unbind */
	struct qn_drm_binding *spares[QN_SPARE_BINDINGS];
	unsigned int spare_count;
	struct llist_head *removed;
};

static struct qn_host *qn_vm_host(struct qn_vm *vm)
{
	return to_qn_host(vm->gpuvm.drm);
}

static struct drm_gpuva *qn_take_spare(struct qn_bind *bind, const struct drm_gpuva_op_map *map)
{
	struct qn_drm_binding *binding;

	if (!map)
		return NULL;
	binding = bind->spares[--bind->spare_count];
	binding->hold.object = map->gem.obj;
	drm_gem_object_get(binding->hold.object);
	return &binding->gpuva;
}

static void qn_retire_binding(struct drm_gpuva *gpuva, struct llist_head *removed)
{
	llist_add(&container_of(gpuva, struct qn_drm_binding, gpuva)->hold.link, removed);
}

static int qn_step_map(struct drm_gpuva_op *step, void *data)
{
	struct qn_bind *bind = data;

	drm_gpuva_map(&bind->vm->gpuvm, qn_take_spare(bind, &step->map), &step->map);
	return 0;
}

static int qn_step_remap(struct drm_gpuva_op *step, void *data)
{
	struct qn_bind *bind = data;
	struct drm_gpuva *before = qn_take_spare(bind, step->remap.prev);
	struct drm_gpuva *after = qn_take_spare(bind, step->remap.next);

	drm_gpuva_remap(before, after, &step->remap);
	qn_retire_binding(step->remap.unmap->va, bind->removed);
	return 0;
}

static int qn_step_unmap(struct drm_gpuva_op *step, void *data)
{
	struct qn_bind *bind = data;

	drm_gpuva_unmap(&step->unmap);
	qn_retire_binding(step->unmap.va, bind->removed);
	return 0;
}

static void qn_vm_free(struct drm_gpuvm *gpuvm)
{
	struct qn_vm *vm = container_of(gpuvm, struct qn_vm, gpuvm);

	mutex_destroy(&vm->lock);
	kfree(vm);
}

static const struct drm_gpuvm_ops qn_gpuvm_operations = {
	.vm_free = qn_vm_free,
	.sm_step_map = qn_step_map,
	.sm_step_remap = qn_step_remap,
	.sm_step_unmap = qn_step_unmap,
};

/* A dead core has unmapped nothing, so then the buffers must stay. */
static void qn_keep_if_dead(struct qn_host *host, struct llist_head *removed)
{
	struct qn_hold *hold, *next;

	lockdep_assert_held(&host->lock);
	if (!qn_core_is_dead(host->core))
		return;
	llist_for_each_entry_safe(hold, next, llist_del_all(removed), link)
		llist_add(&hold->link, &host->abandoned);
}

static void qn_vm_close(struct kref *users)
{
	struct qn_vm *vm = container_of(users, struct qn_vm, users);
	struct qn_host *host = qn_vm_host(vm);
	struct drm_gpuva *gpuva, *next;
	LLIST_HEAD(removed);

	drm_gpuvm_for_each_va_safe(gpuva, next, &vm->gpuvm) {
		drm_gpuva_remove(gpuva);
		qn_retire_binding(gpuva, &removed);
	}

	mutex_lock(&host->lock);
	if (vm->core)
		qn_core_vm_destroy(vm->core);
	qn_keep_if_dead(host, &removed);
	mutex_unlock(&host->lock);

	qn_drop_holds(&removed);
	drm_gpuvm_put(&vm->gpuvm);
}

struct qn_vm *qn_vm_get(struct qn_drm_client *client, u32 id)
{
	struct qn_vm *vm;

	xa_lock(&client->vms);
	vm = xa_load(&client->vms, id);
	if (vm)
		kref_get(&vm->users);
	xa_unlock(&client->vms);
	return vm;
}

void qn_vm_put(struct qn_vm *vm)
{
	kref_put(&vm->users, qn_vm_close);
}

static struct qn_vm *qn_vm_alloc(struct drm_device *drm)
{
	struct drm_gem_object *reservation = drm_gpuvm_resv_object_alloc(drm);
	struct qn_vm *vm = reservation ? kzalloc(sizeof(*vm), GFP_KERNEL_ACCOUNT) : NULL;

	if (vm) {
		mutex_init(&vm->lock);
		kref_init(&vm->users);
		drm_gpuvm_init(&vm->gpuvm, "quince", 0, drm, reservation, 0, QN_HW_VM_END, 0, 0,
			       &qn_gpuvm_operations);
	}
	drm_gem_object_put(reservation);
	return vm;
}

int qn_ioctl_vm_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct qn_host *host = to_qn_host(drm);
	struct drm_asahi_vm_create *request = data;
	struct qn_vm *vm = qn_vm_alloc(drm);
	int error;

	if (!vm)
		return -ENOMEM;
	mutex_lock(&host->lock);
	error = qn_core_vm_create(host->core, request, &vm->core);
	mutex_unlock(&host->lock);

	if (!error)
		error = xa_alloc(&to_qn_client(file)->vms, &request->vm_id, vm, xa_limit_32b,
				 GFP_KERNEL_ACCOUNT);
	if (error)
		qn_vm_put(vm);
	return error;
}

int qn_ioctl_vm_destroy(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_vm_destroy *request = data;
	struct qn_vm *vm;

	if (request->pad)
		return qn_refuse(drm, EINVAL, "padding is not zero");
	vm = xa_erase(&to_qn_client(file)->vms, request->vm_id);
	if (!vm)
		return qn_refuse(drm, ENOENT, "there is no such address space");
	qn_vm_put(vm);
	return 0;
}

static u64 qn_bound_size_B(const struct drm_asahi_gem_bind_op *op)
{
	return op->flags & DRM_ASAHI_BIND_SINGLE_PAGE ? QN_HW_PAGE_SIZE_B : op->range;
}

static int qn_bind_find_buffer(struct qn_bind *bind, struct drm_file *file)
{
	struct drm_gpuvm *gpuvm = &bind->vm->gpuvm;
	struct qn_drm_bo *bo = qn_drm_bo_get_pinned(file, bind->op.handle, bind->op.offset,
						    qn_bound_size_B(&bind->op));

	if (IS_ERR(bo))
		return PTR_ERR(bo);
	bind->bo = bo;
	if (bo->private_to && bo->private_to != drm_gpuvm_resv_obj(gpuvm))
		return qn_refuse(gpuvm->drm, EINVAL,
				 "a buffer is private to another address space");
	return 0;
}

static int qn_bind_prepare(struct qn_bind *bind, struct drm_file *file)
{
	struct qn_host *host = qn_vm_host(bind->vm);
	int error;

	mutex_lock(&host->lock);
	error = qn_core_vm_check(bind->vm->core, &bind->op);
	mutex_unlock(&host->lock);
	if (error)
		return error;

	while (bind->spare_count < QN_SPARE_BINDINGS) {
		struct qn_drm_binding *spare = kzalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT);

		if (!spare)
			return -ENOMEM;
		bind->spares[bind->spare_count++] = spare;
	}
	if (bind->op.flags & DRM_ASAHI_BIND_UNBIND)
		return 0;
	error = qn_bind_find_buffer(bind, file);
	if (error)
		return error;

	guard(mutex)(&host->lock);
	return qn_core_vm_reserve(bind->vm->core, bind->op.addr, bind->op.range);
}

static void qn_bind_finish(struct qn_bind *bind)
{
	while (bind->spare_count)
		kfree(bind->spares[--bind->spare_count]);
	if (bind->bo)
		drm_gem_object_put(&bind->bo->shmem.base);
}

static void qn_map_run(void *data, u64 done_B, u64 physical, u64 size_B)
{
	const struct qn_bind *bind = data;
	const struct drm_asahi_gem_bind_op *op = &bind->op;

	qn_core_vm_map(bind->vm->core, op->addr + done_B, physical,
		       op->flags & DRM_ASAHI_BIND_SINGLE_PAGE ? op->range : size_B, op->flags);
}

static void qn_bind_apply(struct qn_bind *bind)
{
	const struct drm_asahi_gem_bind_op *op = &bind->op;
	struct qn_vm *vm = bind->vm;
	bool replaces = !drm_gpuvm_interval_empty(&vm->gpuvm, op->addr, op->range);

	lockdep_assert_held(&vm->lock);
	if (bind->bo) {
		const struct drm_gpuvm_map_req request = {
			.map.va = { .addr = op->addr, .range = op->range },
			.map.gem = { .offset = op->offset, .obj = &bind->bo->shmem.base },
		};

		WARN_ON(drm_gpuvm_sm_map(&vm->gpuvm, bind, &request));
	} else {
		WARN_ON(drm_gpuvm_sm_unmap(&vm->gpuvm, bind, op->addr, op->range));
	}

	guard(mutex)(&qn_vm_host(vm)->lock);
	if (replaces)
		qn_core_vm_unmap(vm->core, op->addr, op->range);
	if (!bind->bo)
		return;
	/* As with Arm's own tables, an entry is invalidated before another takes its place. */
	if (replaces)
		qn_core_vm_flush(vm->core);
	qn_memory_visit(&bind->bo->memory, op->offset, qn_bound_size_B(op), qn_map_run, bind);
}

static void qn_vm_apply(struct qn_vm *vm, struct qn_bind *binds, u32 count)
{
	struct qn_host *host = qn_vm_host(vm);
	LLIST_HEAD(removed);

	for (u32 i = 0; i < count; i++) {
		binds[i].removed = &removed;
		qn_bind_apply(&binds[i]);
	}
	mutex_lock(&host->lock);
	qn_core_vm_flush(vm->core);
	qn_keep_if_dead(host, &removed);
	mutex_unlock(&host->lock);
	qn_drop_holds(&removed);
}

static int qn_vm_bind(struct qn_vm *vm, struct drm_file *file,
		      const struct drm_asahi_vm_bind *request)
{
	struct qn_bind *binds = kvcalloc(request->num_binds, sizeof(*binds), GFP_KERNEL_ACCOUNT);
	const u8 __user *next = u64_to_user_ptr(request->userptr);
	int error = 0;

	if (!binds)
		return -ENOMEM;
	for (u32 i = 0; i < request->num_binds && !error; i++, next += request->stride) {
		binds[i].vm = vm;
		error = copy_struct_from_user(&binds[i].op, sizeof(binds[i].op), next,
					      request->stride);
	}

	mutex_lock(&vm->lock);
	for (u32 i = 0; i < request->num_binds && !error; i++)
		error = qn_bind_prepare(&binds[i], file);
	if (!error)
		qn_vm_apply(vm, binds, request->num_binds);
	mutex_unlock(&vm->lock);

	for (u32 i = 0; i < request->num_binds; i++)
		qn_bind_finish(&binds[i]);
	kvfree(binds);
	return error == -E2BIG ? qn_refuse(vm->gpuvm.drm, EINVAL, "a binding has unknown fields")
			       : error;
}

int qn_ioctl_vm_bind(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_vm_bind *request = data;
	struct qn_vm *vm;
	int error;

	if (request->pad || request->num_binds > QN_MAX_BINDS || request->stride > PAGE_SIZE)
		return qn_refuse(drm, EINVAL, "a request to bind is malformed or too long");
	vm = qn_vm_get(to_qn_client(file), request->vm_id);
	if (!vm)
		return qn_refuse(drm, ENOENT, "there is no such address space");
	error = qn_vm_bind(vm, file, request);
	qn_vm_put(vm);
	return error;
}
