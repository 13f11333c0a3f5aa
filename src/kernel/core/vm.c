/* Clients' address spaces. */
#include "kernel/core/private.h"

static bool overlaps(uint64_t start, uint64_t end, const struct qn_core_heap *heap)
{
    return start < heap->end && heap->start < end;
}

/* The tiler reaches the kernel's buffers by compact addresses. */
static bool is_kernel_range(const struct qn_core *core, uint64_t start, uint64_t end)
{
    return (start | end) % QN_HW_PAGE_SIZE_B == 0 && start < end &&
           end - start >= QN_HW_VM_KERNEL_MIN_SIZE_B && start >= QN_HW_COMPACT_BASE &&
           end <= QN_HW_COMPACT_BASE + QN_HW_COMPACT_SIZE_B &&
           !overlaps(start, end, &core->alias_heap);
}

int qn_core_vm_create(struct qn_core *core, const struct drm_asahi_vm_create *request,
                      struct qn_core_vm **out)
{
    struct qn_core_vm *vm;

    if (request->pad || !is_kernel_range(core, request->kernel_start, request->kernel_end))
        return qn_core_refuse(core, EINVAL, "the kernel needs 512 MiB of the compact window");
    if (core->dead)
        return qn_core_refuse(core, ENODEV, "the GPU is dead");

    vm = qn_host_alloc(core->host, sizeof(*vm), true);
    if (!vm || qn_core_space_init(&vm->space, core->host, NULL)) {
        qn_host_free(core->host, vm);
        return -ENOMEM;
    }
    vm->core = core;
    qn_list_init(&vm->link);
    qn_core_heap_init(&vm->heap, request->kernel_start, request->kernel_end);
    for (unsigned int kind = 0; kind < QN_CORE_KINDS; kind++)
        qn_list_init(&vm->spare_commands[kind]);
    *out = vm;
    return 0;
}

void qn_core_vm_free(struct qn_core_vm *vm)
{
    qn_list_remove(&vm->link);
    qn_core_context_unbind(vm);
    for (unsigned int kind = 0; kind < QN_CORE_KINDS; kind++) {
        QN_LIST_FOR_EACH(struct qn_core_command, command, &vm->spare_commands[kind])
            qn_core_command_free(vm, command);
        qn_core_pool_destroy(&vm->pools[kind]);
    }
    qn_core_vertex_buffer_destroy(&vm->vertex_buffer);
    qn_core_space_finish(&vm->space);
    qn_host_free(vm->core->host, vm);
}

void qn_core_vm_destroy(struct qn_core_vm *vm)
{
    if (vm->core->dead)
        qn_list_insert_before(&vm->core->abandoned_vms, &vm->link);
    else
        qn_core_vm_free(vm);
}

int qn_core_vm_check(struct qn_core_vm *vm, const struct drm_asahi_gem_bind_op *op)
{
    const uint32_t known = DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE;
    struct qn_core *core = vm->core;

    if (!op->range || (op->addr | op->range | op->offset) % QN_HW_PAGE_SIZE_B)
        return qn_core_refuse(core, EINVAL, "a range to bind is not whole pages");
    if (op->addr < QN_HW_VM_START || op->addr > QN_HW_VM_END || op->range > QN_HW_VM_END - op->addr)
        return qn_core_refuse(core, EINVAL, "a range to bind leaves the address space");
    if (overlaps(op->addr, op->addr + op->range, &vm->heap) ||
        overlaps(op->addr, op->addr + op->range, &core->alias_heap))
        return qn_core_refuse(core, EINVAL, "a range to bind is partly the kernel's");
    if (op->flags == DRM_ASAHI_BIND_UNBIND && !op->handle && !op->offset)
        return 0;
    /* No write-only mapping is known to work. */
    if (!(op->flags & DRM_ASAHI_BIND_READ) || op->flags & ~known)
        return qn_core_refuse(core, EINVAL, "a binding has unsupported flags");
    return 0;
}

int qn_core_vm_reserve(struct qn_core_vm *vm, uint64_t address, uint64_t size_B)
{
    return qn_core_space_reserve(&vm->space, address, size_B, true);
}

void qn_core_vm_map(struct qn_core_vm *vm, uint64_t address, uint64_t physical, uint64_t size_B,
                    uint32_t bind_flags)
{
    uint64_t leaf = bind_flags & DRM_ASAHI_BIND_WRITE ? QN_HW_LEAF_GPU : QN_HW_LEAF_GPU_READ;

    if (!vm->core->dead) {
        qn_core_space_fill(&vm->space, address, size_B, physical | leaf,
                           bind_flags & DRM_ASAHI_BIND_SINGLE_PAGE ? 0 : QN_HW_PAGE_SIZE_B);
    }
}

void qn_core_vm_unmap(struct qn_core_vm *vm, uint64_t address, uint64_t size_B)
{
    if (!vm->core->dead)
        qn_core_space_fill(&vm->space, address, size_B, 0, 0);
}

void qn_core_vm_flush(struct qn_core_vm *vm)
{
    if (vm->context && !vm->core->unpowered)
        qn_host_invalidate(vm->core->host, (int)vm->context->number);
}
