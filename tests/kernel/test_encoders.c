/* The core's encoders against the SHA-256 digests that the authors of value set A published for
 * theirs. Those are an encoder's output, not captures from silicon. */
#include <stdio.h>
#include <stdlib.h>

#include "kernel/core/encode.h"
#include "support/test.h"

#define FIRMWARE(v) (0xfffffc2000000000 + ((uint64_t)(v) << 32))
#define GPU(v) (0x1000000000 + ((uint64_t)(v) << 32))

static void expect_digest(const void *bytes, size_t size_B, const char *digest)
{
    char command[128];
    snprintf(command, sizeof(command), "sha256sum | grep -q '^%s '", digest);
    FILE *pipe = popen(command, "w");
    assert_non_null(pipe);
    assert_int_equal(fwrite(bytes, 1, size_B, pipe), size_B);
    if (pclose(pipe) != 0)
        fail_msg("the digest is not %s", digest);
}

static void check_init_data(unsigned v, unsigned top, uint32_t trace_mask, bool watchdog,
                            const char *digest)
{
    static const struct qn_core_state states[] = {{0, 0, 125, 780},       {338, 338, 610, 780},
                                                  {618, 618, 645, 780},   {796, 796, 680, 780},
                                                  {928, 836, 725, 780},   {1056, 952, 780, 780},
                                                  {1170, 1053, 825, 825}, {1278, 1152, 865, 865},
                                                  {1338, 1204, 895, 895}, {1470, 1326, 970, 970}};
    const uint64_t f = FIRMWARE(v);
    struct qn_core_init_layout layout = {.objects = {.sram = f + 0xa000000,
                                                     .pool_table_gpu = 0x7000200000,
                                                     .manager_table_gpu = 0x7000240000,
                                                     .top_state = top,
                                                     .state_limit = top,
                                                     .trace_mask = trace_mask,
                                                     .watchdog = watchdog}};
    uint8_t *image = calloc(1, 966884), *end = image;
    void *objects[QN_HW_INIT_OBJECTS];

    for (uint64_t i = 0; i < QN_HW_INIT_OBJECTS; i++) {
        *qn_core_init_address(&layout.objects, i) = f + 0x100000 * (i + 1);
        objects[i] = end;
        end += qn_hw_init_object_info(i)->size_B;
    }
    assert_int_equal(end - image, 966884);
    for (uint64_t i = 0; i < QN_HW_WORK_CHANNELS; i++) {
        layout.channels[i].state = f + 0x4000000 + 0x10000 * i;
        layout.channels[i].ring = layout.channels[i].state + 0x4000;
    }
    for (uint64_t i = 0; i < QN_HW_WINDOW_SLOTS; i++)
        layout.windows[i] = f + 0x5000000 + 0x100000 * i;
    qn_core_encode_init(objects, &layout, states);
    expect_digest(image, 966884, digest);
    free(image);
}

static void init_data(void **state)
{
    (void)state;
    check_init_data(0, 1, 0, 1, "d924bcc702b97df4b8a772a38456e903e410b1bb6c5ff0c30227893bbdf86404");
    check_init_data(1, 9, 0x12345678, 0,
                    "b74e1b6f0585037047988cec817359029b050fb90cdaba40c698ab77ceb8eaf8");
    check_init_data(2, 4, 0xfedcba98, 1,
                    "bd04adb0624571ba7384eba63fa2b9928343ca7bfa9319e9ee02428355921f42");
}

static void attach(struct qn_core_stage_work *stage, uint64_t v, unsigned count)
{
    stage->inputs.attachments = count;
    for (uint64_t i = 0; i < count; i++) {
        stage->attachments[i].pointer = GPU(v) + 0x50000000 + 0x10000 * i + 13 * v;
        stage->attachments[i].size_B = 137 * (i + 1);
    }
}

