/* Builds the geometry shader that outlines polygons. */
#include "driver/gallium/outline_shader.h"

#include "driver/geometry/lowering.h"
#include "nir_builtin_builder.h"

#define MAX_SIDES 4
#define MAX_CORNERS 6
#define PER_PRIMITIVE_SLOTS (VARYING_BIT_LAYER | VARYING_BIT_VIEWPORT | VARYING_BIT_PRIMITIVE_ID)
#define FIXED_FUNCTION_SLOTS                                                                       \
    (VARYING_BIT_POS | VARYING_BIT_PSIZ | VARYING_BIT_CLIP_DIST0 | VARYING_BIT_CLIP_DIST1 |        \
     VARYING_BIT_EDGE | PER_PRIMITIVE_SLOTS)

/* The depth units of commands/ppp.c. That of float depth is for the greatest depths, and twice as
 * large again because clip z rounds once more. */
#define UNORM16_BIAS_UNIT 0x1p-15f
#define FLOAT_BIAS_UNIT 0x1p-22f

#define UNIFORM(b, member)                                                                         \
    qn_load_argument(b,                                                                            \
                     offsetof(struct qn_geometry_values, step.api) +                               \
                         offsetof(struct qn_outline_values, member),                               \
                     sizeof(((struct qn_outline_values *)0)->member) / sizeof(uint32_t))

struct qn_outline_values qn_outline_values(const struct qn_raster_state *raster,
                                           const float scale[3], bool depth_is_unorm16)
{
    const bool mirrors = (scale[0] < 0) != (scale[1] < 0);
    struct qn_outline_values values = {
        .front_sign = raster->front_is_ccw == mirrors ? 1 : -1,
        .keeps_front = !raster->cull_front,
        .keeps_back = !raster->cull_back,
    };
    if (!raster->depth_bias || scale[2] == 0)
        return values;

    const float unit = depth_is_unorm16 ? UNORM16_BIAS_UNIT : FLOAT_BIAS_UNIT;
    const float limit = raster->bias_clamp / scale[2];
    values.bias = raster->bias_units * unit / scale[2];
    for (unsigned i = 0; i < 2; i++)
        values.bias_per_slope[i] = raster->bias_slope / copysignf(scale[i], scale[2]);
    values.least_bias = limit < 0 ? limit : -INFINITY;
    values.greatest_bias = limit > 0 ? limit : INFINITY;
    return values;
}

/* The slots that one kind of instruction names. Marks their components if `by_component` is given.
 */
static uint64_t find_slots(const nir_shader *nir, nir_intrinsic_op op, uint64_t by_component[4])
{
    uint64_t slots = 0;
    nir_foreach_block (block, nir_shader_get_entrypoint(nir)) {
        nir_foreach_instr (instr, block) {
            if (instr->type != nir_instr_type_intrinsic)
                continue;
            nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
            if (intr->intrinsic != op)
                continue;
            uint64_t slot = BITFIELD64_BIT(qn_varying_slot(intr));
            slots |= slot;
            for (unsigned i = 0; by_component && i < intr->num_components; i++)
                by_component[nir_intrinsic_component(intr) + i] |= slot;
        }
    }
    return slots;
}

void qn_outline_link(struct qn_outline_key *key, const nir_shader *before,
                     const nir_shader *fragment, uint64_t extra_slots)
{
    uint64_t used = FIXED_FUNCTION_SLOTS | extra_slots;
    if (fragment) {
        used |= find_slots(fragment, nir_intrinsic_load_input, key->flat_slots) |
                find_slots(fragment, nir_intrinsic_load_interpolated_input, NULL);
    }
    key->clip_distances = before->info.clip_distance_array_size;
    key->cull_distances = before->info.cull_distance_array_size;
    key->flat_slots[0] |= PER_PRIMITIVE_SLOTS;
    key->slots = (used & find_slots(before, nir_intrinsic_store_output, NULL)) | VARYING_BIT_POS;
}

/* Strips and fans ignore edge flags. */
static bool obeys_edge_flags(enum mesa_prim primitive, uint64_t slots)
{
    return (slots & VARYING_BIT_EDGE) &&
           (primitive == MESA_PRIM_TRIANGLES || primitive == MESA_PRIM_QUADS ||
            primitive == MESA_PRIM_POLYGON);
}

