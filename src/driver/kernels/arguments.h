/* The arguments of the kernels, which are their push constants. Both C and GLSL include this, so
 * the members are scalars, and addresses come first to leave no padding between them. */
#ifndef QN_KERNEL_ARGUMENTS_H
#define QN_KERNEL_ARGUMENTS_H

#ifdef VULKAN /* which glslang defines */
#define QN_STRUCT(name) name
#else
#include <stdint.h>
#define QN_STRUCT(name) struct name
#endif

#define QN_KERNEL_THREADS 64 /* in a workgroup */

/* Bytes at any alignment, as seen by a kernel that can only load and store whole words. */
struct qn_byte_range {
    uint64_t address; /* of the word that holds the first byte */
    uint32_t start_B; /* from there: 0 to 3 */
    uint32_t end_B;
};

struct qn_copy_arguments {
    QN_STRUCT(qn_byte_range) to;
    QN_STRUCT(qn_byte_range) from;
};

struct qn_fill_arguments {
    QN_STRUCT(qn_byte_range) to;
    uint32_t pattern[4]; /* rotated to begin at the start of the first word */
    uint32_t pattern_words;
    uint32_t unused;
};

/* One corner of a copy in a grid of elements that is cut into tiles (layout/morton.h). Plain rows
 * are a grid whose tiles have one element. */
struct qn_grid_corner {
    uint64_t address; /* of the grid; a multiple of 4 */
    uint32_t x_el, y_el;
    uint32_t tiles_per_row;
    uint32_t log2_tile_width_el, log2_tile_height_el;
    uint32_t skip_B; /* added to the address, for elements smaller than a word */
};

struct qn_image_copy_arguments {
    QN_STRUCT(qn_grid_corner) to;
    QN_STRUCT(qn_grid_corner) from;
    uint32_t element_B;
    uint32_t unused;
};

struct qn_result_arguments {
    uint64_t to;
    uint64_t counters; /* a table of the addresses of 64-bit values, which are added up */
    uint64_t start;    /* of a 64-bit value to take from the sum, or 0 */
    uint32_t counter_count;
    uint32_t words;               /* of the result: 1 or 2 */
    uint32_t most_low, most_high; /* a larger result becomes this */
};

#endif
