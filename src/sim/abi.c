/* Reads doorbells and the items of a render. */
#include "sim/abi.h"

#include "hw/platform.h"

#define UTILE_UNIT_PX 16

#define VERTEX_REGISTER(name) read_word(vertex_registers, QN_HW_VERTEX_REGISTERS_##name##_AT)
#define FRAGMENT_REGISTER(name) read_word(fragment_registers, QN_HW_FRAGMENT_REGISTERS_##name##_AT)
#define FRAGMENT_SLOT(name) read_word(fragment, QN_HW_FRAGMENT_ITEM_##name##_AT)

static uint64_t read_word(const uint8_t *object, size_t offset_B)
{
    return qn_hw_get(object, offset_B, sizeof(uint64_t));
}

static uint64_t bits_of(uint64_t word, uint64_t mask)
{
    return (word & mask) >> __builtin_ctzll(mask);
}

/* A background program that is present shows in its resource word, whatever its offset. */
static uint64_t program_offset(uint64_t address, uint64_t usc_base, uint64_t spec)
{
    return (uint32_t)(address - usc_base) | (spec >> 32 != 0);
}

/* The values that no slot holds plainly. */
static void decode_packed_values(const uint8_t *vertex, const uint8_t *fragment, uint64_t usc_base,
                                 struct qn_hw_render_inputs *render)
{
    const uint8_t *vertex_registers = vertex + QN_HW_VERTEX_REGISTERS_OFFSET;
    const uint8_t *fragment_registers = fragment + QN_HW_FRAGMENT_REGISTERS_OFFSET;
    uint64_t utile = FRAGMENT_REGISTER(UTILE);

    render->width_px = (uint32_t)FRAGMENT_REGISTER(SIZE);
    render->height_px = FRAGMENT_REGISTER(SIZE) >> 32;
    render->layers = bits_of(VERTEX_REGISTER(LAYERS_A), QN_HW_REGISTER_LAYERS_MASK) + 1;
    render->utile_width_px = bits_of(utile, QN_HW_REGISTER_UTILE_WIDTH_MASK) * UTILE_UNIT_PX;
    render->utile_height_px = bits_of(utile, QN_HW_REGISTER_UTILE_HEIGHT_MASK) * UTILE_UNIT_PX;
    render->depth_bias_is_int =
        bits_of(FRAGMENT_REGISTER(ISP_CONTROL), QN_HW_REGISTER_DEPTH_BIAS_IS_INT);
    render->ppp_ctrl = VERTEX_REGISTER(PPP_CTRL);
    render->preempt_2 = QN_HW_COMPACT_BASE + VERTEX_REGISTER(PREEMPT_2) % QN_HW_COMPACT_SIZE_B;
    render->scene_word =
        QN_HW_COMPACT_BASE + (VERTEX_REGISTER(SCENE_WORD) & ~UINT64_C(1)) % QN_HW_COMPACT_SIZE_B;

    render->bg_spec = (uint32_t)FRAGMENT_REGISTER(BG_SPEC);
    render->partial_bg_spec = (uint32_t)FRAGMENT_SLOT(PARTIAL_BG_SPEC);
    render->bg_usc =
        program_offset(FRAGMENT_REGISTER(BG_ADDRESS), usc_base, FRAGMENT_REGISTER(BG_SPEC));
    render->eot_usc = program_offset(FRAGMENT_REGISTER(EOT_ADDRESS), usc_base, 0);
    render->partial_bg_usc =
        program_offset(FRAGMENT_SLOT(PARTIAL_BG_ADDRESS), usc_base, FRAGMENT_SLOT(PARTIAL_BG_SPEC));
    render->partial_eot_usc = program_offset(FRAGMENT_SLOT(PARTIAL_EOT_ADDRESS), usc_base, 0);
}

void qn_read_render_items(const uint8_t *vertex, const uint8_t *fragment, uint64_t usc_base,
                          struct qn_hw_render_inputs *render)
{
    struct qn_hw_stage_inputs unused;
    qn_hw_fragment_item_decode(fragment, &unused, render);
    qn_hw_fragment_registers_decode(fragment + QN_HW_FRAGMENT_REGISTERS_OFFSET, &unused, render);
    qn_hw_vertex_item_decode(vertex, &unused, render);
    qn_hw_vertex_registers_decode(vertex + QN_HW_VERTEX_REGISTERS_OFFSET, &unused, render);
    decode_packed_values(vertex, fragment, usc_base, render);
}

int qn_doorbell_channel(uint8_t endpoint, uint64_t message)
{
    uint64_t bell = message - qn_gpu_message(QN_HW_MESSAGE_WORK, 0);
    uint64_t priority = bell >> QN_HW_DOORBELL_PRIORITY_SHIFT;
    uint64_t engine = bell % (1u << QN_HW_DOORBELL_PRIORITY_SHIFT);
    if (endpoint != QN_HW_ENDPOINT_DOORBELL)
        return -1;
    if (bell == QN_HW_DOORBELL_CONTROL || bell == QN_HW_DOORBELL_WAKE ||
        message == qn_gpu_message(QN_HW_MESSAGE_CONTROL, QN_HW_DOORBELL_CONTROL))
        return QN_CONTROL_CHANNEL;
    if (priority < QN_HW_WORK_CHANNELS / QN_HW_ENGINES && engine < QN_HW_ENGINES)
        return (int)(QN_HW_ENGINES * priority + engine);
    return -1;
}
