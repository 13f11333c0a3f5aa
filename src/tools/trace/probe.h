/* Asks a device what each bit of an instruction or a record does, by flipping it in a trace. */
#pragma once

#include "tools/trace/state.h"

enum qn_effect {
    QN_EFFECT_NONE,
    QN_EFFECT_CHANGED, /* the output */
    QN_EFFECT_FAULT,
    QN_EFFECT_HANG,
    QN_EFFECT_COUNT,
};

const char *qn_effect_name(enum qn_effect effect);

#define QN_PROBE_SHOWN_WORDS 8

struct qn_bit_effect {
    enum qn_effect effect;
    char *report; /* the device's, or NULL; for the caller to free */

    uint64_t changed_words;
    struct qn_changed_word {
        uint64_t address;
        uint32_t before, after;
    } first_words[QN_PROBE_SHOWN_WORDS];
};

struct qn_probe {
    struct qn_device *device;
    struct qn_trace *alone;      /* the one submission, as the device runs it unchanged */
    struct qn_trace_state start; /* memory before it */
    struct qn_trace_state end;
};

/* Runs a submission of a UAPI trace as it is. That must succeed, and twice in the same way. */
bool qn_probe_start(struct qn_probe *probe, const struct qn_trace *trace, size_t step,
                    struct qn_device *device, struct qn_reason *why);
/* `bit` counts from the lowest of the byte at `address`. False if the device is of no more use. */
bool qn_probe_flip(struct qn_probe *probe, uint64_t address, unsigned bit,
                   struct qn_bit_effect *out, struct qn_reason *why);
void qn_probe_finish(struct qn_probe *probe);
