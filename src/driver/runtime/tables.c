/* Keeps the device's tables of textures and samplers. */
#include "driver/runtime/tables.h"

#include "driver/device/memory.h"
#include "driver/runtime/formats.h"
#include "nir_builder.h"
#include "util/hash_table.h"

/* The texture table has all its addresses from the start, and gets memory a chunk at a time. */
#define CHUNK_SLOTS 8192u
#define CHUNK_B ((uint64_t)CHUNK_SLOTS * QN_SLOT_SIZE_B)
#define MAX_CHUNKS (QN_HW_TEXTURE_SLOTS / CHUNK_SLOTS)
#define DIMENSIONS (QN_HW_DIMENSION_2D_MS_ARRAY + 1)

/* The values of samplers follow all the slots that an instruction can name. */
#define FETCH_SAMPLER_SLOT 0
#define VALUES_SLOTS QN_SLOTS(struct qn_sampler_values)
#define SAMPLER_TABLE_B (QN_HW_SAMPLER_SLOTS * (1 + VALUES_SLOTS) * QN_SLOT_SIZE_B)

#define MAX_CLASSES 62

/* With no border, the first of the two is all that the GPU reads. */
struct sampler_key {
    struct qn_descriptor descriptor;
    struct qn_sampler_values values;
    uint32_t colour[4];
    enum qn_hw_swizzle swizzle[4]; /* of a format with no alpha */
};

struct sampler_entry {
    struct qn_table_sampler place;
    struct sampler_key key;
    struct qn_range *slots;
    unsigned references;
};

struct qn_tables {
    struct qn_device *device;

    /* Class 0 has alpha last. Then come the classes for which the GPU's own opaque black is wrong,
     * then the others, and after all of them that of the shared exponent. */
    struct qn_border_encoding classes[MAX_CLASSES];
    unsigned black_class_count, class_count;
    _Atomic bool has_custom_borders, has_shared_exponents, has_padded_views, has_reductions;

    simple_mtx_t lock; /* guards what follows */
    struct qn_range *texture_addresses;
    struct qn_bo *chunks[MAX_CHUNKS];
    unsigned chunk_count;
    struct qn_heap texture_slots, sampler_slots;
    struct qn_range *null_textures;
    struct qn_bo *samplers;
    struct hash_table *entries; /* struct sampler_entry, by key */
};

/* ---- Classes of borders ---- */

/* A format with fewer channels ignores the rest, and 32 bits are copied whatever their type. */
static bool can_share(const struct qn_border_encoding *a, const struct qn_border_encoding *b)
{
    bool agree = a->saturates == b->saturates && (a->number == b->number || a->bits[0] == 32);
    for (unsigned i = 0; i < 4 && a->bits[i] && b->bits[i]; i++)
        agree &= a->bits[i] == b->bits[i] && a->components[i] == b->components[i];
    return agree;
}

static unsigned find_class(const struct qn_tables *tables,
                           const struct qn_border_encoding *encoding)
{
    unsigned index = 0;
    while (index < tables->class_count && !can_share(&tables->classes[index], encoding))
        index++;
    return index;
}

/* The GPU's opaque black is 1 in the last memory channel. */
static bool has_alpha_last(const struct qn_border_encoding *encoding)
{
    for (unsigned i = 0; i < 4 && encoding->bits[i]; i++) {
        if ((encoding->components[i] == 3) != (i == 3))
            return false;
    }
    return true;
}

static void add_class(struct qn_tables *tables, enum pipe_format format, bool alpha_last)
{
    struct qn_border_encoding encoding;
    if (!qn_border_encoding(format, &encoding) || has_alpha_last(&encoding) != alpha_last)
        return;
    const unsigned index = find_class(tables, &encoding);
    assert(index < MAX_CLASSES);
    tables->class_count = MAX2(tables->class_count, index + 1);
    if (memcmp(encoding.bits, tables->classes[index].bits, sizeof(encoding.bits)) > 0)
        tables->classes[index] = encoding;
}

