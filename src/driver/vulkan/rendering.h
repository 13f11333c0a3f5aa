/*
 * A rendering: what lies between vkCmdBeginRendering and its end, or several subpasses that share
 * the tile.
 *
 * It is one pass of the GPU, which opens with the first clear or draw. It takes several only if a
 * draw must read from memory what an earlier one wrote, or if the pass is full.
 */
#pragma once

#include "driver/vulkan/image_view.h"

struct qn_vk_command_buffer;
struct qn_vk_condition;

#define QN_VK_NO_ATTACHMENT UINT8_MAX

/* What the application sees of the attachments, which have the numbers of runtime/pass.h. */
struct qn_vk_subpass {
    uint32_t attachments; /* as a mask */
    uint8_t colours[QN_MAX_ATTACHMENTS];
    bool has_inputs; /* If not, dynamic state says which they are. */
    uint8_t inputs[QN_MAX_INPUT_ATTACHMENTS];
};

struct qn_vk_rendering {
    /* Without attachments, the samples are those of the last draw, the size is what the draws have
     * reached, and only views take layers. The tiles of the largest area would not fit in memory.
     */
    struct qn_target target;
    VkRect2D area;
    uint32_t view_mask;
    struct qn_vk_image_view *views[QN_ATTACHMENT_COUNT], *resolve_views[QN_ATTACHMENT_COUNT];
    VkResolveModeFlagBits resolve_modes[QN_ATTACHMENT_COUNT];
    struct qn_vk_subpass subpass;

    /* Masks of attachments. */
    uint32_t covered; /* The area and the views leave no part of it out. */
    uint32_t loaded, stored;
    uint32_t fed_back; /* A shader may sample it while it is drawn to. */

    bool suspends;     /* at its end */
    bool is_suspended; /* It has ended, but its pass stays open in case this buffer resumes it. */

    /* Of the open pass. */
    bool is_open;
    uint32_t written, load_clears;
    bool writes_memory;           /* through stores and atomics */
    bool has_kernels;             /* of geometry work, for which its render stands at barriers */
    bool has_barrier;             /* after some of its work */
    bool barrier_follows_stores;  /* after some of those */
    bool barrier_shows_to_images; /* Textures and images may then read what it has drawn. */
};

/* Each colour attachment is the one of its own number, and none is an input. */
struct qn_vk_subpass qn_vk_whole_subpass(const struct qn_vk_rendering *rendering);

/* The attachment that an input reads, or QN_VK_NO_ATTACHMENT. */
unsigned qn_vk_input_attachment(const struct qn_vk_command_buffer *cmd, unsigned input);

/* Opens a pass unless one is open with that many samples. Returns false if memory ran out. */
bool qn_vk_open_pass(struct qn_vk_command_buffer *cmd, unsigned samples);
/* Grows a rendering that has no attachments to hold a draw's scissor. */
void qn_vk_reach(struct qn_vk_command_buffer *cmd, const VkRect2D *scissor);
/* Ends the open pass so that another can go on from it. `why` may be NULL. */
void qn_vk_split_pass(struct qn_vk_command_buffer *cmd, const char *why);

/* Closes its pass, and resolves. */
void qn_vk_end_rendering(struct qn_vk_command_buffer *cmd);

void qn_vk_note_barrier(struct qn_vk_rendering *rendering, VkAccessFlags2 later_access);

/* clears.c */
void qn_vk_clear(struct qn_vk_command_buffer *cmd, uint32_t mask,
                 const VkClearValue values[QN_ATTACHMENT_COUNT], const VkClearRect *rects,
                 uint32_t rect_count, struct qn_vk_condition condition);
