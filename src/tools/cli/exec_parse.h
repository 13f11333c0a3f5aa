/* What the parts of the case reader share. Each function that takes a parser returns false after
 * it has worded the complaint. */
#pragma once

#include "tools/cli/exec_case.h"

struct qn_case_parser {
    struct qn_case *test;
    struct qn_case_error *error;
};

/* ---- exec_values.c ---- */

bool qn_case_refuse(const struct qn_case_parser *parser, const char *format, ...) QN_PRINTF(2, 3);

/* Keys are matched in any letter case, and null is as good as absent. */
json_t *qn_case_member(json_t *object, const char *name);
/* Notes a key of the object that is not among `known`, which has a space after each. */
void qn_case_note_keys(const struct qn_case_parser *parser, json_t *object, const char *known);

bool qn_case_integer(const struct qn_case_parser *parser, const json_t *value, const char *what,
                     uint32_t low, uint32_t high, uint32_t *out);
/* A size is x alone, or a list of x, y and z of which the last may be left out. */
bool qn_case_size(const struct qn_case_parser *parser, const json_t *value, const char *key,
                  const char *unit, uint32_t most, uint32_t size[3]);

/* These leave `out` as it is if the key is absent. */
bool qn_case_option(const struct qn_case_parser *parser, json_t *object, const char *key,
                    uint32_t high, uint32_t *out);
/* `names` has the name of each value, or NULL. */
bool qn_case_choice(const struct qn_case_parser *parser, const json_t *value, const char *key,
                    const char *const *names, unsigned count, unsigned *out);

/* The same for an enumeration of hw/, whose values are all small. */
#define QN_CASE_ENUM(parser, object, key, type, out)                                               \
    __extension__({                                                                                \
        const char *names_[16];                                                                    \
        unsigned value_ = *(out);                                                                  \
        for (unsigned i_ = 0; i_ < QN_ARRAY_SIZE(names_); i_ += 1)                                 \
            names_[i_] = qn_hw_##type##_name(i_);                                                  \
        bool read_ = qn_case_choice(parser, qn_case_member(object, key), key, names_,              \
                                    QN_ARRAY_SIZE(names_), &value_);                               \
        *(out) = value_;                                                                           \
        read_;                                                                                     \
    })

#define QN_CASE_WORD_FORMS "a string of up to 8 hex digits, or a number that fits 32 bits"
bool qn_case_word(const json_t *value, uint32_t *word);

/* Reads "words" or "bytes" of the entry that `list`, `place` and `index` name. The last word is
 * padded with zeros; `size_B` may be NULL where that must not happen. */
bool qn_case_data(const struct qn_case_parser *parser, json_t *entry, const char *list,
                  const char *place, uint32_t index, struct qn_case_words *out, size_t *size_B);

/* ---- exec_program.c ---- */

#define QN_CASE_PROGRAM_KEYS                                                                       \
    "code asm preamble preamble_asm buffers uniforms textures samplers publication_words "         \
    "frame_bytes shared_bytes shared_slot "

bool qn_case_read_program(const struct qn_case_parser *parser, json_t *object,
                          enum qn_isa_program_kind kind, struct qn_case_program *program);

/* ---- exec_images.c ---- */

bool qn_case_read_textures(const struct qn_case_parser *parser, json_t *object,
                           struct qn_case_program *program);
/* These need the draw's size. `entry` may be NULL, for a target of zeros in the default format. */
bool qn_case_read_target(const struct qn_case_parser *parser, json_t *entry, const char *format,
                         struct qn_case_draw *draw);
bool qn_case_read_depth(const struct qn_case_parser *parser, json_t *entry,
                        struct qn_case_draw *draw);

/* ---- exec_draw.c ---- */

#define QN_CASE_DRAW_KEYS                                                                          \
    "size samples targets depth primitive vertices instances first_vertex coefficients "

/* After the case's own program. */
bool qn_case_read_draw(const struct qn_case_parser *parser, json_t *object);
