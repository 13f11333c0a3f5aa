/* Turns image loads, stores and atomics into bounded accesses to device memory. The GPU's own
 * image write has run on silicon only for a few formats, and only in 2D. */
#include "driver/compiler/passes/images.h"

#include "driver/layout/layout.h"
#include "util/format/u_format.h"

/* The sources of the intrinsics. */
enum {
    SOURCE_IMAGE,
    SOURCE_COORDINATES,
    SOURCE_SAMPLE,
    SOURCE_DATA,
    SOURCE_SWAPPED_DATA
};

/* Which of x, y and the layer a coordinate is. Faces and slices are layers. */
static unsigned axis_of(const nir_intrinsic_instr *intr, unsigned coordinate)
{
    return coordinate && nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_1D ? 2 : coordinate;
}

static nir_def *query_size(nir_builder *b, const nir_intrinsic_instr *intr,
                           const struct qn_image *image)
{
    nir_def *sizes[3];

    for (unsigned i = 0; i < intr->def.num_components; i++)
        sizes[i] = nir_channel(b, image->size, axis_of(intr, i));
    if (nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_CUBE && intr->def.num_components > 2)
        sizes[2] = nir_udiv_imm(b, sizes[2], QN_CUBE_FACES);
    return nir_vec(b, sizes, intr->def.num_components);
}

/* A view of nothing has none. */
static nir_def *count_samples(nir_builder *b, const struct qn_image *image)
{
    return nir_ishl(b, nir_umin_imm(b, image->element_B, 1), image->sample_shift);
}

/* Returns the texel's index, and whether it exists. */
static nir_def *locate_texel(nir_builder *b, const nir_intrinsic_instr *intr,
                             const struct qn_image *image, nir_def **inside)
{
    enum pipe_format format = nir_intrinsic_format(intr);
    nir_def *place[3] = {0}, *size = image->size;

    if (format || nir_intrinsic_has_atomic_op(intr)) {
        unsigned size_B = format ? util_format_get_blocksize(format) : sizeof(uint32_t);

        size = nir_bcsel(b, nir_ieq_imm(b, image->element_B, size_B), size, nir_imm_int(b, 0));
    }
    *inside = nir_imm_true(b);
    for (unsigned i = 0; i < nir_image_intrinsic_coord_components(intr); i++) {
        unsigned axis = axis_of(intr, i);

        place[axis] = nir_channel(b, intr->src[SOURCE_COORDINATES].ssa, i);
        *inside = nir_iand(b, *inside, nir_ult(b, place[axis], nir_channel(b, size, axis)));
    }
    if (nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_BUF)
        return place[0];

    nir_def *pixel = qn_nir_image_index(b, image, place[0], place[1], place[2]);

    if (nir_intrinsic_image_dim(intr) != GLSL_SAMPLER_DIM_MS)
        return pixel;

    nir_def *sample = nir_u2u32(b, intr->src[SOURCE_SAMPLE].ssa);

    *inside = nir_iand(b, *inside, nir_ult(b, sample, count_samples(b, image)));
    return nir_iadd(b, nir_ishl(b, pixel, image->sample_shift), sample);
}

static nir_def *apply_atomic(nir_builder *b, const nir_intrinsic_instr *intr, nir_def *address,
                             nir_def *index)
{
    nir_atomic_op op = nir_intrinsic_atomic_op(intr);
    nir_def *data = intr->src[SOURCE_DATA].ssa;

    if (intr->intrinsic == nir_intrinsic_bindless_image_atomic)
        return nir_global_atomic_quince(b, 32, address, index, data, .atomic_op = op);
    return nir_global_atomic_swap_quince(b, 32, address, index, data,
                                         intr->src[SOURCE_SWAPPED_DATA].ssa, .atomic_op = op);
}

static void store_in_view_format(nir_builder *b, nir_intrinsic_instr *store,
                                 const struct qn_image *image, nir_def *rgba)
{
    nir_def *inside, *index = locate_texel(b, store, image, &inside);

    qn_nir_store_any_texel(b, image, inside, index, nir_intrinsic_access(store),
                           nir_intrinsic_src_type(store), rgba);
}

/* Other GPUs store in the format of the view, and programs that name another count on that. */
static void lower_store(nir_builder *b, nir_intrinsic_instr *store, const struct qn_image *image)
{
    enum pipe_format format = nir_intrinsic_format(store);
    nir_def *rgba = nir_pad_vector_imm_int(b, store->src[SOURCE_DATA].ssa, 0, 4);

    if (format) {
        nir_def *inside, *index = locate_texel(b, store, image, &inside);

        nir_push_if(b, inside);
        qn_nir_store_texel(b, format, image->address, index, nir_intrinsic_access(store), rgba);
        nir_pop_if(b, NULL);
    }
    if (format && (nir_intrinsic_access(store) & ACCESS_NON_READABLE)) {
        nir_push_if(b, nir_ine_imm(b, image->element_B, util_format_get_blocksize(format)));
        nir_intrinsic_set_format(store, PIPE_FORMAT_NONE);
        store_in_view_format(b, store, image, rgba);
        nir_pop_if(b, NULL);
    } else if (!format) {
        store_in_view_format(b, store, image, rgba);
    }
    nir_instr_remove(&store->instr);
}

