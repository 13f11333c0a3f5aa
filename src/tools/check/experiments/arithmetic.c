/* Experiments on what single instructions compute. */
#include "tools/check/rig.h"

#define UNPROVEN "it uses an encoding that has not run on silicon"

#define HALF(exponent, fraction) ((15u + (exponent)) << 10 | (fraction))
#define HALF_SIGN (1u << 15)
#define SIGNALLING_NAN (255u << 23 | 1)

static const union qn_rig_value *compute_one(struct qn_rig *rig, const char *body,
                                             union qn_rig_value input)
{
    return qn_rig_compute(rig, &(struct qn_rig_kernel){body, 1, &input, .group_size = 1});
}

static void set_constants(struct qn_rig *rig, uint32_t u10, uint32_t u11)
{
    rig->roots[QN_ROOT_CONSTANTS] = u10 | (uint64_t)u11 << 32;
}

static void mixed_operands(struct qn_rig *rig)
{
    set_constants(rig, qn_float_bits(3), 100);
    const union qn_rig_value input = {.u = {qn_float_bits(-1.5f), HALF(1, 0) << 16, 7, 9 << 16}};
    qn_observe_words(rig, "floats", QN_AS_FLOAT,
                     compute_one(rig,
                                 "ffma r0, r4.abs, u10, #0.5\n ffma r1, r4, u10, r4.neg\n"
                                 "fadd r2, u10, r5h.neg\n fmul r3, #4.0, r5h",
                                 input)
                         ->u,
                     4);
    qn_observe_words(rig, "integers", QN_AS_INTEGER,
                     compute_one(rig,
                                 "imad r0, r6, u11, #5\n imad r1, r7h, #3, u11\n"
                                 "isub r2, u11, r7h\n csel r3, r6, u11, #1, u11 cc=ult int",
                                 input)
                         ->u,
                     4);
}

static void half_operands(struct qn_rig *rig)
{
    set_constants(rig, HALF(2, 0) << 16 | HALF(1, 0), 0);
    const union qn_rig_value *result =
        compute_one(rig,
                    "hadd r0l, u10l, r4l\n hmul r1l, #4.0, r4l\n hadd r2l, r4l.abs, r4l.abs\n"
                    "hfma r3l, r4l.abs, u10h, #0.5",
                    (union qn_rig_value){.u = {HALF_SIGN | HALF(0, 0)}});
    qn_observe_words(rig, "2 + -1, 4 * -1, |-1| + |-1|, |-1| * 4 + 0.5", QN_AS_BITS, result->u, 4);
}

/* Five times the input is just above a tie between two halves, and in FP32 rounds to the tie. */
static void narrowed_product(struct qn_rig *rig)
{
    const union qn_rig_value input = {.u = {qn_float_bits(0x1p-26f * 13428327), HALF(2, 256)}};
    qn_observe_words(rig, "just above a tie", QN_AS_BITS,
                     compute_one(rig, "fmul r0l, r4, r5l", input)->u, 1);
}

static void modified_selection(struct qn_rig *rig)
{
    const union qn_rig_value *result =
        compute_one(rig, "csel r0, r6, r7, r4.neg, r4 cc=flt\n csel r1, r6, r7, r5.neg, r5 cc=flt",
                    (union qn_rig_value){.u = {1, SIGNALLING_NAN, 0, qn_float_bits(1)}});
    qn_observe_words(rig, "a denormal and a NaN, negated", QN_AS_BITS, result->u, 2);
}

/* Each 1 is lost if it meets 2^24 alone. */
static void reduction_order(struct qn_rig *rig)
{
    union qn_rig_value inputs[QN_SIMD_WIDTH];
    for (unsigned lane = 0; lane < QN_SIMD_WIDTH; lane++)
        inputs[lane] =
            (union qn_rig_value){.f = {lane ? 1 : 0x1p24f, lane < QN_SIMD_WIDTH - 1 ? 1 : 0x1p24f}};
    const struct qn_rig_kernel kernel = {"reduce r0, r4 op=fadd\n reduce r1, r5 op=fadd",
                                         QN_SIMD_WIDTH, .inputs = inputs};
    qn_observe_words(rig, "2^24 first, and last, with 31 ones", QN_AS_FLOAT,
                     qn_rig_compute(rig, &kernel)->u, 2);
}

static void shuffle_past_the_end(struct qn_rig *rig)
{
    const struct qn_rig_kernel kernel = {"shuffle r0, r20, #2 op=up\n shuffle r1, r20, #2 op=down",
                                         .threads = QN_SIMD_WIDTH};
    const union qn_rig_value *results = qn_rig_compute(rig, &kernel);
    qn_observe_each(rig, "up by 2, lanes 0 to 3", QN_AS_INTEGER, results, 4, 0);
    qn_observe_each(rig, "down by 2, lanes 28 to 31", QN_AS_INTEGER, results + 28, 4, 1);
}

/* Lanes 0, 2 and 4 have the first two columns of rows 0, 1 and 2, and lane 11 the last two of
 * row 1. A's elements are a lane's first two inputs, and B's the others. */
