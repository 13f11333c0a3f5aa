/* Transform feedback. */
#include "harness.h"

static const char no_colour[] = GLSL(void main() {});

static void use_xfb_program(const char *vertex_source, GLenum mode, int count)
{
    static const char *const names[] = {"first", "second"};
    GLuint program = attach_shaders(vertex_source, no_colour);
    glTransformFeedbackVaryings(program, count, names, mode);
    link_and_use(program);
}

static GLuint make_xfb_buffer(GLuint index, size_t count)
{
    static const int32_t zeros[64];
    GLuint buffer = make_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, zeros, count * sizeof(int32_t));
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, index, buffer);
    return buffer;
}

static void expect_buffer(GLuint buffer, const int32_t *expected, size_t size_B)
{
    uint32_t words[64];
    read_words(buffer, words, size_B / sizeof(words[0]));
    assert_memory_equal(words, expected, size_B);
}

static const char identities[] = GLSL(
    flat out int first;
    flat out int second;
    void main() { first = gl_VertexID; second = 100 + gl_InstanceID; gl_Position = vec4(0); });

GL_TEST(feedback_interleaves_instances_and_resumes)
{
    static const int32_t expected[] = {5, 100, 6, 100, 5, 101, 6, 101, 1, 100, 2, 100, 0, 0};
    use_xfb_program(identities, GL_INTERLEAVED_ATTRIBS, 2);
    GLuint buffer = make_xfb_buffer(0, 14), query, written = 0;
    glGenQueries(1, &query);
    glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, query);
    glBeginTransformFeedback(GL_LINES);
    glDrawArraysInstanced(GL_LINES, 5, 3, 2);
    glPauseTransformFeedback();
    glDrawArrays(GL_LINES, 20, 2);
    glResumeTransformFeedback();
    glDrawArrays(GL_LINES, 1, 2);
    glEndTransformFeedback();
    glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    expect_buffer(buffer, expected, sizeof(expected));
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &written);
    assert_int_equal(written, 3);
}

GL_TEST(feedback_to_separate_buffers)
{
    use_xfb_program(identities, GL_SEPARATE_ATTRIBS, 2);
    GLuint firsts = make_xfb_buffer(0, 3), seconds = make_xfb_buffer(1, 3);
    glBeginTransformFeedback(GL_TRIANGLES);
    glDrawArrays(GL_TRIANGLES, 1, 3);
    glEndTransformFeedback();
    expect_buffer(firsts, (int32_t[]){1, 2, 3}, sizeof(int32_t[3]));
    expect_buffer(seconds, (int32_t[]){100, 100, 100}, sizeof(int32_t[3]));
}

GL_TEST(feedback_is_read_by_the_next_draw)
{
    use_xfb_program(GLSL(
        layout(location = 0) in int last;
        flat out int first;
        void main() { first = 2 * last + gl_VertexID; gl_Position = vec4(0); }),
        GL_INTERLEAVED_ATTRIBS, 1);
    const GLuint buffers[] = {make_xfb_buffer(0, 3), make_xfb_buffer(0, 3)};
    glEnable(GL_RASTERIZER_DISCARD);
    glEnableVertexAttribArray(0);
    for (int step = 0; step < 4; step++) {
        glBindBuffer(GL_ARRAY_BUFFER, buffers[step % 2]);
        glVertexAttribIPointer(0, 1, GL_INT, 0, NULL);
        glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffers[1 - step % 2]);
        glBeginTransformFeedback(GL_POINTS);
        glDrawArrays(GL_POINTS, 0, 3);
        glEndTransformFeedback();
    }
    expect_buffer(buffers[0], (int32_t[]){0, 15, 30}, sizeof(int32_t[3]));
}

CORE_GL_TEST(feedback_interleaves_in_two_buffers_and_skips)
{
    static const char *const names[] = {"first", "gl_SkipComponents1", "gl_NextBuffer",
                                        "gl_SkipComponents1", "second"};
    GLuint program = attach_shaders(identities, no_colour);
    glTransformFeedbackVaryings(program, 5, names, GL_INTERLEAVED_ATTRIBS);
    link_and_use(program);
    GLuint firsts = make_xfb_buffer(0, 6), seconds = make_xfb_buffer(1, 5);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 1, 3);
    glEndTransformFeedback();
    expect_buffer(firsts, (int32_t[]){1, 0, 2, 0, 0, 0}, sizeof(int32_t[6]));
    expect_buffer(seconds, (int32_t[]){0, 100, 0, 100, 0}, sizeof(int32_t[5]));
}

GL_TEST(feedback_does_not_overtake_a_draw_that_reads_its_buffer)
{
    const GLuint buffer = make_buffer(GL_ARRAY_BUFFER, (float[]){0, 1, 0, 1}, sizeof(float[4]));
    use_attribute_program();
    glVertexAttribPointer(1, 4, GL_FLOAT, GL_FALSE, 0, NULL);
    fill_viewport();
    glDisableVertexAttribArray(1);

    use_xfb_program(identities, GL_INTERLEAVED_ATTRIBS, 2);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 2);
    glEndTransformFeedback();
    expect_all(GREEN);
    expect_buffer(buffer, (int32_t[]){0, 100, 1, 100}, sizeof(int32_t[4]));
}
