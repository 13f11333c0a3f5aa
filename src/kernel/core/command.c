/* The memory of commands, and the inputs that are known before they are published. A VM keeps
 * retired commands, so that the usual submission allocates and maps nothing. */
#include "kernel/core/private.h"

#define MAX_SPARE_COMMANDS 64
#define MAX_SPARE_TILES_B (1u << 20)

/* What the GPU writes while it runs a command. */
struct render_scratch {
    uint8_t aux[QN_HW_PAGE_SIZE_B];
    uint8_t heap[QN_HW_RENDER_HEAP_B];
    uint8_t preempt[3][QN_HW_RENDER_PREEMPT_B];
    uint8_t scene_record[QN_HW_RENDER_SCENE_RECORD_B];
    uint8_t scene_word[QN_HW_RENDER_SCENE_WORD_B];
    uint8_t fragment[QN_HW_RENDER_SCRATCH_B];
};

struct compute_scratch {
    uint8_t aux[QN_HW_PAGE_SIZE_B];
    uint8_t preempt[QN_HW_COMPUTE_PREEMPT_B];
    uint8_t context_store[QN_HW_COMPUTE_CONTEXT_STORE_B];
};

static uint64_t gpu_address_of(const struct qn_core_block *block, const void *byte)
{
    return qn_core_address_of(block, byte) - block->firmware.start + block->gpu.start;
}

void qn_core_command_free(struct qn_core_vm *vm, struct qn_core_command *command)
{
    qn_list_remove(&command->link);
    qn_core_block_destroy(command->blocks.items);
    qn_core_block_destroy(command->blocks.memory);
    qn_core_block_destroy(command->blocks.scratch);
    qn_core_block_destroy(command->blocks.tiles);
    qn_host_free(vm->core->host, command);
}

static int create(struct qn_core_vm *vm, enum qn_core_kind kind, struct qn_core_command **out)
{
    size_t scratch_B =
        kind == QN_CORE_RENDER ? sizeof(struct render_scratch) : sizeof(struct compute_scratch);
    struct qn_core *core = vm->core;
    struct qn_core_command *command = qn_host_alloc(core->host, sizeof(*command), true);
    int error;

    if (!command)
        return -ENOMEM;
    command->kind = kind;
    qn_list_init(&command->link);

    error = qn_core_block_create(core, vm, sizeof(struct qn_core_item_memory),
                                 QN_BLOCK_FIRMWARE | QN_BLOCK_ALIASED, &command->blocks.items);
    if (!error) {
        error = qn_core_block_create(core, vm, sizeof(struct qn_core_command_memory),
                                     QN_BLOCK_FIRMWARE, &command->blocks.memory);
    }
    if (!error) {
        error = qn_core_block_create(core, vm, scratch_B, QN_BLOCK_FIRMWARE | QN_BLOCK_CLIENT,
                                     &command->blocks.scratch);
    }
    if (error)
        qn_core_command_free(vm, command);
    else
        *out = command;
    return error;
}

static struct qn_core_command *reuse(struct qn_core_vm *vm, enum qn_core_kind kind)
{
    struct qn_core_command *command =
        QN_LIST_MEMBER(vm->spare_commands[kind].previous, struct qn_core_command);
    const struct qn_core_command_blocks blocks = command->blocks;

    qn_list_remove(&command->link);
    vm->spare_count--;
    memset(command, 0, sizeof(*command));
    qn_list_init(&command->link);
    command->kind = kind;
    command->blocks = blocks;

    memset(blocks.items->pages.cpu, 0, sizeof(struct qn_core_item_memory));
    memset(blocks.memory->pages.cpu, 0, sizeof(struct qn_core_command_memory));
    qn_host_zero(vm->core->host, &blocks.scratch->pages, blocks.scratch->pages.size_B);
    return command;
}

static void place_stage(struct qn_core_command *command, size_t index)
{
    const struct qn_core_command_blocks *blocks = &command->blocks;
    struct qn_core_item_memory *items = blocks->items->pages.cpu;
    struct qn_core_stage_memory *memory =
        &((struct qn_core_command_memory *)blocks->memory->pages.cpu)->stages[index];
    struct qn_core_stage_work *stage = &command->stages[index];

    stage->item = items->stages[index].item;
    stage->sequence = memory->sequence;
    stage->inputs.item = qn_core_address_of(blocks->items, stage->item);
    stage->inputs.item_gpu = gpu_address_of(blocks->items, stage->item);
    stage->inputs.sequence = qn_core_address_of(blocks->memory, memory->sequence);
    stage->inputs.notifier = qn_core_address_of(blocks->memory, memory->notifier);
    stage->inputs.timestamps = qn_core_address_of(blocks->memory, memory->timestamps);
    stage->inputs.aux = blocks->scratch->firmware.start + index * QN_HW_AUX_B;
    stage->inputs.aux_gpu = blocks->scratch->gpu.start + index * QN_HW_AUX_B;
    stage->inputs.usc_base = QN_HW_USC_BASE;
}

int qn_core_command_take(struct qn_core_vm *vm, enum qn_core_kind kind,
                         struct qn_core_command **command)
{
    int error = qn_core_pool_ensure(vm, kind);

    if (!error && kind == QN_CORE_RENDER)
        error = qn_core_vertex_buffer_ensure(vm);
    /* The GPU may have died while this waited for memory, and still be using the spare commands. */
    if (!error && vm->core->dead)
        error = -ENODEV;
    if (error)
        return error;

    if (!qn_list_is_empty(&vm->spare_commands[kind]))
        *command = reuse(vm, kind);
    else if ((error = create(vm, kind, command)))
        return error;
    for (size_t i = 0; i < qn_core_stage_count(*command); i++)
        place_stage(*command, i);
    vm->command_count++;
    return 0;
}

