/* Properties of the decoder, encoder, checker and assembler. */
#include "properties.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "isa/check.h"

static bool same_bytes(const uint8_t *a, size_t a_B, const uint8_t *b, size_t b_B)
{
    return a_B == b_B && (!a_B || !memcmp(a, b, a_B));
}

/* The text of an instruction, without all that the encoder is free to choose. */
static void format_meaning(struct qn_instr instr, char text[QN_INSTR_TEXT_SIZE])
{
    instr.form = QN_FORM_ANY;
    instr.dst.hint = false;
    for (unsigned i = 0; i < QN_MAX_SRCS; i++)
        instr.src[i].hint = instr.src[i].release = false;
    qn_instr_format(&instr, text);
}

static const char *broken_by_free_choice(struct qn_instr instr, bool launch, unsigned flags)
{
    bool was_proven = qn_isa_evidence_is_proven(qn_instr_evidence(&instr));
    instr.form = QN_FORM_ANY;
    instr.flipped = (struct qn_instr_bits){0};
    uint8_t code[QN_MAX_INSTR_B];
    unsigned length_B = qn_encode(&instr, flags, code);
    if (!length_B)
        return was_proven || !(flags & QN_ENCODE_PROVEN) ? "the encoder finds a form" : NULL;
    if (length_B > instr.length_B && (was_proven || !(flags & QN_ENCODE_PROVEN)))
        return "the encoder takes the shortest form";

    struct qn_instr chosen;
    if (qn_decode(code, length_B, launch, &chosen) != QN_DECODE_OK)
        return "what the encoder writes decodes";
    if (flags & QN_ENCODE_PROVEN && !qn_isa_evidence_is_proven(qn_instr_evidence(&chosen)))
        return "a proven encoding decodes as proven";
    struct qn_gpr_set allowed = qn_instr_gpr_access(&instr).released;
    struct qn_gpr_set released = qn_instr_gpr_access(&chosen).released;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(allowed.word); i++) {
        if (released.word[i] & ~allowed.word[i])
            return "the encoder releases only what it may";
    }

    char before[QN_INSTR_TEXT_SIZE], after[QN_INSTR_TEXT_SIZE];
    format_meaning(instr, before);
    format_meaning(chosen, after);
    bool respelled = flags == QN_ENCODE_PROVEN &&
                     (instr.op == QN_OP_ASR || instr.op == QN_OP_FFMA || instr.op == QN_OP_TEX);
    return respelled || !strcmp(before, after) ? NULL : "the encoder keeps the meaning";
}

static const char *broken_by_instr(const uint8_t *code, size_t size_B, bool launch)
{
    struct qn_instr instr;
    enum qn_decode_status status = qn_decode(code, size_B, launch, &instr);
    if ((status == QN_DECODE_OK) != !qn_decode_problem(code, size_B, launch))
        return "every failure to decode has a reason";
    if (status != QN_DECODE_OK && status != QN_DECODE_UNKNOWN_BITS)
        return NULL;
    uint8_t again[QN_MAX_INSTR_B];
    if (!same_bytes(code, instr.length_B, again, qn_encode(&instr, QN_ENCODE_EXACT, again)))
        return "a decoded instruction encodes to the same bytes";

    static const unsigned flags[] = {0, QN_ENCODE_EXACT, QN_ENCODE_PROVEN};
    const char *broken = NULL;
    for (unsigned i = 0; status == QN_DECODE_OK && !broken && i < QN_ARRAY_SIZE(flags); i++)
        broken = broken_by_free_choice(instr, launch, flags[i]);
    return broken;
}

static bool survives_text(const uint8_t *code, size_t size_B, unsigned flags)
{
    char *text = NULL;
    size_t length = 0, again_B = 0;
    FILE *out = open_memstream(&text, &length);
    qn_disassemble(out, code, size_B, flags);
    fclose(out);
    struct qn_text_error error;
    uint8_t *again = qn_assemble(text, length, &again_B, &error);
    bool survives = again && same_bytes(code, size_B, again, again_B);
    if (!survives)
        fprintf(stderr, "%s%s\n", text, again ? "gives other bytes" : error.message);
    free(again);
    free(text);
    return survives;
}

static bool reports_well(const uint8_t *code, size_t size_B, enum qn_isa_program_kind kind)
{
    struct qn_hazard hazard;
    return qn_check_code(kind, code, size_B, NULL, &hazard) ||
           (hazard.rule < QN_NUM_RULES && hazard.offset_B <= size_B && hazard.message[0] &&
            hazard.instruction[0] && !strstr(hazard.message, "(null)"));
}

const char *qn_broken_by_code(const uint8_t *code, size_t size_B)
{
    bool launch = size_B && code[size_B - 1] % 2;
    const char *broken = broken_by_instr(code, size_B, launch);
    if (broken)
        return broken;
    if (!survives_text(code, size_B, launch ? QN_DISASM_LAUNCH | QN_DISASM_BYTES : 0))
        return "code survives disassembly and assembly";
    for (enum qn_isa_program_kind kind = 0; kind <= QN_ISA_PROGRAM_LAUNCH; kind++) {
        if (!reports_well(code, size_B, kind))
            return "a hazard has a rule, a place, a message and an instruction";
    }
    return NULL;
}

const char *qn_broken_by_text(const char *text, size_t length)
{
    typeof(qn_assemble) *const readers[] = {qn_assemble, qn_parse_hex};
    const char *broken = NULL;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(readers) && !broken; i++) {
        struct qn_text_error error = {0};
        size_t size_B;
        uint8_t *code = readers[i](text, length, &size_B, &error);
        if (code)
            broken = qn_broken_by_code(code, size_B);
        else if (!error.line || !error.column || error.line + error.column > length + 2 ||
                 !error.message[0])
            broken = "an error has a message and a place in the text";
        free(code);
    }
    return broken;
}

void qn_abort_if_broken(const char *property)
{
    if (property) {
        fprintf(stderr, "not true: %s\n", property);
        abort();
    }
}
