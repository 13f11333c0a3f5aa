/* Mesa's GLSL ES compiler and linker with no GL context: one source text in, NIR out. */
#pragma once

#include "driver/compiler/compiler.h"
#include "driver/gallium/binding_layout.h"
#include "nir.h"

/* A uniform block, a storage block, or a buffer of atomic counters. */
struct qn_glsl_block {
    const char *name;
    unsigned binding;
    unsigned size_B;
    unsigned unsized_offset_B, unsized_stride_B; /* Of a last array with no size, or 0. */
    bool holds_counters;
};

/* A uniform outside any block. These lie without padding in uniform buffer 0. */
struct qn_glsl_uniform {
    const char *name;
    unsigned offset_B, size_B;
    enum glsl_base_type type;
};

/* Blocks are in the order of the NIR's buffer indices; one of size 0 is a gap. */
struct qn_glsl_shader {
    nir_shader *nir; /* Ready for qn_preprocess_shader; NULL if the source has an error. */
    const char *log;
    struct qn_glsl_block uniform_blocks[QN_MAX_UNIFORM_BUFFERS];
    struct qn_glsl_block storage_blocks[QN_MAX_STORAGE_BUFFERS];
    struct qn_glsl_uniform *uniforms;
    unsigned uniform_count;
    uint32_t *uniform_words; /* What uniform buffer 0 starts as: constant arrays, and zeros. */
};

/* Compiles a stage as a separable program. Free the result with ralloc_free. */
struct qn_glsl_shader *qn_glsl_compile(gl_shader_stage stage, const char *source);
