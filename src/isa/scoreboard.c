/* What an instruction does to a lane's registers, publication words, frame words and slots, and the
 * rules on using them. */
#include "isa/forms.h"
#include "isa/lane.h"

#define CELL_PENDING (QN_CELL_SLOTS(QN_SHIFT_RESULT) | QN_CELL_SLOTS(QN_SHIFT_SOURCE))
#define CELL_GROUP (QN_CELL_SLOTS(QN_SHIFT_GROUP_LOAD) | QN_CELL_SLOTS(QN_SHIFT_GROUP_RESULT))
#define CELL_UNDEFINED (QN_CELL_UNWRITTEN | QN_CELL_LOST)

/* The cell of a slot has two views: what this lane has not waited for, and what no lane has. Each
 * counts operations in unary, so that OR takes the greater count, and has their kinds. */
#define COUNT_ONES ((1u << (QN_SLOT_DEPTH + 1)) - 1)
enum {
    SHIFT_LANE_VIEW = 0,
    SHIFT_GROUP_VIEW = 16,
};
enum result_kind {
    KIND_LOAD = 1 << 8,       /* plain loads and samples */
    KIND_OTHER_LOAD = 1 << 9, /* special registers, fills, atomic results, tiles, coefficients */
    KIND_PUBLICATION = 1 << 10,
    KIND_STORE = 1 << 11,
    KIND_IMAGE_WRITE = 1 << 12,
    KIND_ANY = KIND_LOAD | KIND_OTHER_LOAD | KIND_PUBLICATION | KIND_STORE | KIND_IMAGE_WRITE,
};

struct range {
    uint32_t first, end;
};

struct name {
    char text[24];
};

static struct range cells_of(const struct qn_lane *lane, const struct qn_operand *operand)
{
    uint32_t halves = qn_operand_halves(operand), first;
    switch (operand->file) {
    case QN_FILE_GPR:
        first = QN_CELLS_GPRS + operand->value;
        return (struct range){first, first + halves};
    case QN_FILE_PUB:
    case QN_FILE_FRAME:
        first = operand->file == QN_FILE_PUB ? lane->first_pub : lane->first_frame;
        first += operand->value / 2;
        return (struct range){first, first + operand->count};
    default:
        return (struct range){0, 0};
    }
}

/* Names a whole register if both of its halves are in the same state. */
static struct name name_of(const struct qn_lane *lane, uint32_t cell)
{
    struct name name;
    uint32_t half = cell - QN_CELLS_GPRS;
    if (cell >= lane->first_frame)
        snprintf(name.text, sizeof(name), "f%u", cell - lane->first_frame);
    else if (cell >= lane->first_pub)
        snprintf(name.text, sizeof(name), "p%u", cell - lane->first_pub);
    else if (lane->cells[cell] == lane->cells[QN_CELLS_GPRS + (half ^ 1)])
        snprintf(name.text, sizeof(name), "r%u", half / 2);
    else
        snprintf(name.text, sizeof(name), "r%u%c", half / 2, half % 2 ? 'h' : 'l');
    return name;
}

static unsigned first_slot(uint32_t cell_bits)
{
    return (unsigned)__builtin_ctz(cell_bits) % QN_NUM_SLOTS + 1;
}

void qn_lane_wait(struct qn_lane *lane, unsigned slots, bool active)
{
    uint32_t done = slots << QN_SHIFT_GROUP_LOAD | slots << QN_SHIFT_GROUP_RESULT;
    if (active)
        done |= slots << QN_SHIFT_RESULT | slots << QN_SHIFT_SOURCE;
    for (unsigned i = 0; i < QN_NUM_SLOTS; i++) {
        if (slots >> i & 1)
            lane->cells[QN_CELLS_SLOTS + i] &= active ? 0 : (1u << SHIFT_GROUP_VIEW) - 1;
    }
    uint32_t *cells = lane->cells;
    for (uint32_t i = QN_CELLS_GPRS, end = lane->first_output; i < end; i++)
        cells[i] &= ~done;
}

/* --- Reads --- */

static bool compares_with_itself(const struct qn_instr *instr)
{
    const struct qn_operand *a = &instr->src[0], *b = &instr->src[1];
    return instr->op == QN_OP_PCMP && instr->cc == QN_CC_IEQ && a->file == b->file &&
           a->value == b->value && a->bits == b->bits && a->sext == b->sext;
}

static bool has_indexed_stores(const struct qn_isa_program *program)
{
    for (uint32_t i = 0; i < program->count; i++) {
        if (program->instrs[i].op == QN_OP_PST)
            return true;
    }
    return false;
}

