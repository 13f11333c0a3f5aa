/* Compute shaders: dispatches, shared memory, storage buffers, atomics, and their order with draws.
 */
#include "harness.h"

#define STORAGE GL_SHADER_STORAGE_BUFFER

#define expect_words(buffer, ...)                                                                  \
    do {                                                                                           \
        const uint32_t expected[] = {__VA_ARGS__};                                                 \
        uint32_t words[sizeof(expected) / sizeof(*expected)];                                      \
        read_words(buffer, words, sizeof(expected) / sizeof(*expected));                           \
        assert_memory_equal(words, expected, sizeof(expected));                                    \
    } while (0)

static GLuint make_words(GLuint binding, const uint32_t *words, size_t count)
{
    return make_indexed_buffer(STORAGE, binding, words, count * sizeof(*words));
}

static void dispatch(GLuint x, GLuint y, GLuint z)
{
    glDispatchCompute(x, y, z);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
}

GL_TEST(each_invocation_knows_its_place)
{
    enum {
        WIDTH = 5 * 2,
        HEIGHT = 3 * 3,
        DEPTH = 4 * 2,
        COUNT = WIDTH * HEIGHT * DEPTH
    };
    GLuint buffer = make_words(0, NULL, COUNT);
    use_compute_program(GLSL310(
        layout(local_size_x = 5, local_size_y = 3, local_size_z = 4) in;
        layout(std430, binding = 0) buffer Places { uint places[]; };
        void main() {
            uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize, at = gl_GlobalInvocationID;
            uvec3 group = gl_WorkGroupID;
            places[(at.z * size.y + at.y) * size.x + at.x] =
                gl_LocalInvocationIndex + 100u * (group.x + 10u * group.y + 100u * group.z);
        }));
    dispatch(2, 3, 2);

    uint32_t places[COUNT];
    read_words(buffer, places, COUNT);
    for (unsigned i = 0; i < COUNT; i++) {
        unsigned x = i % WIDTH, y = i / WIDTH % HEIGHT, z = i / (WIDTH * HEIGHT);
        assert_int_equal(places[i],
                         x % 5 + y % 3 * 5 + z % 4 * 15 + 100 * (x / 5 + y / 3 * 10 + z / 4 * 100));
    }
}

GL_TEST(the_largest_workgroup_scans_through_all_of_shared_memory)
{
    enum {
        COUNT = 2 * 1024
    };
    GLuint buffer = make_words(0, NULL, COUNT);
    use_compute_program(GLSL310(
        layout(local_size_x = 1024) in;
        layout(std430, binding = 0) buffer Sums { uint sums[]; };
        shared uvec4 partial[2][1024];
        void main() {
            uint i = gl_LocalInvocationIndex, from = 0u;
            partial[0][i] = uvec4(i, gl_WorkGroupID.x, 0, 1);
            for (uint step = 1u; step < 1024u; step *= 2u, from ^= 1u) {
                barrier();
                partial[from ^ 1u][i] =
                    partial[from][i] + (i >= step ? partial[from][i - step] : uvec4(0));
            }
            sums[gl_GlobalInvocationID.x] = partial[from][i].x + partial[from][i].y;
        }));
    dispatch(2, 1, 1);

    uint32_t sums[COUNT];
    read_words(buffer, sums, COUNT);
    for (unsigned i = 0; i < COUNT; i++) {
        unsigned local = i % 1024;
        assert_int_equal(sums[i], local * (local + 1) / 2 + i / 1024 * (local + 1));
    }
}

GL_TEST(atomics_of_buffers_shared_memory_and_counters)
{
    GLuint buffer = make_words(0, (uint32_t[]){0, 0, 0, 0, 7, 0}, 6);
    GLuint counters = make_indexed_buffer(GL_ATOMIC_COUNTER_BUFFER, 2, (uint32_t[]){5, 5000}, 8);
    use_compute_program(GLSL310(
        layout(local_size_x = 100) in;
        layout(std430, binding = 0) buffer Results {
            uint tickets; int least; uint bits, winners, lock, group_sums;
        };
        layout(binding = 2) uniform atomic_uint up, down;
        shared uint group_sum;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (gl_LocalInvocationIndex == 0u)
                group_sum = 0u;
            barrier();
            atomicAdd(tickets, atomicCounterIncrement(up));
            atomicCounterDecrement(down);
            atomicMin(least, 3 - int(i));
            atomicOr(bits, 1u << (i % 20u));
            if (atomicCompSwap(lock, 7u, 9u) == 7u)
                atomicAdd(winners, 1u);
            atomicAdd(group_sum, i);
            barrier();
            if (gl_LocalInvocationIndex == 99u)
                atomicAdd(group_sums, group_sum);
        }));
    dispatch(30, 1, 1);
    expect_words(buffer, 2999 * 3000 / 2 + 5 * 3000, (uint32_t)-2996, (1 << 20) - 1, 1, 9,
                 2999 * 3000 / 2);
    expect_words(counters, 3005, 2000);
}

