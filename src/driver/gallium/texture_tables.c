/* Writes the tables through which a stage finds its textures, samplers and images. */
#include "driver/gallium/images.h"
#include "driver/gallium/textures.h"

static struct qn_format sampled_format(const struct qn_stage_state *stage, unsigned unit)
{
    const struct qn_texture_view *view = (struct qn_texture_view *)stage->views[unit];
    struct qn_format format = view->texture.view.format;
    if (qn_stage_layout(stage)->unswizzled_textures & BITFIELD_BIT(unit))
        qn_format_from_pipe(view->base.format, &format);
    return format;
}

/* 0 if the unit needs none. */
static unsigned array_twin_slot(const struct qn_stage_state *stage, unsigned unit)
{
    const struct qn_binding_layout *layout = qn_stage_layout(stage);
    const struct qn_texture_view *view = (struct qn_texture_view *)stage->views[unit];
    if (!(stage->emulated_edges & layout->described_textures & BITFIELD_BIT(unit)) ||
        view->texture.view.dimension != layout->dimensions[unit] ||
        !qn_sampler_needs_array_twin(stage->samplers[unit], layout->dimensions[unit]))
        return 0;
    return qn_image_slot(layout, layout->image_count) + unit * QN_SLOTS(struct qn_array_twin);
}

static struct qn_descriptor describe_unit(struct qn_batch *batch,
                                          const struct qn_stage_state *stage, unsigned unit)
{
    const struct qn_binding_layout *layout = qn_stage_layout(stage);
    struct qn_texture_view *view = (struct qn_texture_view *)stage->views[unit];
    uint64_t zeros = batch->job->runtime->zeros->address;
    if (!(layout->described_textures & BITFIELD_BIT(unit)))
        return qn_null_texture_descriptor(zeros, QN_HW_DIMENSION_2D);
    /* What Mesa binds for an incomplete multisampled texture has only one sample. */
    if (!view || view->texture.view.dimension != layout->dimensions[unit])
        return qn_null_texture_descriptor(zeros, layout->dimensions[unit]);

    qn_bind_texture_view(batch, view);
    if (likely(!(layout->unswizzled_textures & BITFIELD_BIT(unit))))
        return view->texture.descriptor;
    struct qn_image_view unswizzled = view->texture.view;
    unswizzled.format = sampled_format(stage, unit);
    return qn_texture_descriptor(&unswizzled);
}

static void write_texture_values(struct qn_batch *batch, const struct qn_stage_state *stage,
                                 struct qn_descriptor *table)
{
    const struct qn_binding_layout *layout = qn_stage_layout(stage);
    for (unsigned i = 0; i < layout->texture_count; i++) {
        const struct pipe_sampler_view *view = stage->views[i];
        void *values = &table[qn_texture_values_slot(layout, i)];
        if (layout->buffer_textures & BITFIELD_BIT(i))
            *(struct qn_image_values *)values = qn_bind_buffer_texture(batch, view);
        else if (view && !qn_is_buffer_view(view))
            *(struct qn_texture_values *)values = ((struct qn_texture_view *)view)->texture.values;
        else
            *(struct qn_texture_values *)values = QN_NULL_TEXTURE_VALUES;

        const unsigned twin = array_twin_slot(stage, i);
        if (twin) {
            const struct qn_format format = sampled_format(stage, i);
            *(struct qn_array_twin *)&table[twin] =
                qn_texture_array_twin(&((struct qn_texture_view *)view)->texture, &format);
        }
    }
    for (unsigned i = 0; i < layout->image_count; i++)
        *(struct qn_image_values *)&table[qn_image_slot(layout, i)] =
            qn_bind_image(batch, &stage->images[i], layout->written_images & BITFIELD_BIT(i));
}

