/* The simulator and the driver, which lay images out separately, agree on seeded random shapes. */
#include "driver/layout/layout.h"
#include "fixture.h"
#include "sim/image/view.h"

#define SHAPES 20000

static uint32_t random_size(void)
{
    const uint32_t near_power = (1u << random_below(14)) + random_below(5) - 2;
    return random_below(2) ? 1 + random_below(2 << random_below(14))
                           : QN_CLAMP(near_power, 1, 16384);
}

static void compare_level(const struct qn_layout *layout, const struct qn_surface *surface,
                          unsigned level)
{
    const uint32_t width_el = QN_DIV_ROUND_UP(surface->width_px, layout->block_width_px);
    const uint32_t height_el = QN_DIV_ROUND_UP(surface->height_px, layout->block_height_px);

    for (unsigned i = 0; i < 4; i++) {
        const uint32_t x = i ? random_below(width_el) : width_el - 1;
        const uint32_t y = i ? random_below(height_el) : height_el - 1;
        assert_int_equal(qn_surface_offset_B(surface, x, y),
                         qn_layout_offset_B(layout, level, 0) +
                             qn_layout_element_offset_B(layout, level, x, y));
    }
}

static void every_element_is_at_the_same_place(void **state)
{
    static const uint8_t codes[] = {R8, R16, R32, RG32, RGBA32, 0x58, 0x59, 0x61, 0x68, 0x6d};
    (void)state;

    for (unsigned i = 0; i < SHAPES; i++) {
        const enum qn_hw_channels channels = codes[random_below(sizeof(codes))];
        const struct qn_hw_channels_info *info = qn_hw_channels_info(channels);
        const unsigned samples = info->block_width_px > 1 ? 1 : 1 << random_below(5) % 3;
        struct qn_surface_shape shape = {random_size(), 0, info->block_width_px,
                                         info->block_height_px, info->element_B * samples};
        shape.height_px = random_size();
        const unsigned levels =
            samples > 1 ? 1 : 32 - __builtin_clz(QN_MAX(shape.width_px, shape.height_px));
        const struct qn_image_shape driver_shape = {
            channels, shape.width_px,     shape.height_px,      .layers = 2,
            levels,   .samples = samples, .packed_layers = true};
        struct qn_layout layout;
        struct qn_surface surfaces[QN_HW_MAX_IMAGE_LEVELS];

        assert_null(qn_layout_init(&layout, &driver_shape));
        qn_tiled_surfaces(&shape, levels, surfaces);
        for (unsigned level = 0; level < levels; level++)
            compare_level(&layout, &surfaces[level], level);
        assert_int_equal(qn_surface_end_B(&surfaces[levels - 1]), layout.layer_stride_B);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {IMAGE_TEST(every_element_is_at_the_same_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