/* The bits of a 32-bit source on which the result of a bit-field operation can depend. */
static uint64_t field_bits_used(const struct qn_instr *instr, unsigned src)
{
    const struct qn_operand *amount = &instr->src[1];
    const uint64_t result = (UINT64_C(1) << instr->dst.bits) - 1;
    const uint64_t field = (UINT64_C(1) << (instr->width ? instr->width : 32)) - 1;
    if (src == 1 || amount->file != QN_FILE_IMM || amount->value >= 32)
        return src == 0 && instr->op == QN_OP_BFI ? field : UINT32_MAX;
    if (instr->op == QN_OP_BFI)
        return src == 0 ? field & result >> amount->value : result & ~(field << amount->value);
    return src == 0 ? (field & result) << amount->value : result & ~field;
}

static bool is_high_half(uint32_t cell_index)
{
    return (cell_index - QN_CELLS_GPRS) % 2;
}

/* Apple's code publishes a 16-bit control word by copying the whole of its register. */
static bool may_publish_low_half(const struct qn_lane *lane)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    return !lane->site.program->cautious && instr->dst.file == QN_FILE_PUB &&
           instr->src[0].file == QN_FILE_GPR && instr->src[0].bits == 32 &&
           (instr->op == QN_OP_MOV || (instr->op == QN_OP_BITOP && instr->truth_table == QN_TT_A));
}

/* Whether the instruction can do with a source that may be undefined. */
static bool tolerates_undefined(const struct qn_lane *lane, unsigned src, uint32_t index)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    const uint32_t cell = lane->cells[index];
    if ((instr->op == QN_OP_BFI || instr->op == QN_OP_BFE) && instr->src[src].bits == 32)
        return !(field_bits_used(instr, src) >> 16 * is_high_half(index) & UINT16_MAX);
    if (may_publish_low_half(lane))
        return is_high_half(index);
    /* A shuffle reads its data only in the lanes that somebody selects. */
    if (instr->op == QN_OP_SHUFFLE || instr->op == QN_OP_SHUFFLE_FILL)
        return src != 1 && cell & QN_CELL_VALID;
    if (instr->src[src].file == QN_FILE_FRAME)
        return has_indexed_stores(lane->site.program);
    return compares_with_itself(instr);
}

static bool check_read(const struct qn_lane *lane, unsigned src, uint32_t index)
{
    const struct qn_site *site = &lane->site;
    uint32_t cell = lane->cells[index];
    if (cell & QN_CELL_SLOTS(QN_SHIFT_RESULT))
        return qn_report(site, QN_RULE_READ_BEFORE_WAIT, "%s is read while pending on slot %u",
                         name_of(lane, index).text, first_slot(cell));
    if (!(cell & CELL_UNDEFINED) || tolerates_undefined(lane, src, index))
        return true;

    const char *when = cell & QN_CELL_VALID ? " on some path" : "";
    if (qn_site_instr(site)->src[src].file == QN_FILE_PUB)
        return qn_report(site, QN_RULE_PUBLICATION_UNWRITTEN, "%s was %s%s",
                         name_of(lane, index).text,
                         cell & QN_CELL_LOST ? "consumed or released" : "never published", when);
    if (cell & QN_CELL_LOST)
        return qn_report(site, QN_RULE_RELEASED_READ, "%s is read after its release%s",
                         name_of(lane, index).text, when);
    return qn_report(site, QN_RULE_UNWRITTEN_READ, "%s is read before it is written%s",
                     name_of(lane, index).text, when);
}

/* Those of the reserved publication words that an instruction really reads. */
static uint32_t words_read(const struct qn_instr *instr, bool cautious)
{
    switch (instr->op) {
    case QN_OP_TEX: {
        const struct qn_tex_mode_info *mode = qn_tex_mode_info(instr->tex_mode);
        return mode->read_mask & ~(cautious ? 0u : mode->unused_mask);
    }
    case QN_OP_IMGW:
        if (instr->imgw_dim == QN_IMGW_3D)
            return 0xf7;
        return !instr->wide ? 0x0f : instr->layered ? 0xef : instr->packed_xy ? 0x8f : 0xcf;
    case QN_OP_BLKST:
        return instr->blkst_mode == QN_BLKST_2D ? (1u << 3) - 1 : UINT32_MAX;
    case QN_OP_ZS:
        return instr->zs_mode == QN_ZS_STENCIL ? 1 : UINT32_MAX;
    default:
        return UINT32_MAX;
    }
}

