/* What a job sees of memory, and the recovery that follows when it fails. */
#include "host.h"

static struct queue *const compute = &host.queues[COMPUTE];
static uint64_t probe_address;
static struct qn_mapping probed;

/* A job that needs one address, or treats it as a shader would if that is odd. */
static bool probe(const struct qn_address_space *space, struct qn_report *report)
{
    if (space->find(space, probe_address, &probed))
        return true;
    if (probe_address % 2 == 0)
        return qn_report_fail(report, "unmapped", "the probe found nothing");
    space->soft_fault(space, probe_address, QN_ACCESS_WRITE);
    return true;
}

static struct command run_probe(uint64_t address)
{
    host.job = probe;
    probe_address = address;
    return run_compute();
}

static void expect_mapping(uint64_t address, uint64_t start, uint64_t end, bool writable)
{
    run_probe(address);
    assert_int_equal(next_event()[0], 1);
    assert_int_equal(probed.start, start);
    assert_int_equal(probed.end, end);
    assert_ptr_equal(probed.host, at(start));
    assert_int_equal(probed.writable, writable);
}

static void await_phase(uint32_t phase)
{
    AWAIT(load32(host.init.firmware_data + 0x4fb0) == phase);
}

/* Returns the fault status. */
static uint64_t recover(void)
{
    await_phase(1);
    uint64_t status = qn_machine_read(host.machine, 0x30000d8c0, 8);
    store32(host.init.firmware_data + 0x4fb0, 2);
    await_phase(3);
    store32(host.init.firmware_data + 0x4fb0, 0);
    return status;
}

static void a_run_of_pages_crosses_tables_and_ends_with_its_permissions(STATE)
{
    uint64_t buffer = new_gpu(40 << 20), end = buffer + (40 << 20);
    alias(CONTEXT, buffer, CONTEXT, buffer, PAGE_B, GPU_READ);
    expect_mapping(buffer + (20 << 20), buffer + PAGE_B, end, true);
    expect_mapping(buffer + 5, buffer, buffer + PAGE_B, false);
}

static void a_stale_page_is_an_error_only_once_it_is_touched(STATE)
{
    uint64_t buffer = new_gpu(2 * PAGE_B);
    expect_mapping(buffer, buffer, buffer + 2 * PAGE_B, true);
    map_page(CONTEXT, buffer + PAGE_B, 0);
    expect_mapping(buffer, buffer, buffer + PAGE_B, true);
    qn_machine_invalidate(host.machine, CONTEXT + 1);
    run_probe(buffer + PAGE_B + 1);
    expect_report("stale-tlb", CONTEXT, "no invalidation");
}

static void an_invalidation_lets_a_page_move(STATE)
{
    uint64_t buffer = new_gpu(PAGE_B);
    expect_mapping(buffer, buffer, buffer + PAGE_B, true);
    alias(CONTEXT, buffer, CONTEXT, new_gpu(PAGE_B), PAGE_B, GPU_WRITE);
    qn_machine_invalidate(host.machine, CONTEXT);
    expect_mapping(buffer, buffer, buffer + PAGE_B, true);
}

/* The page needs new tables at two levels. The verdict comes when the host invalidates. */
static void map_a_page_forgetting(enum cleaning forgotten)
{
    const uint64_t address = UINT64_C(0x3000000000) + 7 * PAGE_B; /* last in its cache line */
    const uint64_t page = physical_of(CONTEXT, new_gpu(PAGE_B));
    host.forgets_to_clean = forgotten;
    map_page(CONTEXT, address, page | GPU_WRITE);
    host.forgets_to_clean = 0;
    expect_mapping(address, address, address + PAGE_B, true);
    qn_machine_invalidate(host.machine, CONTEXT);
}

static void a_leaf_must_be_cleaned(STATE)
{
    map_a_page_forgetting(CLEAN_LEAVES);
    expect_report("not-cleaned", 0, "page-table entry");
}

static void a_link_between_tables_must_be_cleaned(STATE)
{
    map_a_page_forgetting(CLEAN_LINKS);
    expect_report("not-cleaned", 0, "page-table entry");
}

static void a_new_tables_zeros_must_be_cleaned(STATE)
{
    map_a_page_forgetting(CLEAN_NEW_TABLES);
    expect_report("not-cleaned", 0, "page-table entry");
}

static void a_root_must_be_cleaned(STATE)
{
    host.forgets_to_clean = CLEAN_ROOTS;
    map_page(CONTEXT + 1, PAGE_B, 0);
    qn_machine_invalidate(host.machine, CONTEXT + 1);
    expect_report("not-cleaned", 0, "root");
}

