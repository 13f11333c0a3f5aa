// Copies an acceleration structure, writes it in Vulkan's serialised form, and reads that back.
// Only the GPU knows the size: vkd3d-proton gives a structure all the rest of a shared buffer.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "nodes.glsl"

layout(push_constant, scalar) uniform Arguments { qn_serial_arguments serial; };

#define SIZES_WORD QN_SERIAL_UUID_WORDS

// Which word of the serialised form lists the address that this vector begins with, or else 0.
uint listing_word(qn_bvh_header header, uint offset_B)
{
    uint into_leaves_B = offset_B - header.leaves_B;
    bool has_address = header.instance_count != 0 && offset_B >= header.leaves_B &&
                       into_leaves_B % QN_INSTANCE_B == QN_INSTANCE_ADDRESS_B;
    return has_address ? QN_SERIAL_HEADER_B / 4 + into_leaves_B / QN_INSTANCE_B * 2 : 0;
}

uint64_t serialised_bytes(uint instances)
{
    return serial.serialised + (QN_SERIAL_HEADER_B + 8 * instances);
}

#define FOR_EACH_VECTOR(header) \
    for (uint offset_B = 16 * gl_GlobalInvocationID.x; offset_B < header.size_B; \
         offset_B += 16 * serial.threads)

void copy()
{
    qn_bvh_header header = FixedHeader(serial.structure).value;
    FOR_EACH_VECTOR(header)
        NODE(serial.serialised, offset_B, 0) = FIXED_NODE(serial.structure, offset_B, 0);
}

void serialise()
{
    qn_bvh_header header = FixedHeader(serial.structure).value;

    FOR_EACH_VECTOR(header) {
        uint listing = listing_word(header, offset_B);
        uvec4 vector = FIXED_NODE(serial.structure, offset_B, 0);
        NODE(serialised_bytes(uint(header.instance_count)), offset_B, 0) = vector;
        if (listing != 0)
            PAIR(serial.serialised, listing) = vector.xy;
    }
    if (gl_GlobalInvocationID.x == 0) {
        for (uint i = 0; i < QN_SERIAL_UUID_WORDS; i++)
            WORD(serial.serialised, i) = serial.uuids[i];
        PAIR(serial.serialised, SIZES_WORD) = unpack32(header.serialised_size_B);
        PAIR(serial.serialised, SIZES_WORD + 2) = unpack32(header.size_B);
        PAIR(serial.serialised, SIZES_WORD + 4) = unpack32(header.instance_count);
    }
}

void deserialise()
{
    uint64_t bytes = serialised_bytes(FIXED_WORD(serial.serialised, SIZES_WORD + 4));
    qn_bvh_header header = FixedHeader(bytes).value;

    FOR_EACH_VECTOR(header) {
        uint listing = listing_word(header, offset_B);
        uvec4 vector = FIXED_NODE(bytes, offset_B, 0);
        if (listing != 0)
            vector.xy = FIXED_PAIR(serial.serialised, listing);
        NODE(serial.structure, offset_B, 0) = vector;
    }
}

void main() {}
