/* Runs each test on a device of its own, under the validation layer unless NO_VALIDATION is set. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

#define MAX_OBJECTS 4096
#define MAX_EXTENSIONS 512

VkInstance instance;
VkPhysicalDevice physical;
VkDevice device;
VkQueue queue;
VkCommandPool command_pool;
VkCommandBuffer commands;

static struct {
    const char *function;
    void *handle;
} objects[MAX_OBJECTS];
static unsigned object_count;
static _Atomic unsigned complaints;
static VkDebugUtilsMessengerEXT messenger;
static bool is_quince;

static VkBool32 complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                         VkDebugUtilsMessageTypeFlagsEXT type,
                         const VkDebugUtilsMessengerCallbackDataEXT *message, void *data)
{
    (void)severity, (void)type, (void)data;
    fprintf(stderr, "validation: %s\n", message->pMessage);
    complaints++;
    return VK_TRUE; /* The driver is spared the call. */
}

unsigned take_complaints(void)
{
    const unsigned count = complaints;
    complaints = 0;
    return count;
}

static void create_instance(void)
{
    static const char *const extensions[] = {"VK_EXT_debug_utils", "VK_KHR_surface",
                                             "VK_EXT_headless_surface", "VK_KHR_wayland_surface",
                                             "VK_KHR_xlib_surface"};
    const VkValidationFeatureEnableEXT hazards =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkInstanceCreateInfo *info = VK(
        INSTANCE_CREATE_INFO,
        .pNext = VK(VALIDATION_FEATURES_EXT, .enabledValidationFeatureCount = 1,
                    .pEnabledValidationFeatures = &hazards),
        .pApplicationInfo =
            VK(APPLICATION_INFO, .pEngineName = getenv("ENGINE"), .apiVersion = VK_API_VERSION_1_4),
        .enabledLayerCount = getenv("NO_VALIDATION") ? 0 : 1,
        .ppEnabledLayerNames = &(const char *){"VK_LAYER_KHRONOS_validation"},
        .enabledExtensionCount = QN_ARRAY_SIZE(extensions), .ppEnabledExtensionNames = extensions);
    const VkResult result = vkCreateInstance(info, NULL, &instance);
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        fail_msg("%s", "there is no validation layer: start this with build/deps/vulkan/run");
    OK(result);

    const PFN_vkVoidFunction create =
        vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT");
    OK(((PFN_vkCreateDebugUtilsMessengerEXT)create)(
        instance,
        VK(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
           .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
           .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
           .pfnUserCallback = complain),
        NULL, &messenger));
    assert_true(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) >= 0 && physical);
}

static bool offers(const char *extension)
{
    static VkExtensionProperties offered[MAX_EXTENSIONS];
    uint32_t count = MAX_EXTENSIONS;
    OK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, offered));
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(offered[i].extensionName, extension) == 0)
            return true;
    }
    return false;
}

