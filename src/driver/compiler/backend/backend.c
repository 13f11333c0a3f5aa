/* Runs the back end's passes on a shader's body, on the functions that it calls and on its
 * preamble. */
#include "driver/compiler/backend/backend.h"

#include "base/debug.h"
#include "driver/compiler/backend/hw_ops.h"
#include "driver/compiler/backend/passes.h"
#include "nir.h"

#define FRAME_ALIGN_B 16
#define NOT_COMPILED UINT32_MAX

static const struct pass {
    const char *name;
    void (*run)(struct qn_ir *ir);
    void (*validate)(struct qn_ir *ir);
} passes[] = {
    {"dead code", qn_remove_dead_code, qn_validate_ssa},
    {"folding", qn_fold, qn_validate_ssa},
    {"conformant forms", qn_keep_to_conformant_forms, qn_validate_ssa},
    {"dead code", qn_remove_dead_code, qn_validate_ssa},
    {"scheduling", qn_schedule, qn_validate_ssa},
    {"publication", qn_publish, qn_validate_ssa},
    {"the stage contract", qn_add_stage_contract, qn_validate_ssa},
    {"legalisation", qn_legalize, qn_validate_ssa},
    {"gathering results", qn_gather_results, NULL},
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
}

static struct qn_ir *select_function(nir_function *function,
                                     const struct qn_backend_options *options,
                                     const struct qn_calls *calls)
{
    qn_lower_continues(function);
    qn_flatten_ifs(function);

    struct qn_ir *ir = qn_select(NULL, function, options, calls);

    if (calls->is_callee)
        ir->register_limit -= function->num_params + QN_CALL_SPARE_REGISTERS;
    if (qn_debug(QN_DEBUG_SPILL)) {
        ir->register_limit =
            MAX3(QN_MIN_REGISTERS, ir->passed_words + QN_MIN_REGISTERS / 2, ir->call_registers);
    }
    return ir;
}

static void finish_function(void *mem_ctx, struct qn_ir *ir, struct qn_backend_result *result)
{
    if (ir->error)
        result->error = ralloc_strdup(mem_ctx, ir->error);
    ralloc_free(ir);
}

static bool validates(const struct qn_ir *ir)
{
    return ir->options.validate || qn_validates_always();
}

static void check_code(struct qn_ir *ir, const struct qn_machine_code *code)
{
    if (validates(ir) && !ir->error) {
        qn_validate_code(ir, code);
        blame(ir, "emission");
    }
}

/* Calls ---------------------------------------------------------------------------------------- */

/* The callees come first in the code, behind a jump, so that it still ends in the body's stop. */
struct library {
    struct qn_callee *callees;
    unsigned count;
    struct qn_machine_code code;
};

static unsigned write_jump(uint8_t *out, unsigned to_B)
{
    return qn_encode(&(struct qn_instr){.op = QN_OP_JMP_ANY, .displacement_B = to_B},
                     QN_ENCODE_PROVEN, out);
}

static void append_code(void *mem_ctx, struct qn_machine_code *code,
                        const struct qn_machine_code *more)
{
    code->bytes = reralloc_size(mem_ctx, code->bytes, code->size_B + more->size_B);
    memcpy(code->bytes + code->size_B, more->bytes, more->size_B);
    code->size_B += more->size_B;
    code->stats.instructions += more->stats.instructions;
    code->stats.registers = MAX2(code->stats.registers, more->stats.registers);
    code->stats.spills += more->stats.spills;
    code->stats.fills += more->stats.fills;
    code->stats.loops += more->stats.loops;
}

static struct qn_calls place_after(const struct library *library, const nir_shader *nir)
{
    return (struct qn_calls){
        .callees = library->callees,
        .offset_B = library->code.size_B,
        .array_words = library->callees ? DIV_ROUND_UP(nir->scratch_size, 4) : 0,
    };
}

static void compile_callee(void *mem_ctx, struct library *library, nir_function *function,
                           struct qn_backend_options options, struct qn_backend_result *result)
{
    if (!library->count) {
        library->callees =
            ralloc_array(mem_ctx, struct qn_callee, exec_list_length(&function->shader->functions));
        library->code.bytes = ralloc_size(mem_ctx, QN_MAX_INSTR_B);
        library->code.size_B = write_jump(library->code.bytes, 0);
        library->code.stats.instructions = 1;
    }

