/* The Asahi DRM UAPI: the same ABI as Linux's <drm/asahi_drm.h>, which is newer than the kernel
 * and the Mesa that Quince builds on. */
#pragma once

#ifndef _DRM_H_ /* Mesa brings its own copy */
#include <drm.h>
#endif

enum drm_asahi_ioctl_id {
    DRM_ASAHI_GET_PARAMS,
    DRM_ASAHI_GET_TIME,
    DRM_ASAHI_VM_CREATE,
    DRM_ASAHI_VM_DESTROY,
    DRM_ASAHI_VM_BIND,
    DRM_ASAHI_GEM_CREATE,
    DRM_ASAHI_GEM_MMAP_OFFSET,
    DRM_ASAHI_GEM_BIND_OBJECT,
    DRM_ASAHI_QUEUE_CREATE,
    DRM_ASAHI_QUEUE_DESTROY,
    DRM_ASAHI_SUBMIT,
};

/* ---- The device ---- */

#define DRM_ASAHI_MAX_CLUSTERS 64

enum drm_asahi_feature {
    DRM_ASAHI_FEATURE_SOFT_FAULTS = 1 << 0
};

struct drm_asahi_params_global {
    __u64 features;
    __u32 gpu_generation, gpu_variant, gpu_revision, chip_id;
    __u32 num_dies, num_clusters_total, num_cores_per_cluster, max_frequency_khz;
    __u64 core_masks[DRM_ASAHI_MAX_CLUSTERS];
    __u64 vm_start, vm_end, vm_kernel_min_size;
    __u32 max_commands_per_submission, max_attachments;
    __u64 command_timestamp_frequency_hz;
};

struct drm_asahi_get_params {
    __u32 param_group, pad;
    __u64 pointer, size;
};

struct drm_asahi_get_time {
    __u64 flags, gpu_timestamp;
};

/* ---- Buffers and address spaces ---- */

struct drm_asahi_vm_create {
    __u64 kernel_start, kernel_end; /* addresses that user space leaves to the kernel */
    __u32 vm_id, pad;
};

struct drm_asahi_vm_destroy {
    __u32 vm_id, pad;
};

enum drm_asahi_gem_flags {
    DRM_ASAHI_GEM_WRITEBACK = 1 << 0,
    DRM_ASAHI_GEM_VM_PRIVATE = 1 << 1,
};

struct drm_asahi_gem_create {
    __u64 size;
    __u32 flags, vm_id, handle, pad;
};

struct drm_asahi_gem_mmap_offset {
    __u32 handle, flags;
    __u64 offset;
};

enum drm_asahi_bind_flags {
    DRM_ASAHI_BIND_UNBIND = 1 << 0,
    DRM_ASAHI_BIND_READ = 1 << 1,
    DRM_ASAHI_BIND_WRITE = 1 << 2,
    DRM_ASAHI_BIND_SINGLE_PAGE = 1 << 3, /* one page of the buffer, repeated over the range */
};

struct drm_asahi_gem_bind_op {
    __u32 flags, handle;
    __u64 offset, range, addr;
};

struct drm_asahi_vm_bind {
    __u32 vm_id, num_binds, stride, pad;
    __u64 userptr; /* to drm_asahi_gem_bind_op, `stride` bytes apart */
};

enum drm_asahi_bind_object_op {
    DRM_ASAHI_BIND_OBJECT_OP_BIND,
    DRM_ASAHI_BIND_OBJECT_OP_UNBIND
};
enum drm_asahi_bind_object_flags {
    DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS = 1 << 0
};

struct drm_asahi_gem_bind_object {
    __u32 op, flags, handle, vm_id;
    __u64 offset, range;
    __u32 object_handle, pad;
};

/* ---- Queues and submissions ---- */

enum drm_asahi_priority {
    DRM_ASAHI_PRIORITY_LOW,
    DRM_ASAHI_PRIORITY_MEDIUM,
    DRM_ASAHI_PRIORITY_HIGH,
    DRM_ASAHI_PRIORITY_REALTIME,
};

struct drm_asahi_queue_create {
    __u32 flags, vm_id, priority, queue_id;
    __u64 usc_exec_base;
};

struct drm_asahi_queue_destroy {
    __u32 queue_id, pad;
};

enum drm_asahi_sync_type {
    DRM_ASAHI_SYNC_SYNCOBJ,
    DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ
};

struct drm_asahi_sync {
    __u32 sync_type, handle;
    __u64 timeline_value;
};

struct drm_asahi_submit {
    __u64 syncs;  /* to drm_asahi_sync: those to wait for, then those to signal */
    __u64 cmdbuf; /* to commands, each a header and its payload */
    __u32 flags, queue_id, in_sync_count, out_sync_count, cmdbuf_size, pad;
};

