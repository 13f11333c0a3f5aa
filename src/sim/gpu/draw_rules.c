/* The rules that tie a draw's records to each other, to its shaders and to the render. */
#include "sim/gpu/vdm.h"
#include "sim/tolerance.h"

#define VARYING_GROUP_WORDS 8

static bool agree(unsigned first, unsigned second, const char *what, struct qn_report *report)
{
    return first == second || qn_report_fail(report, "state-mismatch",
                                             "%s is stated as both %u and %u", what, first, second);
}

/* A face that always passes can only write, and one that writes nothing can only fail. */
static bool is_idle(const struct qn_hw_stencil *face)
{
    return face->function == QN_HW_COMPARE_ALWAYS &&
           (!face->write_mask || !(face->depth_pass | face->depth_fail));
}

bool qn_stencil_has_effect(const struct qn_hw_ppp_depth_stencil *tests)
{
    return !is_idle(&tests->front_stencil) || !is_idle(&tests->back_stencil);
}

static bool check_copies(const struct qn_draw_records *r, struct qn_report *report)
{
    const struct qn_hw_control_a *a = &r->tests.control;
    const struct qn_hw_control_b *b = &r->pass.control;
    const unsigned words = r->vertex.output_words;
    return agree(words, r->vertex.output_words_copy, "the vertex output size", report) &&
           agree(words, r->outputs.output_words, "the vertex output size", report) &&
           agree(r->vertex.provoking_vertex, r->cull.provoking_vertex_plus_one - 1,
                 "the provoking vertex", report) &&
           agree(a->occlusion, b->occlusion, "the occlusion mode", report) &&
           agree(a->no_shading, b->no_shading, "whether to shade", report) &&
           (!qn_stencil_has_effect(&r->tests) ||
            agree(a->stencil_test, a->two_sided_stencil, "whether to test stencil", report)) &&
           agree(r->tests.front.polygon_mode, r->pass.front.polygon_mode, "the front polygon mode",
                 report) &&
           agree(r->tests.back.polygon_mode, r->pass.back.polygon_mode, "the back polygon mode",
                 report) &&
           agree(r->outputs.layer, r->outputs.viewport, "whether a layer is written", report) &&
           agree(r->cull.depth_clip, !r->cull.depth_clamp, "whether to clip depth", report) &&
           agree(r->viewport_header.count > 1, r->viewport_control.multiple,
                 "whether there are several viewports", report) &&
           agree(r->vertex.generate_primitive_id, r->primitive_id.enable,
                 "whether to generate a primitive ID", report);
}

static bool check_outputs(const struct qn_draw_records *r, const struct qn_sim_draw *draw,
                          struct qn_report *report)
{
    const unsigned varyings = qn_varying_words(&r->varyings) + qn_half_varying_words(&r->varyings);
    const unsigned clips = r->outputs.clip_distances;
    const unsigned words = QN_HW_POSITION_WORDS + varyings + r->outputs.point_size +
                           r->outputs.layer + __builtin_popcount(clips);
    if (clips & (clips + 1))
        return qn_report_fail(report, "vertex-outputs", "the clip distances %#x have a gap", clips);
    if (varyings > QN_HW_MAX_VARYING_WORDS)
        return qn_report_fail(report, "vertex-outputs", "%u varying words are more than %u",
                              varyings, QN_HW_MAX_VARYING_WORDS);
    if (words != r->vertex.output_words || words != draw->vertex->info->output_count)
        return qn_report_fail(report, "vertex-outputs",
                              "the outputs add up to %u words, the state says %u and the shader "
                              "writes %u",
                              words, r->vertex.output_words, draw->vertex->info->output_count);
    if (varyings && !r->outputs.varyings)
        return qn_report_fail(report, "vertex-outputs", "there are varyings, but they are off");
    if (r->shader.bindings && !r->shader.unknown_1)
        return qn_report_fail(report, "unknown-bits",
                              "ppp_fragment_shader: with bindings, bit 8 of word 1 must be set");
    if (r->shader.varying_groups &&
        r->shader.varying_groups != QN_MAX(varyings / VARYING_GROUP_WORDS, 1))
        return qn_report_fail(report, "unknown-bits",
                              "ppp_fragment_shader: word 6 cannot be %u with %u varying words",
                              r->shader.varying_groups, varyings);
    return true;
}

static enum qn_hw_object triangle_object(enum qn_hw_polygon_mode mode)
{
    return mode == QN_HW_POLYGON_MODE_FILL   ? QN_HW_OBJECT_TRIANGLE
           : mode == QN_HW_POLYGON_MODE_LINE ? QN_HW_OBJECT_TRIANGLE_AS_LINES
                                             : QN_HW_OBJECT_TRIANGLE_AS_POINTS;
}

static bool is_object_of(enum qn_hw_object object, unsigned corners,
                         const struct qn_hw_ppp_pass *pass)
{
    if (corners == 1)
        return object == QN_HW_OBJECT_POINT_LOWER_LEFT || object == QN_HW_OBJECT_POINT_UPPER_LEFT;
    if (corners == 2)
        return object == QN_HW_OBJECT_LINE;
    return object == triangle_object(pass->front.polygon_mode) ||
           object == triangle_object(pass->back.polygon_mode);
}

static bool has_mode(const struct qn_hw_ppp_pass *pass, enum qn_hw_polygon_mode mode)
{
    return pass->front.polygon_mode == mode || pass->back.polygon_mode == mode;
}

