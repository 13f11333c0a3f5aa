/* What the driver tells Mesa that it can do. */
#include "driver/gallium/screen.h"
#include "driver/geometry/shaders.h"
#include "driver/runtime/api_limits.h"
#include "driver/runtime/queries.h"
#include "hw/images.h"
#include "hw/packets.h"
#include "hw/platform.h"
#include "pipe/p_state.h"
#include "util/os_misc.h"
#include "util/u_screen.h"

#define MAX_SHADER_SIZE 16384

static int get_shader_param(UNUSED struct pipe_screen *screen, enum pipe_shader_type stage,
                            enum pipe_shader_cap cap)
{
    if (stage >= PIPE_SHADER_TYPES)
        return 0;

    switch (cap) {
    case PIPE_SHADER_CAP_MAX_INSTRUCTIONS:
    case PIPE_SHADER_CAP_MAX_ALU_INSTRUCTIONS:
    case PIPE_SHADER_CAP_MAX_TEX_INSTRUCTIONS:
    case PIPE_SHADER_CAP_MAX_TEX_INDIRECTIONS:
    case PIPE_SHADER_CAP_MAX_CONTROL_FLOW_DEPTH:
        return MAX_SHADER_SIZE;
    case PIPE_SHADER_CAP_MAX_INPUTS:
        return stage == PIPE_SHADER_VERTEX ? QN_MAX_ATTRIBUTES : QN_MAX_FRAGMENT_INPUT_VECTORS;
    case PIPE_SHADER_CAP_MAX_OUTPUTS:
        if (stage > PIPE_SHADER_VERTEX && stage < PIPE_SHADER_FRAGMENT)
            return QN_MAX_FRAGMENT_INPUT_VECTORS;
        return stage == PIPE_SHADER_VERTEX ? QN_MAX_VERTEX_OUTPUT_VECTORS : QN_MAX_ATTACHMENTS;
    case PIPE_SHADER_CAP_MAX_TEMPS:
        return 256;
    case PIPE_SHADER_CAP_MAX_CONST_BUFFER0_SIZE:
        return QN_MAX_UNIFORM_BUFFER_B;
    case PIPE_SHADER_CAP_MAX_CONST_BUFFERS:
        return QN_MAX_UNIFORM_BUFFERS;
    case PIPE_SHADER_CAP_MAX_SHADER_BUFFERS: /* Mesa keeps half for atomic counters. */
        return QN_MAX_STORAGE_BUFFERS;
    case PIPE_SHADER_CAP_MAX_TEXTURE_SAMPLERS:
    case PIPE_SHADER_CAP_MAX_SAMPLER_VIEWS:
        return QN_MAX_SAMPLERS;
    case PIPE_SHADER_CAP_MAX_SHADER_IMAGES:
        return QN_MAX_IMAGES;
    case PIPE_SHADER_CAP_CONT_SUPPORTED:
    case PIPE_SHADER_CAP_INDIRECT_TEMP_ADDR:
    case PIPE_SHADER_CAP_INDIRECT_CONST_ADDR:
    case PIPE_SHADER_CAP_INTEGERS:
        return true;
    case PIPE_SHADER_CAP_SUPPORTED_IRS:
        return 1 << PIPE_SHADER_IR_NIR;
    default:
        return 0;
    }
}

static int give_limits(void *result, uint64_t limit, unsigned count)
{
    for (unsigned i = 0; result && i < count; i++)
        ((uint64_t *)result)[i] = limit;
    return (int)(count * sizeof(limit));
}

static int get_compute_param(UNUSED struct pipe_screen *screen, UNUSED enum pipe_shader_ir ir,
                             enum pipe_compute_cap cap, void *result)
{
    switch (cap) {
    case PIPE_COMPUTE_CAP_MAX_GRID_SIZE:
        return give_limits(result, QN_MAX_WORKGROUPS, 3);
    case PIPE_COMPUTE_CAP_MAX_BLOCK_SIZE:
        return give_limits(result, QN_HW_MAX_WORKGROUP_THREADS, 3);
    case PIPE_COMPUTE_CAP_MAX_THREADS_PER_BLOCK:
        return give_limits(result, QN_HW_MAX_WORKGROUP_THREADS, 1);
    case PIPE_COMPUTE_CAP_MAX_LOCAL_SIZE:
        return give_limits(result, QN_HW_MAX_SHARED_B, 1);
    case PIPE_COMPUTE_CAP_MAX_VARIABLE_THREADS_PER_BLOCK:
        return give_limits(result, 0, 1);
    default:
        return 0;
    }
}

