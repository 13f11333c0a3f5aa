/* How often the stages before the rasteriser run, and the streams of a geometry shader. */
#include "geometry.h"

static const char counted_numbers[] = GLSL460(
    layout(binding = 0) buffer Counts { uint vertices, invocations; }; out int number; void main() {
        number = gl_VertexID;
        gl_Position = vec4(0, 0, 0, 1);
        atomicAdd(vertices, 1);
    });

static GLuint make_counts(void)
{
    return make_indexed_buffer(GL_SHADER_STORAGE_BUFFER, 0, NULL, 2 * sizeof(uint32_t));
}

static void expect_counts(GLuint buffer, uint32_t vertices, uint32_t invocations)
{
    uint32_t counts[2];
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    read_words(buffer, counts, 2);
    assert_int_equal(counts[0], vertices);
    assert_int_equal(counts[1], invocations);
}

static const char white[] = GLSL460(out vec4 result; void main() { result = vec4(1); });

CORE_GL_TEST(each_stream_keeps_its_order_and_side_effects_happen_once)
{
    enum {
        POINTS = 40,
        INVOCATIONS = 3,
        ROOM = 100
    };
    uint32_t words[POINTS * INVOCATIONS];
    GLuint queries[2], generated, overflowed;
    use_stages((struct stages) {
        .vertex = counted_numbers,
        .geometry = GLSL460(
            layout(points, invocations = 3) in; layout(points, max_vertices = 2) out;
            layout(binding = 0) buffer Counts { uint vertices, invocations; }; in int number[];
            layout(stream = 0, xfb_buffer = 0, xfb_offset = 0) out int first;
            layout(stream = 2, xfb_buffer = 1, xfb_offset = 0) out int all; void main() {
                atomicAdd(invocations, 1);
                all = 3 * number[0] + gl_InvocationID;
                EmitStreamVertex(2);
                first = number[0];
                gl_Position = gl_in[0].gl_Position;
                if (gl_InvocationID == 1)
                    EmitStreamVertex(0);
            }),
        .fragment = white
    });
    const GLuint counts = make_counts();
    const GLuint all =
        make_indexed_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, 1, NULL, ROOM * sizeof(int));

    glGenQueries(2, queries);
    glBeginQueryIndexed(GL_PRIMITIVES_GENERATED, 2, queries[0]);
    glBeginQueryIndexed(GL_TRANSFORM_FEEDBACK_STREAM_OVERFLOW, 2, queries[1]);
    struct xfb xfb = begin_xfb(GL_POINTS, POINTS);
    glDrawArrays(GL_POINTS, 0, POINTS);
    end_xfb(&xfb);
    glEndQueryIndexed(GL_PRIMITIVES_GENERATED, 2);
    glEndQueryIndexed(GL_TRANSFORM_FEEDBACK_STREAM_OVERFLOW, 2);
    glGetQueryObjectuiv(queries[0], GL_QUERY_RESULT, &generated);
    glGetQueryObjectuiv(queries[1], GL_QUERY_RESULT, &overflowed);

    assert_int_equal(xfb.written, POINTS);
    assert_int_equal(generated, POINTS * INVOCATIONS);
    assert_true(overflowed);
    expect_counts(counts, POINTS, POINTS * INVOCATIONS);
    read_words(xfb.buffer, words, POINTS);
    for (unsigned i = 0; i < POINTS; i++)
        assert_int_equal(words[i], i);
    read_words(all, words, ROOM);
    for (unsigned i = 0; i < ROOM; i++)
        assert_int_equal(words[i], i);
}

CORE_GL_TEST(a_vertex_that_is_both_captured_and_drawn_is_shaded_once)
{
    use_stages(
        (struct stages){.vertex = counted_numbers, .fragment = white, .xfb_output = "number"});
    const GLuint counts = make_counts();
    struct xfb xfb = begin_xfb(GL_POINTS, 7);
    glDrawArrays(GL_POINTS, 0, 7);
    end_xfb(&xfb);
    assert_int_equal(xfb.written, 7);
    expect_counts(counts, 7, 0);
}

/* The pieces of a split draw share nothing, so this is left out of the modes. */
REGISTERED_TEST(a_repeated_index_is_shaded_once, TEST_HEAVY, API_CORE)
{
    enum {
        INDICES = 600,
        VERTICES = 50
    };
    uint32_t indices[INDICES], words[INDICES];
    for (unsigned i = 0; i < INDICES; i++)
        indices[i] = 1000 + i * 7 % VERTICES;
    use_stages((struct stages) {
        .vertex = counted_numbers,
        .geometry = GLSL460(layout(points) in; layout(points, max_vertices = 1) out;
                            in int number[]; out int passed; void main() {
                                passed = number[0];
                                EmitVertex();
                            }),
        .xfb_output = "passed"
    });
    const GLuint counts = make_counts();
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(indices));

    glEnable(GL_RASTERIZER_DISCARD);
    struct xfb xfb = begin_xfb(GL_POINTS, INDICES);
    glDrawElements(GL_POINTS, INDICES, GL_UNSIGNED_INT, NULL);
    end_xfb(&xfb);
    expect_counts(counts, VERTICES, 0);
    read_words(xfb.buffer, words, INDICES);
    assert_memory_equal(words, indices, sizeof(words));
}
