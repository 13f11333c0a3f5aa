/*
 * Links the shaders of a pipeline into one compute shader:
 *
 *     for each of the SIMD group's tiles
 *         key = the generation shader's
 *         until key == END
 *             if key == TRACE: traverse, and let key be the closest-hit or miss shader's
 *             if key == RETURN: take key from the stack
 *             run the piece that has the key
 *
 * Lanes that run different pieces meet again at the next traversal.
 */
#include "driver/compiler/passes/passes.h"
#include "driver/rays/linker.h"
#include "isa/isa.h"
#include "launch.spv.h"

#define FRONT_HIT_KIND 0xfe
#define BACK_HIT_KIND 0xff
#define CANDIDATE_TRIANGLE 0 /* SPIR-V's types of intersection */
#define COMMITTED_NONE 0
#define COMMITTED_TRIANGLE 1

struct choice {
    uint64_t key;
    const struct qn_ray_shader *shader, *any_hit;
    uint32_t piece;
};

struct link {
    struct qn_ray_linker linker;
    uint32_t ray_flags;
    struct util_dynarray pieces, any_hits, intersections; /* struct choice */
};

#define LAUNCH_CALL(b, link, ...) QN_CALL(b, (link)->linker.launch_library, __VA_ARGS__)

/* ---- Choosing by key ---- */

static bool add_choice(struct util_dynarray *choices, struct choice choice)
{
    struct choice *place = util_dynarray_grow(choices, struct choice, 1);
    if (place)
        *place = choice;
    return place;
}

static bool add_group(struct link *link, const struct qn_ray_group *group)
{
    const uint64_t key = qn_ray_group_handle(group).traversal_key;
    bool is_added = true;

    for (uint32_t i = 0; group->main && i < group->main->piece_count; i++)
        is_added &=
            add_choice(&link->pieces, (struct choice){group->main->key + i, group->main, NULL, i});
    if (group->intersection)
        is_added &= add_choice(&link->intersections,
                               (struct choice){key, group->intersection, group->any_hit, 0});
    else if (group->any_hit)
        is_added &= add_choice(&link->any_hits, (struct choice){key, group->any_hit, NULL, 0});
    return is_added;
}

static int compare_keys(const void *a, const void *b)
{
    const uint64_t first = ((const struct choice *)a)->key,
                   second = ((const struct choice *)b)->key;
    return (first > second) - (first < second);
}

static void search(nir_builder *b, const struct link *link, nir_def *key,
                   const struct choice *choices, unsigned count)
{
    const unsigned half = count / 2;
    if (half) {
        nir_push_if(b, nir_ult_imm(b, key, choices[half].key));
        search(b, link, key, choices, half);
        nir_push_else(b, NULL);
        search(b, link, key, choices + half, count - half);
    } else {
        const gl_shader_stage stage = choices->shader->stage;
        nir_push_if(b, nir_ieq_imm(b, key, choices->key));
        if (stage == MESA_SHADER_CLOSEST_HIT || stage == MESA_SHADER_MISS ||
            stage == MESA_SHADER_CALLABLE)
            qn_set_variable(b, link->linker.variables.key, nir_imm_int64(b, QN_KEY_RETURN));
        qn_inline_piece(b, &link->linker, choices->shader, choices->piece, choices->any_hit);
    }
    nir_pop_if(b, NULL);
}

/* Runs the choice that has the key, if any. Many groups may share a shader. */
static void choose(nir_builder *b, const struct link *link, nir_def *key,
                   const struct util_dynarray *array)
{
    struct choice *choices = array->data;
    const unsigned count = util_dynarray_num_elements(array, struct choice);
    unsigned distinct = 1;

    if (!count)
        return;
    qsort(choices, count, sizeof(*choices), compare_keys);
    for (unsigned i = 1; i < count; i++) {
        if (choices[i].key != choices[distinct - 1].key)
            choices[distinct++] = choices[i];
    }
    search(b, link, key, choices, distinct);
}

/* ---- A trace ---- */

static nir_def *enter_hit_record(nir_builder *b, const struct link *link, bool is_committed)
{
    const struct qn_ray_variables *variables = &link->linker.variables;
    nir_def *record = LAUNCH_CALL(
        b, link, "hit_record", 2, nir_load_var(b, variables->trace[QN_TRACE_RECORD_OFFSET]),
        nir_load_var(b, variables->trace[QN_TRACE_RECORD_STRIDE]),
        QN_QUERY_VALUE(b, variables, 1, intersection_instance_sbt_index, is_committed),
        QN_QUERY_VALUE(b, variables, 1, intersection_geometry_index, is_committed));
    return qn_enter_record(b, &link->linker, record,
                           is_committed ? offsetof(struct qn_ray_handle, main_key)
                                        : offsetof(struct qn_ray_handle, traversal_key));
}

