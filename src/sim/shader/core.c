/* Creates the shader core and its threads, and sets the host's floating-point mode for them. */
#include "sim/shader/core.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/debug.h"

#if defined(__x86_64__)
#include <pmmintrin.h>

#define SHADER_FLOAT_MODE (_MM_MASK_MASK | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON)

static uint64_t swap_float_mode(uint64_t mode)
{
    uint64_t old = _mm_getcsr();
    _mm_setcsr(mode);
    return old;
}
#elif defined(__aarch64__)
#define SHADER_FLOAT_MODE (1u << 24) /* FPCR.FZ alone */

static uint64_t swap_float_mode(uint64_t mode)
{
    uint64_t old;
    __asm__ volatile("mrs %0, fpcr\n\tmsr fpcr, %1" : "=&r"(old) : "r"(mode) : "memory");
    return old;
}
#else
#error "The simulator needs an x86-64 or AArch64 host"
#endif

struct qn_shader_options qn_shader_default_options(void)
{
    return (struct qn_shader_options){
        .engine = qn_debug(QN_DEBUG_INTERP) ? QN_SHADER_INTERPRET
                  : qn_debug(QN_DEBUG_JIT)  ? QN_SHADER_COMPILE
                                            : QN_SHADER_COMPILE_HOT,
        .vector_unit = qn_cpu_vector_unit(),
        .disk_cache = !qn_debug(QN_DEBUG_NOCACHE),
        .trace = qn_debug(QN_DEBUG_TRACE),
    };
}

struct qn_shader_core *qn_shader_core_create_with(struct qn_shader_options options)
{
    struct qn_shader_core *core = calloc(1, sizeof(*core));
    if (!core)
        return NULL;
    core->options = options;
    core->compilations = (struct qn_compile_queue)QN_EMPTY_COMPILE_QUEUE;
    qn_sim_program_cache_init(&core->cache);
    return core;
}

struct qn_shader_core *qn_shader_core_create(void)
{
    return qn_shader_core_create_with(qn_shader_default_options());
}

void qn_shader_core_destroy(struct qn_shader_core *core)
{
    if (!core)
        return;
    qn_sim_program_cache_finish(&core->cache);
    qn_compile_queue_finish(&core->compilations);
    free(core);
}

void qn_shader_core_begin_job(struct qn_shader_core *core, const struct qn_address_space *space)
{
    core->space = space;
    qn_sim_program_cache_begin_job(&core->cache);
}

static int64_t watchdog_limit(int64_t usual)
{
    static _Atomic bool has_complained;
    const char *wanted = getenv("QUINCE_WATCHDOG");
    if (!wanted || !*wanted)
        return usual;

    char *end;
    const double limit = strtod(wanted, &end);
    if (!*end && limit >= 1 && limit <= 1e18)
        return (int64_t)limit;
    if (!atomic_exchange(&has_complained, true))
        qn_log("QUINCE_WATCHDOG must be a number from 1 to 1e18, not '%s'", wanted);
    return usual;
}

struct qn_shader_thread *qn_shader_thread_create(struct qn_shader_core *core)
{
    static const struct qn_shader_hooks no_hooks;
    struct qn_shader_thread *thread =
        aligned_alloc(_Alignof(struct qn_shader_thread), sizeof(*thread));
    if (!thread)
        return NULL;

#define RARE(upper, lower) [QN_CALL_##upper] = qn_call_##lower,
#define FREQUENT(upper, lower)                                                                     \
    [QN_CALL_##upper] = QN_PICK_VECTORISED(qn_call_##lower, core->options.vector_unit),
    *thread = (struct qn_shader_thread){
        .core = core,
        .draw_limit = watchdog_limit(QN_WATCHDOG_DRAW_INSTRUCTIONS),
        .compute_limit = watchdog_limit(QN_WATCHDOG_COMPUTE_INSTRUCTIONS),
        .exec = {.bases = {[QN_BASE_EXEC] = &thread->exec},
                 .calls = {QN_FREQUENT_CALLS(FREQUENT) QN_RARE_CALLS(RARE)},
                 .hidden_floats = QN_HIDDEN_FLOATS,
                 .hooks = &no_hooks,
                 .vector_unit = core->options.vector_unit},
    };
    return thread;
}

void qn_shader_thread_destroy(struct qn_shader_thread *thread)
{
    if (!thread)
        return;
    for (unsigned i = 0; i < QN_LAUNCH_SHAPES; i++)
        qn_launch_shape_finish(&thread->shapes[i]);
    free(thread->scratch);
    free(thread);
}

void qn_shader_thread_set_hooks(struct qn_shader_thread *thread,
                                const struct qn_shader_hooks *hooks)
{
    thread->exec.hooks = hooks;
}

void qn_shader_thread_enter(struct qn_shader_thread *thread, struct qn_report *report)
{
    if (thread->job != thread->core->cache.job) {
        thread->job = thread->core->cache.job;
        thread->exec.space = thread->core->space;
        thread->launch_mapping = (struct qn_mapping){0};
        memset(thread->exec.mappings, 0, sizeof(thread->exec.mappings));
    }
    thread->exec.report = report;
    thread->host_float_mode = swap_float_mode(SHADER_FLOAT_MODE);
}

void qn_shader_thread_leave(struct qn_shader_thread *thread)
{
    swap_float_mode(thread->host_float_mode);
}
