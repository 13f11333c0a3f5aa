/* Reads one program of a case, with its buffers and uniforms. */
#include <ctype.h>
#include <stdlib.h>

#include "isa/text.h"
#include "tools/cli/exec_parse.h"

/* Enough for an atomic that returns a value, and for every publication word that code can name. */
#define DEFAULT_FRAME_B QN_HW_SCRATCH_ALIGN_B
#define DEFAULT_PUBLICATION_WORDS QN_NUM_PUB_WORDS

/* Text is a string, or a list of strings that are its lines. The caller frees the result. */
static char *join_lines(const json_t *value, size_t *length)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    char *text = NULL;
    FILE *out = open_memstream(&text, length);
    bool valid = out != NULL;

    for (size_t i = 0; valid && i < count; i++) {
        const char *line =
            json_string_value(json_is_array(value) ? json_array_get(value, i) : value);
        valid = line && fprintf(out, "%s\n", line) >= 0;
    }
    if (out && fclose(out) == 0 && valid)
        return text;
    free(text);
    return NULL;
}

static bool read_code(const struct qn_case_parser *parser, json_t *object, const char *hex_key,
                      const char *text_key, struct qn_case_code *code)
{
    const json_t *hex = qn_case_member(object, hex_key),
                 *assembly = qn_case_member(object, text_key);
    const char *key = hex ? hex_key : text_key;
    if (hex && assembly)
        return qn_case_refuse(parser, "give either \"%s\" or \"%s\", not both", hex_key, text_key);
    if (!hex && !assembly)
        return true;

    size_t length;
    char *text = join_lines(hex ? hex : assembly, &length);
    if (!text)
        return qn_case_refuse(parser, "\"%s\" must be a string or a list of strings", key);

    struct qn_text_error why, ignored;
    code->bytes = (hex ? qn_parse_hex : qn_assemble)(text, length, &code->size_B, &why);
    /* The key for hex takes assembly too. Text that is neither gets the likelier complaint. */
    if (!code->bytes && hex) {
        bool looks_like_hex = isdigit((unsigned char)text[strspn(text, " \n")]) ||
                              strspn(text, "0123456789abcdefABCDEF") >= 2 * sizeof(uint32_t);
        code->bytes = qn_assemble(text, length, &code->size_B, looks_like_hex ? &ignored : &why);
    }
    free(text);

    if (!code->bytes)
        return qn_case_refuse(parser, "\"%s\", line %u, column %u: %s", key, why.line, why.column,
                              why.message);
    if (code->size_B > QN_CASE_MAX_CODE_B)
        return qn_case_refuse(parser, "\"%s\" is longer than %u bytes", key, QN_CASE_MAX_CODE_B);
    if (code->size_B % 2)
        return qn_case_refuse(parser, "\"%s\" has an odd number of bytes, which no program has",
                              key);
    return true;
}

static bool holds_table(const struct qn_case_program *program, uint32_t slot)
{
    return program->texture_count && slot <= QN_CASE_SAMPLER_SLOT;
}

static bool read_buffers(const struct qn_case_parser *parser, const json_t *list,
                         struct qn_case_program *program)
{
    if (list && !json_is_array(list))
        return qn_case_refuse(parser, "\"buffers\" must be a list");
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        uint32_t slot = 0;
        if (!json_is_object(entry))
            return qn_case_refuse(parser, "each entry of \"buffers\" must be an object");
        if (!qn_case_integer(parser, qn_case_member(entry, "slot"), "slot", 0, QN_CASE_SLOTS - 1,
                             &slot))
            return false;
        if (program->buffers[slot].words)
            return qn_case_refuse(parser, "two buffers have slot %u", slot);
        if (holds_table(program, slot))
            return qn_case_refuse(parser, "with \"textures\", slots 0 and 1 address the tables");
        if (!qn_case_data(parser, entry, "buffers", "slot", slot, &program->buffers[slot], NULL))
            return false;
        qn_case_note_keys(parser, entry, "slot words bytes name note ");
    }
    return true;
}

static bool set_uniform(const struct qn_case_parser *parser, struct qn_case_program *program,
                        uint32_t index, uint32_t value)
{
    const uint32_t slot = index / 2;
    if (holds_table(program, slot) || (slot < QN_CASE_SLOTS && program->buffers[slot].words))
        return qn_case_refuse(parser, "u%u already holds the address of slot %u", index, slot);
    if (program->has_uniform[index])
        return qn_case_refuse(parser, "u%u is given twice", index);
    program->uniforms[index] = value;
    program->has_uniform[index] = true;
    return true;
}

