/* Cooperative matrices. Every value is a small integer, so each product is exact. */
#include <stdio.h>

#include "harness.h"

#define PITCH 24 /* of the matrices in memory, in elements */

static int left(unsigned row, unsigned column)
{
    return (int)((3 * row + column) % 7) - 3;
}

static int right(unsigned row, unsigned column)
{
    return (int)((row + 5 * column * column) % 5) - 2;
}

/* The shader copies A to shared memory by rows and B by columns, and gives 2 A B + 1. */
static const char product[] = GLSL(
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Given { int given[]; };
    layout(binding = 1) buffer Results { float results[]; };
    shared FACTOR a[EDGE * EDGE], b[EDGE * EDGE];
    void main() {
        for (uint i = gl_LocalInvocationIndex; i < EDGE * EDGE; i += 32) {
            a[i] = FACTOR(given[i]);
            b[i % EDGE * EDGE + i / EDGE] = FACTOR(given[EDGE * EDGE + i]);
        }
        barrier();

        coopmat<FACTOR, gl_ScopeSubgroup, EDGE, EDGE, gl_MatrixUseA> x;
        coopmat<FACTOR, gl_ScopeSubgroup, EDGE, EDGE, gl_MatrixUseB> y;
        coopmat<SUM, gl_ScopeSubgroup, EDGE, EDGE, gl_MatrixUseAccumulator> sums[2];
        coopMatLoad(x, a, 0, EDGE, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(y, b, 0, EDGE, gl_CooperativeMatrixLayoutColumnMajor);
        sums[value] = coopmat<SUM, gl_ScopeSubgroup, EDGE, EDGE, gl_MatrixUseAccumulator>(0);
        for (uint i = 0; i <= value; i++)
            sums[value] = coopMatMulAdd(x, y, sums[value]);
        for (int i = 0; i < sums[0].length(); i++)
            sums[value][i] += SUM(1);
        coopMatStore(coopmat<float, gl_ScopeSubgroup, EDGE, EDGE, gl_MatrixUseAccumulator>(sums[1]),
                     results, 0, 24, gl_CooperativeMatrixLayoutRowMajor);
    });

static void check_product(const VkCooperativeMatrixPropertiesKHR *kind)
{
    const unsigned edge = kind->MSize;
    int given[2 * 16 * 16];
    float expected[16 * PITCH] = {0};
    for (unsigned i = 0; i < edge * edge; i++) {
        const unsigned row = i / edge, column = i % edge;
        given[i] = left(row, column);
        given[edge * edge + i] = right(row, column);
        expected[row * PITCH + column] = 1;
        for (unsigned k = 0; k < edge; k++)
            expected[row * PITCH + column] += (float)(2 * left(row, k) * right(k, column));
    }

    char source[4096];
    snprintf(source, sizeof(source), "#define EDGE %u\n#define FACTOR %s\n#define SUM %s\n%s", edge,
             kind->AType == VK_COMPONENT_TYPE_FLOAT16_KHR ? "float16_t" : "float",
             kind->CType == VK_COMPONENT_TYPE_FLOAT16_KHR ? "float16_t" : "float", product);
    const struct buffer input = make_buffer(given, sizeof(given));
    const struct buffer results = make_buffer(NULL, sizeof(expected));
    use_compute(source);
    bind_buffer(BUFFER_0, &input);
    bind_buffer(BUFFER_1, &results);
    push(value, 1);
    vkCmdDispatch(commands, 1, 1, 1);
    check_words(&results, (const uint32_t *)expected, QN_ARRAY_SIZE(expected), __FILE__, __LINE__);
}

VULKAN_TEST(each_kind_of_matrix_multiplies)
{
    VkCooperativeMatrixPropertiesKHR kinds[6];
    uint32_t count = QN_ARRAY_SIZE(kinds);
    only_on_quince();
    for (unsigned i = 0; i < count; i++)
        kinds[i] = *VK(COOPERATIVE_MATRIX_PROPERTIES_KHR);
    OK(((PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)vkGetInstanceProcAddr(
        instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"))(physical, &count, kinds));
    assert_int_equal(count, QN_ARRAY_SIZE(kinds));
    for (unsigned i = 0; i < count; i++)
        check_product(&kinds[i]);
}
