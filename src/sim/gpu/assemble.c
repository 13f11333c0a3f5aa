/* Index fetch, primitive restart, primitive assembly and vertex reuse. */
#include "sim/gpu/assemble.h"

#include "sim/simd/simd.h"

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
                          const struct strip *strip, const struct qn_sim_draw *draw,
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
                      const struct qn_sim_draw *draw)
{
    const enum qn_hw_primitive primitive = draw->list.primitive;
    const unsigned corners = qn_primitive_corners(primitive);
    if (strip->begin == strip->end)
        return;
    if (qn_is_list(primitive)) {
        add_list(out, window, strip, corners);
        return;
    }

    uint32_t first_index;
    qn_fetch_indices(&draw->list, strip->start, strip->start + 1, &first_index);
    if (corners == 2)
        add_lines(out, window, strip, primitive == QN_HW_PRIMITIVE_LINE_LOOP, first_index);
    else
        add_triangles(out, window, strip, draw, first_index);
}

static void find_corners(const struct qn_sim_draw *draw, const struct qn_draw_span *span,
                         struct corners *out)
{
    const struct qn_index_list *list = &draw->list;
    const bool is_last = span->end == list->count;
    struct window window;
    window.first = span->begin - QN_MIN(span->begin, LOOK_BACK);
    qn_fetch_indices(list, window.first, span->end + !is_last, window.indices);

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

/* Where the indices lie close together, a vertex's number is simply its distance from the least.
 * Returns false if that would leave too many lanes idle. */
static bool number_by_distance(const struct corners *corners, struct qn_assembly *out)
{
    const size_t corner_count = corners->count;
    uint32_t least = UINT32_MAX, greatest = 0;
    for (size_t i = 0; i < corner_count; i++) {
        least = QN_MIN(least, corners->indices[i]);
        greatest = QN_MAX(greatest, corners->indices[i]);
    }
    if (greatest - least >= QN_MAX_CHUNK_VERTICES)
        return false;

    const unsigned count = greatest - least + 1, groups = QN_DIV_ROUND_UP(count, QN_LANES);
    union qn_lanes marks[QN_MAX_CHUNK_GROUPS];
    memset(marks, 0, groups * sizeof(marks[0]));
    for (size_t i = 0; i < corner_count; i++)
        out->corners[i] = corners->indices[i] - least;
#pragma GCC unroll 4
    for (size_t i = 0; i < corner_count; i++)
        ((int32_t *)marks)[out->corners[i]] = -1;

    unsigned used = 0, launched = 0;
    for (unsigned group = 0; group < groups; group++) {
        uint32_t lanes = 0;
        QN_FOR_EACH_PART(part)
            lanes |= qn_negative_lanes(((const qn_vi *)&marks[group])[part])
                     << part * QN_VECTOR_LANES;
        out->used[group] = lanes;
        used += __builtin_popcount(lanes);
        launched += lanes ? QN_LANES : 0;
    }
    for (uint32_t i = 0; i < count; i++)
        out->indices[i] = least + i;
    out->vertex_count = count;

    return launched <= used + used / 4 + QN_LANES;
}

/* An entry of `recent` that an earlier chunk left can never match, so the result is always the
 * same. There is no branch to mispredict. */
static void number_by_hash(const struct corners *corners, struct qn_assembly *out)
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

static void number_in_order(const struct qn_draw_span *span, unsigned count,
                            struct qn_assembly *out)
{
    const uint32_t first = span->begin;
    for (uint32_t i = 0; i < count; i++) {
        out->indices[i] = first + i;
        out->corners[i] = i;
    }
    out->vertex_count = count;
}

static void repeat_for_instances(const struct qn_draw_span *span, size_t corner_count,
                                 struct qn_assembly *out)
{
    const size_t count = out->vertex_count;
    for (size_t instance = 0; instance < span->instances; instance++) {
        for (size_t i = 0; i < count; i++) {
            out->indices[instance * count + i] = out->indices[i];
            out->instances[instance * count + i] = span->first_instance + instance;
        }
        for (size_t i = 0; i < corner_count; i++)
            out->corners[instance * corner_count + i] = out->corners[i] + instance * count;
    }
    out->vertex_count *= span->instances;
    out->primitive_count *= span->instances;
}

void QN_VECTORISED(qn_assemble)(const struct qn_sim_draw *draw, const struct qn_draw_span *span,
                                struct qn_assembly *out)
{
    const struct qn_index_list *list = &draw->list;
    const unsigned corners = qn_primitive_corners(list->primitive);

    if (!list->indexed && qn_is_list(list->primitive)) {
        out->primitive_count = (span->end - span->begin) / corners;
        number_in_order(span, out->primitive_count * corners, out);
    } else {
        struct corners found;
        find_corners(draw, span, &found);
        out->primitive_count = found.count / corners;
        if (found.count && span->instances == 1 && number_by_distance(&found, out))
            return;
        number_by_hash(&found, out);
    }

    if (span->instances > 1)
        repeat_for_instances(span, (size_t)out->primitive_count * corners, out);

    for (unsigned first = 0; first < out->vertex_count; first += QN_LANES)
        out->used[first / QN_LANES] = qn_first_lanes(QN_MIN(out->vertex_count - first, QN_LANES));
}
