/* Reads a VDM or CDM control stream, and other records in GPU memory. */
#pragma once

#include "hw/packets.h"
#include "sim/memory.h"
#include "sim/report.h"

struct qn_stream {
    const struct qn_address_space *space;
    struct qn_report *report;
    uint64_t address; /* of the next block */
    struct qn_mapping mapping;

    /* Links that go round in a circle are found by Brent's method. */
    uint64_t remembered_target, links;
};

/* The bytes of `what`, or NULL after a report if they are unaligned or not mapped. `last` is as for
 * qn_translate_near. */
const void *qn_read_words(const struct qn_address_space *space, struct qn_mapping *last,
                          uint64_t address, uint64_t size_B, const char *what,
                          struct qn_report *report);

/* The same for what an application supplies, which may cross from one page of a sparse buffer to
 * another: it is copied. */
bool qn_copy_words(const struct qn_address_space *space, struct qn_mapping *last, uint64_t address,
                   void *out, size_t size_B, const char *what, struct qn_report *report);

/* Turns an unpacker's verdict into a report. */
static inline bool qn_known_bits(const char *verdict, struct qn_report *report)
{
    return !verdict || qn_report_fail(report, "unknown-bits", "%s", verdict);
}

/* The first word of the next block, which stays the next. */
bool qn_stream_peek(struct qn_stream *stream, uint32_t *word);

static inline unsigned qn_block_type(uint32_t first_word)
{
    return first_word >> QN_HW_STREAM_BLOCK_TYPE_SHIFT;
}

/* The next block's bytes, or NULL after a report. */
const void *qn_stream_take(struct qn_stream *stream, unsigned size_B);

/* Takes the next block as a record of hw/packets. `bytes` is a variable for the macro's own use. */
#define QN_STREAM_UNPACK(stream, bytes, record, size_B, out)                                       \
    (((bytes) = qn_stream_take(stream, size_B)) &&                                                 \
     qn_known_bits(qn_hw_##record##_unpack(out, bytes), (stream)->report))

/* Takes a block that is one fixed word. */
bool qn_stream_expect(struct qn_stream *stream, uint32_t word, const char *what);

/* Both follow the last block of a segment. */
bool qn_stream_end_segment(struct qn_stream *stream);
bool qn_stream_follow_link(struct qn_stream *stream, uint64_t target);
