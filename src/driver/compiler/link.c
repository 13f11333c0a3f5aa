/* Chooses the prolog and the epilog that a main part needs under a key, and joins the three. */
#include "driver/compiler/parts.h"
#include "driver/compiler/passes/passes.h"
#include "isa/check.h"

#define PARTS 3
#define STOP_SIZE_B 4

/* Main parts whose preambles fill about as many words share their prologs and epilogs. */
#define UNIFORM_WORD_STEP 16

/* ---- Joining ---- */

/* Lays programs end to end, with only the last one's stop. Returns the new size. */
static uint32_t append_code(uint8_t *out, uint32_t size_B, const uint8_t *more, uint32_t more_B)
{
    if (!more_B)
        return size_B;

    uint32_t start_B = size_B ? size_B - STOP_SIZE_B : 0;

    memcpy(out + start_B, more, more_B);
    return start_B + more_B;
}

static void add_needs(struct qn_shader_info *sum, const struct qn_shader_info *part)
{
    struct qn_shader_resources *resources = &sum->resources;
    struct qn_shader_statistics *counts = &sum->statistics;

    sum->publication_count = MAX2(sum->publication_count, part->publication_count);
    sum->frame_size_B = MAX2(sum->frame_size_B, part->frame_size_B);
    qn_add_code_uses(&sum->uses, &part->uses);
    resources->root_mask |= part->resources.root_mask;
    resources->stage_values_size_B =
        MAX2(resources->stage_values_size_B, part->resources.stage_values_size_B);

    bool joins_preambles = counts->preamble_instructions && part->preamble_size_B;

    counts->instructions += part->statistics.instructions - 1;
    counts->preamble_instructions += part->statistics.preamble_instructions - joins_preambles;
    counts->registers = MAX2(counts->registers, part->statistics.registers);
    counts->uniform_registers = MAX2(counts->uniform_registers, part->statistics.uniform_registers);
    counts->spills += part->statistics.spills;
    counts->fills += part->statistics.fills;
}

static bool is_sound(const struct qn_shader *shader, struct qn_compile_error *error)
{
    const struct qn_shader_info *info = &shader->info;
    char text[QN_HAZARD_TEXT_SIZE];
    struct qn_hazard hazard;

    if (qn_check_own_code(info->stage == MESA_SHADER_VERTEX ? QN_ISA_PROGRAM_VERTEX
                                                            : QN_ISA_PROGRAM_FRAGMENT,
                          shader->code, info->body_size_B, NULL, &hazard))
        return true;
    qn_hazard_format(&hazard, text);
    qn_compile_fail(error, "after linking: %s", text);
    return false;
}

/* Fails, with `error` as it is, if a part is missing. */
static struct qn_shader *join(const struct qn_shader *prolog, const struct qn_shader *main,
                              const struct qn_shader *epilog, struct qn_compile_error *error)
{
    if (!prolog || !epilog)
        return NULL;

    const struct qn_shader *const parts[PARTS] = {prolog, main, epilog};
    size_t size_B = 0;

    for (unsigned i = 0; i < PARTS; i++)
        size_B += qn_shader_size_B(&parts[i]->info);

    struct qn_shader *shader = malloc(size_B);

    if (!shader) {
        qn_compile_fail(error, "out of memory");
        return NULL;
    }

    struct qn_shader_info *info = &shader->info;

    *info = main->info;
    add_needs(info, &prolog->info);
    add_needs(info, &epilog->info);
    info->body_size_B = info->preamble_size_B = 0;
    for (unsigned i = 0; i < PARTS; i++) {
        info->body_size_B = append_code(shader->code, info->body_size_B, parts[i]->code,
                                        parts[i]->info.body_size_B);
    }
    for (unsigned i = 0; i < PARTS; i++) {
        info->preamble_size_B = append_code(shader->code + info->body_size_B, info->preamble_size_B,
                                            parts[i]->code + parts[i]->info.body_size_B,
                                            parts[i]->info.preamble_size_B);
    }
    qn_set_table(shader, main->code + qn_table_offset_B(&main->info));
    if (!qn_validates_always() || is_sound(shader, error))
        return shader;
    free(shader);
    return NULL;
}

