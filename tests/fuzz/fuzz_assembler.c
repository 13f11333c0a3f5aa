/* Fuzzes the assembler and the hex reader. What they accept goes on to the hazard checker. */
#include "../isa/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
    qn_abort_if_broken(qn_broken_by_text((const char *)data, size_B));
    return 0;
}
