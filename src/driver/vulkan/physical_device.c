/* Finds the GPU, and reports its queues and its memory. */
#include "driver/vulkan/physical_device.h"

#include "base/loss.h"
#include "driver/compiler/backend/hw_ops.h"
#include "driver/vulkan/queue.h"
#include "driver/vulkan/sparse.h"
#include "driver/vulkan/sync.h"
#include "hw/platform.h"
#include "util/os_misc.h"
#include "vk_alloc.h"

struct qn_device *qn_vk_open_gpu(void)
{
    const char *which = getenv("QUINCE_DEVICE");
    struct qn_reason why;
    struct qn_device *gpu = qn_device_open(which ? which : "auto", &why);
    if (!gpu)
        qn_report_loss(QN_LOSS_NO_DRIVER, "%s", why.text);
    return gpu;
}

/* The GPU shares the machine's memory, so some is left for the rest of the system. */
static uint64_t usable_memory_B(void)
{
    uint64_t total_B = 0;
    os_get_total_physical_memory(&total_B);
    return ROUND_DOWN_TO(total_B / 4 * 3, QN_HW_PAGE_SIZE_B);
}

static PFN_vkVoidFunction find_for_wsi(VkPhysicalDevice handle, const char *name)
{
    VK_FROM_HANDLE(vk_physical_device, physical, handle);
    return vk_instance_get_proc_addr_unchecked(physical->instance, name);
}

/* Without a render node, the CPU reads each linear image and hands it to the window system. */
static VkResult start_wsi(struct qn_vk_physical_device *physical)
{
    const struct wsi_device_options options = {.sw_device = !qn_vk_can_share(physical->info)};
    VkResult result =
        wsi_device_init(&physical->wsi, qn_vk_physical_device_to_handle(physical), find_for_wsi,
                        &physical->vk.instance->alloc, -1, NULL, &options);
    physical->wsi.wants_linear = options.sw_device;
    physical->wsi.supports_modifiers = !options.sw_device;
    physical->vk.wsi_device = &physical->wsi;
    return result;
}

static VkResult start(struct qn_vk_physical_device *physical, struct vk_instance *instance)
{
    struct vk_physical_device_dispatch_table table;
    vk_physical_device_dispatch_table_from_entrypoints(&table, &qn_vk_physical_device_entrypoints,
                                                       true);
    vk_physical_device_dispatch_table_from_entrypoints(&table, &wsi_physical_device_entrypoints,
                                                       false);
    VkResult result = vk_physical_device_init(&physical->vk, instance, NULL, NULL, NULL, &table);
    if (result != VK_SUCCESS)
        return result;

    physical->info = qn_device_info(physical->gpu);
    physical->heap_B = usable_memory_B();
    physical->sync_types[0] =
        qn_vk_can_share(physical->info) ? &qn_vk_shared_sync_type : &qn_vk_sync_type;
    physical->vk.supported_sync_types = physical->sync_types;
    qn_vk_list_extensions(physical->info, &physical->vk.supported_extensions);
    qn_vk_list_features(&physical->vk.supported_features);
    qn_vk_list_properties(physical->info, &physical->vk.properties);
    physical->serves_vkd3d =
        instance->app_info.engine_name && strcmp(instance->app_info.engine_name, "vkd3d") == 0;
    /* Its shaders are compiled differently. */
    physical->vk.properties.pipelineCacheUUID[0] ^= physical->serves_vkd3d;
    physical->vk.properties.shaderBinaryUUID[0] ^= physical->serves_vkd3d;
    qn_vk_list_sparse_features(physical->info, &physical->vk.supported_features,
                               &physical->vk.properties);

    result = start_wsi(physical);
    if (result != VK_SUCCESS)
        vk_physical_device_finish(&physical->vk);
    return result;
}

