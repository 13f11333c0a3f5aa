/* Reads hex bytes as people paste them. */
#include <string.h>

#include "isa/scanner.h"

/* What surrounds the bytes in C and Python source. */
#define PUNCTUATION ",{}[]()\"'"

static bool scan_digits(struct qn_scanner *scanner)
{
    const char *start = scanner->at;
    bool prefixed = qn_scan_text(scanner, "0x") || qn_scan_text(scanner, "\\x");
    struct qn_token digits = qn_scan_word(scanner, "");
    if (!digits.length)
        return qn_scan_expected(scanner, "hex digits");
    for (const char *c = digits.start; c < scanner->at; c++) {
        if (qn_hex_digit(*c) < 0)
            return qn_scan_fail(scanner, c, "'%c' is not a hex digit", *c);
    }
    if (digits.length == 1 && prefixed)
        return qn_scan_emit(scanner, &(uint8_t){(uint8_t)qn_hex_digit(*digits.start)}, 1);
    if (digits.length % 2)
        return qn_scan_fail(scanner, start, "'%.*s' has an odd number of hex digits",
                            QN_QUOTE(digits));
    for (const char *c = digits.start; c < scanner->at; c += 2) {
        uint8_t byte = (uint8_t)(16 * qn_hex_digit(c[0]) + qn_hex_digit(c[1]));
        if (!qn_scan_emit(scanner, &byte, 1))
            return false;
    }
    return true;
}

bool qn_scan_hex_line(struct qn_scanner *scanner)
{
    for (qn_scan_blanks(scanner); !qn_scan_at_line_end(scanner); qn_scan_blanks(scanner)) {
        if (*scanner->at == '#')
            qn_scan_rest_of_line(scanner);
        else if (*scanner->at && strchr(PUNCTUATION, *scanner->at))
            scanner->at++;
        else if (!scan_digits(scanner))
            return false;
    }
    return true;
}

/* A dump starts its lines with an offset, a colon and a space. */
static void skip_offset(struct qn_scanner *scanner)
{
    qn_scan_blanks(scanner);
    const char *start = scanner->at;
    qn_scan_text(scanner, "0x");
    while (scanner->at < scanner->end && qn_hex_digit(*scanner->at) >= 0)
        scanner->at++;
    if (scanner->at == start || !(qn_scan_text(scanner, ": ") || qn_scan_text(scanner, ":\t")))
        scanner->at = start;
}

uint8_t *qn_parse_hex(const char *text, size_t length, size_t *size_B, struct qn_text_error *error)
{
    struct qn_scanner scanner;
    qn_scanner_init(&scanner, text, length, error);
    bool succeeded;
    do {
        skip_offset(&scanner);
        succeeded = qn_scan_hex_line(&scanner);
    } while (succeeded && (qn_scan_text(&scanner, "\n") || qn_scan_text(&scanner, "\r")));
    return qn_scanner_finish(&scanner, succeeded, size_B);
}