/* One other part of each stage has a preamble, whose words follow those of the main part. */
static void init_key(struct qn_part_key *key, enum qn_part_kind kind, const struct qn_shader *main)
{
    bool has_preamble = kind == QN_VERTEX_PROLOG || kind == QN_FRAGMENT_EPILOG;

    memset(key, 0, sizeof(*key));
    key->kind = kind;
    key->first_uniform_word =
        has_preamble ? align(main->info.statistics.uniform_registers, UNIFORM_WORD_STEP)
                     : QN_NO_PREAMBLE;
}

/* ---- Vertex shaders ---- */

/* A distance that the shader does not write clips nothing, and need not take a word. */
static unsigned used_clip_distances(const uint8_t *published, const struct qn_vertex_key *key)
{
    unsigned mask = 0;

    u_foreach_bit(i, key->clip_distance_mask)
        mask |= published[4 * VARYING_SLOT_CLIP_DIST0 + i] ? BITFIELD_BIT(i) : 0;
    return mask;
}

/* The hardware's order: position, varyings, point size, layer and viewport, clip distances. */
static void order_outputs(struct qn_vertex_epilog_key *epilog, const uint8_t *published,
                          const struct qn_vertex_key *key)
{
    const struct qn_varying_layout *varyings = &key->varyings;
    uint8_t *next = epilog->sources;

    for (unsigned i = 0; i < 4; i++)
        *next++ = published[4 * VARYING_SLOT_POS + i];
    for (unsigned i = 0; i < qn_varying_count(varyings); i++) {
        unsigned name = varyings->words[i];

        if (name / 4 == QN_SLOT_CLIP_POSITION)
            name = 4 * VARYING_SLOT_POS + name % 4;
        *next++ = name == 4 * QN_SLOT_INSTANCE ? QN_SOURCE_INSTANCE : published[name];
    }
    if (key->point_size != QN_POINT_SIZE_NONE) {
        uint8_t own =
            key->point_size == QN_POINT_SIZE_SHADER ? published[4 * VARYING_SLOT_PSIZ] : 0;

        *next++ = own ? own : QN_SOURCE_FIXED_POINT_SIZE;
    }
    if (published[QN_OUTPUT_LAYER_WORD])
        *next++ = published[QN_OUTPUT_LAYER_WORD];
    else if (key->has_first_layer)
        *next++ = QN_SOURCE_FIRST_LAYER;
    u_foreach_bit(i, used_clip_distances(published, key))
        *next++ = published[4 * VARYING_SLOT_CLIP_DIST0 + i];
    epilog->count = (uint8_t)(next - epilog->sources);
}

struct qn_shader *qn_link_vertex(const struct qn_shader *main, const struct qn_vertex_key *key,
                                 const struct qn_part_finder *finder,
                                 struct qn_compile_error *error)
{
    const struct qn_vertex_interface *interface = &main->info.vertex.interface;
    struct qn_part_key prolog, epilog;

    init_key(&prolog, QN_VERTEX_PROLOG, main);
    prolog.vertex_prolog.zeroes_outside = key->zeroes_outside;
    for (unsigned i = 0; i < QN_MAX_ATTRIBUTES; i++) {
        prolog.vertex_prolog.components[i] = interface->attribute_components[i];
        if (interface->attribute_components[i])
            prolog.vertex_prolog.attributes[i] = key->attributes[i];
    }
    init_key(&epilog, QN_VERTEX_EPILOG, main);
    epilog.vertex_epilog.taken_publication_words = (uint8_t)main->info.publication_count;
    order_outputs(&epilog.vertex_epilog, interface->published, key);

    struct qn_shader *shader = join(finder->find(finder->data, &prolog, error), main,
                                    finder->find(finder->data, &epilog, error), error);

    if (shader) {
        struct qn_vertex_info *info = &shader->info.vertex;

        info->output_words = epilog.vertex_epilog.count;
        info->writes_point_size = key->point_size != QN_POINT_SIZE_NONE;
        info->writes_layer_viewport =
            interface->published[QN_OUTPUT_LAYER_WORD] || key->has_first_layer;
        info->clip_distance_count = util_bitcount(used_clip_distances(interface->published, key));
    }
    return shader;
}

