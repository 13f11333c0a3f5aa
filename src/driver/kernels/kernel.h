/*
 * The driver's own GPU code: GLSL, which the build compiles to SPIR-V.
 *
 * A kernel takes a small struct of arguments as its push constants, and reaches memory through the
 * addresses in it. Nothing checks its bounds: the grid must have exactly the threads it needs.
 *
 * A file is either one kernel, or a library. Any function of a library can be run as a kernel whose
 * workgroups are one SIMD group, or be called from a shader that is being lowered.
 */
#pragma once

#include "nir_builder.h"

struct qn_own_kernel {
    const char *name;
    const uint32_t *spirv;
    size_t spirv_words;
    bool is_function; /* of a library, by that name */
};

/* Include "FILE.spv.h" first. */
#define QN_KERNEL(file) {#file, qn_spirv_##file, ARRAY_SIZE(qn_spirv_##file), false}
#define QN_FUNCTION(file, name) {name, qn_spirv_##file, ARRAY_SIZE(qn_spirv_##file), true}

/* Ready for qn_preprocess_shader. */
nir_shader *qn_kernel_to_nir(const struct qn_own_kernel *kernel);
/* All the functions of the library that holds this one. */
nir_shader *qn_library_to_nir(const struct qn_own_kernel *function);

/* Inlines a function whose parameters are `const`, and that returns so many words, or nothing. It
 * reads the stage's values as its push constants. */
nir_def *qn_call(nir_builder *b, const nir_shader *library, const char *name, unsigned words,
                 nir_def *const *arguments);
#define QN_CALL(b, library, name, words, ...)                                                      \
    qn_call(b, library, name, words, (nir_def *[]){__VA_ARGS__})
/* Call one of these after the last, before any pass that validates. The second also optimises. */
void qn_resolve_calls(nir_shader *nir);
void qn_finish_calls(nir_shader *nir);

/* Of a function's one `inout` parameter, for which a call passes a deref. */
const struct glsl_type *qn_parameter_type(const nir_shader *library, const char *name);

/* 1 to 4 words of the stage's values. Any stage may read them this way. */
static inline nir_def *qn_load_argument(nir_builder *b, unsigned offset_B, unsigned words)
{
    return nir_load_push_constant(b, words, 32, nir_imm_int(b, (int)offset_B));
}

#define QN_ARGUMENT(b, type, member)                                                               \
    qn_load_argument(b, offsetof(type, member), sizeof(((type *)0)->member) / 4)
