/* Checks the GL driver's libraries, and points libglvnd and Mesa at them. */
#include "tools/cli/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/install.h"
#include "base/macros.h"

#define NODE_LIBRARY "libquince-node.so"
#define EGL_VENDOR_FILE "egl-vendor.json"

static bool refuse(struct qn_reason *why, const char *what, const char *detail)
{
    snprintf(why->text, sizeof(why->text), "%s: %s", what, detail);
    return false;
}

static bool library_loads(const char *name, struct qn_reason *why)
{
    char *path = qn_library_path(name);
    bool loaded = path && dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!loaded)
        refuse(why, "cannot load the GL driver", path ? dlerror() : "out of memory");
    free(path);
    return loaded;
}

bool qn_cli_driver_loads(struct qn_reason *why)
{
    /* Each after those that it needs, which the loader would not find by itself here. */
    static const char *const libraries[] = {"libgallium-quince.so", "libgbm.so.1",
                                            "libEGL_quince.so.0", "libGLX_quince.so.0"};
    for (size_t i = 0; i < QN_ARRAY_SIZE(libraries); i++) {
        if (!library_loads(libraries[i], why))
            return false;
    }
    if (!dlopen("libGLdispatch.so.0", RTLD_LAZY | RTLD_LOCAL))
        return refuse(why, "libglvnd, which leads programs to the driver, is missing", dlerror());

    char *vendor = qn_data_path(EGL_VENDOR_FILE);
    bool readable = vendor && access(vendor, R_OK) == 0;
    if (!readable)
        refuse(why, "cannot read the EGL vendor file", vendor ? vendor : "out of memory");
    free(vendor);
    return readable;
}

static bool prepend_to_path(const char *variable, const char *folder)
{
    const char *old = getenv(variable);
    char *value;
    if (asprintf(&value, "%s%s%s", folder, old && *old ? ":" : "", old ? old : "") < 0)
        return false;
    bool ok = setenv(variable, value, true) == 0;
    free(value);
    return ok;
}

static bool set_paths(struct qn_reason *why)
{
    char *libraries = qn_library_path(""), *gbm = qn_library_path("gbm");
    char *vendor = qn_data_path(EGL_VENDOR_FILE);
    bool ok = libraries && gbm && vendor;

    if (ok && strpbrk(libraries, ":;$")) {
        ok = refuse(why, "the dynamic loader cannot search a folder with : ; or $ in its name",
                    libraries);
    } else if (!ok || !prepend_to_path("LD_LIBRARY_PATH", libraries) ||
               setenv("GBM_BACKENDS_PATH", gbm, true) ||
               setenv("__EGL_VENDOR_LIBRARY_FILENAMES", vendor, true)) {
        ok = refuse(why, "cannot set the environment", "out of memory");
    }
    free(libraries);
    free(gbm);
    free(vendor);
    return ok;
}

/* Libraries built with ASan need its runtime to be the program's first. NULL in other builds. */
static const char *sanitizer_runtime(void)
{
    Dl_info runtime;
    void *symbol = dlsym(RTLD_NEXT, "__asan_init");
    return symbol && dladdr(symbol, &runtime) ? runtime.dli_fname : NULL;
}

/* EGL is preloaded too: if it were unloaded, what Mesa keeps in its globals would be reported as
 * leaked. */
static bool preload_sanitizer(struct qn_reason *why)
{
    const char *runtime = sanitizer_runtime();
    return !runtime ||
           (prepend_to_path("LD_PRELOAD", "libEGL_quince.so.0") &&
            prepend_to_path("LD_PRELOAD", runtime)) ||
           refuse(why, "cannot set the environment", "out of memory");
}

bool qn_cli_driver_select(const struct qn_device_info *device, const char *which,
                          struct qn_reason *why)
{
    /* A NULL value removes a variable that could lead to another renderer. */
    const char *const settings[][2] = {
        {"__GLX_VENDOR_LIBRARY_NAME", "quince"},
        {"GALLIUM_DRIVER", "quince"},
        {"QUINCE_DEVICE", device->simulated ? "sim" : which},
        {"LIBGL_ALWAYS_SOFTWARE", device->simulated ? "1" : NULL},
        {"LIBGL_ALWAYS_INDIRECT", NULL},
        {"MESA_LOADER_DRIVER_OVERRIDE", NULL},
    };
    for (size_t i = 0; i < QN_ARRAY_SIZE(settings); i++) {
        const char *name = settings[i][0], *value = settings[i][1];
        if (value ? setenv(name, value, true) : unsetenv(name))
            return refuse(why, "cannot set the environment", name);
    }
    return set_paths(why) && preload_sanitizer(why);
}

bool qn_cli_preload(const char *library, struct qn_reason *why)
{
    const char *runtime = sanitizer_runtime();
    char *path = qn_library_path(library);
    bool ok = false;

    if (!path || access(path, R_OK) != 0)
        refuse(why, "cannot read a library to preload", path ? path : "out of memory");
    else if (strpbrk(path, ": $"))
        refuse(why, "the dynamic loader cannot preload a path with : $ or a space in it", path);
    else if (!(ok = prepend_to_path("LD_PRELOAD", path) &&
                    (!runtime || prepend_to_path("LD_PRELOAD", runtime))))
        refuse(why, "cannot set the environment", "out of memory");
    free(path);
    return ok;
}

bool qn_cli_show_render_node(struct qn_reason *why)
{
    return qn_cli_preload(NODE_LIBRARY, why);
}

const char *qn_cli_default_device(void)
{
    const char *chosen = getenv("QUINCE_DEVICE");
    return chosen && *chosen ? chosen : "auto";
}
