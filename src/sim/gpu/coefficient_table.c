/* Reads a draw's coefficient table, and checks it against the vertex outputs and the shader. */
#include "hw/platform.h"
#include "sim/gpu/primitive.h"
#include "sim/gpu/vdm.h"

#define TABLE_ALIGN_B 16

struct table {
    const struct qn_draw_records *records;
    struct qn_report *report;
    unsigned registers;
    struct qn_sim_coefficient
        bound[UINT8_MAX + 1]; /* one for each register; a count of 0 if unbound */
};

static bool refuse(const struct table *table, const char *why)
{
    return qn_report_fail(table->report, "coefficient-binding", "%s", why);
}

/* Where the varyings that a model may read lie among the user words. */
static bool holds_varyings(const struct qn_hw_ppp_varyings *varyings, enum qn_hw_shade_model model,
                           unsigned first, unsigned count)
{
    const unsigned flat = varyings->smooth_words, linear = flat + varyings->flat_words;
    switch (model) {
    case QN_HW_SHADE_MODEL_PERSPECTIVE:
        return first + count <= flat;
    case QN_HW_SHADE_MODEL_LINEAR:
        return first >= linear && first + count <= qn_varying_words(varyings);
    case QN_HW_SHADE_MODEL_PER_VERTEX:
        return first + count <= qn_varying_words(varyings);
    default:
        return first >= flat && first + count <= linear;
    }
}

static bool read_varying(const struct table *table, const struct qn_hw_coefficient_binding *word,
                         struct qn_sim_coefficient *out)
{
    static const uint8_t interpolations[] = {
        [QN_HW_SHADE_MODEL_FLAT_VERTEX_0] = QN_INTERPOLATE_FLAT,
        [QN_HW_SHADE_MODEL_FLAT_VERTEX_2] = QN_INTERPOLATE_FLAT,
        [QN_HW_SHADE_MODEL_LINEAR] = QN_INTERPOLATE_LINEAR,
        [QN_HW_SHADE_MODEL_PER_VERTEX] = QN_INTERPOLATE_PER_VERTEX,
        [QN_HW_SHADE_MODEL_PERSPECTIVE] = QN_INTERPOLATE_PERSPECTIVE,
    };
    const struct qn_draw_records *records = table->records;
    const unsigned first_user_slot = 1 + records->outputs.fragment_z;
    const unsigned first = word->first_slot - first_user_slot;

    if (word->first_slot < first_user_slot ||
        !holds_varyings(&records->varyings, word->model, first, word->components))
        return qn_report_fail(table->report, "coefficient-binding",
                              "%u slots from %u are not varyings that can be bound as %s",
                              word->components, word->first_slot,
                              qn_hw_shade_model_name(word->model));

    out->interpolation = interpolations[word->model];
    out->first_word = QN_HW_POSITION_WORDS - QN_FIRST_KEPT_WORD + first;
    const unsigned vertex = word->model == QN_HW_SHADE_MODEL_FLAT_VERTEX_2 ? 2 : 0;
    if (out->interpolation == QN_INTERPOLATE_FLAT && vertex != records->vertex.provoking_vertex)
        return qn_report_fail(table->report, "state-mismatch",
                              "it is flat from vertex %u, but the provoking vertex is %u", vertex,
                              records->vertex.provoking_vertex);
    return true;
}

static bool has_form(const struct qn_hw_coefficient_binding *word, enum qn_hw_shade_model model,
                     unsigned first_slot, unsigned components)
{
    return word->model == model && word->first_slot == first_slot && word->components == components;
}

static bool read_source(const struct table *table, const struct qn_hw_coefficient_binding *word,
                        struct qn_sim_coefficient *out)
{
    const struct qn_draw_records *records = table->records;
    const bool linear = word->model == QN_HW_SHADE_MODEL_LINEAR;
    switch (word->source) {
    case QN_HW_COEFFICIENT_SOURCE_VARYING:
        if (word->first_slot != 0)
            return read_varying(table, word, out);
        out->interpolation = QN_INTERPOLATE_INVERSE_W;
        return has_form(word, QN_HW_SHADE_MODEL_LINEAR, 0, 1) ||
               refuse(table, "1/W must be one linear register");
    case QN_HW_COEFFICIENT_SOURCE_FRAGMENT_Z:
        out->interpolation = QN_INTERPOLATE_DEPTH;
        return (has_form(word, QN_HW_SHADE_MODEL_LINEAR, 1, 1) && records->outputs.fragment_z) ||
               refuse(table, "Z must be slot 1, linear, and selected as an output");
    case QN_HW_COEFFICIENT_SOURCE_POINT_COORDINATE:
        out->interpolation = QN_INTERPOLATE_POINT_COORDINATE;
        return has_form(word, QN_HW_SHADE_MODEL_LINEAR, 0, 2) ||
               refuse(table, "the point coordinate must be two linear registers");
    case QN_HW_COEFFICIENT_SOURCE_PRIMITIVE_ID:
        out->interpolation = QN_INTERPOLATE_PRIMITIVE_ID;
        return (has_form(word, QN_HW_SHADE_MODEL_FLAT_VERTEX_0, 0, 1) &&
                records->primitive_id.enable) ||
               refuse(table, "the primitive ID must be one flat register, and be generated");
    default:
        out->interpolation =
            linear ? QN_INTERPOLATE_LINEAR_WEIGHTS : QN_INTERPOLATE_PERSPECTIVE_WEIGHTS;
        return has_form(word, linear ? word->model : QN_HW_SHADE_MODEL_PERSPECTIVE, 0, 2) ||
               refuse(table, "barycentrics must be two linear or perspective registers");
    }
}

