/* The machine as the host sees it, and the little that crosses from its threads to the firmware's.
 */
#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "sim/alter.h"
#include "sim/firmware/firmware.h"

#define MAILBOX_DEPTH 16

struct message {
    uint8_t endpoint;
    uint64_t payload;
};

struct qn_machine {
    struct qn_machine_wiring wiring;
    struct qn_machine_description description;
    struct qn_fw_memory memory;
    struct qn_firmware firmware;
    pthread_t thread;

    /* The lock guards all below, and is never held for long or across a callback. */
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool has_input, running, power_cut;
    struct qn_machine_settings settings;
    struct message mailbox[MAILBOX_DEPTH];
    unsigned messages_sent, messages_taken;
    uint32_t doorbells;
    struct qn_report violation;

    bool halted;
    uint64_t fault_bank, fault_status, fault_address;

    int64_t idle_ns, idle_since_ns; /* the second is 0 while the clock stands still */

    pthread_cond_t turn_ended;
    bool has_turn, polls;
    int64_t turn_ns;
};

static void stop_clock(struct qn_machine *machine)
{
    if (machine->idle_since_ns)
        machine->idle_ns += qn_clock_ns() - machine->idle_since_ns;
    machine->idle_since_ns = 0;
}

/* The time that the thread takes to wake is not the firmware's either. */
static void wake_and_unlock(struct qn_machine *machine)
{
    stop_clock(machine);
    machine->has_input = true;
    pthread_mutex_unlock(&machine->lock);
    pthread_cond_signal(&machine->wake);
}

/* ---- The firmware's side ---- */

static void await_turn(struct qn_machine *machine)
{
    while (machine->wiring.takes_turns && !machine->has_turn && !machine->power_cut)
        pthread_cond_wait(&machine->wake, &machine->lock);
}

static void sleep_until_input(struct qn_machine *machine, int64_t timeout_ns)
{
    if (machine->wiring.takes_turns) {
        machine->has_turn = false;
        machine->polls = timeout_ns != QN_FOREVER;
        pthread_cond_signal(&machine->turn_ended);
        await_turn(machine);
        return;
    }
    int64_t now_ns = qn_clock_ns(), end_ns = now_ns + timeout_ns;
    struct timespec end = {end_ns / QN_NS_PER_S, end_ns % QN_NS_PER_S};
    machine->idle_since_ns = machine->settings.paused ? 0 : now_ns;
    while (!machine->has_input) {
        if (timeout_ns == QN_FOREVER)
            pthread_cond_wait(&machine->wake, &machine->lock);
        else if (pthread_cond_timedwait(&machine->wake, &machine->lock, &end))
            break;
    }
    stop_clock(machine);
}

bool qn_firmware_wait(struct qn_firmware *firmware, int64_t timeout_ns)
{
    struct qn_machine *machine = firmware->machine;
    pthread_mutex_lock(&machine->lock);
    if (timeout_ns && !machine->has_input && !machine->power_cut)
        sleep_until_input(machine, timeout_ns);
    machine->has_input = false;
    firmware->settings = machine->settings;
    firmware->doorbells |= machine->doorbells;
    machine->doorbells = 0;
    if (machine->violation.rule && !firmware->violation.rule)
        firmware->violation = machine->violation;
    bool powered = !machine->power_cut;
    pthread_mutex_unlock(&machine->lock);
    return powered && !firmware->violation.rule;
}

bool qn_firmware_take_message(struct qn_firmware *firmware, uint8_t *endpoint, uint64_t *message)
{
    struct qn_machine *machine = firmware->machine;
    pthread_mutex_lock(&machine->lock);
    bool any = machine->messages_taken != machine->messages_sent;
    if (any) {
        const struct message *next = &machine->mailbox[machine->messages_taken++ % MAILBOX_DEPTH];
        *endpoint = next->endpoint;
        *message = next->payload;
    }
    pthread_mutex_unlock(&machine->lock);
    return any;
}

