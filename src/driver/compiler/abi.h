/*
 * The memory that compiled shaders read: what each root points at, and what a driver puts there.
 *
 * Everything that changes often is data here and not part of a shader key. A root that a shader
 * does not read (see qn_shader_resources) may be zero.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define QN_MAX_ATTRIBUTES 16
#define QN_MAX_ATTACHMENTS 8
#define QN_MAX_INPUT_ATTACHMENTS 16
#define QN_MAX_CLIP_DISTANCES 8 /* with those that cull */
#define QN_MAX_BUFFER_TEXELS (1u << 27)
#define QN_MAX_XFB_BUFFERS 4
#define QN_MAX_VARYING_WORDS 124
#define QN_MAX_SAMPLE_WORDS 32
#define QN_POLYGON_STIPPLE_PX 32
#define QN_LINE_STIPPLE_BITS 16

/* The 64-bit arguments that a launch program passes to every stage. */
enum qn_root {
    QN_ROOT_TEXTURES,      /* The texture table; export descriptors for an end-of-tile program. */
    QN_ROOT_SAMPLERS,      /* The sampler table. */
    QN_ROOT_API_0,         /* The front end's own. */
    QN_ROOT_STAGE_VALUES,  /* struct qn_{vertex,fragment,compute,background}_values. */
    QN_ROOT_SHARED_MEMORY, /* For compute, the shared-memory root. Else a constant table. */
    QN_ROOT_API_1,
    QN_ROOT_COUNT,
};

/* Both tables count in slots. One holds a descriptor of the hardware's, or values from below. */
#define QN_SLOT_SIZE_B 32
#define QN_SLOTS(type) (sizeof(type) / QN_SLOT_SIZE_B)

/* What must be mapped at the address of a bounded buffer, however small that is. */
#define QN_BUFFER_SLACK_B 16

/* Where one vertex attribute is read: address + min(element, last_element) * stride_B. */
struct qn_attribute_values {
    uint64_t address; /* Of element 0, offsets included; of 16 zero bytes if no element fits. */
    uint32_t stride_B;
    uint32_t last_element; /* The last one that lies wholly inside the buffer, or else 0. */
};

struct qn_draw_parameters {
    uint64_t address;      /* Of the next two words in an indirect draw's arguments, or else 0. */
    uint32_t first_vertex; /* The draw's first vertex, or its base vertex if indexed. */
    uint32_t base_instance;
    uint32_t draw_id;
    uint32_t is_indexed; /* All ones, or 0. */
};

struct qn_vertex_values {
    struct qn_draw_parameters draw;
    float point_size;       /* For QN_POINT_SIZE_FIXED. */
    uint32_t last_layer;    /* Of the render. A primitive sent past it goes there. */
    uint32_t last_viewport; /* Likewise. */
    uint32_t first_layer;   /* Added to every primitive's layer: the view that is being drawn. */
    struct qn_attribute_values attributes[QN_MAX_ATTRIBUTES];
    uint32_t divisors[QN_MAX_ATTRIBUTES]; /* For QN_STEP_DIVIDED. */
};

enum qn_texel_number {
    QN_TEXELS_INTEGER,
    QN_TEXELS_NORMALISED,
    QN_TEXELS_FLOAT,
};

/* How texels are stored, for a shader that does not know their format. R, G, B and A each have a
 * byte of the two words, lowest first. */
struct qn_format_values {
    uint32_t first_bits; /* In the texel. Component i starts no later than in word i. */
    uint32_t widths;     /* In bits. A width of 0 reads as 0, or for alpha as 1. */
    uint16_t number;     /* enum qn_texel_number */
    uint16_t is_signed;
    float steps[4]; /* The value of a normalised component's lowest bit. */
};

#define QN_TILE_SHIFT_BITS 4
#define QN_SAMPLE_SHIFT_BITS 2
#define QN_TWIN_PAGES_SHIFT (QN_TILE_SHIFT_BITS + QN_SAMPLE_SHIFT_BITS)

/*
 * One level of a storage image, or a buffer's texels, or all zero for none. Its tiles are square,
 * with their elements in Morton order; a linear image has tiles of one element. An access outside
 * the image, or in a format of another size, reads zeros and writes nothing.
 */
struct qn_image_values {
    uint64_t address;
    uint32_t width_px, height_px, layers;
    uint32_t element_B;
    /* The logarithm of a tile's edge; that of a pixel's samples, which are adjacent elements but
     * count as one in the strides; and how many pages further on the residency twin lies, or 0 if
     * there are no holes. */
    uint32_t tile_shift;
    uint32_t row_stride_el; /* From one row of tiles to the next. */
    uint32_t layer_stride_el;
    struct qn_format_values format;
};

