/* Converts between colours and the words that tile memory holds. */
#pragma once

#include "driver/compiler/tile.h"
#include "isa/isa.h"
#include "nir_builder.h"
#include "util/format/u_format.h"

/* How many words an attachment takes in each sample. */
unsigned qn_tile_word_count(enum pipe_format format);

enum qn_blkst_format qn_tile_export_format(enum pipe_format format);

/* A format of the same precision whose channels are R, G, B, A in turn, for nir_lower_blend. */
enum pipe_format qn_tile_blend_format(enum pipe_format format);

/* Colours are vec4s: linear floats, or integers for an integer format. */
nir_def *qn_tile_load_colour(nir_builder *b, enum pipe_format format, unsigned offset_B,
                             nir_def *sample_mask);
void qn_tile_store_colour(nir_builder *b, enum pipe_format format, unsigned offset_B,
                          nir_def *sample_mask, nir_def *rgba);

/* An attachment that spills is accessed as texels of this format. The two conversions round as the
 * tile does. */
enum pipe_format qn_tile_texel_format(enum pipe_format format);
nir_def *qn_tile_colour_to_texel(nir_builder *b, enum pipe_format format, nir_def *rgba);
nir_def *qn_tile_colour_from_texel(nir_builder *b, enum pipe_format format, nir_def *texel);
