/* A cube map that is not seamless is filtered as six 2D textures are, wrap modes and all. */
#include <stdio.h>

#include "harness.h"

#define FACES 6
#define FACE_PX 8
#define LEVELS 4

/* The same noise in a cube on unit 0, and in an array on unit 1. */
static void make_textures(GLenum format, GLenum pixel_format)
{
    GLuint textures[2];
    uint32_t noise[FACES * FACE_PX * FACE_PX], seed = 1;

    glGenTextures(2, textures);
    glBindTexture(GL_TEXTURE_CUBE_MAP, textures[0]);
    glTexStorage2D(GL_TEXTURE_CUBE_MAP, LEVELS, format, FACE_PX, FACE_PX);
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D_ARRAY, textures[1]);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, LEVELS, format, FACE_PX, FACE_PX, FACES);
    for (int level = 0, size = FACE_PX; level < LEVELS; level++, size /= 2) {
        const GLenum type = pixel_format == GL_RGBA ? GL_UNSIGNED_BYTE : GL_UNSIGNED_INT;
        for (int i = 0; i < FACES * size * size; i++)
            noise[i] = seed = seed * 1664525 + 1013904223;
        glActiveTexture(GL_TEXTURE1);
        glTexSubImage3D(GL_TEXTURE_2D_ARRAY, level, 0, 0, 0, size, size, FACES, pixel_format, type,
                        noise);
        glActiveTexture(GL_TEXTURE0);
        for (int face = 0; face < FACES; face++)
            glTexSubImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, level, 0, 0, size, size,
                            pixel_format, type, &noise[(size_t)face * size * size]);
    }
}

static GLuint bind_sampler(void)
{
    static const float border[4] = {0.25f, 1, 0.5f, 0.75f};
    GLuint sampler;

    glGenSamplers(1, &sampler);
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glSamplerParameterfv(sampler, GL_TEXTURE_BORDER_COLOR, border);
    glBindSampler(0, sampler);
    glBindSampler(1, sampler);
    return sampler;
}

/* `difference` may use `direction` and `place`, which name the same spot of a face. */
static void expect_no_difference(GLuint sampler, const char *kind, const char *difference)
{
    static const GLenum wraps[] = {GL_REPEAT,          GL_CLAMP_TO_BORDER, GL_CLAMP,
                                   GL_MIRRORED_REPEAT, GL_CLAMP_TO_EDGE,   GL_CLAMP_TO_EDGE,
                                   GL_REPEAT};
    char source[1024];

    snprintf(source, sizeof(source),
             "#version 330\n"
             "uniform samplerCube%s cube; uniform sampler2DArray%s array; uniform int face;"
             "out vec4 c; void main() {"
             "    vec3 place = vec3(gl_FragCoord.xy / 64.0, face);"
             "    float s = 2.0 * place.x - 1.0, t = 2.0 * place.y - 1.0;"
             "    vec3 direction = 4.0 * vec3[](vec3(1, -t, -s), vec3(-1, -t, s), vec3(s, 1, t),"
             "        vec3(s, -1, -t), vec3(s, -t, 1), vec3(-s, -t, -1))[face];"
             "    c = abs(vec4(%s));"
             "}",
             kind, kind, difference);
    use_program(GLSL330(in vec4 position; void main() { gl_Position = position; }), source);
    glUniform1i(uniform("array"), 1);
    for (int face = 0; face < FACES; face++) {
        for (size_t i = 0; i + 1 < sizeof(wraps) / sizeof(wraps[0]); i++) {
            glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, (GLint)wraps[i]);
            glSamplerParameteri(sampler, GL_TEXTURE_WRAP_T, (GLint)wraps[i + 1]);
            glUniform1i(uniform("face"), face);
            clear_to(WHITE);
            fill_viewport();
            expect_all_near(BLANK, 4);
        }
    }
}

COMPATIBILITY_GL_TEST(a_cube_with_seams_heeds_its_wrap_modes)
{
    make_textures(GL_RGBA8, GL_RGBA);
    const GLuint sampler = bind_sampler();
    expect_no_difference(sampler, "", "texture(cube, direction) - texture(array, place)");
    expect_no_difference(sampler, "",
                         "texture(cube, direction, 4.25) - texture(array, place, 4.25)");
    expect_no_difference(sampler, "",
                         "textureLod(cube, direction, 1.5) - textureLod(array, place, 1.5)");
    expect_no_difference(sampler, "",
                         "textureGrad(cube, direction, 16.0 * dFdx(direction), dFdy(direction)) -"
                         "textureGrad(array, place, vec2(0.25, 0), vec2(0, 1.0 / 64.0))");
}

COMPATIBILITY_GL_TEST(a_shadow_cube_with_seams_heeds_its_wrap_modes)
{
    make_textures(GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT);
    const GLuint sampler = bind_sampler();
    glSamplerParameteri(sampler, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    expect_no_difference(sampler, "Shadow",
                         "texture(cube, vec4(direction, 0.5)) - texture(array, vec4(place, 0.5))");
}
