/* What the two halves of linking share: link.c makes the loop, and pieces.c what runs in it. */
#pragma once

#include "driver/kernels/kernel.h"
#include "driver/rays/pipeline.h"
#include "driver/rays/values.h"

/* Keys that name no piece. */
enum qn_own_key {
    QN_KEY_RETURN, /* so a record with no shader returns at once */
    QN_KEY_TRACE,
    QN_KEY_END,
};

#define QN_RAY_ENDS_AT_FIRST_HIT 0x4 /* SPIR-V's flags */
#define QN_RAY_SKIPS_CLOSEST_HIT 0x8

struct qn_ray_linker {
    struct qn_ray_variables variables;
    const nir_shader *launch_library; /* kernels/launch.comp */
};

static inline void qn_set_variable(nir_builder *b, nir_variable *variable, nir_def *value)
{
    nir_store_var(b, variable, value, nir_component_mask(value->num_components));
}

/* The address of a member of the struct qn_ray_call before the current frame. */
#define QN_CALL_MEMBER(b, linker, member)                                                          \
    nir_iadd_imm(b, nir_load_var(b, (linker)->variables.frame), QN_CALL_MEMBER_B(member))

/* Makes a record the current one, given its address as two words, and returns a key of its handle.
 */
nir_def *qn_enter_record(nir_builder *b, const struct qn_ray_linker *linker, nir_def *address,
                         unsigned key_offset_B);

/* `any_hit` is the shader that an intersection shader reports to, or NULL. */
void qn_inline_piece(nir_builder *b, const struct qn_ray_linker *linker,
                     const struct qn_ray_shader *shader, uint32_t index,
                     const struct qn_ray_shader *any_hit);
