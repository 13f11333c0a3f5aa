/* The calls that go on to the GPU model: textures, image writes, the tile and sample tests. */
#include <string.h>

#include "hw/images.h"
#include "sim/alter.h"
#include "sim/shader/program.h"
#include "sim/tolerance.h"

#define TILE_EDGE_PX 32

/* The fields of a coverage control word. */
#define CONTROL_LIVE_SHIFT 0
#define CONTROL_TARGET_SHIFT 8

/* The arguments of an image write. */
enum {
    IMAGE_X,
    IMAGE_Y,
    IMAGE_R,
    IMAGE_G,
    IMAGE_B = 6,
    IMAGE_A,
    IMAGE_INDEX
};

#define EXPORT_WORDS 4

/* ---- Lanes that stand for no fragment ---- */

/* All but helpers, and lanes whose samples have all been killed or have failed the tests. */
static uint32_t live_lanes(const struct qn_exec *exec)
{
    if (exec->program->use.kind != QN_ISA_PROGRAM_FRAGMENT)
        return QN_ALL_LANES;
    const struct qn_fragment_group *group = exec->bases[QN_BASE_GROUP];
    uint32_t alive = 0;
    for (unsigned s = 0; s < exec->launch->tile_samples; s++)
        alive |= group->writable[s] & ~(exec->program->needs.tests_samples ? exec->killed[s] : 0);
    return alive;
}

/* Silicon drops the writes of helpers, and of killed lanes once the tests are released. Before
 * that, killed lanes went on storing. */
bool qn_exec_keep_writers(struct qn_exec *exec, uint32_t index, uint32_t *lanes)
{
    const uint32_t dead = *lanes & ~live_lanes(exec);
    if (!dead)
        return true;
    if (exec->program->needs.tests_samples && dead & exec->dying) {
        qn_exec_fail(exec, index, "killed-lane-write",
                     "lane %d has been killed, but would still write memory",
                     __builtin_ctz(dead & exec->dying));
        if (!qn_tolerate(exec->report))
            return false;
    }
    if (!qn_altered(QN_ALTER_DEAD_LANE_WRITES))
        *lanes &= ~dead;
    return true;
}

static void note_dying_lanes(struct qn_exec *exec, const struct qn_fragment_group *group)
{
    const uint32_t first_of_quads = 0x11111111, whole_quad = 0xf;
    uint32_t killed = 0, spared = 0;
    for (unsigned s = 0; s < exec->launch->tile_samples; s++) {
        killed |= exec->killed[s];
        spared |= group->covered[s] & ~exec->killed[s];
    }
    exec->dying = killed & ~spared;

    const uint32_t pairs = exec->dying | exec->dying >> 2;
    exec->beside_dying = ((pairs | pairs >> 1) & first_of_quads) * whole_quad & spared;
}

/* ---- Textures and images ---- */

/* The lanes that stand for no fragment fetch beyond the edge in any program, and nothing shows. */
static bool run_texture(struct qn_exec *exec, uint32_t index,
                        const struct qn_texture_binding *binding, uint32_t lanes)
{
    uint32_t strays = binding->kernel(binding->state, exec->args, exec->results, lanes);
    if (strays && (strays &= lanes & live_lanes(exec))) {
        qn_exec_fail(exec, index, "fetch-range",
                     "lane %d fetches from outside the view, which may give another texel",
                     __builtin_ctz(strays));
        return qn_tolerate(exec->report);
    }
    return true;
}

bool qn_call_texture(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    return run_texture(exec, index, &exec->launch->textures[exec->program->texture_site_of[index]],
                       lanes);
}

static uint32_t lanes_equal_to(const union qn_lanes *values, uint32_t value)
{
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < QN_LANES; lane++)
        lanes |= (uint32_t)(values->u[lane] == value) << lane;
    return lanes;
}

static bool lacks_hook(struct qn_exec *exec, uint32_t index)
{
    return qn_exec_fail(exec, index, "wrong-stage", "this stage cannot run the instruction");
}