static void set_shader_caps(struct pipe_caps *caps)
{
    caps->glsl_feature_level = caps->glsl_feature_level_compatibility = 460;
    caps->essl_feature_level = 320;
    caps->max_varyings = QN_MAX_VERTEX_OUTPUT_VECTORS;
    caps->packed_uniforms = true;
    caps->constant_buffer_offset_alignment = 16;
    caps->shader_buffer_offset_alignment = 4;
    caps->compute = true;
    caps->vs_instanceid = true;
    caps->tgsi_texcoord = true;
    caps->fragment_shader_texture_lod = true;
    caps->fragment_shader_derivatives = true;
    caps->fs_coord_origin_upper_left = true;
    caps->fs_coord_pixel_center_half_integer = true;
    caps->fs_position_is_sysval = true;
    caps->fs_point_is_sysval = true;
    caps->fs_face_is_integer_sysval = true;
    caps->sample_shading = true;
    caps->shader_stencil_export = true;
    caps->shader_pack_half_float = true;
    caps->shader_array_components = true;
    caps->glsl_tess_levels_as_inputs = true;
    caps->fs_fine_derivative = true;
    caps->demote_to_helper_invocation = true;
    caps->fragment_shader_interlock = true;
    caps->doubles = caps->int64 = true;
    caps->gl_spirv = true;
    caps->draw_parameters = true;
    caps->cull_distance = true;
    caps->shader_group_vote = caps->shader_ballot = true;
    caps->shader_subgroup_size = QN_GROUP_THREADS;
    caps->shader_subgroup_supported_stages =
        BITFIELD_BIT(PIPE_SHADER_FRAGMENT) | BITFIELD_BIT(PIPE_SHADER_COMPUTE);
    caps->shader_subgroup_supported_features = BITFIELD_MASK(PIPE_SHADER_SUBGROUP_NUM_FEATURES);

    /* The GPU has none of this fixed function, so Mesa adds it to the shaders. */
    caps->flatshade = false;
    caps->alpha_test = false;
    caps->two_sided_color = false;
    caps->clip_planes = 0;
    caps->vertex_color_unclamped = true;
}

static void set_texture_caps(struct pipe_caps *caps)
{
    caps->max_texture_2d_size = QN_HW_MAX_IMAGE_SIZE_PX;
    caps->max_texture_cube_levels = QN_HW_MAX_IMAGE_LEVELS;
    caps->max_texture_3d_levels = util_logbase2(QN_HW_MAX_IMAGE_LAYERS) + 1;
    caps->max_texture_array_layers = QN_HW_MAX_IMAGE_LAYERS;
    caps->max_texture_lod_bias = QN_MAX_LOD_BIAS;
    caps->npot_textures = true;
    caps->texture_swizzle = true;
    caps->texture_float_linear = true;
    caps->texture_half_float_linear = true;
    caps->seamless_cube_map = true;
    caps->seamless_cube_map_per_texture = true;
    caps->max_texture_gather_components = 4;
    caps->min_texture_gather_offset = caps->min_texel_offset;
    caps->max_texture_gather_offset = caps->max_texel_offset;
    caps->cube_map_array = true;
    caps->sampler_view_target = true;
    caps->texture_query_lod = caps->texture_query_samples = true;
    caps->texture_mirror_clamp_to_edge = true;
    caps->texture_barrier = true;
    caps->bindless_texture = true;
    caps->copy_between_compressed_and_plain_formats = true;
    caps->image_load_formatted = true;
    caps->texture_buffer_objects = true;
    caps->texture_buffer_offset_alignment = 16;
    caps->max_texel_buffer_elements = QN_MAX_BUFFER_TEXELS;
    caps->nir_images_as_deref = false;
    caps->image_store_formatted = true;
    caps->anisotropic_filter = true;
    caps->max_texture_anisotropy = QN_MAX_ANISOTROPY;
    caps->texture_transfer_modes = PIPE_TEXTURE_TRANSFER_DEFAULT; /* Memory is unified. */
}

