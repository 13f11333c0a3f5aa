/* Drives LLVM. The IR is optimised already, so this runs little more than the code generator. */
#include <sys/mman.h>

#include "base/debug.h"
#include "sim/shader/host/emit.h"
#include "sim/shader/host/target.h"

/* Generous guesses at the addresses that LLVM needs: to load, and to compile. */
#define LOAD_ROOM_B ((size_t)256 << 20)
#define COMPILE_ROOM_B ((size_t)128 << 20)
#define NODE_ROOM_B ((size_t)16 << 10)

/* LLVM aborts the process when an allocation fails. So under a limit such as `ulimit -v`, a program
 * is compiled only if there is plenty of room, and else stays on the interpreter. */
static bool has_room(const struct qn_host_request *request)
{
    const size_t size_B = (qn_host_compiler_is_loaded() ? 0 : LOAD_ROOM_B) + COMPILE_ROOM_B +
                          request->ir->count * NODE_ROOM_B;
    void *room = mmap(NULL, size_B, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, size_B) == 0;
}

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
    if (!has_room(request) || !qn_llvm_acquire())
        return false;
    bool compiled = compile(request, image);
    qn_llvm_release();
    return compiled;
}
