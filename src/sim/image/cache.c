/* Keeps the bindings of a job, so that each is checked and laid out once. */
#include "sim/image/cache.h"

#include <inttypes.h>
#include <stdlib.h>

#define FIRST_CAPACITY 64
#define CACHE_LINE_B 64

struct qn_cached_binding {
    struct qn_binding_key key;
    _Alignas(CACHE_LINE_B) uint8_t binding[];
};

struct qn_image_cache *qn_image_cache_create(struct qn_decoded_store *store)
{
    struct qn_image_cache *cache = malloc(sizeof(*cache));
    if (cache)
        *cache = (struct qn_image_cache){.store = store, .unit = qn_cpu_vector_unit()};
    return cache;
}

void qn_image_cache_reset(struct qn_image_cache *cache, const struct qn_address_space *space)
{
    for (uint32_t i = 0; i < cache->capacity; i++)
        free(cache->slots[i]);
    free((void *)cache->slots);
    *cache = (struct qn_image_cache){.space = space, .store = cache->store, .unit = cache->unit};
}

void qn_image_cache_destroy(struct qn_image_cache *cache)
{
    if (cache)
        qn_image_cache_reset(cache, NULL);
    free(cache);
}

bool qn_read_descriptor(struct qn_image_cache *cache, uint64_t address, uint8_t *out,
                        struct qn_report *report)
{
    const void *slot = qn_translate_near(cache->space, &cache->descriptor_mapping, address,
                                         QN_HW_TEXTURE_SIZE_B, QN_ACCESS_READ);
    if (!slot || address % QN_HW_TEXTURE_SIZE_B)
        return qn_report_fail(report, "descriptor-address", "the descriptor at 0x%" PRIx64 " is %s",
                              address, slot ? "not aligned to 32 bytes" : "not mapped");
    memcpy(out, slot, QN_HW_TEXTURE_SIZE_B);
    return true;
}

static uint32_t hash_key(const struct qn_binding_key *key)
{
    uint64_t words[sizeof(*key) / sizeof(uint64_t)], hash = 0;
    memcpy(words, key, sizeof(words));
    for (size_t i = 0; i < QN_ARRAY_SIZE(words); i++)
        hash = (hash << 5 | hash >> 59) + words[i];
    hash *= QN_GOLDEN_RATIO_64;
    return (uint32_t)((hash ^ hash >> 32) * QN_GOLDEN_RATIO_64 >> 32);
}

/* The slot that holds the key, or else the empty one where it belongs. */
static struct qn_cached_binding **find_slot(struct qn_cached_binding **slots, uint32_t capacity,
                                            const struct qn_binding_key *key)
{
    for (uint32_t i = hash_key(key);; i++) {
        struct qn_cached_binding **slot = &slots[i & (capacity - 1)];
        if (!*slot || !memcmp((const uint8_t *)&(*slot)->key, (const uint8_t *)key, sizeof(*key)))
            return slot;
    }
}

static bool make_room(struct qn_image_cache *cache)
{
    if (cache->count < cache->capacity / 2)
        return true;

    const uint32_t capacity = QN_MAX(cache->capacity * 2, FIRST_CAPACITY);
    struct qn_cached_binding **slots =
        (struct qn_cached_binding **)calloc(capacity, sizeof(void *));
    if (!slots)
        return false;
    for (uint32_t i = 0; i < cache->capacity; i++) {
        if (cache->slots[i])
            *find_slot(slots, capacity, &cache->slots[i]->key) = cache->slots[i];
    }
    free((void *)cache->slots);
    cache->slots = slots;
    cache->capacity = capacity;
    return true;
}

static const void *out_of_memory(struct qn_report *report)
{
    qn_report_fail(report, "out-of-memory", "the host has no memory for an image binding");
    return NULL;
}

const void *qn_cached_binding(struct qn_image_cache *cache, const struct qn_binding_key *key,
                              size_t size_B, qn_binding_builder *build, struct qn_report *report)
{
    if (!make_room(cache))
        return out_of_memory(report);
    struct qn_cached_binding **slot = find_slot(cache->slots, cache->capacity, key);
    if (*slot)
        return (*slot)->binding;

    const size_t total_B = qn_align(sizeof(struct qn_cached_binding) + size_B, CACHE_LINE_B);
    struct qn_cached_binding *entry = aligned_alloc(CACHE_LINE_B, total_B);
    if (!entry)
        return out_of_memory(report);
    memset(entry, 0, total_B);
    entry->key = *key;
    if (!build(cache, key, entry->binding, report)) {
        free(entry);
        return NULL;
    }
    *slot = entry;
    cache->count++;
    return entry->binding;
}
