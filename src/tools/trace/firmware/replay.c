/* Plays the kernel's part from a trace: its stores to memory, its registers and its doorbells. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "driver/device/kernel.h"
#include "kernel/shim/shim.h"
#include "tools/trace/firmware/firmware.h"

struct firmware_player {
    const struct qn_seam *seam;
    struct qn_seam_machine *machine; /* NULL before the power is on */
    bool has_crashed;
    uint8_t *bytes;
    uint64_t size_B;
    struct qn_physical_memory memory;
    struct qn_reason *why;
};

static bool is_well_formed(const struct qn_trace_step *step)
{
    const size_t count = qn_firmware_access_count(step);
    for (size_t i = 0; i < count; i++) {
        const uint32_t kind = qn_firmware_access(step, i).kind;
        if (kind < QN_SEAM_POWER_ON || kind > QN_SEAM_TURN ||
            (kind == QN_SEAM_TURN) != (i == count - 1))
            return false;
    }
    return count && step->request_size_B % sizeof(struct qn_seam_access) == 0;
}

static uint64_t memory_in_use_B(const struct qn_trace_step *step)
{
    return qn_firmware_access(step, qn_firmware_access_count(step) - 1).address;
}

static bool measure_memory(const struct qn_trace *trace, uint64_t *size_B, struct qn_reason *why)
{
    *size_B = QN_SEAM_LEAST_MEMORY_B;
    QN_EACH(step, &trace->steps) {
        if (!is_well_formed(step))
            return qn_trace_fail(why, "step %td is not a list of accesses that ends with a turn",
                                 step - trace->steps.items);
        *size_B = QN_MAX(*size_B, memory_in_use_B(step));
    }
    return *size_B <= QN_FIRMWARE_MAX_MEMORY_B ||
           qn_trace_fail(why, "its memory is beyond the limit of %" PRIu64 " GiB",
                         QN_FIRMWARE_MAX_MEMORY_B >> 30);
}

static uint8_t *find_memory(void *owner, uint64_t physical, uint64_t *size_B)
{
    const struct firmware_player *player = owner;
    const uint64_t offset_B = physical - QN_SEAM_MEMORY_BASE;
    *size_B = player->size_B - offset_B;
    return offset_B < player->size_B ? player->bytes + offset_B : NULL;
}

/* Loads of a whole host vector at the last bytes may reach the page that follows. */
static bool map_memory(struct firmware_player *player)
{
    void *bytes = mmap(NULL, player->size_B + QN_PAGE_B, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return qn_trace_fail(player->why, "cannot reserve its %" PRIu64 " MiB of memory",
                             player->size_B >> 20);
    madvise(bytes, player->size_B, MADV_NOHUGEPAGE);
    player->bytes = bytes;
    player->memory.find = find_memory;
    player->memory.owner = player;
    return true;
}

static bool write_pages(struct firmware_player *player, const struct qn_trace_pages *pages)
{
    QN_EACH(page, pages) {
        if (page->buffer != QN_TRACE_PHYSICAL || page->index >= player->size_B / QN_PAGE_B)
            return qn_trace_fail(player->why, "a page lies outside physical memory");
        qn_page_store_read(player->memory.store, page->contents,
                           player->bytes + page->index * QN_PAGE_B);
        player->memory.size_B = QN_MAX(player->memory.size_B, (page->index + 1) * QN_PAGE_B);
    }
    qn_trace_pages_apply(&player->memory.known.pages, pages);
    return true;
}

static void cut_power(struct firmware_player *player)
{
    if (player->machine)
        player->seam->destroy(player->machine);
    player->machine = NULL;
    player->has_crashed = false;
}

static bool make_accesses(struct firmware_player *player, const struct qn_trace_step *step,
                          struct qn_seam_outcome *outcome)
{
    for (size_t i = 0; i < qn_firmware_access_count(step); i++) {
        const struct qn_seam_access access = qn_firmware_access(step, i);
        if (access.kind == QN_SEAM_POWER_ON) {
            cut_power(player);
            if (!(player->machine = player->seam->create(player->bytes, player->size_B)))
                return qn_trace_fail(player->why, "out of memory");
        } else if (player->machine) {
            player->seam->access(player->machine, &access, outcome);
        }
    }
    return true;
}

static bool play(struct firmware_player *player, struct qn_trace_step *step)
{
    struct qn_seam_outcome outcome = {0};
    qn_trace_step_forget_result(step);
    player->memory.size_B = QN_MAX(player->memory.size_B, memory_in_use_B(step));
    if (!write_pages(player, &step->inputs) || !make_accesses(player, step, &outcome))
        return false;

    /* Firmware that is not running changes nothing. */
    if (player->machine && !player->has_crashed)
        qn_firmware_end_step(step, &outcome, &player->memory);
    else
        step->outcome = QN_TRACE_DONE;
    player->has_crashed |= outcome.crashed;
    return qn_page_store_is_sound(player->memory.store, player->why);
}

static bool play_all(struct firmware_player *player, struct qn_trace *result,
                     const struct qn_replay_options *options)
{
    struct qn_trace_state recorded = {0}, *known = &player->memory.known;
    bool ok = true, goes_on = true;
    size_t done = 0;

    for (; ok && goes_on && done < result->steps.count; done++) {
        struct qn_trace_step *step = &result->steps.items[done];
        if (options->follows_recording) {
            qn_trace_state_enter(&recorded, step);
            qn_trace_step_lead(step, known, &recorded);
            qn_trace_state_leave(&recorded, step);
        }
        ok = play(player, step);
        goes_on =
            ok && (!options->step_done || options->step_done(options->data, done, step, known));
    }
    while (result->steps.count > done)
        qn_trace_step_release(&result->steps.items[--result->steps.count]);
    qn_trace_state_release(&recorded);
    return ok;
}

struct qn_trace *qn_firmware_replay(const struct qn_trace *trace,
                                    const struct qn_replay_options *options, struct qn_reason *why)
{
    const struct qn_shim *shim = qn_shim_load(secure_getenv("QUINCE_SIM_LIBRARY"), why);
    struct firmware_player player = {.memory.store = trace->store, .why = why};
    if (!shim || !measure_memory(trace, &player.size_B, why) || !map_memory(&player))
        return NULL;
    player.seam = shim->seam;

    struct qn_trace *result = qn_trace_clone(trace);
    if (!play_all(&player, result, options ? options : &(struct qn_replay_options){0})) {
        qn_trace_destroy(result);
        result = NULL;
    }
    cut_power(&player);
    munmap(player.bytes, player.size_B + QN_PAGE_B);
    qn_trace_state_release(&player.memory.known);
    return result;
}