static bool is_of_quads(enum mesa_prim primitive)
{
    return primitive == MESA_PRIM_QUADS || primitive == MESA_PRIM_QUAD_STRIP;
}

bool qn_polygon_mode_needs_shader(enum qn_hw_polygon_mode mode, enum mesa_prim primitive,
                                  uint64_t slots, bool has_pattern)
{
    if (mode != QN_HW_POLYGON_MODE_LINE)
        return mode == QN_HW_POLYGON_MODE_POINT;
    return has_pattern || obeys_edge_flags(primitive, slots) || is_of_quads(primitive) ||
           primitive == MESA_PRIM_POLYGON;
}

/* The list as which the shader reads a topology, after assembly. The two triangles of a quad come
 * together, as six corners. */
static enum mesa_prim input_list(enum mesa_prim primitive)
{
    const struct qn_topology topology = {.primitive = primitive, .drops_adjacency = true};
    return is_of_quads(primitive) ? MESA_PRIM_TRIANGLES_ADJACENCY : qn_topology_list(topology);
}

/* An input primitive. Of a polygon, that is one triangle of the fan that it became. */
struct shape {
    const struct qn_outline_key *key;
    unsigned corners;   /* that it came as */
    unsigned sides;     /* 1 for a point, and 2 for a line */
    const uint8_t *rim; /* its corners in the application's order, a polygon's hub first */
    nir_def *positions[MAX_CORNERS];
    nir_def *mark; /* from assembly, or NULL after a geometry shader */
    nir_def *id, *tags, *is_kept;
};

/* This undoes the orders of topology.c. */
static const uint8_t *find_rim(const struct qn_outline_key *key)
{
    static const uint8_t in_order[] = {0, 1, 2, 5}, hub_last[] = {2, 0, 1};
    static const uint8_t of_quad[] = {0, 1, 4, 2}, of_quad_strip[] = {1, 4, 2, 0};
    if (key->first_vertex_provokes)
        return in_order;
    if (key->primitive == MESA_PRIM_POLYGON)
        return hub_last;
    if (key->primitive == MESA_PRIM_QUADS)
        return of_quad;
    return key->primitive == MESA_PRIM_QUAD_STRIP ? of_quad_strip : in_order;
}

static nir_def *load_slot(nir_builder *b, unsigned corner, unsigned slot)
{
    return qn_load_vertex_slot(b, nir_imm_int(b, (int)corner), slot);
}

static void store_slot(nir_builder *b, unsigned slot, nir_def *value)
{
    qn_store_slot(b, slot, value, BITFIELD_MASK(value->num_components));
}

enum {
    X,
    Y,
    Z,
    W
};

/* Of the matrix whose rows are three coordinates of three corners; summed over a quad's halves. */
static nir_def *determinant(nir_builder *b, const struct shape *shape, unsigned first,
                            unsigned second, unsigned third)
{
    const unsigned columns[] = {first, second, third};
    nir_def *rows[MAX_SIDES], *sum = NULL;
    for (unsigned i = 0; i < shape->sides; i++) {
        rows[i] = nir_swizzle(b, shape->positions[shape->rim[i]], columns, ARRAY_SIZE(columns));
        if (i < 2)
            continue;
        nir_def *term = nir_fdot(b, rows[0], nir_cross3(b, rows[i - 1], rows[i]));
        sum = sum ? nir_fadd(b, sum, term) : term;
    }
    return sum;
}

static void bias_depths(nir_builder *b, struct shape *shape, nir_def *area)
{
    nir_def *rises = nir_vec2(b, determinant(b, shape, Z, Y, W), determinant(b, shape, X, Z, W));
    nir_def *terms = nir_fmul(b, nir_fabs(b, nir_fdiv(b, rises, area)), UNIFORM(b, bias_per_slope));
    nir_def *x = nir_channel(b, terms, X), *y = nir_channel(b, terms, Y);
    nir_def *steepest = nir_bcsel(b, nir_flt(b, nir_fabs(b, x), nir_fabs(b, y)), y, x);
    steepest = nir_bcsel(b, nir_fisfinite(b, steepest), steepest, nir_imm_float(b, 0));
    nir_def *bias = nir_fclamp(b, nir_fadd(b, steepest, UNIFORM(b, bias)), UNIFORM(b, least_bias),
                               UNIFORM(b, greatest_bias));

    for (unsigned i = 0; i < shape->corners; i++) {
        nir_def *position = shape->positions[i];
        nir_def *z = nir_ffma(b, bias, nir_channel(b, position, W), nir_channel(b, position, Z));
        shape->positions[i] = nir_vector_insert_imm(b, position, z, Z);
    }
}

