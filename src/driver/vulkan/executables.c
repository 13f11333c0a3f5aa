/* Reports a shader's statistics and assembly. For a vertex or fragment shader they are those of the
 * main part, since its prolog and epilog depend on the draw. */
#include "driver/vulkan/shader.h"
#include "isa/text.h"
#include "util/memstream.h"

#define WRITE_TEXT(field, ...)                                                                     \
    (memset(field, 0, sizeof(field)), snprintf(field, sizeof(field), __VA_ARGS__))

VkResult qn_vk_describe_executable(UNUSED struct vk_device *device, const struct vk_shader *shader,
                                   uint32_t *count, VkPipelineExecutablePropertiesKHR *properties)
{
    VK_OUTARRAY_MAKE_TYPED(VkPipelineExecutablePropertiesKHR, out, properties, count);
    vk_outarray_append_typed(VkPipelineExecutablePropertiesKHR, &out, entry) {
        const char *stage = _mesa_shader_stage_to_string(shader->stage);
        entry->stages = mesa_to_vk_shader_stage(shader->stage);
        entry->subgroupSize = QN_SIMD_WIDTH;
        WRITE_TEXT(entry->name, "%s", stage);
        WRITE_TEXT(entry->description, "The %s shader, without a prolog or an epilog", stage);
    }
    return vk_outarray_status(&out);
}

VkResult qn_vk_list_statistics(UNUSED struct vk_device *device, const struct vk_shader *shader,
                               UNUSED uint32_t index, uint32_t *count,
                               VkPipelineExecutableStatisticKHR *statistics)
{
    const struct qn_shader_info *info = &qn_vk_shader(shader)->first->info;
    const struct qn_shader_statistics *counts = &info->statistics;
    const struct {
        const char *name, *description;
        uint32_t value;
    } rows[] = {
        {"Instructions", "In the body, which each invocation runs", counts->instructions},
        {"Preamble instructions", "Run once for a draw or a dispatch",
         counts->preamble_instructions},
        {"Code size", "Bytes of body and preamble", info->body_size_B + info->preamble_size_B},
        {"Registers", "Of 32 bits, for each invocation", counts->registers},
        {"Uniform registers", "Of 32 bits, with the roots", counts->uniform_registers},
        {"Spills", "Instructions that store a register to private memory", counts->spills},
        {"Fills", "Instructions that load one back", counts->fills},
        {"Private memory", "Bytes for each invocation", info->frame_size_B},
    };
    VK_OUTARRAY_MAKE_TYPED(VkPipelineExecutableStatisticKHR, out, statistics, count);
    for (unsigned i = 0; i < ARRAY_SIZE(rows); i++) {
        vk_outarray_append_typed(VkPipelineExecutableStatisticKHR, &out, entry) {
            WRITE_TEXT(entry->name, "%s", rows[i].name);
            WRITE_TEXT(entry->description, "%s", rows[i].description);
            entry->format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
            entry->value.u64 = rows[i].value;
        }
    }
    return vk_outarray_status(&out);
}

static VkResult write_assembly(VkPipelineExecutableInternalRepresentationKHR *out, const char *name,
                               const uint8_t *code, size_t size_B)
{
    struct u_memstream stream;
    char *text;
    size_t length;
    if (!u_memstream_open(&stream, &text, &length))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    qn_disassemble(u_memstream_get(&stream), code, size_B, 0);
    u_memstream_close(&stream);

    WRITE_TEXT(out->name, "%s", name);
    WRITE_TEXT(out->description, "Apple9 assembly, as `quince asm` reads it");
    out->isText = true;
    out->dataSize = out->pData ? MIN2(out->dataSize, length + 1) : length + 1;
    if (out->pData)
        snprintf(out->pData, out->dataSize, "%s", text);
    free(text);
    return out->dataSize > length ? VK_SUCCESS : VK_INCOMPLETE;
}

VkResult qn_vk_list_representations(UNUSED struct vk_device *device, const struct vk_shader *shader,
                                    UNUSED uint32_t index, uint32_t *count,
                                    VkPipelineExecutableInternalRepresentationKHR *representations)
{
    const struct qn_shader *compiled = qn_vk_shader(shader)->first;
    const uint32_t sizes_B[] = {compiled->info.body_size_B, compiled->info.preamble_size_B};
    VkResult result = VK_SUCCESS;

    VK_OUTARRAY_MAKE_TYPED(VkPipelineExecutableInternalRepresentationKHR, out, representations,
                           count);
    for (unsigned i = 0; i < ARRAY_SIZE(sizes_B) && sizes_B[i]; i++) {
        vk_outarray_append_typed(VkPipelineExecutableInternalRepresentationKHR, &out, entry) {
            VkResult written = write_assembly(entry, i ? "Preamble" : "Body",
                                              compiled->code + i * sizes_B[0], sizes_B[i]);
            result = result == VK_SUCCESS ? written : result;
        }
    }
    return result == VK_SUCCESS ? vk_outarray_status(&out) : result;
}
