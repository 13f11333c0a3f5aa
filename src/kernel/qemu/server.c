/* Carries a guest's requests to the simulated machine, and the machine's messages back. */
#include "kernel/qemu/server.h"

#include <assert.h>
#include <inttypes.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/debug.h"
#include "base/loss.h"

#define FULL_RING_PAUSE_US 1000

/* NOLINTNEXTLINE(misc-redundant-expression): two headers must agree */
static_assert(QN_LINK_OFFSET_B == QN_MACHINE_RESERVED_B, "the link follows the reserved regions");
static_assert(sizeof(struct qn_link) <= QN_LINK_MEMORY_B - QN_LINK_OFFSET_B, "the link fits");

static int create_memory(const char *name, uint64_t size_B)
{
    const int fd = memfd_create(name, MFD_CLOEXEC);
    return fd >= 0 && ftruncate(fd, (off_t)size_B) == 0 ? fd : -1;
}

/* Where nothing is mapped there are zeros: a running job may still hold an old translation. */
static void *map_zeros(void *at, uint64_t size_B)
{
    return mmap(at, size_B, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
}

static void *map_file(void *at, uint64_t size_B, int fd, uint64_t offset_B)
{
    return mmap(at, size_B, PROT_READ | PROT_WRITE, MAP_SHARED | (at ? MAP_FIXED : 0), fd,
                (off_t)offset_B);
}

bool qn_server_init(struct qn_server *server, uint64_t guest_memory_B)
{
    *server =
        (struct qn_server){.guest_memory_B = guest_memory_B, .lock = PTHREAD_MUTEX_INITIALIZER};
    server->guest_memory_fd = create_memory("quince-guest", guest_memory_B);
    server->link_fd = create_memory("quince-link", QN_LINK_MEMORY_B);
    server->doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    server->interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if ((server->guest_memory_fd | server->link_fd | server->doorbell_fd | server->interrupt_fd) <
        0)
        return false;

    server->physical = map_zeros(NULL, QN_LINK_PHYSICAL_B);
    server->link = map_file(NULL, sizeof(*server->link), server->link_fd, QN_LINK_OFFSET_B);
    if (server->physical == MAP_FAILED || server->link == MAP_FAILED ||
        map_file(server->physical, QN_MACHINE_RESERVED_B, server->link_fd, 0) == MAP_FAILED)
        return false;
    memcpy(server->link->magic, QN_LINK_MAGIC, sizeof(QN_LINK_MAGIC));
    return true;
}

static void wind_clock(struct qn_server *server)
{
    if (server->machine)
        QN_STORE(&server->link->idle_ns, qn_machine_idle_ns(server->machine));
}

static bool post_message(struct qn_server *server, struct qn_link_message message)
{
    struct qn_link *link = server->link;

    pthread_mutex_lock(&server->lock);
    const bool has_room =
        server->messages_posted - QN_LOAD_ACQUIRE(&link->messages_done) < QN_LINK_SLOTS;
    if (has_room) {
        link->messages[server->messages_posted % QN_LINK_SLOTS] = message;
        QN_STORE_RELEASE(&link->messages_posted, ++server->messages_posted);
    }
    pthread_mutex_unlock(&server->lock);
    return has_room;
}

static void receive(void *data, uint8_t endpoint, uint64_t message)
{
    struct qn_server *server = data;

    while (!server->stopping && !post_message(server, (struct qn_link_message){endpoint, message}))
        usleep(FULL_RING_PAUSE_US);
    eventfd_write(server->interrupt_fd, 1);
}

static void report(void *data, unsigned context, const struct qn_report *report)
{
    (void)data;
    const bool is_stray = strcmp(report->rule, QN_MACHINE_SOFT_FAULT) == 0;
    qn_report_loss(is_stray ? QN_LOSS_STRAY_ACCESS : QN_LOSS_JOB_STOPPED,
                   "simulator, context %u: %s: %s", context, report->rule, report->message);
}

void qn_server_power_off(struct qn_server *server)
{
    server->stopping = true;
    if (server->machine)
        qn_machine_destroy(server->machine);
    server->machine = NULL;
    server->stopping = false;
}

static struct qn_link_region region_of(struct qn_machine_region region)
{
    return (struct qn_link_region){region.physical, region.size_B};
}

static bool power_on(struct qn_server *server)
{
    const struct qn_machine_wiring wiring = {
        server->physical, QN_LINK_PHYSICAL_BASE, QN_LINK_PHYSICAL_B, receive,
        report,           .data = server};

    qn_server_power_off(server);
    memset(server->physical, 0, QN_MACHINE_RESERVED_B);
    server->machine = qn_machine_create(&wiring);
    if (!server->machine)
        return false;

    const struct qn_machine_description *from = qn_machine_describe(server->machine);
    struct qn_link_description *to = &server->link->description;
    *to = (struct qn_link_description){region_of(from->ttbs),     region_of(from->pagetables),
                                       region_of(from->l2),       region_of(from->handoff),
                                       region_of(from->firmware), .top_state = from->top_state};
    static_assert(sizeof(to->states) == sizeof(from->states), "one form of the states");
    memcpy(to->states, from->states, sizeof(to->states));
    return true;
}

static bool lies_within(uint64_t start, uint64_t size_B, uint64_t low, uint64_t high)
{
    return start >= low && start <= high && size_B <= high - start;
}

/* The guest is not trusted: it must not reach the server's own memory. */
static bool change_window(struct qn_server *server, const struct qn_link_request *request)
{
    const uint64_t offset_B = request->address - QN_LINK_PHYSICAL_BASE;
    if (!lies_within(offset_B, request->size_B, QN_MACHINE_RESERVED_B, QN_LINK_PHYSICAL_B))
        return false;

    uint8_t *at = server->physical + offset_B;
    if (request->operation == QN_LINK_UNMAP)
        return map_zeros(at, request->size_B) != MAP_FAILED;
    return lies_within(request->value, request->size_B, 0, server->guest_memory_B) &&
           map_file(at, request->size_B, server->guest_memory_fd, request->value) != MAP_FAILED;
}

static bool use_machine(struct qn_machine *machine, const struct qn_link_request *request,
                        uint64_t *answer)
{
    const bool is_register = request->size_B == 4 || request->size_B == 8;

    if (request->operation == QN_LINK_READ && is_register)
        *answer = qn_machine_read(machine, request->address, request->size_B);
    else if (request->operation == QN_LINK_WRITE && is_register)
        qn_machine_write(machine, request->address, request->size_B, request->value);
    else if (request->operation == QN_LINK_SEND)
        qn_machine_send(machine, request->address, request->value);
    else if (request->operation == QN_LINK_CLEAN && request->size_B <= QN_MACHINE_RESERVED_B)
        qn_machine_clean(machine, request->address, request->size_B);
    else if (request->operation == QN_LINK_INVALIDATE)
        qn_machine_invalidate(machine, (int)request->value);
    else
        return false;
    return true;
}

static bool perform(struct qn_server *server, const struct qn_link_request *request,
                    uint64_t *answer)
{
    switch (request->operation) {
    case QN_LINK_POWER_ON:
        return power_on(server);
    case QN_LINK_POWER_OFF:
        qn_server_power_off(server);
        return true;
    case QN_LINK_MAP:
    case QN_LINK_UNMAP:
        return change_window(server, request);
    case QN_LINK_TIME:
        *answer = qn_clock_ns();
        return true;
    default:
        return server->machine && use_machine(server->machine, request, answer);
    }
}

void qn_server_serve(struct qn_server *server)
{
    struct qn_link *link = server->link;

    wind_clock(server);
    while (server->requests_done != QN_LOAD_ACQUIRE(&link->requests_posted)) {
        const struct qn_link_request request =
            link->requests[server->requests_done % QN_LINK_SLOTS];
        uint64_t answer = 0;

        if (!perform(server, &request, &answer)) {
            qn_log("the guest's request %u at 0x%" PRIx64 " failed", request.operation,
                   request.address);
            server->failed = true;
        }
        if (request.wants_answer) {
            link->answer = answer;
            link->failed = server->failed;
            server->failed = false;
            wind_clock(server);
        }
        QN_STORE_RELEASE(&link->requests_done, ++server->requests_done);
        if (request.wants_answer)
            eventfd_write(server->interrupt_fd, 1);
    }
}
