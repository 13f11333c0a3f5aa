/* Functions that are not inlined: what passes in and out, what survives, and what is refused. */
#include "driver/compiler/compiler.h"
#include "isa/isa.h"
#include "reference.h"

#define WORD {.num_components = 1, .bit_size = 32}
#define POINTER WORD
#define RESULT {.num_components = 1, .bit_size = 32, .is_return = true}
#define BEGIN_FUNCTION(k, name, ...)                                                               \
    kernel_begin_function(k, name, ARRAY_SIZE(((nir_parameter[]){__VA_ARGS__})),                   \
                          (nir_parameter[]){__VA_ARGS__})

static unsigned count_in(const uint8_t *code, unsigned size_B, enum qn_op op)
{
    struct qn_instr instr;
    unsigned count = 0;

    for (unsigned at_B = 0; at_B < size_B; at_B += instr.length_B) {
        assert_int_equal(qn_decode(code + at_B, size_B - at_B, false, &instr), QN_DECODE_OK);
        count += instr.op == op;
    }
    return count;
}

static unsigned count_of(const struct kernel *k, enum qn_op op)
{
    return count_in(k->result.body.bytes, k->result.body.size_B, op);
}

static nir_deref_instr *new_variable(nir_builder *b, const glsl_type *type)
{
    return nir_build_deref_var(b, nir_local_variable_create(b->impl, type, NULL));
}

/* Most functions here take one word and return one. */
static nir_function *begin_unary(struct kernel *k, const char *name)
{
    return BEGIN_FUNCTION(k, name, RESULT, WORD);
}

static void end_unary(struct kernel *k, nir_def *result)
{
    nir_store_deref(&k->builder, kernel_pointee(k, 0, glsl_uint_type()), result, 1);
    kernel_end_function(k);
}

static nir_def *call_unary(nir_builder *b, nir_function *function, nir_def *argument)
{
    nir_deref_instr *result = new_variable(b, glsl_uint_type());

    nir_call(b, function, &result->def, argument);
    return nir_load_deref(b, result);
}

static nir_function *make_reverser(struct kernel *k)
{
    nir_builder *b = &k->builder;
    nir_function *function = begin_unary(k, "reverse");

    end_unary(k, nir_iadd_imm(b, nir_bitfield_reverse(b, nir_load_param(b, 1)), 3));
    return function;
}

/* Counts from 0 up to `end`, and gives the counter. */
static nir_def *push_loop(nir_builder *b, nir_def *end)
{
    nir_deref_instr *counter = new_variable(b, glsl_uint_type());

    nir_store_deref(b, counter, nir_imm_int(b, 0), 1);
    nir_push_loop(b);

    nir_def *pass = nir_load_deref(b, counter);

    nir_break_if(b, nir_uge(b, pass, end));
    nir_store_deref(b, counter, nir_iadd_imm(b, pass, 1), 1);
    return pass;
}

static void expect_refusal(struct kernel *k, const char *reason)
{
    kernel_lower(k);
    assert_false(kernel_compile(k));
    if (!strstr(k->result.error, reason))
        fail_msg("%s", k->result.error);
}

KERNEL_TEST(many_calls_share_one_copy_of_the_code)
{
    nir_function *reverse = make_reverser(k);

    for (unsigned row = 0; row < 40; row++)
        kernel_store(k, row, call_unary(b, reverse, nir_iadd_imm(b, k->lane, row)));
    kernel_lower_and_run(k);
    for (unsigned row = 0; row < 40; row++)
        expect_row(k, row, util_bitreverse(lane + row) + 3);
    assert_int_equal(count_of(k, QN_OP_CALL), 40);
    assert_int_equal(count_of(k, QN_OP_BITREV), 1);
    assert_int_equal(count_of(k, QN_OP_RET), 1);
    assert_int_equal(k->result.frame_size_B, 0);
}

