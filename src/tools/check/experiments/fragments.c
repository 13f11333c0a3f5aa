/* Experiments on kills, sample masks and tile programs. */
#include "tools/check/rig.h"

#define COLUMNS 8

/* The control word for one sample: it acts on those of r8, and those of r9 among them survive. */
#define CONTROL_WORD                                                                               \
    "bitop r10, r8, r22 tt=and\n imad r11, r10, #16, #0\n bitop r11, r11, r22 tt=and\n"            \
    "imad r10, r10, #128, #0\n iadd r10, r10, r10\n bitop r12, r9, r22 tt=and\n"                   \
    "iadd r10, r10, r11\n iadd r10, r10, r12\n" QN_PUBLISH(0, r10) "wait wait=1\n"
#define KILL "mov r9, #0\n" CONTROL_WORD "cov p0\n wait wait=1\n"
#define TEST "mov r9, r8\n" CONTROL_WORD "acq ctl=tests\n cov p0\n rel ctl=tests\n"
#define KILL_ODD_COLUMNS "bitop r8, r20, #1 tt=and\n" KILL "bitop r8, r8, #1 tt=xor\n" TEST

static struct qn_draw_state row(struct qn_rig *rig, uint32_t columns, float depth, const char *body)
{
    return qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, columns, 1}, depth, 1,
                            (struct qn_rig_shaders){.fragment = body});
}

static void draw_row(struct qn_rig *rig, const char *body)
{
    const struct qn_draw_state state = row(rig, COLUMNS, 0, body);
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
}

static void empty_masks(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){0});
    draw_row(rig, NULL);
    draw_row(rig, "mov r0, #2\n bitop r23, r20, #1 tt=and");
    qn_rig_render(rig);
    qn_observe_picture(rig, "2 stored over 1, with no sample in even columns", COLUMNS, 1);

    qn_rig_begin(rig, (struct qn_canvas){0});
    draw_row(rig, "mov r0, #3\n mov r8, #0\n" KILL "mov r8, #1\n" TEST);
    qn_rig_render(rig);
    qn_observe_picture(rig, "after a kill of no sample", COLUMNS, 1);
}

/* Each row is half of its quads, so it has as many helper lanes as pixels. */
static void writes_of_dead_lanes(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){.has_depth = true});
    draw_row(rig, "mov r8, #0\n" QN_TALLY(r8));
    draw_row(rig, KILL_ODD_COLUMNS "mov r8, #1\n" QN_TALLY(r8));

    struct qn_draw_state near = row(rig, 3, 0.25f, NULL);
    struct qn_draw_state far = row(rig, COLUMNS, 0.5f, "mov r8, #2\n" QN_TALLY(r8));
    near.depth_stencil = far.depth_stencil = QN_RIG_DEPTH_TEST;
    qn_rig_draw(rig, &near, QN_RIG_STRIP);
    qn_rig_draw(rig, &far, QN_RIG_STRIP);
    qn_rig_render(rig);
    qn_observe_words(rig, "writes of 8 pixels: all alive, 4 killed, 3 hidden", QN_AS_INTEGER,
                     rig->scratch, 3);
}

/* The shader fails the test itself in columns 0 to 2, so that those lanes run on. It stores 7,
 * loads the word back, and passes that to the lane below it in its quad, where the test passes. */
static void stored_word_read_back(struct qn_rig *rig)
{
    const struct qn_rig_shaders shaders = {
        .fragment = "mov r8, #1\n" TEST "mov r9, #7\n tst r9, r23l word=0\n"
                    "tld r8, r23l word=0\n wait wait=1\n mov r0, r8\n"
                    "i2f r8, r8\n ddy r9, r8\n fadd r8, r8, r9.neg\n f2i r1, r8 type=u32"};
    qn_rig_begin(rig, (struct qn_canvas){.has_depth = true});
    struct qn_draw_state near = row(rig, 3, 0.25f, NULL);
    struct qn_draw_state far =
        qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, COLUMNS, 2}, 0.5f, 0, shaders);
    near.depth_stencil = far.depth_stencil = QN_RIG_DEPTH_TEST;
    qn_rig_draw(rig, &near, QN_RIG_STRIP);
    qn_rig_draw(rig, &far, QN_RIG_STRIP);
    qn_rig_render(rig);

    qn_observe_picture(rig, "7 over 1, hidden in three pixels", COLUMNS, 2);
    qn_observe(rig, "loaded where hidden, and where not", "%u %u", qn_rig_pixel(rig, 2, 1)->u[1],
               qn_rig_pixel(rig, 3, 1)->u[1]);
}

/* Each instance multiplies its pixels' words by 3 and adds its number, so any other order shows. */
static void updates_in_order(struct qn_rig *rig)
{
    enum {
        INSTANCES = 64
    };
    const struct qn_rig_shaders shaders = {
        .vertex = "mov r4, r21",
        .fragment =
            "ldcf r8 cf=1\n ld r0, u8:u9, r20 fmt=i32 step=4 slot=6\n wait wait=1,6\n"
            "imad r0, r0, #3, r10\n st u8:u9, r20, r0 fmt=i32 step=4\n fence ctl=interlock"};
    qn_rig_begin(rig, (struct qn_canvas){0});
    const struct qn_draw_state state =
        qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, QN_CANVAS_PX, 1}, 0, 0, shaders);
    qn_rig_draw(rig, &state,
                (struct qn_draw){QN_HW_PRIMITIVE_TRIANGLE_STRIP, 4, .instances = INSTANCES});
    qn_rig_render(rig);

    uint32_t in_order = 0, good = 0;
    for (uint32_t instance = 0; instance < INSTANCES; instance++)
        in_order = 3 * in_order + instance;
    for (unsigned x = 0; x < QN_CANVAS_PX; x++)
        good += rig->scratch[x] == in_order;
    qn_observe(rig, "pixels with 64 updates in order, of 32", "%u", good);
}

static void exported_alpha(struct qn_rig *rig)
{
    static const struct qn_format alpha = {
        .channels = QN_HW_CHANNELS_8,
        .swizzle = {QN_HW_SWIZZLE_ZERO, QN_HW_SWIZZLE_ZERO, QN_HW_SWIZZLE_ZERO, QN_HW_SWIZZLE_X}};
    qn_rig_begin(rig, (struct qn_canvas){.packed_format = &alpha});
    const struct qn_draw_state state =
        qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, 1, 1}, 0, 1 | 2 << 8 | 3 << 16 | 4 << 24,
                         (struct qn_rig_shaders){0});
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
    qn_rig_render(rig);
    qn_observe(rig, "an alpha target's byte of (1, 2, 3, 4)", "%u",
               *(uint8_t *)qn_rig_element(&rig->colour, 0, 0, 0, 0));
}

const struct qn_experiment qn_fragments_experiments[] = {
    {"empty-sample-mask", "empty-masks", empty_masks, NULL},
    {"dead-lane-writes", "writes-of-dead-lanes", writes_of_dead_lanes, NULL},
    {"tile-read-back", "stored-word-read-back", stored_word_read_back, NULL},
    {"memory-in-pixel-order", "updates-in-order", updates_in_order, NULL},
    {"export-alpha", "exported-alpha", exported_alpha, NULL},
    {0},
};
