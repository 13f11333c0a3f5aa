/* Chooses the decoder of a block format. Each decodes to the width that the format's custom border
 * colour has. */
#include "sim/image/blocks/blocks.h"

static bool use(struct qn_texel_format *format, qn_block_decoder *decoder, unsigned bits)
{
    format->decode_block = decoder;
    memset(format->bits, (int)bits, format->info->count);
    return true;
}

bool qn_block_format_init(struct qn_texel_format *format)
{
    switch (format->channels) {
    case QN_HW_CHANNELS_ETC2_RGB8:
    case QN_HW_CHANNELS_ETC2_RGBA8:
    case QN_HW_CHANNELS_ETC2_RGB8_A1:
        return use(format, qn_decode_etc2, 8);
    case QN_HW_CHANNELS_EAC_R11:
    case QN_HW_CHANNELS_EAC_RG11:
        return use(format, qn_decode_eac, QN_EAC_BITS);
    case QN_HW_CHANNELS_BC1:
    case QN_HW_CHANNELS_BC2:
    case QN_HW_CHANNELS_BC3:
        return use(format, qn_decode_s3tc, 8);
    case QN_HW_CHANNELS_BC4:
    case QN_HW_CHANNELS_BC5:
        return use(format, qn_decode_rgtc, 14);
    case QN_HW_CHANNELS_BC6H_SIGNED:
    case QN_HW_CHANNELS_BC6H_UNSIGNED:
        return use(format, qn_decode_bc6h, 16);
    case QN_HW_CHANNELS_BC7:
        return use(format, qn_decode_bc7, 8);
    default:
        return format->channels >= QN_HW_CHANNELS_ASTC_4X4 &&
               format->channels <= QN_HW_CHANNELS_ASTC_12X12 &&
               format->number == QN_HW_NUMBER_UNORM &&
               use(format, qn_decode_astc, format->srgb_count ? 8 : 12);
    }
}
