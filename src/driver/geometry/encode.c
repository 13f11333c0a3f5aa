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

/* The later steps find a primitive from its number, which restart would make impossible. */
static bool needs_assembly(const struct qn_geometry_request *request)
{
    const struct qn_geometry_draw *draw = &request->draw;
    if (draw->index_size_B && draw->restart &&
        (request->shader || request->captures_or_counts || request->stipple.period_px))
        return true;
    return !request->shader && request->rasterises &&
           !qn_topology_is_native(topology_of(request, draw->primitive));
}

static uint64_t at_most_32_bits(uint64_t value)
{
    return MIN2(value, UINT32_MAX);
}

static uint64_t amplification_words(const struct qn_geometry_shader_info *shader, uint64_t vertices,
                                    uint64_t items)
{
    const struct qn_topology output = {.primitive = shader->output_primitive};
    const unsigned output_words = qn_record_words(shader->output_slots);
    const uint64_t item_words =
        (uint64_t)shader->max_vertices * output_words +
        (uint64_t)qn_count_primitives(output, shader->max_vertices) * qn_topology_corners(output);
    return vertices * qn_record_words(shader->input_slots) + items * item_words +
           qn_item_overhead_words(items, output_words);
}

/* A line feeds at most two positions, and an instance may have one left over. */
static uint64_t stipple_words(const struct qn_geometry_shader_info *shader, uint64_t primitives,
                              uint64_t instances)
{
    const uint64_t lines = primitives * (shader ? shader->max_vertices : 1);
    return (2 * lines + instances) * QN_SLOT_WORDS + lines + qn_item_overhead_words(lines, 1);
}

uint32_t qn_geometry_heap_needed_B(const struct qn_geometry_request *request, uint32_t count,
                                   uint32_t instances)
{
    const struct qn_topology topology = topology_of(request, request->draw.primitive);
    const uint64_t primitives = qn_count_primitives(topology, count);
    uint64_t vertices = count, words = 0;

    if (needs_assembly(request)) {
        vertices = at_most_32_bits(primitives * qn_topology_corners(topology));
        words += vertices + qn_item_overhead_words(count, 1);
    }
    if (request->shader) {
        words += amplification_words(request->shader, at_most_32_bits(vertices * instances),
                                     at_most_32_bits(primitives * instances));
    }
    if (request->stipple.period_px)
        words += stipple_words(request->shader, at_most_32_bits(primitives * instances), instances);
    return (uint32_t)at_most_32_bits(words * sizeof(uint32_t));
}

static bool begin_step(struct qn_step *step, const struct qn_geometry_encoder *encoder,
                       const struct qn_geometry_request *request,
                       const struct qn_geometry_draw *draw)
{
    const struct qn_plan_grid empty = {0, {1, 1}, {QN_GROUP_THREADS, 1, 1}};
    const struct qn_span plan = encoder->allocate(encoder->driver, sizeof(struct qn_plan));
    if (!plan.cpu)
        return false;

    *(struct qn_plan *)plan.cpu =
        (struct qn_plan){.vertices = empty, .items = empty, .writers = empty};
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
    };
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
    };
}

bool qn_geometry_encode(const struct qn_geometry_encoder *encoder,
                        const struct qn_geometry_request *request, struct qn_geometry_draw *result)
{
    struct qn_step step;
    *result = request->draw;

    if (needs_assembly(request)) {
        if (!begin_step(&step, encoder, request, result))
            return false;
        qn_record_assembly(&step);
        *result = resulting_draw(&step, step.variant.topology);
    }
    if (request->shader) {
        if (!begin_step(&step, encoder, request, result))
            return false;
        qn_record_amplification(&step, request->shader);
        *result = resulting_draw(&step, topology_of(request, request->shader->output_primitive));
    }
    if (request->captures_or_counts) {
        if (!begin_step(&step, encoder, request, result))
            return false;
        qn_record_capture(&step, &request->capture);
    }
    if (request->stipple.period_px) {
        if (!begin_step(&step, encoder, request, result))
            return false;
        result->line_table = qn_record_stipple(&step, &request->stipple);
    }
    return true;
}
