/* Every operation and conversion at every width, and division, against NIR's own evaluation. */
#include <math.h>

#include "reference.h"
#include "util/half_float.h"

/* Each lane has a 64-bit cell in each of these. */
#define INPUT_CELLS 6
#define CELLS (ROWS / 2)

static const unsigned widths[] = {8, 16, 32, 64};

static struct {
    nir_op op;
    unsigned bit_size; /* Of the result, if it is a float. */
    unsigned ulps;
} results[CELLS];
static unsigned next_cell;

static nir_def *cell_address(struct kernel *k, unsigned cell)
{
    nir_builder *b = &k->builder;

    return nir_iadd(b, k->table_address,
                    nir_u2u64(b, nir_imul_imm(b, nir_iadd_imm(b, k->lane, cell * LANES), 8)));
}

static uint64_t cell_value(const void *table, unsigned cell, unsigned lane)
{
    uint64_t value;

    memcpy(&value, (const char *)table + sizeof(value) * (cell * LANES + lane), sizeof(value));
    return value;
}

static struct kernel *begin(void)
{
    struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);

    for (size_t i = 0; i < (size_t)INPUT_CELLS * LANES; i++)
        memcpy((uint64_t *)k->table + i, &(uint64_t){random_bits()}, sizeof(uint64_t));
    k->builder.exact = true;
    k->builder.fp_fast_math = FLOAT_CONTROLS_SIGNED_ZERO_INF_NAN_PRESERVE_FP16;
    next_cell = INPUT_CELLS;
    return k;
}

/* Truncation leaves bits above a narrow value, which nothing may notice. */
static nir_def *input(struct kernel *k, unsigned bit_size)
{
    nir_builder *b = &k->builder;

    return nir_u2uN(b, nir_load_global(b, cell_address(k, random_below(INPUT_CELLS)), 8, 1, 64),
                    bit_size);
}

static void record(struct kernel *k, nir_op op, nir_def *value, unsigned ulps)
{
    nir_builder *b = &k->builder;
    bool is_float = nir_alu_type_get_base_type(nir_op_infos[op].output_type) == nir_type_float;

    assert_true(next_cell < CELLS);
    results[next_cell].op = op;
    results[next_cell].bit_size = is_float ? value->bit_size : 0;
    results[next_cell].ulps = ulps;
    if (value->bit_size == 1)
        value = nir_b2i8(b, value);
    nir_store_global(b, cell_address(k, next_cell++), 8, value,
                     nir_component_mask(value->num_components));
}

static bool is_close(unsigned cell, uint64_t actual, uint64_t expected)
{
    if (!results[cell].bit_size)
        return actual == expected;

    float x = results[cell].bit_size == 16 ? _mesa_half_to_float(actual) : uif(actual);
    float y = results[cell].bit_size == 16 ? _mesa_half_to_float(expected) : uif(expected);

    return x == y || (isnan(x) && isnan(y)) ||
           MAX2(actual, expected) - MIN2(actual, expected) <= results[cell].ulps;
}

static void check(struct kernel *k, unsigned bit_size)
{
    const uint32_t *expected = reference_table(k);

    kernel_lower_and_run(k);
    for (unsigned i = INPUT_CELLS * LANES; i < next_cell * LANES; i++) {
        unsigned cell = i / LANES, lane = i % LANES;
        uint64_t got = cell_value(k->table, cell, lane), wanted = cell_value(expected, cell, lane);

        if (!is_close(cell, got, wanted)) {
            fail_msg("%s of %u bits, lane %u: %#" PRIx64 " for %#" PRIx64,
                     nir_op_infos[results[cell].op].name, bit_size, lane, got, wanted);
        }
    }
}

static void apply(struct kernel *k, nir_op op, unsigned bit_size, bool constant_last, unsigned ulps)
{
    const nir_op_info *info = &nir_op_infos[op];
    nir_builder *b = &k->builder;
    nir_def *sources[NIR_ALU_MAX_INPUTS] = {0};

    for (unsigned i = 0; i < info->num_inputs; i++) {
        unsigned size = nir_alu_type_get_type_size(info->input_types[i]);

        size = size ? size : op == nir_op_ufind_msb ? MAX2(bit_size, 32) : bit_size;
        if (size == 1)
            sources[i] = nir_test_mask(b, input(k, 32), 4);
        else if (constant_last && i && i == info->num_inputs - 1u)
            sources[i] = nir_imm_intN_t(b, random_bits() & u_uintN_max(size), size);
        else
            sources[i] = input(k, size);
    }
    /* A divisor is neither 0 nor -1, and an element is one that exists. */
    if (op == nir_op_idiv || op == nir_op_udiv || op == nir_op_irem || op == nir_op_imod ||
        op == nir_op_umod)
        sources[1] = nir_ior_imm(b, nir_iand_imm(b, sources[1], ~4ull), 2);
    if (op == nir_op_extract_u8 || op == nir_op_extract_i8 || op == nir_op_insert_u8)
        sources[1] = nir_imm_intN_t(b, random_below(bit_size / 8), bit_size);
    record(k, op, nir_build_alu_src_arr(b, op, sources), ulps);
}

