/* Turns any bytes into lines of text, with labels, that assemble to the same bytes. */
#include <stdlib.h>

#include "isa/syntax.h"
#include "isa/text.h"

#define ALIGN_B 2
#define ZEROS_ON_A_LINE 16
#define COMMENT_COLUMN 64
#define LABEL_SIZE 16

/* In `marks`, which has an entry for every ALIGN_B bytes. The label's number is in the other bits.
 */
enum {
    MARK_START = 1,
    MARK_TARGET = 2,
    MARK_LABEL_UNIT = 4,
};

struct listing {
    const uint8_t *code;
    size_t size_B;
    bool launch;
    uint32_t *marks;
};

struct piece {
    struct qn_instr instr;
    enum qn_decode_status status;
    size_t length_B;
};

static bool is_instruction(const struct piece *piece)
{
    return piece->status == QN_DECODE_OK || piece->status == QN_DECODE_UNKNOWN_BITS;
}

static void read_piece(const struct listing *listing, size_t offset_B, struct piece *piece)
{
    const uint8_t *code = listing->code + offset_B;
    size_t left_B = listing->size_B - offset_B, zeros_B = 0;
    piece->status = qn_decode(code, left_B, listing->launch, &piece->instr);
    piece->length_B = piece->status == QN_DECODE_TRUNCATED ? left_B : piece->instr.length_B;
    if (is_instruction(piece))
        return;
    while (zeros_B < QN_MIN(left_B, ZEROS_ON_A_LINE) && !code[zeros_B])
        zeros_B++;
    piece->length_B = QN_MAX(piece->length_B, zeros_B / ALIGN_B * ALIGN_B);
    if (!piece->length_B)
        piece->length_B = ALIGN_B;
}

/* The mark of a jump's target, or NULL if the piece is no jump into the listing. */
static uint32_t *target_mark(const struct listing *listing, size_t offset_B,
                             const struct piece *piece)
{
    if (!is_instruction(piece) || !qn_op_is_jump(piece->instr.op))
        return NULL;
    uint64_t target_B = offset_B + (uint64_t)piece->instr.displacement_B;
    return target_B < listing->size_B ? &listing->marks[target_B / ALIGN_B] : NULL;
}

static void number_labels(struct listing *listing)
{
    struct piece piece;
    for (size_t offset_B = 0; offset_B < listing->size_B; offset_B += piece.length_B) {
        read_piece(listing, offset_B, &piece);
        listing->marks[offset_B / ALIGN_B] |= MARK_START;
        uint32_t *target = target_mark(listing, offset_B, &piece);
        if (target)
            *target |= MARK_TARGET;
    }
    uint32_t labels = 0;
    for (size_t i = 0; i <= listing->size_B / ALIGN_B; i++) {
        if (listing->marks[i] == (MARK_START | MARK_TARGET))
            listing->marks[i] = ++labels * MARK_LABEL_UNIT;
    }
}

static const char *label_at(const uint32_t *mark, char label[LABEL_SIZE])
{
    if (!mark || *mark < MARK_LABEL_UNIT)
        return NULL;
    snprintf(label, LABEL_SIZE, "L%u", *mark / MARK_LABEL_UNIT);
    return label;
}

bool qn_disassemble_lines(const uint8_t *code, size_t size_B, bool launch,
                          void (*emit)(void *context, const struct qn_line *line), void *context)
{
    struct listing listing = {code, size_B, launch, calloc(size_B / ALIGN_B + 1, sizeof(uint32_t))};
    if (!listing.marks)
        return false;
    number_labels(&listing);

    struct piece piece;
    for (size_t offset_B = 0; offset_B < size_B; offset_B += piece.length_B) {
        char text[QN_INSTR_TEXT_SIZE], label[LABEL_SIZE], target[LABEL_SIZE];
        read_piece(&listing, offset_B, &piece);
        struct qn_line line = {
            offset_B, piece.length_B, label_at(&listing.marks[offset_B / ALIGN_B], label),
            text,     NULL,           NULL};
        if (piece.status != QN_DECODE_OK)
            line.problem = qn_decode_problem(code + offset_B, size_B - offset_B, launch);
        if (is_instruction(&piece)) {
            line.instr = &piece.instr;
            qn_instr_format_with_label(
                line.instr, label_at(target_mark(&listing, offset_B, &piece), target), text);
        } else {
            qn_bytes_format(code + offset_B, piece.length_B, stpcpy(text, ".bytes "));
        }
        emit(context, &line);
    }
    free(listing.marks);
    return true;
}

struct printout {
    FILE *out;
    const uint8_t *code; /* NULL to leave offsets and bytes out */
    long problems;
};

static void print_line(void *context, const struct qn_line *line)
{
    struct printout *printout = context;
    bool has_comment = printout->code || line->problem;
    if (line->label)
        fprintf(printout->out, "%s:\n", line->label);
    fprintf(printout->out, "    %-*s%s", has_comment ? COMMENT_COLUMN : 0, line->text,
            has_comment ? " ;" : "");
    if (printout->code) {
        char bytes[3 * QN_MAX_INSTR_B];
        qn_bytes_format(printout->code + line->offset_B, line->length_B, bytes);
        fprintf(printout->out, " %04zx: %s", line->offset_B, bytes);
    }
    if (line->problem) {
        fprintf(printout->out, printout->code ? " (%s)" : " %s", line->problem);
        printout->problems++;
    }
    fputc('\n', printout->out);
}

long qn_disassemble(FILE *out, const uint8_t *code, size_t size_B, unsigned flags)
{
    struct printout printout = {out, flags & QN_DISASM_BYTES ? code : NULL, 0};
    return qn_disassemble_lines(code, size_B, flags & QN_DISASM_LAUNCH, print_line, &printout)
               ? printout.problems
               : -1;
}