void qn_firmware_send(struct qn_firmware *firmware, uint8_t endpoint, uint64_t message)
{
    const struct qn_machine_wiring *wiring = &firmware->machine->wiring;
    wiring->receive(wiring->data, endpoint, message);
}

void qn_firmware_log(struct qn_firmware *firmware, unsigned context, const struct qn_report *report)
{
    const struct qn_machine_wiring *wiring = &firmware->machine->wiring;
    wiring->report(wiring->data, context, report);
}

int64_t qn_firmware_now_ns(const struct qn_firmware *firmware)
{
    const struct qn_machine *machine = firmware->machine;
    return machine->wiring.takes_turns ? machine->turn_ns : qn_clock_ns();
}

bool qn_firmware_take_hang(struct qn_firmware *firmware)
{
    struct qn_machine *machine = firmware->machine;
    if (!firmware->settings.hang_next_job)
        return false;
    pthread_mutex_lock(&machine->lock);
    machine->settings.hang_next_job = firmware->settings.hang_next_job = false;
    pthread_mutex_unlock(&machine->lock);
    return true;
}

void qn_firmware_set_fault(struct qn_firmware *firmware, bool halted, uint64_t status,
                           uint64_t address)
{
    struct qn_machine *machine = firmware->machine;
    pthread_mutex_lock(&machine->lock);
    machine->halted = halted;
    machine->fault_status = status;
    machine->fault_address = address >> QN_HW_SGX_FAULT_ADDRESS_SHIFT;
    pthread_mutex_unlock(&machine->lock);
}

/* Whether the firmware is to run, or the power was cut. */
static bool await_change(struct qn_machine *machine, bool run_ends_it)
{
    pthread_mutex_lock(&machine->lock);
    await_turn(machine);
    while (!machine->power_cut && !(run_ends_it && machine->running)) {
        machine->has_input = false;
        sleep_until_input(machine, QN_FOREVER);
    }
    bool powered = !machine->power_cut;
    pthread_mutex_unlock(&machine->lock);
    return powered;
}

static void *run_thread(void *data)
{
    struct qn_machine *machine = data;
    pthread_setname_np(pthread_self(), "quince-firmware");
    if (await_change(machine, true))
        qn_firmware_run(&machine->firmware);
    await_change(machine, false);
    return NULL;
}

/* ---- The host's side ---- */

static void describe(struct qn_machine_description *description, uint64_t physical)
{
    *description = (struct qn_machine_description){
        .ttbs.size_B = QN_HW_PAGE_SIZE_B,
        .pagetables.size_B = QN_HW_PAGETABLES_REGION_B,
        .l2.size_B = QN_HW_PAGE_SIZE_B,
        .handoff.size_B = QN_HW_PAGE_SIZE_B,
        .firmware.size_B = QN_HW_FIRMWARE_REGION_B,
    };
    struct qn_machine_region *regions[] = {&description->ttbs, &description->pagetables,
                                           &description->l2, &description->handoff,
                                           &description->firmware};
    for (unsigned i = 0; i < QN_ARRAY_SIZE(regions); physical += regions[i++]->size_B)
        regions[i]->physical = physical;

    const struct qn_hw_example_state_info *state;
    for (unsigned i = 0; (state = qn_hw_example_state_info(i)); i++) {
        description->top_state = i;
        description->states[i] = (typeof(*description->states)){state->high_mhz, state->low_mhz,
                                                                state->core_mv, state->sram_mv};
    }
}

/* The application's signals are for its own threads. */
static bool start_thread(struct qn_machine *machine)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&machine->thread, NULL, run_thread, machine) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static void free_machine(struct qn_machine *machine)
{
    qn_free_queues(&machine->firmware);
    if (machine->firmware.gpu)
        qn_gpu_destroy(machine->firmware.gpu);
    qn_fw_job_space_finish(&machine->memory);
    qn_cleaned_memory_finish(&machine->memory.cleaned);
    pthread_cond_destroy(&machine->wake);
    pthread_cond_destroy(&machine->turn_ended);
    pthread_mutex_destroy(&machine->lock);
    free(machine);
}

