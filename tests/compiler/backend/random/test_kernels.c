/* Seeded random kernels, for what GLSL ES cannot say: variables of every width, FP16, and accesses
 * of every width and alignment to all three memories, under divergent control flow. Some nest their
 * ifs deeper than the hardware does, and some make calls. QUINCE_SEEDS=FIRST,COUNT chooses the
 * kernels.
 */
#include "../reference.h"

#define WIDTHS 4
#define VARIABLES 4 /* Of each width. */
#define REGION_B 64 /* Each lane has one in each memory. */
#define MAX_NESTING 4
#define DEEP_NESTING 140
#define KEY_STEP (DEEP_NESTING / LANES + 1) /* Between the levels at which two lanes leave. */
#define PASSES 3
#define FUNCTIONS 3
#define MAX_PARAMETERS 8

enum memory {
    DEVICE,
    SHARED,
    PRIVATE,
    MEMORIES,
};

static struct kernel *k;
static nir_builder *b;
static unsigned side_nests; /* How many more deep nests may branch off another. */
static nir_variable *variables[WIDTHS][VARIABLES];

/* The first parameter takes the result. Others with a type point to variables of that type. */
static nir_function *functions[FUNCTIONS];
static unsigned function_count;

static unsigned random_width(void)
{
    return 8u << random_below(WIDTHS);
}

static nir_variable *random_variable(unsigned bit_size)
{
    return variables[util_logbase2(bit_size / 8)][random_below(VARIABLES)];
}

/* Memory -------------------------------------------------------------------------------------- */

static nir_def *address_in(enum memory memory, nir_def *offset_B)
{
    if (memory != PRIVATE)
        offset_B = nir_iadd(b, nir_imul_imm(b, k->lane, REGION_B), offset_B);
    return memory == DEVICE ? nir_iadd(b, k->table_address, nir_u2u64(b, offset_B)) : offset_B;
}

static nir_def *load(enum memory memory, nir_def *offset_B, unsigned align_B, unsigned components,
                     unsigned bit_size)
{
    nir_def *address = address_in(memory, offset_B);

    if (memory == DEVICE)
        return nir_load_global(b, address, align_B, components, bit_size);
    return memory == SHARED
               ? nir_load_shared(b, components, bit_size, address, .align_mul = align_B)
               : nir_load_scratch(b, components, bit_size, address, .align_mul = align_B);
}

static void store(enum memory memory, nir_def *offset_B, unsigned align_B, nir_def *value,
                  unsigned mask)
{
    nir_def *address = address_in(memory, offset_B);

    if (memory == DEVICE)
        nir_store_global(b, address, align_B, value, mask);
    else if (memory == SHARED)
        nir_store_shared(b, value, address, .write_mask = mask, .align_mul = align_B);
    else
        nir_store_scratch(b, value, address, .write_mask = mask, .align_mul = align_B);
}

static void copy_region(enum memory to, unsigned to_B, enum memory from)
{
    for (int at_B = 0; at_B < REGION_B; at_B += 32)
        store(to, nir_imm_int(b, (int)to_B + at_B), 32, load(from, nir_imm_int(b, at_B), 32, 8, 32),
              0xff);
}

/* It leaves room for the largest access. */
static nir_def *random_offset(unsigned align_B)
{
    nir_def *any =
        random_below(4) ? nir_load_var(b, random_variable(32)) : nir_imm_int(b, (int)random_bits());

    return nir_iand_imm(b, any, REGION_B / 2 - align_B);
}

/* Expressions --------------------------------------------------------------------------------- */

#define ANY_OF(...)                                                                                \
    ((const nir_op[]){__VA_ARGS__})[random_below(sizeof((nir_op[]){__VA_ARGS__}) / sizeof(nir_op))]

static nir_def *expression(unsigned bit_size, int depth);

static nir_def *condition(int depth)
{
    unsigned bit_size = random_width();
    nir_def *left = expression(bit_size, depth), *right = expression(bit_size, depth);

    return nir_build_alu2(b, ANY_OF(nir_op_ilt, nir_op_ige, nir_op_ult, nir_op_uge), left, right);
}

