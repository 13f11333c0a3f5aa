/* Grows hills, lakes and trees, and finds the faces that can be seen. */
#include "world.h"

#include <stdlib.h>

#include "noise.h"

#define WORLD_HEIGHT 64
#define SEA_LEVEL 14
#define ROCK_LEVEL 29
#define SNOW_LEVEL 35
#define TREE_SHARE 0.012f

enum block {
    AIR,
    WATER,
    GRASS,
    DIRT,
    STONE,
    SAND,
    SNOW,
    TRUNK,
    LEAVES
};

static uint8_t blocks[WORLD_SIDE][WORLD_HEIGHT][WORLD_SIDE];

/* ---- Terrain ---- */

static float ease(float from, float to, float t)
{
    return from + (to - from) * t * t * (3 - 2 * t);
}

static float smooth_noise(int x, int z, int period)
{
    int cx = x / period, cz = z / period;
    float tx = (float)(x % period) / period, tz = (float)(z % period) / period;
    return ease(ease(noise_at(cx, cz, period), noise_at(cx + 1, cz, period), tx),
                ease(noise_at(cx, cz + 1, period), noise_at(cx + 1, cz + 1, period), tx), tz);
}

static int ground_height(int x, int z)
{
    float land = smooth_noise(x, z, 44);
    return (int)(3 + 27 * land * land + 13 * smooth_noise(x, z, 19) + 4 * smooth_noise(x, z, 7));
}

static enum block ground_block(int y, int top)
{
    if (y < top - 2 || (top >= ROCK_LEVEL && (y < top || top < SNOW_LEVEL)))
        return STONE;
    if (top >= SNOW_LEVEL)
        return SNOW;
    if (top <= SEA_LEVEL + 1)
        return SAND;
    return y == top ? GRASS : DIRT;
}

static void plant_tree(int x, int ground, int z)
{
    int crown = ground + 5 + (int)(2 * noise_at(x, z, 2));
    for (int dy = -2; dy <= 1; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            for (int dz = -2; dz <= 2; dz++) {
                uint8_t *block = &blocks[x + dx][crown + dy][z + dz];
                if (*block == AIR && dx * dx + dz * dz <= (dy < 0 ? 5 : 2 - dy))
                    *block = LEAVES;
            }
        }
    }
    for (int y = ground + 1; y < crown; y++)
        blocks[x][y][z] = TRUNK;
}

static void grow_terrain(void)
{
    for (int x = 0; x < WORLD_SIDE; x++) {
        for (int z = 0; z < WORLD_SIDE; z++) {
            int top = ground_height(x, z);
            for (int y = 0; y <= top || y <= SEA_LEVEL; y++)
                blocks[x][y][z] = y <= top ? ground_block(y, top) : WATER;
        }
    }
    for (int x = 2; x < WORLD_SIDE - 2; x++) {
        for (int z = 2; z < WORLD_SIDE - 2; z++) {
            int top = ground_height(x, z);
            if (blocks[x][top][z] == GRASS && noise_at(x, z, 1) < TREE_SHARE)
                plant_tree(x, top, z);
        }
    }
}

/* ---- Faces ---- */

struct face {
    int normal[3], right[3], up[3];
    float light;
};

static const struct face faces[] = {
    {{0, 1, 0}, {1, 0, 0}, {0, 0, -1}, 1.0f},  {{0, -1, 0}, {1, 0, 0}, {0, 0, 1}, 0.5f},
    {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, 0.85f}, {{-1, 0, 0}, {0, 0, 1}, {0, 1, 0}, 0.65f},
    {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}, 0.75f},  {{0, 0, -1}, {-1, 0, 0}, {0, 1, 0}, 0.7f},
};

/* The block in front of a face, or beside that one. Outside the world all is rock. */
static enum block block_before(const int cell[3], const struct face *face, int right, int up)
{
    unsigned at[3];
    for (int i = 0; i < 3; i++)
        at[i] = cell[i] + face->normal[i] + right * face->right[i] + up * face->up[i];
    if (at[0] >= WORLD_SIDE || at[1] >= WORLD_HEIGHT || at[2] >= WORLD_SIDE)
        return STONE;
    return blocks[at[0]][at[1]][at[2]];
}

