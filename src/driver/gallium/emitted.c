/* Finds emitted primitives in a heap, and puts those of two outlines in order. */
#include "driver/gallium/emitted.h"

#include "driver/geometry/lowering.h"

static const void *mapped(const struct qn_bo *bo, uint64_t address)
{
    assert(address >= bo->address && address < bo->address + bo->size_B);
    return (const uint8_t *)bo->map + (address - bo->address);
}

struct qn_emitted qn_view_emitted(const struct qn_bo *heap, const struct qn_geometry_list *list,
                                  uint64_t slots)
{
    const struct qn_list_arguments *arguments = mapped(heap, list->arguments_address);
    const uint32_t corners = mesa_vertices_per_prim(list->primitive);
    return (struct qn_emitted){
        .records = mapped(heap, list->source.records),
        .indices = mapped(heap, list->index_address),
        .slots = slots,
        .primitives = arguments->count / corners,
        .corners = corners,
    };
}

const uint32_t *qn_emitted_slot(const struct qn_emitted *list, uint32_t primitive, unsigned corner,
                                unsigned slot)
{
    const size_t record = list->indices[primitive * list->corners + corner];
    assert(primitive < list->primitives && (list->slots & BITFIELD64_BIT(slot)));
    return list->records + record * qn_record_words(list->slots) +
           qn_slot_offset_words(list->slots, slot);
}

/* The number of the polygon that a primitive came from; past the list's end, more than any. */
static uint32_t source_of(const struct qn_emitted *list, uint32_t primitive)
{
    return primitive < list->primitives
               ? qn_emitted_slot(list, primitive, 0, VARYING_SLOT_FACE)[QN_OUTLINE_SOURCE]
               : UINT32_MAX;
}

bool qn_next_run(const struct qn_emitted *lists, unsigned count, struct qn_emitted_run *run)
{
    uint32_t *taken = run->taken;
    run->list = count > 1 && source_of(&lists[1], taken[1]) < source_of(&lists[0], taken[0]);

    const struct qn_emitted *list = &lists[run->list];
    uint32_t end = run->first = taken[run->list];
    if (count > 1) {
        const uint32_t others_next = source_of(&lists[!run->list], taken[!run->list]);
        while (end < list->primitives && source_of(list, end) <= others_next)
            end++;
    } else {
        end = list->primitives;
    }
    taken[run->list] = end;
    run->count = end - run->first;
    return run->count;
}

struct qn_line_table qn_run_line_table(struct qn_line_table table, const struct qn_emitted_run *run)
{
    table.address += (uint64_t)run->first * sizeof(uint32_t);
    table.last_word -= run->first;
    return table;
}
