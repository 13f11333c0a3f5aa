/* The core's memory, registers and time, from the process and the simulated machine. */
#include <stdlib.h>

#include "kernel/shim/buffer.h"
#include "kernel/shim/tap.h"

#define BOOT_PAUSE_NS 20000
#define LONGEST_TICK_NS 100000000
#define ZERO_STEP_B 4096

/* Nothing here waits for a fence to get memory, so the lock is never dropped for it. */
void *qn_host_alloc(struct qn_host *host, size_t size_B, bool may_wait)
{
    (void)host;
    (void)may_wait;
    return calloc(1, size_B);
}

void qn_host_free(struct qn_host *host, void *pointer)
{
    (void)host;
    free(pointer);
}

int qn_host_alloc_pages(struct qn_host *host, struct qn_host_pages *pages, uint64_t size_B,
                        unsigned flags)
{
    (void)flags;
    struct qn_shim_extent *extent = qn_shim_memory_alloc(&host->memory, size_B);
    if (!extent)
        return -ENOMEM;
    *pages = (struct qn_host_pages){extent->bytes, extent->size_B, (uintptr_t)extent};
    return 0;
}

void qn_host_free_pages(struct qn_host *host, struct qn_host_pages *pages)
{
    struct qn_shim_extent *extent = qn_shim_user_pointer(pages->handle);
    extent->reachable_by = host->started;
    qn_shim_retire(host, extent);
}

uint64_t qn_host_physical(struct qn_host *host, const struct qn_host_pages *pages,
                          uint64_t offset_B)
{
    const struct qn_shim_extent *extent = qn_shim_user_pointer(pages->handle);
    (void)host;
    return extent->physical + offset_B;
}

/* Pages that were never written all read as one page of zeros, which stays in the cache. Writing
 * would give each a page of its own. */
void qn_host_zero(struct qn_host *host, const struct qn_host_pages *pages, uint64_t size_B)
{
    static uint8_t zeros[ZERO_STEP_B] __attribute__((aligned(ZERO_STEP_B)));

    (void)host;
    for (uint64_t at = 0; at < size_B; at += ZERO_STEP_B) {
        uint8_t *bytes = (uint8_t *)pages->cpu + at;
        size_t step_B = QN_MIN(size_B - at, ZERO_STEP_B);
        if (memcmp(bytes, zeros, step_B) != 0)
            memset(bytes, 0, step_B);
    }
}

uint64_t qn_host_read(struct qn_host *host, uint64_t address, unsigned size_B)
{
    return qn_machine_read(host->machine, address, size_B);
}

void qn_host_write(struct qn_host *host, uint64_t address, unsigned size_B, uint64_t value)
{
    qn_machine_write(host->machine, address, size_B, value);
    qn_shim_tap_note(host, (struct qn_seam_access){QN_SEAM_WRITE, size_B, address, value});
}

void qn_host_send(struct qn_host *host, uint8_t endpoint, uint64_t message)
{
    qn_machine_send(host->machine, endpoint, message);
    qn_shim_tap_note(host, (struct qn_seam_access){QN_SEAM_SEND, 0, endpoint, message});
}

void qn_host_clean(struct qn_host *host, const void *cpu, uint64_t physical, uint64_t size_B)
{
    (void)cpu;
    /* The core still empties its tables once the machine has gone. */
    if (host->machine)
        qn_machine_clean(host->machine, physical, size_B);
}

void qn_host_invalidate(struct qn_host *host, int context)
{
    context = context == QN_HOST_ALL_CONTEXTS ? QN_MACHINE_ALL_CONTEXTS : context;
    qn_machine_invalidate(host->machine, context);
    qn_shim_tap_note(host, (struct qn_seam_access){QN_SEAM_INVALIDATE, .value = context});
}

int qn_host_boot_rtkit(struct qn_host *host)
{
    (void)host;
    return -EOPNOTSUPP;
}

/* A process that was stopped, as by a debugger, must not wake to find that its GPU has timed out.
 */
uint64_t qn_host_now_ns(struct qn_host *host)
{
    uint64_t idle_ns = qn_machine_idle_ns(host->machine);
    if (idle_ns > host->idle_ns) {
        host->now_ns += QN_MIN(idle_ns - host->idle_ns, LONGEST_TICK_NS);
        host->idle_ns = idle_ns;
    }
    return host->now_ns;
}

void qn_host_pause(struct qn_host *host)
{
    qn_shim_tap_deliver(host);
    pthread_mutex_unlock(&host->lock);
    nanosleep(&(struct timespec){.tv_nsec = BOOT_PAUSE_NS}, NULL);
    pthread_mutex_lock(&host->lock);
}

void qn_host_settle(struct qn_host *host, unsigned time_ms)
{
    (void)host;
    (void)time_ms;
}

void qn_host_refusal(struct qn_host *host, const char *why)
{
    (void)host;
    qn_shim_refuse(EINVAL, "%s", why);
}
