/* Makes a compute shader a case for `quince exec`, in which every buffer has a slot of its own. */
#include "driver/compiler/bindings.h"
#include "hw/platform.h"
#include "tools/compile/tool.h"

#define LARGEST_DEFAULT_BUFFER_B (16 << 20)

struct slot {
    const char *name; /* NULL if the slot is not in use. */
    const struct qn_glsl_block *block;
    struct util_dynarray words;
};

struct exec_case {
    const struct qn_compiled_file *file;
    struct slot slots[QN_HW_MAX_ROOTS];
};

struct needs {
    bool tables, sizes, counts;
};

static bool note_need(UNUSED nir_builder *b, nir_instr *instr, void *data)
{
    struct needs *needs = data;

    needs->tables |= instr->type == nir_instr_type_tex;
    if (instr->type == nir_instr_type_intrinsic) {
        nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
        const nir_src *block = qn_accessed_buffer(intr);

        needs->tables |= block && !nir_src_is_const(*block);
        needs->sizes |= intr->intrinsic == nir_intrinsic_get_ssbo_size;
        needs->counts |= intr->intrinsic == nir_intrinsic_load_num_workgroups;
    }
    return false;
}

static uint8_t take_slot(uint64_t *taken, bool is_needed)
{
    unsigned slot = __builtin_ctzll(~*taken);

    if (!is_needed)
        return QN_NO_ROOT;
    *taken |= BITFIELD64_BIT(slot);
    return slot;
}

static struct qn_buffer_location locate_buffer(nir_builder *b, const nir_intrinsic_instr *access,
                                               nir_src index, void *data)
{
    const struct qn_case_roots *roots = data;
    const uint8_t *slots = access->intrinsic == nir_intrinsic_load_ubo ? roots->uniform_buffers
                                                                       : roots->storage_buffers;

    if (access->intrinsic == nir_intrinsic_get_ssbo_size) {
        return (struct qn_buffer_location){
            .size_B =
                qn_load_table_words(b, qn_load_root(b, roots->storage_sizes), index.ssa, 2, 1)};
    }
    return (struct qn_buffer_location){.address = qn_load_root(b, slots[nir_src_as_uint(index)])};
}

bool qn_case_lower_bindings(struct qn_case_roots *roots, const struct qn_glsl_shader *glsl)
{
    const struct qn_glsl_block *storage = glsl->storage_blocks;
    struct needs needs = {.tables = glsl->nir->info.num_images};
    uint64_t taken = 0;

    /* A storage block's slot is its binding; all else takes the lowest slots left. */
    nir_shader_instructions_pass(glsl->nir, note_need, nir_metadata_all, &needs);
    for (unsigned i = 0; i < QN_MAX_STORAGE_BUFFERS; i++) {
        if (storage[i].size_B && !storage[i].holds_counters)
            taken |= BITFIELD64_BIT(storage[i].binding);
    }
    for (unsigned i = 0; i < QN_MAX_STORAGE_BUFFERS; i++) {
        roots->storage_buffers[i] = storage[i].size_B && !storage[i].holds_counters
                                        ? storage[i].binding
                                        : take_slot(&taken, storage[i].size_B);
    }
    for (unsigned i = 0; i < QN_MAX_UNIFORM_BUFFERS; i++)
        roots->uniform_buffers[i] = take_slot(&taken, glsl->uniform_blocks[i].size_B);
    roots->storage_sizes = take_slot(&taken, needs.sizes);
    roots->layout.stage_values = take_slot(&taken, needs.counts);
    roots->layout.shared_memory = take_slot(&taken, glsl->nir->info.shared_size);
    if (needs.tables || util_last_bit64(taken) > QN_HW_MAX_ROOTS)
        return false;
    roots->layout.count = MAX2(util_last_bit64(taken), 1);
    qn_nir_lower_buffers(glsl->nir, locate_buffer, roots);
    return true;
}

static struct slot *use_slot(struct exec_case *exec, uint8_t root, const char *name,
                             const struct qn_glsl_block *block)
{
    if (root == QN_NO_ROOT)
        return NULL;

    struct slot *slot = &exec->slots[root];

    /* Of blocks that share a binding, the largest decides the size. */
    if (!slot->block || block->size_B > slot->block->size_B) {
        slot->name = name;
        slot->block = block;
    }
    return slot;
}