static void describe_triangle(nir_builder *b, const struct link *link, bool is_committed)
{
    const struct qn_ray_variables *variables = &link->linker.variables;
    nir_def *is_front = QN_QUERY_TRUTH(b, variables, intersection_front_face, is_committed);

    qn_set_variable(
        b, is_committed ? variables->hit_kind : variables->candidate_kind,
        nir_bcsel(b, is_front, nir_imm_int(b, FRONT_HIT_KIND), nir_imm_int(b, BACK_HIT_KIND)));
    nir_store_global(b,
                     is_committed ? QN_CALL_MEMBER(b, &link->linker, attributes)
                                  : QN_CALL_MEMBER(b, &link->linker, candidate_attributes),
                     sizeof(uint64_t),
                     QN_QUERY_VALUE(b, variables, 2, intersection_barycentrics, is_committed), 0x3);
}

static void judge_candidate(nir_builder *b, const struct link *link)
{
    const struct qn_ray_variables *variables = &link->linker.variables;
    nir_def *key = enter_hit_record(b, link, false);

    qn_set_variable(b, variables->is_accepted, nir_imm_true(b));
    qn_set_variable(b, variables->ends_traversal, nir_imm_false(b));
    nir_push_if(b, nir_ieq_imm(b, QN_QUERY_VALUE(b, variables, 1, intersection_type, false),
                               CANDIDATE_TRIANGLE));
    if (link->any_hits.size) {
        qn_set_variable(b, variables->candidate_t,
                        QN_QUERY_VALUE(b, variables, 1, intersection_t, false));
        describe_triangle(b, link, false);
        choose(b, link, key, &link->any_hits);
    }
    nir_push_if(b, nir_load_var(b, variables->is_accepted));
    nir_rq_confirm_intersection(b, qn_ray_query(b, variables));
    nir_pop_if(b, NULL);
    nir_push_else(b, NULL);
    choose(b, link, key, &link->intersections);
    nir_pop_if(b, NULL);

    nir_push_if(b, nir_load_var(b, variables->ends_traversal));
    nir_rq_terminate(b, qn_ray_query(b, variables));
    nir_pop_if(b, NULL);
}

/* Chooses the shader that the traversal's result calls for. */
static void conclude(nir_builder *b, const struct link *link)
{
    const struct qn_ray_variables *variables = &link->linker.variables;
    nir_def *type = QN_QUERY_VALUE(b, variables, 1, intersection_type, true);
    nir_def *flags = nir_load_var(b, variables->trace[QN_TRACE_FLAGS]);

    qn_set_variable(b, variables->key, nir_imm_int64(b, QN_KEY_RETURN));
    nir_push_if(b, nir_ieq_imm(b, type, COMMITTED_NONE));
    nir_def *miss = LAUNCH_CALL(b, link, "miss_record", 2,
                                nir_load_var(b, variables->trace[QN_TRACE_MISS_INDEX]));
    qn_set_variable(
        b, variables->key,
        qn_enter_record(b, &link->linker, miss, offsetof(struct qn_ray_handle, main_key)));
    nir_push_else(b, NULL);
    nir_push_if(b, nir_inot(b, nir_test_mask(b, flags, QN_RAY_SKIPS_CLOSEST_HIT)));
    qn_set_variable(b, variables->key, enter_hit_record(b, link, true));
    nir_push_if(b, nir_ieq_imm(b, type, COMMITTED_TRIANGLE));
    describe_triangle(b, link, true);
    nir_pop_if(b, NULL);
    nir_pop_if(b, NULL);
    nir_pop_if(b, NULL);
}

static void start_query(nir_builder *b, const struct link *link, nir_def *structure)
{
    const struct qn_ray_variables *variables = &link->linker.variables;
#define ARGUMENT(name) nir_load_var(b, variables->trace[QN_TRACE_##name])
    nir_rq_initialize(b, qn_ray_query(b, variables), structure,
                      nir_ior_imm(b, ARGUMENT(FLAGS), link->ray_flags), ARGUMENT(MASK),
                      ARGUMENT(ORIGIN), ARGUMENT(T_MIN), ARGUMENT(DIRECTION), ARGUMENT(T_MAX));
}

static void traverse(nir_builder *b, const struct link *link)
{
    nir_push_loop(b);
    nir_break_if(b, nir_inot(b, nir_rq_proceed(b, 1, qn_ray_query(b, &link->linker.variables))));
    judge_candidate(b, link);
    nir_pop_loop(b, NULL);
    conclude(b, link);
}

/* ---- The loops ---- */

static void forget(nir_builder *b, nir_variable *variable)
{
    qn_set_variable(
        b, variable,
        nir_undef(b, glsl_get_vector_elements(variable->type), glsl_get_bit_size(variable->type)));
}

