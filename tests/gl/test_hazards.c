/* Draws that have been recorded on silicon, and those that it cannot be trusted with as they are:
 * fans, indices and fetches outside their range, and primitives near the guard band. */
#include <string.h>

#include "harness.h"

static void draw_line(float x0, float y0, float x1, float y1)
{
    const float ends[] = {x0 / 4 - 1, y0 / 4 - 1, x1 / 4 - 1, y1 / 4 - 1};
    make_vertex_array();
    make_buffer(GL_ARRAY_BUFFER, ends, sizeof(ends));
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_LINES, 0, 2);
}

static uint32_t recorded_lines(int x, int y)
{
    return (x == 4 && y <= 6) || (y == 4 && x >= 1 && x <= 6) ? GREEN : BLANK;
}

GL_TEST(lines_light_the_recorded_pixels)
{
    glViewport(0, 0, 8, 8);
    use_colour_program();
    set_colour(GREEN);
    draw_line(4.5f, 1, 4.5f, 7);
    draw_line(1, 4.5f, 7, 4.5f);
    expect_picture(8, 8, recorded_lines, 0);
}

/* Each level of the cube holds its own number. The shader gives the LOD in steps of 1/64. */
GL_TEST(cube_gradients_give_the_recorded_lods)
{
    enum {
        FACE_PX = 256,
        LEVELS = 9
    };
    static const float d[] = {0.001f, 0.01f, 0.05f};
    static const struct {
        float direction[3], lods[3];
    } records[] = {
        {{1, 0, 0}, {0, 0.3515625f, 2.67578125f}},
        {{1, 0.9f, 0}, {0, 0.78125f, 3.09765625f}},
        {{1, 1, 0}, {0, 0.85546875f, 3.16796875f}},
        {{1, 1, 1}, {0, 1.140625f, 3.46484375f}},
    };
    static uint8_t texels[FACE_PX * FACE_PX];
    GLuint cube;
    glGenTextures(1, &cube);
    glBindTexture(GL_TEXTURE_CUBE_MAP, cube);
    glTexStorage2D(GL_TEXTURE_CUBE_MAP, LEVELS, GL_R8, FACE_PX, FACE_PX);
    glTexParameteri(GL_TEXTURE_CUBE_MAP, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    for (int level = 0; level < LEVELS; level++) {
        memset(texels, level, sizeof(texels));
        for (int face = 0; face < 6; face++)
            glTexSubImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, level, 0, 0, FACE_PX >> level,
                            FACE_PX >> level, GL_RED, GL_UNSIGNED_BYTE, texels);
    }
    use_program(NULL, GLSL(
        uniform highp samplerCube cube;
        uniform vec3 direction;
        uniform float d;
        out vec4 result;
        void main() {
            float lod = textureGrad(cube, normalize(direction), vec3(0, d, 0), vec3(0, 0, d)).r;
            uint steps = uint(round(lod * 255.0 * 256.0));
            result = vec4(steps & 255u, steps >> 8, 0, 0) / 255.0;
        }));
    for (int i = 0; i < 12; i++) {
        uint32_t steps;
        glUniform3fv(uniform("direction"), 1, records[i / 3].direction);
        glUniform1f(uniform("d"), d[i % 3]);
        draw_rectangle(0, 0, 1, 1, 0);
        read_pixels(0, 0, 1, 1, &steps);
        assert_float_equal((float)steps / 256, records[i / 3].lods[i % 3], 1.001f / 64);
    }
}

/* Column x fetches from place x - 1 along one axis, of which there are 2. */
static void expect_zeros_outside(GLenum format, uint32_t outside)
{
    uint32_t white[4 * 4 * 2];
    GLuint texture;
    memset(white, UINT8_MAX, sizeof(white));
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, format, 4, 4, 2);
    for (int level = 0; level < 2; level++)
        glTexSubImage3D(GL_TEXTURE_2D_ARRAY, level, 0, 0, 0, 4 >> level, 4 >> level, 2,
                        format == GL_RGB8 ? GL_RGB : GL_RGBA, GL_UNSIGNED_BYTE, white);
    use_program(NULL, GLSL(
        uniform highp sampler2DArray image;
        out vec4 result;
        void main() {
            ivec4 place = ivec4(1);
            place[int(gl_FragCoord.y) & 3] = int(gl_FragCoord.x) - 1;
            result = texelFetch(image, place.xyz, place.w);
        }));
    fill_viewport();
    expect_rectangle(0, 0, 1, 4, outside);
    expect_rectangle(1, 0, 2, 4, WHITE);
    expect_rectangle(3, 0, SIZE - 3, 4, outside);
}

GL_TEST(a_fetch_outside_its_view_gives_zeros)
{
    expect_zeros_outside(GL_RGBA8, BLANK);
    expect_zeros_outside(GL_RGB8, BLACK);
}

