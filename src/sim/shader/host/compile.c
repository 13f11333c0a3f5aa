/* Drives LLVM. The IR is optimised already, so this runs little more than the code generator. */
#include "base/debug.h"
#include "sim/shader/host/emit.h"
#include "sim/shader/host/target.h"

static LLVMTargetMachineRef create_machine(enum qn_vector_unit unit)
{
    static const char *const cpus[] = {QN_HOST_CPUS};
    LLVMTargetRef target;
    if (qn_llvm.GetTargetFromTriple(QN_HOST_TRIPLE, &target, NULL))
        return NULL;
    return qn_llvm.CreateTargetMachine(target, QN_HOST_TRIPLE, cpus[unit], "", LLVMCodeGenLevelLess,
                                       LLVMRelocPIC, LLVMCodeModelSmall);
}

static bool promote_variables(LLVMModuleRef module, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = qn_llvm.CreatePassBuilderOptions();
    LLVMErrorRef error = qn_llvm.RunPasses(module, "function(mem2reg,adce)", machine, options);
    qn_llvm.DisposePassBuilderOptions(options);
    if (error)
        qn_llvm.ConsumeError(error);
    return !error;
}

static bool generate(LLVMModuleRef module, LLVMTargetMachineRef machine,
                     struct qn_host_image *image)
{
    char *message;
    LLVMMemoryBufferRef object;
    if (qn_llvm.TargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message,
                                                &object)) {
        qn_log("LLVM: %s", message);
        qn_llvm.DisposeMessage(message);
        return false;
    }
    bool linked = qn_host_link((const uint8_t *)qn_llvm.GetBufferStart(object),
                               qn_llvm.GetBufferSize(object), image);
    qn_llvm.DisposeMemoryBuffer(object);
    return linked;
}

static bool compile(const struct qn_host_request *request, struct qn_host_image *image)
{
    LLVMTargetMachineRef machine = create_machine(request->unit);
    if (!machine)
        return false;
    LLVMContextRef context = qn_llvm.ContextCreate();
    LLVMModuleRef module = qn_llvm.ModuleCreateWithNameInContext("shader", context);
    qn_llvm.SetTarget(module, QN_HOST_TRIPLE);

    bool compiled = qn_emit_function(context, module, request) &&
                    (!request->ir->variable_count || promote_variables(module, machine)) &&
                    generate(module, machine, image);
    if (!compiled)
        qn_log("a shader could not be compiled to host code, and will be interpreted");
    qn_llvm.DisposeModule(module);
    qn_llvm.ContextDispose(context);
    qn_llvm.DisposeTargetMachine(machine);
    return compiled;
}

bool qn_host_compile(const struct qn_host_request *request, struct qn_host_image *image)
{
    if (!qn_llvm_acquire())
        return false;
    bool compiled = compile(request, image);
    qn_llvm_release();
    return compiled;
}
