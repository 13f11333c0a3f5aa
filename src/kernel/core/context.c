/* Lends the hardware's contexts to the VMs that have work. */
#include "kernel/core/private.h"

static void set_roots(struct qn_core *core, size_t slot, uint64_t low, uint64_t high)
{
    uint64_t *roots = (uint64_t *)core->platform.ttbs.cpu + 2 * slot;
    uint64_t tag = (uint64_t)slot << QN_HW_UAT_ROOT_ASID_SHIFT | QN_HW_UAT_ROOT_VALID;

    QN_STORE_RELEASE(&roots[0], low ? low | tag : 0);
    QN_STORE_RELEASE(&roots[1], high ? high | tag : 0);
    qn_core_clean_region(core, &core->platform.ttbs, 2 * slot * sizeof(*roots), 2 * sizeof(*roots));
}

void qn_core_contexts_init(struct qn_core *core)
{
    struct qn_core_device_memory *memory = core->memory->pages.cpu;

    set_roots(core, 0, qn_core_space_root(&core->context_0), core->platform.pagetables.physical);
    for (unsigned int i = 0; i < QN_CORE_CONTEXTS; i++) {
        core->contexts[i].number = i + 1;
        core->contexts[i].memory = &memory->contexts[i];
    }
}

/* A free context, or else the one that has been idle for longest. */
static struct qn_core_context *find_idle(struct qn_core *core)
{
    struct qn_core_context *best = NULL;

    for (unsigned int i = 0; i < QN_CORE_CONTEXTS; i++) {
        struct qn_core_context *context = &core->contexts[i];
        if (!context->vm)
            return context;
        if (!context->vm->in_flight && (!best || context->last_use < best->last_use))
            best = context;
    }
    return best;
}

bool qn_core_context_bind(struct qn_core_vm *vm)
{
    struct qn_core *core = vm->core;
    struct qn_core_context *context = vm->context ? vm->context : find_idle(core);

    if (!context)
        return false;
    if (context->vm != vm) {
        if (context->vm)
            qn_core_context_unbind(context->vm);
        context->vm = vm;
        vm->context = context;
        if (++context->generation == 0)
            context->generation = 1;
        set_roots(core, context->number, qn_core_space_root(&vm->space),
                  qn_core_space_root(&core->empty_half));
    }
    context->last_use = ++core->serial;
    return true;
}

void qn_core_context_unbind(struct qn_core_vm *vm)
{
    struct qn_core_context *context = vm->context;

    if (!context)
        return;
    set_roots(vm->core, context->number, 0, 0);
    qn_core_vm_flush(vm);
    context->vm = NULL;
    context->has_pool[QN_CORE_RENDER] = context->has_pool[QN_CORE_COMPUTE] = false;
    context->has_manager = false;
    vm->context = NULL;
    vm->tainted = false;
}
