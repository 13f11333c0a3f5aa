/* Reads the tab-separated test vectors in the folder that QUINCE_VECTORS names.
 *
 *     struct qn_tsv tsv;
 *     qn_tsv_open(&tsv, "images.tsv");
 *     while (qn_tsv_next(&tsv))
 *         check(qn_tsv_cell(&tsv, "input"));
 *
 * Call these from a cmocka test: they skip it if there are no vectors, and fail it on bad data. */
#pragma once

#include <stdio.h>

#include "support/test.h"

/* For a file of another form. */
FILE *qn_vectors_open(const char *name);

#define QN_TSV_MAX_COLUMNS 16

struct qn_tsv {
    unsigned line; /* of the current row, from 1 */
    unsigned column_count;
    char *names[QN_TSV_MAX_COLUMNS];
    char *cells[QN_TSV_MAX_COLUMNS]; /* "" where a row is short */

    FILE *file;
    char *header, *row;
    size_t row_capacity;
};

/* The first line names the columns. Empty lines and those that start with # are passed over. */
void qn_tsv_open(struct qn_tsv *tsv, const char *name);
/* Returns false, and frees everything, after the last row. */
bool qn_tsv_next(struct qn_tsv *tsv);
const char *qn_tsv_cell(const struct qn_tsv *tsv, const char *column);

/* For cells of the form "key=value key=value". */

/* The value, which ends at a space or the NUL; NULL if the key is absent. */
const char *qn_pair_find(const char *pairs, const char *key);
bool qn_pair_is(const char *pairs, const char *key, const char *value);
/* Decimal, or hexadecimal after 0x. */
uint64_t qn_pair_uint(const char *pairs, const char *key, uint64_t absent);
double qn_pair_float(const char *pairs, const char *key, double absent);

/* Reads bytes written as pairs of hex digits, with any spaces between. Returns their number. */
size_t qn_hex_bytes(const char *text, uint8_t *bytes, size_t capacity_B);
