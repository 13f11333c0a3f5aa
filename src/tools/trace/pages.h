/* The contents of pages, each distinct one kept once, compressed, and on disk. One thread at a
 * time. */
#pragma once

#include "driver/device/device.h"
#include "hw/platform.h"
#include "tools/trace/hash.h"

#define QN_PAGE_B ((size_t)QN_HW_PAGE_SIZE_B)

/* Names contents: in one store, equal pages have equal ids. */
typedef uint32_t qn_page_id;
#define QN_ZERO_PAGE 0u

struct qn_page_store;

struct qn_page_store *qn_page_store_create(void);
struct qn_page_store *qn_page_store_ref(struct qn_page_store *store);
void qn_page_store_unref(struct qn_page_store *store);

/* When these fail they give a page of zeros, and the store keeps the error. */
qn_page_id qn_page_store_add(struct qn_page_store *store, const void *bytes);
void qn_page_store_read(struct qn_page_store *store, qn_page_id id, void *bytes);
/* The same through a cache, for many small reads. It is good until the next call. */
const uint8_t *qn_page_store_view(struct qn_page_store *store, qn_page_id id);
/* False, with `why` filled, if anything has failed. Replaying and saving ask this themselves. */
bool qn_page_store_is_sound(const struct qn_page_store *store, struct qn_reason *why);
struct qn_hash qn_page_store_hash(const struct qn_page_store *store, qn_page_id id);

/* Ids run from 1 to the count. Truncating forgets those added since the count was taken. */
uint32_t qn_page_store_count(const struct qn_page_store *store);
void qn_page_store_truncate(struct qn_page_store *store, uint32_t count);

/* ---- For the reader and the writer ---- */

/* A page as a file holds it: the hash of its bytes, then a zstd frame. */
#define QN_PAGE_HASH_B 16
#define QN_PACKED_PAGE_LIMIT_B (QN_PAGE_B + 256)

size_t qn_page_store_packed_size_B(const struct qn_page_store *store, qn_page_id id);
/* Gives the size, or 0 on failure. `packed` has room for the limit. */
size_t qn_page_store_read_packed(struct qn_page_store *store, qn_page_id id, uint8_t *packed);
/* Lets the store read from a file, which it closes in the end. Gives `fd` back. */
int qn_page_store_adopt_file(struct qn_page_store *store, int fd);
/* Adds a packed page that lies in such a file, unless the store has the same contents. */
qn_page_id qn_page_store_add_packed(struct qn_page_store *store, const uint8_t *packed,
                                    size_t size_B, int file, uint64_t offset_B);
/* The same for one that lies nowhere, as when it came through a pipe. */
#define QN_NO_FILE (-1)
/* Says that a page now lies in a file, which stays the caller's. Once all do, the temporary file
 * that held them can be emptied. */
void qn_page_store_move(struct qn_page_store *store, qn_page_id id, int file, uint64_t offset_B);
void qn_page_store_empty_scratch(struct qn_page_store *store);
