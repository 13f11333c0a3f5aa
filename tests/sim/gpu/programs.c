/* The rig's shaders, launch programs and entry arena, from the published instruction templates. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

/* The arguments of every launch. */
enum root {
    ROOT_IMAGES,
    ROOT_SAMPLERS,
    ROOT_COUNTERS,
    ROOT_POSITIONS,
    ROOT_VARYINGS,
    ROOT_EXTRAS,
};

#define ROOTS_OFFSET 0x200 /* in the tables region, after the descriptors */
#define SAMPLER_OFFSET 0x100

#define ACQUIRE "87 02 54 00 06 00 87 02 54 0c 08 00"
#define RELEASE "07 02 54 0c 02 00"
#define STOP "0e 00 00 00"

#define MASK_REGISTER 40

static uint8_t *type_at(uint8_t *at, const char *hex)
{
    for (char *end; *hex; hex = end)
        *at++ = strtoul(hex, &end, 16);
    return at;
}

/* Appends bytes, and returns where they start. */
static uint8_t *type(struct rig *rig, const char *hex)
{
    uint8_t *start = rig->regions[CODE].host + rig->code_B;
    rig->code_B += type_at(start, hex) - start;
    return start;
}

static uint8_t *field(uint8_t *bytes, unsigned first_bit, uint64_t value)
{
    for (unsigned bit = first_bit; value; bit++, value >>= 1)
        bytes[bit / 8] |= (value & 1) << bit % 8;
    return bytes;
}

/* The destination of the compact forms, below 64. */
static uint8_t *compact(struct rig *rig, const char *hex, unsigned destination)
{
    return field(field(type(rig, hex), 4, destination & 15), 22, destination >> 4);
}

static void wait_for(struct rig *rig, unsigned slot)
{
    field(type(rig, "06 00"), 9 + slot, 1);
}

static void literal(struct rig *rig, unsigned r, uint32_t v)
{
    uint8_t *bytes = compact(rig, "0c 80 02 00 00 00 00 00", r);
    field(field(field(bytes, 8, v & 127), 25, v >> 25), 33, v >> 7 & 15);
    field(field(bytes, 42, v >> 11 & 3), 48, v >> 13 & 0xfff);
}

static void system_value(struct rig *rig, unsigned r, unsigned number)
{
    field(compact(rig, "0c 00 10 06", r), 8, number);
    wait_for(rig, 1);
}

static void add(struct rig *rig, unsigned r, unsigned a, unsigned b)
{
    field(field(field(type(rig, "9f 01 54 00 02 00 00 a8 11 05"), 25, r), 42, a), 51, b);
}

/* Four words, or one, from the array at a root. */
static void load(struct rig *rig, unsigned r, enum root root, unsigned index, bool four)
{
    uint8_t *bytes = type(rig, four ? "67 00 54 00 00 00 20 00 57 01 00 40 40 00"
                                    : "67 00 54 00 00 00 20 00 51 01 00 40 46 00");
    field(field(field(bytes, 25, r), 32, root), 40, index);
    wait_for(rig, 6);
}

static void publish(struct rig *rig, unsigned p, unsigned r)
{
    field(field(compact(rig, "0b 81 27 81 42 08 00 00 00 00", p), 9, r), 25, r);
    wait_for(rig, 1);
}

static void store_tile(struct rig *rig, unsigned word, unsigned r)
{
    field(field(field(type(rig, "e7 06 54 00 00 00 00 4e 00 00 00 08"), 25, r), 41, word), 49,
          MASK_REGISTER);
}

/* Adds 1 to a 32-bit word of the counters. */
static void tally(struct rig *rig, unsigned index)
{
    literal(rig, 31, 1);
    uint8_t *bytes = type(rig, "67 01 54 00 00 00 00 80 00 40 00 00 60 02");
    field(field(field(bytes, 40, ROOT_COUNTERS), 47, 31), 55, index);
}

static void vertex_body(struct rig *rig, enum program program)
{
    system_value(rig, 20, 0xdd);
    system_value(rig, 21, 0xd8);
    load(rig, 0, ROOT_POSITIONS, 20, true);
    load(rig, 4, ROOT_VARYINGS, program == VS_INSTANCED ? 21 : 20, true);
    if (program == VS_EXTRA)
        load(rig, 8, ROOT_EXTRAS, 20, false);
    for (unsigned i = 0; i < (program == VS_EXTRA ? 9u : 8u); i++) {
        publish(rig, i, i);
        field(field(type(rig, "57 06 54 00 00 40 00 00"), 25, i), 37, i);
    }
}

/* These leave the colour in r0 to r3. */

/* Leaves A, B and C in r10 to r12. */
static void load_plane(struct rig *rig, unsigned coefficient)
{
    field(field(type(rig, "1f 03 54 00 00 00"), 24, 10), 31, coefficient);
    wait_for(rig, 1);
}