static void find_classes(struct qn_tables *tables, const BITSET_WORD *formats)
{
    unsigned format;
    add_class(tables, PIPE_FORMAT_R8G8B8A8_UNORM, true);
    BITSET_FOREACH_SET(format, formats, PIPE_FORMAT_COUNT)
    add_class(tables, format, false);
    tables->black_class_count = tables->class_count;
    BITSET_FOREACH_SET(format, formats, PIPE_FORMAT_COUNT)
    add_class(tables, format, true);
}

unsigned qn_tables_border_class(struct qn_tables *tables, enum pipe_format format)
{
    struct qn_border_encoding encoding;
    if (qn_border_encoding(format, &encoding))
        return find_class(tables, &encoding);
    tables->has_shared_exponents = true;
    return tables->class_count;
}

bool qn_tables_emulate_edges(const struct qn_tables *tables)
{
    return tables->has_padded_views || tables->has_reductions ||
           (tables->has_custom_borders && tables->has_shared_exponents);
}

/* ---- Textures ---- */

static bool add_chunk(struct qn_tables *tables)
{
    const unsigned index = tables->chunk_count;
    struct qn_bo *bo = index < MAX_CHUNKS ? qn_bo_allocate(tables->device, CHUNK_B, 0) : NULL;
    const struct qn_binding binding = {tables->texture_addresses->address + index * CHUNK_B,
                                       CHUNK_B, bo, .read_only = true};

    if (!bo || !qn_bo_map(bo) || qn_device_bind(tables->device, &binding, 1) ||
        !qn_heap_add(&tables->texture_slots, (uint64_t)index * CHUNK_SLOTS, CHUNK_SLOTS)) {
        qn_bo_unref(bo);
        return false;
    }
    tables->chunks[tables->chunk_count++] = bo;
    return true;
}

struct qn_range *qn_tables_add_textures(struct qn_tables *tables, const struct qn_texture *textures,
                                        unsigned count)
{
    struct qn_range *slots;
    simple_mtx_lock(&tables->lock);
    do {
        slots = qn_heap_alloc(&tables->texture_slots, (uint64_t)count * QN_SLOTS_PER_TEXTURE);
    } while (!slots && add_chunk(tables));
    simple_mtx_unlock(&tables->lock);
    if (!slots)
        return NULL;

    struct qn_descriptor *out =
        (struct qn_descriptor *)tables->chunks[slots->address / CHUNK_SLOTS]->map +
        slots->address % CHUNK_SLOTS;
    for (unsigned i = 0; i < count; i++, out += QN_SLOTS_PER_TEXTURE) {
        out[0] = textures[i].descriptor;
        memcpy(&out[1], &textures[i].values, sizeof(textures[i].values));
        if (textures[i].values.padded_size_px[0])
            tables->has_padded_views = true;
    }
    return slots;
}

void qn_tables_drop_textures(struct qn_tables *tables, struct qn_range *slots)
{
    simple_mtx_lock(&tables->lock);
    qn_heap_free(&tables->texture_slots, slots);
    simple_mtx_unlock(&tables->lock);
}

static bool add_null_textures(struct qn_tables *tables, uint64_t zeros_address)
{
    struct qn_texture textures[DIMENSIONS];
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        textures[i].descriptor = qn_null_texture_descriptor(zeros_address, i);
        textures[i].values = QN_NULL_TEXTURE_VALUES;
    }
    tables->null_textures = qn_tables_add_textures(tables, textures, DIMENSIONS);
    assert(!tables->null_textures || tables->null_textures->address == 0);
    return tables->null_textures;
}

/* ---- Samplers ---- */

static void write_sampler(struct qn_tables *tables, uint32_t slot, struct qn_descriptor descriptor,
                          const struct qn_sampler_values *values)
{
    struct qn_descriptor *table = tables->samplers->map;
    table[slot] = descriptor;
    memcpy(&table[QN_HW_SAMPLER_SLOTS + slot * VALUES_SLOTS], values, sizeof(*values));
}

