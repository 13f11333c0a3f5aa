/* Conditional rendering on a result that the GPU has yet to count. */
#include "geometry.h"

/* Its pass is left open, so that the CPU cannot know the result. */
static GLuint count_samples(bool any)
{
    GLuint query;
    glGenQueries(1, &query);
    use_colour_program();
    set_colour(RED);
    fill_viewport();
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, any, any);
    fill_viewport();
    glDisable(GL_SCISSOR_TEST);
    glEndQuery(GL_SAMPLES_PASSED);
    return query;
}

static void expect_green_only_if_it_passes(void (*paint_green)(void))
{
    for (int i = 0; i < 4; i++) {
        const bool any = i & 1, is_inverted = i & 2;
        glBeginConditionalRender(count_samples(any),
                                 is_inverted ? GL_QUERY_WAIT_INVERTED : GL_QUERY_WAIT);
        paint_green();
        glEndConditionalRender();
        expect_all(any != is_inverted ? GREEN : RED);
    }
}

static void draw(void)
{
    set_colour(GREEN);
    fill_viewport();
}

static void clear(void)
{
    clear_to(GREEN);
}

static void draw_a_flat_fan(void)
{
    use_program(GLSL460(flat out vec4 shade; void main() {
                    vec2 corner = vec2(gl_VertexID + 1 >> 1 & 1, gl_VertexID >> 1);
                    gl_Position = vec4(2 * corner - 1, 0, 1);
                    shade = vec4(0, 1, 0, 1);
                }),
                GLSL460(flat in vec4 shade; out vec4 result; void main() { result = shade; }));
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, (uint8_t[]){9, 0, 1, 2, 3}, 5);
    glDrawElements(GL_TRIANGLE_FAN, 4, GL_UNSIGNED_BYTE, (const void *)1);
}

static void draw_with_a_geometry_shader(void)
{
    use_geometry_program(
        GLSL460(void main(){}),
        GLSL460(layout(points) in; layout(triangle_strip, max_vertices = 4) out; void main() {
            for (int i = 0; i < 4; i++) {
                gl_Position = vec4(2 * (i & 1) - 1, (i & 2) - 1, 0, 1);
                EmitVertex();
            }
        }),
        GLSL460(out vec4 result; void main() { result = vec4(0, 1, 0, 1); }), NULL);
    glDrawArrays(GL_POINTS, 0, 1);
}

static void blit(void)
{
    GLint target;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &target);
    make_texture_framebuffer(make_texture(GL_RGBA8, 1, 1, 1, &(uint32_t){GREEN}), 0);
    glViewport(0, 0, SIZE, SIZE);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, target);
    glBlitFramebuffer(0, 0, 1, 1, 0, 0, SIZE, SIZE, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, target);
}

CORE_GL_TEST(the_gpu_decides_on_draws_clears_and_blits)
{
    expect_green_only_if_it_passes(draw);
    expect_green_only_if_it_passes(clear);
    expect_green_only_if_it_passes(draw_a_flat_fan);
    expect_green_only_if_it_passes(draw_with_a_geometry_shader);
    expect_green_only_if_it_passes(blit);
}

CORE_GL_TEST(the_gpu_decides_on_a_dispatch)
{
    const GLuint sum = make_indexed_buffer(GL_SHADER_STORAGE_BUFFER, 0, NULL, sizeof(uint32_t));
    for (int any = 0; any < 2; any++) {
        glBeginConditionalRender(count_samples(any), GL_QUERY_WAIT);
        use_compute_program(GLSL460(
            layout(local_size_x = 1) in; buffer Sum { uint sum; };
            void main() { atomicAdd(sum, gl_NumWorkGroups.x); }));
        glDispatchCompute(3 + any, 1, 1);
        glEndConditionalRender();
    }
    uint32_t word;
    read_words(sum, &word, 1);
    assert_int_equal(word, 4 * 4);
}