#define HOOK(name, ...)                                                                            \
    (exec->hooks->name ? exec->hooks->name(exec->hooks->context, __VA_ARGS__)                      \
                       : lacks_hook(exec, index))

bool qn_call_texture_indirect(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_shader_program *program = exec->program;
    const union qn_lanes *textures = &exec->args[QN_MAX_CALL_ARGS - 2], *samplers = textures + 1;
    struct qn_texture_site site = program->info.texture_sites[program->texture_site_of[index]];
    if (!lanes)
        return true;

    const uint32_t texture = textures->u[__builtin_ctz(lanes)];
    const uint32_t sampler = samplers->u[__builtin_ctz(lanes)];
    if (lanes & ~(lanes_equal_to(textures, texture) & lanes_equal_to(samplers, sampler)))
        return qn_exec_fail(exec, index, "divergent-slot",
                            "the active lanes name different textures or samplers, which is not "
                            "known to work");
    if (texture >= QN_HW_TEXTURE_SLOTS || sampler >= QN_HW_SAMPLER_SLOTS)
        return qn_exec_fail(exec, index, "table-range",
                            "texture %u or sampler %u is beyond any table", texture, sampler);
    site.texture = texture;
    site.sampler = (uint16_t)sampler;

    struct qn_texture_binding binding = {0};
    if (!HOOK(bind_texture, exec->launch, &site, &binding) || !binding.kernel)
        return false;
    return run_texture(exec, index, &binding, lanes);
}

bool qn_call_write_image(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    const union qn_lanes *args = exec->args;
    if (instr->imgw_dim != QN_IMGW_2D || instr->layered || !instr->wide)
        return qn_exec_fail(exec, index, "reserved-value",
                            "only the unlayered 2D form with 32-bit data is known");
    if (!qn_exec_keep_writers(exec, index, &lanes))
        return false;

    QN_FOR_EACH_LANE(lane, lanes)
    {
        struct qn_image_write request = {
            .image = args[IMAGE_INDEX].u[lane],
            .is_float = instr->is_float,
            .x_px = args[IMAGE_X].u[lane],
            .y_px = args[IMAGE_Y].u[lane],
            .colour = {args[IMAGE_R].u[lane], args[IMAGE_G].u[lane], args[IMAGE_B].u[lane],
                       args[IMAGE_A].u[lane]},
        };
        if (instr->packed_xy) {
            request.y_px = request.x_px >> 16;
            request.x_px &= UINT16_MAX;
            for (unsigned c = 0; c < 3; c++)
                request.colour[c] = args[IMAGE_Y + c].u[lane];
        }
        if (!HOOK(write_image, exec->launch, &request))
            return false;
    }
    return true;
}

/* ---- The tile ---- */

bool qn_call_export_tile(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    struct qn_tile_export request = {
        .image = instr->src[1].value, .mode = instr->blkst_mode, .format = instr->blkst_format};
    for (int i = 0; i < EXPORT_WORDS - (instr->blkst_mode == QN_BLKST_2D); i++)
        request.words[i] = exec->args[i].u[__builtin_ctz(lanes)];
    return HOOK(export_tile, exec->launch, &request);
}

static unsigned morton_index(unsigned x, unsigned y)
{
    unsigned index = 0;
    for (unsigned bit = 0; 1u << bit < TILE_EDGE_PX; bit++)
        index |= ((x >> bit & 1) | (y >> bit & 1) << 1) << 2 * bit;
    return index;
}

bool qn_call_read_tile(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_tile_plane *planes = exec->bases[QN_BASE_PLANES];
    unsigned samples = exec->launch->tile_samples;
    unsigned height_px = samples == QN_MAX_SAMPLES ? TILE_EDGE_PX / 2 : TILE_EDGE_PX;
    planes += (size_t)qn_exec_instr(exec, index)->tile_word * samples;
    const size_t words = qn_tile_words_moved(qn_exec_instr(exec, index));
    memset(exec->results, 0, words * sizeof(exec->results[0]));

    QN_FOR_EACH_LANE(lane, lanes)
    {
        unsigned x = exec->args[1].u[lane] & UINT16_MAX, y = exec->args[1].u[lane] >> 16;
        if (x >= TILE_EDGE_PX || y >= height_px)
            return qn_exec_fail(exec, index, "tile-range", "pixel %u, %u is outside the tile", x,
                                y);
        unsigned pixel = morton_index(x, y);
        QN_FOR_EACH_LANE(sample, exec->args[0].u[lane] & qn_first_lanes(samples))
        {
            for (size_t i = 0; i < words; i++)
                exec->results[i].u[lane] = planes[i * samples + sample]
                                               .quads[pixel / QN_QUAD_LANES][pixel % QN_QUAD_LANES];
        }
    }
    return true;
}

