/* Reads the draw in which a vertex or fragment program runs, and supplies the program of the other
 * stage where the case has none. */
#include <stdlib.h>

#include "tools/cli/exec_parse.h"

#define COLOUR_WORDS 4
#define VERTEX_SLOT 0

/* What a coefficient register holds. */
enum source {
    INVERSE_W,
    SMOOTH,
    FLAT,
    LINEAR,
    DEPTH,
    PRIMITIVE_ID,
    POINT_COORDINATE,
    BARYCENTRICS,
    SOURCES,
};

static const char *const source_names[SOURCES] = {
    "1/w", "smooth", "flat", "linear", "z", "primitive_id", "point_coordinate", "barycentrics"};

static const struct qn_hw_coefficient_binding source_bindings[SOURCES] = {
    [INVERSE_W] = {1, QN_HW_SHADE_MODEL_LINEAR, QN_HW_COEFFICIENT_SOURCE_VARYING},
    [SMOOTH] = {1, QN_HW_SHADE_MODEL_PERSPECTIVE, QN_HW_COEFFICIENT_SOURCE_VARYING},
    [FLAT] = {1, QN_HW_SHADE_MODEL_FLAT_VERTEX_0, QN_HW_COEFFICIENT_SOURCE_VARYING},
    [LINEAR] = {1, QN_HW_SHADE_MODEL_LINEAR, QN_HW_COEFFICIENT_SOURCE_VARYING},
    [DEPTH] = {1, QN_HW_SHADE_MODEL_LINEAR, QN_HW_COEFFICIENT_SOURCE_FRAGMENT_Z, .first_slot = 1},
    [PRIMITIVE_ID] = {1, QN_HW_SHADE_MODEL_FLAT_VERTEX_0, QN_HW_COEFFICIENT_SOURCE_PRIMITIVE_ID},
    [POINT_COORDINATE] = {2, QN_HW_SHADE_MODEL_LINEAR, QN_HW_COEFFICIENT_SOURCE_POINT_COORDINATE},
    [BARYCENTRICS] = {2, QN_HW_SHADE_MODEL_PERSPECTIVE, QN_HW_COEFFICIENT_SOURCE_BARYCENTRICS},
};

struct coefficients {
    unsigned sources[QN_CASE_COEFFICIENTS];
    uint32_t count, of_source[SOURCES];
};

/* A point's size follows the varyings. */
static uint32_t words_beside_varyings(const struct qn_case_draw *draw)
{
    return QN_HW_POSITION_WORDS + (draw->primitive == QN_HW_PRIMITIVE_POINTS);
}

/* ---- Coefficients ---- */

static bool read_coefficients(const struct qn_case_parser *parser, const json_t *list,
                              struct coefficients *out)
{
    if (!json_is_array(list) || json_array_size(list) > QN_CASE_COEFFICIENTS)
        return qn_case_refuse(parser, "\"coefficients\" must be a list of at most %u names",
                              QN_CASE_COEFFICIENTS);
    for (; out->count < json_array_size(list); out->count++) {
        unsigned *source = &out->sources[out->count];
        if (!qn_case_choice(parser, json_array_get(list, out->count), "coefficients", source_names,
                            SOURCES, source))
            return false;
        out->of_source[*source]++;
    }
    return true;
}

static uint32_t varyings_named(const struct coefficients *list)
{
    return list->of_source[SMOOTH] + list->of_source[FLAT] + list->of_source[LINEAR];
}

static struct coefficients usual_coefficients(uint32_t varyings)
{
    struct coefficients list = {{INVERSE_W}, 1 + varyings, {[INVERSE_W] = 1, [SMOOTH] = varyings}};
    for (uint32_t i = 1; i < list.count; i++)
        list.sources[i] = SMOOTH;
    return list;
}

/* A vertex gives its smooth varyings first, then the flat and then the linear ones. Any that the
 * list does not name are smooth. */
