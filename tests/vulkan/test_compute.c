/* Compute shaders, and the types and operations of shaders. */
#include "harness.h"

static const char doubling[] =
    GLSL(
    layout(binding = 0) buffer Words { uint words[]; };
    void main() { words[gl_WorkGroupID.x] = 2 * words[gl_WorkGroupID.x] + value; });

/* Runs one group on a buffer that starts with these words. */
#define run_on(source, ...)                                                                        \
    ({                                                                                             \
        const struct buffer buffer_ = make_buffer((uint32_t[16]){__VA_ARGS__}, 64);                \
        use_compute(source);                                                                       \
        bind_buffer(BUFFER_0, &buffer_);                                                           \
        vkCmdDispatch(commands, 1, 1, 1);                                                          \
        buffer_;                                                                                   \
    })

VULKAN_TEST(dependent_dispatches_and_copies_share_a_stream)
{
    const struct buffer first = make_buffer(NULL, 16), second = make_buffer(NULL, 16);
    vkCmdFillBuffer(commands, first.handle, 4, 8, 3);
    use_compute(doubling);
    bind_buffer(BUFFER_0, &first);
    for (uint32_t i = 0; i < 4; i++) {
        barrier();
        push(value, i);
        vkCmdDispatch(commands, 2, 1, 1);
    }
    barrier();
    vkCmdCopyBuffer(commands, first.handle, second.handle, 1, &(VkBufferCopy){0, 4, 12});
    vkCmdUpdateBuffer(commands, second.handle, 0, 4, &(uint32_t){7});
    expect_words(second, 7, 11, 59, 3);
}

VULKAN_TEST(command_buffers_of_one_submission_share_a_stream)
{
    const struct buffer buffer = make_buffer(&(uint32_t){1}, 4);
    VkCommandBuffer own = commands, parts[3];
    OK(vkAllocateCommandBuffers(
        device,
        VK(COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = command_pool, .commandBufferCount = 3),
        parts));
    for (uint32_t i = 0; i < 3; i++) {
        commands = parts[i];
        OK(vkBeginCommandBuffer(commands, VK(COMMAND_BUFFER_BEGIN_INFO)));
        use_compute(doubling);
        bind_buffer(BUFFER_0, &buffer);
        push(value, i);
        vkCmdDispatch(commands, 1, 1, 1);
        barrier();
        OK(vkEndCommandBuffer(commands));
    }
    commands = own;
    OK(vkQueueSubmit(queue, 1, VK(SUBMIT_INFO, .commandBufferCount = 3, .pCommandBuffers = parts),
                     VK_NULL_HANDLE));
    expect_words(buffer, 12);
}

#define TEN(text) text text text text text text text text text text
#define FIFTY(text) TEN(text) TEN(text) TEN(text) TEN(text) TEN(text)

/* The inner loops unroll into nests of ifs, under loops that fill most of the execution mask. */
VULKAN_TEST(fifty_loops_nest_around_conditions)
{
    const struct buffer words = make_buffer(NULL, 8);
    use_compute(
        "layout(binding = 0) buffer Words { uint first, steps; };"
        "void main() { uint data[5] = uint[](0, 0, 0, 0, 0), count = value;" FIFTY(
            "count++; for (int i = 0; i < 5 && count < 100; i++) {") "data[i] = i;" FIFTY("}") "fir"
                                                                                               "st "
                                                                                               "= "
                                                                                               "dat"
                                                                                               "a["
                                                                                               "4];"
                                                                                               " st"
                                                                                               "eps"
                                                                                               " = "
                                                                                               "cou"
                                                                                               "nt;"
                                                                                               " "
                                                                                               "}");
    bind_buffer(BUFFER_0, &words);
    vkCmdDispatch(commands, 1, 1, 1);
    expect_words(words, 4, 100);
}

VULKAN_TEST(nested_loops_over_a_constant_array_unroll)
{
    const struct buffer buffer = run_on(GLSL(
        layout(binding = 0) buffer Words { uint words[]; };
        uint table[2][2] = {{5, 6}, {7, 8}};
        void main() {
            uint i = 0, j;
            do {
                j = 0;
                do words[2 * i + j] += table[j][i]; while (++j != 2);
            } while (++i != 2);
        }), 10, 20, 30, 40);
    expect_words(buffer, 15, 27, 36, 48);
}

VULKAN_TEST(a_dispatch_sizes_the_next)
{
    const struct buffer groups = run_on(doubling, 1, 1, 1);
    const struct buffer buffer = make_buffer((uint32_t[]){1, 2, 3}, 12);
    barrier();
    bind_buffer(BUFFER_0, &buffer);
    vkCmdDispatchIndirect(commands, groups.handle, 0);
    expect_words(buffer, 2, 4, 3);
}