/* ---- Fragment shaders ---- */

static void init_epilog_key(struct qn_part_key *key, const struct qn_shader *main,
                            const struct qn_fragment_key *whole)
{
    struct qn_fragment_key *state = &key->fragment_epilog.state;

    init_key(key, QN_FRAGMENT_EPILOG, main);
    key->fragment_epilog.main = main->info.fragment.interface;
    *state = *whole;
    state->emulates_edges = state->facing_is_varying = false;
    memset(state->tile_inputs, 0, sizeof(state->tile_inputs));
    state->point_coord_slots = state->pattern = state->primitive_ids = 0;
}

struct qn_shader *qn_link_fragment(const struct qn_shader *main, const struct qn_fragment_key *key,
                                   const struct qn_part_finder *finder,
                                   struct qn_compile_error *error)
{
    struct qn_part_key part;

    init_epilog_key(&part, main, key);

    const struct qn_shader *epilog = finder->find(finder->data, &part, error);

    if (!epilog)
        return NULL;

    struct qn_fragment_prolog_key *prolog = &part.fragment_prolog;

    init_key(&part, QN_FRAGMENT_PROLOG, main);
    qn_add_code_uses(&prolog->later_uses, &epilog->info.uses);
    prolog->later_uses.textures = main->info.uses.textures;
    prolog->later_uses.tile_loads |= main->info.fragment.interface.reads_tile;
    prolog->passes_coverage =
        main->info.fragment.reads_coverage || epilog->info.fragment.reads_coverage;
    prolog->runs_tests = epilog->info.fragment.needs_early_tests;
    prolog->masks_samples = prolog->runs_tests && key->masks_samples;
    prolog->passes_survivors = qn_needs_survivors(&main->info.fragment.interface);
    if (prolog->runs_tests)
        prolog->taken_publication_words = (uint8_t)main->info.publication_count;

    struct qn_shader *shader = join(finder->find(finder->data, &part, error), main, epilog, error);

    if (shader) {
        struct qn_fragment_info *info = &shader->info.fragment;

        info->writes_depth = epilog->info.fragment.writes_depth;
        info->writes_stencil = epilog->info.fragment.writes_stencil;
        info->needs_earlier_fragments = epilog->info.fragment.needs_earlier_fragments;
        qn_note_code_uses(&shader->info);
    }
    return shader;
}

/* ---- Whole shaders, with no cache ---- */

struct own_parts {
    struct qn_shader *shaders[PARTS];
    unsigned count;
};

static const struct qn_shader *compile_own_part(void *data, const struct qn_part_key *key,
                                                struct qn_compile_error *error)
{
    struct own_parts *own = data;

    return own->shaders[own->count++] = qn_compile_part(key, error);
}

static struct qn_shader *free_own_parts(struct own_parts *own, struct qn_shader *linked)
{
    while (own->count)
        qn_shader_destroy(own->shaders[--own->count]);
    return linked;
}

struct qn_shader *qn_compile_vertex(const nir_shader *source,
                                    const struct qn_shader_summary *summary,
                                    const struct qn_vertex_key *key, struct qn_compile_error *error)
{
    struct qn_vertex_key main_key = *key;

    qn_keep_vertex_main_key(&main_key, summary);

    struct own_parts own = {{qn_compile_vertex_main(source, &main_key, error)}, 1};
    const struct qn_part_finder finder = {compile_own_part, &own};

    return own.shaders[0]
               ? free_own_parts(&own, qn_link_vertex(own.shaders[0], key, &finder, error))
               : NULL;
}

struct qn_shader *qn_compile_fragment(const nir_shader *source,
                                      const struct qn_shader_summary *summary,
                                      const struct qn_fragment_key *key,
                                      struct qn_compile_error *error)
{
    struct qn_fragment_key main_key = *key;

    qn_keep_fragment_main_key(&main_key, summary);

    struct own_parts own = {{qn_compile_fragment_main(source, &main_key, error)}, 1};
    const struct qn_part_finder finder = {compile_own_part, &own};

    return own.shaders[0]
               ? free_own_parts(&own, qn_link_fragment(own.shaders[0], key, &finder, error))
               : NULL;
}
