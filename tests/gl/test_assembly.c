/* Random draws of every topology go through xfb, and compared with the specification's rules. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "geometry.h"

#define MAX_INDICES 1500
#define MAX_INSTANCES 5
#define MAX_WORDS (4 * MAX_INDICES * MAX_INSTANCES)
#define RESTART 200
#define BASE_VERTEX 7
#define INSTANCE_STEP 10000
#define ID_STEP 100000

struct topology {
    GLenum mode;
    int corners;
    const char *layout;
};

static const struct topology topologies[] = {
    {GL_POINTS, 1, "points"},
    {GL_LINES, 2, "lines"},
    {GL_LINE_STRIP, 2, "lines"},
    {GL_LINE_LOOP, 2, "lines"},
    {GL_TRIANGLES, 3, "triangles"},
    {GL_TRIANGLE_STRIP, 3, "triangles"},
    {GL_TRIANGLE_FAN, 3, "triangles"},
    {GL_LINES_ADJACENCY, 4, "lines_adjacency"},
    {GL_LINE_STRIP_ADJACENCY, 4, "lines_adjacency"},
    {GL_TRIANGLES_ADJACENCY, 6, "triangles_adjacency"},
    {GL_TRIANGLE_STRIP_ADJACENCY, 6, "triangles_adjacency"},
};

/* The table of the specification, whose vertices count from 1. */
static bool adjacent_strip_triangle(int i, int length, int *out)
{
    const int count = (length - 4) / 2;
    const int behind = i == 0 ? 2 : 2 * i - 1, ahead = i == count - 1 ? 2 * i + 6 : 2 * i + 7;
    const int even[] = {2 * i + 1, behind, 2 * i + 3, ahead, 2 * i + 5, 2 * i + 4};
    const int odd[] = {2 * i + 3, behind, 2 * i + 1, 2 * i + 4, 2 * i + 5, ahead};
    for (int corner = 0; corner < 6; corner++)
        out[corner] = (i % 2 ? odd : even)[corner] - 1;
    return i < count;
}

/* The corners of primitive i of a strip, if it has one. */
static bool find_primitive(const struct topology *topology, int i, int length, int *out)
{
    const GLenum mode = topology->mode;
    const bool is_list = mode == GL_LINES || mode == GL_TRIANGLES || mode == GL_LINES_ADJACENCY ||
                         mode == GL_TRIANGLES_ADJACENCY;
    if (mode == GL_TRIANGLE_STRIP_ADJACENCY)
        return adjacent_strip_triangle(i, length, out);

    for (int corner = 0; corner < topology->corners; corner++)
        out[corner] = (is_list ? i * topology->corners : i) + corner;
    if (mode == GL_TRIANGLE_FAN)
        out[0] = 0;
    if (mode == GL_TRIANGLE_STRIP && i % 2)
        out[0]++, out[1]--;
    if (mode == GL_LINE_LOOP && length > 1 && i == length - 1)
        out[1] = 0;
    return out[0] < length && out[topology->corners - 1] < length;
}

struct draw {
    const struct topology *topology;
    bool has_shader, indirect;
    int index_size_B, count, instances;
    uint32_t indices[MAX_INDICES];
};

static size_t model_instance(const struct draw *draw, int instance, uint32_t *words)
{
    size_t count = 0;
    int id = 0, corners[6];
    for (int start = 0, end = 0; start < draw->count; start = ++end) {
        while (end < draw->count && !(draw->index_size_B && draw->indices[end] == RESTART))
            end++;
        for (int i = 0; find_primitive(draw->topology, i, end - start, corners); i++, id++) {
            for (int corner = 0; corner < draw->topology->corners; corner++)
                words[count++] = draw->indices[start + corners[corner]] + BASE_VERTEX +
                                 instance * INSTANCE_STEP + draw->has_shader * id * ID_STEP;
        }
    }
    return count;
}

static void use_copying_program(const struct draw *draw)
{
    char geometry[400];
    snprintf(geometry, sizeof(geometry),
             "#version 330\nlayout(%s) in; layout(points, max_vertices = 6) out;"
             "flat in int number[]; flat out int copy;"
             "void main() { for (int i = 0; i < number.length(); i++) {"
             "    copy = number[i] + gl_PrimitiveIDIn * %d; EmitVertex(); } }",
             draw->topology->layout, ID_STEP);
    use_geometry_program(
        GLSL330(
        flat out int number;
        void main() { number = gl_VertexID + 10000 * gl_InstanceID; }),
                draw->has_shader ? geometry : NULL, NULL, draw->has_shader ? "copy" : "number");
}

