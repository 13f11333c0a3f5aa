/* Geometry shaders. */
#include "geometry.h"

static void attach(GLuint program, GLenum stage, const char *source)
{
    if (!source)
        return;
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

GLuint use_stages(struct stages stages)
{
    GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, stages.vertex);
    attach(program, GL_TESS_CONTROL_SHADER, stages.control);
    attach(program, GL_TESS_EVALUATION_SHADER, stages.evaluation);
    attach(program, GL_GEOMETRY_SHADER, stages.geometry);
    attach(program, GL_FRAGMENT_SHADER, stages.fragment);
    if (stages.xfb_output)
        glTransformFeedbackVaryings(program, 1, &stages.xfb_output, GL_INTERLEAVED_ATTRIBS);
    link_and_use(program);
    return program;
}

GLuint use_geometry_program(const char *vertex_source, const char *geometry_source,
                            const char *fragment_source, const char *xfb_output)
{
    return use_stages(
        (struct stages){vertex_source, NULL, NULL, geometry_source, fragment_source, xfb_output});
}

struct xfb begin_xfb(GLenum mode, size_t words)
{
    struct xfb xfb = {
        .buffer = make_indexed_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, 0, NULL, words * sizeof(int))};
    glGenQueries(1, &xfb.generated);
    glGenQueries(1, &xfb.written);
    glBeginQuery(GL_PRIMITIVES_GENERATED, xfb.generated);
    glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, xfb.written);
    glBeginTransformFeedback(mode);
    return xfb;
}

static void finish_query(GLenum target, GLuint *query)
{
    const GLuint name = *query;
    glEndQuery(target);
    glGetQueryObjectuiv(name, GL_QUERY_RESULT, query);
    glDeleteQueries(1, &name);
}

void end_xfb(struct xfb *xfb)
{
    glEndTransformFeedback();
    finish_query(GL_PRIMITIVES_GENERATED, &xfb->generated);
    finish_query(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, &xfb->written);
}

static const char numbers[] =
    GLSL330(
    flat out int number;
    void main() { number = gl_VertexID + 100 * gl_InstanceID; });

static const char colours[] = GLSL330(
    flat in vec4 shade;
    out vec4 result;
    void main() { result = shade; });

/* Vertex n becomes column n of the picture, eight pixels wide. */
#define COLUMNS(declarations, at_each_corner)                                                      \
    "#version 330\nlayout(points) in; layout(triangle_strip, max_vertices = 4) out;\n"             \
    "flat in int number[]; flat out vec4 shade;\n" #declarations                                   \
    "\nvoid main() { for (int i = 0; i < 4; i++) {\n"                                              \
    "    gl_Position = vec4(float(number[0] + i % 2) / 4.0 - 1.0, i / 2 * 2 - 1, 0, 1);\n"         \
    "    " #at_each_corner "; EmitVertex(); } }"

static const char coloured_columns[] = COLUMNS(uniform vec4 colour;, shade = colour);

static uint32_t three_columns(int x, int y)
{
    (void)y;
    return (uint32_t[]){BLUE, RED, RED, BLUE, BLUE, GREEN, BLUE, WHITE}[x / 8];
}

CORE_GL_TEST(geometry_draws_keep_their_order_among_plain_ones)
{
    const GLuint plain = use_colour_program();
    set_colour(BLUE);
    fill_viewport();
    use_geometry_program(numbers, coloured_columns, colours, NULL);
    set_colour(RED);
    glDrawArrays(GL_POINTS, 1, 7);
    set_colour(GREEN);
    glDrawArrays(GL_POINTS, 5, 1);
    set_colour(WHITE);
    glDrawArrays(GL_POINTS, 7, 1);
    glUseProgram(plain);
    draw_rectangle(24, 0, 16, SIZE, 0);
    draw_rectangle(48, 0, 8, SIZE, 0);
    expect_picture(SIZE, SIZE, three_columns, 0);
}

