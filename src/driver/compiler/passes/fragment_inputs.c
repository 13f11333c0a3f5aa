/* Lays out the varyings that a fragment shader reads, and evaluates them and the built-in inputs
 * from coefficient registers. */
#include "driver/compiler/passes/passes.h"

#define INVERSE_W_COEFFICIENT 0
#define LAST_SAMPLE 3
#define WORD_NAMES (4 * QN_OUTPUT_SLOTS)

/* In the order in which the hardware wants them. */
enum model {
    MODEL_SMOOTH,
    MODEL_FLAT,
    MODEL_LINEAR,
    MODEL_COUNT,
};

enum place {
    AT_CENTRE,
    AT_CENTROID,
    AT_SAMPLE,
    PLACE_COUNT,
};

struct inputs {
    struct qn_lowering *state;
    const struct qn_fragment_key *key;
    /* Not 0 if read. A word that is read under two models is passed twice. */
    uint8_t coefficients[MODEL_COUNT][WORD_NAMES];
    unsigned primitive_id, depth, point_coord; /* Coefficient numbers. */
    nir_def *positions[PLACE_COUNT];           /* NULL for the centre, and for what falls on it. */
    nir_def *w[PLACE_COUNT];
};

/* The components of an input that one instruction reads. */
struct input {
    unsigned slot, first;
    enum model model;
    enum place place;
    nir_def *sample, *offset_px; /* Either moves it from the centre, unless NULL. */
};

static void describe_interpolation(nir_intrinsic_instr *load, struct input *input)
{
    nir_intrinsic_instr *position = nir_src_as_intrinsic(load->src[0]);

    if (position->intrinsic == nir_intrinsic_load_barycentric_centroid)
        input->place = AT_CENTROID;
    else if (position->intrinsic == nir_intrinsic_load_barycentric_sample)
        input->place = AT_SAMPLE;
    else if (position->intrinsic == nir_intrinsic_load_barycentric_at_sample)
        input->sample = position->src[0].ssa;
    else if (position->intrinsic == nir_intrinsic_load_barycentric_at_offset)
        input->offset_px = position->src[0].ssa;
    input->model = nir_intrinsic_interp_mode(position) == INTERP_MODE_NOPERSPECTIVE ? MODEL_LINEAR
                                                                                    : MODEL_SMOOTH;
}

static bool describe(struct inputs *inputs, nir_intrinsic_instr *load, struct input *input)
{
    *input = (struct input){.model = MODEL_FLAT};
    switch (load->intrinsic) {
    case nir_intrinsic_load_frag_coord:
        input->slot = VARYING_SLOT_POS;
        return true;
    case nir_intrinsic_load_point_coord:
        input->slot = VARYING_SLOT_PNTC;
        return true;
    case nir_intrinsic_load_primitive_id:
        input->slot = VARYING_SLOT_PRIMITIVE_ID;
        return true;
    case nir_intrinsic_load_front_face:
        input->slot = VARYING_SLOT_FACE;
        return true;
    case nir_intrinsic_load_interpolated_input:
        describe_interpolation(load, input);
        break;
    case nir_intrinsic_load_input:
        break;
    default:
        return false;
    }
    input->first = nir_intrinsic_component(load);
    input->slot =
        nir_intrinsic_io_semantics(load).location + nir_src_as_uint(*nir_get_io_offset_src(load));
    if (input->slot >= VARYING_SLOT_TEX0 && input->slot <= VARYING_SLOT_TEX7 &&
        (inputs->key->point_coord_slots & BITFIELD_BIT(input->slot - VARYING_SLOT_TEX0)))
        input->slot = VARYING_SLOT_PNTC;
    return true;
}

/* Whether the slot's words come from the vertex stage. */
static bool is_varying(const struct qn_fragment_key *key, unsigned slot)
{
    if (slot == VARYING_SLOT_PRIMITIVE_ID)
        return key->primitive_ids == QN_PRIMITIVE_IDS_VARYING;
    return slot != VARYING_SLOT_FACE || key->facing_is_varying;
}