static nir_def *load_or_apply_atomic(nir_builder *b, const nir_intrinsic_instr *intr,
                                     const struct qn_image *image)
{
    enum pipe_format format = nir_intrinsic_format(intr);
    enum gl_access_qualifier access = nir_intrinsic_access(intr) & ~ACCESS_CAN_SPECULATE;
    bool loads = !nir_intrinsic_has_atomic_op(intr);

    /* Outside the `if`, a load and a store of one texel share this work. */
    nir_def *inside, *index = locate_texel(b, intr, image, &inside);

    if (loads && !format)
        return qn_nir_load_any_texel(b, image, inside, index, access,
                                     nir_intrinsic_dest_type(intr));

    nir_def *outside = loads ? qn_nir_zero_texel(b, format) : nir_imm_int(b, 0);

    nir_push_if(b, inside);

    nir_def *result = loads ? qn_nir_load_texel(b, format, image->address, index, access)
                            : apply_atomic(b, intr, image->address, index);

    nir_pop_if(b, NULL);
    return nir_if_phi(b, result, outside);
}

static nir_def *load_with_residency(nir_builder *b, const nir_intrinsic_instr *load,
                                    const struct qn_image *image)
{
    nir_def *colour =
        nir_trim_vector(b, load_or_apply_atomic(b, load, image), load->def.num_components - 1);
    nir_def *inside, *index = locate_texel(b, load, image, &inside);

    return qn_nir_add_residency(b, image, inside, index, colour);
}

static bool lower_image(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    nir_intrinsic_op op = intr->intrinsic;

    if (op != nir_intrinsic_bindless_image_load && op != nir_intrinsic_bindless_image_store &&
        op != nir_intrinsic_bindless_image_sparse_load &&
        op != nir_intrinsic_bindless_image_samples && op != nir_intrinsic_bindless_image_atomic &&
        op != nir_intrinsic_bindless_image_atomic_swap && op != nir_intrinsic_bindless_image_size)
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    const struct qn_image image = qn_load_image(b, intr->src[SOURCE_IMAGE].ssa);

    if (op == nir_intrinsic_bindless_image_store) {
        lower_store(b, intr, &image);
    } else if (op == nir_intrinsic_bindless_image_sparse_load) {
        nir_def_replace(&intr->def, load_with_residency(b, intr, &image));
    } else if (op == nir_intrinsic_bindless_image_size) {
        nir_def_replace(&intr->def, query_size(b, intr, &image));
    } else if (op == nir_intrinsic_bindless_image_samples) {
        nir_def_replace(&intr->def, count_samples(b, &image));
    } else {
        nir_def_replace(&intr->def, nir_trim_vector(b, load_or_apply_atomic(b, intr, &image),
                                                    intr->def.num_components));
    }
    return true;
}

bool qn_nir_lower_images(nir_shader *nir)
{
    return nir_shader_intrinsics_pass(nir, lower_image, nir_metadata_none, NULL);
}

static nir_intrinsic_op bindless_twin(nir_intrinsic_op op)
{
    switch (op) {
    case nir_intrinsic_image_load:
        return nir_intrinsic_bindless_image_load;
    case nir_intrinsic_image_store:
        return nir_intrinsic_bindless_image_store;
    case nir_intrinsic_image_atomic:
        return nir_intrinsic_bindless_image_atomic;
    case nir_intrinsic_image_atomic_swap:
        return nir_intrinsic_bindless_image_atomic_swap;
    case nir_intrinsic_image_size:
        return nir_intrinsic_bindless_image_size;
    case nir_intrinsic_image_samples:
        return nir_intrinsic_bindless_image_samples;
    default:
        return op;
    }
}

bool qn_is_numbered_image_use(const nir_intrinsic_instr *intr)
{
    return bindless_twin(intr->intrinsic) != intr->intrinsic;
}

void qn_give_image_handle(nir_intrinsic_instr *intr, nir_def *handle)
{
    const nir_intrinsic_op twin = bindless_twin(intr->intrinsic);

    nir_src_rewrite(&intr->src[0], handle);

    /* The twin has the same indices but for the range, so they lie elsewhere. */
    const nir_intrinsic_instr old = *intr;
    intr->intrinsic = twin;
    for (nir_intrinsic_index_flag i = 0; i < NIR_INTRINSIC_NUM_INDEX_FLAGS; i++) {
        unsigned to = nir_intrinsic_infos[twin].index_map[i];
        if (to)
            intr->const_index[to - 1] =
                old.const_index[nir_intrinsic_infos[old.intrinsic].index_map[i] - 1];
    }
}
