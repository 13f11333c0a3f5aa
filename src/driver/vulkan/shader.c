/* Compiles shaders, and turns them into bytes and back. */
#include "driver/vulkan/shader.h"

#include "compiler/spirv/nir_spirv.h"
#include "driver/vulkan/command_buffer.h"
#include "driver/vulkan/lowering.h"
#include "util/blob.h"

static const nir_shader_compiler_options *
get_nir_options(UNUSED struct vk_physical_device *physical, UNUSED gl_shader_stage stage,
                UNUSED const struct vk_pipeline_robustness_state *robustness)
{
    return qn_nir_options();
}

static struct spirv_to_nir_options
get_spirv_options(UNUSED struct vk_physical_device *physical, UNUSED gl_shader_stage stage,
                  const struct vk_pipeline_robustness_state *robustness)
{
    return (struct spirv_to_nir_options){
        .ubo_addr_format = QN_VK_UNIFORM_ADDRESSES,
        .ssbo_addr_format = qn_vk_storage_addresses(robustness),
        .phys_ssbo_addr_format = nir_address_format_64bit_global,
        .constant_addr_format = nir_address_format_64bit_global, /* shader records */
        .shared_addr_format = nir_address_format_32bit_offset,
        .min_ubo_alignment = QN_VK_BUFFER_ALIGN_B,
        .min_ssbo_alignment = sizeof(uint32_t),
    };
}

/* The only state of a pipeline that changes what a shader means. */
static bool asks_for_sample_shading(const struct vk_graphics_pipeline_state *state)
{
    if (!state || !state->ms || !state->ms->sample_shading_enable)
        return false;
    const bool is_dynamic = BITSET_TEST(state->dynamic, MESA_VK_DYNAMIC_MS_RASTERIZATION_SAMPLES);
    const unsigned samples = is_dynamic ? VK_SAMPLE_COUNT_4_BIT : state->ms->rasterization_samples;
    return state->ms->min_sample_shading * (float)samples > 1;
}

static void hash_graphics_state(UNUSED struct vk_physical_device *physical,
                                const struct vk_graphics_pipeline_state *state,
                                VkShaderStageFlags stages, blake3_hash hash)
{
    const bool shades_samples =
        (stages & VK_SHADER_STAGE_FRAGMENT_BIT) && asks_for_sample_shading(state);
    _mesa_blake3_compute(&shades_samples, sizeof(shades_samples), hash);
}

static void destroy(struct vk_device *device, struct vk_shader *base,
                    const VkAllocationCallbacks *allocator)
{
    qn_source_destroy(qn_vk_shader(base)->source);
    qn_source_destroy(qn_vk_shader(base)->reader);
    vk_shader_free(device, allocator, base);
}

static bool serialize(UNUSED struct vk_device *device, const struct vk_shader *base,
                      struct blob *blob)
{
    const struct qn_vk_shader *shader = qn_vk_shader(base);
    blob_write_bytes(blob, &shader->facts, sizeof(shader->facts));
    qn_source_serialize(blob, shader->source, &shader->first_key, shader->first);
    return !blob->out_of_memory;
}

static const struct vk_shader_ops shader_ops = {
    .destroy = destroy,
    .serialize = serialize,
    .get_executable_properties = qn_vk_describe_executable,
    .get_executable_statistics = qn_vk_list_statistics,
    .get_executable_internal_representations = qn_vk_list_representations,
};

