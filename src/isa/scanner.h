/* Reads text as people save it, and collects the bytes that it stands for. The assembler and the
 * hex reader share this. */
#pragma once

#include "base/macros.h"
#include "isa/text.h"

/* A piece of the text. */
struct qn_token {
    const char *start;
    size_t length;
};

struct qn_scanner {
    const char *start, *at, *end;
    struct qn_text_error *error;
    uint8_t *bytes;
    size_t size_B, capacity_B;
};

void qn_scanner_init(struct qn_scanner *scanner, const char *text, size_t length,
                     struct qn_text_error *error);
/* Returns the bytes if `succeeded`, and otherwise frees them. */
uint8_t *qn_scanner_finish(struct qn_scanner *scanner, bool succeeded, size_t *size_B);

/* These fill in the error and return false. */
bool qn_scan_fail(struct qn_scanner *scanner, const char *where, const char *format, ...)
    QN_PRINTF(3, 4);
bool qn_scan_expected(struct qn_scanner *scanner, const char *what);

/* For "%.*s": enough of a token to recognise it. */
#define QN_QUOTE(token) (int)QN_MIN((token).length, 40), (token).start

/* Passes over spaces and comments, but not the end of the line. */
void qn_scan_blanks(struct qn_scanner *scanner);
void qn_scan_rest_of_line(struct qn_scanner *scanner);
bool qn_scan_at_line_end(const struct qn_scanner *scanner);
/* Passes over `text` if it comes next, in either case. */
bool qn_scan_text(struct qn_scanner *scanner, const char *text);
/* Letters, digits, underscores and the `extra` characters. It may be empty. */
struct qn_token qn_scan_word(struct qn_scanner *scanner, const char *extra);

bool qn_token_is(struct qn_token token, const char *text);
/* Decimal, or hexadecimal after 0x, with an optional sign. */
bool qn_token_integer(struct qn_token token, int64_t *value);
/* Returns -1 for anything but a hex digit. */
int qn_hex_digit(char c);

bool qn_scan_emit(struct qn_scanner *scanner, const uint8_t *bytes, size_t size_B);

/* hex.c: reads hex bytes up to the end of the line. */
bool qn_scan_hex_line(struct qn_scanner *scanner);