static bool note_input(UNUSED nir_builder *b, nir_intrinsic_instr *load, void *data)
{
    struct inputs *inputs = data;
    struct qn_fragment_info *info = &inputs->state->info.fragment;
    struct input input;

    if (!describe(inputs, load, &input))
        return false;

    unsigned mask = nir_def_components_read(&load->def) << input.first;

    if (input.slot == VARYING_SLOT_POS) {
        info->reads_depth |= mask & BITFIELD_BIT(2);
    } else if (input.slot == VARYING_SLOT_PNTC) {
        info->reads_point_coord = true;
    } else if (input.slot == QN_SLOT_RASTERISED_PRIMITIVE) {
        info->reads_primitive_id = true;
    } else if (is_varying(inputs->key, input.slot)) {
        u_foreach_bit(i, mask)
            inputs->coefficients[input.model][4 * input.slot + i] = 1;
    } else if (input.slot == VARYING_SLOT_PRIMITIVE_ID) {
        info->reads_primitive_id |= inputs->key->primitive_ids != QN_PRIMITIVE_IDS_ZERO;
    }
    return false;
}

static void assign_coefficients(struct inputs *inputs)
{
    struct qn_fragment_info *info = &inputs->state->info.fragment;
    uint8_t *counts[] = {
        [MODEL_SMOOTH] = &info->varyings.smooth_count,
        [MODEL_FLAT] = &info->varyings.flat_count,
        [MODEL_LINEAR] = &info->varyings.linear_count,
    };
    unsigned words = 0;

    for (unsigned model = 0; model < MODEL_COUNT; model++) {
        for (unsigned name = 0; name < WORD_NAMES; name++) {
            if (!inputs->coefficients[model][name])
                continue;
            if (words == QN_MAX_VARYING_WORDS) {
                qn_lowering_fail(inputs->state, "the shader reads more than %d varying components",
                                 QN_MAX_VARYING_WORDS);
                return;
            }
            info->varyings.words[words++] = name;
            inputs->coefficients[model][name] = words;
            ++*counts[model];
        }
    }
    inputs->primitive_id = 1 + words;
    inputs->depth = inputs->primitive_id + info->reads_primitive_id;
    inputs->point_coord = inputs->depth + info->reads_depth;
}

static nir_def *load_flat(nir_builder *b, unsigned coefficient)
{
    return nir_channel(b, nir_load_coefficient_quince(b, .base = coefficient), 2);
}

/* No instruction takes an offset, but a coefficient's first two words are its plane's slopes. */
static nir_def *evaluate(nir_builder *b, const struct inputs *inputs, const struct input *input,
                         unsigned coefficient)
{
    nir_def *position = inputs->positions[input->place];

    if (input->sample && inputs->key->tile.samples > 1)
        position = nir_sample_position_quince(b, nir_iand_imm(b, input->sample, LAST_SAMPLE));

    nir_def *value = qn_nir_interpolate(b, coefficient, position);

    for (unsigned axis = 0; input->offset_px && axis < 2; axis++) {
        value =
            nir_ffma(b, nir_channel(b, nir_load_coefficient_quince(b, .base = coefficient), axis),
                     nir_f2f32(b, nir_channel(b, input->offset_px, axis)), value);
    }
    return value;
}

static nir_def *load_varying(nir_builder *b, const struct inputs *inputs, const struct input *input,
                             unsigned component)
{
    unsigned coefficient = inputs->coefficients[input->model][4 * input->slot + component];

    if (input->model == MODEL_FLAT)
        return load_flat(b, coefficient);

    nir_def *value = evaluate(b, inputs, input, coefficient);

    if (input->model == MODEL_LINEAR)
        return value;

    nir_def *w = input->sample || input->offset_px
                     ? nir_frcp(b, evaluate(b, inputs, input, INVERSE_W_COEFFICIENT))
                     : inputs->w[input->place];

    return nir_project_quince(b, value, w, .base = coefficient);
}

static nir_def *load_primitive_id(nir_builder *b, const struct inputs *inputs)
{
    const unsigned name = 4 * VARYING_SLOT_PRIMITIVE_ID;

    switch (inputs->key->primitive_ids) {
    case QN_PRIMITIVE_IDS_VARYING:
        return load_flat(b, inputs->coefficients[MODEL_FLAT][name]);
    case QN_PRIMITIVE_IDS_HALVED:
        return nir_ushr_imm(b, load_flat(b, inputs->primitive_id), 1);
    case QN_PRIMITIVE_IDS_ZERO:
        return nir_imm_int(b, 0);
    default:
        return load_flat(b, inputs->primitive_id);
    }
}

