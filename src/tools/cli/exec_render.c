/* Encodes the render in which a case's vertex or fragment program runs. Its targets follow one
 * another in the tile, each from a new word, with the channels in the order R, G, B, A. */
#include <stdlib.h>

#include "driver/commands/emit.h"
#include "driver/commands/render.h"
#include "tools/cli/exec_job.h"

#define SAMPLE_SHIFT 12 /* in the third parameter of a multisampled fetch */

static uint32_t tile_words(const struct qn_case_image *target)
{
    return QN_DIV_ROUND_UP(qn_case_sample_B(target), sizeof(uint32_t));
}

/* ---- Tile programs ---- */

/* Packs the channels in r4..r7 into the target's words, and stores those to the sample in r3. */
static void write_sample_store(FILE *out, const struct qn_case_image *target, uint32_t first_word)
{
    const struct qn_hw_channels_info *info = qn_hw_channels_info(target->format.channels);
    for (uint32_t word = 0, c = 0; word < tile_words(target); word++) {
        fputs("mov r8, #0\n", out);
        for (uint32_t bit = 0; bit < 32 && c < info->count; bit += info->bits[c++])
            fprintf(out, "bfi r9, r%u, #%u, #0\n bitop r8, r8, r9 tt=or\n", 4 + c, bit);
        fprintf(out, "tst r8, r3l word=%u\n", first_word + word);
    }
}

/* Loads every target, as integers so that no bit changes. A tile may reach beyond the image. */
static void write_background(FILE *out, const struct qn_case_draw *draw)
{
    fprintf(
        out,
        "getsr r0 sr=global_x\n getsr r1 sr=global_y\n wait wait=1\n"
        "mov r2, #%u\n minmax r0, r0, r2 cc=ult int\n mov r2, #%u\n minmax r1, r1, r2 cc=ult int\n"
        "acq ctl=begin\n acq ctl=color\n mov r10, #0\n",
        draw->width_px - 1, draw->height_px - 1);

    for (uint32_t i = 0, word = 0; i < draw->target_count;
         word += tile_words(&draw->targets[i++])) {
        for (uint32_t sample = 0; sample < draw->samples; sample++) {
            fprintf(out,
                    "mov r2, #%u\n mov r3, #%u\n"
                    "bitop p0, r0, r0 tt=or\n bitop p1, r1, r1 tt=or\n"
                    "bitop p2, r2, r2 tt=or\n bitop p3, r10, r10 tt=or\n"
                    "tex r4, p0, #%u, #0 mode=%s sel=rgba slot=2\n wait wait=2\n",
                    sample << SAMPLE_SHIFT, 1u << sample, i,
                    draw->samples > 1 ? "2d_ms_fetch" : "2d_fetch");
            write_sample_store(out, &draw->targets[i], word);
        }
    }
    fputs("rel ctl=color\n stop\n", out);
}

static enum qn_blkst_format export_format(const struct qn_format *format)
{
    const uint32_t bits = qn_hw_channels_info(format->channels)->bits[0];
    if (bits > 8)
        return bits == 16 ? QN_BLKST_FORMAT_BITS16 : QN_BLKST_FORMAT_BITS32;
    return format->number <= QN_HW_NUMBER_SNORM ? QN_BLKST_FORMAT_PACKED : QN_BLKST_FORMAT_INT8;
}

static void write_end_of_tile(FILE *out, const struct qn_case_draw *draw)
{
    const struct qn_hw_samples_info *tile = qn_hw_samples_info(draw->samples);
    const bool multisampled = draw->samples > 1;
    fprintf(out,
            "acq ctl=export\n getsr r0 sr=group_x\n getsr r1 sr=group_y\n wait wait=1\n"
            "imad r0, r0, #%u, #0\n imad r1, r1, #%u, #0\n mov r2, #0\n mov r3, #0\n",
            tile->utile_width_px, tile->utile_height_px);

    for (uint32_t i = 0, word = 0; i < draw->target_count;
         word += tile_words(&draw->targets[i++])) {
        fprintf(out, "mov r%u, #%zu\n", multisampled ? 3 : 2, word * sizeof(uint32_t) << 16);
        for (unsigned at = 0; at < 4; at++)
            fprintf(out, "bitop p%u, r%u, r%u tt=or\n", at, at, at);
        fprintf(out, "blkst p0, #%u mode=%s fmt=%u slot=1 wait=1\n rel ctl=export wait=1\n", i,
                multisampled ? "ms" : "2d", export_format(&draw->targets[i].format));
    }
    fputs("stop\n", out);
}

static uint32_t launch_tile_program(struct qn_case_job *job, const struct qn_case_draw *draw,
                                    enum qn_isa_program_kind kind,
                                    const struct qn_descriptor images[QN_CASE_TARGETS])
{
    const struct qn_descriptor sampler = qn_fetch_sampler_descriptor();
    const uint64_t image_table = qn_case_job_table(job, images, QN_CASE_TARGETS);
    const uint64_t sampler_table = qn_case_job_table(job, &sampler, 1);
    struct qn_case_program program = {0};
    char *text = NULL;
    size_t length;
    FILE *out = image_table && sampler_table ? open_memstream(&text, &length) : NULL;
    if (!out)
        return 0;
    (kind == QN_ISA_PROGRAM_FRAGMENT ? write_background : write_end_of_tile)(out, draw);
    fclose(out);

    qn_case_set_address(&program, QN_CASE_TEXTURE_SLOT, image_table);
    qn_case_set_address(&program, QN_CASE_SAMPLER_SLOT, sampler_table);
    const uint32_t offset =
        qn_case_assemble(&program, kind, text) ? qn_case_job_launch(job, &program) : 0;
    qn_case_program_finish(&program);
    return offset;
}

