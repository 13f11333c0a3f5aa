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
    uint64_t address; /* of the first layer's grid */
    uint64_t layer_stride_B;
    uint32_t x_el, y_el;
    uint32_t tiles_per_row;
    uint32_t log2_tile_width_el, log2_tile_height_el;
    uint32_t unused;
};

#define QN_CELL_WIDTH_EL 4
#define QN_CELL_HEIGHT_EL 2

struct qn_image_copy_arguments {
    QN_STRUCT(qn_grid_corner) to;
    QN_STRUCT(qn_grid_corner) from;
    uint32_t element_B;
    uint32_t unused;
};

/* The arguments of indirect draws or dispatches, whose first word is a count. */
struct qn_indirect_records {
    uint64_t address;
    uint64_t count_address;     /* of a word: only that many take effect. Or 0. */
    uint64_t condition_address; /* of a word: none takes effect if it is 0. Or 0. */
    uint32_t count, words, stride_B;
    uint32_t is_inverted; /* None does unless it is 0. */
};

struct qn_filter_arguments {
    uint64_t to;
    QN_STRUCT(qn_indirect_records) records;
};

/* A query as the host and the GPU both read it. It has its result unless it is all zeros. */
struct qn_query_slot {
    uint64_t value;
    uint32_t is_summed;
    uint32_t unused;
};

/* Some neighbours in a table of the addresses of counters, and the slot for their sum. */
struct qn_counter_sum {
    uint64_t slot;
    uint32_t first, count;
};

struct qn_sum_arguments {
    uint64_t sums, counters;
};

/* A query's values are followed by its availability, which has the same size. */
struct qn_slot_copy {
    uint64_t to, from;
    uint64_t stride_B;
    uint32_t words;  /* of a result: 1 or 2 */
    uint32_t values; /* of a query, each with a slot */
    uint32_t writes_unfinished, writes_availability;
};

struct qn_result_arguments {
    uint64_t to;
    uint64_t counters; /* a table of the addresses of 64-bit values, which are added up */
    uint64_t start;    /* of a 64-bit value to take from the sum, or 0 */
    uint32_t counter_count;
    uint32_t words;               /* of the result: 1 or 2 */
    uint32_t most_low, most_high; /* a larger result becomes this */
};

struct qn_invocation_count {
    uint64_t counter;
    uint64_t workgroups; /* of three counts */
    uint32_t workgroup_threads;
    uint32_t unused;
};

#define QN_INDEX_THREADS 32 /* one SIMD group for each draw */
#define QN_DRAW_ARGUMENT_WORDS 5

#define QN_INDICES_OF_FAN 0x1
#define QN_FIRST_VERTEX_PROVOKES 0x2
#define QN_INDICES_RESTART 0x4
#define QN_ROOM_IS_SHARED 0x8
#define QN_TAIL_HAS_HUB 0x10

/* So many zeros after the last index finish every primitive that has a vertex before them. */
#define QN_LEAST_ZERO_INDICES 3
/* Holds those, a fan's hub, and the three indices that a strip may have to repeat. */
#define QN_TAIL_INDICES 8

/* A draw to check, or a fan to turn into a list. The results are the arguments of two indexed
 * draws: one with the draw's own indices, and one with 32-bit indices in the room. */
struct qn_index_task {
    uint64_t arguments, results;
    uint64_t indices;           /* a multiple of 4; 0 if the draw has none */
    uint64_t room;              /* if it is shared, the word before it counts what is taken */
    uint32_t room_size;         /* in indices */
    uint32_t skipped, readable; /* indices before index 0, and from there on */
    uint32_t log2_index_B;
    uint32_t restart_index;
    uint32_t flags;
    /* If the room is full, the draw is cut in two, and only its tail is copied. It can be cut after
     * a multiple of `step` indices, if `overlap` more go into both parts. */
    uint32_t tail; /* where in the room the draw has QN_TAIL_INDICES of its own */
    uint32_t step, overlap;
    uint32_t padding;
};

#endif
