/* Finds, loads and stores texels in shader code. */
#include "driver/compiler/passes/images.h"
#include "nir_format_convert.h"
#include "util/format/u_format.h"

#define HALF_BITS 16

bool qn_supports_texel_format(enum pipe_format format)
{
    if (!qn_supports_attribute_format(format))
        return format == PIPE_FORMAT_R11G11B10_FLOAT;

    const struct util_format_description *desc = util_format_description(format);

    /* One load fetches a byte, a half word or whole words. */
    return (desc->block.bits <= 16 || desc->block.bits % 32 == 0) &&
           desc->channel[0].type != UTIL_FORMAT_TYPE_FIXED;
}

static nir_def *image_words(nir_builder *b, nir_def *base, nir_def *offset_B, unsigned member_B,
                            unsigned count)
{
    return qn_load_constant_words(b, base, nir_iadd_imm_nuw(b, offset_B, member_B), 0, count);
}

struct qn_image qn_load_image(nir_builder *b, nir_def *base, nir_def *offset_B)
{
#define WORDS(member, count)                                                                       \
    image_words(b, base, offset_B, offsetof(struct qn_image_values, member), count)
    return (struct qn_image){
        .address = nir_pack_64_2x32(b, WORDS(address, 2)),
        .size = WORDS(width_px, 3),
        .element_B = WORDS(element_B, 1),
        .tile_shift = WORDS(tile_shift, 1),
        .row_stride_el = WORDS(row_stride_el, 1),
        .layer_stride_el = WORDS(layer_stride_el, 1),
    };
#undef WORDS
}

/* Bit i of x goes to bit 2i, and of y to bit 2i + 1. Both have 8 bits at most, so they spread
 * together, one in each half of a word. */
static nir_def *interleave(nir_builder *b, nir_def *x, nir_def *y)
{
    nir_def *both = nir_ior(b, x, nir_ishl_imm(b, y, HALF_BITS));

    for (unsigned run = 4; run; run /= 2) {
        uint32_t alternate_runs = UINT32_MAX / (BITFIELD_BIT(run) + 1);

        both = nir_iand_imm(b, nir_ior(b, both, nir_ishl_imm(b, both, run)), alternate_runs);
    }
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

static struct qn_memory_access texel_access(nir_builder *b, enum pipe_format format,
                                            nir_def *address, nir_def *index,
                                            enum gl_access_qualifier access)
{
    unsigned size_B = util_format_get_blocksize(format), step_B = size_B & -size_B;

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
    const struct qn_memory_access texel = texel_access(b, format, address, index, access);

    return nir_format_unpack_rgba(b, qn_nir_load(b, &texel, texel_words(format)), format);
}

void qn_nir_store_texel(nir_builder *b, enum pipe_format format, nir_def *address, nir_def *index,
                        enum gl_access_qualifier access, nir_def *rgba)
{
    const struct qn_memory_access texel = texel_access(b, format, address, index, access);

    qn_nir_store(b, &texel, nir_format_pack_rgba(b, format, rgba));
}

nir_def *qn_nir_zero_texel(nir_builder *b, enum pipe_format format)
{
    return nir_format_unpack_rgba(b, nir_imm_zero(b, texel_words(format), 32), format);
}
