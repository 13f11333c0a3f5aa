/* The formats of the recorded descriptors, which go by the names of Apple's API. */
#pragma once

#include "driver/layout/format.h"

/* `name` ends at a space or the NUL. Fails the test if it is unknown. */
struct qn_format metal_format(const char *name);
