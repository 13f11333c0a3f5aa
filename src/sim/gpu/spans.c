/* Cuts a draw into spans. Only restarts make it read the indices. */
#include "sim/gpu/assemble.h"

static uint32_t primitives_in(enum qn_hw_primitive primitive, uint32_t vertices, bool closed)
{
    const unsigned corners = qn_primitive_corners(primitive);
    if (qn_is_list(primitive))
        return vertices / corners;
    if (vertices < corners)
        return 0;
    return vertices - (corners - 1) + (closed && primitive == QN_HW_PRIMITIVE_LINE_LOOP);
}

static void pass_restarts(struct qn_splitter *splitter, const struct qn_index_list *list,
                          const struct qn_draw_span *span)
{
    uint32_t indices[QN_MAX_CHUNK_VERTICES];
    qn_fetch_indices(list, span->begin, span->end, indices);
    for (uint32_t position = span->begin; position < span->end; position++) {
        if (indices[position - span->begin] != list->restart_index)
            continue;
        splitter->closed_primitives +=
            primitives_in(list->primitive, position - splitter->next.strip_start, true);
        splitter->next.strip_start = position + 1;
    }
}

bool qn_next_span(struct qn_splitter *splitter, const struct qn_index_list *list,
                  struct qn_draw_span *span)
{
    struct qn_draw_span *next = &splitter->next;
    const unsigned corners = qn_primitive_corners(list->primitive);
    const uint32_t step = QN_CHUNK_PRIMITIVES * (qn_is_list(list->primitive) ? corners : 1);
    if (next->first_instance == list->instances || list->count < corners)
        return false;

    *span = *next;
    span->end = span->begin + QN_MIN(step, list->count - span->begin);
    span->instances = QN_CLAMP(step / list->count, 1, list->instances - span->first_instance);
    if (span->end == list->count) {
        *splitter =
            (struct qn_splitter){.next.first_instance = span->first_instance + span->instances};
        return true;
    }

    if (list->restart)
        pass_restarts(splitter, list, span);
    next->begin = span->end;
    next->first_primitive_id =
        splitter->closed_primitives +
        primitives_in(list->primitive, next->begin - next->strip_start, false);
    return true;
}
