/* Prints the intermediate form, for a validator's report. */
#include "driver/compiler/backend/ir.h"

const char *qn_ir_op_name(unsigned op)
{
    static const char *const names[QN_IR_OP_COUNT - QN_NUM_OPS] = {
        "phi",  "pack_halves", "pack_bytes", "drain", "receive",
        "send", "call",        "result",     "label", "loop_label",
    };

    return op < QN_NUM_OPS ? qn_op_info((enum qn_op)op)->name : names[op - QN_NUM_OPS];
}

static void print_ref(FILE *out, const struct qn_ref *ref)
{
    static const char *const prefixes[] = {
        [QN_FILE_NONE] = "-", [QN_FILE_GPR] = "%", [QN_FILE_UNIFORM] = "u",
        [QN_FILE_IMM] = "#",  [QN_FILE_PUB] = "p", [QN_FILE_FRAME] = "frame",
    };
    static const char *const parts[] = {"", "l", "h"};

    fprintf(out, " %s%u%s%s%s%s", prefixes[ref->file], ref->value, parts[ref->part],
            ref->abs ? ".abs" : "", ref->neg ? ".neg" : "", ref->sext ? ".sx" : "");
    if (ref->file == QN_FILE_GPR)
        fprintf(out, "(r%u)", ref->reg);
}

static void print_instr(FILE *out, const struct qn_ir_instr *instr)
{
    fputs("   ", out);
    for (unsigned i = 0; i < instr->dest_count; i++)
        print_ref(out, &instr->dest[i]);
    fprintf(out, "%s %s", instr->dest_count ? " =" : "", qn_ir_op_name(instr->op));
    qn_foreach_src(src, instr)
        print_ref(out, src);
    fputc('\n', out);
}

void qn_print_ir(FILE *out, const struct qn_ir *ir)
{
    qn_foreach_block(block, ir) {
        fprintf(out, "block %u, from", block->index);
        for (unsigned i = 0; i < block->predecessor_count; i++)
            fprintf(out, " %u", block->predecessors[i]->index);
        fputs(":\n", out);
        qn_foreach_instr(instr, block)
            print_instr(out, instr);
    }
}
