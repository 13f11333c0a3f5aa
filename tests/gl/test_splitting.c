/* Draws that are too large for the geometry heap. QUINCE_DEBUG=split splits all the others too. */
#include <stdlib.h>

#include "geometry.h"

#define STRIP 70001 /* vertices, with a restart in the middle */
#define RESTART_AT 40000
#define TRIANGLES (STRIP - 5)
#define INSTANCES 2

static const char numbers[] =
    GLSL330(
    flat out int number;
    void main() { number = gl_VertexID + 100000 * gl_InstanceID; });

/* It emits one point, but might emit so many that few primitives fit in the heap. */
static const char wasteful[] = GLSL330(
    layout(triangles) in;
    layout(points, max_vertices = 128) out;
    flat in int number[];
    flat out ivec4 value;
    void main() {
        value = ivec4(number[0], number[1], number[2], gl_PrimitiveIDIn);
        EmitVertex();
    });

static void check_long_strips(void (*draw)(void))
{
    uint32_t *indices = calloc(STRIP, sizeof(*indices));
    uint32_t(*words)[4] = calloc((size_t)TRIANGLES * INSTANCES, sizeof(*words));
    for (uint32_t i = 0; i < STRIP; i++)
        indices[i] = i == RESTART_AT ? UINT32_MAX : i;
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, STRIP * sizeof(*indices));
    use_geometry_program(numbers, wasteful, NULL, "value");
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    glEnable(GL_RASTERIZER_DISCARD);

    struct xfb xfb = begin_xfb(GL_POINTS, (size_t)4 * TRIANGLES * INSTANCES);
    draw();
    end_xfb(&xfb);
    assert_int_equal(xfb.written, TRIANGLES * INSTANCES);
    read_words(xfb.buffer, words[0], (size_t)4 * TRIANGLES * INSTANCES);
    for (uint32_t i = 0; i < TRIANGLES * INSTANCES; i++) {
        const uint32_t id = i % TRIANGLES, is_second = id >= RESTART_AT - 2;
        const uint32_t first = id + 3 * is_second + 100000 * (i / TRIANGLES);
        const uint32_t odd = (id - is_second * (RESTART_AT - 2)) % 2;
        const uint32_t expected[] = {first + odd, first + 1 - odd, first + 2, id};
        assert_memory_equal(words[i], expected, sizeof(expected));
    }
    free(indices);
    free(words);
}

static void draw_directly(void)
{
    glDrawElementsInstanced(GL_TRIANGLE_STRIP, STRIP, GL_UNSIGNED_INT, NULL, INSTANCES);
}

static void draw_indirectly(void)
{
    glDrawElementsIndirect(GL_TRIANGLE_STRIP, GL_UNSIGNED_INT, NULL);
}

REGISTERED_TEST(a_split_strip_keeps_its_winding_order_and_ids, TEST_HEAVY, API_CORE)
{
    check_long_strips(draw_directly);
}

REGISTERED_TEST(a_draw_is_split_by_arguments_that_the_gpu_wrote, TEST_HEAVY, API_CORE)
{
    use_geometry_program(GLSL330(
        flat out int word;
        void main() { word = int[](70001, 2, 0, 0, 0)[gl_VertexID]; }), NULL,
                                 NULL, "word");
    GLuint arguments =
        make_indexed_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, 0, NULL, sizeof(uint32_t[5]));
    glEnable(GL_RASTERIZER_DISCARD);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 5);
    glEndTransformFeedback();
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, arguments);
    check_long_strips(draw_indirectly);
}

#define COLUMNS 20
#define ROWS 5

static uint32_t column_and_row(int x, int y)
{
    return RGBA(x, y, 3 * x, 255);
}

/* A quad for each pixel, and an instance for each row. */
COMPATIBILITY_GL_TEST(quads_keep_their_ids_and_instances_without_a_geometry_shader)
{
    float values[2 * COLUMNS + 2];
    for (size_t edge = 0; edge <= COLUMNS; edge++)
        values[2 * edge] = values[2 * edge + 1] = 3 * ((float)edge - 1);
    make_buffer(GL_ARRAY_BUFFER, values, sizeof(values));
    glVertexAttribPointer(0, 1, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    use_program(GLSL330(
        layout(location = 0) in float value;
        flat out vec2 row_and_value;
        void main() {
            vec2 at = vec2(gl_VertexID / 2, gl_InstanceID + gl_VertexID % 2);
            gl_Position = vec4(at / 32.0 - 1.0, 0, 1);
            row_and_value = vec2(gl_InstanceID, value);
        }), GLSL330(
        flat in vec2 row_and_value;
        out vec4 result;
        void main() { result = vec4(gl_PrimitiveID, row_and_value, 255) / 255.0; }));
    for (int rows = 2; rows <= ROWS; rows += ROWS - 2) {
        clear_to(BLANK);
        glDrawArraysInstanced(GL_QUAD_STRIP, 0, 2 * COLUMNS + 2, rows);
        expect_picture(COLUMNS, rows, column_and_row, 0);
    }
}

static void record_square(GLuint program, uint32_t colour, int points)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    clear_to(BLANK);
    glUseProgram(program);
    set_colour(colour);
    glDrawArrays(GL_POINTS, 0, points);
}

/* The second draw needs a larger heap than the first. */
COMPATIBILITY_GL_TEST(two_contexts_take_turns_with_one_heap)
{
    const GLuint program = use_geometry_program(numbers, GLSL330(
        layout(points) in;
        layout(triangle_strip, max_vertices = 4) out;
        uniform vec4 colour;
        flat out vec4 shade;
        void main() {
            for (int i = 0; i < 4 && gl_PrimitiveIDIn == 0; i++) {
                gl_Position = vec4(2 * (i & 1) - 1, (i & 2) - 1, 0, 1);
                shade = colour;
                EmitVertex();
            }
        }), GLSL330(
        flat in vec4 shade;
        out vec4 result;
        void main() { result = shade; }), NULL);
    EGLContext first = eglGetCurrentContext(), second = create_shared_context();
    record_square(program, GREEN, 1);
    assert_true(make_current(second));
    record_square(program, BLUE, 20000);
    expect_all(BLUE);
    assert_true(make_current(first));
    expect_all(GREEN);
    destroy_context(second);
}
