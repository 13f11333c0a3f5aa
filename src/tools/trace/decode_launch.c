/* Decodes a launch program, the programs that it starts, and the tables and data that they use. */
#include <stdlib.h>

#include "hw/images.h"
#include "isa/text.h"
#include "tools/trace/evaluate.h"
#include "tools/trace/images.h"

#define ALIGN_B 2
#define ZEROS_THAT_END_B 16
#define ARRAY_WORDS_SHOWN 8
/* Evaluating is much cheaper than making a node. */
#define INSTRUCTIONS_PER_FUEL 256

enum root_table {
    TABLE_TEXTURES,
    TABLE_SAMPLERS,
};

/* ---- Code ---- */

struct code QN_LIST_OF(uint8_t);

/* A launch program or an entry may end in a jump elsewhere, and a stop. */
static uint64_t continuation_of(const struct qn_decoded_program *program, uint64_t address,
                                size_t size_B)
{
    const struct qn_instr *last = program->instrs.items + program->instrs.count - 1;
    if (program->instrs.count < 2 || last[-1].op != QN_OP_JMP_ANY || last->op != QN_OP_STOP)
        return 0;
    uint64_t target_B = size_B - last->length_B - last[-1].length_B + last[-1].displacement_B;
    return target_B >= size_B ? address + target_B : 0;
}

/* Reads up to the first stop that no branch passes. Unlike the checker it goes on after
 * what is unknown, since that is what the reader wants to see. Gives a problem, or NULL. */
static const char *read_code(struct qn_decoder *decoder, uint64_t address, bool is_launch,
                             struct qn_decoded_program *program, struct code *code)
{
    int64_t furthest_B = 0;
    while (code->count < QN_MAX_PROGRAM_B && decoder->fuel-- > 0) {
        uint8_t bytes[QN_MAX_INSTR_B] = {0};
        struct qn_instr instr;
        size_t read_B =
            decoder->memory.read(&decoder->memory, address + code->count, bytes, sizeof(bytes));
        enum qn_decode_status status = qn_decode(bytes, read_B, is_launch, &instr);
        if (!read_B || status == QN_DECODE_TRUNCATED)
            return code->count ? "it runs into unmapped memory" : "it is not mapped";
        if (qn_is_zero(bytes, ZEROS_THAT_END_B))
            return "it runs into zeros";

        const int64_t at_B = (int64_t)code->count;
        for (size_t i = 0; i < QN_MAX(instr.length_B, ALIGN_B); i++)
            QN_APPEND(code, bytes[i]);
        if (status != QN_DECODE_OK && status != QN_DECODE_UNKNOWN_BITS)
            continue;
        QN_APPEND(&program->instrs, instr);
        if (instr.op == QN_OP_STOP && (is_launch || program->instrs.count == 2) &&
            (program->continuation = continuation_of(program, address, code->count)))
            return NULL;
        if (qn_op_is_jump(instr.op))
            furthest_B = QN_MAX(furthest_B, at_B + instr.displacement_B);
        if ((instr.op == QN_OP_STOP || instr.op == QN_OP_RET) && furthest_B <= at_B)
            return NULL;
    }
    return decoder->fuel > 0 ? "it has no end" : NULL;
}

static void add_line(void *program, const struct qn_line *line)
{
    struct qn_node *node = qn_node_add(program, QN_NODE_INSTRUCTION, "instruction");
    const struct qn_node *parent = program;
    node->number = line->offset_B;
    node->address = parent->address + line->offset_B;
    node->size_B = line->length_B;
    node->text = qn_trace_format("%s", line->text);
    node->label = line->label ? qn_trace_format("%s", line->label) : NULL;
    if (line->problem)
        qn_node_problem(node, "%s", line->problem);

    const struct qn_instr *instr = line->instr;
    node->text_has_address =
        instr &&
        (instr->op == QN_OP_TARGET ||
         (qn_op_is_jump(instr->op) && line->offset_B + instr->displacement_B >= parent->size_B) ||
         (parent->text_has_address && instr->op == QN_OP_MOV && instr->src[0].file == QN_FILE_IMM));
}

enum role {
    ROLE_LAUNCH, /* its constants are addresses */
    ROLE_PREAMBLE,
    ROLE_SHADER,
};

static void list_code(struct qn_node *node, const struct code *code, enum role role,
                      const char *problem)
{
    node->size_B = code->count;
    node->text_has_address = role == ROLE_LAUNCH;
    if (!qn_disassemble_lines(code->items, code->count, role != ROLE_SHADER, add_line, node))
        qn_trace_must(NULL);
    if (problem)
        qn_node_problem(node, "%s", problem);
}