KERNEL_TEST(only_the_entry_point_calls)
{
    nir_function *reverse = make_reverser(k), *twice = begin_unary(k, "twice");

    end_unary(k, call_unary(b, reverse, call_unary(b, reverse, nir_load_param(b, 1))));

    nir_function *plain = begin_unary(k, "plain");

    plain->dont_inline = false;
    end_unary(k, call_unary(b, twice, nir_load_param(b, 1)));
    kernel_store(k, 0, call_unary(b, plain, k->lane));
    kernel_lower_and_run(k);
    expect_row(k, 0, util_bitreverse(util_bitreverse(lane) + 3) + 3);
    assert_int_equal(count_of(k, QN_OP_CALL), 1);
    assert_int_equal(count_of(k, QN_OP_RET), 1);
    assert_int_equal(count_of(k, QN_OP_BITREV), 2);
}

KERNEL_TEST(a_loop_in_the_callee_leaves_the_callers_mask_alone)
{
    nir_function *sum_below = begin_unary(k, "sum_below");
    nir_deref_instr *sum = new_variable(b, glsl_uint_type());

    nir_store_deref(b, sum, nir_imm_int(b, 0), 1);

    nir_def *term = push_loop(b, nir_load_param(b, 1));

    nir_store_deref(b, sum, nir_iadd(b, nir_load_deref(b, sum), term), 1);
    nir_pop_loop(b, NULL);
    kernel_store(k, 1, nir_iadd_imm(b, kernel_load(k, 1), 1));
    end_unary(k, nir_load_deref(b, sum));

    push_loop(b, nir_umod_imm(b, k->lane, 3));
    nir_push_if(b, nir_test_mask(b, k->lane, 1));

    nir_def *before = kernel_load(k, 0);

    kernel_store(k, 0, nir_iadd(b, before, call_unary(b, sum_below, k->lane)));
    nir_pop_if(b, NULL);
    nir_pop_loop(b, NULL);
    kernel_lower_and_run(k);
    expect_row(k, 0, lane % 2 * (lane % 3) * (lane * (lane - 1) / 2));
    expect_row(k, 1, lane % 2 * (lane % 3));
    assert_int_equal(count_of(k, QN_OP_CALL), 1);
}

static void vectors_of_every_width_pass_both_ways(void **state)
{
    (void)state;
    for (unsigned bit_size = 1; bit_size <= 64; bit_size *= bit_size == 1 ? 8 : 2) {
        struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);
        nir_builder *b = &k->builder;
        const glsl_type *type = glsl_replace_vector_type(
            bit_size == 1 ? glsl_bool_type() : glsl_uintN_t_type(bit_size), 3);
        nir_function *turn =
            BEGIN_FUNCTION(k, "turn", RESULT, {.num_components = 3, .bit_size = (uint8_t)bit_size});
        nir_def *turned = nir_swizzle(b, nir_load_param(b, 1), (unsigned[]){1, 2, 0}, 3);

        nir_store_deref(b, kernel_pointee(k, 0, type), nir_inot(b, turned), 7);
        kernel_end_function(k);

        nir_def *own = nir_iadd(b, k->table_address, nir_imul_imm(b, nir_u2u64(b, k->lane), 32));
        nir_def *value = nir_load_global(b, own, 32, 3, MAX2(bit_size, 8));
        nir_deref_instr *result = new_variable(b, type);

        nir_call(b, turn, &result->def, bit_size == 1 ? nir_ilt_imm(b, value, 0) : value);
        value = nir_load_deref(b, result);
        nir_store_global(b, own, 32, bit_size == 1 ? nir_b2i64(b, value) : nir_i2i64(b, value), 7);
        random_seed(bit_size);
        for (unsigned i = 0; i < 8 * LANES; i++)
            k->table[i / LANES][i % LANES] = random_below(UINT64_C(1) << 32);
        assert_int_equal(reference_first_difference(k), -1);
        assert_int_equal(count_of(k, QN_OP_CALL), 1);
    }
}

