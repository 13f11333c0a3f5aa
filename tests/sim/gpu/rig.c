/* The rig's memory, its control streams and records, and the way back from tiled images. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

#define GENERAL UINT64_C(0x2000000000)
#define PAGE_B 0x4000
#define TABLE_OFFSET 0x20000 /* of the coefficient tables, in the code region */

static struct rig the_rig;

static const struct {
    uint64_t start;
    unsigned pages;
} layout[REGIONS] = {
    [STREAM] = {CTX + 0x8000000, 16},
    [RECORDS] = {CTX + 0x9000000, 32},
    [ARENA] = {USC, 1},
    [CODE] = {USC + 0x800000, 16},
    [INDICES] = {USC + 0xa00000, 2},
    [TABLES] = {GENERAL + 0x100000, 1},
    [POSITIONS] = {GENERAL + 0x200000, 8},
    [VARYINGS] = {GENERAL + 0x300000, 8},
    [EXTRAS] = {GENERAL + 0x400000, 2},
    [SCISSORS] = {GENERAL + 0x500000, 1},
    [BIASES] = {GENERAL + 0x600000, 1},
    [COUNTERS] = {GENERAL + 0x700000, 1},
    [COLOUR] = {GENERAL + 0x800000, 81},
    [DEPTH] = {GENERAL + 0xa00000, 25},
    [STENCIL] = {GENERAL + 0xb00000, 9},
};

/* The published example, for 144 x 136 pixels. */
static const uint32_t example_vertex_state[] = {0x4000002e, 0, 0x01000000, 0, 0x808, 2, 0};
static const uint32_t example_records[RECORD_WORDS] = {
    [0x00 / 4] = 0x10040000,
    0x00000004,
    0x00000000,
    0x00000000,
    0x00000000,
    [0x40 / 4] = 0x00800000,
    0x00020100,
    0x00000000,
    0x00000000,
    0x01000000,
    0x00000000,
    0x00000001,
    [0x5c / 4] = 0x0c0a0000,
    0x00010000,
    0x00000000,
    0x00000000,
    0x00000008,
    [0x70 / 4] = 0x010000b4,
    0x00010200,
    0x07200f00,
    0x0e00ffff,
    0x07200f00,
    0x0e00ffff,
    0x00000000,
    [0x8c / 4] = 0x02000048,
    0x00000200,
    0x07e00000,
    0x07e00000,
    0x0001ffff,
    [0xa0 / 4] = 0x00410000,
    0x00000000,
    0x00000080,
    [0xac / 4] = 0x00200000,
    0x00010580,
    [0xc0 / 4] = 0x00000c00,
    0x80000004,
    0x00000004,
    0x00000000,
    0x42800000,
    0x42800000,
    0x42800000,
    0x42800000,
    0x00000000,
    0x3f800000,
    [0xf0 / 4] = 0x00000100,
    0x00000000,
};
#define VIEWPORT_SCALE 64.0f /* and its translation */

static bool find(const struct qn_address_space *space, uint64_t address, struct qn_mapping *out)
{
    const struct rig *rig = (const struct rig *)space;
    for (unsigned i = 0; i < REGIONS; i++) {
        if (qn_mapping_holds(&rig->regions[i], address, 1)) {
            *out = rig->regions[i];
            return true;
        }
    }
    return false;
}

static void set_registers(struct rig *rig, unsigned samples)
{
    rig->job = (struct qn_gpu_render_job){
        .vdm_stream = layout[STREAM].start,
        .scissor_base = layout[SCISSORS].start,
        .depth_bias_base = layout[BIASES].start,
        .occlusion_base = layout[COUNTERS].start,
        .width_px = WIDTH,
        .height_px = HEIGHT,
        .layers = 1,
        .utile_width_px = 32,
        .utile_height_px = samples == 4 ? 16 : 32,
        .samples = samples,
        .sample_size_B = 16,
        .sample_positions = samples == 1   ? 0x88
                            : samples == 2 ? 0x44cc
                                           : 0xeaa26e26,
        .ppp_ctrl = 0x202,
        .merge_upper_x = qn_float_bits(1.732051f / WIDTH),
        .merge_upper_y = qn_float_bits(1.732051f / HEIGHT),
        .clear_values = 0x300,
        .process_empty_tiles = true,
        .vertex_buffer.capacity_B = 1 << 28,
    };
}

struct rig *rig_start(unsigned samples, const struct qn_gpu_options *options)
{
    struct rig *rig = &the_rig;
    rig_stop(NULL);
    rig->space.find = find;
    for (unsigned i = 0; i < REGIONS; i++) {
        const uint64_t size_B = (uint64_t)layout[i].pages * PAGE_B;
        rig->regions[i] = (struct qn_mapping){layout[i].start, layout[i].start + size_B,
                                              calloc(1, size_B), i >= COUNTERS};
    }
    rig->gpu = qn_gpu_create(options);
    assert_non_null(rig->gpu);