struct qn_machine *qn_machine_create(const struct qn_machine_wiring *wiring)
{
    struct qn_machine *machine = calloc(1, sizeof(*machine));
    if (!machine)
        return NULL;
    qn_alterations_apply();
    machine->wiring = *wiring;
    describe(&machine->description, wiring->memory_base);
    machine->memory.wiring = &machine->wiring;
    machine->memory.is_coherent = wiring->is_coherent;
    machine->memory.regions = &machine->description;
    machine->firmware.machine = machine;
    machine->firmware.memory = &machine->memory;

    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&machine->wake, &attributes);
    pthread_cond_init(&machine->turn_ended, NULL);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&machine->lock, NULL);
    qn_fw_job_space_init(&machine->memory);
    if (start_thread(machine))
        return machine;
    free_machine(machine);
    return NULL;
}

void qn_machine_destroy(struct qn_machine *machine)
{
    pthread_mutex_lock(&machine->lock);
    machine->power_cut = true;
    wake_and_unlock(machine);
    pthread_join(machine->thread, NULL);
    free_machine(machine);
}

const struct qn_machine_description *qn_machine_describe(const struct qn_machine *machine)
{
    return &machine->description;
}

void qn_machine_configure(struct qn_machine *machine, const struct qn_machine_settings *settings)
{
    pthread_mutex_lock(&machine->lock);
    machine->settings = *settings;
    wake_and_unlock(machine);
}

static bool is_fault_register(uint64_t address)
{
    return address == QN_HW_SGX_FAULT_BANK || address == QN_HW_SGX_FAULT_STATUS ||
           address == QN_HW_SGX_FAULT_ADDRESS;
}

static bool may_access(struct qn_machine *machine, uint64_t address, unsigned size_B)
{
    if (size_B != (is_fault_register(address) ? sizeof(uint64_t) : sizeof(uint32_t)) ||
        address % size_B)
        return qn_report_fail(&machine->violation, "register-access",
                              "no register at %#" PRIx64 " has %u bytes", address, size_B);
    return !is_fault_register(address) || machine->halted ||
           qn_report_fail(&machine->violation, "register-access",
                          "touching the fault registers outside a recovery may hang the machine");
}

static uint32_t *sram_word(struct qn_machine *machine, uint64_t address)
{
    uint64_t offset_B = address - QN_HW_SRAM_BASE;
    return offset_B < QN_HW_SRAM_SIZE_B ? (uint32_t *)(machine->memory.sram + offset_B) : NULL;
}

static uint64_t read_register(struct qn_machine *machine, uint64_t address)
{
    switch (address) {
    case QN_HW_ASC_CONTROL:
        return machine->running ? QN_HW_ASC_RUN : 0;
    case QN_HW_ASC_STATUS:
        return machine->running ? 0 : QN_HW_ASC_STOPPED;
    case QN_HW_SGX_VERSION:
        return QN_HW_SGX_VERSION_VALUE | QN_HW_EXAMPLE_REVISION << QN_HW_SGX_REVISION_SHIFT;
    case QN_HW_SGX_CORE_MASK:
        return (1u << QN_HW_M4_CORE_POSITIONS) - 1;
    case QN_HW_SGX_FAULT_BANK:
        return machine->fault_bank;
    case QN_HW_SGX_FAULT_STATUS:
        return machine->fault_bank ? 0 : machine->fault_status;
    case QN_HW_SGX_FAULT_ADDRESS:
        return machine->fault_bank ? 0 : machine->fault_address;
    default:
        return sram_word(machine, address)
                   ? qn_load_cell(sram_word(machine, address))
                   : qn_report_fail(&machine->violation, "register-access",
                                    "no register at %#" PRIx64 " is known", address);
    }
}

