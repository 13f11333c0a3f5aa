/* Reads the cases of `quince exec`: a program, its inputs and its expected outputs, as a
 * JSON object. docs/exec.md describes the format. */
#pragma once

#include <jansson.h>

#include "base/macros.h"
#include "driver/commands/descriptors.h"
#include "hw/packets.h"
#include "hw/platform.h"
#include "isa/check.h"

#define QN_CASE_MAX_FILE_B (256u << 20)
#define QN_CASE_MAX_CODE_B (4u << 20)
#define QN_CASE_MAX_WORDS (1u << 22)   /* of one buffer or image */
#define QN_CASE_MAX_THREADS (1u << 24) /* of the whole grid */
#define QN_CASE_SLOTS QN_HW_MAX_ROOTS
#define QN_CASE_MAX_SAMPLES 4
#define QN_CASE_TARGETS 8
#define QN_CASE_COEFFICIENTS 128

/* With textures, these slots address their table and that of the samplers. */
enum {
    QN_CASE_TEXTURE_SLOT,
    QN_CASE_SAMPLER_SLOT,
};

struct qn_case_code {
    uint8_t *bytes;
    size_t size_B;
};

struct qn_case_words {
    uint32_t *words; /* NULL for a slot without a buffer */
    uint32_t count;
};

/* `data` has each level in turn, and in that each layer, row, pixel and sample, with no gaps. */
struct qn_case_image {
    struct qn_case_words data;
    struct qn_layout layout;
    struct qn_format format;
    enum qn_hw_dimension dimension;
    uint32_t levels;
    bool written; /* a texture that imgw writes */
};

/* One program, with all that its launch gives it. */
struct qn_case_program {
    enum qn_isa_program_kind kind;
    struct qn_case_code body, preamble;
    uint32_t shared_B, frame_B, publication_words;

    struct qn_case_words buffers[QN_CASE_SLOTS];
    /* The words of the argument window, but for the addresses of buffers and tables. */
    uint32_t uniforms[QN_HW_ARGUMENT_WORDS];
    bool has_uniform[QN_HW_ARGUMENT_WORDS];

    struct qn_case_image *textures;
    uint32_t texture_count;
    struct qn_descriptor samplers[QN_HW_MAX_SAMPLERS];
};

/* What a vertex or fragment program runs in. */
struct qn_case_draw {
    struct qn_case_program partner; /* of the other of the two stages */
    uint32_t width_px, height_px, samples;
    struct qn_case_image targets[QN_CASE_TARGETS], depth;
    uint32_t target_count;
    enum qn_hw_compare depth_function;

    enum qn_hw_primitive primitive;
    uint32_t vertices, instances, first_vertex;

    uint32_t smooth_words, flat_words, linear_words;
    bool reads_depth, reads_primitive_id;
    struct qn_hw_coefficient_binding bindings[QN_CASE_COEFFICIENTS];
    uint32_t binding_count, register_count;
};

/* The memory that a case can expect words in. */
enum qn_case_place {
    QN_CASE_IN_SLOT,
    QN_CASE_IN_TEXTURE,
    QN_CASE_IN_TARGET,
    QN_CASE_IN_DEPTH,
    QN_CASE_PLACES,
};

/* The key of each, in a case and in a result. */
extern const char *const qn_case_place_names[QN_CASE_PLACES];

struct qn_case_expectation {
    enum qn_case_place place;
    uint32_t index, offset;
    struct qn_case_words values;
    uint32_t ulp;     /* allowed distance between finite floats other than zero */
    double tolerance; /* allowed difference between floats */
};

struct qn_case {
    char *name; /* NULL if it has none */
    unsigned line;
    bool strict;
    char *hazard;      /* the one rule that it may break, or NULL */
    char *unknown_key; /* the first key that has no meaning, or NULL */

    struct qn_case_program program;
    uint32_t threads[3], group_size[3]; /* of a compute program */
    struct qn_case_draw draw;           /* of any other */

    struct qn_case_expectation *expectations;
    size_t expectation_count;
};

/* NULL if the case has no such memory. */
const struct qn_case_words *qn_case_memory(const struct qn_case *test, enum qn_case_place place,
                                           uint32_t index);

/* All zeros for code that does not decode, which the simulator will report. */
struct qn_isa_program_needs qn_case_needs(const struct qn_case_program *program);

/* Assembles a program of our own, and frees the text. False if that is NULL or memory ran out. */
bool qn_case_assemble(struct qn_case_program *program, enum qn_isa_program_kind kind, char *text);
void qn_case_program_finish(struct qn_case_program *program);

/* The bytes of one sample. */
static inline uint32_t qn_case_sample_B(const struct qn_case_image *image)
{
    return image->layout.element_B / image->layout.shape.samples;
}

/* The rectangle of a level in one of its layers, and the number of those. */
struct qn_image_region qn_case_level(const struct qn_case_image *image, uint32_t level,
                                     uint32_t *layers);

struct qn_case_error {
    unsigned line;
    unsigned column; /* 0 if the fault is in the case's meaning, not its syntax */
    char message[320];
};

/* Returns false, and leaves nothing to free, if the value is not a valid case. */
bool qn_case_from_json(struct qn_case *test, json_t *value, struct qn_case_error *error);
void qn_case_finish(struct qn_case *test);

/* A place in a file of cases. Start with the whole text, which ends in a NUL, and line 1. */
struct qn_case_reader {
    const char *next, *end;
    unsigned line;
};

enum qn_case_status {
    QN_CASE_READ,
    QN_CASE_INVALID, /* reading can go on, with the next case */
    QN_CASE_END,
};

enum qn_case_status qn_case_read(struct qn_case_reader *reader, struct qn_case *test,
                                 struct qn_case_error *error);