/* Homogeneous coordinates give the facing and the slopes even of a triangle that crosses the eye's
 * plane. Gives whether it faces the front. */
static nir_def *set_up(nir_builder *b, struct shape *shape)
{
    for (unsigned i = 0; i < shape->corners; i++)
        shape->positions[i] = load_slot(b, i, VARYING_SLOT_POS);
    if (shape->sides < 3)
        return shape->is_kept = nir_imm_true(b);

    nir_def *area = determinant(b, shape, X, Y, W);
    nir_def *is_front = nir_fge_imm(b, nir_fmul(b, area, UNIFORM(b, front_sign)), 0);
    shape->is_kept =
        nir_i2b(b, nir_bcsel(b, is_front, UNIFORM(b, keeps_front), UNIFORM(b, keeps_back)));
    if (shape->key->mode != QN_HW_POLYGON_MODE_FILL)
        bias_depths(b, shape, area);
    return is_front;
}

static bool stipple_spans_strip(enum mesa_prim primitive)
{
    return primitive == MESA_PRIM_POLYGON || primitive == MESA_PRIM_LINE_STRIP ||
           primitive == MESA_PRIM_LINE_LOOP || primitive == MESA_PRIM_LINE_STRIP_ADJACENCY;
}

/* The carry counts triangles, so two for each quad. */
static void identify(nir_builder *b, struct shape *shape, nir_def *is_front)
{
    const struct qn_outline_key *key = shape->key;
    nir_def *carried = QN_POINTED_WORD(b, step.old_carry, struct qn_geometry_carry, primitives);
    nir_def *instance = nir_load_instance_id(b), *source = qn_thread(b);
    nir_def *in_piece =
        nir_isub(b, source,
                 nir_imul(b, instance, QN_POINTED_WORD(b, step.plan, struct qn_plan, primitives)));
    nir_def *strip = nir_iadd(b, in_piece, nir_ushr_imm(b, carried, is_of_quads(key->primitive)));

    shape->id = strip;
    if (!key->follows_shader && stipple_spans_strip(key->primitive)) {
        shape->mark = qn_load_constant_words(b, nir_pack_64_2x32(b, UNIFORM(b, marks_address)),
                                             in_piece, 2, 1);
        strip = nir_ushr_imm(b, shape->mark, QN_MARK_STRIP_SHIFT);
    }
    if (key->primitive == MESA_PRIM_POLYGON)
        shape->id = strip;
    shape->tags = nir_vec4(b, nir_b2i32(b, is_front), source, instance, strip);
}

/* Side i runs from corner i of the rim to the next. A polygon's triangle has the hub's sides on the
 * rim only if it is the first or the last. */
static nir_def *shows_side(nir_builder *b, const struct shape *shape, unsigned side)
{
    const struct qn_outline_key *key = shape->key;
    nir_def *shows = shape->is_kept;
    if (key->primitive == MESA_PRIM_POLYGON && side != 1) {
        shows = nir_iand(b, shows,
                         nir_test_mask(b, shape->mark, side == 0 ? QN_MARK_FIRST : QN_MARK_LAST));
    }
    if (!obeys_edge_flags(key->primitive, key->slots))
        return shows;
    nir_def *flag = nir_channel(b, load_slot(b, shape->rim[side], VARYING_SLOT_EDGE), 0);
    return nir_iand(b, shows, nir_fneu_imm(b, flag, 0));
}

