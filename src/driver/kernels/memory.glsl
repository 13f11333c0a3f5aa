// What all kernels share: their extensions, their arguments, and pointers to words.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

#include "arguments.h"

// Declares two pointers to a type: `name`, and one for memory that nothing writes during the
// dispatch. If the arguments alone give such an address, it must be good on every path.
#define RECORD_TYPES(name, type)                                                                   \
    layout(buffer_reference, scalar, buffer_reference_align = 4) buffer name { type value; };      \
    layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Fixed##name { type value; };

RECORD_TYPES(Word, uint)
RECORD_TYPES(Pair, uvec2)
RECORD_TYPES(Vector, uvec4)

// An instruction adds an unsigned index to an address for free. An array's index would be signed.
#define AT_WORD(pointer, address, index) pointer((address) + (uint64_t(uint(index)) << 2)).value
#define WORD(address, index) AT_WORD(Word, address, index)
#define PAIR(address, index) AT_WORD(Pair, address, index)
#define FIXED_WORD(address, index) AT_WORD(FixedWord, address, index)
#define FIXED_PAIR(address, index) AT_WORD(FixedPair, address, index)
#define FIXED_VECTOR(address, index) AT_WORD(FixedVector, address, index)

// An element of an index buffer, whose address is a multiple of 4.
uint load_index(uint64_t address, uint element, uint log2_size_B)
{
    uint bits = 8 << log2_size_B, word = FIXED_WORD(address, element >> (2 - log2_size_B));
    return word >> (element * bits & 31) & 0xffffffffu >> (32 - bits);
}

// Does nothing if the address is 0. The GPU has no 64-bit atomics.
void add_to_counter(uint64_t address, uint64_t value)
{
    if (address == 0)
        return;
    uvec2 words = unpack32(value);
    uint old = atomicAdd(WORD(address, 0), words.x);
    atomicAdd(WORD(address, 1), words.y + (old + words.x < old ? 1 : 0));
}

// Stores the bits of a word that are in the mask. The others may belong to another thread, or to
// the CPU, so they are never written back.
void store_bits(uint64_t address, uint index, uint value, uint mask)
{
    if (mask == 0xffffffffu) {
        WORD(address, index) = value;
    } else {
        atomicAnd(WORD(address, index), ~mask);
        atomicOr(WORD(address, index), value & mask);
    }
}

// Stores the bytes of one word that lie in the range. At least one does.
void store_in_range(qn_byte_range range, uint index, uint value)
{
    uint skipped_B = index == 0 ? range.start_B : 0;
    uint spare_B = 4 - min(range.end_B - 4 * index, 4);
    store_bits(range.address, index, value,
               (0xffffffffu << 8 * skipped_B) & (0xffffffffu >> 8 * spare_B));
}

uint64_t load_value(uint64_t address, uint index)
{
    return pack64(u32vec2(WORD(address, 2 * index), WORD(address, 2 * index + 1)));
}

// Stores the low word of a value, or both.
void store_value(uint64_t address, uint index, uint64_t value, uint words)
{
    WORD(address, words * index) = unpack32(value).x;
    if (words == 2)
        WORD(address, 2 * index + 1) = unpack32(value).y;
}