static void create_device(enum device_variant variant)
{
    VkPhysicalDeviceFeatures2 *features = VK(PHYSICAL_DEVICE_FEATURES_2);
    VkPhysicalDeviceVulkan13Features *core13 = VK(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    VkPhysicalDeviceRobustness2FeaturesEXT *robust = VK(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
    const struct {
        void *features;
        const char *extension;
    } parts[] = {
        {VK(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), NULL},
        {VK(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), NULL},
        {core13, NULL},
        {VK(PHYSICAL_DEVICE_VULKAN_1_4_FEATURES), NULL},
        {robust, "VK_EXT_robustness2"},
        {VK(PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR), "VK_KHR_cooperative_matrix"},
        {VK(PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR), "VK_KHR_acceleration_structure"},
        {VK(PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR), "VK_KHR_ray_query"},
        {VK(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), "VK_KHR_ray_tracing_pipeline"},
        {VK(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT), "VK_EXT_mesh_shader"},
        {NULL, "VK_KHR_calibrated_timestamps"},
        {NULL, "VK_KHR_deferred_host_operations"},
        {NULL, "VK_KHR_external_fence_fd"},
        {NULL, "VK_KHR_external_memory_fd"},
        {NULL, "VK_KHR_external_semaphore_fd"},
        {NULL, "VK_EXT_external_memory_dma_buf"},
        {NULL, "VK_EXT_image_drm_format_modifier"},
        {NULL, "VK_KHR_pipeline_library"},
        {NULL, "VK_KHR_swapchain"},
        {NULL, "VK_EXT_memory_budget"},
        {NULL, "VK_EXT_shader_stencil_export"},
        {VK(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR),
         "VK_KHR_pipeline_executable_properties"},
        {VK(PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT), "VK_EXT_conditional_rendering"},
        {VK(PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT), "VK_EXT_custom_border_color"},
        {VK(PHYSICAL_DEVICE_DEPTH_CLIP_CONTROL_FEATURES_EXT), "VK_EXT_depth_clip_control"},
        {VK(PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT), "VK_EXT_descriptor_buffer"},
        {VK(PHYSICAL_DEVICE_FAULT_FEATURES_EXT), "VK_EXT_device_fault"},
        {VK(PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT),
         "VK_EXT_fragment_shader_interlock"},
        {VK(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT),
         "VK_EXT_graphics_pipeline_library"},
        {VK(PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT),
         "VK_EXT_mutable_descriptor_type"},
        {VK(PHYSICAL_DEVICE_PROVOKING_VERTEX_FEATURES_EXT), "VK_EXT_provoking_vertex"},
        {VK(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT), "VK_EXT_shader_object"},
        {VK(PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT), "VK_EXT_transform_feedback"},
    };
    const char *extensions[QN_ARRAY_SIZE(parts)];
    uint32_t count = 0;
    for (size_t i = 0; i < QN_ARRAY_SIZE(parts); i++) {
        if (parts[i].extension && !offers(parts[i].extension))
            continue;
        if (parts[i].extension)
            extensions[count++] = parts[i].extension;
        if (parts[i].features) {
            ((VkBaseOutStructure *)parts[i].features)->pNext = features->pNext;
            features->pNext = parts[i].features;
        }
    }
    vkGetPhysicalDeviceFeatures2(physical, features);
    if (variant == DEVICE_PLAIN) {
        features->features.robustBufferAccess = core13->robustImageAccess = false;
        robust->robustBufferAccess2 = robust->robustImageAccess2 = false;
    }

    OK(vkCreateDevice(physical,
                      VK(DEVICE_CREATE_INFO, .pNext = features, .queueCreateInfoCount = 1,
                         .pQueueCreateInfos = VK(DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                                 .pQueuePriorities = &(float){1}),
                         .enabledExtensionCount = count, .ppEnabledExtensionNames = extensions),
                      NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static void begin_commands(void)
{
    OK(vkBeginCommandBuffer(commands, VK(COMMAND_BUFFER_BEGIN_INFO)));
    vkCmdPushConstants(commands, usual_layout, VK_SHADER_STAGE_ALL, 0, sizeof(struct pushed),
                       &(struct pushed){.rectangle = {-1, -1, 1, 1}});
}

static void start_device(int variant)
{
    VkPhysicalDeviceProperties properties;
    if (!instance)
        create_instance();
    vkGetPhysicalDeviceProperties(physical, &properties);
    is_quince = check_renderer(properties.deviceName);
    create_device(variant);

    command_pool =
        CREATE(CommandPool, VK(COMMAND_POOL_CREATE_INFO,
                               .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT));
    OK(vkAllocateCommandBuffers(
        device,
        VK(COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = command_pool, .commandBufferCount = 1),
        &commands));
    make_usual_layout();
    begin_commands();
    target = make_texture(SIZE, SIZE, BLANK);
    look_at(&target, 0);
}

void destroy_later(const char *function, void *handle)
{
    assert_true(object_count < MAX_OBJECTS);
    objects[object_count].function = function;
    objects[object_count++].handle = handle;
}

static void end_device(void)
{
    typedef void (*destroy)(VkDevice, void *, const VkAllocationCallbacks *);
    if (!device)
        return;
    vkDeviceWaitIdle(device);
    while (object_count) {
        object_count--;
        ((destroy)vkGetDeviceProcAddr(device, objects[object_count].function))(
            device, objects[object_count].handle, NULL);
    }
    vkDestroyDevice(device, NULL);
    device = VK_NULL_HANDLE;
}

void replace_device(void)
{
    end_device();
    start_device(DEVICE_PLAIN);
}

void only_on_quince(void)
{
    if (!is_quince)
        skip();
}

void barrier(void)
{
    vkCmdPipelineBarrier(
        commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
        VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
        VK(MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
           .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT),
        0, NULL, 0, NULL);
}

VkResult start_commands(const VkSubmitInfo2 *extra)
{
    VkSubmitInfo2 info = extra ? *extra : *VK(SUBMIT_INFO_2);
    info.commandBufferInfoCount = 1;
    info.pCommandBufferInfos = VK(COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = commands);
    barrier();
    const VkResult ending = vkEndCommandBuffer(commands);
    return ending ? ending : vkQueueSubmit2(queue, 1, &info, VK_NULL_HANDLE);
}

void await_commands(void)
{
    OK(vkQueueWaitIdle(queue));
    begin_commands();
}

void submit(void)
{
    OK(start_commands(NULL));
    await_commands();
}

static void check_complaints(void)
{
    end_device();
    assert_int_equal(complaints, 0);
}

static void tear_down(void)
{
    end_device();
    take_complaints();
}

int main(int argc, char **argv)
{
    static const struct scene_api vulkan = {"vulkan", start_device, check_complaints, tear_down};
    const int status = run_scenes(argc, argv, &vulkan);
    if (messenger) {
        const PFN_vkVoidFunction destroy =
            vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT");
        ((PFN_vkDestroyDebugUtilsMessengerEXT)destroy)(instance, messenger, NULL);
    }
    vkDestroyInstance(instance, NULL);
    return status;
}
