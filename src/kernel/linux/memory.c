// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The core's memory, and the addresses at which the GPU sees pages. */
#include <linux/dma-mapping.h>
#include <linux/vmalloc.h>

#include "quince.h"

/* A GPU page is allocated whole, so that one alone needs no mapping of its own. */
#define QN_PAGE_ORDER get_order(QN_HW_PAGE_SIZE_B)

struct qn_pages {
	struct qn_memory memory;
	struct sg_table sgt;
	bool is_dma_mapped;
	unsigned int count;
	struct page *pages[];
};

int qn_memory_init(struct qn_host *host, struct qn_memory *memory, struct sg_table *sgt, u64 size_B)
{
	int error = 0;

	memory->sgt = sgt;
	if (host->bus->map)
		error = host->bus->map(host, memory, size_B);
	if (error)
		memory->sgt = NULL;
	return error;
}

void qn_memory_finish(struct qn_host *host, struct qn_memory *memory)
{
	if (memory->sgt && host->bus->unmap)
		host->bus->unmap(host, memory);
}

/* Calls `visit` for each part of a range that the GPU sees in one piece. */
void qn_memory_visit(const struct qn_memory *memory, u64 offset_B, u64 size_B,
		     qn_run_visitor *visit, void *data)
{
	struct scatterlist *segment;
	u64 done_B = 0;
	unsigned int i;

	if (drm_mm_node_allocated(&memory->window)) {
		visit(data, 0, memory->window.start + offset_B, size_B);
		return;
	}
	for_each_sgtable_dma_sg(memory->sgt, segment, i) {
		u64 skipped_B = min_t(u64, offset_B, sg_dma_len(segment));
		u64 run_B = min(sg_dma_len(segment) - skipped_B, size_B - done_B);

		if (run_B)
			visit(data, done_B, sg_dma_address(segment) + skipped_B, run_B);
		offset_B -= skipped_B;
		done_B += run_B;
		if (done_B == size_B)
			break;
	}
}

/* Reclaim may wait for a fence, so the device lock is dropped while an allocation waits. */
static gfp_t qn_begin_allocating(struct qn_host *host, bool may_wait)
{
	lockdep_assert_held(&host->lock);
	if (!may_wait)
		return GFP_NOWAIT;
	mutex_unlock(&host->lock);
	return GFP_KERNEL_ACCOUNT;
}

static void qn_end_allocating(struct qn_host *host, bool may_wait)
{
	if (may_wait)
		mutex_lock(&host->lock);
}

void *qn_host_alloc(struct qn_host *host, size_t size_B, bool may_wait)
{
	void *pointer = kvzalloc(size_B, qn_begin_allocating(host, may_wait));

	qn_end_allocating(host, may_wait);
	return pointer;
}

void qn_host_free(struct qn_host *host, void *pointer)
{
	kvfree(pointer);
}

static struct qn_pages *qn_pages_of(const struct qn_host_pages *pages)
{
	return (struct qn_pages *)(uintptr_t)pages->handle;
}

void qn_host_free_pages(struct qn_host *host, struct qn_host_pages *pages)
{
	struct qn_pages *own = qn_pages_of(pages);

	if (is_vmalloc_addr(pages->cpu))
		vunmap(pages->cpu);
	qn_memory_finish(host, &own->memory);
	if (own->is_dma_mapped)
		dma_unmap_sgtable(host->drm.dev, &own->sgt, DMA_BIDIRECTIONAL, 0);
	sg_free_table(&own->sgt);
	while (own->count)
		__free_page(own->pages[--own->count]);
	kvfree(own);
	*pages = (struct qn_host_pages){};
}

static int qn_fill_pages(struct qn_host *host, struct qn_pages *own, u64 size_B, gfp_t gfp)
{
	while (own->count < size_B >> PAGE_SHIFT) {
		struct page *first = alloc_pages(gfp | __GFP_ZERO | __GFP_NOWARN, QN_PAGE_ORDER);

		if (!first)
			return -ENOMEM;
		split_page(first, QN_PAGE_ORDER);
		for (unsigned int i = 0; i < 1 << QN_PAGE_ORDER; i++)
			own->pages[own->count++] = first + i;
	}
	if (sg_alloc_table_from_pages(&own->sgt, own->pages, own->count, 0, size_B,
				      gfp & ~__GFP_ACCOUNT))
		return -ENOMEM;
	own->is_dma_mapped = !dma_map_sgtable(host->drm.dev, &own->sgt, DMA_BIDIRECTIONAL, 0);
	return own->is_dma_mapped ? qn_memory_init(host, &own->memory, &own->sgt, size_B) : -ENOMEM;
}

static void *qn_reach_pages(struct qn_pages *own, gfp_t gfp)
{
	if (own->count == 1 << QN_PAGE_ORDER)
		return page_address(own->pages[0]);
	return gfpflags_allow_blocking(gfp) ? vmap(own->pages, own->count, VM_MAP, PAGE_KERNEL)
					    : NULL;
}

static int qn_create_pages(struct qn_host *host, struct qn_host_pages *pages, u64 size_B,
			   bool needs_pointer, gfp_t gfp)
{
	struct qn_pages *own = kvzalloc(struct_size(own, pages, size_B >> PAGE_SHIFT), gfp);
	int error;

	if (!own)
		return -ENOMEM;
	*pages = (struct qn_host_pages){ .size_B = size_B, .handle = (uintptr_t)own };
	error = qn_fill_pages(host, own, size_B, gfp);
	if (!error && needs_pointer)
		pages->cpu = qn_reach_pages(own, gfp);
	if (error || (needs_pointer && !pages->cpu)) {
		qn_host_free_pages(host, pages);
		return -ENOMEM;
	}
	return 0;
}

int qn_host_alloc_pages(struct qn_host *host, struct qn_host_pages *pages, u64 size_B,
			unsigned int flags)
{
	bool may_wait = flags & QN_HOST_MAY_WAIT;
	int error = qn_create_pages(host, pages, size_B, !(flags & QN_HOST_GPU_ONLY),
				    qn_begin_allocating(host, may_wait));

	qn_end_allocating(host, may_wait);
	return error;
}

static void qn_note_physical(void *data, u64 done_B, u64 physical, u64 size_B)
{
	*(u64 *)data = physical;
}

u64 qn_host_physical(struct qn_host *host, const struct qn_host_pages *pages, u64 offset_B)
{
	u64 physical = 0;

	qn_memory_visit(&qn_pages_of(pages)->memory, offset_B, 1, qn_note_physical, &physical);
	return physical;
}

void qn_host_zero(struct qn_host *host, const struct qn_host_pages *pages, u64 size_B)
{
	struct page **page = qn_pages_of(pages)->pages;

	for (u64 done_B = 0; done_B < size_B; done_B += PAGE_SIZE)
		memset(page_address(*page++), 0, min_t(u64, size_B - done_B, PAGE_SIZE));
}
