/* The versions that EGL offers, and the limits that the driver only just meets. */
#include "harness.h"

#include <string.h>

static void expect_start(GLenum name, const char *expected)
{
    const char *text = (const char *)glGetString(name);
    if (strncmp(text, expected, strlen(expected)) != 0)
        fail_msg("'%s' does not start with '%s'", text, expected);
}

GL_TEST(the_version_of_opengl_es)
{
    expect_start(GL_VERSION, "OpenGL ES 3.1 ");
    expect_start(GL_SHADING_LANGUAGE_VERSION, "OpenGL ES GLSL ES 3.10");
}

CORE_GL_TEST(the_version_of_the_core_profile)
{
    expect_start(GL_VERSION, "3.3 (Core Profile)");
    expect_start(GL_SHADING_LANGUAGE_VERSION, "3.30");
}

COMPATIBILITY_GL_TEST(the_version_of_the_compatibility_profile)
{
    expect_start(GL_VERSION, "3.3 (Compatibility Profile)");
    expect_start(GL_SHADING_LANGUAGE_VERSION, "3.30");
}
