/* Makes bindless handles, and writes the tables of those that are resident. */
#include "driver/gallium/images.h"
#include "driver/gallium/textures.h"
#include "util/hash_table.h"
#include "util/u_inlines.h"

#define TEXTURE_SLOTS QN_SLOTS(struct qn_texture_entry)
#define SAMPLER_SLOTS QN_SLOTS(struct qn_sampler_entry)
/* The least room that a table keeps for numbered units. */
#define UNIT_SLOTS 1024
#define MAX_TEXTURE_ENTRIES (QN_HW_TEXTURE_SLOTS / 2 / TEXTURE_SLOTS)
#define MAX_SAMPLER_ENTRIES ((QN_HW_SAMPLER_SLOTS - UNIT_SLOTS) / SAMPLER_SLOTS)

struct shared_sampler {
    struct qn_sampler_entry key; /* Its white twin is counted from the entry's own slot. */
    uint32_t entry, references;
};

struct qn_handle {
    struct qn_texture_view view; /* a copy; its texture is NULL for an image */
    struct pipe_image_view image;
    struct shared_sampler *sampler; /* or NULL */
    bool emulates_edges;
};

/* ---- The screen's handles. The lock is held. ---- */

static uint32_t hash_sampler(const void *key)
{
    return _mesa_hash_data(key, sizeof(struct qn_sampler_entry));
}

static bool samplers_are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct qn_sampler_entry)) == 0;
}

/* Entry 0 is never given out. Returns it if there are too many. */
static uint32_t take_entry(struct util_idalloc *entries, uint32_t limit)
{
    if (!entries->data) {
        util_idalloc_init(entries, limit);
        util_idalloc_reserve(entries, 0);
    }
    const uint32_t entry = util_idalloc_alloc(entries);
    if (entry < limit)
        return entry;
    util_idalloc_free(entries, entry);
    return 0;
}

static struct shared_sampler *share_sampler(struct qn_bindless_handles *handles,
                                            const struct qn_sampler_entry *key)
{
    if (!handles->samplers)
        handles->samplers = _mesa_hash_table_create(NULL, hash_sampler, samplers_are_equal);
    if (!handles->samplers)
        return NULL;
    struct hash_entry *known = _mesa_hash_table_search(handles->samplers, key);
    struct shared_sampler *shared = known ? known->data : malloc(sizeof(*shared));
    if (shared && !known) {
        *shared = (struct shared_sampler){
            *key, take_entry(&handles->sampler_entries, MAX_SAMPLER_ENTRIES), 0};
        if (!shared->entry || !_mesa_hash_table_insert(handles->samplers, shared, shared)) {
            free(shared);
            return NULL;
        }
    }
    if (shared)
        shared->references++;
    return shared;
}

static struct qn_handle **handle_at(struct qn_bindless_handles *handles, uint32_t entry)
{
    return util_dynarray_element(&handles->by_entry, struct qn_handle *, entry);
}

static uint32_t count_entries(const struct qn_bindless_handles *handles)
{
    return util_dynarray_num_elements(&handles->by_entry, struct qn_handle *);
}

static void destroy_handle(struct qn_bindless_handles *handles, uint32_t entry)
{
    struct qn_handle *handle = *handle_at(handles, entry);
    struct shared_sampler *sampler = handle->sampler;
    if (sampler && --sampler->references == 0) {
        _mesa_hash_table_remove_key(handles->samplers, sampler);
        util_idalloc_free(&handles->sampler_entries, sampler->entry);
        free(sampler);
    }
    pipe_resource_reference(&handle->view.base.texture, NULL);
    pipe_resource_reference(&handle->image.resource, NULL);
    FREE_CL(handle);
    *handle_at(handles, entry) = NULL;
    util_idalloc_free(&handles->texture_entries, entry);
    handles->deletions++;
}