/* A whole primitive keeps its order, so the hardware finds its flat values. */
static void emit_corner_if(nir_builder *b, const struct shape *shape, unsigned corner,
                           nir_def *condition)
{
    const struct qn_outline_key *key = shape->key;
    const unsigned provoking = key->first_vertex_provokes ? 0 : 2;
    const bool is_whole = key->mode == QN_HW_POLYGON_MODE_FILL;

    nir_push_if(b, condition);
    u_foreach_bit64 (slot, key->slots & ~(VARYING_BIT_POS | VARYING_BIT_EDGE)) {
        nir_def *words[QN_SLOT_WORDS];
        for (unsigned i = 0; i < QN_SLOT_WORDS; i++) {
            bool is_flat = !is_whole && (key->flat_slots[i] & BITFIELD64_BIT(slot));
            words[i] = nir_channel(b, load_slot(b, is_flat ? provoking : corner, slot), i);
        }
        store_slot(b, slot, nir_vec(b, words, QN_SLOT_WORDS));
    }
    store_slot(b, VARYING_SLOT_POS, shape->positions[corner]);
    store_slot(b, VARYING_SLOT_FACE, shape->tags);
    if (!(key->slots & VARYING_BIT_PRIMITIVE_ID))
        store_slot(b, VARYING_SLOT_PRIMITIVE_ID, shape->id);
    nir_emit_vertex(b);
    nir_pop_if(b, NULL);
}

/* These set what the shader emits. Sides that meet share a vertex. */
static void emit_sides(nir_builder *b, const struct shape *shape)
{
    nir_def *in_strip = nir_imm_false(b);
    for (unsigned side = 0; side < shape->sides; side++) {
        nir_def *shows = shows_side(b, shape, side);
        nir_def *starts = nir_iand(b, shows, nir_inot(b, in_strip));
        nir_push_if(b, starts);
        nir_end_primitive(b);
        nir_pop_if(b, NULL);
        emit_corner_if(b, shape, shape->rim[side], starts);
        emit_corner_if(b, shape, shape->rim[(side + 1) % shape->sides], shows);
        in_strip = shows;
    }
    b->shader->info.gs.output_primitive = MESA_PRIM_LINE_STRIP;
    b->shader->info.gs.vertices_out = shape->sides + 1;
}

static void emit_corners(nir_builder *b, const struct shape *shape)
{
    for (unsigned side = 0; side < shape->sides; side++)
        emit_corner_if(b, shape, shape->rim[side], shows_side(b, shape, side));
    b->shader->info.gs.output_primitive = MESA_PRIM_POINTS;
    b->shader->info.gs.vertices_out = shape->sides;
}

static void emit_whole(nir_builder *b, const struct shape *shape)
{
    static const enum mesa_prim by_corners[] = {
        [1] = MESA_PRIM_POINTS, [2] = MESA_PRIM_LINE_STRIP, [3] = MESA_PRIM_TRIANGLE_STRIP};
    for (unsigned corner = 0; corner < shape->corners; corner++) {
        if (corner == 3)
            nir_end_primitive(b);
        emit_corner_if(b, shape, corner, shape->is_kept);
    }
    b->shader->info.gs.output_primitive = by_corners[MIN2(shape->corners, 3)];
    b->shader->info.gs.vertices_out = shape->corners;
}

nir_shader *qn_build_outline_shader(const struct qn_outline_key *key)
{
    nir_builder builder =
        nir_builder_init_simple_shader(MESA_SHADER_GEOMETRY, qn_nir_options(), "outline");
    nir_builder *b = &builder;
    const enum mesa_prim input = input_list(key->primitive);
    const unsigned corners = mesa_vertices_per_prim(input);
    struct shape shape = {
        .key = key, .corners = corners, .sides = MIN2(corners, MAX_SIDES), .rim = find_rim(key)};

    assert(shape.sides >= 3 || key->mode == QN_HW_POLYGON_MODE_FILL);
    identify(b, &shape, set_up(b, &shape));
    if (key->mode == QN_HW_POLYGON_MODE_LINE)
        emit_sides(b, &shape);
    else if (key->mode == QN_HW_POLYGON_MODE_POINT)
        emit_corners(b, &shape);
    else
        emit_whole(b, &shape);

    shader_info *info = &b->shader->info;
    info->io_lowered = true;
    info->clip_distance_array_size = key->clip_distances;
    info->cull_distance_array_size = key->cull_distances;
    info->gs.input_primitive = input;
    info->gs.vertices_in = corners;
    info->gs.invocations = 1;
    return b->shader;
}
