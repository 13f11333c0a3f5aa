/* Index fetch, primitive restart, primitive assembly and vertex reuse. */
#include "sim/gpu/assemble.h"

#define LOOK_BACK 2

/* The indices round a span. */
struct window {
    uint32_t first; /* the position of indices[0] */
    uint32_t indices[QN_MAX_CHUNK_VERTICES];
};

/* The corners of the primitives so far, as indices. */
struct corners {
    unsigned count;
    uint32_t indices[QN_MAX_CHUNK_VERTICES];
};

static bool is_list(enum qn_hw_primitive primitive)
{
    return primitive == QN_HW_PRIMITIVE_POINTS || primitive == QN_HW_PRIMITIVE_LINES ||
           primitive == QN_HW_PRIMITIVE_TRIANGLES;
}

static void fetch(const struct qn_index_list *list, uint32_t begin, uint32_t end, uint32_t *out)
{
    const uint32_t count = end - begin;
    if (!list->indexed) {
        for (uint32_t i = 0; i < count; i++)
            out[i] = begin + i;
        return;
    }

    const uint32_t readable = QN_CLAMP(list->readable, begin, end) - begin;
    for (uint32_t i = readable; i < count; i++)
        out[i] = 0;
    if (readable == 0)
        return;

    if (list->size_log2 == QN_HW_INDEX_SIZE_U32) {
        memcpy(out, (const uint32_t *)list->indices + begin, readable * sizeof(*out));
    } else if (list->size_log2 == QN_HW_INDEX_SIZE_U16) {
        const uint16_t *in = (const uint16_t *)list->indices + begin;
        for (size_t i = 0; i < readable; i++)
            out[i] = in[i];
    } else {
        const uint8_t *in = (const uint8_t *)list->indices + begin;
        for (size_t i = 0; i < readable; i++)
            out[i] = in[i];
    }
}

/* ---- Spans ---- */

static uint32_t primitives_in(enum qn_hw_primitive primitive, uint32_t vertices, bool closed)
{
    const unsigned corners = qn_primitive_corners(primitive);
    if (is_list(primitive))
        return vertices / corners;
    if (vertices < corners)
        return 0;
    return vertices - (corners - 1) + (closed && primitive == QN_HW_PRIMITIVE_LINE_LOOP);
}

static void pass_restarts(struct qn_splitter *splitter, const struct qn_index_list *list,
                          const struct qn_span *span)
{
    uint32_t indices[QN_MAX_CHUNK_VERTICES];
    fetch(list, span->begin, span->end, indices);
    for (uint32_t position = span->begin; position < span->end; position++) {
        if (indices[position - span->begin] != list->restart_index)
            continue;
        splitter->closed_primitives +=
            primitives_in(list->primitive, position - splitter->next.strip_start, true);
        splitter->next.strip_start = position + 1;
    }
}