/* Gives the entry of a new handle that has nothing, or 0. */
static uint32_t add_handle(struct qn_bindless_handles *handles)
{
    const uint32_t entry = take_entry(&handles->texture_entries, MAX_TEXTURE_ENTRIES);
    struct qn_handle *handle = entry ? CALLOC_STRUCT_CL(qn_handle) : NULL, **more = &handle;
    while (handle && more && count_entries(handles) <= entry) {
        more = util_dynarray_grow(&handles->by_entry, struct qn_handle *, 1);
        if (more)
            *more = NULL;
    }
    if (handle && more) {
        *handle_at(handles, entry) = handle;
        return entry;
    }
    if (entry)
        util_idalloc_free(&handles->texture_entries, entry);
    FREE_CL(handle);
    return 0;
}

void qn_handles_release(struct qn_bindless_handles *handles)
{
    for (uint32_t i = 0; i < count_entries(handles); i++) {
        if (*handle_at(handles, i))
            destroy_handle(handles, i);
    }
    util_dynarray_fini(&handles->by_entry);
    util_idalloc_fini(&handles->texture_entries);
    util_idalloc_fini(&handles->sampler_entries);
    _mesa_hash_table_destroy(handles->samplers, NULL);
}

static bool add_sampler(struct qn_bindless_handles *handles, uint32_t entry,
                        const struct pipe_sampler_state *state)
{
    struct qn_handle *handle = *handle_at(handles, entry);
    const struct qn_texture *texture = &handle->view.texture;
    const enum pipe_format format = handle->view.base.format;
    struct qn_sampler sampler;
    qn_translate_sampler(&sampler, state);

    struct qn_sampler_entry key = {.descriptor = qn_sampler_descriptor_for(&sampler, format),
                                   .values = qn_sampler_values(&sampler)};
    if (qn_sampler_needs_added_border(&sampler, format)) {
        key.white_twin = qn_sampler_white_border_descriptor(&sampler);
        qn_sampler_add_border(&sampler, texture->view.format.swizzle,
                              QN_ENTRY_SLOT(qn_sampler_entry, white_twin), &key.values);
    }
    if (qn_sampler_needs_array_twin(&sampler, texture->view.dimension))
        key.values.array_twin = entry * TEXTURE_SLOTS + QN_ENTRY_SLOT(qn_texture_entry, array_twin);
    handle->emulates_edges = key.values.white_twin || key.values.array_twin;
    handle->sampler = share_sampler(handles, &key);
    return handle->sampler;
}

/* ---- Gallium's calls ---- */

static struct qn_bindless_handles *lock_handles(struct pipe_context *pipe)
{
    struct qn_bindless_handles *handles = &qn_screen(pipe->screen)->handles;
    simple_mtx_lock(&handles->lock);
    return handles;
}

static uint64_t create_texture_handle(struct pipe_context *pipe, struct pipe_sampler_view *view,
                                      const struct pipe_sampler_state *state)
{
    struct qn_bindless_handles *handles = lock_handles(pipe);
    const uint32_t entry = view ? add_handle(handles) : 0;
    uint64_t value = (uint64_t)entry * TEXTURE_SLOTS;
    if (entry) {
        struct qn_handle *handle = *handle_at(handles, entry);
        handle->view = *(struct qn_texture_view *)view;
        pipe_reference(NULL, &view->texture->reference);
        if (!qn_is_buffer_view(view) && !add_sampler(handles, entry, state)) {
            destroy_handle(handles, entry);
            value = 0;
        } else if (handle->sampler) {
            value |= (uint64_t)handle->sampler->entry * SAMPLER_SLOTS << 32;
        }
    }
    simple_mtx_unlock(&handles->lock);
    return value;
}

static uint64_t create_image_handle(struct pipe_context *pipe, const struct pipe_image_view *view)
{
    struct qn_bindless_handles *handles = lock_handles(pipe);
    const uint32_t entry = add_handle(handles);
    if (entry)
        util_copy_image_view(&(*handle_at(handles, entry))->image, view);
    simple_mtx_unlock(&handles->lock);
    return (uint64_t)entry * TEXTURE_SLOTS;
}

static uint32_t entry_of(uint64_t value)
{
    return (uint32_t)value / TEXTURE_SLOTS;
}

static void delete_handle(struct pipe_context *pipe, uint64_t value)
{
    struct qn_bindless_handles *handles = lock_handles(pipe);
    destroy_handle(handles, entry_of(value));
    simple_mtx_unlock(&handles->lock);
}

