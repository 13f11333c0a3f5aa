/* Reads the textures, samplers, colour targets and depth buffer of a case. */
#include <stdlib.h>
#include <strings.h>

#include "tools/cli/exec_parse.h"

#define CUBE_FACES 6

/* ---- Formats ---- */

static bool make_format(const char *letters, uint32_t bits, enum qn_hw_number number,
                        struct qn_format *format)
{
    uint32_t widths[4] = {0};
    *format = (struct qn_format){.number = number};
    for (unsigned i = 0; i < 4; i++) {
        const char *letter = strchr(letters, "rgba"[i]);
        widths[i] = i < strlen(letters) ? bits : 0;
        format->swizzle[i] = letter  ? (enum qn_hw_swizzle)(letter - letters)
                             : i < 3 ? QN_HW_SWIZZLE_ZERO
                                     : QN_HW_SWIZZLE_ONE;
    }
    return qn_channels_from_bits(widths, &format->channels) && qn_format_is_valid(format);
}

static bool find_format(const char *name, struct qn_format *format)
{
    static const char *const orders[] = {"r", "rg", "rgba", "bgra"};
    if (!strcasecmp(name, "depth"))
        name = "r32_float";

    for (unsigned i = 0; i < QN_ARRAY_SIZE(orders); i++) {
        for (uint32_t bits = 8; bits <= (orders[i][0] == 'b' ? 8 : 32); bits *= 2) {
            for (enum qn_hw_number number = 0; number <= QN_HW_NUMBER_FLOAT; number++) {
                char spelling[32];
                snprintf(spelling, sizeof(spelling), "%s%u_%s", orders[i], bits,
                         qn_hw_number_name(number));
                if (!strcasecmp(name, spelling))
                    return make_format(orders[i], bits, number, format);
            }
        }
    }
    return false;
}

static bool read_format(const struct qn_case_parser *parser, json_t *entry, const char *usual,
                        struct qn_format *format)
{
    const json_t *value = qn_case_member(entry, "format");
    const char *name = value ? json_string_value(value) : usual;
    return (name && find_format(name, format)) ||
           qn_case_refuse(parser, "\"format\" must be one that the GPU has, such as rgba8_unorm, "
                                  "bgra8_unorm, rg16_float, r32_uint or depth");
}

/* ---- Images ---- */

struct qn_image_region qn_case_level(const struct qn_case_image *image, uint32_t level,
                                     uint32_t *layers)
{
    const struct qn_image_shape *shape = &image->layout.shape;
    *layers = shape->is_3d ? qn_minify(shape->layers, level) : shape->layers;
    return (struct qn_image_region){.level = level,
                                    .width_px = qn_minify(shape->width_px, level),
                                    .height_px = qn_minify(shape->height_px, level)};
}

static uint64_t data_size_B(const struct qn_case_image *image)
{
    uint64_t size_B = 0;
    for (uint32_t level = 0, layers; level < image->levels; level++) {
        const struct qn_image_region region = qn_case_level(image, level, &layers);
        size_B += (uint64_t)region.width_px * region.height_px * layers * image->layout.element_B;
    }
    return size_B;
}

/* The image starts as zeros. */
static bool lay_out(const struct qn_case_parser *parser, struct qn_image_shape shape,
                    struct qn_case_image *image)
{
    shape.channels = image->format.channels;
    image->levels = shape.levels;
    const char *problem = qn_layout_init(&image->layout, &shape);
    if (problem)
        return qn_case_refuse(parser, "the GPU has no such image: %s", problem);

    const uint64_t words = QN_DIV_ROUND_UP(data_size_B(image), sizeof(uint32_t));
    if (words > QN_CASE_MAX_WORDS)
        return qn_case_refuse(parser, "an image may have at most %u words", QN_CASE_MAX_WORDS);
    image->data = (struct qn_case_words){calloc(words, sizeof(uint32_t)), (uint32_t)words};
    return image->data.words || qn_case_refuse(parser, "out of memory");
}

static void repeat_sample(struct qn_case_image *image, const void *sample)
{
    const size_t sample_B = qn_case_sample_B(image);
    for (uint64_t at_B = 0, end_B = data_size_B(image); at_B < end_B; at_B += sample_B)
        memcpy((uint8_t *)image->data.words + at_B, sample, sample_B);
}

/* One sample alone stands for all. */
static bool read_contents(const struct qn_case_parser *parser, json_t *entry, const char *list,
                          enum qn_case_place place, uint32_t index, struct qn_case_image *image)
{
    if (!qn_case_member(entry, "words") && !qn_case_member(entry, "bytes"))
        return true;