static enum material material_of(enum block block, const struct face *face)
{
    static const enum material materials[] = {
        [WATER] = MATERIAL_WATER, [GRASS] = MATERIAL_GRASS,   [DIRT] = MATERIAL_DIRT,
        [STONE] = MATERIAL_STONE, [SAND] = MATERIAL_SAND,     [SNOW] = MATERIAL_SNOW,
        [TRUNK] = MATERIAL_BARK,  [LEAVES] = MATERIAL_LEAVES,
    };
    return block == GRASS && !face->normal[1] ? MATERIAL_GRASS_SIDE : materials[block];
}

/* A corner is darker for each block that crowds it. */
static struct vertex corner(const int cell[3], enum block block, const struct face *face, int right,
                            int up)
{
    int crowd = (block_before(cell, face, right, 0) > WATER) +
                (block_before(cell, face, 0, up) > WATER) +
                (block_before(cell, face, right, up) > WATER);
    struct vertex vertex = {.light = (uint8_t)(255 * face->light * (1 - 0.17f * crowd)),
                            .u = right > 0,
                            .v = up < 0,
                            .material = material_of(block, face)};
    for (int i = 0; i < 3; i++) {
        vertex.position[i] =
            cell[i] + (1 + face->normal[i] + right * face->right[i] + up * face->up[i]) / 2;
    }
    return vertex;
}

static bool add_quad(struct world_mesh *mesh, const int cell[3], enum block block,
                     const struct face *face)
{
    if (mesh->quad_count == mesh->quad_capacity) {
        mesh->quad_capacity = 2 * mesh->quad_capacity + 1;
        struct vertex *vertices =
            reallocarray(mesh->vertices, mesh->quad_capacity, 4 * sizeof(*vertices));
        if (!vertices)
            return false;
        mesh->vertices = vertices;
    }
    struct vertex *quad = &mesh->vertices[4 * mesh->quad_count++];
    quad[0] = corner(cell, block, face, -1, -1);
    quad[1] = corner(cell, block, face, 1, -1);
    quad[2] = corner(cell, block, face, 1, 1);
    quad[3] = corner(cell, block, face, -1, 1);
    return true;
}

static bool add_block(struct world_mesh *mesh, const int cell[3], bool water)
{
    enum block block = blocks[cell[0]][cell[1]][cell[2]];
    if (block == AIR || (block == WATER) != water)
        return true;
    for (size_t i = 0; i < sizeof(faces) / sizeof(faces[0]); i++) {
        enum block neighbour = block_before(cell, &faces[i], 0, 0);
        if (neighbour <= (water ? AIR : WATER) && !add_quad(mesh, cell, block, &faces[i]))
            return false;
    }
    return true;
}

static bool add_chunk(struct world_mesh *mesh, int chunk, bool water)
{
    struct quad_range *range = water ? &mesh->water[chunk] : &mesh->solid[chunk];
    range->first = mesh->quad_count;
    for (int column = 0; column < CHUNK_SIDE * CHUNK_SIDE; column++) {
        int cell[3] = {chunk % CHUNKS_PER_SIDE * CHUNK_SIDE + column % CHUNK_SIDE, 0,
                       chunk / CHUNKS_PER_SIDE * CHUNK_SIDE + column / CHUNK_SIDE};
        for (; cell[1] < WORLD_HEIGHT; cell[1]++) {
            if (!add_block(mesh, cell, water))
                return false;
        }
    }
    range->count = mesh->quad_count - range->first;
    return true;
}

bool world_build(struct world_mesh *mesh)
{
    *mesh = (struct world_mesh){0};
    grow_terrain();
    for (int chunk = 0; chunk < CHUNK_COUNT; chunk++) {
        if (!add_chunk(mesh, chunk, false) || !add_chunk(mesh, chunk, true))
            return false;
    }
    return true;
}
