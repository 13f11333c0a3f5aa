/* Reads the cases of `quince exec`: a compute program, its inputs and its expected outputs, as a
 * JSON object. docs/exec.md describes the format. */
#pragma once

#include <jansson.h>

#include "base/macros.h"
#include "hw/platform.h"

#define QN_CASE_MAX_FILE_B (256u << 20)
#define QN_CASE_MAX_CODE_B (4u << 20)
#define QN_CASE_MAX_WORDS (1u << 22)   /* of one buffer */
#define QN_CASE_MAX_THREADS (1u << 24) /* of the whole grid */
#define QN_CASE_SLOTS QN_HW_MAX_ROOTS

struct qn_case_code {
    uint8_t *bytes;
    size_t size_B;
};

struct qn_case_words {
    uint32_t *words; /* NULL for a slot without a buffer */
    uint32_t count;
};

struct qn_case_expectation {
    uint32_t slot, offset;
    struct qn_case_words values;
    uint32_t ulp; /* allowed distance between finite floats other than zero */
};

struct qn_case {
    char *name; /* NULL if it has none */
    unsigned line;
    bool strict;
    char *hazard;      /* the one rule that it may break, or NULL */
    char *unknown_key; /* the first key that has no meaning, or NULL */

    struct qn_case_code body, preamble;
    uint32_t threads[3], group_size[3];
    uint32_t shared_B, frame_B, publication_words;

    struct qn_case_words buffers[QN_CASE_SLOTS];
    /* The words of the argument window, but for the buffers' addresses. */
    uint32_t uniforms[QN_HW_ARGUMENT_WORDS];
    bool has_uniform[QN_HW_ARGUMENT_WORDS];

    struct qn_case_expectation *expectations;
    size_t expectation_count;
};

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