static void flat_inputs(struct rig *rig)
{
    literal(rig, 13, 0);
    for (unsigned i = 0; i < 4; i++) {
        load_plane(rig, 1 + i);
        add(rig, i, 12, 13);
    }
}

static void first_plane(struct rig *rig)
{
    literal(rig, 13, 0);
    literal(rig, 3, 0);
    load_plane(rig, 1);
    for (unsigned i = 0; i < 3; i++)
        add(rig, i, 10 + i, 13);
}

static void iterate(struct rig *rig, unsigned r, unsigned coefficient)
{
    field(field(type(rig, "2f 05 54 00 03 00 00 02 10 00"), 25, r), 41, coefficient);
}

static void interpolated_inputs(struct rig *rig, bool perspective)
{
    iterate(rig, 7, 0);
    type(rig, "af 00 54 24 03 1c 00 48 20 00"); /* r18 = 1 / r7 */
    for (unsigned i = 0; i < 4; i++) {
        iterate(rig, perspective ? 10 : i, 1 + i);
        if (perspective)
            field(compact(rig, "09 15 2f a5 00 00 00 00", i), 40, 1 + i); /* r10 * r18 */
    }
}

static void accumulate(struct rig *rig)
{
    for (unsigned word = 0; word < 2; word++) {
        uint8_t *bytes = type(rig, "67 06 54 00 00 00 00 4e 00 00 00 20");
        field(field(field(bytes, 25, 4 + word), 41, word), 49, MASK_REGISTER);
        wait_for(rig, 1);
    }
    literal(rig, 6, 1);
    add(rig, 0, 4, 6);
    add(rig, 1, 1, 5);
    add(rig, 1, 1, 5);
}

/* The hardware would let a store revive a killed sample, so the control word becomes the mask. */
static void trigger_tests(struct rig *rig, bool with_depth)
{
    add(rig, MASK_REGISTER, 3, 13);
    if (with_depth) {
        type(rig, "0b 87 27 00 42 00 00 00 10 00 1b 85 27 00 42 00 00 00 10 00"); /* r3, r2 */
        wait_for(rig, 1);
    } else {
        publish(rig, 0, 3);
    }
    type(rig, "87 02 54 01 00 00");
    type(rig, with_depth ? "d7 14 54 00 00 03" : "57 14 54 00 00 01");
    type(rig, "07 02 54 01 00 00");
}

static void fetch_own_pixel(struct rig *rig)
{
    system_value(rig, 4, 0xa0);
    system_value(rig, 5, 0xa1);
    literal(rig, 6, 0);
    publish(rig, 0, 4);
    publish(rig, 1, 5);
    publish(rig, 3, 6);
    type(rig, "05 88 0c b8 b0 00 80 24 00 00 00 00 01 00"); /* r0..r3 from texture 2 */
    wait_for(rig, 1);
}

static void fragment_body(struct rig *rig, enum program program)
{
    type(rig, ACQUIRE);
    literal(rig, MASK_REGISTER, (1 << rig->job.samples) - 1);
    if (program == BG_LOAD && rig->job.samples == 1) {
        fetch_own_pixel(rig);
    } else if (program == BG_CLEAR || program == BG_LOAD) {
        for (unsigned i = 0; i < 4; i++)
            literal(rig, i, CLEAR);
    } else if (program == FS_SMOOTH || program == FS_LINEAR) {
        interpolated_inputs(rig, program == FS_SMOOTH);
    } else if (program == FS_PLANE) {
        first_plane(rig);
    } else {
        flat_inputs(rig);
    }

    if (program == FS_ADD && rig->job.samples == 1)
        accumulate(rig);
    if (program == FS_COVERAGE || program == FS_DEPTH)
        trigger_tests(rig, program == FS_DEPTH);
    if (program == FS_TALLY) {
        literal(rig, 30, 2 * TALLY);
        tally(rig, 30);
    }
    for (unsigned word = 0; word < 4; word++)
        store_tile(rig, word, word);
    type(rig, RELEASE);
}

static void end_of_tile_body(struct rig *rig)
{
    type(rig, "87 02 54 00 07 00");
    for (unsigned axis = 0; axis < 2; axis++) {
        system_value(rig, axis, 0x9c + axis);
        for (unsigned size = 1; size < (axis ? rig->job.utile_height_px : 32); size *= 2)
            add(rig, axis, axis, axis);
        publish(rig, axis, axis);
    }
    literal(rig, 2, 0);
    publish(rig, 2, 2);
    publish(rig, 3, 2);
    field(type(rig, "57 10 54 00 00 00 00 80 00 30 01 00"), 64,
          rig->job.samples > 1 ? 0x228 : 0x5a8);
    type(rig, "07 12 54 00 03 00");
}

