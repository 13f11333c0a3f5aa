/* Checks the driver's libraries, and points libglvnd, the other APIs' loaders and Mesa at them. */
#include "tools/cli/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/install.h"
#include "base/macros.h"
#include "base/replace.h"
#include "tools/cli/cli.h"
#include "util/hash_table.h"

#define NODE_LIBRARY "libquince-node.so"
#define GLX_VENDOR_LIBRARY "libquince-glx-vendor.so"
#define EGL_LIBRARY "libEGL_quince.so.0"
#define OPENCL_LIBRARY "libOpenCL_quince.so"
#define NO_OPENCL_LIBRARY "libquince-no-opencl.so"
#define UNPRELOADABLE ": $"
#define EGL_VENDOR_FILE "egl-vendor.json"
#define VULKAN_MANIFEST "vulkan-icd.json"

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
        refuse(why, "cannot load the driver", path ? dlerror() : "out of memory");
    free(path);
    return loaded;
}

static bool can_read(const char *name, const char *refusal, struct qn_reason *why)
{
    char *path = qn_data_path(name);
    const bool readable = path && access(path, R_OK) == 0;
    if (!readable)
        refuse(why, refusal, path ? path : "out of memory");
    free(path);
    return readable;
}

bool qn_cli_driver_loads(struct qn_reason *why)
{
    /* Each after those that it needs, so that an error names the one at fault. */
    static const char *const libraries[] = {"libgallium-quince.so", "libgbm.so.1", EGL_LIBRARY,
                                            "libGLX_quince.so.0", "libvulkan_quince.so"};
    for (size_t i = 0; i < QN_ARRAY_SIZE(libraries); i++) {
        if (!library_loads(libraries[i], why))
            return false;
    }
    if (!dlopen("libGLdispatch.so.0", RTLD_LAZY | RTLD_LOCAL))
        return refuse(why, "libglvnd, which leads programs to the driver, is missing", dlerror());

    return can_read(EGL_VENDOR_FILE, "cannot read the EGL vendor file", why) &&
           can_read(VULKAN_MANIFEST, "cannot read the Vulkan manifest", why);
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

static bool write_vendor_file(int fd, void *library)
{
    json_t *vendor = json_pack("{ss s{ss}}", "file_format_version", "1.0.0", "ICD", "library_path",
                               (const char *)library);
    const bool written = vendor && json_dumpfd(vendor, fd, 0) == 0;
    json_decref(vendor);
    return written;
}

/* The installed vendor file cannot know where the tree will be, so it names the library without a
 * folder. One in the user's cache names it in full. Gives its path to free, or NULL. */
static char *make_vendor_file(char *library)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const bool has_cache = cache && *cache == '/';
    char *path;
    if ((!has_cache && (!home || *home != '/')) ||
        asprintf(&path, "%s%s/quince/egl-vendor-%08x.json", has_cache ? cache : home,
                 has_cache ? "" : "/.cache", _mesa_hash_string(library)) < 0)
        return NULL;

    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    if (!strchr(path, ':') && qn_replace_file(path, write_vendor_file, library))
        return path;
    free(path);
    return NULL;
}

/* Launchers often reset LD_LIBRARY_PATH, so EGL and GLX each get a way in that does without it.
 * Where that cannot be had, the variable still serves. */
static void add_direct_ways(void)
{
    char *egl = qn_library_path(EGL_LIBRARY), *glx = qn_library_path(GLX_VENDOR_LIBRARY);
    char *vendor = egl ? make_vendor_file(egl) : NULL;
    if (vendor)
        prepend_to_path("__EGL_VENDOR_LIBRARY_FILENAMES", vendor);
    if (glx && !strpbrk(glx, UNPRELOADABLE) && access(glx, R_OK) == 0)
        prepend_to_path("LD_PRELOAD", glx);
    free(vendor);
    free(glx);
    free(egl);
}

/* The ICD loader of ocl-icd reads the first variable, and that of Khronos the second. */
static bool select_opencl(struct qn_reason *why)
{
    char *path = qn_library_path(OPENCL_LIBRARY);
    if (path && access(path, F_OK) != 0) {
        free(path);
        path = qn_library_path(NO_OPENCL_LIBRARY);
    }
    const bool ok =
        path && !setenv("OCL_ICD_VENDORS", path, true) && !setenv("OCL_ICD_FILENAMES", path, true);
    free(path);
    return ok || refuse(why, "cannot set the environment", "out of memory");
}

