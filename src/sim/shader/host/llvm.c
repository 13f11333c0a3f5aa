/* Loads LLVM. */
#include "sim/shader/host/llvm.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/debug.h"
#include "sim/shader/host/host.h"

struct qn_llvm qn_llvm;
static atomic_bool loaded;

static bool find_functions(void *library)
{
    bool found = true;
#define FIND(name) found = found && (qn_llvm.name = dlsym(library, "LLVM" #name));
    QN_LLVM_FUNCTIONS(FIND)
    return found;
}

static void load(void)
{
    /* Distributions name it differently, and some keep it off the search path. */
    static const char *const names[] = {"libLLVM.so.19.1", "libLLVM-19.so",
                                        QN_LLVM_LIBRARY_DIR "/libLLVM.so"};
    void *library = NULL;
    for (unsigned i = 0; !library && i < QN_ARRAY_SIZE(names); i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    if (!library || !find_functions(library)) {
        qn_log("the simulator will interpret all shaders, which is slower, because LLVM 19 did not "
               "load: %s",
               dlerror());
        return;
    }
    qn_llvm.InitializeX86TargetInfo();
    qn_llvm.InitializeX86Target();
    qn_llvm.InitializeX86TargetMC();
    qn_llvm.InitializeX86AsmPrinter();
    loaded = true;
}

bool qn_llvm_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}

bool qn_host_compiler_is_loaded(void)
{
    return loaded;
}