void qn_core_command_give_back(struct qn_core_vm *vm, struct qn_core_command *command)
{
    const struct qn_core_block *tiles = command->blocks.tiles;
    bool is_wanted = vm->spare_count < MAX_SPARE_COMMANDS &&
                     (!tiles || tiles->pages.size_B <= MAX_SPARE_TILES_B);

    vm->command_count--;
    if (is_wanted || vm->core->dead) {
        qn_list_insert_before(&vm->spare_commands[command->kind], &command->link);
        vm->spare_count++;
    } else {
        qn_core_command_free(vm, command);
    }
}

static void copy_render(struct qn_hw_render_inputs *out, const struct drm_asahi_cmd_render *cmd)
{
#define SAME(name) out->name = cmd->name
#define BUFFER(name)                                                                               \
    (out->name##_base = cmd->name.base, out->name##_stride = cmd->name.stride,                     \
     out->name##_comp_base = cmd->name.comp_base, out->name##_comp_stride = cmd->name.comp_stride)
#define PROGRAM(name) (out->name##_usc = cmd->name.usc, out->name##_spec = cmd->name.rsrc_spec)
    SAME(width_px), SAME(height_px), SAME(layers), SAME(samples), SAME(sample_size_B);
    SAME(utile_width_px), SAME(utile_height_px), SAME(vdm_ctrl_stream_base);
    SAME(isp_scissor_base), SAME(isp_dbias_base), SAME(isp_oclqry_base);
    SAME(ppp_multisamplectl), SAME(ppp_ctrl), SAME(isp_merge_upper_x), SAME(isp_merge_upper_y);
    SAME(isp_zls_pixels), SAME(isp_bgobjdepth), SAME(isp_bgobjvals), SAME(zls_ctrl);
    SAME(sampler_heap), SAME(sampler_count);
    BUFFER(depth), BUFFER(stencil);
    PROGRAM(bg), PROGRAM(eot), PROGRAM(partial_bg), PROGRAM(partial_eot);
#undef SAME
#undef BUFFER
#undef PROGRAM
    out->process_empty_tiles = !!(cmd->flags & DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES);
    out->depth_bias_is_int = !!(cmd->flags & DRM_ASAHI_RENDER_DBIAS_IS_INT);
}

static int place_tiles(struct qn_core_vm *vm, struct qn_core_command *command)
{
    struct qn_hw_render_inputs *render = &command->render;
    struct qn_core_block **tiles = &command->blocks.tiles;
    uint64_t tail_cache_B = qn_core_align(qn_hw_render_tail_cache_B(render), QN_HW_PAGE_SIZE_B);
    uint64_t size_B = tail_cache_B + qn_hw_render_tilemap_B(render);

    if (*tiles && (*tiles)->pages.size_B >= size_B) {
        qn_host_zero(vm->core->host, &(*tiles)->pages, size_B);
    } else {
        int error;

        qn_core_block_destroy(*tiles);
        *tiles = NULL;
        error =
            qn_core_block_create(vm->core, vm, size_B, QN_BLOCK_FIRMWARE | QN_BLOCK_CLIENT, tiles);
        if (error)
            return error;
    }
    render->tail_cache = (*tiles)->gpu.start;
    render->tail_cache_firmware = (*tiles)->firmware.start;
    render->tilemap = (*tiles)->gpu.start + tail_cache_B;
    return 0;
}

int qn_core_command_set_render(struct qn_core_vm *vm, struct qn_core_command *command,
                               const struct drm_asahi_cmd_render *cmd)
{
    const struct qn_core_block *block = command->blocks.scratch;
    const struct render_scratch *scratch = block->pages.cpu;
    struct qn_core_command_memory *memory = command->blocks.memory->pages.cpu;
    struct qn_hw_render_inputs *render = &command->render;

    copy_render(render, cmd);
    render->heap = gpu_address_of(block, scratch->heap);
    render->layer_metadata = render->heap + (cmd->layers > 1 ? QN_HW_RENDER_LAYER_OFFSET : 0);
    render->preempt_0 = gpu_address_of(block, scratch->preempt[0]);
    render->preempt_1 = gpu_address_of(block, scratch->preempt[1]);
    render->preempt_2 = gpu_address_of(block, scratch->preempt[2]);
    render->fragment_scratch = gpu_address_of(block, scratch->fragment);
    render->scene_record = gpu_address_of(block, scratch->scene_record);
    render->scene_word = gpu_address_of(block, scratch->scene_word);
    render->scene_word_firmware = qn_core_address_of(block, scratch->scene_word);
    render->scene = qn_core_address_of(command->blocks.memory, memory->scene);
    render->zeros = render->scene + QN_HW_RENDER_ZEROS_OFFSET;
    qn_hw_scene_encode(memory->scene, render);
    return place_tiles(vm, command);
}

void qn_core_command_set_compute(struct qn_core_command *command,
                                 const struct drm_asahi_cmd_compute *cmd)
{
    const struct qn_core_block *block = command->blocks.scratch;
    const struct compute_scratch *scratch = block->pages.cpu;
    struct qn_core_item_memory *items = command->blocks.items->pages.cpu;
    const struct qn_hw_compute_entry_inputs entry = {cmd->cdm_ctrl_stream_base};

    qn_hw_compute_entry_encode(items->compute_entry, &entry);
    command->compute = (struct qn_hw_compute_inputs){
        .cdm_ctrl_stream_base = gpu_address_of(command->blocks.items, items->compute_entry),
        .cdm_ctrl_stream_end = cmd->cdm_ctrl_stream_end,
        .preempt = gpu_address_of(block, scratch->preempt),
        .context_store = gpu_address_of(block, scratch->context_store),
    };
}
