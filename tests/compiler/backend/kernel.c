/* Builds, compiles and runs the tests' kernels. */
#include "kernel.h"

#include "driver/commands/compute.h"
#include "driver/compiler/passes/passes.h"
#include "hw/platform.h"

enum root {
    ROOT_TABLE,
    ROOT_SHARED,
    ROOT_UNIFORMS,
    ROOT_COUNT = ROOT_UNIFORMS + UNIFORMS / 2,
};

static struct qn_device *device;
static struct qn_queue *queue;
static struct qn_code_heap *heap;
static struct kernel kernel;

int kernel_set_up(void **state)
{
    struct qn_reason why;

    (void)state;
    glsl_type_singleton_init_or_ref();
    device = qn_device_open("sim", &why);
    if (!device) {
        print_error("%s\n", why.text);
        return -1;
    }
    queue = qn_queue_create(device);
    heap = qn_code_heap_create(device);
    return queue && heap ? 0 : -1;
}

int kernel_tear_down(void **state)
{
    (void)state;
    ralloc_free(kernel.builder.shader);
    qn_queue_destroy(queue);
    qn_code_heap_destroy(heap);
    qn_device_close(device);
    glsl_type_singleton_decref();
    return 0;
}

static void find_table(struct kernel *k)
{
    k->lane = nir_load_subgroup_invocation(&k->builder);
    k->table_address = nir_load_preamble(&k->builder, 1, 64, .base = 2 * ROOT_TABLE);
}

struct kernel *kernel_begin(gl_shader_stage stage)
{
    nir_builder *b = &kernel.builder;

    ralloc_free(b->shader);
    kernel = (struct kernel){
        .builder = nir_builder_init_simple_shader(stage, qn_nir_options(), "test"),
        .options = {.shared_root = ROOT_SHARED, .validate = true},
    };
    memcpy(b->shader->info.workgroup_size, (uint16_t[]){LANES, 1, 1}, 3 * sizeof(uint16_t));
    find_table(&kernel);
    return &kernel;
}

nir_function *kernel_begin_function(struct kernel *k, const char *name, unsigned count,
                                    const nir_parameter *parameters)
{
    nir_function *function = nir_function_create(k->builder.shader, name);

    function->dont_inline = true;
    function->num_params = count;
    function->params = ralloc_array(function->shader, nir_parameter, count);
    for (unsigned i = 0; i < count; i++)
        function->params[i] = parameters[i];
    k->entry.builder = k->builder;
    k->entry.lane = k->lane;
    k->entry.table_address = k->table_address;
    k->builder = nir_builder_at(nir_before_impl(nir_function_impl_create(function)));
    k->builder.exact = k->entry.builder.exact;
    find_table(k);
    return function;
}

void kernel_end_function(struct kernel *k)
{
    k->builder = k->entry.builder;
    k->lane = k->entry.lane;
    k->table_address = k->entry.table_address;
}

nir_deref_instr *kernel_pointee(struct kernel *k, unsigned index, const glsl_type *type)
{
    return nir_build_deref_cast(&k->builder, nir_load_param(&k->builder, index),
                                nir_var_function_temp, type, 0);
}

nir_def *kernel_uniform(struct kernel *k, unsigned index)
{
    return nir_load_preamble(&k->builder, 1, 32, .base = 2 * ROOT_UNIFORMS + index);
}

static struct qn_memory_access row_access(struct kernel *k, unsigned row)
{
    nir_builder *b = &k->builder;

    return (struct qn_memory_access){
        .base =
            nir_iadd(b, k->table_address, nir_imm_int64(b, (int64_t)(row * sizeof(k->table[0])))),
        .index = k->lane,
        .shift = 2,
        .element_size_B = 4,
    };
}

nir_def *kernel_load(struct kernel *k, unsigned row)
{
    struct qn_memory_access access = row_access(k, row);

    return qn_nir_load(&k->builder, &access, 1);
}

void kernel_store(struct kernel *k, unsigned row, nir_def *value)
{
    struct qn_memory_access access = row_access(k, row);

    qn_nir_store(&k->builder, &access, value);
}

uint32_t kernel_input(const struct kernel *k, nir_intrinsic_instr *read, unsigned lane)
{
    if (read->intrinsic == nir_intrinsic_load_preamble)
        return k->uniforms[nir_intrinsic_base(read) - 2 * ROOT_UNIFORMS];

    nir_alu_instr *address = nir_src_as_alu_instr(read->src[0]);

    return k->table[nir_src_as_uint(address->src[1].src) / sizeof(k->table[0])][lane];
}

