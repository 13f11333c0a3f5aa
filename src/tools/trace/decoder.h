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
    const char *name;
    uint64_t address;
    struct qn_node *node;
    struct qn_decoded_program program;
};

struct qn_decoder {
    const struct qn_gpu_memory *memory;
    uint64_t usc_base;
    unsigned flags;
    void *seen;                                /* a tsearch() tree */
    int64_t fuel;                              /* bounds the time and memory that a step can take */
    const struct drm_asahi_cmd_render *render; /* that is being decoded */
};

/* Adds a node for an object, which is to be filled in unless its `same_as` is set. */
struct qn_node *qn_decoder_object(struct qn_decoder *decoder, struct qn_node *parent,
                                  enum qn_node_kind kind, const char *name, uint64_t address,
                                  struct qn_seen **seen);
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
/* Adds a word of data by its index. */
void qn_decoder_word(struct qn_node *node, uint32_t index, uint32_t word);

void qn_decode_stream(struct qn_decoder *decoder, struct qn_node *parent, bool is_compute,
                      uint64_t address);
/* A texture, PBE or sampler descriptor, with its image. */
void qn_decode_descriptor(struct qn_decoder *decoder, struct qn_node *parent,
                          const struct qn_hw_record *record, uint64_t table, uint32_t index);
