/* Translates and binds the fixed-function state and the framebuffer. */
#include "driver/gallium/context.h"
#include "util/u_framebuffer.h"
#include "util/u_inlines.h"

static void delete_state(UNUSED struct pipe_context *pipe, void *state)
{
    free(state);
}

static enum qn_hw_compare compare_function(enum pipe_compare_func function)
{
    static_assert((int)PIPE_FUNC_LESS == QN_HW_COMPARE_LESS &&
                      (int)PIPE_FUNC_EQUAL == QN_HW_COMPARE_EQUAL &&
                      (int)PIPE_FUNC_GREATER == QN_HW_COMPARE_GREATER,
                  "both are masks of less, equal and greater");
    return (enum qn_hw_compare)function;
}

static struct qn_hw_stencil stencil_face(const struct pipe_stencil_state *face)
{
    static const enum qn_hw_stencil_op operations[] = {
        [PIPE_STENCIL_OP_KEEP] = QN_HW_STENCIL_OP_KEEP,
        [PIPE_STENCIL_OP_ZERO] = QN_HW_STENCIL_OP_ZERO,
        [PIPE_STENCIL_OP_REPLACE] = QN_HW_STENCIL_OP_REPLACE,
        [PIPE_STENCIL_OP_INCR] = QN_HW_STENCIL_OP_INCREMENT_SATURATE,
        [PIPE_STENCIL_OP_DECR] = QN_HW_STENCIL_OP_DECREMENT_SATURATE,
        [PIPE_STENCIL_OP_INCR_WRAP] = QN_HW_STENCIL_OP_INCREMENT_WRAP,
        [PIPE_STENCIL_OP_DECR_WRAP] = QN_HW_STENCIL_OP_DECREMENT_WRAP,
        [PIPE_STENCIL_OP_INVERT] = QN_HW_STENCIL_OP_INVERT,
    };
    return (struct qn_hw_stencil){
        .write_mask = face->writemask,
        .read_mask = face->valuemask,
        .depth_pass = operations[face->zpass_op],
        .depth_fail = operations[face->zfail_op],
        .stencil_fail = operations[face->fail_op],
        .function = compare_function(face->func),
    };
}

static void *create_depth_stencil(UNUSED struct pipe_context *pipe,
                                  const struct pipe_depth_stencil_alpha_state *state)
{
    struct qn_depth_stencil *result = malloc(sizeof(*result));
    if (!result)
        return NULL;
    const struct pipe_stencil_state *front = &state->stencil[0];
    const struct pipe_stencil_state *back = &state->stencil[state->stencil[1].enabled];
    result->state = (struct qn_depth_stencil_state){
        .depth_test = state->depth_enabled,
        .depth_write = state->depth_writemask,
        .depth_function = compare_function(state->depth_func),
        .stencil_test = front->enabled,
        .stencil = {stencil_face(front), stencil_face(back)},
    };
    result->two_sided = state->stencil[1].enabled;
    result->tested =
        (state->depth_enabled ? QN_DEPTH_BIT : 0) | (front->enabled ? QN_STENCIL_BIT : 0);
    result->written =
        (util_writes_depth(state) ? QN_DEPTH_BIT : 0) |
        (util_writes_stencil(front) || util_writes_stencil(back) ? QN_STENCIL_BIT : 0);
    return result;
}

static void bind_depth_stencil(struct pipe_context *pipe, void *state)
{
    qn_context(pipe)->depth_stencil = state;
    qn_context(pipe)->dirty |= QN_DIRTY_FIXED_FUNCTION;
}

static bool replaces(struct qn_blend_equation equation)
{
    return equation.function == PIPE_BLEND_ADD && equation.source_factor == PIPE_BLENDFACTOR_ONE &&
           equation.destination_factor == PIPE_BLENDFACTOR_ZERO;
}

