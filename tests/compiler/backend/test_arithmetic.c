/* Every arithmetic operation of the back end's contract, over registers, uniforms, constants and
 * whatever can be folded into it, against NIR's own constant evaluation. */
#include <math.h>

#include "kernel.h"
#include "nir_constant_expressions.h"
#include "util/rand_xor.h"

#define INPUT_ROWS 4 /* Of floats, and then as many of integers. */
#define FIRST_OUTPUT_ROW (2 * INPUT_ROWS)
#define TRIALS 60
#define TOLERANCE 1e-6f

/* Types, the result's first: f float, i integer, b boolean, p positive float, s float from 0 to 1,
 * h two halves, k 0 or 1, w a width, o an offset that leaves room for it. */
static const struct operation {
    nir_op op;
    const char *types;
    enum {
        OUTERMOST,
        NESTS,
        APPROXIMATE
    } use;
} operations[] = {
    /* clang-format off */
    {nir_op_fadd, "fff", NESTS}, {nir_op_fsub, "fff", NESTS}, {nir_op_fmul, "fff", NESTS},
    {nir_op_ffma, "ffff", NESTS}, {nir_op_fneg, "ff", NESTS}, {nir_op_fabs, "ff", NESTS},
    {nir_op_fsat, "ff", NESTS}, {nir_op_fmin, "fff", NESTS}, {nir_op_fmax, "fff", NESTS},
    {nir_op_ffloor, "ff", NESTS}, {nir_op_fceil, "ff", NESTS}, {nir_op_ftrunc, "ff", NESTS},
    {nir_op_fround_even, "ff", NESTS}, {nir_op_frcp, "fp", APPROXIMATE},
    {nir_op_frsq, "fp", APPROXIMATE}, {nir_op_fsqrt, "fp", APPROXIMATE},
    {nir_op_fexp2, "fs", APPROXIMATE}, {nir_op_flog2, "fp", APPROXIMATE},
    {nir_op_fsin_quince, "fs", APPROXIMATE}, {nir_op_fquantize2f16, "ff", OUTERMOST},
    {nir_op_iadd, "iii", NESTS}, {nir_op_isub, "iii", NESTS}, {nir_op_ineg, "ii", NESTS},
    {nir_op_iabs, "ii", NESTS}, {nir_op_imul, "iii", NESTS}, {nir_op_imad, "iiii", NESTS},
    {nir_op_imul_high, "iii", NESTS}, {nir_op_umul_high, "iii", NESTS},
    {nir_op_iadd_sat, "iii", NESTS}, {nir_op_uadd_sat, "iii", NESTS},
    {nir_op_isub_sat, "iii", NESTS}, {nir_op_usub_sat, "iii", NESTS}, {nir_op_imin, "iii", NESTS},
    {nir_op_imax, "iii", NESTS}, {nir_op_umin, "iii", NESTS}, {nir_op_umax, "iii", NESTS},
    {nir_op_iand, "iii", NESTS}, {nir_op_ior, "iii", NESTS}, {nir_op_ixor, "iii", NESTS},
    {nir_op_inot, "ii", NESTS}, {nir_op_ishl, "iii", NESTS}, {nir_op_ishr, "iii", NESTS},
    {nir_op_ushr, "iii", NESTS}, {nir_op_bit_count, "ii", NESTS}, {nir_op_ufind_msb, "ii", NESTS},
    {nir_op_bitfield_reverse, "ii", NESTS}, {nir_op_extract_u8, "iik", NESTS},
    {nir_op_extract_i8, "iik", NESTS}, {nir_op_extract_u16, "iik", NESTS},
    {nir_op_extract_i16, "iik", NESTS}, {nir_op_ubfe, "iiiw", NESTS},
    {nir_op_ubitfield_extract, "iiow", NESTS}, {nir_op_extract_quince, "iiiiw", NESTS},
    {nir_op_flt, "bff", NESTS}, {nir_op_fge, "bff", NESTS}, {nir_op_feq, "bff", NESTS},
    {nir_op_fneu, "bff", NESTS}, {nir_op_ilt, "bii", NESTS}, {nir_op_ige, "bii", NESTS},
    {nir_op_ult, "bii", NESTS}, {nir_op_uge, "bii", NESTS}, {nir_op_ieq, "bii", NESTS},
    {nir_op_ine, "bii", NESTS}, {nir_op_iand, "bbb", NESTS}, {nir_op_ior, "bbb", NESTS},
    {nir_op_ixor, "bbb", NESTS}, {nir_op_inot, "bb", NESTS}, {nir_op_ieq, "bbb", NESTS},
    {nir_op_bcsel, "ibii", NESTS}, {nir_op_bcsel, "fbff", NESTS}, {nir_op_bcsel, "bbbb", NESTS},
    {nir_op_i2f32, "fi", OUTERMOST}, {nir_op_u2f32, "fi", OUTERMOST},
    {nir_op_f2i32, "if", OUTERMOST}, {nir_op_f2u32, "ip", OUTERMOST}, {nir_op_b2f32, "fb", NESTS},
    {nir_op_b2i32, "ib", NESTS}, {nir_op_b2b32, "ib", NESTS},
    {nir_op_pack_half_2x16_split, "ipp", OUTERMOST}, {nir_op_unpack_half_2x16_split_x, "fh", NESTS},
    {nir_op_unpack_half_2x16_split_y, "fh", NESTS}, {nir_op_pack_unorm_2x16, "if", OUTERMOST},
    {nir_op_pack_snorm_2x16, "if", OUTERMOST}, {nir_op_pack_unorm_4x8, "if", OUTERMOST},
    {nir_op_pack_snorm_4x8, "if", OUTERMOST}, {nir_op_unpack_unorm_2x16, "fi", APPROXIMATE},
    {nir_op_unpack_snorm_2x16, "fi", APPROXIMATE}, {nir_op_unpack_unorm_4x8, "fi", APPROXIMATE},
    {nir_op_unpack_snorm_4x8, "fi", APPROXIMATE},
    /* clang-format on */
};

