/* How hw_ops.c packs hardware operations into NIR, for instruction selection to unpack. */
#pragma once

#include "nir.h"

/* Operations without side effects share one reorderable intrinsic with three scalar sources. Its
 * base is the operation plus, above QN_PURE_COEFFICIENT_SHIFT, a coefficient number.
 */
#define QN_INTRINSIC_PURE nir_intrinsic_load_attribute_pan
#define QN_PURE_COEFFICIENT_SHIFT 8

enum qn_pure_op {
    QN_PURE_CUBE,
    QN_PURE_PIXEL,
    QN_PURE_COVERAGE,
    QN_PURE_CENTROID_POSITION,
    QN_PURE_SAMPLE_POSITION,
    QN_PURE_INTERPOLATE_CENTRE,
    QN_PURE_INTERPOLATE_AT,
    QN_PURE_PROJECT,
    QN_PURE_LOAD_COEFFICIENT,
};

/* A texture instruction's backend_flags. */
union qn_texture_flags {
    struct {
        unsigned mode : 16;
        signed offset_x : 4;
        signed offset_y : 4;
        signed offset_z : 4;
        unsigned word_count : 4;
    };
    uint32_t packed;
};

/* The base of a tile export. */
union qn_export_flags {
    struct {
        unsigned mode : 12;
        unsigned format : 4;
        unsigned image : 4;
    };
    uint32_t packed;
};

/* The base of a depth and stencil output. */
enum qn_zs_outputs {
    QN_WRITES_DEPTH = 1 << 0,
    QN_WRITES_STENCIL = 1 << 1,
};
