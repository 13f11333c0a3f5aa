/* What is particular to calls in the caller: selecting them, and keeping their results in place.
 *
 * A callee is compiled first, so its caller knows all that it changes: the first few registers, and
 * the frame and the publication words up to a mark. Argument i and result i are in register i.
 */
#include "driver/compiler/backend/passes.h"
#include "driver/compiler/backend/select.h"

void qn_select_call(struct qn_selector *s, nir_call_instr *call)
{
    if (call->callee->is_entrypoint) {
        qn_ir_fail(s->ir, "the entry point is recursive, and this GPU has no call stack");
        return;
    }
    assert(s->ir->calls.callees && !s->ir->calls.is_callee);
    assert(call->num_params <= QN_MAX_CALL_WORDS);

    const struct qn_callee *callee = &s->ir->calls.callees[call->callee->pass_flags];
    struct qn_ir *ir = s->ir;
    struct qn_ref arguments[QN_MAX_CALL_WORDS];

    for (unsigned i = 0; i < call->num_params; i++)
        arguments[i] = qn_words(s, call->params[i].ssa)[0];
    qn_build(s->at, QN_IR_CALL, 0, call->num_params, arguments)->callee = callee;
    s->callee = callee;

    if (s->mask_depth + callee->mask_depth > QN_MAX_MASK_DEPTH) {
        qn_ir_fail(ir, "loops are nested too deeply: the limit is %u, with those in function %s",
                   QN_MAX_MASK_DEPTH / QN_LOOP_LEVELS, call->callee->name);
    }
    ir->frame_words = MAX2(ir->frame_words, callee->frame_words);
    ir->publication_words = MAX2(ir->publication_words, callee->publication_words);
    ir->call_registers =
        MAX2(ir->call_registers, callee->registers + call->num_params + QN_CALL_SPARE_REGISTERS);
    qn_add_code_uses(&ir->uses, &callee->uses);
}

/* A function that never returns has no results. */
void qn_select_result(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    assert(s->callee);
    if ((unsigned)nir_intrinsic_base(intr) >= s->callee->results)
        return;

    struct qn_ir_instr *result = qn_build(s->at, QN_IR_RESULT, 1, 0, NULL);

    result->hw.output = (uint8_t)nir_intrinsic_base(intr);
    qn_bind_results(s, &intr->def, 0, result);
}

/* Until a result is a value, its register is in use without the spiller's knowledge. */
void qn_gather_results(struct qn_ir *ir)
{
    struct qn_ir_instr *call = NULL;

    if (!ir->call_registers)
        return;
    qn_foreach_instr_in(instr, ir) {
        if (instr->op == QN_IR_CALL)
            call = instr;
        else if (instr->op == QN_IR_RESULT && call && call->link.next != &instr->link)
            qn_move_instr(qn_after(ir, call), instr);
    }
}