static bool read_shared_memory(const struct qn_case_parser *parser, json_t *object,
                               struct qn_case_program *program)
{
    uint32_t slot = QN_CASE_SLOTS;
    if (!qn_case_option(parser, object, "shared_bytes", QN_HW_MAX_SHARED_B, &program->shared_B) ||
        !qn_case_option(parser, object, "shared_slot", QN_CASE_SLOTS - 1, &slot))
        return false;
    if (program->shared_B && program->kind != QN_ISA_PROGRAM_COMPUTE)
        return qn_case_refuse(parser, "only a compute program has \"shared_bytes\"");
    return slot == QN_CASE_SLOTS ||
           (set_uniform(parser, program, 2 * slot, QN_HW_SHARED_MEMORY_ROOT) &&
            set_uniform(parser, program, 2 * slot + 1, 0));
}

static bool read_uniforms(const struct qn_case_parser *parser, json_t *object,
                          struct qn_case_program *program)
{
    if (object && !json_is_object(object))
        return qn_case_refuse(parser,
                              "\"uniforms\" must be an object, such as {\"u4\": \"3f800000\"}");

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        char *end = NULL;
        bool is_named = tolower((unsigned char)key[0]) == 'u' && isdigit((unsigned char)key[1]);
        unsigned long index = is_named ? strtoul(key + 1, &end, 10) : 0;
        uint32_t value;

        if (!is_named || *end || index >= QN_HW_ARGUMENT_WORDS)
            return qn_case_refuse(parser, "the keys of \"uniforms\" are u0 to u%u",
                                  QN_HW_ARGUMENT_WORDS - 1);
        if (!qn_case_word(json_object_iter_value(at), &value))
            return qn_case_refuse(parser, "u%lu must be " QN_CASE_WORD_FORMS, index);
        if (!set_uniform(parser, program, (uint32_t)index, value))
            return false;
    }
    return true;
}

static void start_program(struct qn_case_program *program, enum qn_isa_program_kind kind)
{
    program->kind = kind;
    program->frame_B = DEFAULT_FRAME_B;
    program->publication_words = DEFAULT_PUBLICATION_WORDS;
}

bool qn_case_read_program(const struct qn_case_parser *parser, json_t *object,
                          enum qn_isa_program_kind kind, struct qn_case_program *program)
{
    start_program(program, kind);
    if (!read_code(parser, object, "code", "asm", &program->body) ||
        !read_code(parser, object, "preamble", "preamble_asm", &program->preamble))
        return false;
    if (!program->body.size_B)
        return qn_case_refuse(parser, "the case has no program in \"code\" or \"asm\"");
    return qn_case_option(parser, object, "frame_bytes", QN_HW_MAX_SCRATCH_B, &program->frame_B) &&
           qn_case_option(parser, object, "publication_words", QN_HW_MAX_PUBLICATION_WORDS,
                          &program->publication_words) &&
           qn_case_read_textures(parser, object, program) &&
           read_buffers(parser, qn_case_member(object, "buffers"), program) &&
           read_shared_memory(parser, object, program) &&
           read_uniforms(parser, qn_case_member(object, "uniforms"), program);
}

bool qn_case_assemble(struct qn_case_program *program, enum qn_isa_program_kind kind, char *text)
{
    struct qn_text_error error;
    start_program(program, kind);
    program->body.bytes =
        text ? qn_assemble(text, strlen(text), &program->body.size_B, &error) : NULL;
    free(text);
    return program->body.bytes;
}

struct qn_isa_program_needs qn_case_needs(const struct qn_case_program *program)
{
    struct qn_isa_program_needs needs = {0};
    struct qn_hazard hazard;
    qn_check_code(program->kind, program->body.bytes, program->body.size_B, &needs, &hazard);
    return needs;
}

void qn_case_program_finish(struct qn_case_program *program)
{
    for (size_t i = 0; i < QN_ARRAY_SIZE(program->buffers); i++)
        free(program->buffers[i].words);
    for (uint32_t i = 0; i < program->texture_count; i++)
        free(program->textures[i].data.words);
    free(program->textures);
    free(program->body.bytes);
    free(program->preamble.bytes);
}
