/* From a control stream's blocks to primitives and workgroups. */
#include "rig.h"

#include <malloc.h>
#include <string.h>

#define INDEX_OFFSET 0xa00000
#define RESTART 0xffff

/* Vertex n is a point at pixel n of the first row, with the value n. */
static struct rig *start_with_points(void)
{
    struct rig *rig = rig_start(1, NULL);
    for (unsigned n = 0; n < 10; n++)
        add_vertices(rig, &(struct vertex){(float)n + 0.5f, 0.5f, .u = {n}, .extra_f = 1}, 1);
    use_programs(rig, VS_EXTRA, FS_FLAT);
    emit_state(rig, POINTS);
    return rig;
}

static void indices_of_each_size_add_the_base_vertex(void **state)
{
    (void)state;
    for (uint32_t size = 0; size < 3; size++) {
        struct rig *rig = start_with_points();
        const uint32_t restart = UINT32_MAX >> (32 - (8 << size)), indices[] = {9, 3, restart, 8};
        for (unsigned i = 0; i < 4; i++)
            memcpy(rig->regions[INDICES].host + (i << size), &indices[i], 1 << size);
        EMIT(rig, 0x40000001, restart, 0x61f10000 | size << 17, INDEX_OFFSET + (1 << size), 3, 1,
             -2u, (1 << size) - 1, 1);
        render(rig);
        assert_picture(rig, ".1....6...|");
    }
}

static void indices_must_lie_in_their_range(void **state)
{
    (void)state;
    struct rig *rig = start_with_points();
    memcpy(words_of(rig, INDICES), (uint16_t[]){1, 2, 3, 4, 5, 6}, 12);
    EMIT(rig, 0x40000001, RESTART, 0x61f20000, INDEX_OFFSET + 2, 3, 1, 0, 1, 1);
    render(rig);
    assert_picture(rig, "..234.....|");

    rig = start_with_points();
    EMIT(rig, 0x40000001, RESTART, 0x61f20000, INDEX_OFFSET + 2, 4, 1, 0, 1, 1);
    assert_false(try_render(rig));
    assert_report(rig, "index-range", "draw 0: the 4 indices from 0 on");

    rig = start_with_points();
    const uint64_t at = rig->regions[BIASES].start;
    memcpy(words_of(rig, BIASES), (uint32_t[]){2, 1, 3, 0, 0}, 20);
    EMIT(rig, 0x40000001, RESTART, 0x64320000, INDEX_OFFSET, at >> 32, (uint32_t)at, 1, 1);
    assert_false(try_render(rig));
    assert_report(rig, "index-range", "draw 0: the 2 indices from 3 on");
}

static void indirect_draws_read_their_arguments(void **state)
{
    (void)state;
    struct rig *rig = start_with_points();
    const uint64_t at = rig->regions[BIASES].start;
    memcpy(words_of(rig, BIASES), (uint32_t[]){2, 1, 7, 0, /**/ 2, 1, 1, 1, 0, /**/ 0, 0, 0, 0},
           52);
    memcpy(words_of(rig, INDICES), (uint16_t[]){4, 0, 2, 5}, 8);
    EMIT(rig, 0x64040000, at >> 32, (uint32_t)at);
    emit_state(rig, POINTS);
    EMIT(rig, 0x40000001, RESTART, 0x64320000, INDEX_OFFSET, at >> 32, (uint32_t)at + 16, 1, 1);
    emit_state(rig, POINTS);
    EMIT(rig, 0x64040000, at >> 32, (uint32_t)at + 36);
    render(rig);
    assert_picture(rig, ".1.3...78.|");
    assert_int_equal(rig->counts.draws, 3);
}

static void instances_come_in_order(void **state)
{
    (void)state;
    enum {
        INSTANCES = 700
    };
    struct rig *rig = rig_start(1, NULL);
    add_vertices(rig, (struct vertex[]){{.x_px = 0}, {.x_px = 2}, {.y_px = 2}}, 3);
    uint32_t history = CLEAR;
    for (uint32_t i = 0; i < INSTANCES; i++) {
        words_of(rig, VARYINGS)[4 * i + 1] = i * i;
        history = 2 * history + i * i;
    }
    use_programs(rig, VS_INSTANCED, FS_ADD);
    emit_state(rig, TRIANGLES);
    EMIT(rig, 0x61c40600, 3, INSTANCES, 0);
    render(rig);
    assert_memory_equal(colour_at(rig, 0, 0, 0), ((uint32_t[]){CLEAR + INSTANCES, history}), 8);
}

/* The linker sends the simulator's calls here. Each allocation is followed by another gap. */
void *system_aligned_alloc(size_t align_B, size_t size_B) __asm__("__real_aligned_alloc");
void *padded_aligned_alloc(size_t align_B, size_t size_B) __asm__("__wrap_aligned_alloc");

void *padded_aligned_alloc(size_t align_B, size_t size_B)
{
    static _Atomic unsigned calls;
    return system_aligned_alloc(align_B, size_B + calls++ % 3 * align_B);
}

