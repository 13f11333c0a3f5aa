/* What the parts of the decoder share. Private to it. */
#pragma once

#include "isa/isa.h"
#include "tools/trace/decode.h"

/* A program, decoded once however many launches run it. */
struct qn_decoded_program {
    struct QN_LIST_OF(struct qn_instr) instrs;
    uint64_t continuation; /* where its last jump leads, or 0 */
};

/* An object that has been decoded. */
struct qn_seen {
    struct qn_tree_object object;
    const char *name;
    uint64_t address, size_B; /* the size is 0 unless it was known beforehand */
    struct qn_decoded_program program;
};

/* Where the arrays lie that a render's draws pick entries from. */
struct qn_render_arrays {
    uint64_t scissors, depth_biases;
};

/* How to decode a draw or dispatch again, and what must be known of it without doing so. */
struct qn_fold {
    struct qn_decoder *decoder;
    struct qn_stream_walk walk; /* at its first block */
    struct qn_render_arrays arrays;
    uint64_t blocks;

    size_t problems;
    struct qn_tree_extents extents;
};

struct qn_decoder {
    struct qn_gpu_memory memory;
    bool owns_space;
    uint64_t usc_base;
    unsigned flags;
    void *seen;   /* a tsearch() tree */
    int64_t fuel; /* keeps the time and memory that a step takes in proportion to its size */

    /* Of what is being decoded. */
    struct qn_node *work; /* or NULL */
    struct qn_render_arrays arrays;
};

void qn_decoder_destroy(struct qn_decoder *decoder);
void qn_decoder_refuel(struct qn_decoder *decoder);
/* Marks the node as cut if the fuel has run out. */
void qn_decoder_check_fuel(const struct qn_decoder *decoder, struct qn_node *node);

/* Adds a node for an object, which is to be filled in unless it is a repeat. */
struct qn_node *qn_decoder_object(struct qn_decoder *decoder, struct qn_node *parent,
                                  enum qn_node_kind kind, const char *name, uint64_t address);
/* Reads the node's bytes and sets its size, or else gives it a problem. */
bool qn_decoder_read(const struct qn_decoder *decoder, struct qn_node *node, void *bytes,
                     size_t size_B);
/* Adds a record. Gives NULL, and leaves `bytes` alone, if it is unmapped or has been seen. */
struct qn_node *qn_decoder_record(struct qn_decoder *decoder, struct qn_node *parent,
                                  const struct qn_hw_record *record, uint64_t address,
                                  uint8_t bytes[QN_HW_MAX_RECORD_B]);
/* Adds memory of a known size that has no fields: its first words, and its digest if wanted. */
struct qn_node *qn_decoder_data(struct qn_decoder *decoder, struct qn_node *parent,
                                const char *name, uint64_t address, uint64_t size_B,
                                size_t shown_words);
/* The same for memory of an unknown length: a QN_NODE_ARRAY or a QN_NODE_TARGET. */
void qn_decoder_array(struct qn_decoder *decoder, struct qn_node *parent, enum qn_node_kind kind,
                      const char *name, uint64_t address, size_t shown_words);
/* Of memory up to `size_B` or to its first unmapped byte. Zeros at the end make no difference. */
uint64_t qn_decoder_digest(struct qn_decoder *decoder, uint64_t address, uint64_t size_B);
/* Adds a word of data by its index. */
void qn_decoder_word(struct qn_node *node, uint32_t index, uint32_t word);

void qn_decode_stream(struct qn_decoder *decoder, struct qn_node *parent, bool is_compute,
                      uint64_t address);
/* A texture, PBE or sampler descriptor, with its image. */
void qn_decode_descriptor(struct qn_decoder *decoder, struct qn_node *parent,
                          const struct qn_hw_record *record, uint64_t table, uint32_t index);
