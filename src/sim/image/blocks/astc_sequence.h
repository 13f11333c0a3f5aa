/* ASTC's sequences of integers, in which weights and colours are packed. */
#pragma once

#include "sim/image/blocks/blocks.h"

/* Ranges are numbered from 0, of two values, to this, of 256. */
#define QN_ASTC_LAST_RANGE 20
#define QN_ASTC_FIRST_COLOUR_RANGE 4

struct qn_astc_sequence {
    qn_block_bits bits; /* from the first, with zeros after the last */
    unsigned range;
};

unsigned qn_astc_sequence_length(unsigned range, unsigned count); /* in bits */

/* `count` integers from the low end of `bits`, which are fewer than 128 bits in all. */
struct qn_astc_sequence qn_astc_sequence(qn_block_bits bits, unsigned range, unsigned count);

int qn_astc_colour(const struct qn_astc_sequence *sequence, unsigned index); /* 0 to 255 */
int qn_astc_weight(const struct qn_astc_sequence *sequence, unsigned index); /* 0 to 64 */
