/* The pixel back end: exports tiles and writes single texels through PBE descriptors. */
#include <inttypes.h>

#include "isa/isa.h"
#include "sim/alter.h"
#include "sim/image/cache.h"
#include "sim/image/tile.h"
#include "sim/image/view.h"

struct target {
    struct qn_sim_image_view view;
    uint32_t component[4];

    /* For exports */
    struct qn_tile_conversion conversion;
    unsigned tile_words;
};

static bool build_target(const struct qn_image_cache *cache, const struct qn_binding_key *key,
                         void *binding, struct qn_report *report)
{
    struct target *target = binding;
    struct qn_hw_pbe pbe;
    const char *problem = qn_hw_pbe_unpack(&pbe, key->image);

    if (problem)
        return qn_report_fail(report, "descriptor-bits", "%s", problem);
    memcpy(target->component, pbe.component, sizeof(target->component));
    return qn_view_from_pbe(cache->space, &pbe, &target->view, report);
}

/* How the tile must hold a format. */
struct tile_form {
    enum qn_blkst_format format;
    enum qn_tile_rule rule;
    unsigned bits; /* of every channel; 0 if they lie as in memory */
};

static struct tile_form tile_form_of(const struct qn_texel_format *format)
{
    const bool integer = qn_format_is_integer(format);

    if (format->bits[0] == 32)
        return (struct tile_form){QN_BLKST_FORMAT_BITS32, QN_TILE_SATURATE, 32};
    if (format->bits[0] == 8)
        return (struct tile_form){integer ? QN_BLKST_FORMAT_INT8 : QN_BLKST_FORMAT_PACKED,
                                  QN_TILE_SATURATE, 8};
    if (format->bits[0] < 8)
        return (struct tile_form){QN_BLKST_FORMAT_BITS16, QN_TILE_HALF_TO_UNORM, 16};
    if (format->bits[0] < 16 && !integer)
        return (struct tile_form){QN_BLKST_FORMAT_PACKED, QN_TILE_SATURATE, 0};
    if (format->number == QN_HW_NUMBER_UNORM)
        return (struct tile_form){QN_BLKST_FORMAT_BITS32, QN_TILE_FLOAT_TO_UNORM, 32};
    if (format->number == QN_HW_NUMBER_SNORM)
        return (struct tile_form){QN_BLKST_FORMAT_BITS32, QN_TILE_FLOAT_TO_SNORM, 32};
    return (struct tile_form){QN_BLKST_FORMAT_BITS16, QN_TILE_SATURATE, 16};
}

static struct qn_tile_field field_at(unsigned first_bit, unsigned bits)
{
    return (struct qn_tile_field){first_bit / 32, first_bit % 32, bits};
}

static void simplify(const struct target *target, struct qn_tile_conversion *conversion)
{
    static const uint32_t bgra[4] = {2, 1, 0, 3};

    if (conversion->rule != QN_TILE_SATURATE)
        return;
    if (!memcmp(conversion->from, conversion->to, sizeof(conversion->to)))
        conversion->rule = QN_TILE_SAME_BITS;
    else if (target->view.format.channels == QN_HW_CHANNELS_8_8_8_8 &&
             !memcmp(target->component, bgra, sizeof(bgra)))
        conversion->rule = QN_TILE_SWAP_RED_BLUE;
}

static const char *plan_conversion(struct target *target, uint32_t tile_format)
{
    const struct qn_texel_format *format = &target->view.format;
    const struct tile_form form = tile_form_of(format);
    struct qn_tile_conversion *conversion = &target->conversion;

    if (!format->info->renderable)
        return "no export to it is known";
    if (format->srgb_count)
        return "the effect of the sRGB bit on an export is not known";
    if (tile_format != form.format)
        return "the instruction names another form than the one that the tile holds it in";

    conversion->rule = form.rule;
    conversion->channels = format->info->count;
    for (unsigned c = 0; c < conversion->channels; c++) {
        uint32_t source = target->component[c];
        if (qn_altered(QN_ALTER_EXPORT_ALPHA) && conversion->channels <= 2)
            source %= conversion->channels;
        if (!form.bits && format->bits[source] != format->bits[c])
            return "the components of a packed word cannot change their width";
        conversion->from[c] = form.bits ? field_at(source * form.bits, form.bits)
                                        : field_at(format->first_bit[source], format->bits[source]);
        conversion->to[c] = field_at(format->first_bit[c], format->bits[c]);
        target->tile_words = QN_MAX(target->tile_words, conversion->from[c].word + 1u);
    }
    simplify(target, conversion);
    return NULL;
}

static bool build_export(const struct qn_image_cache *cache, const struct qn_binding_key *key,
                         void *binding, struct qn_report *report)
{
    struct target *target = binding;
    if (!build_target(cache, key, binding, report))
        return false;

    const char *problem = plan_conversion(target, key->tile_format);
    return !problem ||
           qn_report_fail(report, "export-format", "%s %s from tile form %u: %s",
                          qn_hw_channels_name(target->view.format.channels),
                          qn_hw_number_name(target->view.format.number), key->tile_format, problem);
}

/* The instruction's parameters. */
struct export_place {
    uint32_t x_px, y_px, layer, offset_B;
};

static bool check_export_mode(const struct qn_sim_image_view *view, uint32_t mode, unsigned samples,
                              struct qn_report *report)
{
    const bool multisampled = mode == QN_BLKST_MS || mode == QN_BLKST_MS_ARRAY;
    const bool layered = mode == QN_BLKST_2D_ARRAY || mode == QN_BLKST_MS_ARRAY;

