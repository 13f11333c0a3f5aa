/* Builds page tables, and allocates addresses. */
#include "kernel/core/space.h"

#define TABLE_ENTRIES (1u << QN_HW_UAT_LEVEL_BITS)
#define LEAF_SPAN_B ((uint64_t)TABLE_ENTRIES * QN_HW_PAGE_SIZE_B)
#define ADDRESS_LIMIT (1ull << QN_HW_ADDRESS_BITS)

/* Bounds what a client can make the kernel hold: 64 MiB of tables, which map nearly 128 GiB. */
#define MAX_TABLES 4096

struct qn_core_table {
    struct qn_host_pages page; /* empty for the l2 region */
    uint64_t *entries, physical;
    unsigned int level;               /* 0 for a leaf */
    struct qn_core_table *children[]; /* not in a leaf */
};

static unsigned int index_in(const struct qn_core_table *table, uint64_t address)
{
    unsigned int shift = QN_HW_UAT_PAGE_SHIFT + table->level * QN_HW_UAT_LEVEL_BITS;
    return (address % ADDRESS_LIMIT >> shift) % TABLE_ENTRIES;
}

static void clean(struct qn_host *host, const struct qn_core_table *table, unsigned int first,
                  unsigned int count)
{
    qn_host_clean(host, &table->entries[first], table->physical + first * sizeof(uint64_t),
                  count * sizeof(uint64_t));
}

static struct qn_core_table *create_table(struct qn_host *host, unsigned int level,
                                          const struct qn_core_region *region, bool may_wait)
{
    size_t children_B = level ? TABLE_ENTRIES * sizeof(struct qn_core_table *) : 0;
    struct qn_core_table *table = qn_host_alloc(host, sizeof(*table) + children_B, may_wait);

    if (!table)
        return NULL;
    if (!region && qn_host_alloc_pages(host, &table->page, QN_HW_PAGE_SIZE_B,
                                       may_wait ? QN_HOST_MAY_WAIT : 0)) {
        qn_host_free(host, table);
        return NULL;
    }
    table->entries = region ? region->cpu : table->page.cpu;
    table->physical = region ? region->physical : qn_host_physical(host, &table->page, 0);
    table->level = level;
    /* Its zeros must be in memory before anything points at it. */
    clean(host, table, 0, TABLE_ENTRIES);
    return table;
}

static void free_table(struct qn_host *host, struct qn_core_table *table)
{
    if (table->page.size_B)
        qn_host_free_pages(host, &table->page);
    qn_host_free(host, table);
}

/* Frees a table and those one level down. */
static void free_with_children(struct qn_host *host, struct qn_core_table *table)
{
    for (unsigned int i = 0; i < TABLE_ENTRIES; i++) {
        if (table->children[i])
            free_table(host, table->children[i]);
    }
    free_table(host, table);
}

int qn_core_space_init(struct qn_core_space *space, struct qn_host *host,
                       const struct qn_core_region *l2)
{
    space->host = host;
    space->top = create_table(host, QN_HW_UAT_LEVELS - (l2 ? 2 : 1), l2, true);
    return space->top ? 0 : -ENOMEM;
}

void qn_core_space_finish(struct qn_core_space *space)
{
    struct qn_core_table *top = space->top;

    if (!top)
        return;
    for (unsigned int i = 0; top->level > 1 && i < TABLE_ENTRIES; i++) {
        if (top->children[i])
            free_with_children(space->host, top->children[i]);
        top->children[i] = NULL;
    }
    free_with_children(space->host, top);
    space->top = NULL;
}

uint64_t qn_core_space_root(const struct qn_core_space *space)
{
    return space->top->physical;
}

static int add_child(struct qn_core_space *space, struct qn_core_table *table, unsigned int index,
                     bool may_wait)
{
    struct qn_core_table *child = space->table_count < MAX_TABLES
                                      ? create_table(space->host, table->level - 1, NULL, may_wait)
                                      : NULL;
    if (!child)
        return -ENOMEM;
    /* Another thread may have been quicker while this one waited for memory. */
    if (table->children[index]) {
        free_table(space->host, child);
        return 0;
    }
    space->table_count++;
    table->children[index] = child;
    QN_STORE_RELEASE(&table->entries[index], child->physical | QN_HW_UAT_TABLE);
    clean(space->host, table, index, 1);
    return 0;
}

