/* The test kernel's one client: its queues, pools, vertex buffer and commands. */
#include "host.h"

#define BASELINE QN_HW_VALUE_SET_BASELINE

struct queue new_queue(unsigned engine, unsigned priority, unsigned event)
{
    uint64_t page = new_firmware(PAGE_B);
    struct queue queue = {page,   page + 0x2500, page + 0x2600, page + 0x2e00,      page + 0x2f00,
                          engine, priority,      event,         .stamp = 0xfffffe00};
    const struct qn_hw_queue_inputs in = {queue.address, queue.state,     queue.ring,
                                          page + 0x3000, queue.scheduler, priority == 3};
    qn_hw_queue_encode(at(queue.address), &in);
    qn_hw_job_list_encode(at(in.job_list), &in);
    qn_hw_scheduler_encode(at(queue.scheduler));
    store32(queue.state + 0x50, 256);
    store32(queue.stamps, queue.stamp);
    store32(queue.stamps + 4, queue.stamp);
    return queue;
}

static uint64_t new_pool(unsigned slot, bool is_compute)
{
    uint64_t pool = new_firmware(PAGE_B), rows = new_gpu(8 << 21);
    const struct qn_hw_pool_inputs in = {
        pool, slot, 8, new_gpu(0x20000), new_gpu(0x4000), pool + 0x100, is_compute};
    qn_hw_pool_encode(at(pool), &in);
    for (uint64_t row = 0; row < in.rows; row++) {
        store64(in.free_list + row * 512 * 8, rows + (row << 21));
        store64(in.run_table + row * 0x40, (rows + (row << 21)) | UINT64_C(1) << 61);
    }
    return pool;
}

void add_blocks(uint64_t count)
{
    struct qn_hw_manager_inputs *manager = &host.manager;
    for (; count; count--, manager->blocks++) {
        uint32_t page = (uint32_t)((new_gpu(0x20000) - 0x1000000000) / 0x8000);
        store64(manager->block_list + 8 * manager->blocks, page);
        for (unsigned i = 0; i < 4 && !host.manager_announced; i++)
            store32(manager->page_list + 16 * manager->blocks + 4 * i, page + i);
    }
    store64(manager->block_control, manager->blocks << 32 | manager->blocks);
}

void open_client(void)
{
    for (unsigned engine = 0; engine < 3; engine++)
        host.queues[engine] = new_queue(engine, 0, 0x70 + engine);
    host.pools[0] = new_pool(33, false);
    host.pools[1] = new_pool(1, true);

    uint64_t page = new_firmware(PAGE_B);
    host.manager = (struct qn_hw_manager_inputs){
        .address = page,
        .context = CONTEXT,
        .manager_slot = 5,
        .page_list = new_firmware(0x8000),
        .page_list_gpu = 0x2000000000,
        .block_list = new_firmware(0x8000),
        .block_control = page + 0x100,
        .counter = page + 0x200,
    };
    alias(CONTEXT, 0x2000000000, FIRMWARE_HALF, host.manager.page_list, 0x8000, GPU_WRITE);
    add_blocks(2);
    qn_hw_manager_encode(at(page), &host.manager);
}

static struct qn_hw_stage_inputs plan_stage(struct queue *queue)
{
    uint64_t page = new_firmware(PAGE_B), page_gpu = page - 0xfffffc2000000000 + 0x7100000000;
    alias(0, page_gpu, FIRMWARE_HALF, page, PAGE_B, GPU_READ);
    alias(CONTEXT, page_gpu, FIRMWARE_HALF, page, PAGE_B, GPU_READ);
    return (struct qn_hw_stage_inputs){
        .item = page,
        .item_gpu = page_gpu,
        .sequence = page + 0x1000,
        .notifier = page + 0x1400,
        .timestamps = page + 0x1700,
        .aux = page + 0x1800,
        .aux_gpu = new_gpu(PAGE_B),
        .activity = host.init.compute_activity,
        .queue = queue->address,
        .context = CONTEXT,
        .generation = 1,
        .event = queue->event,
        .stamp = queue->stamp += 0x100,
        .firmware_stamp = queue->stamps,
        .notify_stamp = queue->stamps + 4,
        .pool = host.pools[queue->engine == COMPUTE],
        .usc_base = UINT64_C(1) << 40,
    };
}

struct command plan_compute(struct queue *queue)
{
    uint64_t entry = new_gpu(PAGE_B), stream = entry + 0x100;
    store32(entry, 0x600fffff);
    store32(entry + 4, 0x20000000 | stream >> 32);
    store32(entry + 8, (uint32_t)stream);
    return (struct command){{plan_stage(queue)},
                            .compute = {entry, stream + 0x40, new_gpu(0x4000), new_gpu(0x40000)}};
}

