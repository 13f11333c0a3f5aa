/* The calls that go on to the GPU model: textures, image writes, the tile and sample tests. */
#include <string.h>

#include "hw/images.h"
#include "sim/alter.h"
#include "sim/shader/program.h"
#include "sim/simd/simd.h"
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

#define PART(lanes) ((qn_vi *)(lanes).u)[part]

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
bool QN_VECTORISED(qn_exec_keep_writers)(struct qn_exec *exec, uint32_t index, uint32_t *lanes)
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
static QN_ALWAYS_INLINE bool run_texture(struct qn_exec *exec, uint32_t index,
                                         const struct qn_texture_binding *binding, uint32_t lanes)
{
    uint32_t strays = binding->kernel(binding->state, exec->args, exec->results, lanes);
    if (QN_UNLIKELY(strays) && (strays &= lanes & live_lanes(exec))) {
        qn_exec_fail(exec, index, "fetch-range",
                     "lane %d fetches from outside the view, which may give another texel",
                     __builtin_ctz(strays));
        return qn_tolerate(exec->report);
    }
    return true;
}

bool QN_VECTORISED(qn_call_texture)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    return run_texture(exec, index, &exec->launch->textures[exec->program->texture_site_of[index]],
                       lanes);
}

static bool lacks_hook(struct qn_exec *exec, uint32_t index)
{
    return qn_exec_fail(exec, index, "wrong-stage", "this stage cannot run the instruction");
}

#define HOOK(name, ...)                                                                            \
    (exec->hooks->name ? exec->hooks->name(exec->hooks->context, __VA_ARGS__)                      \
                       : lacks_hook(exec, index))

static __attribute__((noinline)) bool bind_slots(struct qn_exec *exec, uint32_t index,
                                                 uint32_t texture, uint32_t sampler,
                                                 struct qn_texture_binding *binding)
{
    const struct qn_shader_program *program = exec->program;
    struct qn_texture_site site = program->info.texture_sites[program->texture_site_of[index]];
    site.texture = texture;
    site.sampler = (uint16_t)sampler;
    return HOOK(bind_texture, exec->launch, &site, binding) && binding->kernel;
}

bool QN_VECTORISED(qn_call_texture_indirect)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const union qn_lanes *textures = &exec->args[QN_MAX_CALL_ARGS - 2], *samplers = textures + 1;
    if (!lanes)
        return true;

    const uint32_t texture = textures->u[__builtin_ctz(lanes)];
    const uint32_t sampler = samplers->u[__builtin_ctz(lanes)];
    uint32_t others = 0;
    QN_FOR_EACH_PART(part)
        others |= qn_nonzero_lanes((PART(*textures) ^ (int32_t)texture) |
                                   (PART(*samplers) ^ (int32_t)sampler))
                  << part * QN_VECTOR_LANES;
    if (lanes & others)
        return qn_exec_fail(exec, index, "divergent-slot",
                            "the active lanes name different textures or samplers, which is not "
                            "known to work");
    if (texture >= QN_HW_TEXTURE_SLOTS || sampler >= QN_HW_SAMPLER_SLOTS)
        return qn_exec_fail(exec, index, "table-range",
                            "texture %u or sampler %u is beyond any table", texture, sampler);

    const uint64_t key =
        ((uint64_t)index * QN_HW_SAMPLER_SLOTS + sampler) * QN_HW_TEXTURE_SLOTS + texture;
    struct qn_recent_binding *recent =
        &exec->recent_bindings[(key + (exec->launch->number << 48)) * QN_GOLDEN_RATIO_64 >>
                               (64 - QN_RECENT_BINDING_BITS)];
    if (QN_UNLIKELY(recent->launch_number != exec->launch->number ||
                    recent->site_and_slots != key)) {
        struct qn_texture_binding binding = {0};
        if (!bind_slots(exec, index, texture, sampler, &binding))
            return false;
        *recent = (struct qn_recent_binding){exec->launch->number, key, binding};
    }
    return run_texture(exec, index, &recent->binding, lanes);
}

bool QN_VECTORISED(qn_call_write_image)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    const union qn_lanes *args = exec->args;
    if (instr->imgw_dim != QN_IMGW_2D || instr->layered || !instr->wide)
        return qn_exec_fail(exec, index, "reserved-value",
                            "only the unlayered 2D form with 32-bit data is known");
    if (!QN_VECTORISED(qn_exec_keep_writers)(exec, index, &lanes))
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

bool QN_VECTORISED(qn_call_export_tile)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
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

bool QN_VECTORISED(qn_call_read_tile)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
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

/* Each coordinate is a multiple of 1/256 below 1, which is 0 or a normal FP16 number. */
static int32_t position_half(float place_px)
{
    return place_px ? (int32_t)(qn_float_bits(place_px) - QN_F16_REBIAS) >> QN_F16_DROPPED_BITS : 0;
}

static qn_vi pack_position(float x_px, float y_px)
{
    return qn_splat(position_half(x_px) | position_half(y_px) << 16);
}

/* The centroid is the centre of a pixel that is wholly covered or not at all, and otherwise its
 * first covered sample. */
bool QN_VECTORISED(qn_call_position)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_shader_tile *tile = exec->bases[QN_BASE_TILE];
    unsigned samples = exec->launch->tile_samples;
    const bool at_sample = qn_exec_instr(exec, index)->at_sample;
    const int32_t all = (int32_t)qn_first_lanes(samples);
    uint32_t beyond = 0;

    QN_FOR_EACH_PART(part) {
        const qn_vi source = PART(exec->args[0]), covered = source & all;
        qn_vi position = pack_position(0.5f, 0.5f);
        for (int s = (int)samples - 1; s >= 0; s--) {
            qn_vi takes = source == s;
            if (!at_sample)
                takes = ((covered & 1 << s) != 0) & (covered != all);
            position = qn_select(takes, pack_position(tile->sample_x_px[s], tile->sample_y_px[s]),
                                 position);
        }
        PART(exec->results[0]) = position;
        beyond |= qn_negative_lanes((qn_vu)source >= samples) << part * QN_VECTOR_LANES;
    }
    return !at_sample || !(beyond & lanes) ||
           qn_exec_fail(exec, index, "sample-range", "there is no sample %u",
                        exec->args[0].u[__builtin_ctz(beyond & lanes)]);
}

static QN_ALWAYS_INLINE uint32_t lanes_with_bit(const union qn_lanes *words, unsigned bit)
{
    uint32_t lanes = 0;
    QN_FOR_EACH_PART(part)
        lanes |= qn_negative_lanes(qn_shift_left(PART(*words), 31 - (int)bit))
                 << part * QN_VECTOR_LANES;
    return lanes;
}

bool QN_VECTORISED(qn_call_test_samples)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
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