static const struct render_case {
    unsigned width, height, layers, samples, utile_width, utile_height, sample_size;
    unsigned context, generation, manager_slot, attachments[2];
    const char *digest;
} render_cases[] = {
    {64,
     64,
     1,
     1,
     32,
     32,
     4,
     1,
     1,
     0,
     {0, 1},
     "e16170c1a859c8992eb42a0f9236a3a8b8da0ccf9c194918fe13870dff85aca2"},
    {1919,
     1079,
     3,
     2,
     16,
     32,
     4,
     2,
     2,
     3,
     {1, 2},
     "780b78d9ba8a7b7a0ef3193350292c6eeb85f2e40853d524299aa17831f22eed"},
    {2560,
     1664,
     1,
     4,
     16,
     16,
     8,
     63,
     254,
     31,
     {16, 16},
     "d683321204066925d1e72314a911b2b59bc46109c6f746f72ba8a56f743838c5"},
    {16384,
     1,
     2,
     1,
     32,
     16,
     16,
     7,
     127,
     15,
     {2, 0},
     "9655eff3ea130101b03445c838aa3c431ff6bcbc080181d67470aac9efe1ceb0"},
};

struct render_image {
    uint8_t vertex_item[QN_HW_VERTEX_ITEM_SIZE_B], fragment_item[QN_HW_FRAGMENT_ITEM_SIZE_B];
    uint8_t vertex_sequence[QN_HW_VERTEX_SEQUENCE_SIZE_B];
    uint8_t fragment_sequence[QN_HW_FRAGMENT_SEQUENCE_SIZE_B];
};

static struct qn_hw_stage_inputs render_stage(uint64_t v, uint64_t i)
{
    const uint64_t f = FIRMWARE(v), g = GPU(v);
    return (struct qn_hw_stage_inputs){
        .item = f + 0xb00000 + 0x100000 * i,
        .sequence = f + 0xd00000 + 0x100000 * i,
        .queue = f + 0xf00000 + 0x100000 * i,
        .notifier = f + 0x800000 + 0x200 * i,
        .notify_stamp = f + 0x800620 + 0x10 * i,
        .firmware_stamp = f + 0x4000000 + 0x4000 * i,
        .activity = f + 0x900004 + 0x100004 * i,
        .aux = f + 0x300100 + 0x100 * i,
        .timestamps = f + 0x100600 + 0x20 * i,
        .pool = f + 0x300000,
        .item_gpu = g + 0x7000000 + 0x1000000 * i,
        .aux_gpu = g + 0x6000100 + 0x100 * i,
        .uid = 0x123400 + v,
        .usc_base = 1ull << 40,
        .event = 0x70 + i,
        .stamp = 0x100 * (v + 1),
        .count = 2 * v + 2 - i,
        .context = render_cases[v].context,
        .generation = render_cases[v].generation,
    };
}

static struct qn_hw_render_inputs render_inputs(uint64_t v)
{
    const struct render_case *c = &render_cases[v];
    const uint64_t f = FIRMWARE(v), g = GPU(v);
    /* clang-format off */
    return (struct qn_hw_render_inputs){
        .width_px = c->width, .height_px = c->height, .layers = c->layers, .samples = c->samples,
        .utile_width_px = c->utile_width, .utile_height_px = c->utile_height,
        .sample_size_B = c->sample_size, .manager_slot = c->manager_slot,
        .process_empty_tiles = v & 1, .depth_bias_is_int = v >> 1,
        .manager = f + 0x3000000, .scene = f + 0x100000, .zeros = f + 0x100100,
        .tail_cache_firmware = f + 0x3200000, .tilemap = g + 0x100000, .tail_cache = g + 0x200000,
        .heap = g + 0x300000, .layer_metadata = g + 0x300000 + (c->layers > 1 ? 0x200 : 0),
        .scene_record = g + 0x500000, .preempt_0 = g + 0x600000, .preempt_1 = g + 0x700000,
        .preempt_2 = g + 0x800000, .scene_word = g + 0x900000, .fragment_scratch = g + 0xb00000,
        .vdm_ctrl_stream_base = g + 0xa00000, .isp_scissor_base = g + 0xb00000 + 4 * v,
        .isp_dbias_base = g + 0xc00000 + 4 * v, .isp_oclqry_base = g + 0xd00000 + 16 * v,
        .depth_base = g + 0xe00000, .stencil_base = g + 0xf00000,
        .ppp_multisamplectl = (1ull << 63) + v, .ppp_ctrl = 0x201,
        .isp_merge_upper_x = 0x3f800000 + v, .isp_merge_upper_y = 0x40000000 + v,
        .isp_bgobjdepth = 0x3e800000 + v, .isp_bgobjvals = 0x100 + v, .isp_zls_pixels = 0x1000 + v,
        .depth_stride = 0x123400 + v, .stencil_stride = 0x567800 + v,
        .zls_ctrl = v ? 0x1234567800000000 + v : 0,
        .bg_spec = 0x1234000010 + v, .eot_spec = 0x5678000020 + v,
        .partial_bg_spec = 0x9876000030 + v, .partial_eot_spec = 0x5432000040 + v,
        .bg_usc = 0x10000, .eot_usc = 0x20000, .partial_bg_usc = 0x30000,
        .partial_eot_usc = 0x40000, .fragment_event = 0x71, .fragment_stamp = 0x100 * (v + 1),
    };
    /* clang-format on */
}

