/* The demo's GL objects and its frame. */
#include "scene.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "materials.h"

#define ORBIT_RADIUS 62.0f
#define ORBIT_HEIGHT 47.0f
#define ORBIT_RADIANS_PER_S 0.08f

static const float sky[3] = {0.66f, 0.80f, 0.96f};

static const char vertex_source[] =
    "#version 300 es\n"
    "layout(location = 0) in vec4 place;   // x, y, z, light\n"
    "layout(location = 1) in vec3 surface; // u, v, layer\n"
    "uniform vec3 eye;\n"
    "uniform mat3 heading;\n"
    "uniform float aspect;\n"
    "out vec3 texel;\n"
    "out vec2 light_and_range;\n"
    "const float near = 0.5, far = 300.0, focal = 1.6;\n"
    "void main() {\n"
    "    vec3 p = heading * (place.xyz - eye);\n"
    "    float z = (p.z * (far + near) + 2.0 * far * near) / (near - far);\n"
    "    gl_Position = vec4(p.x * focal / aspect, p.y * focal, z, -p.z);\n"
    "    texel = surface;\n"
    "    light_and_range = vec2(place.w / 255.0, length(p));\n"
    "}\n";

static const char fragment_source[] =
    "#version 300 es\n"
    "precision highp float;\n"
    "uniform highp sampler2DArray blocks;\n"
    "uniform vec3 sky;\n"
    "in vec3 texel;\n"
    "in vec2 light_and_range;\n"
    "out vec4 colour;\n"
    "void main() {\n"
    "    vec4 block = texture(blocks, texel);\n"
    "    float fog = smoothstep(45.0, 135.0, light_and_range.y);\n"
    "    colour = vec4(mix(block.rgb * light_and_range.x, sky, fog), block.a);\n"
    "}\n";

static void attach_shader(GLuint program, GLenum type, const char *source)
{
    GLuint shader = glCreateShader(type);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static bool use_program(struct scene *scene)
{
    GLuint program = glCreateProgram();
    GLint linked = GL_FALSE;
    attach_shader(program, GL_VERTEX_SHADER, vertex_source);
    attach_shader(program, GL_FRAGMENT_SHADER, fragment_source);
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[1024] = "";
        glGetProgramInfoLog(program, sizeof(log), NULL, log);
        fprintf(stderr, "quince-demo: cannot link the shaders: %s\n", log);
        return false;
    }

    glUseProgram(program);
    glUniform3fv(glGetUniformLocation(program, "sky"), 1, sky);
    scene->eye_location = glGetUniformLocation(program, "eye");
    scene->heading_location = glGetUniformLocation(program, "heading");
    scene->aspect_location = glGetUniformLocation(program, "aspect");
    return true;
}

static const GLuint quad_indices[] = {0, 1, 2, 0, 2, 3};
#define QUAD_INDICES (sizeof(quad_indices) / sizeof(quad_indices[0]))

static bool upload_mesh(const struct world_mesh *mesh)
{
    GLuint *indices = calloc(mesh->quad_count, sizeof(quad_indices)), buffers[2];
    if (!indices)
        return false;
    for (size_t i = 0; i < mesh->quad_count * QUAD_INDICES; i++)
        indices[i] = i / QUAD_INDICES * 4 + quad_indices[i % QUAD_INDICES];

    glGenBuffers(2, buffers);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, mesh->quad_count * sizeof(quad_indices), indices,
                 GL_STATIC_DRAW);
    free(indices);

    glBindBuffer(GL_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ARRAY_BUFFER, mesh->quad_count * 4 * sizeof(struct vertex), mesh->vertices,
                 GL_STATIC_DRAW);
    glVertexAttribPointer(0, 4, GL_UNSIGNED_BYTE, GL_FALSE, sizeof(struct vertex), NULL);
    glVertexAttribPointer(1, 3, GL_UNSIGNED_BYTE, GL_FALSE, sizeof(struct vertex),
                          (const void *)offsetof(struct vertex, u));
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(1);
    return true;
}

bool scene_create(struct scene *scene)
{
    bool built = world_build(&scene->mesh) && upload_mesh(&scene->mesh);
    free(scene->mesh.vertices);
    scene->mesh.vertices = NULL;
    if (!built) {
        fputs("quince-demo: out of memory\n", stderr);
        return false;
    }

    materials_upload();
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_CULL_FACE);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    glClearColor(sky[0], sky[1], sky[2], 1);
    return use_program(scene);
}

/* The camera looks at the middle of the world, and a little down. */
static void place_camera(const struct scene *scene, float time_s)
{
    const float angle = 0.7f + ORBIT_RADIANS_PER_S * time_s, tilt = 0.42f;
    const float s = sinf(angle), c = cosf(angle), st = sinf(tilt), ct = cosf(tilt);
    const float right_up_back[3][3] = {{c, 0, -s}, {-s * st, ct, -c * st}, {s * ct, st, c * ct}};

    glUniform3f(scene->eye_location, WORLD_SIDE / 2.0f + ORBIT_RADIUS * s, ORBIT_HEIGHT,
                WORLD_SIDE / 2.0f + ORBIT_RADIUS * c);
    glUniformMatrix3fv(scene->heading_location, 1, GL_TRUE, right_up_back[0]);
}

static void draw_chunks(const struct quad_range *ranges)
{
    for (const struct quad_range *range = ranges; range < ranges + CHUNK_COUNT; range++) {
        if (range->count) {
            glDrawElements(GL_TRIANGLES, range->count * QUAD_INDICES, GL_UNSIGNED_INT,
                           (const void *)(range->first * sizeof(quad_indices)));
        }
    }
}

void scene_draw(const struct scene *scene, float time_s, int width_px, int height_px)
{
    glViewport(0, 0, width_px, height_px);
    glUniform1f(scene->aspect_location, (float)width_px / height_px);
    place_camera(scene, time_s);

    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glDisable(GL_BLEND);
    draw_chunks(scene->mesh.solid);
    glEnable(GL_BLEND);
    draw_chunks(scene->mesh.water);
}
