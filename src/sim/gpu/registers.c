/* Checks the registers of a render command, and readies its buffers and tile programs. */
#include "hw/platform.h"
#include "sim/gpu/render.h"
#include "sim/gpu/stage.h"
#include "sim/gpu/stream.h"

#include <inttypes.h>

#define MAX_TILES (1u << 24) /* in all layers; the watchdog's limit */
#define ARRAY_ALIGN_B 8
#define SAMPLE_GRID 16

static bool check_size(const struct qn_gpu_render_job *job, struct qn_report *report)
{
    if (job->width_px - 1 >= QN_HW_MAX_RENDER_SIZE_PX ||
        job->height_px - 1 >= QN_HW_MAX_RENDER_SIZE_PX ||
        job->layers - 1 >= QN_HW_MAX_RENDER_LAYERS)
        return qn_report_fail(report, "render-size", "a render cannot be %u x %u with %u layers",
                              job->width_px, job->height_px, job->layers);

    const struct qn_hw_samples_info *info = qn_hw_samples_info(job->samples);
    if (!info || job->utile_width_px != info->utile_width_px ||
        job->utile_height_px != info->utile_height_px)
        return qn_report_fail(report, "tile-layout", "no micro-tile is %u x %u with %u samples",
                              job->utile_width_px, job->utile_height_px, job->samples);
    if (job->sample_size_B % QN_HW_SAMPLE_SIZE_ALIGN_B ||
        job->sample_size_B > info->max_sample_size_B)
        return qn_report_fail(
            report, "tile-layout", "%u bytes a sample is not a multiple of %u up to %u",
            job->sample_size_B, QN_HW_SAMPLE_SIZE_ALIGN_B, info->max_sample_size_B);
    if (job->samples > 1 && job->sample_size_B == 0)
        return qn_report_fail(report, "empty-multisample-tile",
                              "a multisampled render with no tile bytes may never finish");
    return true;
}

/* Dividing in single or in double precision may differ in the last bit. */
static bool is_merge_limit(uint32_t bits, uint32_t size_px)
{
    return bits - qn_float_bits((float)QN_HW_MERGE_UPPER_SCALE / (float)size_px) + 1 <= 2;
}

static bool check_fixed_values(const struct qn_gpu_render_job *job, struct qn_report *report)
{
    if (job->ppp_ctrl != QN_HW_PPP_CTRL)
        return qn_report_fail(report, "unknown-bits", "ppp_ctrl must be %#x, not %#x",
                              QN_HW_PPP_CTRL, job->ppp_ctrl);
    if (!is_merge_limit(job->merge_upper_x, job->width_px) ||
        !is_merge_limit(job->merge_upper_y, job->height_px))
        return qn_report_fail(report, "unknown-bits",
                              "the merge limits must be %g divided by the width and the height",
                              QN_HW_MERGE_UPPER_SCALE);
    if (job->vdm_stream - QN_HW_CONTEXT_BASE >= QN_HW_WINDOW_SIZE_B)
        return qn_report_fail(report, "outside-window",
                              "the VDM stream at %#" PRIx64 " is not in the context window",
                              job->vdm_stream);
    if ((job->scissor_base | job->depth_bias_base | job->occlusion_base) % ARRAY_ALIGN_B)
        return qn_report_fail(report, "misaligned",
                              "the scissor, depth-bias and occlusion arrays need %u-byte alignment",
                              ARRAY_ALIGN_B);
    return true;
}

static bool read_sample_positions(struct qn_sim_render *render, struct qn_report *report)
{
    const uint64_t word = render->job->sample_positions;
    struct qn_hw_sample_positions positions;
    if (!qn_known_bits(qn_hw_sample_positions_unpack(&positions, &word), report))
        return false;

    for (unsigned axis = 0; axis < 2; axis++) {
        render->first_sample[axis] = QN_SUBPIXELS;
        for (unsigned s = 0; s < render->samples; s++) {
            const int32_t at =
                (int32_t)(axis ? positions.y : positions.x)[s] * (QN_SUBPIXELS / SAMPLE_GRID);
            render->sample_positions[axis][s] = at;
            render->first_sample[axis] = QN_MIN(render->first_sample[axis], at);
            render->last_sample[axis] = QN_MAX(render->last_sample[axis], at);
        }
    }
    return true;
}

