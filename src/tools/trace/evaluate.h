/* Finds the memory that a launch and its shader use, by following through their code those values
 * that are the same for every thread. What depends on arithmetic is not followed. */
#pragma once

#include "tools/trace/decoder.h"

#define QN_TABLE_SLOTS 256
#define QN_REGION_WORDS 1024

/* Memory that is reached from one base address. */
struct qn_region {
    uint64_t base;
    bool is_indexed, is_written;
    bool is_read[QN_REGION_WORDS]; /* at a constant offset */
};

struct qn_known_word {
    uint32_t value;
    bool is_known;
};

struct qn_table_use {
    bool slots[QN_TABLE_SLOTS];
    bool is_indexed;
};

/* Starts zeroed. */
struct qn_evaluation {
    struct qn_known_word gprs[QN_NUM_GPRS], uniforms[QN_NUM_UNIFORMS];
    bool has_entry;
    uint32_t entry_offset;

    struct QN_LIST_OF(struct qn_region) regions;
    struct qn_table_use textures, samplers, targets;
};

void qn_evaluate(struct qn_evaluation *evaluation, const struct qn_gpu_memory *memory,
                 const struct qn_decoded_program *program);
/* False if a 64-bit operand's value is not known. */
bool qn_evaluate_pair(const struct qn_evaluation *evaluation, struct qn_operand operand,
                      uint64_t *value);
