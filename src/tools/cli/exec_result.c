/* Compares a case's memory with what it expects, and prints the outcome. */
#include "tools/cli/exec_result.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/loss.h"
#include "isa/hazard.h"
#include "tools/cli/cli.h"

#define MAX_LISTED_MISMATCHES 16
#define WORDS_PER_LINE 8

static const char *const verdict_names[] = {"passed", "failed", "skipped"};

static bool is_finite_and_not_zero(uint32_t bits)
{
    return isfinite(qn_bits_float(bits)) && bits << 1 != 0;
}

static bool words_agree(uint32_t expected, uint32_t actual,
                        const struct qn_case_expectation *expect)
{
    const double distance = fabs((double)qn_bits_float(expected) - qn_bits_float(actual));
    if (expected == actual || (expect->tolerance > 0 && distance <= expect->tolerance))
        return true;
    /* Floats of one sign are ordered as their bits are. */
    return is_finite_and_not_zero(expected) && is_finite_and_not_zero(actual) &&
           (expected ^ actual) >> 31 == 0 &&
           QN_MAX(expected, actual) - QN_MIN(expected, actual) <= expect->ulp;
}

static json_t *hex_word(uint32_t word)
{
    return json_sprintf("%08x", word);
}

/* Lists the first mismatches, and returns the number of them all. */
static json_int_t find_mismatches(const struct qn_case *test, json_t *list)
{
    json_int_t count = 0;
    for (size_t i = 0; i < test->expectation_count; i++) {
        const struct qn_case_expectation *expect = &test->expectations[i];
        const uint32_t *actual =
            qn_case_memory(test, expect->place, expect->index)->words + expect->offset;

        for (uint32_t at = 0; at < expect->values.count; at++) {
            uint32_t expected = expect->values.words[at];
            if (words_agree(expected, actual[at], expect) || count++ >= MAX_LISTED_MISMATCHES)
                continue;
            json_array_append_new(
                list, json_pack("{s:i, s:i, s:o, s:o}", qn_case_place_names[expect->place],
                                (int)expect->index, "word", (int)(expect->offset + at), "expected",
                                hex_word(expected), "actual", hex_word(actual[at])));
        }
    }
    return count;
}

static json_t *list_buffers(const struct qn_case *test)
{
    json_t *list = json_array();
    for (enum qn_case_place place = 0; place < QN_CASE_PLACES; place++) {
        for (uint32_t index = 0; index < QN_MAX(QN_CASE_SLOTS, QN_HW_MAX_TEXTURES); index++) {
            const struct qn_case_words *memory = qn_case_memory(test, place, index);
            if (!memory)
                continue;
            json_t *words = json_array();
            for (uint32_t i = 0; i < memory->count; i++)
                json_array_append_new(words, hex_word(memory->words[i]));
            json_array_append_new(list, json_pack("{s:i, s:o}", qn_case_place_names[place],
                                                  (int)index, "words", words));
        }
    }
    return list;
}

static enum qn_verdict judge_buffers(json_t *result, const struct qn_case *test)
{
    if (!test->expectation_count) {
        json_object_set_new(result, "buffers", list_buffers(test));
        return QN_VERDICT_PASSED;
    }
    json_t *mismatches = json_array();
    json_int_t count = find_mismatches(test, mismatches);
    if (count) {
        json_object_set_new(result, "mismatch_count", json_integer(count));
        json_object_set(result, "mismatches", mismatches);
    }
    json_decref(mismatches);
    return count ? QN_VERDICT_FAILED : QN_VERDICT_PASSED;
}

/* A failure reads "rule: details", and the rule's name is its code. */
static bool breaks_rule(const struct qn_run_error *error, const char *rule)
{
    return strcspn(error->text, ":") == strlen(rule) && !strncmp(error->text, rule, strlen(rule));
}

/* Without a named hazard, only those count that silicon runs through with some result. */
static bool is_expected_hazard(const struct qn_case *test, const struct qn_run_error *error)
{
    static const enum qn_rule survivable[] = {QN_RULE_UNKNOWN_BITS,       QN_RULE_RESERVED_VALUE,
                                              QN_RULE_READ_BEFORE_WAIT,   QN_RULE_WRITE_BEFORE_WAIT,
                                              QN_RULE_SOURCE_OVERWRITTEN, QN_RULE_RELEASED_READ,
                                              QN_RULE_UNWRITTEN_READ};
    if (test->hazard)
        return breaks_rule(error, test->hazard);
    bool is_survivable = breaks_rule(error, "misaligned-access");
    for (size_t i = 0; i < QN_ARRAY_SIZE(survivable); i++)
        is_survivable |= breaks_rule(error, qn_rule_name(survivable[i]));
    return !test->strict && is_survivable;
}