static bool set_paths(struct qn_reason *why)
{
    char *libraries = qn_library_path(""), *gbm = qn_library_path("gbm");
    char *vendor = qn_data_path(EGL_VENDOR_FILE);
    char *manifest = qn_data_path(VULKAN_MANIFEST);
    bool ok = libraries && gbm && vendor && manifest;

    if (ok && strpbrk(libraries, ":;$")) {
        ok = refuse(why, "the dynamic loader cannot search a folder with : ; or $ in its name",
                    libraries);
    } else if (!ok || !prepend_to_path("LD_LIBRARY_PATH", libraries) ||
               setenv("GBM_BACKENDS_PATH", gbm, true) ||
               setenv("__EGL_VENDOR_LIBRARY_FILENAMES", vendor, true) ||
               setenv("VK_DRIVER_FILES", manifest, true) ||
               setenv("VK_ICD_FILENAMES", manifest, true)) { /* for loaders before 1.3.207 */
        ok = refuse(why, "cannot set the environment", "out of memory");
    }
    free(libraries);
    free(gbm);
    free(vendor);
    free(manifest);
    return ok;
}

/* Libraries built with ASan or TSan need its runtime to be the program's first. Otherwise NULL. */
static const char *sanitizer_runtime(void)
{
    Dl_info runtime;
    void *symbol = dlsym(RTLD_NEXT, "__asan_init");
    if (!symbol)
        symbol = dlsym(RTLD_NEXT, "__tsan_init");
    return symbol && dladdr(symbol, &runtime) ? runtime.dli_fname : NULL;
}

/* EGL is preloaded too, and the Vulkan driver kept: if they were unloaded, what Mesa keeps in its
 * globals would be reported as leaked. */
static bool preload_sanitizer(struct qn_reason *why)
{
    const char *runtime = sanitizer_runtime();
    return !runtime ||
           (prepend_to_path("LD_PRELOAD", EGL_LIBRARY) && prepend_to_path("LD_PRELOAD", runtime) &&
            !setenv("VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING", "1", true)) ||
           refuse(why, "cannot set the environment", "out of memory");
}

bool qn_cli_driver_select(const struct qn_device_info *device, const char *which,
                          struct qn_reason *why)
{
    /* A NULL value removes a variable that could lead to another renderer. */
    const char *const settings[][2] = {
        {"__GLX_VENDOR_LIBRARY_NAME", "quince"},
        {"GALLIUM_DRIVER", NULL}, /* An X server reads it too, and its Mesa has no Quince. */
        {"QUINCE_DEVICE", device->simulated ? "sim" : which},
        {"LIBGL_ALWAYS_SOFTWARE", device->simulated ? "1" : NULL},
        {"LIBGL_ALWAYS_INDIRECT", NULL},
        {"MESA_LOADER_DRIVER_OVERRIDE", NULL},
        {"RUSTICL_ENABLE", NULL},
        {"VK_ADD_DRIVER_FILES", NULL},
        {"VK_LOADER_DRIVERS_SELECT", NULL},
        {"VK_LOADER_DRIVERS_DISABLE", NULL},
    };
    for (size_t i = 0; i < QN_ARRAY_SIZE(settings); i++) {
        const char *name = settings[i][0], *value = settings[i][1];
        if (value ? setenv(name, value, true) : unsetenv(name))
            return refuse(why, "cannot set the environment", name);
    }
    if (!set_paths(why) || !select_opencl(why))
        return false;
    add_direct_ways();
    return preload_sanitizer(why);
}

bool qn_cli_preload(const char *library, struct qn_reason *why)
{
    const char *runtime = sanitizer_runtime();
    char *path = qn_library_path(library);
    bool ok = false;

    if (!path || access(path, R_OK) != 0)
        refuse(why, "cannot read a library to preload", path ? path : "out of memory");
    else if (strpbrk(path, UNPRELOADABLE))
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
