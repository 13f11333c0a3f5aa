/* Tells Mesa what each format can be used for. */
#include "driver/runtime/formats.h"
#include "driver/gallium/screen.h"

static unsigned bindings_of(unsigned features)
{
    const unsigned colour = PIPE_BIND_RENDER_TARGET | PIPE_BIND_DISPLAY_TARGET | PIPE_BIND_SCANOUT |
                            PIPE_BIND_SHARED | PIPE_BIND_LINEAR;
    return (features & QN_FORMAT_SAMPLED ? PIPE_BIND_SAMPLER_VIEW : 0) |
           (features & QN_FORMAT_STORAGE ? PIPE_BIND_SHADER_IMAGE : 0) |
           (features & QN_FORMAT_COLOUR ? colour : 0) |
           (features & QN_FORMAT_BLEND ? PIPE_BIND_BLENDABLE : 0) |
           (features & QN_FORMAT_DEPTH_STENCIL ? PIPE_BIND_DEPTH_STENCIL : 0) |
           (features & QN_FORMAT_ATTRIBUTE ? PIPE_BIND_VERTEX_BUFFER : 0);
}

static unsigned buffer_bindings(enum pipe_format format)
{
    bool is_index = format == PIPE_FORMAT_R8_UINT || format == PIPE_FORMAT_R16_UINT ||
                    format == PIPE_FORMAT_R32_UINT;
    return PIPE_BIND_CONSTANT_BUFFER | PIPE_BIND_STREAM_OUTPUT |
           (is_index ? PIPE_BIND_INDEX_BUFFER : 0) | bindings_of(qn_buffer_format_features(format));
}

static bool is_format_supported(UNUSED struct pipe_screen *screen, enum pipe_format format,
                                enum pipe_texture_target target, unsigned samples,
                                unsigned storage_samples, unsigned bindings)
{
    samples = MAX2(samples, 1);
    if (samples != MAX2(storage_samples, 1))
        return false;
    if (target == PIPE_BUFFER)
        return samples == 1 && !(bindings & ~buffer_bindings(format));

    /* Mesa asks about a framebuffer without attachments by naming no format. */
    unsigned supported =
        bindings_of(qn_image_format_features(format ? format : PIPE_FORMAT_R8_UNORM, samples));
    if (!format)
        supported &= PIPE_BIND_RENDER_TARGET;
    return supported && !(bindings & ~supported);
}

void qn_screen_init_formats(struct pipe_screen *screen)
{
    screen->is_format_supported = is_format_supported;
}
