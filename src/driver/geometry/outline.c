/* Builds the geometry shader that outlines polygons. */
#include "driver/geometry/outline.h"

#include "driver/compiler/passes/passes.h"
#include "driver/geometry/lowering.h"
#include "nir_builtin_builder.h"

#define CORNERS 3
#define FIXED_FUNCTION_SLOTS                                                                       \
    (VARYING_BIT_POS | VARYING_BIT_PSIZ | VARYING_BIT_CLIP_DIST0 | VARYING_BIT_CLIP_DIST1 |        \
     VARYING_BIT_EDGE)

#define UNIFORM(b, member)                                                                         \
    nir_load_ubo(b, sizeof(((struct qn_outline_values *)0)->member) / 4, 32, nir_imm_int(b, 0),    \
                 nir_imm_int(b, offsetof(struct qn_outline_values, member)), .align_mul = 4,       \
                 .range = sizeof(struct qn_outline_values))

/* The slots that one kind of instruction names. Marks their components if `by_component` is given.
 */
static uint64_t find_slots(const nir_shader *nir, nir_intrinsic_op op, uint64_t by_component[4])
{
    uint64_t slots = 0;
    nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
        nir_foreach_instr(instr, block) {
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

void qn_outline_link(struct qn_outline_key *key, const nir_shader *vertex,
                     const nir_shader *fragment)
{
    uint64_t used = FIXED_FUNCTION_SLOTS;
    if (fragment) {
        used |= find_slots(fragment, nir_intrinsic_load_input, key->flat_slots) |
                find_slots(fragment, nir_intrinsic_load_interpolated_input, NULL);
    }
    key->slots = (used & find_slots(vertex, nir_intrinsic_store_output, NULL)) | VARYING_BIT_POS;
}

/* Strips and fans ignore edge flags. */
static bool obeys_edge_flags(const struct qn_outline_key *key)
{
    const enum mesa_prim primitive = key->topology.primitive;
    return (key->slots & VARYING_BIT_EDGE) &&
           (primitive == MESA_PRIM_TRIANGLES || primitive == MESA_PRIM_QUADS ||
            primitive == MESA_PRIM_POLYGON);
}

static bool splits_quads(const struct qn_outline_key *key)
{
    return key->topology.primitive == MESA_PRIM_QUADS ||
           key->topology.primitive == MESA_PRIM_QUAD_STRIP;
}

bool qn_outline_hides_edges(const struct qn_outline_key *key)
{
    return obeys_edge_flags(key) || splits_quads(key) ||
           key->topology.primitive == MESA_PRIM_POLYGON;
}

struct triangle {
    const struct qn_outline_key *key;
    nir_def *positions[CORNERS];
    nir_def *polygon, *is_front, *is_kept;
};

static nir_def *load_slot(nir_builder *b, unsigned corner, unsigned slot)
{
    return nir_load_per_vertex_input(b, QN_SLOT_WORDS, 32, nir_imm_int(b, (int)corner),
                                     nir_imm_int(b, 0), .dest_type = nir_type_uint32,
                                     .io_semantics.location = slot, .io_semantics.num_slots = 1);
}

static void store_slot(nir_builder *b, unsigned slot, nir_def *value)
{
    nir_store_output(b, value, nir_imm_int(b, 0), .src_type = nir_type_uint32,
                     .io_semantics.location = slot, .io_semantics.num_slots = 1);
}

/* Of the matrix whose rows are three coordinates of the three corners. */
static nir_def *determinant(nir_builder *b, nir_def *const positions[CORNERS], unsigned first,
                            unsigned second, unsigned third)
{
    const unsigned columns[] = {first, second, third};
    nir_def *rows[CORNERS];
    for (unsigned i = 0; i < CORNERS; i++)
        rows[i] = nir_swizzle(b, positions[i], columns, CORNERS);
    return nir_fdot(b, rows[0], nir_cross3(b, rows[1], rows[2]));
}

/* Homogeneous coordinates give the facing and the slopes even of a triangle that crosses the eye's
 * plane. */
static void set_up(nir_builder *b, struct triangle *triangle)
{
    enum {
        X,
        Y,
        Z,
        W
    };
    nir_def **positions = triangle->positions;
    for (unsigned i = 0; i < CORNERS; i++)
        positions[i] = load_slot(b, i, VARYING_SLOT_POS);

    nir_def *area = determinant(b, positions, X, Y, W);
    triangle->is_front = nir_fge_imm(b, nir_fmul(b, area, UNIFORM(b, front_sign)), 0);
    triangle->is_kept = nir_i2b(
        b, nir_bcsel(b, triangle->is_front, UNIFORM(b, keeps_front), UNIFORM(b, keeps_back)));

    nir_def *rises =
        nir_vec2(b, determinant(b, positions, Z, Y, W), determinant(b, positions, X, Z, W));
    nir_def *terms = nir_fmul(b, nir_fabs(b, nir_fdiv(b, rises, area)), UNIFORM(b, bias_per_slope));
    nir_def *x = nir_channel(b, terms, X), *y = nir_channel(b, terms, Y);
    nir_def *steepest = nir_bcsel(b, nir_flt(b, nir_fabs(b, x), nir_fabs(b, y)), y, x);
    steepest = nir_bcsel(b, nir_fisfinite(b, steepest), steepest, nir_imm_float(b, 0));
    nir_def *bias = nir_fclamp(b, nir_fadd(b, steepest, UNIFORM(b, bias)), UNIFORM(b, least_bias),
                               UNIFORM(b, greatest_bias));

    for (unsigned i = 0; i < CORNERS; i++) {
        nir_def *z =
            nir_ffma(b, bias, nir_channel(b, positions[i], W), nir_channel(b, positions[i], Z));
        positions[i] = nir_vector_insert_imm(b, positions[i], z, Z);
    }
}

/* Edge i runs from corner i to the next. Where the last vertex provokes, topology.c puts a quad's
 * diagonal at edge 1 of its even triangle and edge 2 of its odd one, and a polygon's rim at edge 0.
 * Where the first does, all are one further on. */
static nir_def *is_on_the_rim(nir_builder *b, const struct qn_outline_key *key, unsigned edge)
{
    nir_def *number = nir_load_primitive_id(b);
    edge = (edge + CORNERS - key->topology.first_vertex_provokes) % CORNERS;
    if (edge != 0 && splits_quads(key))
        return nir_ieq_imm(b, nir_iand_imm(b, number, 1), edge == 1);
    if (edge == 0 || key->topology.primitive != MESA_PRIM_POLYGON)
        return nir_imm_true(b);
    return edge == 1 ? nir_ieq(b, nir_iadd_imm(b, number, 1), QN_PLANNED(b, primitives))
                     : nir_ieq_imm(b, number, 0);
}

static nir_def *shows_edge(nir_builder *b, const struct triangle *triangle, unsigned edge)
{
    nir_def *shows = nir_iand(b, triangle->is_kept, is_on_the_rim(b, triangle->key, edge));
    if (!obeys_edge_flags(triangle->key))
        return shows;
    nir_def *flag = nir_channel(b, load_slot(b, edge, VARYING_SLOT_EDGE), 0);
    return nir_iand(b, shows, nir_fneu_imm(b, flag, 0));
}

static void emit_corner_if(nir_builder *b, const struct triangle *triangle, unsigned corner,
                           nir_def *condition)
{
    const struct qn_outline_key *key = triangle->key;
    const unsigned provoking = key->topology.first_vertex_provokes ? 0 : CORNERS - 1;

    nir_push_if(b, condition);
    u_foreach_bit64(slot, key->slots & ~(VARYING_BIT_POS | VARYING_BIT_EDGE)) {
        nir_def *words[QN_SLOT_WORDS];
        for (unsigned i = 0; i < QN_SLOT_WORDS; i++) {
            bool is_flat = key->flat_slots[i] & BITFIELD64_BIT(slot);
            words[i] = nir_channel(b, load_slot(b, is_flat ? provoking : corner, slot), i);
        }
        store_slot(b, slot, nir_vec(b, words, QN_SLOT_WORDS));
    }
    store_slot(b, VARYING_SLOT_POS, triangle->positions[corner]);
    store_slot(b, VARYING_SLOT_FACE, nir_b2i32(b, triangle->is_front));
    store_slot(b, VARYING_SLOT_PRIMITIVE_ID, triangle->polygon);
    nir_emit_vertex(b);
    nir_pop_if(b, NULL);
}

/* Edges that meet are one strip, so that a stipple runs on. */
static void emit_edges(nir_builder *b, const struct triangle *triangle)
{
    nir_def *in_strip = nir_imm_false(b);
    for (unsigned edge = 0; edge < CORNERS; edge++) {
        nir_def *shows = shows_edge(b, triangle, edge);
        nir_def *starts = nir_iand(b, shows, nir_inot(b, in_strip));
        nir_push_if(b, starts);
        nir_end_primitive(b);
        nir_pop_if(b, NULL);
        emit_corner_if(b, triangle, edge, starts);
        emit_corner_if(b, triangle, (edge + 1) % CORNERS, shows);
        in_strip = shows;
    }
}

nir_shader *qn_build_outline_shader(const struct qn_outline_key *key)
{
    nir_builder builder =
        nir_builder_init_simple_shader(MESA_SHADER_GEOMETRY, qn_nir_options(), "outline");
    nir_builder *b = &builder;
    struct triangle triangle = {
        .key = key,
        .polygon = key->topology.primitive == MESA_PRIM_POLYGON
                       ? nir_imm_int(b, 0)
                       : nir_ushr_imm(b, nir_load_primitive_id(b), splits_quads(key)),
    };

    set_up(b, &triangle);
    if (key->as_points) {
        for (unsigned corner = 0; corner < CORNERS; corner++)
            emit_corner_if(b, &triangle, corner, shows_edge(b, &triangle, corner));
    } else {
        emit_edges(b, &triangle);
    }

    shader_info *info = &b->shader->info;
    info->io_lowered = true;
    info->num_ubos = 1;
    info->gs.input_primitive = MESA_PRIM_TRIANGLES;
    info->gs.output_primitive = key->as_points ? MESA_PRIM_POINTS : MESA_PRIM_LINE_STRIP;
    info->gs.vertices_in = CORNERS;
    info->gs.vertices_out = CORNERS + 1;
    info->gs.invocations = 1;
    return b->shader;
}
