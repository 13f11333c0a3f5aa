/* Rebuilds a trace's memory at its own addresses, submits its steps, and sees what they change. */
#include "tools/trace/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/trace/request.h"
#include "tools/trace/scan.h"

/* Bounds the page tables that a few repeated pages can ask for. */
#define MAX_BOUND_B (UINT64_C(256) << 30)

/* It exists on the device while it is bound. */
struct buffer {
    uint32_t id, bindings, handle;
    uint64_t size_B; /* enough for all of the trace */
    uint8_t *bytes;
};

struct player {
    struct qn_kernel *kernel;
    struct qn_page_store *store;
    struct qn_reason *why;

    struct drm_asahi_vm_create vm;
    struct drm_asahi_queue_create queue;
    struct QN_LIST_OF(struct buffer) buffers; /* in the order of their ids */
    uint64_t allocated_B, bound_B;
    struct qn_trace_state state;
    bool follows_failure; /* the step before was recorded as failed */
};

static bool ask(struct player *player, unsigned long request, void *argument, const char *what)
{
    int error = player->kernel->ioctl(player->kernel, request, argument);
    return !error || qn_trace_fail(player->why, "the device refuses %s: %s", what,
                                   player->kernel->explain(player->kernel, error));
}

static void tell(struct player *player, unsigned long request, void *argument)
{
    player->kernel->ioctl(player->kernel, request, argument);
}

/* ---- Buffers ---- */

static int compare_buffers(const void *a, const void *b)
{
    return QN_ORDER(((const struct buffer *)a)->id, ((const struct buffer *)b)->id);
}

static void size_buffers(struct player *player, const struct qn_trace *trace)
{
    QN_EACH(step, &trace->steps) {
        QN_EACH(binding, &step->bound) {
            uint64_t size_B = binding->offset_B + qn_trace_binding_span_B(binding);
            QN_APPEND(&player->buffers, (struct buffer){.id = binding->buffer, .size_B = size_B});
        }
    }
    struct buffer *last = player->buffers.items;
    if (!last)
        return;
    qsort(last, player->buffers.count, sizeof(*last), compare_buffers);
    QN_EACH(buffer, &player->buffers) {
        if (buffer->id == last->id)
            last->size_B = QN_MAX(last->size_B, buffer->size_B);
        else
            *++last = *buffer;
    }
    player->buffers.count = last - player->buffers.items + 1;
}

static struct buffer *find_buffer(const struct player *player, uint32_t id)
{
    const struct buffer key = {.id = id};
    return player->buffers.count ? bsearch(&key, player->buffers.items, player->buffers.count,
                                           sizeof(key), compare_buffers)
                                 : NULL;
}

static const uint8_t *bytes_of(void *data, uint32_t id)
{
    return find_buffer(data, id)->bytes;
}

static void write_page(struct player *player, const struct qn_trace_page *page)
{
    const struct buffer *buffer = find_buffer(player, page->buffer);
    if (buffer && buffer->bytes && page->index < buffer->size_B / QN_PAGE_B)
        qn_page_store_read(player->store, page->contents, buffer->bytes + page->index * QN_PAGE_B);
}

static void write_pages(struct player *player, const struct qn_trace_pages *pages)
{
    QN_EACH(page, pages)
        write_page(player, page);
    qn_trace_pages_apply(&player->state.pages, pages);
}

static bool create_buffer(struct player *player, struct buffer *buffer)
{
    const uint64_t memory_B = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct drm_asahi_gem_create create = {.size = buffer->size_B, .flags = DRM_ASAHI_GEM_WRITEBACK};
    if (player->allocated_B + buffer->size_B > memory_B)
        return qn_trace_fail(player->why,
                             "its buffers need more than this machine's %" PRIu64 " MiB",
                             memory_B >> 20);
    if (!ask(player, DRM_IOCTL_ASAHI_GEM_CREATE, &create, "a buffer"))
        return false;
    buffer->handle = create.handle;
    player->allocated_B += buffer->size_B;

    struct drm_asahi_gem_mmap_offset where = {.handle = create.handle};
    if (!ask(player, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &where, "to map a buffer"))
        return false;
    if (!(buffer->bytes = player->kernel->map(player->kernel, where.offset, buffer->size_B)))
        return qn_trace_fail(player->why, "cannot map a buffer of %" PRIu64 " bytes",
                             buffer->size_B);
    const struct qn_trace_pages *pages = &player->state.pages;
    for (size_t i = qn_trace_pages_place(pages, buffer->id, 0);
         i < pages->count && pages->items[i].buffer == buffer->id; i++)
        write_page(player, &pages->items[i]);
    return true;
}

