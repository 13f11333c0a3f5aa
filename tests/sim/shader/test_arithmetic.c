/* Single instructions on chosen values, and the accuracy of the special functions. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

#include "machine.h"

#define F(value) qn_float_bits(value)
#define QNAN 0x7fc00000
#define KEPT 0x11112222

/* Each lane loads r2, r3, r5 and r6 from buffer 0, and stores r4 to buffer 1. */
static bool launch(struct machine *machine, const char *instructions)
{
    char text[1024];
    snprintf(text, sizeof(text),
             "getsr r20 sr=global_x\n"
             "ld r8, u0:u1, r20 fmt=i32x4 step=16 wait=1\n"
             "wait wait=1\n mov r2, r8\n mov r3, r9\n mov r5, r10\n mov r6, r11\n"
             "mov r4, #%u\n"
             "%s\n"
             "st u2:u3, r20, r4 fmt=i32 step=4\n stop",
             KEPT, instructions);
    return machine_launch(machine, QN_SHADER_COMPUTE, text);
}

static void run(struct machine *machine, uint32_t threads)
{
    machine_dispatch(machine, &(struct qn_compute_grid){{threads, 1, 1}, {32, 1, 1}});
    machine_expect_rule(machine, NULL);
}

struct example {
    const char *instructions; /* NULL for those of the row before */
    uint32_t inputs[4], r4;
};

static void check_examples(struct machine *machine, const struct example *examples, unsigned count)
{
    const char *instructions = NULL;
    for (const struct example *example = examples; example < examples + count; example++) {
        if (example->instructions)
            launch(machine, instructions = example->instructions);
        machine_expect_rule(machine, NULL);
        for (unsigned i = 0; i < 4; i++)
            machine->buffers[0][i] = example->inputs[i];
        run(machine, 1);
        if (machine->buffers[1][0] != example->r4)
            fail_msg("%s: %08x, %08x gave %08x, not %08x", instructions, example->inputs[0],
                     example->inputs[1], machine->buffers[1][0], example->r4);
    }
}