VULKAN_TEST(a_list_is_followed_by_buffer_addresses)
{
    const struct buffer last = make_buffer((uint64_t[]){0, 5}, 16);
    const struct buffer first = make_buffer((uint64_t[]){last.address, 30}, 16);
    push(address, first.address);
    const struct buffer sum = run_on(GLSL(
        layout(buffer_reference) buffer Node { uvec2 next; uint number; };
        layout(binding = 0) buffer Words { uint sum; };
        void main() {
            for (uvec2 at = address; at != uvec2(0); at = Node(at).next)
                sum += Node(at).number++;
        }), 0);
    expect_words(sum, 35);
    expect_words(last, 0, 0, 6);
}

VULKAN_TEST(types_of_8_16_and_64_bits)
{
    const struct buffer buffer = run_on(GLSL(
        layout(binding = 0) buffer Words { u8vec4 bytes; i16vec2 shorts; uint64_t wide; f16vec2 halves; };
        void main() {
            bytes.y += bytes.x;
            shorts.x = shorts.y >> 4;
            wide = wide * wide / 3ul;
            halves.y = halves.x * halves.x;
        }), 0x040302ff, 0x80000000, 0xc0000000, 0, 0x4200);
    expect_words(buffer, 0x040301ff, 0x8000f800, 0, 0x30000000, 0x48804200);
}

VULKAN_TEST(subgroups_add_vote_and_shuffle)
{
    only_on_quince();
    const struct buffer buffer = run_on(GLSL(
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Words { uvec4 words; };
        void main() {
            uint lane = gl_SubgroupInvocationID;
            uvec4 all = uvec4(gl_SubgroupSize, subgroupExclusiveAdd(lane),
                              subgroupBallot(lane % 4 == 1).x, subgroupShuffleXor(lane, 7));
            if (lane == 10)
                words = all;
        }), 0);
    expect_words(buffer, 32, 45, 0x22222222, 13);
}

VULKAN_TEST(a_release_is_seen_by_its_acquire)
{
    const struct buffer buffer = make_buffer(NULL, sizeof(uint32_t) * (2 + 64));
    use_compute(GLSL(
        layout(binding = 0) coherent buffer Words { uint sum, arrived, parts[]; };
        void main() {
            parts[gl_WorkGroupID.x] = gl_WorkGroupID.x;
            if (atomicAdd(arrived, 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease) == 63) {
                for (int i = 0; i < 64; i++)
                    sum += parts[i];
            }
        }));
    bind_buffer(BUFFER_0, &buffer);
    vkCmdDispatch(commands, 64, 1, 1);
    expect_words(buffer, 63 * 64 / 2, 64);
}

ROBUST_VULKAN_TEST(accesses_out_of_bounds_give_zeros_and_change_nothing)
{
    const struct buffer bounded = make_buffer((uint32_t[]){1, 2, 3, 4, 5, 6}, 24);
    const struct image texture = make_texture(4, 4, WHITE);
    bind_buffer_range(BUFFER_1, bounded.handle, 16);
    bind_image(TEXTURE_2, texture.view, VK_NULL_HANDLE);
    bind_image(STORAGE_IMAGE_3, VK_NULL_HANDLE, VK_NULL_HANDLE);
    push(value, 4);
    const struct buffer buffer = run_on(GLSL(
        layout(binding = 0) buffer Words { uint words[]; };
        layout(binding = 1) buffer Bounded { uint bounded[]; };
        layout(binding = 2) uniform sampler2D picture;
        layout(binding = 3, rgba8) uniform image2D absent;
        void main() {
            words[0] = bounded[value - 1];
            words[1] = bounded[value];
            words[2] = packUnorm4x8(texelFetch(picture, ivec2(value, 0), 0));
            words[3] = imageSize(absent).x + uint(imageLoad(absent, ivec2(0)).x);
            bounded[value + 1] = 99;
            imageStore(absent, ivec2(0), vec4(1));
        }), 9, 9, 9, 9);
    expect_words(buffer, 4, 0, 0, 0);
    expect_words(bounded, 1, 2, 3, 4, 5, 6);
}

/* The table's address is one root more, beside that of shared memory. */
VULKAN_TEST(a_constant_table_is_read_beside_shared_memory)
{
    const struct buffer words = run_on(GLSL(
        layout(binding = 0) buffer Words { uint words[]; };
        const uvec3 table[7] = {{1, 2, 3}, {5, 8, 13}, {21, 34, 55}, {89, 144, 233},
                                {377, 610, 987}, {1597, 2584, 4181}, {6765, 10946, 17711}};
        shared uint kept[4];
        void main() {
            kept[words[0]] = table[words[1]].z;
            barrier();
            words[1] = kept[words[2]];
            words[2] = table[words[0]].x + table[words[0] + 1].y;
            words[0] = min(table[words[3]].x, 1);
        }), 2, 6, 2, 0x7fffffff);
    expect_words(words, 1, 17711, 165);
}

VULKAN_TEST(an_array_that_is_never_written_may_be_searched)
{
    const struct buffer words = run_on(GLSL(
        layout(binding = 0) buffer Words { uint words[]; };
        uint unset[10];
        void main() {
            uint at = 0;
            while (words[0] == 9 && unset[at] == 1)
                at = words[2];
            words[1] = at + 7;
        }), 0, 0, 1, 0);
    expect_words(words, 0, 7);
}
