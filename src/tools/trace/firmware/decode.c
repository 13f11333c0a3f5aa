/* Decodes a step of the firmware level: the host's accesses, the init data and the channels. */
#include <stdlib.h>

#include "sim/abi.h"
#include "tools/trace/firmware/view.h"

static bool is_init_message(const struct qn_seam_access *access)
{
    return access->kind == QN_SEAM_SEND && access->address == QN_HW_ENDPOINT_FIRMWARE &&
           (access->value & ~QN_HW_MESSAGE_ADDRESS_MASK) == qn_gpu_message(QN_HW_MESSAGE_INIT, 0);
}

/* Looks back for the boot. Gives the address of the init data's root, or 0. */
static uint64_t find_boot(const struct qn_trace *trace, size_t step, struct qn_firmware_view *view)
{
    uint64_t root = 0;
    for (size_t i = step + 1; i-- > 0;) {
        for (size_t j = qn_firmware_access_count(&trace->steps.items[i]); j-- > 0;) {
            const struct qn_seam_access access = qn_firmware_access(&trace->steps.items[i], j);
            root = is_init_message(&access) ? access.value | ~QN_HW_MESSAGE_ADDRESS_MASK : root;
            if (access.kind == QN_SEAM_POWER_ON) {
                view->context_table = access.address;
                view->firmware_table = access.value;
                return root;
            }
        }
    }
    return 0;
}

size_t qn_firmware_last_work(const struct qn_trace *trace)
{
    for (size_t i = trace->steps.count; i-- > 0;) {
        for (size_t j = 0; j < qn_firmware_access_count(&trace->steps.items[i]); j++) {
            const struct qn_seam_access access = qn_firmware_access(&trace->steps.items[i], j);
            const int channel = qn_doorbell_channel(access.address, access.value);
            if (access.kind == QN_SEAM_SEND && channel >= 0 && channel != QN_CONTROL_CHANNEL)
                return i;
        }
    }
    return trace->steps.count - 1;
}

/* ---- Init data ---- */

static uint64_t channel_at(uint64_t runtime, unsigned channel)
{
    return runtime + QN_HW_CHANNELS_OFFSET + channel * QN_HW_CHANNEL_SIZE_B;
}

/* Its bytes give the addresses of later objects. */
static struct qn_node *add_holder(const struct qn_firmware_view *view, struct qn_node *parent,
                                  struct qn_object_type type, uint64_t address,
                                  void (*decode)(const void *, struct qn_hw_init_inputs *),
                                  struct qn_hw_init_inputs *init)
{
    uint8_t *bytes = qn_trace_alloc(type.size_B, 1);
    struct qn_node *node = qn_add_object(view, parent, type, address, bytes);
    decode(bytes, init);
    free(bytes);
    return node;
}