/* Adds a program and evaluates it. Gives where it continues, or 0. */
static uint64_t add_program(struct qn_decoder *decoder, struct qn_node *parent, const char *name,
                            uint64_t address, enum role role, struct qn_evaluation *evaluation)
{
    struct qn_node *node = qn_decoder_object(decoder, parent, QN_NODE_PROGRAM, name, address);
    struct qn_decoded_program *program = &((struct qn_seen *)node->object)->program;
    if (!node->is_repeat || !program->instrs.count) {
        struct code code = {0};
        program->instrs.count = 0;
        const char *problem = read_code(decoder, address, role != ROLE_SHADER, program, &code);
        if (!node->is_repeat)
            list_code(node, &code, role, problem);
        free(code.items);
    }

    decoder->fuel -= (int64_t)(program->instrs.count / INSTRUCTIONS_PER_FUEL);
    qn_evaluate(evaluation, &decoder->memory, program);
    /* Nearly every draw has launch programs of its own, so they are not worth keeping. */
    if (role == ROLE_LAUNCH) {
        free(program->instrs.items);
        program->instrs = (__typeof__(program->instrs)){0};
    }
    return program->continuation;
}

static void add_fixed_bytes(struct qn_decoder *decoder, struct qn_node *parent, const char *name,
                            uint64_t address, size_t size_B, const uint8_t *one,
                            const uint8_t *other)
{
    uint8_t bytes[QN_HW_HELPER_DIRECTORY_SIZE_B];
    struct qn_node *node = qn_decoder_object(decoder, parent, QN_NODE_DATA, name, address);
    if (!node->is_repeat && qn_decoder_read(decoder, node, bytes, size_B) &&
        memcmp(bytes, one, size_B) != 0 && memcmp(bytes, other, size_B) != 0)
        qn_node_problem(node, "its bytes are not the known ones");
}

static void add_shader(struct qn_decoder *decoder, struct qn_node *launch,
                       struct qn_evaluation *evaluation)
{
    const uint64_t entry = decoder->usc_base + evaluation->entry_offset;
    add_fixed_bytes(decoder, launch, "helper directory", decoder->usc_base,
                    QN_HW_HELPER_DIRECTORY_SIZE_B, qn_hw_helper_directory, qn_hw_helper_directory);
    add_fixed_bytes(decoder, launch, "entry header", entry - QN_HW_GRAPHICS_ENTRY_HEADER_SIZE_B,
                    QN_HW_GRAPHICS_ENTRY_HEADER_SIZE_B, qn_hw_graphics_entry_header,
                    qn_hw_compute_entry_header);
    memset(evaluation->gprs, 0, sizeof(evaluation->gprs));
    uint64_t body = add_program(decoder, launch, "entry", entry, ROLE_SHADER, evaluation);
    if (body)
        add_program(decoder, launch, "shader", body, ROLE_SHADER, evaluation);
}

/* ---- Tables ---- */

static bool is_descriptor(const struct qn_hw_record *record, const uint8_t *bytes)
{
    struct qn_traced_image image;
    struct qn_node *trial = qn_node_add(NULL, QN_NODE_RECORD, record->name);
    qn_node_fill(trial, record, bytes);
    const bool is_sound = !trial->problems.count;
    qn_node_destroy(trial);
    return is_sound &&
           (record == &qn_hw_sampler_record || !qn_image_of_descriptor(&image, record, bytes));
}

/* A table that is indexed at run time has no known end, so its first empty slot stands for one.
 * Nor is it known which slots the shader picks, and a driver may keep other data between them. */
static void add_indexed_table(struct qn_decoder *decoder, struct qn_node *launch, const char *name,
                              const struct qn_hw_record *record, uint64_t address)
{
    struct qn_node *table = qn_decoder_object(decoder, launch, QN_NODE_GROUP, name, address);
    for (uint32_t slot = 0; !table->is_repeat && decoder->fuel > 0; slot++) {
        uint8_t bytes[QN_HW_TEXTURE_SIZE_B];
        const uint64_t at = address + slot * sizeof(bytes);
        if (decoder->memory.read(&decoder->memory, at, bytes, sizeof(bytes)) < sizeof(bytes))
            return;
        if (qn_is_zero(bytes, sizeof(bytes))) {
            qn_decoder_array(decoder, table, QN_NODE_ARRAY, "later slots", at, 0);
            return;
        }
        if (is_descriptor(record, bytes))
            qn_decode_descriptor(decoder, table, record, address, slot);
        else
            qn_decoder_data(decoder, table, "other data", at, sizeof(bytes),
                            sizeof(bytes) / sizeof(uint32_t));
    }
}

static void add_table(struct qn_decoder *decoder, struct qn_node *launch,
                      const struct qn_evaluation *evaluation, enum root_table root,
                      const char *name, const struct qn_hw_record *record, struct qn_table_use *use)
{
    uint64_t table;
    if (!qn_evaluate_pair(evaluation, qn_uniform(2 * root), &table))
        return;
    qn_known_indices_sort(&use->slots);
    QN_EACH(slot, &use->slots)
        qn_decode_descriptor(decoder, launch, record, table, *slot);
    if (use->is_indexed)
        add_indexed_table(decoder, launch, name, record, table);
}

/* ---- Data ---- */

