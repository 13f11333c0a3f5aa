/* Chooses the functions of a kernel that stay real calls.
 *
 * A sine of a float16 is sixteen copies of a long function, and a program may take many. Inlining
 * them all takes more time than anything else in building it.
 *
 * The source cannot choose: Rusticl runs Clang without optimisation, which marks every function
 * `noinline`. */
#include "base/debug.h"
#include "driver/compiler/passes/passes.h"
#include "driver/opencl/kernel.h"
#include "util/u_dynarray.h"

/* In NIR instructions: a function must be this long, and calling it must save this many. */
#define SHORTEST_CALLEE 150
#define LEAST_SAVING 4000
#define FAR_TOO_MANY (UINT64_C(1) << 30)

struct function {
    nir_function *nir;
    bool has_barrier; /* None has run inside a call. */
    uint64_t length;  /* with all that it calls inlined */
    uint64_t copies;  /* in the kernel, if all were inlined */
    uint64_t kept_calls;
    struct util_dynarray callees; /* struct function *, once for each call */
};

struct graph {
    struct hash_table *functions;
    struct util_dynarray order; /* struct function *, each after all that it calls */
};

static struct function *visit(struct graph *graph, nir_function *nir)
{
    const struct hash_entry *known = _mesa_hash_table_search(graph->functions, nir);
    if (known)
        return known->data;

    struct function *function = rzalloc(graph->functions, struct function);
    function->nir = nir;
    util_dynarray_init(&function->callees, function);
    _mesa_hash_table_insert(graph->functions, nir, function);
    nir_foreach_block (block, nir->impl) {
        nir_foreach_instr (instr, block) {
            function->length++;
            function->has_barrier |=
                instr->type == nir_instr_type_intrinsic &&
                nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_barrier;
            if (instr->type != nir_instr_type_call || !nir_instr_as_call(instr)->callee->impl)
                continue;

            struct function *callee = visit(graph, nir_instr_as_call(instr)->callee);
            function->length = MIN2(function->length + callee->length, FAR_TOO_MANY);
            function->has_barrier |= callee->has_barrier;
            util_dynarray_append(&function->callees, struct function *, callee);
        }
    }
    util_dynarray_append(&graph->order, struct function *, function);
    return function;
}

/* Calls do not nest. So a function that would repeat a kept one inside it is inlined instead. */
static void choose(struct function *function)
{
    util_dynarray_foreach (&function->callees, struct function *, callee) {
        function->kept_calls = MIN2(
            function->kept_calls + ((*callee)->nir->dont_inline ? 1 : (*callee)->kept_calls), 2);
    }
    const bool pays = function->length >= SHORTEST_CALLEE && function->kept_calls < 2 &&
                      (function->copies - 1) * function->length >= LEAST_SAVING;
    function->nir->dont_inline = (pays || qn_debug(QN_DEBUG_CALLS)) && !function->has_barrier;
}

void qn_cl_choose_calls(nir_shader *nir)
{
    struct graph graph = {.functions = _mesa_pointer_hash_table_create(NULL)};
    util_dynarray_init(&graph.order, graph.functions);
    visit(&graph, nir_shader_get_entrypoint(nir)->function)->copies = 1;

    util_dynarray_foreach_reverse (&graph.order, struct function *, caller) {
        util_dynarray_foreach (&(*caller)->callees, struct function *, callee)
            (*callee)->copies = MIN2((*callee)->copies + (*caller)->copies, FAR_TOO_MANY);
    }
    util_dynarray_foreach (&graph.order, struct function *, function)
        choose(*function);
    ralloc_free(graph.functions);
}
