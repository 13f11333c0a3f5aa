/* Selects system values, uniforms, textures, and stage inputs and outputs.
 * An instruction that reads publication words takes them as plain sources until publish.c. */
#include "driver/compiler/backend/hw_ops.h"
#include "driver/compiler/backend/select.h"
#include "hw/images.h"

static struct qn_ref source(struct qn_selector *s, nir_intrinsic_instr *intr, unsigned i)
{
    return qn_words(s, intr->src[i].ssa)[0];
}

static struct qn_ir_instr *build_result(struct qn_selector *s, nir_intrinsic_instr *intr,
                                        enum qn_op op, unsigned src_count)
{
    struct qn_ir_instr *instr = qn_build(s->at, op, intr->def.num_components, src_count, NULL);

    for (unsigned i = 0; i < src_count; i++)
        qn_set_src(&instr->src[i], source(s, intr, i));
    qn_bind_results(s, &intr->def, 0, instr);
    return instr;
}

/* An instruction whose first operand is `count` words, of which those in `mask` are written. */
static struct qn_ir_instr *build_consumer(struct qn_selector *s, enum qn_op op, unsigned dest_count,
                                          const struct qn_ref *words, unsigned count, unsigned mask)
{
    unsigned other_operands = qn_op_info(op)->num_srcs - 1;
    struct qn_ir_instr *instr = qn_build(s->at, op, dest_count, count + other_operands, NULL);

    for (unsigned i = 0; i < count; i++) {
        instr->src[i] = mask & 1u << i ? words[i] : (struct qn_ref){0};
        instr->src[i].operand = QN_SRC_PARAMS;
    }
    for (unsigned i = 0; i < other_operands; i++)
        instr->src[count + i].operand = (uint8_t)(i + 1);
    return instr;
}

/* System values ------------------------------------------------------------------------------- */

static struct qn_ref read_special(struct qn_cursor at, enum qn_sr sr, enum qn_part part)
{
    struct qn_ir_instr *instr = qn_build(at, QN_OP_GETSR, 1, 0, NULL);
    struct qn_ref value = instr->dest[0];

    instr->hw.sr = sr;
    instr->dest[0].part = (uint8_t)part;
    return value;
}

static void read_specials(struct qn_selector *s, nir_def *def, enum qn_sr first, enum qn_part part)
{
    for (unsigned c = 0; c < def->num_components; c++)
        qn_words(s, def)[c] = read_special(s->at, (enum qn_sr)(first + c), part);
}

static bool select_system_value(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    static const struct {
        nir_intrinsic_op intrinsic;
        enum qn_sr sr;
        enum qn_part part;
    } values[] = {
        {nir_intrinsic_load_vertex_id, QN_SR_VERTEX_ID, QN_WHOLE},
        {nir_intrinsic_load_instance_id, QN_SR_INSTANCE_ID, QN_WHOLE},
        {nir_intrinsic_load_layer_id, QN_SR_LAYER, QN_WHOLE},
        {nir_intrinsic_load_back_facing_quince, QN_SR_BACK_FACING, QN_WHOLE},
        {nir_intrinsic_load_pixel_quince, QN_SR_GLOBAL_X, QN_WHOLE},
        {nir_intrinsic_load_workgroup_id, QN_SR_GROUP_X, QN_WHOLE},
        {nir_intrinsic_load_global_invocation_id, QN_SR_GLOBAL_X, QN_WHOLE},
        {nir_intrinsic_load_workgroup_size, QN_SR_GROUP_SIZE_X, QN_LOW_HALF},
        {nir_intrinsic_load_local_invocation_id, QN_SR_LOCAL_X, QN_LOW_HALF},
        {nir_intrinsic_load_local_invocation_index, QN_SR_LOCAL_INDEX, QN_LOW_HALF},
        {nir_intrinsic_load_subgroup_invocation, QN_SR_LANE, QN_LOW_HALF},
        {nir_intrinsic_load_subgroup_id, QN_SR_SIMD_GROUP, QN_LOW_HALF},
    };

    for (unsigned i = 0; i < ARRAY_SIZE(values); i++) {
        if (values[i].intrinsic != intr->intrinsic)
            continue;
        read_specials(s, &intr->def, values[i].sr, values[i].part);
        if (intr->def.bit_size == 1) {
            struct qn_ref *word = qn_words(s, &intr->def);

            *word = qn_select_compare(s, QN_CC_IEQ, *word, qn_const(0), qn_const(0), qn_const(1));
        }
        return true;
    }
    return false;
}

/* Uniforms ------------------------------------------------------------------------------------ */

static void select_uniform(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    bool is_load = intr->intrinsic == nir_intrinsic_load_preamble;
    nir_def *def = is_load ? &intr->def : intr->src[0].ssa;
    unsigned first = (unsigned)nir_intrinsic_base(intr);
    unsigned count = def->num_components * (def->bit_size == 64 ? 2 : 1);
    struct qn_ref *words = qn_words(s, def);

    if (first + count > QN_NUM_UNIFORMS)
        qn_ir_fail(s->ir, "uniform word %u does not exist", first + count - 1);
    if (!is_load && s->ir->kind != QN_ISA_PROGRAM_LAUNCH)
        qn_ir_fail(s->ir, "only a preamble can write uniforms");
    for (unsigned i = 0; i < count; i++) {
        struct qn_ref uniform = qn_ref_to(QN_FILE_UNIFORM, first + i);

        if (is_load)
            words[i] = uniform;
        else
            qn_build_to(s->at, QN_OP_IADD, uniform, 2, (struct qn_ref[]){words[i], qn_const(0)});
    }
}

