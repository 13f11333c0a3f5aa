/* Reads the tab-separated test vectors. */
#include "support/vectors.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool read_line(struct qn_tsv *tsv)
{
    while (getline(&tsv->row, &tsv->row_capacity, tsv->file) >= 0) {
        tsv->line++;
        tsv->row[strcspn(tsv->row, "\r\n")] = '\0';
        if (tsv->row[0] != '\0' && tsv->row[0] != '#')
            return true;
    }
    return false;
}

static unsigned split(char *line, char *cells[QN_TSV_MAX_COLUMNS])
{
    unsigned count = 0;
    for (unsigned i = 0; i < QN_TSV_MAX_COLUMNS; i++) {
        count += line != NULL;
        cells[i] = line ? strsep(&line, "\t") : "";
    }
    assert_null(line);
    return count;
}

FILE *qn_vectors_open(const char *name)
{
    const char *folder = getenv("QUINCE_VECTORS");
    char path[PATH_MAX];

    if (!folder || !folder[0]) {
        print_message("QUINCE_VECTORS is not set: %s is not checked\n", name);
        skip();
    }
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file)
        fail_msg("%s: %s", path, strerror(errno));
    return file;
}

void qn_tsv_open(struct qn_tsv *tsv, const char *name)
{
    *tsv = (struct qn_tsv){.file = qn_vectors_open(name)};
    assert_true(read_line(tsv));
    tsv->header = strdup(tsv->row);
    tsv->column_count = split(tsv->header, tsv->names);
}

bool qn_tsv_next(struct qn_tsv *tsv)
{
    if (read_line(tsv)) {
        split(tsv->row, tsv->cells);
        return true;
    }
    fclose(tsv->file);
    free(tsv->header);
    free(tsv->row);
    *tsv = (struct qn_tsv){0};
    return false;
}

const char *qn_tsv_cell(const struct qn_tsv *tsv, const char *column)
{
    for (unsigned i = 0; i < tsv->column_count; i++) {
        if (strcmp(tsv->names[i], column) == 0)
            return tsv->cells[i];
    }
    fail_msg("there is no column \"%s\"", column);
    return "";
}

const char *qn_pair_find(const char *pairs, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = strstr(pairs, key); at; at = strstr(at + 1, key)) {
        if ((at == pairs || at[-1] == ' ') && at[length] == '=')
            return at + length + 1;
    }
    return NULL;
}

bool qn_pair_is(const char *pairs, const char *key, const char *value)
{
    const char *found = qn_pair_find(pairs, key);
    return found && strcspn(found, " ") == strlen(value) &&
           strncmp(found, value, strlen(value)) == 0;
}

uint64_t qn_pair_uint(const char *pairs, const char *key, uint64_t absent)
{
    const char *found = qn_pair_find(pairs, key);
    return found ? strtoull(found, NULL, 0) : absent;
}

double qn_pair_float(const char *pairs, const char *key, double absent)
{
    const char *found = qn_pair_find(pairs, key);
    return found ? strtod(found, NULL) : absent;
}

size_t qn_hex_bytes(const char *text, uint8_t *bytes, size_t capacity_B)
{
    size_t count = 0;
    for (text += strspn(text, " \n"); *text; text += strspn(text, " \n")) {
        const char digits[] = {text[0], text[1], '\0'};
        assert_true(isxdigit((unsigned char)text[0]) && isxdigit((unsigned char)text[1]));
        assert_true(count < capacity_B);
        bytes[count++] = (uint8_t)strtoul(digits, NULL, 16);
        text += 2;
    }
    return count;
}
