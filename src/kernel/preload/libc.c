/* Stands in front of the C library's calls on the node and on the descriptors that come from it.
 * The simulator is loaded when the node is first opened; until then each call costs one test. */
#undef _FILE_OFFSET_BITS /* each function is defined under both of its names */
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/install.h"
#include "base/loss.h"
#include "kernel/preload/preload.h"

#define ALSO_AS(name, other) QN_EXPORT __typeof__(other) other __attribute__((alias(#name)))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved. */

static const struct qn_shim_node *_Atomic node;

static enum qn_shim_fd_kind identify(int fd, uint64_t *size_B)
{
    return node && fd >= 0 ? node->identify(fd, size_B) : QN_SHIM_FD_FOREIGN;
}

bool qn_preload_is_node(int fd)
{
    return identify(fd, NULL) == QN_SHIM_FD_NODE;
}

static bool is_node_path(const char *path)
{
    /* The C library's declarations promise the compiler a pointer that callers may not keep to. */
    const char *volatile given = path;
    return given && strcmp(path, QN_NODE_PATH) == 0;
}

static int set_errno(int result)
{
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}

static int open_node(int flags)
{
    if (!node) {
        char *path = qn_library_path(QN_SHIM_LIBRARY);
        void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
        free(path);
        if (!library || !(node = dlsym(library, QN_SHIM_NODE_SYMBOL))) {
            qn_report_loss(QN_LOSS_NO_DRIVER, "cannot load the simulator: %s", dlerror());
            return set_errno(-ENODEV);
        }
    }
    return set_errno(node->open(flags & O_CLOEXEC));
}

static int open_with_mode(int folder, const char *path, int flags, va_list rest)
{
    bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    if (is_node_path(path))
        return open_node(flags);
    return QN_NEXT(openat)(folder, path, flags, has_mode ? va_arg(rest, mode_t) : 0);
}

QN_EXPORT int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_with_mode(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return fd;
}
ALSO_AS(open, open64);

QN_EXPORT int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_with_mode(folder, path, flags, rest);
    va_end(rest);
    return fd;
}
ALSO_AS(openat, openat64);

/* What a fortified program calls when its flags are not constant. */
QN_EXPORT int fortified_open(const char *path, int flags) __asm__("__open_2");
QN_EXPORT int fortified_open64(const char *path, int flags) __asm__("__open64_2");

int fortified_open(const char *path, int flags)
{
    return open(path, flags, 0);
}

int fortified_open64(const char *path, int flags)
{
    return open(path, flags, 0);
}

QN_EXPORT int close(int fd)
{
    bool is_ours = identify(fd, NULL) != QN_SHIM_FD_FOREIGN;
    int result = QN_NEXT(close)(fd);
    if (is_ours)
        node->collect();
    return result;
}

QN_EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);

    int result;
    if (node && node->ioctl(fd, (uint32_t)request, argument, &result))
        return set_errno(result);
    return QN_NEXT(ioctl)(fd, request, argument);
}

/* A buffer has one address in the process, so the caller cannot choose it. */
QN_EXPORT void *mmap(void *address, size_t size_B, int protection, int flags, int fd, off_t offset)
{
    if (identify(fd, NULL) == QN_SHIM_FD_FOREIGN)
        return QN_NEXT(mmap)(address, size_B, protection, flags, fd, offset);

    void *bytes = flags & MAP_FIXED ? NULL : node->map(fd, (uint64_t)offset, size_B);
    if (bytes)
        return bytes;
    errno = EINVAL;
    return MAP_FAILED;
}
ALSO_AS(mmap, mmap64);

QN_EXPORT int munmap(void *address, size_t size_B)
{
    return node && node->unmap(address) ? 0 : QN_NEXT(munmap)(address, size_B);
}

/* Seeking to its end is how a dma-buf's size is found. */
QN_EXPORT off_t lseek(int fd, off_t offset, int whence)
{
    uint64_t size_B = 0;
    if (identify(fd, &size_B) != QN_SHIM_FD_BUFFER)
        return QN_NEXT(lseek)(fd, offset, whence);
    return whence == SEEK_END ? (off_t)size_B : 0;
}
ALSO_AS(lseek, lseek64);

static int describe_node(struct stat *status)
{
    *status = (struct stat){.st_mode = S_IFCHR | DEFFILEMODE,
                            .st_nlink = 1,
                            .st_rdev = makedev(QN_NODE_MAJOR, QN_NODE_MINOR)};
    return 0;
}

QN_EXPORT int stat(const char *path, struct stat *status)
{
    return is_node_path(path) ? describe_node(status) : QN_NEXT(stat)(path, status);
}

QN_EXPORT int fstat(int fd, struct stat *status)
{
    return qn_preload_is_node(fd) ? describe_node(status) : QN_NEXT(fstat)(fd, status);
}

_Static_assert(sizeof(struct stat) == sizeof(struct stat64), "the host has 64 bits");

QN_EXPORT int stat64(const char *path, struct stat64 *status)
{
    return stat(path, (struct stat *)status);
}

QN_EXPORT int fstat64(int fd, struct stat64 *status)
{
    return fstat(fd, (struct stat *)status);
}

QN_EXPORT int access(const char *path, int mode)
{
    return is_node_path(path) ? 0 : QN_NEXT(access)(path, mode);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
