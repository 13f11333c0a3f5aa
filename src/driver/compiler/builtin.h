/*
 * Built-in kernels: compute shaders that a driver writes as NIR for its own use.
 *
 * A kernel reads a small struct of arguments, which takes the place of qn_compute_values, and
 * reaches memory through the addresses in it. Nothing checks its bounds.
 */
#pragma once

#include "driver/compiler/backend/hw_ops.h"

struct qn_builtin {
    const char *name;
    uint16_t workgroup_size[3];
    uint32_t shared_size_B;
    /* Writes the body. `variant` is whatever the kernel is specialised for. */
    void (*build)(nir_builder *b, uint64_t variant);
    /* Or else it has only a name and this (driver/kernels). */
    const uint32_t *spirv;
    size_t spirv_words;
};

/* The kernel, ready for qn_preprocess_shader. */
nir_shader *qn_builtin_build(const struct qn_builtin *builtin, uint64_t variant);

/* 1 to 4 words of the stage's values. Any stage may read them this way. */
nir_def *qn_load_argument(nir_builder *b, unsigned offset_B, unsigned words);

/* A member of the arguments: 32-bit values as a vector, or one 64-bit address. */
#define QN_ARGUMENT(b, type, member)                                                               \
    qn_load_argument(b, offsetof(type, member), sizeof(((type *)0)->member) / 4)
#define QN_ADDRESS_ARGUMENT(b, type, member) nir_pack_64_2x32(b, QN_ARGUMENT(b, type, member))

/* 1 to 4 words at address + 4 * index. */
nir_def *qn_load_words(nir_builder *b, nir_def *address, nir_def *index, unsigned count);
void qn_store_words(nir_builder *b, nir_def *address, nir_def *index, nir_def *value);
