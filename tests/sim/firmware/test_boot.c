/* The boot, and the ways in which a host can get it wrong. Every other test boots properly. */
#include "host.h"

static void shows_its_registers_before_it_runs(STATE)
{
    assert_int_equal(qn_machine_read(host.machine, 0x302600044, 4), 0);
    assert_int_equal(qn_machine_read(host.machine, 0x302600048, 4), 2);
    assert_int_equal(qn_machine_read(host.machine, 0x300d04000, 4), 0x0a021100);
    assert_int_equal(qn_machine_read(host.machine, 0x300e01500, 4), 0x3ff);
}

static void needs_the_handoff_magic(STATE)
{
    qn_machine_write(host.machine, 0x302600044, 4, 0x10);
    expect_report("boot-order", 0, "handoff");
}

static void needs_the_handoff_page_cleaned(STATE)
{
    const struct qn_machine_description *machine = qn_machine_describe(host.machine);
    qn_hw_put(host.ram, machine->handoff.physical - machine->ttbs.physical, 8, 0x4b1d000000000002);
    qn_machine_write(host.machine, 0x302600044, 4, 0x10);
    expect_report("not-cleaned", 0, "handoff");
}

static void refuses_a_message_out_of_turn(STATE)
{
    qn_machine_send(host.machine, 0, 0x00200000000c000c);
    expect_report("mailbox", 0, "0x200000000c000c");
}

static void refuses_a_doorbell_before_the_init_message(STATE)
{
    qn_machine_send(host.machine, 0x21, UINT64_C(0x83) << 48);
    expect_report("boot-order", 0, "doorbell");
}

static void refuses_another_firmwares_version(STATE)
{
    store64(host.init.root, 0x0c8a836f039204b8);
    send_init_message();
    expect_report("wrong-value", 0, "root at 0 (version)");
}

static void needs_the_window_hung_off_l2(STATE)
{
    const struct qn_machine_description *machine = qn_machine_describe(host.machine);
    memset(host.ram + machine->l2.physical - machine->ttbs.physical, 0, PAGE_B);
    send_init_message();
    expect_report("bad-pointer", 0, "root at 0xfffffc2000000000");
}

static void needs_both_words_of_queue_accounting(STATE)
{
    store32(host.init.hardware_data + 0xee0, 0);
    send_init_message();
    expect_report("wrong-value", 0, "0xee0 (queue_accounting)");
}

static void needs_the_machines_own_voltages(STATE)
{
    store32(host.init.hardware_data + 0x1008 + 0x40, 1200);
    send_init_message();
    expect_report("wrong-value", 0, "hardware_data at 0x1048");
}

static void needs_the_second_bank_of_a_window(STATE)
{
    map_page(FIRMWARE_HALF, 0xfffffc2100318000, (0x2201c4000 + 0x18000) | 0x00c0000000000447);
    send_init_message();
    expect_report("bad-pointer", 0, "window 3");
}

static void refuses_cached_cursors(STATE)
{
    alias(FIRMWARE_HALF, host.init.event_state, FIRMWARE_HALF, host.init.event_state, 1, CACHED);
    send_init_message();
    expect_report("memory-class", 0, "event_state");
}

static void refuses_an_opcode_of_an_older_gpu(STATE)
{
    post_control((uint8_t[0x40]){7});
    expect_report("control-record", 0, "0x7");
}

static void needs_the_power_request_before_a_control_record(STATE)
{
    store32(host.init.control_ring + 3 * 0x40, 0x34);
    store32(host.init.control_state + 0x20, 4);
    qn_machine_send(host.machine, 0x21, UINT64_C(0x84) << 48 | 0x11);
    expect_report("counter-not-raised", 0, "power requests");
}

static void refuses_the_fault_registers_outside_a_recovery(STATE)
{
    qn_machine_read(host.machine, 0x30000d8c0, 8);
    expect_report("register-access", 0, "outside a recovery");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AFTER(power_on, shows_its_registers_before_it_runs),
        AFTER(power_on, needs_the_handoff_magic),
        AFTER(power_on, needs_the_handoff_page_cleaned),
        AFTER(start_rtkit, refuses_a_message_out_of_turn),
        AFTER(start_rtkit, refuses_a_doorbell_before_the_init_message),
        AFTER(start_rtkit, refuses_another_firmwares_version),
        AFTER(start_rtkit, needs_the_window_hung_off_l2),
        AFTER(start_rtkit, needs_both_words_of_queue_accounting),
        AFTER(start_rtkit, needs_the_machines_own_voltages),
        AFTER(start_rtkit, needs_the_second_bank_of_a_window),
        AFTER(start_rtkit, refuses_cached_cursors),
        AFTER(boot, refuses_an_opcode_of_an_older_gpu),
        AFTER(boot, needs_the_power_request_before_a_control_record),
        AFTER(boot, refuses_the_fault_registers_outside_a_recovery),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
