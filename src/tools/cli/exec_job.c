/* Puts the programs, buffers and images of a case into GPU memory, and reads them back. */
#include "tools/cli/exec_job.h"

#include <stdlib.h>

/* Fills the rest of a buffer's last page, where a store would not fault. */
#define PADDING_WORD 0xa5c3e197u

void qn_case_job_init(struct qn_case_job *job, const struct qn_case_runner *runner)
{
    *job = (struct qn_case_job){.runner = runner};
    qn_command_pools_init(&job->pools, runner->device);
}

void qn_case_job_finish(struct qn_case_job *job)
{
    for (unsigned i = 0; i < job->upload_count; i++)
        qn_bo_unref(job->uploads[i].bo);
    for (unsigned i = 0; i < job->code_count; i++)
        qn_code_free(job->runner->heap, &job->codes[i]);
    qn_command_pools_release(&job->pools);
}

/* ---- Memory ---- */

static struct qn_bo *add_upload(struct qn_case_job *job, struct qn_case_upload upload,
                                size_t size_B)
{
    assert(job->upload_count < QN_ARRAY_SIZE(job->uploads));
    upload.bo = qn_bo_create(job->runner->device, QN_MAX(size_B, 1), QN_WINDOW_GENERAL, 0);
    if (upload.bo)
        job->uploads[job->upload_count++] = upload;
    return upload.bo;
}

static uint64_t upload_buffer(struct qn_case_job *job, struct qn_case_words *buffer, uint32_t slot)
{
    const size_t size_B = buffer->count * sizeof(uint32_t);
    struct qn_bo *bo =
        add_upload(job, (struct qn_case_upload){.buffer = buffer, .slot = slot}, size_B);
    if (!bo)
        return 0;
    uint32_t *words = memcpy(bo->map, buffer->words, size_B);
    for (size_t i = buffer->count; i < bo->size_B / sizeof(*words); i++)
        words[i] = PADDING_WORD;
    return bo->address;
}

static void copy_image(struct qn_case_image *image, void *memory, bool to_gpu)
{
    uint8_t *rows = (uint8_t *)image->data.words;
    for (uint32_t level = 0, layers; level < image->levels; level++) {
        struct qn_image_region region = qn_case_level(image, level, &layers);
        const size_t row_B = (size_t)region.width_px * image->layout.element_B;
        for (; region.layer < layers; region.layer++, rows += row_B * region.height_px) {
            if (to_gpu)
                qn_image_write(&image->layout, memory, &region, rows, row_B);
            else
                qn_image_read(&image->layout, memory, &region, rows, row_B);
        }
    }
}

struct qn_image_view qn_case_job_image(struct qn_case_job *job, struct qn_case_image *image)
{
    struct qn_bo *bo =
        add_upload(job, (struct qn_case_upload){.image = image}, image->layout.size_B);
    if (bo)
        copy_image(image, bo->map, true);
    return (struct qn_image_view){.layout = &image->layout,
                                  .address = bo ? bo->address : 0,
                                  .format = image->format,
                                  .dimension = image->dimension,
                                  .last_level = image->levels - 1,
                                  .layer_count = image->layout.shape.layers};
}

uint64_t qn_case_job_table(struct qn_case_job *job, const struct qn_descriptor *table, size_t count)
{
    const struct qn_span span = qn_pool_upload(&job->pools.general, table, count * sizeof(*table),
                                               QN_HW_DESCRIPTOR_TABLE_ALIGN_B);
    return span.cpu ? span.gpu : 0;
}

bool qn_case_job_overran(const struct qn_case_job *job, struct qn_run_error *error)
{
    for (const struct qn_case_upload *each = job->uploads; each < job->uploads + job->upload_count;
         each++) {
        const uint32_t *words = each->bo->map;
        const size_t end = each->bo->size_B / sizeof(*words);
        for (size_t i = each->buffer ? each->buffer->count : end; i < end; i++) {
            if (words[i] == PADDING_WORD)
                continue;
            snprintf(error->text, sizeof(error->text),
                     "overrun: a store went to word %zu of slot %u, which has %u", i, each->slot,
                     each->buffer->count);
            return true;
        }
    }
    return false;
}

void qn_case_job_read_back(const struct qn_case_job *job)
{
    for (const struct qn_case_upload *each = job->uploads; each < job->uploads + job->upload_count;
         each++) {
        if (each->buffer)
            memcpy(each->buffer->words, each->bo->map, each->buffer->count * sizeof(uint32_t));
        else
            copy_image(each->image, each->bo->map, false);
    }
}

/* ---- Programs ---- */

void qn_case_set_address(struct qn_case_program *program, uint32_t slot, uint64_t address)
{
    for (uint32_t i = 0; i < 2; i++) {
        program->uniforms[2 * slot + i] = (uint32_t)(address >> 32 * i);
        program->has_uniform[2 * slot + i] = true;
    }
}

