/* Loads LLVM. */
#include "sim/shader/host/llvm.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/debug.h"
#include "sim/shader/host/host.h"
#include "sim/shader/host/target.h"

struct qn_llvm qn_llvm;
static atomic_bool loaded, exiting;
static atomic_uint users;
static _Atomic pid_t using_process;

/* The application may exit during a job, and LLVM's destructors must not run under a compilation.
 * The child of a fork has only the count, and none of the threads. */
static void wait_for_users(void)
{
    const unsigned pause_us = 1000;
    exiting = true;
    while (users && using_process == getpid())
        usleep(pause_us);
}

static bool find_functions(void *library)
{
    bool found = true;
#define FIND(name) found = found && (qn_llvm.name = dlsym(library, "LLVM" #name));
    QN_LLVM_FUNCTIONS(FIND)
    return found;
}

static bool initialise_back_end(void *library)
{
    static const char *const names[] = {
        QN_HOST_INITIALISER("TargetInfo"), QN_HOST_INITIALISER("Target"),
        QN_HOST_INITIALISER("TargetMC"), QN_HOST_INITIALISER("AsmPrinter")};
    for (unsigned i = 0; i < QN_ARRAY_SIZE(names); i++) {
        void (*initialise)(void) = dlsym(library, names[i]);
        if (!initialise)
            return false;
        initialise();
    }
    return true;
}

static void load(void)
{
    /* Distributions name it differently, and some keep it off the search path. */
    static const char *const names[] = {"libLLVM.so.19.1", "libLLVM-19.so",
                                        QN_LLVM_LIBRARY_DIR "/libLLVM.so"};
    void *library = NULL;
    for (unsigned i = 0; !library && i < QN_ARRAY_SIZE(names); i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    if (!library || !find_functions(library) || !initialise_back_end(library)) {
        qn_log("the simulator will interpret all shaders, which is slower, because LLVM 19 did not "
               "load: %s",
               dlerror());
        return;
    }
    loaded = !atexit(wait_for_users);
}

bool qn_llvm_acquire(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    using_process = getpid();
    users++;
    if (!exiting && !pthread_once(&once, load) && loaded)
        return true;
    users--;
    return false;
}

/* Exit handlers run in reverse order, and LLVM adds more of its own as it first compiles. */
void qn_llvm_release(void)
{
    static atomic_bool has_compiled;
    if (!atomic_exchange(&has_compiled, true))
        atexit(wait_for_users);
    users--;
}

bool qn_host_compiler_is_loaded(void)
{
    return loaded;
}