static bool bind_coefficients(const struct qn_case_parser *parser, const struct coefficients *list,
                              uint32_t varyings)
{
    struct qn_case_draw *draw = &parser->test->draw;
    if (varyings_named(list) > varyings)
        return qn_case_refuse(parser, "\"coefficients\" names %u varyings, but a vertex has %u",
                              varyings_named(list), varyings);
    draw->flat_words = list->of_source[FLAT];
    draw->linear_words = list->of_source[LINEAR];
    draw->smooth_words = varyings - draw->flat_words - draw->linear_words;
    draw->reads_depth = list->of_source[DEPTH];
    draw->reads_primitive_id = list->of_source[PRIMITIVE_ID];

    uint32_t next_slot[SOURCES] = {[SMOOTH] = 1 + draw->reads_depth};
    next_slot[FLAT] = next_slot[SMOOTH] + draw->smooth_words;
    next_slot[LINEAR] = next_slot[FLAT] + draw->flat_words;
    for (; draw->binding_count < list->count; draw->binding_count++) {
        const unsigned source = list->sources[draw->binding_count];
        struct qn_hw_coefficient_binding *binding = &draw->bindings[draw->binding_count];
        *binding = source_bindings[source];
        if (next_slot[source])
            binding->first_slot = next_slot[source]++;
        binding->first_register = draw->register_count;
        draw->register_count += binding->components;
    }
    return draw->register_count <= QN_CASE_COEFFICIENTS ||
           qn_case_refuse(parser, "\"coefficients\" fill more than %u registers",
                          QN_CASE_COEFFICIENTS);
}

/* ---- The supplied programs ---- */

/* Copies a vertex's words from its buffer to its outputs. */
static char *vertex_text(uint32_t words)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    fprintf(out, "getsr r0 sr=vertex_id\n imad r0, r0, #%u, #0 wait=1\n", words);
    for (uint32_t i = 0; i < words; i++)
        fprintf(out,
                "ld r1, u0:u1, r0 fmt=i32 step=4 offset=%zu more=%d slot=2\n"
                "bitop p%u, r1, r1 tt=or wait=2\n wait wait=1\n vary p%u out=%u\n",
                i * sizeof(uint32_t), i + 1 < words, i, i, i);
    fputs("stop\n", out);
    fclose(out);
    return text;
}

/* Stores the first varyings as floats, and ones where there are too few. */
static char *fragment_text(uint32_t varyings)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    fputs("acq ctl=begin\n acq ctl=color\n iter r1 cf=0\n rcp r1, r1\n"
          "getsr r2 sr=coverage\n bitop r2, r2, #15 tt=and wait=1\n",
          out);
    for (uint32_t i = 0; i < COLOUR_WORDS; i++) {
        if (i < varyings)
            fprintf(out, "iter r0 cf=%u\n fmulproj r0.c, r0, r1 cf=%u\n", i + 1, i + 1);
        else
            fprintf(out, "mov r0, #%u\n", qn_float_bits(1));
        fprintf(out, "tst r0, r2l word=%u\n", i);
    }
    fputs("rel ctl=color\n stop\n", out);
    fclose(out);
    return text;
}

/* ---- Vertices ---- */

static bool make_vertex_buffer(const struct qn_case_parser *parser, uint32_t words)
{
    struct qn_case_draw *draw = &parser->test->draw;
    struct qn_case_words *buffer = &draw->partner.buffers[VERTEX_SLOT];
    if (words < words_beside_varyings(draw) || words > QN_NUM_PUB_WORDS)
        return qn_case_refuse(parser, "a vertex must have from %u to %u words",
                              words_beside_varyings(draw), QN_NUM_PUB_WORDS);
    if ((uint64_t)draw->vertices * words > QN_CASE_MAX_WORDS)
        return qn_case_refuse(parser, "\"vertices\" may have at most %u words", QN_CASE_MAX_WORDS);
    buffer->count = draw->vertices * words;
    buffer->words = calloc(buffer->count, sizeof(*buffer->words));
    return (buffer->words &&
            qn_case_assemble(&draw->partner, QN_ISA_PROGRAM_VERTEX, vertex_text(words))) ||
           qn_case_refuse(parser, "out of memory");
}

