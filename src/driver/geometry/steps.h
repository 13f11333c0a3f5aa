/*
 * Recording the steps of geometry work. Each reads a list, and most leave another.
 *
 * The CPU hands out all memory, for the most that a step can make. So the code that records a step
 * also measures it, when the encoder has no functions.
 */
#pragma once

#include "driver/geometry/geometry.h"
#include "driver/kernels/kernel.h"

struct qn_step {
    struct qn_geometry_encoder *encoder;
    struct qn_geometry_list input;
    struct qn_topology topology;
    uint64_t most_primitives; /* over all instances */
    struct qn_geometry_values values;
};

#define QN_PLAN_ADDRESS(of, member) ((of)->values.step.plan + offsetof(struct qn_plan, member))

/* ---- step.c ---- */

/* Saturates far above any real size, and far below where sums of such products would wrap. */
uint64_t qn_bounded_product(uint64_t a, uint64_t b);
uint64_t qn_take_words(struct qn_room *room, uint64_t words);

/* `reader` is the geometry shader that will read the list's primitives, or NULL. */
void qn_step_begin(struct qn_step *step, struct qn_geometry_encoder *encoder,
                   const struct qn_geometry_request *request, const struct qn_geometry_list *input,
                   const struct qn_stage_info *reader);
/* Has it use the carries of a partial piece, as it does if it reads the application's vertices. */
void qn_step_carry(struct qn_step *step, const struct qn_geometry_request *request);
void qn_step_run_kernel(const struct qn_step *step, const struct qn_own_kernel *kernel,
                        uint64_t grid_address);
void qn_step_run_shader(struct qn_step *step, const struct qn_geometry_shader *shader,
                        struct qn_geometry_variant variant, uint64_t grid_address);
/* Finds room for the sums over so many items. */
void qn_step_take_sums(struct qn_step *step, struct qn_room *room, uint64_t items);
/* The list that the step makes, of one instance, with the input's vertices. Its indices are at
 * `values.step.indices`, which the caller has set. */
struct qn_geometry_list qn_step_result(struct qn_step *step, enum mesa_prim primitive,
                                       uint64_t indices);

/* ---- The steps ---- */

/* Plans the step, and has the input's vertex shader write these slots of each vertex. */
void qn_record_feeding(struct qn_step *step, uint64_t slots);

void qn_record_assembly(struct qn_geometry_encoder *encoder,
                        const struct qn_geometry_request *request, struct qn_geometry_list *list);
/* Unless it `needs_indices`, the result can only be counted and rasterised. */
void qn_record_tessellation(struct qn_geometry_encoder *encoder,
                            const struct qn_geometry_request *request, bool needs_indices,
                            struct qn_geometry_list *list);

/* Runs a geometry shader on a step that has begun. Then any of its streams can be listed. */
void qn_record_geometry_shader(struct qn_step *step, const struct qn_geometry_shader *shader);
struct qn_geometry_list qn_record_stream(struct qn_step *step,
                                         const struct qn_geometry_shader *shader,
                                         const struct qn_geometry_shader *reader, unsigned stream);

struct qn_geometry_list qn_record_meshes(struct qn_geometry_encoder *encoder,
                                         const struct qn_geometry_request *request);

/* Adds a list's sizes to counters, of which `items` gets so many for each primitive. */
void qn_record_tally(struct qn_geometry_encoder *encoder, const struct qn_geometry_request *request,
                     const struct qn_geometry_list *list, const struct qn_step_counters *counters,
                     uint32_t items);
/* The mask of the buffers that a stream writes. */
uint32_t qn_xfb_buffers(const struct qn_geometry_request *request, unsigned stream);
bool qn_stream_is_counted(const struct qn_geometry_request *request, unsigned stream);
/* Transform feedback, and the counts of a stream's primitives. */
void qn_record_xfb(struct qn_geometry_encoder *encoder, const struct qn_geometry_request *request,
                   const struct qn_geometry_list *list, unsigned stream);
