/* An experiment's renders. They rest on as few assumptions as they can: each publication is awaited
 * alone, no register is released, and no draw has a first vertex. */
#include "tools/check/rig.h"

#define VARYING_WORDS 4
#define LONGEST_OUTPUT_TEXT 96

#define FRAGMENT_START                                                                             \
    "acq ctl=begin\n acq ctl=color\n mov r0, #0\n mov r1, #0\n mov r2, #0\n mov r3, #0\n"
#define FRAGMENT_END                                                                               \
    "tst r0, r23l word=0\n tst r1, r23l word=1\n tst r2, r23l word=2\n tst r3, r23l word=3\n"      \
    "rel ctl=color\n stop\n"

static struct qn_rig_image attachment(struct qn_rig *rig, enum qn_hw_channels channels,
                                      uint32_t size_px)
{
    return qn_rig_image(rig, (struct qn_image_shape){channels, size_px, size_px, rig->canvas.layers,
                                                     .samples = rig->canvas.samples});
}

static struct qn_format colour_format(const struct qn_canvas *canvas)
{
    return canvas->packed_format ? *canvas->packed_format : QN_RIG_FORMAT(32_32_32_32, UINT);
}

void qn_rig_begin(struct qn_rig *rig, struct qn_canvas canvas)
{
    canvas.size_px = canvas.size_px ? canvas.size_px : QN_CANVAS_PX;
    canvas.zls_size_px = QN_MAX(canvas.zls_size_px, canvas.size_px);
    canvas.samples = QN_MAX(canvas.samples, 1);
    canvas.layers = QN_MAX(canvas.layers, 1);
    rig->canvas = canvas;

    const bool is_16_bit = canvas.depth_format == QN_HW_DEPTH_FORMAT_UNORM16;
    rig->colour = attachment(rig, colour_format(&canvas).channels, canvas.size_px);
    if (canvas.has_depth)
        rig->depth =
            attachment(rig, is_16_bit ? QN_HW_CHANNELS_16 : QN_HW_CHANNELS_32, canvas.zls_size_px);
    if (canvas.has_stencil)
        rig->stencil = attachment(rig, QN_HW_CHANNELS_8, canvas.zls_size_px);

    qn_render_begin(rig->render, &rig->pools,
                    &(struct qn_render_target){
                        .width_px = canvas.size_px,
                        .height_px = canvas.size_px,
                        .layers = canvas.layers,
                        .tile = {canvas.samples, sizeof(union qn_rig_value)},
                        .has_depth = canvas.has_depth,
                        .has_stencil = canvas.has_stencil,
                        .depth_format = canvas.depth_format,
                    });
}

/* ---- Draws ---- */

static uint64_t upload_vertices(struct qn_rig *rig, const struct qn_rig_shaders *shaders)
{
    const float half = (float)rig->canvas.size_px / 2;
    const struct qn_span span =
        qn_pool_alloc(&rig->pools.general, shaders->vertex_count * sizeof(struct qn_rig_vertex),
                      sizeof(union qn_rig_value));
    qn_rig_need(rig, span.cpu);

    for (uint32_t i = 0; i < shaders->vertex_count; i++) {
        const struct qn_rig_vertex *v = &shaders->vertices[i];
        const float w = v->w ? v->w : 1;
        ((struct qn_rig_vertex *)span.cpu)[i] = (struct qn_rig_vertex){
            (v->x / half - 1) * w, (v->y / half - 1) * w, v->z * w, w, v->varyings};
    }
    return span.gpu;
}

static void write_outputs(char *text, const struct qn_rig_shaders *shaders)
{
    const unsigned given = QN_HW_POSITION_WORDS + VARYING_WORDS;
    unsigned word = 0;
    for (; word < given; word++)
        text += sprintf(text, "bitop p%u, r%u, r%u tt=or\n wait wait=1\n vary p%u out=%u\n", word,
                        word, word, word, word);
    for (; word < given + shaders->padding_words; word++)
        text += sprintf(text, "vary p4 out=%u\n", word);
    if (shaders->point_size_px)
        text += sprintf(text, "mov r8, #%u\n" QN_PUBLISH(8, r8) "wait wait=1\n vary p8 out=%u\n",
                        qn_float_bits(shaders->point_size_px), word++);
    if (shaders->writes_layer)
        sprintf(text, "vary p7 out=%u\n", word);
}