CORE_GL_TEST(a_geometry_shader_samples_and_reads_a_block)
{
    make_texture(GL_RGBA8, 1, 8, 1, (uint32_t[]){WHITE, BLUE, GREEN, BLUE, BLUE, RED, RED, BLUE});
    make_indexed_buffer(GL_UNIFORM_BUFFER, 0, (int32_t[]){7, 0, 0, 0}, sizeof(int32_t[4]));
    use_geometry_program(numbers,
                         COLUMNS(
                             uniform sampler2D image; uniform Block { int last; };
                             , (shade = texelFetch(image, ivec2(last - number[0], 0), 0))),
                         colours, NULL);
    glDrawArrays(GL_POINTS, 0, 8);
    expect_picture(SIZE, SIZE, three_columns, 0);
}

static uint32_t tripled_ids(int x, int y)
{
    (void)y;
    return x < 16 ? BLANK : RGBA(3 * (x / 8 - 2) + 1, 0, 0, 255);
}

static const char id_colours[] =
    GLSL330(
    out vec4 result;
    void main() { result = vec4(float(gl_PrimitiveID) / 255.0, 0, 0, 1); });

CORE_GL_TEST(a_geometry_shader_sets_the_primitive_id)
{
    use_geometry_program(numbers, COLUMNS(, gl_PrimitiveID = 3 * gl_PrimitiveIDIn + 1), id_colours,
                         NULL);
    glDrawArrays(GL_POINTS, 2, 6);
    expect_picture(SIZE, SIZE, tripled_ids, 0);
}

static const char strip_of_columns[] =
    GLSL330(
    void main() { gl_Position = vec4(gl_VertexID / 2 - 1, gl_VertexID % 2 * 2 - 1, 0, 1); });

COMPATIBILITY_GL_TEST(a_quad_has_one_primitive_id)
{
    use_geometry_program(strip_of_columns, NULL, id_colours, NULL);
    glDrawArrays(GL_QUAD_STRIP, 0, 6);
    expect_rectangle(0, 0, SIZE / 2, SIZE, BLACK);
    expect_rectangle(SIZE / 2, 0, SIZE / 2, SIZE, RGBA(1, 0, 0, 255));
}

CORE_GL_TEST(adjacent_vertices_are_skipped_without_a_geometry_shader)
{
    static const uint8_t indices[] = {0, 5, 1, 5, 2, 5, 3, 5};
    use_geometry_program(strip_of_columns, NULL, id_colours, NULL);
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(indices));
    glDrawElements(GL_TRIANGLE_STRIP_ADJACENCY, sizeof(indices), GL_UNSIGNED_BYTE, NULL);
    expect_rectangle(0, 0, 8, 8, BLACK);
    expect_rectangle(SIZE / 2 - 8, SIZE - 8, 8, 8, RGBA(1, 0, 0, 255));
    expect_rectangle(SIZE / 2, 0, SIZE / 2, SIZE, BLANK);
}

CORE_GL_TEST(a_geometry_shader_clips)
{
    use_geometry_program(
        numbers,
        COLUMNS(out float gl_ClipDistance[2];
                , (shade = vec4(1), gl_ClipDistance[0] = -1.0, gl_ClipDistance[1] = gl_Position.y)),
        colours, NULL);
    glEnable(GL_CLIP_DISTANCE1);
    glDrawArrays(GL_POINTS, 0, 8);
    expect_rectangle(0, 0, SIZE, SIZE / 2, BLANK);
    expect_rectangle(0, SIZE / 2, SIZE, SIZE / 2, WHITE);
}

/* Neither shader has a uniform of its own, and the plane is enabled after the first draw. */
COMPATIBILITY_GL_TEST(user_planes_clip_the_last_stage)
{
    static const char *const geometry_sources[] = {NULL, GLSL330(
        layout(triangles) in;
        layout(triangle_strip, max_vertices = 3) out;
        void main() {
            for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); }
        })};
    glClipPlane(GL_CLIP_PLANE5, (GLdouble[]){0, 1, 0, 0});
    for (int i = 0; i < 2; i++) {
        use_geometry_program(strip_of_columns, geometry_sources[i],
                             GLSL330(out vec4 result; void main() { result = vec4(1); }), NULL);
        glDisable(GL_CLIP_PLANE5);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 6);
        expect_all(WHITE);
        clear_to(BLANK);
        glEnable(GL_CLIP_PLANE5);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 6);
        expect_rectangle(0, 0, SIZE, SIZE / 2, BLANK);
        expect_rectangle(0, SIZE / 2, SIZE, SIZE / 2, WHITE);
    }
}