bool kernel_compile(struct kernel *k)
{
    return qn_backend_compile(k->builder.shader, k->builder.shader, &k->options, &k->result);
}

static void dispatch(const struct qn_launch *launch)
{
    struct qn_command_pools pools;
    struct qn_compute compute = {0};
    struct drm_asahi_cmd_compute command;

    qn_command_pools_init(&pools, device);
    assert_true(qn_compute_dispatch(&compute, &(struct qn_dispatch){
                                                  .launch_offset = qn_launch_emit(&pools, launch),
                                                  .threads = {LANES, 1, 1},
                                                  .workgroup_size = {LANES, 1, 1},
                                              }));
    assert_true(qn_compute_finish(&compute, &pools, &command));

    struct qn_fence *fence =
        qn_queue_submit(queue, &(struct qn_command){.compute = &command}, 1, NULL, 0);

    assert_true(fence && qn_fence_wait(fence, QN_WAIT_FOREVER));
    if (qn_fence_error(fence))
        fail_msg("%s", qn_fence_error(fence));
    qn_fence_unref(fence);
    qn_compute_release(&compute);
    qn_command_pools_release(&pools);
}

struct qn_bo *kernel_allocate(size_t size_B)
{
    struct qn_bo *bo = qn_bo_create(device, size_B, QN_WINDOW_GENERAL, 0);

    assert_non_null(bo);
    return bo;
}

void kernel_run_with_roots(struct kernel *k, const uint64_t roots[QN_ROOT_COUNT])
{
    struct qn_shader_summary summary;
    struct qn_compile_error error;
    struct qn_code code;

    qn_preprocess_shader(k->builder.shader, &summary);

    struct qn_shader *shader =
        qn_compile_compute(k->builder.shader, &(struct qn_compute_key){0}, &error);

    if (!shader)
        fail_msg("%s", error.message);

    const struct qn_code_info info = {
        .stage = QN_STAGE_COMPUTE,
        .body_size_B = shader->info.body_size_B,
        .preamble_size_B = shader->info.preamble_size_B,
        .publication_words = shader->info.publication_count,
        .frame_size_B = shader->info.frame_size_B,
    };

    assert_true(qn_code_upload(heap, &code, &info, shader->code));
    dispatch(&(struct qn_launch){.code = &code, .roots = roots, .root_count = QN_ROOT_COUNT});
    qn_code_free(heap, &code);
    qn_shader_destroy(shader);
}

void kernel_run(struct kernel *k)
{
    if (!kernel_compile(k))
        fail_msg("%s", k->result.error);

    struct qn_bo *table = kernel_allocate(sizeof(k->table));
    struct qn_code_info info = {
        .stage = QN_STAGE_COMPUTE,
        .body_size_B = k->result.body.size_B,
        .preamble_size_B = k->result.preamble.size_B,
        .frame_size_B = k->result.frame_size_B,
        .shared_size_B = k->builder.shader->info.shared_size,
    };
    uint64_t roots[ROOT_COUNT] = {table->address, QN_HW_SHARED_MEMORY_ROOT};
    uint8_t *bytes = ralloc_size(k->builder.shader, info.body_size_B + info.preamble_size_B);
    struct qn_code code;

    memcpy(&roots[ROOT_UNIFORMS], k->uniforms, sizeof(k->uniforms));
    memcpy(table->map, k->table, sizeof(k->table));
    memcpy(bytes, k->result.body.bytes, info.body_size_B);
    if (info.preamble_size_B)
        memcpy(bytes + info.body_size_B, k->result.preamble.bytes, info.preamble_size_B);
    assert_true(qn_code_upload(heap, &code, &info, bytes));
    dispatch(&(struct qn_launch){.code = &code, .roots = roots, .root_count = ROOT_COUNT});
    memcpy(k->table, table->map, sizeof(k->table));
    qn_code_free(heap, &code);
    qn_bo_unref(table);
}

void kernel_lower(struct kernel *k)
{
    struct qn_shader_summary summary;

    qn_preprocess_shader(k->builder.shader, &summary);
    qn_nir_optimize_lowered(k->builder.shader);
    qn_nir_build_preamble(k->builder.shader,
                          &(struct qn_lowering){.first_uniform_word = 2 * ROOT_COUNT});
    qn_nir_sweep(k->builder.shader);
}

void kernel_lower_and_run(struct kernel *k)
{
    kernel_lower(k);
    kernel_run(k);
}
