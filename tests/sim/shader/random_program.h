/* Seeded random compute programs: arithmetic of every form, in nested branches and loops. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each thread loads this many registers from buffer 0, and stores them to buffer 1. */
#define RANDOM_REGISTERS 8
#define RANDOM_FIRST_UNIFORM 32

/* Assembly text, for the caller to free. With `calls`, the same program calls an empty function
 * after each instruction. That changes no result, but turns off every optimisation that spans
 * instructions, and makes the execution mask a plain counter for each lane. */
char *random_program(uint32_t seed, bool calls);

/* Bits that are often an edge case of some type. */
uint32_t random_word(uint64_t *state);
