/* Blends a fragment shader's colours into the tile, or into memory if they are spilled.
 *
 * nir_lower_blend supplies the arithmetic. It is given one output store for each sample that needs
 * a result of its own, with the mask of those samples as the store's base.
 */
#include "driver/compiler/passes/spilled_colours.h"
#include "driver/compiler/tile_format.h"
#include "nir_lower_blend.h"

#define ALL_CHANNELS BITFIELD_MASK(4)

struct colours {
    const struct qn_fragment_key *key;
    struct qn_tile_layout layout;
    nir_lower_blend_options blend;
    struct qn_spilled_colours spilled;
};

static nir_lower_blend_channel blend_channel(const struct qn_blend_key *key,
                                             const struct qn_blend_equation *equation)
{
    if (!key->enabled)
        return (nir_lower_blend_channel){PIPE_BLEND_ADD, PIPE_BLENDFACTOR_ONE,
                                         PIPE_BLENDFACTOR_ZERO};
    return (nir_lower_blend_channel){equation->function, equation->source_factor,
                                     equation->destination_factor};
}

static bool is_written(const struct qn_outputs *outputs, unsigned slot)
{
    nir_def *const *values = outputs->values[slot];

    return values[0] || values[1] || values[2] || values[3];
}

/* For a signed normalised format, nir_lower_blend would cut a factor of 1 - x off at 1. Desktop
 * GPUs let it reach 2. So the blend is done as for floats, on inputs that are clamped here. */
static bool blends_signed(const struct qn_fragment_key *key, unsigned attachment)
{
    return key->blend[attachment].enabled && !key->logic_op_enabled &&
           util_format_is_snorm(key->tile.formats[attachment]);
}

static nir_def *clamp_signed(nir_builder *b, nir_def *rgba)
{
    return nir_fclamp(b, rgba, nir_imm_float(b, -1.0f), nir_imm_float(b, 1.0f));
}

static void store_colour(nir_builder *b, const struct colours *colours,
                         const struct qn_outputs *outputs, unsigned slot, unsigned samples)
{
    bool is_second = slot == QN_OUTPUT_SECOND_COLOUR;
    unsigned attachment = is_second ? qn_first_colour(colours->key) : slot - FRAG_RESULT_DATA0;
    bool is_integer = util_format_is_pure_integer(colours->key->tile.formats[attachment]);
    nir_io_semantics semantics = {
        .location = FRAG_RESULT_DATA0 + attachment,
        .dual_source_blend_index = is_second,
        .num_slots = 1,
    };
    nir_def *rgba[4];

    for (unsigned i = 0; i < 4; i++)
        rgba[i] = outputs->values[slot][i] ? outputs->values[slot][i] : nir_imm_int(b, 0);
    if (!is_integer && (colours->key->alpha_to_one || !outputs->values[slot][3]))
        rgba[3] = nir_imm_float(b, 1.0f);

    nir_def *colour = nir_vec(b, rgba, 4);

    if (blends_signed(colours->key, attachment))
        colour = clamp_signed(b, colour);
    nir_store_output(b, colour, nir_imm_int(b, 0), .base = samples,
                     .src_type = is_integer ? nir_type_uint32 : nir_type_float32,
                     .io_semantics = semantics);
}

static unsigned present_channels(enum pipe_format format)
{
    return format == PIPE_FORMAT_NONE ? 0 : util_format_colormask(util_format_description(format));
}

/* The attachments that are not left as they are. */
static unsigned changed_attachments(const struct qn_fragment_key *key,
                                    const struct qn_outputs *outputs)
{
    unsigned changed = 0;

    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        /* Floats and sRGB values pass through any logical operation. */
        if (key->logic_op_enabled && key->logic_op == PIPE_LOGICOP_NOOP &&
            !util_format_is_float(key->tile.formats[i]) &&
            !util_format_is_srgb(key->tile.formats[i]))
            continue;
        if ((key->blend[i].write_mask & present_channels(key->tile.formats[i])) &&
            is_written(outputs, FRAG_RESULT_DATA0 + i))
            changed |= BITFIELD_BIT(i);
    }
    return changed;
}

static void store_attachment(nir_builder *b, struct colours *colours,
                             const struct qn_outputs *outputs, unsigned attachment)
{
    const struct qn_fragment_key *key = colours->key;
    const struct qn_blend_key *blend = &key->blend[attachment];
    enum pipe_format format = key->tile.formats[attachment];
    unsigned mask = (blend->write_mask | ~present_channels(format)) & ALL_CHANNELS;
    unsigned slot = FRAG_RESULT_DATA0 + attachment;

    colours->blend.format[attachment] = blends_signed(key, attachment)
                                            ? PIPE_FORMAT_R32G32B32A32_FLOAT
                                            : qn_tile_blend_format(format);
    colours->blend.rt[attachment] = (nir_lower_blend_rt){
        .rgb = blend_channel(blend, &blend->rgb),
        .alpha = blend_channel(blend, &blend->alpha),
        .colormask = mask,
    };
    if (blend->enabled || key->logic_op_enabled || mask != ALL_CHANNELS) {
        for (unsigned sample = 0; sample < key->tile.samples; sample++)
            store_colour(b, colours, outputs, slot, BITFIELD_BIT(sample));
    } else {
        store_colour(b, colours, outputs, slot, BITFIELD_MASK(key->tile.samples));
    }
}

