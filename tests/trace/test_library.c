/* Properties of traces in memory and in files, on random ones, and of the minimiser. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/test.h"
#include "tools/trace/format.h"
#include "tools/trace/minimise.h"
#include "tools/trace/state.h"

#define SEEDS 40
#define STEPS 6
#define BUFFERS 4
#define BUFFER_PAGES 3
#define CONTENTS 5

static unsigned seed;

static unsigned below(unsigned limit)
{
    return (unsigned)rand_r(&seed) % limit;
}

/* Few different ones, so that they repeat. */
static qn_page_id random_contents(struct qn_page_store *store)
{
    uint8_t bytes[QN_PAGE_B] = {0};
    bytes[QN_PAGE_B - 1] = below(CONTENTS);
    return qn_page_store_add(store, bytes);
}

static struct qn_trace_state random_state(struct qn_page_store *store)
{
    struct qn_trace_state state = {0};
    for (uint32_t buffer = 0; buffer < BUFFERS; buffer++) {
        const uint64_t address = (buffer + 1) * (BUFFER_PAGES * QN_PAGE_B);
        if (below(4))
            QN_APPEND(&state.bindings,
                      (struct qn_trace_binding){address, (1 + below(BUFFER_PAGES)) * QN_PAGE_B, 0,
                                                below(BUFFERS), DRM_ASAHI_BIND_READ});
        for (uint32_t index = 0; index < BUFFER_PAGES; index++) {
            const struct qn_trace_page page = {buffer, index, random_contents(store)};
            if (page.contents != QN_ZERO_PAGE)
                QN_APPEND(&state.pages, page);
        }
    }
    return state;
}

static struct qn_trace *random_trace(unsigned from_seed)
{
    struct qn_trace *trace = qn_trace_create(QN_TRACE_UAPI, "a test", NULL);
    seed = from_seed;
    for (uint32_t i = 0; i < STEPS; i++) {
        struct qn_trace_state before = qn_trace_state_after(trace);
        struct qn_trace_state start = random_state(trace->store), end = random_state(trace->store);
        struct qn_trace_step step = {.frame = i,
                                     .request = qn_trace_copy_of(&seed, sizeof(seed)),
                                     .request_size_B = sizeof(seed),
                                     .outcome = QN_TRACE_DONE + below(3),
                                     .report = below(2) ? qn_trace_format("rule: %u", seed) : NULL,
                                     .outputs = qn_trace_pages_changed(&start.pages, &end.pages)};
        qn_trace_step_lead(&step, &before, &start);
        QN_APPEND(&trace->steps, step);
        qn_trace_state_release(&before);
        qn_trace_state_release(&start);
        qn_trace_state_release(&end);
    }
    return trace;
}

#define ASSERT_SAME_LIST(a, b)                                                                     \
    do {                                                                                           \
        assert_int_equal((a).count, (b).count);                                                    \
        assert_memory_equal((a).items, (b).items, (a).count * sizeof(*(a).items));                 \
    } while (0)

/* Both traces have one store. */
static void assert_same_step(const struct qn_trace *a, size_t in_a, const struct qn_trace *b,
                             size_t in_b)
{
    struct qn_trace_state first = qn_trace_state_at(a, in_a), second = qn_trace_state_at(b, in_b);
    const struct qn_trace_step *one = &a->steps.items[in_a], *other = &b->steps.items[in_b];
    ASSERT_SAME_LIST(first.bindings, second.bindings);
    ASSERT_SAME_LIST(first.pages, second.pages);
    ASSERT_SAME_LIST(one->outputs, other->outputs);
    assert_memory_equal(one->request, other->request, one->request_size_B);
    assert_int_equal(one->frame, other->frame);
    assert_int_equal(one->outcome, other->outcome);
    assert_string_equal(one->report ? one->report : "none", other->report ? other->report : "none");
    qn_trace_state_release(&first);
    qn_trace_state_release(&second);
}

static void kept_steps_find_memory_as_they_did(void **state)
{
    (void)state;
    for (unsigned i = 0; i < SEEDS; i++) {
        struct qn_trace *trace = random_trace(i);
        struct qn_trace *part = qn_trace_create(trace->level, "", trace->store);
        bool keep[STEPS];
        size_t kept = 0;
        for (size_t step = 0; step < STEPS; step++)
            keep[step] = below(2);
        qn_trace_append(part, trace, keep);
        for (size_t step = 0; step < STEPS; step++) {
            if (keep[step])
                assert_same_step(trace, step, part, kept++);
        }
        assert_int_equal(part->steps.count, kept);
        qn_trace_destroy(part);
        qn_trace_destroy(trace);
    }
}

/* ---- Files ---- */

struct file {
    uint8_t bytes[4096];
    size_t size_B;
};

static struct file contents_of(int fd)
{
    struct file file;
    file.size_B = pread(fd, file.bytes, sizeof(file.bytes), 0);
    assert_in_range(file.size_B, 1, sizeof(file.bytes) - 1);
    close(fd);
    return file;
}

static struct file save(const struct qn_trace *trace)
{
    char path[] = "/tmp/quince-test-XXXXXX";
    struct qn_reason why;
    close(mkstemp(path));
    assert_true(qn_trace_save(trace, path, &why));
    FILE *saved = fopen(path, "rb");
    struct file file = contents_of(dup(fileno(saved)));
    fclose(saved);
    unlink(path);
    return file;
}

