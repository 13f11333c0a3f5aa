/* The versions that EGL offers, and the limits that the driver only just meets. */
#include "geometry.h"

#include <string.h>

static void expect_start(GLenum name, const char *expected)
{
    const char *text = (const char *)glGetString(name);
    if (strncmp(text, expected, strlen(expected)) != 0)
        fail_msg("'%s' does not start with '%s'", text, expected);
}

GL_TEST(the_version_of_opengl_es)
{
    expect_start(GL_VERSION, "OpenGL ES 3.2 ");
    expect_start(GL_SHADING_LANGUAGE_VERSION, "OpenGL ES GLSL ES 3.20");
}

CORE_GL_TEST(the_version_of_the_core_profile)
{
    expect_start(GL_VERSION, "4.6 (Core Profile)");
    expect_start(GL_SHADING_LANGUAGE_VERSION, "4.60");
}

COMPATIBILITY_GL_TEST(the_version_of_the_compatibility_profile)
{
    expect_start(GL_VERSION, "4.6 (Compatibility Profile)");
    expect_start(GL_SHADING_LANGUAGE_VERSION, "4.60");
}

/* Each of the vectors differs from all others, and none is known before the draw. */
#define FILL_VECTORS "for (int i = 0; i < v.length(); i++) v[i] = ivec4(0, 1, 2, 3) + 4 * i + seed;"
#define CHECK_VECTORS(count)                                                                       \
    "#version 330\n"                                                                               \
    "flat in ivec4 v[" #count "];"                                                                 \
    "out vec4 result;"                                                                             \
    "void main() {"                                                                                \
    "    int i = int(gl_FragCoord.x) % v.length();"                                                \
    "    result = vec4(0, v[i] == ivec4(0, 1, 2, 3) + 4 * i, 0, 1);"                               \
    "}"

CORE_GL_TEST(a_geometry_shader_passes_128_components_with_its_position)
{
    use_geometry_program(
        GLSL330(
        layout(location = 0) in vec4 position;
        void main() { gl_Position = position; }),
                "#version 330\n"
                "layout(triangles) in;"
                "layout(triangle_strip, max_vertices = 3) out;"
                "flat out ivec4 v[31];"
                "void main() {"
                "    for (int corner = 0; corner < 3; corner++) {"
                "        gl_Position = gl_in[corner].gl_Position;"
                "        int seed = int(gl_Position.z);" FILL_VECTORS "        EmitVertex();"
                "    }"
                "}",
                CHECK_VECTORS(31), NULL);
    fill_viewport();
    expect_all(GREEN);
}

CORE_GL_TEST(more_varyings_than_the_gpu_has_do_not_link)
{
    GLuint program = attach_shaders("#version 330\n"
                                    "in int seed;"
                                    "flat out ivec4 v[32];"
                                    "void main() { gl_Position = vec4(0);" FILL_VECTORS "}",
                                    CHECK_VECTORS(32));
    char log[256];
    GLint linked = 1;
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof(log), NULL, log);
    assert_false(linked);
    assert_non_null(strstr(log, "the limit is 128"));
}