    struct qn_calls calls = place_after(library, function->shader);
    struct qn_machine_code code = {0};

    /* Like a main part, it receives and sends words, and leaves the stage's contract to others. */
    options.place = QN_MAIN_PART;
    calls.is_callee = true;

    struct qn_ir *ir = select_function(function, &options, &calls);

    run_passes(ir, ir, validates(ir), &code);
    if (!ir->error) {
        function->pass_flags = library->count;
        library->callees[library->count++] = (struct qn_callee){
            .offset_B = calls.offset_B,
            .registers = MAX3(code.stats.registers, ir->passed_words, function->num_params),
            .results = ir->sent_words,
            .mask_depth = ir->mask_depth,
            .frame_words = ir->frame_words,
            .publication_words = ir->publication_words,
            .uses = ir->uses,
        };
        check_code(ir, &code);
        append_code(mem_ctx, &library->code, &code);
        write_jump(library->code.bytes, library->code.size_B);
    }
    finish_function(mem_ctx, ir, result);
}

static const char *refuse_call(void *mem_ctx, const nir_function *callee)
{
    if (callee->driver_attributes == QN_FUNCTION_IS_RECURSIVE) {
        return ralloc_asprintf(mem_ctx, "function %s is recursive, and this GPU has no call stack",
                               callee->name);
    }
    return callee->impl
               ? NULL
               : ralloc_asprintf(mem_ctx, "function %s is called, but has no body", callee->name);
}

static bool may_have_calls(const nir_shader *nir)
{
    nir_foreach_function(function, nir) {
        if (!function->is_entrypoint && !function->is_preamble)
            return true;
    }
    return false;
}

/* Optimisation may have removed the last call to a function, which then takes no room. */
static void compile_callees(void *mem_ctx, struct library *library, nir_shader *nir,
                            const struct qn_backend_options *options,
                            struct qn_backend_result *result)
{
    nir_foreach_function(function, nir)
        function->pass_flags = NOT_COMPILED;
    nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
        nir_foreach_instr(instr, block) {
            if (instr->type != nir_instr_type_call || result->error)
                continue;

            nir_function *callee = nir_instr_as_call(instr)->callee;

            result->error = refuse_call(mem_ctx, callee);
            if (!result->error && callee->pass_flags == NOT_COMPILED)
                compile_callee(mem_ctx, library, callee, *options, result);
        }
    }
}

/* The body and the preamble -------------------------------------------------------------------- */

static void compile_program(void *mem_ctx, nir_function *function, struct library library,
                            const struct qn_backend_options *options, struct qn_machine_code *code,
                            struct qn_backend_result *result)
{
    const struct qn_calls calls = place_after(&library, function->shader);
    struct qn_ir *ir = select_function(function, options, &calls);

    run_passes(ir, mem_ctx, validates(ir), code);
    if (library.count && !ir->error) {
        append_code(mem_ctx, &library.code, code);
        *code = library.code;
    }
    check_code(ir, code);

    unsigned frame_size_B = (unsigned)align64((uint64_t)ir->frame_words * 4, FRAME_ALIGN_B);

    if (code == &result->preamble) {
        result->preamble_spills = frame_size_B;
    } else {
        result->frame_size_B = frame_size_B;
        result->publication_words = ir->publication_words;
        result->uses = ir->uses;
        memcpy(result->published, ir->published, sizeof(result->published));
    }
    finish_function(mem_ctx, ir, result);
}

bool qn_backend_compile(void *mem_ctx, nir_shader *nir, const struct qn_backend_options *options,
                        struct qn_backend_result *result)
{
    struct library library = {0};

    *result = (struct qn_backend_result){0};
    if (may_have_calls(nir))
        compile_callees(mem_ctx, &library, nir, options, result);
    nir_foreach_function_with_impl(function, impl, nir) {
        if (result->error)
            break;
        if (function->is_preamble)
            compile_program(mem_ctx, function, (struct library){0}, options, &result->preamble,
                            result);
        else if (function->is_entrypoint)
            compile_program(mem_ctx, function, library, options, &result->body, result);
    }
    return !result->error;
}
