/* Updates, copies, fills and query results for resources that the GPU is still using. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define LARGE_B (1 << 20) /* too large to move for a small change */

static uint8_t *noise(size_t size_B, unsigned seed)
{
    uint8_t *bytes = malloc(size_B);
    for (size_t i = 0; i < size_B; i++)
        bytes[i] = (uint8_t)(rand_r(&seed) >> 8);
    return bytes;
}

/* Draws the word at an offset in the buffer as the colour of one pixel of the bottom row. */
static void draw_word(GLuint buffer, size_t offset_B, int x)
{
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, (void *)offset_B);
    draw_rectangle(x, 0, 1, 1, 0);
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
}

static void expect_bytes(GLuint buffer, const uint8_t *expected, size_t size_B)
{
    uint32_t *words = malloc(size_B);
    read_words(buffer, words, size_B / sizeof(*words));
    assert_memory_equal(words, expected, size_B);
    free(words);
}

static void write_mapped(size_t offset_B, size_t size_B, const uint8_t *bytes, GLbitfield more)
{
    uint8_t *map =
        glMapBufferRange(GL_COPY_WRITE_BUFFER, offset_B, size_B, GL_MAP_WRITE_BIT | more);
    assert_int_equal(((uintptr_t)map - offset_B) % 64, 0);
    memcpy(map, bytes, size_B);
    if (more & GL_MAP_FLUSH_EXPLICIT_BIT) {
        glFlushMappedBufferRange(GL_COPY_WRITE_BUFFER, size_B / 2, size_B - size_B / 2);
        glFlushMappedBufferRange(GL_COPY_WRITE_BUFFER, 0, size_B / 2);
    }
    glUnmapBuffer(GL_COPY_WRITE_BUFFER);
}

static void fill_range(uint8_t *model, size_t offset_B, size_t size_B, const uint8_t *pattern,
                       unsigned choice)
{
    static const struct {
        GLenum format, channels, type;
        size_t size_B;
    } kinds[] = {
        {GL_R8UI, GL_RED_INTEGER, GL_UNSIGNED_BYTE, 1},
        {GL_R16UI, GL_RED_INTEGER, GL_UNSIGNED_SHORT, 2},
        {GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, 4},
        {GL_RG32UI, GL_RG_INTEGER, GL_UNSIGNED_INT, 8},
        {GL_RGB32UI, GL_RGB_INTEGER, GL_UNSIGNED_INT, 12},
        {GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT, 16},
    };
    const size_t unit_B = kinds[choice % 6].size_B;
    offset_B -= offset_B % unit_B;
    size_B -= size_B % unit_B;
    glClearBufferSubData(GL_COPY_WRITE_BUFFER, kinds[choice % 6].format, offset_B, size_B,
                         kinds[choice % 6].channels, kinds[choice % 6].type, pattern);
    for (size_t i = 0; i < size_B; i++)
        model[offset_B + i] = pattern[i % unit_B];
}

/* Each draw must see the changes before it and none after, and no change may touch other bytes. */
static void change_between_draws(size_t buffer_B)
{
    enum {
        SPAN_B = 128,
        SOURCE_B = 256
    };
    uint8_t *model = noise(buffer_B, 1), *fresh = noise(SOURCE_B, 2);
    const GLuint source = make_buffer(GL_COPY_READ_BUFFER, fresh, SOURCE_B);
    const GLuint buffer = make_buffer(GL_COPY_WRITE_BUFFER, model, buffer_B);
    uint32_t expected[SIZE], drawn[SIZE];
    unsigned seed = 3;
    use_attribute_program();

    for (int x = 0; x < SIZE; x++) {
        const size_t offset_B = rand_r(&seed) % SPAN_B, size_B = 1 + rand_r(&seed) % 70;
        const size_t from_B = rand_r(&seed) % SPAN_B, word_B = offset_B / 4 * 4;
        memcpy(&expected[x], model + word_B, sizeof(expected[x]));
        draw_word(buffer, word_B, x);

        if (x % 6 == 0) {
            glBufferSubData(GL_COPY_WRITE_BUFFER, offset_B, size_B, fresh + from_B);
        } else if (x % 6 == 1) {
            write_mapped(offset_B, size_B, fresh + from_B, GL_MAP_INVALIDATE_RANGE_BIT);
        } else if (x % 6 == 2) {
            write_mapped(offset_B, size_B, fresh + from_B,
                         GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT);
        } else if (x % 6 == 3) {
            glBindBuffer(GL_COPY_READ_BUFFER, source);
            glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, from_B, offset_B,
                                size_B);
        } else {
            fill_range(model, offset_B, size_B, fresh + from_B, x / 6 + x % 2 * 3);
            continue;
        }
        memcpy(model + offset_B, fresh + from_B, size_B);
    }
    read_pixels(0, 0, SIZE, 1, drawn);
    assert_memory_equal(drawn, expected, sizeof(drawn));
    expect_bytes(buffer, model, buffer_B);
    free(model);
    free(fresh);
}

