/* Moves programs from the interpreter to host code. A program is compiled once interpreting it has
 * taken about as long as compiling would, so neither choice can cost more than twice the best. */
#include <stdlib.h>

#include "sim/shader/host/host.h"
#include "sim/shader/program.h"

/* Costs, as numbers of instructions interpreted in the same time. */
#define READ_DISK_COST 10000
#define LOAD_LLVM_COST 3000000
#define COMPILE_BASE_COST 400000
#define COMPILE_NODE_COST 4000

/* Code for one variant gains this many times less where there is general code already. */
#define REFINEMENT_FACTOR 8

/* LLVM's time grows faster than the program: at the first size a node costs twice as much, and past
 * the second a program stays on the interpreter. */
#define DOUBLE_COST_NODES 3000
#define MAX_NODES 30000

enum tier_stage {
    COLD,
    NOT_ON_DISK,
    BUSY,
    SETTLED, /* it has its code, or never will */
};

static bool can_compile(const struct qn_shader_program *program)
{
    return program->ir.count <= MAX_NODES;
}

static void advance(struct qn_shader_program *program, enum qn_variant variant, bool compile,
                    const struct qn_shader_options *options)
{
    struct qn_tier_variant *own = &program->tier.variants[variant];
    unsigned stage = own->stage;
    if (stage >= BUSY || !atomic_compare_exchange_strong(&own->stage, &stage, BUSY))
        return;

    struct qn_host_request request = {&program->ir, variant, options->vector_unit};
    struct qn_host_image image = {0};
    bool possible = can_compile(program);
    bool found = possible && options->disk_cache && qn_host_cache_read(&request, &image);
    if (possible && !found && compile) {
        found = qn_host_compile(&request, &image);
        if (found && options->disk_cache)
            qn_host_cache_write(&request, &image);
    }
    if (found && qn_host_map(&image, &own->loaded))
        own->code = (qn_host_code *)own->loaded.memory;
    free(image.bytes);
    own->stage = possible && !found && !compile ? NOT_ON_DISK : SETTLED;
}

static uint64_t compile_cost(struct qn_shader_program *program)
{
    const uint64_t nodes = program->ir.count;
    uint64_t cost =
        COMPILE_BASE_COST + (nodes + nodes * nodes / DOUBLE_COST_NODES) * COMPILE_NODE_COST;
    if (qn_tier_code(&program->tier, QN_VARIANT_GENERAL))
        cost *= REFINEMENT_FACTOR;
    return cost + (qn_host_compiler_is_loaded() ? 0 : LOAD_LLVM_COST);
}

void qn_tier_warm(struct qn_shader_program *program, enum qn_variant variant, uint64_t instructions,
                  const struct qn_shader_options *options)
{
    struct qn_tier_variant *own = &program->tier.variants[variant];
    unsigned stage = own->stage;
    if (stage >= BUSY || options->engine == QN_SHADER_INTERPRET)
        return;

    /* Threads may lose each other's counts, which is cheaper than a locked addition. */
    uint64_t heat = atomic_load_explicit(&own->heat, memory_order_relaxed) + instructions;
    atomic_store_explicit(&own->heat, heat, memory_order_relaxed);
    bool hot = heat >= compile_cost(program);
    if (hot || (stage == COLD && heat >= READ_DISK_COST))
        advance(program, variant, hot, options);
}

void qn_tier_compile(struct qn_shader_program *program, enum qn_variant variant,
                     const struct qn_shader_options *options)
{
    advance(program, variant, true, options);
}

void qn_tier_finish(struct qn_tier *tier)
{
    for (unsigned variant = 0; variant < QN_VARIANT_COUNT; variant++)
        qn_host_unmap(&tier->variants[variant].loaded);
}