static bool cover_the_target(const struct qn_case_parser *parser, uint32_t words)
{
    static const float corners[3][QN_HW_POSITION_WORDS] = {
        {-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1}};
    if (!make_vertex_buffer(parser, words))
        return false;
    for (size_t i = 0; i < QN_ARRAY_SIZE(corners); i++)
        memcpy(parser->test->draw.partner.buffers[VERTEX_SLOT].words + i * words, corners[i],
               sizeof(corners[i]));
    return true;
}

static bool read_vertices(const struct qn_case_parser *parser, const json_t *list, uint32_t words)
{
    struct qn_case_draw *draw = &parser->test->draw;
    draw->vertices = (uint32_t)json_array_size(list);
    if (!words)
        return qn_case_refuse(parser, "without a vertex program, \"vertices\" must be a list that "
                                      "has a list of words for each vertex");
    if (!make_vertex_buffer(parser, words))
        return false;

    uint32_t *word = draw->partner.buffers[VERTEX_SLOT].words;
    for (size_t i = 0; i < draw->vertices; i++) {
        const json_t *vertex = json_array_get(list, i);
        if (json_array_size(vertex) != words)
            return qn_case_refuse(parser, "vertex %zu must have %u words, as the first has", i,
                                  words);
        for (size_t at = 0; at < words; at++) {
            if (!qn_case_word(json_array_get(vertex, at), word++))
                return qn_case_refuse(parser, "vertex %zu: word %zu must be " QN_CASE_WORD_FORMS, i,
                                      at);
        }
    }
    return true;
}

/* These two give the number of a vertex's outputs. */
static bool supply_vertices(const struct qn_case_parser *parser, json_t *object,
                            uint32_t least_varyings, uint32_t *words)
{
    const json_t *list = qn_case_member(object, "vertices");
    if (qn_case_member(object, "first_vertex"))
        return qn_case_refuse(parser, "\"first_vertex\" needs a vertex program");
    *words = list ? (uint32_t)json_array_size(json_array_get(list, 0))
                  : words_beside_varyings(&parser->test->draw) + least_varyings;
    return list ? read_vertices(parser, list, *words) : cover_the_target(parser, *words);
}

static bool count_vertices(const struct qn_case_parser *parser, json_t *object,
                           const struct qn_case_program *program, uint32_t *words)
{
    struct qn_case_draw *draw = &parser->test->draw;
    const json_t *count = qn_case_member(object, "vertices");
    *words = qn_case_needs(program).outputs.size;
    return (!count ||
            qn_case_integer(parser, count, "vertices", 1, QN_CASE_MAX_THREADS, &draw->vertices)) &&
           qn_case_option(parser, object, "first_vertex", INT32_MAX, &draw->first_vertex);
}

/* ---- The draw ---- */

static bool read_partner(const struct qn_case_parser *parser, json_t *object, const char *key,
                         enum qn_isa_program_kind kind)
{
    json_t *partner = qn_case_member(object, key);
    if (!partner)
        return true;
    if (!json_is_object(partner))
        return qn_case_refuse(parser, "\"%s\" must be an object with a program", key);
    qn_case_note_keys(parser, partner, QN_CASE_PROGRAM_KEYS "name note ");
    return qn_case_read_program(parser, partner, kind, &parser->test->draw.partner);
}

