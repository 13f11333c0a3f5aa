/* Writes beside a file and renames, so that a failure leaves the old contents. */
#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool qn_write_all(int fd, const void *bytes, size_t size_B)
{
    for (size_t done_B = 0; done_B < size_B;) {
        ssize_t written_B = write(fd, (const char *)bytes + done_B, size_B - done_B);
        if (written_B < 0 && errno != EINTR)
            return false;
        done_B += QN_MAX(written_B, 0);
    }
    return true;
}

static bool fill_and_close(int fd, bool (*fill)(int fd, void *data), void *data)
{
    if (fd < 0)
        return false;
    bool filled = fill(fd, data);
    return close(fd) == 0 && filled;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

/* A signal that ends the program waits, so that no temporary file stays behind. */
static sigset_t hold_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    sigset_t held, callers;
    sigemptyset(&held);
    for (size_t i = 0; i < QN_ARRAY_SIZE(endings); i++)
        sigaddset(&held, endings[i]);
    sigprocmask(SIG_BLOCK, &held, &callers);
    return callers;
}

static bool replace(const char *path, mode_t mode, bool (*fill)(int fd, void *data), void *data)
{
    char *temporary;
    if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
        return false;

    const sigset_t callers = hold_signals();
    int fd = mkostemp(temporary, O_CLOEXEC);
    bool ok = fill_and_close(fd, fill, data) && chmod(temporary, mode) == 0 &&
              rename(temporary, path) == 0;
    int error = errno;
    if (!ok && fd >= 0)
        unlink(temporary);
    sigprocmask(SIG_SETMASK, &callers, NULL);
    free(temporary);
    errno = error;
    return ok;
}

bool qn_replace_file(const char *path, bool (*fill)(int fd, void *data), void *data)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return replace(path, new_file_mode(), fill, data);
    if (!S_ISREG(status.st_mode))
        return fill_and_close(open(path, O_WRONLY | O_CLOEXEC), fill, data);

    char *target = realpath(path, NULL);
    bool ok = target && replace(target, status.st_mode & ALLPERMS, fill, data);
    free(target);
    return ok;
}
