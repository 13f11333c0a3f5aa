/* Records the control shader and the tessellator. The evaluation shader runs later, as the vertex
 * shader of their list, so a patch takes no memory for its new vertices. */
#include "driver/geometry/lowering.h"
#include "driver/geometry/steps.h"

#include "tessellate.spv.h"

/* An index holds a patch's number. */
#define MAX_PATCHES (1u << (32 - QN_POINT_BITS))
/* A draw that can need more indices than this uses the pass's spare room. */
#define MOST_OWN_INDICES (1u << 18)
#define PATCH_IN_CARRIES_B 256

static struct qn_vertex_source describe_patches(const struct qn_geometry_request *request)
{
    const struct qn_stage_info *control = request->control.info, *own = request->evaluation.info;
    const uint32_t said = control->max_vertices ? control->max_vertices : own->max_vertices;
    struct qn_vertex_source source = {
        .vertex_slots = control->output_slots,
        .patch_slots = control->patch_slots,
        .patch_vertices =
            request->control.stage == MESA_SHADER_NONE ? request->draw.patch_size : said,
        .domain = own->domain ? own->domain : control->domain,
        .spacing = own->spacing ? own->spacing : MAX2(control->spacing, QN_SPACING_EQUAL),
        .is_clockwise =
            (own->is_anticlockwise || control->is_anticlockwise) == request->flips_winding,
    };
    source.patch_vertices = MAX2(source.patch_vertices, 1);
    source.patch_words = QN_PATCH_HEADER_WORDS + qn_record_words(source.patch_slots) +
                         source.patch_vertices * qn_record_words(source.vertex_slots);
    source.corners = mesa_vertices_per_prim(qn_tessellated_primitive(control, own));
    return source;
}

/* A slot that the control shader never wrote may lie just past the last record. */
static void place_patches(struct qn_step *step, struct qn_room *room,
                          struct qn_vertex_source *source)
{
    struct qn_step_values *values = &step->values.step;
    const uint64_t patches = step->most_primitives;
    const uint64_t words = patches > MAX_PATCHES ? qn_bounded_product(UINT64_MAX, 1)
                                                 : patches * source->patch_words + QN_SLOT_WORDS;
    values->plan = qn_take_words(room, sizeof(struct qn_plan) / sizeof(uint32_t));
    qn_step_take_sums(step, room, patches);
    source->records = qn_take_words(room, words);
    source->plan = values->plan;
    source->groups = values->groups;
    source->offsets = values->offsets;
}

static void record_patches(struct qn_step *step, const struct qn_geometry_request *request)
{
    static const struct qn_own_kernel count = QN_FUNCTION(tessellate, "count_patches");
    static const struct qn_own_kernel sum = QN_FUNCTION(tessellate, "sum_patches");
    struct qn_step_values *values = &step->values.step;
    values->patches_per_group = QN_GROUP_THREADS / step->values.source.patch_vertices;
    values->counters.items = request->counters[QN_COUNT_EVALUATIONS];
    memcpy(values->default_levels, request->default_levels, sizeof(values->default_levels));

    qn_record_feeding(step, request->control.info->input_slots);
    qn_step_run_shader(step, &request->control, (struct qn_geometry_variant){.role = QN_ROLE_OWN},
                       QN_PLAN_ADDRESS(step, lanes));
    qn_step_run_kernel(step, &count, QN_PLAN_ADDRESS(step, items));
    qn_step_run_kernel(step, &sum, 0);
}

/* The word before the room counts what is taken. */
static void use_spare_room(struct qn_step *step)
{
    struct qn_spare_room *spare = step->encoder->spare;
    struct qn_step_values *values = &step->values.step;
    values->opens_room = !spare->is_open;
    values->room_size = spare->size_B / sizeof(uint32_t);
    if (!spare->is_open)
        spare->address = qn_take_words(&step->encoder->kept, QN_SLOT_WORDS + values->room_size);
    spare->is_open = true;
    values->room_used = spare->address;
    values->indices = spare->address + QN_SLOT_WORDS * sizeof(uint32_t);
}

void qn_record_tessellation(struct qn_geometry_encoder *encoder,
                            const struct qn_geometry_request *request, bool needs_indices,
                            struct qn_geometry_list *list)
{
    static const struct qn_own_kernel plan = QN_FUNCTION(tessellate, "plan_patch_list");
    static const struct qn_own_kernel write = QN_FUNCTION(tessellate, "list_patches");
    const struct qn_geometry_piece *piece = &request->piece;
    struct qn_room carried = {request->carries_address, PATCH_IN_CARRIES_B};
    struct qn_step step;
    struct qn_step_values *values = &step.values.step;

    /* A patch that takes several pieces is shaded once, and kept with the carries. */
    qn_step_begin(&step, encoder, request, list, NULL);
    step.values.source = describe_patches(request);
    place_patches(&step, piece->tessellated ? &carried : &encoder->kept, &step.values.source);
    assert(carried.used_B <= QN_CARRIES_B);
    if (!piece->first_tessellated)
        record_patches(&step, request);

    const uint32_t corners = step.values.source.corners;
    const uint64_t primitives =
        piece->tessellated ? piece->tessellated : step.most_primitives * QN_MAX_PATCH_PRIMITIVES;
    values->first = piece->first_tessellated;
    values->count = piece->tessellated ? piece->tessellated : UINT32_MAX;
    if (needs_indices || primitives * corners <= MOST_OWN_INDICES) {
        values->room_size = primitives * corners;
        values->indices = qn_take_words(&encoder->kept, qn_bounded_product(primitives, corners));
    } else {
        use_spare_room(&step);
    }

    *list = qn_step_result(
        &step, qn_tessellated_primitive(request->control.info, request->evaluation.info),
        qn_bounded_product(primitives, corners));
    list->index_limit_B = (uint64_t)MAX2(values->room_size, 1) * sizeof(uint32_t);
    list->shader = request->evaluation;
    list->is_tessellated = true;
    qn_step_run_kernel(&step, &plan, 0);
    qn_step_run_kernel(&step, &write, QN_PLAN_ADDRESS(&step, lanes));
}