static void write_sampler_values(const struct qn_stage_state *stage, struct qn_descriptor *table)
{
    const struct qn_binding_layout *layout = qn_stage_layout(stage);
    for (unsigned i = 0; i < layout->sampler_count; i++) {
        const struct qn_sampler *sampler = stage->samplers[i];
        struct qn_sampler_values values =
            sampler ? qn_sampler_values(sampler) : (struct qn_sampler_values){0};
        if (array_twin_slot(stage, i))
            values.array_twin = stage->numbers.first_texture_slot + array_twin_slot(stage, i);
        if ((stage->emulated_edges & BITFIELD_BIT(i)) &&
            qn_sampler_needs_added_border(sampler, stage->views[i]->format)) {
            const struct qn_texture_view *view = (struct qn_texture_view *)stage->views[i];
            unsigned twin = qn_white_twin_slot(layout, i);
            table[twin] = qn_sampler_white_border_descriptor(sampler);
            qn_sampler_add_border(sampler, view->texture.view.format.swizzle,
                                  stage->numbers.first_sampler_slot + twin, &values);
        }
        memcpy(&table[qn_sampler_values_slot(layout, i)], &values, sizeof(values));
    }
}

static bool reads_values(const struct qn_stage_state *stage, enum qn_root table)
{
    return stage->program->info.resources.root_mask & BITFIELD_BIT(table);
}

static uint32_t count_texture_slots(const struct qn_stage_state *stage)
{
    const struct qn_binding_layout *layout = qn_stage_layout(stage);
    if (!reads_values(stage, QN_ROOT_TEXTURES))
        return layout->texture_count;
    return qn_image_slot(layout, layout->image_count) +
           (stage->emulated_edges ? layout->texture_count * QN_SLOTS(struct qn_array_twin) : 0);
}

static uint32_t count_sampler_slots(const struct qn_stage_state *stage)
{
    const struct qn_binding_layout *layout = qn_stage_layout(stage);
    return reads_values(stage, QN_ROOT_SAMPLERS)
               ? qn_white_twin_slot(layout, layout->sampler_count)
               : (uint32_t)layout->sampler_count + layout->uses_fetch_sampler;
}

static void write_textures(struct qn_batch *batch, const struct qn_stage_state *stage,
                           struct qn_descriptor *table)
{
    for (unsigned i = 0; i < qn_stage_layout(stage)->texture_count; i++)
        table[i] = describe_unit(batch, stage, i);
    if (reads_values(stage, QN_ROOT_TEXTURES))
        write_texture_values(batch, stage, table);
}

static void write_samplers(const struct qn_stage_state *stage, struct qn_descriptor *table)
{
    const struct qn_binding_layout *layout = qn_stage_layout(stage);
    for (unsigned i = 0; i < layout->sampler_count; i++) {
        enum pipe_format format = stage->views[i] ? stage->views[i]->format : PIPE_FORMAT_NONE;
        table[i] = stage->samplers[i] ? qn_sampler_descriptor_for(stage->samplers[i], format)
                                      : qn_fetch_sampler_descriptor();
    }
    if (layout->uses_fetch_sampler)
        table[layout->sampler_count] = qn_fetch_sampler_descriptor();
    if (reads_values(stage, QN_ROOT_SAMPLERS))
        write_sampler_values(stage, table);
}

static struct qn_table_part allocate_table(struct qn_batch *batch, unsigned slots)
{
    static_assert(sizeof(struct qn_descriptor) == QN_SLOT_SIZE_B, "a descriptor fills a slot");
    const struct qn_span span =
        slots ? qn_job_allocate(batch->job, (size_t)slots * QN_SLOT_SIZE_B) : (struct qn_span){0};
    return (struct qn_table_part){.slots = span.cpu, .root = span.gpu};
}

void qn_bind_textures(struct qn_batch *batch, struct qn_stage_state *stage)
{
    const uint32_t slots[2] = {count_texture_slots(stage), count_sampler_slots(stage)};
    struct qn_table_part parts[2] = {0};
    if (unlikely(qn_stage_layout(stage)->uses_handles)) {
        qn_take_handle_tables(batch, stage, slots, parts);
    } else {
        parts[0] = allocate_table(batch, slots[0]);
        parts[1] = allocate_table(batch, slots[1]);
    }
    stage->roots[QN_ROOT_TEXTURES] = parts[0].root;
    stage->roots[QN_ROOT_SAMPLERS] = parts[1].root;
    stage->numbers.first_texture_slot = parts[0].first_slot;
    stage->numbers.first_sampler_slot = parts[1].first_slot;
    if (parts[0].slots)
        write_textures(batch, stage, parts[0].slots);
    if (parts[1].slots)
        write_samplers(stage, parts[1].slots);
}