static struct qn_trace *load(const struct file *file, size_t size_B, struct qn_page_store *store,
                             struct qn_reason *why)
{
    int fd = memfd_create("trace", 0);
    assert_int_equal(write(fd, file->bytes, size_B), size_B);
    return qn_trace_load_fd(fd, "it", store, why);
}

static void a_file_holds_all_and_each_page_once(void **state)
{
    (void)state;
    for (unsigned i = 0; i < SEEDS; i++) {
        struct qn_reason why;
        struct qn_trace *trace = random_trace(i);
        const struct file file = save(trace);
        struct qn_trace *again = load(&file, file.size_B, trace->store, &why);
        size_t pages = 0;
        assert_int_equal(file.size_B, qn_trace_saved_size_B(trace));
        assert_int_equal(again->steps.count, STEPS);
        assert_string_equal(again->device, "a test");
        for (size_t step = 0; step < STEPS; step++)
            assert_same_step(trace, step, again, step);

        struct qn_record_frame frame;
        for (size_t at_B = sizeof(struct qn_file_start); at_B < file.size_B;
             at_B += sizeof(frame) + frame.size_B) {
            memcpy(&frame, file.bytes + at_B, sizeof(frame));
            pages += frame.type == QN_RECORD_PAGE;
        }
        assert_int_equal(pages, CONTENTS - 1);
        qn_trace_destroy(again);
        qn_trace_destroy(trace);
    }
}

static void every_cut_and_every_changed_byte_is_refused(void **state)
{
    struct qn_trace *trace = random_trace(0);
    struct file file = save(trace);
    struct qn_reason why;
    (void)state;
    for (size_t at_B = 1; at_B < file.size_B; at_B++) {
        assert_null(load(&file, at_B, NULL, &why));
        assert_non_null(strstr(why.text, "it is truncated"));
        file.bytes[at_B] ^= 1u << at_B % 8;
        assert_null(load(&file, file.size_B, NULL, &why));
        file.bytes[at_B] ^= 1u << at_B % 8;
    }
    qn_trace_destroy(trace);
}

static void a_recording_is_read_up_to_its_last_whole_record(void **state)
{
    struct qn_trace *trace = random_trace(0);
    struct qn_reason why;
    int fd = memfd_create("trace", 0);
    struct qn_trace_writer *writer = qn_trace_writer_create(dup(fd), trace);
    size_t ends_B[2 * STEPS + 1] = {lseek(fd, 0, SEEK_CUR)}, records = 0;
    (void)state;
    QN_EACH(step, &trace->steps) {
        assert_true(qn_trace_write_step(writer, step, &why));
        ends_B[++records] = lseek(fd, 0, SEEK_CUR);
        assert_true(qn_trace_write_result(writer, step, &why));
        ends_B[++records] = lseek(fd, 0, SEEK_CUR);
    }
    qn_trace_writer_destroy(writer);

    const struct file file = contents_of(fd);
    for (size_t size_B = ends_B[0], whole = 0; size_B <= file.size_B; size_B++) {
        struct qn_trace *cut = load(&file, size_B, NULL, &why);
        whole += whole < records && ends_B[whole + 1] == size_B;
        assert_true(cut && cut->is_unfinished);
        assert_int_equal(cut->steps.count, (whole + 1) / 2);
        if (whole)
            assert_int_equal(cut->steps.items[(whole - 1) / 2].outcome == QN_TRACE_UNKNOWN,
                             whole % 2);
        qn_trace_destroy(cut);
    }

    /* Damage in the middle is not where the recording ended. */
    struct file damaged = file;
    damaged.bytes[ends_B[2] - 1] ^= 1;
    assert_null(load(&damaged, damaged.size_B, NULL, &why));
    qn_trace_destroy(trace);
}

/* ---- The minimiser ---- */

#define ITEMS 1000
#define NEEDLES 3

struct haystack {
    size_t needles[NEEDLES], attempts;
};

static enum qn_trial has_needles(void *data, const bool *keep)
{
    struct haystack *haystack = data;
    haystack->attempts++;
    for (size_t i = 0; i < NEEDLES; i++) {
        if (!keep[haystack->needles[i]])
            return QN_TRIAL_FAILED;
    }
    return QN_TRIAL_PASSED;
}

static void needles_are_found_by_halving(void **state)
{
    (void)state;
    for (seed = 0; seed < SEEDS;) {
        const unsigned next = seed + 1;
        struct haystack haystack = {{below(ITEMS), below(ITEMS), below(ITEMS)}, 0};
        bool *keep = qn_minimise(&(struct qn_minimiser){ITEMS, has_needles, .data = &haystack});
        assert_in_range(haystack.attempts, 1, 1 + NEEDLES * 2 * 10);
        assert_int_equal(has_needles(&haystack, keep), QN_TRIAL_PASSED);
        for (size_t i = 0; i < NEEDLES; i++)
            keep[haystack.needles[i]] = false;
        assert_true(qn_is_zero(keep, ITEMS));
        free(keep);
        seed = next;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_steps_find_memory_as_they_did),
        cmocka_unit_test(a_file_holds_all_and_each_page_once),
        cmocka_unit_test(every_cut_and_every_changed_byte_is_refused),
        cmocka_unit_test(a_recording_is_read_up_to_its_last_whole_record),
        cmocka_unit_test(needles_are_found_by_halving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
