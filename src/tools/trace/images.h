/* The images that descriptors name, and pictures of a render's targets. */
#pragma once

#include "driver/layout/layout.h"
#include "tools/trace/decode.h"

struct qn_traced_image {
    uint64_t address;
    struct qn_layout layout;
};

/* From a texture or PBE descriptor. Gives NULL, or else why the image cannot be laid out. */
const char *qn_image_of_descriptor(struct qn_traced_image *image, const struct qn_hw_record *record,
                                   const uint8_t *bytes);

/* One layer of a colour target, with its first sample in 8-bit RGBA. */
struct qn_picture {
    uint32_t render, target, layer; /* within the step, the render and the target */
    uint32_t width_px, height_px;
    uint8_t (*pixels)[4];
    const char *problem; /* if set, there are no pixels */
};

/* Shows `visit` each target that a step's renders store, until it returns false. */
bool qn_visit_targets(const struct qn_trace_step *step, const struct qn_gpu_memory *memory,
                      bool (*visit)(void *data, const struct qn_picture *picture), void *data);
