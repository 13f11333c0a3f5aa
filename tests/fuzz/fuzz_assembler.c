/* Fuzzes the assembler and the hex reader. What they accept goes on to the hazard checker. */
#include <stdio.h>
#include <stdlib.h>

#include "isa/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
    const char *broken = qn_broken_by_text((const char *)data, size_B);
    if (broken) {
        fprintf(stderr, "not true: %s\n", broken);
        abort();
    }
    return 0;
}
