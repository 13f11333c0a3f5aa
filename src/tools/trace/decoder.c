/* Reads objects for the decoder, each of them once. */
#include "tools/trace/decoder.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

/* Nodes and instructions. It is enough for about 40,000 draws. */
#define FUEL (INT64_C(1) << 21)

/* Data is more likely to be a float than an integer between these. */
#define LEAST_FLOAT 1e-9f
#define MOST_FLOAT 1e9f

struct qn_decoder *qn_decoder_create(const struct qn_gpu_memory *memory, uint64_t usc_base,
                                     unsigned flags)
{
    struct qn_decoder *decoder = qn_trace_alloc(1, sizeof(*decoder));
    *decoder =
        (struct qn_decoder){.memory = memory, .usc_base = usc_base, .flags = flags, .fuel = FUEL};
    return decoder;
}

static void free_seen(void *item)
{
    struct qn_seen *seen = item;
    free(seen->program.instrs.items);
    free(seen);
}

void qn_decoder_destroy(struct qn_decoder *decoder)
{
    tdestroy(decoder->seen, free_seen);
    free(decoder);
}

static int compare_seen(const void *a, const void *b)
{
    const struct qn_seen *first = a, *second = b;
    return first->address != second->address ? QN_ORDER(first->address, second->address)
                                             : strcmp(first->name, second->name);
}

struct qn_node *qn_decoder_object(struct qn_decoder *decoder, struct qn_node *parent,
                                  enum qn_node_kind kind, const char *name, uint64_t address,
                                  struct qn_seen **seen)
{
    struct qn_node *node = qn_node_add(parent, kind, name);
    const struct qn_seen key = {.name = name, .address = address, .node = node};
    struct qn_seen *fresh = qn_trace_copy_of(&key, sizeof(key));
    struct qn_seen *found =
        *(struct qn_seen **)qn_trace_must(tsearch(fresh, &decoder->seen, compare_seen));

    node->address = address;
    if (found != fresh) {
        node->same_as = found->node;
        free(fresh);
    }
    if (seen)
        *seen = found;
    decoder->fuel--;
    return node;
}

bool qn_decoder_read(const struct qn_decoder *decoder, struct qn_node *node, void *bytes,
                     size_t size_B)
{
    size_t read_B = decoder->memory->read(decoder->memory, node->address, bytes, size_B);
    if (read_B == size_B)
        node->size_B = size_B;
    else
        qn_node_problem(node, read_B ? "its end is not mapped" : "it is not mapped");
    return read_B == size_B;
}

struct qn_node *qn_decoder_record(struct qn_decoder *decoder, struct qn_node *parent,
                                  const struct qn_hw_record *record, uint64_t address,
                                  uint8_t bytes[QN_HW_MAX_RECORD_B])
{
    struct qn_node *node =
        qn_decoder_object(decoder, parent, QN_NODE_RECORD, record->name, address, NULL);
    if (node->same_as || !qn_decoder_read(decoder, node, bytes, record->size_B))
        return NULL;
    qn_node_fill(node, record, bytes);
    return node;
}

void qn_decoder_word(struct qn_node *node, uint32_t index, uint32_t word)
{
    float size = __builtin_fabsf(qn_bits_float(word));
    bool is_float = size >= LEAST_FLOAT && size <= MOST_FLOAT;
    qn_node_value(node, "word", is_float ? QN_VALUE_FLOAT : QN_VALUE_HEX, word)->number = index;
}

static void add_digest(const struct qn_decoder *decoder, struct qn_node *node)
{
    struct qn_hash hash = {0};
    uint8_t bytes[QN_PAGE_B];
    for (uint64_t at_B = 0; at_B < node->size_B; at_B += sizeof(bytes)) {
        size_t read_B = decoder->memory->read(decoder->memory, node->address + at_B, bytes,
                                              QN_MIN(node->size_B - at_B, sizeof(bytes)));
        if (!read_B)
            break;
        hash = qn_hash_chain(hash, qn_hash_of(bytes, read_B));
    }
    qn_node_value(node, "digest", QN_VALUE_HEX, hash.words[0]);
}

struct qn_node *qn_decoder_data(struct qn_decoder *decoder, struct qn_node *parent,
                                const char *name, uint64_t address, uint64_t size_B,
                                size_t shown_words)
{
    const struct qn_gpu_memory *memory = decoder->memory;
    struct qn_node *node = qn_decoder_object(decoder, parent, QN_NODE_DATA, name, address, NULL);
    uint32_t word;
    if (node->same_as && node->same_as->size_B == size_B)
        return node;
    node->same_as = NULL;
    if (!qn_decoder_read(decoder, node, &word, 1))
        return node;

    node->size_B = size_B;
    if (size_B && !memory->read(memory, address + size_B - 1, &word, 1))
        qn_node_problem(node, "its end is not mapped");
    for (uint32_t i = 0; i < shown_words; i++) {
        if (memory->read(memory, address + i * sizeof(word), &word, sizeof(word)) == sizeof(word))
            qn_decoder_word(node, i, word);
    }
    if (decoder->flags & QN_DECODE_CONTENTS && size_B > shown_words * sizeof(word))
        add_digest(decoder, node);
    return node;
}