/* Takes the source over, which may be NULL, and compiles it for the key. */
static VkResult create(struct vk_device *device, struct qn_source *source,
                       struct qn_vk_shader_facts facts, const struct qn_program_key *key,
                       const VkAllocationCallbacks *allocator, struct vk_shader **out)
{
    struct qn_vk_shader *shader =
        source ? vk_shader_zalloc(device, &shader_ops, facts.stage, allocator, sizeof(*shader))
               : NULL;
    if (!shader) {
        qn_source_destroy(source);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    shader->source = source;
    shader->facts = facts;
    memcpy(&shader->first_key, key, sizeof(*key));
    if (facts.stage == MESA_SHADER_MESH &&
        !(shader->reader = qn_source_create(source->runtime, qn_build_mesh_reader(&facts.mesh)))) {
        destroy(device, &shader->vk, allocator);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }

    struct qn_compile_error error;
    shader->first = qn_source_compile(source, key, &error);
    if (!shader->first) {
        qn_log("cannot compile a %s shader: %s", _mesa_shader_stage_to_string(shader->vk.stage),
               error.message);
        destroy(device, &shader->vk, allocator);
        return vk_errorf(device, VK_ERROR_UNKNOWN, "%s", error.message);
    }
    *out = &shader->vk;
    return VK_SUCCESS;
}

/* The main part that the first draw is likely to need. */
static void guess_key(struct qn_program_key *key, const struct qn_source *source,
                      struct qn_vk_shader_facts facts,
                      const struct vk_graphics_pipeline_state *state)
{
    const unsigned samples = state && state->ms ? state->ms->rasterization_samples : 1;
    qn_make_usual_key(source, key);
    if (facts.stage == MESA_SHADER_FRAGMENT) {
        key->fragment.tile.samples = samples;
        key->fragment.masks_one_sample = true;
        key->fragment.rate =
            facts.shades_samples && samples > 1 ? QN_SHADES_ONE_SAMPLE : QN_SHADES_PIXEL;
        qn_keep_fragment_main_key(&key->fragment, &source->summary);
    } else if (source->nir->info.stage == MESA_SHADER_VERTEX) {
        key->vertex.depth_is_zero_to_one =
            !(state && state->vp && state->vp->depth_clip_negative_one_to_one);
        qn_keep_vertex_main_key(&key->vertex, &source->summary);
    }
}

static VkResult compile_one(struct vk_device *device, const struct vk_shader_compile_info *info,
                            const struct vk_graphics_pipeline_state *state,
                            const VkAllocationCallbacks *allocator, struct vk_shader **out)
{
    struct qn_vk_lowering lowering = {
        .device = qn_vk_device(device),
        .info = info,
        .robustness = *info->robustness,
        .facts.stage = info->stage,
        .facts.shades_samples =
            info->stage == MESA_SHADER_FRAGMENT && asks_for_sample_shading(state),
    };
    /* Mesa says this of every shader object, but they are as robust as their device. */
    if (info->robustness == &vk_robustness_disabled)
        vk_pipeline_robustness_state_fill(device, &lowering.robustness, NULL, NULL);
    qn_vk_lower_shader(info->nir, &lowering);

    struct qn_source *source = qn_source_create(qn_vk_device(device)->runtime, info->nir);
    struct qn_program_key key;
    if (source)
        guess_key(&key, source, lowering.facts, state);
    return create(device, source, lowering.facts, &key, allocator, out);
}

VkResult qn_vk_create_compute_shader(struct qn_vk_device *device, nir_shader *nir,
                                     const VkAllocationCallbacks *allocator, struct vk_shader **out)
{
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_COMPUTE);
    return create(&device->vk, qn_source_create(device->runtime, nir),
                  (struct qn_vk_shader_facts){.stage = MESA_SHADER_COMPUTE}, &key, allocator, out);
}

static VkResult compile(struct vk_device *device, uint32_t count,
                        struct vk_shader_compile_info *infos,
                        const struct vk_graphics_pipeline_state *state,
                        const VkAllocationCallbacks *allocator, struct vk_shader **out)
{
    for (uint32_t i = 0; i < count; i++) {
        VkResult result = compile_one(device, &infos[i], state, allocator, &out[i]);
        if (result == VK_SUCCESS)
            continue;
        for (uint32_t j = 0; j < count; j++) {
            if (j < i)
                destroy(device, out[j], allocator);
            else if (j > i)
                ralloc_free(infos[j].nir);
            out[j] = NULL;
        }
        return result;
    }
    return VK_SUCCESS;
}

/* The bytes have been checked, by Mesa or by pipeline_cache.c. */
static VkResult deserialize(struct vk_device *device, struct blob_reader *reader,
                            UNUSED uint32_t version, const VkAllocationCallbacks *allocator,
                            struct vk_shader **out)
{
    struct qn_vk_shader_facts facts;
    struct qn_program_key key;
    blob_copy_bytes(reader, &facts, sizeof(facts));
    struct qn_source *source = qn_source_deserialize(qn_vk_device(device)->runtime, reader, &key);
    return create(device, source, facts, &key, allocator, out);
}

const struct vk_device_shader_ops qn_vk_shader_ops = {
    .get_nir_options = get_nir_options,
    .get_spirv_options = get_spirv_options,
    .hash_graphics_state = hash_graphics_state,
    .compile = compile,
    .deserialize = deserialize,
    .cmd_bind_shaders = qn_vk_bind_shaders,
    .cmd_set_dynamic_graphics_state = vk_cmd_set_dynamic_graphics_state,
};
