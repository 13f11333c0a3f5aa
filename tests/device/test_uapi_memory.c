/* A kernel's buffers and address spaces. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

#define OTHER_ADDRESS UINT64_C(0x3000000000)
#define PAGE_WORDS (PAGE_B / sizeof(uint32_t))

/* Each page then starts with its number, from 1. */
static struct client *number_pages(void **state)
{
    struct client *client = *state;
    for (uint32_t page = 0; page < BUFFER_B / PAGE_B; page++)
        client->words[page * PAGE_WORDS] = page + 1;
    return client;
}

static void parameters_name_an_m4_and_respect_the_size(void **state)
{
    struct drm_asahi_params_global params = {.vm_start = 7};
    assert_int_equal(ASK((struct client *)*state, ASAHI_GET_PARAMS, drm_asahi_get_params, 0, 0,
                         (uintptr_t)&params, offsetof(struct drm_asahi_params_global, vm_start)),
                     0);
    assert_int_equal(params.gpu_generation, 16);
    assert_int_equal(params.gpu_variant, 'G');
    assert_int_equal(params.chip_id, 0x8132);
    assert_int_equal(params.vm_start, 7);
}

static void a_buffer_outlives_its_handle(void **state)
{
    struct client *client = number_pages(state);
    assert_int_equal(ASK(client, GEM_CLOSE, drm_gem_close, .handle = client->buffer), 0);
    assert_int_equal(ASK(client, GEM_CLOSE, drm_gem_close, .handle = client->buffer), -EINVAL);
    assert_int_equal(gpu_read(client, BUFFER_ADDRESS + PAGE_B), 2);
}

static void new_buffers_hold_nothing_of_earlier_clients(void **state)
{
    const struct client *client = *state;
    for (unsigned round = 0; round < 3; round++) {
        struct client *next = client_open(client->shim);
        for (size_t i = 0; i < BUFFER_B / sizeof(uint32_t); i++)
            assert_int_equal(next->words[i], 0);
        memset(next->words, 0xff, BUFFER_B);
        client_close(next);
    }
}

static void unbinding_the_middle_keeps_both_ends(void **state)
{
    struct client *client = number_pages(state);
    assert_int_equal(gpu_read(client, BUFFER_ADDRESS + PAGE_B), 2);
    assert_int_equal(
        bind_range(client, DRM_ASAHI_BIND_UNBIND, 0, 0, 2 * PAGE_B, BUFFER_ADDRESS + PAGE_B), 0);
    for (uint64_t page = 0; page < 5; page++)
        assert_int_equal(gpu_read(client, BUFFER_ADDRESS + page * PAGE_B),
                         page == 1 || page == 2 ? 0 : page + 1);
}

static void a_new_binding_replaces_what_it_covers(void **state)
{
    struct client *client = number_pages(state);
    assert_int_equal(gpu_read(client, BUFFER_ADDRESS), 1);
    assert_int_equal(
        bind_range(client, DRM_ASAHI_BIND_READ, client->buffer, PAGE_B, PAGE_B, BUFFER_ADDRESS), 0);
    gpu_write(client, BUFFER_ADDRESS, 7);
    assert_int_equal(gpu_read(client, BUFFER_ADDRESS), 2);
    gpu_write(client, BUFFER_ADDRESS + PAGE_B, 7);
    assert_int_equal(gpu_read(client, BUFFER_ADDRESS), 7);
}

static void a_single_page_repeats(void **state)
{
    struct client *client = number_pages(state);
    assert_int_equal(bind_range(client, READ_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE, client->buffer,
                                2 * PAGE_B, 3000 * PAGE_B, OTHER_ADDRESS),
                     0);
    assert_int_equal(gpu_read(client, OTHER_ADDRESS + 2999 * PAGE_B), 3);
}

static void a_client_cannot_reach_anothers_memory(void **state)
{
    struct client *owner = number_pages(state), *other = client_open(owner->shim);
    qn_device_quiet(other->device);
    assert_int_equal(bind_range(owner, READ_WRITE, owner->buffer, 0, PAGE_B, OTHER_ADDRESS), 0);
    assert_int_equal(gpu_read(owner, OTHER_ADDRESS), 1);

    assert_int_equal(gpu_read(other, OTHER_ADDRESS), 0);
    gpu_write(other, OTHER_ADDRESS, 9);
    gpu_write(other, BUFFER_ADDRESS, 9);
    assert_int_equal(other->words[0], 9);
    assert_int_equal(gpu_read(owner, OTHER_ADDRESS), 1);
    client_close(other);
}

