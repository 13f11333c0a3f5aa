/* Builds the NIR of built-in kernels. */
#include "driver/compiler/builtin.h"

#include "driver/compiler/compiler.h"

nir_shader *qn_builtin_build(const struct qn_builtin *builtin, uint64_t variant)
{
    nir_builder b =
        nir_builder_init_simple_shader(MESA_SHADER_COMPUTE, qn_nir_options(), "%s", builtin->name);

    memcpy(b.shader->info.workgroup_size, builtin->workgroup_size, sizeof(builtin->workgroup_size));
    b.shader->info.shared_size = builtin->shared_size_B;
    builtin->build(&b, variant);
    nir_shader_gather_info(b.shader, b.impl);
    return b.shader;
}

nir_def *qn_load_argument(nir_builder *b, unsigned offset_B, unsigned words)
{
    return nir_load_push_constant(b, words, 32, nir_imm_int(b, (int)offset_B));
}

static struct qn_memory_access word_access(nir_def *address, nir_def *index)
{
    return (struct qn_memory_access){
        .base = address, .index = index, .shift = 2, .element_size_B = 4};
}

nir_def *qn_load_words(nir_builder *b, nir_def *address, nir_def *index, unsigned count)
{
    const struct qn_memory_access access = word_access(address, index);

    return qn_nir_load(b, &access, count);
}

void qn_store_words(nir_builder *b, nir_def *address, nir_def *index, nir_def *value)
{
    const struct qn_memory_access access = word_access(address, index);

    qn_nir_store(b, &access, value);
}