static void destroy_buffer(struct player *player, struct buffer *buffer)
{
    if (!buffer->handle)
        return;
    if (buffer->bytes)
        player->kernel->unmap(player->kernel, buffer->bytes, buffer->size_B);
    tell(player, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = buffer->handle});
    player->allocated_B -= buffer->size_B;
    *buffer = (struct buffer){.id = buffer->id, .size_B = buffer->size_B};
}

/* ---- The address space ---- */

static bool change_binding(struct player *player, struct drm_asahi_gem_bind_op op)
{
    struct drm_asahi_vm_bind bind = {
        .vm_id = player->vm.vm_id, .num_binds = 1, .stride = sizeof(op), .userptr = (uintptr_t)&op};
    return ask(player, DRM_IOCTL_ASAHI_VM_BIND, &bind, "a binding");
}

static bool bind_all(struct player *player, const struct qn_trace_bindings *bindings)
{
    QN_EACH(binding, bindings) {
        struct buffer *buffer = find_buffer(player, binding->buffer);
        if ((player->bound_B += binding->size_B) > MAX_BOUND_B)
            return qn_trace_fail(player->why, "it binds more than the limit of %" PRIu64 " GiB",
                                 MAX_BOUND_B >> 30);
        if (!buffer->handle && !create_buffer(player, buffer))
            return false;
        buffer->bindings++;
        if (!change_binding(player, (struct drm_asahi_gem_bind_op){
                                        binding->flags, buffer->handle, binding->offset_B,
                                        binding->size_B, binding->address}))
            return false;
    }
    return true;
}

static bool unbind_all(struct player *player, const struct qn_trace_bindings *bindings)
{
    QN_EACH(binding, bindings) {
        struct buffer *buffer = find_buffer(player, binding->buffer);
        if (!change_binding(player, (struct drm_asahi_gem_bind_op){.flags = DRM_ASAHI_BIND_UNBIND,
                                                                   .range = binding->size_B,
                                                                   .addr = binding->address}))
            return false;
        player->bound_B -= binding->size_B;
        if (--buffer->bindings == 0)
            destroy_buffer(player, buffer);
    }
    return true;
}

static void destroy_queue(struct player *player)
{
    if (player->queue.queue_id)
        tell(player, DRM_IOCTL_ASAHI_QUEUE_DESTROY,
             &(struct drm_asahi_queue_destroy){.queue_id = player->queue.queue_id});
    player->queue.queue_id = 0;
}

static void destroy_space(struct player *player)
{
    destroy_queue(player);
    if (player->vm.vm_id)
        tell(player, DRM_IOCTL_ASAHI_VM_DESTROY,
             &(struct drm_asahi_vm_destroy){.vm_id = player->vm.vm_id});
    QN_EACH(buffer, &player->buffers)
        destroy_buffer(player, buffer);
    player->bound_B = 0;
}

static bool prepare_memory(struct player *player, const struct qn_trace_step *step)
{
    bool is_new = !player->vm.vm_id || player->vm.kernel_start != step->kernel_start ||
                  player->vm.kernel_end != step->kernel_end;
    if (is_new) {
        destroy_space(player);
        player->vm = (struct drm_asahi_vm_create){.kernel_start = step->kernel_start,
                                                  .kernel_end = step->kernel_end};
    }
    if (is_new ? !ask(player, DRM_IOCTL_ASAHI_VM_CREATE, &player->vm, "an address space")
               : !unbind_all(player, &step->unbound))
        return false;
    write_pages(player, &step->inputs);
    qn_trace_rebind(&player->state.bindings, step);
    return bind_all(player, is_new ? &player->state.bindings : &step->bound);
}

static bool prepare_queue(struct player *player, const struct qn_trace_step *step)
{
    if (player->queue.queue_id && player->queue.usc_exec_base == step->usc_base)
        return true;
    destroy_queue(player);
    player->queue = (struct drm_asahi_queue_create){.vm_id = player->vm.vm_id,
                                                    .priority = DRM_ASAHI_PRIORITY_MEDIUM,
                                                    .usc_exec_base = step->usc_base};
    return ask(player, DRM_IOCTL_ASAHI_QUEUE_CREATE, &player->queue, "a queue");
}

