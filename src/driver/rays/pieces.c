/* Puts the pieces of the application's shaders in line, and lowers their traces, calls and reports.
 */
#include "driver/compiler/bindings.h"
#include "driver/rays/linker.h"

struct piece {
    const struct qn_ray_linker *linker;
    const struct qn_ray_shader *shader, *any_hit;
    nir_def *frame; /* its own */
};

nir_def *qn_enter_record(nir_builder *b, const struct qn_ray_linker *linker, nir_def *address,
                         unsigned key_offset_B)
{
    nir_def *record = nir_pack_64_2x32(b, address);
    qn_set_variable(b, linker->variables.record, record);
    return nir_pack_64_2x32(b, QN_CALL(b, linker->launch_library, "key_in_record", 2, record,
                                       nir_imm_int(b, (int)key_offset_B / 4)));
}

static unsigned distance_to_callee_B(const nir_intrinsic_instr *call)
{
    return nir_intrinsic_stack_size(call) + sizeof(struct qn_ray_call);
}

static void call(nir_builder *b, const struct piece *piece, const nir_intrinsic_instr *intr,
                 nir_def *callee)
{
    const struct qn_ray_variables *variables = &piece->linker->variables;
    const uint64_t later_key = piece->shader->key + nir_intrinsic_call_idx(intr) + 1;
    nir_def *payload = intr->src[nir_intrinsic_infos[intr->intrinsic].num_srcs - 1].ssa;

    qn_set_variable(b, variables->key, callee);
    qn_set_variable(b, variables->frame, nir_iadd_imm(b, piece->frame, distance_to_callee_B(intr)));
    nir_store_global(b, QN_CALL_MEMBER(b, piece->linker, return_key), 2 * sizeof(uint64_t),
                     nir_vec2(b, nir_imm_int64(b, (int64_t)later_key), payload), 0x3);
}

static void trace(nir_builder *b, const struct piece *piece, const nir_intrinsic_instr *intr)
{
    for (unsigned i = 0; i < QN_TRACE_ARGUMENTS; i++)
        qn_set_variable(b, piece->linker->variables.trace[i], intr->src[i].ssa);
    call(b, piece, intr, nir_imm_int64(b, QN_KEY_TRACE));
}

static void commit_report(nir_builder *b, const struct qn_ray_linker *linker, nir_def *t,
                          nir_def *kind)
{
    const struct qn_ray_variables *variables = &linker->variables;
    const unsigned vector_B = 4 * sizeof(uint32_t);

    nir_rq_generate_intersection(b, qn_ray_query(b, variables), t);
    qn_set_variable(b, variables->hit_kind, kind);
    for (unsigned at_B = 0; at_B < QN_MAX_HIT_ATTRIBUTES_B; at_B += vector_B) {
        nir_def *from = nir_iadd_imm(b, QN_CALL_MEMBER(b, linker, candidate_attributes), at_B);
        nir_store_global(b, nir_iadd_imm(b, QN_CALL_MEMBER(b, linker, attributes), at_B), vector_B,
                         nir_load_global(b, from, vector_B, 4, 32), 0xf);
    }
    nir_def *is_enough = nir_test_mask(b, nir_load_var(b, variables->trace[QN_TRACE_FLAGS]),
                                       QN_RAY_ENDS_AT_FIRST_HIT);
    qn_set_variable(b, variables->ends_traversal,
                    nir_ior(b, nir_load_var(b, variables->ends_traversal), is_enough));
}

