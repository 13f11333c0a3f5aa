/* Clients' address spaces. The core has the page tables; this keeps bound buffers alive. */
#pragma once

#include "kernel/shim/buffer.h"

struct qn_shim_space {
    struct qn_core_vm *vm;
    uint64_t serial;     /* never reused, as handles are */
    unsigned references; /* its handle and its queues */
    struct qn_intervals bindings;
};

/* Records the refusal if it gives NULL. */
struct qn_shim_space *qn_shim_space_find(struct qn_shim_file *file, uint32_t id);
void qn_shim_space_unref(void *object);

int qn_shim_vm_create(struct qn_shim_file *file, struct drm_asahi_vm_create *request);
int qn_shim_vm_destroy(struct qn_shim_file *file, struct drm_asahi_vm_destroy *request);
int qn_shim_vm_bind(struct qn_shim_file *file, struct drm_asahi_vm_bind *request);
