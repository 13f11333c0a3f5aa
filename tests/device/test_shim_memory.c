/* The shim's buffers and address spaces. */
#include "client.h"
#include "kernel/shim/space.h"

#define OTHER_ADDRESS UINT64_C(0x2000000000)

static void *host_pointer(const struct client *client, uint64_t address, enum qn_access access)
{
    return qn_translate(&qn_shim_space_find(client->file, client->vm)->view, address, 4, access);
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

static void new_buffers_are_zero_and_outlive_their_handle(void **state)
{
    const struct client *client = *state;
    assert_int_equal(ASK(client, GEM_CLOSE, drm_gem_close, .handle = client->buffer), 0);
    assert_int_equal(ASK(client, GEM_CLOSE, drm_gem_close, .handle = client->buffer), -EINVAL);
    for (size_t i = 0; i < BUFFER_B / 4; i++)
        assert_int_equal(client->words[i], 0);
    assert_ptr_equal(host_pointer(client, BUFFER_ADDRESS + 8, QN_ACCESS_WRITE), client->words + 2);
}

static void unbinding_the_middle_keeps_both_ends(void **state)
{
    const struct client *client = *state;
    assert_int_equal(
        bind_range(client, DRM_ASAHI_BIND_UNBIND, 0, 0, 2 * PAGE_B, BUFFER_ADDRESS + PAGE_B), 0);

    for (uint64_t page = 0; page < 8; page++) {
        void *expected = page == 1 || page == 2 ? NULL : client->words + page * PAGE_B / 4;
        assert_ptr_equal(host_pointer(client, BUFFER_ADDRESS + page * PAGE_B, QN_ACCESS_READ),
                         expected);
    }
}

static void a_new_binding_replaces_what_it_covers(void **state)
{
    const struct client *client = *state;
    assert_int_equal(
        bind_range(client, DRM_ASAHI_BIND_READ, client->buffer, PAGE_B, PAGE_B, BUFFER_ADDRESS), 0);
    assert_ptr_equal(host_pointer(client, BUFFER_ADDRESS, QN_ACCESS_READ),
                     client->words + PAGE_B / 4);
    assert_null(host_pointer(client, BUFFER_ADDRESS, QN_ACCESS_WRITE));
    assert_non_null(host_pointer(client, BUFFER_ADDRESS + PAGE_B, QN_ACCESS_WRITE));
}

static void a_single_page_repeats(void **state)
{
    const struct client *client = *state;
    assert_int_equal(bind_range(client, READ_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE, client->buffer, 0,
                                100 * PAGE_B, OTHER_ADDRESS),
                     0);
    assert_ptr_equal(host_pointer(client, OTHER_ADDRESS + 99 * PAGE_B + 4, QN_ACCESS_READ),
                     client->words + 1);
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
        {0, PAGE_B, 0x1000088000 + 10 * 0x28000, "kernel's"},
    };
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        assert_int_equal(bind_range(client, READ_WRITE, client->buffer, cases[i].offset_B,
                                    cases[i].size_B, cases[i].address),
                         -EINVAL);
        assert_non_null(strstr(qn_shim_1.refusal(), cases[i].refusal));
    }
    assert_int_equal(bind_range(client, READ_WRITE, 99, 0, PAGE_B, OTHER_ADDRESS), -ENOENT);
    assert_int_equal(bind_range(client, 0x80, client->buffer, 0, PAGE_B, OTHER_ADDRESS), -EINVAL);
}

static void one_bad_operation_leaves_all_undone(void **state)
{
    const struct client *client = *state;
    struct drm_asahi_gem_bind_op ops[] = {{READ_WRITE, client->buffer, 0, PAGE_B, OTHER_ADDRESS},
                                          {READ_WRITE, client->buffer, 0, PAGE_B, 0}};
    assert_int_equal(ASK(client, ASAHI_VM_BIND, drm_asahi_vm_bind, client->vm, 2, sizeof(*ops), 0,
                         (uintptr_t)ops),
                     -EINVAL);
    assert_null(host_pointer(client, OTHER_ADDRESS, QN_ACCESS_READ));
}

static void a_private_buffer_stays_in_its_space(void **state)
{
    struct client other = *(struct client *)*state;
    other.vm = create_vm(&other);
    assert_int_equal(bind_range(&other, READ_WRITE, other.buffer, 0, PAGE_B, OTHER_ADDRESS),
                     -EINVAL);
    assert_null(host_pointer(&other, BUFFER_ADDRESS, QN_ACCESS_READ));
}

static void the_kernel_range_lies_in_the_context_window(void **state)
{
    const struct client *client = *state;
    assert_int_equal(ASK(client, ASAHI_VM_CREATE, drm_asahi_vm_create, .kernel_start = 0x2000000000,
                         .kernel_end = 0x2100000000),
                     -EINVAL);
    assert_int_equal(ASK(client, ASAHI_VM_CREATE, drm_asahi_vm_create, .kernel_start = 0x10f0000000,
                         .kernel_end = 0x1100000000),
                     -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(parameters_name_an_m4_and_respect_the_size),
        TEST(new_buffers_are_zero_and_outlive_their_handle),
        TEST(unbinding_the_middle_keeps_both_ends),
        TEST(a_new_binding_replaces_what_it_covers),
        TEST(a_single_page_repeats),
        TEST(bad_bindings_are_refused),
        TEST(one_bad_operation_leaves_all_undone),
        TEST(a_private_buffer_stays_in_its_space),
        TEST(the_kernel_range_lies_in_the_context_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
