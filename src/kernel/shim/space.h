/* GPU address spaces: a table of pages that a running job reads without a lock. */
#pragma once

#include "kernel/shim/buffer.h"
#include "sim/memory.h"

#define QN_SHIM_TABLE_ENTRIES (1u << 14) /* two levels of this cover all pages */

/* Never changed once it is in a table. */
struct qn_shim_binding {
    struct qn_mapping mapping;
    struct qn_shim_buffer *buffer;
    bool single_page;
    struct qn_shim_binding *next_retired;
};

struct qn_shim_page_table {
    struct qn_shim_binding *_Atomic pages[QN_SHIM_TABLE_ENTRIES];
};

struct qn_shim_space {
    struct qn_address_space view; /* what the simulator gets */
    uint64_t serial;              /* never reused, as handles are */
    uint64_t kernel_start, kernel_end;
    uint64_t vertex_buffer_B; /* only the GPU's thread uses it */
    unsigned references;      /* its handle, queues and submissions */
    struct qn_shim_page_table *_Atomic tables[QN_SHIM_TABLE_ENTRIES];
};

/* Records the refusal if it gives NULL. */
struct qn_shim_space *qn_shim_space_find(struct qn_shim_file *file, uint32_t id);
struct qn_shim_space *qn_shim_space_ref(struct qn_shim_space *space);
void qn_shim_space_unref(void *object);

/* Whether every byte of a range is bound, and allows the access. */
bool qn_shim_space_allows(const struct qn_shim_space *space, uint64_t address, uint64_t size_B,
                          enum qn_access access);

/* Frees the bindings that were undone while a job ran. */
void qn_shim_free_retired(struct qn_shim_file *file);

int qn_shim_vm_create(struct qn_shim_file *file, struct drm_asahi_vm_create *request);
int qn_shim_vm_destroy(struct qn_shim_file *file, struct drm_asahi_vm_destroy *request);
int qn_shim_vm_bind(struct qn_shim_file *file, struct drm_asahi_vm_bind *request);