/* Adds 1 to one element of an array of the caller. */
static void increment_in_array(unsigned length, unsigned expected_calls)
{
    struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);
    nir_builder *b = &k->builder;
    const glsl_type *type = glsl_array_type(glsl_uint_type(), length, 0);
    nir_function *increment = BEGIN_FUNCTION(k, "increment", POINTER, WORD);
    nir_deref_instr *element =
        nir_build_deref_array(b, kernel_pointee(k, 0, type), nir_load_param(b, 1));

    nir_store_deref(b, element, nir_iadd_imm(b, nir_load_deref(b, element), 1), 1);
    kernel_end_function(k);

    nir_deref_instr *array = new_variable(b, type);

    for (unsigned i = 0; i < length; i++)
        nir_store_deref(b, nir_build_deref_array_imm(b, array, i), nir_imm_int(b, 10 * (int)i), 1);
    nir_call(b, increment, &array->def, nir_umod_imm(b, k->lane, length));
    for (unsigned i = 0; i < length; i++)
        kernel_store(k, i, nir_load_deref(b, nir_build_deref_array_imm(b, array, i)));
    kernel_lower_and_run(k);
    for (unsigned i = 0; i < length; i++)
        expect_row(k, i, 10 * i + (lane % length == i));
    assert_int_equal(count_of(k, QN_OP_CALL), expected_calls);
}

static void an_array_is_copied_unless_it_is_too_large(void **state)
{
    (void)state;
    increment_in_array(4, 1);
    increment_in_array(QN_MAX_CALL_WORDS - 1, 1);
    increment_in_array(QN_MAX_CALL_WORDS, 0);
}

KERNEL_TEST(a_call_whose_pointers_overlap_is_inlined)
{
    nir_function *function = BEGIN_FUNCTION(k, "add_twice", POINTER, POINTER);
    nir_deref_instr *to = kernel_pointee(k, 0, glsl_uint_type());
    nir_deref_instr *from = kernel_pointee(k, 1, glsl_uint_type());

    for (unsigned i = 0; i < 2; i++)
        nir_store_deref(b, to, nir_iadd(b, nir_load_deref(b, to), nir_load_deref(b, from)), 1);
    kernel_end_function(k);

    nir_deref_instr *x = new_variable(b, glsl_uint_type()), *y = new_variable(b, glsl_uint_type());

    nir_store_deref(b, x, k->lane, 1);
    nir_store_deref(b, y, nir_imm_int(b, 1), 1);
    nir_call(b, function, &x->def, &x->def);
    nir_call(b, function, &x->def, &y->def);
    kernel_store(k, 0, nir_load_deref(b, x));
    kernel_lower_and_run(k);
    expect_row(k, 0, 4 * lane + 2);
    assert_int_equal(count_of(k, QN_OP_CALL), 1);
}

KERNEL_TEST(a_function_that_uses_a_variable_of_the_shader_is_inlined)
{
    nir_variable *total =
        nir_variable_create(b->shader, nir_var_shader_temp, glsl_uint_type(), "t");
    nir_function *add = begin_unary(k, "add");

    nir_store_var(b, total, nir_iadd(b, nir_load_var(b, total), nir_load_param(b, 1)), 1);
    end_unary(k, nir_load_var(b, total));
    nir_store_var(b, total, nir_imm_int(b, 5), 1);
    call_unary(b, add, k->lane);
    kernel_store(k, 0, call_unary(b, add, k->lane));
    kernel_lower_and_run(k);
    expect_row(k, 0, 5 + 2 * lane);
}

#define LIVE_VALUES 110

/* Holds an array, and more values than there are registers, while `callee` runs. Each row then has
 * what its mirror image had. Gives `seed` plus the array's element `lane`, which is 7 * lane. */
