/* Runs the back end's passes on a shader's body and on its preamble. */
#include "driver/compiler/backend/backend.h"

#include "base/debug.h"
#include "driver/compiler/backend/passes.h"
#include "nir.h"

#define FRAME_ALIGN_B 16

static const struct pass {
    const char *name;
    void (*run)(struct qn_ir *ir);
    void (*validate)(struct qn_ir *ir);
} passes[] = {
    {"dead code", qn_remove_dead_code, qn_validate_ssa},
    {"folding", qn_fold, qn_validate_ssa},
    {"dead code", qn_remove_dead_code, qn_validate_ssa},
    {"scheduling", qn_schedule, qn_validate_ssa},
    {"publication", qn_publish, qn_validate_ssa},
    {"the stage contract", qn_add_stage_contract, qn_validate_ssa},
    {"legalisation", qn_legalize, qn_validate_ssa},
    {"spilling", qn_spill, qn_validate_ssa},
    {"frame layout", qn_lay_out_frame, NULL},
    {"register allocation", qn_allocate_registers, qn_validate_allocation},
    /* What these do is checked in the machine code. */
    {"releases", qn_mark_releases, NULL},
    {"expansion", qn_expand, NULL},
    {"control flow", qn_lower_control_flow, NULL},
    {"waits", qn_insert_waits, NULL},
};

bool qn_validates_always(void)
{
#ifdef NDEBUG
    return qn_debug(QN_DEBUG_VALIDATE);
#else
    return true;
#endif
}

/* Says after which pass a validator found the program broken. */
static void blame(struct qn_ir *ir, const char *pass)
{
    if (!ir->error)
        return;
    ir->error = ralloc_asprintf(ir, "after %s: %s", pass, ir->error);
    if (qn_debug(QN_DEBUG_SHADERS))
        qn_print_ir(stderr, ir);
}

static void run_passes(struct qn_ir *ir, void *mem_ctx, bool validate, struct qn_machine_code *code)
{
    for (unsigned i = 0; i < ARRAY_SIZE(passes) && !ir->error; i++) {
        passes[i].run(ir);
        if (validate && passes[i].validate && !ir->error) {
            passes[i].validate(ir);
            blame(ir, passes[i].name);
        }
    }
    if (!ir->error)
        qn_emit(ir, mem_ctx, code);
    if (validate && !ir->error) {
        qn_validate_code(ir, code);
        blame(ir, "emission");
    }
}

static void compile_function(void *mem_ctx, nir_function *function,
                             const struct qn_backend_options *options, struct qn_machine_code *code,
                             struct qn_backend_result *result)
{
    qn_lower_continues(function);
    qn_flatten_ifs(function);

    struct qn_ir *ir = qn_select(NULL, function, options);

    if (qn_debug(QN_DEBUG_SPILL))
        ir->register_limit = MAX2(QN_MIN_REGISTERS, ir->passed_words + QN_MIN_REGISTERS / 2);
    run_passes(ir, mem_ctx, options->validate || qn_validates_always(), code);

    unsigned frame_size_B = (unsigned)align64((uint64_t)ir->frame_words * 4, FRAME_ALIGN_B);

    if (code == &result->preamble) {
        result->preamble_spills = frame_size_B;
    } else {
        result->frame_size_B = frame_size_B;
        result->publication_words = ir->publication_words;
        result->uses = ir->uses;
        memcpy(result->published, ir->published, sizeof(result->published));
    }
    if (ir->error)
        result->error = ralloc_strdup(mem_ctx, ir->error);
    ralloc_free(ir);
}

bool qn_backend_compile(void *mem_ctx, nir_shader *nir, const struct qn_backend_options *options,
                        struct qn_backend_result *result)
{
    *result = (struct qn_backend_result){0};
    nir_foreach_function_with_impl(function, impl, nir) {
        if (!result->error) {
            compile_function(mem_ctx, function, options,
                             function->is_preamble ? &result->preamble : &result->body, result);
        }
    }
    return !result->error;
}
