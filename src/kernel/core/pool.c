/* The pools from which shaders take their private memory. A VM has one for each kind of command. */
#include "kernel/core/private.h"

void qn_core_pool_destroy(struct qn_core_pool *pool)
{
    qn_core_block_destroy(pool->rows);
    qn_core_block_destroy(pool->lists);
}

int qn_core_pool_ensure(struct qn_core_vm *vm, enum qn_core_kind kind)
{
    struct qn_core_pool pool = {0};
    int error;

    if (vm->pools[kind].rows)
        return 0;
    error = qn_core_block_create(vm->core, vm, (uint64_t)QN_HW_POOL_ROWS * QN_HW_POOL_ROW_B,
                                 QN_BLOCK_CLIENT | QN_BLOCK_NO_CPU, &pool.rows);
    if (!error)
        error =
            qn_core_block_create(vm->core, vm, QN_CORE_POOL_LISTS_B, QN_BLOCK_CLIENT, &pool.lists);
    /* Another thread may have been quicker while this one waited for memory. */
    if (error || vm->pools[kind].rows)
        qn_core_pool_destroy(&pool);
    else
        vm->pools[kind] = pool;
    return error;
}

/* Makes a new pool of the VM's memory, in the slot that its context has for this kind. */
static void describe(struct qn_core_vm *vm, enum qn_core_kind kind)
{
    const struct qn_core_pool *pool = &vm->pools[kind];
    struct qn_core_context_memory *memory = vm->context->memory;
    const struct qn_hw_pool_inputs inputs = {
        .identity = ++vm->core->serial,
        .slot = vm->context->number + (kind == QN_CORE_RENDER ? QN_HW_POOL_RENDER_SLOT : 0),
        .rows = QN_HW_POOL_ROWS,
        .free_list = pool->lists->gpu.start,
        .run_table = pool->lists->gpu.start + QN_HW_POOL_FREE_LIST_B,
        .counter = qn_core_address_of(vm->core->memory, &memory->pools[kind].counter),
        .is_compute = kind == QN_CORE_COMPUTE,
    };

    qn_host_zero(vm->core->host, &pool->lists->pages, QN_CORE_POOL_LISTS_B);
    qn_core_encode_pool_lists(pool->lists->pages.cpu, pool->rows->gpu.start);
    memset(&memory->pools[kind], 0, sizeof(memory->pools[kind]));
    qn_hw_pool_encode(memory->pools[kind].descriptor, &inputs);
}

uint64_t qn_core_pool_attach(struct qn_core_vm *vm, enum qn_core_kind kind, unsigned int stages)
{
    struct qn_core_context *context = vm->context;
    uint64_t *counter = &context->memory->pools[kind].counter;

    if (!context->has_pool[kind])
        describe(vm, kind);
    context->has_pool[kind] = true;
    QN_STORE(counter, *counter + stages);
    return qn_core_address_of(vm->core->memory, context->memory->pools[kind].descriptor);
}
