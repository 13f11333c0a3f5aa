/* Keeps the table of descriptors. */
#include "kernel/shim/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t qn_shim_cookie(int fd)
{
    uint64_t cookie = 0;
    socklen_t size_B = sizeof(cookie);
    int callers_errno = errno;

    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size_B);
    errno = callers_errno;
    return cookie;
}

int qn_shim_descriptor_create(struct qn_host *device, enum qn_shim_fd_kind kind, void *object,
                              bool close_on_exec)
{
    struct qn_shim_descriptor *descriptor = malloc(sizeof(*descriptor));
    int ends[2];

    if (!descriptor || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        int error = errno;
        free(descriptor);
        return -error;
    }
    if (!close_on_exec)
        fcntl(ends[0], F_SETFD, 0);
    const uint64_t cookie = qn_shim_cookie(ends[0]);
    if (!cookie) { /* a sandbox may forbid asking for it */
        syscall(SYS_close, ends[0]);
        syscall(SYS_close, ends[1]);
        free(descriptor);
        return -EOPNOTSUPP;
    }
    *descriptor = (struct qn_shim_descriptor){
        {.start = cookie, .end = cookie + 1}, .kind = kind, .object = object, .other_end = ends[1]};
    qn_intervals_insert(&device->descriptors, &descriptor->cookie);
    qn_list_init(&descriptor->link);
    if (kind == QN_SHIM_FD_SYNC_FILE) {
        qn_list_insert_before(&device->sync_files, &descriptor->link);
        qn_shim_wake_sync_files(device);
    }
    return ends[0];
}

struct qn_shim_descriptor *qn_shim_descriptor_find(struct qn_host *device, uint64_t cookie)
{
    return (struct qn_shim_descriptor *)qn_intervals_find(&device->descriptors, cookie);
}

void *qn_shim_descriptor_object(struct qn_host *device, int fd, enum qn_shim_fd_kind kind)
{
    const struct qn_shim_descriptor *found = qn_shim_descriptor_find(device, qn_shim_cookie(fd));
    return found && found->kind == kind ? found->object : NULL;
}

struct qn_shim_descriptor *qn_shim_descriptor_take_closed(struct qn_host *device)
{
    QN_INTERVALS_FOR_EACH(struct qn_shim_descriptor, descriptor, &device->descriptors) {
        if (descriptor->users || poll(&(struct pollfd){.fd = descriptor->other_end}, 1, 0) != 1)
            continue;
        qn_intervals_remove(&device->descriptors, &descriptor->cookie);
        qn_list_remove(&descriptor->link);
        /* The preloaded close() would come back here for the lock. */
        syscall(SYS_close, descriptor->other_end);
        return descriptor;
    }
    return NULL;
}

void qn_shim_wake_sync_files(struct qn_host *device)
{
    QN_LIST_FOR_EACH(struct qn_shim_descriptor, descriptor, &device->sync_files) {
        const struct qn_shim_fence *fence = descriptor->object;
        if (!fence->signalled)
            continue;
        send(descriptor->other_end, "", 1, MSG_NOSIGNAL);
        qn_list_remove(&descriptor->link);
    }
}
