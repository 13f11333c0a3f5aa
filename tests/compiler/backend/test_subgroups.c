/* Every subgroup operation of Vulkan, for every type, with all lanes active and with some not. */
#include "nir_constant_expressions.h"
#include "reference.h"

#define ALL_LANES UINT32_MAX
#define CELLS (ROWS / 2) /* Each has 64 bits for each lane. The first is the input. */

/* The second leaves out the first lane, a whole quad, and parts of others. */
static const uint32_t masks[] = {ALL_LANES, 0x6d0bf5e6};

static struct kernel *k;
static nir_builder *b;
static uint32_t active;
static uint64_t inputs[LANES];
static struct {
    const char *name;
    uint64_t values[LANES];
    uint32_t defined; /* The lanes that have one. */
} expected[CELLS];
static unsigned cells;

static bool is_active(unsigned lane)
{
    return lane < LANES && active >> lane & 1;
}

static nir_def *cell_address(unsigned cell)
{
    return nir_iadd(b, nir_iadd_imm(b, k->table_address, (uint64_t)cell * 8 * LANES),
                    nir_imul_imm(b, nir_u2u64(b, k->lane), 8));
}

/* Gives `inputs`, inside a branch that the lanes of `mask` take. */
static nir_def *begin(uint32_t mask, unsigned bit_size)
{
    k = kernel_begin(MESA_SHADER_COMPUTE);
    b = &k->builder;
    active = k->uniforms[0] = mask;
    cells = 1;
    for (unsigned lane = 0; lane < LANES; lane++)
        inputs[lane] &= u_uintN_max(bit_size);
    memcpy(k->table, inputs, sizeof(inputs));

    nir_def *word = nir_load_global(b, cell_address(0), 8, 1, 64);

    nir_push_if(b, nir_test_mask(b, nir_ushr(b, kernel_uniform(k, 0), k->lane), 1));
    return bit_size == 1 ? nir_ine_imm(b, word, 0) : nir_u2uN(b, word, bit_size);
}

static void record(const char *name, nir_def *value)
{
    assert_true(cells < CELLS);
    expected[cells].name = name;
    nir_store_global(b, cell_address(cells++), 8, value->bit_size == 1 ? nir_b2i8(b, value) : value,
                     1);
}