static void test_floats(void **state)
{
    const struct example examples[] = {
        {".bytes 49 85 34 07 00 00 ; fadd", {F(1.5f), F(2)}, F(3.5f)},
        {NULL, {0x00400000, 0x00400000}, 0},
        {NULL, {0x80800001, 0x00800000}, 0x80000000},
        {NULL, {F(INFINITY), F(-INFINITY)}, QNAN},
        {NULL, {0xffa12345, F(1)}, QNAN},
        {"fmul r4, r2, #1.0", {0x807fffff}, 0x80000000},
        {"fmul r4, r2, #-1.0", {1}, 0x80000000},
        {"fadd r4, r2, #-0.0", {1}, 0},
        {".bytes 49 05 3e 07 80 0a ; ffma", {0x3f800001, 0x3f800001, 0xbf800002}, 0x28800000},
        /* Exact results from 2^-150 to 2^-252 below the least normal number, at it, and above. */
        {NULL, {0x3f7fffff, 0x00800000, 0}, 0},
        {NULL, {0x3f000001, 0x00fffffe, 0}, 0},
        {NULL, {0xbf000001, 0x00fffffe, 0}, 0x80000000},
        {NULL, {0x80800000, 0x00800000, 0x00800000}, 0},
        {NULL, {0x00800000, 0x00800000, 0x80800000}, 0x80000000},
        {NULL, {0x3f000000, 0x01000000, 0}, 0x00800000},
        {NULL, {0xbf000000, 0x01000000, 0}, 0x80800000},
        {NULL, {0x00800000, 0x00800000, 0x00800000}, 0x00800000},
        /* After a store, host code can no longer leave the group to the interpreter. */
        {"st u2:u3, r20, r4 fmt=i32 step=4\n ffma r4, r2, r3, r5", {0x3f7fffff, 0x00800000, 0}, 0},
        {NULL, {0xbf000001, 0x00fffffe, 0}, 0x80000000},
        {NULL, {0x80800000, 0x00800000, 0x00800000}, 0},
        {NULL, {0xbf000000, 0x01000000, 0}, 0x80800000},
        {NULL, {F(2), F(3), F(-6)}, 0},
        {".bytes 49 05 3e 07 82 0a 02 00 00 02 ; sat", {F(2), F(3), F(1)}, F(1)},
        {NULL, {QNAN, F(1), F(1)}, 0},
        {"fadd r4h, r2, #-0.0", {F(65520)}, 0x7c002222},
        {NULL, {F(0x1.8p-24f)}, 0x00022222},
        {NULL, {0xffffffff}, 0x7e002222},
        {"fadd r4l.bf, r2, r3h.bf", {F(0x1.8p-7f), F(1)}, 0x11113f82},
        {".bytes 40 04 1c 06 00 08 ; hadd, negated", {0x0003, 0x0001}, 0x11110002},
        /* Rounded twice, 1025 * 1.5 - 2^-24 would be a tie, and go up. */
        {".bytes 40 04 1e 06 81 0a 00 00 ; hfma", {0x6401, 0x3e00, 0x8001}, 0x11116601},
        {".bytes 2f 00 54 08 03 08 b0 40 02 00 ; floor", {F(-1.5f)}, F(-2)},
        {NULL, {0x80000001}, 0x80000000},
        {"round r4, r2 rm=even sat", {F(2.5f)}, F(2)},
        {"round r4, r2 rm=ceil", {F(-0.5f)}, 0x80000000},
        {"sqrtfac r4, r2", {1}, F(1)},
        {NULL, {F(INFINITY)}, F(1)},
        {NULL, {F(-1)}, QNAN},
        {"rsqrt r4, r2", {0x80000000}, F(-INFINITY)},
        {NULL, {F(INFINITY)}, 0},
        {"sinfac r4, r2", {0}, F(1.57079637f)},
        {NULL, {F(0.125f)}, F(1.56072259f)},
        {NULL, {F(0.25f)}, F(1.53073370f)},
        {NULL, {F(-0.5f)}, F(1.41421354f)},
        {NULL, {F(1)}, F(1)},
        {NULL, {0x3f800001}, QNAN},
        {"exp2 r4, r2", {F(-INFINITY)}, 0},
        {NULL, {F(-126)}, 0x00800000},
        {NULL, {F(-126.5f)}, 0},
        {NULL, {F(128)}, F(INFINITY)},
        {NULL, {0xffc00001}, QNAN},
        {".bytes af 02 54 08 02 08 ac 60 00 00 ; exp2 of a half", {0xcd00}, 0x11110010},
        {"log2 r4, r2", {1}, F(-INFINITY)},
        {NULL, {F(0.125f)}, F(-3)},
        {NULL, {F(-2)}, QNAN},
    };
    check_examples(*state, examples, QN_ARRAY_SIZE(examples));
}

static void test_conversions(void **state)
{
    const struct example examples[] = {
        {"f2i r4, r2 type=u32", {F(3e9f)}, 3000000000},
        {NULL, {F(-1)}, 0},
        {NULL, {F(5e9f)}, UINT32_MAX},
        {"f2i r4l, r2 type=s8", {F(-1000)}, 0x1111ff80},
        {NULL, {F(127.9f)}, 0x1111007f},
        {NULL, {QNAN}, 0x11110000},
        {"i2f r4, r2", {UINT32_MAX}, 0x4f800000},
        {"i2f r4, r2 rtz", {UINT32_MAX}, 0x4f7fffff},
        {"i2f r4l, r2.sx rtz", {-100000}, 0x1111fbff},
        {"i2f r4, r2l.sx byte", {0x1280}, F(-128)},
        {".bytes 17 04 54 08 00 08 14 ea ; unpackn\n mov r4, r5", {0x3380}, F(0.2f)},
        {"unpackn r4, r2 fmt=snorm16 two", {0x8000}, F(-1)},
        {"unpackn r4, r2l fmt=srgb8_unorm8 two", {10}, F((float)(10 / 255.0 / 12.92))},
        {"packn r4, r2, r3 fmt=snorm16", {F(-2), QNAN}, 0x00008001},
        {"packn r4l, r2, r3 fmt=unorm8", {F(0.5f), F(7)}, 0x1111ff80},
        {"packn r4l, r2, r3 fmt=srgb8_unorm8", {F(0.5f), F(0.5f)}, 0x111180bc},
        {"packf r4, r2, r3, r5, r6 fmt=rgb10a2", {F(1), 0, F(0.5f), F(0.4f)}, 0x600003ff},
        {"packf r4, r2, r3, r5, #1.0 fmt=r11g11b10", {F(1), F(-1), F(1e9f)}, 0xf7c003c0},
        {"packf r4, r2, r3, r5, #1.0 fmt=rgb9e5", {F(1), F(0.5f), 0}, 0x80010100},
        {"cube r10, r2, r3, r5 op=major\n mov r4l, r11l", {F(1), F(-2), F(2)}, 0x11110003},
        {"cube r4, r2, r3, r5 op=s", {F(4), F(1), F(2)}, F(-1)},
        {NULL, {F(1), F(2), F(-4)}, F(-0.5f)},
        {"cube r4, r2, r3, r5 op=t", {F(1), F(-4), F(2)}, F(-1)},
    };
    check_examples(*state, examples, QN_ARRAY_SIZE(examples));
}