static uint64_t seed[2];

static uint32_t below(uint64_t limit)
{
    return (uint32_t)((rand_xorshift128plus(seed) >> 16) % limit);
}

/* Most fit in an instruction, and some do not. */
static uint32_t random_float(void)
{
    static const float values[] = {0,    1,         0.5f, 2,      0.25f,     31,
                                   1.5f, 0.046875f, 2.5f, 33.25f, 0.0078125f};

    return qn_float_bits(values[below(QN_ARRAY_SIZE(values))] * (below(3) ? 1.0f : -1.0f));
}

static uint32_t random_integer(void)
{
    static const uint32_t values[] = {0, 1, 2, 7, 31, 32, 127, 255, 256, 65535, INT32_MAX};
    uint32_t value = values[below(QN_ARRAY_SIZE(values))];

    return below(4) ? (below(4) ? value : ~value) : below(1ull << 32);
}

static nir_def *build_operation(struct kernel *k, const struct operation *operation, int depth);

static nir_def *build_leaf(struct kernel *k, bool is_float)
{
    switch (below(4)) {
    case 0:
        return nir_imm_int(&k->builder, (int)(is_float ? random_float() : random_integer()));
    case 1:
        return kernel_uniform(k, below(2) + 2 * !is_float);
    default:
        return kernel_load(k, below(INPUT_ROWS) + INPUT_ROWS * !is_float);
    }
}

static nir_def *build_value(struct kernel *k, char type, int depth)
{
    nir_builder *b = &k->builder;

    switch (type) {
    case 'p':
        return nir_fadd_imm(b, nir_fabs(b, build_value(k, 'f', depth)), 0.125);
    case 's':
        return nir_fsat(b, build_value(k, 'f', depth));
    case 'h':
        return nir_pack_half_2x16_split(b, build_leaf(k, true), build_leaf(k, true));
    case 'k':
        return below(2) ? nir_imm_int(b, (int)below(2)) : nir_iand_imm(b, build_leaf(k, false), 1);
    case 'w':
    case 'o':
        return nir_imm_int(b, (int)below(17));
    default:
        break;
    }
    if (type != 'b' && (depth <= 0 || below(2)))
        return build_leaf(k, type == 'f');
    if (type == 'f' && below(2))
        return nir_build_alu1(b, below(2) ? nir_op_fneg : nir_op_fabs, build_value(k, 'f', depth));
    for (;;) {
        const struct operation *inner = &operations[below(QN_ARRAY_SIZE(operations))];

        if (inner->types[0] == type && inner->use == NESTS && (depth > 0 || inner->types[1] != 'b'))
            return build_operation(k, inner, depth - 1);
    }
}

static nir_def *build_operation(struct kernel *k, const struct operation *operation, int depth)
{
    const nir_op_info *info = &nir_op_infos[operation->op];
    nir_def *sources[NIR_ALU_MAX_INPUTS];

    for (unsigned i = 0; i < info->num_inputs; i++) {
        unsigned count = QN_MAX(info->input_sizes[i], 1);
        nir_def *components[4];

        for (unsigned c = 0; c < count; c++)
            components[c] = build_value(k, operation->types[i + 1], depth);
        sources[i] = count > 1 ? nir_vec(&k->builder, components, count) : components[0];
    }

    nir_def *result = nir_build_alu_src_arr(&k->builder, operation->op, sources);

    return nir_channel(&k->builder, result, below(result->num_components));
}