static struct qn_vertex_stage vertex_stage(struct qn_rig *rig, const struct qn_rig_shaders *shaders)
{
    char outputs[QN_MAX_VERTEX_OUTPUTS * LONGEST_OUTPUT_TEXT];
    write_outputs(outputs, shaders);
    rig->roots[QN_ROOT_INPUTS] = upload_vertices(rig, shaders);
    const struct qn_rig_program program =
        qn_rig_program(rig, QN_ISA_PROGRAM_VERTEX,
                       "getsr r20 sr=vertex_id\n getsr r21 sr=instance_id\n wait wait=1\n"
                       "iadd r8, r20, r20\n"
                       "ld r0, u4:u5, r8 fmt=i32x4 step=16 more slot=6\n"
                       "ld r4, u4:u5, r8 fmt=i32x4 step=16 offset=16 slot=6\n wait wait=6\n"
                       "%s\n %s stop\n",
                       shaders->vertex ? shaders->vertex : "", outputs);
    return (struct qn_vertex_stage){.launch_offset = program.launch_offset,
                                    .writes_point_size = shaders->point_size_px != 0,
                                    .writes_layer_viewport = shaders->writes_layer};
}

static struct qn_fragment_stage fragment_stage(struct qn_rig *rig,
                                               const struct qn_rig_shaders *shaders)
{
    const struct qn_rig_program program = qn_rig_program(
        rig, QN_ISA_PROGRAM_FRAGMENT,
        "getsr r20 sr=global_x\n getsr r21 sr=global_y\n getsr r22 sr=coverage\n wait wait=1\n"
        "%s\n" FRAGMENT_START "%s\n" FRAGMENT_END,
        rig->canvas.samples > 1 ? "bitop r23, r22, #15 tt=and" : "mov r23, #1",
        shaders->fragment ? shaders->fragment : "ldcf r8 cf=1\n wait wait=1\n mov r0, r10");
    const struct qn_isa_program_needs *needs = &program.needs;
    const uint8_t words = VARYING_WORDS + shaders->padding_words;
    return (struct qn_fragment_stage){
        .launch_offset = program.launch_offset,
        .inputs = {.smooth_words = shaders->interpolation == QN_RIG_SMOOTH ? words : 0,
                   .flat_words = shaders->interpolation == QN_RIG_FLAT ? words : 0,
                   .linear_words = shaders->interpolation == QN_RIG_LINEAR ? words : 0},
        .triggers_tests = needs->tests_samples,
        .writes_depth = needs->writes_depth,
        .needs_earlier_fragments = true,
        .needs_whole_quads = true,
    };
}

struct qn_draw_state qn_rig_state(struct qn_rig *rig, const struct qn_rig_shaders *shaders)
{
    const float half = (float)rig->canvas.size_px / 2;
    struct qn_draw_state state = {
        .vertex = vertex_stage(rig, shaders),
        .raster = {.line_width_px = 1},
        .viewport = {half, half, half, half, 0, 1},
    };
    state.fragment = fragment_stage(rig, shaders);
    return state;
}

void qn_rig_draw(struct qn_rig *rig, const struct qn_draw_state *state, struct qn_draw draw)
{
    qn_rig_need(rig, qn_render_draw(rig->render, state, &draw));
}

void qn_rig_draw_all(struct qn_rig *rig, enum qn_hw_primitive primitive,
                     const struct qn_rig_shaders *shaders)
{
    const struct qn_draw_state state = qn_rig_state(rig, shaders);
    qn_rig_draw(rig, &state, (struct qn_draw){primitive, shaders->vertex_count, .instances = 1});
}

struct qn_draw_state qn_rig_rectangle(struct qn_rig *rig, struct qn_rectangle area, float depth,
                                      uint32_t value, struct qn_rig_shaders shaders)
{
    struct qn_rig_vertex corners[4];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(corners); i++) {
        corners[i] = (struct qn_rig_vertex){(float)(i % 2 ? area.max_x : area.min_x),
                                            (float)(i / 2 ? area.max_y : area.min_y), depth,
                                            .varyings.u = {value}};
    }
    shaders.vertices = corners;
    shaders.vertex_count = QN_ARRAY_SIZE(corners);
    return qn_rig_state(rig, &shaders);
}

