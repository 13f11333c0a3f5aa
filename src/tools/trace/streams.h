/* Walks the blocks of a VDM or CDM stream. */
#pragma once

#include "hw/packets.h"
#include "tools/trace/fields.h"
#include "tools/trace/state.h"

/* GPU memory, from a trace of either level. */
struct qn_gpu_memory {
    /* Gives the number of bytes before the first that is not mapped. */
    size_t (*read)(const struct qn_gpu_memory *memory, uint64_t address, void *bytes,
                   size_t size_B);
    const void *space;
    struct qn_page_store *store;
    uint64_t held_B; /* in pages that are not all zeros */
    /* A short cut to the page at an address, which is false if it is not mapped. May be NULL. */
    bool (*page)(const struct qn_gpu_memory *memory, uint64_t address, qn_page_id *contents);
};

struct qn_gpu_memory qn_gpu_memory_of(const struct qn_trace_state *state,
                                      struct qn_page_store *store);

#define QN_NO_WORK UINT32_MAX

/* The parts of a draw's state. Each stays in force until a block sends it again. */
enum {
    QN_SETTING_RESTART_INDEX,
    QN_SETTING_VERTEX_STATE,
    QN_SETTING_PPP_RECORDS, /* plus the record's number */
    QN_NUM_SETTINGS = QN_SETTING_PPP_RECORDS + QN_HW_PPP_RECORDS,
};

/* The record that holds each; a NULL follows. */
extern const struct qn_hw_record *const qn_setting_records[QN_NUM_SETTINGS + 1];

/* The PPP record that a header starts, or NULL. */
const struct qn_hw_record *qn_ppp_record(uint32_t header);

struct qn_stream_block {
    uint64_t address;
    const struct qn_hw_record *record;
    uint8_t bytes[QN_HW_MAX_RECORD_B];
    uint32_t work;       /* the draw or dispatch that it is part of, or QN_NO_WORK */
    uint32_t sets, uses; /* a bit for each setting */
    bool ends_segment;
};

/* Starts zeroed but for the first three. */
struct qn_stream_walk {
    const struct qn_gpu_memory *memory;
    bool is_compute;
    uint64_t address; /* of the next block */

    struct qn_stream_block block;
    const char *problem; /* why the walk ended at `address` before a terminator, or NULL */

    uint64_t blocks;
    uint32_t works, links;
    uint32_t set_earlier, set_now; /* the settings sent before this block's draw, and in it */
    uint64_t remembered_target;
};

/* Moves `block` on. False at the end. A stream that lies in one page, bound over and over, can be
 * far longer than its trace, so a caller needs a limit of its own. */
bool qn_stream_walk_next(struct qn_stream_walk *walk);
