/* Lowers vertex outputs, interpolation and access to the tile. */
#include "sim/shader/lower.h"

#define COEFFICIENT(member) coefficient_word(l, offsetof(struct qn_coefficient, member) / 4)

qn_value qn_lower_pixel(struct qn_sim_lowering *l, unsigned axis)
{
    size_t offset_B = offsetof(struct qn_exec, quad_x_px) + axis * sizeof(uint64_t);
    qn_value corner = qn_lower_input(l, QN_IR_LOAD_QUADS, QN_BASE_EXEC, offset_B);
    l->program->needs_pixel = true;
    return OP2(OR, corner, OP2(AND, OP2(SHR, qn_lower_lane(l), INT(axis)), INT(1)));
}

qn_value qn_lower_without_killed(struct qn_sim_lowering *l, qn_value lanes, unsigned sample)
{
    size_t offset_B = offsetof(struct qn_exec, killed) + sample * sizeof(uint32_t);
    if (!l->program->needs.tests_samples)
        return lanes;
    return OP2(AND, lanes, NOT(qn_lower_load(l, QN_IR_LOAD_MASK, QN_BASE_EXEC, offset_B)));
}

static qn_value coefficient_word(struct qn_sim_lowering *l, unsigned word)
{
    uint32_t index = l->instr->coefficient * sizeof(struct qn_coefficient) / 4 + word;
    return qn_ir_share(&l->builder, (struct qn_sim_node){.op = QN_IR_COEFFICIENT, .imm = index});
}

/* A position is two FP16 distances from the pixel's corner. */
static qn_value sample_point(struct qn_sim_lowering *l, unsigned axis)
{
    qn_value within = FLOAT(0.5f);
    if (l->instr->src[0].file != QN_FILE_NONE)
        within = OP1(H2F, OP2(SHR, qn_lower_read_int(l, 0), INT(16 * axis)));
    return OP2(FADD, OP1(I2F, qn_lower_pixel(l, axis)), within);
}

static qn_value interpolate(struct qn_sim_lowering *l)
{
    qn_value row = OP3(FMA, COEFFICIENT(b), sample_point(l, 1), COEFFICIENT(c));
    return OP3(FMA, COEFFICIENT(a), sample_point(l, 0), row);
}

static qn_value project(struct qn_sim_lowering *l)
{
    qn_value value = qn_lower_read_float(l, 0),
             product = OP2(FMUL, value, qn_lower_read_float(l, 1));
    return OP3(SELECT, OP2(EQ, COEFFICIENT(constant), INT(0)), product, value);
}

static qn_value names_sample(struct qn_sim_lowering *l, qn_value mask, unsigned sample)
{
    return NOT(OP2(EQ, OP2(AND, mask, INT(1u << sample)), INT(0)));
}

static uint32_t plane(const struct qn_sim_lowering *l, unsigned word, unsigned sample)
{
    return (l->instr->tile_word + word) * l->program->use.samples + sample;
}

/* A mask that names no existing sample gives 0. */
static void lower_tile_load(struct qn_sim_lowering *l)
{
    qn_value mask = qn_lower_read_int(l, 0);
    qn_value several = NOT(OP2(EQ, OP2(AND, mask, OP2(SUB, mask, INT(1))), INT(0)));
    if (__builtin_popcount(NODE(mask).possible) > 1)
        qn_lower_check(l, several, QN_CALL_BAD_SAMPLE_MASK);
    if (l->instr->src[1].file != QN_FILE_NONE) {
        qn_lower_by_call(l, QN_CALL_READ_TILE);
        return;
    }

    for (unsigned word = 0; word < qn_tile_words_moved(l->instr); word++) {
        qn_value value = INT(0);
        for (unsigned sample = 0; sample < l->program->use.samples; sample++) {
            struct qn_sim_node load = {.op = QN_IR_TILE_LOAD, .imm = plane(l, word, sample)};
            value =
                OP3(SELECT, names_sample(l, mask, sample), qn_ir_append(&l->builder, load), value);
        }
        qn_lower_write(l, &l->instr->dst, word, value);
    }
}

