/* Keeps each distinct page once: a table of hashes in memory, and packed pages in files. */
#include "tools/trace/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "tools/trace/hash.h"
#include "tools/trace/trace.h"

#define FIRST_BUCKETS 1024
#define VIEWS 61

struct entry {
    struct qn_hash hash;
    uint64_t offset_B;
    uint32_t size_B;
    int fd;
    qn_page_id next; /* in its bucket, where the newest comes first */
};

struct qn_page_store {
    unsigned references;
    struct QN_LIST_OF(struct entry) entries; /* of ids from 1 up */
    qn_page_id *buckets;
    size_t bucket_count;

    struct QN_LIST_OF(int) files;
    int scratch; /* holds the pages that lie in no other file */
    uint64_t scratch_B;

    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    struct qn_reason error;

    struct qn_hash viewed[VIEWS];
    uint8_t views[VIEWS][QN_PAGE_B];
};

struct qn_page_store *qn_page_store_create(void)
{
    struct qn_page_store *store = qn_trace_alloc(1, sizeof(*store));
    store->references = 1;
    store->bucket_count = FIRST_BUCKETS;
    store->buckets = qn_trace_alloc(FIRST_BUCKETS, sizeof(*store->buckets));
    store->scratch = QN_NO_FILE;
    store->packer = qn_trace_must(ZSTD_createCCtx());
    store->unpacker = qn_trace_must(ZSTD_createDCtx());
    return store;
}

struct qn_page_store *qn_page_store_ref(struct qn_page_store *store)
{
    store->references++;
    return store;
}

void qn_page_store_unref(struct qn_page_store *store)
{
    if (--store->references)
        return;
    QN_EACH(fd, &store->files)
        close(*fd);
    ZSTD_freeCCtx(store->packer);
    ZSTD_freeDCtx(store->unpacker);
    free(store->files.items);
    free(store->entries.items);
    free(store->buckets);
    free(store);
}

static qn_page_id fail(struct qn_page_store *store, const char *what, const char *cause)
{
    if (!store->error.text[0])
        qn_trace_fail(&store->error, "%s: %s", what, cause);
    return QN_ZERO_PAGE;
}

bool qn_page_store_is_sound(const struct qn_page_store *store, struct qn_reason *why)
{
    return !store->error.text[0] || qn_trace_fail(why, "%s", store->error.text);
}

/* ---- The table ---- */

static qn_page_id *bucket_of(const struct qn_page_store *store, struct qn_hash hash)
{
    return &store->buckets[hash.words[0] & (store->bucket_count - 1)];
}

static qn_page_id find(const struct qn_page_store *store, struct qn_hash hash)
{
    qn_page_id id = *bucket_of(store, hash);
    while (id && !qn_hash_equal(store->entries.items[id - 1].hash, hash))
        id = store->entries.items[id - 1].next;
    return id;
}

static void link_entry(struct qn_page_store *store, qn_page_id id)
{
    struct entry *entry = &store->entries.items[id - 1];
    entry->next = *bucket_of(store, entry->hash);
    *bucket_of(store, entry->hash) = id;
}

static qn_page_id insert(struct qn_page_store *store, struct entry entry)
{
    if (store->entries.count == store->bucket_count) {
        free(store->buckets);
        store->bucket_count *= 2;
        store->buckets = qn_trace_alloc(store->bucket_count, sizeof(*store->buckets));
        for (qn_page_id id = 1; id <= store->entries.count; id++)
            link_entry(store, id);
    }
    QN_APPEND(&store->entries, entry);
    link_entry(store, store->entries.count);
    return store->entries.count;
}

uint32_t qn_page_store_count(const struct qn_page_store *store)
{
    return store->entries.count;
}

void qn_page_store_truncate(struct qn_page_store *store, uint32_t count)
{
    while (store->entries.count > count) {
        const struct entry *entry = &store->entries.items[--store->entries.count];
        *bucket_of(store, entry->hash) = entry->next;
        if (entry->fd == store->scratch)
            store->scratch_B = QN_MIN(store->scratch_B, entry->offset_B);
    }
}

void qn_page_store_move(struct qn_page_store *store, qn_page_id id, int file, uint64_t offset_B)
{
    store->entries.items[id - 1].fd = file;
    store->entries.items[id - 1].offset_B = offset_B;
}

void qn_page_store_empty_scratch(struct qn_page_store *store)
{
    if (store->scratch_B && ftruncate(store->scratch, 0) == 0)
        store->scratch_B = 0;
}

/* ---- Packed pages ---- */

int qn_page_store_adopt_file(struct qn_page_store *store, int fd)
{
    QN_APPEND(&store->files, fd);
    return fd;
}