static void pad_with_zeros(struct slot *slot, uint64_t size_B)
{
    while (slot->words.size < size_B)
        util_dynarray_append(&slot->words, uint32_t, 0);
}

static struct slot *slot_named(struct exec_case *exec, const char *name)
{
    const struct qn_glsl_shader *glsl = exec->file->glsl;
    const struct qn_case_roots *roots = &exec->file->roots;
    char *end;
    unsigned long binding = strtoul(name, &end, 10);

    for (unsigned i = 0; i < QN_MAX_STORAGE_BUFFERS; i++) {
        const struct qn_glsl_block *block = &glsl->storage_blocks[i];
        bool by_binding =
            end > name && !*end && !block->holds_counters && block->binding == binding;

        if (block->size_B && (by_binding || !strcmp(block->name, name)))
            return &exec->slots[roots->storage_buffers[i]];
    }
    for (unsigned i = 1; i < QN_MAX_UNIFORM_BUFFERS; i++) {
        if (glsl->uniform_blocks[i].size_B && !strcmp(glsl->uniform_blocks[i].name, name))
            return &exec->slots[roots->uniform_buffers[i]];
    }
    return NULL;
}

static bool set_uniform(struct exec_case *exec, const struct qn_glsl_uniform *uniform,
                        const char *values)
{
    struct slot *slot = &exec->slots[exec->file->roots.uniform_buffers[0]];
    enum glsl_base_type type = uniform->type == GLSL_TYPE_STRUCT ? GLSL_TYPE_VOID : uniform->type;
    struct util_dynarray words;

    util_dynarray_init(&words, exec);
    if (!qn_parse_words(&words, values, type, uniform->name))
        return false;
    if (words.size > uniform->size_B) {
        qn_cli_error("%s has room for %u of the %u values given", uniform->name,
                     uniform->size_B / 4, words.size / 4);
        return false;
    }
    pad_with_zeros(slot, slot->block->size_B);
    memcpy((char *)slot->words.data + uniform->offset_B, words.data, words.size);
    return true;
}

static bool assign(struct exec_case *exec, const char *assignment)
{
    const struct qn_glsl_shader *glsl = exec->file->glsl;
    const char *values = strchr(assignment, '=') + 1;

    assignment += strspn(assignment, " ");

    char *name = ralloc_strndup(exec, assignment, strcspn(assignment, " ="));
    struct slot *slot = slot_named(exec, name);

    if (slot) {
        util_dynarray_clear(&slot->words);
        return qn_parse_words(&slot->words, values, GLSL_TYPE_VOID, name);
    }
    for (unsigned i = 0; i < glsl->uniform_count; i++) {
        if (!strcmp(glsl->uniforms[i].name, name))
            return set_uniform(exec, &glsl->uniforms[i], values);
    }
    qn_cli_error("%s uses no block, storage binding or uniform named '%s'", exec->file->name, name);
    return false;
}

/* Unless it was set, an array with no size gets an element for each invocation. */
static bool fill_block(struct slot *slot, uint64_t invocations)
{
    const struct qn_glsl_block *block = slot->block;
    uint64_t fixed_B = block->size_B;

    if (block->unsized_stride_B)
        fixed_B = block->unsized_offset_B +
                  (slot->words.size ? 0 : invocations * block->unsized_stride_B);
    if (fixed_B > LARGEST_DEFAULT_BUFFER_B) {
        qn_cli_error("%s would hold more than %d MiB; use fewer groups, or --set it", block->name,
                     LARGEST_DEFAULT_BUFFER_B >> 20);
        return false;
    }
    pad_with_zeros(slot, fixed_B);
    return true;
}

