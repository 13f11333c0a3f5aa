/* The test kernel's boot, and its ears. */
#include <sys/mman.h>

#include "host.h"

#define RAM_BASE UINT64_C(0x10000000000)
#define RAM_B (UINT64_C(1) << 30)

struct host host;

static void receive(void *data, uint8_t endpoint, uint64_t message)
{
    (void)data;
    if (endpoint == 0x20 && message == UINT64_C(0x42) << 48) {
        host.notifications++;
        return;
    }
    host.messages[host.message_count] = message;
    host.message_count++;
    host.crash_log_messages += endpoint == 1;
}

static void report(void *data, unsigned context, const struct qn_report *what)
{
    (void)data;
    pthread_mutex_lock(&host.lock);
    if (!host.reports) {
        host.report = *what;
        host.report_context = context;
    }
    host.reports++;
    pthread_mutex_unlock(&host.lock);
}

void expect_report(const char *rule, unsigned context, const char *words)
{
    AWAIT(host.reports);
    if (strcmp(host.report.rule, rule) != 0 || !strstr(host.report.message, words))
        fail_msg("expected %s with '%s', but got %s: %s", rule, words, host.report.rule,
                 host.report.message);
    assert_int_equal(host.report_context, context);
    if (context == 0 && host.crash_log_messages)
        AWAIT(host.crash_log_messages == 2);
    pthread_mutex_lock(&host.lock);
    host.reports--;
    pthread_mutex_unlock(&host.lock);
}

static void map_windows(uint8_t *hardware_data)
{
    for (unsigned slot = 0; slot < 53; slot++) {
        const struct qn_hw_window_info *info = qn_hw_window_info(slot);
        if (!info)
            continue;
        uint64_t base = 0xfffffc2100000000 + slot * 0x100000, offset_B = info->physical % PAGE_B;
        for (uint64_t at_B = 0; at_B < offset_B + info->size_B; at_B += PAGE_B) {
            uint64_t second_bank_B = slot == 3 && at_B >= 0x18000 ? 0x2000000 - 0x18000 : 0;
            map_page(FIRMWARE_HALF, base + at_B,
                     (info->physical - offset_B + at_B + second_bank_B) |
                         (info->writable ? 0x00c0000000000447 : 0x0080000000000447));
        }
        qn_hw_window_record_encode(hardware_data + 0x640 + 0x28 * slot,
                                   &(struct qn_hw_window_inputs){info->physical, base + offset_B,
                                                                 info->size_B, info->bank_B,
                                                                 info->tag, info->writable});
    }
}

static void write_states(uint64_t hardware_data)
{
    const struct qn_machine_description *machine = qn_machine_describe(host.machine);
    for (unsigned s = 0; s <= machine->top_state; s++) {
        store32(hardware_data + 0xfc8 + 4 * s, machine->states[s].high_mhz);
        store32(hardware_data + 0x1808 + 4 * s, machine->states[s].low_mhz);
        for (unsigned i = 0; i < 16; i++) {
            store32(hardware_data + 0x1008 + 0x40 * s + 4 * i, machine->states[s].core_mv);
            store32(hardware_data + 0x1408 + 0x40 * s + 4 * i, machine->states[s].sram_mv);
        }
    }
}

static uint64_t share_table(uint64_t table, uint64_t address)
{
    alias(FIRMWARE_HALF, table, FIRMWARE_HALF, table, PAGE_B, 0x00e000000000040b);
    alias(0, address, FIRMWARE_HALF, table, PAGE_B, GPU_WRITE);
    return address;
}

static void write_init_data(void)
{
    struct qn_hw_init_inputs *init = &host.init;
    for (unsigned i = 0; i < QN_HW_INIT_OBJECTS; i++)
        qn_hw_put(init, 8 * i, 8, new_firmware(qn_hw_init_object_info(i)->size_B));
    init->pool_table_gpu = share_table(init->pool_table, 0x7000000000);
    init->manager_table_gpu = share_table(init->manager_table, 0x7000008000);
    init->sram = 0xfffffc2200000000;
    map_page(FIRMWARE_HALF, init->sram, 0x300d60000 | UNCACHED);
    init->top_state = qn_machine_describe(host.machine)->top_state;
    init->state_limit = init->watchdog = 1;

    qn_hw_root_encode(at(init->root), init);
    qn_hw_runtime_encode(at(init->runtime), init);
    qn_hw_hardware_data_encode(at(init->hardware_data), init);
    qn_hw_globals_encode(at(init->globals), init);
    qn_hw_power_perf_encode(at(init->power_perf), init);
    qn_hw_firmware_data_encode(at(init->firmware_data), init);
    map_windows(at(init->hardware_data));
    write_states(init->hardware_data);
    for (unsigned i = 0; i <= CONTROL; i++) {
        host.channels[i].state = i == CONTROL ? init->control_state : new_firmware(0x30);
        host.channels[i].ring = i == CONTROL ? init->control_ring : new_firmware(0x1800);
        qn_hw_channel_encode(at(init->runtime + 0x20 + 0x20 * i), &host.channels[i]);
    }
}

