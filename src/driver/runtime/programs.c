/* Finds a source's program for a key, linking it and putting it in GPU memory if it is new. */
#include "driver/runtime/programs.h"

#include <stdatomic.h>

#include "base/loss.h"
#include "driver/runtime/runtime.h"
#include "hw/platform.h"
#include "util/hash_table.h"

bool qn_program_keys_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct qn_program_key)) == 0;
}

void qn_program_unref(struct qn_program *program)
{
    if (--program->references > 0)
        return;
    if (program->heap)
        qn_code_free(program->heap, &program->code);
    free(program);
}

uint64_t qn_shared_memory_root(const struct qn_program *program)
{
    return program->code.info.shared_size_B ? QN_HW_SHARED_MEMORY_ROOT : 0;
}

static const struct qn_shader *find_part(void *runtime, const struct qn_part_key *part,
                                         struct qn_compile_error *error)
{
    struct qn_source *parts = ((struct qn_runtime *)runtime)->keyed_programs;
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_PART);
    memcpy(&key.part, part, sizeof(*part));

    return qn_source_compile(parts, &key, error);
}

static struct qn_shader *link_parts(struct qn_source *source, const struct qn_program_key *key,
                                    struct qn_compile_error *error)
{
    const struct qn_part_finder finder = {find_part, source->runtime};
    const bool is_vertex = key->kind == QN_PROGRAM_VERTEX;
    struct qn_program_key main_key;
    memcpy(&main_key, key, sizeof(*key));
    main_key.kind = is_vertex ? QN_PROGRAM_VERTEX_MAIN : QN_PROGRAM_FRAGMENT_MAIN;
    if (is_vertex)
        qn_keep_vertex_main_key(&main_key.vertex, &source->summary);
    else
        qn_keep_fragment_main_key(&main_key.fragment, &source->summary);

    const struct qn_shader *main = qn_source_shader(source, &main_key, error);
    if (!main)
        return NULL;
    return is_vertex ? qn_link_vertex(main, &key->vertex, &finder, error)
                     : qn_link_fragment(main, &key->fragment, &finder, error);
}

static enum qn_stage hardware_stage(gl_shader_stage stage)
{
    if (stage == MESA_SHADER_COMPUTE)
        return QN_STAGE_COMPUTE;
    return stage == MESA_SHADER_VERTEX ? QN_STAGE_VERTEX : QN_STAGE_FRAGMENT;
}

static bool upload(struct qn_program *program, struct qn_code_heap *heap,
                   const struct qn_shader *shader)
{
    const enum qn_stage stage = hardware_stage(shader->info.stage);
    const struct qn_code_info info = {
        .stage = stage,
        .body_size_B = shader->info.body_size_B,
        .preamble_size_B = shader->info.preamble_size_B,
        .data_size_B = qn_table_offset_B(&shader->info) + shader->info.table_size_B -
                       shader->info.body_size_B - shader->info.preamble_size_B,
        .publication_words = shader->info.publication_count,
        .frame_size_B = shader->info.frame_size_B,
        .shared_size_B = stage == QN_STAGE_COMPUTE ? shader->info.compute.shared_size_B : 0,
    };
    program->info = shader->info;
    if (!qn_code_upload(heap, &program->code, &info, shader->code))
        return false;
    program->heap = heap;
    qn_code_unpin(heap, &program->code); /* Each job that launches it pins it. */
    return true;
}

/* Returns false if memory ran out, so that another try may succeed. */
static bool make_code(struct qn_source *source, struct qn_program *program)
{
    const struct qn_program_key *key = &program->key;
    bool is_linked = key->kind == QN_PROGRAM_VERTEX || key->kind == QN_PROGRAM_FRAGMENT;
    struct qn_compile_error error;
    struct qn_shader *linked = is_linked ? link_parts(source, key, &error) : NULL;
    const struct qn_shader *shader = is_linked ? linked : qn_source_shader(source, key, &error);
    if (!shader) {
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot compile a shader, so its work is dropped: %s",
                       error.message);
        return true;
    }
    bool uploaded = upload(program, source->runtime->code_heap, shader);
    qn_shader_destroy(linked);
    return uploaded;
}

static struct qn_program *add_program(struct qn_source *source, const struct qn_program_key *key)
{
    struct qn_program *program = calloc(1, sizeof(*program));
    if (program) {
        program->references = 1;
        program->bindings = source->bindings;
        memcpy(&program->key, key, sizeof(*key));
        if (make_code(source, program) &&
            _mesa_hash_table_insert(source->programs, &program->key, program))
            return program;
        qn_program_unref(program);
    }
    qn_report_loss(QN_LOSS_WORK_DROPPED, "no memory is left for a shader, so its work is dropped");
    return NULL;
}

struct qn_program *qn_source_program(struct qn_source *source, const struct qn_program_key *key)
{
    assert(source->is_ready);
    struct qn_program *program = atomic_load_explicit(&source->last_program, memory_order_acquire);
    if (!program || !qn_program_keys_equal(&program->key, key)) {
        simple_mtx_lock(&source->lock);
        struct hash_entry *entry = _mesa_hash_table_search(source->programs, key);
        program = entry ? entry->data : add_program(source, key);
        atomic_store_explicit(&source->last_program, program, memory_order_release);
        simple_mtx_unlock(&source->lock);
    }
    return program && program->heap ? program : NULL;
}
