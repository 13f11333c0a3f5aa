/* Refuses the commands that the M4's kernel refuses. */
#include "kernel/shim/command.h"

#define UTILE_LONG_PX 32
#define UTILE_SHORT_PX 16
#define ARRAY_ALIGN_B 8
#define WORD_B 4

static bool is_absent(const struct drm_asahi_helper_program *helper)
{
    return !helper->binary && !helper->cfg && !helper->data;
}

static bool is_sampler_heap(uint64_t heap, uint32_t count)
{
    return !heap == !count && count <= QN_HW_KERNEL_MAX_HEAP_SAMPLERS;
}

static bool is_in_range(uint32_t value, uint32_t limit)
{
    return value >= 1 && value <= limit;
}

/* Whether the address is 0, or else aligned and mapped. */
static bool is_optional_pointer(const struct qn_shim_space *space, uint64_t address,
                                unsigned alignment_B, enum qn_access access)
{
    return !address ||
           (address % alignment_B == 0 && qn_shim_space_allows(space, address, 1, access));
}

static bool is_zls_buffer(const struct qn_shim_space *space, const struct drm_asahi_zls_buffer *zls)
{
    if (!zls->base)
        return !zls->comp_base && !zls->stride && !zls->comp_stride;
    return is_optional_pointer(space, zls->base, 1, QN_ACCESS_WRITE) &&
           is_optional_pointer(space, zls->comp_base, 1, QN_ACCESS_WRITE);
}

static const char *find_shape_error(const struct drm_asahi_cmd_render *cmd)
{
    unsigned width = cmd->utile_width_px, height = cmd->utile_height_px;

    if (!is_in_range(cmd->width_px, QN_HW_KERNEL_MAX_SIZE_PX) ||
        !is_in_range(cmd->height_px, QN_HW_KERNEL_MAX_SIZE_PX) ||
        !is_in_range(cmd->layers, QN_HW_KERNEL_MAX_LAYERS))
        return "its width, height or layer count is out of range";
    if (cmd->samples != 1 && cmd->samples != 2 && cmd->samples != 4)
        return "its sample count is not 1, 2 or 4";
    if (!(width == UTILE_LONG_PX && height == UTILE_LONG_PX) &&
        !((width == UTILE_LONG_PX || width == UTILE_SHORT_PX) && height == UTILE_SHORT_PX))
        return "its micro-tile is not 32x32, 32x16 or 16x16";
    if (width * height * cmd->samples * cmd->sample_size_B > QN_HW_KERNEL_MAX_UTILE_B)
        return "its micro-tile needs too much tile memory";
    return NULL;
}

static const char *find_render_error(const struct qn_shim_space *space,
                                     const struct drm_asahi_cmd_render *cmd)
{
    if (cmd->flags & ~(DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES | DRM_ASAHI_RENDER_DBIAS_IS_INT))
        return "it has flags that this GPU lacks";
    if (!is_absent(&cmd->vertex_helper) || !is_absent(&cmd->fragment_helper))
        return "it names a helper program";
    if (cmd->vdm_ctrl_stream_base - QN_HW_CONTEXT_BASE >= QN_HW_WINDOW_SIZE_B ||
        !is_optional_pointer(space, cmd->vdm_ctrl_stream_base, WORD_B, QN_ACCESS_READ))
        return "its stream is not at a mapped word of the context window";
    if (!cmd->isp_scissor_base ||
        !is_optional_pointer(space, cmd->isp_scissor_base, ARRAY_ALIGN_B, QN_ACCESS_READ))
        return "its scissor array is misaligned or unmapped";
    if (!is_optional_pointer(space, cmd->isp_dbias_base, ARRAY_ALIGN_B, QN_ACCESS_READ))
        return "its depth-bias array is misaligned or unmapped";
    if (!is_optional_pointer(space, cmd->isp_oclqry_base, ARRAY_ALIGN_B, QN_ACCESS_WRITE))
        return "its occlusion counters are misaligned or not writable";
    if (!is_zls_buffer(space, &cmd->depth) || !is_zls_buffer(space, &cmd->stencil))
        return "its depth or stencil buffer is malformed or not writable";
    if (!is_sampler_heap(cmd->sampler_heap, cmd->sampler_count))
        return "its sampler heap is malformed";
    if (!cmd->eot.usc || !cmd->partial_eot.usc || (cmd->bg.usc && !cmd->partial_bg.usc))
        return "it lacks a tile program";
    if (cmd->bg.rsrc_spec || cmd->eot.rsrc_spec || cmd->partial_bg.rsrc_spec ||
        cmd->partial_eot.rsrc_spec)
        return "a tile program has a resource specifier";
    return find_shape_error(cmd);
}

int qn_shim_check_render(const struct qn_shim_space *space, const struct drm_asahi_cmd_render *cmd)
{
    const char *error = find_render_error(space, cmd);
    return error ? qn_shim_refuse(EINVAL, "a render command is refused: %s", error) : 0;
}

static const char *find_compute_error(const struct qn_shim_space *space,
                                      const struct drm_asahi_cmd_compute *cmd)
{
    uint64_t start = cmd->cdm_ctrl_stream_base, end = cmd->cdm_ctrl_stream_end;

    if (cmd->flags || !is_absent(&cmd->helper))
        return "it has flags or a helper program";
    if (!is_sampler_heap(cmd->sampler_heap, cmd->sampler_count))
        return "its sampler heap is malformed";
    if ((start | end) % WORD_B || end <= start ||
        !qn_shim_space_allows(space, start, end - start, QN_ACCESS_READ))
        return "its stream is not a range of mapped words";
    return NULL;
}

int qn_shim_check_compute(const struct qn_shim_space *space,
                          const struct drm_asahi_cmd_compute *cmd)
{
    const char *error = find_compute_error(space, cmd);
    return error ? qn_shim_refuse(EINVAL, "a compute command is refused: %s", error) : 0;
}

int qn_shim_check_attachments(const struct qn_shim_space *space, const uint8_t *list, size_t size_B)
{
    struct drm_asahi_attachment attachment;
    if (size_B % sizeof(attachment) || size_B / sizeof(attachment) > QN_HW_MAX_ATTACHMENTS)
        return qn_shim_refuse(EINVAL, "a list of attachments is malformed or too long");

    for (size_t at = 0; at < size_B; at += sizeof(attachment)) {
        memcpy(&attachment, list + at, sizeof(attachment));
        if (attachment.pad || attachment.flags ||
            !qn_shim_space_allows(space, attachment.pointer, attachment.size, QN_ACCESS_WRITE))
            return qn_shim_refuse(EINVAL, "an attachment is malformed or not writable");
    }
    return 0;
}
