/* Experiments on coverage and interpolation. */
#include "tools/check/rig.h"

#define V(x, y, value)                                                                             \
    {                                                                                              \
        x, y, 0, 1,                                                                                \
        {                                                                                          \
            .u = { value }                                                                         \
        }                                                                                          \
    }
#define SUBPIXEL (1.0f / 256)

static void render_all(struct qn_rig *rig, struct qn_canvas canvas, enum qn_hw_primitive primitive,
                       struct qn_rig_shaders shaders)
{
    qn_rig_begin(rig, canvas);
    qn_rig_draw_all(rig, primitive, &shaders);
    qn_rig_render(rig);
}

/* All five edges pass through the centres of pixels. */
static void shared_edges(struct qn_rig *rig)
{
    static const struct qn_rig_vertex square[] = {V(1.5f, 1.5f, 1), V(4.5f, 1.5f, 1),
                                                  V(1.5f, 4.5f, 1), V(4.5f, 4.5f, 2)};
    render_all(rig, (struct qn_canvas){0}, QN_HW_PRIMITIVE_TRIANGLE_STRIP,
               (struct qn_rig_shaders){QN_RIG_VERTICES(square)});
    qn_observe_picture(rig, "two triangles from 1.5 to 4.5", 6, 6);
}

static void draw_row(struct qn_rig *rig, float y, float left, float right)
{
    const struct qn_rig_vertex strip[] = {V(left, y, 1), V(right, y, 1), V(left, y + 1, 1),
                                          V(right, y + 1, 1)};
    qn_rig_draw_all(rig, QN_HW_PRIMITIVE_TRIANGLE_STRIP,
                    &(struct qn_rig_shaders){QN_RIG_VERTICES(strip)});
}

/* Each row's left edge is a little to the right of column 1's centre. */
static void snapping(struct qn_rig *rig)
{
    static const float offsets[] = {0.25f * SUBPIXEL, 0.75f * SUBPIXEL, 1.25f * SUBPIXEL};
    qn_rig_begin(rig, (struct qn_canvas){0});
    for (unsigned row = 0; row < QN_ARRAY_SIZE(offsets); row++)
        draw_row(rig, (float)row, 1.5f + offsets[row], 4);
    qn_rig_render(rig);
    qn_observe_picture(rig, "from 1.5 and 0.25, 0.75 or 1.25 256ths", 5, QN_ARRAY_SIZE(offsets));
}

static void facing(struct qn_rig *rig)
{
    static const struct qn_rig_vertex triangles[] = {V(0, 0, 1), V(0, 2, 1), V(3, 0, 1),
                                                     V(4, 0, 2), V(7, 0, 2), V(4, 2, 2)};
    qn_rig_begin(rig, (struct qn_canvas){0});
    struct qn_draw_state state =
        qn_rig_state(rig, &(struct qn_rig_shaders){QN_RIG_VERTICES(triangles)});
    state.raster.front_is_ccw = state.raster.cull_back = true;
    qn_rig_draw(rig, &state, (struct qn_draw){QN_HW_PRIMITIVE_TRIANGLES, 6, .instances = 1});
    qn_rig_render(rig);
    qn_observe_picture(rig, "1 looks counter-clockwise, 2 clockwise", 8, 1);
}

static void render_lines(struct qn_rig *rig, uint32_t samples, float width_px,
                         struct qn_rig_shaders shaders)
{
    qn_rig_begin(rig, (struct qn_canvas){.samples = samples});
    struct qn_draw_state state = qn_rig_state(rig, &shaders);
    state.raster.line_width_px = width_px;
    qn_rig_draw(rig, &state,
                (struct qn_draw){QN_HW_PRIMITIVE_LINES, shaders.vertex_count, .instances = 1});
    qn_rig_render(rig);
}

static void wide_line(struct qn_rig *rig)
{
    static const struct qn_rig_vertex line[] = {V(1.5f, 2.6f, 1), V(7.5f, 5.6f, 1)};
    render_lines(rig, 1, 3, (struct qn_rig_shaders){QN_RIG_VERTICES(line)});
    qn_observe_picture(rig, "3 wide", 9, 8);
}

static void point_edges(struct qn_rig *rig)
{
    static const struct qn_rig_vertex point[] = {V(2, 2, 1)};
    render_all(rig, (struct qn_canvas){0}, QN_HW_PRIMITIVE_POINTS,
               (struct qn_rig_shaders){QN_RIG_VERTICES(point), .point_size_px = 3});
    qn_observe_picture(rig, "from 0.5 to 3.5", 5, 4);
}

/* Both lines start and end past a centre: the first inside the diamonds, the second outside. */
static void ends_in_diamonds(struct qn_rig *rig)
{
    static const struct qn_rig_vertex lines[] = {V(1.75f, 0.5f, 1), V(5.75f, 0.5f, 1),
                                                 V(1.75f, 1.875f, 2), V(5.75f, 1.875f, 2)};
    render_lines(rig, 1, 1, (struct qn_rig_shaders){QN_RIG_VERTICES(lines)});
    qn_observe_picture(rig, "from 1.75 to 5.75", 8, 2);
}