enum drm_asahi_cmd_type {
    DRM_ASAHI_CMD_RENDER,
    DRM_ASAHI_CMD_COMPUTE,
    DRM_ASAHI_SET_VERTEX_ATTACHMENTS,
    DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS,
    DRM_ASAHI_SET_COMPUTE_ATTACHMENTS,
};

/* A barrier of n waits for the first n render (vdm) or compute (cdm) commands of the submission,
 * and for those of all earlier submissions. */
#define DRM_ASAHI_BARRIER_NONE 0xffffu

struct drm_asahi_cmd_header {
    __u16 cmd_type, size, vdm_barrier, cdm_barrier;
};

/* ---- Commands ---- */

struct drm_asahi_attachment {
    __u64 pointer, size;
    __u32 pad, flags;
};

struct drm_asahi_zls_buffer {
    __u64 base, comp_base;
    __u32 stride, comp_stride;
};

struct drm_asahi_timestamp {
    __u32 handle, offset;
};

struct drm_asahi_timestamps {
    struct drm_asahi_timestamp start, end;
};

struct drm_asahi_helper_program {
    __u32 binary, cfg;
    __u64 data;
};

struct drm_asahi_bg_eot {
    __u32 usc, rsrc_spec;
};

enum drm_asahi_render_flags {
    DRM_ASAHI_RENDER_VERTEX_SCRATCH = 1 << 0,
    DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES = 1 << 1,
    DRM_ASAHI_RENDER_NO_VERTEX_CLUSTERING = 1 << 2,
    DRM_ASAHI_RENDER_DBIAS_IS_INT = 1 << 18,
};

struct drm_asahi_cmd_render {
    __u32 flags, isp_zls_pixels;
    __u64 vdm_ctrl_stream_base;
    struct drm_asahi_helper_program vertex_helper, fragment_helper;
    __u64 isp_scissor_base, isp_dbias_base, isp_oclqry_base;
    struct drm_asahi_zls_buffer depth, stencil;
    __u64 zls_ctrl, ppp_multisamplectl, sampler_heap;
    __u32 ppp_ctrl;
    __u16 width_px, height_px, layers, sampler_count;
    __u8 utile_width_px, utile_height_px, samples, sample_size_B;
    __u32 isp_merge_upper_x, isp_merge_upper_y;
    struct drm_asahi_bg_eot bg, eot, partial_bg, partial_eot;
    __u32 isp_bgobjdepth, isp_bgobjvals;
    struct drm_asahi_timestamps ts_vtx, ts_frag;
};

struct drm_asahi_cmd_compute {
    __u32 flags, sampler_count;
    __u64 cdm_ctrl_stream_base, cdm_ctrl_stream_end, sampler_heap;
    struct drm_asahi_helper_program helper;
    struct drm_asahi_timestamps ts;
};

/* ---- Request numbers ---- */

#define DRM_IOCTL_ASAHI(direction, id, type)                                                       \
    DRM_IO##direction(DRM_COMMAND_BASE + DRM_ASAHI_##id, struct drm_asahi_##type)

#define DRM_IOCTL_ASAHI_GET_PARAMS DRM_IOCTL_ASAHI(W, GET_PARAMS, get_params)
#define DRM_IOCTL_ASAHI_GET_TIME DRM_IOCTL_ASAHI(WR, GET_TIME, get_time)
#define DRM_IOCTL_ASAHI_VM_CREATE DRM_IOCTL_ASAHI(WR, VM_CREATE, vm_create)
#define DRM_IOCTL_ASAHI_VM_DESTROY DRM_IOCTL_ASAHI(W, VM_DESTROY, vm_destroy)
#define DRM_IOCTL_ASAHI_VM_BIND DRM_IOCTL_ASAHI(W, VM_BIND, vm_bind)
#define DRM_IOCTL_ASAHI_GEM_CREATE DRM_IOCTL_ASAHI(WR, GEM_CREATE, gem_create)
#define DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET DRM_IOCTL_ASAHI(WR, GEM_MMAP_OFFSET, gem_mmap_offset)
#define DRM_IOCTL_ASAHI_GEM_BIND_OBJECT DRM_IOCTL_ASAHI(WR, GEM_BIND_OBJECT, gem_bind_object)
#define DRM_IOCTL_ASAHI_QUEUE_CREATE DRM_IOCTL_ASAHI(WR, QUEUE_CREATE, queue_create)
#define DRM_IOCTL_ASAHI_QUEUE_DESTROY DRM_IOCTL_ASAHI(W, QUEUE_DESTROY, queue_destroy)
#define DRM_IOCTL_ASAHI_SUBMIT DRM_IOCTL_ASAHI(W, SUBMIT, submit)
