/* Many buffers, large buffers, passes that are never flushed, and memory that runs out.
 *
 * Most of these measure or exhaust the process's memory, so test_memory.py runs each by itself. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "harness.h"

#define MIB ((size_t)1 << 20)
#define LONE_TEST(name) REGISTERED_TEST(name, TEST_FAULTING, API_CORE)

static size_t peak_B(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss << 10;
}

/* Binds a target of one pixel, to which each triangle that covers it adds 1. */
static void start_counting(const char *vertex_source)
{
    make_framebuffer(1, 1, 0, GL_R32F, GL_NONE);
    glClear(GL_COLOR_BUFFER_BIT);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    use_program(vertex_source, GLSL330(out vec4 colour; void main() { colour = vec4(1); }));
}

static unsigned count(void)
{
    float value;
    glReadPixels(0, 0, 1, 1, GL_RED, GL_FLOAT, &value);
    return (unsigned)value;
}

static const float triangle[] = {-1, -1, 3, -1, -1, 3};
static const char *const from_attribute =
    GLSL330(layout(location = 0) in vec4 position; void main() { gl_Position = position; });

static void draw_from_bound_buffer(void)
{
    glEnableVertexAttribArray(0);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

/* Starts with the triangle. Every page is written. */
static GLuint make_full_buffer(size_t size_B)
{
    const GLuint buffer = make_buffer(GL_ARRAY_BUFFER, NULL, size_B);
    if (glGetError() == GL_OUT_OF_MEMORY)
        return 0;
    void *bytes = glMapBufferRange(GL_ARRAY_BUFFER, 0, size_B, GL_MAP_WRITE_BIT);
    memset(bytes, 1, size_B);
    memcpy(bytes, triangle, sizeof(triangle));
    glUnmapBuffer(GL_ARRAY_BUFFER);
    return buffer;
}

LONE_TEST(small_buffers_and_textures_share_pages)
{
    start_counting(from_attribute);
    const size_t before_B = peak_B();
    for (unsigned i = 0; i < 30000; i++) {
        make_buffer(GL_ARRAY_BUFFER, triangle, sizeof(triangle));
        if (i % 3 == 0)
            make_texture(GL_RGBA8, 1, 1, 1, &(uint32_t){RED});
    }
    assert_in_range(peak_B() - before_B, 0, 80 * MIB);
    draw_from_bound_buffer();
    assert_int_equal(count(), 1);
}

CORE_GL_TEST(buffers_that_share_a_page_do_not_wait_for_each_other)
{
    start_counting(from_attribute);
    const GLuint idle = make_buffer(GL_COPY_READ_BUFFER, triangle, sizeof(triangle));
    make_buffer(GL_ARRAY_BUFFER, triangle, sizeof(triangle));
    draw_from_bound_buffer();

    /* A buffer that counted as busy would have to move. */
    void *places[2];
    glBindBuffer(GL_COPY_READ_BUFFER, idle);
    for (unsigned i = 0; i < 2; i++) {
        places[i] = glMapBufferRange(GL_COPY_READ_BUFFER, 0, 4, GL_MAP_READ_BIT);
        glUnmapBuffer(GL_COPY_READ_BUFFER);
        glBufferSubData(GL_COPY_READ_BUFFER, 4, 4, triangle);
    }
    assert_ptr_equal(places[0], places[1]);
    assert_int_equal(count(), 1);
}

LONE_TEST(eight_gibibytes_of_buffers_are_drawn_from)
{
    enum {
        BUFFERS = 9
    };
    const size_t end_B = 1024 * MIB - 64;
    const uint16_t indices[] = {2, 0, 1};
    GLuint buffers[BUFFERS];
    start_counting(from_attribute);
    for (unsigned i = 0; i < BUFFERS; i++) {
        buffers[i] = make_buffer(GL_ARRAY_BUFFER, NULL, 1024 * MIB);
        glBufferSubData(GL_ARRAY_BUFFER, end_B, sizeof(triangle), triangle);
        glBufferSubData(GL_ARRAY_BUFFER, end_B + 32, sizeof(indices), indices);
    }
    glEnableVertexAttribArray(0);
    for (unsigned i = 0; i < BUFFERS; i++) {
        glBindBuffer(GL_ARRAY_BUFFER, buffers[i]);
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[i]);
        glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, (void *)end_B);
        glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_SHORT, (void *)(end_B + 32));
    }
    assert_int_equal(count(), BUFFERS);
}

LONE_TEST(a_pass_lets_go_of_deleted_buffers)
{
    enum {
        DRAWS = 100
    };
    start_counting(from_attribute);
    const size_t before_B = peak_B();
    for (unsigned i = 0; i < DRAWS; i++) {
        const GLuint buffer = make_full_buffer(8 * MIB);
        assert_int_not_equal(buffer, 0);
        draw_from_bound_buffer();
        glDeleteBuffers(1, &buffer);
    }
    assert_int_equal(count(), DRAWS);
    assert_in_range(peak_B() - before_B, 0, 400 * MIB);
}

/* Each draw takes 64,000 bytes of the pass's memory. */
static void start_counting_with_uniforms(void)
{
    start_counting(
        GLSL330(uniform vec4 corners[4000];
                           void main() { gl_Position = corners[gl_VertexID]; }));
}

