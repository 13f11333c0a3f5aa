/* Chooses the kernel of a texture instruction. */
#include "sim/gpu/image/sampling.h"

qn_texture_kernel *QN_VECTORISED(qn_choose_sampling_kernel)(const struct qn_sampling *sampling)
{
    (void)sampling;
    return qn_sample_general;
}
