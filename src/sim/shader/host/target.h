/* What LLVM calls the host, and its vector units. */
#pragma once

#ifdef __x86_64__
#define QN_HOST_INITIALISER(part) "LLVMInitializeX86" part
#define QN_HOST_TRIPLE "x86_64-unknown-linux-gnu"
#define QN_HOST_CPUS "x86-64", "x86-64-v3", "x86-64-v4" /* by enum qn_vector_unit */
#define QN_HOST_IS_X86 true
#else
#define QN_HOST_INITIALISER(part) "LLVMInitializeAArch64" part
#define QN_HOST_TRIPLE "aarch64-unknown-linux-gnu"
#define QN_HOST_CPUS "generic"
#define QN_HOST_IS_X86 false
#endif
