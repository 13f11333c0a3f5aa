/* Writes coefficient tables. */
#include "driver/commands/coefficients.h"

#define MAX_BINDING_WORDS 4u
#define SLOT_INVERSE_W 0
#define SLOT_DEPTH 1

struct table {
    uint32_t *bindings;
    unsigned binding_count, register_count;
};

static void bind(struct table *table, enum qn_hw_coefficient_source source,
                 enum qn_hw_shade_model model, unsigned first_slot, unsigned words)
{
    for (unsigned done = 0; done < words; done += MAX_BINDING_WORDS) {
        const struct qn_hw_coefficient_binding binding = {
            .components = MIN2(words - done, MAX_BINDING_WORDS),
            .model = model,
            .source = source,
            .first_slot = first_slot + done,
            .first_register = table->register_count,
        };
        qn_hw_coefficient_binding_pack(&table->bindings[table->binding_count++], &binding);
        table->register_count += binding.components;
    }
}

unsigned qn_coefficients_pack(uint32_t out[QN_MAX_COEFFICIENT_WORDS],
                              const struct qn_fragment_inputs *inputs, bool first_vertex_provokes)
{
    const enum qn_hw_coefficient_source varying = QN_HW_COEFFICIENT_SOURCE_VARYING;
    const enum qn_hw_shade_model linear = QN_HW_SHADE_MODEL_LINEAR;
    const enum qn_hw_shade_model flat =
        first_vertex_provokes ? QN_HW_SHADE_MODEL_FLAT_VERTEX_0 : QN_HW_SHADE_MODEL_FLAT_VERTEX_2;
    const unsigned smooth_slot = SLOT_DEPTH + inputs->reads_depth;
    const unsigned flat_slot = smooth_slot + inputs->smooth_words;
    struct table table = {.bindings = out + QN_HW_COEFFICIENT_HEADER_WORDS};

    assert(qn_varying_words(inputs) <= QN_HW_MAX_VARYING_WORDS);
    bind(&table, varying, linear, SLOT_INVERSE_W, 1);
    bind(&table, varying, QN_HW_SHADE_MODEL_PERSPECTIVE, smooth_slot, inputs->smooth_words);
    bind(&table, varying, flat, flat_slot, inputs->flat_words);
    bind(&table, varying, linear, flat_slot + inputs->flat_words, inputs->linear_words);
    if (inputs->reads_primitive_id)
        bind(&table, QN_HW_COEFFICIENT_SOURCE_PRIMITIVE_ID, QN_HW_SHADE_MODEL_FLAT_VERTEX_0, 0, 1);
    if (inputs->reads_depth)
        bind(&table, QN_HW_COEFFICIENT_SOURCE_FRAGMENT_Z, linear, SLOT_DEPTH, 1);
    if (inputs->reads_point_coord)
        bind(&table, QN_HW_COEFFICIENT_SOURCE_POINT_COORDINATE, linear, 0, 2);

    qn_hw_coefficient_header_pack(out, &(struct qn_hw_coefficient_header){
                                           .slots = table.register_count,
                                           .registers = table.register_count,
                                       });
    return table.binding_count;
}
