/*
 * What the kernels of one step share.
 *
 * A step is primitive assembly, a geometry shader, transform feedback or line stipple. Its first
 * kernel reads the draw's arguments and writes a plan: how many threads the others have, and where
 * their memory is. Places in the heap count words. A step's scratch lies at the heap's top and is
 * free again after it; results pile up from the bottom.
 */
#pragma once

#include "driver/compiler/builtin.h"
#include "driver/geometry/geometry.h"

#define QN_SLOT_WORDS 4

#define QN_GEOMETRY_KERNEL(function)                                                               \
    {.name = #function, .workgroup_size = {QN_GROUP_THREADS, 1, 1}, .build = (function)}

struct qn_plan_grid {
    uint32_t threads, other_axes[2], workgroup_size[3];
};

/* An item is what one thread turns into primitives: a position among the indices, or an input
 * primitive. This stands for the items of one workgroup. */
struct qn_item_group {
    uint32_t vertices, primitives; /* its own; after qn_sum_kernel, those of all groups before */
    uint32_t strip_start;          /* for primitive restart */
    uint32_t padding;
};

#define QN_GROUP_WORDS (sizeof(struct qn_item_group) / sizeof(uint32_t))

struct qn_plan {
    struct {
        uint32_t count, instances, first_index, base_vertex, base_instance;
    } result;
    struct qn_plan_grid vertices, items;
    uint32_t primitives;   /* of one instance */
    uint32_t groups;       /* place of qn_item_group[]; the scratch starts here */
    uint32_t offsets;      /* place of a word for each item: what precedes it in its group */
    uint32_t inputs;       /* place of the records that feed a geometry shader */
    uint32_t first_record; /* of those that it emits, counted from the heap's start */
    uint32_t xfb_starts_B[QN_MAX_XFB_BUFFERS];
    uint32_t ignored[2]; /* stands in for counters that nobody wants */
    struct qn_geometry_carry no_carry, unwanted_carry;
};

/* Assembly gives each primitive a word that tells where in its strip it lies. A strip here is a run
 * of indices between restarts that makes any primitive. */
#define QN_MARK_FIRST 0x1
#define QN_MARK_LAST 0x2      /* It ends at the strip's last index. */
#define QN_MARK_STRIP_SHIFT 2 /* of the strip's number */

/* ---- Recording a step: encode.c ---- */

struct qn_step {
    const struct qn_geometry_encoder *encoder;
    struct qn_geometry_variant variant;
    struct qn_geometry_values values;
};

#define QN_PLAN_ADDRESS(step, member)                                                              \
    ((step)->values.plan_address + offsetof(struct qn_plan, member))

void qn_step_run_kernel(const struct qn_step *step, const struct qn_builtin *kernel,
                        uint64_t grid_address);
/* For a kernel that is the same for all topologies and indices. */
void qn_step_run_plain_kernel(const struct qn_step *step, const struct qn_builtin *kernel,
                              uint64_t grid_address);
/* What qn_step_run_kernel gives a kernel's builder, as the step had it. */
struct qn_geometry_variant qn_kernel_variant(uint64_t packed);

void qn_record_assembly(struct qn_step *step, bool is_partial);
/* Plans an item for each primitive, and writes the records of all their vertices. */
void qn_record_feeding(struct qn_step *step, uint64_t slots, bool of_last_shader);
void qn_record_amplification(struct qn_step *step, const struct qn_geometry_shader_info *shader);
void qn_record_xfb(struct qn_step *step, const struct qn_xfb *xfb);
struct qn_line_table qn_record_stipple(struct qn_step *step, const struct qn_stipple *stipple);

/* ---- Inside kernels: plan.c ---- */

#define QN_VALUE(b, member) QN_ARGUMENT(b, struct qn_geometry_values, member)
#define QN_ADDRESS(b, member) QN_ADDRESS_ARGUMENT(b, struct qn_geometry_values, member)

/* A kernel reads only those words of the plan that earlier kernels wrote. */
nir_def *qn_load_plan(nir_builder *b, unsigned offset_B);
void qn_store_plan(nir_builder *b, unsigned offset_B, nir_def *value);
#define QN_PLANNED(b, member) qn_load_plan(b, offsetof(struct qn_plan, member))
#define QN_PLAN(b, member, value) qn_store_plan(b, offsetof(struct qn_plan, member), value)

nir_def *qn_load_carry(nir_builder *b, unsigned offset_B);
void qn_store_carry(nir_builder *b, unsigned offset_B, nir_def *value);
#define QN_CARRIED(b, member) qn_load_carry(b, offsetof(struct qn_geometry_carry, member))
#define QN_CARRY(b, member, value)                                                                 \
    qn_store_carry(b, offsetof(struct qn_geometry_carry, member), value)

nir_def *qn_load_heap(nir_builder *b, nir_def *place, unsigned words);
void qn_store_heap(nir_builder *b, nir_def *place, nir_def *value);

nir_def *qn_thread(nir_builder *b);
/* Opens an `if` that holds in one thread of each workgroup. */
void qn_push_if_first_lane(nir_builder *b);
nir_def *qn_multiply_saturating(nir_builder *b, nir_def *x, nir_def *y);

struct qn_draw_arguments {
    nir_def *count, *instances, *first_index, *base_vertex, *base_instance;
};

/* Without indices, the first vertex comes as the base vertex, and an index is its position. */
struct qn_draw_arguments qn_load_draw_arguments(nir_builder *b, unsigned index_size_B);
nir_def *qn_load_index(nir_builder *b, unsigned index_size_B, nir_def *position);

static inline unsigned qn_record_words(uint64_t slots)
{
    return QN_SLOT_WORDS * util_bitcount64(slots);
}

/* Where a slot is in a record. */
static inline unsigned qn_slot_offset_words(uint64_t slots, unsigned slot)
{
    return qn_record_words(slots & BITFIELD64_MASK(slot));
}

/* ---- Giving each item its place among the results, in order: scan.c ---- */

/* For a plan: sets the items, and finds room for them and for `input_words`. */
void qn_plan_items(nir_builder *b, nir_def *items, nir_def *input_words);
/* What that takes at most, and qn_sum_kernel loses to alignment. */
uint64_t qn_item_overhead_words(uint64_t items, unsigned output_words);

/* The place of a member of the qn_item_group that holds an item. */
nir_def *qn_group_place(nir_builder *b, nir_def *item, unsigned offset_B);
#define QN_GROUP_PLACE(b, item, member)                                                            \
    qn_group_place(b, item, offsetof(struct qn_item_group, member))

/* A loop in which one workgroup visits all groups of items, a lane each. Pushing gives the first
 * item of the lane's group. A lane past the end has `present` false, but may access its group. */
nir_def *qn_push_group_loop(nir_builder *b, nir_def **present);
void qn_pop_group_loop(nir_builder *b);

/* Says how much this thread's item makes. Call it outside control flow. */
void qn_publish_counts(nir_builder *b, nir_def *vertices, nir_def *primitives);

/* Adds the counts up, finds room for the results, and plans the resulting draw. */
extern const struct qn_builtin qn_sum_kernel;

struct qn_item_results {
    nir_def *first_record, *index_place;
    nir_def *vertices_before, *primitives_before; /* made by the step's earlier items */
};

/* Where this thread's item is to write. */
struct qn_item_results qn_find_results(nir_builder *b);
