/* Copies and fills on the GPU, as dispatches in a job (dispatch.h).
 *
 * Addresses and sizes may have any alignment, and no byte outside the destination is written. The
 * two sides of a copy must not overlap. */
#pragma once

#include "driver/runtime/job.h"
#include "driver/runtime/planes.h"

#define QN_MAX_FILL_PATTERN_B 16

void qn_job_copy(struct qn_job *job, uint64_t to, uint64_t from, uint64_t size_B);
/* The pattern has 1, 2, 4, 8, 12 or 16 bytes, and begins at `to`. */
void qn_job_fill(struct qn_job *job, uint64_t to, uint64_t size_B, const void *pattern,
                 unsigned pattern_B);

/* A rectangle of one plane of the image at `address`. */
struct qn_image_part {
    const struct qn_plane *plane;
    uint64_t address;
    struct qn_image_region region;
};

/* Rows of elements that hold just the region. Their address and stride are multiples of the
 * element's size. */
struct qn_rows {
    uint64_t address;
    uint64_t stride_B, layer_stride_B;
};

/* These go on for `layers` layers. The elements of both sides have the same size. */
void qn_job_copy_to_image(struct qn_job *job, const struct qn_image_part *to, struct qn_rows from,
                          uint32_t layers);
void qn_job_copy_from_image(struct qn_job *job, struct qn_rows to, const struct qn_image_part *from,
                            uint32_t layers);
/* The size is the source's. */
void qn_job_copy_images(struct qn_job *job, const struct qn_image_part *to,
                        const struct qn_image_part *from, uint32_t layers);
/* Gives every sample of the region's whole level one value. */
void qn_job_fill_level(struct qn_job *job, const struct qn_image_part *to, uint32_t layers,
                       const void *texel, unsigned texel_B);
/* Writes rows in the CPU's memory to an image, by way of the job's. */
void qn_job_upload_to_image(struct qn_job *job, const struct qn_image_part *to, const void *rows,
                            size_t stride_B);