CORE_GL_TEST(a_separate_geometry_shader_reads_by_location)
{
#define SEPARATE(...)                                                                              \
    &(const char *)                                                                                \
    {                                                                                              \
        "#version 330\n#extension GL_ARB_separate_shader_objects : require\n" #__VA_ARGS__         \
    }
    const GLuint vertex =
        glCreateShaderProgramv(GL_VERTEX_SHADER, 1,
                               SEPARATE(layout(location = 0) out vec4 unread;
                                        layout(location = 5) out vec4 colour; void main() {
                                            unread = vec4(1, 0, 0, 1);
                                            colour = vec4(0, 1, 0, 1);
                                        }));
    const GLuint geometry = glCreateShaderProgramv(
        GL_GEOMETRY_SHADER, 1,
        SEPARATE(
            layout(points) in; layout(triangle_strip, max_vertices = 3) out;
            layout(location = 5) in vec4 colour[]; layout(location = 1) out vec4 unread;
            layout(location = 3) out vec4 shade; out gl_PerVertex { vec4 gl_Position; };
            void main() {
                for (int i = 0; i < 3; i++) {
                    gl_Position = vec4(i % 2 * 4 - 1, i / 2 * 4 - 1, 0, 1);
                    unread = vec4(1);
                    shade = colour[0];
                    EmitVertex();
                }
            }));
    const GLuint fragment =
        glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1,
                               SEPARATE(layout(location = 3) in vec4 shade; out vec4 result;
                                        void main() { result = shade; }));
    GLuint pipeline;
    glGenProgramPipelines(1, &pipeline);
    glBindProgramPipeline(pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, vertex);
    glUseProgramStages(pipeline, GL_GEOMETRY_SHADER_BIT, geometry);
    glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT, fragment);
    glDrawArrays(GL_POINTS, 0, 1);
    expect_all(GREEN);
}

static uint32_t lower_and_upper_triangles(int x, int y)
{
    return RGBA(2 * (2 * x + 1) * 4 + (2 * y + 1) > 2 * SIZE ? 1 : 0, 0, 0, 255);
}

CORE_GL_TEST(emitted_strips_keep_their_winding_and_provoking_vertex)
{
    use_geometry_program(numbers, COLUMNS(, (shade = vec4(float(i) / 255.0, 0, 0, 1))), colours,
                         NULL);
    glEnable(GL_CULL_FACE);
    glDrawArrays(GL_POINTS, 0, 1);
    expect_rectangle(0, 0, 2, 8, RGBA(2, 0, 0, 255));
    expect_rectangle(6, SIZE - 8, 2, 8, RGBA(3, 0, 0, 255));
    glProvokingVertex(GL_FIRST_VERTEX_CONVENTION);
    glDrawArrays(GL_POINTS, 0, 1);
    expect_picture(8, SIZE, lower_and_upper_triangles, 0);
}

CORE_GL_TEST(a_geometry_shader_chooses_the_layer)
{
    static const uint32_t expected[] = {RED, GREEN, BLUE};
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_RGBA8, SIZE, SIZE, 3);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0);
    clear_to(BLANK);
    use_geometry_program(numbers,
                         COLUMNS(, (gl_Layer = number[0], shade = vec4(mat3(1)[number[0]], 1))),
                         colours, NULL);
    glDrawArrays(GL_POINTS, 0, 3);
    for (int layer = 0; layer < 3; layer++) {
        glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0, layer);
        for (int column = 0; column < 3; column++)
            expect_rectangle(8 * column, 0, 8, SIZE, column == layer ? expected[layer] : BLANK);
    }
}

/* Vertex n makes n % 7 vertices, of which five at most count, in strips of three. */
static const char varying_amounts[] = GLSL330(
    layout(points) in;
    layout(line_strip, max_vertices = 5) out;
    flat in int number[];
    flat out int value;
    void main() {
        for (int i = 0; i < number[0] % 7; i++) {
            value = 10 * number[0] + i;
            EmitVertex();
            if (i == 2)
                EndPrimitive();
        }
    });