/* A sandboxed program may have no folder to write to. */
static bool open_scratch(struct qn_page_store *store)
{
    const char *folder = secure_getenv("TMPDIR");
    int fd = open(folder && *folder ? folder : P_tmpdir, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR);
    if (fd < 0 && (fd = memfd_create("quince-pages", MFD_CLOEXEC)) < 0)
        return false;
    store->scratch = qn_page_store_adopt_file(store, fd);
    return true;
}

qn_page_id qn_page_store_add_packed(struct qn_page_store *store, const uint8_t *packed,
                                    size_t size_B, int file, uint64_t offset_B)
{
    struct entry entry = {.offset_B = offset_B, .size_B = size_B, .fd = file};
    memcpy(&entry.hash, packed, sizeof(entry.hash));
    qn_page_id known = find(store, entry.hash);
    if (known || file != QN_NO_FILE)
        return known ? known : insert(store, entry);

    errno = ENOSPC; /* of a short write */
    if ((store->scratch == QN_NO_FILE && !open_scratch(store)) ||
        pwrite(store->scratch, packed, size_B, (off_t)store->scratch_B) != (ssize_t)size_B)
        return fail(store, "cannot keep pages in a temporary file", strerror(errno));
    entry.fd = store->scratch;
    entry.offset_B = store->scratch_B;
    store->scratch_B += size_B;
    return insert(store, entry);
}

size_t qn_page_store_packed_size_B(const struct qn_page_store *store, qn_page_id id)
{
    return store->entries.items[id - 1].size_B;
}

size_t qn_page_store_read_packed(struct qn_page_store *store, qn_page_id id, uint8_t *packed)
{
    const struct entry *entry = &store->entries.items[id - 1];
    ssize_t read_B = pread(entry->fd, packed, entry->size_B, (off_t)entry->offset_B);
    if (read_B == (ssize_t)entry->size_B)
        return entry->size_B;
    return fail(store, "cannot read a page of the trace",
                read_B < 0 ? strerror(errno) : "its file has become shorter");
}

/* ---- Plain pages ---- */

qn_page_id qn_page_store_add(struct qn_page_store *store, const void *bytes)
{
    if (qn_is_zero(bytes, QN_PAGE_B))
        return QN_ZERO_PAGE;
    qn_page_id known = find(store, qn_hash_of(bytes, QN_PAGE_B));
    if (known)
        return known;

    /* Another thread of a recorded program may be writing the page. */
    uint8_t copy[QN_PAGE_B], packed[QN_PACKED_PAGE_LIMIT_B];
    memcpy(copy, bytes, QN_PAGE_B);
    if (qn_is_zero(copy, QN_PAGE_B))
        return QN_ZERO_PAGE;
    const struct qn_hash hash = qn_hash_of(copy, QN_PAGE_B);
    memcpy(packed, &hash, sizeof(hash));
    size_t frame_B = ZSTD_compressCCtx(store->packer, packed + sizeof(hash),
                                       sizeof(packed) - sizeof(hash), copy, QN_PAGE_B, 1);
    if (ZSTD_isError(frame_B))
        return fail(store, "cannot compress a page", ZSTD_getErrorName(frame_B));
    return qn_page_store_add_packed(store, packed, sizeof(hash) + frame_B, QN_NO_FILE, 0);
}

static bool unpack(struct qn_page_store *store, qn_page_id id, void *bytes)
{
    uint8_t packed[QN_PACKED_PAGE_LIMIT_B];
    size_t size_B = qn_page_store_read_packed(store, id, packed);
    return size_B &&
           ((ZSTD_decompressDCtx(store->unpacker, bytes, QN_PAGE_B, packed + QN_PAGE_HASH_B,
                                 size_B - QN_PAGE_HASH_B) == QN_PAGE_B &&
             qn_hash_equal(qn_hash_of(bytes, QN_PAGE_B), store->entries.items[id - 1].hash)) ||
            fail(store, "the trace is corrupt", "a page does not match its hash"));
}

void qn_page_store_read(struct qn_page_store *store, qn_page_id id, void *bytes)
{
    if (id == QN_ZERO_PAGE || !unpack(store, id, bytes))
        memset(bytes, 0, QN_PAGE_B);
}

struct qn_hash qn_page_store_hash(const struct qn_page_store *store, qn_page_id id)
{
    return id ? store->entries.items[id - 1].hash : (struct qn_hash){0};
}

const uint8_t *qn_page_store_view(struct qn_page_store *store, qn_page_id id)
{
    const struct qn_hash hash = qn_page_store_hash(store, id);
    if (!qn_hash_equal(store->viewed[id % VIEWS], hash)) {
        qn_page_store_read(store, id, store->views[id % VIEWS]);
        store->viewed[id % VIEWS] = hash;
    }
    return store->views[id % VIEWS];
}
