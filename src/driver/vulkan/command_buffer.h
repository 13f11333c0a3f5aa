/*
 * VkCommandBuffer: a job, the GPU commands that were made of it, and the state that is bound.
 *
 * Dispatches gather in the job until a render or the buffer's end needs them to be a command, so
 * copies, queries and the application's own dispatches share one. A render becomes a command only
 * as its pass ends. So a kernel that is recorded during a pass, to prepare a draw, runs before it.
 */
#pragma once

#include "driver/runtime/geometry_stages.h"
#include "driver/runtime/pass.h"
#include "driver/vulkan/buffer.h"
#include "driver/vulkan/descriptors.h"
#include "driver/vulkan/rendering.h"
#include "driver/vulkan/shader.h"
#include "vk_command_buffer.h"

/* The GPU's two kinds of command, as bits. They may run side by side unless one awaits the other.
 */
enum qn_vk_kinds {
    QN_VK_RENDERS = 1 << 0,
    QN_VK_COMPUTES = 1 << 1,
    QN_VK_BOTH_KINDS = QN_VK_RENDERS | QN_VK_COMPUTES,
    QN_VK_LATE_DRAWS = 1 << 2, /* none of the GPU's: see late_draws.h */
};

struct qn_vk_command {
    uint8_t kind;
    uint8_t awaited; /* It waits for all earlier commands of these kinds. */
    union {
        struct drm_asahi_cmd_render render;
        struct drm_asahi_cmd_compute compute;
        struct qn_vk_late_draws *late;
    };
    struct util_dynarray stream; /* of a compute command, so that it can be joined to another's */
};

enum qn_vk_point {
    QN_VK_POINT_GRAPHICS,
    QN_VK_POINT_COMPUTE,
    QN_VK_POINT_RAYS,
    QN_VK_POINTS
};

/* What one bind point has bound. */
struct qn_vk_bindings {
    struct qn_vk_set_addresses sets[QN_VK_MAX_SETS];
    uint64_t sets_address; /* of a copy in the job; 0 after a change */
    alignas(uint64_t) uint8_t pushed_set[QN_VK_MAX_PUSH_DESCRIPTORS * QN_VK_MAX_DESCRIPTOR_B];
};

enum qn_vk_dirty {
    QN_VK_DIRTY_SHADERS = 1 << 0,
    QN_VK_DIRTY_PASS = 1 << 1, /* or the subpass, or a query */
    QN_VK_DIRTY_VERTEX_BUFFERS = 1 << 2,
    QN_VK_DIRTY_VERTEX_VALUES = 1 << 3,
    QN_VK_DIRTY_FRAGMENT_VALUES = 1 << 4,
    QN_VK_DIRTY_ALL = (1 << 5) - 1,
};

/* A stage as the last draw launched it. */
struct qn_vk_stage {
    struct qn_source *source;
    const struct qn_program *program;
    uint64_t roots[QN_ROOT_COUNT];
    bool is_launched;
};

#define QN_VK_GRAPHICS_STAGES (MESA_SHADER_MESH + 1) /* The compute shader's place is empty. */

struct qn_vk_xfb {
    struct qn_vk_range buffers[QN_MAX_XFB_BUFFERS];
    uint64_t counters_address; /* of the bytes filled in each; 0 unless it is active */
};

struct qn_vk_graphics {
    struct qn_vk_shader *shaders[QN_VK_GRAPHICS_STAGES];
    struct qn_vk_xfb xfb;
    struct qn_vk_range vertex_buffers[QN_VK_MAX_VERTEX_BUFFERS];
    struct qn_vk_range indices;
    uint32_t index_size_B;
    struct vk_vertex_input_state vertex_input;
    struct vk_sample_locations_state sample_locations;

    /* What follows from the bound state, as of the last draw. */
    unsigned dirty;
    struct qn_vk_stage vertex, fragment;
    struct qn_source *rasterised; /* what the hardware runs as its vertex shader */
    enum mesa_prim primitive;
    struct qn_geometry_values vertex_values;
    struct qn_fragment_values fragment_values;
    struct qn_draw_state draw_state;
    struct qn_window_transform viewports[QN_HW_MAX_VIEWPORTS];
    bool reads_draw_parameters;
    uint32_t attachments_written;
};

struct qn_vk_rays {
    struct qn_vk_shader *shader;
    uint32_t stack_B;
    struct qn_ray_stacks stacks;
};

/* For VK_EXT_conditional_rendering. */
struct qn_vk_condition {
    uint64_t address; /* 0 if there is none */
    bool is_inverted;
};

/* Queries count in the job's memory, and are added up into their pools later, all at once. */
struct qn_vk_counter_array {
    uint64_t address; /* of QN_COUNTERS_PER_PASS counters */
    uint32_t used;
};

struct qn_vk_occlusion {
    enum qn_hw_occlusion mode;
    bool has_counter; /* in this pass, for the open query */
    bool is_reserved; /* Every pass uses the array's next counter, which the query has already. */
    struct qn_vk_counter_array array;
};

/* What the open queries of other kinds count. */
struct qn_vk_counts {
    uint32_t mask; /* of enum qn_geometry_counter */
    uint64_t addresses[QN_GEOMETRY_COUNTERS];
    struct qn_vk_counter_array array;
};

