/* Lowers the instructions that reach memory, textures or other lanes, most of them to calls. */
#include "sim/shader/access.h"
#include "sim/shader/lower.h"

/* The parameter word with the level of detail in its high half, and a layer or face in its low. */
#define LOD_WORD 3
#define LOD_QUARTER_SHIFT 20
#define MAX_LOD_QUARTERS 63
#define SHORT_LAYER_BITS 12 /* where a face or sample follows the layer */

/* In a longer program, compiling the shortcuts would take more time than they save. */
#define LONGEST_WITH_SHORTCUTS 1500

/* One word may be loaded from anywhere in a vector's width, or stored in a row. More are only
 * loaded, and only if all lanes want the same. */
static struct qn_shortcut find_shortcut(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    const bool stores = instr->op == QN_OP_ST || instr->op == QN_OP_TGST;
    const struct qn_operand *base = &instr->src[QN_SRC_BASE];
    const struct qn_operand *data = stores ? &instr->src[QN_SRC_DATA] : &instr->dst;
    const unsigned words = qn_operand_words(data), base_words = qn_operand_words(base);

    bool has_one = l->program->code.kind == QN_ISA_PROGRAM_COMPUTE &&
                   l->program->code.count <= LONGEST_WITH_SHORTCUTS &&
                   qn_element_size_B(instr->mem_format) == WORD_B && data->bits >= 32 &&
                   !instr->src[QN_SRC_INDEX].sext && instr->offset == (int16_t)instr->offset &&
                   (words == 1 ? instr->step_B == WORD_B : !stores && instr->step_B >= WORD_B);
    for (unsigned i = 0; has_one && i < base_words; i++)
        has_one = NODE(i ? qn_lower_read(l, base, i) : qn_lower_read_int(l, QN_SRC_BASE)).invariant;
    return (struct qn_shortcut){
        .offset_B = (int16_t)instr->offset,
        .words = has_one ? words : 0,
        .shift = __builtin_ctz(instr->step_B | ROW_B),
        .stores = stores,
        .index_argument = base_words,
    };
}

static void lower_access(struct qn_sim_lowering *l, enum qn_call call)
{
    const struct qn_shortcut shortcut = find_shortcut(l);
    struct qn_sim_ir *ir = &l->builder.ir;
    const uint32_t first = ir->count;

    qn_lower_by_call(l, call);
    for (uint32_t i = first; i < ir->count; i++) {
        if (ir->nodes[i].op == QN_IR_CALL && ir->nodes[i].kind == call)
            ir->nodes[i].shortcut = shortcut;
    }
}

/* The base's two words, then the index. If all lanes agree on them, one word stands for each. */
static void lower_load(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    const struct qn_operand *base = &instr->src[QN_SRC_BASE];
    qn_value terms[] = {qn_lower_read(l, base, 0), qn_lower_read(l, base, 1),
                        qn_lower_read_int(l, QN_SRC_INDEX)};
    if (!NODE(terms[0]).invariant || !NODE(terms[1]).invariant || !NODE(terms[2]).invariant) {
        lower_access(l, QN_CALL_LOAD);
        return;
    }

    for (unsigned i = 0; i < QN_ARRAY_SIZE(terms); i++)
        qn_ir_append(&l->builder, (struct qn_sim_node){.op = QN_IR_STORE_WORD,
                                                       .kind = QN_BASE_EXEC,
                                                       .src = {terms[i]},
                                                       .imm = offsetof(struct qn_exec, args) +
                                                              i * sizeof(union qn_lanes)});
    qn_lower_call(l, QN_CALL_LOAD_INVARIANT);
    for (unsigned i = 0; i < qn_operand_words(&instr->dst); i++) {
        size_t offset_B = offsetof(struct qn_exec, results) + i * sizeof(uint32_t);
        qn_lower_write(l, &instr->dst, i,
                       qn_lower_load(l, QN_IR_LOAD_WORD, QN_BASE_EXEC, offset_B));
    }
}

/* With an index of 0, the launch has checked that the word lies in the frame. */
static void lower_private(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    const qn_value index = qn_lower_read_int(l, QN_SRC_INDEX);
    const size_t offset_B = (size_t)instr->offset * sizeof(union qn_lanes);

    if (NODE(index).possible)
        qn_lower_by_call(l, QN_CALL_PRIVATE);
    else if (instr->op == QN_OP_PLD)
        qn_lower_write(l, &instr->dst, 0, qn_lower_load(l, QN_IR_LOAD, QN_BASE_FRAME, offset_B));
    else
        qn_lower_store_lanes(l, QN_BASE_FRAME, instr->offset, qn_lower_read_int(l, QN_SRC_DATA));
}

