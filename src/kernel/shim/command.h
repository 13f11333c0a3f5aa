/* Render and compute commands: the kernel's checks on them, and running them on the GPU model. */
#pragma once

#include "kernel/shim/space.h"
#include "sim/report.h"

struct qn_shim_timestamp {
    struct qn_shim_buffer *buffer; /* referenced; NULL if none is wanted */
    uint64_t offset_B;
};

#define QN_SHIM_STAGES 2 /* a render's vertex and fragment work; compute has the first only */

struct qn_shim_command {
    enum drm_asahi_cmd_type type;
    union {
        struct drm_asahi_cmd_render render;
        struct drm_asahi_cmd_compute compute;
    };
    struct qn_shim_timestamp start[QN_SHIM_STAGES], end[QN_SHIM_STAGES];
};

/* These give 0 or -errno. */
int qn_shim_check_render(const struct qn_shim_space *space, const struct drm_asahi_cmd_render *cmd);
int qn_shim_check_compute(const struct qn_shim_space *space,
                          const struct drm_asahi_cmd_compute *cmd);
int qn_shim_check_attachments(const struct qn_shim_space *space, const uint8_t *list,
                              size_t size_B);

bool qn_shim_run_command(struct qn_gpu *gpu, struct qn_shim_space *space,
                         const struct qn_shim_command *command, struct qn_report *report);
