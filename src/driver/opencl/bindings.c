/* Binds a kernel's buffers, images and samplers, and writes the tables that kernel.h describes. */
#include "driver/gallium/images.h"
#include "driver/gallium/textures.h"
#include "driver/opencl/context.h"
#include "util/u_inlines.h"

struct qn_cl_sampler {
    struct qn_sampler sampler;
    bool is_unnormalised;
};

/* Each handle is an offset among the arguments, to which the buffer's address is added. */
static void set_buffers(struct pipe_context *pipe, UNUSED unsigned first, unsigned count,
                        struct pipe_resource **buffers, uint32_t **handles)
{
    struct util_dynarray *bound = &qn_cl_context(pipe)->bindings.buffers;
    util_dynarray_clear(bound);
    for (unsigned i = 0; buffers && i < count; i++) {
        uint64_t address;
        memcpy(&address, handles[i], sizeof(address));
        address += qn_resource_address(qn_resource(buffers[i]));
        memcpy(handles[i], &address, sizeof(address));
        util_dynarray_append(bound, struct pipe_resource *, buffers[i]);
    }
}

static void set_textures(struct pipe_context *pipe, UNUSED enum pipe_shader_type stage,
                         unsigned first, unsigned count, unsigned unbind_count, bool take_ownership,
                         struct pipe_sampler_view **views)
{
    struct pipe_sampler_view **bound = qn_cl_context(pipe)->bindings.textures;
    for (unsigned i = 0; i < count + unbind_count && first + i < QN_CL_MAX_TEXTURES; i++) {
        struct pipe_sampler_view *view = views && i < count ? views[i] : NULL;
        pipe_sampler_view_reference(&bound[first + i], take_ownership ? NULL : view);
        bound[first + i] = view;
    }
}

static void set_images(struct pipe_context *pipe, UNUSED enum pipe_shader_type stage,
                       unsigned first, unsigned count, unsigned unbind_count,
                       const struct pipe_image_view *views)
{
    struct pipe_image_view *bound = qn_cl_context(pipe)->bindings.images;
    for (unsigned i = 0; i < count + unbind_count && first + i < QN_CL_MAX_IMAGES; i++)
        bound[first + i] = views && i < count ? views[i] : (struct pipe_image_view){0};
}

static void *create_sampler(UNUSED struct pipe_context *pipe,
                            const struct pipe_sampler_state *state)
{
    struct qn_cl_sampler *sampler = malloc(sizeof(*sampler));
    if (sampler) {
        qn_translate_sampler(&sampler->sampler, state);
        sampler->is_unnormalised = state->unnormalized_coords;
    }
    return sampler;
}

static void set_samplers(struct pipe_context *pipe, UNUSED enum pipe_shader_type stage,
                         unsigned first, unsigned count, void **samplers)
{
    for (unsigned i = 0; i < count && first + i < QN_CL_MAX_SAMPLERS; i++)
        qn_cl_context(pipe)->bindings.samplers[first + i] = samplers ? samplers[i] : NULL;
}

static void delete_sampler(UNUSED struct pipe_context *pipe, void *sampler)
{
    free(sampler);
}

static struct qn_texture_entry bind_texture(struct qn_batch *batch, struct pipe_sampler_view *base)
{
    if (!base || qn_is_buffer_view(base))
        return (struct qn_texture_entry){.image = qn_bind_buffer_texture(batch, base)};
    struct qn_texture_view *view = (struct qn_texture_view *)base;
    qn_bind_texture_view(batch, view);
    return (struct qn_texture_entry){view->texture.descriptor, .values = view->texture.values};
}

static uint64_t bind_textures(struct qn_batch *batch, const struct qn_cl_bindings *bound,
                              const struct qn_cl_layout *layout)
{
    const struct qn_span span =
        qn_job_allocate(batch->job, (layout->texture_count + layout->image_count) *
                                        sizeof(struct qn_texture_entry));
    struct qn_texture_entry *entry = span.cpu;
    for (unsigned i = 0; entry && i < layout->texture_count; i++)
        *entry++ = bind_texture(batch, bound->textures[i]);
    for (unsigned i = 0; entry && i < layout->image_count; i++) {
        *entry++ = (struct qn_texture_entry){
            .image = qn_bind_image(batch, &bound->images[i], layout->written_images >> i & 1)};
    }
    return span.gpu;
}

/* OpenCL's only border is zeros, whose descriptor suits every format. */
static void bind_samplers(struct qn_batch *batch, const struct qn_cl_bindings *bound,
                          unsigned count, uint64_t roots[QN_ROOT_COUNT])
{
    struct qn_sampler_entry entries[1 + QN_CL_MAX_SAMPLERS];
    union qn_cl_sampler_modes modes = {0};
    for (unsigned i = 0; i <= count; i++)
        entries[i] = (struct qn_sampler_entry){.descriptor = qn_fetch_sampler_descriptor()};
    for (unsigned i = 0; i < count; i++) {
        const struct qn_cl_sampler *sampler = bound->samplers[i];
        if (!sampler)
            continue;
        entries[1 + i].descriptor = sampler->sampler.descriptor;
        entries[1 + i].values = qn_sampler_values(&sampler->sampler);
        modes.unnormalised |= (uint32_t)sampler->is_unnormalised << i;
        modes.nearest |= (uint32_t)(sampler->sampler.state.magnify == QN_HW_FILTER_NEAREST) << i;
    }
    roots[QN_ROOT_SAMPLERS] = qn_job_upload(batch->job, entries, (1 + count) * sizeof(entries[0]));
    roots[QN_CL_ROOT_MODES] = modes.root;
}

void qn_cl_bind(struct qn_batch *batch, const struct qn_cl_layout *layout,
                uint64_t roots[QN_ROOT_COUNT])
{
    const struct qn_cl_bindings *bound = &qn_cl_context(&batch->context->base)->bindings;
    const struct pipe_constant_buffer *arguments = &batch->context->compute.buffers[0];

    /* Nothing says which of them the kernel writes. */
    util_dynarray_foreach (&bound->buffers, struct pipe_resource *, buffer) {
        qn_batch_write_resource(batch, qn_resource(*buffer));
        util_range_add(*buffer, &qn_resource(*buffer)->defined_range, 0, (*buffer)->width0);
    }
    if (layout->has_arguments) {
        roots[QN_CL_ROOT_ARGUMENTS] =
            qn_job_upload(batch->job, arguments->user_buffer, arguments->buffer_size);
    }
    if (layout->texture_count || layout->image_count)
        roots[QN_ROOT_TEXTURES] = bind_textures(batch, bound, layout);
    if (layout->texture_count)
        bind_samplers(batch, bound, layout->sampler_count, roots);
}

void qn_cl_init_bindings(struct pipe_context *pipe)
{
    pipe->set_global_binding = set_buffers;
    pipe->set_sampler_views = set_textures;
    pipe->set_shader_images = set_images;
    pipe->create_sampler_state = create_sampler;
    pipe->bind_sampler_states = set_samplers;
    pipe->delete_sampler_state = delete_sampler;
}
