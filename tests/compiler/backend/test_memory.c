/* Pointers, atomics through them, and the instructions of the memory model. */
#include "isa/isa.h"
#include "kernel.h"

#define ROW_B (4 * LANES)

static nir_def *row_address(struct kernel *k, unsigned row)
{
    return nir_iadd_imm(&k->builder, k->table_address, (uint64_t)row * ROW_B);
}

static nir_def *own_word(struct kernel *k, unsigned row)
{
    nir_builder *b = &k->builder;

    return nir_iadd(b, row_address(k, row), nir_imul_imm(b, nir_u2u64(b, k->lane), 4));
}

static void number_words(struct kernel *k, unsigned row)
{
    for (unsigned lane = 0; lane < LANES; lane++)
        k->table[row][lane] = 100 + lane;
}

/* Fences by their control field, and accesses with their words. `all` adds the arithmetic. */
static void expect_code(struct kernel *k, bool all, const char *expected)
{
    const struct qn_machine_code *code = &k->result.body;
    char *text = ralloc_strdup(k->builder.shader, "");
    struct qn_instr instr;

    for (unsigned at_B = 0; at_B < code->size_B; at_B += instr.length_B) {
        qn_decode(code->bytes + at_B, code->size_B - at_B, false, &instr);
        if (instr.op == QN_OP_FENCE) {
            ralloc_asprintf_append(&text, " %04x", instr.fence);
        } else if (instr.op == QN_OP_LD || instr.op == QN_OP_ST) {
            ralloc_asprintf_append(&text, " %s%u%s", qn_op_info(instr.op)->name,
                                   instr.op == QN_OP_LD ? instr.dst.count
                                                        : instr.src[QN_SRC_DATA].count,
                                   instr.coherent ? ".coherent" : "");
        } else if (all && instr.op != QN_OP_WAIT) {
            ralloc_asprintf_append(&text, " %s", qn_op_info(instr.op)->name);
        }
    }
    assert_string_equal(text + !!*text, expected);
}

KERNEL_TEST(a_base_an_index_and_a_constant_need_no_arithmetic)
{
    number_words(k, 2);
    nir_store_global(b, own_word(k, 3), 4, nir_load_global(b, own_word(k, 2), 4, 1, 32), 1);
    kernel_lower_and_run(k);
    expect_row(k, 3, 100 + lane);
    expect_code(k, true, "mov getsr ld1 st1 stop");
}

KERNEL_TEST(an_offset_wraps_at_32_bits_and_a_signed_one_goes_back)
{
    nir_def *wrapped = nir_ishl_imm(b, nir_iadd(b, k->lane, kernel_uniform(k, 0)), 2);
    nir_def *back = nir_i2i64(b, nir_imul_imm(b, nir_iadd_imm(b, k->lane, 1), -4));

    number_words(k, 0);
    k->uniforms[0] = 1u << 30;
    kernel_store(
        k, 1, nir_load_global(b, nir_iadd(b, k->table_address, nir_u2u64(b, wrapped)), 4, 1, 32));
    kernel_store(k, 2, nir_load_global(b, nir_iadd(b, row_address(k, 1), back), 4, 1, 32));
    kernel_lower_and_run(k);
    expect_row(k, 1, 100 + lane);
    expect_row(k, 2, 131 - lane);
}

/* Lane n builds a list of n % 5 nodes, and then sums it. */
KERNEL_TEST(a_list_is_followed_to_its_null_pointer)
{
    nir_variable *node = nir_local_variable_create(b->impl, glsl_uint64_t_type(), NULL);
    nir_variable *sum = nir_local_variable_create(b->impl, glsl_uint64_t_type(), NULL);
    nir_def *head = nir_imm_int64(b, 0);

    for (unsigned i = 0; i < 4; i++) {
        nir_def *address =
            nir_iadd(b, row_address(k, 4 + 4 * i), nir_u2u64(b, nir_imul_imm(b, k->lane, 16)));

        nir_store_global(b, address, 16, nir_vec2(b, head, nir_imm_int64(b, i + 1)), 3);
        head = nir_bcsel(b, nir_ugt_imm(b, nir_umod_imm(b, k->lane, 5), i), address, head);
    }
    nir_store_var(b, node, head, 1);
    nir_store_var(b, sum, nir_imm_int64(b, 0), 1);
    nir_push_loop(b);
    nir_break_if(b, nir_ieq_imm(b, nir_load_var(b, node), 0));

    nir_def *fields = nir_load_global(b, nir_load_var(b, node), 16, 2, 64);

    nir_store_var(b, node, nir_channel(b, fields, 0), 1);
    nir_store_var(b, sum, nir_iadd(b, nir_load_var(b, sum), nir_channel(b, fields, 1)), 1);
    nir_pop_loop(b, NULL);
    kernel_store(k, 0, nir_u2u32(b, nir_load_var(b, sum)));
    kernel_lower_and_run(k);
    expect_row(k, 0, lane % 5 * (lane % 5 + 1) / 2);
}

