/* Fetches and unpacks the nine PPP records of a draw. */
#include "hw/platform.h"
#include "sim/gpu/vdm.h"

struct record {
    const uint32_t *words;
    uint32_t length_words;
};

/* Takes the next update, which must point at a record that `matches`. */
static bool fetch(struct qn_vdm *vdm, bool (*matches)(uint32_t), const char *name,
                  struct record *out)
{
    struct qn_stream *stream = &vdm->stream;
    const uint32_t *block = qn_stream_take(stream, QN_HW_VDM_PPP_UPDATE_SIZE_B);
    struct qn_hw_vdm_ppp_update update;
    if (!block)
        return false;
    if (qn_block_type(block[0]) != QN_HW_VDM_BLOCK_PPP_UPDATE)
        return qn_report_fail(stream->report, "draw-sequence",
                              "%#010x stands where %s must be sent", block[0], name);
    if (!qn_known_bits(qn_hw_vdm_ppp_update_unpack(&update, block), stream->report))
        return false;

    out->length_words = update.length_words;
    out->words =
        qn_read_words(stream->space, &vdm->records, QN_HW_CONTEXT_BASE + update.record_offset,
                      QN_MAX(update.length_words, 1) * sizeof(uint32_t), name, stream->report);
    return out->words && (matches(out->words[0]) ||
                          qn_report_fail(stream->report, "draw-sequence",
                                         "a record with the header %#010x is sent in place of %s",
                                         out->words[0], name));
}

static bool check_length(const struct record *record, unsigned words, struct qn_report *report)
{
    return record->length_words == words ||
           qn_report_fail(report, "record-length",
                          "the record with the header %#010x has %u words, but is sent as %u",
                          record->words[0], words, record->length_words);
}

#define READ_RECORD(name, words_in_all, out)                                                       \
    (fetch(vdm, qn_hw_##name##_matches, #name, &record) &&                                         \
     check_length(&record, words_in_all, report) &&                                                \
     qn_known_bits(qn_hw_##name##_unpack(out, record.words), report))

static bool read_viewports(struct qn_vdm *vdm, struct qn_draw_records *records)
{
    struct qn_report *report = vdm->stream.report;
    struct record record = {0};
    if (!fetch(vdm, qn_hw_ppp_viewports_matches, "ppp_viewports", &record) ||
        !qn_known_bits(qn_hw_ppp_viewports_unpack(&records->viewport_header, record.words), report))
        return false;

    const size_t count = records->viewport_header.count;
    const uint32_t *regions = record.words + QN_HW_PPP_VIEWPORTS_WORDS;
    const uint32_t *control = regions + count * QN_HW_REGION_CLIP_WORDS;
    const uint32_t *viewports = control + QN_HW_VIEWPORT_CONTROL_WORDS;
    bool known =
        check_length(&record, viewports + count * QN_HW_VIEWPORT_WORDS - record.words, report) &&
        qn_known_bits(qn_hw_viewport_control_unpack(&records->viewport_control, control), report);

    for (size_t i = 0; known && i < count; i++) {
        const uint32_t *region = regions + i * QN_HW_REGION_CLIP_WORDS;
        const uint32_t *viewport = viewports + i * QN_HW_VIEWPORT_WORDS;
        known = qn_known_bits(qn_hw_region_clip_unpack(&records->regions[i], region), report) &&
                qn_known_bits(qn_hw_viewport_unpack(&records->viewports[i], viewport), report);
    }
    return known;
}

bool qn_read_ppp_records(struct qn_vdm *vdm, struct qn_draw_records *records)
{
    struct qn_report *report = vdm->stream.report;
    struct record record = {0};
    return READ_RECORD(ppp_varyings, QN_HW_PPP_VARYINGS_WORDS, &records->varyings) &&
           READ_RECORD(ppp_fragment_shader, QN_HW_PPP_FRAGMENT_SHADER_WORDS, &records->shader) &&
           READ_RECORD(ppp_outputs, QN_HW_PPP_OUTPUTS_WORDS, &records->outputs) &&
           READ_RECORD(ppp_depth_stencil, QN_HW_PPP_DEPTH_STENCIL_WORDS, &records->tests) &&
           READ_RECORD(ppp_pass, QN_HW_PPP_PASS_WORDS, &records->pass) &&
           read_viewports(vdm, records) &&
           READ_RECORD(ppp_primitive_id, QN_HW_PPP_PRIMITIVE_ID_WORDS, &records->primitive_id) &&
           READ_RECORD(ppp_cull, QN_HW_PPP_CULL_WORDS, &records->cull) &&
           READ_RECORD(ppp_indices, QN_HW_PPP_INDICES_WORDS, &records->indices);
}
