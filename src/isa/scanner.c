/* Splits text into words, knows its comments and line ends, and places errors in it. */
#include "isa/scanner.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\uFEFF"
#define NO_BREAK_SPACE "\u00A0"
#define FIRST_CAPACITY_B 256
#define LARGEST_INTEGER (INT64_C(1) << 58)

void qn_scanner_init(struct qn_scanner *scanner, const char *text, size_t length,
                     struct qn_text_error *error)
{
    *scanner = (struct qn_scanner){.at = text, .end = text + length, .error = error};
    qn_scan_text(scanner, BYTE_ORDER_MARK);
    scanner->start = scanner->at;
}

uint8_t *qn_scanner_finish(struct qn_scanner *scanner, bool succeeded, size_t *size_B)
{
    if (succeeded && qn_scan_emit(scanner, NULL, 0)) {
        *size_B = scanner->size_B;
        return scanner->bytes;
    }
    free(scanner->bytes);
    return NULL;
}

static bool continues_character(char byte)
{
    return (unsigned char)byte >> 6 == 2;
}

bool qn_scan_fail(struct qn_scanner *scanner, const char *where, const char *format, ...)
{
    struct qn_text_error *error = scanner->error;
    error->line = error->column = 1;
    for (const char *c = scanner->start; c < where; c++) {
        if (*c == '\n' || (*c == '\r' && (c + 1 == scanner->end || c[1] != '\n'))) {
            error->line++;
            error->column = 1;
        } else if (!continues_character(*c)) {
            error->column++;
        }
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    return false;
}

bool qn_scan_expected(struct qn_scanner *scanner, const char *what)
{
    const char *at = scanner->at;
    if (qn_scan_at_line_end(scanner))
        return qn_scan_fail(scanner, at, "expected %s, but the line ends", what);
    if (*at < ' ' || *at > '~')
        return qn_scan_fail(scanner, at, "expected %s, but found byte 0x%02x", what, (uint8_t)*at);
    struct qn_token found = qn_scan_word(scanner, "");
    found.length += !found.length;
    return qn_scan_fail(scanner, at, "expected %s, but found '%.*s'", what, QN_QUOTE(found));
}

/* Not <ctype.h>: its answers follow the application's locale. */
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool starts_with(const char *at, size_t length, const char *text)
{
    for (size_t i = 0; text[i]; i++) {
        if (i == length || lower(at[i]) != lower(text[i]))
            return false;
    }
    return true;
}

bool qn_scan_text(struct qn_scanner *scanner, const char *text)
{
    if (!starts_with(scanner->at, (size_t)(scanner->end - scanner->at), text))
        return false;
    scanner->at += strlen(text);
    return true;
}

bool qn_token_is(struct qn_token token, const char *text)
{
    return starts_with(token.start, token.length, text) && strlen(text) == token.length;
}

bool qn_scan_at_line_end(const struct qn_scanner *scanner)
{
    return scanner->at == scanner->end || *scanner->at == '\n' || *scanner->at == '\r';
}

void qn_scan_rest_of_line(struct qn_scanner *scanner)
{
    while (!qn_scan_at_line_end(scanner))
        scanner->at++;
}

/* One that is never closed stays where it is, to be reported. */
static bool scan_block_comment(struct qn_scanner *scanner)
{
    const char *start = scanner->at;
    if (!qn_scan_text(scanner, "/*"))
        return false;
    for (; scanner->at < scanner->end; scanner->at++) {
        if (qn_scan_text(scanner, "*/"))
            return true;
    }
    scanner->at = start;
    return false;
}

void qn_scan_blanks(struct qn_scanner *scanner)
{
    while (qn_scan_text(scanner, " ") || qn_scan_text(scanner, "\t") ||
           qn_scan_text(scanner, "\f") || qn_scan_text(scanner, NO_BREAK_SPACE) ||
           scan_block_comment(scanner))
        continue;
    if (qn_scan_text(scanner, ";") || qn_scan_text(scanner, "//"))
        qn_scan_rest_of_line(scanner);
}

struct qn_token qn_scan_word(struct qn_scanner *scanner, const char *extra)
{
    const char *start = scanner->at;
    for (; scanner->at < scanner->end; scanner->at++) {
        int c = lower(*scanner->at);
        if (!(c >= 'a' && c <= 'z') && !(c >= '0' && c <= '9') && c != '_' &&
            !(c && strchr(extra, c)))
            break;
    }
    return (struct qn_token){start, (size_t)(scanner->at - start)};
}

int qn_hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    return lower(c) >= 'a' && lower(c) <= 'f' ? lower(c) - 'a' + 10 : -1;
}

bool qn_token_integer(struct qn_token token, int64_t *value)
{
    struct qn_scanner digits = {.at = token.start, .end = token.start + token.length};
    bool negative = !qn_scan_text(&digits, "+") && qn_scan_text(&digits, "-");
    int base = qn_scan_text(&digits, "0x") ? 16 : 10;
    if (digits.at == digits.end)
        return false;
    for (*value = 0; digits.at < digits.end; digits.at++) {
        int digit = qn_hex_digit(*digits.at);
        if (digit < 0 || digit >= base || *value > LARGEST_INTEGER)
            return false;
        *value = *value * base + digit;
    }
    *value = negative ? -*value : *value;
    return true;
}

bool qn_scan_emit(struct qn_scanner *scanner, const uint8_t *bytes, size_t size_B)
{
    if (scanner->size_B + size_B > QN_MAX_PROGRAM_B)
        return qn_scan_fail(scanner, scanner->at, "the code is longer than the limit of 4 MiB");
    if (!scanner->bytes || scanner->size_B + size_B > scanner->capacity_B) {
        scanner->capacity_B = 2 * scanner->capacity_B + FIRST_CAPACITY_B;
        uint8_t *grown = realloc(scanner->bytes, scanner->capacity_B);
        if (!grown)
            return qn_scan_fail(scanner, scanner->at, "out of memory");
        scanner->bytes = grown;
    }
    if (size_B)
        memcpy(scanner->bytes + scanner->size_B, bytes, size_B);
    scanner->size_B += size_B;
    return true;
}