static void set_geometry_caps(struct pipe_caps *caps)
{
    caps->draw_indirect = true;
    caps->quads_follow_provoking_vertex_convention = true;
    caps->primitive_restart = true;
    caps->primitive_restart_fixed_index = true;
    caps->vertex_element_instance_divisor = true;
    caps->max_vertex_buffers = QN_MAX_ATTRIBUTES;
    caps->max_stream_output_buffers = QN_MAX_XFB_BUFFERS;
    caps->max_stream_output_separate_components = 4 * QN_MAX_FRAGMENT_INPUT_VECTORS;
    caps->max_stream_output_interleaved_components = 4 * QN_MAX_FRAGMENT_INPUT_VECTORS;
    caps->stream_output_pause_resume = true;
    caps->stream_output_interleave_buffers = true;
    caps->max_geometry_output_vertices = QN_MAX_EMITTED_VERTICES;
    caps->max_geometry_total_output_components = QN_MAX_EMITTED_COMPONENTS;
    caps->max_gs_invocations = QN_MAX_GEOMETRY_INVOCATIONS;
    caps->max_vertex_streams = QN_MAX_STREAMS;
    caps->max_shader_patch_varyings = QN_MAX_PATCH_VECTORS;
    caps->max_viewports = QN_MAX_VIEWPORTS;
    caps->viewport_subpixel_bits = QN_SUBPIXEL_BITS;
    caps->start_instance = true;
    caps->multi_draw_indirect = caps->multi_draw_indirect_params = true;
    caps->multi_draw_indirect_partial_stride = true;
    caps->query_so_overflow = caps->query_pipeline_statistics_single = true;
    caps->hardware_gl_select = false;
    caps->min_point_size = caps->min_point_size_aa = 1;
    caps->max_point_size = caps->max_point_size_aa = QN_MAX_POINT_SIZE_PX;
    caps->min_line_width = caps->min_line_width_aa = 1;
    caps->max_line_width = QN_MAX_LINE_WIDTH_PX;
    caps->max_line_width_aa = QN_MAX_SMOOTH_LINE_WIDTH_PX;
    caps->point_size_granularity = caps->line_width_granularity = QN_SIZE_STEP_PX;
    caps->rasterizer_subpixel_bits = QN_SUBPIXEL_BITS;
    caps->depth_clip_disable = true;
    caps->clip_halfz = true;
    caps->polygon_offset_clamp = true;
}

static void set_framebuffer_caps(struct pipe_caps *caps)
{
    caps->max_render_targets = QN_MAX_ATTACHMENTS;
    caps->max_dual_source_render_targets = 1;
    caps->texture_multisample = true;
    caps->surface_sample_count = true;
    caps->multiview = 2;
    caps->framebuffer_no_attachment = true;
    caps->vs_layer_viewport = caps->tes_layer_viewport = true;
    caps->fbfetch = QN_MAX_ATTACHMENTS;
    caps->fbfetch_coherent = true;
    caps->mixed_framebuffer_sizes = true;
    caps->mixed_color_depth_bits = true;
    caps->blend_equation_separate = true;
    caps->indep_blend_enable = true;
    caps->indep_blend_func = true;
    caps->clear_scissored = true;
    caps->occlusion_query = true;
    caps->conditional_render = caps->conditional_render_inverted = true;
    caps->dithering = false;
}

void qn_screen_init_caps(struct pipe_screen *screen)
{
    const struct qn_device_info *device = qn_device_info(qn_screen(screen)->device);
    screen->get_shader_param = get_shader_param;
    screen->get_compute_param = get_compute_param;
    u_init_pipe_screen_caps(screen, !device->simulated);

    struct pipe_caps *caps = (struct pipe_caps *)&screen->caps;
    set_shader_caps(caps);
    set_texture_caps(caps);
    set_geometry_caps(caps);
    set_framebuffer_caps(caps);

    uint64_t memory_B = 0;
    os_get_total_physical_memory(&memory_B);
    caps->video_memory = memory_B >> 20;
    caps->uma = true;
    caps->query_timestamp = true;
    caps->query_time_elapsed = true;
    /* The kernel that stores results does not convert ticks. */
    caps->query_buffer_object = qn_ticks_to_ns(qn_screen(screen)->device, UINT32_MAX) == UINT32_MAX;
    caps->timer_resolution = 1;
    caps->device_reset_status_query = true;
    caps->robust_buffer_access_behavior = true;
    caps->buffer_map_persistent_coherent = true;
    caps->invalidate_buffer = true;
    caps->native_fence_fd = caps->fence_signal = device->fd >= 0;
    caps->memobj = caps->dmabuf;
}