static struct render_image encode_render(unsigned v, const struct qn_hw_render_inputs *render,
                                         enum qn_hw_value_set set)
{
    struct render_image image = {0};
    struct qn_core_stage_work stages[] = {
        {render_stage(v, 0), .item = image.vertex_item, .sequence = image.vertex_sequence},
        {render_stage(v, 1), .item = image.fragment_item, .sequence = image.fragment_sequence},
    };
    attach(&stages[0], v, render_cases[v].attachments[0]);
    attach(&stages[1], v, render_cases[v].attachments[1]);
    qn_core_encode_render(stages, render, set);
    return image;
}

static void renders(void **state)
{
    (void)state;
    for (unsigned v = 0; v < QN_ARRAY_SIZE(render_cases); v++) {
        const struct qn_hw_render_inputs render = render_inputs(v);
        const struct render_image image = encode_render(v, &render, QN_HW_VALUE_SET_A);
        expect_digest(&image, sizeof(image), render_cases[v].digest);
    }
}

/* Requires a difference at each of the offsets, which end with 0, and then undoes it. */
static void take_back(uint8_t *baseline, const uint8_t *a, size_t size_B, const size_t *offsets)
{
    for (; *offsets; offsets++) {
        assert_memory_not_equal(baseline + *offsets, a + *offsets, size_B);
        memcpy(baseline + *offsets, a + *offsets, size_B);
    }
}

static size_t fragment_register(const struct render_image *image, uint32_t number)
{
    size_t at = QN_HW_FRAGMENT_REGISTERS_OFFSET;
    while (qn_hw_get(image->fragment_item, at, 4) != number)
        at += QN_HW_REGISTER_B;
    return at + 4;
}

static void the_baseline_differs_only_in_the_marked_rows(void **state)
{
    static const uint32_t registers[] = {0x15369, 0x10051, 0x153c1, 0x15411, 0x153c9,
                                         0x15431, 0x153d1, 0x15419, 0x153d9, 0x15439};
    struct qn_hw_render_inputs render = render_inputs(1);

    (void)state;
    render.sample_size_B = 128;
    render.sampler_heap = render.depth_comp_base = render.stencil_comp_base = GPU(1);
    render.sampler_count = render.depth_comp_stride = render.stencil_comp_stride = 8;
    const struct render_image a = encode_render(1, &render, QN_HW_VALUE_SET_A);
    struct render_image b = encode_render(1, &render, QN_HW_VALUE_SET_BASELINE);

    take_back(b.vertex_item, a.vertex_item, 4, (size_t[]){0x848, 0x854, 0x858, 0x864, 0});
    take_back(b.vertex_item, a.vertex_item, 8, (size_t[]){0x84c, 0});
    take_back(b.fragment_item, a.fragment_item, 4,
              (size_t[]){0x50, 0x60, 0x64, 0x68, 0x6c, 0x9b8, 0xb90, 0xb9c, 0xba0, 0xba4, 0xba8,
                         0xbac, 0});
    take_back(b.fragment_item, a.fragment_item, 8,
              (size_t[]){0x48, 0x8f8, 0x928, 0x958, 0x970, 0x988, 0x9a0, 0xa30, 0xb94, 0});
    for (unsigned i = 0; i < QN_ARRAY_SIZE(registers); i++)
        take_back(b.fragment_item, a.fragment_item, 8,
                  (size_t[]){fragment_register(&a, registers[i]), 0});
    assert_memory_equal(&a, &b, sizeof(a));
}

