/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The module is written for Linux 7. This gives 6.12 the same interfaces. */
#ifndef QN_LINUX_VERSIONS_H
#define QN_LINUX_VERSIONS_H

#include <drm/drm_gpuvm.h>
#include <drm/gpu_scheduler.h>
#include <linux/version.h>

#define QN_IS_LINUX_7 (LINUX_VERSION_MAJOR >= 7)

#if !QN_IS_LINUX_7

#define DRM_GPU_SCHED_STAT_RESET DRM_GPU_SCHED_STAT_NOMINAL

/* Here it is the fence's operations that ask for 64 bits. */
#define dma_fence_init64 dma_fence_init

struct drm_gpuvm_map_req {
	struct drm_gpuva_op_map map;
};

#define drm_gpuvm_sm_map(gpuvm, data, request)                                                     \
	drm_gpuvm_sm_map(gpuvm, data, (request)->map.va.addr, (request)->map.va.range,             \
			 (request)->map.gem.obj, (request)->map.gem.offset)

#endif

#endif
