/* Decides which steps a draw needs, and chains them: each leaves a draw for the next. */
#include "driver/geometry/plan.h"

/* All of a variant that follows `fed_slots`. */
#define PACKED_START_B offsetof(struct qn_geometry_variant, topology)
static_assert(sizeof(struct qn_geometry_variant) == PACKED_START_B + sizeof(uint64_t),
              "a kernel's variant is 64 bits");

void qn_step_run_kernel(const struct qn_step *step, const struct qn_builtin *kernel,
                        uint64_t grid_address)
{
    uint64_t packed;
    memcpy(&packed, (const uint8_t *)&step->variant + PACKED_START_B, sizeof(packed));
    step->encoder->run_kernel(step->encoder->driver, kernel, packed, &step->values, grid_address);
}

void qn_step_run_plain_kernel(const struct qn_step *step, const struct qn_builtin *kernel,
                              uint64_t grid_address)
{
    step->encoder->run_kernel(step->encoder->driver, kernel, 0, &step->values, grid_address);
}

struct qn_geometry_variant qn_kernel_variant(uint64_t packed)
{
    struct qn_geometry_variant variant = {0};
    memcpy((uint8_t *)&variant + PACKED_START_B, &packed, sizeof(packed));
    return variant;
}

static struct qn_topology topology_of(const struct qn_geometry_request *request,
                                      enum mesa_prim primitive)
{
    return (struct qn_topology){
        .primitive = primitive,
        .first_vertex_provokes = request->first_vertex_provokes,
        .drops_adjacency = !request->shader,
    };
}

/* The later steps find a primitive from its number, which restart would make impossible. They take
 * a partial piece for a whole draw. The outline shader reads only lists. */
static bool needs_assembly(const struct qn_geometry_request *request)
{
    const struct qn_geometry_draw *draw = &request->draw;
    if (request->piece.is_partial || (request->outline_count && !request->shader))
        return true;
    if (draw->index_size_B && draw->restart && (request->shader || request->has_xfb_or_counts))
        return true;
    return !request->shader && request->rasterises &&
           !qn_topology_is_native(topology_of(request, draw->primitive));
}

static uint64_t at_most_32_bits(uint64_t value)
{
    return MIN2(value, UINT32_MAX);
}

/* Bounds on a draw, over all its instances. */
struct size {
    uint64_t vertices, primitives;
};

static uint64_t amplification_words(const struct qn_geometry_shader_info *shader, struct size *size)
{
    const struct qn_topology output = {.primitive = shader->output_primitive};
    const unsigned output_words = qn_record_words(shader->output_slots);
    const uint64_t items = at_most_32_bits(size->primitives);
    const uint64_t input_words =
        at_most_32_bits(size->vertices) * qn_record_words(shader->input_slots);

    size->primitives = items * qn_count_primitives(output, shader->max_vertices);
    size->vertices = size->primitives * qn_topology_corners(output);
    return input_words + items * shader->max_vertices * output_words + size->vertices +
           qn_item_overhead_words(items, output_words);
}

/* A vertex feeds its position and perhaps its tags, and a line gets one word. */
static uint64_t stipple_words(struct size size)
{
    const uint64_t lines = at_most_32_bits(size.primitives);
    return at_most_32_bits(size.vertices) * 2 * QN_SLOT_WORDS + lines +
           qn_item_overhead_words(lines, 1);
}

uint64_t qn_geometry_heap_needed_B(const struct qn_geometry_request *request)
{
    const struct qn_geometry_piece *piece = &request->piece;
    const struct qn_topology topology = topology_of(request, request->draw.primitive);
    const uint64_t reach = (uint64_t)piece->positions + (piece->is_partial ? QN_MAX_CORNERS : 0);
    struct size size = {piece->positions, qn_count_primitives(topology, at_most_32_bits(reach))};
    uint64_t words = 0;

    if (needs_assembly(request)) {
        /* A primitive may begin a strip and have a mark, which take a word each. */
        size.vertices = size.primitives * qn_topology_corners(topology);
        words += size.vertices + 2 * size.primitives + qn_item_overhead_words(piece->positions, 1);
    }
    size.vertices = at_most_32_bits(size.vertices) * piece->instances;
    size.primitives = at_most_32_bits(size.primitives) * piece->instances;
    if (request->shader)
        words += amplification_words(request->shader, &size);

    struct size lines = size;
    for (unsigned i = 0; i < request->outline_count; i++) {
        struct size outlined = size;
        words += amplification_words(request->outlines[i].shader, &outlined);
        if (request->outlines[i].shader->output_primitive == MESA_PRIM_LINE_STRIP)
            lines = outlined;
    }
    if (request->stipple.period_px)
        words += stipple_words(lines);
    return align64(words, QN_SLOT_WORDS) * sizeof(uint32_t);
}