    set_registers(rig, samples);
    rig_load_programs(rig);
    rig->job.bg = rig->launches[BG_CLEAR];
    rig->job.partial_bg = rig->launches[BG_LOAD];
    rig->job.eot = rig->job.partial_eot = rig->launches[EOT];

    memcpy(words_of(rig, SCISSORS), (uint32_t[]){WIDTH, HEIGHT, 0, 0x3f800000}, 16);
    memcpy(rig->vertex_state, example_vertex_state, sizeof(rig->vertex_state));
    memcpy(rig->records, example_records, sizeof(rig->records));
    use_programs(rig, VS, FS_FLAT);
    EMIT(rig, 0x20000013);
    return rig;
}

int rig_stop(void **state)
{
    (void)state;
    qn_gpu_destroy(the_rig.gpu);
    for (unsigned i = 0; i < REGIONS; i++)
        free(the_rig.regions[i].host);
    memset(&the_rig, 0, sizeof(the_rig));
    return 0;
}

void use_programs(struct rig *rig, enum program vertex, enum program fragment)
{
    const uint32_t outputs = vertex == VS_EXTRA ? 9 : 8;
    const bool punches = fragment == FS_COVERAGE || fragment == FS_DEPTH;
    const uint32_t pass_type = punches ? 3 : fragment == FS_ADD || rig->job.samples > 1;
    const bool has_perspective = fragment == FS_SMOOTH || fragment == FS_PLANE;
    const uint32_t model = has_perspective ? 7 : fragment == FS_LINEAR ? 3 : 2;

    rig->vertex_state[3] = rig->launches[vertex] >> 6;
    rig->vertex_state[4] = outputs | outputs << 8;
    rig->records[OUTPUT_SIZE] = outputs;
    rig->records[OUTPUT_SELECT] = vertex == VS_EXTRA ? 0x00050000 : 0x00010000; /* a point size */
    rig->records[SHADER_LAUNCH] = rig->launches[fragment] >> 6;
    rig->records[VARYING_COUNTS] = model == 7 ? 4 : model == 3 ? 4 << 16 : 4 << 8;
    rig->records[CONTROL_B] = (rig->records[CONTROL_B] & 0x1fffffff) | 1 << 26 | pass_type << 29;
    rig->records[FRONT_B] = rig->records[BACK_B] = fragment == FS_DEPTH ? 0x07200000 : 0x07e00000;
    memcpy(rig->coefficients, (uint32_t[]){0x00000505, 0x0000000c, 0x00010103 | model << 2}, 12);
}

void use_depth(struct rig *rig, bool unorm16, float clear)
{
    rig->job.depth.base = layout[DEPTH].start;
    rig->job.zls_pixels = (WIDTH - 1) | (HEIGHT - 1) << 15;
    rig->job.zls_ctrl |= 1 << 19 | (unorm16 ? 2 << 25 : 0);
    rig->job.depth_bias_is_int = unorm16;
    rig->job.clear_depth = unorm16 ? (uint32_t)(clear * 65535) : qn_float_bits(clear);
}

void use_stencil(struct rig *rig, uint8_t clear)
{
    rig->job.stencil.base = layout[STENCIL].start;
    rig->job.zls_pixels = (WIDTH - 1) | (HEIGHT - 1) << 15;
    rig->job.zls_ctrl |= 1 << 18;
    rig->job.clear_values = 0x300 | clear;
    rig->records[CONTROL_A] |= 3 << 18;
}

void set_faces(struct rig *rig, uint32_t face_a)
{
    rig->records[FRONT_A] = rig->records[BACK_A] = face_a;
}

void emit_words(struct rig *rig, const uint32_t *words, size_t count)
{
    memcpy(words_of(rig, STREAM) + rig->stream_words, words, count * sizeof(*words));
    rig->stream_words += count;
}

/* Adds the object type, unless the test has set one. */
void emit_state(struct rig *rig, enum primitive primitive)
{
    const uint32_t object = primitive == POINTS ? 4u << 28 : primitive < TRIANGLES ? 1u << 28 : 0;
    const uint32_t at = 0x9000000 + rig->draws * 0x100, table = TABLE_OFFSET + rig->draws * 0x40;
    uint32_t *records = words_of(rig, RECORDS) + (size_t)rig->draws++ * RECORD_WORDS;

    memcpy(rig->regions[CODE].host + table, rig->coefficients, sizeof(rig->coefficients));
    memcpy(records, rig->records, sizeof(rig->records));
    records[SHADER_TABLE] += 0x800000 + table;
    records[FRONT_B] |= records[FRONT_B] >> 28 ? 0 : object;
    records[BACK_B] |= records[BACK_B] >> 28 ? 0 : object;

    emit_words(rig, rig->vertex_state, 7);
    EMIT(rig, 0x500, at, 0x700, at + 0x40, 0x500, at + 0x5c, 0x700, at + 0x70, 0x500, at + 0x8c,
         0xa00, at + 0xc0, 0x300, at + 0xa0, 0x200, at + 0xac, 0x200, at + 0xf0);
}