GL_TEST(a_storage_access_stays_inside_the_bound_range)
{
    GLuint buffer = make_words(0, (uint32_t[]){1, 2, 3, 4, 5}, 5);
    glBindBufferRange(STORAGE, 0, buffer, 4, 12);
    use_compute_program(GLSL310(
        layout(local_size_x = 64) in;
        layout(std430, binding = 0) buffer Bound { uint words[]; };
        layout(std430, binding = 1) buffer Unbound { uint nothing[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            words[i] = 10u * uint(words.length()) + nothing[i * 1000u];
            atomicAdd(words[i], i);
            nothing[i] = 1u;
        }));
    dispatch(1, 1, 1);
    expect_words(buffer, 1, 30, 31, 32, 5);
}

GL_TEST(a_dispatch_sizes_the_next)
{
    GLuint arguments = make_words(0, NULL, 8), counts = make_words(1, NULL, 4);
    use_compute_program(GLSL310(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Arguments { uvec4 some, none; };
        void main() { some = uvec4(0, 2, 3, 4); none = uvec4(9, 0, 9, 0); }));
    dispatch(1, 1, 1);
    use_compute_program(GLSL310(
        layout(local_size_x = 5) in;
        layout(std430, binding = 1) buffer Counts { uvec3 workgroups; uint invocations; };
        void main() { workgroups = gl_NumWorkGroups; atomicAdd(invocations, 1u); }));
    glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, arguments);
    glDispatchComputeIndirect(4);
    glDispatchComputeIndirect(16);
    dispatch(0, 1, 1);
    expect_words(counts, 2, 3, 4, 120);
}

GL_TEST(thousands_of_dispatches_run_in_order)
{
    GLuint buffer = make_words(0, NULL, 1);
    use_compute_program(GLSL310(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Hash { uint hash; };
        layout(location = 0) uniform uint term;
        void main() { hash = hash * 3u + term; }));
    uint32_t hash = 0;
    for (uint32_t term = 0; term < 2000; term++) {
        glUniform1ui(0, term);
        dispatch(1, 1, 1);
        hash = hash * 3 + term;
    }
    expect_words(buffer, hash);
}

/* Each draw must see the colour of the dispatch before it, and not that of the one after. */
GL_TEST(dispatches_and_draws_take_turns_on_a_buffer)
{
    static const uint32_t colours[] = {RED, GREEN, BLUE, WHITE};
    GLuint buffer = make_words(0, NULL, 4);
    GLuint writer = use_compute_program(
        GLSL310(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Vertex { vec4 value; };
        uniform vec4 colour;
        void main() { value = colour; }));
    GLuint reader = use_attribute_program();
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glVertexAttribPointer(1, 4, GL_FLOAT, GL_FALSE, 0, NULL);
    for (int i = 0; i < 4; i++) {
        glUseProgram(writer);
        set_colour(colours[i]);
        dispatch(1, 1, 1);
        glUseProgram(reader);
        draw_rectangle(16 * i, 0, 16, SIZE, 0);
    }
    for (int i = 0; i < 4; i++)
        expect_rectangle(16 * i, 0, 16, SIZE, colours[i]);
}

GL_TEST(a_dispatch_samples_what_was_drawn_before_it_and_not_after)
{
    make_texture_framebuffer(make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL), 0);
    GLuint buffer = make_words(0, NULL, 1);
    clear_to(GREEN);
    use_compute_program(GLSL310(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Seen { uint seen; };
        uniform highp sampler2D image;
        void main() { seen = packUnorm4x8(texture(image, vec2(0.5))); }));
    glDispatchCompute(1, 1, 1);
    clear_to(RED);
    expect_all(RED);
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    expect_words(buffer, GREEN);
}

GL_TEST(a_barrier_does_not_split_a_pass_that_writes_no_memory)
{
    make_words(0, NULL, 1);
    GLuint counter = use_compute_program(GLSL310(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Count { uint count; };
        void main() { count++; }));
    GLuint painter = use_colour_program();
    set_colour(BLUE);
    for (int x = 0; x < SIZE; x++) {
        glUseProgram(counter);
        dispatch(1, 1, 1);
        glUseProgram(painter);
        draw_rectangle(x, 0, 1, SIZE, 0);
    }
    expect_all(BLUE);
}

