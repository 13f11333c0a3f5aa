/* Assembles the firmware's larger objects from the generated encoders. All memory starts zeroed. */
#pragma once

#include "hw/firmware.h"
#include "kernel/core/core.h"

struct qn_core_init_layout {
    struct qn_hw_init_inputs objects;
    struct qn_hw_channel_inputs channels[QN_HW_WORK_CHANNELS];
    uint64_t windows[QN_HW_WINDOW_SLOTS]; /* the firmware's address of each one's first page */
};

/* The member of the inputs that holds an object's address. */
uint64_t *qn_core_init_address(struct qn_hw_init_inputs *inputs, enum qn_hw_init_object object);

void qn_core_encode_init(void *const objects[QN_HW_INIT_OBJECTS],
                         const struct qn_core_init_layout *layout,
                         const struct qn_core_state *states);

struct qn_core_stage_work {
    struct qn_hw_stage_inputs inputs;
    struct qn_hw_attachment_inputs attachments[QN_HW_MAX_ATTACHMENTS];
    void *item, *sequence;
};

/* `stages` are the vertex and the fragment work. */
void qn_core_encode_render(const struct qn_core_stage_work stages[2],
                           const struct qn_hw_render_inputs *render, enum qn_hw_value_set set);
void qn_core_encode_compute(const struct qn_core_stage_work *stage,
                            const struct qn_hw_compute_inputs *compute);

/* The free list of a pool whose rows lie together from `rows` on, followed by its run table. */
#define QN_CORE_POOL_LISTS_B (QN_HW_POOL_FREE_LIST_B + QN_HW_POOL_RUN_TABLE_B)
void qn_core_encode_pool_lists(void *lists, uint64_t rows);
