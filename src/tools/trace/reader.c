/* Reads a trace's file, and refuses all that the rest of the library could trip over. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "tools/trace/format.h"
#include "tools/trace/state.h"

struct reader {
    FILE *file;
    int page_file; /* where pages can be read again, or QN_NO_FILE */
    const char *name;
    struct qn_reason *why;

    uint64_t record_at_B, at_B;
    struct qn_record_frame frame;
    struct QN_LIST_OF(uint8_t) payload;

    struct qn_trace *trace;
    bool is_recording;
    struct QN_LIST_OF(qn_page_id) ids; /* of the file's pages, from number 0 */
    struct qn_trace_bindings bindings;
    uint64_t steps_B;
};

static bool corrupt(const struct reader *reader, const char *what)
{
    return qn_trace_fail(reader->why, "%s is corrupt: the record at byte %" PRIu64 " %s",
                         reader->name, reader->record_at_B, what);
}

static bool too_large(const struct reader *reader, const char *what, uint64_t limit)
{
    return qn_trace_fail(reader->why,
                         "%s is too large or corrupt: at byte %" PRIu64
                         " it passes the limit of %" PRIu64 " %s",
                         reader->name, reader->record_at_B, limit, what);
}

/* Files are passed around, and their text goes to terminals. */
static void make_printable(char *text)
{
    for (; *text; text++)
        *text = (char)(*text < ' ' || *text > '~' ? '?' : *text);
}

/* ---- The contents of steps and results ---- */

struct cursor {
    const uint8_t *next;
    size_t left_B;
    bool is_short;
};

static void take_into(struct cursor *cursor, void *out, size_t size_B)
{
    cursor->is_short |= size_B > cursor->left_B;
    if (cursor->is_short)
        return;
    memcpy(out, cursor->next, size_B);
    cursor->next += size_B;
    cursor->left_B -= size_B;
}

/* Gives a copy with a NUL after it, which is empty if the record is too short. */
static void *take(struct cursor *cursor, uint64_t size_B)
{
    void *copy = qn_trace_alloc(size_B <= cursor->left_B ? size_B + 1 : 1, 1);
    take_into(cursor, copy, size_B);
    return copy;
}

#define TAKE_LIST(cursor, list, wanted)                                                            \
    ((list)->items = take(cursor, (uint64_t)(wanted) * sizeof(*(list)->items)),                    \
     (list)->count = (list)->capacity = (cursor)->is_short ? 0 : (wanted))

static bool is_used_up(const struct reader *reader, const struct cursor *cursor)
{
    return (!cursor->is_short && !cursor->left_B) ||
           corrupt(reader, "does not have the size that its counts give");
}

static bool resolve_pages(const struct reader *reader, struct qn_trace_pages *pages)
{
    QN_EACH(page, pages) {
        if (page->contents >= reader->ids.count)
            return corrupt(reader, "names a page that has not come before it");
        if (page > pages->items && qn_trace_page_key(page) <= qn_trace_page_key(page - 1))
            return corrupt(reader, "lists its pages out of order");
        page->contents = reader->ids.items[page->contents];
    }
    return true;
}

static bool is_valid_binding(const struct qn_trace_binding *binding)
{
    const uint32_t optional = DRM_ASAHI_BIND_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE;
    const uint64_t end = UINT64_C(1) << QN_HW_ADDRESS_BITS;
    return binding->size_B &&
           (binding->address | binding->size_B | binding->offset_B) % QN_PAGE_B == 0 &&
           binding->address < end && binding->size_B <= end - binding->address &&
           binding->offset_B < QN_TRACE_MAX_BUFFER_B &&
           binding->offset_B + qn_trace_binding_span_B(binding) <= QN_TRACE_MAX_BUFFER_B &&
           !(binding->flags & ~(DRM_ASAHI_BIND_READ | optional));
}

static bool check_bindings(const struct reader *reader, const struct qn_trace_bindings *bindings)
{
    QN_EACH(binding, bindings) {
        if (!is_valid_binding(binding))
            return corrupt(reader, "has a binding that no kernel accepts");
        if (binding > bindings->items &&
            binding->address < binding[-1].address + binding[-1].size_B)
            return corrupt(reader, "lists its bindings out of order");
    }
    return true;
}

