/* What must hold for any input. The seeded test and the fuzzers share these; each function returns
 * the property that is broken, or NULL. */
#pragma once

#include <stddef.h>
#include <stdint.h>

const char *qn_broken_by_code(const uint8_t *code, size_t size_B);
const char *qn_broken_by_text(const char *text, size_t length);

void qn_abort_if_broken(const char *property);
