/* Features of OpenGL 4 and ES 3.2 that need work of the driver's own. */
#include "geometry.h"

#define CORNER "vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1 & 1);"

static const char whole_viewport[] =
    "#version 460\nvoid main() {" CORNER "gl_Position = vec4(2 * corner - 1, 0, 1); }";
static const char shaded[] =
    GLSL460(flat in vec4 shade; out vec4 result; void main() { result = shade; });

static void fill_with(const char *fragment_source)
{
    use_program(whole_viewport, fragment_source);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

CORE_GL_TEST(a_count_in_a_buffer_limits_draws_that_know_their_parameters)
{
    static const uint32_t records[] = {4, 1, 8, 5, 4, 1, 12, 6, 4, 1, 0, 7};
    use_program("#version 460\nflat out vec4 shade; void main() {" CORNER
                "gl_Position = vec4((corner.x + gl_DrawID) / 2 - 1, 2 * corner.y - 1, 0, 1);"
                "shade = vec4(gl_VertexID & ~3, gl_BaseInstance, gl_InstanceID, 255) / 255; }",
                shaded);
    make_buffer(GL_DRAW_INDIRECT_BUFFER, records, sizeof(records));
    make_buffer(GL_PARAMETER_BUFFER, (uint32_t[]){9, 2}, 2 * sizeof(uint32_t));
    ((PFNGLMULTIDRAWARRAYSINDIRECTCOUNTPROC)eglGetProcAddress("glMultiDrawArraysIndirectCount"))(
        GL_TRIANGLE_STRIP, NULL, sizeof(uint32_t), 3, 0);
    expect_rectangle(0, 0, 16, SIZE, RGBA(8, 5, 0, 255));
    expect_rectangle(16, 0, 16, SIZE, RGBA(12, 6, 0, 255));
    expect_rectangle(32, 0, 32, SIZE, BLANK);
}

static uint32_t two_viewports(int x, int y)
{
    return x < 16 && y < 16 ? RED : x >= 32 && y >= 40 ? GREEN : BLANK;
}

CORE_GL_TEST(each_viewport_has_its_own_place_and_scissor)
{
    use_stages((struct stages) {
        .vertex = whole_viewport,
        .geometry =
            GLSL460(layout(triangles, invocations = 2) in;
                    layout(triangle_strip, max_vertices = 3) out; flat out vec4 shade; void main() {
                        for (int i = 0; i < 3; i++) {
                            gl_Position = gl_in[i].gl_Position;
                            gl_ViewportIndex = 15 * gl_InvocationID;
                            shade = vec4(1 - gl_InvocationID, gl_InvocationID, 0, 1);
                            EmitVertex();
                        }
                    }),
        .fragment = shaded
    });
    glViewportIndexedf(0, 0, 0, 16, 16);
    glViewportIndexedf(15, 32, 32, 32, 32);
    glScissorIndexed(15, 0, 40, SIZE, SIZE);
    glEnablei(GL_SCISSOR_TEST, 15);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    expect_picture(SIZE, SIZE, two_viewports, 0);
}

CORE_GL_TEST(a_fragment_reads_the_layer_that_was_written_even_if_there_is_none)
{
    use_program("#version 460\n#extension GL_ARB_shader_viewport_layer_array : require\n"
                "void main() {" CORNER "gl_Position = vec4(2 * corner - 1, 0, 1); gl_Layer = -9; }",
                GLSL460(out vec4 result; void main() { result = vec4(0, gl_Layer == -9, 0, 1); }));
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    expect_all(GREEN);
}

CORE_GL_TEST(a_cull_distance_removes_whole_primitives_and_can_be_read)
{
    use_program("#version 460\nout float gl_CullDistance[2]; void main() {" CORNER
                "gl_Position = vec4(corner.x + gl_InstanceID - 1, 2 * corner.y - 1, 0, 1);"
                "gl_CullDistance[0] = corner.y - 0.5;"
                "gl_CullDistance[1] = gl_InstanceID == 0 ? 1 : -1; }",
                GLSL460(in float gl_CullDistance[2]; out vec4 result;
                        void main() { result = vec4(0, gl_CullDistance[1], 0, 1); }));
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, 2);
    expect_rectangle(0, 0, SIZE / 2, SIZE, GREEN);
    expect_rectangle(SIZE / 2, 0, SIZE / 2, SIZE, BLANK);
}

CORE_GL_TEST(doubles_keep_what_floats_would_lose)
{
    use_program(whole_viewport, GLSL460(uniform double small; out vec4 result; void main() {
                    double x = floor(gl_FragCoord.x);
                    result = vec4(0, ((1 + x * small) - 1) / small == x, 0, 1);
                }));
    glUniform1d(uniform("small"), 0x1p-45);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    expect_all(GREEN);
}

CORE_GL_TEST(a_sum_of_doubles_rounds_a_tie_to_even)
{
    use_program(whole_viewport, GLSL460(uniform double step; out vec4 result; void main() {
                    uint down = unpackDouble2x32(1 + step).x, up = unpackDouble2x32(1 + 3 * step).x;
                    result = vec4(0, down == 0 && up == 2, 0, 1);
                }));
    glUniform1d(uniform("step"), 0x1p-53);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    expect_all(GREEN);
}

CORE_GL_TEST(a_product_of_doubles_is_rounded_below_the_least_normal)
{
    use_program(whole_viewport, GLSL460(uniform double least; out vec4 result; void main() {
                    result =
                        vec4(0, unpackDouble2x32(least * (7.0lf / 4 / 4503599627370496.0lf)).x == 2,
                             0, 1);
                }));
    glUniform1d(uniform("least"), 0x1p-1022);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    expect_all(GREEN);
}