static unsigned attachment_of(nir_intrinsic_instr *access)
{
    return nir_intrinsic_io_semantics(access).location - FRAG_RESULT_DATA0;
}

static void lower_load(nir_builder *b, const struct colours *colours, nir_intrinsic_instr *load,
                       unsigned samples)
{
    const struct qn_tile_format *tile = &colours->key->tile;
    unsigned attachment = attachment_of(load);
    nir_def *rgba =
        tile->spilled & BITFIELD_BIT(attachment)
            ? qn_spilled_colour_load(b, &colours->spilled, attachment, util_logbase2(samples))
            : qn_tile_load_colour(b, tile->formats[attachment],
                                  colours->layout.offset_B[attachment],
                                  nir_imm_int(b, (int)samples));

    nir_def_replace(&load->def, rgba);
}

static void lower_store(nir_builder *b, const struct colours *colours, nir_intrinsic_instr *store,
                        nir_def *live_samples)
{
    const struct qn_tile_format *tile = &colours->key->tile;
    unsigned attachment = attachment_of(store);
    unsigned samples = nir_intrinsic_base(store);
    nir_def *rgba = nir_pad_vector_imm_int(b, store->src[0].ssa, 0, 4);

    if (tile->spilled & BITFIELD_BIT(attachment)) {
        qn_spilled_colour_store(b, &colours->spilled, attachment, samples, rgba);
    } else {
        if (samples != BITFIELD_MASK(tile->samples))
            live_samples = nir_iand_imm(b, live_samples, samples);
        qn_tile_store_colour(b, tile->formats[attachment], colours->layout.offset_B[attachment],
                             live_samples, rgba);
    }
    nir_instr_remove(&store->instr);
}

/* Goes backwards, because each load belongs to the store that follows it. */
static void lower_accesses(nir_builder *b, const struct colours *colours, nir_def *live_samples)
{
    unsigned samples = 0, attachment = 0;

    nir_foreach_instr_reverse_safe(instr, nir_impl_last_block(b->impl)) {
        if (instr->type != nir_instr_type_intrinsic)
            continue;

        nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

        b->cursor = nir_before_instr(instr);
        if (intr->intrinsic == nir_intrinsic_store_output) {
            samples = nir_intrinsic_base(intr);
            attachment = attachment_of(intr);
            lower_store(b, colours, intr, live_samples);
        } else if (intr->intrinsic == nir_intrinsic_load_output) {
            lower_load(b, colours, intr, samples);
        } else if (intr->intrinsic == nir_intrinsic_load_blend_const_color_rgba &&
                   blends_signed(colours->key, attachment)) {
            nir_def_replace(&intr->def, clamp_signed(b, nir_load_blend_const_color_rgba(b)));
        }
    }
}

/* From here on, an output has the number of its attachment. */
static struct qn_outputs move_outputs(const struct qn_fragment_key *key,
                                      const struct qn_outputs *given)
{
    struct qn_outputs moved = *given;

    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        for (unsigned c = 0; c < 4; c++)
            moved.values[FRAG_RESULT_DATA0 + i][c] =
                given->values[FRAG_RESULT_DATA0 + qn_colour_output(key, i)][c];
    }
    return moved;
}

void qn_nir_write_colours(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_fragment_key *key, const struct qn_outputs *given,
                          nir_def *live_samples)
{
    const struct qn_outputs moved = move_outputs(key, given), *outputs = &moved;
    nir_builder b = nir_builder_at(nir_after_impl(nir_shader_get_entrypoint(nir)));
    struct colours colours = {
        .key = key,
        .blend = {.logicop_enable = key->logic_op_enabled, .logicop_func = key->logic_op},
    };

    if (!qn_tile_layout_init(&colours.layout, &key->tile)) {
        qn_lowering_fail(state, "the colour attachments do not fit in tile memory");
        return;
    }

    unsigned changed = changed_attachments(key, outputs), spilled = changed & key->tile.spilled;

    if (spilled)
        qn_spilled_colours_begin(&b, state, &colours.spilled, &key->tile, spilled, live_samples);
    if (is_written(outputs, QN_OUTPUT_SECOND_COLOUR))
        store_colour(&b, &colours, outputs, QN_OUTPUT_SECOND_COLOUR, 0);
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        if (changed & BITFIELD_BIT(i))
            store_attachment(&b, &colours, outputs, i);
        else if (key->tile.formats[i] != PIPE_FORMAT_NONE)
            state->info.fragment.needs_earlier_fragments = true;
    }
    nir_lower_blend(nir, &colours.blend);
    lower_accesses(&b, &colours, live_samples);
    b.cursor = nir_after_impl(b.impl);
    if (spilled)
        qn_spilled_colours_end(&b);
    nir_metadata_preserve(b.impl, nir_metadata_none);
}
