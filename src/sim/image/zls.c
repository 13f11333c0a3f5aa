/* Loads and stores the depth and stencil of a micro-tile. */
#include <inttypes.h>

#include "sim/image/tile.h"
#include "sim/image/view.h"

static unsigned sample_size_B(enum qn_zls_format format)
{
    return format == QN_ZLS_DEPTH32 ? 4 : format == QN_ZLS_DEPTH16 ? 2 : 1;
}

static bool map_buffer(const struct qn_address_space *space, struct qn_sim_zls_buffer *buffer,
                       struct qn_report *report)
{
    const struct qn_zls_description *description = &buffer->description;
    const uint64_t layer_B = buffer->surface.size_B;

    if (description->address % QN_HW_LEVEL_ALIGN_B)
        return qn_report_fail(report, "zls-address", "0x%" PRIx64 " is not aligned to 128 bytes",
                              description->address);
    if (description->layers > 1 && description->layer_stride_B < layer_B)
        return qn_report_fail(report, "zls-stride",
                              "layers of %" PRIu64 " bytes overlap at a stride of %" PRIu64,
                              layer_B, description->layer_stride_B);
    return qn_map_image(space, description->address,
                        (description->layers - 1) * description->layer_stride_B + layer_B,
                        QN_ACCESS_WRITE, &buffer->memory, report);
}

bool qn_zls_bind(const struct qn_address_space *space, const struct qn_zls_description *description,
                 struct qn_sim_zls_buffer *out, struct qn_report *report)
{
    const struct qn_surface_shape shape = {description->width_px, description->height_px, 1, 1,
                                           sample_size_B(description->format) *
                                               description->samples};

    *out = (struct qn_sim_zls_buffer){
        .description = *description,
        .kernels = QN_PICK_VECTORISED(qn_tile_kernels, qn_cpu_vector_unit()),
    };
    qn_tiled_surfaces(&shape, 1, &out->surface);
    return map_buffer(space, out, report) ||
           qn_report_locate(report, "%s buffer",
                            description->format == QN_ZLS_STENCIL8 ? "stencil" : "depth");
}

static struct qn_tile_window window_at(const struct qn_sim_zls_buffer *buffer,
                                       struct qn_tile_place place)
{
    return (struct qn_tile_window){NULL, &buffer->surface, place.x_px, place.y_px,
                                   buffer->description.samples};
}

static unsigned plane_value_B(const struct qn_sim_zls_buffer *buffer)
{
    return buffer->description.format == QN_ZLS_STENCIL8 ? 1 : 4;
}

void qn_zls_load(const struct qn_sim_zls_buffer *buffer, struct qn_tile_place place, void *planes)
{
    qn_tile_load(buffer->kernels, &buffer->memory, place.layer * buffer->description.layer_stride_B,
                 window_at(buffer, place), planes, plane_value_B(buffer));
}

void qn_zls_store(const struct qn_sim_zls_buffer *buffer, struct qn_tile_place place,
                  const void *planes)
{
    qn_tile_store(buffer->kernels, &buffer->memory,
                  place.layer * buffer->description.layer_stride_B, window_at(buffer, place),
                  planes, plane_value_B(buffer));
}