static nir_def *crowd(struct kernel *k, unsigned first_row, unsigned array_words,
                      nir_function *callee, nir_def *seed)
{
    nir_builder *b = &k->builder;
    nir_deref_instr *array = new_variable(b, glsl_array_type(glsl_uint_type(), array_words, 0));
    nir_def *index = push_loop(b, nir_imm_int(b, (int)array_words)), *values[LIVE_VALUES];

    nir_store_deref(b, nir_build_deref_array(b, array, index), nir_imul_imm(b, index, 7), 1);
    nir_pop_loop(b, NULL);
    for (unsigned i = 0; i < LIVE_VALUES; i++) {
        values[i] = kernel_load(k, first_row + i);
        for (unsigned lane = 0; lane < LANES; lane++)
            k->table[first_row + i][lane] = 100 * (first_row + i) + lane;
    }
    if (callee)
        seed = call_unary(b, callee, seed);
    for (unsigned i = 0; i < LIVE_VALUES; i++)
        kernel_store(k, first_row + i, values[LIVE_VALUES - 1 - i]);
    return nir_iadd(b, seed, nir_load_deref(b, nir_build_deref_array(b, array, k->lane)));
}

static struct kernel *crowd_both(unsigned array_words)
{
    struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);
    nir_function *callee = begin_unary(k, "crowded");

    end_unary(k, crowd(k, LIVE_VALUES, array_words, NULL, nir_load_param(&k->builder, 1)));
    kernel_store(k, 2 * LIVE_VALUES, crowd(k, 0, array_words, callee, k->lane));
    return k;
}

/* The larger arrays push the spills beyond the reach of a fill. */
static void spills_and_arrays_of_both_sides_keep_apart(void **state)
{
    (void)state;
    for (unsigned array_words = 40; array_words < 1000; array_words += 460) {
        struct kernel *k = crowd_both(array_words);

        kernel_lower_and_run(k);
        for (unsigned row = 0; row < 2 * LIVE_VALUES; row++) {
            unsigned mirror = row - row % LIVE_VALUES + LIVE_VALUES - 1 - row % LIVE_VALUES;

            expect_row(k, row, 100 * mirror + lane);
        }
        expect_row(k, 2 * LIVE_VALUES, 15 * lane);
        assert_int_equal(count_of(k, QN_OP_CALL), 1);
    }
}

static void frames_add_up_to_the_limit(void **state)
{
    (void)state;
    expect_refusal(crowd_both(4090), "the limit is 32768");
}

KERNEL_TEST(a_callee_has_atomics_barriers_and_subgroup_operations)
{
    nir_function *function = begin_unary(k, "exchange");
    nir_def *own = nir_imul_imm(b, k->lane, 4);
    nir_def *old = nir_global_atomic(b, 32, nir_iadd(b, k->table_address, nir_u2u64(b, own)),
                                     nir_imm_int(b, 1), .atomic_op = nir_atomic_op_iadd);

    b->shader->info.shared_size = 4 * LANES;
    nir_store_shared(b, nir_iadd(b, nir_load_param(b, 1), old), own);
    nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL, nir_var_mem_shared);
    end_unary(k, nir_shuffle_xor(b, nir_load_shared(b, 1, 32, nir_ixor(b, own, nir_imm_int(b, 4))),
                                 nir_imm_int(b, 2)));
    kernel_store(k, 1, call_unary(b, function, k->lane));
    kernel_store(k, 2, call_unary(b, function, k->lane));
    kernel_lower_and_run(k);
    expect_row(k, 1, lane ^ 3);
    expect_row(k, 2, (lane ^ 3) + 1);
    assert_int_equal(count_of(k, QN_OP_CALL), 2);
}

/* Each loop runs once, which the compiler cannot know. */
static struct kernel *nest_loops(unsigned around_call, unsigned in_callee)
{
    struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);
    nir_builder *b = &k->builder;
    nir_function *callee = BEGIN_FUNCTION(k, "deep", WORD);

    k->uniforms[0] = 1;
    for (unsigned side = 0; side < 2; side++) {
        unsigned loops = side ? around_call : in_callee;

        for (unsigned i = 0; i < loops; i++)
            push_loop(b, kernel_uniform(k, 0));
        if (side)
            nir_call(b, callee, k->lane);
        else
            kernel_store(k, 0, nir_load_param(b, 0));
        for (unsigned i = 0; i < loops; i++)
            nir_pop_loop(b, NULL);
        if (!side)
            kernel_end_function(k);
    }
    return k;
}

