/* Fuzzes the decoder, with the encoder, the disassembler and the hazard checker behind it. */
#include <stdio.h>
#include <stdlib.h>

#include "isa/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
    const char *broken = qn_broken_by_code(data, size_B);
    if (broken) {
        fprintf(stderr, "not true: %s\n", broken);
        abort();
    }
    return 0;
}
