/* Small compute shaders written in NIR, compiled and run on the simulator.
 * One SIMD group works on a table in memory that has a column for each lane. */
#pragma once

#include "driver/compiler/abi.h"
#include "driver/compiler/backend/backend.h"
#include "driver/compiler/backend/hw_ops.h"
#include "support/test.h"

#define LANES 32
#define ROWS 256
#define UNIFORMS 4

struct kernel {
    nir_builder builder;
    nir_def *lane, *table_address;
    uint32_t table[ROWS][LANES];
    uint32_t uniforms[UNIFORMS];
    struct {
        nir_builder builder;
        nir_def *lane, *table_address;
    } entry; /* While another function is being built. */
    struct qn_backend_options options;
    struct qn_backend_result result;
};

/* For a cmocka group: these open and close the device. */
int kernel_set_up(void **state);
int kernel_tear_down(void **state);

/* Frees the kernel before. Its table starts as zeros. */
struct kernel *kernel_begin(gl_shader_stage stage);

nir_def *kernel_uniform(struct kernel *k, unsigned index);
nir_def *kernel_load(struct kernel *k, unsigned row);
void kernel_store(struct kernel *k, unsigned row, nir_def *value);

/* Goes on in a new function, which is not inlined, until kernel_end_function. */
nir_function *kernel_begin_function(struct kernel *k, const char *name, unsigned count,
                                    const nir_parameter *parameters);
void kernel_end_function(struct kernel *k);

/* A parameter that points to a variable of the caller, as the callee sees it. */
nir_deref_instr *kernel_pointee(struct kernel *k, unsigned index, const glsl_type *type);

/* What a load or a uniform of the two functions above gives in a lane. */
uint32_t kernel_input(const struct kernel *k, nir_intrinsic_instr *read, unsigned lane);

/* With every validator on. */
bool kernel_compile(struct kernel *k);

/* Compiles and runs it, which updates the table. */
void kernel_run(struct kernel *k);

/* The same for NIR as a front end gives it, which goes through the compiler's passes first. */
void kernel_lower(struct kernel *k);
void kernel_lower_and_run(struct kernel *k);

/* Memory for the next function, which the caller must release. */
struct qn_bo *kernel_allocate(size_t size_B);
/* Takes the shader through the whole compiler, and runs it with these roots and no table. */
void kernel_run_with_roots(struct kernel *k, const uint64_t roots[QN_ROOT_COUNT]);

#define expect_row(k, row, expression)                                                             \
    for (uint32_t lane = 0; lane < LANES; lane++)                                                  \
    assert_int_equal((k)->table[row][lane], (uint32_t)(expression))

#define KERNEL_TEST(name)                                                                          \
    static void name##_with(struct kernel *k, nir_builder *b);                                     \
    static void name(void **state)                                                                 \
    {                                                                                              \
        struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);                                      \
        (void)state;                                                                               \
        name##_with(k, &k->builder);                                                               \
    }                                                                                              \
    static void name##_with(struct kernel *k, nir_builder *b)