static nir_const_value evaluate(const struct kernel *k, nir_def *def, unsigned component,
                                unsigned lane)
{
    nir_instr *instr = def->parent_instr;

    if (instr->type == nir_instr_type_load_const)
        return nir_instr_as_load_const(instr)->value[component];
    if (instr->type == nir_instr_type_intrinsic)
        return nir_const_value_for_uint(kernel_input(k, nir_instr_as_intrinsic(instr), lane), 32);

    nir_alu_instr *alu = nir_instr_as_alu(instr);
    const nir_op_info *info = &nir_op_infos[alu->op];
    nir_const_value values[4][4], result[4] = {0};
    nir_const_value *sources[] = {values[0], values[1], values[2], values[3]};
    unsigned bit_size = nir_alu_type_get_type_size(info->output_type) ? 0 : def->bit_size;

    for (unsigned i = 0; i < info->num_inputs; i++) {
        if (!bit_size && !nir_alu_type_get_type_size(info->input_types[i]))
            bit_size = nir_src_bit_size(alu->src[i].src);
        for (unsigned c = 0; c < nir_ssa_alu_instr_src_components(alu, i); c++)
            values[i][c] = evaluate(k, alu->src[i].src.ssa, alu->src[i].swizzle[c], lane);
    }
    /* NIR's own evaluation of these relies on a signed overflow. */
    if (alu->op == nir_op_iadd_sat || alu->op == nir_op_isub_sat) {
        int64_t exact =
            values[0]->i32 + (int64_t)values[1]->i32 * (alu->op == nir_op_iadd_sat ? 1 : -1);

        return nir_const_value_for_int(QN_CLAMP(exact, INT32_MIN, INT32_MAX), 32);
    }
    /* And it takes the second element of these from the wrong bits. */
    if (alu->op == nir_op_unpack_unorm_2x16 || alu->op == nir_op_unpack_snorm_2x16) {
        values[0]->u32 >>= 16 * component;
        component = 0;
    }
    nir_eval_const_opcode(alu->op, result, def->num_components, bit_size ? bit_size : 32, sources,
                          0);
    return result[component];
}

static bool matches(const struct operation *operation, uint32_t actual, uint32_t expected)
{
    float x = qn_bits_float(actual), y = qn_bits_float(expected);

    if (operation->types[0] != 'f')
        return actual == expected;
    return operation->use == APPROXIMATE ? fabsf(x - y) <= TOLERANCE * fmaxf(fabsf(y), 1) : x == y;
}

static void print_expression(const struct kernel *k, nir_def *def, unsigned lane, int indent)
{
    nir_alu_instr *alu =
        def->parent_instr->type == nir_instr_type_alu ? nir_instr_as_alu(def->parent_instr) : NULL;

    printf("# %*s%#x from ", indent, "", evaluate(k, def, 0, lane).u32);
    nir_print_instr(def->parent_instr, stdout);
    putchar('\n');
    for (unsigned i = 0; alu && i < nir_op_infos[alu->op].num_inputs; i++)
        print_expression(k, alu->src[i].src.ssa, lane, indent + 2);
}

static void check_operation(const struct operation *operation)
{
    struct kernel *k = kernel_begin(MESA_SHADER_COMPUTE);
    nir_def *results[TRIALS];

    for (unsigned i = 0; i < UNIFORMS; i++)
        k->uniforms[i] = i < 2 ? random_float() : random_integer();
    for (unsigned i = 0; i < FIRST_OUTPUT_ROW * LANES; i++)
        k->table[i / LANES][i % LANES] = i < INPUT_ROWS * LANES ? random_float() : random_integer();
    for (unsigned t = 0; t < TRIALS; t++) {
        results[t] = build_operation(k, operation, (int)t % 3);
        if (results[t]->bit_size == 1)
            results[t] = nir_b2i32(&k->builder, results[t]);
        kernel_store(k, FIRST_OUTPUT_ROW + t, results[t]);
    }
    kernel_run(k);
    for (unsigned i = 0; i < TRIALS * LANES; i++) {
        uint32_t actual = k->table[FIRST_OUTPUT_ROW + i / LANES][i % LANES];
        uint32_t expected = evaluate(k, results[i / LANES], 0, i % LANES).u32;

        if (!matches(operation, actual, expected)) {
            print_expression(k, results[i / LANES], i % LANES, 0);
            fail_msg("%s, trial %u, lane %u: %#x for %#x", nir_op_infos[operation->op].name,
                     i / LANES, i % LANES, actual, expected);
        }
    }
}

static void operations_agree_with_nir(void **state)
{
    (void)state;
    s_rand_xorshift128plus(seed, false);
    for (unsigned i = 0; i < QN_ARRAY_SIZE(operations); i++)
        check_operation(&operations[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(operations_agree_with_nir)};

    return cmocka_run_group_tests(tests, kernel_set_up, kernel_tear_down);
}