static bool check_publications(const struct qn_lane *lane, struct range range)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    bool lane_major = instr->op == QN_OP_ZS && instr->zs_mode != QN_ZS_STENCIL;
    uint32_t read = words_read(instr, lane->site.program->cautious);
    bool low_is_enough =
        instr->op == QN_OP_COV || (instr->op == QN_OP_ZS && instr->zs_mode == QN_ZS_DEPTH);
    for (uint32_t i = range.first; i < range.end; i++, read >>= 1) {
        if (lane->cells[i] & QN_CELL_COMMITTED && instr->op != QN_OP_VARY)
            return qn_report(&lane->site, QN_RULE_PUBLICATION_REUSED,
                             "%s holds a vertex output until the program ends",
                             name_of(lane, i).text);
        if (!(read & 1))
            continue;
        if (!check_read(lane, 0, i))
            return false;
        if (lane->cells[i] & QN_CELL_LOW_ONLY && !(low_is_enough && i == range.first))
            return qn_report(&lane->site, QN_RULE_UNWRITTEN_READ,
                             "%s was published from a register whose high half is undefined",
                             name_of(lane, i).text);
        if (lane->cells[i] & (lane_major ? QN_CELL_WORD_MAJOR : QN_CELL_LANE_MAJOR))
            return qn_report(&lane->site, QN_RULE_PUBLICATION_LAYOUT,
                             "%s must be published %s lane_major", name_of(lane, i).text,
                             lane_major ? "with" : "without");
    }
    return true;
}

static bool check_source(const struct qn_lane *lane, unsigned src)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    struct range range = cells_of(lane, &instr->src[src]);
    if (instr->src[src].file == QN_FILE_PUB)
        return check_publications(lane, range);
    for (uint32_t i = range.first; i < range.end; i++) {
        if (lane->cells[i] & (QN_CELL_SLOTS(QN_SHIFT_RESULT) | CELL_UNDEFINED) &&
            qn_src_is_read(instr, src) && !check_read(lane, src, i))
            return false;
    }
    return true;
}

static bool check_predicate(const struct qn_lane *lane)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    if ((instr->op != QN_OP_IF && instr->op != QN_OP_WHILE && instr->op != QN_OP_BREAK) ||
        instr->predicate >= QN_NUM_PREDICATES)
        return true;
    return !(lane->cells[QN_CELLS_PREDICATES + instr->predicate] & QN_CELL_UNWRITTEN) ||
           qn_report(&lane->site, QN_RULE_UNWRITTEN_READ,
                     "predicate %u was not written in every lane that reads it", instr->predicate);
}

/* --- Writes --- */

/* Whether the value in a register half has had its last use, at the latest by this instruction. */
static bool is_dead(const struct qn_lane *lane, uint32_t index)
{
    const struct qn_gpr_set read = qn_instr_gpr_access(qn_site_instr(&lane->site)).read;
    const uint32_t half = index - QN_CELLS_GPRS;
    return lane->cells[index] & QN_CELL_LOST || read.word[half / 64] >> half % 64 & 1;
}

/* Apple's code takes a register for something else while a publication of it is pending. */
static bool is_free_of_publications(const struct qn_lane *lane, uint32_t index)
{
    return !lane->site.program->cautious && index < lane->first_pub &&
           !(lane->cells[index] & QN_CELL_HELD) && is_dead(lane, index);
}

static bool check_write(const struct qn_lane *lane, uint32_t index)
{
    uint32_t cell = lane->cells[index];
    if (cell & QN_CELL_SLOTS(QN_SHIFT_RESULT))
        return qn_report(&lane->site, QN_RULE_WRITE_BEFORE_WAIT,
                         "%s is written while pending on slot %u", name_of(lane, index).text,
                         first_slot(cell));
    if (cell & QN_CELL_SLOTS(QN_SHIFT_SOURCE) && !is_free_of_publications(lane, index))
        return qn_report(&lane->site, QN_RULE_SOURCE_OVERWRITTEN,
                         "%s is written while an operation on slot %u still reads it",
                         name_of(lane, index).text, first_slot(cell));
    return !(cell & QN_CELL_COMMITTED) ||
           qn_report(&lane->site, QN_RULE_PUBLICATION_REUSED,
                     "%s holds a vertex output until the program ends", name_of(lane, index).text);
}

/* Memory operations read their registers as they issue. */
static bool reads_until_done(const struct qn_instr *instr, const struct qn_operand *src)
{
    return src->file != QN_FILE_GPR || instr->dst.file == QN_FILE_PUB || instr->op == QN_OP_SAVE ||
           instr->op == QN_OP_TLD;
}

