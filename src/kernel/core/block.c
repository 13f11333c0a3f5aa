/* Allocates memory and maps it. */
#include "kernel/core/private.h"

static int map_pages(const struct qn_core_block *block, struct qn_core_space *space,
                     uint64_t address, uint64_t leaf)
{
    int error = qn_core_space_reserve(space, address, block->pages.size_B,
                                      !(block->flags & QN_BLOCK_NO_WAIT));

    if (!error)
        qn_core_space_map(space, address, &block->pages, leaf);
    return error;
}

static int map_for_firmware(struct qn_core_block *block)
{
    struct qn_core *core = block->core;
    uint64_t leaf = block->flags & QN_BLOCK_ALIASED ? QN_HW_LEAF_SHARED : QN_HW_LEAF_FIRMWARE;

    if (block->flags & QN_BLOCK_CACHED)
        leaf = QN_HW_LEAF_FIRMWARE_CACHED;
    return map_pages(block, &core->window, block->firmware.start, leaf);
}

static int map_for_gpu(struct qn_core_block *block)
{
    uint64_t address = block->gpu.start;
    int error;

    if (block->flags & QN_BLOCK_CLIENT)
        return map_pages(block, &block->vm->space, address, QN_HW_LEAF_GPU);
    error = map_pages(block, &block->core->context_0, address, QN_HW_LEAF_GPU);
    if (error || !block->vm)
        return error;
    return map_pages(block, &block->vm->space, address, QN_HW_LEAF_GPU_READ);
}

static int place(struct qn_core_block *block, uint64_t size_B)
{
    struct qn_core *core = block->core;
    /* That suits the pages of a vertex buffer, and the rows of a pool. */
    uint64_t alignment_B = size_B % QN_HW_POOL_ROW_B ? QN_HW_MANAGER_PAGE_B : QN_HW_POOL_ROW_B;
    int error = 0;

    if (block->flags & QN_BLOCK_FIRMWARE)
        error =
            qn_core_range_alloc(&core->window_heap, &block->firmware, size_B, QN_HW_PAGE_SIZE_B);
    if (!error && block->flags & QN_BLOCK_CLIENT)
        error = qn_core_range_alloc(&block->vm->heap, &block->gpu, size_B, alignment_B);
    if (!error && block->flags & QN_BLOCK_ALIASED)
        error = qn_core_range_alloc(&core->alias_heap, &block->gpu, size_B, QN_HW_PAGE_SIZE_B);
    return error;
}

static void invalidate(const struct qn_core_block *block)
{
    if (block->flags & QN_BLOCK_FIRMWARE)
        qn_host_invalidate(block->core->host, QN_HOST_ALL_CONTEXTS);
    else
        qn_core_vm_flush(block->vm);
}

int qn_core_block_create(struct qn_core *core, struct qn_core_vm *vm, uint64_t size_B,
                         unsigned int flags, struct qn_core_block **out)
{
    unsigned int page_flags = (flags & QN_BLOCK_NO_WAIT ? 0 : QN_HOST_MAY_WAIT) |
                              (flags & QN_BLOCK_NO_CPU ? QN_HOST_GPU_ONLY : 0);
    struct qn_core_block *block =
        qn_host_alloc(core->host, sizeof(*block), !(flags & QN_BLOCK_NO_WAIT));
    struct qn_host_pages pages;
    int error;

    if (!block)
        return -ENOMEM;
    block->core = core;
    block->vm = vm;
    block->flags = flags;
    size_B = qn_core_align(size_B, QN_HW_PAGE_SIZE_B);

    error = place(block, size_B);
    if (!error && !(error = qn_host_alloc_pages(core->host, &pages, size_B, page_flags)))
        block->pages = pages;
    if (!error && block->firmware.start)
        error = map_for_firmware(block);
    if (!error && block->gpu.start)
        error = map_for_gpu(block);
    if (error) {
        qn_core_block_destroy(block);
        return error;
    }
    invalidate(block);
    *out = block;
    return 0;
}

void qn_core_block_destroy(struct qn_core_block *block)
{
    if (!block)
        return;
    struct qn_core *core = block->core;

    if (block->flags & QN_BLOCK_ALIASED && block->gpu.start)
        qn_core_space_fill(&core->context_0, block->gpu.start, block->gpu.size_B, 0, 0);
    qn_core_range_free(&block->gpu, block->vm ? &block->vm->space : &core->context_0);
    qn_core_range_free(&block->firmware, &core->window);
    if (block->pages.size_B) {
        if (!core->unpowered)
            invalidate(block);
        qn_host_free_pages(core->host, &block->pages);
    }
    qn_host_free(core->host, block);
}
