/*
 * What the OpenGL tests share: a fresh context each, objects and drawing.
 *
 * A test starts with a new context and a bound RGBA8 framebuffer of SIZE x SIZE pixels, without
 * depth, cleared to zero. It fails if it leaves a GL error.
 */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/gl.h>
#include <GLES3/gl31.h>

#include "support/scenes.h"

/* Shader source without quotation marks. */
#define GLSL(...) "#version 300 es\nprecision highp float; precision highp int;\n" #__VA_ARGS__
#define GLSL310(...) "#version 310 es\nprecision highp float; precision highp int;\n" #__VA_ARGS__
#define GLSL330(...) "#version 330\n" #__VA_ARGS__
#define GLSL460(...) "#version 460\n" #__VA_ARGS__

/* A function that libOpenGL does not export: EXTENSION(its type, its name)(...). */
#define EXTENSION(type, name) ((type)eglGetProcAddress(#name))

/* The context is the newest that the driver offers. All three accept GLSL ES 3.00. */
enum test_api {
    API_ES,
    API_CORE, /* with a vertex array bound */
    API_COMPATIBILITY,
};

/* Defines a test: GL_TEST(what_it_shows) { ... }. */
#define GL_TEST(name) REGISTERED_TEST(name, TEST_LIGHT, API_ES)
#define CORE_GL_TEST(name) REGISTERED_TEST(name, TEST_LIGHT, API_CORE)
#define COMPATIBILITY_GL_TEST(name) REGISTERED_TEST(name, TEST_LIGHT, API_COMPATIBILITY)
#define HEAVY_GL_TEST(name) REGISTERED_TEST(name, TEST_HEAVY, API_ES)
#define FAULTING_TEST(name) REGISTERED_TEST(name, TEST_FAULTING, API_ES)

/* A context that shares objects with the current one, and a way to use it on any thread. */
EGLContext create_shared_context(void);
EGLContext create_robust_context(void); /* shares nothing */
bool make_current(EGLContext context);
void destroy_context(EGLContext context);

/* ---- Objects; each is left bound ---- */

/* Links and uses a program. A NULL vertex shader passes `position`, attribute 0, through, and
 * gives `uv`, which runs from 0 to 1 across the viewport. */
GLuint use_program(const char *vertex_source, const char *fragment_source);
GLuint use_compute_program(const char *source);
/* A fragment shader of GLSL ES 3.10, after the same vertex shader. */
GLuint use_es31_program(const char *fragment_source);
/* A program, not yet linked. */
GLuint attach_shaders(const char *vertex_source, const char *fragment_source);
void link_and_use(GLuint program);
/* Programs that draw the colour of set_colour, and the texture of unit 0. */
GLuint use_colour_program(void);
GLuint use_texture_program(void);
/* Draws the first element of attribute 1, which it enables. */
GLuint use_attribute_program(void);
/* Sets the current program's `colour`. */
void set_colour(uint32_t colour);
GLint uniform(const char *name);

GLuint make_vertex_array(void);
GLuint make_buffer(GLenum target, const void *data, size_t size_B);
/* Bound at that index. Without `data` it holds zeros. */
GLuint make_indexed_buffer(GLenum target, GLuint index, const void *data, size_t size_B);
/* Nearest filtering. `pixels`, which may be NULL, are for GL_RGBA8. */
GLuint make_texture(GLenum format, int levels, int width, int height, const uint32_t *pixels);
/* Of renderbuffers, with a viewport to match. Either format may be GL_NONE. */
GLuint make_framebuffer(int width, int height, int samples, GLenum colour, GLenum depth_stencil);
GLuint make_texture_framebuffer(GLuint texture, int level);

/* ---- Drawing ---- */

void clear_to(uint32_t colour);
/* A rectangle in pixels of the viewport, through attribute 0, at depth z from -1 to 1. */
void draw_rectangle(int x, int y, int width, int height, float z);
void fill_viewport(void);
/* Resolves the bound framebuffer into a new one of RGBA8, which it binds. */
void resolve(int width, int height);

/* ---- Checking ---- */

/* Binds the buffer to GL_COPY_READ_BUFFER, and reads its first words. */
void read_words(GLuint buffer, uint32_t *words, size_t count);
