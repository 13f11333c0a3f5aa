/* Experiments on streams, vertices and indices. */
#include "tools/check/rig.h"

#define POINTS 12
#define ROW_OF_INSTANCE "i2f r8, r21\n ffma r1, r8, #0.0625, r1"

/* Vertex n is a point in column n, in the row of its instance. */
static struct qn_draw_state row_of_points(struct qn_rig *rig)
{
    struct qn_rig_vertex points[POINTS];
    for (unsigned i = 0; i < POINTS; i++)
        points[i] = (struct qn_rig_vertex){(float)i + 0.5f, 0.5f, .varyings.u = {1}};
    qn_rig_begin(rig, (struct qn_canvas){0});
    return qn_rig_state(rig, &(struct qn_rig_shaders){QN_RIG_VERTICES(points), .point_size_px = 1,
                                                      .vertex = ROW_OF_INSTANCE});
}

static struct qn_draw indexed_points(struct qn_rig *rig, const uint32_t *indices, uint32_t count)
{
    return (struct qn_draw){
        .primitive = QN_HW_PRIMITIVE_POINTS,
        .count = count,
        .instances = 1,
        .index_size_B = sizeof(*indices),
        .index_address = qn_rig_upload(rig, &rig->pools.usc, indices, count * sizeof(*indices)),
        .index_limit_B = count * sizeof(*indices),
    };
}

static void first_vertex(struct qn_rig *rig)
{
    const struct qn_draw_state state = row_of_points(rig);
    qn_rig_draw(rig, &state,
                (struct qn_draw){QN_HW_PRIMITIVE_POINTS, 2, .instances = 2, .first_vertex = 3});
    qn_rig_render(rig);
    qn_observe_picture(rig, "two vertices from 3, two instances", POINTS, 3);
}

static void base_vertex_and_restart(struct qn_rig *rig)
{
    const struct qn_draw_state state = row_of_points(rig);
    struct qn_draw draw = indexed_points(rig, (uint32_t[]){0, 5, 3}, 3);
    draw.first_vertex = 2;
    draw.restart = true;
    draw.restart_index = 5;
    qn_rig_draw(rig, &state, draw);
    qn_rig_render(rig);
    qn_observe_picture(rig, "indices 0 5 3, base 2, restart at 5", POINTS, 1);
}

static void indices_in_the_general_window(struct qn_rig *rig)
{
    static const uint32_t indices[] = {1, 4, 6};
    const struct qn_draw_state state = row_of_points(rig);
    struct qn_draw draw = indexed_points(rig, indices, QN_ARRAY_SIZE(indices));
    draw.index_address = qn_rig_upload(rig, &rig->pools.general, indices, sizeof(indices));
    qn_rig_draw(rig, &state, draw);
    qn_rig_render(rig);
    qn_observe_picture(rig, "indices 1 4 6", POINTS, 1);
}

static struct qn_draw_state band(struct qn_rig *rig, struct qn_rig_shaders shaders)
{
    return qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, POINTS, 1}, 0, 1, shaders);
}

static void stream_in_the_window(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){0});
    const struct qn_draw_state state = band(rig, (struct qn_rig_shaders){0});
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
    qn_rig_render(rig);
    qn_observe_picture(rig, "a band of 12", POINTS + 2, 1);
}

/* Each draw has a new scissor, and shares the launches with the last. */
static void shared_launch(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){0});
    struct qn_draw_state state = band(rig, (struct qn_rig_shaders){0});
    state.scissor_test = true;
    for (uint32_t x = 0; x < POINTS; x += 2) {
        state.scissor = (struct qn_rectangle){x, 0, x + 1, 1};
        qn_rig_draw(rig, &state, QN_RIG_STRIP);
    }
    qn_rig_render(rig);
    qn_observe_picture(rig, "a draw for each even column", POINTS, 1);
}

/* Moves a record to a page of its own, a little beyond its place in a copy of its group. At that
 * place stays the record of a draw that is culled, which hardware that rounds the pointer takes. */
static void move_record(struct qn_rig *rig, uint8_t *update_words, const struct qn_bo *bo,
                        uint32_t group_offset)
{
    struct qn_hw_vdm_ppp_update update;
    qn_hw_vdm_ppp_update_unpack(&update, update_words);
    const uint8_t *group = (uint8_t *)bo->map + (QN_HW_CONTEXT_BASE + group_offset - bo->address);
    const uint32_t place_B = update.record_offset - group_offset;
    const uint32_t size_B = update.length_words * sizeof(uint32_t);
    const struct qn_span page =
        qn_pool_alloc(&rig->pools.context, QN_HW_PAGE_SIZE_B, QN_HW_PPP_GROUP_ALIGN_B);
    qn_rig_need(rig, page.cpu);

    uint8_t *copy = memcpy(page.cpu, group, QN_HW_PPP_GROUP_SIZE_B);
    struct qn_hw_ppp_cull cull;
    qn_hw_ppp_cull_unpack(&cull, copy + QN_HW_PPP_PLACE_CULL);
    cull.cull_front = cull.cull_back = true;
    qn_hw_ppp_cull_pack(copy + QN_HW_PPP_PLACE_CULL, &cull);
    memcpy(copy + place_B + size_B, group + place_B, size_B);
    update.record_offset = (uint32_t)(page.gpu - QN_HW_CONTEXT_BASE) + place_B + size_B;
    qn_hw_vdm_ppp_update_pack(update_words, &update);
}

