/* The formats, and the texels, numbers and meshes that workloads start from. */
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "workload.h"

#define PLAIN(name, vulkan, gl, channels, type, size_B, content)                                   \
    {name, VK_FORMAT_##vulkan, GL_##gl, GL_##channels, GL_##type, 1, size_B, content}
#define BLOCKS(name, vulkan, gl, edge_px, size_B, content)                                         \
    {name, VK_FORMAT_##vulkan##_BLOCK, GL_COMPRESSED_##gl, 0, 0, edge_px, size_B, content}

static const struct format formats[] = {
    PLAIN("rgba8", R8G8B8A8_UNORM, RGBA8, RGBA, UNSIGNED_BYTE, 4, RANDOM_BYTES),
    PLAIN("srgb", R8G8B8A8_SRGB, SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, 4, RANDOM_BYTES),
    PLAIN("r8", R8_UNORM, R8, RED, UNSIGNED_BYTE, 1, RANDOM_BYTES),
    PLAIN("rg8", R8G8_UNORM, RG8, RG, UNSIGNED_BYTE, 2, RANDOM_BYTES),
    PLAIN("rgb565", R5G6B5_UNORM_PACK16, RGB565, RGB, UNSIGNED_SHORT_5_6_5, 2, RANDOM_BYTES),
    PLAIN("rgb10a2", A2B10G10R10_UNORM_PACK32, RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV, 4,
          RANDOM_BYTES),
    PLAIN("rgba16", R16G16B16A16_UNORM, RGBA16, RGBA, UNSIGNED_SHORT, 8, RANDOM_BYTES),
    PLAIN("rgba16f", R16G16B16A16_SFLOAT, RGBA16F, RGBA, HALF_FLOAT, 8, HALVES),
    PLAIN("rg11b10f", B10G11R11_UFLOAT_PACK32, R11F_G11F_B10F, RGB, UNSIGNED_INT_10F_11F_11F_REV, 4,
          SMALL_FLOATS),
    PLAIN("r32f", R32_SFLOAT, R32F, RED, FLOAT, 4, FLOATS),
    PLAIN("rgba32f", R32G32B32A32_SFLOAT, RGBA32F, RGBA, FLOAT, 16, FLOATS),
    PLAIN("depth", D32_SFLOAT, DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT, 4, FLOATS),
    BLOCKS("bc1", BC1_RGBA_UNORM, RGBA_S3TC_DXT1_EXT, 4, 8, RANDOM_BYTES),
    BLOCKS("bc3", BC3_UNORM, RGBA_S3TC_DXT5_EXT, 4, 16, RANDOM_BYTES),
    BLOCKS("bc5", BC5_UNORM, RG_RGTC2, 4, 16, RANDOM_BYTES),
    BLOCKS("bc6h", BC6H_UFLOAT, RGB_BPTC_UNSIGNED_FLOAT, 4, 16, BC6H_BLOCKS),
    BLOCKS("bc7", BC7_SRGB, SRGB_ALPHA_BPTC_UNORM, 4, 16, RANDOM_BYTES),
    BLOCKS("etc2", ETC2_R8G8B8A8_UNORM, RGBA8_ETC2_EAC, 4, 16, RANDOM_BYTES),
    BLOCKS("astc6", ASTC_6x6_UNORM, RGBA_ASTC_6x6_KHR, 6, 16, ASTC_BLOCKS),
};

const struct format *find_format(const char *name)
{
    for (size_t i = 0; i < sizeof(formats) / sizeof(formats[0]); i++) {
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    }
    errx(2, "there is no format '%s'", name);
}

static void *allocate(size_t size_B)
{
    void *memory = calloc(1, size_B);
    if (!memory)
        errx(1, "out of memory");
    return memory;
}

size_t level_B(const struct workload *work, unsigned level)
{
    const size_t edge = (level_size(work, level) - 1) / work->format->block_px + 1;
    return edge * edge * level_layers(work, level) * work->format->block_B;
}

/* Every channel is below 1, and every block is valid. */
static uint32_t random_word(enum content content, bool starts_block)
{
    const uint32_t astc_header = 0x18042, astc_header_bits = 0x1ffff; /* RGBA, 4 x 4 weights */
    const uint32_t bc6h_mode = 3, bc6h_mode_and_top_bits = 0x0300401f;
    const uint32_t word = (uint32_t)mrand48();
    const float fraction = (float)drand48();
    uint32_t bits;

    switch (content) {
    case HALVES:
        return (word & 0x0bff0bff) | 0x30003000;
    case FLOATS:
        memcpy(&bits, &fraction, sizeof(bits));
        return bits;
    case SMALL_FLOATS:
        return (word & 0x17c5f8bf) | 0x60180300;
    case ASTC_BLOCKS:
        return starts_block ? (word & ~astc_header_bits) | astc_header : word;
    case BC6H_BLOCKS:
        return starts_block ? (word & ~bc6h_mode_and_top_bits) | bc6h_mode : word;
    default:
        return word;
    }
}

static void *make_words(size_t count, enum content content)
{
    uint32_t *words = allocate(count * sizeof(*words));
    srand48(1);
    for (size_t i = 0; i < count; i++)
        words[i] = random_word(content, i % 4 == 0);
    return words;
}

const uint8_t *make_texels(const struct workload *work)
{
    return make_words(level_B(work, 0) / 4 + (size_t)MAX_TEXTURES * 4, work->format->content);
}

const float *make_input(void)
{
    return make_words(BUFFER_WORDS, FLOATS);
}

struct mesh make_mesh(uint32_t cells)
{
    const uint32_t row = cells + 1, corners[] = {0, 1, row, row, 1, row + 1};
    struct mesh mesh = {.place_count = row * row, .index_count = 6 * cells * cells};
    mesh.places = allocate(mesh.place_count * sizeof(*mesh.places));
    mesh.indices = allocate(mesh.index_count * sizeof(*mesh.indices));
    for (uint32_t i = 0; i < mesh.place_count; i++) {
        const uint32_t x = i % row, y = i / row;
        mesh.places[i][0] = (float)x / (float)cells;
        mesh.places[i][1] = (float)y / (float)cells;
    }
    for (uint32_t i = 0; i < mesh.index_count; i++)
        mesh.indices[i] = i / 6 + i / 6 / cells + corners[i % 6];
    return mesh;
}

char *read_shader(const struct workload *work, enum shader shader, const char *suffix,
                  size_t *size_B)
{
    static const char *const names[] = {"vert", "frag", "comp"};
    char *path;
    if (asprintf(&path, "%s/shader.%s%s", work->folder, names[shader], suffix) < 0)
        errx(1, "out of memory");
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END))
        err(2, "%s", path);
    *size_B = (size_t)ftell(file);

    char *text = allocate(*size_B + 1);
    if (fseek(file, 0, SEEK_SET) || fread(text, 1, *size_B, file) != *size_B)
        err(2, "%s", path);
    fclose(file);
    free(path);
    return text;
}
