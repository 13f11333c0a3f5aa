/* Replays one submission with a bit flipped, and compares what it leaves in memory. */
#include "tools/trace/probe.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/trace/replay.h"

#define PAGE_WORDS (QN_PAGE_B / sizeof(uint32_t))

const char *qn_effect_name(enum qn_effect effect)
{
    static const char *const names[] = {"none", "changed", "fault", "hang"};
    return names[effect];
}

static bool is_repeatable(struct qn_probe *probe, struct qn_reason *why)
{
    const struct qn_trace_step *first = probe->alone->steps.items;
    if (first->outcome != QN_TRACE_DONE)
        return qn_trace_fail(why, "it fails with no bit flipped: %s",
                             first->report ? first->report : "the device does not say why");

    struct qn_trace *again = qn_trace_replay(probe->alone, probe->device, NULL, why);
    const bool is_same = again && (qn_trace_same_result(first, again->steps.items) ||
                                   qn_trace_fail(why, "its output differs from run to run"));
    qn_trace_destroy(again);
    return is_same;
}

bool qn_probe_start(struct qn_probe *probe, const struct qn_trace *trace, size_t step,
                    struct qn_device *device, struct qn_reason *why)
{
    struct qn_trace *part = qn_trace_extract(trace, step, 1);
    *probe = (struct qn_probe){device, .alone = qn_trace_replay(part, device, NULL, why)};
    qn_trace_destroy(part);
    if (!probe->alone || !is_repeatable(probe, why))
        return false;
    probe->start = qn_trace_state_at(probe->alone, 0);
    probe->end = qn_trace_state_after(probe->alone);
    return true;
}

void qn_probe_finish(struct qn_probe *probe)
{
    qn_trace_destroy(probe->alone);
    qn_trace_state_release(&probe->start);
    qn_trace_state_release(&probe->end);
}

/* One bit of memory. */
struct flip {
    struct qn_trace_page page;
    size_t word;
    uint32_t mask;
};

/* The flipped bit itself is no effect. */
static void compare_page(const struct qn_probe *probe, const struct qn_trace_page *page,
                         const struct flip *flip, struct qn_bit_effect *out)
{
    struct qn_page_store *store = probe->alone->store;
    const uint64_t address = qn_trace_state_address(&probe->end, page);
    uint32_t before[PAGE_WORDS], after[PAGE_WORDS];
    qn_page_store_read(store, qn_trace_pages_find(&probe->end.pages, page->buffer, page->index),
                       before);
    qn_page_store_read(store, page->contents, after);
    if (qn_trace_page_key(page) == qn_trace_page_key(&flip->page) &&
        (before[flip->word] ^ after[flip->word]) == flip->mask)
        after[flip->word] = before[flip->word];

    for (size_t i = 0; i < PAGE_WORDS; i++) {
        if (before[i] != after[i] && out->changed_words++ < QN_PROBE_SHOWN_WORDS)
            out->first_words[out->changed_words - 1] =
                (struct qn_changed_word){address + i * sizeof(*before), before[i], after[i]};
    }
}

/* The simulator names its rule, and a kernel gives an error number. */
static bool is_hang(const char *report)
{
    return report && (strncmp(report, "timeout:", strlen("timeout:")) == 0 ||
                      strstr(report, strerror(ETIMEDOUT)));
}

static void judge(const struct qn_probe *probe, const struct qn_trace *ran, const struct flip *flip,
                  struct qn_bit_effect *out)
{
    const struct qn_trace_step *step = ran->steps.items;
    out->report = step->report ? qn_trace_format("%s", step->report) : NULL;
    if (step->outcome != QN_TRACE_DONE) {
        out->effect = is_hang(step->report) ? QN_EFFECT_HANG : QN_EFFECT_FAULT;
        return;
    }

    struct qn_trace_state end = qn_trace_state_after(ran);
    struct qn_trace_pages changes = qn_trace_pages_changed(&probe->end.pages, &end.pages);
    QN_EACH(page, &changes)
        compare_page(probe, page, flip, out);
    out->effect = out->changed_words ? QN_EFFECT_CHANGED : QN_EFFECT_NONE;
    free(changes.items);
    qn_trace_state_release(&end);
}

bool qn_probe_flip(struct qn_probe *probe, uint64_t address, unsigned bit,
                   struct qn_bit_effect *out, struct qn_reason *why)
{
    struct qn_page_store *store = probe->alone->store;
    const uint32_t pages = qn_page_store_count(store);
    address += bit / 8;
    struct flip flip = {.word = address % QN_PAGE_B / sizeof(uint32_t),
                        .mask = 1u << (address % sizeof(uint32_t) * 8 + bit % 8)};
    *out = (struct qn_bit_effect){0};
    if (!qn_trace_state_page(&probe->start, address, &flip.page))
        return qn_trace_fail(why, "nothing is mapped at %#" PRIx64, address);

    const uint8_t byte =
        qn_page_store_view(store, flip.page.contents)[address % QN_PAGE_B] ^ 1u << bit % 8;
    struct qn_trace *flipped = qn_trace_clone(probe->alone);
    qn_trace_patch(flipped, 0, address, &byte, sizeof(byte));
    struct qn_trace *ran = qn_trace_replay(flipped, probe->device, NULL, why);
    const bool has_run = ran != NULL;
    if (has_run)
        judge(probe, ran, &flip, out);

    qn_trace_destroy(ran);
    qn_trace_destroy(flipped);
    qn_page_store_truncate(store, pages);
    return has_run;
}
