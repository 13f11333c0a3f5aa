/* A whole program, decoded: finds its extent from its first byte. */
#pragma once

#include "isa/hazard.h"
#include "isa/isa.h"

enum qn_isa_program_kind {
    QN_ISA_PROGRAM_COMPUTE,
    QN_ISA_PROGRAM_VERTEX,
    QN_ISA_PROGRAM_FRAGMENT, /* background programs too */
    QN_ISA_PROGRAM_END_OF_TILE,
    QN_ISA_PROGRAM_LAUNCH, /* preambles too */
};

struct qn_isa_program {
    enum qn_isa_program_kind kind;
    /* For the checker. Apple's code shows some of the public drivers' precautions to be needless,
     * so the simulator does not demand them. Our own code keeps them all, and sets this. */
    bool cautious;
    uint32_t count;
    uint32_t size_B;
    struct qn_instr *instrs;
    uint32_t *offsets_B; /* of each instruction */
    uint32_t *targets;   /* for each jump or call, the index of its target */

    /* An entry block, and a launch program with a preamble, end in a jump to code elsewhere and a
     * stop. That code is a program of its own, which starts `continuation_B` from this one's first
     * byte. The jump's entry in `targets` is the stop. */
    bool continues;
    int64_t continuation_B;

    /* The checker then passes a long read of the live samples, and a test's word used again. */
    bool tolerates_hazards;
};

/* Decodes from `code` to the first stop that no branch passes, reading at most `available_B`
 * bytes. On failure (an unknown instruction or bit, a stray branch, no stop, no memory) fills in
 * `hazard` and leaves nothing to free. */
bool qn_isa_program_decode(struct qn_isa_program *program, enum qn_isa_program_kind kind,
                           const uint8_t *code, size_t available_B, struct qn_hazard *hazard);

void qn_isa_program_finish(struct qn_isa_program *program);