/* The hardware needs a client's own work items in its address space, and nothing else there is the
 * firmware's. The first word of a compute item is 3. */
static void a_client_reaches_only_its_own_work_items_and_only_to_read(void **state)
{
    struct client *client = *state, *other = client_open(client->shim);
    unsigned items = 0;

    qn_device_quiet(other->device);
    assert_int_equal(gpu_read(client, 0xfffffc2000000000), 0);
    assert_int_equal(gpu_read(other, 0x2000000000 | UINT64_C(1) << 42), 0);
    for (uint64_t address = 0x7000000000; address < 0x7000000000 + 16 * PAGE_B; address += PAGE_B) {
        gpu_write(client, address, 0x5a5a);
        uint32_t word = gpu_read(client, address);
        assert_true(word == 0 || (word == 3 && gpu_read(other, address) == 0));
        items += word == 3;
    }
    assert_true(items > 0 || !client->shim);
    client_close(other);
}

static void bad_bindings_are_refused(void **state)
{
    const struct client *client = *state;
    static const struct {
        uint64_t offset_B, size_B, address;
        const char *refusal;
    } cases[] = {
        {0, 0, OTHER_ADDRESS, "whole pages"},
        {0, 0x1000, OTHER_ADDRESS, "whole pages"},
        {0x1000, PAGE_B, OTHER_ADDRESS, "whole pages"},
        {PAGE_B, BUFFER_B, OTHER_ADDRESS, "passes the end"},
        {-PAGE_B, 2 * PAGE_B, OTHER_ADDRESS, "passes the end"},
        {0, PAGE_B, 0, "leaves the address space"},
        {0, 2 * PAGE_B, -PAGE_B, "leaves the address space"},
        {0, PAGE_B, 0x10e0000000, "kernel's"},
        {0, PAGE_B, 0x7000000000, "kernel's"},
    };
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        assert_int_equal(bind_range(client, READ_WRITE, client->buffer, cases[i].offset_B,
                                    cases[i].size_B, cases[i].address),
                         -EINVAL);
        expect_explanation(client, cases[i].refusal);
    }
    assert_int_equal(bind_range(client, READ_WRITE, 99, 0, PAGE_B, OTHER_ADDRESS), -ENOENT);
    assert_int_equal(bind_range(client, 0x80, client->buffer, 0, PAGE_B, OTHER_ADDRESS), -EINVAL);
}

static void one_bad_operation_leaves_all_undone(void **state)
{
    struct client *client = number_pages(state);
    struct drm_asahi_gem_bind_op ops[] = {{READ_WRITE, client->buffer, 0, PAGE_B, OTHER_ADDRESS},
                                          {READ_WRITE, client->buffer, 0, PAGE_B, 0}};
    assert_int_equal(ASK(client, ASAHI_VM_BIND, drm_asahi_vm_bind, client->vm, 2, sizeof(*ops), 0,
                         (uintptr_t)ops),
                     -EINVAL);
    assert_int_equal(gpu_read(client, OTHER_ADDRESS), 0);
}

static void a_private_buffer_stays_in_its_space(void **state)
{
    struct client other = *(struct client *)*state;
    other.vm = create_vm(&other);
    assert_int_equal(bind_range(&other, READ_WRITE, other.buffer, 0, PAGE_B, OTHER_ADDRESS),
                     -EINVAL);
    assert_int_equal(ASK(&other, ASAHI_VM_DESTROY, drm_asahi_vm_destroy, other.vm, 1), -EINVAL);
    assert_int_equal(ASK(&other, ASAHI_VM_DESTROY, drm_asahi_vm_destroy, other.vm, 0), 0);
    assert_int_equal(ASK(&other, ASAHI_VM_DESTROY, drm_asahi_vm_destroy, other.vm, 0), -ENOENT);
}