static bool bind_zls(struct qn_sim_render *render, const struct qn_gpu_zls_buffer *buffer,
                     enum qn_zls_format format, struct qn_zls *zls)
{
    const struct qn_gpu_render_job *job = render->job;
    struct qn_report *report = qn_gpu_report(render->gpu);
    if (buffer->comp_base || buffer->comp_stride)
        return qn_report_fail(report, "not-simulated", "compression is not simulated");
    if (!buffer->base)
        return !(zls->load || zls->store || buffer->stride) ||
               qn_report_fail(report, "missing-buffer",
                              "it has a load, store or stride but no base");

    struct qn_hw_zls_size size;
    struct qn_hw_zls_stride stride = {0};
    if (!qn_known_bits(qn_hw_zls_size_unpack(&size, &job->zls_pixels), report) ||
        ((buffer->stride || job->layers > 1) &&
         !qn_known_bits(qn_hw_zls_stride_unpack(&stride, &buffer->stride), report)))
        return false;
    if (size.width_px < job->width_px || size.height_px < job->height_px)
        return qn_report_fail(report, "render-size", "%u x %u is smaller than the render",
                              size.width_px, size.height_px);

    const struct qn_zls_description description = {
        .format = format,
        .address = buffer->base,
        .layer_stride_B = stride.layer_stride_B,
        .width_px = size.width_px,
        .height_px = size.height_px,
        .layers = job->layers,
        .samples = job->samples,
    };
    zls->present = true;
    return qn_zls_bind(render->gpu->space, &description, &zls->buffer, report);
}

static bool check_zls_control(const struct qn_sim_render *render,
                              const struct qn_hw_zls_control *control, struct qn_report *report)
{
    const struct qn_gpu_render_job *job = render->job;
    if (control->depth_load_twiddled || control->depth_store_twiddled ||
        control->stencil_load_twiddled || control->stencil_store_twiddled ||
        control->depth_load_compressed || control->depth_store_compressed ||
        control->stencil_load_compressed || control->stencil_store_compressed)
        return qn_report_fail(report, "not-simulated",
                              "compressed or twiddled depth and stencil are not simulated");
    if (job->depth.base && job->depth_bias_is_int != render->depth_is_unorm16)
        return qn_report_fail(report, "depth-format",
                              "the integer depth-bias flag goes with 16-bit depth, and only that");
    if (job->depth.base && render->depth_is_unorm16 && job->clear_depth > UINT16_MAX)
        return qn_report_fail(report, "depth-format", "the clear value %#x is not a 16-bit depth",
                              job->clear_depth);
    if (!job->depth.base && !job->stencil.base && job->zls_pixels)
        return qn_report_fail(report, "missing-buffer", "a depth size is given without a buffer");
    return true;
}

static bool read_zls(struct qn_sim_render *render, struct qn_report *report)
{
    const struct qn_gpu_render_job *job = render->job;
    struct qn_hw_zls_control control;
    struct qn_hw_background_values values;
    if (!qn_known_bits(qn_hw_zls_control_unpack(&control, &job->zls_ctrl), report) ||
        !qn_known_bits(qn_hw_background_values_unpack(&values, &job->clear_values), report))
        return false;

    render->depth_is_unorm16 = control.depth_format == QN_HW_DEPTH_FORMAT_UNORM16;
    render->depth = (struct qn_zls){
        .load = control.depth_load, .store = control.depth_store, .clear_value = job->clear_depth};
    render->stencil = (struct qn_zls){.load = control.stencil_load,
                                      .store = control.stencil_store,
                                      .clear_value = values.stencil};

    const enum qn_zls_format format = render->depth_is_unorm16 ? QN_ZLS_DEPTH16 : QN_ZLS_DEPTH32;
    return check_zls_control(render, &control, report) &&
           (bind_zls(render, &job->depth, format, &render->depth) ||
            qn_report_locate(report, "depth buffer")) &&
           (bind_zls(render, &job->stencil, QN_ZLS_STENCIL8, &render->stencil) ||
            qn_report_locate(report, "stencil buffer"));
}

