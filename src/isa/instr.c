/* What follows from an instruction's members: its operands' types, sizes and accesses. */
#include "isa/forms.h"

#define CC_INTEGER 4u

bool qn_src_is_float(const struct qn_instr *instr, unsigned src)
{
    switch (qn_operations[instr->op].floats) {
    case QN_FLOATS_ALL:
        return true;
    case QN_FLOATS_COMPARE:
        return src < 2 ? !(instr->cc & CC_INTEGER) : !instr->int_select;
    default:
        return false;
    }
}

bool qn_src_is_read(const struct qn_instr *instr, unsigned src)
{
    return instr->src[src].file != QN_FILE_NONE &&
           (instr->op != QN_OP_BITOP || qn_table_uses_src(instr->truth_table, src));
}

static void size_memory_data(struct qn_operand *data, enum qn_mem_format format)
{
    data->bits = format == QN_MEM_I8 || format == QN_MEM_I16 ? 16 : 32;
    switch (format) {
    case QN_MEM_I16X4:
    case QN_MEM_I32X2:
        data->count = 2;
        break;
    case QN_MEM_I32X3:
        data->count = 3;
        break;
    case QN_MEM_I32X4:
        data->count = 4;
        break;
    default:
        data->count = 1;
    }
}

static void size_tile_data(struct qn_operand *data, enum qn_tile_data format)
{
    static const struct {
        uint8_t bits, count;
    } sizes[] = {
        [QN_TILE_DATA_I8X4] = {32, 1},  [QN_TILE_DATA_I32] = {32, 1},
        [QN_TILE_DATA_I16X2] = {32, 1}, [QN_TILE_DATA_I16X4] = {32, 2},
        [QN_TILE_DATA_I32X2] = {32, 2}, [QN_TILE_DATA_I32X3] = {32, 3},
        [QN_TILE_DATA_I32X4] = {32, 4}, [QN_TILE_DATA_I8] = {16, 1},
        [QN_TILE_DATA_I8X2] = {16, 1},  [QN_TILE_DATA_I8X3] = {32, 1},
        [QN_TILE_DATA_I16] = {16, 1},   [QN_TILE_DATA_I16X3] = {16, 3},
    };
    data->bits = sizes[format].bits;
    data->count = sizes[format].count;
}

static void size_texture_operands(struct qn_instr *instr)
{
    const struct qn_tex_mode_info *mode = qn_tex_mode_info(instr->tex_mode);
    instr->dst.count = instr->gather ? 4 : (uint8_t)__builtin_popcount(instr->channels);
    instr->src[QN_SRC_PARAMS].count = mode && mode->words ? mode->words : 1;
}

/* A lane's two elements take two registers, or one if they have 16 bits. */
static void size_matrices(struct qn_instr *instr)
{
    instr->src[0].count = instr->src[1].count = instr->matrix_type == QN_MATRIX_F32 ? 2 : 1;
    instr->dst.count = instr->matrix_type == QN_MATRIX_F16 ? 1 : 2;
    if (instr->src[2].file != QN_FILE_NONE)
        instr->src[2].count = instr->dst.count;
}

void qn_instr_size_operands(struct qn_instr *instr)
{
    switch (instr->op) {
    case QN_OP_LD:
    case QN_OP_TGLD:
        size_memory_data(&instr->dst, instr->mem_format);
        break;
    case QN_OP_ST:
    case QN_OP_TGST:
        size_memory_data(&instr->src[QN_SRC_DATA], instr->mem_format);
        break;
    case QN_OP_ATOM:
    case QN_OP_TGATOM:
        instr->src[QN_SRC_DATA].count = instr->atomic == QN_ATOMIC_CMPXCHG ? 2 : 1;
        break;
    case QN_OP_UNPACKN:
        instr->dst.count = instr->two ? 2 : 1;
        break;
    case QN_OP_PACKN:
        instr->dst.bits = qn_norm_format_is_16_bit(instr->norm_format) ? 32 : 16;
        break;
    case QN_OP_CUBE:
        instr->dst.count = instr->cube == QN_CUBE_MAJOR ? 2 : 1;
        break;
    case QN_OP_MMA:
        size_matrices(instr);
        break;
    case QN_OP_TEX:
        size_texture_operands(instr);
        break;
    case QN_OP_TLD:
        size_tile_data(&instr->dst, instr->tile_data);
        break;
    case QN_OP_TST:
        size_tile_data(&instr->src[0], instr->tile_data);
        break;
    case QN_OP_LDCF:
        instr->dst.count = 3;
        break;
    case QN_OP_IMGW:
        instr->src[QN_SRC_PARAMS].count = 8;
        break;
    case QN_OP_BLKST:
        instr->src[QN_SRC_PARAMS].count = 4;
        break;
    case QN_OP_ZS:
        instr->src[QN_SRC_PARAMS].count = 2;
        break;
    default:
        break;
    }
}

bool qn_tex_is_plain(const struct qn_instr *instr)
{
    const struct qn_tex_mode_info *mode = qn_tex_mode_info(instr->tex_mode);
    return mode && !mode->compare && mode->lod != QN_TEX_LOD_FETCH && !instr->gather &&
           !instr->query;
}

void qn_instr_complete(struct qn_instr *instr)
{
    qn_instr_size_operands(instr);
    switch (instr->op) {
    case QN_OP_TEX:
        instr->plain = qn_tex_is_plain(instr);
        break;
    case QN_OP_LD:
    case QN_OP_ST:
    case QN_OP_TGLD:
    case QN_OP_TGST:
        if (!instr->step_B)
            instr->step_B = 1;
        __attribute__((fallthrough));
    case QN_OP_ATOM:
    case QN_OP_TGATOM:
        if (instr->src[QN_SRC_INDEX].file == QN_FILE_NONE)
            instr->src[QN_SRC_INDEX] = qn_imm(0);
        break;
    default:
        break;
    }
}

static void add_halves(struct qn_gpr_set *set, const struct qn_operand *operand)
{
    unsigned end = QN_MIN(operand->value + qn_operand_halves(operand), 2 * QN_NUM_GPRS);
    for (unsigned half = operand->value; half < end; half++)
        set->word[half / 64] |= UINT64_C(1) << half % 64;
}

struct qn_gpr_access qn_instr_gpr_access(const struct qn_instr *instr)
{
    struct qn_gpr_access access = {0};
    for (unsigned i = 0; i < qn_operations[instr->op].info.num_srcs; i++) {
        const struct qn_operand *src = &instr->src[i];
        if (src->file == QN_FILE_GPR && qn_src_is_read(instr, i))
            add_halves(&access.read, src);
        if (src->file == QN_FILE_GPR && src->release)
            add_halves(&access.released, src);
    }
    if (instr->dst.file == QN_FILE_GPR)
        add_halves(&access.written, &instr->dst);
    return access;
}
