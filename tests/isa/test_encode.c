/* The encoder as the compiler uses it: the shortest form that has run on silicon, or none. */
#include <stdlib.h>
#include <string.h>

#include "isa/text.h"
#include "support/test.h"

static struct qn_instr parse(const char *text)
{
    struct qn_text_error error;
    struct qn_instr instr;
    size_t size_B;
    uint8_t *code = qn_assemble(text, strlen(text), &size_B, &error);
    if (!code)
        fail_msg("%s: %s", text, error.message);
    assert_int_equal(qn_decode(code, size_B, false, &instr), QN_DECODE_OK);
    free(code);
    instr.form = QN_FORM_ANY;
    return instr;
}

static void expect_choice_among(unsigned forms, struct qn_instr instr, const char *expected)
{
    uint8_t code[QN_MAX_INSTR_B];
    char text[QN_INSTR_TEXT_SIZE] = "refused";
    unsigned length_B = qn_encode(&instr, forms, code);
    if (length_B) {
        assert_int_equal(qn_decode(code, length_B, false, &instr), QN_DECODE_OK);
        qn_instr_format(&instr, text);
    }
    assert_string_equal(text, expected);
}

static void expect_choice(struct qn_instr instr, const char *expected)
{
    expect_choice_among(QN_ENCODE_PROVEN, instr, expected);
}

static void keeps_to_conformance_runs_if_asked(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"ffma r1, r2, r3, r1", "ffma.6 r1, r2, r3, r1"},
        {"bitop r1, r2, r3 tt=xor", "bitop.10 r1, r2, r3 tt=xor"},
        {"csel r1, r2, u3, r4, r5 cc=ult int", "csel.10 r1, r2, u3, r4, r5 cc=ult int"},
        {"csel r1, r2, u3, r4, r5 cc=slt int", "refused"},
        {"csel r1, r2, #3, r4, r5 cc=ult int", "refused"},
        {"iadd r1, r2, #3", "refused"},
        {"mov r1, r2", "refused"},
        {"getsr r1 sr=group_x slot=2", "refused"},
    };
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++)
        expect_choice_among(QN_ENCODE_CONFORMANT, parse(cases[i][0]), cases[i][1]);
}

static void takes_the_shortest_proven_form(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"mov r15, #127", "movi.2 r15, #127"},
        {"mov r16, #0", "zero.4 r16, #0"},
        {"mov r16, #127", "movi.8 r16, #127"},
        {"mov r16, #128", "movi.8 r16, #128"},
        {"fadd r1, r2, r63.rel", "fadd.4 r1, r2, r63.rel"},
        {"fadd r1, r2, r64", "fadd.6 r1, r2, r64"},
        {"fadd r1, r2, r3 wait=2", "fadd.6 r1, r2, r3 wait=2"},
        {"fadd r1, r2, r3 wait=2,3", "fadd.8 r1, r2, r3 wait=2,3"},
        {"fadd r1, r2.neg, r3", "fadd.8 r1, r2.neg, r3"},
        {"fadd r1, r2.abs, r3", "fadd.10 r1, r2.abs, r3"},
        {"fmul r1, r2.abs, r3", "fmul.12 r1, r2.abs, r3"},
        {"fadd r1h, r2, #-0.0", "fadd.6 r1h, r2, #-0.0"},
        {"ffma r1, r2, r3, r1", "ffma.4 r1, r2, r3, r1"},
        {"ffma r1, r2, r1, r3", "ffma.4z r1, r2, r1, r3"},
        {"ffma r1, r2, u63, r4", "ffma.6 r1, r2, u63, r4"},
        {"ffma r1, r2, u64, r4", "ffma.8 r1, r2, u64, r4"},
        {"ffma r1, r2, #-2.0, #-1.0", "ffma.8 r1, r2, #2.0.neg, #1.0.neg"},
        {"hadd.4 r1l, r2l, r3l", "hadd.6 r1l, r2l, r3l"},
        {"cmov.8z r1, r2, r3, r4, r1 cc=ult int", "csel.10 r1, r2, r3, r4, r1 cc=ult int"},
        {"csel r1.c, r2, r3, r4, r5 cc=slt int", "csel.10 r1, r2, r3, r4, r5 cc=slt int"},
        {"bitop r1, r2, r3 tt=xor", "xor.4 r1, r2, r3"},
        {"bitop p1, r2, r2 tt=or", "bitop.10 p1.c, r2, r2 tt=or slot=1"},
        {"popcount r1, u2", "popcount.8u r1.c, u2"},
        {"asr r1, r2, r3", "asr r1, r2.sx, r3l"},
        {"ddx r1, r2.rel", "ddx r1.c, r2"},
        {"iadd r1, r2.rel.c, #3", "iadd r1, r2.rel, #3"},
    };
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++)
        expect_choice(parse(cases[i][0]), cases[i][1]);
}