/* The branch is small and the load is uniform and constant: all that would invite moving it. */
KERNEL_TEST(a_guarded_null_pointer_is_not_followed)
{
    nir_def *pointer = nir_pack_64_2x32_split(b, kernel_uniform(k, 0), kernel_uniform(k, 1));
    nir_def *seven = nir_imm_int(b, 7);

    nir_push_if(b, nir_ine_imm(b, pointer, 0));
    nir_def *value = nir_load_global_constant(b, pointer, 4, 1, 32);
    nir_pop_if(b, NULL);
    kernel_store(k, 0, nir_if_phi(b, value, seven));
    kernel_lower_and_run(k);
    expect_row(k, 0, 7);
}

KERNEL_TEST(a_load_past_its_bound_reads_zero)
{
    nir_def *offset_B = nir_imul_imm(b, k->lane, 4), *bound_B = nir_imm_int(b, 43);
    nir_def *huge_B = nir_isub_imm(b, -4, offset_B);

    number_words(k, 0);
    kernel_store(
        k, 1,
        nir_load_global_constant_offset(b, 1, 32, k->table_address, offset_B, .align_mul = 4));
    kernel_store(k, 2,
                 nir_load_global_constant_bounded(b, 1, 32, k->table_address, offset_B, bound_B,
                                                  .align_mul = 4));
    kernel_store(k, 3,
                 nir_load_global_constant_bounded(b, 1, 32, k->table_address, huge_B, bound_B,
                                                  .align_mul = 4));
    kernel_lower_and_run(k);
    expect_row(k, 1, 100 + lane);
    expect_row(k, 2, lane < 10 ? 100 + lane : 0);
    expect_row(k, 3, 0);
}

KERNEL_TEST(atomics_take_any_pointer)
{
    nir_def *in_bytes = nir_iadd(b, k->table_address, nir_u2u64(b, nir_imul_imm(b, k->lane, 4)));
    nir_def *odd_sum = nir_iadd(b, nir_iadd_imm(b, k->table_address, 3 * ROW_B - 1),
                                nir_u2u64(b, kernel_uniform(k, 0)));

    number_words(k, 0);
    k->uniforms[0] = 1;
    kernel_store(k, 1,
                 nir_global_atomic(b, 32, in_bytes, k->lane, .atomic_op = nir_atomic_op_iadd));
    kernel_store(k, 2,
                 nir_global_atomic_swap(b, 32, own_word(k, 0), nir_imm_int(b, 104), k->lane,
                                        .atomic_op = nir_atomic_op_cmpxchg));
    nir_global_atomic(b, 32, odd_sum, nir_imm_float(b, 0.5f), .atomic_op = nir_atomic_op_fadd);
    kernel_lower_and_run(k);
    expect_row(k, 0, lane == 2 ? 2 : 100 + 2 * lane);
    expect_row(k, 1, 100 + lane);
    expect_row(k, 2, 100 + 2 * lane);
    assert_int_equal(k->table[3][0], fui(16));
}

KERNEL_TEST(coherent_and_volatile_accesses_pass_the_cache)
{
    nir_def *own = nir_imul_imm(b, nir_u2u64(b, k->lane), 16);
    nir_def *three = nir_build_load_global(b, 3, 32, nir_iadd(b, row_address(k, 0), own),
                                           .access = ACCESS_COHERENT, .align_mul = 16);

    number_words(k, 0);
    nir_build_store_global(b, three, nir_iadd(b, row_address(k, 4), own), .access = ACCESS_VOLATILE,
                           .align_mul = 16);
    kernel_lower_and_run(k);
    expect_row(k, 4, lane % 4 < 3 ? 100 + lane : 0);
    expect_code(k, false, "ld2.coherent ld1.coherent 0a84 st2.coherent st1.coherent");
}

