/* VkDevice: an address space of its own, with its queues. */
#pragma once

#include <pthread.h>

#include "driver/rays/pipeline.h"
#include "driver/runtime/runtime.h"
#include "driver/runtime/sparse.h"
#include "driver/runtime/tables.h"
#include "driver/vulkan/physical_device.h"
#include "driver/vulkan/queue.h"
#include "vk_device.h"
#include "vk_meta.h"

struct qn_vk_device {
    struct vk_device vk;
    struct vk_device_dispatch_table primary_commands;
    struct qn_device *gpu;
    struct qn_runtime *runtime;
    struct qn_tables *tables;
    struct qn_sparse_space *sparse;
    pthread_rwlock_t binding_lock; /* shared by submissions; a sparse binding takes it alone */
    struct qn_vk_queue queues[QN_VK_QUEUE_FAMILIES * QN_VK_QUEUES_PER_FAMILY];
    unsigned queue_count;
    struct vk_meta_device meta;
    struct qn_traversal traversal;
};

VK_DEFINE_HANDLE_CASTS(qn_vk_device, vk.base, VkDevice, VK_OBJECT_TYPE_DEVICE)

static inline struct qn_vk_device *qn_vk_device(struct vk_device *base)
{
    return container_of(base, struct qn_vk_device, vk);
}

static inline struct qn_vk_physical_device *qn_vk_physical_of(const struct qn_vk_device *device)
{
    return container_of(device->vk.physical, struct qn_vk_physical_device, vk);
}

/* acceleration_structure.c. A null handle has the address 0. */
void qn_vk_init_builder(struct vk_device *device);
uint64_t qn_vk_structure_address(VkAccelerationStructureKHR handle);
