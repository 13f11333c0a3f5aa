/* A client of the UAPI for the tests to capture: `busy-client MEGABYTES [MISHAP [DISPATCHES]]`.
 *
 * Each submission fills a new megabyte with noise, copies parts of it in eight dispatches, and
 * takes a timestamp. Three quarters of the way, the third dispatch from the end has the mishap:
 *
 *   fault  it lacks a wait            stray  it loads from nowhere
 *   wide   it has larger workgroups   far    it loads one word from far into its buffer
 *   crash  the program is killed
 *
 * With `threads`, another thread counts in a page that the GPU is writing. With `idle`, the last
 * megabyte is left zero, so that its submission changes nothing. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "driver/commands/compute.h"
#include "driver/commands/launch.h"
#include "isa/text.h"

#define BUFFER_B (1u << 20)
#define DISPATCHES 8
#define THREADS 256
#define UNMAPPED_ADDRESS UINT64_C(0x3000000000)

#define COPY(index, wait)                                                                          \
    "getsr r1 sr=global_x slot=1\n"                                                                \
    "movi r2, #2000\n"                                                                             \
    "ld r0, u0:u1, " index " fmt=i32 step=4 slot=6 wait=1\n"                                       \
    "st u2:u3, r1, r0 fmt=i32 step=4 " wait "\n"                                                   \
    "stop\n"

struct client {
    struct qn_device *device;
    struct qn_queue *queue;
    struct qn_command_pools pools;
    struct qn_code copy, hasty_copy, far_copy;
    uint64_t dispatches;
    bool has_threads;
    uint32_t timestamps;
    uint64_t noise;
};

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "busy-client: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static struct qn_code upload(struct qn_code_heap *heap, const char *text)
{
    struct qn_text_error error;
    struct qn_code code;
    size_t size_B;
    uint8_t *bytes = qn_assemble(text, strlen(text), &size_B, &error);
    require(bytes, error.message);
    require(qn_code_upload(heap, &code,
                           &(struct qn_code_info){QN_STAGE_COMPUTE, size_B, .publication_words = 4},
                           bytes),
            "no room for code");
    free(bytes);
    return code;
}

/* Marsaglia's xorshift, which does not compress. */
static void fill(struct client *client, uint64_t *words)
{
    for (size_t i = 0; i < BUFFER_B / sizeof(*words); i++) {
        client->noise ^= client->noise << 13;
        client->noise ^= client->noise >> 7;
        words[i] = client->noise ^= client->noise << 17;
    }
}

struct counter {
    volatile uint64_t *cell;
    atomic_bool is_done;
};

/* No count may get lost, as it would if the recorder put back a whole page. */
static void *keep_counting(void *data)
{
    struct counter *counter = data;
    for (uint64_t count = *counter->cell; !counter->is_done; *counter->cell = ++count)
        require(*counter->cell == count, "the other thread's word was overwritten");
    return NULL;
}

static struct qn_bo *submit(struct client *client, const char *mishap)
{
    struct qn_bo *bo = qn_bo_create(client->device, BUFFER_B, QN_WINDOW_GENERAL, 0);
    struct qn_compute compute = {0};
    struct drm_asahi_cmd_compute command;
    require(bo, "no room for a buffer");
    if (strcmp(mishap, "idle") != 0)
        fill(client, bo->map);

    for (uint64_t i = 0; i < client->dispatches; i++) {
        const char *own = i == client->dispatches - 3 ? mishap : "";
        const uint64_t from = bo->address + i % DISPATCHES * BUFFER_B / DISPATCHES;
        const uint64_t roots[] = {strcmp(own, "stray") ? from : UNMAPPED_ADDRESS,
                                  from + THREADS * sizeof(uint32_t)};
        const struct qn_code *code = !strcmp(own, "fault") ? &client->hasty_copy
                                     : !strcmp(own, "far") ? &client->far_copy
                                                           : &client->copy;
        const uint32_t width = strcmp(own, "wide") ? QN_SIMD_WIDTH : 2 * QN_SIMD_WIDTH;
        const struct qn_launch launch = {code, roots, .root_count = 2};
        require(qn_compute_dispatch(&compute,
                                    &(struct qn_dispatch){qn_launch_emit(&client->pools, &launch),
                                                          {THREADS, 1, 1},
                                                          .workgroup_size = {width, 1, 1}}),
                "no room for a dispatch");
    }
    require(qn_compute_finish(&compute, &client->pools, &command), "no room for a stream");
    qn_compute_release(&compute);
    command.ts.end.handle = client->timestamps;

    /* The first dispatch reads the first THREADS words, and writes the next. */
    uint32_t *const words = bo->map;
    struct counter counter = {.cell = (uint64_t *)(words + (size_t)2 * THREADS)};
    pthread_t thread;
    const bool has_thread =
        client->has_threads && !pthread_create(&thread, NULL, keep_counting, &counter);

    struct qn_fence *fence =
        qn_queue_submit(client->queue, &(struct qn_command){.compute = &command}, 1, NULL, 0);
    require(fence && qn_fence_wait(fence, QN_WAIT_FOREVER), "the submission is refused");
    qn_fence_unref(fence);
    counter.is_done = true;
    if (has_thread) {
        pthread_join(thread, NULL);
        require(!memcmp(words, words + THREADS, THREADS * sizeof(*words)),
                "the GPU's copy is missing");
    }
    qn_command_pools_release(&client->pools);
    return bo;
}

int main(int argc, char **argv)
{
    const char *which = getenv("QUINCE_DEVICE"), *mishap = argc > 2 ? argv[2] : "";
    const size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    struct qn_reason why;
    struct client client = {.device = qn_device_open(which ? which : "auto", &why), .noise = 1};
    require(client.device, why.text);

    struct qn_code_heap *heap = qn_code_heap_create(client.device);
    struct qn_bo **bos = (struct qn_bo **)calloc(count, sizeof(*bos));
    client.queue = qn_queue_create(client.device);
    struct qn_bo *times = qn_bo_create(client.device, sizeof(uint64_t), QN_WINDOW_GENERAL, 0);
    require(heap && bos && client.queue && times, "out of memory");
    client.timestamps = qn_bo_bind_timestamps(times);
    qn_command_pools_init(&client.pools, client.device);
    client.copy = upload(heap, COPY("r1", "wait=6"));
    client.far_copy = upload(heap, COPY("r2", "wait=6"));
    client.dispatches = argc > 3 ? strtoul(argv[3], NULL, 10) : DISPATCHES;
    client.has_threads = strcmp(mishap, "threads") == 0;
    client.hasty_copy = upload(heap, COPY("r1", ""));

    for (size_t i = 0; i < count; i++) {
        bool is_odd = i == (strcmp(mishap, "idle") ? count * 3 / 4 : count - 1);
        if (is_odd && strcmp(mishap, "crash") == 0)
            raise(SIGKILL);
        bos[i] = submit(&client, is_odd ? mishap : "");
    }

    qn_queue_destroy(client.queue);
    for (size_t i = 0; i < count; i++)
        qn_bo_unref(bos[i]);
    free((void *)bos);
    qn_device_unbind_timestamps(client.device, client.timestamps);
    qn_bo_unref(times);
    qn_code_heap_destroy(heap);
    qn_device_close(client.device);
    return EXIT_SUCCESS;
}
