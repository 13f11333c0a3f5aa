/* Runs the firmware in turns: under a watcher, or from a recording of those turns. */
#include "kernel/shim/tap.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/loss.h"
#include "kernel/shim/mirror.h"
#include "kernel/shim/scheduler.h"

#define MAX_ACCESSES 1024
#define MAX_MESSAGES 16

/* NOLINTBEGIN(misc-redundant-expression): they are meant to agree */
_Static_assert(QN_SEAM_MEMORY_BASE == QN_SHIM_MEMORY_BASE, "page tables hold physical addresses");
_Static_assert(QN_SEAM_LEAST_MEMORY_B >= QN_MACHINE_RESERVED_B, "the machine has regions there");
/* NOLINTEND(misc-redundant-expression) */

static void note_report(struct qn_seam_outcome *outcome, unsigned context,
                        const struct qn_report *report)
{
    const bool is_warning = strcmp(report->rule, QN_MACHINE_SOFT_FAULT) == 0;
    if (!outcome->failed && !(is_warning && *outcome->report))
        snprintf(outcome->report, sizeof(outcome->report), "%s: %s", report->rule, report->message);
    outcome->failed |= !is_warning;
    outcome->crashed |= !is_warning && context == 0;
}

/* ---- Under a watcher ---- */

struct qn_shim_tap {
    const struct qn_seam_watcher *watcher;
    void *data;

    struct qn_seam_access accesses[MAX_ACCESSES];
    size_t access_count;
    struct qn_seam_outcome outcome;
    bool firmware_polls;

    /* The core is in the middle of a request when these come. */
    struct qn_seam_access messages[MAX_MESSAGES];
    size_t message_count;
};

static const struct qn_seam_watcher *load_watcher(void)
{
    const char *path = secure_getenv(QN_SEAM_WATCHER_VARIABLE);
    if (!path || !*path)
        return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct qn_seam_watcher *watcher = library ? dlsym(library, QN_SEAM_WATCHER_SYMBOL) : NULL;
    if (!watcher)
        qn_report_loss(QN_LOSS_NOT_RECORDED, "cannot capture at the firmware level: %s", dlerror());
    return watcher;
}

static bool is_among(const struct qn_seam_access *list, size_t count, struct qn_seam_access access)
{
    for (size_t i = 0; i < count; i++) {
        if (memcmp(&list[i], &access, sizeof(access)) == 0)
            return true;
    }
    return false;
}

/* Both callbacks come during a turn, while the thread that gave it holds the device's lock. Equal
 * messages merge, and the others are the few of a boot or a crash. */
static void keep_message(void *data, uint8_t endpoint, uint64_t message)
{
    struct qn_shim_tap *tap = ((struct qn_host *)data)->tap;
    const struct qn_seam_access sent = {QN_SEAM_SEND, .address = endpoint, .value = message};
    if (tap->message_count < MAX_MESSAGES && !is_among(tap->messages, tap->message_count, sent))
        tap->messages[tap->message_count++] = sent;
}

static void pass_report(void *data, unsigned context, const struct qn_report *report)
{
    struct qn_host *device = data;
    note_report(&device->tap->outcome, context, report);
    qn_shim_note_report(device, context, report);
}

void qn_shim_tap_attach(struct qn_host *device, struct qn_machine_wiring *wiring)
{
    const struct qn_seam_watcher *watcher = load_watcher();
    struct qn_shim_tap *tap = watcher ? calloc(1, sizeof(*tap)) : NULL;
    if (!tap || !(tap->data = watcher->boot(wiring->find_memory, wiring->data))) {
        free(tap);
        return;
    }
    tap->watcher = watcher;
    tap->accesses[tap->access_count++].kind = QN_SEAM_POWER_ON;
    device->tap = tap;
    wiring->receive = keep_message;
    wiring->report = pass_report;
    wiring->takes_turns = true;
}

