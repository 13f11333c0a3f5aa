/*
 * How a front end tells the compiler where things are.
 *
 * The compiler knows no API's bindings. Between qn_preprocess_shader and compiling, a front end
 * rewrites them as three things:
 *
 *   Roots      64-bit words that the launch program passes (abi.h). Two are the front end's own.
 *   Addresses  NIR's global loads, stores and atomics, or qn_nir_lower_buffers for bounded ones.
 *   Handles    Slots of the texture and sampler tables, constant or computed.
 *
 * A texture instruction has a texture handle and, unless it is a query or reads a buffer, a sampler
 * handle; a texel fetch names a fetch sampler. Each is a pair: the slot of the hardware's
 * descriptor, and that of the values which no instruction reports. Set texture_non_uniform or
 * sampler_non_uniform where lanes may differ. A storage image's handle, in NIR's bindless
 * intrinsics, is the slot of its values alone. The values of a storage image or of a buffer's
 * texels may also lie anywhere else: see qn_make_image_handle.
 */
#pragma once

#include "driver/compiler/abi.h"
#include "nir_builder.h"

enum qn_handle_word {
    QN_HANDLE_DESCRIPTOR,
    QN_HANDLE_VALUES,
};

nir_def *qn_load_root(nir_builder *b, unsigned root);

/* Words at base + (index << shift) that nothing writes during the launch. The load stays in its
 * branch, since the address may be good only there. */
nir_def *qn_load_constant_words(nir_builder *b, nir_def *base, nir_def *index, unsigned shift,
                                unsigned count);
/* The same where the address is good whatever path the shader takes, and even if no invocation
 * runs. So the load may leave its branch, or move to the preamble. */
nir_def *qn_load_table_words(nir_builder *b, nir_def *base, nir_def *index, unsigned shift,
                             unsigned count);

/* Words of the values that start at a slot of the table at `root`. */
nir_def *qn_load_slot_words(nir_builder *b, enum qn_root root, nir_def *slot, unsigned offset_B,
                            unsigned count);
/* The same for the texture, or the sampler, of an instruction. */
nir_def *qn_load_handle_words(nir_builder *b, const nir_tex_instr *tex, enum qn_root root,
                              unsigned offset_B, unsigned count);

#define QN_TEXTURE_VALUE(b, tex, member)                                                           \
    qn_load_handle_words(b, tex, QN_ROOT_TEXTURES, offsetof(struct qn_texture_values, member),     \
                         DIV_ROUND_UP(sizeof(((struct qn_texture_values *)0)->member), 4))
#define QN_SAMPLER_VALUE(b, tex, member)                                                           \
    qn_load_handle_words(b, tex, QN_ROOT_SAMPLERS, offsetof(struct qn_sampler_values, member),     \
                         sizeof(((struct qn_sampler_values *)0)->member) / 4)

/* The handle of a struct qn_image_values at base + offset_B. */
nir_def *qn_make_image_handle(nir_builder *b, nir_def *base, nir_def *offset_B,
                              bool is_always_mapped);

/* Whether it names a storage image by number. The second makes such an intrinsic bindless. */
bool qn_is_numbered_image_use(const nir_intrinsic_instr *intr);
void qn_give_image_handle(nir_intrinsic_instr *intr, nir_def *handle);

/* Reads the lane's own pixel of an input attachment, whose number is the instruction's
 * texture_index. `sample` is NULL unless it is multisampled. The caller adds the handles of an
 * array view and of a fetch sampler, which serve unless qn_fragment_key.tile_inputs finds it in the
 * tile. */
nir_tex_instr *qn_nir_read_input_attachment(nir_builder *b, unsigned number, nir_def *sample,
                                            nir_alu_type type);

/* Call it first, for a compute shader whose matrices have one or two tiles each way. */
bool qn_nir_lower_matrices(nir_shader *nir);

/* Lays the variables of these modes out naturally, each at the address that `locate` gives. */
typedef nir_def *qn_variable_locator(nir_builder *b, const nir_variable *variable, void *data);
void qn_nir_move_variables_to_memory(nir_shader *nir, nir_variable_mode modes,
                                     qn_variable_locator *locate, void *data);
void qn_nir_return_for_halt(nir_shader *nir);

/* Inputs and outputs have 32 bits. This widens those of 16, once they are intrinsics. */
bool qn_nir_widen_io(nir_shader *nir);

/*
 * Where a uniform or storage buffer is. If it is checked, a load that would pass its end reads the
 * last words instead, and such a store or atomic is dropped. So QN_BUFFER_SLACK_B bytes at the
 * address must be mapped whatever the size: point an unbound buffer at zeros.
 */
struct qn_buffer_location {
    nir_def *address; /* A multiple of 4. */
    nir_def *size_B;  /* Needed for a checked access, and to answer a query. */
    bool is_checked;
    bool is_always_mapped; /* As for qn_load_table_words. */
};

/* The source that names the buffer of a load_ubo or of one of the ssbo intrinsics; otherwise NULL.
 */
const nir_src *qn_accessed_buffer(const nir_intrinsic_instr *intr);

/* `index` is that source. */
typedef struct qn_buffer_location
qn_buffer_locator(nir_builder *b, const nir_intrinsic_instr *access, nir_src index, void *data);

/* Rewrites the accesses to uniform and storage buffers, which have 32-bit components. */
bool qn_nir_lower_buffers(nir_shader *nir, qn_buffer_locator *locate, void *data);