void qn_rig_draw_ballast(struct qn_rig *rig, uint32_t triangles)
{
    const float end = (float)rig->canvas.size_px;
    const struct qn_rig_vertex corner[] = {
        {.x = end, .y = end}, {.x = end - 1.5f, .y = end}, {.x = end, .y = end - 1.5f}};
    const struct qn_draw_state state = qn_rig_state(
        rig, &(struct qn_rig_shaders){QN_RIG_VERTICES(corner),
                                      .padding_words = QN_HW_MAX_VARYING_WORDS - VARYING_WORDS});
    qn_rig_draw(rig, &state,
                (struct qn_draw){QN_HW_PRIMITIVE_TRIANGLES, 3, .instances = triangles});
}

/* ---- The ends of a render ---- */

static uint32_t background(struct qn_rig *rig, bool is_partial)
{
    return qn_rig_program(rig, QN_ISA_PROGRAM_FRAGMENT,
                          FRAGMENT_START "mov r1, #%u\n mov r23, #%u\n" FRAGMENT_END, is_partial,
                          (1u << rig->canvas.samples) - 1)
        .launch_offset;
}

static uint32_t end_of_tile(struct qn_rig *rig)
{
    const struct qn_canvas *canvas = &rig->canvas;
    const struct qn_hw_samples_info *tile = qn_hw_samples_info(canvas->samples);
    const struct qn_image_view view = qn_rig_view(&rig->colour, colour_format(canvas));
    rig->roots[QN_ROOT_TEXTURES] = qn_rig_table(rig, qn_export_descriptor(&view));
    return qn_rig_program(
               rig, QN_ISA_PROGRAM_END_OF_TILE,
               "acq ctl=export\n %s\n getsr r0 sr=group_x\n getsr r1 sr=group_y\n wait wait=1\n"
               "imad r0, r0, #%u, #0\n imad r1, r1, #%u, #0\n mov r3, #0\n %s\n"
               "bitop p0, r0, r0 tt=or\n bitop p1, r1, r1 tt=or\n"
               "bitop p2, r2, r2 tt=or\n bitop p3, r3, r3 tt=or\n"
               "blkst p0, #0 mode=%s fmt=%s slot=1 wait=1\n rel ctl=export wait=1\n stop\n",
               canvas->end_of_tile ? canvas->end_of_tile : "", tile->utile_width_px,
               tile->utile_height_px,
               canvas->layers > 1 ? "getsr r2 sr=layer\n wait wait=1" : "mov r2, #0",
               canvas->samples > 1  ? "ms"
               : canvas->layers > 1 ? "2d_array"
                                    : "2d",
               canvas->packed_format ? "packed" : "bits32")
        .launch_offset;
}

struct drm_asahi_cmd_render qn_rig_end(struct qn_rig *rig)
{
    const struct qn_canvas *canvas = &rig->canvas;
    struct qn_render_actions actions = {
        .process_empty_tiles = true,
        .depth = {canvas->has_depth ? rig->depth.bo->address : 0, .store = !canvas->discards_zls},
        .stencil = {canvas->has_stencil ? rig->stencil.bo->address : 0,
                    .store = !canvas->discards_zls},
        .zls_width_px = canvas->zls_size_px,
        .zls_height_px = canvas->zls_size_px,
        .clear_depth = 1,
        .samples_at_centre = canvas->samples_at_centre,
        .occlusion_address = rig->roots[QN_ROOT_SCRATCH],
    };
    actions.background = background(rig, false);
    actions.partial_background = background(rig, true);
    actions.end_of_tile = actions.partial_end_of_tile = end_of_tile(rig);

    struct drm_asahi_cmd_render command;
    qn_rig_need(rig, qn_render_finish(rig->render, &actions, &command));
    return command;
}

void qn_rig_render(struct qn_rig *rig)
{
    const struct drm_asahi_cmd_render command = qn_rig_end(rig);
    qn_rig_run(rig, (struct qn_command){.render = &command});
}

const union qn_rig_value *qn_rig_pixel(const struct qn_rig *rig, uint32_t x, uint32_t y)
{
    return qn_rig_element(&rig->colour, 0, 0, x, y);
}
