/* The compiler to host code, in a build that has no LLVM. */
#include "sim/host_compiler.h"
#include "sim/shader/host/host.h"

bool qn_host_compile(const struct qn_host_request *request, struct qn_host_image *image)
{
    (void)request, (void)image;
    return false;
}

bool qn_host_compiler_is_loaded(void)
{
    return false;
}

bool qn_host_compiler_is_usable(const char **text)
{
    *text = "Quince was built without LLVM 19 or later";
    return false;
}
