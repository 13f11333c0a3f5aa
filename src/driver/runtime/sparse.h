/*
 * Sparse resources: ranges of GPU addresses whose pages are bound to memory one by one.
 *
 * The GPU's own sparse mode is not used, as the layout of its page table is known only from the M1.
 * Ordinary bindings do all of it. A resource has up to three ranges of equal layout:
 *
 *                     a bound page is     a hole is
 *     its own         the memory          the page of zeros, read-only
 *     residency twin  the page of zeros   a page of marks, which are not zero in any twin's format
 *     attachment      the memory          a page of scrap
 *
 * So a hole reads as zeros, and a shader's store to it is a soft fault, which drops it. A tile
 * store that faults stops the GPU, which is why a render goes through the third range. To learn
 * whether a read met a hole, a shader repeats it on the twin (compiler/passes/residency.c).
 */
#pragma once

#include "driver/device/memory.h"
#include "driver/runtime/descriptors.h"

/* The APIs bind blocks of this size. */
#define QN_SPARSE_BLOCK_B 65536u

/* Without soft faults, no store may meet a hole. */
static inline bool qn_can_have_holes(const struct qn_device_info *info)
{
    return info->params.features & DRM_ASAHI_FEATURE_SOFT_FAULTS;
}

/* All the sparse resources of a device. Any thread may use it. */
struct qn_sparse_space;

struct qn_sparse_space *qn_sparse_space_create(struct qn_device *device); /* NULL without memory */
void qn_sparse_space_destroy(struct qn_sparse_space *space);              /* accepts NULL */

enum qn_sparse_flags {
    QN_SPARSE_RESIDENCY = 1 << 0,  /* it has a twin */
    QN_SPARSE_ATTACHMENT = 1 << 1, /* it is rendered to while it has holes */
};

struct qn_sparse {
    uint64_t address, size_B;
    uint64_t twin_B, attachment_B; /* from its own range to the others; 0 where there is none */
};

/* It starts as one hole. NULL if memory or addresses ran out. */
struct qn_sparse *qn_sparse_create(struct qn_sparse_space *space, uint64_t size_B, uint32_t flags);
void qn_sparse_destroy(struct qn_sparse *sparse); /* accepts NULL */

/* Tells the values of their twin, if their address lies in a resource that has one. */
void qn_sparse_find_twin(struct qn_sparse_space *space, struct qn_image_values *values);

/* Makes the twin of a placed view of the resource. It must follow the view in the table. */
void qn_sparse_make_twin(const struct qn_sparse *sparse, struct qn_texture *texture,
                         struct qn_texture *twin);

#define QN_SPARSE_BATCH 96

/* Gathers changes, so that the kernel gets few requests. It starts zeroed. */
struct qn_sparse_binder {
    struct qn_device *device;
    const struct qn_sparse *sparse;
    struct qn_binding run; /* the last change, which the next may extend */
    struct qn_binding bindings[QN_SPARSE_BATCH];
    unsigned count;
    int error;
};

/* Whole pages. Without a BO they become a hole. A page may be unmapped for a moment while it is
 * replaced, so the GPU must not be using the resource. */
void qn_sparse_bind(struct qn_sparse_binder *binder, const struct qn_sparse *sparse,
                    uint64_t offset_B, uint64_t size_B, const struct qn_bo *bo,
                    uint64_t bo_offset_B);
/* Applies what is left. Gives 0, or the first -errno. */
int qn_sparse_binder_finish(struct qn_sparse_binder *binder);