/* Returns whether the hit was accepted. The shader ends if the traversal does. */
static nir_def *report(nir_builder *b, const struct piece *piece, nir_def *t, nir_def *kind)
{
    const struct qn_ray_variables *variables = &piece->linker->variables;
    nir_def *is_in_range =
        nir_iand(b, nir_fge(b, t, QN_QUERY_VALUE(b, variables, 1, tmin, false)),
                 nir_fge(b, QN_QUERY_VALUE(b, variables, 1, intersection_t, true), t));

    qn_set_variable(b, variables->is_accepted, is_in_range);
    if (piece->any_hit) {
        nir_def *is_opaque =
            QN_QUERY_TRUTH(b, variables, intersection_candidate_aabb_opaque, false);
        nir_push_if(b, nir_iand(b, is_in_range, nir_inot(b, is_opaque)));
        qn_set_variable(b, variables->candidate_t, t);
        qn_set_variable(b, variables->candidate_kind, kind);
        qn_inline_piece(b, piece->linker, piece->any_hit, 0, NULL);
        nir_pop_if(b, NULL);
    }

    nir_def *is_accepted = nir_load_var(b, variables->is_accepted);
    nir_push_if(b, is_accepted);
    commit_report(b, piece->linker, t, kind);
    nir_pop_if(b, NULL);
    nir_push_if(b, nir_load_var(b, variables->ends_traversal));
    nir_jump(b, nir_jump_return);
    nir_pop_if(b, NULL);
    return is_accepted;
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    const struct piece *piece = data;
    const struct qn_ray_linker *linker = piece->linker;
    nir_def *value = NULL;

    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_scratch_base_ptr:
        value = piece->frame;
        break;
    case nir_intrinsic_rt_trace_ray:
        trace(b, piece, intr);
        break;
    case nir_intrinsic_rt_execute_callable:
        value = QN_CALL(b, linker->launch_library, "callable_record", 2, intr->src[0].ssa);
        call(b, piece, intr,
             qn_enter_record(b, linker, value, offsetof(struct qn_ray_handle, main_key)));
        break;
    case nir_intrinsic_rt_resume:
        break;
    case nir_intrinsic_report_ray_intersection:
        value = report(b, piece, intr->src[0].ssa, intr->src[1].ssa);
        break;
    case nir_intrinsic_ignore_ray_intersection:
        qn_set_variable(b, linker->variables.is_accepted, nir_imm_false(b));
        break;
    case nir_intrinsic_terminate_ray:
        qn_set_variable(b, linker->variables.ends_traversal, nir_imm_true(b));
        break;
    default:
        value = qn_load_ray_value(b, &linker->variables, piece->shader->stage, intr);
        if (!value)
            return false;
    }
    if (nir_intrinsic_infos[intr->intrinsic].has_dest)
        nir_def_rewrite_uses(&intr->def, value);
    nir_instr_remove(&intr->instr);
    return true;
}

/* A later piece starts on its callee's frame. */
static nir_def *start_piece(nir_function_impl *impl, const struct qn_ray_variables *variables)
{
    int64_t distance_B = 0;
    nir_foreach_block(block, impl) {
        nir_foreach_instr(instr, block) {
            if (instr->type == nir_instr_type_intrinsic &&
                nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_rt_resume)
                distance_B = distance_to_callee_B(nir_instr_as_intrinsic(instr));
        }
    }

    nir_builder b = nir_builder_at(nir_before_impl(impl));
    nir_def *frame = nir_iadd_imm(&b, nir_load_var(&b, variables->frame), -distance_B);
    qn_set_variable(&b, variables->frame, frame);
    return frame;
}

void qn_inline_piece(nir_builder *b, const struct qn_ray_linker *linker,
                     const struct qn_ray_shader *shader, uint32_t index,
                     const struct qn_ray_shader *any_hit)
{
    nir_shader *copy = nir_shader_clone(NULL, shader->pieces[index]);
    nir_function_impl *impl = nir_shader_get_entrypoint(copy);
    struct piece piece = {linker, shader, any_hit, start_piece(impl, &linker->variables)};

    qn_nir_return_for_halt(copy);
    /* The copy uses variables of another shader, so it would not validate. */
    nir_shader_intrinsics_pass(copy, lower_intrinsic, nir_metadata_none, &piece);
    nir_index_ssa_defs(impl);
    nir_lower_returns(copy);
    nir_inline_function_impl(b, impl, NULL, NULL);
    ralloc_free(copy);
}
