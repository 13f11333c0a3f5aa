/*
 * What an OpenCL kernel reads, once it has become a compute shader:
 *
 *   QN_CL_ROOT_ARGUMENTS   its arguments, as Rusticl lays them out
 *   QN_CL_ROOT_MODES       not an address, but a union qn_cl_sampler_modes
 *   QN_ROOT_STAGE_VALUES   a struct qn_cl_piece
 *   QN_ROOT_TEXTURES       an entry for each image that it samples, and then for each other one
 *   QN_ROOT_SAMPLERS       an entry for the fetch sampler, and then for each of its own
 */
#pragma once

#include "driver/gallium/binding_layout.h"

#define QN_CL_MAX_TEXTURES 128
#define QN_CL_MAX_IMAGES 64
#define QN_CL_MAX_SAMPLERS 32
#define QN_CL_MAX_BUFFER_B (UINT64_C(1) << 31)
/* Along an axis of one launch, so that the hardware's IDs have 32 bits. Rusticl splits the rest. */
#define QN_CL_MAX_WORKGROUPS ((1u << 22) - 1)

/* Private arrays that take more are in device memory, to leave the frame room for spills. */
#define QN_CL_LARGEST_FRAME_B (16u << 10)

#define QN_CL_ROOT_ARGUMENTS QN_ROOT_API_0
#define QN_CL_ROOT_MODES QN_ROOT_API_1

/* Masks, by sampler. */
union qn_cl_sampler_modes {
    uint64_t root;
    struct {
        uint32_t unnormalised, nearest;
    };
};

/* A launch runs in pieces, each a box of workgroups. */
struct qn_cl_piece {
    uint32_t first_workgroup[3], first_thread[3];
    uint32_t workgroup_size[3];
    uint32_t workgroups[3];
    uint64_t private_address; /* of each thread's arrays in turn, if they are not in the frame */
};

#define QN_CL_PIECE_VALUE(b, member)                                                               \
    nir_load_push_constant(b, sizeof(((struct qn_cl_piece *)0)->member) / 4, 32,                   \
                           nir_imm_int(b, offsetof(struct qn_cl_piece, member)))

/* Entries past the counts are not read. */
struct qn_cl_layout {
    unsigned texture_count, image_count, sampler_count;
    uint64_t written_images; /* a mask */
    bool has_arguments;      /* If not, Rusticl leaves those of the last kernel bound. */
};

/* These come before Rusticl lowers a kernel. The second marks functions `dont_inline`. */
bool qn_cl_repair_fma(struct nir_shader *nir);
void qn_cl_choose_calls(struct nir_shader *nir);

/* Rewrites a preprocessed kernel to read the above. Returns its struct qn_cl_layout, which belongs
 * to `nir`. */
const void *qn_cl_lower_kernel(struct nir_shader *nir);

/* Its steps. The first comes while the arguments are still loads of NIR's kernel inputs. */
bool qn_cl_narrow_offsets(struct nir_shader *nir);
bool qn_cl_lower_images(struct nir_shader *nir, struct qn_cl_layout *layout);
bool qn_cl_move_private_arrays(struct nir_shader *nir);

/* What each thread needs at qn_cl_piece.private_address, given NIR's scratch size. */
static inline uint64_t qn_cl_private_stride_B(uint32_t arrays_B)
{
    return arrays_B > QN_CL_LARGEST_FRAME_B ? align64(arrays_B, 16) : 0;
}