static bool read_step(struct reader *reader, struct cursor *cursor)
{
    struct qn_step_record record = {0};
    if (reader->trace->steps.count == QN_TRACE_MAX_STEPS)
        return too_large(reader, "steps", QN_TRACE_MAX_STEPS);
    take_into(cursor, &record, sizeof(record));
    if (record.request_size_B > QN_TRACE_MAX_REQUEST_B)
        return too_large(reader, "bytes in a request", QN_TRACE_MAX_REQUEST_B);

    struct qn_trace_step step = {.frame = record.frame,
                                 .usc_base = record.usc_base,
                                 .kernel_start = record.kernel_start,
                                 .kernel_end = record.kernel_end,
                                 .request_size_B = record.request_size_B};
    TAKE_LIST(cursor, &step.unbound, record.unbound_count);
    TAKE_LIST(cursor, &step.bound, record.bound_count);
    TAKE_LIST(cursor, &step.inputs, record.input_count);
    step.request = take(cursor, record.request_size_B);
    QN_APPEND(&reader->trace->steps, step);

    return is_used_up(reader, cursor) && resolve_pages(reader, &step.inputs) &&
           check_bindings(reader, &step.unbound) && check_bindings(reader, &step.bound) &&
           (qn_trace_rebind(&reader->bindings, &step) ||
            corrupt(reader, "binds over a binding, or removes one that is not there"));
}

static bool read_result(struct reader *reader, struct cursor *cursor)
{
    size_t count = reader->trace->steps.count;
    if (!count || reader->trace->steps.items[count - 1].outcome != QN_TRACE_UNKNOWN)
        return corrupt(reader, "is a result without a step");

    struct qn_trace_step *step = &reader->trace->steps.items[count - 1];
    struct qn_result_record record = {0};
    take_into(cursor, &record, sizeof(record));
    if (record.outcome < QN_TRACE_DONE || record.outcome > QN_TRACE_REFUSED)
        return corrupt(reader, "has an unknown outcome");
    if (record.report_size_B > QN_TRACE_MAX_REPORT_B)
        return too_large(reader, "bytes in a report", QN_TRACE_MAX_REPORT_B);

    step->outcome = record.outcome;
    TAKE_LIST(cursor, &step->outputs, record.output_count);
    if (record.report_size_B) {
        step->report = take(cursor, record.report_size_B);
        make_printable(step->report);
    }
    return is_used_up(reader, cursor) && resolve_pages(reader, &step->outputs);
}

static bool read_packed(struct reader *reader, bool (*parse)(struct reader *, struct cursor *))
{
    const uint8_t *packed = reader->payload.items;
    unsigned long long size_B = ZSTD_getFrameContentSize(packed, reader->frame.size_B);
    if (size_B == ZSTD_CONTENTSIZE_ERROR || size_B == ZSTD_CONTENTSIZE_UNKNOWN)
        return corrupt(reader, "cannot be decompressed");
    if (size_B > QN_TRACE_MAX_RECORD_B)
        return too_large(reader, "bytes in a record", QN_TRACE_MAX_RECORD_B);
    if ((reader->steps_B += size_B) > QN_TRACE_MAX_STEPS_B)
        return too_large(reader, "bytes in steps and results", QN_TRACE_MAX_STEPS_B);

    uint8_t *plain = qn_trace_alloc(size_B, 1);
    bool ok = ZSTD_decompress(plain, size_B, packed, reader->frame.size_B) == size_B
                  ? parse(reader, &(struct cursor){.next = plain, .left_B = size_B})
                  : corrupt(reader, "cannot be decompressed");
    free(plain);
    return ok;
}

/* ---- Records ---- */

static bool read_header(struct reader *reader)
{
    struct qn_header_record header;
    if (reader->frame.type != QN_RECORD_HEADER || reader->frame.size_B != sizeof(header))
        return corrupt(reader, "is not the header");
    memcpy(&header, reader->payload.items, sizeof(header));
    if (header.level > QN_TRACE_FIRMWARE)
        return corrupt(reader, "names an unknown level");

    reader->is_recording = header.is_recording;
    reader->trace->level = header.level;
    memcpy(reader->trace->device, header.device, sizeof(header.device) - 1);
    make_printable(reader->trace->device);
    return true;
}

static bool read_page(struct reader *reader)
{
    size_t size_B = reader->frame.size_B;
    if (size_B <= QN_PAGE_HASH_B || size_B > QN_PACKED_PAGE_LIMIT_B ||
        qn_is_zero(reader->payload.items, QN_PAGE_HASH_B))
        return corrupt(reader, "cannot be a page");
    if (reader->ids.count > QN_TRACE_MAX_PAGES)
        return too_large(reader, "pages", QN_TRACE_MAX_PAGES);
    QN_APPEND(&reader->ids,
              qn_page_store_add_packed(reader->trace->store, reader->payload.items, size_B,
                                       reader->page_file, reader->at_B - size_B));
    return qn_page_store_is_sound(reader->trace->store, reader->why);
}