static bool read_binding(struct table *table, const uint32_t *bits)
{
    struct qn_hw_coefficient_binding word;
    if (!qn_known_bits(qn_hw_coefficient_binding_unpack(&word, bits), table->report))
        return false;

    struct qn_sim_coefficient binding = {.count = 1};
    if (!read_source(table, &word, &binding))
        return false;

    for (unsigned i = word.first_register; i < word.first_register + word.components; i++) {
        if (i >= table->registers || table->bound[i].count)
            return refuse(table, "a register is beyond the header's count, or bound twice");
        table->bound[i] = binding;
        binding.first_word++;
    }
    return true;
}

/* Joins neighbours, and leaves out what the shader cannot read. A source's second register, like a
 * next varying, has the next word. */
static void list_bindings(const struct table *table, struct qn_sim_draw *draw,
                          struct qn_sim_coefficient *out)
{
    unsigned count = 0, words = 1;
    draw->register_count = draw->fragment->info->coefficient_count;
    draw->starts_with_inverse_w = table->bound[0].interpolation == QN_INTERPOLATE_INVERSE_W;
    for (unsigned i = draw->starts_with_inverse_w; i < draw->register_count; i++) {
        const struct qn_sim_coefficient next = table->bound[i];
        if (count && out[count - 1].interpolation == next.interpolation &&
            out[count - 1].first_word + out[count - 1].count == next.first_word)
            out[count - 1].count++;
        else
            out[count++] = (struct qn_sim_coefficient){next.interpolation, 1, next.first_word};
        words = QN_MAX(words, next.first_word + 1u);
        draw->needs_primitive_id |= next.interpolation == QN_INTERPOLATE_PRIMITIVE_ID;
    }
    draw->bindings = out;
    draw->binding_count = count;
    if (draw->register_count && draw->shading != QN_SHADING_NONE)
        draw->kept_words = qn_align(words, 4);
}

static bool read_header(struct table *table, const uint32_t *bits)
{
    const struct qn_draw_records *records = table->records;
    const unsigned slots = 1 + records->outputs.fragment_z + qn_varying_words(&records->varyings);
    struct qn_hw_coefficient_header header;
    if (!qn_known_bits(qn_hw_coefficient_header_unpack(&header, bits), table->report))
        return false;
    table->registers = header.registers;
    /* How 16-bit varyings count as slots is not known. */
    return header.slots == header.registers || header.slots == slots ||
           qn_half_varying_words(&records->varyings) ||
           refuse(table, "the header's slot count is neither the slots' nor the registers'");
}

/* Registers in between may go unbound, for varyings that the shader does not read. */
static bool check_shader(const struct table *table, const struct qn_sim_shader_info *info)
{
    const unsigned count = info->coefficient_count;
    return count == 0 || (count <= table->registers && table->bound[count - 1].count) ||
           qn_report_fail(table->report, "coefficient-binding",
                          "the shader reads coefficient %u, which is not bound", count - 1);
}

bool qn_read_coefficient_table(struct qn_vdm *vdm, const struct qn_draw_records *records,
                               struct qn_sim_draw *draw)
{
    struct table table = {.records = records, .report = vdm->stream.report};
    const unsigned count = records->shader.bindings;
    if (!count)
        return check_shader(&table, draw->fragment->info);
    if (records->shader.coefficients_offset % TABLE_ALIGN_B)
        return qn_report_fail(table.report, "misaligned",
                              "the coefficient table is not aligned to %u bytes", TABLE_ALIGN_B);

    const uint32_t *words = qn_read_words(
        vdm->stream.space, &vdm->tables, QN_HW_USC_BASE + records->shader.coefficients_offset,
        (1 + count) * sizeof(uint32_t), "the coefficient table", table.report);
    if (!words || !read_header(&table, words))
        return false;

    for (unsigned i = 0; i < count; i++) {
        if (!read_binding(&table, &words[1 + i]))
            return qn_report_locate(table.report, "binding %u", i);
    }
    if (!check_shader(&table, draw->fragment->info))
        return false;

    struct qn_sim_coefficient *bindings =
        QN_ARENA_NEW(&vdm->render->gpu->state, struct qn_sim_coefficient, table.registers);
    if (!bindings)
        return qn_out_of_memory(table.report);
    list_bindings(&table, draw, bindings);
    return true;
}
