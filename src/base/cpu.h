/* The host CPU: which vector unit the simulator uses, and how many cores.
 *
 * A file of vector code is compiled once for each unit (`qn_vector_units` in meson.build), with
 * QN_VECTOR_UNIT defined as its suffix and QN_VECTOR_B as its register size. It names what it
 * exports with QN_VECTORISED(name); a caller declares the copies with QN_DECLARE_VECTORISED and
 * picks one with QN_PICK_VECTORISED. */
#pragma once

enum qn_vector_unit {
    QN_VECTOR_BASELINE, /* SSE2 or NEON */
    QN_VECTOR_AVX2,     /* x86-64-v3: with FMA, F16C and BMI2 */
    QN_VECTOR_AVX512,   /* x86-64-v4: F, BW, CD, DQ and VL */
};

/* The best unit that the CPU has and QUINCE_DEBUG allows. */
enum qn_vector_unit qn_cpu_vector_unit(void);
const char *qn_vector_unit_name(enum qn_vector_unit unit);

/* QUINCE_THREADS, or else the number of cores that the process may use; 1 to QN_MAX_THREADS. */
#define QN_MAX_THREADS 256
unsigned qn_cpu_threads(void);

#define QN_PASTE_EXPANDED(name, unit) name##_##unit
#define QN_PASTE(name, unit) QN_PASTE_EXPANDED(name, unit)
#define QN_VECTORISED(name) QN_PASTE(name, QN_VECTOR_UNIT)

/* `type` is a function typedef or an object type; the pick is the address of one copy. */
#ifdef __x86_64__
#define QN_DECLARE_VECTORISED(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define QN_PICK_VECTORISED(name, unit)                                                             \
    ((unit) == QN_VECTOR_AVX512 ? &name##_avx512                                                   \
     : (unit) == QN_VECTOR_AVX2 ? &name##_avx2                                                     \
                                : &name##_baseline)
#else
#define QN_DECLARE_VECTORISED(type, name) extern type name##_baseline
#define QN_PICK_VECTORISED(name, unit) ((void)(unit), &name##_baseline)
#endif
