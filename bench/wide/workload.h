/* One workload of the wide benchmark, and what an API does with it. workloads.toml says what the
 * settings mean. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_TARGETS 8
#define MAX_TEXTURES 256
#define BUFFER_WORDS (1 << 20)
#define EXIT_UNSUPPORTED 77

/* Where shaders find things. */
enum binding {
    TEXTURES,
    INPUT_BUFFER,
    OUTPUT_BUFFER,
    STORAGE_IMAGE,
    BINDINGS,
};

enum content {
    RANDOM_BYTES,
    HALVES,
    FLOATS,
    SMALL_FLOATS, /* of 11, 11 and 10 bits */
    ASTC_BLOCKS,
    BC6H_BLOCKS,
};

struct format {
    const char *name;
    uint32_t vulkan, gl, gl_channels, gl_type; /* The last two are 0 for blocks. */
    uint8_t block_px, block_B;
    enum content content;
};

/* What a step does, in this order. It then waits for the GPU. */
enum action {
    UPLOAD = 1 << 0,
    COPY = 1 << 1,
    MIPMAPS = 1 << 2,
    DISPATCH = 1 << 3,
    DRAW = 1 << 4,
    READ = 1 << 5,
};

enum shape {
    FLAT,
    ARRAY,
    VOLUME,
    CUBE,
};

enum filter {
    NEAREST,
    BILINEAR,
    TRILINEAR,
};

enum wrap {
    REPEAT,
    CLAMP,
    MIRROR,
    BORDER,
};

enum shader {
    VERTEX,
    FRAGMENT,
    COMPUTE,
    SHADERS,
};

struct workload {
    uint32_t actions;
    const char *folder; /* of its shaders */

    const struct format *format;
    uint32_t shape, size, layers, levels, textures;
    uint32_t filter, wrap, anisotropy, compares;

    const struct format *target_format;
    uint32_t width, height, targets, samples, passes;
    uint32_t blends, tests_depth, tests_stencil;
    uint32_t cells, instances, draws;
    uint32_t groups, dispatches;
};

struct api {
    const char *(*start)(const struct workload *work); /* Gives the renderer's name. */
    void (*step)(const struct workload *work);
    /* The first target as RGBA8, and the output buffer. */
    void (*read)(const struct workload *work, uint8_t *pixels, float *output);
};

extern const struct api opengl, vulkan;

/* ---- data.c. What these allocate lasts until the program ends. ---- */

const struct format *find_format(const char *name);

static inline uint32_t level_size(const struct workload *work, unsigned level)
{
    return work->size >> level ? work->size >> level : 1;
}

static inline uint32_t level_layers(const struct workload *work, unsigned level)
{
    return work->shape == VOLUME ? level_size(work, level) : work->layers;
}

size_t level_B(const struct workload *work, unsigned level);
/* Enough for level 0 from any offset below MAX_TEXTURES blocks. They repeat from run to run. */
const uint8_t *make_texels(const struct workload *work);
const float *make_input(void);

/* A grid of cells that fills the viewport. */
struct mesh {
    float (*places)[2];
    uint32_t *indices;
    uint32_t place_count, index_count;
};

struct mesh make_mesh(uint32_t cells);
/* Ends the program if there is no such file. A zero follows the contents. */
char *read_shader(const struct workload *work, enum shader shader, const char *suffix,
                  size_t *size_B);