static bool make_actions(struct qn_case_job *job, struct qn_case_draw *draw,
                         struct qn_render_actions *actions)
{
    struct qn_descriptor exports[QN_CASE_TARGETS] = {0}, textures[QN_CASE_TARGETS] = {0};
    for (uint32_t i = 0; i < draw->target_count; i++) {
        struct qn_image_view view = qn_case_job_image(job, &draw->targets[i]);
        if (!view.address)
            return false;
        exports[i] = qn_export_descriptor(&view);
        view.format.number = QN_HW_NUMBER_UINT;
        textures[i] = qn_texture_descriptor(&view);
    }
    *actions = (struct qn_render_actions){.process_empty_tiles = true};
    if (draw->depth.data.words) {
        actions->clear_depth = qn_bits_float(draw->depth.data.words[0]);
        actions->depth.store = true;
        actions->depth.address = qn_case_job_image(job, &draw->depth).address;
        if (!actions->depth.address)
            return false;
    }

    actions->background = launch_tile_program(job, draw, QN_ISA_PROGRAM_FRAGMENT, textures);
    actions->end_of_tile = launch_tile_program(job, draw, QN_ISA_PROGRAM_END_OF_TILE, exports);
    actions->partial_background = actions->background;
    actions->partial_end_of_tile = actions->end_of_tile;
    return actions->background && actions->end_of_tile;
}

/* ---- The draw ---- */

static uint32_t upload_coefficients(struct qn_case_job *job, const struct qn_case_draw *draw)
{
    uint32_t words[QN_HW_COEFFICIENT_HEADER_WORDS + QN_CASE_COEFFICIENTS];
    qn_hw_coefficient_header_pack(
        words, &(struct qn_hw_coefficient_header){draw->register_count, draw->register_count});
    for (uint32_t i = 0; i < draw->binding_count; i++)
        qn_hw_coefficient_binding_pack(&words[QN_HW_COEFFICIENT_HEADER_WORDS + i],
                                       &draw->bindings[i]);

    const struct qn_span span =
        qn_pool_upload(&job->pools.usc, words,
                       (QN_HW_COEFFICIENT_HEADER_WORDS + draw->binding_count) * sizeof(*words),
                       QN_HW_COEFFICIENTS_ALIGN_B);
    return span.cpu ? qn_usc_offset(span.gpu) : 0;
}

/* As in Metal, y = 1 is the top row and the first vertex gives the flat varyings. */
static bool make_state(struct qn_case_job *job, struct qn_case *test, struct qn_draw_state *state)
{
    struct qn_case_draw *draw = &test->draw;
    const bool is_vertex = test->program.kind == QN_ISA_PROGRAM_VERTEX;
    struct qn_case_program *vertex = is_vertex ? &test->program : &draw->partner;
    struct qn_case_program *fragment = is_vertex ? &draw->partner : &test->program;
    const struct qn_isa_program_needs needs = qn_case_needs(fragment);
    const float x = (float)draw->width_px / 2, y = (float)draw->height_px / 2;

    *state = (struct qn_draw_state){
        .vertex.writes_point_size = draw->primitive == QN_HW_PRIMITIVE_POINTS,
        .fragment = {.inputs = {(uint8_t)draw->smooth_words, (uint8_t)draw->flat_words,
                                (uint8_t)draw->linear_words, draw->reads_primitive_id,
                                draw->reads_depth},
                     .own_coefficients = {upload_coefficients(job, draw), draw->binding_count},
                     .triggers_tests = needs.tests_samples,
                     .writes_depth = needs.writes_depth,
                     .needs_earlier_fragments = true,
                     .needs_whole_quads = true},
        .raster = {.first_vertex_provokes = true, .line_width_px = 1},
        .depth_stencil = {true, true, draw->depth_function},
        .viewport = {x, x, y, -y, 0, 1},
    };
    state->vertex.launch_offset = qn_case_job_launch(job, vertex);
    state->fragment.launch_offset = qn_case_job_launch(job, fragment);
    return state->fragment.own_coefficients.offset && state->vertex.launch_offset &&
           state->fragment.launch_offset;
}

bool qn_case_encode_render(struct qn_case_job *job, struct qn_case *test,
                           struct drm_asahi_cmd_render *command)
{
    struct qn_case_draw *draw = &test->draw;
    job->tile.samples = draw->samples;
    for (uint32_t i = 0; i < draw->target_count; i++)
        job->tile.sample_size_B += tile_words(&draw->targets[i]) * sizeof(uint32_t);

    struct qn_render *render = qn_render_create();
    if (!render)
        return false;
    qn_render_begin(render, &job->pools,
                    &(struct qn_render_target){.width_px = draw->width_px,
                                               .height_px = draw->height_px,
                                               .layers = 1,
                                               .tile = job->tile,
                                               .has_depth = draw->depth.data.words != NULL});
    const struct qn_draw vertices = {.primitive = draw->primitive,
                                     .count = draw->vertices,
                                     .instances = draw->instances,
                                     .first_vertex = (int32_t)draw->first_vertex};
    struct qn_draw_state state;
    struct qn_render_actions actions;
    const bool encoded =
        make_state(job, test, &state) && qn_render_draw(render, &state, &vertices) &&
        make_actions(job, draw, &actions) && qn_render_finish(render, &actions, command);
    qn_render_destroy(render);
    return encoded;
}