/* Fragment inputs ----------------------------------------------------------------------------- */

static void select_cube(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    static const enum qn_cube_result results[] = {QN_CUBE_S, QN_CUBE_T, QN_CUBE_MAJOR};

    for (unsigned c = 0; c < ARRAY_SIZE(results); c++) {
        struct qn_ir_instr *instr =
            QN_BUILD(s->at, QN_OP_CUBE, results[c] == QN_CUBE_MAJOR ? 2 : 1, source(s, intr, 0),
                     source(s, intr, 1), source(s, intr, 2));

        instr->hw.cube = results[c];
        qn_bind_results(s, &intr->def, c, instr);
    }
}

static bool select_input(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    enum qn_op op = QN_OP_ITER;

    switch (intr->intrinsic) {
    case nir_intrinsic_cube_quince:
        select_cube(s, intr);
        return true;
    case nir_intrinsic_load_coverage_quince:
        /* It is read once, at entry, before any kill can change it. */
        if (s->coverage.file == QN_FILE_NONE)
            s->coverage =
                read_special(qn_after_phis(s->ir, s->blocks[0]), QN_SR_COVERAGE, QN_WHOLE);
        qn_words(s, &intr->def)[0] = s->coverage;
        return true;
    case nir_intrinsic_is_helper_invocation:
        qn_words(s, &intr->def)[0] =
            qn_select_compare(s, QN_CC_IEQ, read_special(s->at, QN_SR_HELPER, QN_LOW_HALF),
                              qn_const(0), qn_const(1), qn_const(0));
        return true;
    case nir_intrinsic_centroid_position_quince:
    case nir_intrinsic_sample_position_quince:
        build_result(s, intr, QN_OP_IPOS, 1)->hw.at_sample =
            intr->intrinsic == nir_intrinsic_sample_position_quince;
        return true;
    case nir_intrinsic_interpolate_quince:
    case nir_intrinsic_interpolate_at_quince:
        break;
    case nir_intrinsic_project_quince:
        op = QN_OP_FMULPROJ;
        break;
    case nir_intrinsic_load_coefficient_quince:
        op = QN_OP_LDCF;
        break;
    default:
        return false;
    }
    build_result(s, intr, op, nir_intrinsic_infos[intr->intrinsic].num_srcs)->hw.coefficient =
        (uint16_t)nir_intrinsic_base(intr);
    return true;
}

/* Textures ------------------------------------------------------------------------------------ */

static unsigned texture_channels(const nir_tex_instr *tex)
{
    if (tex->op == nir_texop_tg4)
        return tex->is_shadow ? 1 : 1u << tex->component;
    if (tex->is_shadow && tex->op != nir_texop_lod)
        return 1;
    return nir_def_components_read(&tex->def) & BITFIELD_MASK(QN_MAX_DESTS);
}

static void bind_texels(struct qn_selector *s, nir_tex_instr *tex, const struct qn_ir_instr *instr)
{
    struct qn_ref *texels = qn_words(s, &tex->def);
    bool replicated = tex->is_shadow && !instr->hw.gather && !instr->hw.query;
    unsigned written = instr->hw.gather ? BITFIELD_MASK(QN_MAX_DESTS) : instr->hw.channels;

    for (unsigned c = 0, next = 0; c < tex->def.num_components; c++) {
        if (replicated)
            texels[c] = instr->dest[0];
        else if (written & 1u << c)
            texels[c] = instr->dest[next++];
    }
}

static struct qn_ref in_register(struct qn_selector *s, struct qn_ref ref)
{
    return ref.file == QN_FILE_GPR ? ref : QN_VALUE(s, QN_OP_MOV, ref);
}

/* The instruction has room for small constant slots. A sampler in a register needs the texture in
 * one too. */
static void select_slots(struct qn_selector *s, const struct qn_ref given[2],
                         struct qn_ref slots[2])
{
    bool sampler_fits = given[1].file == QN_FILE_IMM && given[1].value < QN_HW_MAX_SAMPLERS;
    bool texture_fits = given[0].file == QN_FILE_IMM && given[0].value < QN_HW_MAX_TEXTURES;

    slots[0] = texture_fits && sampler_fits ? given[0] : in_register(s, given[0]);
    slots[1] = sampler_fits ? given[1] : in_register(s, given[1]);
}

