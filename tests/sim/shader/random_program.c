/* Instructions come from flipping bits of a few examples, which reaches every field. */
#include "random_program.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "isa/text.h"
#include "support/test.h"

#define STATEMENTS 40
#define MAX_DEPTH 3
#define FIRST_COUNTER 20

struct writer {
    FILE *out;
    uint64_t random;
    bool calls;
    unsigned left, labels;
};

static uint32_t next(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (*state ^ *state >> 29) >> 24;
}

static unsigned below(struct writer *writer, unsigned count)
{
    return next(&writer->random) % count;
}

uint32_t random_word(uint64_t *state)
{
    static const uint32_t edges[] = {0,          1,          0x007fffff, 0x00800000, 0x3f800000,
                                     0x3f000000, 0x7f800000, 0x7fa00001, 0x7f7fffff, 0x4f000000,
                                     0x7c007e01, 0x3c000001, 0x7fffffff, 0x477ff000};
    uint32_t bits = next(state);
    switch (next(state) % 4) {
    case 0:
        return edges[bits % QN_ARRAY_SIZE(edges)] | (bits & 1u << 31);
    case 1:
        return bits % 70;
    case 2:
        return (bits & 0x83ffffff) + 0x3e000000;
    default:
        return bits;
    }
}

static void QN_PRINTF(2, 3) line(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(writer->out, format, arguments);
    va_end(arguments);
    fputs(writer->calls ? "\ncall nothing\n" : "\n", writer->out);
}

static void confine(struct writer *writer, struct qn_operand *operand)
{
    unsigned words = (qn_operand_halves(operand) + 1) / 2, half = operand->value % 2;
    operand->release = operand->hint = false;
    if (operand->file == QN_FILE_GPR || operand->file == QN_FILE_UNIFORM)
        operand->value = 2 * (below(writer, RANDOM_REGISTERS) / words * words) + half;
    if (operand->file == QN_FILE_UNIFORM)
        operand->value += 2 * RANDOM_FIRST_UNIFORM;
}

static bool is_shift(enum qn_op op)
{
    return op >= QN_OP_BFI && op <= QN_OP_ASRH;
}

static bool mutate(struct writer *writer, const char *example, struct qn_instr *instr)
{
    struct qn_text_error error;
    size_t size_B;
    uint8_t code[QN_MAX_INSTR_B];
    uint8_t *bytes = qn_assemble(example, strlen(example), &size_B, &error);
    if (!bytes)
        fail_msg("%s: %s", example, error.message);
    qn_decode(bytes, size_B, false, instr);
    for (unsigned tries = below(writer, 40); tries > 0; tries--) {
        struct qn_instr mutant;
        unsigned bit = below(writer, 8 * size_B);
        bytes[bit / 8] ^= 1 << bit % 8;
        if (qn_decode(bytes, size_B, false, &mutant) == QN_DECODE_OK && mutant.op == instr->op &&
            mutant.dst.file == instr->dst.file)
            *instr = mutant;
        else
            bytes[bit / 8] ^= 1 << bit % 8;
    }
    free(bytes);

    instr->wait = instr->slot = 0;
    instr->lane_major = instr->last = false;
    if (instr->op != QN_OP_I2F && (instr->dst.bits != 16 || instr->dst.bfloat))
        instr->toward_zero = false;
    confine(writer, &instr->dst);
    for (unsigned i = 0; i < QN_MAX_SRCS; i++)
        confine(writer, &instr->src[i]);
    return qn_encode(instr, QN_ENCODE_EXACT, code) &&
           qn_decode(code, sizeof(code), false, instr) == QN_DECODE_OK;
}

/* Returns the instruction's predicate, which the caller may use if it is a comparison. */
static unsigned instruction(struct writer *writer, const char *example)
{
    struct qn_instr instr;
    char text[QN_INSTR_TEXT_SIZE];
    while (!mutate(writer, example, &instr) ||
           (is_shift(instr.op) && instr.src[1].file != QN_FILE_GPR && instr.src[1].value > 63))
        continue;

    /* Amounts from 128 up are refused. */
    if (is_shift(instr.op) && instr.src[1].file == QN_FILE_GPR) {
        unsigned amount = instr.src[1].value / 2;
        line(writer, "mov r30, #0x7f007f\n bitop r%u, r%u, r30 tt=and", amount, amount);
    }
    qn_instr_format(&instr, text);
    line(writer, "%s", text);
    return instr.predicate;
}