static void give_turn(struct qn_host *device)
{
    struct qn_shim_tap *tap = device->tap;
    const int64_t now_ns = qn_clock_ns();

    if (tap->accesses[0].kind == QN_SEAM_POWER_ON) {
        tap->accesses[0].address = qn_machine_describe(device->machine)->ttbs.physical;
        tap->accesses[0].value = qn_machine_describe(device->machine)->pagetables.physical;
    }
    tap->accesses[tap->access_count++] =
        (struct qn_seam_access){QN_SEAM_TURN, .address = device->memory.used_B, .value = now_ns};
    qn_shim_mirrors_to_machine(device);
    tap->watcher->before_turn(tap->data, tap->accesses, tap->access_count);
    tap->access_count = 0;
    tap->outcome = (struct qn_seam_outcome){0};
    tap->firmware_polls = qn_machine_give_turn(device->machine, now_ns);
    qn_shim_mirrors_from_machine(device);
    tap->watcher->after_turn(tap->data, &tap->outcome);
    if (tap->firmware_polls || tap->message_count)
        qn_host_poll_soon(device, 0);
}

void qn_shim_tap_note(struct qn_host *device, struct qn_seam_access access)
{
    struct qn_shim_tap *tap = device->tap;
    if (!tap ||
        (access.kind == QN_SEAM_INVALIDATE && is_among(tap->accesses, tap->access_count, access)))
        return;
    tap->accesses[tap->access_count++] = access;
    if (access.kind == QN_SEAM_SEND || tap->access_count == MAX_ACCESSES - 1)
        give_turn(device);
}

void qn_shim_tap_deliver(struct qn_host *device)
{
    struct qn_shim_tap *tap = device->tap;
    if (tap && tap->firmware_polls && !tap->message_count && !device->death)
        give_turn(device);
    while (tap && tap->message_count) {
        const struct qn_seam_access next = tap->messages[0];
        memmove(tap->messages, tap->messages + 1, --tap->message_count * sizeof(next));
        qn_core_receive(device->core, next.address, next.value);
    }
}

void qn_shim_tap_detach(struct qn_host *device)
{
    if (device->tap)
        device->tap->watcher->shut_down(device->tap->data);
    free(device->tap);
    device->tap = NULL;
}

/* ---- With no kernel ---- */

struct qn_seam_machine {
    struct qn_machine *machine;
    struct qn_seam_outcome *outcome; /* of the turn in hand */
};

static void drop_message(void *data, uint8_t endpoint, uint64_t message)
{
    (void)data, (void)endpoint, (void)message;
}

static void take_report(void *data, unsigned context, const struct qn_report *report)
{
    struct qn_seam_machine *alone = data;
    if (alone->outcome)
        note_report(alone->outcome, context, report);
}

static struct qn_seam_machine *create(uint8_t *memory, uint64_t size_B)
{
    struct qn_seam_machine *alone = calloc(1, sizeof(*alone));
    const struct qn_machine_wiring wiring = {memory,
                                             QN_SEAM_MEMORY_BASE,
                                             size_B,
                                             drop_message,
                                             take_report,
                                             alone,
                                             .takes_turns = true,
                                             .is_coherent = true};
    if (alone && (alone->machine = qn_machine_create(&wiring)))
        return alone;
    free(alone);
    return NULL;
}

static void make_access(struct qn_seam_machine *alone, const struct qn_seam_access *access,
                        struct qn_seam_outcome *outcome)
{
    struct qn_machine *machine = alone->machine;
    if (access->kind == QN_SEAM_WRITE) {
        qn_machine_write(machine, access->address, access->size_B, access->value);
    } else if (access->kind == QN_SEAM_INVALIDATE) {
        qn_machine_invalidate(machine, (int)access->value);
    } else if (access->kind == QN_SEAM_SEND) {
        qn_machine_send(machine, access->address, access->value);
    } else {
        alone->outcome = outcome;
        qn_machine_give_turn(machine, (int64_t)access->value);
        alone->outcome = NULL;
    }
}

static void destroy(struct qn_seam_machine *alone)
{
    qn_machine_destroy(alone->machine);
    free(alone);
}

const struct qn_seam qn_shim_seam = {create, make_access, destroy};