CORE_GL_TEST(a_small_buffer_changed_in_every_way_between_draws)
{
    change_between_draws(1024);
}

CORE_GL_TEST(a_large_buffer_changed_in_every_way_between_draws)
{
    change_between_draws(LARGE_B);
}

CORE_GL_TEST(busy_buffers_are_copied_at_every_alignment)
{
    enum {
        SLOT_B = 64,
        COPIES = 4 * 4 * 8,
        BUFFER_B = SLOT_B * COPIES
    };
    static const size_t sizes_B[] = {1, 2, 3, 4, 7, 16, 33, 52};
    uint8_t *model = noise(BUFFER_B, 4), *fresh = noise(SLOT_B, 5);
    const GLuint source = make_indexed_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, 0, fresh, SLOT_B);
    const GLuint buffer = make_buffer(GL_COPY_WRITE_BUFFER, model, BUFFER_B);
    use_attribute_program();
    draw_word(buffer, 0, 0);

    glBindBuffer(GL_COPY_READ_BUFFER, source);
    for (size_t i = 0; i < COPIES; i++) {
        const size_t to_B = i * SLOT_B + i % 4, from_B = i / 4 % 4, size_B = sizes_B[i / 16];
        glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, from_B, to_B, size_B);
        memcpy(model + to_B, fresh + from_B, size_B);
    }
    expect_bytes(buffer, model, BUFFER_B);
    free(model);
    free(fresh);
}

CORE_GL_TEST(a_mapping_of_a_busy_buffer_keeps_the_bytes_that_it_leaves_alone)
{
    uint8_t *model = noise(LARGE_B, 6);
    const GLuint buffer = make_buffer(GL_COPY_WRITE_BUFFER, model, LARGE_B);
    uint32_t before;
    memcpy(&before, model + 100, sizeof(before));
    use_attribute_program();
    draw_word(buffer, 100, 0);

    uint8_t *map = glMapBufferRange(GL_COPY_WRITE_BUFFER, 99, 50, GL_MAP_WRITE_BIT);
    model[101] = map[2] = ~model[101];
    glUnmapBuffer(GL_COPY_WRITE_BUFFER);
    expect_bytes(buffer, model, LARGE_B);
    expect_rectangle(0, 0, 1, 1, before);
    free(model);
}

GL_TEST(a_large_texture_changed_between_draws)
{
    const uint32_t colours[] = {RED, GREEN, BLUE, WHITE};
    make_texture(GL_RGBA8, 1, 1024, 512, NULL);
    use_program(NULL, GLSL(uniform sampler2D image; out vec4 colour;
                           void main() { colour = texelFetch(image, ivec2(700, 300), 0); }));
    for (int x = 0; x < 4; x++) {
        glTexSubImage2D(GL_TEXTURE_2D, 0, 700, 300, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &colours[x]);
        draw_rectangle(x, 0, 1, 1, 0);
    }
    uint32_t drawn[4];
    read_pixels(0, 0, 4, 1, drawn);
    assert_memory_equal(drawn, colours, sizeof(drawn));
}

/* Has the open pass read the bound 2D array texture. */
static void sample_array(void)
{
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    use_program(NULL, GLSL(uniform highp sampler2DArray image; out vec4 colour;
                           void main() { colour = texture(image, vec3(0)); }));
    draw_rectangle(0, 0, 1, 1, 0);
}

static GLuint make_array(GLenum format, int levels, int width, int height, int layers)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, levels, format, width, height, layers);
    return texture;
}

static void update_busy_array(GLenum format, GLenum channels, GLenum type, size_t texel_B)
{
    enum {
        WIDTH = 301,
        HEIGHT = 150,
        LAYERS = 2,
        X = 57,
        Y = 59,
        W = 75,
        H = 9
    };
    const size_t level_B = (size_t)WIDTH * HEIGHT * LAYERS * texel_B;
    uint8_t *model = noise(level_B, 7), *fresh = noise(W * H * texel_B, 8), *got = malloc(level_B);
    const GLuint texture = make_array(format, 2, 2 * WIDTH, 2 * HEIGHT, LAYERS);
    glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 1, 0, 0, 0, WIDTH, HEIGHT, LAYERS, channels, type, model);
    sample_array();

    glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 1, X, Y, 1, W, H, 1, channels, type, fresh);
    for (size_t y = 0; y < H; y++)
        memcpy(model + ((HEIGHT + Y + y) * WIDTH + X) * texel_B, fresh + y * W * texel_B,
               W * texel_B);
    glGetTexImage(GL_TEXTURE_2D_ARRAY, 1, channels, type, got);
    assert_memory_equal(got, model, level_B);
    glDeleteTextures(1, &texture);
    free(model);
    free(fresh);
    free(got);
}

