/* The state of one client of the shim. Its device's lock guards it. */
#pragma once

#include "hw/platform.h"
#include "kernel/shim/device.h"
#include "kernel/shim/handles.h"
#include "kernel/shim/shim.h"

struct qn_shim_file {
    struct qn_host *device;
    struct qn_handles buffers, spaces, timestamp_buffers, queues, syncobjs;
    struct qn_intervals shared_handles; /* of exported and imported buffers: see sharing.c */
    bool quiet;
};

/* A client of a given device, to which it takes a reference; or NULL. */
struct qn_shim_file *qn_shim_open_on(struct qn_host *device);

/* Records why a request fails, and returns -error. */
int qn_shim_refuse(int error, const char *format, ...) QN_PRINTF(2, 3);

/* The UAPI passes pointers as integers. */
static inline void *qn_shim_user_pointer(uint64_t value)
{
    return (void *)(uintptr_t)value;
}

static inline bool qn_shim_is_page_aligned(uint64_t value)
{
    return value % QN_HW_PAGE_SIZE_B == 0;
}
