/* 64-bit floats, which the GPU lacks, as integer code from Mesa's library. */
#pragma once

#include "nir.h"

bool qn_nir_has_doubles(nir_shader *nir);

/* The library takes long to make, so keep it. Any number of threads may use it at once. */
nir_shader *qn_doubles_library(void);
/* For a shader that has only its entry point, before qn_preprocess_shader. */
void qn_nir_lower_doubles(nir_shader *nir, const nir_shader *library);
