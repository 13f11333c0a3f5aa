/* Assembles a whole text: its lines, directives and labels. */
#include <stdlib.h>

#include "isa/parse.h"

/* A label's definition, or a jump to it. */
struct mention {
    struct qn_token name;
    size_t offset_B;
};

struct mentions {
    struct mention *items;
    size_t count, capacity;
};

struct assembler {
    struct qn_scanner scanner;
    struct mentions labels, jumps;
};

static bool add_mention(struct qn_scanner *scanner, struct mentions *list, struct mention mention)
{
    if (list->count == QN_MAX_PROGRAM_B)
        return qn_scan_fail(scanner, mention.name.start, "more labels than the limit of %u",
                            QN_MAX_PROGRAM_B);
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        struct mention *grown = realloc(list->items, list->capacity * sizeof(*grown));
        if (!grown)
            return qn_scan_fail(scanner, mention.name.start, "out of memory");
        list->items = grown;
    }
    list->items[list->count++] = mention;
    return true;
}

/* Reads a label or a statement. */
static bool assemble_item(struct assembler *assembler)
{
    struct qn_scanner *scanner = &assembler->scanner;
    struct mention word = {qn_scan_word(scanner, "."), scanner->size_B};
    if (!word.name.length)
        return qn_scan_expected(scanner, "an instruction or a label");
    qn_scan_blanks(scanner);
    if (qn_scan_text(scanner, ":"))
        return add_mention(scanner, &assembler->labels, word);
    if (qn_token_is(word.name, ".bytes"))
        return qn_scan_hex_line(scanner);

    struct qn_statement statement = {.mnemonic = word.name};
    return qn_assemble_statement(scanner, &statement) &&
           (!statement.label.length ||
            add_mention(scanner, &assembler->jumps,
                        (struct mention){statement.label, word.offset_B}));
}

static bool assemble_lines(struct assembler *assembler)
{
    struct qn_scanner *scanner = &assembler->scanner;
    for (qn_scan_blanks(scanner); scanner->at < scanner->end; qn_scan_blanks(scanner)) {
        if (qn_scan_at_line_end(scanner))
            scanner->at++;
        else if (*scanner->at == '#')
            qn_scan_rest_of_line(scanner);
        else if (!assemble_item(assembler))
            return false;
    }
    return true;
}

static int compare_names(const void *left, const void *right)
{
    const struct qn_token *a = &((const struct mention *)left)->name;
    const struct qn_token *b = &((const struct mention *)right)->name;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->start, b->start, a->length);
}

static bool sort_labels(struct assembler *assembler)
{
    struct mentions *labels = &assembler->labels;
    if (labels->count)
        qsort(labels->items, labels->count, sizeof(*labels->items), compare_names);
    for (size_t i = 1; i < labels->count; i++) {
        const struct mention *a = &labels->items[i - 1], *b = &labels->items[i];
        if (!compare_names(a, b))
            return qn_scan_fail(&assembler->scanner, QN_MAX(a->name.start, b->name.start),
                                "the label '%.*s' is defined twice", QN_QUOTE(a->name));
    }
    return true;
}

static bool resolve_jump(struct assembler *assembler, const struct mention *jump)
{
    struct qn_scanner *scanner = &assembler->scanner;
    const struct mentions *labels = &assembler->labels;
    const struct mention *label =
        labels->count ? bsearch(jump, labels->items, labels->count, sizeof(*jump), compare_names)
                      : NULL;
    if (!label)
        return qn_scan_fail(scanner, jump->name.start, "there is no label '%.*s'",
                            QN_QUOTE(jump->name));

    uint8_t *code = scanner->bytes + jump->offset_B, encoded[QN_MAX_INSTR_B];
    struct qn_instr instr;
    qn_decode(code, scanner->size_B - jump->offset_B, false, &instr);
    instr.displacement_B = (int64_t)label->offset_B - (int64_t)jump->offset_B;
    if (!qn_encode(&instr, QN_ENCODE_EXACT, encoded))
        return qn_scan_fail(scanner, jump->name.start, "'%.*s' is an odd number of bytes away",
                            QN_QUOTE(jump->name));
    memcpy(code, encoded, instr.length_B);
    return true;
}

uint8_t *qn_assemble(const char *text, size_t length, size_t *size_B, struct qn_text_error *error)
{
    struct assembler assembler = {0};
    qn_scanner_init(&assembler.scanner, text, length, error);
    bool succeeded = assemble_lines(&assembler) && sort_labels(&assembler);
    for (size_t i = 0; succeeded && i < assembler.jumps.count; i++)
        succeeded = resolve_jump(&assembler, &assembler.jumps.items[i]);
    free(assembler.labels.items);
    free(assembler.jumps.items);
    return qn_scanner_finish(&assembler.scanner, succeeded, size_B);
}
