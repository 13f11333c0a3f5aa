/* The layout of a trace's file, as docs/trace-format.md describes it. Numbers are little-endian. */
#pragma once

#include <zlib.h>

#include "tools/trace/file.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the structures are written as they are");

/* As in PNG, a transfer that changes line ends or drops the high bit spoils it. */
#define QN_TRACE_MAGIC "\211QNT\r\n\032\n"

#define QN_TRACE_MAX_STEPS (1u << 20)
#define QN_TRACE_MAX_PAGES (1u << 23)
#define QN_TRACE_MAX_RECORD_B (64u << 20) /* stored or unpacked */
#define QN_TRACE_MAX_STEPS_B (512u << 20) /* all steps and results, unpacked */
#define QN_TRACE_MAX_REQUEST_B (1u << 20)
#define QN_TRACE_MAX_REPORT_B 1024u
#define QN_TRACE_MAX_BUFFER_B (UINT64_C(64) << 30)

struct qn_file_start {
    char magic[sizeof(QN_TRACE_MAGIC) - 1];
    uint32_t version;
};

enum qn_record_type {
    QN_RECORD_HEADER = 1,
    QN_RECORD_PAGE,
    QN_RECORD_STEP,
    QN_RECORD_RESULT,
    QN_RECORD_END,
};

struct qn_record_frame {
    uint32_t type, size_B, checksum;
};

static inline uint32_t qn_record_checksum(const struct qn_record_frame *frame, const void *payload)
{
    uLong sum = crc32(0, (const Bytef *)frame, offsetof(struct qn_record_frame, checksum));
    return frame->size_B ? crc32(sum, payload, frame->size_B) : sum;
}

struct qn_header_record {
    uint32_t level;
    uint32_t is_recording; /* the file may end anywhere */
    char device[64];
};

/* Followed by the four things that it counts. */
struct qn_step_record {
    uint64_t usc_base, kernel_start, kernel_end;
    uint32_t frame, unbound_count, bound_count, input_count, request_size_B, reserved;
};

/* Followed by the two things that it counts. */
struct qn_result_record {
    uint32_t outcome, output_count, report_size_B;
};

_Static_assert(sizeof(struct qn_trace_page) == 12 && sizeof(struct qn_trace_binding) == 32,
               "files hold these as they are");
