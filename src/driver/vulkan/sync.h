/* The sync object behind fences and semaphores. */
#pragma once

#include "driver/device/timeline.h"
#include "vk_sync.h"

/* The second can also be exported and imported, which takes a render node. */
extern const struct vk_sync_type qn_vk_sync_type, qn_vk_shared_sync_type;

struct qn_point qn_vk_sync_point(struct vk_sync *sync, uint64_t value);
