/* A screen: one device, and what all its contexts share. */
#pragma once

#include "driver/gallium/handles.h"
#include "driver/gallium/jobs.h"
#include "driver/runtime/geometry_heap.h"
#include "driver/runtime/runtime.h"
#include "pipe/p_screen.h"

#define QN_MAX_UNIFORM_BUFFER_B QN_ZEROS_B

struct qn_screen {
    unsigned references;
    struct qn_device *device;
    struct qn_runtime *runtime;
    struct qn_jobs jobs;
    struct qn_shared_heap geometry_heap;
    struct qn_bindless_handles handles;

    /* Counts the times that a resource moved to other memory, which any context may have bound. */
    _Atomic uint32_t storage_epoch;
};

/* Both say why if they return NULL. The common screen is on the device that QUINCE_DEVICE names. */
struct qn_screen *qn_screen_open_node(int fd);
struct qn_screen *qn_screen_open_common(void);
void qn_screen_close(struct qn_screen *screen);

/* GLX lets the contexts of two connections share objects, so those are the screen's. */
struct qn_connection {
    struct pipe_screen base;
    struct qn_screen *screen;
    struct sw_winsys *winsys;   /* or NULL */
    struct renderonly *display; /* or NULL */
    int node_key;               /* the descriptor that Mesa finds the screen by, or 0 */
};

static inline struct qn_connection *qn_connection(struct pipe_screen *screen)
{
    return (struct qn_connection *)screen;
}

static inline struct qn_screen *qn_screen(struct pipe_screen *screen)
{
    return qn_connection(screen)->screen;
}

void qn_screen_init_caps(struct pipe_screen *screen);
void qn_screen_init_fences(struct pipe_screen *screen);
void qn_screen_init_formats(struct pipe_screen *screen);
void qn_screen_init_presenting(struct pipe_screen *screen);
void qn_screen_init_resources(struct pipe_screen *screen);
void qn_screen_init_sharing(struct pipe_screen *screen);
bool qn_screen_init_transfers(struct pipe_screen *screen);
