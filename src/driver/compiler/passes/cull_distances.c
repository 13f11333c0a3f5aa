/*
 * The hardware has clip distances but none that cull, so each of those clips instead.
 *
 * A vertex outside gets a distance that is only just negative, and any other a distance of 1. A
 * primitive that is outside at every vertex is then clipped away. Of any other, less is cut off
 * than a float can tell. A fragment shader reads the true distances from slots of their own.
 */
#include "driver/compiler/passes/passes.h"

#define BARELY_OUTSIDE (-0x1p-100f)

/* Both arrays are in the slots of the first, and each access has one component. */
static int cull_index(const shader_info *info, nir_intrinsic_instr *access)
{
    const unsigned slot = nir_intrinsic_io_semantics(access).location +
                          nir_src_as_uint(*nir_get_io_offset_src(access));

    if (slot != VARYING_SLOT_CLIP_DIST0 && slot != VARYING_SLOT_CLIP_DIST1)
        return -1;
    return (int)(4 * (slot - VARYING_SLOT_CLIP_DIST0) + nir_intrinsic_component(access)) -
           info->clip_distance_array_size;
}

static void move_to_own_slot(nir_builder *b, nir_intrinsic_instr *access, unsigned index)
{
    nir_io_semantics semantics = nir_intrinsic_io_semantics(access);

    semantics.location = VARYING_SLOT_CULL_DIST0 + index / 4;
    semantics.num_slots = 1;
    nir_intrinsic_set_io_semantics(access, semantics);
    nir_intrinsic_set_component(access, index % 4);
    nir_src_rewrite(nir_get_io_offset_src(access), nir_imm_int(b, 0));
}

static bool lower_read(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    const bool is_input = intr->intrinsic == nir_intrinsic_load_input ||
                          intr->intrinsic == nir_intrinsic_load_interpolated_input;
    const int index = is_input ? cull_index(&b->shader->info, intr) : -1;

    if (index < 0)
        return false;
    b->cursor = nir_before_instr(&intr->instr);
    move_to_own_slot(b, intr, index);
    return true;
}

bool qn_nir_read_cull_distances(nir_shader *nir)
{
    const bool has_split = nir_lower_io_to_scalar(nir, nir_var_shader_in, NULL, NULL);

    return nir_shader_intrinsics_pass(nir, lower_read, nir_metadata_control_flow, NULL) ||
           has_split;
}

void qn_convert_cull_distances(nir_builder *b, struct qn_outputs *outputs)
{
    const shader_info *info = &b->shader->info;

    for (unsigned i = 0; i < info->cull_distance_array_size; i++) {
        const unsigned index = info->clip_distance_array_size + i;
        nir_def **distance = &outputs->values[VARYING_SLOT_CLIP_DIST0 + index / 4][index % 4];

        if (!*distance)
            continue;
        outputs->values[VARYING_SLOT_CULL_DIST0 + i / 4][i % 4] = *distance;
        *distance = nir_bcsel(b, nir_flt_imm(b, *distance, 0), nir_imm_float(b, BARELY_OUTSIDE),
                              nir_imm_float(b, 1));
    }
}