#define HOLDER(parent, name, NAME)                                                                 \
    add_holder(view, parent, QN_OBJECT(name, NAME, true), init.name, qn_hw_##name##_decode, &init)

static void add_init_data(const struct qn_firmware_view *view, struct qn_node *parent,
                          uint64_t root)
{
    struct qn_hw_init_inputs init = {.root = root};
    struct qn_node *node = HOLDER(parent, root, ROOT), *runtime = HOLDER(node, runtime, RUNTIME);
    for (unsigned i = 0; i <= QN_CONTROL_CHANNEL; i++)
        qn_add_object(view, runtime, QN_OBJECT(channel, CHANNEL, false),
                      channel_at(init.runtime, i), NULL)
            ->number = i;

    struct qn_node *hardware = HOLDER(runtime, hardware_data, HARDWARE_DATA);
    for (unsigned i = 0; i < QN_HW_WINDOW_SLOTS; i++) {
        if (qn_hw_window_info(i))
            qn_add_object(
                view, hardware, QN_OBJECT(window_record, WINDOW_RECORD, false),
                init.hardware_data + QN_HW_WINDOWS_OFFSET + i * QN_HW_WINDOW_RECORD_SIZE_B, NULL)
                ->number = i;
    }
    HOLDER(node, globals, GLOBALS);
    HOLDER(node, power_perf, POWER_PERF);
    HOLDER(node, firmware_data, FIRMWARE_DATA);
    HOLDER(node, status, STATUS);
}

/* ---- Channels ---- */

static struct qn_work_ring ring_of(const struct qn_firmware_view *view, uint64_t root,
                                   unsigned channel)
{
    uint8_t root_bytes[QN_HW_ROOT_SIZE_B], bytes[QN_HW_CHANNEL_SIZE_B];
    struct qn_hw_init_inputs init;
    struct qn_hw_channel_inputs in;
    qn_firmware_read(view, root, root_bytes, sizeof(root_bytes));
    qn_hw_root_decode(root_bytes, &init);
    qn_firmware_read(view, channel_at(init.runtime, channel), bytes, sizeof(bytes));
    qn_hw_channel_decode(bytes, &in);
    return (struct qn_work_ring){
        in.ring,
        qn_firmware_word(view, in.state + QN_HW_RING_STATE_READ_AT, sizeof(uint32_t)),
        qn_firmware_word(view, in.state + QN_HW_RING_STATE_WRITE_AT, sizeof(uint32_t)),
    };
}

static void add_control(const struct qn_firmware_view *view, struct qn_node *parent,
                        uint64_t address)
{
    const uint32_t opcode =
        qn_firmware_word(view, address + QN_HW_CONTROL_OPCODE_AT, sizeof(opcode));
    const char *name = qn_hw_control_name(opcode);
    const struct qn_object_type type =
        opcode == QN_HW_CONTROL_GROW_REPLY          ? QN_OBJECT(grow_reply, GROW_REPLY, false)
        : opcode == QN_HW_CONTROL_RELEASE_SCHEDULER ? QN_OBJECT(release, RELEASE, false)
        : opcode == QN_HW_CONTROL_OUT_OF_MEMORY_REPLY
            ? QN_OBJECT(out_of_memory_reply, OUT_OF_MEMORY_REPLY, false)
            : QN_OBJECT(control, CONTROL, false);
    struct qn_node *node = qn_add_object(view, parent, type, address, NULL);
    if (name)
        qn_node_text(node, "meaning", QN_VALUE_REMARK, "%s", name);
    else
        qn_node_problem(node, "its opcode is unknown");
}

static void add_channel(struct qn_firmware_view *view, struct qn_node *parent, uint64_t root,
                        unsigned channel)
{
    const bool is_control = channel == QN_CONTROL_CHANNEL;
    const struct qn_work_ring ring = ring_of(view, root, channel);
    const struct qn_work_ring fragment_ring =
        ring_of(view, root, channel - channel % QN_HW_ENGINES + QN_HW_ENGINE_FRAGMENT);
    struct qn_node *node = qn_node_add(parent, QN_NODE_GROUP, "channel");
    node->number = channel;
    qn_node_text(node, "for", QN_VALUE_TEXT, "%s",
                 is_control ? "control" : qn_hw_engine_name(channel % QN_HW_ENGINES));
    if (!ring.address)
        qn_node_problem(node, "the init data gives it no ring");

    for (uint32_t at = ring.read; (ring.write - at) % QN_HW_RING_SLOTS; at++) {
        const uint64_t slot = at % QN_HW_RING_SLOTS;
        if (is_control)
            add_control(view, node, ring.address + slot * QN_HW_CONTROL_SIZE_B);
        else
            qn_add_work(view, node, ring.address + slot * QN_HW_WORK_SIZE_B, &fragment_ring);
    }
}

/* ---- Accesses ---- */

static struct qn_node *add_message(struct qn_node *parent, const struct qn_seam_access *access)
{
    const uint8_t endpoint = access->address;
    const char *name = qn_hw_endpoint_name(endpoint);
    const char *type = endpoint == QN_HW_ENDPOINT_MANAGEMENT
                           ? qn_hw_rtkit_name((uint8_t)(access->value >> QN_HW_RTKIT_TYPE_SHIFT))
                           : qn_hw_message_name(access->value >> QN_HW_MESSAGE_TYPE_SHIFT);
    struct qn_node *node = qn_node_add(parent, QN_NODE_GROUP, "message");
    if (name && type)
        qn_node_text(node, "meaning", QN_VALUE_REMARK, "%s, to %s", type, name);
    else
        qn_node_problem(node, "its endpoint or its type is unknown");
    qn_node_value(node, "endpoint", QN_VALUE_HEX, endpoint);
    qn_node_value(node, "value", QN_VALUE_HEX, access->value);
    return node;
}

static void add_access(struct qn_node *parent, const struct qn_seam_access *access)
{
    if (access->kind == QN_SEAM_POWER_ON) {
        qn_node_add(parent, QN_NODE_GROUP, "power on");
    } else if (access->kind == QN_SEAM_WRITE) {
        struct qn_node *node = qn_node_add(parent, QN_NODE_GROUP, "register write");
        qn_node_value(node, "register", QN_VALUE_HEX, access->address);
        qn_node_value(node, "value", QN_VALUE_HEX, access->value);
    } else if (access->kind == QN_SEAM_INVALIDATE) {
        qn_node_value(qn_node_add(parent, QN_NODE_GROUP, "TLB invalidation"), "context",
                      QN_VALUE_INT, access->value);
    } else if (access->kind != QN_SEAM_TURN) {
        qn_node_problem(parent, "an access has the unknown kind %u", access->kind);
    }
}

void qn_firmware_decode(struct qn_node *root, const struct qn_trace *trace, size_t step,
                        const struct qn_trace_state *state, unsigned flags)
{
    const struct qn_trace_step *recorded = &trace->steps.items[step];
    struct qn_firmware_view view = {.state = state, .store = trace->store, .flags = flags};
    const uint64_t init_root = find_boot(trace, step, &view);
    bool has_message = false;

    qn_node_text(root, "pages_given", QN_VALUE_REMARK, "%zu", recorded->inputs.count);
    for (size_t i = 0; i < qn_firmware_access_count(recorded); i++) {
        const struct qn_seam_access access = qn_firmware_access(recorded, i);
        if (access.kind != QN_SEAM_SEND) {
            add_access(root, &access);
            continue;
        }
        struct qn_node *node = add_message(root, &access);
        const int channel = qn_doorbell_channel(access.address, access.value);
        if (has_message)
            qn_node_cut(node, "a step has only one message");
        else if (is_init_message(&access))
            add_init_data(&view, node, access.value | ~QN_HW_MESSAGE_ADDRESS_MASK);
        else if (channel >= 0)
            add_channel(&view, node, init_root, channel);
        has_message = true;
    }
}
