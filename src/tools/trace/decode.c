/* Decodes a submission and its commands. */
#include "hw/packets.h"
#include "tools/trace/decoder.h"
#include "tools/trace/firmware/firmware.h"
#include "tools/trace/request.h"

#define VALUE(type, field) qn_node_value(node, #field, QN_VALUE_##type, command->field)
/* For the many that are nearly always 0. */
#define VALUE_IF_SET(type, field) (command->field ? VALUE(type, field) : NULL)
#define HELPER(helper)                                                                             \
    (VALUE_IF_SET(ADDRESS, helper.binary), VALUE_IF_SET(HEX, helper.cfg),                          \
     VALUE_IF_SET(ADDRESS, helper.data))
#define ZLS_BUFFER(buffer)                                                                         \
    (VALUE(ADDRESS, buffer.base), VALUE_IF_SET(HEX, buffer.stride),                                \
     VALUE_IF_SET(ADDRESS, buffer.comp_base), VALUE_IF_SET(HEX, buffer.comp_stride))

static void add_register(struct qn_node *node, const struct qn_hw_record *record, uint64_t bits)
{
    qn_node_fill(qn_node_add(node, QN_NODE_RECORD, record->name), record, (const uint8_t *)&bits);
}

static void add_render_values(struct qn_node *node, const struct drm_asahi_cmd_render *command)
{
    VALUE(UINT, width_px), VALUE(UINT, height_px), VALUE(UINT, layers), VALUE(UINT, samples);
    VALUE(UINT, sample_size_B), VALUE(UINT, utile_width_px), VALUE(UINT, utile_height_px);
    VALUE(HEX, flags), VALUE(HEX, ppp_ctrl), VALUE(HEX, isp_bgobjdepth);
    VALUE(FLOAT, isp_merge_upper_x), VALUE(FLOAT, isp_merge_upper_y);
    VALUE(ADDRESS, isp_scissor_base), VALUE(ADDRESS, isp_dbias_base);
    VALUE(ADDRESS, isp_oclqry_base);
    ZLS_BUFFER(depth), ZLS_BUFFER(stencil);
    HELPER(vertex_helper), HELPER(fragment_helper);
    VALUE_IF_SET(ADDRESS, sampler_heap), VALUE_IF_SET(UINT, sampler_count);
    VALUE_IF_SET(HEX, bg.rsrc_spec), VALUE_IF_SET(HEX, eot.rsrc_spec);
    VALUE_IF_SET(HEX, partial_bg.rsrc_spec), VALUE_IF_SET(HEX, partial_eot.rsrc_spec);

    add_register(node, &qn_hw_sample_positions_record, command->ppp_multisamplectl);
    add_register(node, &qn_hw_zls_control_record, command->zls_ctrl);
    add_register(node, &qn_hw_zls_size_record, command->isp_zls_pixels);
    add_register(node, &qn_hw_background_values_record, command->isp_bgobjvals);
}

static void add_tile_program(struct qn_decoder *decoder, struct qn_node *node, const char *name,
                             struct drm_asahi_bg_eot program)
{
    if (program.usc)
        qn_decode_launch(decoder, node, name, program.usc & ~(QN_HW_LAUNCH_ALIGN_B - 1));
}

static void add_loaded_buffers(struct qn_decoder *decoder, struct qn_node *node,
                               const struct drm_asahi_cmd_render *command)
{
    const uint8_t *control = (const uint8_t *)&command->zls_ctrl;
    if (qn_record_value(&qn_hw_zls_control_record, control, "depth_load"))
        qn_decoder_array(decoder, node, QN_NODE_ARRAY, "loaded depth", command->depth.base, 0);
    if (qn_record_value(&qn_hw_zls_control_record, control, "stencil_load"))
        qn_decoder_array(decoder, node, QN_NODE_ARRAY, "loaded stencil", command->stencil.base, 0);
}

struct qn_node *qn_decode_render(struct qn_decoder *decoder, struct qn_node *parent,
                                 const struct drm_asahi_cmd_render *command)
{
    struct qn_node *node = qn_node_add(parent, QN_NODE_GROUP, "render");
    add_render_values(node, command);
    add_tile_program(decoder, node, "bg", command->bg);
    add_loaded_buffers(decoder, node, command);
    decoder->arrays = (struct qn_render_arrays){command->isp_scissor_base, command->isp_dbias_base};
    qn_decode_stream(decoder, node, false, command->vdm_ctrl_stream_base);
    add_tile_program(decoder, node, "eot", command->eot);
    add_tile_program(decoder, node, "partial_bg", command->partial_bg);
    add_tile_program(decoder, node, "partial_eot", command->partial_eot);
    qn_decoder_check_fuel(decoder, node);
    return node;
}

