/* What a running program sees of its thread, whether it is interpreted or compiled. */
#pragma once

#include "base/cpu.h"
#include "isa/program.h"
#include "sim/shader/shader.h"

/* The memory that the IR loads from and stores to. */
enum qn_base {
    QN_BASE_EXEC,     /* struct qn_exec */
    QN_BASE_GROUP,    /* struct qn_vertex_group, qn_fragment_group or qn_compute_group */
    QN_BASE_UNIFORMS, /* words */
    QN_BASE_OUTPUTS,  /* of a vertex group */
    QN_BASE_FRAME,    /* the private frames: union qn_lanes for each word */
    QN_BASE_TILE,     /* struct qn_shader_tile */
    QN_BASE_PLANES,   /* the tile's */
    QN_BASE_LITERALS, /* of a launch program: a word for each instruction */
    QN_BASE_COUNT,
};

/* What the IR leaves to C. A call takes its operands from `args`, in the order of the instruction's
 * sources with a word or half in each, and leaves its results in `results`. X(NAME, name) */
#define QN_CALLS(X) QN_FREQUENT_CALLS(X) QN_RARE_CALLS(X)

/* These are compiled for each vector unit. */
#define QN_FREQUENT_CALLS(X)                                                                       \
    X(LOAD, load)                                                                                  \
    X(LOAD_INVARIANT, load_invariant)                                                              \
    X(STORE, store)                                                                                \
    X(ATOMIC, atomic)                                                                              \
    X(FENCE, fence)                                                                                \
    X(SHARED, shared)                                                                              \
    X(PRIVATE, private)                                                                            \
    X(SUBGROUP, subgroup)                                                                          \
    X(MATRIX, matrix)                                                                              \
    X(TEXTURE, texture)                                                                            \
    X(TEXTURE_INDIRECT, texture_indirect)                                                          \
    X(WRITE_IMAGE, write_image)                                                                    \
    X(EXPORT_TILE, export_tile)                                                                    \
    X(READ_TILE, read_tile)                                                                        \
    X(POSITION, position)                                                                          \
    X(TEST_SAMPLES, test_samples)

#define QN_RARE_CALLS(X)                                                                           \
    X(ARITHMETIC, arithmetic)                                                                      \
    X(LANEWISE, lanewise)                                                                          \
    X(LATCH, latch)                                                                                \
    X(TRACE, trace)                                                                                \
    X(TIMEOUT, timeout)                                                                            \
    X(BAD_SHIFT, bad_shift)                                                                        \
    X(BAD_SAMPLE_MASK, bad_sample_mask)                                                            \
    X(STALE_QUAD, stale_quad)                                                                      \
    X(UNTESTED_SAMPLE, untested_sample)                                                            \
    X(CHECK_BARRIER, check_barrier)

enum qn_call {
#define QN_CALL_ENUMERATE(upper, lower) QN_CALL_##upper,
    QN_CALLS(QN_CALL_ENUMERATE)
#undef QN_CALL_ENUMERATE
    QN_CALL_COUNT,
};

struct qn_exec;

/* Does instruction `index` for some lanes, at least one. False after filling the report. */
typedef bool qn_call_fn(struct qn_exec *exec, uint32_t index, uint32_t lanes);

#define QN_CALL_DECLARE(upper, lower) qn_call_fn qn_call_##lower;
QN_RARE_CALLS(QN_CALL_DECLARE)
#undef QN_CALL_DECLARE
#define QN_CALL_DECLARE(upper, lower) QN_DECLARE_VECTORISED(qn_call_fn, qn_call_##lower);
QN_FREQUENT_CALLS(QN_CALL_DECLARE)
#undef QN_CALL_DECLARE

#define QN_MAX_CALL_ARGS 18 /* 16 texture parameters and two table indices */
#define QN_MAPPING_CACHE_SIZE 64

