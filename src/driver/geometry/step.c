/* What all steps do: describe their input to the kernels, take memory, and dispatch. */
#include "driver/geometry/steps.h"
#include "util/u_math.h"

#define LARGEST_PRODUCT (UINT64_C(1) << 44)
#define ALIGN_B 16
#define WORDS(type) (sizeof(type) / sizeof(uint32_t))

uint64_t qn_bounded_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? LARGEST_PRODUCT
                                                  : MIN2(product, LARGEST_PRODUCT);
}

uint64_t qn_take_words(struct qn_room *room, uint64_t words)
{
    const uint64_t address = room->address + room->used_B;
    room->used_B += align64(MAX2(words, 1) * sizeof(uint32_t), ALIGN_B);
    return address;
}

static struct qn_step_input describe_input(const struct qn_geometry_list *list,
                                           struct qn_topology topology)
{
    struct qn_step_input input = {
        .arguments = list->arguments_address,
        .is_tessellated = list->is_tessellated,
        .shape = qn_topology_shape(topology),
    };
    if (list->index_size_B) {
        input.indices = list->index_address - list->index_address % sizeof(uint32_t);
        input.skipped = list->index_address % sizeof(uint32_t) / list->index_size_B;
        input.readable = MIN2(list->index_limit_B / list->index_size_B, UINT32_MAX - input.skipped);
        input.log2_index_B = util_logbase2(list->index_size_B);
        input.restarts = list->restart;
        input.restart_index = list->restart_index;
    }
    return input;
}

/* Pieces use two carries in turn. */
void qn_step_carry(struct qn_step *step, const struct qn_geometry_request *request)
{
    const struct qn_geometry_piece *piece = &request->piece;
    const size_t size_B = sizeof(struct qn_geometry_carry);
    if (!piece->is_partial)
        return;
    if (piece->number)
        step->values.step.old_carry = request->carries_address + piece->number % 2 * size_B;
    step->values.step.new_carry = request->carries_address + (piece->number + 1) % 2 * size_B;
}

void qn_step_begin(struct qn_step *step, struct qn_geometry_encoder *encoder,
                   const struct qn_geometry_request *request, const struct qn_geometry_list *input,
                   const struct qn_stage_info *reader)
{
    const struct qn_topology topology = {
        .primitive = input->primitive,
        .patch_size = input->patch_size,
        .first_vertex_provokes = request->first_vertex_provokes,
        .drops_adjacency = !reader || mesa_vertices_per_prim(reader->input_primitive) <= 3,
    };
    *step = (struct qn_step){
        .encoder = encoder,
        .input = *input,
        .topology = topology,
        .values.source = input->source,
        .values.step.from = describe_input(input, topology),
        .values.step.plan = qn_take_words(&encoder->kept, WORDS(struct qn_plan)),
        .values.step.old_carry = encoder->zeros_address,
        .values.step.new_carry = qn_take_words(&encoder->scratch, WORDS(struct qn_geometry_carry)),
        .values.step.first_instance = request->piece.first_instance,
        .values.step.invocations = 1,
    };
    step->most_primitives = qn_bounded_product(
        qn_count_primitives(&step->values.step.from.shape, input->most_positions),
        input->most_instances);
    /* What a later stage makes is numbered afresh in each piece. */
    if (!qn_list_has_own_ids(input))
        qn_step_carry(step, request);
}

void qn_step_run_kernel(const struct qn_step *step, const struct qn_own_kernel *kernel,
                        uint64_t grid_address)
{
    if (step->encoder->run_kernel)
        step->encoder->run_kernel(step->encoder->driver, kernel, &step->values, grid_address);
}

void qn_step_run_shader(struct qn_step *step, const struct qn_geometry_shader *shader,
                        struct qn_geometry_variant variant, uint64_t grid_address)
{
    if (step->encoder->run_shader)
        step->encoder->run_shader(step->encoder->driver, shader, &variant, &step->values,
                                  grid_address);
}

void qn_step_take_sums(struct qn_step *step, struct qn_room *room, uint64_t items)
{
    step->values.step.groups =
        qn_take_words(room, DIV_ROUND_UP(items, QN_GROUP_THREADS) * QN_GROUP_WORDS);
    step->values.step.offsets = qn_take_words(room, 2 * items);
}

struct qn_geometry_list qn_step_result(struct qn_step *step, enum mesa_prim primitive,
                                       uint64_t indices)
{
    step->values.step.result =
        qn_take_words(&step->encoder->kept, WORDS(struct qn_tessellated_draws));
    return (struct qn_geometry_list){
        .primitive = primitive,
        .patch_size = step->input.patch_size,
        .arguments_address = step->values.step.result,
        .most_positions = indices,
        .most_instances = 1,
        .index_size_B = sizeof(uint32_t),
        .index_address = step->values.step.indices,
        .index_limit_B = MAX2(indices, 1) * sizeof(uint32_t),
        .shader = step->input.shader,
        .source = step->values.source,
        .is_made = true,
    };
}
