/* Preloaded, it makes /dev/null the machine's only render node. */
#include <dlfcn.h>
#include <fnmatch.h>
#include <glob.h>

#include "base/macros.h"

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
QN_EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *out)
{
    __typeof__(&glob) next = dlsym(RTLD_NEXT, "glob");
    return next(fnmatch(pattern, "/dev/dri/renderD128", 0) == 0 ? "/dev/null" : pattern, flags,
                on_error, out);
}
