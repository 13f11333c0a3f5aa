/* The raster position, selection and feedback, with shaders that read textures and blocks. */
#include "geometry.h"

#define COMPATIBLE(...) "#version 150 compatibility\n" #__VA_ARGS__

/* With the resources below, this adds a quarter to x and a half to z, and is green. */
static const char sampling[] = COMPATIBLE(
    uniform sampler2D image;
    layout(std140) uniform Block { vec4 shift; };
    void main() {
        vec4 texel = textureLod(image, vec2(0.75, 0.5), 0.0);
        gl_Position = gl_Vertex + shift * texel.g;
        gl_ClipVertex = gl_Position;
        gl_FrontColor = texel;
        gl_TexCoord[0] = vec4(textureSize(image, 0), 3, 4);
    });

static const char uses_all[] = COMPATIBLE(
    void main() { gl_FragColor = gl_Color + gl_TexCoord[0]; });

static void bind_resources(void)
{
    make_texture(GL_RGBA8, 1, 2, 1, (uint32_t[]){RED, GREEN});
    make_indexed_buffer(GL_UNIFORM_BUFFER, 0, (float[]){0.25f, 0, 0.5f, 0}, sizeof(float[4]));
}

static void expect_floats(const float *actual, const float *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_float_equal(actual[i], expected[i], 1e-4);
}

static void expect_state(GLenum name, float x, float y, float z, float w)
{
    float actual[4];
    glGetFloatv(name, actual);
    expect_floats(actual, (float[]){x, y, z, w}, 4);
}

static bool raster_position_is_valid(void)
{
    GLboolean valid;
    glGetBooleanv(GL_CURRENT_RASTER_POSITION_VALID, &valid);
    return valid;
}

COMPATIBILITY_GL_TEST(the_raster_position_comes_from_a_shader_that_samples)
{
    bind_resources();
    use_program(sampling, uses_all);
    glRasterPos2f(0, 0.5f);
    assert_true(raster_position_is_valid());
    expect_state(GL_CURRENT_RASTER_POSITION, 40, 48, 0.75f, 1);
    expect_state(GL_CURRENT_RASTER_COLOR, 0, 1, 0, 1);
    expect_state(GL_CURRENT_RASTER_TEXTURE_COORDS, 2, 1, 3, 4);

    glRasterPos2f(0.875f, 0);
    assert_false(raster_position_is_valid());
    glClipPlane(GL_CLIP_PLANE1, (const double[]){-1, 0, 0, 0});
    glEnable(GL_CLIP_PLANE1);
    glRasterPos2f(-0.125f, 0);
    assert_false(raster_position_is_valid());
    glRasterPos2f(-0.375f, 0);
    assert_true(raster_position_is_valid());
    expect_all(BLANK);
}

COMPATIBILITY_GL_TEST(the_raster_position_comes_from_a_shader_without_resources)
{
    use_program(COMPATIBLE(
        void main() {
            gl_Position = gl_Vertex;
            gl_FrontColor = vec4(0, 1, 0, 1);
            gl_TexCoord[0] = vec4(2, 1, 3, 4);
        }), uses_all);
    glRasterPos2f(0.25f, 0.5f);
    expect_state(GL_CURRENT_RASTER_POSITION, 40, 48, 0.5f, 1);
    expect_state(GL_CURRENT_RASTER_COLOR, 0, 1, 0, 1);
    expect_state(GL_CURRENT_RASTER_TEXTURE_COORDS, 2, 1, 3, 4);
}

COMPATIBILITY_GL_TEST(the_raster_position_passes_no_geometry_shader)
{
    bind_resources();
    use_geometry_program(sampling, COMPATIBLE(
        layout(triangles) in;
        layout(points, max_vertices = 1) out;
        void main() {}), NULL, NULL);
    glRasterPos2f(0, 0.5f);
    expect_state(GL_CURRENT_RASTER_POSITION, 40, 48, 0.75f, 1);
    expect_state(GL_CURRENT_RASTER_COLOR, 0, 1, 0, 1);
}

/* The linker must not pack other outputs into the slot that it keeps for the raster position. */
COMPATIBILITY_GL_TEST(a_geometry_shader_gets_the_position_beside_other_outputs)
{
    use_geometry_program(COMPATIBLE(
        out vec4 reversed;
        void main() { gl_Position = gl_Vertex; reversed = -gl_Vertex.wzyx; }), COMPATIBLE(
        layout(points) in;
        layout(points, max_vertices = 1) out;
        in vec4 reversed[];
        void main() { gl_Position = gl_in[0].gl_Position * -reversed[0].x; EmitVertex(); }),
        COMPATIBLE(void main() { gl_FragColor = vec4(1); }), NULL);
    glBegin(GL_POINTS);
    glVertex2f(17.0f / SIZE, 1.0f / SIZE);
    glEnd();
    expect_rectangle(40, 32, 1, 1, WHITE);
}

