/* The simulator's side of the link to a guest. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "kernel/qemu/link.h"
#include "sim/machine.h"

struct qn_server {
    int guest_memory_fd, link_fd;
    int doorbell_fd, interrupt_fd; /* event counters: from the guest, and to it */
    uint64_t guest_memory_B;

    uint8_t *physical; /* the GPU's view of memory */
    struct qn_link *link;
    uint32_t requests_done, messages_posted;
    bool failed;

    struct qn_machine *machine; /* NULL without power */
    atomic_bool stopping;
    pthread_mutex_t lock; /* of the messages */
};

/* Returns false, with errno set, if the host refuses something. */
bool qn_server_init(struct qn_server *server, uint64_t guest_memory_B);

/* Does what the guest has asked for, and winds the clock of time-outs. */
void qn_server_serve(struct qn_server *server);

void qn_server_power_off(struct qn_server *server);
