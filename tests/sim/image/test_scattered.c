/* An image whose pages lie anywhere reads and is written just as one that is in one piece. */
#include "fixture.h"
#include "isa/isa.h"
#include "sim/image/cache.h"

#define PAGE_B 16384
#define PAGES 128
#define ROUNDS 200
#define NO_PAGE PAGES

static uint8_t scattered[PAGES][PAGE_B];
static unsigned missing_page;

/* The same addresses, with their pages in reverse order. */
static bool find_scattered(const struct qn_address_space *space, uint64_t address,
                           struct qn_mapping *out)
{
    const uint64_t page = (address - IMAGE_ADDRESS) / PAGE_B, start = IMAGE_ADDRESS + page * PAGE_B;
    (void)space;
    if (page >= PAGES)
        return fx.space.find(&fx.space, address, out);
    if (page == missing_page)
        return false;
    *out = (struct qn_mapping){start, start + PAGE_B, scattered[PAGES - 1 - page], true};
    return true;
}

static const struct qn_address_space scattered_space = {.find = find_scattered};
static const struct qn_address_space *const spaces[] = {&fx.space, &scattered_space};

static void fill_both(void)
{
    missing_page = NO_PAGE;
    fill_randomly(fx.memory, sizeof(scattered));
    for (size_t page = 0; page < PAGES; page++)
        memcpy(scattered[PAGES - 1 - page], fx.memory + page * PAGE_B, PAGE_B);
}

static void assert_both_alike(void)
{
    for (size_t page = 0; page < PAGES; page++)
        assert_false(memcmp(scattered[PAGES - 1 - page], fx.memory + page * PAGE_B, PAGE_B));
}

static void samples_are_the_same(void **state)
{
    static const struct image formats[] = {
        {.code = R8},
        {.code = R16, .type = FLOAT},
        {.code = RGBA8, .swizzle = "xyzw"},
        {.code = RGBA32, .type = FLOAT, .swizzle = "xyzw"},
        {.code = 0x59, .swizzle = "xyzw"}, /* ETC2 */
        {.code = 0x74, .swizzle = "xyzw"}, /* BC1 */
    };
    (void)state;
    fill_both();
    set_sampler((struct sampler){BILINEAR, .mip = MIP_LINEAR, .wrap = {REPEAT, REPEAT}});
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct image image = formats[round % QN_ARRAY_SIZE(formats)];
        union qn_lanes results[2][4];
        image.width = 130 + random_below(100);
        image.height = 130 + random_below(100);
        image.mipmapped = true;
        image.last_level = 7;
        set_texture(image);
        for (unsigned lane = 0; lane < QN_LANES; lane++) {
            fx.parameters[0].f[lane] = (float)random_below(1000) / 1000;
            fx.parameters[1].f[lane] = (float)random_below(1000) / 1000;
            fx.parameters[3].u[lane] = lod_word((float)random_below(16) / 4);
        }
        fx.cache->unit = random_below(qn_cpu_vector_unit() + 1);
        for (unsigned i = 0; i < 2; i++) {
            qn_image_cache_reset(fx.cache, spaces[i]);
            run_site(site_of(0x0100));
            memcpy(results[i], fx.results, sizeof(fx.results));
        }
        assert_memory_equal(results[0], results[1], sizeof(results[0]));
    }
}

static void exports_are_the_same(void **state)
{
    static uint32_t planes[4 * 4][QN_TILE_PLANE_PX];
    (void)state;
    fill_both();
    for (unsigned round = 0; round < ROUNDS; round++) {
        const unsigned samples = 1 << random_below(3);
        const unsigned width = 1 + random_below(150), height = 1 + random_below(150);
        const struct qn_tile_colour tile = {planes[0], 4, samples};
        const struct qn_tile_export request = {
            0,
            samples > 1 ? QN_BLKST_MS : QN_BLKST_2D,
            3,
            {random_below(width) & -32, random_below(height) & -qn_tile_height_px(samples)}};
        fill_randomly(planes, sizeof(planes));
        set_pbe((struct image){samples > 1 ? DIM_2D_MS : DIM_2D, RGBA32, UINT, .components = 0xe4,
                               .width = width, .height = height, .samples = samples,
                               .stride_B = samples == 1 && round % 2 ? width * 16 : 0});
        for (unsigned i = 0; i < 2; i++) {
            qn_image_cache_reset(fx.cache, spaces[i]);
            if (!qn_tile_export(fx.cache, TABLE_ADDRESS, &request, &tile, &fx.report))
                fail_msg("%s", fx.report.message);
        }
        assert_both_alike();
    }
}

/* The buffer starts inside a page, so that micro-tiles cross from one to the next. */
static void depth_is_loaded_and_stored_the_same(void **state)
{
    static uint32_t stored[4][QN_TILE_PLANE_PX], loaded[2][4][QN_TILE_PLANE_PX];
    const struct qn_zls_description description = {QN_ZLS_DEPTH32,  IMAGE_ADDRESS + 128,
                                                   .width_px = 128, .height_px = 128,
                                                   .layers = 1,     .samples = 2};
    (void)state;
    fill_both();
    for (unsigned tile = 0; tile < 16; tile++) {
        const struct qn_tile_place place = {tile % 4 * 32, tile / 4 * 32, 0};
        fill_randomly(stored, sizeof(stored));
        for (unsigned i = 0; i < 2; i++) {
            struct qn_sim_zls_buffer buffer;
            assert_true(qn_zls_bind(spaces[i], &description, &buffer, &fx.report));
            qn_zls_load(&buffer, place, loaded[i]);
            qn_zls_store(&buffer, place, stored);
        }
        assert_memory_equal(loaded[0], loaded[1], sizeof(loaded[0]));
        assert_both_alike();
    }
}

static void no_page_may_be_missing(void **state)
{
    struct qn_texture_binding binding;
    (void)state;
    set_texture((struct image){.code = RGBA8, .width = 128, .height = 128});
    for (missing_page = 0; missing_page < 4; missing_page++) {
        qn_image_cache_reset(fx.cache, &scattered_space);
        assert_false(try_bind(site_of(0x0100), &binding));
        assert_broke("image-memory");
    }
    assert_true(try_bind(site_of(0x0100), &binding));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IMAGE_TEST(samples_are_the_same),
        IMAGE_TEST(exports_are_the_same),
        IMAGE_TEST(depth_is_loaded_and_stored_the_same),
        IMAGE_TEST(no_page_may_be_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
