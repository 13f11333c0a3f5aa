/* Folding, memory, subgroups, control flow and limits, each in a kernel whose result is easy to
 * state. */
#include "isa/isa.h"
#include "kernel.h"

static void expect_refusal(struct kernel *k, const char *reason)
{
    assert_false(kernel_compile(k));
    if (!strstr(k->result.error, reason))
        fail_msg("refused with \"%s\"", k->result.error);
}

/* The names of the instructions between the kernel's last load and its last store. */
static void expect_between_accesses(struct kernel *k, const char *expected)
{
    const struct qn_machine_code *code = &k->result.body;
    char *names = ralloc_strdup(k->builder.shader, ""), *found = names;
    struct qn_instr instr;

    assert_true(kernel_compile(k));
    for (unsigned at_B = 0; at_B < code->size_B; at_B += instr.length_B) {
        qn_decode(code->bytes + at_B, code->size_B - at_B, false, &instr);
        if (instr.op == QN_OP_ST)
            found = names;
        names = instr.op == QN_OP_LD
                    ? ""
                    : ralloc_asprintf(k->builder.shader, "%s%s%s", names, *names ? " " : "",
                                      qn_op_info(instr.op)->name);
    }
    assert_string_equal(found, expected);
}

KERNEL_TEST(modifiers_uniforms_and_small_constants_are_free)
{
    nir_def *x = nir_fneg(b, nir_fabs(b, kernel_load(k, 0)));

    kernel_store(k, 1, nir_fsat(b, nir_ffma(b, x, kernel_uniform(k, 0), nir_imm_float(b, -0.5f))));
    expect_between_accesses(k, "ffma");
}

KERNEL_TEST(a_comparison_merges_into_its_select_and_a_product_into_its_sum)
{
    nir_def *x = kernel_load(k, 0), *sum = nir_iadd(b, nir_imul(b, x, x), k->lane);

    kernel_store(k, 1, nir_bcsel(b, nir_inot(b, nir_ilt(b, nir_imm_int(b, 5), x)), sum, x));
    expect_between_accesses(k, "imad csel");
}

KERNEL_TEST(a_store_does_not_overtake_a_load)
{
    nir_def *old = kernel_load(k, 0);

    kernel_store(k, 0, k->lane);
    nir_global_atomic_quince(b, 32, k->table_address, k->lane, old,
                             .atomic_op = nir_atomic_op_iadd);
    expect_between_accesses(k, "wait");
}

KERNEL_TEST(narrow_accesses_touch_only_their_bytes)
{
    struct qn_memory_access bytes = {k->table_address, k->lane, 0, 1, 0};
    struct qn_memory_access halves = {k->table_address, k->lane, 1, 2, 0};
    struct qn_memory_access second_byte = {nir_iadd_imm(b, k->table_address, 3 * 4 * LANES + 1),
                                           k->lane, 2, 1, 0};

    for (unsigned i = 0; i < 4 * LANES; i++)
        ((uint8_t *)k->table[0])[i] = (uint8_t)(128 + i);
    kernel_store(k, 1, qn_nir_load(b, &bytes, 1));
    kernel_store(k, 2, qn_nir_load(b, &halves, 1));
    qn_nir_store(b, &second_byte, nir_iadd_imm(b, k->lane, 1024));
    kernel_run(k);
    expect_row(k, 1, 128 + lane);
    expect_row(k, 2, (128 + 2 * lane) + (129 + 2 * lane) * 256);
    expect_row(k, 3, lane * 256);
}

KERNEL_TEST(a_vector_is_gathered_from_anywhere)
{
    struct qn_memory_access access = {k->table_address, k->lane, 4, 4, 0};

    k->uniforms[0] = 77;
    qn_nir_store(b, &access,
                 nir_vec4(b, k->lane, kernel_uniform(k, 0), k->lane, nir_imm_int(b, 1000)));
    qn_nir_store(b, &access,
                 nir_swizzle(b, qn_nir_load(b, &access, 4), (unsigned[]){3, 2, 1, 0}, 4));
    kernel_run(k);
    for (uint32_t lane = 0; lane < LANES; lane++)
        assert_memory_equal(&k->table[lane / 8][lane % 8 * 4], ((uint32_t[]){1000, lane, 77, lane}),
                            16);
}