static void scattered_records(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){0});
    const struct qn_draw_state state = band(rig, (struct qn_rig_shaders){0});
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
    const struct drm_asahi_cmd_render command = qn_rig_end(rig);

    const struct qn_bo *bo = rig->pools.context.current;
    uint8_t *updates = (uint8_t *)bo->map + (command.vdm_ctrl_stream_base - bo->address) +
                       QN_HW_VDM_BARRIER_SIZE_B + QN_HW_VDM_VERTEX_STATE_SIZE_B;
    struct qn_hw_vdm_ppp_update first;
    qn_hw_vdm_ppp_update_unpack(&first, updates);
    for (size_t i = 0; i < QN_HW_PPP_RECORDS; i++)
        move_record(rig, updates + i * QN_HW_VDM_PPP_UPDATE_SIZE_B, bo, first.record_offset);
    qn_rig_run(rig, (struct qn_command){.render = &command});
    qn_observe_picture(rig, "a band of 12", POINTS + 2, 1);
}

static void no_primitive(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){0});
    struct qn_draw_state state = band(rig, (struct qn_rig_shaders){0});
    state.raster.discard = true;
    qn_rig_fill(&rig->colour, 0, 0, &(union qn_rig_value){.u = {7}});
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
    qn_rig_render(rig);
    qn_observe_picture(rig, "sevens, cleared by a render that draws nothing", POINTS, 1);
}

static void vertices_come_first(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){0});
    const struct qn_draw_state reads =
        band(rig, (struct qn_rig_shaders){
                      .fragment = "ld r0, u8:u9, r0 fmt=i32 step=4 slot=6\n wait wait=6"});
    const struct qn_draw_state writes = qn_rig_rectangle(
        rig, (struct qn_rectangle){0, 4, 1, 5}, 0, 5,
        (struct qn_rig_shaders){.vertex = "mov r8, #0\n st u8:u9, r8, r4 fmt=i32 step=4"});
    qn_rig_draw(rig, &reads, QN_RIG_STRIP);
    qn_rig_draw(rig, &writes, QN_RIG_STRIP);
    qn_rig_render(rig);
    qn_observe_picture(rig, "what a later draw's vertices stored", POINTS, 1);
}

/* Triangle n covers pixel n of its instance's row, and shows its primitive ID plus 1. The second
 * lies behind the near plane. */
static void primitive_ids(struct qn_rig *rig)
{
    enum {
        TRIANGLES = 4,
        RESTART = 99
    };
    struct qn_rig_vertex corners[3 * TRIANGLES];
    uint32_t indices[4 * TRIANGLES];
    for (uint32_t i = 0; i < QN_ARRAY_SIZE(corners); i++) {
        const uint32_t triangle = i / 3, corner = i % 3;
        corners[i] = (struct qn_rig_vertex){.x = (float)triangle + (corner == 1 ? 1.25f : 0),
                                            .y = corner == 2 ? 1.25f : 0,
                                            .z = triangle == 1 ? -1 : 0};
        indices[4 * triangle + i % 3] = i;
        indices[4 * triangle + 3] = RESTART;
    }
    qn_rig_begin(rig, (struct qn_canvas){0});
    struct qn_draw_state state = qn_rig_state(
        rig, &(struct qn_rig_shaders){QN_RIG_VERTICES(corners), .vertex = ROW_OF_INSTANCE,
                                      .fragment = "ldcf r8 cf=5\n wait wait=1\n iadd r0, r10, #1"});
    state.fragment.inputs.reads_primitive_id = true;

    struct qn_draw draw = indexed_points(rig, indices, QN_ARRAY_SIZE(indices));
    draw.primitive = QN_HW_PRIMITIVE_TRIANGLE_STRIP;
    draw.instances = 2;
    draw.restart = true;
    draw.restart_index = RESTART;
    qn_rig_draw(rig, &state, draw);
    qn_rig_render(rig);
    qn_observe_picture(rig, "four strips, the second culled", TRIANGLES + 1, 2);
}

const struct qn_experiment qn_draws_experiments[] = {
    {"context-window", "stream-in-the-window", stream_in_the_window, NULL},
    {"shared-launch", "shared-launch", shared_launch, NULL},
    {"record-placement", "scattered-records", scattered_records, NULL},
    {"vertex-id", "first-vertex", first_vertex, NULL},
    {"vertex-id", "base-vertex-and-restart", base_vertex_and_restart, NULL},
    {"index-address", "indices-in-the-general-window", indices_in_the_general_window, NULL},
    {"primitive-id-count", "primitive-ids", primitive_ids, NULL},
    {"vertex-before-fragment", "vertices-come-first", vertices_come_first, NULL},
    {"empty-draw", "no-primitive", no_primitive, "a render without a draw hangs"},
    {0},
};