/* `wanted` and `is_defined` are expressions in `lane`. */
#define EXPECT_WHERE(is_defined, operation, wanted)                                                \
    do {                                                                                           \
        expected[cells].defined = 0;                                                               \
        u_foreach_bit(lane, active) {                                                              \
            if (is_defined) {                                                                      \
                expected[cells].values[lane] = (wanted);                                           \
                expected[cells].defined |= 1u << lane;                                             \
            }                                                                                      \
        }                                                                                          \
        record(#operation, operation);                                                             \
    } while (0)
#define EXPECT(operation, wanted) EXPECT_WHERE(true, operation, wanted)
#define EXPECT_FROM(operation, source) EXPECT_WHERE(is_active(source), operation, inputs[source])

static void check(const char *kind, unsigned bit_size)
{
    nir_pop_if(b, NULL);
    kernel_lower_and_run(k);
    for (unsigned cell = 1; cell < cells; cell++) {
        u_foreach_bit(lane, expected[cell].defined) {
            uint64_t got;

            memcpy(&got, (uint64_t *)k->table + (size_t)cell * LANES + lane, sizeof(got));
            if (got != expected[cell].values[lane]) {
                fail_msg("%s %s, %u bits, lanes %#x: lane %u has %#" PRIx64 " for %#" PRIx64, kind,
                         expected[cell].name, bit_size, active, lane, got,
                         expected[cell].values[lane]);
            }
        }
    }
}

static void randomise_inputs(void)
{
    for (unsigned lane = 0; lane < LANES; lane++)
        inputs[lane] = random_bits();
}

/* Arithmetic ---------------------------------------------------------------------------------- */

static uint64_t combined(nir_op op, unsigned bit_size, uint32_t lanes)
{
    nir_const_value total = nir_alu_binop_identity(op, bit_size);

    u_foreach_bit(lane, lanes & active) {
        nir_const_value left = total, right = nir_const_value_for_raw_uint(inputs[lane], bit_size);

        nir_eval_const_opcode(op, &total, 1, bit_size, (nir_const_value *[]){&left, &right}, 0);
    }
    return nir_const_value_as_uint(total, bit_size);
}

static void check_arithmetic(nir_op op, unsigned bit_size)
{
    for (unsigned m = 0; m < ARRAY_SIZE(masks); m++) {
        nir_def *x = begin(masks[m], bit_size);

        EXPECT(nir_reduce(b, x, .reduction_op = op), combined(op, bit_size, ALL_LANES));
        EXPECT(nir_inclusive_scan(b, x, .reduction_op = op),
               combined(op, bit_size, BITFIELD_MASK(lane + 1)));
        EXPECT(nir_exclusive_scan(b, x, .reduction_op = op),
               combined(op, bit_size, BITFIELD_MASK(lane)));
        for (unsigned size = 1; size <= LANES; size *= 2) {
            EXPECT(nir_reduce(b, x, .reduction_op = op, .cluster_size = size),
                   combined(op, bit_size, BITFIELD_MASK(size) << (lane & -size)));
        }
        check(nir_op_infos[op].name, bit_size);
    }
}

static void integer_reductions_and_scans(void **state)
{
    static const nir_op ops[] = {nir_op_iadd, nir_op_imul, nir_op_imin, nir_op_imax, nir_op_umin,
                                 nir_op_umax, nir_op_iand, nir_op_ior,  nir_op_ixor};

    (void)state;
    for (unsigned i = 0; i < ARRAY_SIZE(ops); i++) {
        for (unsigned bit_size = 8; bit_size <= 64; bit_size *= 2) {
            randomise_inputs();
            /* Or the totals would soon be all zeros or all ones. */
            for (unsigned lane = 0; lane < LANES; lane++) {
                uint64_t bit = BITFIELD64_BIT(random_below(bit_size));

                if (ops[i] == nir_op_iand || ops[i] == nir_op_ior)
                    inputs[lane] = ops[i] == nir_op_ior ? bit : ~bit;
                inputs[lane] |= ops[i] == nir_op_imul;
            }
            check_arithmetic(ops[i], bit_size);
        }
    }
}

static void boolean_reductions_and_scans(void **state)
{
    static const nir_op ops[] = {nir_op_iand, nir_op_ior, nir_op_ixor};

    (void)state;
    for (unsigned i = 0; i < ARRAY_SIZE(ops); i++) {
        for (unsigned lane = 0; lane < LANES; lane++)
            inputs[lane] = (lane % 7 == 6) != (ops[i] == nir_op_iand);
        check_arithmetic(ops[i], 1);
    }
}

/* The values are so short that no order of evaluation rounds them. */
static void float_reductions_and_scans(void **state)
{
    static const nir_op ops[] = {nir_op_fadd, nir_op_fmul, nir_op_fmin, nir_op_fmax};
    static const double factors[] = {1, -1, 2, 0.5};

    (void)state;
    for (unsigned i = 0; i < 2 * ARRAY_SIZE(ops); i++) {
        unsigned bit_size = i % 2 ? 32 : 16;

        for (unsigned lane = 0; lane < LANES; lane++) {
            double value = ops[i / 2] == nir_op_fmul ? factors[random_below(ARRAY_SIZE(factors))]
                                                     : random_below(40) - 10.5;

            inputs[lane] =
                nir_const_value_as_uint(nir_const_value_for_float(value, bit_size), bit_size);
        }
        check_arithmetic(ops[i / 2], bit_size);
    }
}

/* Moving values ------------------------------------------------------------------------------- */

static void check_moves(uint32_t mask, unsigned bit_size)
{
    randomise_inputs();

    nir_def *x = begin(mask, bit_size), *three = kernel_uniform(k, 1);

    k->uniforms[1] = 3;
    EXPECT_FROM(nir_shuffle(b, x, nir_iand_imm(b, nir_imul_imm(b, k->lane, 5), 31)), lane * 5 % 32);
    EXPECT_FROM(nir_shuffle_xor(b, x, three), lane ^ 3);
    EXPECT_FROM(nir_shuffle_xor(b, x, nir_imm_int(b, 17)), lane ^ 17);
    EXPECT_FROM(nir_shuffle_up(b, x, three), lane - 3);
    EXPECT_FROM(nir_shuffle_down(b, x, nir_imm_int(b, 9)), lane + 9);
    EXPECT_FROM(nir_rotate(b, x, three), (lane + 3) % 32);
    EXPECT_FROM(nir_rotate(b, x, three, .cluster_size = 8), (lane & ~7u) + (lane + 3) % 8);
    EXPECT_FROM(nir_read_invocation(b, x, nir_imm_int(b, 13)), 13);
    EXPECT_FROM(nir_read_invocation(b, x, nir_iadd_imm(b, three, 2)), 5);
    EXPECT_FROM(nir_read_first_invocation(b, x), ffs((int)mask) - 1);
    EXPECT_FROM(nir_quad_broadcast(b, x, nir_imm_int(b, 2)), (lane & ~3u) + 2);
    EXPECT_FROM(nir_quad_broadcast(b, x, three), lane | 3);
    EXPECT_FROM(nir_quad_swap_horizontal(b, x), lane ^ 1);
    EXPECT_FROM(nir_quad_swap_vertical(b, x), lane ^ 2);
    EXPECT_FROM(nir_quad_swap_diagonal(b, x), lane ^ 3);
    EXPECT_FROM(nir_channel(b, nir_shuffle_xor(b, nir_vec2(b, nir_inot(b, x), x), three), 1),
                lane ^ 3);
    EXPECT(nir_vote_ieq(b, 1, x), false);
    EXPECT(nir_vote_ieq(b, 1, nir_read_first_invocation(b, x)), true);
    check("moving", bit_size);
}

static void shuffles_broadcasts_and_rotations(void **state)
{
    (void)state;
    for (unsigned m = 0; m < ARRAY_SIZE(masks); m++) {
        check_moves(masks[m], 1);
        for (unsigned bit_size = 8; bit_size <= 64; bit_size *= 2)
            check_moves(masks[m], bit_size);
    }
}

/* Votes and ballots --------------------------------------------------------------------------- */

static void check_ballots(uint32_t mask)
{
    const uint32_t ayes = 0xf0f4a0b4, cast = ayes & mask;

    for (unsigned lane = 0; lane < LANES; lane++)
        inputs[lane] = ayes >> lane;

    nir_def *x = begin(mask, 1), *ballot = nir_ballot(b, 4, 32, x);
    nir_def *first = nir_ieq_imm(b, k->lane, 0);

    EXPECT(nir_channel(b, ballot, 0), cast);
    EXPECT(nir_channel(b, ballot, 1), 0);
    EXPECT(nir_ballot(b, 1, 64, nir_imm_true(b)), mask);
    EXPECT(nir_inverse_ballot(b, 1, ballot), cast >> lane & 1);
    EXPECT(nir_ballot_bitfield_extract(b, 1, ballot, nir_ixor(b, k->lane, nir_imm_int(b, 7))),
           cast >> (lane ^ 7) & 1);
    EXPECT(nir_ballot_bit_count_reduce(b, 32, ballot), util_bitcount(cast));
    EXPECT(nir_ballot_bit_count_inclusive(b, 32, ballot),
           util_bitcount(cast & BITFIELD_MASK(lane + 1)));
    EXPECT(nir_ballot_bit_count_exclusive(b, 32, ballot),
           util_bitcount(cast & BITFIELD_MASK(lane)));
    EXPECT(nir_ballot_find_lsb(b, 32, ballot), ffs((int)cast) - 1);
    EXPECT(nir_ballot_find_msb(b, 32, ballot), util_last_bit(cast) - 1);
    EXPECT(nir_load_subgroup_eq_mask(b, 1, 64), 1u << lane);
    EXPECT(nir_load_subgroup_lt_mask(b, 1, 64), BITFIELD_MASK(lane));
    EXPECT(nir_load_subgroup_le_mask(b, 1, 64), BITFIELD_MASK(lane + 1));
    EXPECT(nir_load_subgroup_ge_mask(b, 1, 64), ~BITFIELD_MASK(lane));
    EXPECT(nir_load_subgroup_gt_mask(b, 1, 64), ~BITFIELD_MASK(lane + 1));
    EXPECT(nir_load_subgroup_size(b), LANES);
    EXPECT(nir_load_num_subgroups(b), 1);
    EXPECT(nir_load_subgroup_id(b), 0);
    EXPECT(nir_elect(b, 1), lane + 1 == (unsigned)ffs((int)mask));
    EXPECT(nir_vote_any(b, 1, first), mask & 1);
    EXPECT(nir_vote_all(b, 1, nir_inot(b, first)), !(mask & 1));
    EXPECT(nir_vote_feq(b, 1, nir_b2f16(b, first)), !(mask & 1));
    EXPECT(nir_vote_feq(b, 1, nir_bcsel(b, x, nir_imm_float(b, 0), nir_imm_float(b, -0.0f))), true);
    EXPECT(nir_quad_vote_any(b, 1, x), (cast >> (lane & ~3u) & 15) != 0);
    EXPECT(nir_quad_vote_all(b, 1, x), ((cast ^ mask) >> (lane & ~3u) & 15) == 0);
    check("voting", 1);
}

static void votes_and_ballots(void **state)
{
    (void)state;
    for (unsigned m = 0; m < ARRAY_SIZE(masks); m++)
        check_ballots(masks[m]);
}

/* Each pass elects one of the lanes that are left, which counts them and leaves. */
static void lanes_that_left_a_loop_take_no_part(void **state)
{
    (void)state;
    begin(masks[1], 32);
    nir_push_loop(b);

    nir_def *left = nir_reduce(b, nir_imm_int64(b, 1), .reduction_op = nir_op_iadd);

    nir_push_if(b, nir_elect(b, 1));
    EXPECT(left, util_bitcount(active >> lane));
    nir_jump(b, nir_jump_break);
    nir_pop_if(b, NULL);
    nir_pop_loop(b, NULL);
    EXPECT(nir_ballot(b, 1, 32, nir_imm_true(b)), active);
    check("looping", 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_reductions_and_scans),
        cmocka_unit_test(boolean_reductions_and_scans),
        cmocka_unit_test(float_reductions_and_scans),
        cmocka_unit_test(shuffles_broadcasts_and_rotations),
        cmocka_unit_test(votes_and_ballots),
        cmocka_unit_test(lanes_that_left_a_loop_take_no_part),
    };

    random_seed(0);
    return cmocka_run_group_tests(tests, kernel_set_up, kernel_tear_down);
}
