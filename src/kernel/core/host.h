/* What the core asks of its host, which is the Linux module or the shim. The host defines these.
 *
 * The host holds one sleeping lock, the device lock, around every call into the core, and so holds
 * it in all of these. None may call back into the core. That lock is taken on the way to signalling
 * a fence, so whatever can wait for memory says so here, and the host drops the lock meanwhile. */
#pragma once

#include "kernel/core/port.h"

struct qn_host;

/* ---- Memory ---- */

/* Zeroed memory for the core's own records, or NULL. May drop the lock if `may_wait`. */
void *qn_host_alloc(struct qn_host *host, size_t size_B, bool may_wait);
void qn_host_free(struct qn_host *host, void *pointer); /* accepts NULL */

/* Whole GPU pages of 16 KiB, coherent with the firmware and the GPU unless they hold page tables.
 */
struct qn_host_pages {
    void *cpu; /* NULL if the core did not ask to reach them */
    uint64_t size_B;
    uint64_t handle; /* the host's own */
};

/* Memory that the boot loader has set aside. */
struct qn_core_region {
    uint64_t physical, size_B;
    void *cpu;
};

enum qn_host_page_flags {
    QN_HOST_MAY_WAIT = 1 << 0, /* and so may drop the lock */
    QN_HOST_GPU_ONLY = 1 << 1, /* the core needs no pointer */
};

/* The pages are zeroed. Gives 0 or -ENOMEM. */
int qn_host_alloc_pages(struct qn_host *host, struct qn_host_pages *pages, uint64_t size_B,
                        unsigned int flags);
void qn_host_free_pages(struct qn_host *host, struct qn_host_pages *pages);
/* The address at which the GPU sees the page at an offset. */
uint64_t qn_host_physical(struct qn_host *host, const struct qn_host_pages *pages,
                          uint64_t offset_B);
/* Zeroes the first bytes again. Most of them usually still are zero. */
void qn_host_zero(struct qn_host *host, const struct qn_host_pages *pages, uint64_t size_B);

/* ---- The device ---- */

/* Registers, by physical address. `size_B` is 4 or 8. */
uint64_t qn_host_read(struct qn_host *host, uint64_t address, unsigned int size_B);
void qn_host_write(struct qn_host *host, uint64_t address, unsigned int size_B, uint64_t value);

/* Writes contiguous bytes, given by both of their addresses, from the CPU's cache to the point of
 * coherency. It comes before all later stores. */
void qn_host_clean(struct qn_host *host, const void *cpu, uint64_t physical, uint64_t size_B);

/* Both come after all earlier stores to memory. */
void qn_host_send(struct qn_host *host, uint8_t endpoint, uint64_t message);
#define QN_HOST_ALL_CONTEXTS (-1)
void qn_host_invalidate(struct qn_host *host, int context);

/* Called once the RUN bit is set. A host with an RTKit of its own boots it, starts the two
 * endpoints of the GPU, passes on only their messages, and gives 0 or -errno; it may drop the lock.
 * Any other gives -EOPNOTSUPP, and passes on every message. */
int qn_host_boot_rtkit(struct qn_host *host);

/* ---- Time ---- */

/* The clock of time-outs. */
uint64_t qn_host_now_ns(struct qn_host *host);
/* Only while booting. Both drop the lock. The first is the pause of a polling loop; the second is
 * a pause that silicon is given to settle, which the simulator does not need. */
void qn_host_pause(struct qn_host *host);
void qn_host_settle(struct qn_host *host, unsigned int time_ms);
/* Asks for a call of qn_core_poll() in at most about this time. */
void qn_host_poll_soon(struct qn_host *host, uint64_t delay_ns);

/* ---- Clients ---- */

struct qn_core_timestamps;

/* What a client's object handle names, or NULL. `client` is as passed to qn_core_job_create(). */
struct qn_core_timestamps *qn_host_find_timestamps(struct qn_host *host, void *client,
                                                   uint32_t handle);
/* The firmware can no longer write to the buffer of qn_core_timestamps_create(). */
void qn_host_timestamps_unmapped(struct qn_host *host, void *owner);

/* A job has ended; those of one queue end in order. `error` is 0, or:
 *   -EFAULT     it faulted              -ETIMEDOUT  it ran into the firmware's watchdog
 *   -ECANCELED  it was aborted for another's fault, or cancelled
 *   -ENOMEM     a render lacked memory  -EIO        the firmware passed over it
 *   -ENODEV     the device is dead
 * `context` is the one that it ran in, or 0. */
void qn_host_job_done(struct qn_host *host, void *owner, int error, unsigned int context);

/* ---- The log. All texts are constants. ---- */

/* Why the request in hand fails. */
void qn_host_refusal(struct qn_host *host, const char *why);

struct qn_core_incident {
    const char *what;
    bool fatal;     /* the device is dead from now on */
    bool has_fault; /* the rest is valid */
    bool is_read;
    unsigned int context, unit, reason;
    uint64_t address;
};

/* A recovery has begun, or the device has died. */
void qn_host_incident(struct qn_host *host, const struct qn_core_incident *incident);
