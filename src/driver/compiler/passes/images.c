/* Turns image loads, stores and atomics into bounded accesses to device memory. The GPU's own
 * image write has run on silicon only for a few formats, and only in 2D. */
#include "driver/compiler/passes/images.h"

#include "util/format/u_format.h"

/* The sources of the intrinsics. */
enum {
    SOURCE_IMAGE,
    SOURCE_COORDINATES,
    SOURCE_SAMPLE,
    SOURCE_DATA,
    SOURCE_SWAPPED_DATA
};

static struct qn_image find_image(nir_builder *b, const struct qn_shader_resources *resources,
                                  nir_def *slot)
{
    nir_def *offset_B = nir_imul_imm(b, nir_umin_imm(b, slot, resources->image_count - 1),
                                     sizeof(struct qn_image_values));

    offset_B =
        nir_iadd_imm_nuw(b, offset_B, resources->texture_count * sizeof(struct qn_texture_values));
    return qn_load_image(b, qn_load_root(b, QN_ROOT_TEXTURE_VALUES), offset_B);
}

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
    return nir_vec(b, sizes, intr->def.num_components);
}

/* Opens an `if` that holds when the texel exists, and returns its index. */
static nir_def *push_in_bounds(nir_builder *b, const nir_intrinsic_instr *intr,
                               const struct qn_image *image)
{
    unsigned size_B = util_format_get_blocksize(nir_intrinsic_format(intr));
    nir_def *fits = nir_ieq_imm(b, image->element_B, size_B);
    nir_def *size = nir_bcsel(b, fits, image->size, nir_imm_int(b, 0));
    nir_def *place[3] = {0}, *inside = nir_imm_true(b);

    for (unsigned i = 0; i < nir_image_intrinsic_coord_components(intr); i++) {
        unsigned axis = axis_of(intr, i);

        place[axis] = nir_channel(b, intr->src[SOURCE_COORDINATES].ssa, i);
        inside = nir_iand(b, inside, nir_ult(b, place[axis], nir_channel(b, size, axis)));
    }

    /* Outside the `if`, a load and a store of one texel share this work. */
    nir_def *index = nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_BUF
                         ? place[0]
                         : qn_nir_image_index(b, image, place[0], place[1], place[2]);

    nir_push_if(b, inside);
    return index;
}

static nir_def *apply_atomic(nir_builder *b, const nir_intrinsic_instr *intr, nir_def *address,
                             nir_def *index)
{
    nir_atomic_op op = nir_intrinsic_atomic_op(intr);
    nir_def *data = intr->src[SOURCE_DATA].ssa;

    if (intr->intrinsic == nir_intrinsic_image_atomic)
        return nir_global_atomic_quince(b, 32, address, index, data, .atomic_op = op);
    return nir_global_atomic_swap_quince(b, 32, address, index, data,
                                         intr->src[SOURCE_SWAPPED_DATA].ssa, .atomic_op = op);
}

static void lower_access(nir_builder *b, nir_intrinsic_instr *intr, const struct qn_image *image)
{
    enum pipe_format format = nir_intrinsic_format(intr);
    /* A reorderable load may run outside its branch, and so out of bounds. */
    enum gl_access_qualifier access = nir_intrinsic_access(intr) & ~ACCESS_CAN_REORDER;
    bool loads = intr->intrinsic == nir_intrinsic_image_load;
    nir_def *outside = loads ? qn_nir_zero_texel(b, format) : nir_imm_int(b, 0);
    nir_def *index = push_in_bounds(b, intr, image);

    if (intr->intrinsic == nir_intrinsic_image_store) {
        qn_nir_store_texel(b, format, image->address, index, access,
                           nir_pad_vector_imm_int(b, intr->src[SOURCE_DATA].ssa, 0, 4));
        nir_pop_if(b, NULL);
        nir_instr_remove(&intr->instr);
        return;
    }

    nir_def *result = loads ? qn_nir_load_texel(b, format, image->address, index, access)
                            : apply_atomic(b, intr, image->address, index);

    nir_pop_if(b, NULL);
    nir_def_replace(&intr->def,
                    nir_trim_vector(b, nir_if_phi(b, result, outside), intr->def.num_components));
}

