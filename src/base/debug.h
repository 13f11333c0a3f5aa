/* The flags of QUINCE_DEBUG, and the way that Quince's libraries speak to the user. */
#pragma once

#include "base/macros.h"

/* X(enum suffix, name in the variable, help text) */
#define QN_DEBUG_FLAGS(X)                                                                          \
    X(SHADERS, "shaders", "print each shader's NIR and machine code as it is compiled")            \
    X(VALIDATE, "validate", "validate the compiler's IR after every pass, and check its output")   \
    X(SPILL, "spill", "give the register allocator so few registers that it must spill")           \
    X(CALLS, "calls", "keep every function of an OpenCL kernel a real call if it can be one")      \
    X(PROVEN, "proven", "prefer instructions that have been through a conformance run")            \
    X(TILE_SPILL, "tilespill", "keep every colour target in memory, as if none fitted the tile")   \
    X(PERF, "perf", "say when a recompile, a flush or a stall was forced")                         \
    X(SYNC, "sync", "wait for each submission to finish")                                          \
    X(PARTIAL, "partial", "keep the tiled vertex buffer tiny, which forces partial renders")       \
    X(LOW_MEMORY, "lowmem", "refuse the driver more than 96 MiB and 64 shader entries")            \
    X(SHORT_PASSES, "shortpass", "end each render pass after a few draws")                         \
    X(GPU_COPY, "gpucopy", "have the GPU make every copy, fill and update that it can")            \
    X(SPLIT, "split",                                                                              \
      "split every draw that uses the geometry heap, as if it did not fit, and every OpenCL "      \
      "launch")                                                                                    \
    X(INTERP, "interp", "interpret every shader in the simulator")                                 \
    X(JIT, "jit", "compile every shader to host code on its first use")                            \
    X(NOCACHE, "nocache", "neither read nor write the caches on disk")                             \
    X(TRACE, "trace", "print each simulated instruction with the registers that it changed")       \
    X(AVX2, "avx2", "hold the simulator to AVX2")                                                  \
    X(BASELINE, "baseline", "hold the simulator to the host architecture's basic vector unit")     \
    X(PUBLIC_KERNEL, "public", "have the shim act as the public M4 kernel does")                   \
    X(A18, "a18", "accept an A18 Pro (G17P) render node, which is untried")

enum qn_debug_flag {
#define QN_DEBUG_ENUM(suffix, name, help) QN_DEBUG_##suffix,
    QN_DEBUG_FLAGS(QN_DEBUG_ENUM)
#undef QN_DEBUG_ENUM
    QN_DEBUG_FLAG_COUNT,
};

/* Whether QUINCE_DEBUG names the flag. The variable is read once. */
bool qn_debug(enum qn_debug_flag flag);

/* Parses a list of flags, separated by commas or spaces and in any letter case, into a mask of
 * 1 << flag. Warns of unknown names, and prints all flags for "help". */
uint32_t qn_debug_parse(const char *list);

/* Writes "quince: <message>" and a line break to standard error, in one piece. */
void qn_log(const char *format, ...) QN_PRINTF(1, 2);