static void mask_depths_add_up_to_the_limit(void **state)
{
    struct kernel *k = nest_loops(31, 31);

    (void)state;
    kernel_lower_and_run(k);
    expect_row(k, 0, lane);
    expect_refusal(nest_loops(32, 32), "with those in function deep");
}

KERNEL_TEST(recursion_is_refused)
{
    nir_function *ping = begin_unary(k, "ping");
    nir_builder in_ping = *b;

    kernel_end_function(k);

    nir_function *pong = begin_unary(k, "pong");

    end_unary(k, call_unary(b, ping, nir_load_param(b, 1)));
    call_unary(&in_ping, pong, nir_load_param(&in_ping, 1));
    kernel_store(k, 0, call_unary(b, ping, k->lane));
    expect_refusal(k, "function ping is recursive");
}

KERNEL_TEST(an_entry_point_that_calls_itself_is_refused)
{
    nir_build_call(b, b->impl->function, 0, NULL);
    expect_refusal(k, "is recursive");
}

KERNEL_TEST(a_function_with_no_body_is_refused)
{
    nir_build_call(b, nir_function_create(b->shader, "missing"), 0, NULL);
    expect_refusal(k, "function missing is called, but has no body");
}

static nir_function *make_sampler(struct kernel *k)
{
    nir_builder *b = &k->builder;
    nir_function *function = begin_unary(k, "sample");
    nir_tex_instr *tex = nir_tex_instr_create(b->shader, 4);

    tex->op = nir_texop_txl;
    tex->sampler_dim = GLSL_SAMPLER_DIM_2D;
    tex->coord_components = 2;
    tex->dest_type = nir_type_uint32;
    tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_coord, nir_replicate(b, nir_load_param(b, 1), 2));
    tex->src[1] = nir_tex_src_for_ssa(nir_tex_src_lod, nir_imm_float(b, 0));
    tex->src[2] = nir_tex_src_for_ssa(nir_tex_src_texture_handle, nir_imm_ivec2(b, 0, 1));
    tex->src[3] = nir_tex_src_for_ssa(nir_tex_src_sampler_handle, nir_imm_ivec2(b, 0, 1));
    nir_def_init(&tex->instr, &tex->def, 4, 32);
    nir_builder_instr_insert(b, &tex->instr);
    end_unary(k, nir_channel(b, &tex->def, 0));
    return function;
}

/* Linking checks the joined code for hazards. */
static void a_vertex_or_fragment_shader_is_linked_with_its_callees(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 2; i++) {
        struct kernel *k = kernel_begin(i ? MESA_SHADER_FRAGMENT : MESA_SHADER_VERTEX);
        nir_builder *b = &k->builder;
        nir_function *sample = make_sampler(k);
        const struct qn_fragment_key fragment = {
            .blend[0].write_mask = 0xf,
            .pattern = QN_PATTERN_POLYGON_STIPPLE,
            .tile = {.formats[0] = PIPE_FORMAT_R32_UINT, .samples = 1},
        };
        struct qn_shader_summary summary;
        struct qn_compile_error error;

        /* Only a compute shader's callees may read the lane. */
        nir_opt_dce(b->shader);
        b->cursor = nir_after_impl(b->impl);
        b->shader->info.io_lowered = true;

        nir_def *value = i ? nir_channel(b, nir_load_frag_coord(b), 0) : nir_load_vertex_id(b);

        value = call_unary(b, sample, call_unary(b, sample, value));
        nir_store_output(b, nir_replicate(b, value, 4), nir_imm_int(b, 0),
                         .io_semantics = {i ? FRAG_RESULT_DATA0 : VARYING_SLOT_POS, 1});
        qn_preprocess_shader(b->shader, &summary);

        struct qn_shader *shader =
            i ? qn_compile_fragment(b->shader, &summary, &fragment, &error)
              : qn_compile_vertex(b->shader, &summary, &(struct qn_vertex_key){0}, &error);

        if (!shader)
            fail_msg("%s", error.message);
        assert_int_equal(count_in(shader->code, shader->info.body_size_B, QN_OP_CALL), 2);
        assert_int_equal(count_in(shader->code, shader->info.body_size_B, QN_OP_TEX), 1);
        assert_true(shader->info.uses.textures);
        assert_true(shader->info.publication_count >= (i ? 3 : 4));
        qn_shader_destroy(shader);
    }
}

