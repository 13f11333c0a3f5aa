/* The back end's entry point: NIR that is close to the hardware in, Apple9 machine code out.
 *
 * The NIR must be in SSA form (no registers, variables or derefs), with the entry point, what
 * that calls (hw_ops.h) and at most a preamble as functions. Control flow is if, loop, break and
 * continue, with no continue construct. ALU instructions other than mov, vecN and the unpack
 * operations are scalar; phis, constants and undefs may be vectors. Values have 1, 8, 16, 32 or 64
 * bits.
 *
 * ALU operations (the back end folds modifiers, saturates, constants and comparisons itself, and
 * masks shift amounts):
 *   float    fadd fsub fmul ffma fneg fabs fsat fmin fmax ffloor fceil ftrunc fround_even frcp
 *            frsq fsqrt fexp2 flog2, and fsin_quince (quarter turns; the source must be in [-1, 1])
 *   integer  iadd isub ineg iabs imul imad imul_high umul_high iadd_sat uadd_sat isub_sat usub_sat
 *            imin imax umin umax iand ior ixor inot ishl ishr ushr bit_count ufind_msb
 *            bitfield_reverse; extract_{u,i}{8,16}; ubfe, ubitfield_extract and extract_quince
 *            with a constant width
 *   compare  flt fge feq fneu ilt ige ult uge ieq ine bcsel
 *   convert  {i,u}2f32 f2{i,u}32 b2f32 b2i32 b2b1 b2b32 fquantize2f16
 *   pack     pack_half_2x16_split unpack_half_2x16_split_{x,y}, [un]pack_{u,s}norm_{2x16,4x8}
 *   narrow   conversions from and to 32 bits, the split packs of 2x16, and see qn_must_widen()
 *   64 bits  iadd isub bcsel u2u64 u2u32 pack_64_2x32[_split] unpack_64_2x32[_split_{x,y}]
 *
 * Intrinsics, besides the hardware operations of hw_ops.h:
 *   load_preamble, store_preamble   Uniform words; the base counts 32-bit words. Roots are read
 *                                   this way too. Only the preamble stores.
 *   load_scratch, store_scratch     The offset counts 32-bit words and must be inside
 *                                   nir->scratch_size, which counts bytes.
 *   load_shared, store_shared, shared_atomic[_swap]     At byte offsets. Only words come in
 * vectors. global_atomic[_swap]_quince        A 64-bit base and an index of 32-bit words. barrier,
 * ddx*, ddy* ballot (32 bits), shuffle[_xor,_up,_down], read_invocation, quad_broadcast,
 * quad_swap_* reduce (32 bits, the group or its quads, no imul); both scans of iadd, fadd and fmul
 *   load_vertex_id (with the base), load_instance_id (without), load_layer_id,
 * load_back_facing_quince, load_workgroup_id, load_workgroup_size, load_global_invocation_id,
 * load_local_invocation_id, load_local_invocation_index, load_subgroup_invocation, load_subgroup_id
 *
 * The back end emits the whole stage contract: the entry read of the coverage, every acquire and
 * release, and the stop. A part ends in a stop too, which linking drops.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct nir_alu_instr;
struct nir_shader;

/* What the body does that launch and pipeline state must agree with. */
struct qn_code_uses {
    bool textures;
    bool quad_operations; /* Derivatives, implicit LOD or cross-lane operations. */
    bool memory_writes;
    bool tile_loads;
    bool tile_stores;
    bool shader_tests; /* Kills or tests samples itself. */
    bool depth_output;
    bool interlock; /* Its memory accesses are ordered by holding the colour. */
};

void qn_add_code_uses(struct qn_code_uses *sum, const struct qn_code_uses *more);

/* A vertex or fragment shader may be compiled in parts, whose code is then laid end to end. */
enum qn_part_place {
    QN_WHOLE_SHADER,
    QN_PROLOG,    /* Makes the acquires of a fragment shader, for the later parts too. */
    QN_MAIN_PART, /* Leaves a vertex's outputs in publication words, and does not commit them. */
    QN_EPILOG,    /* Makes the releases. In the vertex stage, publication words are passed to it. */
};

#define QN_OUTPUT_NAMES 256
#define QN_EPILOG_PUBLICATION_WORDS 3 /* A zero, a point size, and the instance or the layer. */

struct qn_backend_options {
    enum qn_part_place place;
    struct qn_code_uses other_parts;  /* For a fragment prolog or epilog. */
    unsigned taken_publication_words; /* For a vertex epilog: those of the main part. */

    /* The argument (uniform pair) that holds the threadgroup memory root, if that is used. */
    unsigned shared_root;

    /* Check the program after every pass. Debug builds and QUINCE_DEBUG=validate always do. */
    bool validate;
};

struct qn_code_stats {
    unsigned instructions;
    unsigned registers; /* One more than the highest register named. */
    unsigned spills;
    unsigned fills;
    unsigned loops;
};

/* One program, ending in its stop. It may be placed at any even address. */
struct qn_machine_code {
    uint8_t *bytes;
    unsigned size_B;
    struct qn_code_stats stats;
};

struct qn_backend_result {
    struct qn_machine_code body;
    struct qn_machine_code preamble; /* Empty when the shader has none. */
    bool preamble_spills; /* Then it must not run: a launch program is not known to have a frame. */
    unsigned publication_words;
    unsigned frame_size_B; /* A multiple of 16. */
    struct qn_code_uses uses;
    /* Of a vertex shader's main part: for each output, 1 + its publication word, or 0. */
    uint8_t published[QN_OUTPUT_NAMES];
    const char *error; /* Why compilation failed, or NULL. */
};

/* Whether an operation on 8 or 16 bits is one that the back end has only for 32. */
bool qn_must_widen(const struct nir_alu_instr *alu);

/* Compiles `nir`, which it may change. The result's memory belongs to the ralloc context. Fails
 * on NIR outside the contract above and on a shader that exceeds the largest frame.
 */
bool qn_backend_compile(void *mem_ctx, struct nir_shader *nir,
                        const struct qn_backend_options *options, struct qn_backend_result *result);

/* Whether this build, or QUINCE_DEBUG, has all code checked. */
bool qn_validates_always(void);