/* Zeros as recording begins. */
struct qn_vk_state {
    struct qn_vk_graphics graphics;
    struct qn_vk_shader *compute_shader;
    struct qn_vk_rays rays;
    struct qn_vk_bindings bindings[QN_VK_POINTS];
    struct qn_vk_constants constants;
    uint64_t constants_address; /* of a copy in the job; 0 after a change */
    uint64_t descriptor_buffers[QN_VK_MAX_SETS];
    struct qn_vk_condition condition;
    struct qn_vk_occlusion occlusion;
    struct qn_vk_counts counts;
    struct qn_vk_rendering rendering;
    struct qn_heap_claim heap_claim;
    /* What barriers have asked of the next command of each kind. */
    uint8_t render_awaits, compute_awaits;
};

struct qn_vk_command_buffer {
    struct vk_command_buffer vk;
    struct qn_vk_device *device;
    struct qn_job job;
    struct qn_pass pass;
    struct util_dynarray commands;         /* struct qn_vk_command */
    struct qn_shared_heap *heap, own_heap; /* for geometry; a reset keeps it */
    struct util_dynarray heap_bos;   /* struct qn_bo *: what it has been, each with a reference */
    struct util_dynarray occlusions; /* uint64_t: the addresses of the open queries' counters */
    struct util_dynarray open_occlusions; /* query_pool.c's */
    struct util_dynarray counters;        /* uint64_t: addresses, for the sums below */
    struct util_dynarray sums;            /* struct qn_counter_sum: of queries that have ended */
    struct util_dynarray timestamps; /* struct drm_asahi_timestamp: for when the rendering ends */
    struct qn_vk_state state;
};

VK_DEFINE_HANDLE_CASTS(qn_vk_command_buffer, vk.base, VkCommandBuffer,
                       VK_OBJECT_TYPE_COMMAND_BUFFER)

static inline struct qn_vk_command_buffer *qn_vk_command_buffer(struct vk_command_buffer *base)
{
    return container_of(base, struct qn_vk_command_buffer, vk);
}

extern const struct vk_command_buffer_ops qn_vk_command_buffer_ops;

/* command_buffer.c. Whatever fails sets the job's `out_of_memory`, which vkEndCommandBuffer
 * reports. */
void qn_vk_start_work(struct qn_vk_command_buffer *cmd);
void qn_vk_release_work(struct qn_vk_command_buffer *cmd);
void qn_vk_end_dispatches(struct qn_vk_command_buffer *cmd);
/* Makes a command of the pass, after one of the dispatches that it may need. */
void qn_vk_add_render(struct qn_vk_command_buffer *cmd);
/* Appends to one of the buffer's arrays. */
bool qn_vk_append(struct qn_vk_command_buffer *cmd, struct util_dynarray *array, const void *entry,
                  size_t size_B);
/* Takes over a reference to the geometry heap's memory. */
bool qn_vk_keep_heap(struct qn_vk_command_buffer *cmd, struct qn_bo *bo);
/* Between passes: lets later geometry work have all of the heap, once the earlier has been drawn.
 */
void qn_vk_reuse_heap(struct qn_vk_command_buffer *cmd);
/* Reports a program that cannot be made. */
const struct qn_program *qn_vk_find_program(struct qn_vk_command_buffer *cmd,
                                            struct qn_source *source,
                                            const struct qn_program_key *key);

/* barriers.c */
void qn_vk_barrier(struct qn_vk_command_buffer *cmd, VkPipelineStageFlags2 before,
                   VkPipelineStageFlags2 after, VkAccessFlags2 later_access);

/* bind.c */
void qn_vk_bind_shaders(struct vk_command_buffer *base, uint32_t count,
                        const gl_shader_stage *stages, struct vk_shader **shaders);
/* Sets all but the stage's values and the shared memory, uploading what has changed. */
void qn_vk_fill_roots(struct qn_vk_command_buffer *cmd, enum qn_vk_point point,
                      uint64_t roots[QN_ROOT_COUNT]);

/* dispatch.c. The first returns NULL on failure. */
const struct qn_program *qn_vk_compute_program(struct qn_vk_command_buffer *cmd,
                                               const struct qn_vk_shader *shader);
void qn_vk_dispatch_threads(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z);

/* query_pool.c. The first gives the open query a counter in the pass, or returns false if the pass
 * must end to get one. */
bool qn_vk_count_occlusion(struct qn_vk_command_buffer *cmd);
/* Gives the open query a counter that late draws will use, as `later` says. */
void qn_vk_reserve_occlusion(struct qn_vk_command_buffer *cmd, struct qn_vk_occlusion *later);
void qn_vk_write_waiting_timestamps(struct qn_vk_command_buffer *cmd);
/* The query's value is the 64 bits at the address. */
void qn_vk_answer_query(struct qn_vk_command_buffer *cmd, VkQueryPool pool, uint32_t query,
                        uint64_t address);
void qn_vk_sum_counters(struct qn_vk_command_buffer *cmd);

/* meta.c */
VkResult qn_vk_meta_init(struct qn_vk_device *device);

/* What Mesa's own draws and dispatches disturb. */
struct qn_vk_saved_state {
    struct vk_dynamic_graphics_state dynamic;
    struct vk_vertex_input_state vertex_input;
    struct qn_vk_shader *shaders[QN_VK_GRAPHICS_STAGES], *compute_shader;
    uint64_t xfb_counters_address;
    uint32_t counted;
    struct qn_vk_range vertex_buffer;
    struct qn_vk_bindings bindings;
    struct qn_vk_constants constants;
    struct qn_vk_condition condition;
    enum qn_hw_occlusion occlusion;
    VkShaderStageFlags pipeline_stages;
};

/* In between, work is not counted and has no condition. */
void qn_vk_meta_begin(struct qn_vk_command_buffer *cmd, struct qn_vk_saved_state *saved);
void qn_vk_meta_end(struct qn_vk_command_buffer *cmd, const struct qn_vk_saved_state *saved);
