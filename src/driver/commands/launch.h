/* Launch programs: the short shader programs that pass a stage its roots and start it. */
#pragma once

#include "driver/commands/code.h"
#include "driver/commands/pools.h"

/* Tile memory of a render. All its fragment launches, tile programs included, must agree on it. */
struct qn_tile_size {
    uint32_t samples;       /* 1, 2 or 4 */
    uint32_t sample_size_B; /* of all colour targets; 0 without any; rounded up for the caller */
};

struct qn_launch {
    const struct qn_code *code;
    /* Root i becomes uniform words 2i and 2i + 1. Graphics stages have QN_HW_GRAPHICS_ROOTS, and
     * compute up to QN_HW_MAX_ROOTS. */
    const uint64_t *roots;
    uint32_t root_count;
    struct qn_tile_size tile; /* for the fragment stage */
};

/* Writes the root table and the program. Returns the program's offset in the USC window, which any
 * number of draws or dispatches may use, or 0 if memory ran out. */
uint32_t qn_launch_emit(struct qn_command_pools *pools, const struct qn_launch *launch);

/* The bytes alone, for a program at `offset`: QN_HW_{GRAPHICS,COMPUTE}_LAUNCH_SIZE_B of them. */
void qn_launch_pack(void *out, const struct qn_launch *launch, uint32_t offset,
                    uint64_t roots_address);

/* Bytes of a sample as the GPU allocates them. */
uint32_t qn_tile_sample_size_B(struct qn_tile_size tile);