KERNEL_TEST(a_wrapping_index_is_not_split)
{
    nir_def *index = nir_iadd_imm(b, kernel_load(k, 0), 2);
    struct qn_memory_access access = {k->table_address, index, 2, 4, 0};

    memset(k->table[0], UINT8_MAX, sizeof(k->table[0]));
    kernel_store(k, 1, qn_nir_load(b, &access, 1));
    kernel_run(k);
    expect_row(k, 1, UINT32_MAX);
}

KERNEL_TEST(addresses_carry)
{
    nir_def *sum = nir_iadd(b, nir_pack_64_2x32_split(b, nir_imm_int(b, -16), nir_imm_int(b, 5)),
                            nir_u2u64(b, k->lane));

    kernel_store(k, 0, nir_unpack_64_2x32_split_x(b, sum));
    kernel_store(k, 1, nir_unpack_64_2x32_split_y(b, sum));
    kernel_run(k);
    expect_row(k, 0, lane - 16);
    expect_row(k, 1, lane < 16 ? 5 : 6);
}

KERNEL_TEST(atomics_keep_the_operands_that_they_destroy)
{
    nir_def *seven = nir_imm_int(b, 7), *data = nir_iadd_imm(b, k->lane, 100);

    nir_global_atomic_quince(b, 32, k->table_address, k->lane, seven,
                             .atomic_op = nir_atomic_op_iadd);
    kernel_store(k, 1,
                 nir_global_atomic_swap_quince(b, 32, k->table_address, k->lane, seven, data,
                                               .atomic_op = nir_atomic_op_cmpxchg));
    kernel_store(k, 2,
                 nir_global_atomic_quince(b, 32, k->table_address, k->lane, data,
                                          .atomic_op = nir_atomic_op_iadd));
    kernel_run(k);
    expect_row(k, 0, 2 * (lane + 100));
    expect_row(k, 1, 7);
    expect_row(k, 2, lane + 100);
}

KERNEL_TEST(shared_memory_passes_values_between_lanes)
{
    nir_def *own = nir_ishl_imm(b, k->lane, 3), *mirror = nir_isub_imm(b, 8 * (LANES - 1), own);

    b->shader->info.shared_size = 8 * LANES + 16;
    nir_store_shared(b, nir_vec2(b, k->lane, nir_imm_int(b, 9)), own, .base = 16, .align_mul = 8);
    kernel_store(
        k, 0, nir_shared_atomic(b, 32, own, k->lane, .base = 20, .atomic_op = nir_atomic_op_iadd));
    nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
                nir_var_mem_shared | nir_var_mem_global);

    nir_def *pair = nir_load_shared(b, 2, 32, mirror, .base = 16, .align_mul = 4);

    kernel_store(k, 1, nir_channel(b, pair, 0));
    kernel_store(k, 2, nir_channel(b, pair, 1));
    kernel_run(k);
    expect_row(k, 0, 9);
    expect_row(k, 1, 31 - lane);
    expect_row(k, 2, 40 - lane);
}

KERNEL_TEST(subgroup_operations_see_every_lane)
{
    kernel_store(k, 0, nir_ballot(b, 1, 32, nir_ult_imm(b, k->lane, 3)));
    kernel_store(k, 1, nir_shuffle_xor(b, k->lane, nir_imm_int(b, 5)));
    kernel_store(k, 2, nir_shuffle(b, k->lane, nir_ushr_imm(b, k->lane, 1)));
    kernel_store(k, 3, nir_reduce(b, k->lane, .reduction_op = nir_op_umax));
    kernel_store(k, 4, nir_inclusive_scan(b, k->lane, .reduction_op = nir_op_iadd));
    kernel_run(k);
    expect_row(k, 0, 7);
    expect_row(k, 1, lane ^ 5);
    expect_row(k, 2, lane / 2);
    expect_row(k, 3, 31);
    expect_row(k, 4, lane * (lane + 1) / 2);
}

