/* The block textures. */
#pragma once

#include "world.h"

#define MATERIAL_SIDE_PX 16
#define MATERIAL_LEVELS 5

/* The first level of an array texture, with one layer for each material. */
struct materials {
    uint8_t rgba[MATERIAL_COUNT][MATERIAL_SIDE_PX][MATERIAL_SIDE_PX][4];
};

void materials_paint(struct materials *materials);
