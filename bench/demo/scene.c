/* Builds the demo's scene, and flies its camera. */
#include "scene.h"

#include <math.h>
#include <stdlib.h>

#define ORBIT_RADIUS 62.0f
#define ORBIT_HEIGHT 47.0f
#define ORBIT_RADIANS_PER_S 0.08f

bool scene_build(struct scene *scene)
{
    static const uint32_t corners[QUAD_INDICES] = {0, 1, 2, 0, 2, 3};
    *scene = (struct scene){.sky = {0.66f, 0.80f, 0.96f}};
    materials_paint(&scene->materials);
    if (!world_build(&scene->mesh))
        return false;

    scene->vertices_B = scene->mesh.quad_count * 4 * sizeof(struct vertex);
    scene->indices_B = scene->mesh.quad_count * sizeof(corners);
    scene->indices = malloc(scene->indices_B);
    for (size_t i = 0; scene->indices && i < scene->mesh.quad_count * QUAD_INDICES; i++)
        scene->indices[i] = i / QUAD_INDICES * 4 + corners[i % QUAD_INDICES];
    return scene->indices;
}

void scene_drop_geometry(struct scene *scene)
{
    free(scene->mesh.vertices);
    free(scene->indices);
    scene->mesh.vertices = NULL;
    scene->indices = NULL;
}

/* The camera circles the middle of the world, and looks a little down. */
struct camera scene_camera(float time_s)
{
    const float angle = 0.7f + ORBIT_RADIANS_PER_S * time_s, tilt = 0.42f;
    const float s = sinf(angle), c = cosf(angle), st = sinf(tilt), ct = cosf(tilt);
    return (struct camera){
        .eye = {WORLD_SIDE / 2.0f + ORBIT_RADIUS * s, ORBIT_HEIGHT,
                WORLD_SIDE / 2.0f + ORBIT_RADIUS * c},
        .heading = {{c, 0, -s}, {-s * st, ct, -c * st}, {s * ct, st, c * ct}},
    };
}