bool qn_next_span(struct qn_splitter *splitter, const struct qn_index_list *list,
                  struct qn_span *span)
{
    struct qn_span *next = &splitter->next;
    const unsigned corners = qn_primitive_corners(list->primitive);
    const uint32_t step = QN_CHUNK_PRIMITIVES * (is_list(list->primitive) ? corners : 1);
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

/* ---- Primitives ---- */

/* A part of the index list between restarts, and the positions of it that are to be assembled. */
struct strip {
    uint32_t start, begin, end;
    bool closed; /* it ends at `end` */
};

static void add_list(struct corners *out, const struct window *window, const struct strip *strip,
                     unsigned corners)
{
    const uint32_t begin = strip->begin - (strip->begin - strip->start) % corners;
    const uint32_t count = (strip->end - begin) / corners * corners;
    memcpy(&out->indices[out->count], &window->indices[begin - window->first],
           count * sizeof(uint32_t));
    out->count += count;
}

static void add_lines(struct corners *out, const struct window *window, const struct strip *strip,
                      bool loop, uint32_t first_index)
{
    for (uint32_t last = QN_MAX(strip->begin, strip->start + 1); last < strip->end; last++) {
        const uint32_t *index = &window->indices[last - window->first];
        out->indices[out->count++] = index[-1];
        out->indices[out->count++] = index[0];
    }
    if (loop && strip->closed && strip->end - strip->start >= 2) {
        out->indices[out->count++] = window->indices[strip->end - 1 - window->first];
        out->indices[out->count++] = first_index;
    }
}

/* Every other triangle of a strip is turned over, about its provoking vertex. */
static void add_triangles(struct corners *out, const struct window *window,
                          const struct strip *strip, const struct qn_draw *draw,
                          uint32_t first_index)
{
    const bool fan = draw->list.primitive == QN_HW_PRIMITIVE_TRIANGLE_FAN;
    const bool last_provokes = draw->provoking_vertex == 2;
    uint32_t *corner = &out->indices[out->count];

    for (uint64_t last = QN_MAX(strip->begin, strip->start + UINT64_C(2)); last < strip->end;
         last++) {
        const uint32_t *index = &window->indices[last - window->first];
        const int turned = !fan && (last - strip->start) % 2;
        corner[0] = fan ? first_index : index[last_provokes ? turned - 2 : -2];
        corner[1] = index[last_provokes ? -1 - turned : turned - 1];
        corner[2] = index[last_provokes ? 0 : -turned];
        corner += 3;
    }
    out->count = corner - out->indices;
}

static void add_strip(struct corners *out, const struct window *window, const struct strip *strip,
                      const struct qn_draw *draw)
{
    const enum qn_hw_primitive primitive = draw->list.primitive;
    const unsigned corners = qn_primitive_corners(primitive);
    if (strip->begin == strip->end)
        return;
    if (is_list(primitive)) {
        add_list(out, window, strip, corners);
        return;
    }

    uint32_t first_index;
    fetch(&draw->list, strip->start, strip->start + 1, &first_index);
    if (corners == 2)
        add_lines(out, window, strip, primitive == QN_HW_PRIMITIVE_LINE_LOOP, first_index);
    else
        add_triangles(out, window, strip, draw, first_index);
}

static void find_corners(const struct qn_draw *draw, const struct qn_span *span,
                         struct corners *out)
{
    const struct qn_index_list *list = &draw->list;
    const bool is_last = span->end == list->count;
    struct window window;
    window.first = span->begin - QN_MIN(span->begin, LOOK_BACK);
    fetch(list, window.first, span->end + !is_last, window.indices);

    struct strip strip = {.start = span->strip_start, .begin = span->begin, .closed = true};
    out->count = 0;
    for (strip.end = span->begin; list->restart && strip.end < span->end; strip.end++) {
        if (window.indices[strip.end - window.first] == list->restart_index) {
            add_strip(out, &window, &strip, draw);
            strip.start = strip.begin = strip.end + 1;
        }
    }
    strip.end = span->end;
    strip.closed = is_last || (list->restart &&
                               window.indices[span->end - window.first] == list->restart_index);
    add_strip(out, &window, &strip, draw);
}

/* An entry of `recent` that an earlier chunk left can never match, so the result is always the
 * same. There is no branch to mispredict. */
static void share_vertices(const struct corners *corners, struct qn_assembly *out)
{
    const unsigned corner_count = corners->count;
    unsigned count = 0;
    for (unsigned i = 0; i < corner_count; i++) {
        const uint32_t index = corners->indices[i];
        uint16_t *recent = &out->recent[index % QN_ARRAY_SIZE(out->recent)];
        const unsigned earlier = *recent;
        const unsigned is_new = (earlier >= count) | (out->indices[earlier] != index);
        const unsigned vertex = earlier + ((count - earlier) & -is_new);
        out->indices[count] = index;
        out->corners[i] = *recent = vertex;
        count += is_new;
    }
    out->vertex_count = count;
}

void qn_assemble(const struct qn_draw *draw, const struct qn_span *span, struct qn_assembly *out)
{
    const struct qn_index_list *list = &draw->list;
    const unsigned corners = qn_primitive_corners(list->primitive);

    if (!list->indexed && is_list(list->primitive)) {
        out->primitive_count = (span->end - span->begin) / corners;
        out->vertex_count = out->primitive_count * corners;
        for (unsigned i = 0; i < out->vertex_count; i++) {
            out->indices[i] = span->begin + i;
            out->corners[i] = i;
        }
        return;
    }

    struct corners found;
    find_corners(draw, span, &found);
    share_vertices(&found, out);
    out->primitive_count = found.count / corners;
}