static qn_value texture_parameter(struct qn_sim_lowering *l, unsigned word)
{
    const struct qn_instr *instr = l->instr;
    const struct qn_tex_mode_info *mode = qn_tex_mode_info(instr->tex_mode);
    qn_value value = (mode->read_mask & ~mode->unused_mask) >> word & 1
                         ? qn_lower_read(l, &instr->src[QN_SRC_PARAMS], word)
                         : INT(0);
    if (!mode->constant || word != LOD_WORD)
        return value;
    return OP2(OR, OP2(AND, value, INT(UINT16_MAX)),
               INT((uint32_t)instr->lod_quarters << LOD_QUARTER_SHIFT));
}

static void lower_texture_word(struct qn_sim_lowering *l)
{
    qn_value value = qn_lower_read_int(l, 0);
    if (l->instr->tex_word == QN_TEX_WORD_SAMPLE)
        value = OP2(SHL, value, INT(SHORT_LAYER_BITS));
    else if (l->instr->tex_word == QN_TEX_WORD_CUBE_FACE)
        value = OP2(ADD, value, OP2(SHL, qn_lower_read_int(l, 1), INT(SHORT_LAYER_BITS)));
    qn_lower_write(l, &l->instr->dst, 0, OP2(AND, value, INT(UINT16_MAX)));
}

static void lower_texture(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    if (instr->lod_quarters > MAX_LOD_QUARTERS)
        qn_lower_refuse(l, "reserved-value",
                        "what a constant level above 15.75 means is not known");
    QN_FOR_EACH_LANE(word, qn_unit_mode(instr)->read_mask)
    qn_lower_argument(l, word, texture_parameter(l, word));
    if (instr->src[QN_SRC_TEXTURE].file == QN_FILE_IMM) {
        qn_lower_call(l, QN_CALL_TEXTURE);
    } else {
        qn_lower_argument(l, QN_MAX_CALL_ARGS - 2, qn_lower_read_int(l, QN_SRC_TEXTURE));
        qn_lower_argument(l, QN_MAX_CALL_ARGS - 1, qn_lower_read_int(l, QN_SRC_SAMPLER));
        qn_lower_call(l, QN_CALL_TEXTURE_INDIRECT);
    }

    unsigned written = 0;
    for (unsigned channel = 0; channel < 4; channel++) {
        if (instr->gather || instr->channels >> channel & 1)
            qn_lower_write(l, &instr->dst, written++, qn_lower_result(l, channel));
    }
}

/* One host thread runs a whole workgroup, so its memory is in order. Other workgroups may run on
 * other threads, which need the host's own fence. */
static void lower_fence(struct qn_sim_lowering *l)
{
    if (l->instr->fence == QN_FENCE_DEVICE)
        qn_lower_call(l, QN_CALL_FENCE);
    if (!qn_fence_is_barrier(l->instr->fence))
        return;
    if (qn_flow_is_divergent(&l->flow, l->index))
        qn_lower_call(l, QN_CALL_CHECK_BARRIER);
    qn_lower_yield(l);
}

static enum qn_call call_of(enum qn_op op)
{
    switch (op) {
    case QN_OP_ATOM:
        return QN_CALL_ATOMIC;
    case QN_OP_TGATOM:
        return QN_CALL_SHARED;
    case QN_OP_REDUCE:
    case QN_OP_SHUFFLE:
    case QN_OP_SHUFFLE_FILL:
    case QN_OP_BALLOT:
        return QN_CALL_SUBGROUP;
    case QN_OP_IMGW:
        return QN_CALL_WRITE_IMAGE;
    case QN_OP_BLKST:
        return QN_CALL_EXPORT_TILE;
    case QN_OP_IPOS:
        return QN_CALL_POSITION;
    case QN_OP_COV:
    case QN_OP_ZS:
        return QN_CALL_TEST_SAMPLES;
    default:
        return QN_CALL_COUNT;
    }
}

bool qn_lower_memory(struct qn_sim_lowering *l)
{
    enum qn_op op = l->instr->op;
    if (l->instr->table)
        qn_lower_refuse(l, "reserved-value", "which descriptors this `table` names is not known");
    else if (op == QN_OP_TEXWORD)
        lower_texture_word(l);
    else if (op == QN_OP_LD)
        lower_load(l);
    else if (op == QN_OP_ST)
        lower_access(l, QN_CALL_STORE);
    else if (op == QN_OP_TGLD || op == QN_OP_TGST)
        lower_access(l, QN_CALL_SHARED);
    else if (op == QN_OP_PLD || op == QN_OP_PST)
        lower_private(l);
    else if (op == QN_OP_TEX)
        lower_texture(l);
    else if (op == QN_OP_FENCE)
        lower_fence(l);
    else if (call_of(op) != QN_CALL_COUNT)
        qn_lower_by_call(l, call_of(op));
    else
        return false;
    return true;
}
