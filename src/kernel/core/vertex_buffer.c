/* A VM's tiled vertex buffer, which all its queues share, and which grows when the firmware asks.
 */
#include "kernel/core/private.h"

#define PAGES_PER_BLOCK (QN_HW_VERTEX_BUFFER_BLOCK_B / QN_HW_MANAGER_PAGE_B)
#define MAX_BLOCKS (QN_HW_MANAGER_PAGE_LIST_B / sizeof(uint32_t) / PAGES_PER_BLOCK)

static uint32_t block_limit(const struct qn_core *core)
{
    uint32_t limit = core->platform.max_vertex_blocks;
    return limit && limit < MAX_BLOCKS ? limit : MAX_BLOCKS;
}

/* Allocates blocks and appends them to the block list. */
static int add_blocks(struct qn_core_vm *vm, struct qn_core_vertex_buffer *buffer, uint32_t count,
                      unsigned int flags)
{
    uint64_t *list = buffer->block_list->pages.cpu;
    struct qn_core_block *chunk;
    int error = qn_core_block_create(vm->core, vm, (uint64_t)count * QN_HW_VERTEX_BUFFER_BLOCK_B,
                                     QN_BLOCK_CLIENT | QN_BLOCK_NO_CPU | flags, &chunk);

    if (error)
        return error;
    for (uint64_t i = 0; i < count; i++) {
        list[buffer->blocks++] =
            (chunk->gpu.start - QN_HW_COMPACT_BASE) / QN_HW_MANAGER_PAGE_B + i * PAGES_PER_BLOCK;
    }
    chunk->next = buffer->chunks;
    buffer->chunks = chunk;
    return 0;
}

void qn_core_vertex_buffer_destroy(struct qn_core_vertex_buffer *buffer)
{
    while (buffer->chunks) {
        struct qn_core_block *chunk = buffer->chunks;
        buffer->chunks = chunk->next;
        qn_core_block_destroy(chunk);
    }
    qn_core_block_destroy(buffer->page_list);
    qn_core_block_destroy(buffer->block_list);
}

int qn_core_vertex_buffer_ensure(struct qn_core_vm *vm)
{
    struct qn_core_vertex_buffer buffer = {0};
    uint32_t limit = block_limit(vm->core), first = QN_HW_VERTEX_BUFFER_FIRST_BLOCKS;
    int error;

    if (vm->vertex_buffer.blocks)
        return 0;
    error = qn_core_block_create(vm->core, vm, QN_HW_MANAGER_PAGE_LIST_B,
                                 QN_BLOCK_FIRMWARE | QN_BLOCK_CLIENT, &buffer.page_list);
    if (!error) {
        error = qn_core_block_create(vm->core, vm, QN_HW_MANAGER_BLOCK_LIST_B, QN_BLOCK_FIRMWARE,
                                     &buffer.block_list);
    }
    if (!error)
        error = add_blocks(vm, &buffer, first < limit ? first : limit, 0);
    /* Another thread may have been quicker while this one waited for memory. */
    if (error || vm->vertex_buffer.blocks)
        qn_core_vertex_buffer_destroy(&buffer);
    else
        vm->vertex_buffer = buffer;
    return error;
}

/* Makes a new manager of all the blocks that there are. */
static void describe(struct qn_core_vm *vm, struct qn_hw_manager_inputs *inputs)
{
    const struct qn_core_vertex_buffer *buffer = &vm->vertex_buffer;
    struct qn_core_context_memory *memory = vm->context->memory;
    const uint64_t *blocks = buffer->block_list->pages.cpu;
    uint32_t *pages = buffer->page_list->pages.cpu;

    qn_host_zero(vm->core->host, &buffer->page_list->pages, QN_HW_MANAGER_PAGE_LIST_B);
    for (uint32_t page = 0; page < buffer->blocks * PAGES_PER_BLOCK; page++)
        pages[page] = blocks[page / PAGES_PER_BLOCK] + page % PAGES_PER_BLOCK;

    inputs->blocks = buffer->blocks;
    inputs->page_list = buffer->page_list->firmware.start;
    inputs->page_list_gpu = buffer->page_list->gpu.start;
    inputs->block_list = buffer->block_list->firmware.start;
    inputs->block_control = qn_core_address_of(vm->core->memory, memory->block_control);
    inputs->counter = qn_core_address_of(vm->core->memory, &memory->manager_counter);
    qn_hw_manager_encode(memset(memory->manager, 0, sizeof(memory->manager)), inputs);
    qn_hw_block_control_encode(memset(memory->block_control, 0, sizeof(memory->block_control)),
                               inputs);
    memory->manager_counter = 0;
}

bool qn_core_vertex_buffer_attach(struct qn_core_vm *vm, struct qn_hw_manager_inputs *manager)
{
    struct qn_core_context *context = vm->context;
    bool is_new = !context->has_manager;

    manager->address = qn_core_address_of(vm->core->memory, context->memory->manager);
    manager->context = context->number;
    manager->manager_slot = context->number - 1;
    if (is_new)
        describe(vm, manager);
    context->has_manager = true;
    QN_STORE(&context->memory->manager_counter, context->memory->manager_counter + 1);
    return is_new;
}

/* Fences wait for this, so it must not wait for memory: it takes less instead. */
bool qn_core_vertex_buffer_grow(struct qn_core_vm *vm)
{
    struct qn_core_vertex_buffer *buffer = &vm->vertex_buffer;
    uint64_t *counts = (uint64_t *)vm->context->memory->block_control;
    uint32_t room = block_limit(vm->core) - buffer->blocks;
    uint32_t count = buffer->blocks * (QN_HW_VERTEX_BUFFER_GROWTH - 1);

    for (count = count < room ? count : room; count; count /= 2) {
        if (add_blocks(vm, buffer, count, QN_BLOCK_NO_WAIT) == 0) {
            QN_STORE_RELEASE(counts, (uint64_t)buffer->blocks << 32 | buffer->blocks);
            return true;
        }
    }
    return false;
}
