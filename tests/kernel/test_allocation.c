/* Fails each allocation of the shim and the core in turn, and looks for what is left behind. The
 * test links with the allocators wrapped; only the calling thread's allocations fail and count. */
#include "scene.h"

#define MAX_LIVE 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *live[MAX_LIVE];
static unsigned live_count;
static _Thread_local bool watching;
static _Thread_local long until_failure;

static bool fails(void)
{
    return watching && until_failure-- == 0;
}

static void *remember(void *pointer)
{
    pthread_mutex_lock(&lock);
    if (watching && pointer && live_count < MAX_LIVE)
        live[live_count++] = pointer;
    pthread_mutex_unlock(&lock);
    return pointer;
}

static void forget(const void *pointer)
{
    pthread_mutex_lock(&lock);
    for (unsigned i = live_count; i-- > 0;) {
        if (live[i] == pointer)
            live[i] = live[--live_count];
    }
    pthread_mutex_unlock(&lock);
}

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size_B)
{
    return fails() ? NULL : remember(__real_malloc(size_B));
}

WRAP(void *, calloc, size_t count, size_t size_B)
{
    return fails() ? NULL : remember(__real_calloc(count, size_B));
}

WRAP(void *, reallocarray, void *old, size_t count, size_t size_B)
{
    if (fails())
        return NULL;
    forget(old);
    return remember(__real_reallocarray(old, count, size_B));
}

/* A piece of physical memory that is not given back leaks its record too. */
WRAP(void, free, void *pointer)
{
    forget(pointer);
    __real_free(pointer);
}

#define REQUEST(name, argument) qn_shim_1.ioctl(file, DRM_IOCTL_##name, argument)

static int submit_both_kinds(struct qn_shim_file *file, uint32_t queue, uint32_t timestamps)
{
    struct drm_syncobj_create syncobj = {0};
    int error = REQUEST(SYNCOBJ_CREATE, &syncobj);
    const struct {
        struct compute compute;
        struct render render;
    } commands = {
        {{DRM_ASAHI_CMD_COMPUTE, sizeof(commands.compute.body), 0, 0},
         {.cdm_ctrl_stream_base = BUFFER_ADDRESS,
          .cdm_ctrl_stream_end = BUFFER_ADDRESS + 4,
          .ts.end.handle = timestamps}},
        plausible_render,
    };
    struct drm_asahi_sync done = {.handle = syncobj.handle};
    struct drm_asahi_submit submit = {(uintptr_t)&done, (uintptr_t)&commands, .queue_id = queue,
                                      .out_sync_count = 1, .cmdbuf_size = sizeof(commands)};
    struct drm_syncobj_wait wait = {(uintptr_t)&done.handle, INT64_MAX, .count_handles = 1};

    if (!error)
        error = REQUEST(ASAHI_SUBMIT, &submit);
    return error ? error : REQUEST(SYNCOBJ_WAIT, &wait);
}

/* Makes one of everything, and stops at the first error. */
static int use(struct qn_shim_file *file)
{
    struct drm_asahi_vm_create vm = {.kernel_start = 0x10e0000000, .kernel_end = 0x1100000000};
    struct drm_asahi_gem_create buffer = {.size = BUFFER_B};
    int error;

    if ((error = REQUEST(ASAHI_VM_CREATE, &vm)) || (error = REQUEST(ASAHI_GEM_CREATE, &buffer)))
        return error;

    struct drm_asahi_gem_bind_op op = {READ_WRITE, buffer.handle, 0, BUFFER_B, BUFFER_ADDRESS};
    struct drm_asahi_vm_bind bind = {vm.vm_id, 1, sizeof(op), 0, (uintptr_t)&op};
    struct drm_asahi_gem_bind_object object = {.flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
                                               .handle = buffer.handle,
                                               .offset = PAGE_B,
                                               .range = PAGE_B};
    struct drm_asahi_queue_create queue = {.vm_id = vm.vm_id, .usc_exec_base = QN_HW_USC_BASE};
    if ((error = REQUEST(ASAHI_VM_BIND, &bind)) ||
        (error = REQUEST(ASAHI_GEM_BIND_OBJECT, &object)) ||
        (error = REQUEST(ASAHI_QUEUE_CREATE, &queue)))
        return error;
    return submit_both_kinds(file, queue.queue_id, object.object_handle);
}

static void no_failure_leaks(void **state)
{
    long failing = 0;

    (void)state;
    for (bool failed = true; failed; failing++) {
        until_failure = failing;
        watching = true;
        struct qn_shim_file *file = qn_shim_1.open();
        int error = -ENOMEM;
        if (file) {
            qn_shim_1.quiet(file);
            error = use(file);
            qn_shim_1.close(file);
        }
        watching = false;

        failed = until_failure < 0;
        if (live_count || error != (failed ? -ENOMEM : 0))
            fail_msg("failing allocation %ld gave %d and left %u", failing, error, live_count);
    }
    assert_true(failing > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_failure_leaks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
