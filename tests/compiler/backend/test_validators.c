/* Each validator accepts a sound program, and refuses each way of breaking it. */
#include <stdlib.h>
#include <string.h>

#include "driver/compiler/backend/allocate.h"
#include "driver/compiler/backend/passes.h"
#include "isa/text.h"
#include "support/test.h"

/* x = lane; if (x) { y = x + x; spill y and fill it } ; store (phi(y, x), x) at index x */
struct sample {
    struct qn_ir *ir;
    struct qn_block *entry, *then, *otherwise, *merge;
    struct qn_ir_instr *x, *test, *y, *save, *fill, *phi, *store;
};

static struct sample build_sample(void)
{
    struct qn_ir *ir = qn_ir_create(NULL, QN_ISA_PROGRAM_COMPUTE, 4);
    struct sample s = {.ir = ir, .entry = qn_add_block(ir)};
    struct qn_ref word = qn_ref_to(QN_FILE_FRAME, 0);

    s.then = qn_add_block(ir);
    s.otherwise = qn_add_block(ir);
    s.merge = qn_add_block(ir);
    s.entry->exit = QN_EXIT_IF;
    qn_add_edge(ir, s.entry, s.then);
    qn_add_edge(ir, s.entry, s.otherwise);
    qn_add_edge(ir, s.then, s.merge);
    qn_add_edge(ir, s.otherwise, s.merge);

    s.x = qn_build(qn_at_end(ir, s.entry), QN_OP_GETSR, 1, 0, NULL);

    struct qn_ref x = s.x->dest[0];

    s.test = QN_BUILD(qn_at_end(ir, s.entry), QN_OP_PCMP, 0, x, qn_const(1));
    s.y = QN_BUILD(qn_at_end(ir, s.then), QN_OP_IADD, 1, x, x);
    s.save = qn_build_to(qn_at_end(ir, s.then), QN_OP_SAVE, word, 1, s.y->dest);
    s.fill = QN_BUILD(qn_at_end(ir, s.then), QN_OP_FILL, 1, word);
    s.phi = QN_BUILD(qn_at_end(ir, s.merge), QN_IR_PHI, 1, s.fill->dest[0], x);
    s.store = QN_BUILD(qn_at_end(ir, s.merge), QN_OP_ST, 0, qn_ref_to(QN_FILE_UNIFORM, 0), x,
                       s.phi->dest[0], x);
    s.store->src[3].operand = QN_SRC_DATA;
    ir->frame_words = 2;

    qn_validate_ssa(ir);
    assert_null(ir->error);
    return s;
}

static struct sample allocate_sample(void)
{
    struct sample s = build_sample();

    qn_allocate_registers(s.ir);
    qn_validate_allocation(s.ir);
    assert_null(s.ir->error);
    return s;
}

static void expect_error(struct qn_ir *ir, const char *reason)
{
    if (!ir->error || !strstr(ir->error, reason))
        fail_msg("expected \"%s\", and got \"%s\"", reason, ir->error ? ir->error : "");
    ralloc_free(ir);
}

#define REFUSES(build, validate, damage, reason)                                                   \
    do {                                                                                           \
        struct sample s = build();                                                                 \
        damage;                                                                                    \
        validate(s.ir);                                                                            \
        expect_error(s.ir, reason);                                                                \
    } while (0)

static void broken_ssa_is_refused(void **state)
{
    (void)state;
#define SSA(damage, reason) REFUSES(build_sample, qn_validate_ssa, damage, reason)
    SSA(s.y->dest[0] = s.x->dest[0], "defined twice");
    SSA(s.y->src[0].value = 99, "does not exist");
    SSA(s.y->dest[0].value = 99, "does not exist");
    SSA(s.store->src[1].value = s.y->dest[0].value, "read before it is defined");
    SSA(s.phi->src[1].value = s.y->dest[0].value, "read before it is defined");
    SSA(qn_move_instr(qn_at_end(s.ir, s.then), s.y), "read before it is defined");
    SSA(qn_move_instr(qn_at_end(s.ir, s.merge), s.phi), "not at the top");
    SSA(s.phi->src_count = 1, "one source for each edge");
    SSA(list_del(&s.test->link), "without a comparison");
    SSA(s.y->block = s.merge, "names another block");
    SSA(s.entry->exit = QN_EXIT_ONWARD, "wrong number of successors");
    SSA(s.then->predecessor_count = 0, "does not know its predecessor");
    SSA(qn_add_edge(s.ir, s.merge, s.then), "no room for copies");
}

static void broken_allocation_is_refused(void **state)
{
    (void)state;
#define ALLOCATION(damage, reason) REFUSES(allocate_sample, qn_validate_allocation, damage, reason)
    ALLOCATION(s.y->src[0].reg = 40, "iadd in block 1 does not find");
    /* x is lost on one path only. */
    ALLOCATION(
        qn_build_copy(qn_after(s.ir, s.y), s.y->dest[0].value, s.x->dest[0].reg, s.y->dest[0].reg),
        "does not find");
    ALLOCATION(list_del(&qn_last_instr(s.otherwise)->link), "phi in block 3 does not find");
    /* The save has destroyed it. */
    ALLOCATION(qn_build_copy(qn_after(s.ir, s.save), s.y->dest[0].value, 40, s.save->src[0].reg),
               "mov in block 1 does not find");
    ALLOCATION(s.fill->src[0].value = 1, "lost its spilled value");
    ALLOCATION(s.save->spill_slot = 1, "lost its spilled value");
    ALLOCATION(s.store->src[3].reg++, "not in a row");
    ALLOCATION(s.x->dest[0].reg = QN_LOW_GPRS, "out of reach");
    ALLOCATION(s.ir->register_limit = 1, "out of reach");
    ALLOCATION((s.y->op = QN_OP_IPOS, s.y->src[0].reg = 1), "needs an even register");
    ALLOCATION((s.y->op = QN_IR_PACK_HALVES, s.y->dest[0].reg = s.y->src[0].reg), "too early");
}

static void expect_code_refused(enum qn_isa_program_kind kind, const char *text, const char *reason)
{
    struct qn_ir *ir = qn_ir_create(NULL, kind, 0);
    struct qn_text_error error;
    size_t size_B;
    uint8_t *bytes = qn_assemble(text, strlen(text), &size_B, &error);

    if (!bytes)
        fail_msg("%s", error.message);
    qn_validate_code(ir, &(struct qn_machine_code){.bytes = bytes, .size_B = (unsigned)size_B});
    free(bytes);
    expect_error(ir, reason);
}

static void broken_code_is_refused(void **state)
{
    (void)state;
    expect_code_refused(QN_ISA_PROGRAM_COMPUTE,
                        "getsr r0 sr=global_x slot=1\n iadd r1, r0, #1\n wait wait=1\n stop",
                        "read-before-wait");
    expect_code_refused(QN_ISA_PROGRAM_COMPUTE, "mov r0, #1\n imsub r1, r0, r0, r0\n stop",
                        "has not run on silicon");
    expect_code_refused(QN_ISA_PROGRAM_COMPUTE,
                        "mov r0, #1\n bitop p0, r0, r0 tt=or slot=1\n wait wait=1\n stop",
                        "publication words");
    expect_code_refused(QN_ISA_PROGRAM_COMPUTE, "mov r0, #0\n mov r1, #1\n pst r0, r1.rel\n stop",
                        "more of the frame");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broken_ssa_is_refused),
        cmocka_unit_test(broken_allocation_is_refused),
        cmocka_unit_test(broken_code_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