void qn_select_texture(struct qn_selector *s, nir_tex_instr *tex)
{
    union qn_texture_flags flags = {.packed = tex->backend_flags};
    const struct qn_tex_mode_info *mode = qn_tex_mode_info((enum qn_tex_mode)flags.mode);
    unsigned channels = texture_channels(tex);
    bool gather = tex->op == nir_texop_tg4;

    if (tex->num_srcs != 2 || tex->src[0].src_type != nir_tex_src_backend1 || !mode ||
        !mode->words || util_last_bit(mode->read_mask) > flags.word_count) {
        qn_ir_fail(s->ir, "a texture operation lacks the parameter words of a known mode");
        return;
    }
    if (!channels)
        return;

    struct qn_ref slots[2];

    select_slots(s, qn_words(s, tex->src[1].src.ssa), slots);

    struct qn_ir_instr *instr =
        build_consumer(s, QN_OP_TEX, gather ? QN_MAX_DESTS : util_bitcount(channels),
                       qn_words(s, tex->src[0].src.ssa), mode->words, mode->read_mask);

    qn_set_src(&instr->src[mode->words], slots[0]);
    qn_set_src(&instr->src[mode->words + 1], slots[1]);
    instr->hw.tex_mode = mode->mode;
    instr->hw.channels = (uint8_t)channels;
    instr->hw.gather = gather;
    instr->hw.query = tex->op == nir_texop_lod;
    instr->hw.texel_offset[0] = (int8_t)flags.offset_x;
    instr->hw.texel_offset[1] = (int8_t)flags.offset_y;
    instr->hw.texel_offset[2] = (int8_t)flags.offset_z;
    bind_texels(s, tex, instr);
}

/* Outputs ------------------------------------------------------------------------------------- */

static void select_export(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    union qn_export_flags flags = {.packed = nir_intrinsic_flags(intr)};
    const unsigned words = 4;
    struct qn_ir_instr *instr =
        build_consumer(s, QN_OP_BLKST, 0, qn_words(s, intr->src[0].ssa), words,
                       BITFIELD_MASK(flags.mode == QN_BLKST_2D ? words - 1 : words));

    qn_set_src(&instr->src[words], qn_const(nir_intrinsic_base(intr)));
    instr->hw.blkst_mode = (enum qn_blkst_mode)flags.mode;
    instr->hw.blkst_format = (enum qn_blkst_format)flags.format;
    s->ir->kind = QN_ISA_PROGRAM_END_OF_TILE;
}

static void select_test(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    unsigned outputs = nir_intrinsic_flags(intr);
    struct qn_ref words[2] = {source(s, intr, 0), source(s, intr, 1)};
    bool depth = outputs & QN_WRITES_DEPTH;

    if (!outputs) {
        QN_BUILD(s->at, QN_OP_COV, 0, words[0])->runs_tests = true;
        return;
    }

    struct qn_ir_instr *instr = build_consumer(s, QN_OP_ZS, 0, words, 2, BITFIELD_MASK(1 + depth));

    instr->runs_tests = true;
    if (!depth)
        instr->hw.zs_mode = QN_ZS_STENCIL;
    else
        instr->hw.zs_mode = outputs & QN_WRITES_STENCIL ? QN_ZS_BOTH : QN_ZS_DEPTH;
}

static bool select_output(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    struct qn_ir_instr *instr;

    switch (intr->intrinsic) {
    case nir_intrinsic_store_output_word_quince:
        if (s->mask_depth)
            qn_ir_fail(s->ir, "a vertex output is written inside control flow");
        instr = QN_BUILD(s->at, QN_OP_VARY, 0, source(s, intr, 0));
        instr->hw.output = (uint8_t)nir_intrinsic_base(intr);
        return true;
    case nir_intrinsic_load_tile_quince:
        instr = build_result(s, intr, QN_OP_TLD, 1);
        instr->src[0].part = QN_LOW_HALF;
        instr->hw.tile_word = (uint8_t)nir_intrinsic_base(intr);
        return true;
    case nir_intrinsic_store_tile_quince:
        instr = QN_BUILD(s->at, QN_OP_TST, 0, source(s, intr, 0),
                         qn_part_of(source(s, intr, 1), QN_LOW_HALF));
        instr->hw.tile_word = (uint8_t)nir_intrinsic_base(intr);
        return true;
    case nir_intrinsic_end_invocation_interlock:
        qn_build(s->at, QN_OP_FENCE, 0, 0, NULL)->hw.fence = QN_FENCE_INTERLOCK;
        return true;
    case nir_intrinsic_export_tile_quince:
        select_export(s, intr);
        return true;
    case nir_intrinsic_kill_samples_quince:
        QN_BUILD(s->at, QN_OP_COV, 0, source(s, intr, 0));
        return true;
    case nir_intrinsic_test_samples_quince:
        select_test(s, intr);
        return true;
    default:
        return false;
    }
}

void qn_select_intrinsic(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    if (intr->intrinsic == nir_intrinsic_load_preamble ||
        intr->intrinsic == nir_intrinsic_store_preamble) {
        select_uniform(s, intr);
    } else if (!qn_select_memory(s, intr) && !select_input(s, intr) &&
               !qn_select_passed_word(s, intr) && !select_output(s, intr) &&
               !qn_select_between_lanes(s, intr) && !select_system_value(s, intr)) {
        qn_ir_fail(s->ir, "the intrinsic %s is not supported",
                   nir_intrinsic_infos[intr->intrinsic].name);
    }
}
