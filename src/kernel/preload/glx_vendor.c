/* Leads libglvnd to Quince's GLX library when a launcher has reset LD_LIBRARY_PATH.
 *
 * libglvnd takes a vendor's name and no path, and opens libGLX_NAME.so.0. This tiny library bears
 * that name and is preloaded, so the loader has it without a search. It loads the real one only
 * when a program uses GLX. */
#include <GL/glx.h>
#include <dlfcn.h>
#include <glvnd/libglxabi.h>
#include <stdlib.h>

#include "base/debug.h"
#include "base/install.h"

QN_EXPORT Bool __glx_Main(uint32_t version, const __GLXapiExports *exports, __GLXvendorInfo *vendor,
                          __GLXapiImports *imports)
{
    char *path = qn_library_path("libGLX_quince.so.0");
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
    __PFNGLXMAINPROC start = library ? dlsym(library, __GLX_MAIN_PROTO_NAME) : NULL;
    free(path);
    if (!start)
        qn_log("cannot load the GL driver: %s", dlerror());
    return start && start(version, exports, vendor, imports);
}

/* ASan refuses to start behind a preloaded library, for fear that it replaces malloc(). */
QN_EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
