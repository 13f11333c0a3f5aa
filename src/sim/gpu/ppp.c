/* Fetches and unpacks PPP records. */
#include "hw/platform.h"
#include "sim/alter.h"
#include "sim/gpu/vdm.h"

struct record {
    const uint32_t *words;
    uint32_t length_words;
};

static bool check_length(const struct record *record, unsigned words, struct qn_report *report)
{
    return record->length_words == words ||
           qn_report_fail(report, "record-length",
                          "the record with the header %#010x has %u words, but is sent as %u",
                          record->words[0], words, record->length_words);
}

static bool read_viewports(struct qn_draw_records *records, const struct record *record,
                           struct qn_report *report)
{
    if (!qn_known_bits(qn_hw_ppp_viewports_unpack(&records->viewport_header, record->words),
                       report))
        return false;

    const size_t count = records->viewport_header.count;
    const uint32_t *regions = record->words + QN_HW_PPP_VIEWPORTS_WORDS;
    const uint32_t *control = regions + count * QN_HW_REGION_CLIP_WORDS;
    const uint32_t *viewports = control + QN_HW_VIEWPORT_CONTROL_WORDS;
    bool known =
        check_length(record, viewports + count * QN_HW_VIEWPORT_WORDS - record->words, report) &&
        qn_known_bits(qn_hw_viewport_control_unpack(&records->viewport_control, control), report);

    for (size_t i = 0; known && i < count; i++) {
        const uint32_t *region = regions + i * QN_HW_REGION_CLIP_WORDS;
        const uint32_t *viewport = viewports + i * QN_HW_VIEWPORT_WORDS;
        known = qn_known_bits(qn_hw_region_clip_unpack(&records->regions[i], region), report) &&
                qn_known_bits(qn_hw_viewport_unpack(&records->viewports[i], viewport), report);
    }
    return known;
}

#define READER(name, NAME, member)                                                                 \
    static bool read_##name(struct qn_draw_records *records, const struct record *record,          \
                            struct qn_report *report)                                              \
    {                                                                                              \
        return check_length(record, QN_HW_PPP_##NAME##_WORDS, report) &&                           \
               qn_known_bits(qn_hw_ppp_##name##_unpack(&records->member, record->words), report);  \
    }

READER(varyings, VARYINGS, varyings)
READER(fragment_shader, FRAGMENT_SHADER, shader)
READER(outputs, OUTPUTS, outputs)
READER(depth_stencil, DEPTH_STENCIL, tests)
READER(pass, PASS, pass)
READER(primitive_id, PRIMITIVE_ID, primitive_id)
READER(cull, CULL, cull)
READER(indices, INDICES, indices)

#define KIND(name, NAME)                                                                           \
    {"ppp_" #name, qn_hw_ppp_##name##_matches, read_##name, QN_HW_PPP_PLACE_##NAME}

static const struct {
    const char *name;
    bool (*matches)(uint32_t header);
    typeof(read_viewports) *read;
    uint32_t place_B;
} kinds[QN_HW_PPP_RECORDS] = {
    KIND(varyings, VARYINGS),
    KIND(fragment_shader, FRAGMENT_SHADER),
    KIND(outputs, OUTPUTS),
    KIND(depth_stencil, DEPTH_STENCIL),
    KIND(pass, PASS),
    KIND(viewports, VIEWPORTS),
    KIND(primitive_id, PRIMITIVE_ID),
    KIND(cull, CULL),
    KIND(indices, INDICES),
};

static const uint32_t *fetch(struct qn_vdm *vdm, uint32_t offset, uint32_t length_words)
{
    return qn_read_words(vdm->stream.space, &vdm->records, QN_HW_CONTEXT_BASE + offset,
                         QN_MAX(length_words, 1) * sizeof(uint32_t), "the PPP record",
                         vdm->stream.report);
}

bool qn_read_ppp_update(struct qn_vdm *vdm)
{
    struct qn_stream *stream = &vdm->stream;
    struct qn_hw_vdm_ppp_update update;
    const void *bytes;
    if (!QN_STREAM_UNPACK(stream, bytes, vdm_ppp_update, QN_HW_VDM_PPP_UPDATE_SIZE_B, &update))
        return false;

    struct record record = {fetch(vdm, update.record_offset, update.length_words),
                            update.length_words};
    if (!record.words)
        return false;

#pragma GCC unroll 9
    for (unsigned i = 0; i < QN_HW_PPP_RECORDS; i++) {
        if (kinds[i].matches(record.words[0])) {
            vdm->records_sent |= 1u << i;
            const uint32_t skew_B =
                (update.record_offset - kinds[i].place_B) % QN_HW_PPP_GROUP_ALIGN_B;
            if (skew_B && qn_altered(QN_ALTER_RECORD_PLACEMENT))
                record.words = fetch(vdm, update.record_offset - skew_B, update.length_words);
            return record.words && kinds[i].read(&vdm->state, &record, stream->report);
        }
    }
    return qn_report_fail(stream->report, "unknown-bits", "no PPP record has the header %#010x",
                          record.words[0]);
}

bool qn_check_ppp_complete(const struct qn_vdm *vdm)
{
    const unsigned missing = (unsigned)__builtin_ctz(~vdm->records_sent);
    return missing == QN_HW_PPP_RECORDS ||
           qn_report_fail(vdm->stream.report, "draw-sequence", "the stream has not sent %s",
                          kinds[missing].name);
}