const struct qn_sim_launch *qn_render_launch(struct qn_sim_render *render,
                                             enum qn_shader_stage stage, uint32_t offset)
{
    const struct qn_sim_launch *launch = qn_stage_launch(render->gpu, stage, offset);
    if (!launch || (launch->tile_samples == render->samples &&
                    launch->tile_sample_B == render->job->sample_size_B))
        return launch;

    qn_report_fail(qn_gpu_report(render->gpu), "launch-alloc",
                   "the launch allocates %u samples of %u bytes, but the render has %u of %u",
                   launch->tile_samples, launch->tile_sample_B, render->samples,
                   render->job->sample_size_B);
    return NULL;
}

static bool ready_background(struct qn_sim_render *render, uint32_t offset, const char *name,
                             const struct qn_sim_launch **out)
{
    struct qn_report *report = qn_gpu_report(render->gpu);
    if (!offset)
        return true;
    *out = qn_render_launch(render, QN_SHADER_FRAGMENT, offset);
    if (*out && ((*out)->info->coefficient_count || (*out)->info->runs_tests))
        qn_report_fail(report, "tile-program", "it has no primitive to interpolate or to test");
    return !report->rule || qn_report_locate(report, "%s", name);
}

static bool ready_store(struct qn_sim_render *render, uint32_t offset, const char *name,
                        const struct qn_sim_launch **out)
{
    *out = qn_render_launch(render, QN_SHADER_END_OF_TILE, offset);
    return *out || qn_report_locate(qn_gpu_report(render->gpu), "%s", name);
}

/* A partial render can come at any time, so its programs are checked in every render. */
static bool ready_tile_programs(struct qn_sim_render *render, struct qn_report *report)
{
    const struct qn_gpu_render_job *job = render->job;
    if (!job->eot || !job->partial_eot || (job->bg && !job->partial_bg))
        return qn_report_fail(report, "tile-program",
                              "a render needs eot and partial_eot, and partial_bg if it has bg");
    if (!ready_background(render, job->bg, "bg", &render->bg) ||
        !ready_store(render, job->eot, "eot", &render->eot))
        return false;

    render->partial_bg = job->partial_bg == job->bg ? render->bg : NULL;
    render->partial_eot = job->partial_eot == job->eot ? render->eot : NULL;
    return (render->partial_bg ||
            ready_background(render, job->partial_bg, "partial_bg", &render->partial_bg)) &&
           (render->partial_eot ||
            ready_store(render, job->partial_eot, "partial_eot", &render->partial_eot));
}

bool qn_render_read_registers(struct qn_sim_render *render)
{
    const struct qn_gpu_render_job *job = render->job;
    struct qn_report *report = qn_gpu_report(render->gpu);
    if (!check_size(job, report) || !check_fixed_values(job, report))
        return false;

    render->samples = job->samples;
    render->sample_words = job->sample_size_B / sizeof(uint32_t);
    render->tile_height_log2 = __builtin_ctz(job->utile_height_px);
    render->columns = QN_DIV_ROUND_UP(job->width_px, job->utile_width_px);
    render->rows = QN_DIV_ROUND_UP(job->height_px, job->utile_height_px);
    render->tile_count = render->columns * render->rows * job->layers;
    render->opaque_words = UINT32_MAX;
    if (render->tile_count > MAX_TILES)
        return qn_report_fail(report, "timeout", "the render has more than %u tiles", MAX_TILES);

    return read_sample_positions(render, report) && read_zls(render, report) &&
           ready_tile_programs(render, report);
}
