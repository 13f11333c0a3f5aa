/* Indirect draws, base vertices, restart indices and the ways of feeding attributes. */
#include "harness.h"

struct arrays_arguments {
    GLuint count, instances, first, reserved;
};

struct elements_arguments {
    GLuint count, instances, first_index;
    GLint base_vertex;
    GLuint reserved;
};

/* Vertex v of instance i lights pixel (v, i). */
static void use_grid_program(void)
{
    make_vertex_array();
    use_program(GLSL(
        void main() {
            gl_Position = vec4((vec2(gl_VertexID, gl_InstanceID) + 0.5) / 32.0 - 1.0, 0, 1);
            gl_PointSize = 1.0;
        }), GLSL(
        out vec4 result;
        void main() { result = vec4(0, 1, 0, 1); }));
}

static uint32_t vertices_5_to_7_twice(int x, int y)
{
    return x >= 5 && x <= 7 && y < 2 ? GREEN : BLANK;
}

GL_TEST(indirect_arguments_are_read_at_their_offset)
{
    const struct arrays_arguments draws[] = {
        {9, 9, 0, 0}, {3, 2, 5, 0}, {0, 9, 0, 0}, {9, 0, 0, 0}};
    use_grid_program();
    make_buffer(GL_DRAW_INDIRECT_BUFFER, draws, sizeof(draws));
    glDrawArraysIndirect(GL_POINTS, (void *)sizeof(draws[0]));
    glDrawArraysIndirect(GL_POINTS, (void *)(2 * sizeof(draws[0])));
    glDrawArraysIndirect(GL_POINTS, (void *)(3 * sizeof(draws[0])));
    expect_picture(SIZE, SIZE, vertices_5_to_7_twice, 0);
}

GL_TEST(indirect_indices_restart_before_the_base_vertex_is_added)
{
    const uint8_t indices[] = {30, 17, UINT8_MAX, 15, 16, 30};
    const struct elements_arguments draw = {4, 2, 1, -10, 0};
    use_grid_program();
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(indices));
    make_buffer(GL_DRAW_INDIRECT_BUFFER, &draw, sizeof(draw));
    glDrawElementsIndirect(GL_POINTS, GL_UNSIGNED_BYTE, NULL);
    expect_picture(SIZE, SIZE, vertices_5_to_7_twice, 0);
}

GL_TEST(indirect_arguments_rewritten_between_draws)
{
    use_grid_program();
    make_buffer(GL_DRAW_INDIRECT_BUFFER, NULL, sizeof(struct arrays_arguments));
    for (GLuint first = 5; first <= 7; first++) {
        const struct arrays_arguments draw = {1, 2, first, 0};
        glBufferSubData(GL_DRAW_INDIRECT_BUFFER, 0, sizeof(draw), &draw);
        glDrawArraysIndirect(GL_POINTS, NULL);
    }
    expect_picture(SIZE, SIZE, vertices_5_to_7_twice, 0);
}

GL_TEST(indirect_arguments_from_a_compute_shader)
{
    const char *source = GLSL310(
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer Draw { uvec4 arguments; };
        void main() { arguments = uvec4(3, 2, 5, 0); });
    GLuint arguments = make_buffer(GL_DRAW_INDIRECT_BUFFER, NULL, sizeof(struct arrays_arguments));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, arguments);
    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source));
    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_COMMAND_BARRIER_BIT);
    use_grid_program();
    glDrawArraysIndirect(GL_POINTS, NULL);
    expect_picture(SIZE, SIZE, vertices_5_to_7_twice, 0);
}

CORE_GL_TEST(any_index_can_restart)
{
    const uint16_t indices[] = {1, 9, 2, 3};
    use_grid_program();
    glEnable(GL_PRIMITIVE_RESTART);
    glPrimitiveRestartIndex(9);
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(indices));
    glDrawElementsInstancedBaseVertex(GL_POINTS, 4, GL_UNSIGNED_SHORT, NULL, 2, 4);
    expect_picture(SIZE, SIZE, vertices_5_to_7_twice, 0);
}

CORE_GL_TEST(a_restart_index_wider_than_the_indices_matches_none)
{
    const uint8_t indices[] = {5, 6, 7};
    use_grid_program();
    glEnable(GL_PRIMITIVE_RESTART);
    glPrimitiveRestartIndex(256 + 6);
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(indices));
    glDrawElementsInstanced(GL_POINTS, 3, GL_UNSIGNED_BYTE, NULL, 2);
    expect_picture(SIZE, SIZE, vertices_5_to_7_twice, 0);
}

GL_TEST(an_attribute_is_read_through_its_binding)
{
    const uint32_t colours[] = {RED, RED, RED, GREEN, RED};
    make_vertex_array();
    use_attribute_program();
    glBindVertexBuffer(5, make_buffer(GL_ARRAY_BUFFER, colours, sizeof(colours)), 4, 4);
    glVertexBindingDivisor(5, 1);
    glVertexAttribFormat(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, 8);
    glVertexAttribBinding(1, 5);
    fill_viewport();
    expect_all(GREEN);
}

CORE_GL_TEST(packed_attributes_in_bgra_order)
{
    const uint32_t bytes = RGBA(10, 20, 30, 40), tens = 1023 | 341 << 10 | 2u << 30;
    use_attribute_program();
    make_buffer(GL_ARRAY_BUFFER, &bytes, sizeof(bytes));
    glVertexAttribPointer(1, GL_BGRA, GL_UNSIGNED_BYTE, GL_TRUE, 0, NULL);
    fill_viewport();
    expect_all(RGBA(30, 20, 10, 40));

    make_buffer(GL_ARRAY_BUFFER, &tens, sizeof(tens));
    glVertexAttribPointer(1, GL_BGRA, GL_UNSIGNED_INT_2_10_10_10_REV, GL_TRUE, 0, NULL);
    fill_viewport();
    expect_all(RGBA(0, 85, 255, 170));
}

GL_TEST(separate_programs_meet_by_location)
{
    const char *vertex = GLSL310(
        layout(location = 0) in vec4 position;
        layout(location = 4) flat out int green;
        layout(location = 9) out float alpha;
        void main() { gl_Position = position; green = 255; alpha = 1.0; });
    const char *fragment =
        GLSL310(
        layout(location = 9) in float a;
        layout(location = 4) flat in int g;
        out vec4 result;
        void main() { result = vec4(0, float(g) / 255.0, 0, a); });
    GLuint pipeline;
    glGenProgramPipelines(1, &pipeline);
    glBindProgramPipeline(pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT,
                       glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &vertex));
    glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT,
                       glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, &fragment));
    fill_viewport();
    expect_all(GREEN);
}
