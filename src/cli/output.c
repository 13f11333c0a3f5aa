/* Writes results: whole files or none, and JSON. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"

static bool write_and_close(FILE *file, const void *data, size_t size_B)
{
    if (!file)
        return false;
    bool written = size_B == 0 || fwrite(data, 1, size_B, file) == size_B;
    return fclose(file) == 0 && written;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

/* Writes beside the file and renames, so that a failure leaves the old contents. */
static bool replace(const char *path, mode_t mode, const void *data, size_t size_B)
{
    char *temporary;
    if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
        return false;

    int fd = mkstemp(temporary);
    bool ok = fd >= 0 && write_and_close(fdopen(fd, "wb"), data, size_B) &&
              chmod(temporary, mode) == 0 && rename(temporary, path) == 0;
    int error = errno;
    if (!ok && fd >= 0)
        unlink(temporary);
    free(temporary);
    errno = error;
    return ok;
}

static bool write_path(const char *path, const void *data, size_t size_B)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return replace(path, new_file_mode(), data, size_B);
    if (!S_ISREG(status.st_mode))
        return write_and_close(fopen(path, "wb"), data, size_B);

    char *target = realpath(path, NULL); /* a link stays a link */
    bool ok = target && replace(target, status.st_mode & ALLPERMS, data, size_B);
    free(target);
    return ok;
}

bool qn_output_write(const char *path, const void *data, size_t size_B)
{
    bool is_stdout = !path || strcmp(path, "-") == 0;
    if (is_stdout ? size_B == 0 || fwrite(data, 1, size_B, stdout) == size_B
                  : write_path(path, data, size_B))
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