static void matrix_rounding(struct qn_rig *rig)
{
    union qn_rig_value inputs[QN_SIMD_WIDTH];
    for (unsigned lane = 0; lane < QN_SIMD_WIDTH; lane++)
        inputs[lane] = (union qn_rig_value){.f = {1, 1, 1, 0}};
    inputs[0].f[0] = inputs[11].f[1] = 0x1p24f;
    inputs[4].f[0] = -1;
    inputs[0].f[3] = 1 + 0x1p-11f;
    inputs[4].f[1] = inputs[2].f[3] = 1 + 0x1p-12f;

    const struct qn_rig_kernel kernel = {"mma r0..r1, r4..r5, r6..r7", QN_SIMD_WIDTH,
                                         .inputs = inputs};
    const union qn_rig_value *results = qn_rig_compute(rig, &kernel);
    qn_observe_words(rig, "2^24 first, and last, with 7 ones", QN_AS_FLOAT,
                     (const uint32_t[]){results[0].u[0], results[2].u[0]}, 2);
    qn_observe_words(rig, "what a rounded product would lose", QN_AS_FLOAT, &results[4].u[1], 1);
}

static void threads_to_lanes(struct qn_rig *rig)
{
    const struct qn_rig_kernel kernel = {
        "getsr r0l sr=lane\n getsr r1l sr=simd_group\n wait wait=1", .threads = QN_SIMD_WIDTH + 5};
    const union qn_rig_value *results = qn_rig_compute(rig, &kernel);
    qn_observe_each(rig, "lane of each thread", QN_AS_INTEGER, results, kernel.threads, 0);
    qn_observe_each(rig, "its SIMD group", QN_AS_INTEGER, results, kernel.threads, 1);
}

static void pack_r11g11b10(struct qn_rig *rig)
{
    const union qn_rig_value input = {.f = {1 + 0.75f / 64, 1 + 0.25f / 64, 1 + 0.75f / 32}};
    const uint32_t word = compute_one(rig, "packf r0, r4, r5, r6, #1.0 fmt=r11g11b10", input)->u[0];
    qn_observe(rig, "steps above 1 for 0.75, 0.25 and 0.75 of a step", "%u %u %u", word % 64,
               (word >> 11) % 64, (word >> 22) % 32);
}

static void pack_rgb9e5(struct qn_rig *rig)
{
    const union qn_rig_value input = {.f = {1 + 0.75f / 256, 0.75f / 256, 1.25f / 256}};
    const uint32_t word = compute_one(rig, "packf r0, r4, r5, r6, #1.0 fmt=rgb9e5", input)->u[0];
    qn_observe(rig, "mantissas for 256.75, 0.75 and 1.25", "%u %u %u", word % 512,
               (word >> 9) % 512, (word >> 18) % 512);
}

static void srgb_curve(struct qn_rig *rig)
{
    union qn_rig_value inputs[8];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(inputs); i++)
        inputs[i] = (union qn_rig_value){.u = {qn_float_bits(0.75f / (float)(1 << i)), 255u >> i}};
    const struct qn_rig_kernel kernel = {
        "packn r2l, r4, r6 fmt=srgb8_unorm8\n unpackn r0, r5l fmt=srgb8_unorm8 two",
        QN_ARRAY_SIZE(inputs), .inputs = inputs};
    const union qn_rig_value *results = qn_rig_compute(rig, &kernel);
    qn_observe_each(rig, "0.75, 0.375, ... packed", QN_AS_INTEGER, results, kernel.threads, 2);
    qn_observe_each(rig, "255, 127, ... unpacked", QN_AS_FLOAT, results, kernel.threads, 0);
}

static void atomic_frame_word(struct qn_rig *rig)
{
    rig->scratch[0] = 40;
    const union qn_rig_value *result =
        compute_one(rig,
                    "mov r8, #7\n save f0, r8.rel\n wait wait=1\n"
                    "mov r8, #2\n mov r9, #0\n atom f3, u8:u9, r9, r8.rel op=add\n"
                    "atomres r0, f3 slot=2 wait=1\n wait wait=2\n fill r1, f0\n wait wait=1",
                    (union qn_rig_value){0});
    qn_observe(rig, "old value, frame word 0, new value", "%u %u %u", result->u[0], result->u[1],
               rig->scratch[0]);
}

const struct qn_experiment qn_arithmetic_experiments[] = {
    {"operand-combinations", "mixed-operands", mixed_operands, NULL},
    {"half-operands", "half-operands", half_operands, UNPROVEN},
    {"half-rounding", "narrowed-product", narrowed_product, NULL},
    {"half-rounding", "modified-selection", modified_selection, NULL},
    {"lane-order", "reduction-order", reduction_order, NULL},
    {"lane-order", "shuffle-past-the-end", shuffle_past_the_end, NULL},
    {"matrix-rounding", "matrix-rounding", matrix_rounding, NULL},
    {"threads-to-lanes", "threads-to-lanes", threads_to_lanes, NULL},
    {"pack-rounding", "pack-r11g11b10", pack_r11g11b10, NULL},
    {"pack-rounding", "pack-rgb9e5", pack_rgb9e5, UNPROVEN},
    {"pack-rounding", "srgb-curve", srgb_curve, UNPROVEN},
    {"atomic-frame-word", "atomic-frame-word", atomic_frame_word, UNPROVEN},
    {0},
};