/* The last variant has no border, and is followed by its white twin. */
static void write_added_border(struct qn_tables *tables, uint32_t slot,
                               const struct qn_sampler *sampler, const struct sampler_key *key)
{
    struct qn_sampler_values values = key->values;
    values.no_red_border = slot;
    write_sampler(tables, slot + 1, qn_sampler_white_border_descriptor(sampler), &values);
    qn_sampler_add_border(sampler, key->swizzle, slot + 1, &values);
    write_sampler(tables, slot, sampler->descriptor, &values);
    tables->has_custom_borders = true;
}

static bool place_sampler(struct qn_tables *tables, struct sampler_entry *entry,
                          const struct qn_sampler *sampler, enum qn_hw_border border)
{
    const bool is_custom = border == QN_HW_BORDER_CUSTOM;
    const unsigned encoded = is_custom                             ? tables->class_count
                             : border == QN_HW_BORDER_OPAQUE_BLACK ? tables->black_class_count
                                                                   : 1;
    const bool is_white = border == QN_HW_BORDER_OPAQUE_WHITE;

    entry->slots = qn_heap_alloc(&tables->sampler_slots, encoded + 2 * is_custom + is_white);
    if (!entry->slots)
        return false;
    const uint32_t slot = (uint32_t)entry->slots->address;
    entry->place = (struct qn_table_sampler){slot, encoded + is_custom};
    struct qn_sampler_values values = entry->key.values;
    values.no_red_border = is_custom || is_white ? slot + encoded : slot;
    for (unsigned i = 0; i < encoded; i++) {
        write_sampler(tables, slot + i,
                      i || is_custom ? qn_sampler_descriptor_in(sampler, &tables->classes[i])
                                     : entry->key.descriptor,
                      &values);
    }
    if (is_white)
        write_sampler(tables, slot + encoded, sampler->descriptor, &values);
    if (is_custom)
        write_added_border(tables, slot + encoded, sampler, &entry->key);
    return true;
}

static void remove_entry(struct qn_tables *tables, struct sampler_entry *entry)
{
    _mesa_hash_table_remove_key(tables->entries, &entry->key);
    if (entry->slots)
        qn_heap_free(&tables->sampler_slots, entry->slots);
    free(entry);
}

static struct sampler_entry *add_entry(struct qn_tables *tables, const struct sampler_key *key,
                                       const struct qn_sampler *sampler, enum qn_hw_border border)
{
    struct sampler_entry *entry = malloc(sizeof(*entry));
    if (!entry)
        return NULL;
    *entry = (struct sampler_entry){.key = *key};
    if (_mesa_hash_table_insert(tables->entries, &entry->key, entry) &&
        place_sampler(tables, entry, sampler, border))
        return entry;
    remove_entry(tables, entry);
    return NULL;
}

/* A shader that reduces samples single texels, from any level that the filter reaches. */
static struct qn_sampler_state for_single_texels(struct qn_sampler_state state)
{
    state.magnify = state.minify = QN_HW_FILTER_NEAREST;
    state.mip_filter = QN_HW_MIP_FILTER_NEAREST;
    state.min_lod = floorf(state.min_lod);
    state.max_lod = ceilf(state.max_lod);
    state.max_anisotropy = 0;
    return state;
}

struct qn_table_sampler *qn_tables_add_sampler(struct qn_tables *tables,
                                               const struct qn_sampler_state *state,
                                               enum qn_texel_reduction reduction,
                                               const uint32_t colour[4],
                                               const enum pipe_swizzle swizzle[4])
{
    struct qn_sampler sampler;
    struct qn_sampler_state usual = reduction ? for_single_texels(*state) : *state;
    qn_sampler_init(&sampler, &usual, colour);
    if (sampler.state.border != QN_HW_BORDER_CUSTOM)
        usual.border = QN_HW_BORDER_TRANSPARENT_BLACK;

    struct sampler_key key = {.descriptor = qn_sampler_descriptor(&usual),
                              .values = qn_sampler_values(&(struct qn_sampler){.state = *state})};
    key.values.reduction = reduction;
    if (reduction)
        tables->has_reductions = true;
    if (usual.border != QN_HW_BORDER_TRANSPARENT_BLACK)
        memcpy(key.colour, colour, sizeof(key.colour));
    for (unsigned i = 0; i < 4 && usual.border == QN_HW_BORDER_CUSTOM; i++)
        key.swizzle[i] = qn_swizzle_from_pipe(swizzle[i]);

    simple_mtx_lock(&tables->lock);
    struct hash_entry *known = _mesa_hash_table_search(tables->entries, &key);
    struct sampler_entry *entry =
        known ? known->data : add_entry(tables, &key, &sampler, usual.border);
    if (entry)
        entry->references++;
    simple_mtx_unlock(&tables->lock);
    return entry ? &entry->place : NULL;
}