/* A bin names primitives by their distance from an earlier one. That must hold where the host
 * memory for them ends and the next block starts just after it, as blocks from the heap do. */
static void a_bin_spans_neighbouring_blocks_of_host_memory(void **state)
{
    (void)state;
    enum {
        INDEX_COUNT = 30000,
        INSTANCES = 6
    };
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    struct rig *rig = rig_start(1, &(struct qn_gpu_options){.threads = 1});
    add_vertices(rig, (struct vertex[]){{.x_px = 0}, {.x_px = 2}, {.y_px = 2}}, 3);
    for (unsigned i = 0; i < INDEX_COUNT; i++)
        rig->regions[INDICES].host[i] = i % 3;
    rig->records[CONTROL_A] |= 2 << 14;
    rig->records[CONTROL_B] |= 2 << 14;
    emit_state(rig, TRIANGLES);
    EMIT(rig, 0x40000001, 0xff, 0x61f00600, INDEX_OFFSET, INDEX_COUNT, INSTANCES, 0,
         INDEX_COUNT / 4 - 1, 1);
    render(rig);
    assert_int_equal(counters(rig)[0], INDEX_COUNT / 3 * INSTANCES);
}

/* What the API says that a strip of `count` indices stands for, with the last vertex provoking. */
static size_t expand(enum primitive primitive, const uint16_t *in, size_t count, uint16_t *out)
{
    const size_t corners = primitive < TRIANGLES ? 2 : 3;
    size_t n = 0;
    if (primitive == LINES || primitive == TRIANGLES) {
        memcpy(out, in, count * sizeof(*in));
        return count - count % corners;
    }
    for (size_t i = 0; i + corners <= count; i++) {
        const size_t odd = primitive == STRIP && i % 2;
        out[n++] = primitive == FAN ? in[0] : in[i + odd];
        out[n++] = in[i + 1 - odd];
        if (corners == 3)
            out[n++] = in[i + 2];
    }
    if (primitive == LINE_LOOP && count > 1)
        out[n++] = in[count - 1], out[n++] = in[0];
    return n;
}

/* Blends the flat varying of each primitive into a history, and culls, so that order, provoking
 * vertex and winding all show. Keeps the picture's corner. A fan must be smooth instead. */
static void draw_indexed(enum primitive primitive, bool is_smooth, const uint16_t *indices,
                         uint32_t count, uint32_t picture[16 * 16][2])
{
    struct rig *rig = rig_start(1, NULL);
    for (uint32_t seed = 4, i = 0; i < 2100; i++) {
        const float x = random_between(&seed, 0, 16), y = random_between(&seed, 0, 16);
        add_vertices(rig, &(struct vertex){x, y, .u = {0, seed}}, 1);
    }
    memcpy(words_of(rig, INDICES), indices, count * sizeof(*indices));
    use_programs(rig, VS, is_smooth ? FS_SMOOTH : FS_ADD);
    rig->records[CULL_A] |= 2;
    emit_state(rig, primitive);
    EMIT(rig, 0x40000001, RESTART, 0x61f30000 | primitive << 8, INDEX_OFFSET, count, 1, 0,
         count / 2, 1);
    render(rig);
    for (unsigned i = 0; i < 16 * 16; i++)
        memcpy(picture[i], colour_at(rig, i % 16, i / 16, 0), sizeof(picture[i]));
}

static void restarted_strips_equal_their_lists(void **state)
{
    (void)state;
    enum {
        COUNT = 1700
    };
    static const enum primitive primitives[] = {LINES,     LINE_STRIP, LINE_LOOP,
                                                TRIANGLES, STRIP,      FAN};
    static const unsigned restarts[] = {0, 2, 5, 9, 10, 256, 511, 767, 769, 1022, 1537, COUNT};
    uint16_t indices[COUNT + 1], list[3 * COUNT];
    for (uint32_t seed = 5, i = 0; i < COUNT; i++)
        indices[i] = (uint16_t)random_between(&seed, 0, i % 3 ? 50 : 2100);

    for (unsigned p = 0; p < QN_ARRAY_SIZE(primitives); p++) {
        uint32_t count = 0, found[16 * 16][2], expected[16 * 16][2];
        for (unsigned r = 0; r + 1 < QN_ARRAY_SIZE(restarts); r++) {
            indices[restarts[r]] = RESTART;
            count += expand(primitives[p], &indices[restarts[r] + 1],
                            restarts[r + 1] - restarts[r] - 1, &list[count]);
        }
        const bool is_fan = primitives[p] == FAN;
        draw_indexed(primitives[p], is_fan, indices, COUNT, found);
        draw_indexed(primitives[p] < TRIANGLES ? LINES : TRIANGLES, is_fan, list, count, expected);
        assert_int_not_equal(found[8 * 16 + 8][0], CLEAR);
        assert_memory_equal(found, expected, sizeof(found));
    }
}