static bool read_stages(const struct qn_case_parser *parser, json_t *object)
{
    struct qn_case *test = parser->test;
    struct qn_case_draw *draw = &test->draw;
    const bool is_vertex = test->program.kind == QN_ISA_PROGRAM_VERTEX;
    const json_t *named = qn_case_member(object, "coefficients");
    struct coefficients list = {0};
    uint32_t words = 0;

    if (!(is_vertex ? read_partner(parser, object, "fragment", QN_ISA_PROGRAM_FRAGMENT)
                    : read_partner(parser, object, "vertex", QN_ISA_PROGRAM_VERTEX)) ||
        (named && !read_coefficients(parser, named, &list)))
        return false;

    /* Without a list, every coefficient but the first is a varying. */
    const bool has_partner = draw->partner.body.bytes;
    if (!is_vertex && !has_partner) {
        const uint32_t read = qn_case_needs(&test->program).coefficients.size;
        if (!supply_vertices(parser, object, named ? varyings_named(&list) : QN_MAX(read, 1) - 1,
                             &words))
            return false;
    } else if (!count_vertices(parser, object, is_vertex ? &test->program : &draw->partner,
                               &words)) {
        return false;
    }

    /* A program with too few outputs is for the device to refuse. */
    const uint32_t varyings = words < words_beside_varyings(draw)
                                  ? varyings_named(&list)
                                  : words - words_beside_varyings(draw);
    if (varyings > QN_HW_MAX_VARYING_WORDS)
        return qn_case_refuse(parser, "a vertex may have at most %u varyings",
                              QN_HW_MAX_VARYING_WORDS);
    if (!named)
        list = usual_coefficients(varyings);
    if (is_vertex && !has_partner &&
        !qn_case_assemble(&draw->partner, QN_ISA_PROGRAM_FRAGMENT, fragment_text(varyings)))
        return qn_case_refuse(parser, "out of memory");
    return bind_coefficients(parser, &list, varyings);
}

static bool read_attachments(const struct qn_case_parser *parser, json_t *object)
{
    struct qn_case_draw *draw = &parser->test->draw;
    const json_t *targets = qn_case_member(object, "targets");
    json_t *depth = qn_case_member(object, "depth");
    const bool supplied =
        parser->test->program.kind == QN_ISA_PROGRAM_VERTEX && !qn_case_member(object, "fragment");
    const char *format = supplied ? "rgba32_float" : "rgba8_unorm";

    if (targets && (!json_is_array(targets) || json_array_size(targets) > QN_CASE_TARGETS))
        return qn_case_refuse(parser, "\"targets\" must be a list of at most %u", QN_CASE_TARGETS);
    for (size_t i = 0; i < (targets ? json_array_size(targets) : 1); i++) {
        if (!qn_case_read_target(parser, json_array_get(targets, i), format, draw))
            return false;
    }
    return !depth || qn_case_read_depth(parser, depth, draw);
}

static bool read_canvas(const struct qn_case_parser *parser, json_t *object)
{
    struct qn_case_draw *draw = &parser->test->draw;
    const json_t *given = qn_case_member(object, "size");
    uint32_t size[3] = {1, 1, 1};
    if ((given && !qn_case_size(parser, given, "size", "pixels", QN_CASE_MAX_WORDS, size)) ||
        !qn_case_option(parser, object, "samples", QN_CASE_MAX_SAMPLES, &draw->samples))
        return false;
    if (size[0] > QN_HW_MAX_RENDER_SIZE_PX || size[1] > QN_HW_MAX_RENDER_SIZE_PX || size[2] > 1)
        return qn_case_refuse(parser, "\"size\" must be a width and a height of at most %u",
                              QN_HW_MAX_RENDER_SIZE_PX);
    draw->width_px = size[0];
    draw->height_px = size[1];
    return __builtin_popcount(draw->samples) == 1 ||
           qn_case_refuse(parser, "\"samples\" must be 1, 2 or 4");
}

bool qn_case_read_draw(const struct qn_case_parser *parser, json_t *object)
{
    struct qn_case_draw *draw = &parser->test->draw;
    const json_t *instances = qn_case_member(object, "instances");
    draw->primitive = QN_HW_PRIMITIVE_TRIANGLES;
    draw->vertices = 3;
    draw->instances = draw->samples = 1;

    if (!read_canvas(parser, object) || !read_attachments(parser, object) ||
        !QN_CASE_ENUM(parser, object, "primitive", primitive, &draw->primitive) ||
        (instances && !qn_case_integer(parser, instances, "instances", 1, QN_CASE_MAX_THREADS,
                                       &draw->instances)) ||
        !read_stages(parser, object))
        return false;
    return (uint64_t)draw->vertices * draw->instances <= QN_CASE_MAX_THREADS ||
           qn_case_refuse(parser, "the draw has more than %u vertices", QN_CASE_MAX_THREADS);
}