    const char *name = qn_case_place_names[place];
    const size_t sample_B = qn_case_sample_B(image), whole_B = data_size_B(image);
    struct qn_case_words given = {0};
    size_t given_B = 0;
    bool valid = qn_case_data(parser, entry, list, name, index, &given, &given_B);
    if (valid && given_B == sample_B)
        repeat_sample(image, given.words);
    else if (valid && given_B != whole_B)
        valid = qn_case_refuse(parser, "%s %u takes %zu bytes, or one sample of %zu, but not %zu",
                               name, index, whole_B, sample_B, given_B);
    else if (valid)
        memcpy(image->data.words, given.words, whole_B);
    free(given.words);
    return valid;
}

static bool suits_dimension(const struct qn_image_shape *shape, enum qn_hw_dimension dimension)
{
    const bool is_square = shape->width_px == shape->height_px, one_sample = shape->samples == 1;
    switch (dimension) {
    case QN_HW_DIMENSION_2D:
        return one_sample && shape->layers == 1;
    case QN_HW_DIMENSION_2D_ARRAY:
    case QN_HW_DIMENSION_3D:
        return one_sample;
    case QN_HW_DIMENSION_CUBE:
        return one_sample && is_square && shape->layers == CUBE_FACES;
    case QN_HW_DIMENSION_CUBE_ARRAY:
        return one_sample && is_square && shape->layers % CUBE_FACES == 0;
    case QN_HW_DIMENSION_2D_MS:
        return !one_sample && shape->layers == 1;
    case QN_HW_DIMENSION_2D_MS_ARRAY:
        return !one_sample;
    default:
        return false;
    }
}

static enum qn_hw_dimension usual_dimension(const struct qn_image_shape *shape)
{
    if (shape->samples > 1)
        return shape->layers > 1 ? QN_HW_DIMENSION_2D_MS_ARRAY : QN_HW_DIMENSION_2D_MS;
    return shape->layers > 1 ? QN_HW_DIMENSION_2D_ARRAY : QN_HW_DIMENSION_2D;
}

static bool read_texture(const struct qn_case_parser *parser, json_t *entry, uint32_t index,
                         struct qn_case_image *image)
{
    const json_t *given_size = qn_case_member(entry, "size");
    const json_t *written = qn_case_member(entry, "written");
    struct qn_image_shape shape = {.levels = 1, .samples = 1};
    uint32_t size[3] = {1, 1, 1};

    if (!json_is_object(entry))
        return qn_case_refuse(parser, "each entry of \"textures\" must be an object");
    if (written && !json_is_boolean(written))
        return qn_case_refuse(parser, "\"written\" must be true or false");
    if (!read_format(parser, entry, "rgba8_unorm", &image->format) ||
        (given_size &&
         !qn_case_size(parser, given_size, "size", "pixels", QN_CASE_MAX_WORDS, size)) ||
        !qn_case_option(parser, entry, "levels", QN_HW_MAX_IMAGE_LEVELS, &shape.levels) ||
        !qn_case_option(parser, entry, "samples", QN_CASE_MAX_SAMPLES, &shape.samples))
        return false;
    qn_case_note_keys(parser, entry,
                      "format size levels samples dimension written words bytes name note ");

    shape.width_px = size[0];
    shape.height_px = size[1];
    shape.layers = size[2];
    image->written = json_is_true(written);
    image->dimension = usual_dimension(&shape);
    if (!QN_CASE_ENUM(parser, entry, "dimension", dimension, &image->dimension))
        return false;
    if (!suits_dimension(&shape, image->dimension))
        return qn_case_refuse(parser, "texture %u cannot be %s with its size and samples", index,
                              qn_hw_dimension_name(image->dimension));
    if (image->written && image->dimension != QN_HW_DIMENSION_2D)
        return qn_case_refuse(parser, "only a 2d texture can be \"written\"");
    shape.is_3d = image->dimension == QN_HW_DIMENSION_3D;
    return lay_out(parser, shape, image) &&
           read_contents(parser, entry, "textures", QN_CASE_IN_TEXTURE, index, image);
}

/* ---- Samplers ---- */

static bool read_sampler(const struct qn_case_parser *parser, json_t *entry,
                         struct qn_descriptor *descriptor)
{
    struct qn_sampler_state state = {.max_lod = QN_HW_MAX_LOD,
                                     .mip_filter = QN_HW_MIP_FILTER_NEAREST,
                                     .compares = qn_case_member(entry, "compare") != NULL};
    if (!json_is_object(entry))
        return qn_case_refuse(parser, "each entry of \"samplers\" must be an object or null");
    if (!QN_CASE_ENUM(parser, entry, "filter", filter, &state.minify) ||
        !QN_CASE_ENUM(parser, entry, "mip_filter", mip_filter, &state.mip_filter) ||
        !QN_CASE_ENUM(parser, entry, "wrap", wrap, &state.wrap[0]) ||
        !QN_CASE_ENUM(parser, entry, "compare", shadow_compare, &state.compare))
        return false;
    qn_case_note_keys(parser, entry, "filter mip_filter wrap compare name note ");