static enum qn_verdict judge_failure(const struct qn_case *test, enum qn_run_status status,
                                     const struct qn_run_error *error)
{
    static const enum qn_loss losses[] = {[QN_RUN_FAULT] = QN_LOSS_JOB_STOPPED,
                                          [QN_RUN_STRAY] = QN_LOSS_STRAY_ACCESS,
                                          [QN_RUN_REFUSED] = QN_LOSS_KERNEL_REFUSED};
    if (is_expected_hazard(test, error))
        return QN_VERDICT_SKIPPED;
    qn_note_loss(losses[status], error->text);
    return QN_VERDICT_FAILED;
}

enum qn_verdict qn_case_judge(json_t *result, const struct qn_case *test, enum qn_run_status status,
                              const struct qn_run_error *error)
{
    enum qn_verdict verdict;
    if (status != QN_RUN_DONE) {
        verdict = judge_failure(test, status, error);
        json_object_set_new(result, "error", qn_json_text(error->text));
    } else {
        verdict = judge_buffers(result, test);
    }
    json_object_set_new(result, "status", json_string(verdict_names[verdict]));
    return verdict;
}

static double as_float(const char *word)
{
    return qn_bits_float((uint32_t)strtoul(word, NULL, 16));
}

static void print_place(const json_t *entry)
{
    for (enum qn_case_place place = 0; place < QN_CASE_PLACES; place++) {
        const char *name = qn_case_place_names[place];
        if (json_object_get(entry, name))
            printf("  %s %d, ", name, qn_json_int_at(entry, name));
    }
}

static void print_mismatches(const json_t *list, int count)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *expected = qn_json_string_at(entry, "expected"),
                   *actual = qn_json_string_at(entry, "actual");
        print_place(entry);
        printf("word %d: expected %s, actual %s", qn_json_int_at(entry, "word"), expected, actual);
        if (isnormal((float)as_float(expected)) || isnormal((float)as_float(actual)))
            printf("  (as floats %.9g, %.9g)", as_float(expected), as_float(actual));
        putchar('\n');
    }
    if (count > MAX_LISTED_MISMATCHES)
        printf("  and %d more\n", count - MAX_LISTED_MISMATCHES);
}

static void print_buffer(const json_t *buffer)
{
    const json_t *words = json_object_get(buffer, "words");
    for (size_t i = 0; i < json_array_size(words); i++) {
        if (i % WORDS_PER_LINE == 0) {
            print_place(buffer);
            printf("word %4zu:", i);
        }
        printf(" %s", json_string_value(json_array_get(words, i)));
        if ((i + 1) % WORDS_PER_LINE == 0 || i + 1 == json_array_size(words))
            putchar('\n');
    }
}

void qn_result_print(const json_t *result, bool verbose)
{
    const char *status = qn_json_string_at(result, "status"),
               *name = qn_json_string_at(result, "name");
    const json_t *buffers = json_object_get(result, "buffers");
    if (!status || (!verbose && !buffers && !strcmp(status, verdict_names[QN_VERDICT_PASSED])))
        return;

    printf("%s:%d: ", qn_json_string_at(result, "file"), qn_json_int_at(result, "line"));
    for (const char *c = name; c && *c; c++)
        putchar(iscntrl((unsigned char)*c) ? '?' : *c);
    printf("%s%s", name ? ": " : "", status);
    if (buffers)
        fputs(" (nothing was expected)", stdout);
    if (strcmp(status, verdict_names[QN_VERDICT_SKIPPED]) == 0)
        fputs(" (not strict, and has a hazard)", stdout);
    putchar('\n');

    if (qn_json_string_at(result, "error"))
        printf("  %s\n", qn_json_string_at(result, "error"));
    print_mismatches(json_object_get(result, "mismatches"),
                     qn_json_int_at(result, "mismatch_count"));
    for (size_t i = 0; i < json_array_size(buffers); i++)
        print_buffer(json_array_get(buffers, i));
}
