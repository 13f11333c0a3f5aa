/* Kernels, which Gallium calls compute states.
 *
 * Rusticl makes two for each kernel of a program, and an application may run few of them. So each
 * is compiled at its first launch. Its code depends on the power of two that the hardware rounds
 * its shared memory up to. */
#include "base/loss.h"
#include "driver/opencl/context.h"
#include "hw/platform.h"
#include "nir.h"

#define SHARED_SIZES 16

struct qn_cl_kernel {
    nir_shader *nir;
    simple_mtx_t lock;
    struct qn_source *sources[SHARED_SIZES]; /* by the logarithm of that size */
};

static_assert(QN_HW_MAX_SHARED_B < 1u << SHARED_SIZES, "each size has a source");

static void *create_kernel(UNUSED struct pipe_context *pipe, const struct pipe_compute_state *state)
{
    nir_shader *nir = (nir_shader *)state->prog;
    struct qn_cl_kernel *kernel = rzalloc(nir, struct qn_cl_kernel);
    kernel->nir = nir;
    simple_mtx_init(&kernel->lock, mtx_plain);

    nir->info.stage = MESA_SHADER_COMPUTE;
    nir->options = qn_nir_options();
    /* Rusticl has put private variables in scratch memory, and constants in a buffer. */
    NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
    nir->constant_data = NULL;
    nir->constant_data_size = 0;
    return kernel;
}

static void bind_kernel(struct pipe_context *pipe, void *kernel)
{
    qn_cl_context(pipe)->kernel = kernel;
}

static void delete_kernel(UNUSED struct pipe_context *pipe, void *state)
{
    struct qn_cl_kernel *kernel = state;
    for (unsigned i = 0; i < SHARED_SIZES; i++)
        qn_source_destroy(kernel->sources[i]);
    simple_mtx_destroy(&kernel->lock);
    ralloc_free(kernel->nir);
}

uint64_t qn_cl_kernel_private_stride_B(const struct qn_cl_kernel *kernel)
{
    return qn_cl_private_stride_B(kernel->nir->scratch_size);
}

static void describe_kernel(UNUSED struct pipe_context *pipe, void *state,
                            struct pipe_compute_state_object_info *info)
{
    const struct qn_cl_kernel *kernel = state;
    const uint64_t room = QN_CL_PRIVATE_MEMORY_B / MAX2(qn_cl_kernel_private_stride_B(kernel), 1);
    *info = (struct pipe_compute_state_object_info){
        .max_threads = 1u << util_logbase2((unsigned)CLAMP(room, 1, QN_HW_MAX_WORKGROUP_THREADS)),
        .preferred_simd_size = QN_GROUP_THREADS,
        .simd_sizes = QN_GROUP_THREADS,
        .private_memory = kernel->nir->scratch_size,
    };
}

static struct qn_source *find_source(struct qn_runtime *runtime, struct qn_cl_kernel *kernel,
                                     uint32_t shared_B)
{
    const unsigned size = shared_B ? MAX2(util_logbase2_ceil(shared_B), 4) : 0;
    simple_mtx_lock(&kernel->lock);
    if (!kernel->sources[size]) {
        nir_shader *nir = nir_shader_clone(NULL, kernel->nir);
        nir->info.shared_size = shared_B ? 1u << size : 0;
        kernel->sources[size] = qn_source_start(runtime, nir, qn_cl_lower_kernel, NULL);
    }
    struct qn_source *source = kernel->sources[size];
    simple_mtx_unlock(&kernel->lock);
    return qn_source_wait(source);
}

static bool is_within(const char *what, uint64_t count, uint64_t limit)
{
    if (count > limit) {
        qn_report_loss(QN_LOSS_WORK_DROPPED,
                       "a kernel needs %" PRIu64 " %s, and the limit is %" PRIu64, count, what,
                       limit);
    }
    return count <= limit;
}

struct qn_program *qn_cl_kernel_program(struct qn_context *context, struct qn_cl_kernel *kernel,
                                        uint32_t local_B)
{
    const shader_info *info = &kernel->nir->info;
    const uint64_t shared_B = (uint64_t)info->shared_size + local_B;
    if (!is_within("bytes of local memory", shared_B, QN_HW_MAX_SHARED_B) ||
        !is_within("bytes of private memory", kernel->nir->scratch_size, QN_CL_PRIVATE_MEMORY_B))
        return NULL;

    struct qn_source *source = find_source(context->screen->runtime, kernel, (uint32_t)shared_B);
    const struct qn_cl_layout *layout = source ? source->bindings : NULL;
    if (!layout || !is_within("samplers", layout->sampler_count, QN_CL_MAX_SAMPLERS) ||
        !is_within("read-only images", layout->texture_count, QN_CL_MAX_TEXTURES) ||
        !is_within("writable images", layout->image_count, QN_CL_MAX_IMAGES))
        return NULL;
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_COMPUTE);
    return qn_source_program(source, &key);
}

void qn_cl_init_kernels(struct pipe_context *pipe)
{
    pipe->create_compute_state = create_kernel;
    pipe->bind_compute_state = bind_kernel;
    pipe->delete_compute_state = delete_kernel;
    pipe->get_compute_state_info = describe_kernel;
}
