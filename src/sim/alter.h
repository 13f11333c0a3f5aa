/* Deliberate changes to the simulator. Each makes one assumption false in a way that silicon might,
 * to test `quince check` or to try a hypothesis. None is asked for inside a hot loop. */
#pragma once

#include "base/macros.h"

#define QN_ALTER_VARIABLE "QUINCE_SIM_ALTER"

/* X(enum suffix, the assumption's name, what happens instead) */
#define QN_ALTERATIONS(X)                                                                          \
    X(FILL_RULE, "fill-rule", "a level edge belongs to the triangle above it")                     \
    X(WINDING, "winding", "winding is judged with row 0 at the bottom")                            \
    X(VERTEX_ID, "vertex-id", "the vertex ID leaves out the first or base vertex")                 \
    X(DEPTH_BIAS, "depth-bias-units", "16-bit depth takes its constant bias as float depth does")  \
    X(MIP_PITCH, "block-mip-pitch", "the pitch of a block format's level never gains a block")     \
    X(LOD_ROUNDING, "lod-rounding", "a measured level of detail is rounded up")                    \
    X(EMPTY_DRAW, "empty-draw", "a render hangs unless a primitive reaches a tile")                \
    X(EXPORT_ALPHA, "export-alpha", "an export takes only as many channels as its format has")     \
    X(RECORD_PLACEMENT, "record-placement", "a PPP record is read at its place in a group")        \
    X(PACK_ROUNDING, "pack-rounding", "packing to R11G11B10 rounds to nearest")                    \
    X(GUARD_BAND, "guard-band", "primitives are clipped at 1.5 w")                                 \
    X(DEAD_LANE_WRITES, "dead-lane-writes", "every lane that runs writes memory, helpers too")     \
    X(LANE_ORDER, "lane-order", "a shuffle up or down wraps round")

enum qn_alteration {
#define QN_ALTER_ENUM(suffix, name, help) QN_ALTER_##suffix,
    QN_ALTERATIONS(QN_ALTER_ENUM)
#undef QN_ALTER_ENUM
    QN_ALTERATION_COUNT,
};

const char *qn_alteration_name(enum qn_alteration alteration);

/* Reads the variable, a list of names in any letter case, into a mask of 1 << alteration. For a
 * name that is none, prints those there are and returns false. */
bool qn_alterations_asked(uint32_t *mask);

/* Puts what the variable asks for into force, in the whole process. Each new machine does, and
 * each new client of the shim. So nothing that outlives a job may depend on an alteration. */
void qn_alterations_apply(void);
bool qn_altered(enum qn_alteration alteration);