static void note_new_residents(struct qn_context *context)
{
    const uint32_t edges = context->residents.emulating_edges ? QN_HANDLES_EMULATE_EDGES : 0;
    for (unsigned i = 0; i < QN_CONTEXT_STAGES; i++) {
        struct qn_stage_state *stage = &context->stages[i];
        stage->emulated_edges = (stage->emulated_edges & ~QN_HANDLES_EMULATE_EDGES) | edges;
        stage->dirty |= QN_STAGE_DIRTY_TEXTURES;
    }
    context->dirty |= QN_DIRTY_VERTEX_KEY | QN_DIRTY_FRAGMENT_KEY;
}

static void set_resident(struct pipe_context *pipe, uint64_t value, bool is_resident)
{
    struct qn_residents *residents = &qn_context(pipe)->residents;
    const uint32_t entry = entry_of(value);
    void *key = (void *)(uintptr_t)entry; // NOLINT(performance-no-int-to-ptr)
    if (!residents->all)
        residents->all = _mesa_pointer_set_create(NULL);
    if (!residents->all || (_mesa_set_search(residents->all, key) != NULL) == is_resident)
        return;

    struct qn_bindless_handles *handles = lock_handles(pipe);
    const struct qn_handle *handle = *handle_at(handles, entry);
    if (handle && handle->emulates_edges)
        residents->emulating_edges += is_resident ? 1 : -1;
    simple_mtx_unlock(&handles->lock);

    if (!is_resident) {
        _mesa_set_remove_key(residents->all, key);
    } else if (_mesa_set_add(residents->all, key) && residents->batch_identity) {
        uint32_t *added = util_dynarray_grow(&residents->added, uint32_t, 1);
        if (added)
            *added = entry;
        /* Past this, new tables cost no more. */
        if (!added || residents->added.size / sizeof(entry) > residents->all->entries)
            residents->batch_identity = 0;
    }
    note_new_residents(qn_context(pipe));
}

static void set_image_resident(struct pipe_context *pipe, uint64_t value, UNUSED unsigned access,
                               bool is_resident)
{
    set_resident(pipe, value, is_resident);
}

void qn_residents_release(struct qn_residents *residents)
{
    _mesa_set_destroy(residents->all, NULL);
    util_dynarray_fini(&residents->added);
}

void qn_context_init_handles(struct pipe_context *pipe)
{
    pipe->create_texture_handle = create_texture_handle;
    pipe->create_image_handle = create_image_handle;
    pipe->delete_texture_handle = pipe->delete_image_handle = delete_handle;
    pipe->make_texture_handle_resident = set_resident;
    pipe->make_image_handle_resident = set_image_resident;
}

/* ---- A batch's tables. The lock is held. ---- */

static void write_sampler(struct qn_residents *residents, const struct shared_sampler *sampler)
{
    struct qn_sampler_entry entry = sampler->key;
    if (entry.values.white_twin)
        entry.values.white_twin += sampler->entry * SAMPLER_SLOTS;
    ((struct qn_sampler_entry *)residents->samplers.span.cpu)[sampler->entry] = entry;
}

/* Another context may have deleted a handle that is resident in this one. */
static void write_entries(struct qn_batch *batch, uint32_t number)
{
    struct qn_residents *residents = &batch->context->residents;
    struct qn_handle *handle = *handle_at(&batch->context->screen->handles, number);
    struct qn_texture_entry *entry =
        (struct qn_texture_entry *)residents->textures.span.cpu + number;
    if (!handle)
        return;
    if (!handle->sampler) {
        entry->image = handle->view.base.texture
                           ? qn_bind_buffer_texture(batch, &handle->view.base)
                           : qn_bind_image(batch, &handle->image, residents->are_written);
        return;
    }

    struct qn_texture *texture = &handle->view.texture;
    qn_bind_texture_view(batch, &handle->view);
    entry->descriptor = texture->descriptor;
    entry->values = texture->values;
    if (handle->sampler->key.values.array_twin)
        entry->array_twin = qn_texture_array_twin(texture, &texture->view.format);
    write_sampler(residents, handle->sampler);
}

