/* Gathers output stores at the shader's end: the hardware takes each output once, outside control
 * flow. */
#include "driver/compiler/passes/passes.h"

/* What the last block stores needs no variable, which spares most shaders a round of optimisation.
 */
struct temporaries {
    nir_def *last_values[QN_OUTPUT_SLOTS][4];
    nir_variable *variables[QN_OUTPUT_SLOTS][4];
    uint8_t bases[QN_OUTPUT_SLOTS];
};

static unsigned output_slot(nir_intrinsic_instr *store)
{
    nir_io_semantics semantics = nir_intrinsic_io_semantics(store);

    if (semantics.dual_source_blend_index)
        return QN_OUTPUT_SECOND_COLOUR;
    return semantics.location + nir_src_as_uint(store->src[1]);
}

static bool store_to_temporaries(nir_builder *b, nir_intrinsic_instr *store, void *data)
{
    struct temporaries *temporaries = data;

    if (store->intrinsic != nir_intrinsic_store_output)
        return false;

    unsigned slot = output_slot(store);
    bool is_in_last_block = store->instr.block == nir_impl_last_block(b->impl);

    b->cursor = nir_instr_remove(&store->instr);
    temporaries->bases[slot] = nir_intrinsic_base(store);
    u_foreach_bit(i, nir_intrinsic_write_mask(store)) {
        unsigned component = nir_intrinsic_component(store) + i;
        nir_variable **variable = &temporaries->variables[slot][component];
        nir_def *value = nir_channel(b, store->src[0].ssa, i);

        if (is_in_last_block) {
            temporaries->last_values[slot][component] = value;
            continue;
        }
        if (!*variable)
            *variable = nir_local_variable_create(b->impl, glsl_uint_type(), NULL);
        nir_store_var(b, *variable, value, 1);
    }
    return true;
}

bool qn_nir_sink_outputs(nir_shader *nir)
{
    struct temporaries temporaries = {0};

    if (!nir_shader_intrinsics_pass(nir, store_to_temporaries, nir_metadata_control_flow,
                                    &temporaries))
        return false;

    nir_builder b = nir_builder_at(nir_after_impl(nir_shader_get_entrypoint(nir)));
    nir_def *offset = nir_imm_int(&b, 0);

    for (unsigned slot = 0; slot < QN_OUTPUT_SLOTS; slot++) {
        bool is_second = nir->info.stage == MESA_SHADER_FRAGMENT && slot == QN_OUTPUT_SECOND_COLOUR;
        nir_io_semantics semantics = {
            .location = is_second ? FRAG_RESULT_DATA0 : slot,
            .dual_source_blend_index = is_second,
            .num_slots = 1,
        };

        for (unsigned i = 0; i < 4; i++) {
            nir_def *value = temporaries.last_values[slot][i];

            if (!value && temporaries.variables[slot][i])
                value = nir_load_var(&b, temporaries.variables[slot][i]);
            if (value)
                nir_store_output(&b, value, offset, .base = temporaries.bases[slot], .component = i,
                                 .src_type = nir_type_uint32, .io_semantics = semantics);
        }
    }
    return true;
}

void qn_nir_take_outputs(nir_shader *nir, struct qn_outputs *outputs)
{
    *outputs = (struct qn_outputs){0};
    nir_foreach_instr_safe(instr, nir_impl_last_block(nir_shader_get_entrypoint(nir))) {
        if (instr->type != nir_instr_type_intrinsic)
            continue;

        nir_intrinsic_instr *store = nir_instr_as_intrinsic(instr);

        if (store->intrinsic == nir_intrinsic_store_output) {
            outputs->values[output_slot(store)][nir_intrinsic_component(store)] = store->src[0].ssa;
            nir_instr_remove(instr);
        }
    }
}
