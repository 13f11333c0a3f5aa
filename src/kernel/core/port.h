/* The little of C's library that the core uses, from Linux or from user space. */
#pragma once

#ifdef __KERNEL__
#include <asm/barrier.h>
#include <linux/errno.h>
#include <linux/string.h>
#include <linux/types.h>

/* For aligned cells in memory that the firmware or the GPU reads or writes meanwhile. */
#define QN_LOAD_ACQUIRE(cell)                                                                      \
    ({                                                                                             \
        typeof(*(cell)) loaded = READ_ONCE(*(cell));                                               \
        rmb();                                                                                     \
        loaded;                                                                                    \
    })
#define QN_STORE_RELEASE(cell, value)                                                              \
    do {                                                                                           \
        wmb();                                                                                     \
        WRITE_ONCE(*(cell), value);                                                                \
    } while (0)
/* For a store that a later release, message or invalidation publishes. */
#define QN_STORE(cell, value) WRITE_ONCE(*(cell), value)
#else
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define QN_LOAD_ACQUIRE(cell) __atomic_load_n(cell, __ATOMIC_ACQUIRE)
#define QN_STORE_RELEASE(cell, value) __atomic_store_n(cell, value, __ATOMIC_RELEASE)
#define QN_STORE(cell, value) __atomic_store_n(cell, value, __ATOMIC_RELAXED)
#endif