static struct qn_blend_key blend_key(const struct pipe_rt_blend_state *state)
{
    const struct qn_blend_key key = {
        .enabled = true,
        .write_mask = state->colormask,
        .rgb = {state->rgb_func, state->rgb_src_factor, state->rgb_dst_factor},
        .alpha = {state->alpha_func, state->alpha_src_factor, state->alpha_dst_factor},
    };
    if (state->blend_enable && state->colormask && !(replaces(key.rgb) && replaces(key.alpha)))
        return key;
    return (struct qn_blend_key){.write_mask = state->colormask};
}

static void *create_blend(UNUSED struct pipe_context *pipe, const struct pipe_blend_state *state)
{
    struct qn_blend *blend = malloc(sizeof(*blend));
    if (!blend)
        return NULL;
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
        blend->attachments[i] = blend_key(&state->rt[state->independent_blend_enable ? i : 0]);
    blend->logic_op_enabled = state->logicop_enable;
    blend->logic_op = state->logicop_enable ? state->logicop_func : 0;
    blend->alpha_to_coverage = state->alpha_to_coverage;
    blend->alpha_to_one = state->alpha_to_one;
    return blend;
}

static void bind_blend(struct pipe_context *pipe, void *state)
{
    qn_context(pipe)->blend = state;
    qn_context(pipe)->dirty |= QN_DIRTY_FRAGMENT_KEY;
}

static void set_blend_color(struct pipe_context *pipe, const struct pipe_blend_color *colour)
{
    struct qn_context *context = qn_context(pipe);
    memcpy(context->fragment_values.blend_constant, colour->color, sizeof(colour->color));
    context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
}

static void set_sample_mask(struct pipe_context *pipe, unsigned mask)
{
    struct qn_context *context = qn_context(pipe);
    context->fragment_values.sample_mask = mask;
    context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
    context->dirty |= QN_DIRTY_FRAGMENT_KEY;
}

static void set_stencil_ref(struct pipe_context *pipe, const struct pipe_stencil_ref reference)
{
    qn_context(pipe)->stencil_reference = reference;
    qn_context(pipe)->dirty |= QN_DIRTY_FIXED_FUNCTION;
}

static void set_scissor_states(struct pipe_context *pipe, unsigned first, unsigned count,
                               const struct pipe_scissor_state *scissors)
{
    memcpy(qn_context(pipe)->scissors + first, scissors, count * sizeof(*scissors));
    qn_context(pipe)->dirty |= QN_DIRTY_FIXED_FUNCTION;
}

static void set_viewport_states(struct pipe_context *pipe, unsigned first, unsigned count,
                                const struct pipe_viewport_state *viewports)
{
    memcpy(qn_context(pipe)->viewports + first, viewports, count * sizeof(*viewports));
    qn_context(pipe)->dirty |= QN_DIRTY_FIXED_FUNCTION;
}

static void set_framebuffer_state(struct pipe_context *pipe,
                                  const struct pipe_framebuffer_state *framebuffer)
{
    util_copy_framebuffer_state(&qn_context(pipe)->framebuffer, framebuffer);
    qn_context(pipe)->batch = NULL;
}

void qn_context_init_state(struct pipe_context *pipe)
{
    pipe->create_depth_stencil_alpha_state = create_depth_stencil;
    pipe->bind_depth_stencil_alpha_state = bind_depth_stencil;
    pipe->delete_depth_stencil_alpha_state = delete_state;
    pipe->create_blend_state = create_blend;
    pipe->bind_blend_state = bind_blend;
    pipe->delete_blend_state = delete_state;
    pipe->delete_vertex_elements_state = delete_state;
    pipe->set_blend_color = set_blend_color;
    pipe->set_sample_mask = set_sample_mask;
    pipe->set_stencil_ref = set_stencil_ref;
    pipe->set_scissor_states = set_scissor_states;
    pipe->set_viewport_states = set_viewport_states;
    pipe->set_framebuffer_state = set_framebuffer_state;
}
