/* A world of blocks, and its visible faces as quads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WORLD_SIDE 192 /* blocks */
#define CHUNK_SIDE 16
#define CHUNKS_PER_SIDE (WORLD_SIDE / CHUNK_SIDE)
#define CHUNK_COUNT (CHUNKS_PER_SIDE * CHUNKS_PER_SIDE)

/* The layers of the block texture. */
enum material {
    MATERIAL_GRASS,
    MATERIAL_GRASS_SIDE,
    MATERIAL_DIRT,
    MATERIAL_STONE,
    MATERIAL_SAND,
    MATERIAL_SNOW,
    MATERIAL_BARK,
    MATERIAL_LEAVES,
    MATERIAL_WATER,
    MATERIAL_COUNT,
};

struct vertex {
    uint8_t position[3], light;
    uint8_t u, v, material, padding;
};

struct quad_range {
    size_t first, count;
};

/* Four vertices a quad, counter-clockwise from outside. */
struct world_mesh {
    struct vertex *vertices;
    size_t quad_count, quad_capacity;
    struct quad_range solid[CHUNK_COUNT], water[CHUNK_COUNT];
};

/* Always the same world. Returns false when out of memory. */
bool world_build(struct world_mesh *mesh);
