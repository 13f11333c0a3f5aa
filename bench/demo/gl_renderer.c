/* Draws the scene with OpenGL ES 3.0. */
#include <GLES3/gl3.h>
#include <stdio.h>

#include "glsl_sources.h"
#include "renderer.h"
#include "surface.h"

#define VERSION "#version 300 es\n"

static const struct scene *scene;
static struct surface *surface;
static GLint eye_location, heading_location, aspect_location;

static void attach_shader(GLuint program, GLenum type, const char *source)
{
    GLuint shader = glCreateShader(type);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static bool use_program(void)
{
    GLuint program = glCreateProgram();
    GLint linked = GL_FALSE;
    attach_shader(program, GL_VERTEX_SHADER, VERSION BLOCKS_VERT);
    attach_shader(program, GL_FRAGMENT_SHADER, VERSION BLOCKS_FRAG);
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[1024] = "";
        glGetProgramInfoLog(program, sizeof(log), NULL, log);
        fprintf(stderr, "quince-demo: cannot link the shaders: %s\n", log);
        return false;
    }

    glUseProgram(program);
    glUniform3fv(glGetUniformLocation(program, "sky"), 1, scene->sky);
    eye_location = glGetUniformLocation(program, "eye");
    heading_location = glGetUniformLocation(program, "heading");
    aspect_location = glGetUniformLocation(program, "aspect");
    return true;
}

static void upload_mesh(void)
{
    GLuint buffers[2];
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, scene->indices_B, scene->indices, GL_STATIC_DRAW);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ARRAY_BUFFER, scene->vertices_B, scene->mesh.vertices, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 4, GL_UNSIGNED_BYTE, GL_FALSE, sizeof(struct vertex), NULL);
    glVertexAttribPointer(1, 3, GL_UNSIGNED_BYTE, GL_FALSE, sizeof(struct vertex),
                          (const void *)offsetof(struct vertex, u));
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(1);
}

static void upload_materials(void)
{
    const GLenum target = GL_TEXTURE_2D_ARRAY;
    const GLsizei side_px = MATERIAL_SIDE_PX;
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    glTexStorage3D(target, MATERIAL_LEVELS, GL_RGBA8, side_px, side_px, MATERIAL_COUNT);
    glTexSubImage3D(target, 0, 0, 0, 0, side_px, side_px, MATERIAL_COUNT, GL_RGBA, GL_UNSIGNED_BYTE,
                    scene->materials.rgba);
    glGenerateMipmap(target);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glTexParameteri(target, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(target, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
}

static const char *open_gl(const struct scene *shown, bool in_window, int width_px, int height_px)
{
    scene = shown;
    surface = surface_open(in_window, width_px, height_px);
    if (!surface)
        return NULL;

    upload_mesh();
    upload_materials();
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_CULL_FACE);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    glClearColor(scene->sky[0], scene->sky[1], scene->sky[2], 1);
    if (use_program())
        return (const char *)glGetString(GL_RENDERER);
    surface_close(surface);
    return NULL;
}

static void draw_chunks(const struct quad_range *ranges)
{
    for (const struct quad_range *range = ranges; range < ranges + CHUNK_COUNT; range++) {
        if (range->count) {
            glDrawElements(GL_TRIANGLES, range->count * QUAD_INDICES, GL_UNSIGNED_INT,
                           (const void *)(range->first * QUAD_INDICES * sizeof(GLuint)));
        }
    }
}

static void draw(const struct camera *camera)
{
    int width_px, height_px;
    surface_size(surface, &width_px, &height_px);
    glViewport(0, 0, width_px, height_px);
    glUniform1f(aspect_location, (float)width_px / height_px);
    glUniform3fv(eye_location, 1, camera->eye);
    glUniformMatrix3fv(heading_location, 1, GL_TRUE, camera->heading[0]);

    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glDisable(GL_BLEND);
    draw_chunks(scene->mesh.solid);
    glEnable(GL_BLEND);
    draw_chunks(scene->mesh.water);
}

static bool save(const char *path)
{
    return surface_save(surface, path);
}

static bool present(void)
{
    return surface_present(surface);
}

static bool close_gl(void)
{
    const GLenum error = glGetError();
    if (error)
        fprintf(stderr, "quince-demo: GL error %#x\n", error);
    surface_close(surface);
    return !error;
}

const struct renderer gl_renderer = {open_gl, draw, save, present, glFinish, close_gl};