static bool read_bytes(struct reader *reader, void *bytes, size_t size_B)
{
    size_t read_B = fread(bytes, 1, size_B, reader->file);
    reader->at_B += read_B;
    if (read_B == size_B)
        return true;
    if (ferror(reader->file))
        return qn_trace_fail(reader->why, "cannot read %s: %s", reader->name, strerror(errno));
    return qn_trace_fail(reader->why, "%s is truncated: it ends at byte %" PRIu64, reader->name,
                         reader->at_B);
}

static bool next_record(struct reader *reader)
{
    struct qn_record_frame *frame = &reader->frame;
    reader->record_at_B = reader->at_B;
    if (!read_bytes(reader, frame, sizeof(*frame)))
        return false;
    if (frame->size_B > QN_TRACE_MAX_RECORD_B)
        return too_large(reader, "bytes in a record", QN_TRACE_MAX_RECORD_B);
    reader->payload.items =
        qn_trace_grow(reader->payload.items, &reader->payload.capacity, frame->size_B, 1);
    return read_bytes(reader, reader->payload.items, frame->size_B) &&
           (qn_record_checksum(frame, reader->payload.items) == frame->checksum ||
            corrupt(reader, "does not match its checksum"));
}

static bool read_record(struct reader *reader)
{
    switch (reader->frame.type) {
    case QN_RECORD_PAGE:
        return read_page(reader);
    case QN_RECORD_STEP:
        return read_packed(reader, read_step);
    case QN_RECORD_RESULT:
        return read_packed(reader, read_result);
    default:
        return corrupt(reader, "has an unknown type");
    }
}

static bool read_start(struct reader *reader)
{
    struct qn_file_start start = {0};
    bool is_whole = read_bytes(reader, &start, sizeof(start));
    if (ferror(reader->file))
        return false;
    if (feof(reader->file) && qn_is_zero(&start, sizeof(start)))
        return qn_trace_fail(reader->why, "%s is empty", reader->name);
    if (strncmp(start.magic, QN_TRACE_MAGIC, QN_MIN(reader->at_B, sizeof(start.magic))) != 0)
        return qn_trace_fail(reader->why, "%s is not a Quince trace%s", reader->name,
                             memmem(start.magic, sizeof(start.magic), "QNT", strlen("QNT"))
                                 ? " any more: it has been converted as if it were text"
                                 : "");
    if (is_whole && start.version != QN_TRACE_VERSION)
        return qn_trace_fail(reader->why,
                             "%s has version %u of the trace format, and this Quince reads version "
                             "%u%s",
                             reader->name, start.version, QN_TRACE_VERSION,
                             start.version > QN_TRACE_VERSION ? ": use a newer one" : "");
    return is_whole;
}

static bool read_all(struct reader *reader)
{
    if (!read_start(reader) || !next_record(reader) || !read_header(reader))
        return false;
    while (next_record(reader)) {
        if (reader->frame.type == QN_RECORD_END)
            return fgetc(reader->file) == EOF || corrupt(reader, "ends it, but more follows");
        if (!read_record(reader))
            return false;
    }
    reader->trace->is_unfinished = true;
    if (!reader->is_recording || ferror(reader->file))
        return false;

    /* After a loss of power, the last records may be there in length only. */
    int next;
    while ((next = fgetc(reader->file)) == 0)
        continue;
    return (next == EOF && !ferror(reader->file)) ||
           qn_trace_fail(reader->why,
                         "%s is corrupt at byte %" PRIu64 ", and more follows; 'head -c %" PRIu64
                         "' gives the part that can be read",
                         reader->name, reader->record_at_B, reader->record_at_B);
}

struct qn_trace *qn_trace_load_fd(int fd, const char *name, struct qn_page_store *store,
                                  struct qn_reason *why)
{
    struct reader reader = {.file = qn_trace_must(fdopen(fd, "rb")),
                            .page_file = QN_NO_FILE,
                            .name = name,
                            .why = why,
                            .trace = qn_trace_create(QN_TRACE_UAPI, "", store)};
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_SET) == 0) {
        int again = fcntl(fd, F_DUPFD_CLOEXEC, 0);
        if (again >= 0)
            reader.page_file = qn_page_store_adopt_file(reader.trace->store, again);
    }
    QN_APPEND(&reader.ids, QN_ZERO_PAGE);

    bool ok = read_all(&reader);
    fclose(reader.file);
    free(reader.payload.items);
    free(reader.ids.items);
    free(reader.bindings.items);
    if (ok)
        return reader.trace;
    qn_trace_destroy(reader.trace);
    return NULL;
}

struct qn_trace *qn_trace_load(const char *path, struct qn_page_store *store, struct qn_reason *why)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "<stdin>" : path;
    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_WRONLY)
        return qn_trace_load_fd(fd, name, store, why);
    qn_trace_fail(why, "cannot read %s: %s", name, strerror(fd < 0 ? errno : EBADF));
    if (fd >= 0)
        close(fd);
    return NULL;
}
