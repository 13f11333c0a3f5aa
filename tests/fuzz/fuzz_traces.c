/* Fuzzes the reader of traces, with the decoder, its printers and diff behind it. Whatever is read
 * must survive being written and read again. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "tools/trace/decode.h"
#include "tools/trace/diff.h"
#include "tools/trace/format.h"

#define STEPS_DECODED 2
#define WINDOW_B 16
#define RAW_MUTATION_ODDS 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_B, size_t room_B, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size_B, size_t room_B);

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* ---- Mutations that get past checksums and compression ---- */

/* Pages are mostly zeros, and what matters lies near the other bytes. */
static void mutate_page(uint8_t *page, unsigned *seed)
{
    size_t used = 0, at_B = 0;
    for (size_t i = 0; i < QN_PAGE_B; i++) {
        if (page[i] && rand_r(seed) % ++used == 0)
            at_B = i;
    }
    at_B = QN_MIN(at_B - QN_MIN(at_B, WINDOW_B / 2), QN_PAGE_B - WINDOW_B);
    LLVMFuzzerMutate(page + at_B, WINDOW_B, WINDOW_B);
}

/* Gives the new size, or 0. `out` has room for a packed page. */
static size_t mutate_payload(const struct qn_record_frame *frame, const uint8_t *payload,
                             uint8_t *out, unsigned *seed)
{
    static uint8_t plain[QN_PAGE_B];
    const size_t hash_B = frame->type == QN_RECORD_PAGE ? QN_PAGE_HASH_B : 0;
    if (frame->size_B <= hash_B || frame->size_B > QN_PACKED_PAGE_LIMIT_B)
        return 0;
    size_t size_B = ZSTD_decompress(plain, sizeof(plain), payload + hash_B, frame->size_B - hash_B);
    if (ZSTD_isError(size_B) || rand_r(seed) % RAW_MUTATION_ODDS == 0)
        return LLVMFuzzerMutate(memcpy(out, payload, frame->size_B), frame->size_B, frame->size_B);

    if (hash_B)
        mutate_page(plain, seed);
    else
        size_B = LLVMFuzzerMutate(plain, size_B, sizeof(plain));
    const struct qn_hash hash = qn_hash_of(plain, size_B);
    memcpy(out, &hash, hash_B);
    return hash_B + ZSTD_compress(out + hash_B, QN_PACKED_PAGE_LIMIT_B - hash_B, plain, size_B, 1);
}

/* Gives the offset of a whole record, or 0. */
static size_t pick_record(const uint8_t *data, size_t size_B, unsigned *seed)
{
    struct qn_record_frame frame;
    size_t picked_B = 0, count = 0;
    for (size_t at_B = sizeof(struct qn_file_start); at_B + sizeof(frame) <= size_B;
         at_B += sizeof(frame) + frame.size_B) {
        memcpy(&frame, data + at_B, sizeof(frame));
        if (at_B + sizeof(frame) + frame.size_B <= size_B && rand_r(seed) % ++count == 0)
            picked_B = at_B;
    }
    return picked_B;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_B, size_t room_B, unsigned seed)
{
    static uint8_t fresh[QN_PACKED_PAGE_LIMIT_B];
    struct qn_record_frame frame;
    size_t at_B = pick_record(data, size_B, &seed);
    if (!at_B || rand_r(&seed) % RAW_MUTATION_ODDS == 0)
        return LLVMFuzzerMutate(data, size_B, room_B);

    memcpy(&frame, data + at_B, sizeof(frame));
    uint8_t *payload = data + at_B + sizeof(frame);
    size_t old_B = frame.size_B, new_B = mutate_payload(&frame, payload, fresh, &seed);
    if (size_B - old_B + new_B > room_B)
        return size_B;
    memmove(payload + new_B, payload + old_B, data + size_B - (payload + old_B));
    frame.size_B = new_B;
    frame.checksum = qn_record_checksum(&frame, memcpy(payload, fresh, new_B));
    memcpy(data + at_B, &frame, sizeof(frame));
    return size_B - old_B + new_B;
}

/* ---- The test ---- */

static void count_difference(void *count, const struct qn_difference *difference)
{
    require(difference->sides[0] || difference->sides[1]);
    ++*(size_t *)count;
}

/* A tree reads its trace's memory for as long as it lives. */
struct decoded {
    struct qn_trace *trace;
    struct qn_trace_state state;
    struct qn_node *tree;
};

/* Each tree is compared with that of the input before, which is usually much like it. */
static void exercise(const struct qn_trace *trace, size_t step)
{
    static struct decoded *previous;
    static FILE *nowhere;
    struct decoded *own = qn_trace_alloc(1, sizeof(*own));
    size_t differences = 0;
    own->trace = qn_trace_clone(trace);
    own->state = qn_trace_state_at(trace, step);
    own->tree = qn_decode_step(trace, step, &own->state, QN_DECODE_CONTENTS);
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    qn_tree_print(nowhere, own->tree);
    qn_tree_print_dot(nowhere, own->tree, step);
    qn_tree_print_json(nowhere, own->tree);

    qn_tree_diff(own->tree, own->tree, count_difference, &differences);
    require(differences == 0);
    if (previous) {
        qn_tree_diff(previous->tree, own->tree, count_difference, &differences);
        qn_node_destroy(previous->tree);
        qn_trace_state_release(&previous->state);
        qn_trace_destroy(previous->trace);
        free(previous);
    }
    previous = own;
}

static void write_and_read_again(const struct qn_trace *trace)
{
    struct qn_reason why;
    struct qn_trace *copy = qn_trace_extract(trace, 0, trace->steps.count);
    int fd = memfd_create("again", 0);
    struct qn_trace_writer *writer = qn_trace_writer_create(dup(fd), copy);
    bool written = true;
    QN_EACH(step, &copy->steps)
        written &=
            qn_trace_write_step(writer, step, &why) && qn_trace_write_result(writer, step, &why);
    qn_trace_writer_destroy(writer);

    struct qn_trace *again = qn_trace_load_fd(fd, "again", trace->store, &why);
    require(!written || (again && again->steps.count == trace->steps.count));
    for (size_t i = 0; written && i < trace->steps.count; i++)
        require(qn_trace_same_result(&trace->steps.items[i], &again->steps.items[i]));
    qn_trace_destroy(again);
    qn_trace_destroy(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
    struct qn_reason why = {""};
    int fd = memfd_create("trace", 0);
    require(write(fd, data, size_B) == (ssize_t)size_B);
    struct qn_trace *trace = qn_trace_load_fd(fd, "trace", NULL, &why);
    if (!trace) {
        require(why.text[0]);
        return 0;
    }
    write_and_read_again(trace);
    for (size_t step = 0; step < QN_MIN(trace->steps.count, STEPS_DECODED); step++)
        exercise(trace, step);
    qn_trace_destroy(trace);
    return 0;
}