static void a_function_that_discards_is_inlined(void **state)
{
    struct kernel *k = kernel_begin(MESA_SHADER_FRAGMENT);
    nir_builder *b = &k->builder;
    nir_function *function = BEGIN_FUNCTION(k, "clip", WORD);
    struct qn_shader_summary summary;

    (void)state;
    nir_demote_if(b, nir_ieq_imm(b, nir_load_param(b, 0), 0));
    kernel_end_function(k);
    nir_opt_dce(b->shader);
    b->cursor = nir_after_impl(b->impl);
    nir_call(b, function, kernel_uniform(k, 0));
    qn_preprocess_shader(b->shader, &summary);
    assert_true(summary.affects_tests);
    assert_true(exec_list_is_singular(&b->shader->functions));
}

KERNEL_TEST(a_structure_is_returned_member_by_member)
{
    const glsl_struct_field fields[] = {{.type = glsl_uint8_t_type(), .name = "small"},
                                        {.type = glsl_uint64_t_type(), .name = "large"}};
    const glsl_type *type = glsl_struct_type(fields, ARRAY_SIZE(fields), "pair", false);
    nir_function *function = BEGIN_FUNCTION(k, "make_pair", RESULT);
    nir_deref_instr *pair = kernel_pointee(k, 0, type);

    nir_store_deref(b, nir_build_deref_struct(b, pair, 0),
                    nir_imul_imm(b, nir_u2u8(b, k->lane), 77), 1);
    nir_store_deref(b, nir_build_deref_struct(b, pair, 1),
                    nir_ishl_imm(b, nir_u2u64(b, k->lane), 30), 1);
    kernel_end_function(k);
    pair = new_variable(b, type);
    nir_call(b, function, &pair->def);

    nir_def *large = nir_load_deref(b, nir_build_deref_struct(b, pair, 1));

    kernel_store(k, 0, nir_u2u32(b, nir_load_deref(b, nir_build_deref_struct(b, pair, 0))));
    kernel_store(k, 1, nir_u2u32(b, nir_ushr_imm(b, large, 29)));
    kernel_lower_and_run(k);
    expect_row(k, 0, lane * 77 % 256);
    expect_row(k, 1, 2 * lane);
    assert_int_equal(count_of(k, QN_OP_CALL), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_calls_share_one_copy_of_the_code),
        cmocka_unit_test(only_the_entry_point_calls),
        cmocka_unit_test(a_loop_in_the_callee_leaves_the_callers_mask_alone),
        cmocka_unit_test(vectors_of_every_width_pass_both_ways),
        cmocka_unit_test(an_array_is_copied_unless_it_is_too_large),
        cmocka_unit_test(a_call_whose_pointers_overlap_is_inlined),
        cmocka_unit_test(a_function_that_uses_a_variable_of_the_shader_is_inlined),
        cmocka_unit_test(spills_and_arrays_of_both_sides_keep_apart),
        cmocka_unit_test(frames_add_up_to_the_limit),
        cmocka_unit_test(a_callee_has_atomics_barriers_and_subgroup_operations),
        cmocka_unit_test(mask_depths_add_up_to_the_limit),
        cmocka_unit_test(recursion_is_refused),
        cmocka_unit_test(an_entry_point_that_calls_itself_is_refused),
        cmocka_unit_test(a_function_with_no_body_is_refused),
        cmocka_unit_test(a_vertex_or_fragment_shader_is_linked_with_its_callees),
        cmocka_unit_test(a_function_that_discards_is_inlined),
        cmocka_unit_test(a_structure_is_returned_member_by_member),
    };

    return cmocka_run_group_tests(tests, kernel_set_up, kernel_tear_down);
}
