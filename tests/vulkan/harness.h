/*
 * What the Vulkan tests share: a fresh device each, objects, drawing and checks.
 *
 * A test starts with `commands` recording, and with `target`, an RGBA8 image of SIZE x SIZE pixels
 * that holds zeros. It fails if the validation layer objects to anything. Images stay in the
 * general layout, and the host fills and reads them, so the GPU runs only what the test itself
 * records.
 */
#pragma once

#include <string.h>
#include <vulkan/vulkan_core.h>

#include "support/scenes.h"
#include "vk_struct_type_cast.h"

/* A pointer to a structure: VK(FENCE_CREATE_INFO, .flags = ...). */
#define VK(type, ...)                                                                              \
    (&(VK_STRUCTURE_TYPE_##type##_cast){.sType = VK_STRUCTURE_TYPE_##type, __VA_ARGS__})
/* A function that an older loader does not export. */
#define FN(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))
#define OK(call) assert_int_equal(call, VK_SUCCESS)

/* Creates an object that is destroyed when the test ends: CREATE(Fence, VK(FENCE_CREATE_INFO)). */
#define CREATE(Kind, ...)                                                                          \
    ({                                                                                             \
        Vk##Kind created_;                                                                         \
        OK(FN(vkCreate##Kind)(device, __VA_ARGS__, NULL, &created_));                              \
        destroy_later("vkDestroy" #Kind, created_);                                                \
        created_;                                                                                  \
    })
void destroy_later(const char *function, void *handle);

/* Shader source without quotation marks. It may use the push constants of `struct pushed`. */
#define GLSL(...) #__VA_ARGS__

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define RGBA8 VK_FORMAT_R8G8B8A8_UNORM
#define COLOUR_ASPECT VK_IMAGE_ASPECT_COLOR_BIT
#define GRAPHICS VK_PIPELINE_BIND_POINT_GRAPHICS
#define COMPUTE VK_PIPELINE_BIND_POINT_COMPUTE
#define LOAD VK_ATTACHMENT_LOAD_OP_LOAD
#define CLEAR VK_ATTACHMENT_LOAD_OP_CLEAR
#define STORE VK_ATTACHMENT_STORE_OP_STORE
#define DISCARD VK_ATTACHMENT_STORE_OP_DONT_CARE

/* Every feature of the device is enabled, but for robustness in a plain one. */
enum device_variant {
    DEVICE_PLAIN,
    DEVICE_ROBUST,
};

#define VULKAN_TEST(name) REGISTERED_TEST(name, TEST_LIGHT, DEVICE_PLAIN)
#define ROBUST_VULKAN_TEST(name) REGISTERED_TEST(name, TEST_LIGHT, DEVICE_ROBUST)
#define HEAVY_VULKAN_TEST(name) REGISTERED_TEST(name, TEST_HEAVY, DEVICE_PLAIN)
/* One that needs a setting or a server, or makes a job fail. */
#define NAMED_TEST(name) REGISTERED_TEST(name, TEST_FAULTING, DEVICE_PLAIN)

/* ---- The device ---- */

extern VkInstance instance;
extern VkPhysicalDevice physical;
extern VkDevice device;
extern VkQueue queue;
extern VkCommandPool command_pool;
extern VkCommandBuffer commands;

/* Skips the test on another driver: it is about more than the specification promises. */
void only_on_quince(void);
/* Destroys the device with all its objects, and starts again as a test does. */
void replace_device(void);
/* Takes the number of the validation layer's complaints, so that they do not fail the test. */
unsigned take_complaints(void);

/* Ends `commands`, runs them, waits, and begins them again. */
void submit(void);
/* The same in two steps, for semaphores (`extra`, which may be NULL) and errors. */
VkResult start_commands(const VkSubmitInfo2 *extra);
void await_commands(void);
/* Orders all earlier commands before all later ones. */
void barrier(void);

/* ---- Objects ---- */

struct buffer {
    VkBuffer handle;
    VkDeviceAddress address;
    uint32_t *words; /* its memory */
};

/* Zeros stand for RGBA8, SIZE x SIZE, one level, layer and sample, and all usual usage. */
struct image {
    VkFormat format;
    uint32_t width, height, levels, layers, samples;
    VkImageUsageFlags usage;
    const void *view_next;
    VkImage handle;
    VkImageView view;
};

extern struct image target;

/* Host-visible memory. */
VkDeviceMemory make_memory(VkMemoryRequirements needs);
/* For any usage but descriptors. Without `data` it holds zeros. */
struct buffer make_buffer(const void *data, size_t size_B);
struct buffer make_buffer_for(VkBufferUsageFlags usage, const void *data, size_t size_B);
struct image make_image(struct image wanted);
/* Of one colour. */
struct image make_texture(int width, int height, uint32_t colour);
VkImageAspectFlags aspects_of(VkFormat format);
/* Records it with a full barrier. */
void change_layout(VkImage image, VkImageAspectFlags aspects, VkImageLayout from, VkImageLayout to);

/* By the host. These take an image of one aspect and four bytes a texel. */
void write_level(const struct image *image, uint32_t level, const void *texels);
void fill_level(const struct image *image, uint32_t level, uint32_t texel);
/* Makes the pixel checks read that layer instead of `target`. They submit what is recorded. */
void look_at(const struct image *image, uint32_t layer);

void check_words(const struct buffer *buffer, const uint32_t *expected, size_t count,
                 const char *file, int line);
/* Submits what is recorded, and checks the first words of a buffer. */
#define expect_words(buffer, ...)                                                                  \
    check_words(&(buffer), (const uint32_t[]){__VA_ARGS__},                                        \
                sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), __FILE__, __LINE__)

/* ---- Shaders ---- */

struct pushed {
    float colour[4];
    float rectangle[4]; /* left, top, right and bottom, in clip space */
    VkDeviceAddress address;
    float z;
    uint32_t value;
};

/* The bindings of the usual layout, whose one set is pushed. */
enum {
    BUFFER_0,
    BUFFER_1,
    TEXTURE_2,
    STORAGE_IMAGE_3,
    INPUT_4
};

extern VkPipelineLayout usual_layout;
extern VkDescriptorSetLayout usual_set_layout;
extern const VkPushConstantRange pushed_range;

void make_usual_layout(void);
/* With the same push constants, and another set. */
VkPipelineLayout make_layout(VkDescriptorSetLayout set);

/* A NULL vertex shader draws `rectangle` from six vertices, and gives `uv` at location 0, which
 * runs from 0 to 1 across it. A NULL fragment shader writes `colour`. The result lasts for ever. */
const VkShaderModuleCreateInfo *compile(VkShaderStageFlagBits stage, const char *source);
VkPipelineShaderStageCreateInfo shader_stage(VkShaderStageFlagBits stage, const char *source);

/* Zeros stand for one RGBA8 attachment with one sample, and the usual layout. */
struct pipeline_options {
    const char *vertex, *fragment;
    const char *control, *evaluation, *geometry, *task, *mesh; /* NULL for none */
    enum {
        TRIANGLES,
        POINTS,
        PATCHES
    } topology; /* A patch has one vertex. */
    VkPipelineLayout layout;
    VkPipelineCreateFlags flags;
    VkRenderPass render_pass;
    uint32_t subpass, samples, view_mask;
    VkPipelineCache cache;
    const void *next;
};

/* Gives the driver's answer. The pipeline is destroyed when the test ends. */
VkResult try_pipeline(const struct pipeline_options *options, VkPipeline *pipeline);
/* Each of these makes and binds. */
VkPipeline use_pipeline(struct pipeline_options options);
VkPipeline use_compute(const char *source);
VkPipeline use_compute_with(VkPipelineLayout layout, VkPipelineCreateFlags flags,
                            const char *source);
/* Shader objects, with all state at its usual values for a target of SIZE x SIZE. */
void use_shaders(const char *vertex, const char *fragment);

/* These push descriptors for both draws and dispatches. */
void bind_buffer(uint32_t binding, const struct buffer *buffer);
void bind_buffer_range(uint32_t binding, VkBuffer buffer, VkDeviceSize size_B);
/* The binding decides the type. A null sampler stands for a nearest one. */
void bind_image(uint32_t binding, VkImageView view, VkSampler sampler);

#define push(field, ...)                                                                           \
    vkCmdPushConstants(commands, usual_layout, VK_SHADER_STAGE_ALL,                                \
                       offsetof(struct pushed, field), sizeof((struct pushed){0}.field),           \
                       &(__typeof__((struct pushed){0}.field)){__VA_ARGS__})

/* ---- Drawing ---- */

VkClearValue clear_colour(uint32_t colour);
VkRenderingAttachmentInfo attach(const struct image *image, VkAttachmentLoadOp load,
                                 VkAttachmentStoreOp store);
/* Over SIZE x SIZE pixels. `depth` may be NULL. */
void begin_rendering(uint32_t count, const VkRenderingAttachmentInfo *colours,
                     const VkRenderingAttachmentInfo *depth);
/* Loads and stores `target`. */
void begin_target(void);
void set_usual_state(void);
void set_colour(uint32_t colour);
/* In pixels. */
void set_rectangle(int x, int y, int width, int height);
void draw_rectangle(int x, int y, int width, int height, uint32_t colour);
void fill_viewport(uint32_t colour);
