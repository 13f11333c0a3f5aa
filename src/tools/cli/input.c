/* Reads the files that users give, and turns text as they save it into plain UTF-8. */
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/cli.h"

#define FIRST_CAPACITY_B 65536

/* Reads at most one byte past the limit, so that an endless input is refused quickly. */
static bool read_stream(struct qn_input *input, FILE *file, size_t limit_B)
{
    for (size_t capacity_B = FIRST_CAPACITY_B;; capacity_B *= 2) {
        capacity_B = QN_MIN(capacity_B, limit_B + 1);
        char *data = realloc(input->data, capacity_B + 1);
        if (!data)
            return false;
        input->data = data;
        input->size_B += fread(data + input->size_B, 1, capacity_B - input->size_B, file);
        data[input->size_B] = '\0';
        if (input->size_B < capacity_B || input->size_B > limit_B)
            return !ferror(file);
    }
}

bool qn_input_read(struct qn_input *input, const char *path, size_t limit_B)
{
    bool is_stdin = strcmp(path, "-") == 0;
    *input = (struct qn_input){.name = is_stdin ? "<stdin>" : path};
    qn_protect_input(path);

    FILE *file = is_stdin ? stdin : fopen(path, "rb");
    bool ok = file && read_stream(input, file, limit_B);
    if (!ok) {
        qn_cli_error("cannot read %s: %s", input->name, strerror(errno));
    } else if (input->size_B > limit_B) {
        qn_cli_error("%s is larger than the limit of %zu bytes", input->name, limit_B);
        ok = false;
    }

    if (file && !is_stdin)
        fclose(file);
    if (!ok) {
        free(input->data);
        input->data = NULL;
    }
    return ok;
}

static bool starts_with(const struct qn_input *input, const char *mark)
{
    return input->size_B >= strlen(mark) && memcmp(input->data, mark, strlen(mark)) == 0;
}

static bool convert_utf16(struct qn_input *input)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;

    size_t left_B = input->size_B, room_B = 2 * input->size_B;
    char *text = malloc(room_B + 1), *in = input->data, *out = text;
    bool ok = text && iconv(converter, &in, &left_B, &out, &room_B) != (size_t)-1;
    iconv_close(converter);
    if (!ok) {
        free(text);
        return false;
    }
    free(input->data);
    input->data = text;
    input->size_B = (size_t)(out - text);
    *out = '\0';
    return true;
}

bool qn_input_as_text(struct qn_input *input)
{
    static const char utf8_mark[] = "\xef\xbb\xbf";

    if ((starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff")) &&
        !convert_utf16(input)) {
        qn_cli_error("%s starts like UTF-16 text, but is not", input->name);
        return false;
    }
    if (memchr(input->data, '\0', input->size_B)) {
        qn_cli_error("%s is not text: it holds a NUL byte", input->name);
        return false;
    }

    char *out = input->data;
    for (const char *in = out + (starts_with(input, utf8_mark) ? strlen(utf8_mark) : 0); *in;
         in++) {
        if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    }
    *out = '\0';
    input->size_B = (size_t)(out - input->data);
    return true;
}
