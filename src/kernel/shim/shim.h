/* The Asahi DRM UAPI in user space, over the simulator: what libquince-sim.so exports. */
#pragma once

#include "base/macros.h"

#define QN_SHIM_LIBRARY "libquince-sim.so"
#define QN_SHIM_SYMBOL "qn_shim_3" /* the number changes with this structure */

/* How the shim describes itself when it is asked for its version. */
#define QN_SHIM_DESCRIPTION "Quince's simulator"

/* What an open render node is to a kernel. Any thread may use it. */
struct qn_shim_file;

struct qn_shim {
    struct qn_shim_file *(*open)(void);
    /* Cancels the work that has not started. Every mapping must have been undone. */
    void (*close)(struct qn_shim_file *file);

    /* Takes the Asahi requests, and DRM's for buffers and sync objects. Gives 0 or -errno. */
    int (*ioctl)(struct qn_shim_file *file, unsigned long request, void *argument);

    /* Maps a whole buffer at the offset from GEM_MMAP_OFFSET, or gives NULL. */
    void *(*map)(struct qn_shim_file *file, uint64_t offset, uint64_t size_B);
    void (*unmap)(struct qn_shim_file *file, void *pointer);

    /* The rest stands for a kernel's log. */

    /* Why the calling thread's last failed request failed. */
    const char *(*refusal)(void);
    /* How the work behind a signalled sync object ended: 0 or -errno, as a sync file would give it.
     * `text` gets the reason for a failure, for the caller to free, or NULL. */
    int (*failure)(struct qn_shim_file *file, uint32_t syncobj, char **text);
    /* Stops failures from being written to standard error. */
    void (*quiet)(struct qn_shim_file *file);
    /* The device's first warning since the last call, for the caller to free; or NULL. */
    char *(*warning)(struct qn_shim_file *file);

    const struct qn_seam *seam; /* for tools that work below the kernel */
    /* Whether shaders can be compiled to host code. `text` gets the compiler's name, or why not. */
    bool (*has_host_compiler)(const char **text);
    /* See sim/tolerance.h. NULL while a program is being captured. */
    char *(*tolerate_hazards)(bool from_now_on);
};

extern const struct qn_shim qn_shim_3;

/* The same behind file descriptors, which are good in the process that got them only. */

#define QN_SHIM_NODE_SYMBOL "qn_shim_node_1"

enum qn_shim_fd_kind {
    QN_SHIM_FD_FOREIGN,
    QN_SHIM_FD_NODE,
    QN_SHIM_FD_BUFFER,
    QN_SHIM_FD_SYNC_FILE,
    QN_SHIM_FD_SYNCOBJ,
};

struct qn_shim_node {
    int (*open)(bool close_on_exec); /* gives a descriptor or -errno */
    /* Gives a buffer's size too, unless `size_B` is NULL. */
    enum qn_shim_fd_kind (*identify)(int fd, uint64_t *size_B);
    /* False for a foreign descriptor. */
    bool (*ioctl)(int fd, unsigned long request, void *argument, int *result);
    void *(*map)(int fd, uint64_t offset, uint64_t size_B);
    bool (*unmap)(void *pointer); /* false for a foreign mapping */
    void (*collect)(void);        /* releases what closed descriptors held */
};