/* Always finite, and often rounded. */
static nir_def *half_expression(int depth)
{
    nir_def *terms[3];

    for (unsigned i = 0; i < ARRAY_SIZE(terms); i++)
        terms[i] = nir_i2f16(b, expression(8, depth));
    terms[0] = nir_build_alu2(b, ANY_OF(nir_op_fadd, nir_op_fsub, nir_op_fmul), terms[0], terms[1]);
    if (random_below(2))
        terms[0] = nir_build_alu1(b, ANY_OF(nir_op_fneg, nir_op_fabs), terms[0]);
    if (random_below(2))
        return nir_ffma(b, terms[1], terms[2], terms[0]);
    return nir_build_alu2(b, ANY_OF(nir_op_fadd, nir_op_fmin, nir_op_fmax), terms[0], terms[2]);
}

static nir_def *random_load(unsigned bit_size)
{
    unsigned align_B = 1u << random_below(5), components = 1 + random_below(4);
    enum memory memory = random_below(MEMORIES);
    nir_def *vector = load(memory, random_offset(align_B), align_B, components, bit_size);

    return nir_channel(b, vector, random_below(components));
}

static nir_def *expression(unsigned bit_size, int depth)
{
    unsigned choice = random_below(depth > 0 ? 16 : 4);

    if (choice < 1)
        return nir_i2iN(b, kernel_uniform(k, random_below(UNIFORMS)), bit_size);
    if (choice < 3)
        return nir_load_var(b, random_variable(bit_size));
    if (choice < 4)
        return nir_imm_intN_t(b, random_bits() & u_uintN_max(bit_size), bit_size);
    if (choice < 5)
        return random_load(bit_size);
    if (choice < 6)
        return nir_i2iN(b, nir_f2i16(b, half_expression(depth - 2)), bit_size);
    if (choice < 8) {
        nir_def *other = expression(random_width(), depth - 1);

        return choice % 2 ? nir_i2iN(b, other, bit_size) : nir_u2uN(b, other, bit_size);
    }

    nir_def *left = expression(bit_size, depth - 1), *right = expression(bit_size, depth - 1);

    if (choice < 9)
        return nir_bcsel(b, condition(depth - 1), left, right);
    if (choice < 11) {
        return nir_build_alu2(b, ANY_OF(nir_op_ishl, nir_op_ishr, nir_op_ushr, nir_op_urol), left,
                              nir_u2u32(b, right));
    }
    return nir_build_alu2(b,
                          ANY_OF(nir_op_iadd, nir_op_isub, nir_op_imul, nir_op_iand, nir_op_ior,
                                 nir_op_ixor, nir_op_ixor, nir_op_imin, nir_op_umax,
                                 nir_op_umul_high, nir_op_uadd_sat, nir_op_usub_sat),
                          left, right);
}

/* Statements ---------------------------------------------------------------------------------- */

static void assign(int depth)
{
    unsigned bit_size = random_width();
    nir_variable *variable = random_variable(bit_size);
    nir_def *value = expression(bit_size, depth);

    nir_store_var(b, variable, nir_ixor(b, nir_load_var(b, variable), value), 1);
}

static void random_store(void)
{
    unsigned bit_size = random_width(), align_B = 1u << random_below(5);
    unsigned count = 1 + random_below(4), mask = 1 + random_below(nir_component_mask(count));
    enum memory memory = random_below(MEMORIES);
    nir_def *components[4], *offset_B = random_offset(align_B);

    for (unsigned c = 0; c < count; c++)
        components[c] = expression(bit_size, 1);
    store(memory, offset_B, align_B, nir_vec(b, components, count), mask);
}

static void perhaps_jump(bool in_loop)
{
    if (in_loop && random_below(3) == 0)
        nir_jump(b, random_below(2) ? nir_jump_break : nir_jump_continue);
}

/* Gives the number of the pass. */
static nir_def *push_loop(void)
{
    nir_variable *counter = nir_local_variable_create(b->impl, glsl_uint_type(), NULL);

    nir_store_var(b, counter, nir_umod_imm(b, k->lane, PASSES), 1);
    nir_push_loop(b);

    nir_def *pass = nir_load_var(b, counter);

    nir_break_if(b, nir_ieq_imm(b, pass, PASSES));
    nir_store_var(b, counter, nir_iadd_imm(b, pass, 1), 1);
    return pass;
}