static void leave_source(struct qn_lane *lane, unsigned position)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    const struct qn_operand *src = &instr->src[position];
    uint32_t kept = UINT32_MAX, added = 0;
    if (src->release || (src->file == QN_FILE_PUB && instr->op == QN_OP_TEX && !instr->keep)) {
        kept = CELL_PENDING | CELL_GROUP | (src->file == QN_FILE_GPR ? QN_CELL_HELD : 0);
        added = QN_CELL_LOST;
    }
    if (instr->slot && reads_until_done(instr, src) && qn_src_is_read(instr, position))
        added |= QN_WAIT(instr->slot) << QN_SHIFT_SOURCE |
                 (src->file == QN_FILE_GPR && instr->dst.file != QN_FILE_PUB ? QN_CELL_HELD : 0);
    /* Apple's code never writes the word of a kill or test again, nor uses the slot that it
     * awaited. So it probably goes on reading, until that slot is awaited once more. */
    if ((instr->op == QN_OP_COV || instr->op == QN_OP_ZS) && !lane->site.program->tolerates_hazards)
        added |= (instr->wait ? instr->wait : QN_WAIT(1)) << QN_SHIFT_SOURCE;
    if (instr->op == QN_OP_VARY && !instr->slot)
        added |= QN_CELL_COMMITTED;

    struct range range = cells_of(lane, src);
    for (uint32_t i = range.first; added && i < range.end; i++)
        lane->cells[i] = (lane->cells[i] & kept) | added;
}

static bool may_share_arms(const struct qn_instr *instr)
{
    return instr->op == QN_OP_LD || instr->op == QN_OP_TEX;
}

static uint32_t written_cell(const struct qn_lane *lane)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    uint32_t cell = QN_CELL_VALID;
    if (may_publish_low_half(lane) &&
        lane->cells[QN_CELLS_GPRS + instr->src[0].value + 1] & CELL_UNDEFINED)
        cell |= QN_CELL_LOW_ONLY;
    if (instr->dst.file == QN_FILE_PUB)
        cell |= instr->lane_major ? QN_CELL_LANE_MAJOR : QN_CELL_WORD_MAJOR;
    if (instr->slot)
        cell |= QN_WAIT(instr->slot) << QN_SHIFT_RESULT;
    if (instr->slot && instr->dst.file == QN_FILE_GPR)
        cell |= QN_WAIT(instr->slot)
                << (may_share_arms(instr) ? QN_SHIFT_GROUP_LOAD : QN_SHIFT_GROUP_RESULT);
    return cell;
}

/* A loop's break tests a register against itself, and must be seen to leave. */
static uint32_t predicate_cell(const struct qn_instr *instr)
{
    if (!compares_with_itself(instr))
        return QN_CELL_TRUE | QN_CELL_FALSE;
    return instr->invert ? QN_CELL_FALSE : QN_CELL_TRUE;
}

/* --- Slots --- */

static enum result_kind kind_of(const struct qn_instr *instr)
{
    if (instr->dst.file == QN_FILE_PUB)
        return KIND_PUBLICATION;
    if (instr->dst.file != QN_FILE_GPR)
        return instr->op == QN_OP_IMGW ? KIND_IMAGE_WRITE : KIND_STORE;
    return may_share_arms(instr) || instr->op == QN_OP_TGLD || instr->op == QN_OP_PLD
               ? KIND_LOAD
               : KIND_OTHER_LOAD;
}

/* A stage's outputs may take a slot, but Apple's code never awaits them. */
static bool must_complete(const struct qn_instr *instr)
{
    return instr->slot && instr->op != QN_OP_VARY && instr->op != QN_OP_COV &&
           instr->op != QN_OP_ZS;
}

/* The publications of one tuple share a slot however many they are. */
static bool count_operation(struct qn_lane *lane, unsigned shift)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    uint32_t *cell = &lane->cells[QN_CELLS_SLOTS + instr->slot - 1];
    if (instr->dst.file == QN_FILE_PUB)
        return true;
    uint32_t count = (*cell >> shift << 1 | 1) & COUNT_ONES;
    *cell |= count << shift;
    return count != COUNT_ONES ||
           qn_report(&lane->site, QN_RULE_SLOT_OVERFLOW,
                     "more than %u operations are pending on slot %u", QN_SLOT_DEPTH, instr->slot);
}

/* The kinds of operation that must have completed before an instruction. Outside the pixel's
 * ordering the group's view decides: Apple's code stops after a wait that only some lanes made. */