static void fill_derived_slots(struct exec_case *exec, const unsigned groups[3])
{
    const struct qn_case_roots *roots = &exec->file->roots;
    const struct qn_shader *shader = exec->file->shader;
    const struct qn_shader_info *info = &shader->info;
    struct slot *counts = use_slot(exec, roots->layout.stage_values, "gl_NumWorkGroups", NULL);
    struct slot *sizes = use_slot(exec, roots->storage_sizes, "buffer sizes", NULL);

    if (info->table_size_B) {
        struct slot *table = use_slot(exec, info->table_root, "constant arrays", NULL);

        pad_with_zeros(table, info->table_size_B);
        memcpy(table->words.data, shader->code + qn_table_offset_B(info), info->table_size_B);
    }
    for (unsigned i = 0; counts && i < 3; i++)
        util_dynarray_append(&counts->words, uint32_t, groups[i]);
    for (unsigned i = 0; sizes && i < exec->file->glsl->nir->info.num_ssbos; i++) {
        uint8_t root = roots->storage_buffers[i];

        util_dynarray_append(&sizes->words, uint32_t,
                             root == QN_NO_ROOT ? 0 : exec->slots[root].words.size);
    }
}

static bool fill_slots(struct exec_case *exec, const struct qn_compile_options *options)
{
    const struct qn_glsl_shader *glsl = exec->file->glsl;
    const struct qn_case_roots *roots = &exec->file->roots;
    uint64_t invocations = 1;

    for (unsigned i = 0; i < 3; i++)
        invocations *= (uint64_t)options->groups[i] * glsl->nir->info.workgroup_size[i];
    invocations = MIN2(invocations, UINT32_MAX);
    for (unsigned i = 0; i < QN_HW_MAX_ROOTS; i++)
        util_dynarray_init(&exec->slots[i].words, exec);
    for (unsigned i = 0; i < QN_MAX_STORAGE_BUFFERS; i++)
        use_slot(exec, roots->storage_buffers[i], glsl->storage_blocks[i].name,
                 &glsl->storage_blocks[i]);
    for (unsigned i = 0; i < QN_MAX_UNIFORM_BUFFERS; i++)
        use_slot(exec, roots->uniform_buffers[i], glsl->uniform_blocks[i].name,
                 &glsl->uniform_blocks[i]);
    for (unsigned i = 0; i < glsl->uniform_blocks[0].size_B / 4; i++)
        util_dynarray_append(&exec->slots[roots->uniform_buffers[0]].words, uint32_t,
                             glsl->uniform_words[i]);
    for (unsigned i = 0; i < options->assignment_count; i++) {
        if (!assign(exec, options->assignments[i]))
            return false;
    }
    for (unsigned i = 0; i < QN_HW_MAX_ROOTS; i++) {
        if (exec->slots[i].block && !fill_block(&exec->slots[i], invocations))
            return false;
    }
    fill_derived_slots(exec, options->groups);
    return true;
}

static json_t *buffers_json(struct exec_case *exec)
{
    json_t *buffers = json_array();

    for (unsigned i = 0; i < QN_HW_MAX_ROOTS; i++) {
        if (!exec->slots[i].name)
            continue;

        json_t *words = json_array();

        util_dynarray_foreach(&exec->slots[i].words, uint32_t, word)
            json_array_append_new(words, json_sprintf("%08x", *word));
        json_array_append_new(buffers, json_pack("{si ss so}", "slot", i, "name",
                                                 exec->slots[i].name, "words", words));
    }
    return buffers;
}

bool qn_case_add_fields(json_t *report, const struct qn_compiled_file *file,
                        const struct qn_compile_options *options)
{
    const struct qn_compute_info *info = &file->shader->info.compute;
    const uint16_t *size = info->workgroup_size;
    const unsigned *groups = options->groups;
    struct exec_case *exec = rzalloc(file->glsl, struct exec_case);

    exec->file = file;
    if (!fill_slots(exec, options))
        return false;
    json_object_set_new(
        report, "threads",
        json_pack("[iii]", groups[0] * size[0], groups[1] * size[1], groups[2] * size[2]));
    json_object_set_new(report, "group_size", json_pack("[iii]", size[0], size[1], size[2]));
    json_object_set_new(report, "buffers", buffers_json(exec));
    if (info->shared_size_B) {
        json_object_set_new(report, "shared_bytes", json_integer(info->shared_size_B));
        json_object_set_new(report, "shared_slot", json_integer(file->roots.layout.shared_memory));
    }
    return true;
}