static void draw_from_uniforms(unsigned draws)
{
    for (unsigned i = 0; i < draws; i++) {
        const float corners[] = {-1, -1, 0, 1, 3 + (float)(i % 2), -1, 0, 1, -1, 3, 0, 1};
        glUniform4fv(uniform("corners"), 3, corners);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
}

LONE_TEST(a_pass_does_not_gather_uniforms_without_end)
{
    start_counting_with_uniforms();
    const size_t before_B = peak_B();
    draw_from_uniforms(12000);
    assert_int_equal(count(), 12000);
    assert_in_range(peak_B() - before_B, 0, 400 * MIB);
}

/* The fourth pass reads what the third wrote, and the fifth writes what the fourth read. */
LONE_TEST(five_passes_of_which_two_depend_on_others)
{
    GLuint textures[4], framebuffers[4];
    for (unsigned i = 0; i < 4; i++) {
        textures[i] = make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL);
        framebuffers[i] = make_texture_framebuffer(textures[i], 0);
    }
    glFinish();
    for (unsigned i = 0; i < 5; i++) {
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[i == 4 ? 2 : i]);
        if (i == 3) {
            glBindTexture(GL_TEXTURE_2D, textures[2]);
            use_texture_program();
            fill_viewport();
        } else {
            clear_to(i == 4 ? RED : GREEN);
        }
        glFlush();
    }
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[3]);
    expect_all(GREEN);
}

LONE_TEST(more_programs_than_the_arena_has_entries)
{
    enum {
        PROGRAMS = 80
    };
    GLuint programs[PROGRAMS];
    start_counting(from_attribute);
    make_buffer(GL_ARRAY_BUFFER, triangle, sizeof(triangle));
    for (unsigned i = 0; i < PROGRAMS; i++) {
        char source[100];
        snprintf(source, sizeof(source),
                 "#version 330\nout vec4 colour; void main() { colour = vec4(%u); }", i + 1);
        programs[i] = use_program(from_attribute, source);
    }
    for (unsigned i = 0; i < 2 * PROGRAMS; i++) {
        glUseProgram(programs[i % PROGRAMS]);
        draw_from_bound_buffer();
    }
    assert_int_equal(count(), PROGRAMS * (PROGRAMS + 1));
}

LONE_TEST(passes_of_many_vertices)
{
    const GLuint arguments[] = {3000, 6000, 0, 0};
    start_counting(GLSL330(void main() { gl_Position = vec4(9, 9, 9, 1); }));
    make_buffer(GL_DRAW_INDIRECT_BUFFER, arguments, sizeof(arguments));
    glDrawArraysInstanced(GL_TRIANGLES, 0, 3000, 6000);
    glDrawArraysIndirect(GL_TRIANGLES, NULL);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    assert_int_equal(count(), 0);
}

LONE_TEST(a_draw_is_kept_when_memory_has_run_out)
{
    start_counting_with_uniforms();
    unsigned buffers = 0;
    while (make_full_buffer(MIB))
        assert_in_range(++buffers, 1, 96);
    draw_from_uniforms(1000);
    assert_int_equal(count(), 1000);
}

LONE_TEST(an_allocation_waits_for_what_a_pass_holds)
{
    start_counting(from_attribute);
    GLuint buffer = make_full_buffer(50 * MIB);
    draw_from_bound_buffer();
    glDisableVertexAttribArray(0);
    glDeleteBuffers(1, &buffer);
    make_buffer(GL_ARRAY_BUFFER, triangle, sizeof(triangle));
    draw_from_bound_buffer();

    assert_int_not_equal(make_full_buffer(50 * MIB), 0);
    assert_int_equal(make_full_buffer(50 * MIB), 0);
    assert_int_equal(count(), 2);
}

/* The indices are copied into the pass, where the second lot finds no room beside the first. */
REGISTERED_TEST(a_draw_that_finds_no_memory_is_recorded_again, TEST_FAULTING, API_COMPATIBILITY)
{
    const size_t index_count = 10 * MIB / 3 * 3;
    uint32_t *indices = calloc(index_count, sizeof(*indices));
    indices[1] = 1;
    indices[2] = 2;
    start_counting(from_attribute);
    make_full_buffer(8 * MIB);
    draw_from_bound_buffer();
    for (unsigned i = 0; i < 2; i++)
        glDrawElements(GL_TRIANGLES, (GLsizei)index_count, GL_UNSIGNED_INT, indices);
    assert_int_equal(count(), 3);
    free(indices);
}

LONE_TEST(a_query_keeps_little_of_its_pass)
{
    enum {
        QUERIES = 8000
    };
    static GLuint queries[QUERIES];
    glGenQueries(QUERIES, queries);
    start_counting(from_attribute);
    make_buffer(GL_ARRAY_BUFFER, triangle, sizeof(triangle));
    for (unsigned i = 0; i < QUERIES; i++) {
        glBeginQuery(GL_SAMPLES_PASSED, queries[i]);
        for (unsigned draw = 0; draw < i % 3; draw++)
            draw_from_bound_buffer();
        glEndQuery(GL_SAMPLES_PASSED);
        glFlush();
    }
    assert_int_not_equal(make_full_buffer(32 * MIB), 0);
    for (unsigned i = 0; i < QUERIES; i++) {
        GLuint samples;
        glGetQueryObjectuiv(queries[i], GL_QUERY_RESULT, &samples);
        assert_int_equal(samples, i % 3);
    }
}

LONE_TEST(any_number_of_timer_queries_can_be_live)
{
    enum {
        QUERIES = 17000
    };
    static GLuint queries[QUERIES];
    glGenQueries(QUERIES, queries);
    for (unsigned i = 0; i < QUERIES; i++)
        glQueryCounter(queries[i], GL_TIMESTAMP);
    GLuint64 last_ns = 1;
    for (unsigned i = 0; i < QUERIES; i++) {
        GLuint64 time_ns;
        glGetQueryObjectui64v(queries[i], GL_QUERY_RESULT, &time_ns);
        assert_true(time_ns >= last_ns);
        last_ns = time_ns;
    }
}
