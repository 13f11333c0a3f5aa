/* Writes traces, each page just before the first record that names it. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "base/replace.h"
#include "tools/trace/format.h"

#define FLUSH_AT_B (1u << 20)

struct bytes QN_LIST_OF(uint8_t);

struct written_page {
    uint32_t number; /* 0 until it is written */
    uint64_t offset_B;
};

struct qn_trace_writer {
    int fd; /* -1 only counts the bytes */
    struct qn_page_store *store;
    struct QN_LIST_OF(struct written_page) pages; /* by id */
    uint32_t page_count, step_count, drained;
    uint64_t size_B, steps_B;
    struct bytes pending;
    struct qn_reason error;
};

static void put(struct bytes *out, const void *bytes, size_t size_B)
{
    out->items = qn_trace_grow(out->items, &out->capacity, out->count + size_B, 1);
    if (size_B)
        memcpy(out->items + out->count, bytes, size_B);
    out->count += size_B;
}

static void flush(struct qn_trace_writer *writer)
{
    if (writer->fd >= 0 && !writer->error.text[0] &&
        !qn_write_all(writer->fd, writer->pending.items, writer->pending.count))
        qn_trace_fail(&writer->error, "%s", strerror(errno));
    writer->size_B += writer->pending.count;
    writer->pending.count = 0;
}

static bool finish(struct qn_trace_writer *writer, struct qn_reason *why)
{
    if (!qn_page_store_is_sound(writer->store, why))
        return false;
    flush(writer);
    return !writer->error.text[0] || qn_trace_fail(why, "%s", writer->error.text);
}

static void put_record(struct qn_trace_writer *writer, enum qn_record_type type,
                       const void *payload, size_t size_B)
{
    struct qn_record_frame frame = {.type = type, .size_B = size_B};
    frame.checksum = qn_record_checksum(&frame, payload);
    put(&writer->pending, &frame, sizeof(frame));
    put(&writer->pending, payload, size_B);
    if (writer->pending.count >= FLUSH_AT_B)
        flush(writer);
}

/* Takes the contents over. Nothing is written that the reader would refuse. */
static void put_packed(struct qn_trace_writer *writer, enum qn_record_type type,
                       struct bytes *plain)
{
    size_t room_B = ZSTD_compressBound(plain->count);
    uint8_t *packed = qn_trace_alloc(room_B, 1);
    size_t size_B = ZSTD_compress(packed, room_B, plain->items, plain->count, 1);

    writer->steps_B += plain->count;
    if (ZSTD_isError(size_B))
        qn_trace_fail(&writer->error, "%s", ZSTD_getErrorName(size_B));
    else if (room_B > QN_TRACE_MAX_RECORD_B || writer->steps_B > QN_TRACE_MAX_STEPS_B ||
             writer->step_count > QN_TRACE_MAX_STEPS || writer->page_count > QN_TRACE_MAX_PAGES)
        qn_trace_fail(&writer->error, "the trace has reached the limits of its format");
    else
        put_record(writer, type, packed, size_B);
    free(packed);
    free(plain->items);
}

static uint32_t page_number(struct qn_trace_writer *writer, qn_page_id id)
{
    while (writer->pages.count <= id)
        QN_APPEND(&writer->pages, (struct written_page){0});
    struct written_page *page = &writer->pages.items[id];
    if (id == QN_ZERO_PAGE || page->number)
        return page->number;

    page->offset_B = writer->size_B + writer->pending.count + sizeof(struct qn_record_frame);
    uint8_t packed[QN_PACKED_PAGE_LIMIT_B];
    size_t size_B = qn_page_store_packed_size_B(writer->store, id);
    if (writer->fd < 0)
        writer->size_B += sizeof(struct qn_record_frame) + size_B;
    else if (qn_page_store_read_packed(writer->store, id, packed))
        put_record(writer, QN_RECORD_PAGE, packed, size_B);
    return page->number = ++writer->page_count;
}

static void put_pages(struct qn_trace_writer *writer, struct bytes *out,
                      const struct qn_trace_pages *pages)
{
    QN_EACH(page, pages) {
        const struct qn_trace_page stored = {page->buffer, page->index,
                                             page_number(writer, page->contents)};
        put(out, &stored, sizeof(stored));
    }
}

static void put_step(struct qn_trace_writer *writer, const struct qn_trace_step *step)
{
    const struct qn_step_record record = {
        .usc_base = step->usc_base,
        .kernel_start = step->kernel_start,
        .kernel_end = step->kernel_end,
        .frame = step->frame,
        .unbound_count = step->unbound.count,
        .bound_count = step->bound.count,
        .input_count = step->inputs.count,
        .request_size_B = step->request_size_B,
    };
    struct bytes plain = {0};
    if (step->request_size_B > QN_TRACE_MAX_REQUEST_B)
        qn_trace_fail(&writer->error, "a request has more than %u bytes", QN_TRACE_MAX_REQUEST_B);
    put(&plain, &record, sizeof(record));
    put(&plain, step->unbound.items, step->unbound.count * sizeof(*step->unbound.items));
    put(&plain, step->bound.items, step->bound.count * sizeof(*step->bound.items));
    put_pages(writer, &plain, &step->inputs);
    put(&plain, step->request, step->request_size_B);
    writer->step_count++;
    put_packed(writer, QN_RECORD_STEP, &plain);
}

