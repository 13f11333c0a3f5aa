/* Finds the memory that a launch and its shader use, by following through their code those values
 * that are the same for every thread. What depends on arithmetic is not followed. */
#pragma once

#include "base/intervals.h"
#include "tools/trace/decoder.h"

/* Once sorted, each is there once. */
struct qn_known_indices QN_LIST_OF(uint32_t);

/* Memory that is reached from one base address. */
struct qn_read_region {
    struct qn_interval key; /* the byte at the base */
    bool is_indexed, is_written;
    struct qn_known_indices words; /* that are read at a constant offset */
};

struct qn_known_word {
    uint32_t value;
    bool is_known;
};

struct qn_table_use {
    struct qn_known_indices slots;
    bool is_indexed;
};

/* Starts zeroed. */
struct qn_evaluation {
    struct qn_known_word gprs[QN_NUM_GPRS], uniforms[QN_NUM_UNIFORMS];
    bool has_entry;
    uint32_t entry_offset;

    struct QN_LIST_OF(struct qn_read_region *) regions; /* in the order of their first use */
    struct qn_intervals bases;                          /* the same by address */
    struct qn_table_use textures, samplers, targets;
};

void qn_evaluate(struct qn_evaluation *evaluation, const struct qn_gpu_memory *memory,
                 const struct qn_decoded_program *program);
void qn_evaluation_release(struct qn_evaluation *evaluation);
void qn_known_indices_sort(struct qn_known_indices *indices);
/* False if a 64-bit operand's value is not known. */
bool qn_evaluate_pair(const struct qn_evaluation *evaluation, struct qn_operand operand,
                      uint64_t *value);
