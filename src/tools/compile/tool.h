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

#define QN_NO_ROOT UINT8_MAX

/* A compute shader as `quince exec` runs it: it has no tables and no bounds checks, and each thing
 * that it uses is a root of its own. */
struct qn_case_roots {
    struct qn_root_layout layout; /* Its count is 0 if the shader cannot be run so. */
    uint8_t uniform_buffers[QN_MAX_UNIFORM_BUFFERS];
    uint8_t storage_buffers[QN_MAX_STORAGE_BUFFERS];
    uint8_t storage_sizes; /* Points at a 32-bit byte size for each storage buffer. */
};

/* One compiled file. */
struct qn_compiled_file {
    const char *name;
    struct qn_glsl_shader *glsl;
    struct qn_shader *shader;
    struct qn_case_roots roots;
    double glsl_ms, quince_ms; /* CPU time from source to NIR, and from there to bytes. */
};

/* Compiles with the key that the options describe. Prints errors and warnings. */
bool qn_compile_source(struct qn_compiled_file *file, const struct qn_compile_options *options,
                       gl_shader_stage stage, const char *source);

/* Gives each buffer of a preprocessed compute shader a slot, as `quince exec` numbers them, and
 * lowers its bindings to those. Returns false, having changed nothing, if they do not fit, or if it
 * has textures or computes the index of a block. */
bool qn_case_lower_bindings(struct qn_case_roots *roots, const struct qn_glsl_shader *glsl);

/* Adds the fields that make a report a case for `quince exec`. Prints the error if it fails. */
bool qn_case_add_fields(json_t *report, const struct qn_compiled_file *file,
                        const struct qn_compile_options *options);

/* Parses "1, 2.5, 0x10, 4*0" as words of a type; GLSL_TYPE_VOID lets each number's spelling
 * decide. Appends them to `words`. Prints the error, with `label`, if it fails. */
bool qn_parse_words(struct util_dynarray *words, const char *text, enum glsl_base_type type,
                    const char *label);

bool qn_compile_report(FILE *out, const struct qn_compiled_file *file,
                       const struct qn_compile_options *options, bool is_first);