CORE_GL_TEST(varying_amounts_of_output_stay_in_order)
{
    enum {
        POINTS = 1100,
        INSTANCES = 2,
        WORDS = 6 * POINTS * INSTANCES
    };
    static uint32_t expected[WORDS], actual[WORDS];
    size_t count = 0;
    for (int i = 0; i < POINTS * INSTANCES; i++) {
        const int number = i % POINTS + 100 * (i / POINTS);
        for (int end = 1; end < number % 7 && end < 5; end += end == 2 ? 2 : 1) {
            expected[count++] = 10 * number + end - 1;
            expected[count++] = 10 * number + end;
        }
    }
    use_geometry_program(numbers, varying_amounts, NULL, "value");
    glEnable(GL_RASTERIZER_DISCARD);
    struct xfb xfb = begin_xfb(GL_LINES, WORDS);
    glDrawArraysInstanced(GL_POINTS, 0, POINTS, INSTANCES);
    end_xfb(&xfb);
    read_words(xfb.buffer, actual, WORDS);
    assert_memory_equal(actual, expected, sizeof(expected));
    assert_int_equal(xfb.generated, count / 2);
    assert_int_equal(xfb.written, count / 2);
}

/* Only the GPU knows how many vertices the first pass makes. */
CORE_GL_TEST(xfb_vertices_are_drawn_without_a_read_back)
{
    GLuint feedback;
    glGenTransformFeedbacks(1, &feedback);
    glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, feedback);
    GLuint buffer = make_indexed_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, 0, NULL, sizeof(int[64]));
    use_geometry_program(numbers, GLSL330(
        layout(points) in;
        layout(points, max_vertices = 1) out;
        flat in int number[];
        flat out int value;
        void main() { if (number[0] > 3) { value = 11 - number[0]; EmitVertex(); } }),
        NULL, "value");
    glEnable(GL_RASTERIZER_DISCARD);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 6);
    glPauseTransformFeedback();
    glDrawArrays(GL_POINTS, 10, 1);
    glResumeTransformFeedback();
    glDrawArrays(GL_POINTS, 6, 2);
    glEndTransformFeedback();
    glDisable(GL_RASTERIZER_DISCARD);

    use_geometry_program(GLSL330(
        layout(location = 0) in int value;
        flat out int number;
        void main() { number = value; }), coloured_columns, colours, NULL);
    set_colour(GREEN);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glVertexAttribIPointer(0, 1, GL_INT, 0, NULL);
    glEnableVertexAttribArray(0);
    glDrawTransformFeedback(GL_POINTS, feedback);
    expect_rectangle(0, 0, SIZE / 2, SIZE, BLANK);
    expect_rectangle(SIZE / 2, 0, SIZE / 2, SIZE, GREEN);
}

/* Each point may make 256 vertices, but makes `amount`. */
static const char many_points[] = GLSL330(
    layout(points) in;
    layout(points, max_vertices = 256) out;
    uniform int amount;
    void main() {
        for (int i = 0; i < amount; i++) {
            gl_Position = vec4(9, 9, 0, 1);
            EmitVertex();
        }
    });

static GLuint count_generated(int points, int amount, int draws)
{
    GLuint query;
    glUniform1i(uniform("amount"), amount);
    glGenQueries(1, &query);
    glBeginQuery(GL_PRIMITIVES_GENERATED, query);
    for (int i = 0; i < draws; i++)
        glDrawArrays(GL_POINTS, 0, points);
    finish_query(GL_PRIMITIVES_GENERATED, &query);
    return query;
}

CORE_GL_TEST(a_draw_may_emit_far_less_than_it_could)
{
    use_geometry_program(numbers, many_points, NULL, NULL);
    glEnable(GL_RASTERIZER_DISCARD);
    assert_int_equal(count_generated(10, 256, 3), 3 * 2560);
    assert_int_equal(count_generated(60000, 1, 2), 2 * 60000);
}

REGISTERED_TEST(a_draw_may_emit_more_than_the_heap_holds, TEST_HEAVY, API_CORE)
{
    use_geometry_program(numbers, many_points, NULL, NULL);
    glEnable(GL_RASTERIZER_DISCARD);
    assert_int_equal(count_generated(60000, 256, 1), 60000 * 256);
}