/* Every lane starts a query, needed or not, so that none of the last one stays in registers. */
static void take_step(nir_builder *b, const struct link *link)
{
    const struct qn_ray_variables *variables = &link->linker.variables;

    start_query(b, link, nir_load_var(b, variables->trace[QN_TRACE_STRUCTURE]));
    forget(b, variables->hit_kind);
    nir_push_if(b, nir_ieq_imm(b, nir_load_var(b, variables->key), QN_KEY_TRACE));
    traverse(b, link);
    nir_pop_if(b, NULL);
    for (unsigned i = 0; i < QN_TRACE_ARGUMENTS; i++) {
        if (i != QN_TRACE_FLAGS && i != QN_TRACE_MASK)
            forget(b, variables->trace[i]);
    }

    nir_push_if(b, nir_ieq_imm(b, nir_load_var(b, variables->key), QN_KEY_RETURN));
    qn_set_variable(
        b, variables->key,
        nir_load_global(b, QN_CALL_MEMBER(b, &link->linker, return_key), sizeof(uint64_t), 1, 64));
    nir_pop_if(b, NULL);

    /* Only a generation shader leaves this key as it is, or a record that holds no handle. */
    nir_def *key = nir_load_var(b, variables->key);
    qn_set_variable(b, variables->key, nir_imm_int64(b, QN_KEY_END));
    choose(b, link, key, &link->pieces);
}

static void run_invocation(nir_builder *b, const struct link *link, nir_def *id)
{
    const struct qn_ray_variables *variables = &link->linker.variables;
    nir_def *key =
        qn_enter_record(b, &link->linker, LAUNCH_CALL(b, link, "generation_record", 2, NULL),
                        offsetof(struct qn_ray_handle, main_key));

    qn_set_variable(b, variables->key, key);
    qn_set_variable(b, variables->launch_id, nir_trim_vector(b, id, 3));
    qn_set_variable(b, variables->launch_size, LAUNCH_CALL(b, link, "launch_size", 3, NULL));
    qn_set_variable(b, variables->frame,
                    nir_pack_64_2x32(b, LAUNCH_CALL(b, link, "own_stack", 2, NULL)));
    for (unsigned i = 0; i < QN_TRACE_ARGUMENTS; i++)
        forget(b, variables->trace[i]);

    nir_push_if(b, nir_iand(b, nir_i2b(b, nir_channel(b, id, 3)), nir_ine_imm(b, key, 0)));
    nir_push_loop(b);
    take_step(b, link);
    nir_break_if(b, nir_ieq_imm(b, nir_load_var(b, variables->key), QN_KEY_END));
    nir_pop_loop(b, NULL);
    nir_pop_if(b, NULL);
}

static void run_tiles(nir_builder *b, const struct link *link)
{
    nir_variable *next = nir_local_variable_create(b->impl, glsl_uint_type(), "tile");
    nir_def *tiles = LAUNCH_CALL(b, link, "own_tiles", 2, NULL);

    qn_set_variable(b, next, nir_channel(b, tiles, 0));
    nir_push_loop(b);
    nir_def *tile = nir_load_var(b, next);
    nir_break_if(b, nir_uge(b, tile, nir_channel(b, tiles, 1)));
    run_invocation(b, link, LAUNCH_CALL(b, link, "launch_id", 4, tile));
    qn_set_variable(b, next, nir_iadd_imm(b, tile, 1));
    nir_pop_loop(b, NULL);
}

static nir_shader *build(struct link *link, struct qn_traversal *traversal)
{
    static const struct qn_own_kernel function = QN_FUNCTION(launch, "launch_id");
    nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_COMPUTE, qn_nir_options(), "rays");
    nir_shader *nir = b.shader, *library = qn_library_to_nir(&function);

    nir->info.workgroup_size[0] = QN_SIMD_WIDTH;
    nir->info.workgroup_size[1] = nir->info.workgroup_size[2] = 1;
    link->linker.launch_library = library;
    qn_create_ray_variables(nir, &link->linker.variables);
    run_tiles(&b, link);
    ralloc_free(library);
    qn_resolve_calls(nir);
    NIR_PASS(_, nir, nir_lower_global_vars_to_local);
    NIR_PASS(_, nir, qn_lower_ray_queries, traversal);
    nir_shader_gather_info(nir, b.impl);
    return nir;
}

nir_shader *qn_link_ray_pipeline(const struct qn_ray_group *groups, uint32_t count,
                                 uint32_t ray_flags, struct qn_traversal *traversal)
{
    struct link link = {.ray_flags = ray_flags};
    bool is_listed = true;

    for (uint32_t i = 0; i < count; i++)
        is_listed &= add_group(&link, &groups[i]);

    nir_shader *nir = is_listed ? build(&link, traversal) : NULL;
    util_dynarray_fini(&link.pieces);
    util_dynarray_fini(&link.any_hits);
    util_dynarray_fini(&link.intersections);
    return nir;
}