static bool check_primitive(const struct qn_draw_records *r, const struct qn_sim_draw *draw,
                            struct qn_report *report)
{
    const struct qn_hw_ppp_pass *pass = &r->pass;
    const unsigned corners = qn_primitive_corners(draw->list.primitive);
    const bool as_points = corners == 3 && has_mode(pass, QN_HW_POLYGON_MODE_POINT);
    const bool unfilled = as_points || (corners == 3 && has_mode(pass, QN_HW_POLYGON_MODE_LINE));
    const char *primitive = qn_hw_primitive_name(draw->list.primitive);

    if (!is_object_of(pass->front.object, corners, pass) ||
        !is_object_of(pass->back.object, corners, pass) ||
        unfilled != r->tests.control.unfilled_triangles)
        return qn_report_fail(
            report, "object-type", "the objects %s and %s, or the unfilled flag, do not go with %s",
            qn_hw_object_name(pass->front.object), qn_hw_object_name(pass->back.object), primitive);
    if (r->tests.control.depth_bias && corners != 3)
        return qn_report_fail(report, "object-type", "depth bias is on for %s", primitive);
    if ((corners == 1 || as_points) && !r->outputs.point_size && !r->cull.rasterizer_discard)
        return qn_report_fail(report, "vertex-outputs", "points are drawn without a point size");
    return true;
}

/* Each of two drivers distrusts the provoking vertex that the other uses for fans. */
static bool check_fan(const struct qn_draw_records *r, const struct qn_sim_draw *draw,
                      struct qn_report *report)
{
    return draw->list.primitive != QN_HW_PRIMITIVE_TRIANGLE_FAN || r->cull.rasterizer_discard ||
           !(r->varyings.flat_words || r->outputs.layer) ||
           qn_report_fail(
               report, "flat-fan",
               "a fan has flat varyings or a layer, which may come from the wrong vertex") ||
           qn_tolerate(report);
}

static bool tests_depth(const struct qn_hw_face_a *face)
{
    return face->depth_function != QN_HW_COMPARE_ALWAYS || !face->depth_write_disable;
}

static bool check_attachments(const struct qn_sim_render *render, const struct qn_draw_records *r,
                              struct qn_report *report)
{
    if (!render->depth.present && (tests_depth(&r->tests.front) || tests_depth(&r->tests.back)))
        return qn_report_fail(report, "missing-buffer", "depth is tested without a depth buffer");
    if (!render->stencil.present && r->tests.control.stencil_test &&
        r->tests.control.two_sided_stencil)
        return qn_report_fail(report, "missing-buffer", "stencil is tested without a buffer");
    if (r->pass.write_word != 0 && r->pass.write_word != QN_HW_WRITE_WORD_COLOUR &&
        r->pass.write_word != QN_HW_WRITE_WORD_RGBA)
        return qn_report_fail(report, "unknown-bits", "ppp_pass: the write word cannot be %#x",
                              r->pass.write_word);
    return true;
}

/* Why the pass type would give wrong pixels, or NULL. */
static const char *pass_type_problem(const struct qn_sim_render *render,
                                     const struct qn_hw_ppp_pass *pass,
                                     const struct qn_sim_shader_info *info)
{
    if (info->runs_tests && pass->control.pass_type != QN_HW_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH)
        return "the shader runs the tests itself";
    if (pass->control.pass_type != QN_HW_PASS_TYPE_OPAQUE)
        return NULL;
    if (render->samples > 1)
        return "the render is multisampled";
    if (info->tile_words_read)
        return "the shader reads the tile";
    if (pass->write_word && !info->tile_words_written)
        return "the shader leaves the tile's colour unwritten";
    return NULL;
}

/* Why quads must not mix primitives, or NULL. */
static const char *merge_problem(const struct qn_hw_ppp_pass *pass,
                                 const struct qn_sim_shader_info *info)
{
    if (info->crosses_lanes)
        return "the shader takes derivatives or crosses lanes";
    if (info->writes_memory)
        return "the shader writes memory";
    if (pass->control.pass_type == QN_HW_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH)
        return "the pass is punch-through";
    if (pass->front.object != QN_HW_OBJECT_TRIANGLE)
        return "the objects are not filled triangles";
    return NULL;
}

static bool check_pass(const struct qn_sim_render *render, const struct qn_hw_ppp_pass *pass,
                       const struct qn_sim_shader_info *info, struct qn_report *report)
{
    const char *problem = pass_type_problem(render, pass, info);
    if (problem)
        return qn_report_fail(report, "pass-type", "the pass is %s, but %s",
                              qn_hw_pass_type_name(pass->control.pass_type), problem);

    problem = pass->control.no_merge ? NULL : merge_problem(pass, info);
    if (problem)
        return qn_report_fail(report, "quad-merging", "triangle merging is on, but %s", problem);

    if (info->writes_depth && (pass->front.shader_depth != QN_HW_SHADER_DEPTH_WRITTEN ||
                               pass->back.shader_depth != QN_HW_SHADER_DEPTH_WRITTEN))
        return qn_report_fail(report, "shader-depth",
                              "the shader writes depth, but the state says that it does not");
    return true;
}

bool qn_check_draw(const struct qn_sim_render *render, const struct qn_draw_records *records,
                   const struct qn_sim_draw *draw)
{
    struct qn_report *report = qn_gpu_report(render->gpu);
    return check_copies(records, report) && check_outputs(records, draw, report) &&
           check_primitive(records, draw, report) && check_fan(records, draw, report) &&
           check_attachments(render, records, report) &&
           (records->pass.control.no_shading ||
            check_pass(render, &records->pass, draw->fragment->info, report));
}
