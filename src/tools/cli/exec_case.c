/* Turns a JSON object into a case, and refuses what could not be run as it is written. */
#include "tools/cli/exec_case.h"

#include <stdlib.h>

#include "tools/cli/exec_parse.h"

#define CASE_KEYS                                                                                  \
    QN_CASE_PROGRAM_KEYS                                                                           \
    "name strict hazard stage expect group what chip evidence note source statistics listing "

const char *const qn_case_place_names[QN_CASE_PLACES] = {
    [QN_CASE_IN_SLOT] = "slot",
    [QN_CASE_IN_TEXTURE] = "texture",
    [QN_CASE_IN_TARGET] = "target",
    [QN_CASE_IN_DEPTH] = "depth",
};

const struct qn_case_words *qn_case_memory(const struct qn_case *test, enum qn_case_place place,
                                           uint32_t index)
{
    const struct qn_case_words *memory = NULL;
    if (place == QN_CASE_IN_SLOT && index < QN_CASE_SLOTS)
        memory = &test->program.buffers[index];
    else if (place == QN_CASE_IN_TEXTURE && index < test->program.texture_count &&
             test->program.textures[index].written)
        memory = &test->program.textures[index].data;
    else if (place == QN_CASE_IN_TARGET && index < test->draw.target_count)
        memory = &test->draw.targets[index].data;
    else if (place == QN_CASE_IN_DEPTH && index == 0)
        memory = &test->draw.depth.data;
    return memory && memory->words ? memory : NULL;
}

static bool read_grid(const struct qn_case_parser *parser, json_t *object)
{
    struct qn_case *test = parser->test;
    const json_t *threads = qn_case_member(object, "threads");
    const json_t *group = qn_case_member(object, "group_size");

    return qn_case_size(parser, threads, "threads", "threads", QN_CASE_MAX_THREADS,
                        test->threads) &&
           qn_case_size(parser, group ? group : threads, "group_size", "threads",
                        QN_HW_MAX_WORKGROUP_THREADS, test->group_size);
}

static bool read_work(const struct qn_case_parser *parser, json_t *object)
{
    static const char *const stages[] = {[QN_ISA_PROGRAM_COMPUTE] = "compute",
                                         [QN_ISA_PROGRAM_VERTEX] = "vertex",
                                         [QN_ISA_PROGRAM_FRAGMENT] = "fragment"};
    static const char *const keys[] = {
        [QN_ISA_PROGRAM_COMPUTE] = CASE_KEYS "threads group_size ",
        [QN_ISA_PROGRAM_VERTEX] = CASE_KEYS QN_CASE_DRAW_KEYS "fragment ",
        [QN_ISA_PROGRAM_FRAGMENT] = CASE_KEYS QN_CASE_DRAW_KEYS "vertex ",
    };
    unsigned kind = QN_ISA_PROGRAM_COMPUTE;
    if (!qn_case_choice(parser, qn_case_member(object, "stage"), "stage", stages,
                        QN_ARRAY_SIZE(stages), &kind))
        return false;
    qn_case_note_keys(parser, object, keys[kind]);
    return qn_case_read_program(parser, object, kind, &parser->test->program) &&
           (kind == QN_ISA_PROGRAM_COMPUTE ? read_grid : qn_case_read_draw)(parser, object);
}

static bool read_place(const struct qn_case_parser *parser, json_t *entry,
                       struct qn_case_expectation *out)
{
    if (!json_is_object(entry))
        return qn_case_refuse(parser, "each entry of \"expect\" must be an object");

    unsigned named = 0;
    for (enum qn_case_place place = 0; place < QN_CASE_PLACES; place++) {
        if (qn_case_member(entry, qn_case_place_names[place])) {
            out->place = place;
            named++;
        }
    }
    if (named != 1)
        return qn_case_refuse(parser, "each entry of \"expect\" needs one of \"slot\", "
                                      "\"texture\", \"target\" and \"depth\"");
    const char *key = qn_case_place_names[out->place];
    const json_t *index = qn_case_member(entry, key);
    const uint32_t limit = out->place == QN_CASE_IN_SLOT ? QN_CASE_SLOTS : QN_HW_MAX_TEXTURES;
    return (out->place == QN_CASE_IN_DEPTH && json_is_true(index)) ||
           qn_case_integer(parser, index, key, 0, limit - 1, &out->index);
}

