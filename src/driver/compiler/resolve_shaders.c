/* Builds the shaders that resolve an attachment from the tile, and that do the reverse. */
#include "driver/compiler/passes/images.h"
#include "driver/compiler/tile_format.h"

static nir_variable *add_output(nir_builder *b, int slot, const struct glsl_type *type)
{
    return nir_create_variable_with_location(b->shader, nir_var_shader_out, slot, type);
}

nir_shader *qn_build_resolve_vertices(void)
{
    nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_VERTEX, qn_nir_options(), "resolve");
    nir_def *is_far = nir_ieq(&b, nir_load_vertex_id(&b), nir_imm_ivec2(&b, 1, 2));
    nir_def *corner = nir_bcsel(&b, is_far, nir_imm_float(&b, 1), nir_imm_float(&b, -1));

    nir_store_var(&b, add_output(&b, VARYING_SLOT_POS, glsl_vec4_type()),
                  nir_vec4(&b, nir_channel(&b, corner, 0), nir_channel(&b, corner, 1),
                           nir_imm_float(&b, 0), nir_imm_float(&b, 1)),
                  BITFIELD_MASK(4));
    nir_store_var(&b, add_output(&b, VARYING_SLOT_LAYER, glsl_int_type()), nir_load_instance_id(&b),
                  1);
    nir_shader_gather_info(b.shader, b.impl);
    return b.shader;
}

static nir_def *average(nir_builder *b, enum pipe_format format, unsigned samples)
{
    const nir_alu_type type =
        util_format_is_pure_integer(format) ? nir_type_uint32 : nir_type_float32;
    nir_def *sum = NULL;

    for (unsigned i = 0; i < samples; i++) {
        nir_def *colour = &qn_nir_read_input_attachment(b, 0, nir_imm_int(b, (int)i), type)->def;

        if (samples > 1)
            colour = nir_fmul_imm(b, colour, 1.0 / samples);
        sum = sum ? nir_fadd(b, sum, colour) : colour;
    }
    return sum;
}

struct own_texel {
    nir_def *address, *index;
};

/* A helper lane may lie outside the image. */
static struct own_texel find_own_texel(nir_builder *b)
{
    const struct qn_image image = qn_load_image(
        b, qn_make_image_handle(b, qn_load_root(b, QN_ROOT_API_0), nir_imm_int(b, 0), true));
    nir_def *pixel = nir_umin(b, nir_load_pixel_quince(b),
                              nir_iadd_imm(b, nir_trim_vector(b, image.size, 2), -1));

    return (struct own_texel){image.address,
                              qn_nir_image_index(b, &image, nir_channel(b, pixel, 0),
                                                 nir_channel(b, pixel, 1), nir_load_layer_id(b))};
}

nir_shader *qn_build_resolve_fragments(enum pipe_format format, unsigned samples)
{
    nir_builder b =
        nir_builder_init_simple_shader(MESA_SHADER_FRAGMENT, qn_nir_options(), "resolve");
    const struct own_texel own = find_own_texel(&b);

    qn_nir_store_texel(&b, qn_tile_texel_format(format), own.address, own.index, 0,
                       qn_tile_colour_to_texel(&b, format, average(&b, format, samples)));
    nir_shader_gather_info(b.shader, b.impl);
    return b.shader;
}

nir_shader *qn_build_unresolve_fragments(enum pipe_format format, unsigned attachment)
{
    nir_builder b =
        nir_builder_init_simple_shader(MESA_SHADER_FRAGMENT, qn_nir_options(), "unresolve");
    const struct own_texel own = find_own_texel(&b);
    const struct glsl_type *type = util_format_is_pure_sint(format)   ? glsl_ivec4_type()
                                   : util_format_is_pure_uint(format) ? glsl_uvec4_type()
                                                                      : glsl_vec4_type();
    nir_def *texel = qn_nir_load_texel(&b, qn_tile_texel_format(format), own.address, own.index, 0);

    nir_store_var(&b, add_output(&b, FRAG_RESULT_DATA0 + (int)attachment, type),
                  qn_tile_colour_from_texel(&b, format, texel), BITFIELD_MASK(4));
    nir_shader_gather_info(b.shader, b.impl);
    return b.shader;
}
