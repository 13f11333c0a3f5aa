/* The hazard checker: proves once for a program, along every path that one lane can take, that it
 * keeps the hardware's rules. Addresses, indices and "each sample is tested once" depend on data
 * and are left to whoever runs it. */
#pragma once

#include "isa/program.h"

/* How much of something a program uses, and the instruction (by index) that uses most. */
struct qn_isa_extent {
    uint32_t size;
    uint32_t instr;
};

/* What a program needs of the state that it is launched with. */
struct qn_isa_program_needs {
    struct qn_isa_extent pub_words;
    struct qn_isa_extent frame_B; /* for PLD and PST, as if their index were 0 */
    struct qn_isa_extent coefficients;
    struct qn_isa_extent outputs;
    struct qn_isa_extent tile_words;
    struct qn_isa_extent gprs;
    struct qn_isa_extent uniforms; /* read, or written by a launch program */
    uint64_t outputs_written[(QN_MAX_VERTEX_OUTPUTS + 63) / 64];
    uint32_t tile_words_written; /* by some TST */
    uint64_t textures, samplers; /* entries below 64 that an immediate names */
    bool loads_tile;             /* TLD */
    bool tests_samples;          /* COV or ZS */
    bool writes_depth, writes_stencil;
    bool uses_quads;    /* derivatives or implicit LOD */
    bool crosses_lanes; /* subgroup operations */
    bool writes_memory; /* device stores, atomics or image writes */
    bool uses_shared;
    bool has_barrier; /* a fence with a workgroup rendezvous */
};

/* Returns false, with the first breach in `hazard`, if the program breaks a rule. `needs` is
 * filled in either way. */
bool qn_check_program(const struct qn_isa_program *program, struct qn_isa_program_needs *needs,
                      struct qn_hazard *hazard);

/* Returns false, with the first such in `hazard`, if an instruction has the evidence O or I. */
bool qn_check_evidence(const struct qn_isa_program *program, struct qn_hazard *hazard);

/* What the launch program and the pipeline state provide. */
struct qn_isa_program_limits {
    uint32_t pub_words;
    uint32_t frame_B;
    uint32_t outputs;      /* vertex programs */
    uint32_t coefficients; /* fragment programs */
};

/* A few comparisons: meant for every draw and dispatch. */
bool qn_check_limits(const struct qn_isa_program *program, const struct qn_isa_program_needs *needs,
                     const struct qn_isa_program_limits *limits, struct qn_hazard *hazard);

/* Whether a texture instruction finds its level of detail from the other lanes of its quad. */
bool qn_tex_uses_quads(const struct qn_instr *instr);

/* Decodes and checks in one step. `needs` may be NULL. */
bool qn_check_code(enum qn_isa_program_kind kind, const uint8_t *code, size_t size_B,
                   struct qn_isa_program_needs *needs, struct qn_hazard *hazard);

/* The same for code that Quince emits, which must be `cautious`. */
bool qn_check_own_code(enum qn_isa_program_kind kind, const uint8_t *code, size_t size_B,
                       struct qn_isa_program_needs *needs, struct qn_hazard *hazard);
