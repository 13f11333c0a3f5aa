/* Writes launch programs, in the one arrangement that has run on silicon. */
#include "driver/commands/launch.h"

#include "driver/commands/emit.h"

uint32_t qn_tile_sample_size_B(struct qn_tile_size tile)
{
    /* A multisampled render with no tile memory at all may never finish. */
    uint32_t least_B = tile.samples > 1 ? 1 : 0;
    return (uint32_t)align64(MAX2(tile.sample_size_B, least_B), QN_HW_SAMPLE_SIZE_ALIGN_B);
}

static ALWAYS_INLINE uint8_t *load_roots(uint8_t *out, uint64_t table, unsigned count)
{
    QN_EMIT(out, launch_literal, LAUNCH_LITERAL, .target = QN_HW_LAUNCH_TABLE_REGISTER,
            .value = (uint32_t)table);
    QN_EMIT(out, launch_literal, LAUNCH_LITERAL, .target = QN_HW_LAUNCH_TABLE_REGISTER + 1,
            .value = (uint32_t)(table >> 32));
#pragma GCC unroll 4
    for (unsigned pair = DIV_ROUND_UP(count, 2); pair > 0; pair--) {
        unsigned root = 2 * (pair - 1);
        QN_EMIT(out, launch_load, LAUNCH_LOAD, .target = QN_HW_LAUNCH_ROOT_REGISTER + 2 * root,
                .table = QN_HW_LAUNCH_TABLE_REGISTER, .first_root = root,
                .size = root + 1 < count ? QN_HW_LAUNCH_LOAD_SIZE_TWO : QN_HW_LAUNCH_LOAD_SIZE_ONE);
    }
    return out;
}

static uint8_t *set_roots(uint8_t *out, const uint64_t *roots, unsigned count)
{
    for (unsigned word = 0; word < 2 * count; word++) {
        QN_EMIT(out, launch_literal, LAUNCH_LITERAL, .target = QN_HW_LAUNCH_ROOT_REGISTER + word,
                .value = (uint32_t)(roots[word / 2] >> 32 * (word % 2)));
    }
    return out;
}

static uint8_t *allocate_tile(uint8_t *out, struct qn_tile_size tile)
{
    uint32_t size_B = qn_tile_sample_size_B(tile);
    if (tile.samples == 4)
        return QN_EMIT(out, launch_alloc_4x, LAUNCH_ALLOC_4X, .sample_size_B = size_B);
    if (tile.samples == 2)
        return QN_EMIT(out, launch_alloc_2x, LAUNCH_ALLOC_2X, .sample_size_B = size_B);
    return QN_EMIT(out, launch_alloc_1x, LAUNCH_ALLOC_1X, .sample_size_B = size_B);
}

static uint8_t *allocate(uint8_t *out, const struct qn_launch *launch)
{
    const struct qn_code_info *info = &launch->code->info;
    if (info->stage == QN_STAGE_FRAGMENT)
        return allocate_tile(out, launch->tile);
    if (!info->shared_size_B)
        return QN_EMIT_FIXED(out, launch_alloc_none, LAUNCH_ALLOC_NONE);

    assert(info->shared_size_B <= QN_HW_MAX_SHARED_B);
    uint32_t size_B = QN_HW_MIN_SHARED_B;
    while (size_B < info->shared_size_B)
        size_B *= 2;
    return QN_EMIT(out, launch_alloc_shared, LAUNCH_ALLOC_SHARED, .shared_B = size_B);
}

static uint8_t *name_shader(uint8_t *out, const struct qn_code *code)
{
    uint32_t frame_B = (uint32_t)align64(code->info.frame_size_B, QN_HW_SCRATCH_ALIGN_B);
    QN_EMIT(out, launch_target, LAUNCH_TARGET, .entry_offset = code->entry_offset);
    QN_EMIT(out, launch_frame, LAUNCH_FRAME,
            .publication_words = (uint32_t)align64(code->info.publication_words, 2),
            .frame_B = frame_B, .scratch_B = frame_B);
    return out;
}

static ALWAYS_INLINE uint8_t *pass_arguments(uint8_t *out, unsigned root_count, bool wait)
{
#pragma GCC unroll 12
    for (unsigned word = 0; word < 2 * root_count; word++) {
        QN_EMIT(out, launch_argument, LAUNCH_ARGUMENT, .target = word,
                .source = QN_HW_LAUNCH_ROOT_REGISTER + word, .wait = wait && word == 0);
    }
    return out;
}

/* Inlined so that for graphics, which pays for it on each draw, most of it becomes constants. */
static ALWAYS_INLINE void pack(uint8_t *start, size_t size_B, const struct qn_launch *launch,
                               unsigned root_count, uint32_t offset, uint64_t roots_address)
{
    const struct qn_code *code = launch->code;
    bool loads = root_count <= QN_HW_MAX_LOADED_ROOTS;

    memset(start, 0, size_B);
    uint8_t *out = loads ? load_roots(start, roots_address, root_count)
                         : set_roots(start, launch->roots, root_count);
    out = allocate(out, launch);
    out = name_shader(out, code);
    out = pass_arguments(out, root_count, loads);
    if (code->info.preamble_size_B)
        out = qn_emit_branch(out, offset + (uint32_t)(out - start), code->preamble_offset);
    qn_hw_launch_stop_pack(out);
}

static uint32_t program_size_B(const struct qn_launch *launch)
{
    return launch->code->info.stage == QN_STAGE_COMPUTE ? QN_HW_COMPUTE_LAUNCH_SIZE_B
                                                        : QN_HW_GRAPHICS_LAUNCH_SIZE_B;
}

void qn_launch_pack(void *out, const struct qn_launch *launch, uint32_t offset,
                    uint64_t roots_address)
{
    if (launch->code->info.stage == QN_STAGE_COMPUTE) {
        assert(launch->root_count >= 1 && launch->root_count <= QN_HW_MAX_ROOTS);
        pack(out, QN_HW_COMPUTE_LAUNCH_SIZE_B, launch, launch->root_count, offset, roots_address);
    } else {
        assert(launch->root_count == QN_HW_GRAPHICS_ROOTS);
        pack(out, QN_HW_GRAPHICS_LAUNCH_SIZE_B, launch, QN_HW_GRAPHICS_ROOTS, offset,
             roots_address);
    }
}

uint32_t qn_launch_emit(struct qn_command_pools *pools, const struct qn_launch *launch)
{
    uint32_t program_B = program_size_B(launch);
    size_t roots_B = launch->root_count * sizeof(launch->roots[0]);
    struct qn_span span = qn_pool_alloc(&pools->usc, program_B + roots_B, QN_HW_LAUNCH_ALIGN_B);
    if (!span.cpu)
        return 0;

    uint32_t offset = qn_usc_offset(span.gpu);
    qn_launch_pack(span.cpu, launch, offset, span.gpu + program_B);
    memcpy((uint8_t *)span.cpu + program_B, launch->roots, roots_B);
    return offset;
}