static void integer_operations(void **state)
{
    static const nir_op ops[] = {
        /* clang-format off */
        nir_op_iadd, nir_op_isub, nir_op_ineg, nir_op_iabs, nir_op_isign, nir_op_imul,
        nir_op_imul_high, nir_op_umul_high, nir_op_idiv, nir_op_udiv, nir_op_irem, nir_op_imod,
        nir_op_umod, nir_op_iadd_sat, nir_op_uadd_sat, nir_op_isub_sat, nir_op_usub_sat,
        nir_op_uadd_carry, nir_op_usub_borrow, nir_op_ihadd, nir_op_uhadd, nir_op_irhadd,
        nir_op_urhadd, nir_op_uabs_isub, nir_op_uabs_usub, nir_op_imin, nir_op_imax, nir_op_umin,
        nir_op_umax, nir_op_iand, nir_op_ior, nir_op_ixor, nir_op_inot, nir_op_ishl, nir_op_ishr,
        nir_op_ushr, nir_op_urol, nir_op_uror, nir_op_bit_count, nir_op_ufind_msb,
        nir_op_find_lsb, nir_op_bitfield_select, nir_op_extract_u8, nir_op_extract_i8,
        nir_op_ieq, nir_op_ine, nir_op_ilt, nir_op_ige, nir_op_ult, nir_op_uge, nir_op_bcsel,
        /* These have one width. */
        nir_op_uclz, nir_op_ifind_msb, nir_op_bitfield_reverse, nir_op_imul_2x32_64,
        nir_op_umul_2x32_64,
        /* clang-format on */
    };

    (void)state;
    for (unsigned i = 0; i < 2 * ARRAY_SIZE(widths); i++) {
        struct kernel *k = begin();

        for (unsigned op = 0; op < ARRAY_SIZE(ops); op++)
            apply(k, ops[op], widths[i / 2], i % 2, 0);
        check(k, widths[i / 2]);
    }
}

/* The inputs are any bits, so denormals, infinities and NaN are among them. */
static void fp16_operations(void **state)
{
    static const nir_op exact[] = {
        /* clang-format off */
        nir_op_fadd, nir_op_fsub, nir_op_fmul, nir_op_ffma, nir_op_fneg, nir_op_fabs, nir_op_fsat,
        nir_op_fsign, nir_op_fmin, nir_op_fmax, nir_op_ffloor, nir_op_fceil, nir_op_ftrunc,
        nir_op_fround_even, nir_op_ffract, nir_op_fdiv, nir_op_flt, nir_op_fge,
        nir_op_feq, nir_op_fneu, nir_op_fisfinite,
        /* clang-format on */
    };
    static const nir_op approximate[] = {nir_op_frcp, nir_op_frsq, nir_op_fsqrt, nir_op_fexp2,
                                         nir_op_flog2};
    struct kernel *k = begin();
    nir_builder *b = &k->builder;

    (void)state;
    for (unsigned i = 0; i < 3 * ARRAY_SIZE(exact); i++)
        apply(k, exact[i / 3], 16, i % 3 == 0, 0);
    for (unsigned i = 0; i < ARRAY_SIZE(approximate); i++)
        apply(k, approximate[i], 16, false, 1);

    nir_def *angle = nir_fmul_imm(b, nir_u2f16(b, input(k, 8)), 1 / 256.0);

    record(k, nir_op_fsin, nir_fsin(b, angle), 1);
    record(k, nir_op_fcos, nir_fcos(b, angle), 1);
    record(k, nir_op_fpow, nir_fpow(b, nir_fadd_imm(b, angle, 1), angle), 1);
    record(k, nir_op_flrp, nir_flrp(b, angle, nir_fadd_imm(b, angle, 2), angle), 1);
    record(k, nir_op_ldexp, nir_ldexp(b, angle, nir_ishr_imm(b, input(k, 32), 27)), 0);
    record(k, nir_op_frexp_sig, nir_frexp_sig(b, angle), 0);
    check(k, 16);
}

static void convert(struct kernel *k, nir_def *value, nir_alu_type from, nir_alu_type to,
                    nir_rounding_mode rounding)
{
    nir_op op = nir_type_conversion_op(from | value->bit_size, to, rounding);

    record(k, op, nir_build_alu1(&k->builder, op, value), 0);
}