/* There is room for twice the entries, so that tables are seldom written again as handles are made.
 * The rest is zeros, in which a handle that is not resident names no memory. */
static bool begin_table(struct qn_batch *batch, struct qn_handle_table *table, uint32_t entries,
                        uint32_t max_entries, uint32_t entry_slots, uint32_t max_slots)
{
    table->entries = MIN2(2 * MAX2(entries, 1), max_entries);
    table->used_slots = table->entries * entry_slots;
    table->size_slots = MIN2(table->used_slots + MAX2(table->used_slots, UNIT_SLOTS), max_slots);
    table->span = qn_job_allocate(batch->job, (size_t)table->size_slots * QN_SLOT_SIZE_B);
    if (table->span.cpu)
        memset(table->span.cpu, 0, (size_t)table->used_slots * QN_SLOT_SIZE_B);
    return table->span.cpu;
}

static uint32_t count_sampler_entries(const struct qn_bindless_handles *handles)
{
    return handles->sampler_entries.num_set_elements * 32;
}

static bool write_tables(struct qn_batch *batch, bool are_written)
{
    struct qn_residents *residents = &batch->context->residents;
    const struct qn_screen *screen = batch->context->screen;
    residents->batch_identity = 0;
    if (!begin_table(batch, &residents->textures, count_entries(&screen->handles),
                     MAX_TEXTURE_ENTRIES, TEXTURE_SLOTS, QN_HW_TEXTURE_SLOTS) ||
        !begin_table(batch, &residents->samplers, count_sampler_entries(&screen->handles),
                     MAX_SAMPLER_ENTRIES, SAMPLER_SLOTS, QN_HW_SAMPLER_SLOTS))
        return false;

    residents->batch_identity = batch->identity;
    residents->storage_epoch = screen->storage_epoch;
    residents->deletions = screen->handles.deletions;
    residents->are_written = are_written;
    *(struct qn_descriptor *)residents->samplers.span.cpu = qn_fetch_sampler_descriptor();
    util_dynarray_clear(&residents->added);
    if (residents->all) {
        set_foreach(residents->all, resident) write_entries(batch, (uintptr_t)resident->key);
    }
    return true;
}

static bool tables_will_do(const struct qn_batch *batch, bool writes, const uint32_t slots[2])
{
    const struct qn_residents *residents = &batch->context->residents;
    const struct qn_screen *screen = batch->context->screen;
    const struct qn_handle_table *textures = &residents->textures, *samplers = &residents->samplers;
    const bool can_add =
        residents->deletions == screen->handles.deletions &&
        count_entries(&screen->handles) <= textures->entries &&
        MIN2(count_sampler_entries(&screen->handles), MAX_SAMPLER_ENTRIES) <= samplers->entries;

    return residents->batch_identity == batch->identity &&
           residents->storage_epoch == screen->storage_epoch &&
           (residents->are_written || !writes) && (can_add || !residents->added.size) &&
           textures->used_slots + slots[0] <= textures->size_slots &&
           samplers->used_slots + slots[1] <= samplers->size_slots;
}

static struct qn_table_part take_part(struct qn_handle_table *table, uint32_t slots)
{
    const uint32_t first = table->used_slots;
    table->used_slots += slots;
    return (struct qn_table_part){(struct qn_descriptor *)table->span.cpu + first, first,
                                  table->span.gpu};
}

void qn_take_handle_tables(struct qn_batch *batch, const struct qn_stage_state *stage,
                           const uint32_t slots[2], struct qn_table_part parts[2])
{
    struct qn_residents *residents = &batch->context->residents;
    const bool writes = qn_stage_layout(stage)->writes_through_handles;
    struct qn_bindless_handles *handles = lock_handles(&batch->context->base);

    if (tables_will_do(batch, writes, slots) || write_tables(batch, writes)) {
        util_dynarray_foreach (&residents->added, uint32_t, entry)
            write_entries(batch, *entry);
        util_dynarray_clear(&residents->added);
        parts[0] = take_part(&residents->textures, slots[0]);
        parts[1] = take_part(&residents->samplers, slots[1]);
    }
    simple_mtx_unlock(&handles->lock);
}
