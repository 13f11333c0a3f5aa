/* The parts of `quince compile`. */
#pragma once

#include "tools/cli/cli.h"
#include "tools/compile/glsl.h"
#include "util/u_dynarray.h"

enum qn_output_kind {
    QN_OUTPUT_ASSEMBLY,
    QN_OUTPUT_HEX,
    QN_OUTPUT_BINARY,
    QN_OUTPUT_STATISTICS,
    QN_OUTPUT_JSON,
};

#define QN_MAX_ASSIGNMENTS 256

struct qn_compile_options {
    gl_shader_stage stage; /* MESA_SHADER_NONE: each file's name tells. */
    enum qn_output_kind output;
    const char *output_path;
    bool timed;

    enum pipe_format format; /* PIPE_FORMAT_NONE: one that suits each output's type. */
    unsigned samples;
    bool blend;

    unsigned groups[3];
    const char *assignments[QN_MAX_ASSIGNMENTS]; /* The arguments of --set. */
    unsigned assignment_count;

    char **paths;
    unsigned path_count;
};

/* These print their errors. */
bool qn_compile_parse_options(struct qn_compile_options *options, int argc, char **argv);
bool qn_compile_find_stage(const struct qn_compile_options *options, const char *path,
                           gl_shader_stage *stage);
bool qn_compile_check_limits(const char *name, const char *source);

const char *qn_compile_stage_name(gl_shader_stage stage);

/* One compiled file. */
struct qn_compiled_file {
    const char *name;
    struct qn_glsl_shader *glsl;
    struct qn_shader *shader;
    struct qn_compute_key compute_key;
    double glsl_ms, quince_ms; /* CPU time from source to NIR, and from there to bytes. */
};

/* Compiles with the key that the options describe. Prints errors and warnings. */
bool qn_compile_source(struct qn_compiled_file *file, const struct qn_compile_options *options,
                       gl_shader_stage stage, const char *source);

/* Gives each buffer of a compute shader a slot, as `quince exec` numbers them. Leaves the key
 * without `direct` if they do not fit or the shader has textures. */
void qn_case_assign_slots(struct qn_compute_key *key, const struct qn_glsl_shader *glsl);

/* Adds the fields that make a report a case for `quince exec`. Prints the error if it fails. */
bool qn_case_add_fields(json_t *report, const struct qn_compiled_file *file,
                        const struct qn_compile_options *options);

/* Parses "1, 2.5, 0x10, 4*0" as words of a type; GLSL_TYPE_VOID lets each number's spelling
 * decide. Appends them to `words`. Prints the error, with `label`, if it fails. */
bool qn_parse_words(struct util_dynarray *words, const char *text, enum glsl_base_type type,
                    const char *label);

bool qn_compile_report(FILE *out, const struct qn_compiled_file *file,
                       const struct qn_compile_options *options, bool is_first);
