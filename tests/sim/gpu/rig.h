/* A simulated GPU with some memory, and jobs for it in words and bytes typed from the published
 * layouts. Nothing here comes from hw/ or from the driver's packers. */
#pragma once

#include "sim/gpu/gpu.h"
#include "support/test.h"

#define WIDTH 144
#define HEIGHT 136
#define MAX_VERTICES 8192
#define CLEAR 0x11111111u /* every word of the background */

#define CTX UINT64_C(0x1000000000)
#define USC UINT64_C(0x10000000000)

enum region {
    STREAM,
    RECORDS,
    ARENA,
    CODE,
    INDICES,
    TABLES,
    POSITIONS,
    VARYINGS,
    EXTRAS,
    SCISSORS,
    BIASES,
    COUNTERS,
    COLOUR,
    DEPTH,
    STENCIL,
    REGIONS,
};

/* The colour target has four 32-bit words. A vertex has four varyings. */
enum program {
    VS,           /* copies a position and the varyings */
    VS_EXTRA,     /* and one more output */
    VS_INSTANCED, /* takes the varyings from the instance */
    FS_FLAT,      /* writes the four flat varyings */
    FS_SMOOTH,    /* writes them with perspective */
    FS_LINEAR,    /* writes coefficients 1 to 4 as they are */
    FS_PLANE,     /* writes A, B and C of the first varying, which has perspective */
    FS_ADD,       /* word 0 += 1; word 1 = 2 * word 1 + flat varying 1 */
    FS_TALLY,     /* as FS_FLAT, and adds 1 to the counter TALLY */
    FS_COVERAGE,  /* as FS_FLAT, with the coverage control word in varying 3 */
    FS_DEPTH,     /* the same, with a depth in varying 2 */
    FS_EMPTY,
    BG_CLEAR,
    BG_LOAD,
    EOT,
    CS_TALLY, /* adds 1 to the counter of its global x */
    PROGRAMS,
};

#define TALLY 100

struct vertex {
    float x_px, y_px, depth, w; /* a w of 0 stands for 1 */
    union {
        uint32_t u[4];
        float f[4];
    };
    union {
        uint32_t extra;
        float extra_f;
    };
};

/* Words of the record group, which starts as the published example has it. */
enum {
    VARYING_COUNTS = 0x04 / 4,
    SHADER_BINDINGS = 0x44 / 4,
    SHADER_TABLE,
    SHADER_LAUNCH = 0x54 / 4,
    SHADER_GROUPS,
    OUTPUT_SELECT = 0x60 / 4,
    OUTPUT_SIZE = 0x6c / 4,
    CONTROL_A = 0x74 / 4,
    FRONT_A,
    FRONT_STENCIL,
    BACK_A,
    BACK_STENCIL,
    OCCLUSION_INDEX,
    CONTROL_B = 0x90 / 4,
    FRONT_B,
    BACK_B,
    WRITE_WORD,
    CULL_B = 0xa8 / 4,
    CULL_A = 0xb0 / 4,
    REGION_X = 0xc4 / 4,
    REGION_Y,
    VIEWPORT_CONTROL,
    VIEWPORT,
    ARRAY_INDICES = 0xf4 / 4,
    RECORD_WORDS = 0x100 / 4,
};

enum primitive {
    POINTS = 0,
    LINES = 1,
    LINE_STRIP = 3,
    LINE_LOOP = 5,
    TRIANGLES = 6,
    STRIP = 9,
    FAN = 11,
};

struct rig {
    struct qn_address_space space;
    struct qn_mapping regions[REGIONS];
    struct qn_gpu *gpu;
    struct qn_gpu_render_job job;
    struct qn_gpu_render_counts counts;
    struct qn_report report;

    /* The state of the next draw. */
    uint32_t vertex_state[7], records[RECORD_WORDS], coefficients[8];

    uint32_t launches[PROGRAMS]; /* offsets from USC */
    unsigned stream_words, draws, vertex_count, code_B;
};

/* The one rig, made afresh. `options` may be NULL. */
struct rig *rig_start(unsigned samples, const struct qn_gpu_options *options);
int rig_stop(void **state);
#define RIG_TEST(function) cmocka_unit_test_teardown(function, rig_stop)

static inline uint32_t *words_of(struct rig *rig, enum region region)
{
    return (uint32_t *)rig->regions[region].host;
}

static inline uint64_t *counters(struct rig *rig)
{
    return (uint64_t *)rig->regions[COUNTERS].host;
}

void rig_load_programs(struct rig *rig);

/* Sets the launches, and the state that goes with them. */
void use_programs(struct rig *rig, enum program vertex, enum program fragment);
void use_depth(struct rig *rig, bool unorm16, float clear);
void use_stencil(struct rig *rig, uint8_t clear);
void set_faces(struct rig *rig, uint32_t face_a);

#define EMIT(rig, ...)                                                                             \
    emit_words(rig, (const uint32_t[]){__VA_ARGS__},                                               \
               sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
void emit_words(struct rig *rig, const uint32_t *words, size_t count);
void emit_state(struct rig *rig, enum primitive primitive);

/* Returns the number of the first. */
unsigned add_vertices(struct rig *rig, const struct vertex *vertices, unsigned count);
void draw(struct rig *rig, enum primitive primitive, const struct vertex *vertices, unsigned count);
#define DRAW(rig, primitive, ...)                                                                  \
    draw(rig, primitive, (const struct vertex[]){__VA_ARGS__},                                     \
         sizeof((const struct vertex[]){__VA_ARGS__}) / sizeof(struct vertex))

/* Two triangles, from (x0, y0) to (x1, y1), with the depth and varyings of `like`. */
void draw_rectangle(struct rig *rig, float x0, float y0, float x1, float y1, struct vertex like);

/* Each ends the stream and runs the job. */
bool try_render(struct rig *rig);
void render(struct rig *rig);

void assert_report(const struct rig *rig, const char *rule, const char *text);

const uint32_t *colour_at(struct rig *rig, unsigned x, unsigned y, unsigned sample);
float depth_at(struct rig *rig, unsigned x, unsigned y);
uint16_t depth16_at(struct rig *rig, unsigned x, unsigned y);
uint8_t stencil_at(struct rig *rig, unsigned x, unsigned y);

/* Compares the top left corner with rows that end in '|': '.' is the background, and a digit is
 * the value of word 0. */
void assert_picture(struct rig *rig, const char *rows);

/* A seeded generator, from `low` up to `high`. */
float random_between(uint32_t *seed, float low, float high);
