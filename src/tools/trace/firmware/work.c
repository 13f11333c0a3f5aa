/* Follows a work record to its queue and items, and those to the commands that the GPU gets. */
#include "sim/abi.h"
#include "tools/trace/firmware/view.h"

/* Each record of a channel's ring may name a queue, and each queue may have a ring full of items.
 */
#define MAX_ITEMS (QN_HW_RING_SLOTS * QN_HW_RING_SLOTS)
#define LARGEST_ITEM_B QN_HW_FRAGMENT_ITEM_SIZE_B
#define LARGEST_SEQUENCE_B QN_HW_FRAGMENT_SEQUENCE_SIZE_B

_Static_assert(QN_MAX(QN_HW_VERTEX_ITEM_SIZE_B, QN_HW_COMPUTE_ITEM_SIZE_B) <= LARGEST_ITEM_B &&
                   QN_MAX(QN_HW_VERTEX_SEQUENCE_SIZE_B, QN_HW_COMPUTE_SEQUENCE_SIZE_B) <=
                       LARGEST_SEQUENCE_B,
               "a struct stage holds any");

struct stage_type {
    struct qn_object_type item, registers, sequence;
    size_t registers_at, sequence_at, attachments_at;
};

#define STAGE(name, NAME)                                                                          \
    ((struct stage_type){QN_OBJECT(name##_item, NAME##_ITEM, true),                                \
                         QN_OBJECT(name##_registers, NAME##_REGISTERS, false),                     \
                         QN_OBJECT(name##_sequence, NAME##_SEQUENCE, true),                        \
                         QN_HW_##NAME##_REGISTERS_OFFSET, QN_HW_##NAME##_ITEM_SEQUENCE_AT,         \
                         QN_HW_##NAME##_ATTACHMENTS_OFFSET})

struct stage {
    struct qn_node *node;
    uint8_t item[LARGEST_ITEM_B], sequence[LARGEST_SEQUENCE_B];
    struct qn_hw_stage_inputs in;
};

/* The items of a queue that are announced, but not retired. */
struct items {
    uint64_t ring;
    uint32_t capacity, next, left;
};

static struct items items_of(const struct qn_firmware_view *view,
                             const struct qn_hw_work_inputs *record)
{
    const uint64_t state =
        qn_firmware_word(view, record->queue + QN_HW_QUEUE_STATE_AT, sizeof(uint64_t));
    struct items items = {
        .ring = qn_firmware_word(view, record->queue + QN_HW_QUEUE_RING_AT, sizeof(uint64_t)),
        .capacity = qn_firmware_word(view, state + QN_HW_QUEUE_STATE_CAPACITY_AT, sizeof(uint32_t)),
        .next = qn_firmware_word(view, state + QN_HW_QUEUE_STATE_READ_AT, sizeof(uint32_t)),
    };
    if (items.capacity)
        items.left = (record->write + items.capacity - items.next) % items.capacity;
    return items;
}

static bool next_item(const struct qn_firmware_view *view, struct items *items, uint64_t *address,
                      uint32_t *type)
{
    if (!items->left)
        return false;
    items->left--;
    *address = qn_firmware_word(
        view, items->ring + items->next++ % items->capacity * sizeof(uint64_t), sizeof(uint64_t));
    *type = qn_firmware_word(view, *address, sizeof(*type));
    return true;
}

/* ---- Stages ---- */

static void add_stage(const struct qn_firmware_view *view, struct qn_node *parent,
                      struct stage_type type, uint64_t address, struct stage *stage)
{
    stage->node = qn_add_object(view, parent, type.item, address, stage->item);
    qn_add_object(view, stage->node, type.registers, address + type.registers_at, NULL);
    qn_note_strays(stage->node, type.item, stage->item);

    const uint64_t sequence = qn_hw_get(stage->item, type.sequence_at, sizeof(sequence));
    struct qn_node *node =
        qn_add_object(view, stage->node, type.sequence, sequence, stage->sequence);
    for (unsigned i = 0; i < QN_HW_MAX_ATTACHMENTS; i++) {
        const size_t at_B = type.attachments_at + i * QN_HW_ATTACHMENT_SIZE_B;
        if (qn_hw_get(stage->sequence, at_B + QN_HW_ATTACHMENT_POINTER_AT, sizeof(uint64_t)))
            qn_add_object(view, node, QN_OBJECT(attachment, ATTACHMENT, false), sequence + at_B,
                          NULL);
    }
    qn_note_strays(node, type.sequence, stage->sequence);
}

/* What a command's decoder reads, which must last as long as its tree. */
struct lasting_space {
    struct qn_firmware_space space;
    struct qn_firmware_view view;
};

/* Exactly one of the commands is given. */
static void add_gpu_work(const struct qn_firmware_view *view, const struct stage *stage,
                         struct qn_command command)
{
    struct lasting_space *lasting = qn_trace_alloc(1, sizeof(*lasting));
    qn_add_object(view, stage->node, QN_OBJECT(notifier, NOTIFIER, true), stage->in.notifier, NULL);
    qn_add_object(view, stage->node, QN_OBJECT(pool, POOL, true), stage->in.pool, NULL);

    lasting->view = *view;
    qn_open_context(&lasting->space, &lasting->view, stage->in.context);
    struct qn_decoder *decoder = qn_decoder_create(stage->node, &lasting->space.memory, true,
                                                   stage->in.usc_base, view->flags);
    struct qn_node *node = command.render
                               ? qn_decode_render(decoder, stage->node, command.render)
                               : qn_decode_compute(decoder, stage->node, command.compute);
    lasting->space.hides_items = true; /* they are explained above */
    qn_decode_unexplained(decoder, node);
    lasting->space.hides_items = false;
}

static void add_compute(const struct qn_firmware_view *view, struct qn_node *parent,
                        uint64_t address)
{
    struct stage stage = {0};
    struct qn_hw_compute_inputs in = {0};
    add_stage(view, parent, STAGE(compute, COMPUTE), address, &stage);
    qn_hw_compute_sequence_decode(stage.sequence, &stage.in, &in);
    qn_hw_compute_item_decode(stage.item, &stage.in, &in);
    qn_hw_compute_registers_decode(stage.item + QN_HW_COMPUTE_REGISTERS_OFFSET, &stage.in, &in);

    const struct drm_asahi_cmd_compute command = {.cdm_ctrl_stream_base = in.cdm_ctrl_stream_base,
                                                  .cdm_ctrl_stream_end = in.cdm_ctrl_stream_end};
    add_gpu_work(view, &stage, (struct qn_command){.compute = &command});
}

#define SAME(field) .field = in->field
#define ZLS_BUFFER(name)                                                                           \
    .name = {.base = in->name##_base,                                                              \
             .comp_base = in->name##_comp_base,                                                    \
             .stride = in->name##_stride,                                                          \
             .comp_stride = in->name##_comp_stride}
#define TILE_PROGRAM(name) .name = {.usc = in->name##_usc, .rsrc_spec = in->name##_spec}

static struct drm_asahi_cmd_render render_command(const struct qn_hw_render_inputs *in)
{
    return (struct drm_asahi_cmd_render){
        .flags = (in->process_empty_tiles ? DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES : 0) |
                 (in->depth_bias_is_int ? DRM_ASAHI_RENDER_DBIAS_IS_INT : 0),
        SAME(isp_zls_pixels),
        SAME(vdm_ctrl_stream_base),
        SAME(isp_scissor_base),
        SAME(isp_dbias_base),
        SAME(isp_oclqry_base),
        ZLS_BUFFER(depth),
        ZLS_BUFFER(stencil),
        SAME(zls_ctrl),
        SAME(ppp_multisamplectl),
        SAME(sampler_heap),
        SAME(ppp_ctrl),
        SAME(width_px),
        SAME(height_px),
        SAME(layers),
        SAME(sampler_count),
        SAME(utile_width_px),
        SAME(utile_height_px),
        SAME(samples),
        SAME(sample_size_B),
        SAME(isp_merge_upper_x),
        SAME(isp_merge_upper_y),
        TILE_PROGRAM(bg),
        TILE_PROGRAM(eot),
        TILE_PROGRAM(partial_bg),
        SAME(isp_bgobjdepth),
        SAME(isp_bgobjvals),
        TILE_PROGRAM(partial_eot),
    };
}

/* A render's fragment work is announced first, so its record is among the last of its ring. */
static bool find_fragment_item(const struct qn_firmware_view *view, const struct qn_work_ring *ring,
                               const struct qn_hw_render_inputs *render, uint8_t *item)
{
    for (uint32_t back = 1; back < QN_HW_RING_SLOTS; back++) {
        uint8_t bytes[QN_HW_WORK_SIZE_B];
        struct qn_hw_work_inputs record;
        qn_firmware_read(view,
                         ring->address + (ring->write - back) % QN_HW_RING_SLOTS * sizeof(bytes),
                         bytes, sizeof(bytes));
        qn_hw_work_decode(bytes, &record);
        if (record.event != render->fragment_event)
            continue;

        uint64_t address;
        uint32_t type;
        struct items items = items_of(view, &record);
        for (unsigned i = 0; i < QN_HW_RING_SLOTS && next_item(view, &items, &address, &type);
             i++) {
            if (type == QN_HW_ITEM_FRAGMENT &&
                qn_firmware_word(view, address + QN_HW_FRAGMENT_ITEM_STAMP_AT, sizeof(uint32_t)) ==
                    render->fragment_stamp)
                return qn_firmware_read(view, address, item, QN_HW_FRAGMENT_ITEM_SIZE_B);
        }
        break;
    }
    return false;
}

static void add_render(const struct qn_firmware_view *view, struct qn_node *parent,
                       uint64_t address, const struct qn_work_ring *fragment_ring)
{
    struct stage stage = {0};
    struct qn_hw_render_inputs in = {0};
    uint8_t fragment[QN_HW_FRAGMENT_ITEM_SIZE_B];
    add_stage(view, parent, STAGE(vertex, VERTEX), address, &stage);
    qn_hw_vertex_sequence_decode(stage.sequence, &stage.in, &in);
    qn_hw_vertex_registers_decode(stage.item + QN_HW_VERTEX_REGISTERS_OFFSET, &stage.in, &in);
    qn_hw_vertex_item_decode(stage.item, &stage.in, &in);
    qn_add_object(view, stage.node, QN_OBJECT(scene, SCENE, true), in.scene, NULL);
    qn_add_object(view, stage.node, QN_OBJECT(manager, MANAGER, true), in.manager, NULL);

    if (!find_fragment_item(view, fragment_ring, &in, fragment)) {
        qn_node_problem(stage.node, "its fragment work has not been announced");
        return;
    }
    qn_read_render_items(stage.item, fragment, stage.in.usc_base, &in);
    const struct drm_asahi_cmd_render command = render_command(&in);
    add_gpu_work(view, &stage, (struct qn_command){.render = &command});
}

static void add_item(const struct qn_firmware_view *view, struct qn_node *queue, uint64_t address,
                     uint32_t type, const struct qn_work_ring *fragment_ring)
{
    if (type == QN_HW_ITEM_VERTEX)
        add_render(view, queue, address, fragment_ring);
    else if (type == QN_HW_ITEM_FRAGMENT)
        add_stage(view, queue, STAGE(fragment, FRAGMENT), address, &(struct stage){0});
    else if (type == QN_HW_ITEM_COMPUTE)
        add_compute(view, queue, address);
    else if (type == QN_HW_ITEM_BARRIER)
        qn_add_object(view, queue, QN_OBJECT(barrier, BARRIER, false), address, NULL);
    else if (type == QN_HW_ITEM_MANAGER_INIT)
        qn_add_object(view, queue, QN_OBJECT(manager_init, MANAGER_INIT, false), address, NULL);
    else
        qn_node_problem(queue, "an item has the unknown type %u", type);
}

void qn_add_work(struct qn_firmware_view *view, struct qn_node *parent, uint64_t address,
                 const struct qn_work_ring *fragment_ring)
{
    uint8_t bytes[QN_HW_WORK_SIZE_B], header[QN_HW_QUEUE_SIZE_B];
    struct qn_hw_work_inputs record;
    struct qn_hw_queue_inputs in;
    struct qn_node *node =
        qn_add_object(view, parent, QN_OBJECT(work, WORK, false), address, bytes);
    qn_hw_work_decode(bytes, &record);
    node = qn_add_object(view, node, QN_OBJECT(queue, QUEUE, true), record.queue, header);
    qn_hw_queue_decode(header, &in);
    qn_add_object(view, node, QN_OBJECT(queue_state, QUEUE_STATE, true), in.state, NULL);
    qn_add_object(view, node, QN_OBJECT(job_list, JOB_LIST, true), in.job_list, NULL);
    qn_add_object(view, node, QN_OBJECT(scheduler, SCHEDULER, true), in.scheduler, NULL);

    uint32_t type;
    for (struct items items = items_of(view, &record); next_item(view, &items, &address, &type);) {
        if (view->item_count++ >= MAX_ITEMS) {
            qn_node_cut(node, "the doorbell has more items than its queues can hold");
            break;
        }
        add_item(view, node, address, type, fragment_ring);
    }
}
