/* From the IR to host code in memory. The code is an image: instructions and then their
 * constants, which runs from the start of any page and refers to nothing outside itself. So an
 * image from the disk needs no LLVM. */
#pragma once

#include "sim/shader/ir.h"
#include "sim/shader/tier.h"

struct qn_host_request {
    const struct qn_sim_ir *ir;
    enum qn_variant variant;
    enum qn_vector_unit unit;
};

struct qn_host_image {
    uint8_t *bytes; /* for the caller to free; the entry is the first */
    size_t size_B;
};

/* False if LLVM is not there, or fails. */
bool qn_host_compile(const struct qn_host_request *request, struct qn_host_image *image);
/* Whether LLVM has compiled something. */
bool qn_host_compiler_is_loaded(void);

/* Links an ELF object that has one function and no undefined symbols. */
bool qn_host_link(const uint8_t *object, size_t size_B, struct qn_host_image *image);

/* Copies an image into executable memory. */
bool qn_host_map(const struct qn_host_image *image, struct qn_loaded_code *loaded);
void qn_host_unmap(struct qn_loaded_code *loaded);

/* The cache on disk. A file that is damaged, stale or another user's counts as absent, and a
 * failure to write one is ignored. */
bool qn_host_cache_read(const struct qn_host_request *request, struct qn_host_image *image);
void qn_host_cache_write(const struct qn_host_request *request, const struct qn_host_image *image);
