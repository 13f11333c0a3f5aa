/* Creates address spaces, binds buffers into them, and translates addresses. */
#include "kernel/shim/space.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "kernel/shim/user.h"

#define TABLE_SPAN_B ((uint64_t)QN_SHIM_TABLE_ENTRIES * QN_HW_PAGE_SIZE_B)
static_assert(TABLE_SPAN_B * QN_SHIM_TABLE_ENTRIES == UINT64_C(1) << QN_HW_ADDRESS_BITS, "");

/* ---- Translation ---- */

static struct qn_shim_binding *binding_at(const struct qn_shim_space *space, uint64_t address)
{
    if (address >> QN_HW_ADDRESS_BITS)
        return NULL;
    const struct qn_shim_page_table *table = space->tables[address / TABLE_SPAN_B];
    return table ? table->pages[address % TABLE_SPAN_B / QN_HW_PAGE_SIZE_B] : NULL;
}

static bool find_mapping(const struct qn_address_space *view, uint64_t address,
                         struct qn_mapping *out)
{
    const struct qn_shim_binding *binding = binding_at((const struct qn_shim_space *)view, address);
    if (!binding)
        return false;
    *out = binding->mapping;
    if (binding->single_page) {
        out->start = address - address % QN_HW_PAGE_SIZE_B;
        out->end = out->start + QN_HW_PAGE_SIZE_B;
    }
    return true;
}

bool qn_shim_space_allows(const struct qn_shim_space *space, uint64_t address, uint64_t size_B,
                          enum qn_access access)
{
    if (size_B > QN_HW_VM_END)
        return false;
    uint64_t end = address + size_B;
    do {
        const struct qn_shim_binding *binding = binding_at(space, address);
        if (!binding || (access == QN_ACCESS_WRITE && !binding->mapping.writable))
            return false;
        address = binding->mapping.end;
    } while (address < end);
    return true;
}

/* The first binding that reaches into the range. */
static struct qn_shim_binding *first_binding(const struct qn_shim_space *space, uint64_t start,
                                             uint64_t end)
{
    while (start < end) {
        struct qn_shim_binding *binding = binding_at(space, start);
        if (binding)
            return binding;
        start = space->tables[start / TABLE_SPAN_B] ? start + QN_HW_PAGE_SIZE_B
                                                    : qn_align(start + 1, TABLE_SPAN_B);
    }
    return NULL;
}

/* ---- Changing the table ---- */

static void free_binding(struct qn_shim_binding *binding)
{
    if (binding)
        qn_shim_buffer_unref(binding->buffer);
    free(binding);
}

void qn_shim_free_retired(struct qn_shim_file *file)
{
    while (file->retired) {
        struct qn_shim_binding *binding = file->retired;
        file->retired = binding->next_retired;
        free_binding(binding);
    }
}

static bool make_tables(struct qn_shim_space *space, uint64_t start, uint64_t end)
{
    for (uint64_t i = start / TABLE_SPAN_B; i * TABLE_SPAN_B < end; i++) {
        if (!space->tables[i])
            space->tables[i] = calloc(1, sizeof(struct qn_shim_page_table));
        if (!space->tables[i])
            return false;
    }
    return true;
}

static void set_pages(struct qn_shim_space *space, uint64_t start, uint64_t end,
                      struct qn_shim_binding *binding)
{
    for (uint64_t address = start; address < end; address += QN_HW_PAGE_SIZE_B) {
        struct qn_shim_page_table *table = space->tables[address / TABLE_SPAN_B];
        atomic_store_explicit(&table->pages[address % TABLE_SPAN_B / QN_HW_PAGE_SIZE_B], binding,
                              memory_order_release);
    }
}

/* Puts a copy of part of `whole` in the table. */
static bool add_part(struct qn_shim_space *space, const struct qn_shim_binding *whole,
                     uint64_t start, uint64_t end)
{
    struct qn_shim_binding *part = malloc(sizeof(*part));
    if (!part)
        return false;
    *part = *whole;
    part->mapping.host += whole->single_page ? 0 : start - whole->mapping.start;
    part->mapping.start = start;
    part->mapping.end = end;
    qn_shim_buffer_ref(part->buffer);
    set_pages(space, start, end, part);
    return true;
}

