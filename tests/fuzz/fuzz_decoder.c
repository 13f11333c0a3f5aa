/* Fuzzes the decoder, with the encoder, the disassembler and the hazard checker behind it. */
#include "../isa/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
    qn_abort_if_broken(qn_broken_by_code(data, size_B));
    return 0;
}