GL_TEST(a_barrier_lets_a_draw_load_what_its_pass_has_drawn)
{
    GLuint texture = make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL);
    make_texture_framebuffer(texture, 0);
    use_colour_program();
    set_colour(BLUE);
    draw_rectangle(0, 0, 1, 1, 0);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);

    glBindImageTexture(0, texture, 0, GL_FALSE, 0, GL_READ_ONLY, GL_RGBA8);
    use_es31_program(GLSL310(
        layout(rgba8, binding = 0) readonly uniform highp image2D image;
        out vec4 result;
        void main() { result = imageLoad(image, ivec2(0)); }));
    draw_rectangle(1, 1, SIZE, SIZE, 0);
    expect_rectangle(1, 1, SIZE - 1, SIZE - 1, BLUE);
}

GL_TEST(the_integer_and_exponent_functions_of_es_3_1)
{
    GLuint buffer = make_words(
        0, (uint32_t[]){0xfedcba98, 0x40, 8, 0x41400000 /* 12.0 */, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0},
        14);
    use_compute_program(GLSL310(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Words { uint w[14]; };
        void main() {
            uint a = w[0], b = w[1];
            int n = int(w[2]), exponent;
            float f = uintBitsToFloat(w[3]);
            w[0] = bitfieldExtract(a, n, n);
            w[1] = uint(bitfieldExtract(int(a), n, n));
            w[2] = bitfieldInsert(a, b, n / 2, n);
            w[3] = bitfieldExtract(a, 0, 4 * n) + bitfieldExtract(a, 4 * n, 0);
            umulExtended(a, b, w[4], w[5]);
            w[6] = uaddCarry(a, a, w[7]);
            w[8] = uint(findLSB(b) + 100 * findMSB(int(a)) + 10000 * bitCount(a));
            w[9] = bitfieldReverse(b);
            w[10] = floatBitsToUint(frexp(f, exponent));
            w[11] = uint(exponent);
            w[12] = uint(ldexp(f, n));
            w[13] = packSnorm4x8(vec4(f, -f, 0, 1.0 / f));
        }));
    dispatch(1, 1, 1);
    expect_words(buffer, 0xba, 0xffffffba, 0xfedcb408, 0xfedcba98, 0x3f, 0xb72ea600, 0xfdb97530, 1,
                 202406, 0x02000000, 0x3f400000, 4, 3072, 0x0b00817f);
}

GL_TEST(neighbouring_shared_words_of_any_alignment_keep_their_values)
{
    GLuint buffer = make_words(0, NULL, 4);
    use_compute_program(GLSL310(
        layout(local_size_x = 4) in;
        layout(std430, binding = 0) buffer Results { uint results[]; };
        struct Odd { uint a; uvec3 b; bool c; };
        shared uint words[16];
        shared Odd odds[4];
        void main() {
            uint i = gl_LocalInvocationIndex;
            for (uint k = 0u; k < 4u; k++)
                words[4u * i + k] = 4u * i + k;
            odds[i] = Odd(i, uvec3(1, 2, 3), i == 2u);
            odds[i].b.xz = uvec2(i + 4u, 0);
            barrier();
            uint j = 3u * i + 1u;
            Odd other = odds[3u - i];
            results[i] = words[j - 1u] + 16u * words[j] + 256u * words[j + 1u] +
                         4096u * (other.a + 16u * other.b.x + 256u * other.b.y) +
                         (other.c ? 16777216u : other.b.z);
        }));
    dispatch(1, 1, 1);
    expect_words(buffer, 0x273210, 0x1262543, 0x251876, 0x240ba9);
}

GL_TEST(conditional_rendering_drops_a_dispatch)
{
    GLuint buffer = make_words(0, NULL, 1), query;
    use_compute_program(GLSL310(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Count { uint count; };
        void main() { atomicAdd(count, 1u); }));
    glGenQueries(1, &query);
    glBeginQuery(GL_ANY_SAMPLES_PASSED, query);
    glEndQuery(GL_ANY_SAMPLES_PASSED);
    ((PFNGLBEGINCONDITIONALRENDERNVPROC)eglGetProcAddress("glBeginConditionalRenderNV"))(
        query, GL_QUERY_WAIT_NV);
    dispatch(10, 1, 1);
    eglGetProcAddress("glEndConditionalRenderNV")();
    dispatch(3, 1, 1);
    expect_words(buffer, 3);
}