static void random_call(void)
{
    nir_function *callee = functions[random_below(function_count)];
    nir_variable *result = nir_local_variable_create(b->impl, callee->params[0].type, NULL);
    nir_variable *target = random_variable(glsl_get_bit_size(result->type));
    nir_def *arguments[MAX_PARAMETERS] = {&nir_build_deref_var(b, result)->def};

    for (unsigned i = 1; i < callee->num_params; i++) {
        const nir_parameter *parameter = &callee->params[i];

        arguments[i] =
            parameter->type
                ? &nir_build_deref_var(b, random_variable(glsl_get_bit_size(parameter->type)))->def
                : expression(parameter->bit_size, 1);
    }
    nir_build_call(b, callee, callee->num_params, arguments);
    nir_store_var(b, target, nir_iadd(b, nir_load_var(b, target), nir_load_var(b, result)), 1);
}

static void statements(unsigned count, unsigned nesting, bool in_loop)
{
    while (count--) {
        if (function_count && random_below(b->impl->function->is_entrypoint ? 3 : 12) == 0)
            random_call();

        unsigned choice = random_below(nesting < MAX_NESTING ? 10 : 7);

        if (choice < 4) {
            assign(3);
        } else if (choice < 7) {
            random_store();
        } else if (choice < 9) {
            nir_push_if(b, condition(1));
            statements(random_below(3), nesting + 1, in_loop);
            perhaps_jump(in_loop);
            nir_push_else(b, NULL);
            statements(random_below(2), nesting + 1, in_loop);
            nir_pop_if(b, NULL);
        } else {
            push_loop();
            statements(1 + random_below(3), nesting + 1, true);
            nir_pop_loop(b, NULL);
        }
    }
}

static void perhaps_assign(void)
{
    if (random_below(8) == 0)
        assign(0);
}

static void deep_nest(nir_def *key, unsigned levels, bool in_loop);

static void nest_deeply(nir_def *key, bool with_loop)
{
    if (with_loop)
        key = nir_iadd(b, key, push_loop());
    deep_nest(key, DEEP_NESTING, with_loop);
    if (with_loop)
        nir_pop_loop(b, NULL);
}

/* A lane leaves at the level that `key` names. There is code before, beside and after each level.
 */
static void deep_nest(nir_def *key, unsigned levels, bool in_loop)
{
    if (!levels)
        return;

    bool deep_first = random_below(4) == 0;
    nir_def *leaves = nir_ieq_imm(b, key, levels);

    perhaps_assign();
    nir_push_if(b, deep_first ? nir_inot(b, leaves) : leaves);
    for (unsigned arm = 0; arm < 2; arm++) {
        if (arm == deep_first) {
            store(DEVICE, nir_imm_int(b, 0), 1, nir_imm_intN_t(b, levels, 8), 1);
            perhaps_assign();
            if (side_nests && levels % KEY_STEP == 0 && random_below(8) == 0) {
                side_nests--;
                nest_deeply(nir_iadd_imm(b, key, random_below(20)), random_below(2));
            }
            perhaps_jump(in_loop && random_below(4) == 0);
        } else {
            deep_nest(key, levels - 1, in_loop);
            perhaps_assign();
        }
        if (!arm)
            nir_push_else(b, NULL);
    }
    nir_pop_if(b, NULL);
}

static void create_variables(void)
{
    for (int i = 0; i < WIDTHS * VARIABLES; i++) {
        unsigned bit_size = 8u << i / VARIABLES;
        nir_variable **variable = &variables[i / VARIABLES][i % VARIABLES];

        *variable = nir_local_variable_create(b->impl, glsl_uintN_t_type(bit_size), NULL);
        nir_store_var(b, *variable, load(DEVICE, nir_imm_int(b, i / 2 * 8), 8, 1, bit_size), 1);
    }
}

