/* Decides when a program has run enough to be worth compiling, and holds its host code. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "sim/shader/exec.h"

/* Runs a SIMD group, as the interpreter does. */
typedef uint32_t qn_host_code(struct qn_exec *exec, uint32_t from);

enum qn_variant {
    QN_VARIANT_GENERAL,
    QN_VARIANT_BLOCK, /* only for fragment groups that are consecutive and of one primitive */
    QN_VARIANT_COUNT,
};

/* Host code in memory. */
struct qn_loaded_code {
    void *memory;
    size_t size_B;
};

struct qn_tier_variant {
    qn_host_code *_Atomic code;
    struct qn_loaded_code loaded;
    _Atomic uint64_t heat; /* instructions run without this code */
    _Atomic unsigned stage;
};

/* The programs of one core that wait for LLVM. */
struct qn_compile_queue {
    pthread_mutex_t lock;
    struct qn_compilation *first;
    pthread_t thread;
    bool has_thread; /* which may have ended */
};
#define QN_EMPTY_COMPILE_QUEUE {.lock = PTHREAD_MUTEX_INITIALIZER}

/* Waits until it is empty. Nothing may be added meanwhile. */
void qn_compile_queue_finish(struct qn_compile_queue *queue);

/* Starts zeroed. Any thread may use it. */
struct qn_tier {
    struct qn_tier_variant variants[QN_VARIANT_COUNT];
    struct qn_compile_queue *queue; /* if it has ever been in one */
};

/* The best code that there is for a variant, or NULL. */
static inline qn_host_code *qn_tier_code(struct qn_tier *tier, enum qn_variant variant)
{
    qn_host_code *code = atomic_load_explicit(&tier->variants[variant].code, memory_order_acquire);
    return code ? code
                : atomic_load_explicit(&tier->variants[QN_VARIANT_GENERAL].code,
                                       memory_order_acquire);
}

/* Counts work done, and fetches or compiles the code once that has become worth it. */
void qn_tier_warm(struct qn_shader_program *program, enum qn_variant variant, uint64_t instructions,
                  const struct qn_shader_options *options, struct qn_compile_queue *queue);

/* Gets the code now, unless that has been tried or another thread is at it. */
void qn_tier_compile(struct qn_shader_program *program, enum qn_variant variant,
                     const struct qn_shader_options *options);

void qn_tier_finish(struct qn_tier *tier);
