/* A small GPU memory, and descriptors built from bit positions that are typed here from the public
 * sources: none of the project's packers is involved. */
#pragma once

#include <string.h>

#include "sim/image/image.h"
#include "support/test.h"

#define IMAGE_ADDRESS UINT64_C(0x10000080000)
#define IMAGE_MEMORY_B (8u << 20)
#define READ_ONLY_ADDRESS UINT64_C(0x10001000000) /* the same memory */
#define TABLE_ADDRESS UINT64_C(0x10002000000)

/* clang-format off */
enum { DIM_1D, DIM_2D = 2, DIM_2D_ARRAY, DIM_2D_MS, DIM_3D, DIM_CUBE, DIM_CUBE_ARRAY, DIM_MS_ARRAY };
enum { UNORM, SNORM, UINT, SINT, FLOAT };
enum { R8 = 0x00, R16 = 0x09, RG8, RGB565, RGBA4, A1RGB5, RGB5A1, R32 = 0x21, RG16 = 0x23,
       RG11B10 = 0x25, RGB10A2, RGB9E5, RGBA8, RG32 = 0x31, RGBA16, RGBA32 = 0x38 };
enum { EDGE, REPEAT, MIRROR, BORDER, LEGACY_CLAMP, MIRROR_ONCE };
enum { MIP_NONE, MIP_NEAREST, MIP_LINEAR };
/* clang-format on */

/* Zero is the default of every member. */
struct image {
    unsigned dimension; /* 0 stands for 2D */
    unsigned code, type;
    const char *swizzle; /* of a texture, as "zyx1"; "x001" if NULL */
    unsigned components; /* of a PBE descriptor, as the byte */
    unsigned width, height, count, samples;
    unsigned stride_B; /* makes it linear */
    bool mipmapped, paged, srgb;
    unsigned first_level, last_level; /* of a PBE descriptor, the level written and the last */
};

struct sampler {
    bool linear_magnify, linear_minify, non_seamless;
    unsigned mip, wrap[3], compare, border, log2_anisotropy;
    unsigned min_lod_64ths, max_lod_64ths; /* a maximum of 0 stands for 14 */
    uint32_t custom_border[4];
};

#define FETCH_SAMPLER ((struct sampler){.mip = MIP_NEAREST, .wrap = {BORDER, BORDER, BORDER}})
#define BILINEAR .linear_magnify = true, .linear_minify = true

struct fixture {
    struct qn_address_space space;
    struct qn_decoded_store *decoded;
    struct qn_image_cache *cache;
    struct qn_report report;
    uint8_t *memory;
    uint8_t table[64]; /* an image's descriptor, then a sampler's */
    union qn_lanes parameters[16], results[4];
    uint64_t random_state;
};

extern struct fixture fx;

/* Zeroes the fixture, and sets the floating-point mode that kernels run in. */
int set_up(void **state);
int tear_down(void **state);
#define IMAGE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

void put_bits(uint8_t *descriptor, unsigned first, unsigned count, uint64_t value);
void set_texture(struct image image);
void set_pbe(struct image image);
void set_sampler(struct sampler sampler);

/* An instruction that gives all four channels. */
struct qn_texture_site site_of(unsigned mode);
bool try_bind(struct qn_texture_site site, struct qn_texture_binding *binding);

/* Runs all lanes of `fx.parameters` into `fx.results`. */
void run_site(struct qn_texture_site site);

/* Gives every lane the same parameters, runs them, and returns R. */
float sample_at(unsigned mode, float u, float v, float third, uint32_t lod_word);
void fetch_at(unsigned mode, uint32_t x, uint32_t y, uint32_t third, uint32_t lod_word);
void set_word(unsigned word, uint32_t value);
uint32_t lod_word(float lod);

/* Fails unless the report names the rule, and clears it. */
void assert_broke(const char *rule);

/* The index of (x, y) in a square tile, worked out a bit at a time. */
unsigned morton(unsigned x, unsigned y);

uint32_t random_word(void);
uint32_t random_below(uint32_t limit);
void fill_randomly(void *memory, size_t size_B);
