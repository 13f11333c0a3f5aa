/* What the passes share that make kernels of an application's shaders. */
#pragma once

#include "driver/compiler/passes/passes.h"
#include "driver/geometry/shaders.h"
#include "driver/kernels/kernel.h"

/* A member of qn_geometry_values: 32-bit values as a vector, or one of 64 bits. */
#define QN_VALUE(b, member) QN_ARGUMENT(b, struct qn_geometry_values, member)
#define QN_WIDE_VALUE(b, member) nir_pack_64_2x32(b, QN_VALUE(b, member))
/* A word of a struct that such a member points at. */
#define QN_POINTED_WORD(b, address, type, member)                                                  \
    qn_load_table_words(b, QN_WIDE_VALUE(b, address), nir_imm_int(b, offsetof(type, member)), 0, 1)

static inline unsigned qn_record_words(uint64_t slots)
{
    return QN_SLOT_WORDS * util_bitcount64(slots);
}

/* Where a slot is in a record. */
static inline unsigned qn_slot_offset_words(uint64_t slots, unsigned slot)
{
    return qn_record_words(slots & BITFIELD64_MASK(slot));
}

/* The varying slot of an input or output instruction whose offset is constant. */
static inline unsigned qn_varying_slot(nir_intrinsic_instr *intr)
{
    return nir_intrinsic_io_semantics(intr).location +
           (unsigned)nir_src_as_uint(*nir_get_io_offset_src(intr));
}

/* ---- records.c ---- */

/* The functions of kernels/stages.comp, for qn_call. The caller frees it. */
nir_shader *qn_open_stage_library(void);
/* The same for kernels/mesh.comp. */
nir_shader *qn_open_mesh_library(void);

/* The hardware's number of a task or mesh workgroup. The application's own is another, so until
 * that is lowered, this one goes by the name of the base workgroup. */
static inline nir_def *qn_own_workgroup(nir_builder *b)
{
    return nir_channel(b, nir_load_base_workgroup_id(b, 32), 0);
}

nir_def *qn_thread(nir_builder *b);
/* Which word of a record an instruction names. The record has the slots of a 64-bit mask, whose
 * bit 0 stands for `first_slot`. */
nir_def *qn_word_in_record(nir_builder *b, nir_intrinsic_instr *access, nir_def *slots,
                           unsigned first_slot);
/* The value of a load_per_vertex_input, from the records that feeding left for a primitive. */
nir_def *qn_load_fed_input(nir_builder *b, const nir_shader *library, nir_intrinsic_instr *load,
                           uint64_t slots, nir_def *primitive);
/* Stores at address + 4 * word. */
void qn_store_words(nir_builder *b, nir_def *address, nir_def *word, nir_def *value);
/* Gives a shader another stage, and drops what belonged to its old one. */
void qn_relabel_shader(nir_shader *nir, gl_shader_stage stage);

nir_builder qn_begin_own_shader(gl_shader_stage stage, const char *name);
/* For the driver's own shaders. They load a whole slot, and store the components of a mask. */
nir_def *qn_load_vertex_slot(nir_builder *b, nir_def *vertex, unsigned slot);
void qn_store_slot(nir_builder *b, unsigned slot, nir_def *value, unsigned components);

/* ---- The passes ---- */

void qn_lower_vertex_to_kernel(nir_shader *nir, const nir_shader *library,
                               const struct qn_geometry_key *key);
void qn_lower_control_to_kernel(nir_shader *nir, const nir_shader *library);
void qn_lower_geometry_to_kernel(nir_shader *nir, const nir_shader *library);
