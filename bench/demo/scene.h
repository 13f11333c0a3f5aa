/* Draws the world with OpenGL ES 3.0, from a camera that circles it. */
#pragma once

#include <GLES3/gl3.h>

#include "world.h"

struct scene {
    struct world_mesh mesh;
    GLint eye_location, heading_location, aspect_location;
};

/* Prints the error and returns false if it cannot. */
bool scene_create(struct scene *scene);
void scene_draw(const struct scene *scene, float time_s, int width_px, int height_px);
