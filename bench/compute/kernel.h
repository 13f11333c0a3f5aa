/* One compute benchmark: an OpenGL ES 3.1 shader, its input, and the check of its output. */
#pragma once

#include <GLES3/gl31.h>
#include <stdbool.h>
#include <stddef.h>

struct kernel {
    const char *name;
    const char *source;
    GLuint workgroups[2];
    size_t input_B, output_B; /* of storage buffers 0 and 1 */
    void (*make_input)(void *input);
    /* Whether this is the output of one dispatch, which began with zeros there. */
    bool (*is_right)(const void *input, const void *output);
};

extern const struct kernel matrix_product, reduction, particle_step;