static bool is_mapped(const struct qn_decoder *decoder, uint64_t address)
{
    uint8_t byte;
    return decoder->memory.read(&decoder->memory, address, &byte, sizeof(byte));
}

/* Two words that together are a mapped address are taken for a pointer. */
static bool add_pointer(struct qn_decoder *decoder, struct qn_node *node,
                        const struct qn_evaluation *evaluation, const uint32_t words[2],
                        uint32_t index)
{
    uint64_t pointer = (uint64_t)words[1] << 32 | words[0];
    if (!words[1] || !is_mapped(decoder, pointer))
        return false;
    qn_node_value(node, "word", QN_VALUE_ADDRESS, pointer)->number = index;
    if (!qn_intervals_find(&evaluation->bases, pointer))
        qn_decoder_array(decoder, node, QN_NODE_ARRAY, "array", pointer, ARRAY_WORDS_SHOWN);
    return true;
}

static void add_constants(struct qn_decoder *decoder, struct qn_node *launch,
                          const struct qn_evaluation *evaluation, struct qn_read_region *region)
{
    const struct qn_known_indices *read = &region->words;
    if (!read->count)
        return;
    qn_known_indices_sort(&region->words);

    struct qn_node *node = qn_node_add(launch, QN_NODE_DATA, "constants");
    node->address = region->key.start;
    decoder->fuel -= 1 + (int64_t)(read->count / ARRAY_WORDS_SHOWN);
    QN_EACH(index, read) {
        const bool is_pair =
            *index % 2 == 0 && index + 1 < read->items + read->count && index[1] == *index + 1;
        uint32_t words[2] = {0};
        if (decoder->memory.read(&decoder->memory, node->address + *index * sizeof(*words), words,
                                 sizeof(words)) < sizeof(*words)) {
            qn_node_problem(node, node->size_B ? "its end is not mapped" : "it is not mapped");
            return;
        }
        if (is_pair && add_pointer(decoder, node, evaluation, words, *index))
            index++;
        else
            qn_decoder_word(node, *index, words[0]);
        node->size_B = (*index + UINT64_C(1)) * sizeof(*words);
    }
}

static void add_regions(struct qn_decoder *decoder, struct qn_node *launch,
                        const struct qn_evaluation *evaluation, size_t first)
{
    for (size_t i = first; i < evaluation->regions.count; i++) {
        struct qn_read_region *region = evaluation->regions.items[i];
        if (!region->key.start) /* a buffer that this launch goes without */
            continue;
        add_constants(decoder, launch, evaluation, region);
        if (region->is_indexed)
            qn_decoder_array(decoder, launch, QN_NODE_ARRAY,
                             region->is_written ? "written array" : "array", region->key.start,
                             region->is_written ? 0 : ARRAY_WORDS_SHOWN);
    }
}

/* What the launch program itself loads is its table of roots. */
static void add_roots(struct qn_node *launch, const struct qn_evaluation *evaluation)
{
    uint64_t root, table_B = 0;
    for (uint32_t i = 0; i < QN_HW_MAX_ROOTS; i++) {
        if (!qn_evaluate_pair(evaluation, qn_uniform(2 * i), &root))
            continue;
        qn_node_value(launch, "root", QN_VALUE_ADDRESS, root)->number = i;
        table_B = (i + 1) * sizeof(root);
    }
    QN_EACH(region, &evaluation->regions) {
        struct qn_node *table = qn_node_add(launch, QN_NODE_DATA, "root table");
        table->address = (*region)->key.start;
        table->size_B = table_B;
    }
}

struct qn_node *qn_decode_launch(struct qn_decoder *decoder, struct qn_node *parent,
                                 const char *name, uint64_t offset)
{
    const uint64_t address = decoder->usc_base + offset;
    struct qn_node *launch = qn_decoder_object(decoder, parent, QN_NODE_GROUP, name, address);
    struct qn_evaluation evaluation = {0};
    if (launch->is_repeat)
        return launch;

    uint64_t preamble =
        add_program(decoder, launch, "launch program", address, ROLE_LAUNCH, &evaluation);
    add_roots(launch, &evaluation);
    const size_t root_tables = evaluation.regions.count;
    if (preamble)
        add_program(decoder, launch, "preamble", preamble, ROLE_PREAMBLE, &evaluation);
    if (evaluation.has_entry)
        add_shader(decoder, launch, &evaluation);

    add_table(decoder, launch, &evaluation, TABLE_TEXTURES, "texture table", &qn_hw_texture_record,
              &evaluation.textures);
    add_table(decoder, launch, &evaluation, TABLE_TEXTURES, "pbe table", &qn_hw_pbe_record,
              &evaluation.targets);
    add_table(decoder, launch, &evaluation, TABLE_SAMPLERS, "sampler table", &qn_hw_sampler_record,
              &evaluation.samplers);
    add_regions(decoder, launch, &evaluation, root_tables);
    qn_evaluation_release(&evaluation);
    return launch;
}
