/* Whether the simulator can compile shaders to host code. Without that it interprets them all. */
#pragma once

#include <stdbool.h>

/* Loads LLVM if it is not loaded yet. `text` gets its version, or why there is none, and stays. */
bool qn_host_compiler_is_usable(const char **text);
