/* Textures and samplers that a shader chooses from large tables by computing their handles. */
#include "driver/commands/descriptors.h"
#include "driver/compiler/bindings.h"
#include "driver/device/device.h"
#include "kernel.h"

#define TEXTURES 10000
#define SAMPLERS 999
#define STRIDE 7919 /* A prime, so that its multiples visit each texture. */
#define TEXTURE_B 256
#define HEIGHT_WEIGHT 32768

/* In each table the values follow all of the descriptors. */
struct texture_table {
    struct qn_descriptor descriptors[TEXTURES];
    struct qn_texture_values values[TEXTURES];
};

struct sampler_table {
    struct qn_descriptor descriptors[SAMPLERS];
    struct qn_sampler_values values[SAMPLERS];
};

static unsigned height_of(unsigned texture)
{
    return 1 + texture % 3;
}

static bool repeats(unsigned sampler)
{
    return util_bitcount(sampler) % 2;
}

/* The first row of texture i holds the floats 2i and 2i + 1. */
static void make_textures(struct texture_table *table, const struct qn_bo *texels)
{
    struct qn_format format = {
        .number = QN_HW_NUMBER_FLOAT,
        .swizzle = {QN_HW_SWIZZLE_X, QN_HW_SWIZZLE_X, QN_HW_SWIZZLE_X, QN_HW_SWIZZLE_X},
    };

    assert_true(qn_channels_from_bits((uint32_t[4]){32}, &format.channels));
    for (size_t i = 0; i < TEXTURES; i++) {
        const struct qn_image_shape shape = {
            format.channels, 2, height_of(i), 1, 1, 1, .linear = true, .stride_B = 16};
        struct qn_layout layout;

        assert_null(qn_layout_init(&layout, &shape));
        memcpy((char *)texels->map + i * TEXTURE_B, (float[]){(float)(2 * i), (float)(2 * i + 1)},
               2 * sizeof(float));
        table->descriptors[i] = qn_texture_descriptor(
            &(struct qn_image_view){&layout, texels->address + i * TEXTURE_B, format,
                                    QN_HW_DIMENSION_2D, .layer_count = 1});
        table->values[i] = (struct qn_texture_values){2, height_of(i), .depth = 1, .levels = 1};
    }
}

static void make_samplers(struct sampler_table *table)
{
    for (unsigned i = 0; i < SAMPLERS; i++) {
        table->descriptors[i] = qn_sampler_descriptor(&(struct qn_sampler_state){
            .magnify = QN_HW_FILTER_NEAREST,
            .minify = QN_HW_FILTER_NEAREST,
            .wrap = {repeats(i) ? QN_HW_WRAP_REPEAT : QN_HW_WRAP_EDGE},
        });
        table->values[i] = (struct qn_sampler_values){0};
    }
}

static nir_tex_instr *begin_access(nir_builder *b, nir_texop op, unsigned sources, nir_def *texture)
{
    nir_tex_instr *tex = nir_tex_instr_create(b->shader, sources);
    nir_def *values =
        nir_iadd_imm(b, nir_imul_imm(b, texture, QN_SLOTS(struct qn_texture_values)), TEXTURES);

    tex->op = op;
    tex->sampler_dim = GLSL_SAMPLER_DIM_2D;
    tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_texture_handle, nir_vec2(b, texture, values));
    tex->src[1] = nir_tex_src_for_ssa(nir_tex_src_lod, nir_imm_int(b, 0));
    return tex;
}

/* A sample just past the right edge, where the sampler decides the texel, and the height. */
static nir_def *sample(nir_builder *b, nir_def *texture, nir_def *sampler, bool textures_differ,
                       bool samplers_differ)
{
    nir_tex_instr *size = begin_access(b, nir_texop_txs, 2, texture);
    nir_tex_instr *tex = begin_access(b, nir_texop_txl, 4, texture);
    nir_def *values =
        nir_iadd_imm(b, nir_imul_imm(b, sampler, QN_SLOTS(struct qn_sampler_values)), SAMPLERS);

    size->dest_type = nir_type_int32;
    size->texture_non_uniform = tex->texture_non_uniform = textures_differ;
    nir_def_init(&size->instr, &size->def, 2, 32);
    nir_builder_instr_insert(b, &size->instr);

    tex->dest_type = nir_type_float32;
    tex->sampler_non_uniform = samplers_differ;
    tex->coord_components = 2;
    tex->src[2] = nir_tex_src_for_ssa(nir_tex_src_sampler_handle, nir_vec2(b, sampler, values));
    tex->src[3] = nir_tex_src_for_ssa(nir_tex_src_coord, nir_imm_vec2(b, 1.25f, 0.125f));
    nir_def_init(&tex->instr, &tex->def, 4, 32);
    nir_builder_instr_insert(b, &tex->instr);
    return nir_iadd(b, nir_f2u32(b, nir_channel(b, &tex->def, 0)),
                    nir_imul_imm(b, nir_channel(b, &size->def, 1), HEIGHT_WEIGHT));
}