static void refuses_what_has_not_run(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "fadd r1, r2, #1.0",
        "fadd r1, #1.0, u2",
        "fadd r1, #0.015625, r2",
        "fadd r1, r2l.bf, r3",
        "ffma r1, r2.neg, r3, r4",
        "ffma r1, r2, #1.0625, r4",
        "hadd r1l, r2l, r3l sat",
        "rcp r1, u2",
        "exp2 r1l, r2l.abs",
        "round r1, r2 rm=floor sat",
        "iadd r1, r2, r3 sh=2",
        "imsub r1, r2, r3, r4",
        "imad r2:r3, r4, r5, r6",
        "bitop r1, u2, u3 tt=and",
        "bitop p1, r2, r3 tt=and",
        "bfi r1, r2, #3, r4",
        "bfe r1, r2, r3, #0 w=4",
        "bfe r1, r2, #32, #0",
        "csel r1, r2, r3, r4, r5 cc=test int",
        "csel r1, r2, r3, r4.neg, r5 cc=ult",
        "minmax r1, r2, r3.neg cc=fltn int",
        "getsr r1 sr=lane",
        "getsr r1l sr=active_rank",
        "if p=0 wait=1",
        "break p=2",
        "ballot r1, r2, #0 cond=eq inv",
        "ld r1, u0:u1, #0 fmt=i32",
        "ld r1h, u0:u1, r2 fmt=i16",
        "st u0:u1, r1, r2 fmt=i32 wait=1,2",
        "tgld r1, u4l, r2l fmt=i32 step=8",
        "save f1, #0",
        "tex r0, p0, #0, #17 mode=2d_implicit sel=r",
        "tex r0, p0, #0, #0 mode=3d_implicit sel=r",
        "tst r0, #2",
        "zs p0 mode=depth",
        "iadd r1, r2, r3 flip=20",
        "fadd r1, #1.0625, r2",
        /* Each of these operands has run in the form, but not with the others. */
        "mov.4 p3, u15",
        "mov.4 p3, #1",
        "fmul p1, r2, u3",
        "fadd r1l, r2, r3",
        "i2f r1l, u2",
        "iadd r1, #2, #3",
        "minmax r1, u2, u3 cc=ult int",
        "bitop r1, u2, #3 tt=and",
        "bitop p1, r2, u3 tt=or",
    };
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++)
        expect_choice(parse(cases[i]), "refused");
}

static void drops_nothing_that_has_a_meaning(void **state)
{
    (void)state;
    struct qn_instr instr = parse("bfe r1, r2, #3, #0");
    instr.sat = true;
    expect_choice(instr, "refused");

    instr = parse("fadd r1, r2, r3");
    instr.src[2] = qn_gpr(4);
    expect_choice(instr, "refused");

    instr = parse("pst r1, r2.rel");
    instr.src[QN_SRC_DATA].release = false;
    expect_choice(instr, "refused");

    instr = parse("fadd r1, #1.0, r3");
    instr.src[0].value++;
    expect_choice(instr, "refused");
}

static void fills_in_what_follows(void **state)
{
    (void)state;
    struct qn_instr tex = {
        .op = QN_OP_TEX,
        .dst = qn_gpr(60),
        .src = {qn_operand_at(QN_FILE_PUB, 8, 32), qn_imm(1), qn_imm(2)},
        .tex_mode = QN_TEX_2D_EXPLICIT,
        .channels = 15,
        .slot = 3,
    };
    expect_choice(tex, "tex.14 r60..r63, p4..p7, #1, #2 mode=2d_explicit sel=rgba slot=3 wait=1");
    tex.dst = qn_gpr(61);
    expect_choice(tex, "refused");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_shortest_proven_form),
        cmocka_unit_test(keeps_to_conformance_runs_if_asked),
        cmocka_unit_test(refuses_what_has_not_run),
        cmocka_unit_test(drops_nothing_that_has_a_meaning),
        cmocka_unit_test(fills_in_what_follows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