unsigned add_vertices(struct rig *rig, const struct vertex *vertices, unsigned count)
{
    assert_true(rig->vertex_count + count <= MAX_VERTICES);
    for (const struct vertex *v = vertices; v < vertices + count; v++) {
        const size_t at = rig->vertex_count++;
        const float w = v->w ? v->w : 1;
        const float position[] = {(v->x_px / VIEWPORT_SCALE - 1) * w,
                                  (v->y_px / VIEWPORT_SCALE - 1) * w, v->depth * w, w};
        memcpy(words_of(rig, POSITIONS) + 4 * at, position, sizeof(position));
        memcpy(words_of(rig, VARYINGS) + 4 * at, v->u, sizeof(v->u));
        words_of(rig, EXTRAS)[at] = v->extra;
    }
    return rig->vertex_count - count;
}

void draw(struct rig *rig, enum primitive primitive, const struct vertex *vertices, unsigned count)
{
    emit_state(rig, primitive);
    EMIT(rig, 0x61c40000 | primitive << 8, count, 1, add_vertices(rig, vertices, count));
}

void draw_rectangle(struct rig *rig, float x0, float y0, float x1, float y1, struct vertex like)
{
    struct vertex corners[4];
    for (unsigned i = 0; i < 4; i++) {
        corners[i] = like;
        corners[i].x_px = i & 1 ? x1 : x0;
        corners[i].y_px = i & 2 ? y1 : y0;
    }
    draw(rig, STRIP, corners, 4);
}

bool try_render(struct rig *rig)
{
    words_of(rig, STREAM)[rig->stream_words] = 0xc0000000;
    rig->report = (struct qn_report){0};
    return qn_gpu_render(rig->gpu, &rig->space, &rig->job, &rig->counts, &rig->report);
}

void render(struct rig *rig)
{
    if (!try_render(rig))
        fail_msg("%s: %s", rig->report.rule, rig->report.message);
}

void assert_report(const struct rig *rig, const char *rule, const char *text)
{
    const struct qn_report *report = &rig->report;
    if (!report->rule || strcmp(report->rule, rule) != 0 || !strstr(report->message, text))
        fail_msg("expected %s with \"%s\", but got %s: %s", rule, text,
                 report->rule ? report->rule : "no report", report->message);
}

/* A page holds one tile, which is square or twice as wide as high. */
static const void *element_at(struct rig *rig, enum region region, unsigned sample_B, unsigned x,
                              unsigned y)
{
    const size_t size_B = (size_t)sample_B * rig->job.samples;
    const unsigned bits = 14 - __builtin_ctz(size_B);
    const unsigned width = 1 << (bits + 1) / 2, height = 1 << bits / 2;
    const size_t page = y / height * QN_DIV_ROUND_UP(WIDTH, width) + x / width;
    size_t inner = 0;
    for (unsigned i = 0; i < 7; i++)
        inner |= (x % width >> i & 1) << 2 * i | (y % height >> i & 1) << (2 * i + 1);
    return rig->regions[region].host + page * PAGE_B + inner * size_B;
}

const uint32_t *colour_at(struct rig *rig, unsigned x, unsigned y, unsigned sample)
{
    return (const uint32_t *)element_at(rig, COLOUR, 16, x, y) + (size_t)4 * sample;
}

float depth_at(struct rig *rig, unsigned x, unsigned y)
{
    return *(const float *)element_at(rig, DEPTH, 4, x, y);
}

uint16_t depth16_at(struct rig *rig, unsigned x, unsigned y)
{
    return *(const uint16_t *)element_at(rig, DEPTH, 2, x, y);
}

uint8_t stencil_at(struct rig *rig, unsigned x, unsigned y)
{
    return *(const uint8_t *)element_at(rig, STENCIL, 1, x, y);
}

void assert_picture(struct rig *rig, const char *rows)
{
    char *found = test_calloc(1, strlen(rows) + 1);
    for (unsigned i = 0, x = 0, y = 0; rows[i]; i++) {
        const uint32_t word = colour_at(rig, x, y, 0)[0];
        found[i] = "0123456789?.|"[rows[i] == '|' ? 12 : word == CLEAR ? 11 : QN_MIN(word, 10)];
        y += rows[i] == '|';
        x = rows[i] == '|' ? 0 : x + 1;
    }
    assert_string_equal(found, rows);
    test_free(found);
}

float random_between(uint32_t *seed, float low, float high)
{
    *seed = *seed * 1664525 + 1013904223;
    return low + (high - low) * (float)(*seed >> 8) / (1 << 24);
}
