/* Loads and stores the colour attachments for which the tile has no room.
 *
 * Fragments keep their order because all of this happens while the shader holds the tile's colour.
 * Colours are rounded as the tile rounds them, so that spilling changes no bit.
 */
#include "driver/compiler/passes/spilled_colours.h"

#include "driver/compiler/passes/images.h"
#include "driver/compiler/tile_format.h"

/* No register says which samples passed the depth and stencil tests, but the hardware drops tile
 * stores to the others. So mark the samples in a word that is otherwise 0, and see which took it.
 */
static nir_def *passed_samples(nir_builder *b, const struct qn_tile_format *tile, nir_def *live)
{
    struct qn_tile_layout layout;
    nir_def *marked = nir_imm_int(b, 0);

    qn_tile_layout_init(&layout, tile);
    nir_store_tile_quince(b, live, live, .base = layout.marker_B / 4);
    for (unsigned sample = 0; sample < tile->samples; sample++) {
        nir_def *bit = nir_imm_int(b, 1 << sample);

        marked = nir_ior(
            b, marked, nir_iand(b, nir_load_tile_quince(b, bit, .base = layout.marker_B / 4), bit));
    }
    nir_store_tile_quince(b, nir_imm_int(b, 0), live, .base = layout.marker_B / 4);

    /* Another fragment may be marking the samples that this one does not cover. */
    return nir_iand(b, marked, nir_iand(b, live, nir_load_coverage_quince(b)));
}

static struct qn_image load_attachment_values(nir_builder *b, struct qn_lowering *state,
                                              unsigned attachment)
{
    return qn_load_stage_image(b, state,
                               offsetof(struct qn_fragment_values, spilled) +
                                   attachment * sizeof(struct qn_image_values));
}

static void locate_pixel(nir_builder *b, struct qn_lowering *state,
                         struct qn_spilled_colours *spilled, unsigned attachment, nir_def *pixel)
{
    const struct qn_image image = load_attachment_values(b, state, attachment);
    nir_def *element = qn_nir_image_index(b, &image, nir_channel(b, pixel, 0),
                                          nir_channel(b, pixel, 1), nir_load_layer_id(b));

    spilled->addresses[attachment] = image.address;
    spilled->first_texels[attachment] = nir_imul_imm(b, element, spilled->tile->samples);
}

void qn_spilled_colours_begin(nir_builder *b, struct qn_lowering *state,
                              struct qn_spilled_colours *spilled, const struct qn_tile_format *tile,
                              unsigned attachments, nir_def *live_samples)
{
    spilled->tile = tile;
    spilled->passed = passed_samples(b, tile, live_samples);

    /* A helper lane may lie outside the image, and it loads too. */
    nir_def *pixel = nir_bcsel(b, nir_ine_imm(b, spilled->passed, 0), nir_load_pixel_quince(b),
                               nir_imm_int(b, 0));

    u_foreach_bit(i, attachments)
        locate_pixel(b, state, spilled, i, pixel);
}

nir_def *qn_spilled_colour_fetch(nir_builder *b, struct qn_lowering *state,
                                 const struct qn_tile_format *tile, unsigned attachment,
                                 nir_def *sample)
{
    struct qn_spilled_colours spilled = {.tile = tile};
    nir_def *size = nir_trim_vector(b, load_attachment_values(b, state, attachment).size, 2);

    locate_pixel(b, state, &spilled, attachment,
                 nir_umin(b, nir_load_pixel_quince(b), nir_iadd_imm(b, size, -1)));
    spilled.first_texels[attachment] = nir_iadd(b, spilled.first_texels[attachment], sample);
    return qn_spilled_colour_load(b, &spilled, attachment, 0);
}

nir_def *qn_spilled_colour_load(nir_builder *b, const struct qn_spilled_colours *spilled,
                                unsigned attachment, unsigned sample)
{
    enum pipe_format format = spilled->tile->formats[attachment];
    nir_def *index = nir_iadd_imm(b, spilled->first_texels[attachment], sample);
    nir_def *texel = qn_nir_load_texel(b, qn_tile_texel_format(format),
                                       spilled->addresses[attachment], index, 0);

    return qn_tile_colour_from_texel(b, format, texel);
}

void qn_spilled_colour_store(nir_builder *b, const struct qn_spilled_colours *spilled,
                             unsigned attachment, unsigned samples, nir_def *rgba)
{
    enum pipe_format format = spilled->tile->formats[attachment];
    nir_def *texel = qn_tile_colour_to_texel(b, format, rgba);

    u_foreach_bit(sample, samples) {
        nir_push_if(b, nir_test_mask(b, spilled->passed, BITFIELD_BIT(sample)));
        qn_nir_store_texel(b, qn_tile_texel_format(format), spilled->addresses[attachment],
                           nir_iadd_imm(b, spilled->first_texels[attachment], sample), 0, texel);
        nir_pop_if(b, NULL);
    }
}

void qn_spilled_colours_end(nir_builder *b)
{
    nir_end_invocation_interlock(b);
}