static void arithmetic(struct writer *writer)
{
    /* clang-format off */
    static const char *const examples[] = {
        "mov r0, r1", "mov r0, #0x3f800000", "fadd.10 r0, r1, r2", "fadd.6 r0l, r1, #-0.0",
        "fmul.12 r0, r1, r2", "fmul.6 r0, r1, #1.0", "ffma.12 r0, r1, r2, r3", "ffma.8 r0, r1, r2, r3",
        "hadd.8 r0l, r1l, r2l", "hmul.6 r0l, r1l, r2l", "hfma.8 r0l, r1l, r2l, r3l", "round r0, r1",
        "rcp r0, r1", "rsqrt r0, r1", "sqrtfac r0, r1", "sinfac r0, r1", "exp2 r0, r1", "log2 r0, r1",
        "i2f r0, r1", "f2i r0, r1 type=s32", "f2i r0, r1 type=u32", "f2i r0l, r1 type=s16",
        "unpackn r0, r1l fmt=unorm8 two", "unpackn r0, r1 fmt=snorm16 two",
        "packn r0l, r1, r2 fmt=unorm8", "packn r0, r1, r2 fmt=snorm16",
        "packf r0, r1, r2, r3, r4 fmt=rgb10a2", "cube r0, r1, r2, r3 op=s", "iadd r0, r1, r2",
        "isub r0:r1, r2:r3, r4:r5", "imad r0, r1, r2, r3", "imsub r0:r1, r2, r3, r4",
        "bitop.10 r0, r1, r2 tt=xor", "bfi r0, r1, r2, r3", "bfe r0, r1, #4, #0", "extr r0, r1, r2, r3",
        "shlhi r0, r1, r2, r3", "shrhi r0, r1, r2, r3", "asr r0, r1.sx, r2", "asrh r0, r1.sx, r2",
        "popcount r0, r1", "findmsb r0, r1", "bitrev r0, r1", "minmax r0, r1, r2 cc=fltn int",
        "minmax r0, r1, r2 cc=ugt int", "csel.14 r0, r1, r2, r3, r4 cc=feq",
        "csel.10 r0, r1, r2, #1, #0 cc=flt int", "csel.10 r0, r1, #0, r3, r4 cc=ieq int",
    };
    /* clang-format on */
    instruction(writer, examples[below(writer, QN_ARRAY_SIZE(examples))]);
}

static void statements(struct writer *writer, unsigned depth, unsigned break_levels);

static unsigned condition(struct writer *writer)
{
    return instruction(writer,
                       below(writer, 2) ? "pcmp.6 r0, r1 cc=ult p=0" : "pcmp.10 r0, r1 cc=fge p=1");
}

static void arm(struct writer *writer, unsigned depth, unsigned break_levels)
{
    unsigned label = writer->labels++;
    if (below(writer, 2))
        line(writer, "jmp_none skip%u", label);
    statements(writer, depth + 1, break_levels ? break_levels + 1 : 0);
    fprintf(writer->out, "skip%u:\n", label);
}

static void branch(struct writer *writer, unsigned depth, unsigned break_levels)
{
    line(writer, "if p=%u", condition(writer));
    arm(writer, depth, break_levels);
    if (below(writer, 2)) {
        line(writer, "else");
        arm(writer, depth, break_levels);
    }
    line(writer, "pop");
}

static void loop(struct writer *writer, unsigned depth)
{
    unsigned label = writer->labels++, counter = FIRST_COUNTER + depth;
    line(writer, "bitop r%u, r%u, #3 tt=and", counter, below(writer, RANDOM_REGISTERS));
    if (depth || below(writer, 2))
        line(writer, "if n=2 p=6");
    fprintf(writer->out, "loop%u:\n", label);
    statements(writer, depth + 1, 2);
    line(writer, "iadd r%u, r%u, #1\n pcmp r%u, #4 cc=ult p=0", counter, counter, counter);
    line(writer, "while p=0\n jmp_any loop%u\n pop n=2", label);
}

static void statements(struct writer *writer, unsigned depth, unsigned break_levels)
{
    for (unsigned count = depth ? 1 + below(writer, 6) : STATEMENTS; count && writer->left;
         count--) {
        unsigned kind = below(writer, 20);
        writer->left--;
        if (kind < 2 && depth < MAX_DEPTH)
            branch(writer, depth, break_levels);
        else if (kind == 2 && depth < MAX_DEPTH)
            loop(writer, depth);
        else if (kind == 3 && break_levels)
            line(writer, "pcmp r%u, r7 cc=slt p=1\n break n=%u p=1", count % 7, break_levels);
        else
            arithmetic(writer);
    }
}

char *random_program(uint32_t seed, bool calls)
{
    char *text;
    size_t size_B;
    struct writer writer = {open_memstream(&text, &size_B), seed, calls, STATEMENTS, 0};
    fputs("getsr r31 sr=global_x\n iadd r31, r31, r31 wait=1\n"
          "ld r0, u0:u1, r31 fmt=i32x4 step=16\n ld r4, u0:u1, r31 fmt=i32x4 step=16 offset=16\n"
          "wait wait=1\n",
          writer.out);
    statements(&writer, 0, 0);
    fputs("st u2:u3, r31, r0 fmt=i32x4 step=16\n st u2:u3, r31, r4 fmt=i32x4 step=16 offset=16\n"
          "stop\n",
          writer.out);
    fputs(calls ? "nothing: ret\n stop\n" : "", writer.out);
    fclose(writer.out);
    return text;
}
