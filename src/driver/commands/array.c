/* A growing array of words. */
#include "driver/commands/array.h"

#include <stdlib.h>

#define MIN_CAPACITY 64u

uint32_t *qn_word_array_grow(struct qn_word_array *array, uint32_t count)
{
    if (array->count + count > array->capacity) {
        uint32_t capacity = MAX2(2 * (array->count + count), MIN_CAPACITY);
        uint32_t *words = reallocarray(array->words, capacity, sizeof(*words));
        if (!words)
            return NULL;
        array->words = words;
        array->capacity = capacity;
    }
    array->count += count;
    return array->words + array->count - count;
}

void qn_word_array_release(struct qn_word_array *array)
{
    free(array->words);
    *array = (struct qn_word_array){0};
}