KERNEL_TEST(an_undefined_value_has_one)
{
    nir_push_if(b, nir_test_mask(b, k->lane, 1));
    nir_def *defined = kernel_load(k, 1);
    nir_push_else(b, NULL);
    nir_def *undefined = nir_undef(b, 1, 32);
    nir_pop_if(b, NULL);
    kernel_store(k, 0, nir_iadd(b, nir_if_phi(b, defined, undefined), k->lane));
    kernel_run(k);
    expect_row(k, 0, lane);
}

/* Lane n passes `count` values round a ring n times. */
static void rotate_ring(struct kernel *k, nir_builder *b, unsigned count)
{
    nir_def *ring[ROWS], *values[ROWS], *passes = nir_decl_reg(b, 1, 32, 0);

    nir_store_reg(b, k->lane, passes);
    for (unsigned i = 0; i < count; i++) {
        ring[i] = nir_decl_reg(b, 1, 32, 0);
        nir_store_reg(b, nir_imm_int(b, (int)(1000 * i)), ring[i]);
    }
    nir_push_loop(b);
    nir_break_if(b, nir_ieq_imm(b, nir_load_reg(b, passes), 0));
    nir_store_reg(b, nir_iadd_imm(b, nir_load_reg(b, passes), -1), passes);
    for (unsigned i = 0; i < count; i++)
        values[i] = nir_load_reg(b, ring[i]);
    for (unsigned i = 0; i < count; i++)
        nir_store_reg(b, values[(i + 1) % count], ring[i]);
    nir_pop_loop(b, NULL);
    for (unsigned i = 0; i < count; i++)
        kernel_store(k, i, nir_load_reg(b, ring[i]));
    nir_lower_reg_intrinsics_to_ssa(b->shader);
    kernel_run(k);
    for (unsigned i = 0; i < count; i++)
        expect_row(k, i, 1000 * ((i + lane) % count));
}

static void phis_rotate_in_registers_and_in_the_frame(void **state)
{
    (void)state;
    for (unsigned count = 2; count < 130; count += count > 88 && count < 96 ? 1 : 11) {
        struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);

        rotate_ring(k, &k->builder, count);
        if (count < 90 || count > 95)
            assert_int_equal(k->result.body.stats.spills > 0, count > 95);
    }
}

/* Lane n enters the first 4n levels. */
static void nest_ifs(struct kernel *k, nir_builder *b, unsigned depth)
{
    for (unsigned level = 0; level < depth; level++) {
        nir_push_if(b, nir_ugt_imm(b, k->lane, level / 4));
        kernel_store(k, 0, nir_imm_int(b, (int)level + 1));
    }
    for (unsigned level = 0; level < depth; level++)
        nir_pop_if(b, NULL);
}

KERNEL_TEST(ifs_nest_to_any_depth)
{
    nest_ifs(k, b, 300);
    kernel_run(k);
    expect_row(k, 0, 4 * lane);
}

/* Each loop runs once, and the innermost stores. Having no test, it needs no level for one. */
static void nest_loops(struct kernel *k, nir_builder *b, unsigned depth)
{
    for (unsigned level = 0; level < depth; level++)
        nir_push_loop(b);
    kernel_store(k, 0, k->lane);
    for (unsigned level = 0; level < depth; level++) {
        nir_jump(b, nir_jump_break);
        nir_pop_loop(b, NULL);
    }
}

KERNEL_TEST(loops_nest_64_deep)
{
    nest_loops(k, b, 64);
    kernel_run(k);
    expect_row(k, 0, lane);
}

KERNEL_TEST(deeper_loops_are_refused)
{
    nest_loops(k, b, 65);
    expect_refusal(k, "loops are nested too deeply: the limit is 63");
}