COMPATIBILITY_GL_TEST(selection_hits_what_a_shader_that_samples_leaves_in_view)
{
    GLuint hits[16];
    bind_resources();
    use_program(sampling, uses_all);
    glSelectBuffer(16, hits);
    glRenderMode(GL_SELECT);
    glPushName(1);
    glRectf(0.8f, 0, 0.9f, 1);
    glLoadName(2);
    glRectf(-1.2f, 0, -1.1f, 1);
    assert_int_equal(glRenderMode(GL_RENDER), 1);
    assert_int_equal(hits[3], 2);
    assert_float_equal((float)hits[1] / (float)UINT32_MAX, 0.75f, 1e-4);
    expect_all(BLANK);
    glRectf(-2, -2, 2, 2);
    expect_all(WHITE);
}

static float feedback[64];

static void begin_feedback(GLenum type)
{
    glFeedbackBuffer(sizeof(feedback) / sizeof(feedback[0]), type, feedback);
    glRenderMode(GL_FEEDBACK);
}

#define EXPECT_FEEDBACK(...)                                                                       \
    do {                                                                                           \
        const float expected[] = {__VA_ARGS__};                                                    \
        assert_int_equal(glRenderMode(GL_RENDER), sizeof(expected) / sizeof(expected[0]));         \
        expect_floats(feedback, expected, sizeof(expected) / sizeof(expected[0]));                 \
    } while (0)

COMPATIBILITY_GL_TEST(feedback_reports_what_a_shader_that_samples_gives)
{
    static const float corners[][2] = {{-0.25f, 0}, {0.25f, 0}, {0.25f, 0.5f}};
    bind_resources();
    use_program(sampling, uses_all);
    glVertexPointer(2, GL_FLOAT, 0, corners);
    glEnableClientState(GL_VERTEX_ARRAY);

    begin_feedback(GL_3D_COLOR_TEXTURE);
    glDrawArrays(GL_POINTS, 2, 1);
    EXPECT_FEEDBACK(GL_POINT_TOKEN, 48, 48, 0.75f, 0, 1, 0, 1, 2, 1, 3, 4);

    begin_feedback(GL_2D);
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    glDrawElements(GL_LINE_STRIP, 6, GL_UNSIGNED_BYTE, (uint8_t[]){0, 1, 2, 255, 2, 0});
    glDrawArrays(GL_TRIANGLES, 0, 3);
    /* clang-format off */
    EXPECT_FEEDBACK(GL_LINE_RESET_TOKEN, 32, 32, 48, 32,
                    GL_LINE_TOKEN, 48, 32, 48, 48,
                    GL_LINE_RESET_TOKEN, 48, 48, 32, 32,
                    GL_POLYGON_TOKEN, 3, 32, 32, 48, 32, 48, 48);
    /* clang-format on */
}

COMPATIBILITY_GL_TEST(feedback_reports_what_a_geometry_shader_emits)
{
    bind_resources();
    use_geometry_program(COMPATIBLE(void main() { gl_Position = gl_Vertex; }), COMPATIBLE(
        layout(points) in;
        layout(line_strip, max_vertices = 3) out;
        uniform sampler2D image;
        layout(std140) uniform Block { vec4 shift; };
        void main() {
            for (int i = 0; i < 3; i++) {
                gl_Position = gl_in[0].gl_Position + shift * i * texelFetch(image, ivec2(0), 0);
                EmitVertex();
            }
        }), COMPATIBLE(void main() { gl_FragColor = vec4(1); }), NULL);
    begin_feedback(GL_2D);
    glBegin(GL_POINTS);
    glVertex2f(0, 0.5f);
    glEnd();
    EXPECT_FEEDBACK(GL_LINE_RESET_TOKEN, 32, 48, 40, 48, GL_LINE_TOKEN, 40, 48, 48, 48);
}

COMPATIBILITY_GL_TEST(feedback_reports_an_indirect_draw)
{
    make_buffer(GL_ARRAY_BUFFER, (float[]){0, 0, 0.5f, -0.5f}, sizeof(float[4]));
    glVertexPointer(2, GL_FLOAT, 0, NULL);
    glEnableClientState(GL_VERTEX_ARRAY);
    make_buffer(GL_DRAW_INDIRECT_BUFFER, (uint32_t[]){1, 2, 1, 0}, sizeof(uint32_t[4]));
    begin_feedback(GL_2D);
    glDrawArraysIndirect(GL_POINTS, NULL);
    EXPECT_FEEDBACK(GL_POINT_TOKEN, 48, 16, GL_POINT_TOKEN, 48, 16);
}
