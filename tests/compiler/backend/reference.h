/* Works out what a kernel must do by interpreting its NIR, before any pass has touched it.
 *
 * It knows arithmetic, local variables, control flow, calls, and loads and stores of the table,
 * shared memory and the frame. The lanes run one after another, so they must not communicate.
 */
#pragma once

#include "kernel.h"

/* The table as the kernel must leave it. It is good until the next call. */
const uint32_t *reference_table(const struct kernel *k);

/* Runs the kernel through every pass. Gives the first word that is wrong, or -1. */
int reference_first_difference(struct kernel *k);

/* Repeatable random numbers. */
void random_seed(uint32_t seed);
uint32_t random_below(uint64_t limit);

/* Often near a power of two, where carries and signs go wrong. */
uint64_t random_bits(void);