VkResult qn_vk_find_physical_device(struct vk_instance *instance)
{
    struct qn_vk_physical_device *physical =
        vk_zalloc(&instance->alloc, sizeof(*physical), alignof(uint64_t),
                  VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
    if (!physical)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    physical->gpu = qn_vk_open_gpu();
    VkResult result = physical->gpu ? start(physical, instance) : VK_ERROR_INITIALIZATION_FAILED;
    if (result == VK_SUCCESS) {
        list_addtail(&physical->vk.link, &instance->physical_devices.list);
    } else {
        qn_device_close(physical->gpu);
        vk_free(&instance->alloc, physical);
    }
    return result;
}

void qn_vk_physical_device_destroy(struct vk_physical_device *base)
{
    struct qn_vk_physical_device *physical = container_of(base, struct qn_vk_physical_device, vk);
    const VkAllocationCallbacks *allocator = &base->instance->alloc;
    wsi_device_finish(&physical->wsi, allocator);
    qn_device_close(physical->gpu);
    vk_physical_device_finish(base);
    vk_free(allocator, physical);
}

static void describe_family(VkQueueFamilyProperties2 *family, bool draws)
{
    family->queueFamilyProperties = (VkQueueFamilyProperties){
        .queueFlags = (draws ? VK_QUEUE_GRAPHICS_BIT : 0) | VK_QUEUE_COMPUTE_BIT |
                      VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT,
        .queueCount = QN_VK_QUEUES_PER_FAMILY,
        .timestampValidBits = 64,
        .minImageTransferGranularity = {1, 1, 1},
    };
    VkQueueFamilyGlobalPriorityProperties *priorities =
        vk_find_struct(family->pNext, QUEUE_FAMILY_GLOBAL_PRIORITY_PROPERTIES);
    if (priorities) {
        priorities->priorityCount = 1;
        priorities->priorities[0] = VK_QUEUE_GLOBAL_PRIORITY_MEDIUM;
    }
}

void qn_vk_GetPhysicalDeviceQueueFamilyProperties2(UNUSED VkPhysicalDevice physical,
                                                   uint32_t *count,
                                                   VkQueueFamilyProperties2 *families)
{
    VK_OUTARRAY_MAKE_TYPED(VkQueueFamilyProperties2, out, families, count);
    for (unsigned i = 0; i < QN_VK_QUEUE_FAMILIES; i++) {
        vk_outarray_append_typed(VkQueueFamilyProperties2, &out, family)
            describe_family(family, i == 0);
    }
}

/* The larger size comes first, since programs take the first that suits them. */
VkResult qn_vk_GetPhysicalDeviceCooperativeMatrixPropertiesKHR(
    UNUSED VkPhysicalDevice physical, uint32_t *count, VkCooperativeMatrixPropertiesKHR *properties)
{
    static const struct {
        VkComponentTypeKHR factors, sum;
    } types[] = {
        {VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR},
        {VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT16_KHR},
        {VK_COMPONENT_TYPE_FLOAT32_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR},
    };
    VK_OUTARRAY_MAKE_TYPED(VkCooperativeMatrixPropertiesKHR, out, properties, count);
    for (unsigned edge = 2 * QN_MATRIX_EDGE; edge >= QN_MATRIX_EDGE; edge /= 2) {
        for (unsigned i = 0; i < ARRAY_SIZE(types); i++) {
            vk_outarray_append_typed(VkCooperativeMatrixPropertiesKHR, &out, product) {
                product->MSize = product->NSize = product->KSize = edge;
                product->AType = product->BType = types[i].factors;
                product->CType = product->ResultType = types[i].sum;
                product->saturatingAccumulation = false;
                product->scope = VK_SCOPE_SUBGROUP_KHR;
            }
        }
    }
    return vk_outarray_status(&out);
}

static void report_budget(const struct qn_vk_physical_device *physical,
                          VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget)
{
    uint64_t used_B = physical->allocated_B, free_B = 0;
    os_get_available_system_memory(&free_B);
    memset(budget->heapBudget, 0, sizeof(budget->heapBudget));
    memset(budget->heapUsage, 0, sizeof(budget->heapUsage));
    budget->heapUsage[0] = used_B;
    budget->heapBudget[0] = CLAMP(used_B + free_B / 4 * 3, 1, physical->heap_B);
}

void qn_vk_GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice handle,
                                              VkPhysicalDeviceMemoryProperties2 *properties)
{
    VK_FROM_HANDLE(qn_vk_physical_device, physical, handle);
    properties->memoryProperties = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = 1,
        .memoryTypes[0].propertyFlags =
            VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
            VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
        .memoryHeapCount = 1,
        .memoryHeaps[0] = {physical->heap_B, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
    };
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
        vk_find_struct(properties->pNext, PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    if (budget)
        report_budget(physical, budget);
}
