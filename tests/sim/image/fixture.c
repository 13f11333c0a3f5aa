/* The fixture of the image unit's tests. */
#include "fixture.h"

#include <math.h>
#include <stdlib.h>

#include "isa/isa.h"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

struct fixture fx;

static bool find(const struct qn_address_space *space, uint64_t address, struct qn_mapping *out)
{
    const struct qn_mapping mappings[] = {
        {IMAGE_ADDRESS, IMAGE_ADDRESS + IMAGE_MEMORY_B, fx.memory, true},
        {READ_ONLY_ADDRESS, READ_ONLY_ADDRESS + IMAGE_MEMORY_B, fx.memory, false},
        {TABLE_ADDRESS, TABLE_ADDRESS + sizeof(fx.table), fx.table, false},
    };
    (void)space;
    for (size_t i = 0; i < QN_ARRAY_SIZE(mappings); i++) {
        if (qn_mapping_holds(&mappings[i], address, 1)) {
            *out = mappings[i];
            return true;
        }
    }
    return false;
}

int set_up(void **state)
{
    (void)state;
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
    fx = (struct fixture){
        .space = {find},
        .decoded = qn_decoded_store_create(),
        .memory = calloc(1, IMAGE_MEMORY_B),
        .random_state = 1,
    };
    fx.cache = qn_image_cache_create(fx.decoded);
    if (!fx.decoded || !fx.cache || !fx.memory)
        return -1;
    qn_image_cache_reset(fx.cache, &fx.space);
    set_sampler((struct sampler){0});
    return 0;
}

int tear_down(void **state)
{
    (void)state;
    qn_image_cache_destroy(fx.cache);
    qn_decoded_store_destroy(fx.decoded);
    free(fx.memory);
    return 0;
}

void put_bits(uint8_t *descriptor, unsigned first, unsigned count, uint64_t value)
{
    for (unsigned i = 0; i < count; i++) {
        const unsigned bit = first + i;
        descriptor[bit / 8] &= ~(1u << bit % 8);
        descriptor[bit / 8] |= (value >> i & 1) << bit % 8;
    }
}

static void set_shared_fields(const struct image *image, unsigned width_bit, unsigned count_bit)
{
    memset(fx.table, 0, 32);
    put_bits(fx.table, 0, 4, image->dimension ? image->dimension : DIM_2D);
    put_bits(fx.table, 4, 2, image->stride_B ? 0 : 2);
    put_bits(fx.table, 6, 7, image->code);
    put_bits(fx.table, 13, 3, image->type);
    put_bits(fx.table, width_bit, 14, QN_MAX(image->width, 1) - 1);
    put_bits(fx.table, width_bit + 14, 14, QN_MAX(image->height, 1) - 1);
    put_bits(fx.table, 56, 1, image->samples == 4);
    put_bits(fx.table, 58, 1, image->mipmapped);
    put_bits(fx.table, 64, 44, IMAGE_ADDRESS >> 4);
    put_bits(fx.table, count_bit, 16,
             (image->stride_B ? image->stride_B / 16 : QN_MAX(image->count, 1)) - 1);
    put_bits(fx.table, count_bit + 16, 1, image->paged);
    put_bits(fx.table, 127, 1, image->mipmapped);
    put_bits(fx.table, 172, 4, image->first_level);
    put_bits(fx.table, 176, 4, image->last_level);
}

void set_texture(struct image image)
{
    static const char selectors[] = "xyzw10";
    const char *swizzle = image.swizzle ? image.swizzle : "x001";

    set_shared_fields(&image, 28, 110);
    for (unsigned c = 0; c < 4; c++)
        put_bits(fx.table, 16 + 3 * c, 3, strchr(selectors, swizzle[c]) - selectors);
    put_bits(fx.table, 108, 1, image.srgb);
}