/* Vertex v lies on a spiral, and has a colour of its own. The hub, vertex 0, is clipped. */
static void use_spiral_program(void)
{
    make_vertex_array();
    use_program(GLSL330(
        flat out vec4 colour;
        void main() {
            float v = float(gl_VertexID);
            gl_Position = vec4(v / 80.0 * vec2(cos(v / 3.0), sin(v / 3.0)), v == 0.0 ? -2 : 0, 1);
            colour = vec4(v, 3 * gl_InstanceID, 1, 1) / 255.0;
        }), GLSL330(
        flat in vec4 colour;
        out vec4 result;
        void main() { result = colour + vec4(0, 0, gl_PrimitiveID, 0) / 255.0; }));
}

static void take_picture(uint32_t picture[SIZE * SIZE])
{
    read_pixels(0, 0, SIZE, SIZE, picture);
    clear_to(BLANK);
}

static void expect_picture_of(GLenum mode, const uint32_t *indices, int count)
{
    static uint32_t found[SIZE * SIZE], expected[SIZE * SIZE], blank[SIZE * SIZE];
    take_picture(found);
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, count * sizeof(*indices));
    glDrawElementsInstanced(mode, count, GL_UNSIGNED_INT, NULL, 2);
    take_picture(expected);
    assert_memory_not_equal(expected, blank, sizeof(blank));
    assert_memory_equal(found, expected, sizeof(found));
}

#define FAN_INDICES 100
#define RESTART 255

static void expect_list_of_fan(const uint8_t *fan, bool first_provokes)
{
    uint32_t list[3 * FAN_INDICES], *next = list;
    for (int hub = 0, i = 0; i < FAN_INDICES; i++) {
        hub = fan[i] == RESTART ? i + 1 : hub;
        for (int corner = 0; corner < 3 && i >= hub + 2; corner++)
            *next++ = fan[(const int[]){hub, i - 1, i}[(corner + first_provokes) % 3]];
    }
    expect_picture_of(GL_TRIANGLES, list, (int)(next - list));
}

CORE_GL_TEST(a_flat_fan_draws_as_its_list_does)
{
    uint8_t bytes[1 + FAN_INDICES], *fan = bytes + 1;
    use_spiral_program();
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    for (int first = 0; first < 2; first++) {
        glProvokingVertex(first ? GL_FIRST_VERTEX_CONVENTION : GL_LAST_VERTEX_CONVENTION);
        for (int i = 0; i < FAN_INDICES; i++)
            fan[i] = i;
        glDrawArraysInstanced(GL_TRIANGLE_FAN, 0, FAN_INDICES, 2);
        expect_list_of_fan(fan, first);

        fan[5] = fan[7] = fan[31] = fan[64] = fan[98] = bytes[0] = RESTART;
        make_buffer(GL_ELEMENT_ARRAY_BUFFER, bytes, sizeof(bytes));
        glDrawElementsInstanced(GL_TRIANGLE_FAN, FAN_INDICES, GL_UNSIGNED_BYTE, (void *)1, 2);
        expect_list_of_fan(fan, first);

        make_buffer(GL_ELEMENT_ARRAY_BUFFER, bytes, sizeof(bytes));
        make_buffer(GL_DRAW_INDIRECT_BUFFER, (GLuint[]){FAN_INDICES, 2, 1, 0, 0}, 20);
        glDrawElementsIndirect(GL_TRIANGLE_FAN, GL_UNSIGNED_BYTE, NULL);
        expect_list_of_fan(fan, first);
    }
}

/* The buffer ends in the middle of a word, and of a primitive. */
CORE_GL_TEST(indices_past_the_end_read_as_zero)
{
    static const GLenum modes[] = {GL_TRIANGLES, GL_TRIANGLE_STRIP, GL_TRIANGLE_FAN, GL_LINE_LOOP};
    static const uint16_t indices[] = {9, 9, 70, 40, 55, 60, 75};
    static const uint32_t padded[9] = {70, 40, 55, 60, 75};
    use_spiral_program();
    for (int i = 0; i < 8; i++) {
        make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(indices));
        make_buffer(GL_DRAW_INDIRECT_BUFFER, (GLuint[]){9, 2, 2, 0, 0}, 20);
        if (i % 2)
            glDrawElementsIndirect(modes[i / 2], GL_UNSIGNED_SHORT, NULL);
        else
            glDrawElementsInstanced(modes[i / 2], 9, GL_UNSIGNED_SHORT, (void *)4, 2);
        expect_picture_of(modes[i / 2], padded, 9);
    }
}

/* The viewport is 8 pixels wide, so a guard band of 1.5 w ends 2 pixels outside it. */
GL_TEST(primitives_that_leave_a_small_viewport_fill_it_and_no_more)
{
    glViewport(8, 8, 8, 8);
    use_colour_program();
    set_colour(RED);
    draw_rectangle(-100, -100, 300, 300, 0);
    set_colour(GREEN);
    glLineWidth(4);
    draw_line(-100, 2, 100, 2);
    expect_rectangle(8, 8, 8, 4, GREEN);
    expect_rectangle(8, 12, 8, 4, RED);
    expect_rectangle(0, 0, SIZE, 8, BLANK);
    expect_rectangle(16, 0, SIZE - 16, SIZE, BLANK);
}
