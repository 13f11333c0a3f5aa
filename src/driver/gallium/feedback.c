/*
 * Selection, feedback and the raster position, for shaders that Mesa cannot run on the CPU.
 *
 * The GPU runs them as kernels. The primitives that they emit then go to Mesa's draw module, with a
 * vertex shader that only copies, to be clipped and reported like any others.
 */
#include "base/loss.h"
#include "draw/draw_context.h"
#include "driver/gallium/geometry.h"
#include "driver/gallium/quince_public.h"
#include "tgsi/tgsi_from_mesa.h"
#include "tgsi/tgsi_ureg.h"

#define SLOT_B (4 * sizeof(uint32_t))
#define CLIP_DISTANCE_SLOTS (VARYING_BIT_CLIP_DIST0 | VARYING_BIT_CLIP_DIST1)

void qn_context_redirect_draws(struct pipe_context *pipe, struct draw_context *module,
                               bool runs_later_stages)
{
    qn_context(pipe)->draw_module = module;
    qn_context(pipe)->has_only_vertices = module && !runs_later_stages;
}

/* Attribute i goes to the mask's slot i. NULL if memory ran out. */
static struct draw_vertex_shader *create_copier(struct draw_context *module, uint64_t slots)
{
    struct ureg_program *program = ureg_create(PIPE_SHADER_VERTEX);
    if (!program)
        return NULL;

    unsigned attribute = 0;
    u_foreach_bit64 (slot, slots) {
        unsigned name, index;
        tgsi_get_gl_varying_semantic(slot, true, &name, &index);
        ureg_MOV(program, ureg_DECL_output(program, name, index),
                 ureg_DECL_vs_input(program, attribute++));
    }
    ureg_property(program, TGSI_PROPERTY_NUM_CLIPDIST_ENABLED,
                  4 * util_bitcount64(slots & CLIP_DISTANCE_SLOTS));
    ureg_END(program);

    const struct pipe_shader_state state = {.tokens = ureg_get_tokens(program, NULL)};
    struct draw_vertex_shader *shader =
        state.tokens ? draw_create_vertex_shader(module, &state) : NULL;
    ureg_free_tokens(state.tokens);
    ureg_destroy(program);
    return shader;
}

static void bind_records(struct draw_context *module, const struct qn_emitted *list, uint64_t slots)
{
    const struct pipe_vertex_buffer buffer = {.is_user_buffer = true, .buffer.user = list->records};
    struct pipe_vertex_element elements[PIPE_MAX_ATTRIBS];
    unsigned count = 0;
    u_foreach_bit64 (slot, slots) {
        elements[count++] = (struct pipe_vertex_element){
            .src_offset = SLOT_B * util_bitcount64(list->slots & BITFIELD64_MASK(slot)),
            .src_stride = SLOT_B * util_bitcount64(list->slots),
            .src_format = PIPE_FORMAT_R32G32B32A32_FLOAT,
        };
    }
    draw_set_mapped_vertex_buffer(module, 0, list->records, UINT32_MAX);
    draw_set_vertex_elements(module, count, elements);
    draw_set_vertex_buffers(module, 1, &buffer);
}

static void draw_indices(struct draw_context *module, enum mesa_prim mode, const uint32_t *indices,
                         uint32_t count)
{
    const struct pipe_draw_info info = {
        .mode = mode, .index_size = sizeof(uint32_t), .instance_count = 1, .max_index = UINT32_MAX};
    const struct pipe_draw_start_count_bias range = {.count = count};
    draw_set_indexes(module, indices, sizeof(uint32_t), count * sizeof(uint32_t));
    draw_vbo(module, &info, 0, NULL, &range, 1, 0);
    draw_set_indexes(module, NULL, 0, 0);
}

static bool slots_match(const struct qn_emitted *list, uint32_t line, unsigned slot, unsigned first)
{
    return memcmp(qn_emitted_slot(list, line - 1, 1, slot) + first,
                  qn_emitted_slot(list, line, 0, slot) + first,
                  SLOT_B - first * sizeof(uint32_t)) == 0;
}

/* The lines of a strip share a record, or else the outline shader has given them the same tags. */
static bool continues_strip(const struct qn_emitted *list, uint32_t line)
{
    if (!(list->slots & VARYING_BIT_FACE))
        return list->indices[2 * line - 1] == list->indices[2 * line];
    return slots_match(list, line, VARYING_SLOT_FACE, QN_OUTLINE_INSTANCE) &&
           slots_match(list, line, VARYING_SLOT_POS, 0);
}

/* Feedback reports where each strip begins, so the list becomes strips again. */
static bool draw_strips(struct draw_context *module, const struct qn_emitted *list,
                        const struct qn_emitted_run *run)
{
    uint32_t *strip = calloc((size_t)run->count + 1, sizeof(*strip)), length = 0;
    if (!strip)
        return false;
    for (uint32_t line = run->first, end = line + run->count; line < end; line++) {
        if (!length)
            strip[length++] = list->indices[2 * line];
        strip[length++] = list->indices[2 * line + 1];
        if (line + 1 == end || !continues_strip(list, line + 1)) {
            draw_indices(module, MESA_PRIM_LINE_STRIP, strip, length);
            length = 0;
        }
    }
    free(strip);
    return true;
}

void qn_feed_back(struct qn_context *context, const struct qn_emitted *list,
                  const struct qn_emitted_run *run)
{
    struct draw_context *module = context->draw_module;
    /* If no plane is enabled, the module takes that to mean all that are written. */
    const uint64_t unwanted = context->rasterizer->base.clip_plane_enable ? 0 : CLIP_DISTANCE_SLOTS;
    const uint64_t slots = list->slots & QN_FEEDBACK_SLOTS & ~unwanted;
    struct draw_vertex_shader *copier = create_copier(module, slots);
    bool drawn = copier;

    if (copier) {
        draw_bind_vertex_shader(module, copier);
        bind_records(module, list, slots);
        if (list->corners == 2)
            drawn = draw_strips(module, list, run);
        else
            draw_indices(module, list->corners == 1 ? MESA_PRIM_POINTS : MESA_PRIM_TRIANGLES,
                         list->indices + (size_t)run->first * list->corners,
                         run->count * list->corners);
        draw_bind_vertex_shader(module, NULL);
        draw_set_mapped_vertex_buffer(module, 0, NULL, 0);
        draw_set_vertex_buffers(module, 0, NULL);
        draw_delete_vertex_shader(module, copier);
    }
    if (!drawn)
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot allocate a draw's feedback, so it is dropped");
}
