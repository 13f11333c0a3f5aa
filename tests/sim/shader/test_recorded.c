/* Runs the programs recorded on silicon on every engine and vector unit. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"
#include "support/recorded_hazards.h"
#include "support/vectors.h"

static uint32_t word_of(const json_t *text)
{
    return strtoul(json_string_value(text), NULL, 16);
}

static uint32_t number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void set_up(struct machine *machine, const json_t *record)
{
    size_t i, j;
    const char *name;
    json_t *buffer, *word;
    machine_reset(machine);
    json_array_foreach(json_object_get(record, "buffers"), i, buffer)
    {
        uint32_t *words = machine->buffers[number(buffer, "slot")];
        json_array_foreach(json_object_get(buffer, "words"), j, word) words[j] = word_of(word);
    }
    for (i *= 2; i < MACHINE_UNIFORMS; i++)
        machine->uniforms[i] = 0;
    json_object_foreach(json_object_get(record, "uniforms"), name, word)
        machine->uniforms[strtoul(name + 1, NULL, 10)] = word_of(word);
    machine->shared_B = number(record, "shared_bytes") ? 32768 : 0;
}

static bool run(struct machine *machine, const json_t *record)
{
    struct qn_compute_grid grid;
    for (unsigned i = 0; i < 3; i++) {
        grid.threads[i] = json_integer_value(json_array_get(json_object_get(record, "threads"), i));
        grid.workgroup[i] =
            json_integer_value(json_array_get(json_object_get(record, "group_size"), i));
    }
    const char *code = json_string_value(json_object_get(record, "code"));
    return machine_launch_hex(machine, QN_SHADER_COMPUTE, code) && machine_dispatch(machine, &grid);
}

static bool is_close(uint32_t actual, uint32_t expected, uint32_t ulp)
{
    uint32_t magnitude = expected & 0x7fffffff;
    if (magnitude == 0 || magnitude >= 0x7f800000)
        return actual == expected;
    return (actual > expected ? actual - expected : expected - actual) <= ulp;
}

static bool matches(struct machine *machine, const json_t *record)
{
    size_t i, j;
    json_t *expected, *word;
    json_array_foreach(json_object_get(record, "expect"), i, expected)
    {
        const uint32_t *words = machine->buffers[number(expected, "slot")];
        words += number(expected, "offset");
        json_array_foreach(json_object_get(expected, "words"), j, word)
        {
            if (!is_close(words[j], word_of(word), number(expected, "ulp")))
                return qn_report_fail(&machine->report, "mismatch", "word %zu is %08x, not %s", j,
                                      words[j], json_string_value(word));
        }
    }
    return true;
}

static const char *hazard_of(const json_t *record)
{
    const char *name = json_string_value(json_object_get(record, "name"));
    for (size_t i = 0; i < QN_ARRAY_SIZE(recorded_hazards); i++) {
        if (strcmp(recorded_hazards[i].name, name) == 0)
            return recorded_hazards[i].rule;
    }
    return NULL;
}

static bool passes(struct machine *machine, const json_t *record)
{
    const char *hazard = hazard_of(record);
    set_up(machine, record);
    bool passed = run(machine, record) ? !hazard && matches(machine, record)
                                       : hazard && strcmp(machine->report.rule, hazard) == 0;
    if (!passed)
        print_error("%s: %s: %s\n", json_string_value(json_object_get(record, "name")),
                    machine->report.rule, machine->report.message);
    return passed;
}

static void run_file(void **state, const char *name)
{
    FILE *file = qn_vectors_open(name);
    unsigned count = 0, failures = 0;
    for (json_t *record; (record = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); count++) {
        failures += !passes(*state, record);
        json_decref(record);
    }
    assert_true(feof(file));
    fclose(file);
    assert_int_not_equal(count, 0);
    assert_int_equal(failures, 0);
}

static void test_recorded_programs(void **state)
{
    run_file(state, "programs.jsonl");
}

static void test_recorded_matrix_programs(void **state)
{
    run_file(state, "matrix-programs.jsonl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_recorded_programs),
                                       cmocka_unit_test(test_recorded_matrix_programs)};
    return machine_run_tests(tests, QN_ARRAY_SIZE(tests));
}