/* ---- Steps ---- */

/* No run can repeat a time. The recorded ones reach later steps among their inputs. */
static void drop_timestamps(struct qn_trace_step *step)
{
    for (struct qn_request_command command = {0}; qn_request_next(step, &command);) {
        struct drm_asahi_timestamp *timestamps[QN_COMMAND_TIMESTAMPS];
        for (unsigned i = qn_request_timestamps(&command, timestamps); i-- > 0;)
            *timestamps[i] = (struct drm_asahi_timestamp){0};
        qn_request_update(step, &command);
    }
}

static void submit(struct player *player, struct qn_trace_step *step)
{
    struct qn_trace_step sent = {.request = qn_trace_copy_of(step->request, step->request_size_B),
                                 .request_size_B = step->request_size_B};
    drop_timestamps(&sent);
    qn_request_run(player->kernel,
                   (struct drm_asahi_submit){.cmdbuf = (uintptr_t)sent.request,
                                             .cmdbuf_size = sent.request_size_B,
                                             .queue_id = player->queue.queue_id},
                   step);
    qn_trace_step_release(&sent);
    /* A kernel may bar a queue whose work has failed. */
    if (step->outcome == QN_TRACE_FAILED)
        destroy_queue(player);
}

static bool play(struct player *player, struct qn_trace_step *step)
{
    const struct qn_live_memory memory = {bytes_of, player, player->store};
    /* The public kernel refuses whatever follows a failure on its queue, and the driver then
     * submits the same work again. It must run only once. */
    const bool was_barred = player->follows_failure && step->outcome == QN_TRACE_REFUSED;
    player->follows_failure = step->outcome == QN_TRACE_FAILED;
    if (!was_barred)
        qn_trace_step_forget_result(step);
    if (!prepare_memory(player, step) || !prepare_queue(player, step) ||
        !qn_page_store_is_sound(player->store, player->why))
        return false;
    if (was_barred)
        return true;
    submit(player, step);
    step->outputs = qn_scan_changes(&memory, &player->state.bindings, DRM_ASAHI_BIND_WRITE,
                                    &player->state.pages);
    qn_trace_state_leave(&player->state, step);
    return qn_page_store_is_sound(player->store, player->why);
}

/* Gives the next step the inputs that also undo what this one did otherwise than recorded. */
static void lead_back(const struct player *player, const struct qn_trace_state *recorded,
                      struct qn_trace_step *next)
{
    free(next->inputs.items);
    next->inputs = qn_trace_pages_changed(&player->state.pages, &recorded->pages);
}

static bool play_all(struct player *player, const struct qn_trace *trace, struct qn_trace *result,
                     const struct qn_replay_options *options)
{
    struct qn_trace_state recorded = {0};
    bool ok = true, goes_on = true;
    for (size_t i = 0; ok && goes_on && i < trace->steps.count; i++) {
        QN_APPEND(&result->steps, qn_trace_step_clone(&trace->steps.items[i]));
        struct qn_trace_step *step = &result->steps.items[i];
        if (options->follows_recording) {
            qn_trace_state_enter(&recorded, step);
            lead_back(player, &recorded, step);
            qn_trace_state_leave(&recorded, step);
        }
        ok = play(player, step);
        goes_on = ok && (!options->step_done ||
                         options->step_done(options->data, i, step, &player->state));
    }
    qn_trace_state_release(&recorded);
    return ok;
}

struct qn_trace *qn_trace_replay(const struct qn_trace *trace, struct qn_device *device,
                                 const struct qn_replay_options *options, struct qn_reason *why)
{
    struct qn_reason cause;
    struct player player = {
        .kernel = qn_device_kernel(device), .store = trace->store, .why = &cause};
    struct qn_trace *result =
        qn_trace_create(trace->level, qn_device_info(device)->name, trace->store);

    size_buffers(&player, trace);
    if (!play_all(&player, trace, result, options ? options : &(struct qn_replay_options){0})) {
        qn_trace_fail(why, "cannot replay submission %zu: %s", result->steps.count - 1, cause.text);
        qn_trace_destroy(result);
        result = NULL;
    }
    destroy_space(&player);
    qn_trace_state_release(&player.state);
    free(player.buffers.items);
    return result;
}
