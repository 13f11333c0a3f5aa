/* Fuzzes the parsers of control streams, state records and descriptors.
 *
 * Random bytes would seldom get past a first header, so an input edits a job that works. Its first
 * byte picks the job, and each further eight bytes change one word. The job may fail, but only with
 * a named rule. */
#include <stdlib.h>
#include <string.h>

#include "sim/gpu/rig.h"

#define WATCHDOG_INVOCATIONS 2000
#define INDEX_OFFSET 0xa00000
#define COEFFICIENT_TABLES (0x20000 / 4)

enum choice {
    COMPUTE = 1,
    MULTISAMPLED = 2,
    PARTIAL = 4,
    DEPTH_16 = 8,
};

struct edit {
    uint8_t area, how;
    uint16_t word;
    uint32_t value;
};

static void build_render(struct rig *rig, bool depth_16)
{
    const uint64_t arguments = rig->regions[BIASES].start, stream = rig->regions[STREAM].start;
    rig->job.process_empty_tiles = false;
    use_depth(rig, depth_16, 1);
    use_stencil(rig, 0);
    use_programs(rig, VS, FS_SMOOTH);
    draw_rectangle(rig, -5, 2, 20, 9, (struct vertex){.depth = 0.5f});
    use_programs(rig, VS, FS_DEPTH);
    DRAW(rig, TRIANGLES, {.x_px = 30, .y_px = 30}, {.x_px = 40, .y_px = 31, .depth = -1},
         {.x_px = 33, .y_px = 40});

    use_programs(rig, VS_EXTRA, FS_ADD);
    memcpy(words_of(rig, INDICES), (uint16_t[]){0, 5, 0xffff, 2}, 8);
    memcpy(words_of(rig, BIASES), (uint32_t[]){2, 1, 0, 0}, 16);
    emit_state(rig, POINTS);
    EMIT(rig, 0x40000001, 0xffff, 0x61f30000, INDEX_OFFSET, 4, 1, 0, 1, 1);
    const uint32_t after_link = (uint32_t)(stream - CTX) + 4 * (rig->stream_words + 2);
    EMIT(rig, 0x80000000, after_link);
    emit_state(rig, POINTS);
    EMIT(rig, 0x64040000, arguments >> 32, (uint32_t)arguments, 0xc0000000);
}

static struct qn_gpu_compute_job build_compute(struct rig *rig)
{
    const uint64_t arguments = rig->regions[BIASES].start, stream = rig->regions[STREAM].start;
    const uint32_t launch = rig->launches[CS_TALLY] >> 6;
    const uint32_t high = arguments >> 32, low = (uint32_t)arguments;
    memcpy(words_of(rig, BIASES), (uint32_t[]){2, 3, 1, 4, 1, 1}, 24);
    rig->stream_words = 0;
    EMIT(rig, 0x00880000, 0x01000040, launch, 0x40000001, 70, 1, 1, 64, 1, 1, 0x600fffff,
         0x20000000 | stream >> 32, (uint32_t)stream + 52);
    EMIT(rig, 0x08880000, 0x01000040, launch, 0x40000001, high, low, 4, 1, 1, 0x600fffff);
    EMIT(rig, 0x10880000, 0x01000040, launch, 0x40000001, high, low, 0x600fffff, 0x40000000);
    return (struct qn_gpu_compute_job){stream, stream + 52};
}

/* The size of the render is left alone: a large one is only slow. */
static void apply(struct rig *rig, struct edit edit)
{
    struct qn_gpu_render_job *job = &rig->job;
    const struct {
        void *words;
        size_t count;
    } areas[] = {
        {words_of(rig, STREAM), rig->stream_words + 8},
        {words_of(rig, RECORDS), 4 * RECORD_WORDS},
        {words_of(rig, CODE) + COEFFICIENT_TABLES, 64},
        {words_of(rig, TABLES), 128},
        {words_of(rig, POSITIONS), 32},
        {words_of(rig, EXTRAS), 8},
        {words_of(rig, INDICES), 4},
        {words_of(rig, SCISSORS), 8},
        {words_of(rig, BIASES), 8},
        {job, offsetof(typeof(*job), width_px) / 4},
        {&job->utile_width_px,
         (offsetof(typeof(*job), process_empty_tiles) - offsetof(typeof(*job), utile_width_px)) /
             4},
    };
    const size_t area = edit.area % QN_ARRAY_SIZE(areas);
    uint32_t *word = (uint32_t *)areas[area].words + edit.word % areas[area].count;
    const uint32_t results[] = {edit.value, *word ^ edit.value, *word ^ 1u << edit.value % 32,
                                *word + (uint32_t)(int8_t)edit.value};
    *word = results[edit.how % QN_ARRAY_SIZE(results)];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
    if (!size_B)
        return 0;
    const struct qn_gpu_options options = {.threads = 1,
                                           .force_partial_renders = data[0] & PARTIAL,
                                           .watchdog_invocations = WATCHDOG_INVOCATIONS};
    struct rig *rig = rig_start(data[0] & MULTISAMPLED ? 2 : 1, &options);
    struct qn_gpu_compute_job compute = {0};
    if (data[0] & COMPUTE)
        compute = build_compute(rig);
    else
        build_render(rig, data[0] & DEPTH_16);

    struct edit edit;
    for (size_t at_B = 1; at_B + sizeof(edit) <= size_B; at_B += sizeof(edit)) {
        memcpy(&edit, data + at_B, sizeof(edit));
        apply(rig, edit);
    }

    struct qn_report report = {0};
    bool ran = data[0] & COMPUTE ? qn_gpu_compute(rig->gpu, &rig->space, &compute, &report)
                                 : qn_gpu_render(rig->gpu, &rig->space, &rig->job, NULL, &report);
    rig_stop(NULL);
    if (ran == (report.rule != NULL) || (!ran && size_B <= sizeof(edit))) {
        print_error("the job %s: %s\n", ran ? "ran" : "failed", report.message);
        abort();
    }
    return 0;
}