static void body(struct rig *rig, enum program program)
{
    if (program <= VS_INSTANCED) {
        vertex_body(rig, program);
    } else if (program == EOT) {
        end_of_tile_body(rig);
    } else if (program == CS_TALLY) {
        system_value(rig, 30, 0xa0);
        tally(rig, 30);
    } else if (program != FS_EMPTY) {
        fragment_body(rig, program);
    }
    type(rig, STOP);
}

static void launch(struct rig *rig, enum program program, uint32_t entry)
{
    const uint64_t roots = rig->regions[TABLES].start + ROOTS_OFFSET;
    const unsigned samples = rig->job.samples;
    literal(rig, 2, (uint32_t)roots);
    literal(rig, 3, roots >> 32);
    type(rig, "67 00 54 34 02 00 00 00 57 00 04 40 26 00 67 00 54 2c 02 00 00 00 57 00 02 40 26 00 "
              "67 00 54 24 02 00 00 00 57 00 00 40 26 00");
    type(rig, program <= VS_INSTANCED || program == CS_TALLY ? "77 00 2a 41 00 00 00 00"
              : samples == 1                                 ? "77 00 2a 45 4b 00 00 00"
              : samples == 2                                 ? "77 00 2a 44 4b 00 00 00"
                                                             : "77 00 aa 04 43 00 00 00");
    field(type(rig, "77 01 00 00 00 00 00 02 80 00"), 16, 2 * entry + 0x2a);
    type(rig, "f7 00 2a 80 02 00 00 00 00 00"); /* 10 publication words */
    type(rig, "0b 24 09 44 1b 26 09 04 2b 28 09 04 3b 2a 09 04 4b 2c 09 04 5b 2e 09 04 6b 30 09 04 "
              "7b 32 09 04 8b 34 09 04 9b 36 09 04 ab 38 09 04 bb 3a 09 04 " STOP);
}

static void helper_directory(uint8_t *arena)
{
    type_at(arena, "40 03");
    for (unsigned at = 0x40; at < 0x340; at += 2)
        type_at(arena + at, "06 00");
    for (uint8_t *table = arena + 0x100; table <= arena + 0x200; table += 0x100) {
        for (size_t i = 0; i < 12; i++) {
            type_at(table + 16 * i,
                    i < 10 ? "0f 00 54 00 00 00 00 00 00 00" : "f7 03 aa 00 8f 02 54 01");
            table[16 * i + 3] |= i < 10 ? 16 * (10 - i) : 0;
        }
    }
}

/* Returns the entry. */
static uint32_t entry_block(uint8_t *arena, enum program program, uint32_t body_offset)
{
    const uint32_t block = 0x340 + 0xc0 * program, entry = block + 0x80;
    type_at(arena + block, "c0");
    for (unsigned at = 0x40; program == CS_TALLY && at < 0x80; at += 2)
        type_at(arena + block + at, at == 0x40 ? "0e 00" : at == 0x42 ? "00 00" : "06 00");
    type_at(arena + entry, "0f 00 54 00 00 00 00 00 00 00 " STOP);
    field(arena + entry, 24, body_offset - entry);
    return entry;
}

/* A tiled image of four unsigned words: slot 0 exports it and slot 2 fetches from it. */
static void tables(struct rig *rig)
{
    const unsigned samples = rig->job.samples;
    const uint32_t format = (samples > 1 ? 4 : 2) | 2 << 4 | 0x38 << 6 | 2 << 13;
    uint8_t *pbe = rig->regions[TABLES].host, *texture = pbe + 64;
    field(field(field(field(pbe, 0, format), 16, 0xe4), 24, WIDTH - 1), 38, HEIGHT - 1);
    field(field(pbe, 56, samples == 4), 64, rig->regions[COLOUR].start >> 4);
    field(field(field(field(texture, 0, format), 16, 03210), 28, WIDTH - 1), 42, HEIGHT - 1);
    field(texture, 64, rig->regions[COLOUR].start >> 4);
    field(field(field(field(pbe + SAMPLER_OFFSET, 10, 14 << 6), 27, 1), 29, 0333), 39, 15);

    const uint64_t roots[] = {
        rig->regions[TABLES].start,   rig->regions[TABLES].start + SAMPLER_OFFSET,
        rig->regions[COUNTERS].start, rig->regions[POSITIONS].start,
        rig->regions[VARYINGS].start, rig->regions[EXTRAS].start,
    };
    memcpy(pbe + ROOTS_OFFSET, roots, sizeof(roots));
}

void rig_load_programs(struct rig *rig)
{
    const uint32_t code = rig->regions[CODE].start - USC;
    tables(rig);
    helper_directory(rig->regions[ARENA].host);
    for (enum program program = 0; program < PROGRAMS; program++) {
        const uint32_t entry = entry_block(rig->regions[ARENA].host, program, code + rig->code_B);
        body(rig, program);
        rig->code_B = qn_align(rig->code_B, 64);
        rig->launches[program] = code + rig->code_B;
        launch(rig, program, entry);
        rig->code_B = qn_align(rig->code_B + 1024, 64);
    }
}