static void each_barrier_has_the_fences_of_its_scope(void **state)
{
    static const struct {
        mesa_scope execution, memory;
        nir_variable_mode modes;
        const char *code;
    } cases[] = {
        {SCOPE_WORKGROUP, SCOPE_NONE, 0, "0941"},
        {SCOPE_WORKGROUP, SCOPE_WORKGROUP, nir_var_mem_shared, "0961"},
        {SCOPE_WORKGROUP, SCOPE_WORKGROUP, nir_var_mem_global, "0885"},
        {SCOPE_WORKGROUP, SCOPE_WORKGROUP, nir_var_mem_ssbo | nir_var_mem_shared, "0885 0961"},
        {SCOPE_WORKGROUP, SCOPE_DEVICE, nir_var_mem_global, "0a84 0941"},
        {SCOPE_WORKGROUP, SCOPE_QUEUE_FAMILY, nir_var_image | nir_var_mem_shared, "0a84 0961"},
        {SCOPE_SUBGROUP, SCOPE_DEVICE, nir_var_mem_global, "0a84"},
        {SCOPE_NONE, SCOPE_DEVICE, nir_var_mem_shared, ""},
        {SCOPE_NONE, SCOPE_WORKGROUP, nir_var_mem_global | nir_var_mem_shared, ""},
        {SCOPE_SUBGROUP, SCOPE_SUBGROUP, nir_var_mem_global, ""},
    };

    (void)state;
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);

        nir_barrier(&k->builder, cases[i].execution, cases[i].memory,
                    cases[i].modes ? NIR_MEMORY_ACQ_REL : 0, cases[i].modes);
        kernel_run(k);
        expect_code(k, false, cases[i].code);
    }
}

KERNEL_TEST(an_acquire_completes_the_loads_before_it)
{
    const struct qn_machine_code *code = &k->result.body;
    nir_def *flag = kernel_load(k, 0);
    unsigned loads = 0, pending = 0;
    struct qn_instr instr;

    nir_scoped_memory_barrier(b, SCOPE_WORKGROUP, NIR_MEMORY_ACQUIRE, nir_var_mem_global);
    kernel_store(k, 2, nir_iadd(b, flag, kernel_load(k, 1)));
    kernel_run(k);
    for (unsigned at_B = 0; at_B < code->size_B; at_B += instr.length_B) {
        qn_decode(code->bytes + at_B, code->size_B - at_B, false, &instr);
        pending &= ~instr.wait;
        if (instr.op == QN_OP_LD) {
            assert_int_equal(pending, 0);
            pending = QN_WAIT(instr.slot);
            loads++;
        }
    }
    assert_int_equal(loads, 2);
}

/* Each is full when the next begins. Together they are larger than the frame. */
KERNEL_TEST(arrays_share_the_frame_only_while_they_can)
{
    const unsigned length = 3000;
    nir_deref_instr *arrays[4];

    for (unsigned i = 0; i < ARRAY_SIZE(arrays); i++) {
        const struct glsl_type *type = glsl_array_type(glsl_uint_type(), length + i, 0);

        arrays[i] = nir_build_deref_var(b, nir_local_variable_create(b->impl, type, NULL));
        nir_store_deref(b, nir_build_deref_array(b, arrays[i], k->lane),
                        nir_iadd_imm(b, k->lane, 100ull * i), 1);
        if (i)
            kernel_store(k, i, nir_load_deref(b, nir_build_deref_array(b, arrays[i - 1], k->lane)));
    }
    kernel_lower_and_run(k);
    for (unsigned i = 1; i < ARRAY_SIZE(arrays); i++)
        expect_row(k, i, lane + 100 * (i - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_base_an_index_and_a_constant_need_no_arithmetic),
        cmocka_unit_test(an_offset_wraps_at_32_bits_and_a_signed_one_goes_back),
        cmocka_unit_test(a_list_is_followed_to_its_null_pointer),
        cmocka_unit_test(a_guarded_null_pointer_is_not_followed),
        cmocka_unit_test(a_load_past_its_bound_reads_zero),
        cmocka_unit_test(atomics_take_any_pointer),
        cmocka_unit_test(coherent_and_volatile_accesses_pass_the_cache),
        cmocka_unit_test(each_barrier_has_the_fences_of_its_scope),
        cmocka_unit_test(an_acquire_completes_the_loads_before_it),
        cmocka_unit_test(arrays_share_the_frame_only_while_they_can),
    };

    return cmocka_run_group_tests(tests, kernel_set_up, kernel_tear_down);
}
