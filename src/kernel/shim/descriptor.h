/* File descriptors that stand for the shim's objects, within one process.
 *
 * Each is one end of a socket pair, and is known by that socket's cookie. So copies of it need no
 * watching, the other end shows when the last copy is closed, and a byte makes it readable. */
#pragma once

#include "kernel/shim/fence.h"
#include "kernel/shim/shim.h"

struct qn_shim_descriptor {
    struct qn_interval cookie; /* one value */
    struct qn_list link;       /* among the device's sync files, until it is readable */
    enum qn_shim_fd_kind kind;
    void *object; /* referenced: a file, buffer, fence or sync object */
    int other_end;
    unsigned users; /* requests under way */
};

/* 0 for what is not a socket. Needs no lock. */
uint64_t qn_shim_cookie(int fd);

/* Gives a descriptor or -errno. On success the caller must give it a reference to the object. */
int qn_shim_descriptor_create(struct qn_host *device, enum qn_shim_fd_kind kind, void *object,
                              bool close_on_exec);
struct qn_shim_descriptor *qn_shim_descriptor_find(struct qn_host *device, uint64_t cookie);
/* The object, or NULL unless the descriptor is of that kind. */
void *qn_shim_descriptor_object(struct qn_host *device, int fd, enum qn_shim_fd_kind kind);

/* Takes one that the process has closed out of the table, for the caller to free; or gives NULL. */
struct qn_shim_descriptor *qn_shim_descriptor_take_closed(struct qn_host *device);

/* Makes the sync files of signalled fences readable. */
void qn_shim_wake_sync_files(struct qn_host *device);