static void write_pointees(const nir_function *function)
{
    for (unsigned i = 0; i < function->num_params; i++) {
        const glsl_type *type = function->params[i].type;

        if (type && (!i || random_below(2)))
            nir_store_deref(b, kernel_pointee(k, i, type), expression(glsl_get_bit_size(type), 2),
                            1);
    }
}

/* It may call those that were made before it. */
static void add_function(void)
{
    nir_parameter parameters[MAX_PARAMETERS];
    unsigned count = 1 + random_below(MAX_PARAMETERS);

    for (unsigned i = 0; i < count; i++) {
        unsigned bit_size = random_width();

        parameters[i] = (nir_parameter){1, 32, .is_return = !i};
        if (!i || random_below(4) == 0)
            parameters[i].type = glsl_uintN_t_type(bit_size);
        else
            parameters[i].bit_size = (uint8_t)bit_size;
    }

    nir_function *function = kernel_begin_function(k, "function", count, parameters);

    function->dont_inline = random_below(4);
    create_variables();
    for (unsigned i = 1; i < count; i++) {
        nir_def *value = parameters[i].type
                             ? nir_load_deref(b, kernel_pointee(k, i, parameters[i].type))
                             : nir_load_param(b, i);

        nir_store_var(b, random_variable(value->bit_size), value, 1);
    }
    statements(1 + random_below(4), MAX_NESTING / 2, false);
    if (!function_count && random_below(8) == 0)
        nest_deeply(nir_imul_imm(b, k->lane, KEY_STEP), random_below(2));
    if (random_below(2)) {
        nir_push_if(b, condition(1));
        write_pointees(function);
        nir_jump(b, nir_jump_return);
        nir_pop_if(b, NULL);
        random_store();
    }
    write_pointees(function);
    kernel_end_function(k);
    functions[function_count++] = function;
}

static void build_kernel(uint32_t seed)
{
    k = kernel_begin(MESA_SHADER_COMPUTE);
    b = &k->builder;
    random_seed(seed);
    b->exact = true;
    b->shader->info.shared_size = LANES * REGION_B;
    b->shader->scratch_size = REGION_B;
    for (size_t i = 0; i < LANES * REGION_B / sizeof(uint64_t); i++)
        memcpy((uint64_t *)k->table + i, &(uint64_t){random_bits()}, sizeof(uint64_t));
    for (unsigned i = 0; i < UNIFORMS; i++)
        k->uniforms[i] = (uint32_t)random_bits();
    copy_region(SHARED, 0, DEVICE);
    copy_region(PRIVATE, 0, DEVICE);
    side_nests = 0;
    for (function_count = 0; seed % 3 == 1 && function_count < FUNCTIONS;)
        add_function();
    create_variables();

    statements(4 + random_below(8), 0, false);
    side_nests = seed % 32 > 16 ? 2 : 0;
    if (seed % 8 == 7)
        nest_deeply(nir_imul_imm(b, k->lane, KEY_STEP), seed % 16 == 7);

    /* The table has room for more regions after the lanes' own. */
    copy_region(DEVICE, 1 * LANES * REGION_B, SHARED);
    copy_region(DEVICE, 2 * LANES * REGION_B, PRIVATE);
    for (int i = 0; i < WIDTHS * VARIABLES; i++) {
        store(DEVICE, nir_imm_int(b, (3 + i / 8) * LANES * REGION_B + i % 8 * 8), 8,
              nir_load_var(b, variables[i / VARIABLES][i % VARIABLES]), 1);
    }
}

static void random_kernels_agree_with_their_nir(void **state)
{
    const char *seeds = getenv("QUINCE_SEEDS");
    char *rest = NULL;
    uint32_t first = (uint32_t)strtoul(seeds ? seeds : "0,32", &rest, 10);
    uint32_t count = *rest == ',' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 1;

    (void)state;
    for (uint32_t seed = first; seed < first + count; seed++) {
        build_kernel(seed);
        if (reference_first_difference(k) >= 0)
            fail_msg("seed %u differs", seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_kernels_agree_with_their_nir)};

    return cmocka_run_group_tests(tests, kernel_set_up, kernel_tear_down);
}
