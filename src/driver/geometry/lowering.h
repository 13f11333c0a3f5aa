/* The passes that make kernels of vertex and geometry shaders. */
#pragma once

#include "driver/geometry/plan.h"

void qn_lower_vertex_to_kernel(nir_shader *nir, const struct qn_geometry_key *key);
void qn_lower_geometry_to_kernel(nir_shader *nir, const struct qn_geometry_variant *variant);

/* The varying slot that an input or output instruction names. */
static inline unsigned qn_varying_slot(nir_intrinsic_instr *intr)
{
    return nir_intrinsic_io_semantics(intr).location +
           (unsigned)nir_src_as_uint(*nir_get_io_offset_src(intr));
}

/* Which primitive of which instance has this number in the whole draw. */
struct qn_primitive {
    nir_def *instance, *id;
    nir_def *positions[QN_MAX_CORNERS];
};

struct qn_primitive qn_find_primitive(nir_builder *b, struct qn_topology topology, nir_def *number);
