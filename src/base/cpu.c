/* Finds the host's vector unit and core count. */
#include "base/cpu.h"

#include <sched.h>
#include <stdlib.h>

#include "base/debug.h"

static enum qn_vector_unit best_unit(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return QN_VECTOR_BASELINE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512cd") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return QN_VECTOR_AVX2;
    return QN_VECTOR_AVX512;
#else
    return QN_VECTOR_BASELINE;
#endif
}

enum qn_vector_unit qn_cpu_vector_unit(void)
{
    enum qn_vector_unit best = best_unit();
    if (qn_debug(QN_DEBUG_BASELINE))
        return QN_VECTOR_BASELINE;
    return qn_debug(QN_DEBUG_AVX2) ? QN_MIN(best, QN_VECTOR_AVX2) : best;
}

const char *qn_vector_unit_name(enum qn_vector_unit unit)
{
    static const char *const names[] = {
#if defined(__x86_64__)
        [QN_VECTOR_BASELINE] = "SSE2",
#elif defined(__aarch64__)
        [QN_VECTOR_BASELINE] = "NEON",
#else
        [QN_VECTOR_BASELINE] = "generic",
#endif
        [QN_VECTOR_AVX2] = "AVX2",
        [QN_VECTOR_AVX512] = "AVX-512",
    };
    return names[unit];
}

unsigned qn_cpu_threads(void)
{
    const char *wanted = getenv("QUINCE_THREADS");
    if (wanted && *wanted) {
        char *end;
        long count = strtol(wanted, &end, 10);
        if (!*end && count >= 1 && count <= QN_MAX_THREADS)
            return count;
        qn_log("QUINCE_THREADS must be a number from 1 to %d, not '%s'", QN_MAX_THREADS, wanted);
    }

    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof(cores), &cores))
        return 1;
    return QN_CLAMP(CPU_COUNT(&cores), 1, QN_MAX_THREADS);
}