/* How much of a range lies under the leaf table of its start. */
static uint64_t part_in_leaf_B(uint64_t address, uint64_t size_B)
{
    uint64_t left_B = LEAF_SPAN_B - address % LEAF_SPAN_B;
    return size_B < left_B ? size_B : left_B;
}

int qn_core_space_reserve(struct qn_core_space *space, uint64_t address, uint64_t size_B,
                          bool may_wait)
{
    for (uint64_t part_B; size_B; address += part_B, size_B -= part_B) {
        part_B = part_in_leaf_B(address, size_B);
        for (struct qn_core_table *table = space->top; table->level;) {
            unsigned int index = index_in(table, address);
            if (!table->children[index] && add_child(space, table, index, may_wait))
                return -ENOMEM;
            table = table->children[index];
        }
    }
    return 0;
}

static const struct qn_core_table *find_leaf(const struct qn_core_space *space, uint64_t address)
{
    const struct qn_core_table *table = space->top;

    while (table && table->level)
        table = table->children[index_in(table, address)];
    return table;
}

/* Each page's entry is `entry`, plus its address among `pages` or else a multiple of `step_B`. */
static void fill(struct qn_core_space *space, uint64_t address, uint64_t size_B, uint64_t entry,
                 uint64_t step_B, const struct qn_host_pages *pages)
{
    for (uint64_t done_B = 0, part_B; done_B < size_B; done_B += part_B) {
        const struct qn_core_table *table = find_leaf(space, address + done_B);
        unsigned int first, count;

        part_B = part_in_leaf_B(address + done_B, size_B - done_B);
        if (!table)
            continue;
        first = index_in(table, address + done_B);
        count = part_B / QN_HW_PAGE_SIZE_B;
        for (uint64_t i = 0, page = done_B / QN_HW_PAGE_SIZE_B; i < count; i++, page++) {
            QN_STORE(&table->entries[first + i],
                     entry + (pages ? qn_host_physical(space->host, pages, page * QN_HW_PAGE_SIZE_B)
                                    : page * step_B));
        }
        clean(space->host, table, first, count);
    }
}

void qn_core_space_fill(struct qn_core_space *space, uint64_t address, uint64_t size_B,
                        uint64_t entry, uint64_t step_B)
{
    fill(space, address, size_B, entry, step_B, NULL);
}

void qn_core_space_map(struct qn_core_space *space, uint64_t address,
                       const struct qn_host_pages *pages, uint64_t leaf)
{
    fill(space, address, pages->size_B, leaf, 0, pages);
}

bool qn_core_space_allows(const struct qn_core_space *space, uint64_t address, uint64_t size_B,
                          bool write)
{
    const uint64_t needed = QN_HW_UAT_TABLE | (write ? QN_HW_LEAF_UXN : 0);

    if (address >= ADDRESS_LIMIT || size_B > ADDRESS_LIMIT - address)
        return false;
    for (uint64_t end = address + size_B;;) {
        const struct qn_core_table *table = find_leaf(space, address);
        if (!table || (table->entries[index_in(table, address)] & needed) != needed)
            return false;
        address = qn_core_align(address + 1, QN_HW_PAGE_SIZE_B);
        if (address >= end)
            return true;
    }
}

void qn_core_heap_init(struct qn_core_heap *heap, uint64_t start, uint64_t end)
{
    heap->start = start;
    heap->end = end;
    qn_list_init(&heap->ranges);
}

int qn_core_range_alloc(struct qn_core_heap *heap, struct qn_core_range *range, uint64_t size_B,
                        uint64_t alignment_B)
{
    uint64_t start = qn_core_align(heap->start, alignment_B);
    struct qn_list *place = heap->ranges.next;

    if (size_B >= heap->end - heap->start)
        return -ENOSPC;
    for (; place != &heap->ranges; place = place->next) {
        const struct qn_core_range *used = QN_LIST_MEMBER(place, struct qn_core_range);
        if (start + size_B < used->start)
            break;
        start = qn_core_align(used->start + used->size_B + QN_HW_PAGE_SIZE_B, alignment_B);
    }
    if (start + size_B >= heap->end)
        return -ENOSPC;
    range->start = start;
    range->size_B = size_B;
    qn_list_insert_before(place, &range->link);
    return 0;
}

void qn_core_range_free(struct qn_core_range *range, struct qn_core_space *space)
{
    if (!range->start)
        return;
    qn_core_space_fill(space, range->start, range->size_B, 0, 0);
    qn_list_remove(&range->link);
    range->start = 0;
}
