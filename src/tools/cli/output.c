/* Writes results: whole files or none, and JSON. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/replace.h"
#include "tools/cli/cli.h"

struct contents {
    const void *data;
    size_t size_B;
};

static bool fill_file(int fd, void *data)
{
    const struct contents *contents = data;
    return qn_write_all(fd, contents->data, contents->size_B);
}

bool qn_output_write(const char *path, const void *data, size_t size_B)
{
    bool is_stdout = !path || strcmp(path, "-") == 0;
    if (!qn_output_check(path))
        return false;
    if (is_stdout ? size_B == 0 || fwrite(data, 1, size_B, stdout) == size_B
                  : qn_replace_file(path, fill_file, &(struct contents){data, size_B}))
        return true;
    qn_cli_error("cannot write %s: %s", is_stdout ? "to standard output" : path, strerror(errno));
    return false;
}

void qn_output_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENCODE_ANY);
    fputc('\n', stdout);
    json_decref(value);
}

json_t *qn_json_text(const char *text)
{
    json_t *string = json_string(text);
    char *plain = string ? NULL : strdup(text);
    if (!plain)
        return string;
    for (char *c = plain; *c; c++)
        *c = (char)((signed char)*c < 0 ? '?' : *c);
    string = json_string(plain);
    free(plain);
    return string;
}

const char *qn_json_string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int qn_json_int_at(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}