static void the_kernel_range_lies_in_the_compact_window(void **state)
{
    static const uint64_t ranges[][2] = {
        {0x10f0000000, 0x1100000000}, {0x800000000, 0x900000000},   {0x9000000000, 0x9100000000},
        {0x7000000000, 0x7100000000}, {0x1100000000, 0x1000000000}, {0x10e0000001, 0x1200000000}};
    const struct client *client = *state;
    for (size_t i = 0; i < QN_ARRAY_SIZE(ranges); i++)
        assert_int_equal(
            ASK(client, ASAHI_VM_CREATE, drm_asahi_vm_create, ranges[i][0], ranges[i][1], 0, 0),
            -EINVAL);
}

static void malformed_requests_for_buffers_are_refused(void **state)
{
    const struct client *client = *state;
    const uint32_t timestamps = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS;

    assert_int_equal(ASK(client, ASAHI_GEM_CREATE, drm_asahi_gem_create, .size = 0), -EINVAL);
    assert_int_equal(ASK(client, ASAHI_GEM_CREATE, drm_asahi_gem_create, .size = UINT64_MAX),
                     -EINVAL);
    assert_int_equal(ASK(client, ASAHI_GEM_CREATE, drm_asahi_gem_create, PAGE_B, .flags = 4),
                     -EINVAL);
    assert_int_equal(ASK(client, ASAHI_GEM_CREATE, drm_asahi_gem_create, PAGE_B,
                         DRM_ASAHI_GEM_VM_PRIVATE, .vm_id = 99),
                     -ENOENT);
    assert_int_equal(ASK(client, ASAHI_GEM_MMAP_OFFSET, drm_asahi_gem_mmap_offset, .handle = 99),
                     -ENOENT);
    assert_int_equal(ASK(client, ASAHI_GEM_BIND_OBJECT, drm_asahi_gem_bind_object,
                         .flags = timestamps, .handle = client->buffer, .offset = -PAGE_B,
                         .range = 2 * PAGE_B),
                     -EINVAL);
    assert_int_equal(ASK(client, ASAHI_GEM_BIND_OBJECT, drm_asahi_gem_bind_object,
                         DRM_ASAHI_BIND_OBJECT_OP_UNBIND, .object_handle = 99),
                     -ENOENT);
}

static void an_operation_may_be_longer_if_the_rest_is_zero(void **state)
{
    struct client *client = number_pages(state);
    struct {
        struct drm_asahi_gem_bind_op op;
        uint64_t future;
    } longer = {{READ_WRITE, client->buffer, 0, PAGE_B, OTHER_ADDRESS}, 1};
    struct drm_asahi_vm_bind bind = {client->vm, 1, sizeof(longer), 0, (uintptr_t)&longer};

    assert_int_not_equal(ask(client, DRM_IOCTL_ASAHI_VM_BIND, &bind), 0);
    longer.future = 0;
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_VM_BIND, &bind), 0);
    assert_int_equal(gpu_read(client, OTHER_ADDRESS), 1);
}

/* The shim's memory is private to the process, so only a render node has anything to keep back. */
static void a_forked_child_inherits_no_mapping(void **state)
{
    const struct client *client = *state;
    int status = -1;
    if (client->shim)
        skip();

    assert_int_equal(msync(client->words, BUFFER_B, MS_ASYNC), 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(msync(client->words, BUFFER_B, MS_ASYNC) ? errno : 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), ENOMEM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(parameters_name_an_m4_and_respect_the_size),
        TEST(a_buffer_outlives_its_handle),
        TEST(new_buffers_hold_nothing_of_earlier_clients),
        FAULTING_TEST(unbinding_the_middle_keeps_both_ends),
        FAULTING_TEST(a_new_binding_replaces_what_it_covers),
        TEST(a_single_page_repeats),
        FAULTING_TEST(a_client_cannot_reach_anothers_memory),
        FAULTING_TEST(a_client_reaches_only_its_own_work_items_and_only_to_read),
        TEST(bad_bindings_are_refused),
        FAULTING_TEST(one_bad_operation_leaves_all_undone),
        TEST(a_private_buffer_stays_in_its_space),
        TEST(the_kernel_range_lies_in_the_compact_window),
        TEST(malformed_requests_for_buffers_are_refused),
        TEST(an_operation_may_be_longer_if_the_rest_is_zero),
        TEST(a_forked_child_inherits_no_mapping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
