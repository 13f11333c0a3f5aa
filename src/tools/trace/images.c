/* Finds images from their descriptors, and turns render targets into plain pixels. */
#include "tools/trace/images.h"

#include <math.h>
#include <stdlib.h>

#include "tools/trace/decoder.h"
#include "tools/trace/request.h"

#define CUBE_FACES 6
#define CHANNELS 4
#define SMALL_FLOAT_EXPONENT_BITS 5
#define SMALL_FLOAT_BIAS 15
#define HALF_BITS 16

#define FIELD(name) qn_record_value(record, bytes, name)

const char *qn_image_of_descriptor(struct qn_traced_image *image, const struct qn_hw_record *record,
                                   const uint8_t *bytes)
{
    const enum qn_hw_dimension dimension = FIELD("dimension");
    const bool is_linear = FIELD("layout") == QN_HW_LAYOUT_LINEAR;
    const bool is_cube =
        dimension == QN_HW_DIMENSION_CUBE || dimension == QN_HW_DIMENSION_CUBE_ARRAY;
    const bool has_samples =
        dimension == QN_HW_DIMENSION_2D_MS || dimension == QN_HW_DIMENSION_2D_MS_ARRAY;
    const struct qn_image_shape shape = {
        .channels = FIELD("channels"),
        .width_px = FIELD("width_px"),
        .height_px = FIELD("height_px"),
        .layers = is_linear ? 1 : FIELD("layers") * (is_cube ? CUBE_FACES : 1),
        .levels = 1 + FIELD("mipmapped"),
        .samples = has_samples ? 2 << FIELD("four_samples") : 1,
        .is_3d = dimension == QN_HW_DIMENSION_3D,
        .linear = is_linear,
        .stride_B = is_linear ? FIELD("stride_B") : 0,
        .packed_layers = !FIELD("page_aligned_layers"),
    };
    image->address = FIELD("address");
    if (FIELD("compressed") || (!is_linear && FIELD("layout") != QN_HW_LAYOUT_TILED))
        return "its layout is not known";
    return qn_layout_init(&image->layout, &shape);
}

void qn_decode_descriptor(struct qn_decoder *decoder, struct qn_node *parent,
                          const struct qn_hw_record *record, uint64_t table, uint32_t index)
{
    uint8_t bytes[QN_HW_MAX_RECORD_B];
    struct qn_traced_image image;
    struct qn_node *node = qn_decoder_record(decoder, parent, record,
                                             table + (uint64_t)index * QN_HW_TEXTURE_SIZE_B, bytes);
    parent->children.items[parent->children.count - 1]->number = index;
    if (!node || record == &qn_hw_sampler_record)
        return;

    const char *problem = qn_image_of_descriptor(&image, record, bytes);
    if (problem)
        qn_node_problem(node, "the image cannot be followed: %s", problem);
    else if (record == &qn_hw_pbe_record) /* If it is loaded first, a texture names it too. */
        qn_decoder_array(decoder, node, QN_NODE_TARGET, "target", image.address, 0);
    else
        qn_decoder_data(decoder, node, "image", image.address, image.layout.size_B, 0);
}

/* ---- Pictures ---- */

/* Of 10, 11 or 16 bits. Only the last has a sign, and infinities come out merely large. */
static float small_float(uint32_t bits, unsigned width)
{
    int fraction_bits = (int)width - SMALL_FLOAT_EXPONENT_BITS - (width == HALF_BITS);
    int exponent = (int)(bits >> fraction_bits) & ((1 << SMALL_FLOAT_EXPONENT_BITS) - 1);
    float fraction = ldexpf((float)(bits & ((1u << fraction_bits) - 1)), -fraction_bits);
    float size = ldexpf(fraction + (float)(exponent > 0), QN_MAX(exponent, 1) - SMALL_FLOAT_BIAS);
    return bits >> (HALF_BITS - 1) ? -size : size;
}

/* Integers are shown as they are, and all else from 0 to 1. */
static uint8_t channel_byte(uint32_t bits, unsigned width, enum qn_hw_number number)
{
    const uint32_t most = UINT32_MAX >> (32 - width);
    const bool is_signed = number == QN_HW_NUMBER_SNORM || number == QN_HW_NUMBER_SINT;
    double value = is_signed && bits > most / 2 ? 0 : bits;

    if (number == QN_HW_NUMBER_FLOAT)
        value = UINT8_MAX * (double)(width == 32 ? qn_bits_float(bits) : small_float(bits, width));
    else if (number != QN_HW_NUMBER_UINT && number != QN_HW_NUMBER_SINT)
        value *= UINT8_MAX / (double)QN_MAX(most >> is_signed, 1);
    return (uint8_t)lrint(fmin(fmax(value, 0), UINT8_MAX));
}