static void a_walk_may_fall_between_a_store_and_its_clean(STATE)
{
    const uint64_t buffer = new_gpu(PAGE_B), next = physical_of(CONTEXT, new_gpu(PAGE_B));
    host.forgets_to_clean = CLEAN_LEAVES;
    map_page(CONTEXT, buffer + PAGE_B, next | GPU_READ);
    host.forgets_to_clean = 0;
    expect_mapping(buffer, buffer, buffer + PAGE_B, true);
    map_page(CONTEXT, buffer + PAGE_B, next | GPU_READ);
    qn_machine_invalidate(host.machine, CONTEXT);
    expect_mapping(buffer + PAGE_B, buffer + PAGE_B, buffer + 2 * PAGE_B, false);
}

static void a_client_cannot_be_given_the_firmwares_regions(STATE)
{
    map_page(CONTEXT, 0x4000, qn_machine_describe(host.machine)->l2.physical | GPU_WRITE);
    run_probe(0x4000);
    expect_report("bad-page-table", CONTEXT, "page 0x4000");
}

static void a_shaders_fault_is_only_a_warning(STATE)
{
    struct command command = run_probe(0x4001);
    expect_report("soft-fault", CONTEXT, "store to unmapped address 0x4001");
    AWAIT(is_done(command.stages));
}

static bool found_hole;

static bool ask_for_hole(const struct qn_address_space *space, struct qn_report *report)
{
    (void)report;
    found_hole = space->is_hole(space, probe_address);
    return true;
}

/* Maps read-only, side by side, the pages of a buffer that the digits of `pages` name. A dash maps
 * nothing. Only page 3 holds anything but zeros. */
static bool is_hole(const char *pages, unsigned asked)
{
    static uint64_t address = 0x100000;
    const uint64_t buffer = new_gpu(4 * PAGE_B);
    address += 16 * PAGE_B;
    store32(buffer + 4 * PAGE_B - 4, 1);
    for (unsigned i = 0; pages[i]; i++) {
        if (pages[i] != '-')
            map_page(CONTEXT, address + i * PAGE_B,
                     physical_of(CONTEXT, buffer + (pages[i] - '0') * PAGE_B) | GPU_READ);
    }
    host.job = ask_for_hole;
    probe_address = address + asked * PAGE_B + 8;
    const struct command command = run_compute();
    AWAIT(is_done(command.stages));
    return found_hole;
}

static void only_a_repeated_page_of_zeros_is_a_hole(STATE)
{
    assert_true(is_hole("00", 0));
    assert_true(is_hole("0120", 3));
    assert_false(is_hole("0120", 1));
    assert_false(is_hole("0-0", 0));
    assert_false(is_hole("33", 0));
}

static void aborted_work_passes_only_its_stamp_and_cursors(STATE)
{
    struct command failed = run_probe(0x4000);
    const struct qn_hw_stage_inputs *stage = failed.stages;
    expect_report("unmapped", CONTEXT, "the probe");
    assert_memory_equal(next_event(), ((uint32_t[]){4, 0, 0, 0x72}), 16);
    assert_int_equal(load32(host.init.stats_ring), 0x16);
    assert_int_equal(load64(host.init.firmware_data + 0x4fa0), 1);
    assert_int_equal(load64(host.init.firmware_data + 0x40b8), stage->stamp << 32 | 0x721);
    assert_int_equal(load32(host.init.firmware_data + 0x40c0), 0);
    assert_int_not_equal(load32(stage->firmware_stamp), stage->stamp);

    assert_int_equal(recover() & 0x7e0001, CONTEXT << 17 | 1);
    assert_int_equal(load32(stage->firmware_stamp), stage->stamp);
    assert_int_equal(load32(compute->state + 0x30), 1);
    assert_false(is_done(stage));
    assert_int_equal(load64(stage->timestamps), 0);
    assert_int_equal(load64(stage->pool + 0x54), 0);
}

/* Returns the work that was queued behind the one that hangs. */
static struct command hang_before_other_work(enum qn_machine_recovery outcome)
{
    configure((struct qn_machine_settings){.paused = true});
    run_compute();
    struct command other = run_compute();
    configure((struct qn_machine_settings){.recovery = outcome, .hang_next_job = true});
    AWAIT(host.reports);
    return other;
}

static void other_work_may_survive(STATE)
{
    struct command other = hang_before_other_work(QN_MACHINE_OTHERS_SURVIVE);
    expect_report("timeout", CONTEXT, "hang");
    assert_int_equal(recover(), 0);
    AWAIT(is_done(other.stages));
    assert_int_equal(host.jobs, 1);
}

static void other_work_may_be_aborted_unlisted(STATE)
{
    struct command other = hang_before_other_work(QN_MACHINE_OTHERS_ABORTED);
    expect_report("timeout", CONTEXT, "hang");
    recover();
    assert_int_equal(load32(host.init.firmware_data + 0x40c0), 0);
    assert_int_equal(load32(other.stages->firmware_stamp), other.stages->stamp);
    assert_int_equal(load64(other.stages->timestamps), 0);

    struct command later = run_compute();
    AWAIT(is_done(later.stages));
    assert_int_equal(host.jobs, 1);
}