/* Each value comes from the one before, and is needed again after the last. */
KERNEL_TEST(thousands_of_values_are_spilled)
{
    nir_def *values[2500] = {k->lane};

    for (unsigned i = 1; i < ARRAY_SIZE(values); i++)
        values[i] = nir_iadd(b, values[i - 1], k->lane);

    nir_def *hash = nir_imm_int(b, 0);

    for (unsigned i = ARRAY_SIZE(values); i-- > 0;)
        hash = nir_ixor(b, nir_imul_imm(b, hash, 3), values[i]);
    kernel_store(k, 0, hash);
    kernel_run(k);
    assert_true(k->result.frame_size_B > 4 * 2048);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t expected = 0;

        for (uint32_t i = ARRAY_SIZE(values); i > 0; i--)
            expected = 3 * expected ^ i * lane;
        assert_int_equal(k->table[0][lane], expected);
    }
}

KERNEL_TEST(an_oversized_frame_is_refused)
{
    b->shader->scratch_size = 32768 + 4;
    nir_store_scratch(b, k->lane, k->lane, .align_mul = 4);
    expect_refusal(k, "the limit is 32768");
}

KERNEL_TEST(an_operation_outside_the_contract_is_named)
{
    kernel_store(k, 0, nir_udiv(b, k->lane, k->lane));
    expect_refusal(k, "udiv");
}

static void outputs_take_the_words_of_finished_samples(void **state)
{
    struct kernel *k = kernel_begin(MESA_SHADER_VERTEX);
    nir_builder *b = &k->builder;
    nir_tex_instr *tex = nir_tex_instr_create(b->shader, 0);
    nir_def *zero = nir_imm_int(b, 0);
    const unsigned lod_mode = 0x0100; /* 2D, at a given level. */

    (void)state;
    tex->op = nir_texop_txl;
    nir_def_init(&tex->instr, &tex->def, 4, 32);
    nir_builder_instr_insert(b, &tex->instr);
    b->cursor = nir_before_instr(&tex->instr);
    qn_nir_set_texture_words(b, tex, lod_mode, NULL, (nir_def *[]){zero, zero, zero, zero}, 4,
                             nir_imm_ivec2(b, 0, 0));
    b->cursor = nir_after_instr(&tex->instr);
    for (unsigned word = 0; word < 128; word++)
        nir_store_output_word_quince(b, nir_iadd_imm(b, nir_channel(b, &tex->def, 0), word),
                                     .base = word);
    assert_true(kernel_compile(k));
    assert_int_equal(k->result.publication_words, 128);
}

static void too_many_vertex_outputs_are_refused(void **state)
{
    struct kernel *k = kernel_begin(MESA_SHADER_VERTEX);

    (void)state;
    for (unsigned word = 0; word < 129; word++)
        nir_store_output_word_quince(&k->builder, nir_imm_int(&k->builder, (int)word),
                                     .base = word);
    expect_refusal(k, "have 129 components");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modifiers_uniforms_and_small_constants_are_free),
        cmocka_unit_test(a_comparison_merges_into_its_select_and_a_product_into_its_sum),
        cmocka_unit_test(a_store_does_not_overtake_a_load),
        cmocka_unit_test(narrow_accesses_touch_only_their_bytes),
        cmocka_unit_test(a_vector_is_gathered_from_anywhere),
        cmocka_unit_test(a_wrapping_index_is_not_split),
        cmocka_unit_test(addresses_carry),
        cmocka_unit_test(atomics_keep_the_operands_that_they_destroy),
        cmocka_unit_test(shared_memory_passes_values_between_lanes),
        cmocka_unit_test(subgroup_operations_see_every_lane),
        cmocka_unit_test(an_undefined_value_has_one),
        cmocka_unit_test(phis_rotate_in_registers_and_in_the_frame),
        cmocka_unit_test(ifs_nest_to_any_depth),
        cmocka_unit_test(loops_nest_64_deep),
        cmocka_unit_test(deeper_loops_are_refused),
        cmocka_unit_test(thousands_of_values_are_spilled),
        cmocka_unit_test(an_oversized_frame_is_refused),
        cmocka_unit_test(an_operation_outside_the_contract_is_named),
        cmocka_unit_test(outputs_take_the_words_of_finished_samples),
        cmocka_unit_test(too_many_vertex_outputs_are_refused),
    };

    return cmocka_run_group_tests(tests, kernel_set_up, kernel_tear_down);
}