static void conversions(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 2 * ARRAY_SIZE(widths); i++) {
        struct kernel *k = begin();
        nir_builder *b = &k->builder;
        nir_alu_type type = i % 2 ? nir_type_int : nir_type_uint;
        unsigned bit_size = widths[i / 2];

        for (unsigned to = 0; to < ARRAY_SIZE(widths); to++)
            convert(k, input(k, bit_size), type, type | widths[to], nir_rounding_mode_undef);
        convert(k, nir_test_mask(b, k->lane, 1), nir_type_bool, type | bit_size, 0);
        for (unsigned size = 16; size <= 32; size *= 2) {
            /* A float that the integer can hold. */
            nir_def *small =
                nir_convert_to_bit_size(b, input(k, size == 16 ? 8 : bit_size), type, bit_size);
            nir_def *in_range =
                nir_fmul_imm(b, nir_type_convert(b, small, type, nir_type_float | size, 0), 0.375);

            convert(k, input(k, bit_size), type, nir_type_float | size, nir_rounding_mode_undef);
            convert(k, in_range, nir_type_float, type | bit_size, nir_rounding_mode_undef);
        }

        nir_def *fraction = nir_fmul_imm(b, nir_i2f32(b, input(k, 32)), ldexp(1, -6 * (int)i));

        convert(k, fraction, nir_type_float, nir_type_float16, nir_rounding_mode_rtne);
        convert(k, fraction, nir_type_float, nir_type_float16, nir_rounding_mode_rtz);
        convert(k, input(k, 16), nir_type_float, nir_type_float32, nir_rounding_mode_undef);
        convert(k, nir_test_mask(b, k->lane, 2), nir_type_bool, nir_type_float16, 0);
        check(k, bit_size);
    }
}

static void vectors_are_packed_and_unpacked(void **state)
{
    struct kernel *k = begin();
    nir_builder *b = &k->builder;

    (void)state;
    for (unsigned i = 0; i < ARRAY_SIZE(widths) * ARRAY_SIZE(widths); i++) {
        unsigned from = widths[i / ARRAY_SIZE(widths)], to = widths[i % ARRAY_SIZE(widths)];
        nir_def *parts[8];

        for (unsigned c = 0; c < 64 / from; c++)
            parts[c] = input(k, from);
        record(k, nir_op_mov,
               nir_iadd_imm(b, nir_bitcast_vector(b, nir_vec(b, parts, 64 / from), to), 129), 0);
    }
    check(k, 64);
}

/* Division ------------------------------------------------------------------------------------ */

static void store_quotient(struct kernel *k, unsigned row, nir_def *divisor)
{
    kernel_store(k, row, nir_fdiv(&k->builder, kernel_load(k, row), divisor));
}

/* Two factors of 12 bits have an exact product. */
static float random_factor(void)
{
    return ldexpf((float)(1 + random_below(4095)), (int)random_below(60) - 30) *
           (random_below(2) ? 1.0f : -1.0f);
}

static void a_quotient_that_a_float_holds_is_exact(void **state)
{
    const unsigned rows = ROWS / 2;
    struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);
    uint32_t quotients[ROWS / 2][LANES];

    (void)state;
    for (unsigned row = 0; row < rows; row++) {
        float divisor = random_factor();

        store_quotient(k, row,
                       row % 2 ? nir_imm_float(&k->builder, divisor) : kernel_load(k, rows + row));
        for (unsigned lane = 0; lane < LANES; lane++) {
            divisor = row % 2 ? divisor : random_factor();
            quotients[row][lane] = fui(random_factor());
            k->table[row][lane] = fui(uif(quotients[row][lane]) * divisor);
            k->table[rows + row][lane] = fui(divisor);
        }
    }
    kernel_lower_and_run(k);
    assert_memory_equal(k->table, quotients, sizeof(quotients));
}

static void division_keeps_zeros_infinities_and_nan(void **state)
{
    static const float values[] = {0, -0.0f,    1,         -1,  255,      -255,
                                   7, INFINITY, -INFINITY, NAN, 0x1p100f, 0x1p-100f};
    const unsigned count = ARRAY_SIZE(values);
    struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);

    (void)state;
    k->builder.fp_fast_math = FLOAT_CONTROLS_SIGNED_ZERO_INF_NAN_PRESERVE_FP32;
    for (unsigned row = 0; row < 2 * count; row++) {
        store_quotient(k, row,
                       row < count ? nir_imm_float(&k->builder, values[row])
                                   : kernel_load(k, count + row));
        for (unsigned lane = 0; lane < count; lane++) {
            k->table[row][lane] = fui(values[lane]);
            k->table[2 * count + row % count][lane] = fui(values[row % count]);
        }
    }
    kernel_lower_and_run(k);
    for (unsigned i = 0; i < 2 * count * count; i++) {
        float dividend = values[i % count], divisor = values[i / count % count];
        float got = uif(k->table[i / count][i % count]), wanted = dividend / divisor;

        if (isnan(wanted) ? !isnan(got) : !isnormal(wanted) && fui(got) != fui(wanted))
            fail_msg("%g / %g gives %g", dividend, divisor, got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_operations),
        cmocka_unit_test(fp16_operations),
        cmocka_unit_test(conversions),
        cmocka_unit_test(vectors_are_packed_and_unpacked),
        cmocka_unit_test(a_quotient_that_a_float_holds_is_exact),
        cmocka_unit_test(division_keeps_zeros_infinities_and_nan),
    };

    random_seed(0);
    return cmocka_run_group_tests(tests, kernel_set_up, kernel_tear_down);
}