static void retire(struct qn_shim_file *file, struct qn_shim_binding *binding)
{
    binding->next_retired = file->retired;
    file->retired = binding;
    if (!file->job_running)
        qn_shim_free_retired(file);
}

/* Makes `address` the boundary between two bindings, if it lies inside one. */
static bool split_at(struct qn_shim_file *file, struct qn_shim_space *space, uint64_t address)
{
    struct qn_shim_binding *whole = binding_at(space, address);
    if (!whole || whole->mapping.start == address)
        return true;
    if (!add_part(space, whole, whole->mapping.start, address))
        return false;
    if (!add_part(space, whole, address, whole->mapping.end)) {
        struct qn_shim_binding *first = binding_at(space, whole->mapping.start);
        set_pages(space, whole->mapping.start, address, whole);
        retire(file, first);
        return false;
    }
    retire(file, whole);
    return true;
}

static bool clear_range(struct qn_shim_file *file, struct qn_shim_space *space, uint64_t start,
                        uint64_t end)
{
    if (!split_at(file, space, start) || !split_at(file, space, end))
        return false;
    for (struct qn_shim_binding *binding; (binding = first_binding(space, start, end));) {
        start = binding->mapping.end;
        set_pages(space, binding->mapping.start, binding->mapping.end, NULL);
        retire(file, binding);
    }
    return true;
}

/* ---- Binding ---- */

static bool overlap(uint64_t start, uint64_t end, uint64_t other_start, uint64_t other_end)
{
    return start < other_end && other_start < end;
}

static bool touches_kernel_range(const struct qn_shim_space *space, uint64_t start, uint64_t end)
{
    for (unsigned row = 0; row < QN_HW_KERNEL_RANGE_COUNT; row++) {
        const struct qn_hw_kernel_range_info *range = qn_hw_kernel_range_info(row);
        for (uint64_t i = 0; i < range->count; i++) {
            uint64_t base = QN_HW_CONTEXT_BASE + range->offset_B + i * range->stride_B;
            if (overlap(start, end, base, base + range->size_B))
                return true;
        }
    }
    return overlap(start, end, space->kernel_start, space->kernel_end) ||
           overlap(start, end, QN_HW_KERNEL_PAGES_BASE, QN_HW_KERNEL_PAGES_END);
}

/* Checks one operation, and describes its result. `out->buffer` is NULL for an unbinding. */
static int parse_operation(struct qn_shim_file *file, const struct qn_shim_space *space,
                           const struct drm_asahi_gem_bind_op *op, struct qn_shim_binding *out)
{
    *out = (struct qn_shim_binding){
        .mapping = {op->addr, op->addr + op->range, NULL, op->flags & DRM_ASAHI_BIND_WRITE},
        .single_page = op->flags & DRM_ASAHI_BIND_SINGLE_PAGE,
    };
    if (!op->range || !qn_shim_is_page_aligned(op->addr | op->range))
        return qn_shim_refuse(EINVAL, "the range at %#llx is not whole pages", op->addr);
    if (op->addr < QN_HW_VM_START || op->addr > QN_HW_VM_END || op->range > QN_HW_VM_END - op->addr)
        return qn_shim_refuse(EINVAL, "the range at %#llx leaves the address space", op->addr);
    if (touches_kernel_range(space, out->mapping.start, out->mapping.end))
        return qn_shim_refuse(EINVAL, "the range at %#llx is partly the kernel's", op->addr);

    if (op->flags == DRM_ASAHI_BIND_UNBIND && !op->handle && !op->offset)
        return 0;
    if (!(op->flags & DRM_ASAHI_BIND_READ) ||
        op->flags & ~(DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE))
        return qn_shim_refuse(EINVAL, "unsupported binding flags %#x", op->flags);

    int error =
        qn_shim_buffer_find_range(file, op->handle, op->offset,
                                  out->single_page ? QN_HW_PAGE_SIZE_B : op->range, &out->buffer);
    if (error)
        return error;
    if (out->buffer->private_to && out->buffer->private_to != space->serial)
        return qn_shim_refuse(EINVAL, "buffer %u is private to another space", op->handle);
    out->mapping.host = out->buffer->bytes + op->offset;
    return 0;
}

