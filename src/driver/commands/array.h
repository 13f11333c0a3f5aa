/* Words gathered in CPU memory, for what the GPU needs in one piece of a size not known before. */
#pragma once

#include "util/u_math.h"

/* Starts as zeros. */
struct qn_word_array {
    uint32_t *words;
    uint32_t count, capacity;
};

/* Adds `count` undefined words and returns the first, or NULL if memory ran out. */
uint32_t *qn_word_array_grow(struct qn_word_array *array, uint32_t count);
void qn_word_array_release(struct qn_word_array *array);
