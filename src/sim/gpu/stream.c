/* Fetches the blocks of a control stream, with the rules that both kinds of stream share. */
#include "sim/gpu/stream.h"

#include <inttypes.h>
#include <string.h>

const void *qn_read_words(const struct qn_address_space *space, struct qn_mapping *last,
                          uint64_t address, uint64_t size_B, const char *what,
                          struct qn_report *report)
{
    if (address % sizeof(uint32_t)) {
        qn_report_fail(report, "misaligned", "%s at %#" PRIx64 " is not aligned to a word", what,
                       address);
        return NULL;
    }
    const void *bytes = qn_translate_near(space, last, address, size_B, QN_ACCESS_READ);
    if (!bytes)
        qn_report_fail(report, "unmapped", "%s at %#" PRIx64 " (%" PRIu64 " bytes) is not mapped",
                       what, address, size_B);
    return bytes;
}

bool qn_copy_words(const struct qn_address_space *space, struct qn_mapping *last, uint64_t address,
                   void *out, size_t size_B, const char *what, struct qn_report *report)
{
    for (size_t done_B = 0; done_B < size_B; done_B += sizeof(uint32_t)) {
        const void *word =
            qn_read_words(space, last, address + done_B, sizeof(uint32_t), what, report);
        if (!word)
            return false;
        memcpy((uint8_t *)out + done_B, word, sizeof(uint32_t));
    }
    return true;
}

const void *qn_stream_take(struct qn_stream *stream, unsigned size_B)
{
    const void *bytes = qn_read_words(stream->space, &stream->mapping, stream->address, size_B,
                                      "the stream's block", stream->report);
    stream->address += size_B;
    return bytes;
}

bool qn_stream_peek(struct qn_stream *stream, uint32_t *word)
{
    const uint32_t *first = qn_stream_take(stream, sizeof(*word));
    stream->address -= sizeof(*word);
    *word = first ? *first : 0;
    return first;
}

bool qn_stream_expect(struct qn_stream *stream, uint32_t word, const char *what)
{
    const uint32_t *found = qn_stream_take(stream, sizeof(word));
    if (found && *found != word)
        return qn_report_fail(stream->report, "unknown-bits", "the %s must be %#010x, not %#010x",
                              what, word, *found);
    return found;
}

bool qn_stream_end_segment(struct qn_stream *stream)
{
    /* The padding is shorter than a page, so its last byte tells. */
    const uint64_t last = stream->address + QN_HW_STREAM_PAD_B - 1;
    if (qn_translate(stream->space, last, 1, QN_ACCESS_READ))
        return true;
    return qn_report_fail(stream->report, "stream-padding",
                          "the fetcher reads ahead, so %u mapped bytes must follow the segment "
                          "that ends at %#" PRIx64,
                          QN_HW_STREAM_PAD_B, stream->address);
}

bool qn_stream_follow_link(struct qn_stream *stream, uint64_t target)
{
    if (!qn_stream_end_segment(stream))
        return false;
    if (stream->links && target == stream->remembered_target)
        return qn_report_fail(stream->report, "timeout",
                              "the stream never ends: its links return to %#" PRIx64, target);

    stream->links++;
    if ((stream->links & (stream->links - 1)) == 0)
        stream->remembered_target = target;
    stream->address = target;
    return true;
}
