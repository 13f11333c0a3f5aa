/* Lowers the reading of special registers. Each function gives 0 for one that its stage lacks. */
#include "sim/shader/lower.h"

#define INPUT(op, base, type, member, index)                                                       \
    qn_lower_input(l, QN_IR_##op, QN_BASE_##base,                                                  \
                   offsetof(struct type, member) +                                                 \
                       (size_t)(index) *                                                           \
                           (QN_IR_##op == QN_IR_LOAD ? sizeof(union qn_lanes) : sizeof(uint32_t)))

/* Whether a register is one of `count` from `first`, and if so, which. */
static bool is_axis(enum qn_sr sr, enum qn_sr first, unsigned count, unsigned *axis)
{
    *axis = sr - first;
    return *axis < count;
}

static qn_value compute_value(struct qn_sim_lowering *l, enum qn_sr sr)
{
    unsigned axis;
    if (is_axis(sr, QN_SR_GROUP_SIZE_X, 3, &axis) || is_axis(sr, QN_SR_DISPATCH_SIZE_X, 3, &axis))
        return INPUT(LOAD_WORD, GROUP, qn_compute_group, size, axis);
    if (is_axis(sr, QN_SR_GROUP_X, 3, &axis))
        return INPUT(LOAD_WORD, GROUP, qn_compute_group, id, axis);
    if (is_axis(sr, QN_SR_LOCAL_X, 3, &axis))
        return INPUT(LOAD, GROUP, qn_compute_group, local, axis);
    if (is_axis(sr, QN_SR_GLOBAL_X, 3, &axis))
        return OP2(ADD, INPUT(LOAD, GROUP, qn_compute_group, local, axis),
                   INPUT(LOAD_WORD, GROUP, qn_compute_group, origin, axis));
    if (sr == QN_SR_LOCAL_INDEX)
        return INPUT(LOAD, GROUP, qn_compute_group, local_index, 0);
    return sr == QN_SR_SIMD_GROUP ? INPUT(LOAD_WORD, GROUP, qn_compute_group, simd_group, 0) : 0;
}

static qn_value vertex_value(struct qn_sim_lowering *l, enum qn_sr sr)
{
    switch (sr) {
    case QN_SR_VERTEX_ID:
        return INPUT(LOAD, GROUP, qn_vertex_group, vertex_id, 0);
    case QN_SR_INSTANCE_ID:
        return INPUT(LOAD, GROUP, qn_vertex_group, instance_id, 0);
    case QN_SR_BASE_VERTEX:
        return INPUT(LOAD_WORD, GROUP, qn_vertex_group, base_vertex, 0);
    case QN_SR_BASE_INSTANCE:
        return INPUT(LOAD_WORD, GROUP, qn_vertex_group, base_instance, 0);
    default:
        return 0;
    }
}

/* Bits 4-7 are a second mask of unknown meaning, here a copy of the first. Apple's code reads the
 * coverage again after a kill, and a recorded result shows the killed samples gone from it. */
static qn_value coverage(struct qn_sim_lowering *l)
{
    qn_value value = INT(0);
    for (unsigned sample = 0; sample < l->program->use.samples; sample++) {
        qn_value covered = INPUT(LOAD_MASK, GROUP, qn_fragment_group, covered, sample);
        qn_value bits = INT((1u | 1u << QN_MAX_SAMPLES) << sample);
        value =
            OP2(OR, value, OP3(SELECT, qn_lower_without_killed(l, covered, sample), bits, INT(0)));
    }
    return value;
}

/* The samples that are covered, and have neither been killed nor failed the tests so far. */
static qn_value live_samples(struct qn_sim_lowering *l)
{
    qn_value value = INT(0);
    for (unsigned sample = 0; sample < l->program->use.samples; sample++) {
        const size_t sample_B = sample * sizeof(uint32_t);
        qn_value writable = qn_lower_load(l, QN_IR_LOAD_MASK, QN_BASE_GROUP,
                                          offsetof(struct qn_fragment_group, writable) + sample_B);
        qn_value live = qn_lower_without_killed(l, writable, sample);
        value = OP2(OR, value, OP3(SELECT, live, INT(1u << sample), INT(0)));
    }
    return value;
}

static qn_value tile_value(struct qn_sim_lowering *l, enum qn_sr sr)
{
    unsigned axis;
    qn_value value = 0;
    bool is_fragment = l->program->use.kind == QN_ISA_PROGRAM_FRAGMENT;
    if (sr == QN_SR_LAYER)
        value = INPUT(LOAD_WORD, TILE, qn_shader_tile, layer, 0);
    else if (!is_fragment && is_axis(sr, QN_SR_GROUP_X, 2, &axis))
        value = INPUT(LOAD_WORD, TILE, qn_shader_tile, column, axis);
    else if (is_fragment && is_axis(sr, QN_SR_GLOBAL_X, 2, &axis))
        value =
            OP2(ADD, qn_lower_pixel(l, axis), INPUT(LOAD_WORD, TILE, qn_shader_tile, x_px, axis));
    l->program->info.reads_position |= value != 0;
    return value;
}

static qn_value fragment_value(struct qn_sim_lowering *l, enum qn_sr sr)
{
    if (sr == QN_SR_COVERAGE)
        return coverage(l);
    if (sr == QN_SR_HELPER)
        return live_samples(l);
    if (sr == QN_SR_BACK_FACING)
        return OP3(SELECT, INPUT(LOAD_MASK, GROUP, qn_fragment_group, back_facing, 0), INT(1),
                   INT(0));
    return tile_value(l, sr);
}

static qn_value system_value(struct qn_sim_lowering *l, enum qn_sr sr)
{
    if (sr == QN_SR_LANE)
        return qn_lower_lane(l);
    switch (l->program->use.kind) {
    case QN_ISA_PROGRAM_COMPUTE:
        return compute_value(l, sr);
    case QN_ISA_PROGRAM_VERTEX:
        return vertex_value(l, sr);
    case QN_ISA_PROGRAM_FRAGMENT:
        return fragment_value(l, sr);
    case QN_ISA_PROGRAM_END_OF_TILE:
        return tile_value(l, sr);
    default:
        return 0;
    }
}

bool qn_lower_system_value(struct qn_sim_lowering *l)
{
    enum qn_sr sr = l->instr->sr;
    if (l->instr->op != QN_OP_GETSR)
        return false;
    if (sr == QN_SR_ACTIVE_RANK || sr == QN_SR_ACTIVE_COUNT) {
        qn_lower_by_call(l, QN_CALL_SUBGROUP);
        return true;
    }
    qn_value value = system_value(l, sr);
    if (value)
        qn_lower_write(l, &l->instr->dst, 0, value);
    else if (!l->builder.failed)
        qn_lower_refuse(l, "wrong-stage", "what this special register holds here is not known");
    return true;
}