static bool upload_textures(struct qn_case_job *job, struct qn_case_program *program)
{
    struct qn_descriptor table[QN_HW_MAX_TEXTURES] = {0};
    for (uint32_t i = 0; i < program->texture_count; i++) {
        const struct qn_image_view view = qn_case_job_image(job, &program->textures[i]);
        if (!view.address)
            return false;
        table[i] = program->textures[i].written ? qn_export_descriptor(&view)
                                                : qn_texture_descriptor(&view);
    }
    const uint64_t textures = qn_case_job_table(job, table, QN_ARRAY_SIZE(table));
    const uint64_t samplers =
        qn_case_job_table(job, program->samplers, QN_ARRAY_SIZE(program->samplers));
    qn_case_set_address(program, QN_CASE_TEXTURE_SLOT, textures);
    qn_case_set_address(program, QN_CASE_SAMPLER_SLOT, samplers);
    return textures && samplers;
}

static bool upload_buffers(struct qn_case_job *job, struct qn_case_program *program)
{
    for (uint32_t slot = 0; slot < QN_CASE_SLOTS; slot++) {
        if (!program->buffers[slot].words)
            continue;
        const uint64_t address = upload_buffer(job, &program->buffers[slot], slot);
        if (!address)
            return false;
        qn_case_set_address(program, slot, address);
    }
    return true;
}

static uint32_t most_roots(const struct qn_case_program *program)
{
    return program->kind == QN_ISA_PROGRAM_COMPUTE ? QN_HW_MAX_ROOTS : QN_HW_GRAPHICS_ROOTS;
}

/* Uniforms that lie among the roots travel as roots. Returns how many there are. */
static uint32_t gather_roots(const struct qn_case_program *program, uint64_t roots[QN_HW_MAX_ROOTS])
{
    uint32_t count = program->kind == QN_ISA_PROGRAM_COMPUTE ? 1 : QN_HW_GRAPHICS_ROOTS;
    for (size_t i = 0; i < most_roots(program); i++) {
        roots[i] = program->uniforms[2 * i] | (uint64_t)program->uniforms[2 * i + 1] << 32;
        if (program->has_uniform[2 * i] || program->has_uniform[2 * i + 1])
            count = QN_MAX(count, (uint32_t)i + 1);
    }
    return count;
}

/* The other uniforms are set by code that comes before the case's own preamble. */
static void write_preamble(FILE *out, const struct qn_case_program *program)
{
    uint8_t bytes[QN_MAX_INSTR_B];
    bool sets_uniforms = false;

    for (unsigned word = 2 * most_roots(program); word < QN_HW_ARGUMENT_WORDS; word++) {
        if (!program->has_uniform[word])
            continue;
        const struct qn_instr copy = {.op = QN_OP_BITOP,
                                      .dst = qn_uniform(word),
                                      .src = {qn_gpr(0), qn_gpr(0)},
                                      .truth_table = QN_TT_A | QN_TT_B};
        qn_hw_launch_literal_pack(bytes,
                                  &(struct qn_hw_launch_literal){0, program->uniforms[word]});
        fwrite(bytes, 1, QN_HW_LAUNCH_LITERAL_SIZE_B, out);
        fwrite(bytes, 1, qn_encode(&copy, 0, bytes), out);
        sets_uniforms = true;
    }
    if (program->preamble.size_B) {
        fwrite(program->preamble.bytes, 1, program->preamble.size_B, out);
    } else if (sets_uniforms) {
        qn_hw_launch_stop_pack(bytes);
        fwrite(bytes, 1, QN_HW_LAUNCH_STOP_SIZE_B, out);
    }
}

static const struct qn_code *upload_code(struct qn_case_job *job,
                                         const struct qn_case_program *program)
{
    char *bytes = NULL;
    size_t size_B = 0;
    FILE *out = open_memstream(&bytes, &size_B);
    if (!out)
        return NULL;
    fwrite(program->body.bytes, 1, program->body.size_B, out);
    write_preamble(out, program);

    assert(job->code_count < QN_ARRAY_SIZE(job->codes));
    bool uploaded = false, written = !ferror(out);
    if (fclose(out) == 0 && written) {
        const struct qn_code_info info = {
            .stage = program->kind == QN_ISA_PROGRAM_COMPUTE  ? QN_STAGE_COMPUTE
                     : program->kind == QN_ISA_PROGRAM_VERTEX ? QN_STAGE_VERTEX
                                                              : QN_STAGE_FRAGMENT,
            .body_size_B = (uint32_t)program->body.size_B,
            .preamble_size_B = (uint32_t)(size_B - program->body.size_B),
            .publication_words = program->publication_words,
            .frame_size_B = program->frame_B,
            .shared_size_B = program->shared_B,
        };
        uploaded = qn_code_upload(job->runner->heap, &job->codes[job->code_count], &info, bytes);
    }
    free(bytes);
    return uploaded ? &job->codes[job->code_count++] : NULL;
}

uint32_t qn_case_job_launch(struct qn_case_job *job, struct qn_case_program *program)
{
    uint64_t roots[QN_HW_MAX_ROOTS];
    struct qn_launch launch = {.roots = roots, .tile = job->tile};
    if (!upload_buffers(job, program) || (program->texture_count && !upload_textures(job, program)))
        return 0;
    launch.code = upload_code(job, program);
    launch.root_count = gather_roots(program, roots);
    return launch.code ? qn_launch_emit(&job->pools, &launch) : 0;
}
