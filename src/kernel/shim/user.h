/* Copies structures from a client that may have been built for an older or a newer UAPI. */
#pragma once

#include "kernel/shim/file.h"

/* Fields that the client lacks read as zero. Fields that the shim lacks must be zero. */
static inline int qn_shim_copy_sized(void *out, size_t known_B, const void *in, size_t given_B)
{
    for (size_t i = known_B; i < given_B; i++) {
        if (((const uint8_t *)in)[i])
            return qn_shim_refuse(EINVAL, "a structure has unknown fields that are not zero");
    }
    memset(out, 0, known_B);
    memcpy(out, in, QN_MIN(known_B, given_B));
    return 0;
}
