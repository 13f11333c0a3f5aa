/* Assembly text: printing instructions and programs, and reading them back. */
#pragma once

#include <stdio.h>

#include "isa/isa.h"

#define QN_INSTR_TEXT_SIZE 768
#define QN_MAX_PROGRAM_B (4u << 20)

/* Writes one line without its end. An instruction with QN_FORM_ANY has no length suffix. */
void qn_instr_format(const struct qn_instr *instr, char text[QN_INSTR_TEXT_SIZE]);

/* Writes up to QN_MAX_INSTR_B bytes as "0e 00 00 00". */
void qn_bytes_format(const uint8_t *code, size_t size_B, char text[3 * QN_MAX_INSTR_B]);

enum qn_disasm_flags {
    QN_DISASM_LAUNCH = 1 << 0, /* see qn_decode() */
    QN_DISASM_BYTES = 1 << 1,  /* a comment on each line with its offset and bytes */
};

/* One instruction, or bytes that are none. */
struct qn_line {
    size_t offset_B, length_B;
    const char *label; /* or NULL */
    const char *text;
    const char *problem;          /* what is unknown about it, or NULL */
    const struct qn_instr *instr; /* NULL if the text is a .bytes directive */
};

/* Returns false if memory ran out. */
bool qn_disassemble_lines(const uint8_t *code, size_t size_B, bool launch,
                          void (*emit)(void *context, const struct qn_line *line), void *context);

/* Prints text with labels that assembles to the same bytes, whatever they are. Returns the number
 * of lines with something unknown in them, or -1 if memory ran out. */
long qn_disassemble(FILE *out, const uint8_t *code, size_t size_B, unsigned flags);

struct qn_text_error {
    unsigned line, column; /* from 1 */
    char message[200];
};

/* Both return bytes for the caller to free, or NULL and an error. They refuse to make more than
 * QN_MAX_PROGRAM_B. */
uint8_t *qn_assemble(const char *text, size_t length, size_t *size_B, struct qn_text_error *error);

/* Takes hex bytes as people paste them: spaces, commas, 0x, either case, line breaks, comments. */
uint8_t *qn_parse_hex(const char *text, size_t length, size_t *size_B, struct qn_text_error *error);