static nir_def *load_fragment_coordinate(nir_builder *b, const struct inputs *inputs,
                                         unsigned component)
{
    nir_def *sample = inputs->positions[AT_SAMPLE];

    if (component >= 2)
        return qn_nir_interpolate(b, component == 2 ? inputs->depth : INVERSE_W_COEFFICIENT,
                                  sample);

    nir_def *in_pixel = sample ? nir_channel(b, qn_nir_shaded_position(b, inputs->state), component)
                               : nir_imm_float(b, 0.5f);

    return nir_fadd(b, nir_u2f32(b, nir_channel(b, nir_load_pixel_quince(b), component)), in_pixel);
}

static nir_def *load_component(nir_builder *b, const struct inputs *inputs,
                               const struct input *input, unsigned component)
{
    switch (input->slot) {
    case VARYING_SLOT_POS:
        return load_fragment_coordinate(b, inputs, component);
    case VARYING_SLOT_PNTC:
        if (component < 2)
            return qn_nir_interpolate(b, inputs->point_coord + component,
                                      inputs->positions[AT_SAMPLE]);
        return nir_imm_float(b, component == 3 ? 1.0f : 0.0f);
    case VARYING_SLOT_PRIMITIVE_ID:
        return load_primitive_id(b, inputs);
    case QN_SLOT_RASTERISED_PRIMITIVE:
        return load_flat(b, inputs->primitive_id);
    case VARYING_SLOT_FACE:
        if (inputs->key->facing_is_varying)
            return nir_i2b(b, load_varying(b, inputs, input, 0));
        return nir_inot(b, nir_load_back_facing_quince(b));
    default:
        return load_varying(b, inputs, input, component);
    }
}

static bool lower_input(nir_builder *b, nir_intrinsic_instr *load, void *inputs)
{
    nir_def *components[4];
    struct input input;

    if (!describe(inputs, load, &input))
        return false;

    unsigned mask = nir_def_components_read(&load->def);

    b->cursor = nir_before_instr(&load->instr);
    for (unsigned i = 0; i < load->def.num_components; i++) {
        components[i] = mask & BITFIELD_BIT(i) ? load_component(b, inputs, &input, input.first + i)
                                               : nir_imm_zero(b, 1, load->def.bit_size);
        if (components[i]->bit_size != load->def.bit_size)
            components[i] = nir_b2b32(b, components[i]);
    }
    nir_def_replace(&load->def, nir_vec(b, components, load->def.num_components));
    return true;
}

bool qn_nir_lower_fragment_inputs(nir_shader *nir, struct qn_lowering *state,
                                  const struct qn_fragment_key *key)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder b = nir_builder_at(nir_before_impl(impl));
    struct inputs inputs = {.state = state, .key = key};

    nir_shader_intrinsics_pass(nir, note_input, nir_metadata_all, &inputs);
    assign_coefficients(&inputs);

    if (key->rate == QN_SHADES_ONE_SAMPLE)
        inputs.positions[AT_CENTROID] = inputs.positions[AT_SAMPLE] =
            nir_sample_position_quince(&b, qn_nir_shaded_sample(&b, state));
    else if (key->tile.samples > 1)
        inputs.positions[AT_CENTROID] =
            nir_centroid_position_quince(&b, nir_load_coverage_quince(&b));
    for (unsigned i = 0; i < PLACE_COUNT; i++) {
        inputs.w[i] =
            i == AT_CENTRE || inputs.positions[i]
                ? nir_frcp(&b, qn_nir_interpolate(&b, INVERSE_W_COEFFICIENT, inputs.positions[i]))
                : inputs.w[AT_CENTRE];
    }
    nir_shader_intrinsics_pass(nir, lower_input, nir_metadata_control_flow, &inputs);
    nir_metadata_preserve(impl, nir_metadata_control_flow);
    return true;
}