static void no_recovery_may_come(STATE)
{
    hang_before_other_work(QN_MACHINE_NO_RECOVERY);
    expect_report("timeout", CONTEXT, "hang");
    uint64_t since_ns = qn_machine_idle_ns(host.machine);
    AWAIT(qn_machine_idle_ns(host.machine) > since_ns);
    assert_int_equal(load32(host.init.firmware_data + 0x4fb0), 0);
    assert_int_equal(host.notifications + host.jobs, 0);
}

static void the_firmware_may_crash(STATE)
{
    hang_before_other_work(QN_MACHINE_CRASH);
    AWAIT(host.crash_log_messages == 2);
    assert_int_equal(host.reports, 2);
    host.reports = 0;
}

static void a_skipped_phase_is_refused(STATE)
{
    run_probe(0x4000);
    expect_report("unmapped", CONTEXT, "the probe");
    await_phase(1);
    store32(host.init.firmware_data + 0x4fb0, 0);
    expect_report("recovery-order", 0, "phase 1 with 0");
}

static uint64_t expect_fault(const struct command *command, const char *rule, const char *words)
{
    write_compute(compute, command);
    submit(compute);
    expect_report(rule, CONTEXT, words);
    return recover();
}

static void an_item_without_its_alias_faults_in_context_0(STATE)
{
    struct command command = plan_compute(compute);
    map_page(0, command.stages->item_gpu, 0);
    assert_int_equal(expect_fault(&command, "unmapped", "context 0") & 0x7ffe1f, 0x01a011);
}

static void a_missing_auxiliary_record_faults(STATE)
{
    struct command command = plan_compute(compute);
    command.stages->aux_gpu = 0;
    assert_int_equal(expect_fault(&command, "unmapped", "auxiliary") & 0x7ffe1f, 0x03b211);
}

static void a_stream_needs_a_full_barrier(STATE)
{
    struct command command = plan_compute(compute);
    store32(command.compute.cdm_ctrl_stream_base, 0x60000168);
    expect_fault(&command, "missing-barrier", "full barrier");
}

static void a_small_pool_hangs(STATE)
{
    struct command command = plan_compute(compute);
    store32(host.pools[1] + 0x24, 7 * 512);
    store32(host.pools[1] + 0x2c, 7 * 512);
    store32(host.pools[1] + 0x48, 7 * 8);
    expect_fault(&command, "timeout", "fewer than 8 rows");
}

static void a_renders_buffers_must_be_zeroed_again(STATE)
{
    struct command first = plan_render(), second = plan_render(), third = plan_render();
    second.render.tail_cache = first.render.tail_cache;
    write_render(&first);
    write_render(&second);
    write_render(&third);
    submit_render();
    expect_report("not-zeroed", CONTEXT, "the tail cache");
    recover();
    assert_int_equal(load32(host.init.firmware_data + 0x40b8), 0x709);
    assert_int_equal(load32(host.init.firmware_data + 0x40c0), 0x719);
    AWAIT(is_done(&third.stages[1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AFTER(boot, a_run_of_pages_crosses_tables_and_ends_with_its_permissions),
        AFTER(boot, a_stale_page_is_an_error_only_once_it_is_touched),
        AFTER(boot, an_invalidation_lets_a_page_move),
        AFTER(boot, a_leaf_must_be_cleaned),
        AFTER(boot, a_link_between_tables_must_be_cleaned),
        AFTER(boot, a_new_tables_zeros_must_be_cleaned),
        AFTER(boot, a_root_must_be_cleaned),
        AFTER(boot, a_walk_may_fall_between_a_store_and_its_clean),
        AFTER(boot, a_client_cannot_be_given_the_firmwares_regions),
        AFTER(boot, a_shaders_fault_is_only_a_warning),
        AFTER(boot, only_a_repeated_page_of_zeros_is_a_hole),
        AFTER(boot, aborted_work_passes_only_its_stamp_and_cursors),
        AFTER(boot, other_work_may_survive),
        AFTER(boot, other_work_may_be_aborted_unlisted),
        AFTER(boot, no_recovery_may_come),
        AFTER(boot, the_firmware_may_crash),
        AFTER(boot, a_skipped_phase_is_refused),
        AFTER(boot, an_item_without_its_alias_faults_in_context_0),
        AFTER(boot, a_missing_auxiliary_record_faults),
        AFTER(boot, a_stream_needs_a_full_barrier),
        AFTER(boot, a_small_pool_hangs),
        AFTER(boot, a_renders_buffers_must_be_zeroed_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
