/* Finds, loads and stores texels in shader code. */
#include "driver/compiler/passes/images.h"
#include "nir_format_convert.h"
#include "util/format/u_format.h"

#define HALF_BITS 16

#define IMAGE_WORDS (sizeof(struct qn_image_values) / sizeof(uint32_t))
#define MEMBER(member, count)                                                                      \
    nir_vec(b, &words[offsetof(struct qn_image_values, member) / sizeof(uint32_t)], count)

static struct qn_image image_from_words(nir_builder *b, nir_def **words)
{
    return (struct qn_image){
        .address = nir_pack_64_2x32(b, MEMBER(address, 2)),
        .size = MEMBER(width_px, 3),
        .element_B = MEMBER(element_B, 1),
        .tile_shift = nir_iand_imm(b, MEMBER(tile_shift, 1), BITFIELD_MASK(QN_TILE_SHIFT_BITS)),
        .sample_shift = nir_iand_imm(b, nir_ushr_imm(b, MEMBER(tile_shift, 1), QN_TILE_SHIFT_BITS),
                                     BITFIELD_MASK(QN_SAMPLE_SHIFT_BITS)),
        .twin_pages = nir_ushr_imm(b, MEMBER(tile_shift, 1), QN_TWIN_PAGES_SHIFT),
        .row_stride_el = MEMBER(row_stride_el, 1),
        .layer_stride_el = MEMBER(layer_stride_el, 1),
        .format = MEMBER(format, 3),
        .steps = MEMBER(format.steps, 4),
    };
}

static void spread(nir_builder *b, nir_def **words, nir_def *four)
{
    for (unsigned i = 0; i < 4; i++)
        words[i] = nir_channel(b, four, i);
}

struct qn_image qn_load_stage_image(nir_builder *b, struct qn_lowering *state, unsigned offset_B)
{
    nir_def *words[IMAGE_WORDS];

    for (unsigned i = 0; i < IMAGE_WORDS; i += 4)
        spread(b, &words[i], qn_load_stage_words(b, state, offset_B + 4 * i, 4));
    return image_from_words(b, words);
}

/* A slot has one word, and this has four. */
nir_def *qn_make_image_handle(nir_builder *b, nir_def *base, nir_def *offset_B,
                              bool is_always_mapped)
{
    return nir_vec4(b, nir_unpack_64_2x32_split_x(b, base), nir_unpack_64_2x32_split_y(b, base),
                    offset_B, nir_imm_int(b, is_always_mapped));
}

static nir_def *load_four_words(nir_builder *b, nir_def *handle, unsigned offset_B)
{
    if (handle->num_components == 1)
        return qn_load_slot_words(b, QN_ROOT_TEXTURES, handle, offset_B, 4);

    const nir_scalar flag = nir_scalar_resolved(handle, 3);
    const bool is_always_mapped = nir_scalar_is_const(flag) && nir_scalar_as_uint(flag);

    return (is_always_mapped ? qn_load_table_words : qn_load_constant_words)(
        b, nir_pack_64_2x32(b, nir_trim_vector(b, handle, 2)),
        nir_iadd_imm_nuw(b, nir_channel(b, handle, 2), offset_B), 0, 4);
}

struct qn_image qn_load_image(nir_builder *b, nir_def *handle)
{
    nir_def *words[IMAGE_WORDS];

    for (unsigned i = 0; i < IMAGE_WORDS; i += 4)
        spread(b, &words[i], load_four_words(b, handle, 4 * i));
    return image_from_words(b, words);
}

/* Bit i of x goes to bit 2i, and of y to bit 2i + 1. Both have 8 bits at most, so they spread
 * together, one in each half of a word. */
static nir_def *interleave(nir_builder *b, nir_def *x, nir_def *y)
{
    nir_def *both = nir_ior(b, x, nir_ishl_imm(b, y, HALF_BITS));

    both = nir_iand_imm(b, nir_ior(b, both, nir_ishl_imm(b, both, 4)), 0x0f0f0f0f);
    both = nir_iand_imm(b, nir_ior(b, both, nir_ishl_imm(b, both, 2)), 0x33333333);
    both = nir_iand_imm(b, nir_ior(b, both, nir_ishl_imm(b, both, 1)), 0x55555555);
    return nir_iand_imm(b, nir_ior(b, both, nir_ushr_imm(b, both, HALF_BITS - 1)), UINT16_MAX);
}

nir_def *qn_nir_image_index(nir_builder *b, const struct qn_image *image, nir_def *x, nir_def *y,
                            nir_def *layer)
{
    nir_def *in_tile = nir_iadd_imm(b, nir_ishl(b, nir_imm_int(b, 1), image->tile_shift), -1);
    nir_def *row = y ? y : nir_imm_int(b, 0);
    nir_def *index =
        nir_iadd(b, nir_ishl(b, nir_iand(b, x, nir_inot(b, in_tile)), image->tile_shift),
                 interleave(b, nir_iand(b, x, in_tile), nir_iand(b, row, in_tile)));

    index =
        nir_iadd(b, nir_imul(b, nir_ushr(b, row, image->tile_shift), image->row_stride_el), index);
    return layer ? nir_iadd(b, nir_imul(b, layer, image->layer_stride_el), index) : index;
}

static unsigned texel_words(enum pipe_format format)
{
    return DIV_ROUND_UP(util_format_get_blocksize(format), 4);
}

struct qn_memory_access qn_texel_access(nir_builder *b, unsigned size_B, nir_def *address,
                                        nir_def *index, enum gl_access_qualifier access)
{
    unsigned step_B = size_B & -size_B;

    return (struct qn_memory_access){
        .base = address,
        .index = nir_imul_imm(b, index, size_B / step_B),
        .shift = util_logbase2(step_B),
        .element_size_B = MIN2(size_B, 4),
        .access = access,
    };
}

nir_def *qn_nir_load_texel(nir_builder *b, enum pipe_format format, nir_def *address,
                           nir_def *index, enum gl_access_qualifier access)
{
    const struct qn_memory_access texel =
        qn_texel_access(b, util_format_get_blocksize(format), address, index, access);

    return nir_format_unpack_rgba(b, qn_nir_load(b, &texel, texel_words(format)), format);
}

void qn_nir_store_texel(nir_builder *b, enum pipe_format format, nir_def *address, nir_def *index,
                        enum gl_access_qualifier access, nir_def *rgba)
{
    const struct qn_memory_access texel =
        qn_texel_access(b, util_format_get_blocksize(format), address, index, access);

    qn_nir_store(b, &texel, nir_format_pack_rgba(b, format, rgba));
}

nir_def *qn_nir_zero_texel(nir_builder *b, enum pipe_format format)
{
    return nir_format_unpack_rgba(b, nir_imm_zero(b, texel_words(format), 32), format);
}
