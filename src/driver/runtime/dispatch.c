/* Records dispatches in a batch, and finds the programs of built-in kernels. */
#include "driver/gallium/dispatch.h"

#include "driver/compiler/builtin.h"
#include "driver/gallium/context.h"

#define SCRATCH_ALIGN_B 16

void qn_batch_dispatch(struct qn_batch *batch, const struct qn_program *program,
                       uint32_t launch_offset, struct qn_grid grid)
{
    struct qn_dispatch dispatch = {
        .launch_offset = launch_offset,
        .indirect_address = grid.workgroups_address | grid.sizes_address,
        .indirect_has_sizes = grid.sizes_address,
    };
    for (unsigned axis = 0; axis < 3; axis++) {
        dispatch.threads[axis] = grid.threads[axis];
        dispatch.workgroup_size[axis] = program->info.compute.workgroup_size[axis];
    }
    if (!batch->out_of_memory && !qn_compute_dispatch(&batch->compute, &dispatch))
        batch->out_of_memory = true;
}

static struct qn_source *find_or_build(struct qn_screen *screen, const struct qn_builtin *builtin,
                                       uint64_t variant)
{
    util_dynarray_foreach (&screen->builtins, struct qn_built_kernel, built) {
        if (built->builtin == builtin && built->variant == variant)
            return built->source;
    }
    struct qn_source *source = qn_source_create(screen, qn_builtin_build(builtin, variant));
    struct qn_built_kernel *built =
        source ? util_dynarray_grow(&screen->builtins, struct qn_built_kernel, 1) : NULL;
    if (!built) {
        qn_source_destroy(source);
        return NULL;
    }
    *built = (struct qn_built_kernel){builtin, variant, source};
    return source;
}

static struct qn_program *builtin_program(struct qn_screen *screen,
                                          const struct qn_builtin *builtin, uint64_t variant)
{
    simple_mtx_lock(&screen->builtins_lock);
    struct qn_source *source = find_or_build(screen, builtin, variant);
    simple_mtx_unlock(&screen->builtins_lock);

    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_COMPUTE);
    return source ? qn_source_program(screen, source, &key) : NULL;
}

void qn_batch_run_builtin(struct qn_batch *batch, const struct qn_builtin *builtin,
                          uint64_t variant, const void *arguments, size_t arguments_B,
                          struct qn_grid grid)
{
    const struct qn_program *program = builtin_program(batch->context->screen, builtin, variant);
    if (!program) {
        batch->out_of_memory = true;
        return;
    }
    const uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_STAGE_VALUES] = qn_batch_upload(batch, arguments, arguments_B),
        [QN_ROOT_SHARED_MEMORY] = qn_shared_memory_root(program),
    };
    qn_batch_dispatch(batch, program, qn_batch_launch(batch, program, roots), grid);
}

struct qn_span qn_batch_scratch(struct qn_batch *batch, uint64_t size_B)
{
    struct qn_span span =
        qn_pool_alloc(&batch->job->scratch, size_B + QN_BUFFER_SLACK_B, SCRATCH_ALIGN_B);
    batch->out_of_memory |= !span.cpu;
    return span;
}
