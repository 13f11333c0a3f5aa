/* What shaders read of textures, samplers and images. */
#pragma once

#include "driver/commands/descriptors.h"
#include "driver/compiler/abi.h"
#include "driver/runtime/planes.h"

/* Where the texels of one level lie, from a layer on. The size is the level's, of one layer. */
struct qn_image_values qn_level_values(const struct qn_plane *plane, uint64_t address,
                                       unsigned level, unsigned first_layer);