static void write_register(struct qn_machine *machine, uint64_t address, uint64_t value)
{
    if (address == QN_HW_ASC_CONTROL && machine->running && !(value & QN_HW_ASC_RUN))
        machine->power_cut = true; /* A restart is unproven. */
    else if (address == QN_HW_ASC_CONTROL)
        machine->running = value & QN_HW_ASC_RUN;
    else if (address == QN_HW_SGX_FAULT_BANK && value < QN_HW_SGX_FAULT_BANKS)
        machine->fault_bank = value;
    else if (sram_word(machine, address))
        qn_store_cell(sram_word(machine, address), (uint32_t)value);
    else
        qn_report_fail(&machine->violation, "register-access",
                       "writing %#" PRIx64 " to %#" PRIx64 " is not known to work", value, address);
}

static void finish_access(struct qn_machine *machine, bool concerns_firmware)
{
    if (concerns_firmware || machine->violation.rule)
        wake_and_unlock(machine);
    else
        pthread_mutex_unlock(&machine->lock);
}

uint64_t qn_machine_read(struct qn_machine *machine, uint64_t address, unsigned size_B)
{
    pthread_mutex_lock(&machine->lock);
    uint64_t value = may_access(machine, address, size_B) ? read_register(machine, address) : 0;
    finish_access(machine, false);
    return value;
}

void qn_machine_write(struct qn_machine *machine, uint64_t address, unsigned size_B, uint64_t value)
{
    pthread_mutex_lock(&machine->lock);
    if (may_access(machine, address, size_B))
        write_register(machine, address, value);
    finish_access(machine, address == QN_HW_ASC_CONTROL);
}

/* Doorbells merge, so that any number of them can come while a job runs. */
void qn_machine_send(struct qn_machine *machine, uint8_t endpoint, uint64_t message)
{
    int channel = qn_doorbell_channel(endpoint, message);
    pthread_mutex_lock(&machine->lock);
    if (channel >= 0)
        machine->doorbells |= 1u << channel;
    else if (machine->messages_sent - machine->messages_taken < MAILBOX_DEPTH)
        machine->mailbox[machine->messages_sent++ % MAILBOX_DEPTH] =
            (struct message){endpoint, message};
    else
        qn_report_fail(&machine->violation, "mailbox", "the mailbox is full");
    wake_and_unlock(machine);
}

bool qn_machine_give_turn(struct qn_machine *machine, int64_t now_ns)
{
    pthread_mutex_lock(&machine->lock);
    machine->has_turn = true;
    machine->turn_ns = now_ns;
    pthread_cond_signal(&machine->wake);
    while (machine->has_turn && !machine->power_cut)
        pthread_cond_wait(&machine->turn_ended, &machine->lock);
    bool polls = machine->polls && !machine->power_cut;
    pthread_mutex_unlock(&machine->lock);
    return polls;
}

void qn_machine_invalidate(struct qn_machine *machine, int context)
{
    qn_fw_memory_invalidate(&machine->memory, context);
    pthread_mutex_lock(&machine->lock);
    qn_expect_tables_cleaned(&machine->memory, &machine->violation);
    finish_access(machine, false);
}

void qn_machine_clean(struct qn_machine *machine, uint64_t physical, uint64_t size_B)
{
    pthread_mutex_lock(&machine->lock);
    qn_clean(&machine->memory, physical, size_B, &machine->violation);
    finish_access(machine, false);
}

uint64_t qn_machine_idle_ns(struct qn_machine *machine)
{
    pthread_mutex_lock(&machine->lock);
    int64_t idle_ns = machine->idle_ns;
    if (machine->idle_since_ns)
        idle_ns += qn_clock_ns() - machine->idle_since_ns;
    pthread_mutex_unlock(&machine->lock);
    return (uint64_t)idle_ns;
}