struct command plan_render(void)
{
    struct command command = {.stages = {plan_stage(&host.queues[VERTEX])}};
    command.stages[1] = plan_stage(&host.queues[FRAGMENT]);
    uint64_t scene = new_firmware(PAGE_B), heap = new_gpu(PAGE_B);
    command.render = (struct qn_hw_render_inputs){
        .width_px = 100,
        .height_px = 70,
        .layers = 1,
        .samples = 1,
        .utile_width_px = 32,
        .utile_height_px = 32,
        .sample_size_B = 8,
        .vdm_ctrl_stream_base = 0x1000100000,
        .eot_usc = 0x1000,
        .partial_eot_usc = 0x1000,
        .fragment_event = command.stages[1].event,
        .fragment_stamp = command.stages[1].stamp,
        .manager = host.manager.address,
        .manager_slot = host.manager.manager_slot,
        .scene = scene,
        .zeros = scene + 0x100,
        .tail_cache_firmware = scene + 0x400,
        .scene_word_firmware = scene + 0x500,
        .tilemap = new_gpu(0x10000),
        .tail_cache = new_gpu(0x10000),
        .heap = heap,
        .layer_metadata = heap,
        .preempt_0 = new_gpu(PAGE_B),
        .preempt_1 = new_gpu(PAGE_B),
        .preempt_2 = new_gpu(PAGE_B),
        .fragment_scratch = new_gpu(0x20000),
        .scene_word = new_gpu(0x10000),
        .scene_record = new_gpu(PAGE_B),
    };
    return command;
}

static void append(struct queue *queue, uint64_t item)
{
    store64(queue->ring + 8 * queue->write, item);
    queue->write = (queue->write + 1) % 256;
}

static void raise_count(uint64_t counter)
{
    store32(counter, load32(counter) + 1);
}

static void append_stage(struct queue *queue, const struct qn_hw_stage_inputs *stage)
{
    uint64_t threshold = stage->notifier + 0x200;
    if (!load32(threshold))
        qn_hw_notifier_encode(at(stage->notifier),
                              &(struct qn_hw_notifier_inputs){threshold, CONTEXT});
    raise_count(threshold);
    raise_count(stage->pool + 0x100);
    append(queue, stage->item);
}

void write_compute(struct queue *queue, const struct command *command)
{
    const struct qn_hw_stage_inputs *stage = command->stages;
    qn_hw_compute_item_encode(at(stage->item), stage, &command->compute);
    qn_hw_compute_registers_encode(at(stage->item + 0x20), stage, &command->compute);
    qn_hw_compute_sequence_encode(at(stage->sequence), stage, &command->compute);
    append_stage(queue, stage);
}

uint64_t write_barrier(struct queue *queue, struct qn_hw_barrier_inputs barrier)
{
    uint64_t item = new_firmware(0x40);
    qn_hw_barrier_encode(at(item), &barrier);
    append(queue, item);
    return item;
}

void write_render(struct command *command)
{
    const struct qn_hw_stage_inputs *vertex = &command->stages[0], *fragment = &command->stages[1];
    const struct qn_hw_render_inputs *render = &command->render;
    qn_hw_scene_encode(at(render->scene), render);
    qn_hw_vertex_item_encode(at(vertex->item), vertex, render, BASELINE);
    qn_hw_vertex_registers_encode(at(vertex->item + 0x40), vertex, render);
    qn_hw_vertex_sequence_encode(at(vertex->sequence), vertex, render);
    qn_hw_fragment_item_encode(at(fragment->item), fragment, render, BASELINE);
    qn_hw_fragment_registers_encode(at(fragment->item + 0x80), fragment, render, BASELINE);
    qn_hw_fragment_sequence_encode(at(fragment->sequence), fragment, render);

    if (!host.manager_announced) {
        uint64_t item = new_firmware(0x20);
        host.manager.stamp = vertex->stamp;
        host.manager_announced = true;
        qn_hw_manager_init_encode(at(item), &host.manager);
        append(&host.queues[VERTEX], item);
    }
    raise_count(host.manager.counter);
    append_stage(&host.queues[VERTEX], vertex);
    command->barrier =
        write_barrier(&host.queues[FRAGMENT],
                      (struct qn_hw_barrier_inputs){vertex->firmware_stamp, vertex->stamp,
                                                    vertex->event, fragment->stamp, false});
    append_stage(&host.queues[FRAGMENT], fragment);
}

void publish(struct queue *queue)
{
    const struct qn_hw_channel_inputs *channel =
        &host.channels[3 * queue->priority + queue->engine];
    uint32_t write = load32(channel->state + 0x20);
    uint64_t record = channel->ring + 0x18 * write;
    store32(queue->state + 0x40, queue->write);
    store64(record + 8, queue->address);
    store32(record + 0x10, queue->engine);
    store32(record + 0x14, queue->write | queue->event << 16 | !queue->announced << 24);
    store32(channel->state + 0x20, (write + 1) % 256);
    queue->announced = true;
}

void ring(const struct queue *queue)
{
    qn_machine_send(host.machine, 0x21,
                    UINT64_C(0x83) << 48 | queue->priority << 2 | queue->engine);
}

void submit(struct queue *queue)
{
    publish(queue);
    ring(queue);
}

void submit_render(void)
{
    publish(&host.queues[FRAGMENT]);
    submit(&host.queues[VERTEX]);
}

struct command run_compute(void)
{
    struct command command = plan_compute(&host.queues[COMPUTE]);
    write_compute(&host.queues[COMPUTE], &command);
    submit(&host.queues[COMPUTE]);
    return command;
}

bool is_done(const struct qn_hw_stage_inputs *stage)
{
    return (int32_t)(load32(stage->notify_stamp) - (uint32_t)stage->stamp) >= 0;
}