static void multisampled_line(struct qn_rig *rig)
{
    static const struct qn_rig_vertex line[] = {V(2, 2, 1), V(6, 5, 1)};
    render_lines(rig, 4, 2, (struct qn_rig_shaders){QN_RIG_VERTICES(line)});
    qn_observe_picture(rig, "samples", 8, 7);
}

/* The varying is x + 2y, over a triangle that reaches ever further. */
static void far_vertices(struct qn_rig *rig)
{
    static const float reaches_px[] = {1000, 31000, 40000, 1000000};
    uint32_t values[QN_ARRAY_SIZE(reaches_px)];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(reaches_px); i++) {
        const float far = reaches_px[i];
        const struct qn_rig_vertex triangle[] = {{0, 0, 0, 1, {.f = {0}}},
                                                 {far, 0, 0, 1, {.f = {far}}},
                                                 {0, far, 0, 1, {.f = {2 * far}}}};
        render_all(rig, (struct qn_canvas){0}, QN_HW_PRIMITIVE_TRIANGLES,
                   (struct qn_rig_shaders){QN_RIG_VERTICES(triangle), QN_RIG_LINEAR,
                                           .fragment = "iter r0 cf=1"});
        values[i] = qn_rig_pixel(rig, 20, 10)->u[0];
    }
    qn_observe_words(rig, "20.5 + 2 * 10.5, with vertices at 1e3, 31e3, 40e3 and 1e6",
                     QN_AS_ROUGHLY, values, QN_ARRAY_SIZE(values));
}

/* The centres are 1.25, 1.75 and 4 times as far from the middle as the canvas's edge is. */
static void far_points(struct qn_rig *rig)
{
    static const struct qn_rig_vertex points[] = {V(36, 16, 1), V(44, 16, 2), V(80, 16, 3)};
    uint32_t seen[QN_ARRAY_SIZE(points)];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(points); i++) {
        const struct qn_rig_vertex point[] = {points[i]};
        render_all(rig, (struct qn_canvas){0}, QN_HW_PRIMITIVE_POINTS,
                   (struct qn_rig_shaders){QN_RIG_VERTICES(point), .point_size_px = 128});
        seen[i] = qn_rig_pixel(rig, 30, 16)->u[0];
    }
    qn_observe_words(rig, "large points at 1.25, 1.75 and 4 w", QN_AS_INTEGER, seen,
                     QN_ARRAY_SIZE(seen));
}

/* The varying is 2x + 3y + 5, read in the tile whose corner is (32, 32). */
static void plane_equations(struct qn_rig *rig)
{
    static const struct qn_rig_vertex triangle[] = {
        {0, 0, 0, 1, {.f = {5}}}, {128, 0, 0, 1, {.f = {261}}}, {0, 128, 0, 1, {.f = {389}}}};
    struct qn_rig_shaders shaders = {QN_RIG_VERTICES(triangle), QN_RIG_LINEAR,
                                     .fragment = "ldcf r0 cf=1\n wait wait=1"};
    render_all(rig, (struct qn_canvas){.size_px = 64}, QN_HW_PRIMITIVE_TRIANGLES, shaders);
    qn_observe_words(rig, "linear A, B, C", QN_AS_ROUGHLY, qn_rig_pixel(rig, 40, 40)->u, 3);

    shaders.interpolation = QN_RIG_FLAT;
    render_all(rig, (struct qn_canvas){.size_px = 64}, QN_HW_PRIMITIVE_TRIANGLES, shaders);
    qn_observe_words(rig, "flat C", QN_AS_FLOAT, &qn_rig_pixel(rig, 40, 40)->u[2], 1);
}

/* The varyings are x and y. The right edge, at 1.5, leaves pixel 1 its two left samples. */
static void centroid(struct qn_rig *rig)
{
    static const struct qn_rig_vertex triangle[] = {{-30, 0, 0, 1, {.f = {-30, 0}}},
                                                    {1.5f, 0, 0, 1, {.f = {1.5f, 0}}},
                                                    {1.5f, 64, 0, 1, {.f = {1.5f, 64}}}};
    render_all(rig, (struct qn_canvas){.samples = 4}, QN_HW_PRIMITIVE_TRIANGLES,
               (struct qn_rig_shaders){QN_RIG_VERTICES(triangle), QN_RIG_LINEAR,
                                       .fragment = "mov r8, r22\n ipos r10, r8.rel\n"
                                                   "iter r0, r10 cf=1\n iter r1, r10 cf=2\n"
                                                   "mov r2, r22"});
    for (unsigned x = 0; x < 2; x++) {
        const union qn_rig_value *pixel = qn_rig_pixel(rig, x, 0);
        qn_observe(rig, x ? "half covered" : "covered", "centroid %.3f %.3f, coverage %#x",
                   pixel->f[0], pixel->f[1], pixel->u[2]);
    }
}