/* So many that each kind becomes a function. */
CORE_GL_TEST(many_operations_on_doubles_are_as_exact_as_a_few)
{
    use_program(whole_viewport, GLSL460(uniform double small; out vec4 result; void main() {
                    dvec4 x = dvec4(floor(gl_FragCoord.xy), 3, 4) + 1;
                    dvec4 back = sqrt(((1 + x * x * small) - 1) / small);
                    result = vec4(0, back == x && ivec4(mod(x, 2.0lf)) == (ivec4(x) & 1), 0, 1);
                }));
    glUniform1d(uniform("small"), 0x1p-45);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    expect_all(GREEN);
}

CORE_GL_TEST(a_query_gives_the_level_before_and_after_clamping)
{
    make_texture(GL_RGBA8, 3, SIZE, SIZE, NULL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR);
    fill_with(GLSL460(uniform sampler2D image; out vec4 result; void main() {
        result = vec4(textureQueryLod(image, gl_FragCoord.xy / 4) * 10 / 255, 0, 1);
    }));
    expect_all(RGBA(20, 40, 0, 255));
}

CORE_GL_TEST(a_coherent_load_sees_the_store_before_it)
{
    make_indexed_buffer(GL_SHADER_STORAGE_BUFFER, 0, NULL, sizeof(uint32_t[SIZE * SIZE]));
    fill_with(GLSL460(
        layout(std430) coherent writeonly buffer To { uint to[]; };
        layout(std430) coherent readonly buffer From { uint from[]; }; out vec4 result;
        void main() {
            uint i = uint(gl_FragCoord.x) + 64 * uint(gl_FragCoord.y);
            to[i] = i + 1;
            memoryBarrier();
            result = vec4(0, from[i] == i + 1, 0, 1);
        }));
    expect_all(GREEN);
}

CORE_GL_TEST(the_last_of_sixteen_images_is_written)
{
    const GLuint texture = make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL);
    glBindImageTexture(15, texture, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    fill_with(GLSL460(
        layout(binding = 0, rgba8) writeonly uniform image2D images[16]; uniform int less;
        void main() { imageStore(images[15 - less], ivec2(gl_FragCoord.xy), vec4(0, 0, 1, 1)); }));
    glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT);
    make_texture_framebuffer(texture, 0);
    expect_all(BLUE);
}

CORE_GL_TEST(an_image_and_a_texture_agree_on_each_sample)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, texture);
    glTexStorage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, 4, GL_RGBA8, SIZE, SIZE, GL_TRUE);
    glBindImageTexture(0, texture, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    fill_with(GLSL460(layout(rgba8) writeonly uniform image2DMS image; void main() {
        ivec2 at = ivec2(gl_FragCoord.xy);
        for (int i = 0; i < 6; i++)
            imageStore(image, at, i, vec4(at, i, imageSamples(image)) / 255);
    }));
    glMemoryBarrier(GL_TEXTURE_FETCH_BARRIER_BIT);
    fill_with(GLSL460(uniform sampler2DMS image; out vec4 result; void main() {
        ivec2 at = ivec2(gl_FragCoord.xy);
        result = vec4(0, 1, 0, 1);
        for (int i = 0; i < 4; i++)
            result.g *= float(round(255 * texelFetch(image, at, i)) == vec4(at, i, 4));
    }));
    expect_all(GREEN);
}

CORE_GL_TEST(a_shader_sees_the_coverage_that_the_sample_mask_leaves)
{
    make_framebuffer(SIZE, SIZE, 4, GL_RGBA8, GL_NONE);
    glEnable(GL_SAMPLE_MASK);
    glSampleMaski(0, 0xa);
    fill_with(GLSL460(out vec4 result;
                      void main() { result = vec4(0, gl_SampleMaskIn[0] == 0xa, 0, 0); }));
    resolve(SIZE, SIZE);
    expect_rectangle(0, 0, 8, 8, RGBA(0, 128, 0, 0));
}

CORE_GL_TEST(with_multisampling_off_a_shader_sees_one_sample)
{
    make_framebuffer(SIZE, SIZE, 4, GL_RGBA8, GL_NONE);
    glDisable(GL_MULTISAMPLE);
    fill_with(
        GLSL460(out vec4 result; void main() { result = vec4(0, gl_SampleMaskIn[0] == 1, 0, 1); }));
    resolve(SIZE, SIZE);
    expect_all(GREEN);
}

GL_TEST(a_shader_fetches_what_earlier_draws_left_in_the_tile)
{
    clear_to(RGBA(1, 2, 3, 255));
    use_program(NULL, "#version 300 es\n#extension GL_EXT_shader_framebuffer_fetch : require\n"
                      "inout highp vec4 result; void main() { result.rgb = 2.0 * result.gbr; }");
    fill_viewport();
    fill_viewport();
    expect_all(RGBA(12, 4, 8, 255));
}

/* Browsers translate WebGL 1's loops over samplers to this. */
GL_TEST(a_loop_counter_indexes_samplers)
{
    static const uint32_t colours[] = {RGBA(1, 0, 0, 0), RGBA(0, 2, 0, 0), RGBA(0, 0, 3, 255)};
    for (unsigned i = 0; i < 3; i++) {
        glActiveTexture(GL_TEXTURE0 + i);
        make_texture(GL_RGBA8, 1, 1, 1, &colours[i]);
    }
    use_program("#version 320 es\nlayout(location = 0) in vec4 position;"
                "void main() { gl_Position = position; }",
                "#version 320 es\nlayout(binding = 0) uniform sampler2D images[3];"
                "uniform int count; out highp vec4 result; void main() { result = vec4(0);"
                "for (int i = 0; i < count; i++) result += texture(images[i], vec2(0.5)); }");
    glUniform1i(uniform("count"), 3);
    fill_viewport();
    expect_all(RGBA(1, 2, 3, 255));
}