void qn_tables_drop_sampler(struct qn_tables *tables, struct qn_table_sampler *sampler)
{
    struct sampler_entry *entry = container_of(sampler, struct sampler_entry, place);
    simple_mtx_lock(&tables->lock);
    if (--entry->references == 0)
        remove_entry(tables, entry);
    simple_mtx_unlock(&tables->lock);
}

DERIVE_HASH_TABLE(sampler_key)

static bool start_samplers(struct qn_tables *tables)
{
    tables->entries = sampler_key_table_create(NULL);
    tables->samplers =
        qn_bo_create(tables->device, SAMPLER_TABLE_B, QN_WINDOW_GENERAL, QN_BO_READ_ONLY);
    if (!tables->entries || !tables->samplers)
        return false;
    write_sampler(tables, FETCH_SAMPLER_SLOT, qn_fetch_sampler_descriptor(),
                  &(struct qn_sampler_values){0});
    return qn_heap_add(&tables->sampler_slots, FETCH_SAMPLER_SLOT + 1, QN_HW_SAMPLER_SLOTS - 1);
}

/* ---- Both ---- */

struct qn_tables *qn_tables_create(struct qn_runtime *runtime, const BITSET_WORD *formats)
{
    struct qn_tables *tables = calloc(1, sizeof(*tables));
    if (!tables)
        return NULL;
    simple_mtx_init(&tables->lock, mtx_plain);
    tables->device = runtime->device;
    find_classes(tables, formats);
    tables->texture_addresses =
        qn_addresses_reserve(tables->device, MAX_CHUNKS * CHUNK_B, QN_WINDOW_GENERAL);
    if (tables->texture_addresses && add_null_textures(tables, runtime->zeros->address) &&
        start_samplers(tables))
        return tables;
    qn_tables_destroy(tables);
    return NULL;
}

void qn_tables_destroy(struct qn_tables *tables)
{
    if (!tables)
        return;
    if (tables->null_textures)
        qn_heap_free(&tables->texture_slots, tables->null_textures);
    qn_heap_finish(&tables->texture_slots);
    qn_heap_finish(&tables->sampler_slots);
    if (tables->texture_addresses)
        qn_addresses_release(tables->device, tables->texture_addresses, QN_WINDOW_GENERAL);
    for (unsigned i = 0; i < tables->chunk_count; i++)
        qn_bo_unref(tables->chunks[i]);
    qn_bo_unref(tables->samplers);
    _mesa_hash_table_destroy(tables->entries, NULL);
    simple_mtx_destroy(&tables->lock);
    free(tables);
}

uint64_t qn_tables_textures_root(const struct qn_tables *tables)
{
    return tables->texture_addresses->address;
}

uint64_t qn_tables_samplers_root(const struct qn_tables *tables)
{
    return tables->samplers->address;
}

nir_def *qn_nir_table_texture(nir_builder *b, nir_def *slot)
{
    return nir_vec2(b, slot, nir_iadd_imm(b, slot, 1));
}

nir_def *qn_nir_table_sampler(nir_builder *b, nir_def *slot, nir_def *variants,
                              nir_def *border_class)
{
    slot = nir_iadd(
        b, slot, nir_bcsel(b, nir_ult(b, border_class, variants), border_class, nir_imm_int(b, 0)));
    return nir_vec2(b, slot,
                    nir_iadd_imm(b, nir_imul_imm(b, slot, VALUES_SLOTS), QN_HW_SAMPLER_SLOTS));
}

nir_def *qn_nir_table_fetch_sampler(nir_builder *b)
{
    return nir_imm_ivec2(b, FETCH_SAMPLER_SLOT, 0);
}