    state.magnify = state.minify;
    state.wrap[1] = state.wrap[2] = state.wrap[0];
    *descriptor = qn_sampler_descriptor(&state);
    return true;
}

static bool check_list(const struct qn_case_parser *parser, const json_t *list, const char *key,
                       unsigned most)
{
    return !list || (json_is_array(list) && json_array_size(list) <= most) ||
           qn_case_refuse(parser, "\"%s\" must be a list of at most %u", key, most);
}

bool qn_case_read_textures(const struct qn_case_parser *parser, json_t *object,
                           struct qn_case_program *program)
{
    const json_t *textures = qn_case_member(object, "textures");
    const json_t *samplers = qn_case_member(object, "samplers");
    if (!check_list(parser, textures, "textures", QN_HW_MAX_TEXTURES) ||
        !check_list(parser, samplers, "samplers", QN_HW_MAX_SAMPLERS))
        return false;
    if (!json_array_size(textures))
        return !json_array_size(samplers) ||
               qn_case_refuse(parser, "\"samplers\" are of no use without \"textures\"");

    program->textures = calloc(json_array_size(textures), sizeof(*program->textures));
    if (!program->textures)
        return qn_case_refuse(parser, "out of memory");
    while (program->texture_count < json_array_size(textures)) {
        const uint32_t i = program->texture_count++;
        if (!read_texture(parser, json_array_get(textures, i), i, &program->textures[i]))
            return false;
    }
    for (size_t i = 0; i < QN_ARRAY_SIZE(program->samplers); i++) {
        json_t *entry = json_array_get(samplers, i);
        program->samplers[i] = qn_fetch_sampler_descriptor();
        if (entry && !json_is_null(entry) && !read_sampler(parser, entry, &program->samplers[i]))
            return false;
    }
    return true;
}

/* ---- Attachments ---- */

static bool lay_out_attachment(const struct qn_case_parser *parser, const struct qn_case_draw *draw,
                               struct qn_case_image *image)
{
    const struct qn_image_shape shape = {.width_px = draw->width_px,
                                         .height_px = draw->height_px,
                                         .layers = 1,
                                         .levels = 1,
                                         .samples = draw->samples};
    image->dimension = usual_dimension(&shape);
    return lay_out(parser, shape, image);
}

bool qn_case_read_target(const struct qn_case_parser *parser, json_t *entry, const char *format,
                         struct qn_case_draw *draw)
{
    const uint32_t index = draw->target_count++;
    struct qn_case_image *image = &draw->targets[index];
    if (entry && !json_is_object(entry))
        return qn_case_refuse(parser, "each entry of \"targets\" must be an object");
    if (!read_format(parser, entry, format, &image->format))
        return false;
    if (qn_hw_channels_info(image->format.channels)->bits[0] == 16 &&
        image->format.number <= QN_HW_NUMBER_SNORM)
        return qn_case_refuse(parser,
                              "target %u cannot have 16-bit normalised channels, which the "
                              "tile holds in another form",
                              index);
    qn_case_note_keys(parser, entry, "format words bytes name note ");
    return lay_out_attachment(parser, draw, image) &&
           read_contents(parser, entry, "targets", QN_CASE_IN_TARGET, index, image);
}

bool qn_case_read_depth(const struct qn_case_parser *parser, json_t *entry,
                        struct qn_case_draw *draw)
{
    if (!json_is_object(entry))
        return qn_case_refuse(parser, "\"depth\" must be an object, such as {\"clear\": 1.0}");
    const json_t *given = qn_case_member(entry, "clear");
    const double clear = given ? json_number_value(given) : 1;
    if ((given && !json_is_number(given)) || clear < 0 || clear > 1)
        return qn_case_refuse(parser, "\"clear\" must be a number from 0 to 1");
    qn_case_note_keys(parser, entry, "clear compare ");

    draw->depth_function = QN_HW_COMPARE_ALWAYS;
    if (!QN_CASE_ENUM(parser, entry, "compare", compare, &draw->depth_function) ||
        !find_format("depth", &draw->depth.format) ||
        !lay_out_attachment(parser, draw, &draw->depth))
        return false;
    repeat_sample(&draw->depth, &(float){(float)clear});
    return true;
}
