/* Refuses commands that the firmware has no encoding for, or that are known to harm it. A client
 * can unbind what was checked; then only its own job faults. */
#include "kernel/core/private.h"

#define UTILE_LONG_PX 32
#define UTILE_SHORT_PX 16
#define ARRAY_ALIGN_B 8
#define WORD_B 4

static bool is_absent(const struct drm_asahi_helper_program *helper)
{
    return !helper->binary && !helper->cfg && !helper->data;
}

static bool is_in_range(uint32_t value, uint32_t limit)
{
    return value >= 1 && value <= limit;
}

/* Whether the address is 0, or else aligned and mapped. */
static bool is_optional_pointer(const struct qn_core_space *space, uint64_t address,
                                unsigned int alignment_B, bool write)
{
    return !address ||
           (address % alignment_B == 0 && qn_core_space_allows(space, address, 1, write));
}

static bool is_zls_buffer(const struct qn_core_space *space, const struct drm_asahi_zls_buffer *zls)
{
    if (!zls->base)
        return !zls->comp_base && !zls->stride && !zls->comp_stride;
    return is_optional_pointer(space, zls->base, 1, true) &&
           is_optional_pointer(space, zls->comp_base, 1, true);
}

static const char *check_shape(const struct drm_asahi_cmd_render *cmd)
{
    unsigned int width = cmd->utile_width_px, height = cmd->utile_height_px;

    if (!is_in_range(cmd->width_px, QN_HW_KERNEL_MAX_SIZE_PX) ||
        !is_in_range(cmd->height_px, QN_HW_KERNEL_MAX_SIZE_PX) ||
        !is_in_range(cmd->layers, QN_HW_KERNEL_MAX_LAYERS))
        return "a render's width, height or layer count is out of range";
    if (cmd->samples != 1 && cmd->samples != 2 && cmd->samples != 4)
        return "a render's sample count is not 1, 2 or 4";
    if (!(width == UTILE_LONG_PX && height == UTILE_LONG_PX) &&
        !((width == UTILE_LONG_PX || width == UTILE_SHORT_PX) && height == UTILE_SHORT_PX))
        return "a render's micro-tile is not 32x32, 32x16 or 16x16";
    if (width * height * cmd->samples * cmd->sample_size_B > QN_HW_KERNEL_MAX_UTILE_B)
        return "a render's micro-tile needs too much tile memory";
    return NULL;
}

static const char *check_pointers(const struct qn_core_space *space,
                                  const struct drm_asahi_cmd_render *cmd)
{
    if (cmd->vdm_ctrl_stream_base - QN_HW_CONTEXT_BASE >= QN_HW_WINDOW_SIZE_B ||
        !is_optional_pointer(space, cmd->vdm_ctrl_stream_base, WORD_B, false))
        return "a render's stream is not at a mapped word of the context window";
    if (!cmd->isp_scissor_base ||
        !is_optional_pointer(space, cmd->isp_scissor_base, ARRAY_ALIGN_B, false))
        return "a render's scissor array is misaligned or unmapped";
    if (!is_optional_pointer(space, cmd->isp_dbias_base, ARRAY_ALIGN_B, false))
        return "a render's depth-bias array is misaligned or unmapped";
    /* The register drops four bits. */
    if (!is_optional_pointer(space, cmd->isp_oclqry_base, 2 * ARRAY_ALIGN_B, true))
        return "a render's occlusion counters are misaligned or not writable";
    if (!is_zls_buffer(space, &cmd->depth) || !is_zls_buffer(space, &cmd->stencil))
        return "a render's depth or stencil buffer is malformed or not writable";
    if (!cmd->sampler_heap != !cmd->sampler_count ||
        cmd->sampler_count > QN_HW_KERNEL_MAX_HEAP_SAMPLERS ||
        !is_optional_pointer(space, cmd->sampler_heap, ARRAY_ALIGN_B, false))
        return "a render's sampler heap is malformed";
    return NULL;
}

const char *qn_core_check_render(const struct qn_core_space *space,
                                 const struct drm_asahi_cmd_render *cmd)
{
    const char *error = check_shape(cmd);

    if (cmd->flags & ~(DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES | DRM_ASAHI_RENDER_DBIAS_IS_INT))
        return "a render has flags that this GPU lacks";
    if (!is_absent(&cmd->vertex_helper) || !is_absent(&cmd->fragment_helper))
        return "a render names a helper program";
    if (!cmd->eot.usc || !cmd->partial_eot.usc || (cmd->bg.usc && !cmd->partial_bg.usc))
        return "a render lacks a tile program";
    if (cmd->bg.rsrc_spec || cmd->eot.rsrc_spec || cmd->partial_bg.rsrc_spec ||
        cmd->partial_eot.rsrc_spec)
        return "a render's tile program has a resource specifier";
    return error ? error : check_pointers(space, cmd);
}

const char *qn_core_check_compute(const struct qn_core_space *space,
                                  const struct drm_asahi_cmd_compute *cmd)
{
    uint64_t start = cmd->cdm_ctrl_stream_base, end = cmd->cdm_ctrl_stream_end;

    if (cmd->flags || !is_absent(&cmd->helper))
        return "a compute command has flags or a helper program";
    if (cmd->sampler_heap || cmd->sampler_count)
        return "no encoding is known for a compute command's sampler heap";
    if ((start | end) % WORD_B || end <= start || end > QN_HW_COMPUTE_STREAM_LIMIT ||
        !qn_core_space_allows(space, start, end - start, false))
        return "a compute command's stream is not a range of mapped words below 2^40";
    return NULL;
}