static uint32_t kinds_to_drain(const struct qn_instr *instr)
{
    switch (instr->op) {
    case QN_OP_JMP_ANY:
    case QN_OP_JMP_NONE:
        return instr->displacement_B <= 0 ? KIND_ANY << SHIFT_GROUP_VIEW : 0;
    case QN_OP_WHILE:
    case QN_OP_BREAK:
    case QN_OP_CALL:
    case QN_OP_RET:
    case QN_OP_STOP:
        return KIND_ANY << SHIFT_GROUP_VIEW;
    case QN_OP_REL:
    case QN_OP_COV:
    case QN_OP_ZS:
        return KIND_ANY;
    case QN_OP_ACQ:
        return KIND_ANY & ~(KIND_PUBLICATION | KIND_LOAD);
    case QN_OP_FENCE:
        return (KIND_PUBLICATION | KIND_STORE | KIND_IMAGE_WRITE) << SHIFT_GROUP_VIEW;
    default:
        return 0;
    }
}

/* Of those, the kinds that Apple's code shows to be harmless. It schedules loads and publications
 * with no regard to the pixel's ordering, and awaits an image write only to read it back. */
static uint32_t kinds_left_pending(const struct qn_instr *instr)
{
    switch (instr->op) {
    case QN_OP_ACQ:
    case QN_OP_REL:
    case QN_OP_COV:
    case QN_OP_ZS:
        return KIND_ANY & ~KIND_STORE;
    case QN_OP_FENCE:
        return KIND_PUBLICATION << SHIFT_GROUP_VIEW;
    case QN_OP_STOP:
        return KIND_IMAGE_WRITE << SHIFT_GROUP_VIEW;
    default:
        return 0;
    }
}

static bool check_drained(const struct qn_lane *lane)
{
    uint32_t kinds = kinds_to_drain(qn_site_instr(&lane->site));
    if (!lane->site.program->cautious)
        kinds &= ~kinds_left_pending(qn_site_instr(&lane->site));
    for (unsigned i = 0; kinds && i < QN_NUM_SLOTS; i++) {
        if (lane->cells[QN_CELLS_SLOTS + i] & kinds)
            return qn_report(&lane->site, QN_RULE_NOT_DRAINED, "slot %u must be awaited first",
                             i + 1);
    }
    return true;
}

/* An instruction reads all of its sources, then releases, then writes. */
bool qn_lane_execute(struct qn_lane *lane)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    unsigned num_srcs = qn_operations[instr->op].info.num_srcs;
    struct range dst = cells_of(lane, &instr->dst);
    for (unsigned i = 0; i < num_srcs; i++) {
        if (!check_source(lane, i))
            return false;
    }
    for (uint32_t i = dst.first; i < dst.end; i++) {
        if (!check_write(lane, i))
            return false;
    }
    if (dst.first == dst.end && (!check_predicate(lane) || !check_drained(lane)))
        return false;

    const uint32_t written = written_cell(lane);
    for (unsigned i = 0; i < num_srcs; i++)
        leave_source(lane, i);
    for (uint32_t i = dst.first; i < dst.end; i++)
        lane->cells[i] = written;
    if (instr->op == QN_OP_PCMP)
        lane->cells[QN_CELLS_PREDICATES + instr->predicate] = predicate_cell(instr);
    if (!must_complete(instr))
        return true;
    uint32_t kind = kind_of(instr);
    lane->cells[QN_CELLS_SLOTS + instr->slot - 1] |= kind | kind << SHIFT_GROUP_VIEW;
    return count_operation(lane, SHIFT_LANE_VIEW) && count_operation(lane, SHIFT_GROUP_VIEW);
}

/* Other lanes must not write over this lane's pending result either, except that loads and samples
 * in opposite arms may share a register. */
bool qn_lane_sit_out(struct qn_lane *lane)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    uint32_t clashes = may_share_arms(instr) ? QN_CELL_SLOTS(QN_SHIFT_GROUP_RESULT) : CELL_GROUP;
    struct range dst = cells_of(lane, &instr->dst);
    for (uint32_t i = dst.first; i < dst.end; i++) {
        if (lane->cells[i] & clashes)
            return qn_report(&lane->site, QN_RULE_WRITE_BEFORE_WAIT,
                             "%s is written while other lanes have it pending on slot %u",
                             name_of(lane, i).text, first_slot(lane->cells[i] & clashes));
    }
    /* Nobody knows what a comparison does to the predicate of an inactive lane. */
    if (instr->op == QN_OP_PCMP)
        lane->cells[QN_CELLS_PREDICATES + instr->predicate] = QN_CELL_UNWRITTEN;
    return !must_complete(instr) || count_operation(lane, SHIFT_GROUP_VIEW);
}
