/* Names the rules, and words the report of a breach. */
#include <stdarg.h>

#include "isa/report.h"

const char *qn_rule_name(enum qn_rule rule)
{
    static const char *const names[QN_NUM_RULES] = {
        [QN_RULE_UNKNOWN_INSTRUCTION] = "unknown-instruction",
        [QN_RULE_UNKNOWN_BITS] = "unknown-bits",
        [QN_RULE_RESERVED_VALUE] = "reserved-value",
        [QN_RULE_BAD_BRANCH] = "bad-branch",
        [QN_RULE_MISSING_STOP] = "missing-stop",
        [QN_RULE_MASK_NESTING] = "mask-nesting",
        [QN_RULE_READ_BEFORE_WAIT] = "read-before-wait",
        [QN_RULE_WRITE_BEFORE_WAIT] = "write-before-wait",
        [QN_RULE_SOURCE_OVERWRITTEN] = "source-overwritten",
        [QN_RULE_SLOT_OVERFLOW] = "slot-overflow",
        [QN_RULE_NOT_DRAINED] = "not-drained",
        [QN_RULE_RELEASED_READ] = "released-read",
        [QN_RULE_UNWRITTEN_READ] = "unwritten-read",
        [QN_RULE_PUBLICATION_UNWRITTEN] = "publication-unwritten",
        [QN_RULE_PUBLICATION_REUSED] = "publication-reused",
        [QN_RULE_PUBLICATION_LAYOUT] = "publication-layout",
        [QN_RULE_PUBLICATION_RANGE] = "publication-range",
        [QN_RULE_FRAME_RANGE] = "frame-range",
        [QN_RULE_ATOMIC_RESULT] = "atomic-result",
        [QN_RULE_WRONG_STAGE] = "wrong-stage",
        [QN_RULE_PIXEL_ORDER] = "pixel-order",
        [QN_RULE_LONG_HELPER_READ] = "long-helper-read",
        [QN_RULE_HELPERS_RETIRED] = "helpers-retired",
        [QN_RULE_VERTEX_OUTPUT] = "vertex-output",
        [QN_RULE_COEFFICIENT_RANGE] = "coefficient-range",
        [QN_RULE_UNPROVEN] = "unproven",
        [QN_RULE_CHECKER_LIMIT] = "checker-limit",
    };
    return names[rule];
}

void qn_hazard_format(const struct qn_hazard *hazard, char text[QN_HAZARD_TEXT_SIZE])
{
    snprintf(text, QN_HAZARD_TEXT_SIZE, "%s: %s, at +0x%x: %s", qn_rule_name(hazard->rule),
             hazard->message, hazard->offset_B, hazard->instruction);
}

bool qn_report(const struct qn_site *site, enum qn_rule rule, const char *format, ...)
{
    struct qn_hazard *hazard = site->hazard;
    hazard->rule = rule;
    hazard->offset_B = site->program->offsets_B[site->index];
    qn_instr_format(&site->program->instrs[site->index], hazard->instruction);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(hazard->message, sizeof(hazard->message), format, arguments);
    va_end(arguments);
    return false;
}
