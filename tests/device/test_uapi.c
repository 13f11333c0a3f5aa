/* Our declaration of the UAPI against the sizes, offsets and values of Linux's. */
#include <stdlib.h>
#include <string.h>

#include "support/vectors.h"
#include "uapi/asahi_drm.h"

#define STRUCT(name) {"drm_asahi_" #name, 0, sizeof(struct drm_asahi_##name)}
#define FIELD(name, field)                                                                         \
    {"drm_asahi_" #name "." #field, offsetof(struct drm_asahi_##name, field),                      \
     sizeof(((struct drm_asahi_##name *)0)->field)}
#define VALUE(name) {#name, name, 0}

static const struct fact {
    const char *name;
    uint64_t value, size_B;
} facts[] = {
    STRUCT(params_global),
    FIELD(params_global, features),
    FIELD(params_global, gpu_generation),
    FIELD(params_global, gpu_variant),
    FIELD(params_global, gpu_revision),
    FIELD(params_global, chip_id),
    FIELD(params_global, num_dies),
    FIELD(params_global, num_clusters_total),
    FIELD(params_global, num_cores_per_cluster),
    FIELD(params_global, max_frequency_khz),
    FIELD(params_global, core_masks),
    FIELD(params_global, vm_start),
    FIELD(params_global, vm_end),
    FIELD(params_global, vm_kernel_min_size),
    FIELD(params_global, max_commands_per_submission),
    FIELD(params_global, max_attachments),
    FIELD(params_global, command_timestamp_frequency_hz),
    STRUCT(get_params),
    FIELD(get_params, param_group),
    FIELD(get_params, pad),
    FIELD(get_params, pointer),
    FIELD(get_params, size),
    STRUCT(get_time),
    FIELD(get_time, flags),
    FIELD(get_time, gpu_timestamp),
    STRUCT(vm_create),
    FIELD(vm_create, kernel_start),
    FIELD(vm_create, kernel_end),
    FIELD(vm_create, vm_id),
    FIELD(vm_create, pad),
    STRUCT(vm_destroy),
    FIELD(vm_destroy, vm_id),
    FIELD(vm_destroy, pad),
    STRUCT(gem_create),
    FIELD(gem_create, size),
    FIELD(gem_create, flags),
    FIELD(gem_create, vm_id),
    FIELD(gem_create, handle),
    FIELD(gem_create, pad),
    STRUCT(gem_mmap_offset),
    FIELD(gem_mmap_offset, handle),
    FIELD(gem_mmap_offset, flags),
    FIELD(gem_mmap_offset, offset),
    STRUCT(gem_bind_op),
    FIELD(gem_bind_op, flags),
    FIELD(gem_bind_op, handle),
    FIELD(gem_bind_op, offset),
    FIELD(gem_bind_op, range),
    FIELD(gem_bind_op, addr),
    STRUCT(vm_bind),
    FIELD(vm_bind, vm_id),
    FIELD(vm_bind, num_binds),
    FIELD(vm_bind, stride),
    FIELD(vm_bind, pad),
    FIELD(vm_bind, userptr),
    STRUCT(gem_bind_object),
    FIELD(gem_bind_object, op),
    FIELD(gem_bind_object, flags),
    FIELD(gem_bind_object, handle),
    FIELD(gem_bind_object, vm_id),
    FIELD(gem_bind_object, offset),
    FIELD(gem_bind_object, range),
    FIELD(gem_bind_object, object_handle),
    FIELD(gem_bind_object, pad),
    STRUCT(queue_create),
    FIELD(queue_create, flags),
    FIELD(queue_create, vm_id),
    FIELD(queue_create, priority),
    FIELD(queue_create, queue_id),
    FIELD(queue_create, usc_exec_base),
    STRUCT(queue_destroy),
    FIELD(queue_destroy, queue_id),
    FIELD(queue_destroy, pad),
    STRUCT(sync),
    FIELD(sync, sync_type),
    FIELD(sync, handle),
    FIELD(sync, timeline_value),
    STRUCT(submit),
    FIELD(submit, syncs),
    FIELD(submit, cmdbuf),
    FIELD(submit, flags),
    FIELD(submit, queue_id),
    FIELD(submit, in_sync_count),
    FIELD(submit, out_sync_count),
    FIELD(submit, cmdbuf_size),
    FIELD(submit, pad),
    STRUCT(cmd_header),
    FIELD(cmd_header, cmd_type),
    FIELD(cmd_header, size),
    FIELD(cmd_header, vdm_barrier),
    FIELD(cmd_header, cdm_barrier),
    STRUCT(attachment),
    FIELD(attachment, pointer),
    FIELD(attachment, size),
    FIELD(attachment, pad),
    FIELD(attachment, flags),
    STRUCT(zls_buffer),
    FIELD(zls_buffer, base),
    FIELD(zls_buffer, comp_base),
    FIELD(zls_buffer, stride),
    FIELD(zls_buffer, comp_stride),
    STRUCT(timestamp),
    FIELD(timestamp, handle),
    FIELD(timestamp, offset),
    STRUCT(timestamps),
    FIELD(timestamps, start),
    FIELD(timestamps, end),
    STRUCT(helper_program),
    FIELD(helper_program, binary),
    FIELD(helper_program, cfg),
    FIELD(helper_program, data),
    STRUCT(bg_eot),
    FIELD(bg_eot, usc),
    FIELD(bg_eot, rsrc_spec),
    STRUCT(cmd_render),
    FIELD(cmd_render, flags),
    FIELD(cmd_render, isp_zls_pixels),
    FIELD(cmd_render, vdm_ctrl_stream_base),
    FIELD(cmd_render, vertex_helper),
    FIELD(cmd_render, fragment_helper),
    FIELD(cmd_render, isp_scissor_base),
    FIELD(cmd_render, isp_dbias_base),
    FIELD(cmd_render, isp_oclqry_base),
    FIELD(cmd_render, depth),
    FIELD(cmd_render, stencil),
    FIELD(cmd_render, zls_ctrl),
    FIELD(cmd_render, ppp_multisamplectl),
    FIELD(cmd_render, sampler_heap),
    FIELD(cmd_render, ppp_ctrl),
    FIELD(cmd_render, width_px),
    FIELD(cmd_render, height_px),
    FIELD(cmd_render, layers),
    FIELD(cmd_render, sampler_count),
    FIELD(cmd_render, utile_width_px),
    FIELD(cmd_render, utile_height_px),
    FIELD(cmd_render, samples),
    FIELD(cmd_render, sample_size_B),
    FIELD(cmd_render, isp_merge_upper_x),
    FIELD(cmd_render, isp_merge_upper_y),
    FIELD(cmd_render, bg),
    FIELD(cmd_render, eot),
    FIELD(cmd_render, partial_bg),
    FIELD(cmd_render, partial_eot),
    FIELD(cmd_render, isp_bgobjdepth),
    FIELD(cmd_render, isp_bgobjvals),
    FIELD(cmd_render, ts_vtx),
    FIELD(cmd_render, ts_frag),
    STRUCT(cmd_compute),
    FIELD(cmd_compute, flags),
    FIELD(cmd_compute, sampler_count),
    FIELD(cmd_compute, cdm_ctrl_stream_base),
    FIELD(cmd_compute, cdm_ctrl_stream_end),
    FIELD(cmd_compute, sampler_heap),
    FIELD(cmd_compute, helper),
    FIELD(cmd_compute, ts),
    VALUE(DRM_ASAHI_GET_PARAMS),
    VALUE(DRM_ASAHI_GET_TIME),
    VALUE(DRM_ASAHI_VM_CREATE),
    VALUE(DRM_ASAHI_VM_DESTROY),
    VALUE(DRM_ASAHI_VM_BIND),
    VALUE(DRM_ASAHI_GEM_CREATE),
    VALUE(DRM_ASAHI_GEM_MMAP_OFFSET),
    VALUE(DRM_ASAHI_GEM_BIND_OBJECT),
    VALUE(DRM_ASAHI_QUEUE_CREATE),
    VALUE(DRM_ASAHI_QUEUE_DESTROY),
    VALUE(DRM_ASAHI_SUBMIT),
    VALUE(DRM_ASAHI_FEATURE_SOFT_FAULTS),
    VALUE(DRM_ASAHI_GEM_WRITEBACK),
    VALUE(DRM_ASAHI_GEM_VM_PRIVATE),
    VALUE(DRM_ASAHI_BIND_UNBIND),
    VALUE(DRM_ASAHI_BIND_READ),
    VALUE(DRM_ASAHI_BIND_WRITE),
    VALUE(DRM_ASAHI_BIND_SINGLE_PAGE),
    VALUE(DRM_ASAHI_BIND_OBJECT_OP_BIND),
    VALUE(DRM_ASAHI_BIND_OBJECT_OP_UNBIND),
    VALUE(DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS),
    VALUE(DRM_ASAHI_PRIORITY_LOW),
    VALUE(DRM_ASAHI_PRIORITY_MEDIUM),
    VALUE(DRM_ASAHI_PRIORITY_HIGH),
    VALUE(DRM_ASAHI_PRIORITY_REALTIME),
    VALUE(DRM_ASAHI_SYNC_SYNCOBJ),
    VALUE(DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ),
    VALUE(DRM_ASAHI_CMD_RENDER),
    VALUE(DRM_ASAHI_CMD_COMPUTE),
    VALUE(DRM_ASAHI_SET_VERTEX_ATTACHMENTS),
    VALUE(DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS),
    VALUE(DRM_ASAHI_SET_COMPUTE_ATTACHMENTS),
    VALUE(DRM_ASAHI_RENDER_VERTEX_SCRATCH),
    VALUE(DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES),
    VALUE(DRM_ASAHI_RENDER_NO_VERTEX_CLUSTERING),
    VALUE(DRM_ASAHI_RENDER_DBIAS_IS_INT),
    VALUE(DRM_ASAHI_MAX_CLUSTERS),
    VALUE(DRM_ASAHI_BARRIER_NONE),
    VALUE(DRM_IOCTL_ASAHI_GET_PARAMS),
    VALUE(DRM_IOCTL_ASAHI_GET_TIME),
    VALUE(DRM_IOCTL_ASAHI_VM_CREATE),
    VALUE(DRM_IOCTL_ASAHI_VM_DESTROY),
    VALUE(DRM_IOCTL_ASAHI_VM_BIND),
    VALUE(DRM_IOCTL_ASAHI_GEM_CREATE),
    VALUE(DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET),
    VALUE(DRM_IOCTL_ASAHI_GEM_BIND_OBJECT),
    VALUE(DRM_IOCTL_ASAHI_QUEUE_CREATE),
    VALUE(DRM_IOCTL_ASAHI_QUEUE_DESTROY),
    VALUE(DRM_IOCTL_ASAHI_SUBMIT),
};

static const struct fact *find_fact(const char *name)
{
    for (size_t i = 0; i < QN_ARRAY_SIZE(facts); i++) {
        if (strcmp(facts[i].name, name) == 0)
            return &facts[i];
    }
    return NULL;
}

static void every_row_of_the_vectors_holds(void **state)
{
    (void)state;
    struct qn_tsv tsv;
    size_t rows = 0;

    for (qn_tsv_open(&tsv, "uapi.tsv"); qn_tsv_next(&tsv); rows++) {
        const char *name = qn_tsv_cell(&tsv, "name");
        const struct fact *fact = find_fact(name);
        if (!fact || fact->value != strtoull(qn_tsv_cell(&tsv, "value"), NULL, 0) ||
            fact->size_B != strtoull(qn_tsv_cell(&tsv, "size"), NULL, 0))
            fail_msg("%s is missing or differs", name);
    }
    assert_int_equal(rows, QN_ARRAY_SIZE(facts));
}

static void commands_have_their_published_sizes(void **state)
{
    (void)state;
    assert_int_equal(sizeof(struct drm_asahi_cmd_render), 240);
    assert_int_equal(sizeof(struct drm_asahi_cmd_compute), 64);
    assert_int_equal(DRM_IOCTL_ASAHI_SUBMIT, 0x4028644a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_of_the_vectors_holds),
        cmocka_unit_test(commands_have_their_published_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
