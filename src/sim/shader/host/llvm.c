/* Loads LLVM. */
#include "sim/shader/host/llvm.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/debug.h"
#include "sim/host_compiler.h"
#include "sim/shader/host/host.h"
#include "sim/shader/host/target.h"

#define OLDEST_MAJOR 19u
#define EARLY_COMPILATIONS 256
#define MAJORS_SOUGHT 12u

struct qn_llvm qn_llvm;
static char description[256]; /* the version, or why none was loaded */
static atomic_bool loaded, exiting;
static atomic_uint users, compilations;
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

static void wait_as_thread_ends(void *unused)
{
    (void)unused;
    wait_for_users();
}

/* One that LLVM adds in the very compilation that is under way would still run first. But exit()
 * starts with the destructors of its own thread, which is nearly always the main one. */
__attribute__((constructor)) static void watch_main_thread(void)
{
    /* NOLINTBEGIN(bugprone-reserved-identifier) */
    extern int __cxa_thread_atexit_impl(void (*)(void *), void *, void *) __attribute__((weak));
    extern void *__dso_handle;
    /* NOLINTEND(bugprone-reserved-identifier) */
    if (__cxa_thread_atexit_impl && gettid() == getpid())
        __cxa_thread_atexit_impl(wait_as_thread_ends, NULL, (void *)&__dso_handle);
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

/* The C API is stable, so any version will do, and not only the one whose headers built this.
 * Distributions name the library differently, and some keep it off the search path. */
static void *open_library(void)
{
    for (unsigned major = OLDEST_MAJOR; major < OLDEST_MAJOR + MAJORS_SOUGHT; major++) {
        char name[32], other_name[32];
        snprintf(name, sizeof(name), "libLLVM.so.%u.1", major);
        snprintf(other_name, sizeof(other_name), "libLLVM-%u.so", major);
        void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
        if (library || (library = dlopen(other_name, RTLD_LAZY | RTLD_LOCAL)))
            return library;
    }
    return dlopen(QN_LLVM_LIBRARY_DIR "/libLLVM.so", RTLD_LAZY | RTLD_LOCAL);
}

static void load(void)
{
    void *library = open_library();
    if (!library || !find_functions(library) || !initialise_back_end(library)) {
        snprintf(description, sizeof(description), "LLVM %u or later did not load: %s",
                 OLDEST_MAJOR, dlerror());
        return;
    }
    unsigned minor, patch;
    qn_llvm.GetVersion(&qn_llvm.major, &minor, &patch);
    snprintf(description, sizeof(description), "LLVM %u.%u.%u", qn_llvm.major, minor, patch);
    loaded = !atexit(wait_for_users);
}

bool qn_host_compiler_is_usable(const char **text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *text = description;
    return loaded;
}

bool qn_llvm_acquire(void)
{
    static atomic_bool has_complained;
    const char *why = NULL;
    using_process = getpid();
    users++;
    if (!exiting && qn_host_compiler_is_usable(&why))
        return true;
    users--;
    if (why && !atomic_exchange(&has_complained, true))
        qn_log("the simulator will interpret all shaders, which is slower, because %s", why);
    return false;
}

/* Exit handlers run in reverse order, and LLVM adds more of its own as it first meets things. */
void qn_llvm_release(void)
{
    if (compilations < EARLY_COMPILATIONS) {
        atexit(wait_for_users);
        compilations++;
    }
    users--;
}

bool qn_host_compiler_is_loaded(void)
{
    return compilations;
}