/* Strips are short, or long enough to cross the workgroups of the kernels. */
static void randomise(struct draw *draw, bool is_long, unsigned *seed)
{
    const int mean_length = is_long ? 5 + rand_r(seed) % 400 : 6;
    draw->count = is_long ? MAX_INDICES - rand_r(seed) % 400 : rand_r(seed) % 70;
    draw->instances = 1 + rand_r(seed) % MAX_INSTANCES;
    draw->indirect = rand_r(seed) % 2;
    for (int i = 0; i < draw->count; i++) {
        const int index = rand_r(seed) % mean_length ? rand_r(seed) % RESTART : RESTART;
        draw->indices[i] = draw->index_size_B ? index : i;
    }
}

/* The indices start at the second of their buffer. */
static void issue(const struct draw *draw)
{
    static uint8_t bytes[(1 + MAX_INDICES) * sizeof(uint32_t)];
    const GLenum mode = draw->topology->mode;
    const size_t size_B = draw->index_size_B;
    const GLenum type = size_B == 1   ? GL_UNSIGNED_BYTE
                        : size_B == 2 ? GL_UNSIGNED_SHORT
                                      : GL_UNSIGNED_INT;
    for (int i = 0; i < draw->count; i++)
        memcpy(bytes + (1 + i) * size_B, &draw->indices[i], size_B);
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, bytes, sizeof(bytes));
    const uint32_t arguments[] = {draw->count, draw->instances, size_B ? 1 : BASE_VERTEX,
                                  size_B ? BASE_VERTEX : 0, 0};
    make_buffer(GL_DRAW_INDIRECT_BUFFER, arguments, sizeof(arguments));

    if (draw->indirect && size_B)
        glDrawElementsIndirect(mode, type, NULL);
    else if (draw->indirect)
        glDrawArraysIndirect(mode, NULL);
    else if (size_B)
        glDrawElementsInstancedBaseVertex(mode, draw->count, type, (const void *)size_B,
                                          draw->instances, BASE_VERTEX);
    else
        glDrawArraysInstanced(mode, BASE_VERTEX, draw->count, draw->instances);
}

/* The buffer is often too small, and then takes only whole primitives. */
static void check(const struct draw *draw, unsigned *seed)
{
    static const GLenum modes[] = {[1] = GL_POINTS, GL_LINES, GL_TRIANGLES};
    static uint32_t expected[2 * MAX_WORDS], actual[2 * MAX_WORDS];
    const size_t corners = draw->has_shader ? 1 : draw->topology->corners;
    size_t words = 0;
    for (int instance = 0; instance < draw->instances; instance++)
        words += model_instance(draw, instance, expected + words);
    const size_t room = 1 + words / 2 + rand_r(seed) % (words + 1);
    const size_t written = (room < words ? room : words) / corners;
    memset(expected + written * corners, 0, (room - written * corners) * sizeof(uint32_t));

    struct xfb xfb = begin_xfb(modes[corners], room);
    issue(draw);
    end_xfb(&xfb);
    read_words(xfb.buffer, actual, room);
    assert_int_equal(xfb.generated, words / corners);
    assert_int_equal(xfb.written, written);
    assert_memory_equal(actual, expected, room * sizeof(uint32_t));
}

static void check_all_topologies(bool has_shader)
{
    static struct draw draw;
    unsigned seed = 1 + has_shader;
    glEnable(GL_RASTERIZER_DISCARD);
    glEnable(GL_PRIMITIVE_RESTART);
    glPrimitiveRestartIndex(RESTART);
    for (size_t i = 0; i < sizeof(topologies) / sizeof(topologies[0]); i++) {
        if (!has_shader && topologies[i].corners > 3)
            continue; /* Mesa refuses xfb of these. */
        draw = (struct draw){.topology = &topologies[i], .has_shader = has_shader};
        use_copying_program(&draw);
        /* The order of a primitive with adjacency does not depend on this. */
        glProvokingVertex(topologies[i].corners > 3 ? GL_FIRST_VERTEX_CONVENTION
                                                    : GL_LAST_VERTEX_CONVENTION);
        for (int round = 0; round < 8; round++) {
            draw.index_size_B = round < 2 ? 0 : 1 << (i + has_shader) % 3;
            randomise(&draw, round % 4 == 0, &seed);
            check(&draw, &seed);
        }
    }
}

CORE_GL_TEST(every_topology_reaches_xfb)
{
    check_all_topologies(false);
}

CORE_GL_TEST(every_topology_reaches_a_geometry_shader)
{
    check_all_topologies(true);
}