static void convert_pixel(const struct qn_hw_pbe *pbe, const uint8_t *element,
                          uint8_t out[CHANNELS])
{
    const struct qn_hw_channels_info *info = qn_hw_channels_info(pbe->channels);
    unsigned __int128 bits = 0;
    memcpy(&bits, element, info->element_B);
    out[CHANNELS - 1] = UINT8_MAX;
    for (unsigned i = 0; i < info->count; bits >>= info->bits[i++]) {
        out[pbe->component[i]] = channel_byte((uint32_t)bits & (UINT32_MAX >> (32 - info->bits[i])),
                                              info->bits[i], pbe->number);
    }
}

static void convert_layer(const struct qn_gpu_memory *memory, const struct qn_traced_image *image,
                          const struct qn_hw_pbe *pbe, struct qn_picture *picture)
{
    const struct qn_layout *layout = &image->layout;
    uint64_t start = image->address + qn_layout_offset_B(layout, pbe->level, picture->layer);
    picture->pixels = qn_trace_alloc((size_t)picture->width_px * picture->height_px, CHANNELS);
    for (uint32_t y = 0; y < picture->height_px; y++) {
        for (uint32_t x = 0; x < picture->width_px; x++) {
            uint8_t element[CHANNELS * sizeof(uint32_t)] = {0};
            memory->read(memory, start + qn_layout_element_offset_B(layout, pbe->level, x, y),
                         element, QN_MIN(sizeof(element), layout->element_B));
            convert_pixel(pbe, element, picture->pixels[(size_t)y * picture->width_px + x]);
        }
    }
}

struct visitor {
    const struct qn_gpu_memory *memory;
    bool (*visit)(void *data, const struct qn_picture *picture);
    void *data;
    struct qn_picture picture;
};

static const char *read_target(const struct qn_gpu_memory *memory, const struct qn_node *descriptor,
                               struct qn_hw_pbe *pbe, struct qn_traced_image *image)
{
    uint8_t bytes[QN_HW_PBE_SIZE_B];
    memory->read(memory, descriptor->address, bytes, sizeof(bytes));
    const char *problem = qn_hw_pbe_unpack(pbe, bytes);
    if (problem || (problem = qn_image_of_descriptor(image, descriptor->record, bytes)))
        return problem;
    if (!qn_hw_channels_info(pbe->channels)->bits[0] || pbe->level >= image->layout.shape.levels)
        return "no render can store such an image";
    return memory->read(memory,
                        image->address + qn_layout_offset_B(&image->layout, pbe->level,
                                                            image->layout.shape.layers - 1),
                        bytes, 1)
               ? NULL
               : "it is not mapped";
}

static bool visit_target(struct visitor *visitor, const struct qn_node *descriptor)
{
    struct qn_picture *picture = &visitor->picture;
    struct qn_traced_image image;
    struct qn_hw_pbe pbe;
    *picture = (struct qn_picture){.render = picture->render, .target = descriptor->number};
    if ((picture->problem = read_target(visitor->memory, descriptor, &pbe, &image)))
        return visitor->visit(visitor->data, picture);

    bool goes_on = true;
    picture->width_px = qn_minify(pbe.width_px, pbe.level);
    picture->height_px = qn_minify(pbe.height_px, pbe.level);
    for (; goes_on && picture->layer < image.layout.shape.layers; picture->layer++) {
        convert_layer(visitor->memory, &image, &pbe, picture);
        goes_on = visitor->visit(visitor->data, picture);
        free(picture->pixels);
    }
    return goes_on;
}

/* The targets are those that the end-of-tile program exports to. */
static bool visit_render(struct visitor *visitor, uint64_t usc_base, uint32_t end_of_tile)
{
    struct qn_node *root = qn_node_add(NULL, QN_NODE_GROUP, "render");
    struct qn_decoder *decoder = qn_decoder_create(root, visitor->memory, false, usc_base, 0);
    struct qn_node *launch =
        qn_decode_launch(decoder, root, "eot", end_of_tile & ~(QN_HW_LAUNCH_ALIGN_B - 1));
    bool goes_on = true;
    QN_EACH(child, &launch->children) {
        if (goes_on && (*child)->record == &qn_hw_pbe_record)
            goes_on = visit_target(visitor, *child);
    }
    qn_node_destroy(root);
    return goes_on;
}

bool qn_visit_targets(const struct qn_trace_step *step, const struct qn_gpu_memory *memory,
                      bool (*visit)(void *data, const struct qn_picture *picture), void *data)
{
    struct visitor visitor = {.memory = memory, .visit = visit, .data = data};
    for (struct qn_request_command command = {0}; qn_request_next(step, &command);) {
        if (command.header.cmd_type != DRM_ASAHI_CMD_RENDER)
            continue;
        if (!visit_render(&visitor, step->usc_base, command.render.eot.usc))
            return false;
        visitor.picture.render++;
    }
    return true;
}