/* In each round every lane stores one result. A choice follows the result's number if lanes are to
 * differ, and otherwise the round's. */
static void build_rounds(struct kernel *k, unsigned rounds, bool textures_differ,
                         bool samplers_differ)
{
    nir_builder *b = &k->builder;
    nir_variable *counter = nir_local_variable_create(b->impl, glsl_uint_type(), "round");

    nir_store_var(b, counter, nir_imm_int(b, 0), 1);
    nir_push_loop(b);

    nir_def *round = nir_load_var(b, counter);
    nir_def *number = nir_iadd(b, nir_imul_imm(b, round, LANES), k->lane);
    nir_def *texture =
        nir_umod_imm(b, nir_imul_imm(b, textures_differ ? number : round, STRIDE), TEXTURES);
    nir_def *sampler = nir_umod_imm(b, samplers_differ ? number : round, SAMPLERS);
    const struct qn_memory_access result = {
        .base = qn_load_root(b, QN_ROOT_API_0), .index = number, .shift = 2, .element_size_B = 4};

    nir_break_if(b, nir_uge_imm(b, round, rounds));
    qn_nir_store(b, &result, sample(b, texture, sampler, textures_differ, samplers_differ));
    nir_store_var(b, counter, nir_iadd_imm(b, round, 1), 1);
    nir_pop_loop(b, NULL);
}

static void check_choices(struct kernel *k, unsigned rounds, bool textures_differ,
                          bool samplers_differ)
{
    struct qn_bo *textures = kernel_allocate(sizeof(struct texture_table));
    struct qn_bo *samplers = kernel_allocate(sizeof(struct sampler_table));
    struct qn_bo *texels = kernel_allocate((size_t)TEXTURES * TEXTURE_B);
    struct qn_bo *results = kernel_allocate(sizeof(uint32_t) * rounds * LANES);

    make_textures(textures->map, texels);
    make_samplers(samplers->map);
    build_rounds(k, rounds, textures_differ, samplers_differ);
    kernel_run_with_roots(k, (uint64_t[QN_ROOT_COUNT]){[QN_ROOT_TEXTURES] = textures->address,
                                                       [QN_ROOT_SAMPLERS] = samplers->address,
                                                       [QN_ROOT_API_0] = results->address});
    for (unsigned i = 0; i < rounds * LANES; i++) {
        unsigned texture = (textures_differ ? i : i / LANES) * STRIDE % TEXTURES;
        unsigned sampler = (samplers_differ ? i : i / LANES) % SAMPLERS;

        assert_int_equal(((const uint32_t *)results->map)[i],
                         2 * texture + !repeats(sampler) + HEIGHT_WEIGHT * height_of(texture));
    }
    qn_bo_unref(textures);
    qn_bo_unref(samplers);
    qn_bo_unref(texels);
    qn_bo_unref(results);
}

static void all_lanes_choose_the_same(UNUSED void **state)
{
    check_choices(kernel_begin(MESA_SHADER_COMPUTE), TEXTURES, false, false);
}

static void each_lane_chooses_its_texture(UNUSED void **state)
{
    check_choices(kernel_begin(MESA_SHADER_COMPUTE), DIV_ROUND_UP(TEXTURES, LANES), true, false);
}

static void each_lane_chooses_its_sampler(UNUSED void **state)
{
    check_choices(kernel_begin(MESA_SHADER_COMPUTE), DIV_ROUND_UP(SAMPLERS, LANES), false, true);
}

static void each_lane_chooses_both(UNUSED void **state)
{
    check_choices(kernel_begin(MESA_SHADER_COMPUTE), DIV_ROUND_UP(TEXTURES, LANES), true, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_lanes_choose_the_same),
        cmocka_unit_test(each_lane_chooses_its_texture),
        cmocka_unit_test(each_lane_chooses_its_sampler),
        cmocka_unit_test(each_lane_chooses_both),
    };

    return cmocka_run_group_tests(tests, kernel_set_up, kernel_tear_down);
}