static bool read_expectation(const struct qn_case_parser *parser, json_t *entry,
                             struct qn_case_expectation *out)
{
    static const char *const lacks[QN_CASE_PLACES] = {
        [QN_CASE_IN_SLOT] = "has no buffer",
        [QN_CASE_IN_TEXTURE] = "is not \"written\"",
        [QN_CASE_IN_TARGET] = "the case lacks",
        [QN_CASE_IN_DEPTH] = "the case lacks",
    };
    if (!read_place(parser, entry, out))
        return false;
    const char *place = qn_case_place_names[out->place];
    if (!qn_case_option(parser, entry, "offset", QN_CASE_MAX_WORDS, &out->offset) ||
        !qn_case_option(parser, entry, "ulp", INT32_MAX, &out->ulp) ||
        !qn_case_data(parser, entry, "expect", place, out->index, &out->values, NULL))
        return false;
    qn_case_note_keys(parser, entry,
                      "slot texture target depth offset words bytes ulp tolerance name note ");

    const json_t *tolerance = qn_case_member(entry, "tolerance");
    out->tolerance = json_number_value(tolerance);
    if (tolerance && (!json_is_number(tolerance) || out->tolerance < 0))
        return qn_case_refuse(parser, "\"tolerance\" must be a number, and not negative");

    const struct qn_case_words *memory = qn_case_memory(parser->test, out->place, out->index);
    if (!memory)
        return qn_case_refuse(parser, "\"expect\" names %s %u, which %s", place, out->index,
                              lacks[out->place]);
    if (out->offset + out->values.count > memory->count) {
        return qn_case_refuse(parser, "\"expect\" needs %u words in %s %u, which has %u",
                              out->offset + out->values.count, place, out->index, memory->count);
    }
    return true;
}

static bool read_expectations(const struct qn_case_parser *parser, const json_t *list)
{
    struct qn_case *test = parser->test;
    if (list && !json_is_array(list))
        return qn_case_refuse(parser, "\"expect\" must be a list");
    test->expectations = calloc(json_array_size(list) + 1, sizeof(*test->expectations));
    if (!test->expectations)
        return qn_case_refuse(parser, "out of memory");

    while (test->expectation_count < json_array_size(list)) {
        size_t i = test->expectation_count++;
        if (!read_expectation(parser, json_array_get(list, i), &test->expectations[i]))
            return false;
    }
    return true;
}

static bool read_labels(const struct qn_case_parser *parser, json_t *object)
{
    const json_t *name = qn_case_member(object, "name"), *strict = qn_case_member(object, "strict");
    const json_t *hazard = qn_case_member(object, "hazard");

    if (name && !json_is_string(name))
        return qn_case_refuse(parser, "\"name\" must be a string");
    if (strict && !json_is_boolean(strict))
        return qn_case_refuse(parser, "\"strict\" must be true or false");
    if (hazard && (!json_is_string(hazard) || json_is_true(strict)))
        return qn_case_refuse(
            parser, "\"hazard\" must be the name of a rule, in a case that is not strict");
    parser->test->hazard = hazard ? strdup(json_string_value(hazard)) : NULL;
    parser->test->name = name ? strdup(json_string_value(name)) : NULL;
    parser->test->strict = !json_is_false(strict) && !hazard;
    return true;
}

bool qn_case_from_json(struct qn_case *test, json_t *value, struct qn_case_error *error)
{
    const struct qn_case_parser parser = {test, error};

    *test = (struct qn_case){0};
    if (read_labels(&parser, value) && read_work(&parser, value) &&
        read_expectations(&parser, qn_case_member(value, "expect")))
        return true;
    qn_case_finish(test);
    return false;
}

void qn_case_finish(struct qn_case *test)
{
    for (size_t i = 0; i < test->expectation_count; i++)
        free(test->expectations[i].values.words);
    for (size_t i = 0; i < QN_ARRAY_SIZE(test->draw.targets); i++)
        free(test->draw.targets[i].data.words);
    free(test->draw.depth.data.words);
    qn_case_program_finish(&test->program);
    qn_case_program_finish(&test->draw.partner);
    free(test->expectations);
    free(test->unknown_key);
    free(test->hazard);
    free(test->name);
    *test = (struct qn_case){0};
}
