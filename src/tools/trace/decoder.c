/* Reads objects for the decoder, each of them once. */
#include "tools/trace/decoder.h"

#include <assert.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

/* A unit of fuel is about one node. Memory that is bound or followed over and over could ask for
 * any number of them; ordinary draws take under one for each byte of their state. */
#define LEAST_FUEL (INT64_C(1) << 21)
#define FUEL_PER_BYTE 16

/* Data is more likely to be a float than an integer between these. */
#define LEAST_FLOAT 1e-9f
#define MOST_FLOAT 1e9f

struct qn_decoder *qn_decoder_create(struct qn_node *owner, const struct qn_gpu_memory *memory,
                                     bool owns_space, uint64_t usc_base, unsigned flags)
{
    assert(!owner->decoder);
    owner->decoder = qn_trace_alloc(1, sizeof(*owner->decoder));
    *owner->decoder = (struct qn_decoder){*memory, owns_space, usc_base, .flags = flags};
    qn_decoder_refuel(owner->decoder);
    return owner->decoder;
}

void qn_decoder_refuel(struct qn_decoder *decoder)
{
    decoder->fuel = LEAST_FUEL + FUEL_PER_BYTE * (int64_t)decoder->memory.held_B;
}

void qn_decoder_check_fuel(const struct qn_decoder *decoder, struct qn_node *node)
{
    if (decoder->fuel <= 0)
        qn_node_cut(node, "it goes over the same memory too many times to be decoded whole");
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
    if (decoder->owns_space)
        free((void *)decoder->memory.space);
    free(decoder);
}

static int compare_seen(const void *a, const void *b)
{
    const struct qn_seen *first = a, *second = b;
    if (first->address != second->address)
        return QN_ORDER(first->address, second->address);
    return first->size_B != second->size_B ? QN_ORDER(first->size_B, second->size_B)
                                           : strcmp(first->name, second->name);
}

/* An object is filled in where it was first met: now, or when that draw is unfolded again. */
static struct qn_node *add_object(struct qn_decoder *decoder, struct qn_node *parent,
                                  enum qn_node_kind kind, struct qn_seen key)
{
    struct qn_seen **slot =
        (struct qn_seen **)qn_trace_must(tsearch(&key, &decoder->seen, compare_seen));
    if (*slot == &key) {
        key.object.work = decoder->work;
        *slot = qn_trace_copy_of(&key, sizeof(key));
    }

    struct qn_node *node = qn_node_add(parent, kind, key.name);
    node->address = key.address;
    node->object = &(*slot)->object;
    node->is_repeat = node->object->node || node->object->work != decoder->work;
    if (!node->is_repeat)
        node->object->node = node;
    decoder->fuel--;
    return node;
}

struct qn_node *qn_decoder_object(struct qn_decoder *decoder, struct qn_node *parent,
                                  enum qn_node_kind kind, const char *name, uint64_t address)
{
    return add_object(decoder, parent, kind, (struct qn_seen){.name = name, .address = address});
}

bool qn_decoder_read(const struct qn_decoder *decoder, struct qn_node *node, void *bytes,
                     size_t size_B)
{
    size_t read_B = decoder->memory.read(&decoder->memory, node->address, bytes, size_B);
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
        qn_decoder_object(decoder, parent, QN_NODE_RECORD, record->name, address);
    if (node->is_repeat || !qn_decoder_read(decoder, node, bytes, record->size_B))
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

/* Hashes a page's worth of bytes from any address, padded with zeros. Zeros alone give all zeros,
 * as in the store, which knows the hashes of whole pages. False if the memory ends there. */
static bool hash_piece(const struct qn_gpu_memory *memory, uint64_t address, size_t size_B,
                       struct qn_hash *hash)
{
    qn_page_id first, last;
    if (memory->page && memory->page(memory, address, &first) &&
        memory->page(memory, address + size_B - 1, &last) &&
        ((size_B == QN_PAGE_B && address % QN_PAGE_B == 0) || (first | last) == QN_ZERO_PAGE)) {
        *hash = qn_page_store_hash(memory->store, first);
        return true;
    }

    uint8_t bytes[QN_PAGE_B];
    const size_t read_B = memory->read(memory, address, bytes, size_B);
    memset(bytes + read_B, 0, sizeof(bytes) - read_B);
    *hash = qn_is_zero(bytes, read_B) ? (struct qn_hash){0} : qn_hash_of(bytes, sizeof(bytes));
    return read_B == size_B;
}

uint64_t qn_decoder_digest(struct qn_decoder *decoder, uint64_t address, uint64_t size_B)
{
    struct qn_hash digest = {0};
    bool goes_on = true;
    for (uint64_t at_B = 0; goes_on && at_B < size_B && decoder->fuel-- > 0; at_B += QN_PAGE_B) {
        struct qn_hash piece;
        goes_on =
            hash_piece(&decoder->memory, address + at_B, QN_MIN(size_B - at_B, QN_PAGE_B), &piece);
        if (!qn_is_zero(&piece, sizeof(piece)))
            digest = qn_hash_chain(qn_hash_chain(digest, (struct qn_hash){{at_B}}), piece);
    }
    return digest.words[0];
}

static struct qn_node *add_data(struct qn_decoder *decoder, struct qn_node *parent,
                                enum qn_node_kind kind, struct qn_seen key, size_t shown_words)
{
    const struct qn_gpu_memory *memory = &decoder->memory;
    struct qn_node *node = add_object(decoder, parent, kind, key);
    uint32_t word;
    if (node->is_repeat || !qn_decoder_read(decoder, node, &word, 1))
        return node;

    node->size_B = key.size_B;
    if (key.size_B && !memory->read(memory, key.address + key.size_B - 1, &word, 1))
        qn_node_problem(node, "its end is not mapped");
    for (uint32_t i = 0; i < shown_words; i++) {
        if (memory->read(memory, key.address + i * sizeof(word), &word, sizeof(word)) ==
            sizeof(word))
            qn_decoder_word(node, i, word);
    }
    if (decoder->flags & QN_DECODE_CONTENTS && key.size_B > shown_words * sizeof(word))
        qn_node_value(node, "digest", QN_VALUE_HEX,
                      qn_decoder_digest(decoder, key.address, key.size_B));
    return node;
}

struct qn_node *qn_decoder_data(struct qn_decoder *decoder, struct qn_node *parent,
                                const char *name, uint64_t address, uint64_t size_B,
                                size_t shown_words)
{
    return add_data(decoder, parent, QN_NODE_DATA,
                    (struct qn_seen){.name = name, .address = address, .size_B = size_B},
                    shown_words);
}

void qn_decoder_array(struct qn_decoder *decoder, struct qn_node *parent, enum qn_node_kind kind,
                      const char *name, uint64_t address, size_t shown_words)
{
    add_data(decoder, parent, kind, (struct qn_seen){.name = name, .address = address},
             shown_words);
}
