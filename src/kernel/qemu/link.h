/* How the Linux module reaches the simulator from inside QEMU: the memory of an ivshmem device.
 *
 * That memory starts with the machine's reserved regions, and has a struct qn_link after them. Each
 * side rings the other's doorbell when it has written something. Counters run freely; each has one
 * writer, which stores it after the records that it covers. */
#pragma once

#include "kernel/core/port.h"

#define QN_LINK_MAGIC "Quince link 2"
#define QN_LINK_OFFSET_B (2u << 20)
#define QN_LINK_MEMORY_B (4u << 20)
#define QN_LINK_SLOTS 1024u
#define QN_LINK_STATES 16
#define QN_LINK_SERVER_ID 0 /* among ivshmem's peers */

/* The GPU's physical addresses. The reserved regions come first. The rest is a window in which the
 * guest places its pages, as behind an IOMMU, so that four of 4 KiB make one of the GPU's. */
#define QN_LINK_PHYSICAL_BASE (1ull << 40)
#define QN_LINK_PHYSICAL_B (16ull << 30)

enum qn_link_operation {
    QN_LINK_POWER_ON, /* a new machine, which fills in the description */
    QN_LINK_POWER_OFF,
    QN_LINK_READ,       /* `size_B` at `address` */
    QN_LINK_WRITE,      /* `value`, likewise */
    QN_LINK_SEND,       /* `value` to the endpoint `address` */
    QN_LINK_INVALIDATE, /* the context `value`, or all if it is negative */
    QN_LINK_MAP,        /* `size_B` of the guest's memory from `value`, at `address` */
    QN_LINK_UNMAP,
    QN_LINK_TIME,  /* the clock of timestamps */
    QN_LINK_CLEAN, /* `size_B` at `address`, from the CPU's cache */
};

struct qn_link_request {
    uint32_t operation, wants_answer;
    uint64_t address, size_B, value;
};

struct qn_link_message {
    uint64_t endpoint, message;
};

struct qn_link_description {
    struct qn_link_region {
        uint64_t physical, size_B;
    } ttbs, pagetables, l2, handoff, firmware;
    uint32_t top_state;
    uint32_t states[QN_LINK_STATES][4]; /* as struct qn_core_state */
};

struct qn_link {
    /* The server writes these. */
    char magic[16];
    struct qn_link_description description;
    uint32_t requests_done, messages_posted;
    uint32_t failed; /* whether any request has failed since the answer before this one */
    uint64_t answer;
    uint64_t idle_ns; /* the clock of time-outs; fresh with each answer, and wound meanwhile */
    struct qn_link_message messages[QN_LINK_SLOTS];

    /* The guest writes these. */
    uint32_t requests_posted, messages_done;
    struct qn_link_request requests[QN_LINK_SLOTS];
};