static void lower_tile_store(struct qn_sim_lowering *l)
{
    qn_value mask = qn_lower_read_int(l, 1);
    for (unsigned sample = 0; sample < l->program->use.samples; sample++) {
        size_t sample_B = sample * sizeof(uint32_t);
        qn_value lanes = names_sample(l, mask, sample);
        if (!NODE(lanes).possible)
            continue;
        if (l->program->needs.tests_samples) {
            qn_value untested = qn_lower_load(l, QN_IR_LOAD_MASK, QN_BASE_EXEC,
                                              offsetof(struct qn_exec, untested) + sample_B);
            qn_lower_check(l, OP2(AND, lanes, untested), QN_CALL_UNTESTED_SAMPLE);
        }

        /* A mask in a register reaches killed samples too. Apple's constant one does not. */
        if (l->instr->src[1].file == QN_FILE_IMM)
            lanes = qn_lower_without_killed(l, lanes, sample);

        /* Lanes that were not launched have nothing writable. */
        if (qn_flow_is_divergent(&l->flow, l->index))
            lanes = OP2(AND, lanes, qn_lower_active(l));
        qn_value writable = qn_lower_load(l, QN_IR_LOAD_MASK, QN_BASE_GROUP,
                                          offsetof(struct qn_fragment_group, writable) + sample_B);
        for (unsigned word = 0; word < qn_tile_words_moved(l->instr); word++) {
            qn_value value = qn_lower_read(l, &l->instr->src[0], word);
            qn_ir_append(&l->builder,
                         (struct qn_sim_node){.op = QN_IR_TILE_STORE,
                                              .src = {value, OP2(AND, lanes, writable)},
                                              .imm = plane(l, word, sample)});
        }
    }
}

/* ---- Kills ---- */

static bool reads_quad(const struct qn_instr *instr)
{
    if (instr->op == QN_OP_SHUFFLE || instr->op == QN_OP_REDUCE)
        return instr->quad;
    return instr->op == QN_OP_DDX || instr->op == QN_OP_DDY ||
           (instr->op == QN_OP_TEX && qn_tex_uses_quads(instr));
}

uint32_t qn_first_after_kill(const struct qn_isa_program *code)
{
    uint32_t first = 0;
    while (first < code->count && code->instrs[first].op != QN_OP_COV &&
           code->instrs[first].op != QN_OP_ZS)
        first++;
    for (uint32_t i = code->count; i-- > first;) {
        if (code->instrs[i].op == QN_OP_RET)
            return 0;
        if (qn_op_is_jump(code->instrs[i].op))
            first = QN_MIN(first, code->targets[i]);
    }
    return first;
}

void qn_lower_quad_check(struct qn_sim_lowering *l)
{
    if (l->index >= l->first_after_kill && reads_quad(l->instr)) {
        const size_t offset_B = offsetof(struct qn_exec, beside_dying);
        qn_lower_check(l, qn_lower_load(l, QN_IR_LOAD_MASK, QN_BASE_EXEC, offset_B),
                       QN_CALL_STALE_QUAD);
    }
}

/* From here on, killed lanes are helpers like any others. */
static void end_tests(struct qn_sim_lowering *l)
{
    static const uint32_t offsets_B[] = {offsetof(struct qn_exec, dying),
                                         offsetof(struct qn_exec, beside_dying)};
    for (unsigned i = 0; i < QN_ARRAY_SIZE(offsets_B); i++)
        qn_ir_append(&l->builder, (struct qn_sim_node){.op = QN_IR_STORE_WORD,
                                                       .kind = QN_BASE_EXEC,
                                                       .src = {INT(0)},
                                                       .imm = offsets_B[i]});
}

bool qn_lower_graphics(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    if (qn_tile_data_is_part_of_a_word(instr->tile_data)) {
        qn_lower_refuse(l, "reserved-value", "where part of a word lies in the tile is not known");
        return true;
    }
    switch (instr->op) {
    case QN_OP_VARY:
        qn_lower_store_lanes(l, QN_BASE_OUTPUTS, instr->output, qn_lower_read_int(l, 0));
        return true;
    case QN_OP_ITER:
        qn_lower_write_float(l, interpolate(l));
        return true;
    case QN_OP_FMULPROJ:
        qn_lower_write_float(l, project(l));
        return true;
    case QN_OP_LDCF:
        for (unsigned word = 0; word < 3; word++)
            qn_lower_write(l, &instr->dst, word, coefficient_word(l, word));
        return true;
    case QN_OP_TLD:
        lower_tile_load(l);
        return true;
    case QN_OP_TST:
        lower_tile_store(l);
        return true;
    case QN_OP_REL:
        if (instr->rel & QN_REL_TESTS)
            end_tests(l);
        return true;
    default:
        /* Fragments run in primitive order, and the hazard checker has paired these up. */
        return instr->op == QN_OP_ACQ;
    }
}