static bool writes_image(const nir_intrinsic_instr *intr)
{
    return intr->intrinsic == nir_intrinsic_image_store ||
           intr->intrinsic == nir_intrinsic_image_atomic ||
           intr->intrinsic == nir_intrinsic_image_atomic_swap;
}

static bool uses_image(const nir_intrinsic_instr *intr)
{
    return writes_image(intr) || intr->intrinsic == nir_intrinsic_image_load ||
           intr->intrinsic == nir_intrinsic_image_size;
}

/* No multisampled image or array of cubes can be bound, so a shader that names one finds none. */
static bool lower_image(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct qn_lowering *state = data;

    if (!uses_image(intr))
        return false;
    if (intr->intrinsic != nir_intrinsic_image_size && !nir_intrinsic_format(intr)) {
        qn_lowering_fail(state, "an image is read without a format");
        return false;
    }
    b->cursor = nir_before_instr(&intr->instr);

    const struct qn_image image =
        find_image(b, &state->info.resources, intr->src[SOURCE_IMAGE].ssa);

    if (intr->intrinsic == nir_intrinsic_image_size)
        nir_def_replace(&intr->def, query_size(b, intr, &image));
    else
        lower_access(b, intr, &image);
    return true;
}

unsigned qn_unformatted_images(const nir_shader *nir, nir_intrinsic_instr *intr)
{
    if (intr->intrinsic != nir_intrinsic_image_store || nir_intrinsic_format(intr))
        return 0;

    nir_src slot = intr->src[SOURCE_IMAGE];

    return BITFIELD_MASK(QN_MAX_IMAGES) &
           (nir_src_is_const(slot) ? BITFIELD_BIT(MIN2(nir_src_as_uint(slot), QN_MAX_IMAGES))
                                   : BITFIELD_MASK(nir->info.num_images));
}

/* The store becomes one for each bound image that it may mean. */
static bool supply_format(nir_builder *b, nir_intrinsic_instr *store, void *data)
{
    const struct qn_sampling_key *key = data;
    unsigned slots = qn_unformatted_images(b->shader, store);

    if (!slots)
        return false;
    b->cursor = nir_before_instr(&store->instr);
    u_foreach_bit(slot, slots) {
        if (!key->image_formats[slot])
            continue;

        nir_intrinsic_instr *copy =
            nir_instr_as_intrinsic(nir_instr_clone(b->shader, &store->instr));

        nir_intrinsic_set_format(copy, key->image_formats[slot]);
        copy->src[SOURCE_IMAGE] = nir_src_for_ssa(nir_imm_int(b, (int)slot));
        nir_push_if(b, nir_ieq_imm(b, store->src[SOURCE_IMAGE].ssa, slot));
        nir_builder_instr_insert(b, &copy->instr);
        nir_pop_if(b, NULL);
    }
    nir_instr_remove(&store->instr);
    return true;
}

bool qn_nir_supply_image_formats(nir_shader *nir, const struct qn_sampling_key *key)
{
    return nir_shader_intrinsics_pass(nir, supply_format, nir_metadata_none, (void *)key);
}

static bool count_images(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct qn_shader_resources *resources = data;

    if (!uses_image(intr))
        return false;

    nir_src slot = intr->src[SOURCE_IMAGE];
    bool is_known = nir_src_is_const(slot);
    unsigned count = is_known ? nir_src_as_uint(slot) + 1 : b->shader->info.num_images;

    count = CLAMP(count, 1, QN_MAX_IMAGES + 1);
    resources->image_count = MAX2(resources->image_count, count);
    if (writes_image(intr))
        resources->written_images |= is_known ? BITFIELD_BIT(count - 1) : BITFIELD_MASK(count);
    return false;
}

bool qn_nir_lower_images(nir_shader *nir, struct qn_lowering *state)
{
    struct qn_shader_resources *resources = &state->info.resources;

    nir_shader_intrinsics_pass(nir, count_images, nir_metadata_all, resources);
    if (!resources->image_count)
        return false;
    if (state->direct) {
        qn_lowering_fail(state, "a compute shader that takes its buffers directly has no images");
        return false;
    }
    if (resources->image_count > QN_MAX_IMAGES) {
        qn_lowering_fail(state, "the shader uses more than %d images", QN_MAX_IMAGES);
        return false;
    }
    return nir_shader_intrinsics_pass(nir, lower_image, nir_metadata_none, state);
}
