/* LLVM's C API, loaded when the first program needs compiling. Every call goes through a pointer
 * from our own handle, so another LLVM in the process neither sees ours nor replaces it. */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdbool.h>

/* clang-format off */
#define QN_LLVM_FUNCTIONS(X)                                                                       \
    X(GetVersion) X(GetTargetFromTriple) X(CreateTargetMachine)                                    \
    X(DisposeTargetMachine) X(TargetMachineEmitToMemoryBuffer) X(GetBufferStart) X(GetBufferSize)  \
    X(DisposeMemoryBuffer) X(DisposeMessage) X(CreatePassBuilderOptions) X(RunPasses)              \
    X(DisposePassBuilderOptions) X(ConsumeError) X(ContextCreate) X(ContextDispose)                \
    X(ModuleCreateWithNameInContext) X(SetTarget) X(DisposeModule) X(CreateBuilderInContext)       \
    X(DisposeBuilder) X(AddFunction) X(GetParam) X(AddTargetDependentFunctionAttr)                 \
    X(AddAttributeAtIndex) X(CreateEnumAttribute) X(GetEnumAttributeKindForName)                   \
    X(AppendBasicBlockInContext) X(PositionBuilderAtEnd) X(GetInsertBlock)                         \
    X(GetBasicBlockTerminator) X(GetMDKindIDInContext) X(MDNodeInContext) X(MDStringInContext)     \
    X(SetMetadata) X(SetAlignment) X(LookupIntrinsicID) X(GetIntrinsicDeclaration)                 \
    X(GlobalGetValueType) X(TypeOf) X(IntTypeInContext) X(FloatTypeInContext) X(HalfTypeInContext) \
    X(PointerTypeInContext) X(VectorType) X(FunctionType) X(ConstInt) X(ConstNull) X(ConstVector)  \
    X(GetPoison) X(BuildAlloca) X(BuildLoad2) X(BuildStore) X(BuildGEP2) X(BuildBinOp)             \
    X(BuildCast) X(BuildFNeg) X(BuildICmp) X(BuildFCmp) X(BuildSelect) X(BuildCall2)               \
    X(BuildInsertElement) X(BuildExtractElement) X(BuildShuffleVector) X(BuildBr) X(BuildCondBr)   \
    X(BuildSwitch) X(AddCase) X(BuildRet) X(BuildPhi) X(AddIncoming)
/* clang-format on */

struct qn_llvm {
#define QN_LLVM_MEMBER(name) __typeof__(LLVM##name) *(name);
    QN_LLVM_FUNCTIONS(QN_LLVM_MEMBER)
#undef QN_LLVM_MEMBER
    unsigned major; /* of the loaded library's version */
};

extern struct qn_llvm qn_llvm;

/* From this version on, the masked loads and stores have one operand less. */
#define QN_LLVM_NO_ALIGNMENT_OPERAND 22

/* These bracket each use of `qn_llvm`. The first loads it, or says once why it cannot. Acquiring
 * also fails once the process has begun to exit. */
bool qn_llvm_acquire(void);
void qn_llvm_release(void);
