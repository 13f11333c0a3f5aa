/* The calls that only tell something: broken rules, and the trace. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/debug.h"
#include "sim/shader/program.h"
#include "sim/tolerance.h"

#define LEAST_IDLE_TRIES 1024

bool qn_exec_fail(struct qn_exec *exec, uint32_t index, const char *rule, const char *format, ...)
{
    char message[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    return qn_report_instruction(exec->report, &exec->program->code, index, rule, message);
}

/* Whether the loop that the jump at `index` closes has long been waiting for memory to change. A
 * loop that retries because another lane got there first is no such loop: there, memory changes. */
static bool is_retrying(const struct qn_exec *exec, uint32_t index)
{
    return exec->idle_atomics >= LEAST_IDLE_TRIES && exec->idle_atomic_index <= index &&
           exec->idle_atomic_index >= exec->program->code.targets[index];
}

/* No SIMD group gives way to another here, which is the worst that silicon was seen to do. */
bool qn_call_timeout(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    (void)lanes;
    if (is_retrying(exec, index))
        return qn_exec_fail(exec, exec->idle_atomic_index, "retry-loop",
                            "timed out: the group has retried %u times, and starves the one that "
                            "it waits for",
                            exec->idle_atomics);
    return qn_exec_fail(exec, index, "timeout",
                        "timed out: the program has looped for %" PRId64
                        " instructions, and QUINCE_WATCHDOG sets that limit",
                        exec->limit);
}

bool qn_call_bad_shift(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    return qn_exec_fail(exec, index, "shift-amount",
                        "lane %d shifts by 128 or more, and the result of that is not known",
                        __builtin_ctz(lanes));
}

bool qn_call_bad_sample_mask(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    return qn_exec_fail(exec, index, "sample-range", "lane %d loads from several samples",
                        __builtin_ctz(lanes));
}

bool qn_call_untested_sample(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    return qn_exec_fail(exec, index, "sample-untested",
                        "lane %d has a sample that is neither tested nor killed",
                        __builtin_ctz(lanes));
}

bool qn_call_stale_quad(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    return qn_exec_fail(exec, index, "quad-after-kill",
                        "lane %d reads from a killed lane of its quad, whose values go stale",
                        __builtin_ctz(lanes)) ||
           qn_tolerate(exec->report);
}

bool qn_call_check_barrier(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    return lanes == exec->launched ||
           qn_exec_fail(exec, index, "divergent-barrier", "lane %d is not active at the barrier",
                        __builtin_ctz(lanes ^ exec->launched));
}

/* ---- Tracing ---- */

static void print_name(const struct qn_instr *instr, unsigned word)
{
    static const char *const files[] = {[QN_FILE_GPR] = "r",
                                        [QN_FILE_UNIFORM] = "u",
                                        [QN_FILE_PUB] = "p",
                                        [QN_FILE_FRAME] = "frame"};
    const struct qn_operand *dst = &instr->dst;
    const char *half = qn_operand_halves(dst) != 2 * word + 1 ? "" : dst->value % 2 ? "h" : "l";
    if (instr->op == QN_OP_PCMP)
        fprintf(stderr, "          P%u =", instr->predicate);
    else
        fprintf(stderr, "          %s%u%s =", files[dst->file], dst->value / 2 + word, half);
}

/* One value if the active lanes agree; otherwise each, with a dash for an inactive lane. */
static void print_values(const union qn_lanes *values, uint32_t lanes)
{
    uint32_t first = values->u[__builtin_ctz(lanes)];
    bool agree = true;
    QN_FOR_EACH_LANE(lane, lanes)
    agree &= values->u[lane] == first;

    if (agree)
        fprintf(stderr, " %08x", first);
    for (unsigned lane = 0; !agree && lane < QN_LANES && lanes >> lane; lane++) {
        if (lanes >> lane & 1)
            fprintf(stderr, " %08x", values->u[lane]);
        else
            fputs(" -", stderr);
    }
    fputc('\n', stderr);
}

bool qn_call_trace(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    char text[QN_INSTR_TEXT_SIZE];
    qn_instr_format(instr, text);

    flockfile(stderr);
    fprintf(stderr, "%6x  [%08x]  %s\n", exec->program->code.offsets_B[index], lanes, text);
    unsigned words = instr->op == QN_OP_PCMP ? 1 : qn_operand_words(&instr->dst);
    for (unsigned word = 0; word < words; word++) {
        print_name(instr, word);
        print_values(&exec->args[word], lanes);
    }
    funlockfile(stderr);
    return true;
}