static void test_integers(void **state)
{
    const struct example examples[] = {
        {".bytes 9f 01 54 08 02 08 18 a8 16 15 ; iaddsh", {1, 3}, 13},
        {"isub r4, r2.sx, r3.sx sat", {0x80000000, 1}, 0x80000000},
        {"iadd r4, r2, r3 sat", {0xfffffffe, 5}, UINT32_MAX},
        {"iadd r4h, r2l, r3l sat", {0xff00, 0x100}, 0xffff2222},
        {"mov r8, r5\n mov r9, r6\n iadd r4:r5, r2:r3, r8:r9\n mov r4, r5", {~0u, 1, 1, 2}, 4},
        {"iadd r4:r5, r2:r3, r6.sx\n mov r4, r5", {0, 7, 0, -1}, 6},
        {"imad r4:r5, r2.sx, r3.sx, #0\n mov r4, r5", {-2, 3}, UINT32_MAX},
        {"imad r4:r5, r2, r3, #0\n mov r4, r5", {-2, 3}, 2},
        {"imsub r4, r2h.sx, r3, r5", {0xfffe0000, 3, 1}, -7},
        {"bfi r4, r2, r3, r5 w=4", {0xab, 8, 0xffffffff}, 0xfffffbff},
        {"bfe r4, r2, r3, #0", {0xf0, 0x10004}, 0xf},
        {NULL, {0xf0, 32}, 0},
        {NULL, {0xf0, 1000}, 0},
        {"asr r4, r2.sx, r3l", {0x80000000, 40}, UINT32_MAX},
        {"extr r4, r2, r3, r5", {0x12345678, 8, 0x9abcdef0}, 0x789abcde},
        {NULL, {0x12345678, 40, 0x9abcdef0}, 0x00123456},
        {"shlhi r4, r2, r3, r5", {0x12345678, 8, 0xffffffff}, 0x12},
        {NULL, {0x12345678, 40, 0xffffffff}, 0x345678ff},
        {"shrhi r4, r2, r3, r5", {0x12345678, 8, 0xffffffff}, 0x78ffffff},
        {"asrh r4, r2.sx, r3", {0x87654321, 40}, 0xff876543},
        {".bytes a7 05 54 08 02 08 4e 04 ; findmsb", {0}, UINT32_MAX},
        {NULL, {0x7fffffff}, 30},
        {".bytes 42 85 36 07 01 00 ; fmin", {0x80000000, 0}, 0},
        {NULL, {1, 2}, 2},
        {NULL, {F(3), 0xffc00001}, F(3)},
        {NULL, {QNAN, 0xffc00001}, 0xffc00001},
        {".bytes 42 05 1f 07 83 0a 03 00 80 0c 00 00 03 00 ; csel", {F(1), F(-2), 5, 6}, 5},
        {"csel r4, r2l.sx, r3, r5.neg, #2.0 cc=slt", {0xffff, 0, F(3)}, F(-3)},
        {"csel r4l, r2, r3, r5l, #2.0 cc=test", {1, 2}, 0x11114000},
    };
    check_examples(*state, examples, QN_ARRAY_SIZE(examples));
}