    if ((!multisampled && !layered && mode != QN_BLKST_2D) ||
        multisampled != qn_dimension_is_multisampled(view->dimension) ||
        (layered ? !qn_dimension_has_layers(view->dimension) : view->layers > 1))
        return qn_report_fail(report, "export-mode",
                              "mode 0x%03x does not fit a %s image of %u layers", mode,
                              qn_hw_dimension_name(view->dimension), view->layers);
    if (samples != view->samples)
        return qn_report_fail(report, "export-samples",
                              "the tile has %u samples and the image %u; no resolving export is "
                              "known",
                              samples, view->samples);
    return true;
}

static bool read_export_place(const struct target *target, const struct qn_tile_export *request,
                              const struct qn_tile_colour *tile, struct export_place *place,
                              struct qn_report *report)
{
    const bool flat = request->mode == QN_BLKST_2D;
    const uint32_t offset_word = request->words[flat ? 2 : 3];
    const uint32_t layers =
        request->mode == QN_BLKST_MS ? 1 : qn_view_depth(&target->view, target->view.first_level);

    *place = (struct export_place){request->words[0], request->words[1],
                                   flat ? 0 : request->words[2], offset_word >> 16};
    if (place->x_px % QN_TILE_WIDTH_PX || place->y_px % qn_tile_height_px(tile->samples))
        return qn_report_fail(report, "export-origin", "(%u, %u) is not the corner of a micro-tile",
                              place->x_px, place->y_px);
    if (place->layer >= layers)
        return qn_report_fail(report, "export-layer", "layer %u is beyond the image's %u",
                              place->layer, layers);
    if ((uint16_t)offset_word)
        return qn_report_fail(report, "export-offset", "the low half of the offset word is not 0");
    if (place->offset_B % 4 || place->offset_B / 4 + target->tile_words > tile->words)
        return qn_report_fail(report, "export-offset",
                              "%u words at byte %u are not whole words of a sample of %u bytes",
                              target->tile_words, place->offset_B, tile->words * 4);
    return true;
}

static bool export_tile(const struct qn_tile_kernels *kernels, const struct target *target,
                        const struct qn_tile_export *request, const struct qn_tile_colour *tile,
                        struct qn_report *report)
{
    const struct qn_sim_image_view *view = &target->view;
    const struct qn_surface *surface = &view->levels[view->first_level];
    struct export_place place;

    if (!check_export_mode(view, request->mode, tile->samples, report) ||
        !read_export_place(target, request, tile, &place, report))
        return false;
    if (place.x_px >= surface->width_px || place.y_px >= surface->height_px)
        return true;

    const struct qn_tile_window window = {NULL, surface, place.x_px, place.y_px, tile->samples};
    const uint32_t *planes =
        tile->planes + (size_t)(place.offset_B / 4) * tile->samples * QN_TILE_PLANE_PX;
    _Alignas(64) uint32_t converted[QN_MAX_ATTACHMENT_PLANES * QN_TILE_PLANE_PX];
    if (target->conversion.rule != QN_TILE_SAME_BITS) {
        kernels->convert(&target->conversion, tile->samples, planes, converted);
        planes = converted;
    }
    qn_tile_store(kernels, &view->memory, place.layer * view->layer_stride_B, window, planes,
                  sizeof(*planes));
    return true;
}

static const struct target *bind_target(struct qn_image_cache *cache, uint64_t pbe_address,
                                        struct qn_binding_key *key, qn_binding_builder *build,
                                        struct qn_report *report)
{
    if (!qn_read_descriptor(cache, pbe_address, key->image, report))
        return NULL;
    return qn_cached_binding(cache, key, sizeof(struct target), build, report);
}

bool qn_tile_export(struct qn_image_cache *cache, uint64_t pbe_address,
                    const struct qn_tile_export *request, const struct qn_tile_colour *tile,
                    struct qn_report *report)
{
    struct qn_binding_key key = {.padding = {0}, .kind = QN_BINDING_EXPORT};
    key.tile_format = request->format;

    const struct target *target = bind_target(cache, pbe_address, &key, build_export, report);
    return (target && export_tile(QN_PICK_VECTORISED(qn_tile_kernels, cache->unit), target, request,
                                  tile, report)) ||
           qn_report_locate(report, "export through the descriptor at 0x%" PRIx64, pbe_address);
}

static bool write_texel(const struct target *target, const struct qn_image_write *request,
                        struct qn_report *report)
{
    const struct qn_sim_image_view *view = &target->view;
    const struct qn_surface *surface = &view->levels[view->first_level];
    uint32_t values[4];

    if (view->dimension != QN_HW_DIMENSION_2D)
        return qn_report_fail(report, "write-target", "the image is %s, not 2d",
                              qn_hw_dimension_name(view->dimension));
    if (request->is_float == qn_format_is_integer(&view->format))
        return qn_report_fail(report, "write-type", "%s data cannot go to a %s format",
                              request->is_float ? "float" : "integer",
                              qn_hw_number_name(view->format.number));
    if (request->x_px >= surface->width_px || request->y_px >= surface->height_px)
        return true;

    for (unsigned c = 0; c < 4; c++)
        values[c] = request->colour[target->component[c]];
    qn_texel_encode(&view->format, values,
                    qn_view_element(view, view->first_level, 0, request->x_px, request->y_px));
    return true;
}

bool qn_pbe_write(struct qn_image_cache *cache, uint64_t pbe_address,
                  const struct qn_image_write *request, struct qn_report *report)
{
    struct qn_binding_key key = {.padding = {0}, .kind = QN_BINDING_WRITE};
    const struct target *target = bind_target(cache, pbe_address, &key, build_target, report);
    return (target && write_texel(target, request, report)) ||
           qn_report_locate(report, "write through the descriptor at 0x%" PRIx64, pbe_address);
}
