/* The preloaded library that shows the simulator as a render node. */
#pragma once

#include <dlfcn.h>

#include "kernel/shim/shim.h"

#define QN_NODE_PATH "/dev/dri/renderD128"
#define QN_NODE_MAJOR 226
#define QN_NODE_MINOR 128

/* The function that this library stands in front of. */
#define QN_NEXT(name)                                                                              \
    ({                                                                                             \
        static void *_Atomic next;                                                                 \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #name);                                                        \
        (__typeof__(&(name)))next;                                                                 \
    })

bool qn_preload_is_node(int fd);
