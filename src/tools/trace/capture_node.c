/* The preloaded library that records a program's requests to any render node of the Asahi UAPI. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "kernel/preload/preload.h"
#include "tools/trace/recorder.h"
#include "tools/trace/request.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* One for each open file. It holds a descriptor of its own, and lasts as long as the process. */
static struct QN_LIST_OF(struct qn_kernel *) recorders;
static _Thread_local bool is_recorder; /* whose own requests come here too */

/* A child must not write into its parent's traces. */
static void forget_recorders(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    recorders.count = 0;
}

/* Handles belong to an open file, which may have many descriptors. A sandbox may forbid kcmp(), but
 * they also share their flags, and appending means nothing to a render node. */
static bool is_same_file(int own_fd, int fd)
{
    const int flags = fcntl(own_fd, F_GETFL);
    if (flags < 0 || fcntl(fd, F_GETFL) != flags || fcntl(own_fd, F_SETFL, flags ^ O_APPEND) != 0)
        return false;
    const bool has_followed = fcntl(fd, F_GETFL) != flags;
    fcntl(own_fd, F_SETFL, flags);
    return has_followed;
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
    if (!recorders.items)
        pthread_atfork(NULL, NULL, forget_recorders);
    QN_APPEND(&recorders, qn_recorder_create(kernel, part, range));
    return recorders.items[recorders.count - 1];
}

static struct qn_kernel *find_recorder(int fd)
{
    struct qn_kernel *recorder = NULL;
    pthread_mutex_lock(&lock);
    QN_EACH(known, &recorders)
        recorder = !recorder && is_same_file((*known)->fd, fd) ? *known : recorder;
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