int power_on(void **state)
{
    (void)state;
    host = (struct host){
        .ram = mmap(NULL, RAM_B, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
        .free_physical = RAM_BASE + QN_MACHINE_RESERVED_B,
        .free_firmware = 0xfffffc2000000000,
        .free_gpu = 0x1000000000,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    host.machine = qn_machine_create(
        &(struct qn_machine_wiring){host.ram, RAM_BASE, RAM_B, receive, .report = report});
    write_init_data();
    return 0;
}

int power_off(void **state)
{
    (void)state;
    qn_machine_destroy(host.machine);
    munmap(host.ram, RAM_B);
    if (host.reports)
        print_error("unexpected %s: %s\n", host.report.rule, host.report.message);
    return (int)host.reports;
}

static uint64_t next_message(void)
{
    AWAIT(host.message_count > host.messages_read);
    return host.messages[host.messages_read++];
}

static void exchange(uint64_t message, uint64_t answer)
{
    qn_machine_send(host.machine, 0, message);
    assert_int_equal(next_message(), answer);
}

int start_rtkit(void **state)
{
    power_on(state);
    const struct qn_machine_description *machine = qn_machine_describe(host.machine);
    qn_hw_put(host.ram, machine->handoff.physical - RAM_BASE, 8, 0x4b1d000000000002);
    qn_machine_clean(host.machine, machine->handoff.physical, 8);
    qn_machine_write(host.machine, 0x302600044, 4, 0x10);
    assert_int_equal(next_message(), 0x00100000000c000c);
    exchange(0x00200000000c000c, 0x0080000000000003);
    exchange(0x0080000000000001, 0x0088000100000003);
    qn_machine_send(host.machine, 0, 0x0088000100000000);
    exchange(0x0050000100000002, 0x0010800000000000 | machine->firmware.physical);
    assert_int_equal(next_message(), 0x0070000000000020);
    exchange(0x00b0000000000020, 0x00b0000000000020);
    qn_machine_send(host.machine, 0, 0x0050002000000002);
    qn_machine_send(host.machine, 0, 0x0050002100000002);
    return 0;
}

void send_init_message(void)
{
    qn_machine_send(host.machine, 0x20, UINT64_C(0x81) << 48 | (host.init.root & 0xfffffffffff));
}

void post_control(const void *record)
{
    uint32_t write = load32(host.init.control_state + 0x20);
    memcpy(at(host.init.control_ring + 0x40 * write), record, 0x40);
    qn_machine_write(host.machine, 0x300d60000, 4, (write + 1) % 256);
    store32(host.init.control_state + 0x20, (write + 1) % 256);
    qn_machine_send(host.machine, 0x21, UINT64_C(0x84) << 48 | 0x11);
}

int boot(void **state)
{
    start_rtkit(state);
    send_init_message();
    post_control((uint8_t[0x40]){0x1a});
    post_control((uint8_t[0x40]){0x34});
    AWAIT(load32(host.init.control_state + 0x10) == 2);
    assert_int_equal(load32(host.init.status + 0x14), 1);
    assert_int_equal(load32(host.init.firmware_data + 0x4fd4), 0);
    store32(host.init.firmware_data + 0x4fd4, 1);
    post_control((uint8_t[0x40]){0x0a});
    AWAIT(load32(host.init.control_state + 0x10) == 3);
    open_client();
    return 0;
}

void configure(struct qn_machine_settings settings)
{
    qn_machine_configure(host.machine, &settings);
}

const uint8_t *next_event(void)
{
    uint32_t read = load32(host.init.event_state);
    AWAIT(load32(host.init.event_state + 0x20) != read);
    store32(host.init.event_state, (read + 1) % 256);
    return (uint8_t *)at(host.init.event_ring) + 0x48 * read;
}
