/* Turns a launch program's address into a stage that any thread can run. */
#include "sim/gpu/stage.h"

#include "hw/platform.h"
#include "sim/gpu/stream.h"

#include <inttypes.h>

#define TABLE_SLOT_B 32

enum root {
    ROOT_TEXTURES,
    ROOT_SAMPLERS,
};

static const char *const stage_names[] = {
    [QN_SHADER_VERTEX] = "vertex",
    [QN_SHADER_FRAGMENT] = "fragment",
    [QN_SHADER_END_OF_TILE] = "end-of-tile",
    [QN_SHADER_COMPUTE] = "compute",
};

static uint64_t slot_address(const struct qn_sim_launch *launch, enum root root, uint32_t index)
{
    uint64_t table;
    memcpy(&table, &launch->uniforms[2 * (size_t)root], sizeof(table));
    return table + (uint64_t)index * TABLE_SLOT_B;
}

uint64_t qn_stage_image_address(const struct qn_sim_launch *launch, uint32_t index)
{
    return slot_address(launch, ROOT_TEXTURES, index);
}

bool qn_stage_write_image(void *context, const struct qn_sim_launch *launch,
                          const struct qn_image_write *request)
{
    struct qn_worker *worker = context;
    return qn_pbe_write(worker->images, qn_stage_image_address(launch, request->image), request,
                        &worker->report);
}

bool qn_stage_bind_texture(void *context, const struct qn_sim_launch *launch,
                           const struct qn_texture_site *site, struct qn_texture_binding *binding)
{
    struct qn_worker *worker = context;
    return qn_texture_bind(worker->images, slot_address(launch, ROOT_TEXTURES, site->texture),
                           slot_address(launch, ROOT_SAMPLERS, site->sampler), site, binding,
                           &worker->report) ||
           qn_report_locate(&worker->report, "texture %u, sampler %u", site->texture,
                            site->sampler);
}

static bool check_helper_directory(struct qn_gpu *gpu)
{
    struct qn_report *report = qn_gpu_report(gpu);
    const void *bytes =
        qn_read_words(gpu->space, &gpu->entry_arena, QN_HW_USC_BASE, QN_HW_HELPER_DIRECTORY_SIZE_B,
                      "the helper directory", report);
    if (bytes && memcmp(bytes, qn_hw_helper_directory, QN_HW_HELPER_DIRECTORY_SIZE_B) != 0)
        return qn_report_fail(report, "helper-directory",
                              "the entry arena does not start with the helper directory");
    return bytes;
}

static bool check_entry(struct qn_gpu *gpu, enum qn_shader_stage stage, uint64_t entry)
{
    const unsigned header_B = QN_HW_GRAPHICS_ENTRY_HEADER_SIZE_B;
    const uint8_t *expected =
        stage == QN_SHADER_COMPUTE ? qn_hw_compute_entry_header : qn_hw_graphics_entry_header;
    const uint64_t offset = entry - QN_HW_USC_BASE;
    struct qn_report *report = qn_gpu_report(gpu);

    if (offset % QN_HW_ENTRY_ALIGN_B || offset >= QN_HW_ARENA_SIZE_B ||
        offset < QN_HW_HELPER_DIRECTORY_SIZE_B + header_B)
        return qn_report_fail(report, "entry-address",
                              "the entry %#" PRIx64 " is not a %u-byte aligned one of the arena",
                              entry, QN_HW_ENTRY_ALIGN_B);
    if (!gpu->entry_arena.host && !check_helper_directory(gpu))
        return false;

    const void *header = qn_read_words(gpu->space, &gpu->entry_arena, entry - header_B, header_B,
                                       "the entry block", report);
    if (!header)
        return false;
    if (gpu->entry_arena.writable)
        return qn_report_fail(report, "writable-code",
                              "the entry arena is mapped writable, so code may be fetched stale");
    if (memcmp(header, expected, header_B) != 0)
        return qn_report_fail(report, "entry-header",
                              "the block of the entry %#" PRIx64 " lacks its stage's header",
                              entry);
    return true;
}

static bool bind_textures(struct qn_gpu *gpu, struct qn_sim_launch *launch)
{
    const struct qn_sim_shader_info *info = launch->info;
    if (info->texture_site_count == 0)
        return true;

    struct qn_texture_binding *bindings =
        QN_ARENA_NEW(&gpu->state, struct qn_texture_binding, info->texture_site_count);
    if (!bindings)
        return qn_out_of_memory(qn_gpu_report(gpu));
    launch->textures = bindings;

    for (unsigned i = 0; i < info->texture_site_count; i++) {
        const struct qn_texture_site *site = &info->texture_sites[i];
        if (!site->indirect && !qn_stage_bind_texture(&gpu->workers[0], launch, site, &bindings[i]))
            return false;
    }
    return true;
}

static bool keep_uniforms(struct qn_gpu *gpu, struct qn_sim_launch *launch)
{
    const unsigned count = QN_MAX(launch->info->uniform_count, 1);
    uint32_t *copy = QN_ARENA_NEW(&gpu->state, uint32_t, count);
    if (!copy)
        return qn_out_of_memory(qn_gpu_report(gpu));
    launch->uniforms = memcpy(copy, launch->uniforms, count * sizeof(*copy));
    return true;
}

static bool ready(struct qn_gpu *gpu, enum qn_shader_stage stage, uint32_t offset,
                  struct qn_sim_launch *launch)
{
    struct qn_report *report = qn_gpu_report(gpu);
    if (!launch)
        return qn_out_of_memory(report);
    if (offset % QN_HW_LAUNCH_ALIGN_B)
        return qn_report_fail(report, "misaligned", "it is not aligned to %u bytes",
                              QN_HW_LAUNCH_ALIGN_B);

    return qn_shader_launch(gpu->workers[0].shader, stage, QN_HW_USC_BASE + offset, launch) &&
           check_entry(gpu, stage, launch->entry) && keep_uniforms(gpu, launch) &&
           bind_textures(gpu, launch);
}

const struct qn_sim_launch *qn_stage_launch(struct qn_gpu *gpu, enum qn_shader_stage stage,
                                            uint32_t offset)
{
    struct qn_sim_launch *launch = QN_ARENA_NEW(&gpu->state, struct qn_sim_launch, 1);
    if (ready(gpu, stage, offset, launch))
        return launch;
    qn_report_locate(qn_gpu_report(gpu), "%s launch at %#" PRIx64, stage_names[stage],
                     QN_HW_USC_BASE + offset);
    return NULL;
}