struct qn_node *qn_decode_compute(struct qn_decoder *decoder, struct qn_node *parent,
                                  const struct drm_asahi_cmd_compute *command)
{
    struct qn_node *node = qn_node_add(parent, QN_NODE_GROUP, "compute");
    VALUE(HEX, flags), VALUE(ADDRESS, cdm_ctrl_stream_end);
    VALUE_IF_SET(ADDRESS, sampler_heap), VALUE_IF_SET(UINT, sampler_count);
    HELPER(helper);
    qn_decode_stream(decoder, node, true, command->cdm_ctrl_stream_base);
    qn_decoder_check_fuel(decoder, node);
    return node;
}

static void add_attachments(struct qn_node *parent, const struct qn_trace_step *step,
                            const struct qn_request_command *command)
{
    static const char *const names[] = {
        [DRM_ASAHI_SET_VERTEX_ATTACHMENTS] = "vertex attachments",
        [DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS] = "fragment attachments",
        [DRM_ASAHI_SET_COMPUTE_ATTACHMENTS] = "compute attachments"};
    struct qn_node *node = qn_node_add(parent, QN_NODE_GROUP, names[command->header.cmd_type]);
    const uint8_t *payload = step->request + command->offset_B + sizeof(command->header);
    struct drm_asahi_attachment attachment;
    for (uint32_t i = 0; i < command->header.size / sizeof(attachment); i++) {
        memcpy(&attachment, payload + i * sizeof(attachment), sizeof(attachment));
        qn_node_value(node, "pointer", QN_VALUE_ADDRESS, attachment.pointer)->number = i;
        qn_node_value(node, "size", QN_VALUE_UINT, attachment.size)->number = i;
    }
}

static void add_command(struct qn_decoder *decoder, struct qn_node *parent,
                        const struct qn_trace_step *step, const struct qn_request_command *request)
{
    const struct drm_asahi_cmd_header *command = &request->header;
    if (command->cmd_type > DRM_ASAHI_SET_COMPUTE_ATTACHMENTS) {
        qn_node_problem(parent, "a command has the unknown type %u", command->cmd_type);
    } else if (command->cmd_type > DRM_ASAHI_CMD_COMPUTE) {
        add_attachments(parent, step, request);
    } else {
        struct qn_node *node = command->cmd_type == DRM_ASAHI_CMD_RENDER
                                   ? qn_decode_render(decoder, parent, &request->render)
                                   : qn_decode_compute(decoder, parent, &request->compute);
        VALUE(UINT, vdm_barrier), VALUE(UINT, cdm_barrier);
    }
}

static void add_commands(struct qn_node *root, const struct qn_trace_step *step,
                         const struct qn_gpu_memory *memory, unsigned flags)
{
    struct qn_decoder *decoder = qn_decoder_create(root, memory, false, step->usc_base, flags);
    struct qn_request_command command = {0};
    while (decoder->fuel > 0 && qn_request_next(step, &command))
        add_command(decoder, root, step, &command);
    if (decoder->fuel > 0 && command.end_B != step->request_size_B)
        qn_node_problem(root, "its last %zu bytes are not a whole command",
                        step->request_size_B - command.end_B);
    qn_decode_unexplained(decoder, root);
}

/* A sum, so that it does not depend on where the pages lie. */
static uint64_t digest_of_outputs(const struct qn_trace *trace, const struct qn_trace_step *step)
{
    uint64_t sum = 0;
    QN_EACH(page, &step->outputs)
        sum += qn_page_store_hash(trace->store, page->contents).words[0];
    return sum;
}

struct qn_node *qn_decode_step(const struct qn_trace *trace, size_t step,
                               const struct qn_trace_state *state, unsigned flags)
{
    const struct qn_trace_step *recorded = &trace->steps.items[step];
    struct qn_node *root = qn_node_add(NULL, QN_NODE_GROUP, qn_trace_step_noun(trace));
    root->number = step;
    qn_node_text(root, "frame", QN_VALUE_REMARK, "%u", recorded->frame);
    qn_node_text(root, "outcome", QN_VALUE_TEXT, "%s", qn_trace_outcome_name(recorded->outcome));
    qn_node_text(root, "pages_changed", QN_VALUE_REMARK, "%zu", recorded->outputs.count);
    if (flags & QN_DECODE_CONTENTS && recorded->outcome == QN_TRACE_DONE)
        qn_node_value(root, "output_digest", QN_VALUE_HEX, digest_of_outputs(trace, recorded));
    if (recorded->report) {
        qn_node_text(root, "rule", QN_VALUE_TEXT, "%.*s", (int)strcspn(recorded->report, ":"),
                     recorded->report);
        qn_node_text(root, "report", QN_VALUE_REMARK, "%s", recorded->report);
    }

    if (trace->level == QN_TRACE_UAPI) {
        const struct qn_gpu_memory memory = qn_gpu_memory_of(state, trace->store);
        add_commands(root, recorded, &memory, flags);
    } else {
        qn_firmware_decode(root, trace, step, state, flags);
    }
    return root;
}