/* ---- Samples ---- */

static uint32_t pack_position(float x_px, float y_px)
{
    return qn_float_bits_to_half(qn_float_bits(x_px)) | qn_float_bits_to_half(qn_float_bits(y_px))
                                                            << 16;
}

/* The centroid is the centre of a pixel that is wholly covered or not at all, and otherwise its
 * first covered sample. */
bool qn_call_position(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_shader_tile *tile = exec->bases[QN_BASE_TILE];
    unsigned samples = exec->launch->tile_samples;
    uint32_t positions[QN_MAX_SAMPLES + 1], all = qn_first_lanes(samples);
    for (unsigned i = 0; i <= samples; i++)
        positions[i] = i < samples ? pack_position(tile->sample_x_px[i], tile->sample_y_px[i])
                                   : pack_position(0.5f, 0.5f);

    bool at_sample = qn_exec_instr(exec, index)->at_sample;
    for (unsigned lane = 0; lane < QN_LANES; lane++) {
        uint32_t source = exec->args[0].u[lane], covered = source & all;
        if (at_sample && source >= samples && lanes >> lane & 1)
            return qn_exec_fail(exec, index, "sample-range", "there is no sample %u", source);
        if (!at_sample)
            source = covered && covered != all ? (uint32_t)__builtin_ctz(covered) : samples;
        exec->results[0].u[lane] = positions[QN_MIN(source, samples)];
    }
    return true;
}

/* Gathers eight lanes at a time with one multiplication. */
static uint32_t lanes_with_bit(const union qn_lanes *words, unsigned bit)
{
    uint8_t flags[QN_LANES];
    for (unsigned lane = 0; lane < QN_LANES; lane++)
        flags[lane] = words->u[lane] >> bit & 1;

    const uint64_t every_seventh_bit = (UINT64_MAX >> 8) / 127 << 7;
    uint32_t lanes = 0;
    for (unsigned first = 0; first < QN_LANES; first += 8) {
        uint64_t eight;
        memcpy(&eight, &flags[first], sizeof(eight));
        lanes |= (uint32_t)(eight * every_seventh_bit >> 56) << first;
    }
    return lanes;
}

bool qn_call_test_samples(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    struct qn_fragment_group *group = exec->bases[QN_BASE_GROUP];
    const union qn_lanes *control = &exec->args[0];
    struct qn_sample_test test = {0};
    if (instr->op == QN_OP_ZS) {
        test.depth = instr->zs_mode != QN_ZS_STENCIL ? &exec->args[1] : NULL;
        test.stencil = instr->zs_mode != QN_ZS_DEPTH ? control : NULL;
    }

    uint32_t tested = 0;
    for (unsigned s = 0; s < exec->launch->tile_samples; s++) {
        uint32_t target =
            lanes & group->covered[s] & lanes_with_bit(control, CONTROL_TARGET_SHIFT + s);
        uint32_t live = target & lanes_with_bit(control, CONTROL_LIVE_SHIFT + s);
        if (target & ~exec->untested[s] & (live | ~exec->killed[s]))
            return qn_exec_fail(exec, index, "sample-tested-twice",
                                "sample %u has been tested or killed already", s);
        exec->untested[s] &= ~target;
        exec->killed[s] |= target & ~live;
        test.samples[s] = live;
        tested |= live;
    }
    note_dying_lanes(exec, group);
    return !tested || HOOK(test_samples, group, &test);
}
