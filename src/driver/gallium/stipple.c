/* Line stipple, as a last step of geometry work: see kernels/stipple.comp. */
#include "driver/gallium/outlines.h"
#include "driver/geometry/steps.h"
#include "hw/images.h"

#include "stipple.spv.h"

static_assert(QN_STIPPLE_ALONG_Y == QN_LINE_ALONG_Y,
              "the kernel cannot include the compiler's header");
static_assert(QN_STIPPLE_BACKWARDS == QN_LINE_BACKWARDS,
              "the kernel cannot include the compiler's header");
static_assert(QN_STIPPLE_OFFSET_SHIFT == QN_LINE_OFFSET_SHIFT,
              "the kernel cannot include the compiler's header");
static_assert(QN_STIPPLE_SPARE_PERIODS * QN_LINE_STIPPLE_BITS >= QN_HW_MAX_IMAGE_SIZE_PX,
              "the kernel cannot include the compiler's header");

struct qn_line_table qn_record_stipple(struct qn_geometry_encoder *encoder,
                                       const struct qn_geometry_request *request,
                                       const struct qn_geometry_list *lines)
{
    static const struct qn_own_kernel measure = QN_FUNCTION(stipple, "measure_lines");
    const struct qn_geometry_call *call = request->steps_data;
    const struct pipe_viewport_state *viewport = &call->context->viewports[0];
    struct qn_step step;
    struct qn_step_values *values = &step.values.step;

    qn_step_begin(&step, encoder, request, lines, NULL);
    if (!qn_request_has_later_stage(request))
        qn_step_carry(&step, request);
    memcpy(&values->api[QN_STIPPLE_SCALE], viewport->scale, 2 * sizeof(float));
    memcpy(&values->api[QN_STIPPLE_TRANSLATE], viewport->translate, 2 * sizeof(float));
    values->api[QN_STIPPLE_PERIOD] = call->stipple_period_px;
    values->api[QN_STIPPLE_LINES_JOIN] = call->last_primitive != MESA_PRIM_LINES &&
                                         call->last_primitive != MESA_PRIM_LINES_ADJACENCY;
    values->api[QN_STIPPLE_IS_OUTLINED] = call->outline_count != 0;
    values->indices = qn_take_words(&encoder->kept, step.most_primitives);

    qn_record_feeding(&step, VARYING_BIT_POS | (call->outline_count ? VARYING_BIT_FACE : 0));
    qn_step_run_kernel(&step, &measure, 0);
    return (struct qn_line_table){
        .address = values->indices,
        .lines_address = QN_PLAN_ADDRESS(&step, primitives),
        .last_word = MAX2(step.most_primitives, 1) - 1,
    };
}