void set_pbe(struct image image)
{
    set_shared_fields(&image, 24, 108);
    put_bits(fx.table, 16, 8, image.components);
    put_bits(fx.table, 125, 1, image.srgb);
}

void set_sampler(struct sampler sampler)
{
    uint8_t *slot = fx.table + 32;

    memset(slot, 0, 32);
    put_bits(slot, 0, 10, sampler.min_lod_64ths);
    put_bits(slot, 10, 10, sampler.max_lod_64ths ? sampler.max_lod_64ths : 14 * 64);
    put_bits(slot, 20, 3, sampler.log2_anisotropy);
    put_bits(slot, 23, 1, sampler.linear_magnify);
    put_bits(slot, 25, 1, sampler.linear_minify);
    put_bits(slot, 27, 2, sampler.mip);
    for (unsigned axis = 0; axis < 3; axis++)
        put_bits(slot, 29 + 3 * axis, 3, sampler.wrap[axis]);
    put_bits(slot, 39, 3, sampler.compare);
    put_bits(slot, 42, 1, 1);
    put_bits(slot, 61, 2, sampler.border);
    put_bits(slot, 63, 1, sampler.non_seamless);
    memcpy(slot + 8, sampler.custom_border, sizeof(sampler.custom_border));
}

struct qn_texture_site site_of(unsigned mode)
{
    const struct qn_tex_mode_info *info = qn_tex_mode_info((enum qn_tex_mode)mode);
    return (struct qn_texture_site){
        .mode = mode,
        .channels = 15,
        .plain = info && !info->compare && info->lod != QN_TEX_LOD_FETCH,
    };
}

bool try_bind(struct qn_texture_site site, struct qn_texture_binding *binding)
{
    qn_decoded_store_note_writes(fx.decoded);
    return qn_texture_bind(fx.cache, TABLE_ADDRESS, TABLE_ADDRESS + 32, &site, binding, &fx.report);
}

void run_site(struct qn_texture_site site)
{
    struct qn_texture_binding binding;
    if (try_bind(site, &binding))
        binding.kernel(binding.state, fx.parameters, fx.results, QN_ALL_LANES);
    else
        fail_msg("%s: %s", fx.report.rule, fx.report.message);
}

void set_word(unsigned word, uint32_t value)
{
    for (unsigned lane = 0; lane < QN_LANES; lane++)
        fx.parameters[word].u[lane] = value;
}

void fetch_at(unsigned mode, uint32_t x, uint32_t y, uint32_t third, uint32_t lod_word)
{
    set_word(0, x);
    set_word(1, y);
    set_word(2, third);
    set_word(3, lod_word);
    run_site(site_of(mode));
}

float sample_at(unsigned mode, float u, float v, float third, uint32_t lod_word)
{
    fetch_at(mode, qn_float_bits(u), qn_float_bits(v), qn_float_bits(third), lod_word);
    return fx.results[0].f[0];
}

uint32_t lod_word(float lod)
{
    return ((uint32_t)(int)floorf(fminf(fmaxf(lod, -32), 2047.0f / 64) * 64) & 0xfff) << 16;
}

void assert_broke(const char *rule)
{
    assert_string_equal(fx.report.rule ? fx.report.rule : "nothing", rule);
    fx.report = (struct qn_report){0};
}

unsigned morton(unsigned x, unsigned y)
{
    unsigned index = 0;
    for (unsigned i = 0; i < 8; i++)
        index |= (x >> i & 1) << 2 * i | (y >> i & 1) << (2 * i + 1);
    return index;
}

uint32_t random_word(void)
{
    fx.random_state = fx.random_state * UINT64_C(6364136223846793005) + 1;
    return fx.random_state >> 32;
}

uint32_t random_below(uint32_t limit)
{
    return (uint64_t)random_word() * limit >> 32;
}

void fill_randomly(void *memory, size_t size_B)
{
    for (size_t i = 0; i < size_B / 4; i++)
        ((uint32_t *)memory)[i] = random_word();
}