static void put_result(struct qn_trace_writer *writer, const struct qn_trace_step *step)
{
    const struct qn_result_record record = {
        .outcome = step->outcome,
        .output_count = step->outputs.count,
        .report_size_B = step->report ? strnlen(step->report, QN_TRACE_MAX_REPORT_B) : 0,
    };
    struct bytes plain = {0};
    if (step->outcome == QN_TRACE_UNKNOWN)
        return;
    put(&plain, &record, sizeof(record));
    put_pages(writer, &plain, &step->outputs);
    put(&plain, step->report, record.report_size_B);
    put_packed(writer, QN_RECORD_RESULT, &plain);
}

static void start(struct qn_trace_writer *writer, int fd, const struct qn_trace *trace,
                  bool is_recording)
{
    struct qn_file_start file = {.version = QN_TRACE_VERSION};
    struct qn_header_record header = {.level = trace->level, .is_recording = is_recording};
    memcpy(file.magic, QN_TRACE_MAGIC, sizeof(file.magic));
    memcpy(header.device, trace->device, strnlen(trace->device, sizeof(header.device)));

    *writer = (struct qn_trace_writer){.fd = fd, .store = qn_page_store_ref(trace->store)};
    put(&writer->pending, &file, sizeof(file));
    put_record(writer, QN_RECORD_HEADER, &header, sizeof(header));
}

static void release(struct qn_trace_writer *writer)
{
    qn_page_store_unref(writer->store);
    free(writer->pages.items);
    free(writer->pending.items);
}

/* ---- Recording ---- */

struct qn_trace_writer *qn_trace_writer_create(int fd, const struct qn_trace *trace)
{
    struct qn_trace_writer *writer = qn_trace_alloc(1, sizeof(*writer));
    start(writer, fd, trace, true);
    flush(writer);
    return writer;
}

bool qn_trace_write_step(struct qn_trace_writer *writer, const struct qn_trace_step *step,
                         struct qn_reason *why)
{
    put_step(writer, step);
    return finish(writer, why);
}

bool qn_trace_write_result(struct qn_trace_writer *writer, const struct qn_trace_step *step,
                           struct qn_reason *why)
{
    put_result(writer, step);
    return finish(writer, why);
}

bool qn_trace_writer_drain_store(struct qn_trace_writer *writer, struct qn_reason *why)
{
    const uint32_t count = qn_page_store_count(writer->store);
    for (qn_page_id id = writer->drained + 1; id <= count; id++)
        page_number(writer, id);
    if (!finish(writer, why))
        return false;

    while (writer->drained < count) {
        const qn_page_id id = ++writer->drained;
        qn_page_store_move(writer->store, id, writer->fd, writer->pages.items[id].offset_B);
    }
    qn_page_store_empty_scratch(writer->store);
    return true;
}

void qn_trace_writer_destroy(struct qn_trace_writer *writer)
{
    close(writer->fd);
    release(writer);
    free(writer);
}

/* ---- Whole traces ---- */

static bool write_whole(const struct qn_trace *trace, int fd, uint64_t *size_B,
                        struct qn_reason *why)
{
    struct qn_trace_writer writer;
    start(&writer, fd, trace, false);
    QN_EACH(step, &trace->steps) {
        put_step(&writer, step);
        put_result(&writer, step);
    }
    put_record(&writer, QN_RECORD_END, NULL, 0);
    bool written = finish(&writer, why);
    *size_B = writer.size_B;
    release(&writer);
    return written;
}

uint64_t qn_trace_saved_size_B(const struct qn_trace *trace)
{
    struct qn_reason ignored;
    uint64_t size_B;
    write_whole(trace, -1, &size_B, &ignored);
    return size_B;
}

struct saving {
    const struct qn_trace *trace;
    struct qn_reason cause;
};

static bool fill_file(int fd, void *data)
{
    struct saving *saving = data;
    uint64_t size_B;
    return write_whole(saving->trace, fd, &size_B, &saving->cause);
}

bool qn_trace_save(const struct qn_trace *trace, const char *path, struct qn_reason *why)
{
    struct saving saving = {.trace = trace};
    bool is_stdout = strcmp(path, "-") == 0;
    if (is_stdout ? fill_file(STDOUT_FILENO, &saving) : qn_replace_file(path, fill_file, &saving))
        return true;
    return qn_trace_fail(why, "cannot write %s: %s", is_stdout ? "to standard output" : path,
                         saving.cause.text[0] ? saving.cause.text : strerror(errno));
}
