/* Shader code in GPU memory: each body, and the entry in the arena through which it is started.
 *
 * The arena has room for about 43,000 entries. More shaders than that can exist, because code needs
 * an entry only while it is pinned: when the arena is full, the code that has been unpinned for
 * longest loses its own. */
#pragma once

#include "driver/device/device.h"

enum qn_stage {
    QN_STAGE_VERTEX,
    QN_STAGE_FRAGMENT, /* tile programs too */
    QN_STAGE_COMPUTE,
};

/* What a launch program must know of a shader. */
struct qn_code_info {
    enum qn_stage stage;
    uint32_t body_size_B;
    uint32_t preamble_size_B; /* 0 if there is none */
    uint32_t data_size_B;     /* of what follows them, for the code to read */
    uint32_t publication_words;
    uint32_t frame_size_B;  /* private bytes of a thread; rounded up for the caller */
    uint32_t shared_size_B; /* of a workgroup; rounded up for the caller */
};

/* Offsets are from the base of the USC window. */
struct qn_code {
    struct qn_code_info info;
    uint32_t entry_offset; /* valid while the code is pinned */
    uint32_t body_offset, preamble_offset;

    /* Private to the heap. */
    uint32_t pins;
    void *body;
    struct list_head link; /* among the unpinned code that has an entry */
};

/* A device has one, as it has one entry arena. Any thread may use it. */
struct qn_code_heap;

struct qn_code_heap *qn_code_heap_create(struct qn_device *device); /* NULL if out of memory */
void qn_code_heap_destroy(struct qn_code_heap *heap);

/* `bytes` are the body and then the preamble. The code starts with one pin. Returns false if memory
 * ran out or every entry is pinned, even after qn_device_reclaim. */
bool qn_code_upload(struct qn_code_heap *heap, struct qn_code *code,
                    const struct qn_code_info *info, const void *bytes);
/* The memory is reused at once: wait until the GPU has finished with the code. */
void qn_code_free(struct qn_code_heap *heap, struct qn_code *code);

/* Code must be pinned from before its launch is written until the GPU has run that. Unpinned code
 * must not move in memory. Pinning fails as uploading does. */
bool qn_code_pin(struct qn_code_heap *heap, struct qn_code *code);
void qn_code_unpin(struct qn_code_heap *heap, struct qn_code *code);
/* Whether nearly every entry is pinned. There are then enough to finish the work that has been
 * begun, but it should be submitted before any more is recorded. */
bool qn_code_heap_is_short(const struct qn_code_heap *heap);
