/* Paints the block textures. */
#include "materials.h"

#include "noise.h"

static const struct paint {
    uint8_t colour[4];
    float roughness;
    int grain_x_px, grain_y_px;
} paints[MATERIAL_COUNT] = {
    [MATERIAL_GRASS] = {{112, 178, 72, 255}, 0.25f, 1, 1},
    [MATERIAL_DIRT] = {{146, 104, 70, 255}, 0.35f, 1, 1},
    [MATERIAL_STONE] = {{150, 150, 154, 255}, 0.3f, 3, 1},
    [MATERIAL_SAND] = {{232, 218, 164, 255}, 0.12f, 1, 1},
    [MATERIAL_SNOW] = {{250, 252, 255, 255}, 0.06f, 2, 2},
    [MATERIAL_BARK] = {{122, 92, 54, 255}, 0.45f, 1, 5},
    [MATERIAL_LEAVES] = {{70, 150, 54, 255}, 0.55f, 2, 2},
    [MATERIAL_WATER] = {{56, 112, 214, 170}, 0.15f, 4, 1},
};

static void paint_texel(uint8_t out[4], enum material material, int x, int y)
{
    if (material == MATERIAL_GRASS_SIDE)
        material = y < 3 + (int)(3 * noise_at(x, 0, 0)) ? MATERIAL_GRASS : MATERIAL_DIRT;

    const struct paint *paint = &paints[material];
    float shade =
        1 - paint->roughness * noise_at(x / paint->grain_x_px, y / paint->grain_y_px, material);
    for (int i = 0; i < 3; i++)
        out[i] = (uint8_t)(paint->colour[i] * shade);
    out[3] = paint->colour[3];
}

void materials_paint(struct materials *materials)
{
    for (int material = 0; material < MATERIAL_COUNT; material++) {
        for (int y = 0; y < MATERIAL_SIDE_PX; y++) {
            for (int x = 0; x < MATERIAL_SIDE_PX; x++)
                paint_texel(materials->rgba[material][y][x], material, x, y);
        }
    }
}
