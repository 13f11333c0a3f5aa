/* Wires the core to the simulated machine, boots it, and keeps its timer. */
#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/debug.h"
#include "kernel/shim/scheduler.h"
#include "kernel/shim/tap.h"

static pthread_mutex_t sharing = PTHREAD_MUTEX_INITIALIZER;
static struct qn_host *shared;

static void receive(void *data, uint8_t endpoint, uint64_t message)
{
    struct qn_host *device = data;
    pthread_mutex_lock(&device->lock);
    qn_core_receive(device->core, endpoint, message);
    qn_shim_advance(device);
    pthread_mutex_unlock(&device->lock);
}

static void report(void *data, unsigned context, const struct qn_report *broken)
{
    struct qn_host *device = data;
    pthread_mutex_lock(&device->lock);
    qn_shim_note_report(device, context, broken);
    pthread_mutex_unlock(&device->lock);
}

static uint8_t *find_memory(void *data, uint64_t physical, uint64_t *size_B)
{
    const struct qn_host *device = data;
    return qn_shim_memory_find(&device->memory, physical, size_B);
}

void qn_host_poll_soon(struct qn_host *host, uint64_t delay_ns)
{
    int64_t at_ns = qn_clock_ns() + (int64_t)delay_ns;
    if (!host->poll_at_ns || at_ns < host->poll_at_ns) {
        host->poll_at_ns = at_ns;
        pthread_cond_signal(&host->timer_changed);
    }
}

static void *keep_time(void *data)
{
    struct qn_host *device = data;
    pthread_setname_np(pthread_self(), "quince-timer");

    pthread_mutex_lock(&device->lock);
    while (!device->closing) {
        const struct timespec at = {device->poll_at_ns / QN_NS_PER_S,
                                    device->poll_at_ns % QN_NS_PER_S};
        if (!device->poll_at_ns) {
            pthread_cond_wait(&device->timer_changed, &device->lock);
        } else if (qn_clock_ns() < device->poll_at_ns) {
            pthread_cond_timedwait(&device->timer_changed, &device->lock, &at);
        } else {
            device->poll_at_ns = 0;
            qn_shim_tap_deliver(device);
            qn_core_poll(device->core);
            qn_shim_advance(device);
        }
    }
    pthread_mutex_unlock(&device->lock);
    return NULL;
}

static struct qn_core_region region(const struct qn_host *device, struct qn_machine_region from)
{
    return (struct qn_core_region){from.physical, from.size_B,
                                   device->reserved->bytes + (from.physical - QN_SHIM_MEMORY_BASE)};
}

static struct qn_core *create_core(struct qn_host *device, const struct qn_core_platform *limits)
{
    const struct qn_machine_description *machine = qn_machine_describe(device->machine);
    struct qn_core_platform platform = {
        .ttbs = region(device, machine->ttbs),
        .pagetables = region(device, machine->pagetables),
        .l2 = region(device, machine->l2),
        .handoff = region(device, machine->handoff),
        .firmware = region(device, machine->firmware),
        .top_state = machine->top_state,
        .max_in_flight = limits ? limits->max_in_flight : 0,
        .max_vertex_blocks = limits ? limits->max_vertex_blocks : 0,
    };
    for (unsigned i = 0; i < QN_CORE_MAX_STATES; i++) {
        platform.states[i] =
            (struct qn_core_state){machine->states[i].high_mhz, machine->states[i].low_mhz,
                                   machine->states[i].core_mv, machine->states[i].sram_mv};
    }
    return qn_core_create(device, &platform);
}

static bool boot(struct qn_host *device, const struct qn_core_platform *limits)
{
    if (!qn_shim_memory_init(&device->memory) ||
        !(device->reserved = qn_shim_memory_alloc(&device->memory, QN_MACHINE_RESERVED_B)))
        return false;
    struct qn_machine_wiring wiring = {
        device->reserved->bytes, QN_SHIM_MEMORY_BASE,       QN_MACHINE_RESERVED_B, receive, report,
        .data = device,          .find_memory = find_memory};
    qn_shim_tap_attach(device, &wiring);

    pthread_mutex_lock(&device->lock);
    bool booted = (device->machine = qn_machine_create(&wiring)) &&
                  (device->core = create_core(device, limits)) && qn_core_boot(device->core) == 0;
    device->has_timer = booted && pthread_create(&device->timer, NULL, keep_time, device) == 0;
    pthread_mutex_unlock(&device->lock);
    return device->has_timer;
}

/* The new threads inherit a mask that leaves the application's signals to the application. */
static bool boot_without_signals(struct qn_host *device, const struct qn_core_platform *limits)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGPROF};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t i = 0; i < QN_ARRAY_SIZE(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_BLOCK, &blocked, &callers);
    bool booted = boot(device, limits);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return booted;
}

static void destroy(struct qn_host *device)
{
    pthread_mutex_lock(&device->lock);
    device->closing = true;
    pthread_cond_signal(&device->timer_changed);
    if (device->core) {
        qn_core_kill(device->core, "the device is closed");
        qn_shim_advance(device);
    }
    pthread_mutex_unlock(&device->lock);

    if (device->has_timer)
        pthread_join(device->timer, NULL);
    if (device->machine)
        qn_machine_destroy(device->machine);
    device->machine = NULL;
    qn_shim_tap_detach(device);
    if (device->core)
        qn_core_destroy(device->core);
    qn_shim_free_dying(device);
    qn_shim_forget_reports(device);
    if (device->reserved)
        qn_shim_memory_free(&device->memory, device->reserved);
    qn_shim_memory_finish(&device->memory);
    free(device);
}

struct qn_host *qn_shim_device_create(const struct qn_core_platform *limits)
{
    struct qn_host *device = malloc(sizeof(*device));
    if (!device)
        return NULL;
    *device = (struct qn_host){.lock = PTHREAD_MUTEX_INITIALIZER,
                               .references = 1,
                               .buffers_lock = PTHREAD_MUTEX_INITIALIZER,
                               .acts_as_public = qn_debug(QN_DEBUG_PUBLIC_KERNEL)};

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&device->fence_changed, &monotonic);
    pthread_cond_init(&device->timer_changed, &monotonic);
    qn_list_init(&device->waiting);
    qn_list_init(&device->running);
    qn_list_init(&device->ended);
    qn_list_init(&device->dying);
    qn_list_init(&device->joined);
    qn_list_init(&device->sync_files);
    qn_list_init(&device->reports);

    if (boot_without_signals(device, limits))
        return device;
    destroy(device);
    return NULL;
}

/* A child process has none of the device's threads. */
static void forget_shared(void)
{
    sharing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    shared = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_shared);
}

static bool is_alive(struct qn_host *device)
{
    pthread_mutex_lock(&device->lock);
    bool alive = !device->death;
    pthread_mutex_unlock(&device->lock);
    return alive;
}

struct qn_host *qn_shim_device_share(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    pthread_mutex_lock(&sharing);
    if (shared && is_alive(shared))
        shared->references++;
    else
        shared = qn_shim_device_create(NULL);
    struct qn_host *device = shared;
    pthread_mutex_unlock(&sharing);
    return device;
}

struct qn_host *qn_shim_device_ref(struct qn_host *device)
{
    pthread_mutex_lock(&sharing);
    device->references++;
    pthread_mutex_unlock(&sharing);
    return device;
}

void qn_shim_device_unref(struct qn_host *device)
{
    pthread_mutex_lock(&sharing);
    bool is_last = --device->references == 0;
    if (is_last && shared == device)
        shared = NULL;
    pthread_mutex_unlock(&sharing);
    if (is_last)
        destroy(device);
}