/* The instructions that may run in loops unless QUINCE_WATCHDOG says otherwise: in one SIMD group
 * of a draw, and in one workgroup. Then how many a barrier counts for. */
#define QN_WATCHDOG_DRAW_INSTRUCTIONS (INT64_C(1) << 27)
#define QN_WATCHDOG_COMPUTE_INSTRUCTIONS (INT64_C(1) << 38)
#define QN_BARRIER_COST 256

/* Bytes after threadgroup memory that a load may read and not use. */
#define QN_SHARED_SLACK_B 64

/* What memory holds before a program writes it. */
#define QN_POISON_BYTE 165

struct qn_compute_group {
    union qn_lanes local[3], local_index;
    uint32_t id[3], size[3], origin[3];
    uint32_t simd_group;
};

/* The instructions with which a launch program set things up; NULL for those that it did not run.
 */
struct qn_latches {
    const struct qn_instr *alloc, *target, *frame, *jump;
};

/* Floats that LLVM would take for an identity, and so skip the flushing of denormals. */
#define QN_HIDDEN_FLOATS {1.0f, -1.0f, -0.0f}

/* What an indirect texture instruction was last bound to. A launch cannot change its tables. */
struct qn_recent_binding {
    uint64_t launch_number;
    uint64_t site_and_slots;
    struct qn_texture_binding binding;
};
#define QN_RECENT_BINDING_BITS 10

struct qn_exec {
    union qn_lanes args[QN_MAX_CALL_ARGS], results[4];
    union qn_lanes operands[3]; /* of LANEWISE, whose index is an operation; then its result */
    void *bases[QN_BASE_COUNT];
    qn_call_fn *calls[QN_CALL_COUNT];
    union qn_lanes *slots; /* the variables, then the interpreter's values */
    int64_t budget;        /* what is left of the watchdog's instructions */
    int64_t limit;         /* and how many there were */
    uint32_t launched;
    float hidden_floats[3];

    /* Fragment programs */
    uint64_t quad_x_px, quad_y_px; /* a byte for each quad: its corner within the tile */
    uint32_t untested[QN_MAX_SAMPLES], killed[QN_MAX_SAMPLES];
    /* Until the tests are released: the lanes with no sample left, and the others of their quads.
     */
    uint32_t dying, beside_dying;

    /* How many atomics in a row have left memory as it was, and the instruction of the last. */
    uint32_t idle_atomics, idle_atomic_index;

    const struct qn_shader_program *program;
    const struct qn_sim_launch *launch;
    const struct qn_shader_hooks *hooks;
    const struct qn_address_space *space;
    struct qn_mapping mappings[QN_MAPPING_CACHE_SIZE]; /* by instruction */
    uint64_t nowhere;                                  /* what a soft fault reads and writes */
    struct qn_report *report;
    struct qn_mapping shared; /* threadgroup memory, from address 0 */
    struct qn_latches latches;
    unsigned vector_unit; /* enum qn_vector_unit */
    struct qn_recent_binding recent_bindings[1 << QN_RECENT_BINDING_BITS];
};

/* What a run of a SIMD group returns. A run starts at 0, or at what the last one returned. */
enum {
    QN_RUN_STOPPED,
    QN_RUN_FAILED,
    QN_RUN_START_AGAIN, /* from host code: the interpreter must run the group (host/emit_fma.c) */
    QN_RUN_YIELDED,     /* plus the label at which to resume */
};

/* Reports a broken rule with the instruction that broke it. Returns false. */
bool qn_exec_fail(struct qn_exec *exec, uint32_t index, const char *rule, const char *format, ...)
    QN_PRINTF(4, 5) __attribute__((cold));

#ifdef QN_VECTOR_UNIT
/* Leaves, of some lanes, those whose writes to memory count. False after filling the report. */
bool QN_VECTORISED(qn_exec_keep_writers)(struct qn_exec *exec, uint32_t index, uint32_t *lanes);
#endif