static bool apply(struct qn_shim_file *file, struct qn_shim_space *space,
                  const struct qn_shim_binding *binding)
{
    uint64_t start = binding->mapping.start, end = binding->mapping.end;
    return clear_range(file, space, start, end) &&
           (!binding->buffer ||
            (make_tables(space, start, end) && add_part(space, binding, start, end)));
}

static int visit_operations(struct qn_shim_file *file, struct qn_shim_space *space,
                            const struct drm_asahi_vm_bind *request, bool for_real)
{
    const uint8_t *next = qn_shim_user_pointer(request->userptr);
    for (uint32_t i = 0; i < request->num_binds; i++, next += request->stride) {
        struct drm_asahi_gem_bind_op op;
        struct qn_shim_binding binding;
        int error = qn_shim_copy_sized(&op, sizeof(op), next, request->stride);
        if (error || (error = parse_operation(file, space, &op, &binding)))
            return error;
        if (for_real && !apply(file, space, &binding))
            return -ENOMEM;
    }
    return 0;
}

int qn_shim_vm_bind(struct qn_shim_file *file, struct drm_asahi_vm_bind *request)
{
    struct qn_shim_space *space = qn_shim_space_find(file, request->vm_id);
    if (!space)
        return -ENOENT;
    if (request->pad || !request->userptr)
        return qn_shim_refuse(EINVAL, "malformed request to bind");

    /* One bad operation must leave all undone. */
    int error = visit_operations(file, space, request, false);
    return error ? error : visit_operations(file, space, request, true);
}

/* ---- Life cycle ---- */

struct qn_shim_space *qn_shim_space_find(struct qn_shim_file *file, uint32_t id)
{
    struct qn_shim_space *space = qn_handles_find(&file->spaces, id);
    if (!space)
        qn_shim_refuse(ENOENT, "there is no address space %u", id);
    return space;
}

struct qn_shim_space *qn_shim_space_ref(struct qn_shim_space *space)
{
    space->references++;
    return space;
}

void qn_shim_space_unref(void *object)
{
    struct qn_shim_space *space = object;
    if (--space->references)
        return;

    uint64_t start = 0;
    for (struct qn_shim_binding *binding; (binding = first_binding(space, start, QN_HW_VM_END));) {
        start = binding->mapping.end;
        free_binding(binding);
    }
    for (unsigned i = 0; i < QN_SHIM_TABLE_ENTRIES; i++)
        free(space->tables[i]);
    free(space);
}

int qn_shim_vm_create(struct qn_shim_file *file, struct drm_asahi_vm_create *request)
{
    static _Atomic uint64_t last_serial;
    uint64_t start = request->kernel_start, end = request->kernel_end;

    /* The tiler reaches the kernel's buffers by offsets into the context window. */
    if (request->pad || !qn_shim_is_page_aligned(start | end) || start > end ||
        end - start < QN_HW_VM_KERNEL_MIN_SIZE_B || start < QN_HW_CONTEXT_BASE ||
        end > QN_HW_CONTEXT_BASE + QN_HW_WINDOW_SIZE_B)
        return qn_shim_refuse(EINVAL, "the kernel needs %#x bytes of the context window",
                              QN_HW_VM_KERNEL_MIN_SIZE_B);

    struct qn_shim_space *space = calloc(1, sizeof(*space));
    if (!space || !(request->vm_id = qn_handles_add(&file->spaces, space))) {
        free(space);
        return -ENOMEM;
    }
    space->view.find = find_mapping;
    space->serial = ++last_serial;
    space->kernel_start = start;
    space->kernel_end = end;
    space->vertex_buffer_B =
        (uint64_t)QN_HW_VERTEX_BUFFER_FIRST_BLOCKS * QN_HW_VERTEX_BUFFER_BLOCK_B;
    space->references = 1;
    return 0;
}

int qn_shim_vm_destroy(struct qn_shim_file *file, struct drm_asahi_vm_destroy *request)
{
    if (request->pad)
        return qn_shim_refuse(EINVAL, "padding is not zero");
    if (!qn_shim_space_find(file, request->vm_id))
        return -ENOENT;
    qn_shim_space_unref(qn_handles_remove(&file->spaces, request->vm_id));
    return 0;
}