static void test_host_rounding_mode_does_not_matter_and_is_restored(void **state)
{
    struct machine *machine = *state;
    const struct example sum = {"fadd r4, r2, r3", {F(1), F(0x1p-30f)}, F(1)};
    qn_shader_thread_leave(machine->thread);
    fenv_t before;
    fegetenv(&before);
    fesetround(FE_UPWARD);
    qn_shader_thread_enter(machine->thread, &machine->report);
    check_examples(machine, &sum, 1);
    qn_shader_thread_leave(machine->thread);
    int after = fegetround();
    fesetenv(&before);
    qn_shader_thread_enter(machine->thread, &machine->report);
    assert_int_equal(after, FE_UPWARD);
}

/* ---- Sweeps ---- */

#define BATCH (MACHINE_BUFFER_WORDS / 4)

/* The worst error, in units of the last place, over inputs whose bits are evenly spaced. */
static double sweep(struct machine *machine, const char *instructions, uint32_t first,
                    uint32_t last, double (*exact)(uint32_t))
{
    uint32_t step = QN_MAX((last - first) >> 16 | 1, 1u);
    double worst = 0;
    launch(machine, instructions);
    for (uint64_t start = first; start <= last; start += (uint64_t)BATCH * step) {
        for (size_t i = 0; i < BATCH; i++)
            machine->buffers[0][4 * i] = QN_MIN(start + i * step, last);
        run(machine, BATCH);
        for (size_t i = 0; i < BATCH; i++) {
            double wanted = exact(machine->buffers[0][4 * i]);
            double error = fabs(qn_bits_float(machine->buffers[1][i]) - wanted);
            error = error == 0 ? 0 : scalbn(error, 23 - ilogb(wanted));
            worst = error <= worst ? worst : isnan(error) ? INFINITY : error;
        }
    }
    return worst;
}

#define EXACT(name, expression)                                                                    \
    static double exact_##name(uint32_t bits)                                                      \
    {                                                                                              \
        double x = qn_bits_float(bits);                                                            \
        (void)x;                                                                                   \
        return expression;                                                                         \
    }
EXACT(rsqrt, 1 / sqrt(x))
EXACT(exp2, exp2(x))
EXACT(log2, log2(x))
EXACT(sinfac, sin(x *M_PI_2) / x)
EXACT(unorm16, bits / 65535.0)
EXACT(snorm16, bits / 32767.0)
EXACT(unorm8, bits / 255.0)

static void test_accuracy(void **state)
{
    const struct {
        const char *instructions;
        uint32_t first, last;
        double (*exact)(uint32_t), ulp;
    } sweeps[] = {
        {"rsqrt r4, r2", 0x00800000, 0x7f7fffff, exact_rsqrt, 0.501},
        {"exp2 r4, r2", F(0x1p-20f), F(127.99f), exact_exp2, 1},
        {"exp2 r4, r2", F(-0x1p-20f), F(-126), exact_exp2, 1},
        {"log2 r4, r2", F(0.25f), F(4), exact_log2, 1.5},
        {"log2 r4, r2", 0x00800000, 0x7f7fffff, exact_log2, 1.5},
        {"sinfac r4, r2", F(0x1p-4f), F(1), exact_sinfac, 1.25},
        {"unpackn r4, r2 fmt=unorm16 two", 0, 65535, exact_unorm16, 0.5},
        {"unpackn r4, r2 fmt=snorm16 two", 0, 32767, exact_snorm16, 0.5},
        {"unpackn r4, r2l fmt=unorm8 two", 0, 255, exact_unorm8, 0.5},
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(sweeps); i++) {
        double worst =
            sweep(*state, sweeps[i].instructions, sweeps[i].first, sweeps[i].last, sweeps[i].exact);
        if (worst > sweeps[i].ulp)
            fail_msg("%s is off by %.3f ulp", sweeps[i].instructions, worst);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_floats),
        cmocka_unit_test(test_conversions),
        cmocka_unit_test(test_integers),
        cmocka_unit_test(test_host_rounding_mode_does_not_matter_and_is_restored),
        cmocka_unit_test(test_accuracy),
    };
    return machine_run_tests(tests, QN_ARRAY_SIZE(tests));
}