/* The same triangle in each polygon mode. Its first corner is in all three pictures. */
static void unfilled(struct qn_rig *rig)
{
    static const struct qn_rig_vertex triangle[] = {{1.4f, 1.4f, 0.25f, 1, {.u = {1}}},
                                                    {1.4f, 6.4f, 0.25f, 1, {.u = {2}}},
                                                    {6.4f, 1.4f, 0.25f, 1, {.u = {3}}}};
    const struct qn_rig_shaders shaders = {
        QN_RIG_VERTICES(triangle), .point_size_px = 1,
        .fragment = "ldcf r8 cf=1\n getsr r1 sr=back_facing slot=2\n wait wait=1,2\n mov r0, r10"};

    for (uint32_t run = 0; run < 4; run++) {
        const enum qn_hw_polygon_mode mode =
            run / 2 ? QN_HW_POLYGON_MODE_POINT : QN_HW_POLYGON_MODE_LINE;
        uint32_t backs[2], depths[2];
        for (unsigned is_filled = 2; is_filled-- > 0;) {
            qn_rig_begin(rig, (struct qn_canvas){.has_depth = true});
            struct qn_draw_state state = qn_rig_state(rig, &shaders);
            state.depth_stencil = QN_RIG_DEPTH_TEST;
            state.raster.polygon_mode = is_filled ? QN_HW_POLYGON_MODE_FILL : mode;
            state.raster.front_is_ccw = run % 2;
            state.raster.depth_bias = true;
            state.raster.bias_units = 100;
            qn_rig_draw(rig, &state,
                        (struct qn_draw){QN_HW_PRIMITIVE_TRIANGLES, 3, .instances = 1});
            qn_rig_render(rig);
            backs[is_filled] = qn_rig_pixel(rig, 1, 1)->u[1] != 0;
            depths[is_filled] = *(uint32_t *)qn_rig_element(&rig->depth, 0, 0, 1, 1);
        }
        qn_observe(rig, qn_hw_polygon_mode_name(mode), "flat value %u, %s facing, %s depth",
                   qn_rig_pixel(rig, 1, 1)->u[0], backs[0] == backs[1] ? "same" : "other",
                   depths[0] == depths[1] ? "same" : "other");
    }
}

/* The rows end a little before and after the centre of column 2. */
static void samples_at_the_centre(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){.samples = 4, .samples_at_centre = true});
    draw_row(rig, 0, 0, 2.45f);
    draw_row(rig, 1, 0, 2.55f);
    qn_rig_render(rig);
    qn_observe_picture(rig, "samples up to 2.45 and 2.55", 4, 2);
}

static void layer_of_a_triangle(struct qn_rig *rig)
{
    static const struct qn_rig_vertex triangle[] = {{0, 0, 0, 1, {.u = {1, 0, 0, 1}}},
                                                    {4, 0, 0, 1, {.u = {1, 0, 0, 2}}},
                                                    {0, 4, 0, 1, {.u = {1, 0, 0, 3}}}};
    for (unsigned first_provokes = 0; first_provokes < 2; first_provokes++) {
        uint32_t drawn[4];
        qn_rig_begin(rig, (struct qn_canvas){.layers = QN_ARRAY_SIZE(drawn)});
        struct qn_draw_state state = qn_rig_state(
            rig, &(struct qn_rig_shaders){QN_RIG_VERTICES(triangle), .writes_layer = true});
        state.raster.first_vertex_provokes = first_provokes;
        qn_rig_draw(rig, &state, (struct qn_draw){QN_HW_PRIMITIVE_TRIANGLES, 3, .instances = 1});
        qn_rig_render(rig);
        for (unsigned layer = 0; layer < QN_ARRAY_SIZE(drawn); layer++)
            drawn[layer] = *(uint32_t *)qn_rig_element(&rig->colour, 0, layer, 0, 0);
        qn_observe_words(
            rig, first_provokes ? "layers drawn, first vertex" : "layers drawn, last vertex",
            QN_AS_INTEGER, drawn, QN_ARRAY_SIZE(drawn));
    }
}

const struct qn_experiment qn_raster_experiments[] = {
    {"fill-rule", "shared-edges", shared_edges, NULL},
    {"fill-rule", "snapping", snapping, NULL},
    {"winding", "facing", facing, NULL},
    {"wide-lines-and-points", "wide-line", wide_line, NULL},
    {"wide-lines-and-points", "point-edges", point_edges, NULL},
    {"line-ends", "ends-in-diamonds", ends_in_diamonds, NULL},
    {"line-ends", "multisampled-line", multisampled_line, NULL},
    {"guard-band", "far-vertices", far_vertices, NULL},
    {"guard-band", "far-points", far_points, NULL},
    {"coefficient-planes", "plane-equations", plane_equations, NULL},
    {"centroid", "centroid", centroid, NULL},
    {"unfilled-triangles", "unfilled", unfilled, NULL},
    {"layer-in-low-half", "layer-of-a-triangle", layer_of_a_triangle, NULL},
    {"centred-samples", "samples-at-the-centre", samples_at_the_centre,
     "only the standard sample patterns have run"},
    {0},
};
