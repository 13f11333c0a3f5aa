/* What the demo draws, whichever API draws it. */
#pragma once

#include "materials.h"
#include "world.h"

#define QUAD_INDICES 6

struct scene {
    struct world_mesh mesh;
    uint32_t *indices; /* two triangles for each quad */
    size_t vertices_B, indices_B;
    struct materials materials;
    float sky[3];
    bool is_traced; /* Only Vulkan heeds it. */
};

struct camera {
    float eye[3];
    float heading[3][3]; /* its rows point right, up and back */
};

/* Returns false when out of memory. */
bool scene_build(struct scene *scene);
/* Frees the vertices and indices, once a renderer has its own copy. */
void scene_drop_geometry(struct scene *scene);
struct camera scene_camera(float time_s);