/*
 * A word for each line of a draw, instance by instance. Take a pixel's coordinate along the line's
 * major axis, complement it if the line runs backwards, and add the word's offset: that is how far
 * the pixel is along the stipple. Only the GPU may know how many lines there are.
 */
struct qn_line_table {
    uint64_t address;
    uint64_t lines_address; /* Of the count of lines in an instance. */
    uint32_t last_word;     /* That may be read. */
    uint32_t padding;
};

#define QN_LINE_ALONG_Y 1
#define QN_LINE_BACKWARDS 2
#define QN_LINE_OFFSET_SHIFT 2

struct qn_line_stipple {
    struct qn_line_table table;
    uint32_t bits; /* The lowest comes first. */
    uint32_t bit_length_px;
};

struct qn_smooth_line {
    float scale[2], translate[2]; /* Of the viewport. */
    float width_px;
    uint32_t padding;
};

struct qn_fragment_values {
    float blend_constant[4];    /* Not clamped. */
    uint32_t sample_mask;       /* For qn_fragment_key.masks_samples. */
    float min_depth, max_depth; /* Depth that the shader writes is clamped to these. */
    float sample_position[2];   /* In the pixel, for QN_SHADES_ONE_SAMPLE. */
    uint32_t padding;
    uint32_t polygon_stipple[QN_POLYGON_STIPPLE_PX];    /* Rows; the top bit is the left pixel. */
    struct qn_image_values spilled[QN_MAX_ATTACHMENTS]; /* For qn_tile_format.spilled. */
    struct qn_line_stipple line_stipple;
    struct qn_smooth_line smooth_line;
    uint64_t invocations_address; /* Of a 64-bit count. */
};

/* Has the layout of an indirect dispatch's arguments. */
struct qn_compute_values {
    uint32_t workgroup_count[3];
};

/* One sample as the tile holds it; see qn_tile_pack_clear. */
struct qn_background_values {
    uint32_t clear_words[QN_MAX_SAMPLE_WORDS];
};

enum qn_mip_mode {
    QN_MIP_MODE_NONE,
    QN_MIP_MODE_NEAREST,
    QN_MIP_MODE_LINEAR,
};

/* What a filter makes of its texels. */
enum qn_texel_reduction {
    QN_TEXELS_AVERAGE,
    QN_TEXELS_LEAST,
    QN_TEXELS_GREATEST,
};

/* A vertex shader's size is clamped to this. The GPU draws no point of 512 pixels or more. */
#define QN_MAX_POINT_SIZE_PX 511.0f

/* What no instruction reports about a texture view. A buffer's has qn_image_values instead. */
struct qn_texture_values {
    uint32_t width_px, height_px; /* Of the view's first level. */
    uint32_t depth;               /* Slices of that level, or layers, or cubes. At least 1. */
    uint32_t levels;              /* In the view; for a multisampled texture, its samples. */
    /* 1 or infinity. A compared value is clamped between 1 less this and this, because 24-bit depth
     * is stored as floats. */
    float max_reference;
    uint16_t ones;           /* Bit c: component c is the constant 1, even outside the view. */
    uint16_t residency_twin; /* Added to both slots of a handle; 0 if there are no holes. */
    union {
        uint32_t api[2]; /* The front end's own, unless its views may be padded. */
        /* The size in the descriptor if that is more than the view has, or else zeros. */
        uint32_t padded_size_px[2];
    };
};

/* The same about a sampler. */
struct qn_sampler_values {
    float lod_bias; /* As the descriptor has it. */
    float min_lod, max_lod;
    uint32_t mip_mode; /* enum qn_mip_mode */

    /* If the hardware cannot be told the border, the descriptor's is black, and a shader compiled
     * with `emulates_edges` adds this one. It needs the slot of a twin whose border is white. */
    float added_border[4];
    uint32_t white_twin; /* 0 if nothing is to be added. */

    /* Such a shader also applies wrap modes to a cube that is not seamless. It needs a view of the
     * faces as an array: a descriptor in this slot of the texture table, and values in the next. */
    uint32_t array_twin; /* 0 if the cube is to be sampled as one. */

    /* For reading a residency twin: the slot of this sampler with a border whose red is 0. */
    uint32_t no_red_border;

    /* For sampling a padded view. */
    uint32_t wraps[2];   /* enum qn_hw_wrap */
    uint32_t filters[2]; /* enum qn_hw_filter: to magnify, and to minify */

    uint32_t reduction; /* enum qn_texel_reduction; any but the average needs `emulates_edges` */
};