static void check_compute(uint64_t v, unsigned attachments, const char *digest)
{
    const uint64_t f = FIRMWARE(v), g = GPU(v);
    uint8_t image[8192] = {0};
    struct qn_core_stage_work stage = {
        .inputs = {.item = f + 0x100000,
                   .sequence = f + 0x100900,
                   .pool = f + 0x100e00,
                   .queue = f + 0x200000,
                   .activity = f + 0x300000,
                   .aux = f + 0x400000,
                   .firmware_stamp = f + 0x600640,
                   .notify_stamp = f + 0x600648,
                   .notifier = f + (v & 1 ? 0x700000 : 0x600400),
                   .timestamps = f + (v & 2 ? 0x500040 : 0x1008c0),
                   .item_gpu = g + 0x100000,
                   .aux_gpu = g + 0x400000,
                   .context = 1,
                   .generation = 1,
                   .event = 15,
                   .stamp = 0x100,
                   .usc_base = (v & 1) << 40},
        .item = image,
        .sequence = image + 0x900,
    };
    const struct qn_hw_compute_inputs compute = {g + 0x300000 + 4 * v, g + 0x300200 + 8 * v,
                                                 .preempt = g + 0x200000,
                                                 .context_store = g + 0x500000};
    const struct qn_hw_pool_inputs pool = {stage.inputs.item,
                                           .slot = 1,
                                           .rows = 16,
                                           .free_list = g + 0x600000,
                                           .run_table = g + 0x700000,
                                           .counter = f + 0x500000,
                                           .is_compute = 1};

    attach(&stage, v, attachments);
    qn_core_encode_compute(&stage, &compute);
    qn_hw_notifier_encode(image + 0xc00,
                          &(struct qn_hw_notifier_inputs){stage.inputs.item + 0xf00, 1});
    qn_hw_pool_encode(image + 0xe00, &pool);
    memset(image + 0xee0, 0xff, 8);
    image[0xf00] = 1;
    expect_digest(image, sizeof(image), digest);
}

static void compute_commands(void **state)
{
    (void)state;
    check_compute(0, 0, "42592c295f1eb80caeea19827062d6329ff8c1f473ec1d880c497ae3ca086485");
    check_compute(1, 1, "3168c057a51bddc3d8fef2146ca401e43c81ed1128002fad32f3b16edaf4e60a");
    check_compute(2, 16, "bbce7d4b62b32a2e0a8ffd9e5a9a8b98e2c2f65c63376cb18d8dddbcfc83b9bc");
    check_compute(3, 2, "15f6d2f81e045c3c204f10c1f75b8040c18a762b1b0d86a654c482681641a6e8");
}

static void pool_lists(void **state)
{
    static uint64_t lists[QN_CORE_POOL_LISTS_B / sizeof(uint64_t)];

    (void)state;
    qn_core_encode_pool_lists(lists, 0x1002000000);
    expect_digest(lists, sizeof(lists),
                  "9bf41401dc34edba7198ef1134b2378f8519c928bf36f90652092d814f969d1e");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(init_data),
        cmocka_unit_test(renders),
        cmocka_unit_test(the_baseline_differs_only_in_the_marked_rows),
        cmocka_unit_test(compute_commands),
        cmocka_unit_test(pool_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
