/* Describes an application's shaders, and compiles them as kernels. */
#include "driver/geometry/lowering.h"
#include "nir_xfb_info.h"

static_assert(QN_DOMAIN_TRIANGLES == TESS_PRIMITIVE_TRIANGLES &&
                  QN_DOMAIN_QUADS == TESS_PRIMITIVE_QUADS &&
                  QN_DOMAIN_ISOLINES == TESS_PRIMITIVE_ISOLINES &&
                  QN_SPACING_EQUAL == TESS_SPACING_EQUAL &&
                  QN_SPACING_ODD == TESS_SPACING_FRACTIONAL_ODD &&
                  QN_SPACING_EVEN == TESS_SPACING_FRACTIONAL_EVEN,
              "the kernels number these as Mesa does");

/* Those that an instruction may name. */
static uint64_t slots_of(nir_intrinsic_instr *intr, unsigned first_slot)
{
    const nir_io_semantics io = nir_intrinsic_io_semantics(intr);
    if (io.location < first_slot)
        return 0;
    return nir_src_is_const(*nir_get_io_offset_src(intr))
               ? BITFIELD64_BIT(qn_varying_slot(intr) - first_slot)
               : BITFIELD64_MASK(io.num_slots) << (io.location - first_slot);
}

static void note_intrinsic(struct qn_stage_info *info, gl_shader_stage stage,
                           nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_per_vertex_input:
        info->input_slots |= slots_of(intr, 0);
        break;
    case nir_intrinsic_load_per_vertex_output:
    case nir_intrinsic_store_per_vertex_output:
        info->output_slots |= slots_of(intr, 0);
        break;
    case nir_intrinsic_load_output:
    case nir_intrinsic_store_output:
        if (stage == MESA_SHADER_TESS_CTRL)
            info->patch_slots |= slots_of(intr, VARYING_SLOT_PATCH0);
        else
            info->output_slots |= slots_of(intr, 0);
        break;
    case nir_intrinsic_emit_vertex:
        info->streams |= BITFIELD_BIT(nir_intrinsic_stream_id(intr));
        break;
    default:
        break;
    }
}

static void describe_modes(struct qn_stage_info *info, const shader_info *declared)
{
    if (declared->stage == MESA_SHADER_GEOMETRY) {
        info->output_slots |= VARYING_BIT_POS; /* so that a record is never empty */
        info->max_vertices = declared->gs.vertices_out;
        info->invocations = MAX2(declared->gs.invocations, 1);
        info->input_primitive = declared->gs.input_primitive;
        info->output_primitive = declared->gs.output_primitive;
    } else if (declared->stage != MESA_SHADER_VERTEX) {
        info->max_vertices = declared->tess.tcs_vertices_out;
        info->domain = declared->tess._primitive_mode;
        info->spacing = declared->tess.spacing;
        info->is_anticlockwise = declared->tess.ccw;
        info->makes_points = declared->tess.point_mode;
    }
}

struct qn_stage_info qn_describe_stage(const nir_shader *nir)
{
    struct qn_stage_info info;
    memset(&info, 0, sizeof(info));
    if (nir->info.stage >= MESA_SHADER_FRAGMENT)
        return info;

    describe_modes(&info, &nir->info);
    nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
        nir_foreach_instr(instr, block) {
            if (instr->type == nir_instr_type_intrinsic)
                note_intrinsic(&info, nir->info.stage, nir_instr_as_intrinsic(instr));
        }
    }
    u_foreach_bit(i, nir->xfb_info ? nir->xfb_info->buffers_written : 0) {
        info.xfb_strides_B[i] = nir->xfb_info->buffers[i].stride;
        info.xfb_streams[i] = nir->xfb_info->buffer_to_stream[i];
    }
    return info;
}

struct qn_shader *qn_compile_geometry(const nir_shader *source, const struct qn_geometry_key *key,
                                      struct qn_compile_error *error)
{
    nir_shader *nir = nir_shader_clone(NULL, source), *library = qn_open_stage_library();
    if (nir->info.stage == MESA_SHADER_VERTEX)
        qn_lower_vertex_to_kernel(nir, library, key);
    else if (nir->info.stage == MESA_SHADER_TESS_CTRL)
        qn_lower_control_to_kernel(nir, library);
    else
        qn_lower_geometry_to_kernel(nir, library);
    ralloc_free(library);

    qn_relabel_shader(nir, MESA_SHADER_COMPUTE);
    nir->info.workgroup_size[0] = QN_GROUP_THREADS;
    nir->info.workgroup_size[1] = nir->info.workgroup_size[2] = 1;
    nir->xfb_info = NULL;
    qn_finish_calls(nir);

    const struct qn_compute_key compute = {.emulates_edges = key->emulates_edges};
    struct qn_shader *shader = qn_compile_compute(nir, &compute, error);
    ralloc_free(nir);
    return shader;
}
