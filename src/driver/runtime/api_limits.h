/* The limits that every API reports, where they follow from the silicon or from the runtime. */
#pragma once

#include "driver/compiler/abi.h"
#include "hw/packets.h"

#define QN_VENDOR_ID 0x106b /* Apple's, on the PCI bus */

/* A vertex shader's outputs and texture operands share 128 publication words. */
#define QN_MAX_VERTEX_OUTPUT_VECTORS 26
/* The position is one of these, which leaves the GPU's 124 words. */
#define QN_MAX_FRAGMENT_INPUT_VECTORS 32

/* With these, the geometry of any one primitive fits in the heap. */
#define QN_MAX_EMITTED_VERTICES 256
#define QN_MAX_EMITTED_COMPONENTS 1024
#define QN_MAX_GEOMETRY_INVOCATIONS 32
#define QN_MAX_PATCH_VERTICES 32 /* They run in one SIMD group. */
#define QN_MAX_PATCH_VECTORS 30

#define QN_MAX_VIEWPORTS QN_HW_MAX_VIEWPORTS

#define QN_MAX_WORKGROUPS 65535 /* along an axis */

#define QN_MAX_LINE_WIDTH_PX 16.0f
#define QN_MAX_SMOOTH_LINE_WIDTH_PX 10.0f /* which is drawn nearly that wide */
/* Smoothing takes varyings of its own. Only a geometry shader can pass more vectors than this. */
#define QN_MAX_SMOOTH_LINE_VECTORS 28
#define QN_SIZE_STEP_PX (1.0f / 16) /* of points and lines */
#define QN_SUBPIXEL_BITS 8
#define QN_MAX_ANISOTROPY 128
#define QN_MAX_LOD_BIAS (16 - 1.0f / 64) /* the most that a sampler holds */
