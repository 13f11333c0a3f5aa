/* The shim with very many buffers, with very large ones, and under a limit on addresses. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "scene.h"

#define MIB (UINT64_C(1) << 20)
#define FIRST_ADDRESS UINT64_C(0x3000000000)

struct mapped {
    uint32_t handle;
    uint64_t size_B, address;
    uint32_t *words; /* NULL if there was no memory */
};

static struct mapped create(const struct client *client, uint64_t size_B, uint64_t address)
{
    struct drm_asahi_gem_create request = {.size = size_B};
    const int error = ask(client, DRM_IOCTL_ASAHI_GEM_CREATE, &request);
    if (error == -ENOMEM)
        return (struct mapped){0};

    struct drm_asahi_gem_mmap_offset where = {.handle = request.handle};
    assert_int_equal(error, 0);
    assert_int_equal(bind_range(client, READ_WRITE, request.handle, 0, size_B, address), 0);
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &where), 0);
    return (struct mapped){request.handle, size_B, address,
                           client->kernel->map(client->kernel, where.offset, size_B)};
}

static void destroy(const struct client *client, const struct mapped *buffer)
{
    assert_non_null(buffer->words);
    client->kernel->unmap(client->kernel, buffer->words, buffer->size_B);
    assert_int_equal(
        bind_range(client, DRM_ASAHI_BIND_UNBIND, 0, 0, buffer->size_B, buffer->address), 0);
    assert_int_equal(ASK(client, GEM_CLOSE, drm_gem_close, .handle = buffer->handle), 0);
}

static uint64_t addresses_in_use_B(void)
{
    char line[100];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(line, sizeof(line), file));
    fclose(file);
    return strtoull(line, NULL, 10) * sysconf(_SC_PAGESIZE);
}

#define BUFFERS 100000
#define MARK_STEP 97 /* marking every buffer would take 400 MB */

/* Thread x copies the first word of buffer x, and the buffers are two pages apart. */
static void one_job_reads_a_hundred_thousand_buffers(void **state)
{
    static struct mapped buffers[BUFFERS];
    struct client *client = *state;
    for (uint32_t i = BUFFERS; i-- > 0;) {
        buffers[i] = create(client, PAGE_B, FIRST_ADDRESS + 2 * PAGE_B * i);
        if (i % MARK_STEP == 0)
            buffers[i].words[0] = i;
    }
    const struct mapped out = create(client, MIB, FIRST_ADDRESS - 2 * MIB);
    memset(out.words, 0xff, MIB);

    const struct qn_code code = upload_assembly(client, QN_STAGE_COMPUTE,
                                                "getsr r1 sr=global_x slot=1\n"
                                                "movi r2, #8192\n"
                                                "movi r3, #0\n"
                                                "imad r2, r1, r2, r3 wait=1\n"
                                                "ld r0, u0:u1, r2 fmt=i32 step=4 slot=6\n"
                                                "st u2:u3, r1, r0 fmt=i32 step=4 wait=6\n"
                                                "stop\n");
    struct drm_asahi_cmd_compute command =
        encode_threads(client, &code, FIRST_ADDRESS, out.address, BUFFERS);
    assert_true(succeeds(
        qn_queue_submit(client->jobs, &(struct qn_command){.compute = &command}, 1, NULL, 0)));

    const uint64_t before_B = addresses_in_use_B();
    for (uint32_t i = 0; i < BUFFERS; i++) {
        assert_int_equal(out.words[i], i % MARK_STEP ? 0 : i);
        destroy(client, &buffers[i]);
    }
    assert_true(addresses_in_use_B() < before_B - BUFFERS * PAGE_B * 9 / 10);
    destroy(client, &out);
}

static void eight_gibibytes_are_live_at_once(void **state)
{
    struct client *client = *state;
    struct mapped buffers[8];
    const uint64_t size_B = 1024 * MIB;
    for (uint32_t i = 0; i < QN_ARRAY_SIZE(buffers); i++) {
        buffers[i] = create(client, size_B, FIRST_ADDRESS + i * size_B);
        assert_non_null(buffers[i].words);
        buffers[i].words[0] = i + 1;
    }
    for (uint32_t i = 0; i < QN_ARRAY_SIZE(buffers); i++) {
        const uint64_t last = buffers[i].address + size_B - sizeof(uint32_t);
        assert_true(succeeds(start_copy(client, client->jobs, buffers[i].address, last, NULL)));
        assert_int_equal(buffers[i].words[size_B / sizeof(uint32_t) - 1], i + 1);
    }
    for (uint32_t i = 0; i < QN_ARRAY_SIZE(buffers); i++)
        destroy(client, &buffers[i]);
}

/* The limit leaves room for one of the larger buffers at a time, and not for two. */
static void memory_comes_back_under_a_limit_on_addresses(void **state)
{
    struct client *client = *state;
    struct rlimit old;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip();
#endif
    client->words[0] = 7;
    assert_int_equal(gpu_read(client, BUFFER_ADDRESS), 7);
    assert_true(addresses_in_use_B() < 4096 * MIB);
    getrlimit(RLIMIT_AS, &old);
    assert_int_equal(
        setrlimit(RLIMIT_AS, &(struct rlimit){addresses_in_use_B() + 600 * MIB, old.rlim_max}), 0);

    for (uint64_t size_B = MIB; size_B < 500 * MIB; size_B = qn_align(size_B * 3 / 2, MIB)) {
        const struct mapped buffer = create(client, size_B, FIRST_ADDRESS);
        if (size_B > 300 * MIB)
            assert_null(create(client, size_B, 2 * FIRST_ADDRESS).words);
        gpu_write(client, buffer.address + size_B - sizeof(uint32_t), 9);
        assert_int_equal(buffer.words[size_B / sizeof(uint32_t) - 1], 9);
        destroy(client, &buffer);
    }
    setrlimit(RLIMIT_AS, &old);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_job_reads_a_hundred_thousand_buffers),
        TEST(eight_gibibytes_are_live_at_once),
        TEST(memory_comes_back_under_a_limit_on_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
