/* Walks a program from its first byte to its end, and resolves its branches. */
#include <inttypes.h>
#include <stdlib.h>

#include "isa/report.h"

#define FIRST_CAPACITY 32
#define UNKNOWN_LENGTH_SHOWN_B 8

struct walker {
    struct qn_isa_program *program;
    struct qn_hazard *hazard;
    const uint8_t *code;
    size_t available_B;
    uint32_t capacity;
};

/* Reports what stands at the end of the instructions that decoded. */
static bool report_bytes(struct walker *walker, enum qn_rule rule, const char *message,
                         unsigned length_B)
{
    struct qn_hazard *hazard = walker->hazard;
    hazard->rule = rule;
    hazard->offset_B = walker->program->size_B;
    snprintf(hazard->message, sizeof(hazard->message), "%s", message);

    char bytes[3 * QN_MAX_INSTR_B];
    size_t shown_B = length_B ? length_B : UNKNOWN_LENGTH_SHOWN_B;
    shown_B = QN_MIN(shown_B, walker->available_B - hazard->offset_B);
    qn_bytes_format(walker->code + hazard->offset_B, shown_B, bytes);
    snprintf(hazard->instruction, sizeof(hazard->instruction), "%s%s",
             shown_B ? ".bytes " : "(end of the code)", bytes);
    return false;
}

static bool grow(struct walker *walker)
{
    struct qn_isa_program *program = walker->program;
    walker->capacity = QN_MAX(2 * walker->capacity, FIRST_CAPACITY);
    struct qn_instr *instrs = realloc(program->instrs, walker->capacity * sizeof(*instrs));
    if (instrs)
        program->instrs = instrs;
    uint32_t *offsets_B = realloc(program->offsets_B, walker->capacity * sizeof(*offsets_B));
    if (offsets_B)
        program->offsets_B = offsets_B;
    return instrs && offsets_B;
}

static bool append_instr(struct walker *walker)
{
    struct qn_isa_program *program = walker->program;
    if (program->count == walker->capacity && !grow(walker))
        return report_bytes(walker, QN_RULE_CHECKER_LIMIT, "out of memory", 0);

    const uint8_t *code = walker->code + program->size_B;
    size_t left_B = walker->available_B - program->size_B;
    bool launch = program->kind == QN_ISA_PROGRAM_LAUNCH;
    struct qn_instr *instr = &program->instrs[program->count];
    program->offsets_B[program->count] = program->size_B;

    enum qn_decode_status status = qn_decode(code, left_B, launch, instr);
    if (status == QN_DECODE_OK) {
        program->count++;
        program->size_B += instr->length_B;
        return true;
    }
    if (status == QN_DECODE_TRUNCATED)
        return report_bytes(walker, QN_RULE_MISSING_STOP,
                            walker->available_B == QN_MAX_PROGRAM_B
                                ? "no stop within the longest program, 4 MiB"
                                : "the code ends before its last stop",
                            0);
    const char *problem = qn_decode_problem(code, left_B, launch);
    if (status == QN_DECODE_UNKNOWN_BITS)
        return qn_report(&(struct qn_site){program, program->count, walker->hazard},
                         QN_RULE_UNKNOWN_BITS, "%s", problem);
    return report_bytes(walker,
                        status == QN_DECODE_BAD_VALUE ? QN_RULE_RESERVED_VALUE
                                                      : QN_RULE_UNKNOWN_INSTRUCTION,
                        problem, instr->length_B);
}

static int64_t target_offset_B(const struct qn_isa_program *program, uint32_t index)
{
    return program->offsets_B[index] + program->instrs[index].displacement_B;
}

/* Whether the instructions so far end in a jump to code elsewhere and a stop. */
static bool leaves_by_jump(const struct qn_isa_program *program)
{
    if (program->count < 2 || (program->count > 2 && program->kind != QN_ISA_PROGRAM_LAUNCH))
        return false;
    uint32_t jump = program->count - 2;
    int64_t target_B = target_offset_B(program, jump);
    return program->instrs[jump].op == QN_OP_JMP_ANY &&
           program->instrs[jump + 1].op == QN_OP_STOP &&
           (target_B < 0 || target_B >= program->size_B);
}

static bool report_stray(const struct walker *walker, uint32_t index)
{
    return qn_report(&(struct qn_site){walker->program, index, walker->hazard}, QN_RULE_BAD_BRANCH,
                     "no instruction of the program starts at the target, byte %" PRId64,
                     target_offset_B(walker->program, index));
}

static bool walk(struct walker *walker)
{
    struct qn_isa_program *program = walker->program;
    int64_t furthest_B = 0;
    while (append_instr(walker)) {
        uint32_t last = program->count - 1;
        if (furthest_B < program->size_B && leaves_by_jump(program)) {
            program->continues = true;
            program->continuation_B = target_offset_B(program, last - 1);
            return true;
        }
        if (last && qn_op_is_jump(program->instrs[last - 1].op)) {
            furthest_B = QN_MAX(furthest_B, target_offset_B(program, last - 1));
            if (furthest_B >= (int64_t)walker->available_B)
                return report_stray(walker, last - 1);
        }
        enum qn_op op = program->instrs[last].op;
        if ((op == QN_OP_STOP || op == QN_OP_RET) && furthest_B < program->size_B)
            return true;
    }
    return false;
}

static int compare_offsets(const void *key, const void *element)
{
    int64_t a = *(const int64_t *)key, b = *(const uint32_t *)element;
    return (a > b) - (a < b);
}

static bool resolve_branches(struct walker *walker)
{
    struct qn_isa_program *program = walker->program;
    program->targets = calloc(program->count, sizeof(*program->targets));
    if (!program->targets)
        return report_bytes(walker, QN_RULE_CHECKER_LIMIT, "out of memory", 0);

    for (uint32_t i = 0; i < program->count; i++) {
        if (!qn_op_is_jump(program->instrs[i].op))
            continue;
        int64_t target_B = program->continues && i + 2 == program->count
                               ? program->offsets_B[i + 1]
                               : target_offset_B(program, i);
        const uint32_t *found =
            bsearch(&target_B, program->offsets_B, program->count, sizeof(*found), compare_offsets);
        if (!found)
            return report_stray(walker, i);
        program->targets[i] = (uint32_t)(found - program->offsets_B);
    }
    return true;
}

bool qn_isa_program_decode(struct qn_isa_program *program, enum qn_isa_program_kind kind,
                           const uint8_t *code, size_t available_B, struct qn_hazard *hazard)
{
    *program = (struct qn_isa_program){.kind = kind};
    struct walker walker = {program, hazard, code, QN_MIN(available_B, QN_MAX_PROGRAM_B), 0};
    if (walk(&walker) && resolve_branches(&walker))
        return true;
    qn_isa_program_finish(program);
    return false;
}

void qn_isa_program_finish(struct qn_isa_program *program)
{
    free(program->instrs);
    free(program->offsets_B);
    free(program->targets);
    *program = (struct qn_isa_program){0};
}
