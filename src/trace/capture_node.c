/* The preloaded library that records a program's requests to any render node of the Asahi UAPI. */
#include <errno.h>
#include <linux/kcmp.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/preload/preload.h"
#include "trace/recorder.h"
#include "trace/request.h"

/* Its recorder holds a descriptor of its own, and lasts as long as the process. */
struct open_file {
    struct qn_kernel *recorder;
    int first_fd;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct QN_LIST_OF(struct open_file) files;
static _Thread_local bool is_recorder; /* whose own requests come here too */

/* A child must not write into its parent's traces. */
static void forget_files(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    files.count = 0;
}

/* Handles belong to an open file, which may have many descriptors. Not every kernel can tell. */
static bool is_same_file(const struct open_file *file, int fd)
{
    long order = syscall(SYS_kcmp, getpid(), getpid(), KCMP_FILE, file->recorder->fd, fd);
    return order < 0 ? fd == file->first_fd : order == 0;
}

static struct qn_kernel *start_recorder(int fd)
{
    struct qn_reason ignored;
    struct qn_record_range range;
    struct qn_kernel *kernel = qn_kernel_open_node(fd, &ignored);
    int part;
    if (!kernel)
        return NULL;
    if (!qn_capture_open_part(&part, &range)) {
        kernel->close(kernel);
        return NULL;
    }
    if (!files.items)
        pthread_atfork(NULL, NULL, forget_files);
    QN_APPEND(&files, (struct open_file){qn_recorder_create(kernel, part, range), fd});
    return files.items[files.count - 1].recorder;
}

static struct qn_kernel *find_recorder(int fd)
{
    struct qn_kernel *recorder = NULL;
    pthread_mutex_lock(&lock);
    QN_EACH(file, &files)
        recorder = !recorder && is_same_file(file, fd) ? file->recorder : recorder;
    if (!recorder)
        recorder = start_recorder(fd);
    pthread_mutex_unlock(&lock);
    return recorder;
}

/* False if the request is none of a recorder's business. */
static bool record(int fd, unsigned long request, void *argument, int *error)
{
    if (is_recorder || !qn_recorder_wants(request, argument))
        return false;
    is_recorder = true;
    struct qn_kernel *recorder = find_recorder(fd);
    if (recorder)
        *error = recorder->ioctl(recorder, request, argument);
    is_recorder = false;
    return recorder;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's are reserved.
 */
QN_EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    int error;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);

    if (!record(fd, (uint32_t)request, argument, &error))
        return QN_NEXT(ioctl)(fd, request, argument);
    if (error)
        errno = -error;
    return error ? -1 : 0;
}
