/* Keeps a command's output from taking the place of something that the command uses. Files are
 * compared by identity, so no spelling of a path and no link gets past. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/cli.h"

/* What parts a file's name from the rest of an argument, as in "--in=a,b" or "./a <b; c". */
#define SEPARATORS " \t\n=,:;@&|<>()'\"`"

static struct protected_file {
    dev_t device;
    ino_t inode;
    const char *role;
} *files;
static size_t file_count;

static void protect(const struct stat *status, const char *role)
{
    if (!S_ISREG(status->st_mode))
        return;
    struct protected_file *more = reallocarray(files, file_count + 1, sizeof(*files));
    if (!more)
        exit(qn_cli_error("out of memory"));
    files = more;
    files[file_count++] = (struct protected_file){status->st_dev, status->st_ino, role};
}

static void protect_path(const char *path, const char *role)
{
    struct stat status;
    if (stat(path, &status) == 0)
        protect(&status, role);
}

void qn_protect_input(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") != 0)
        protect_path(path, "the input");
    else if (fstat(STDIN_FILENO, &status) == 0)
        protect(&status, "the input");
}

/* Any word may be a program that a launcher looks for in PATH. */
static void protect_word(const char *word, size_t length)
{
    static const char role[] = "named in the command";
    const char *folders = getenv("PATH");
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%.*s", (int)length, word);
    protect_path(path, role);
    if (length > 2 && word[0] == '-')
        protect_path(path + 2, role); /* as in -fFILE */

    for (const char *at = folders; at && *at && !memchr(word, '/', length); at += *at == ':') {
        const size_t folder_length = strcspn(at, ":");
        snprintf(path, sizeof(path), "%.*s/%.*s", (int)folder_length, at, (int)length, word);
        protect_path(path, role);
        at += folder_length;
    }
}

void qn_protect_command(char *const *arguments)
{
    qn_protect_input("-");
    for (; *arguments; arguments++) {
        const char *value = strchr(*arguments, '=');
        protect_word(*arguments, strlen(*arguments));
        if (value)
            protect_word(value + 1, strlen(value + 1));
        for (const char *at = *arguments; *(at += strspn(at, SEPARATORS));) {
            const size_t length = strcspn(at, SEPARATORS);
            protect_word(at, length);
            at += length;
        }
    }
}

/* A script may start a program that no argument names. Quince writes nothing that opens so. */
static bool is_program(const char *path)
{
    char start[4] = "";
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_read = read(fd, start, sizeof(start)) > 0;
    close(fd);
    return is_read && (memcmp(start, "\177ELF", 4) == 0 || memcmp(start, "#!", 2) == 0);
}

static const char *role_of(const char *path, const struct stat *status)
{
    for (size_t i = 0; i < file_count; i++) {
        if (files[i].device == status->st_dev && files[i].inode == status->st_ino)
            return files[i].role;
    }
    return is_program(path) ? "a program" : NULL;
}

/* Of a file that need not exist; for the caller to free, or NULL with errno set. */
static char *resolve(const char *path)
{
    char *whole = realpath(path, NULL), *copy = whole || !*path ? NULL : strdup(path);
    char *folder = copy ? realpath(dirname(copy), NULL) : NULL;
    const char *slash = strrchr(path, '/');
    if (folder && asprintf(&whole, "%s/%s", folder, slash ? slash + 1 : path) < 0)
        whole = NULL;
    free(folder);
    free(copy);
    return whole;
}

/* A file is replaced by renaming, which takes the right to write its folder. Gives an errno. */
static int why_unwritable(const char *path)
{
    char *whole = resolve(path);
    const int error = whole && access(dirname(whole), W_OK) == 0 ? 0 : errno;
    free(whole);
    return error;
}

bool qn_output_check(const char *path)
{
    struct stat status;
    if (!path || strcmp(path, "-") == 0)
        return true;
    const bool exists = stat(path, &status) == 0, is_special = exists && !S_ISREG(status.st_mode);
    const char *role = exists && !is_special ? role_of(path, &status) : NULL;
    if (role)
        return !qn_cli_error("%s is %s: write to another file", path, role);

    const int error = !is_special ? why_unwritable(path) : S_ISDIR(status.st_mode) ? EISDIR : 0;
    return !error || !qn_cli_error("cannot write %s: %s", path, strerror(error));
}

bool qn_outputs_differ(const char *first, const char *second)
{
    char *a = resolve(first), *b = resolve(second);
    const bool same = strcmp(first, second) == 0 || (a && b && strcmp(a, b) == 0);
    free(a);
    free(b);
    return !same || !qn_cli_error("two outputs cannot both go to %s", first);
}