CORE_GL_TEST(busy_textures_of_every_texel_size_are_updated)
{
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    update_busy_array(GL_R8, GL_RED, GL_UNSIGNED_BYTE, 1);
    update_busy_array(GL_R16, GL_RED, GL_UNSIGNED_SHORT, 2);
    update_busy_array(GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, 4);
    update_busy_array(GL_RGBA16, GL_RGBA, GL_UNSIGNED_SHORT, 8);
    update_busy_array(GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT, 16);
    update_busy_array(GL_DEPTH24_STENCIL8, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, 4);
}

/* Mesa copies a texture's first level to a larger image when it gains a second. */
CORE_GL_TEST(compressed_blocks_are_copied_from_a_busy_texture)
{
    enum {
        BLOCKS = 256,
        BLOCK_B = 8,
        LEVEL_B = BLOCKS * BLOCKS * BLOCK_B
    };
    const GLenum format = GL_COMPRESSED_RED_RGTC1;
    uint8_t *model = noise(LEVEL_B, 9), *fresh = noise(6 * BLOCK_B, 10), *got = malloc(LEVEL_B);
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glCompressedTexImage2D(GL_TEXTURE_2D, 0, format, 4 * BLOCKS, 4 * BLOCKS, 0, LEVEL_B, model);
    use_texture_program();
    draw_rectangle(0, 0, 1, 1, 0);

    glCompressedTexSubImage2D(GL_TEXTURE_2D, 0, 4 * 63, 4 * 31, 12, 8, format, 6 * BLOCK_B, fresh);
    for (size_t y = 0; y < 2; y++)
        memcpy(model + ((31 + y) * BLOCKS + 63) * BLOCK_B, fresh + y * 3 * BLOCK_B, 3 * BLOCK_B);
    glCompressedTexImage2D(GL_TEXTURE_2D, 1, format, 2 * BLOCKS, 2 * BLOCKS, 0, LEVEL_B / 4, model);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 1);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    draw_rectangle(0, 0, 1, 1, 0);

    glGetCompressedTexImage(GL_TEXTURE_2D, 0, got);
    assert_memory_equal(got, model, LEVEL_B);
    free(model);
    free(fresh);
    free(got);
}

CORE_GL_TEST(query_results_are_stored_in_a_buffer)
{
    GLuint queries[4];
    const GLuint *samples = queries, *any = queries + 1, *made = queries + 2, *time = queries + 3;
    glGenQueries(4, queries);
    use_colour_program();
    glBeginQuery(GL_TIME_ELAPSED, *time);
    glBeginQuery(GL_PRIMITIVES_GENERATED, *made);
    glBeginQuery(GL_SAMPLES_PASSED, *samples);
    draw_rectangle(0, 0, 10, 10, 0);
    glFlush();
    draw_rectangle(0, 0, 5, 3, 0);
    glEndQuery(GL_SAMPLES_PASSED);
    glEndQuery(GL_PRIMITIVES_GENERATED);
    glEndQuery(GL_TIME_ELAPSED);
    glBeginQuery(GL_ANY_SAMPLES_PASSED, *any);
    draw_rectangle(0, 0, 7, 7, 0);
    glEndQuery(GL_ANY_SAMPLES_PASSED);

    uint32_t words[12];
    memset(words, 0xff, sizeof(words));
    const GLuint buffer = make_buffer(GL_QUERY_BUFFER, words, sizeof(words));
    glGetQueryObjectuiv(*any, GL_QUERY_RESULT, (GLuint *)0);
    glGetQueryObjectui64v(*samples, GL_QUERY_RESULT, (GLuint64 *)8);
    glGetQueryObjectiv(*made, GL_QUERY_RESULT, (GLint *)16);
    glGetQueryObjectuiv(*samples, GL_QUERY_RESULT_AVAILABLE, (GLuint *)20);
    glGetQueryObjectuiv(*samples, GL_QUERY_RESULT, (GLuint *)25);
    glGetQueryObjectui64v(*time, GL_QUERY_RESULT, (GLuint64 *)32);
    glBindBuffer(GL_QUERY_BUFFER, 0);

    GLuint64 elapsed_ns;
    glGetQueryObjectui64v(*time, GL_QUERY_RESULT, &elapsed_ns);
    assert_true(elapsed_ns > 0);
    const uint32_t expected[] = {1, UINT32_MAX, 115, 0, 4, 1, 115 << 8 | 0xff, 0xffffff00};
    glBindBuffer(GL_COPY_READ_BUFFER, buffer);
    glGetBufferSubData(GL_COPY_READ_BUFFER, 0, sizeof(words), words); /* A time has no digest. */
    assert_memory_equal(words, expected, sizeof(expected));
    assert_memory_equal(words + 8, &elapsed_ns, sizeof(elapsed_ns));
}