static void either_end_can_provoke(void **state)
{
    (void)state;
    for (uint32_t vertex = 0; vertex <= 2; vertex += 2) {
        struct rig *rig = rig_start(1, NULL);
        rig->vertex_state[5] = vertex;
        rig->records[CULL_A] = 0x00010402 | (vertex + 1) << 7;
        rig->coefficients[2] = 0x00010103 | vertex << 2;
        DRAW(rig, STRIP, {0, 0, .u = {1}}, {0, 1, .u = {2}}, {2, 0, .u = {3}}, {2, 1, .u = {4}});
        render(rig);
        assert_picture(rig, vertex ? "34.|" : "12.|");
    }
}

static void a_constant_varying_is_marked_and_not_divided_by_w(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    const uint32_t third = 0x3eaaaaab;
    use_programs(rig, VS, FS_PLANE);
    DRAW(rig, TRIANGLES, {0, 0, .w = 2, .u = {third}}, {4, 0, .w = 3, .u = {third}},
         {0, 4, .w = 5, .u = {third}});
    render(rig);
    assert_memory_equal(colour_at(rig, 0, 0, 0), ((uint32_t[]){1, 1, third}), 12);
}

static void primitive_ids_count_through_restarts_and_chunks(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    uint16_t *indices = (uint16_t *)words_of(rig, INDICES);
    add_vertices(rig, (struct vertex[]){{.x_px = 0}, {.x_px = 2}, {.y_px = 2}}, 3);
    indices[100] = indices[300] = indices[596] = RESTART;
    indices[598] = 1, indices[599] = 2;
    memcpy(rig->coefficients, (uint32_t[]){0x505, 0xc, 0x10060, 0x2010a}, 16);
    rig->records[SHADER_BINDINGS] = 0x00030100;
    rig->records[CULL_B] |= 1 << 12;
    rig->vertex_state[5] |= 1 << 6;
    emit_state(rig, STRIP);
    EMIT(rig, 0x40000001, RESTART, 0x61f30900, INDEX_OFFSET, 600, 2, 0, 299, 1);
    render(rig);
    assert_int_equal(colour_at(rig, 0, 0, 0)[0], 98 + 197 + 293);
}

static void links_and_barriers_stand_between_draws(void **state)
{
    (void)state;
    struct rig *rig = start_with_points();
    EMIT(rig, 0x61c40000, 1, 1, 2, 0x20000013, 0x80000000, 0x8001000);
    rig->stream_words = 0x1000 / 4;
    emit_state(rig, POINTS);
    EMIT(rig, 0x61c40000, 2, 1, 5);
    render(rig);
    assert_picture(rig, "..2..56...|");
}

static void dispatches_come_in_three_modes(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    const uint64_t at = rig->regions[BIASES].start, stream = rig->regions[STREAM].start;
    const uint32_t launch = rig->launches[CS_TALLY] >> 6, high = at >> 32, low = (uint32_t)at;
    memcpy(words_of(rig, BIASES), (uint32_t[]){2, 10, 1, /**/ 3, 100, 1, 2, 1, 1, /**/ 0, 1, 1},
           48);

    rig->stream_words = 0;
    EMIT(rig, 0x00880000, 0x01000040, launch, 0x40000001, 4001, 1, 1, 64, 1, 1, 0x600fffff,
         0x20000000 | stream >> 32, (uint32_t)stream + 52);
    EMIT(rig, 0x08880000, 0x01000040, launch, 0x40000001, high, low, 4, 1, 1, 0x600fffff);
    EMIT(rig, 0x10880000, 0x01000040, launch, 0x40000001, high, low + 12, 0x600fffff);
    EMIT(rig, 0x08880000, 0x01000040, launch, 0x40000001, high, low + 36, 4, 1, 1, 0x600fffff,
         0x40000000);
    const struct qn_gpu_compute_job job = {stream, stream + 52};
    if (!qn_gpu_compute(rig->gpu, &rig->space, &job, &rig->report))
        fail_msg("%s", rig->report.message);
    for (unsigned x = 0; x < 4096; x++)
        assert_int_equal(words_of(rig, COUNTERS)[x], (x < 4001) + 10 * (x < 8) + 100 * (x < 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(indices_of_each_size_add_the_base_vertex),
        RIG_TEST(indices_must_lie_in_their_range),
        RIG_TEST(indirect_draws_read_their_arguments),
        RIG_TEST(instances_come_in_order),
        RIG_TEST(a_bin_spans_neighbouring_blocks_of_host_memory),
        RIG_TEST(restarted_strips_equal_their_lists),
        RIG_TEST(either_end_can_provoke),
        RIG_TEST(a_constant_varying_is_marked_and_not_divided_by_w),
        RIG_TEST(primitive_ids_count_through_restarts_and_chunks),
        RIG_TEST(links_and_barriers_stand_between_draws),
        RIG_TEST(dispatches_come_in_three_modes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