/* What an application's geometry shader emits is numbered afresh in each piece, so the steps after
 * it use no carry. */
static void find_carries(struct qn_step *step, const struct qn_geometry_request *request,
                         bool follows_shader)
{
    const struct qn_geometry_piece *piece = &request->piece;
    const size_t size_B = sizeof(struct qn_geometry_carry);
    const bool carries = piece->is_partial && !follows_shader;

    step->values.old_carry_address = carries && piece->number
                                         ? request->carries_address + piece->number % 2 * size_B
                                         : QN_PLAN_ADDRESS(step, no_carry);
    step->values.new_carry_address =
        carries ? request->carries_address + (piece->number + 1) % 2 * size_B
                : QN_PLAN_ADDRESS(step, unwanted_carry);
}

static bool begin_step(struct qn_step *step, const struct qn_geometry_encoder *encoder,
                       const struct qn_geometry_request *request,
                       const struct qn_geometry_draw *draw, bool follows_shader)
{
    const struct qn_plan_grid empty = {0, {1, 1}, {QN_GROUP_THREADS, 1, 1}};
    const struct qn_span plan = encoder->allocate(encoder->driver, sizeof(struct qn_plan));
    if (!plan.cpu)
        return false;

    *(struct qn_plan *)plan.cpu = (struct qn_plan){.vertices = empty, .items = empty};
    *step = (struct qn_step){
        .encoder = encoder,
        .variant.topology = topology_of(request, draw->primitive),
        .variant.index_size_B = draw->index_size_B,
        .variant.restart = draw->index_size_B && draw->restart,
        .values.heap = encoder->heap,
        .values.plan_address = plan.gpu,
        .values.arguments_address = draw->arguments_address,
        .values.index_address = draw->index_address,
        .values.index_count = draw->index_size_B ? draw->index_limit_B / draw->index_size_B : 0,
        .values.restart_index = draw->restart_index,
        .values.first_instance = request->piece.first_instance,
        .values.first_position = request->piece.first_position,
        .values.positions = request->piece.positions,
    };
    find_carries(step, request, follows_shader);
    return true;
}

static struct qn_geometry_draw resulting_draw(const struct qn_step *step,
                                              struct qn_topology topology)
{
    return (struct qn_geometry_draw){
        .primitive = qn_topology_list(topology),
        .arguments_address = QN_PLAN_ADDRESS(step, result),
        .index_size_B = sizeof(uint32_t),
        .index_address = step->values.heap.address,
        .index_limit_B = step->values.heap.size_B,
        .indices_are_inside = true,
    };
}

bool qn_geometry_encode(const struct qn_geometry_encoder *encoder,
                        const struct qn_geometry_request *request, struct qn_geometry_draw *result)
{
    struct qn_step step;
    *result = request->draw;

    if (needs_assembly(request)) {
        if (!begin_step(&step, encoder, request, result, false))
            return false;
        step.variant.is_outlined = request->outline_count && !request->shader;
        qn_record_assembly(&step, request->piece.is_partial);
        *result = resulting_draw(&step, step.variant.topology);
    }
    if (request->shader) {
        if (!begin_step(&step, encoder, request, result, false))
            return false;
        qn_record_amplification(&step, request->shader);
        *result = resulting_draw(&step, topology_of(request, request->shader->output_primitive));
    }
    if (request->has_xfb_or_counts) {
        if (!begin_step(&step, encoder, request, result, request->shader))
            return false;
        qn_record_xfb(&step, &request->xfb);
    }
    return true;
}

bool qn_geometry_encode_outline(const struct qn_geometry_encoder *encoder,
                                const struct qn_geometry_request *request, unsigned outline,
                                struct qn_geometry_draw *draw)
{
    const struct qn_geometry_shader_info *shader = request->outlines[outline].shader;
    struct qn_step step;
    assert(outline < request->outline_count);
    if (!begin_step(&step, encoder, request, draw, request->shader))
        return false;

    step.variant.topology.primitive =
        request->shader ? draw->primitive : qn_outline_input(request->draw.primitive);
    step.variant.topology.drops_adjacency = false;
    step.values.outline = request->outlines[outline].values;
    qn_record_amplification(&step, shader);
    *draw = resulting_draw(&step, topology_of(request, shader->output_primitive));
    return true;
}

bool qn_geometry_encode_stipple(const struct qn_geometry_encoder *encoder,
                                const struct qn_geometry_request *request,
                                struct qn_geometry_draw *draw)
{
    struct qn_step step;
    if (!request->stipple.period_px || u_reduced_prim(draw->primitive) != MESA_PRIM_LINES)
        return true;
    if (!begin_step(&step, encoder, request, draw, request->shader))
        return false;

    assert(!step.variant.restart);
    step.variant.is_outlined = request->outline_count;
    draw->line_table = qn_record_stipple(&step, &request->stipple);
    return true;
}
