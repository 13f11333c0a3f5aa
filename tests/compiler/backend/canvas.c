/* Builds, draws and reads back the tests' canvas. */
#include "canvas.h"

#include "driver/runtime/dispatch.h"
#include "driver/runtime/draw.h"

#define VERTICES 256

struct image {
    struct qn_planes planes;
    struct qn_bo *bo;
};

static struct qn_device *device;
static struct qn_queue *queue;
static struct qn_runtime *runtime;
static struct qn_bo *memory;
static struct canvas canvas;

int canvas_set_up(UNUSED void **state)
{
    struct qn_reason why;

    glsl_type_singleton_init_or_ref();
    device = qn_device_open("sim", &why);
    if (!device) {
        print_error("%s\n", why.text);
        return -1;
    }
    queue = qn_queue_create(device);
    runtime = qn_runtime_create(device);
    memory =
        qn_bo_create(device, (TABLE_WORDS + 2 * VERTICES) * sizeof(uint32_t), QN_WINDOW_GENERAL, 0);
    return queue && runtime && memory ? 0 : -1;
}

static void free_shaders(void)
{
    ralloc_free(canvas.vertex.shader);
    ralloc_free(canvas.fragment.shader);
}

int canvas_tear_down(UNUSED void **state)
{
    free_shaders();
    qn_bo_unref(memory);
    qn_runtime_destroy(runtime);
    qn_queue_destroy(queue);
    qn_device_close(device);
    glsl_type_singleton_decref();
    return 0;
}

nir_def *canvas_word(nir_builder *b, nir_def *index)
{
    return nir_iadd_imm(b, nir_u2u64(b, nir_imul_imm(b, index, sizeof(uint32_t))), memory->address);
}

void canvas_store(nir_builder *b, nir_def *index, nir_def *value)
{
    nir_store_global(b, canvas_word(b, index), sizeof(uint32_t), value, 1);
}

nir_def *canvas_add(nir_builder *b, unsigned index, nir_def *value)
{
    return nir_global_atomic(b, 32, canvas_word(b, nir_imm_int(b, (int)index)), value,
                             .atomic_op = nir_atomic_op_iadd);
}

static nir_def *pixel_along(nir_builder *b, unsigned axis)
{
    return nir_f2u32(b, nir_channel(b, nir_load_frag_coord(b), axis));
}

nir_def *canvas_x(nir_builder *b)
{
    return pixel_along(b, 0);
}

nir_def *canvas_pixel(nir_builder *b)
{
    return nir_iadd(b, nir_imul_imm(b, pixel_along(b, 1), CANVAS_PX), pixel_along(b, 0));
}

static nir_variable *variable_at(nir_builder *b, nir_variable_mode mode, int location,
                                 const glsl_type *type)
{
    return nir_get_variable_with_location(b->shader, mode, location, type);
}

nir_def *canvas_provoking_vertex(nir_builder *b)
{
    nir_variable *input = variable_at(b, nir_var_shader_in, VARYING_SLOT_VAR0, glsl_uint_type());

    input->data.interpolation = INTERP_MODE_FLAT;
    return nir_load_var(b, input);
}

void canvas_output(nir_builder *b, gl_frag_result slot, nir_def *value)
{
    nir_store_var(b, variable_at(b, nir_var_shader_out, slot, glsl_uint_type()), value, 1);
}

static void place_vertex(nir_builder *b)
{
    nir_def *id = nir_load_vertex_id(b);
    nir_def *place = nir_load_global(
        b, canvas_word(b, nir_iadd_imm(b, nir_imul_imm(b, id, 2), TABLE_WORDS)), 4, 2, 32);
    nir_def *xy = nir_ffma_imm12(b, place, 2.0 / CANVAS_PX, -1.0);

    nir_store_var(b, variable_at(b, nir_var_shader_out, VARYING_SLOT_POS, glsl_vec4_type()),
                  nir_vec4(b, nir_channel(b, xy, 0), nir_channel(b, xy, 1), nir_imm_float(b, 0.5f),
                           nir_imm_float(b, 1.0f)),
                  BITFIELD_MASK(4));
    nir_store_var(b, variable_at(b, nir_var_shader_out, VARYING_SLOT_VAR0, glsl_uint_type()), id,
                  1);
}

struct canvas *canvas_begin(void)
{
    static const float strip[][2] = {
        {0, 0}, {CANVAS_PX, 0}, {0, CANVAS_PX}, {CANVAS_PX, CANVAS_PX}};
    const float half = CANVAS_PX / 2.0f;

    free_shaders();
    memset(memory->map, 0, memory->size_B);
    canvas = (struct canvas){
        .vertex = nir_builder_init_simple_shader(MESA_SHADER_VERTEX, qn_nir_options(), "test"),
        .fragment = nir_builder_init_simple_shader(MESA_SHADER_FRAGMENT, qn_nir_options(), "test"),
        .positions = (float(*)[2])((uint32_t *)memory->map + TABLE_WORDS),
        .table = memory->map,
        .table_address = memory->address,
        .samples = 1,
        .state.raster.line_width_px = 1,
        .state.viewport = qn_viewport((float[]){half, half, 0}, (float[]){half, half, 1}, true),
        .depth = 1,
    };
    memcpy(canvas.positions, strip, sizeof(strip));
    place_vertex(&canvas.vertex);
    return &canvas;
}

static struct qn_attachment attach(struct image *image, enum pipe_format format)
{
    const struct qn_image_shape shape = {.width_px = CANVAS_PX,
                                         .height_px = CANVAS_PX,
                                         .layers = 1,
                                         .levels = 1,
                                         .samples = canvas.samples};

    image->bo = qn_bo_create(device, qn_planes_lay_out(&image->planes, format, shape),
                             QN_WINDOW_GENERAL, 0);
    assert_non_null(image->bo);
    return (struct qn_attachment){&image->planes, image->bo->address, format, 0, 0};
}

static const void *element(const struct image *image, const struct qn_plane *plane, uint32_t x,
                           uint32_t y)
{
    return (const uint8_t *)image->bo->map + plane->offset_B +
           qn_layout_element_offset_B(&plane->layout, 0, x, y);
}

static struct qn_source *make_source(const nir_builder *b)
{
    struct qn_source *source = qn_source_create(runtime, nir_shader_clone(NULL, b->shader));

    assert_non_null(source);
    return source;
}

static void bind_shaders(struct qn_pass *pass, struct qn_source *vertex, struct qn_source *fragment)
{
    const struct qn_fragment_values values = {.max_depth = 1};
    const uint64_t roots[QN_ROOT_COUNT] = {[QN_ROOT_STAGE_VALUES] =
                                               qn_job_upload(pass->job, &values, sizeof(values))};
    struct qn_program_key key;

    qn_program_key_init(&key, QN_PROGRAM_FRAGMENT);
    key.fragment.tile = pass->tile_format;
    key.fragment.blend[0].write_mask = BITFIELD_MASK(4);

    const struct qn_program *program = qn_source_program(fragment, &key);

    assert_non_null(program);
    canvas.state.fragment = qn_fragment_stage(program, qn_pass_launch(pass, program, roots));
    qn_program_key_init(&key, QN_PROGRAM_VERTEX);
    key.vertex.varyings = program->info.fragment.varyings;
    key.vertex.depth_is_zero_to_one = true;
    program = qn_source_program(vertex, &key);
    assert_non_null(program);
    canvas.state.vertex = qn_vertex_stage(program, qn_pass_launch(pass, program, roots));
}

static void submit(struct qn_pass *pass, unsigned runs)
{
    struct drm_asahi_cmd_compute compute;
    struct drm_asahi_cmd_render render;
    struct qn_command commands[2];

    canvas.commands = 0;
    if (qn_job_end_dispatches(pass->job, &compute))
        commands[canvas.commands++] = (struct qn_command){.compute = &compute};
    assert_true(qn_pass_finish(pass, &render));
    commands[canvas.commands++] = (struct qn_command){.render = &render};
    while (runs--) {
        struct qn_fence *fence = qn_queue_submit(queue, commands, canvas.commands, NULL, 0);

        assert_true(fence && qn_fence_wait(fence, QN_WAIT_FOREVER));
        if (qn_fence_error(fence))
            fail_msg("%s", qn_fence_error(fence));
        qn_fence_unref(fence);
    }
}

void canvas_draw_all(struct canvas *c, const struct qn_draw *draws, unsigned count, unsigned runs)
{
    struct image colour, zs;
    const struct qn_attachment both = attach(&zs, PIPE_FORMAT_Z32_FLOAT_S8X24_UINT);
    const struct qn_target target = {
        .attachments = {attach(&colour, PIPE_FORMAT_R32_UINT), [QN_ATTACHMENT_DEPTH] = both,
                        [QN_ATTACHMENT_STENCIL] = both},
        .width_px = CANVAS_PX,
        .height_px = CANVAS_PX,
        .layers = 1,
        .samples = c->samples,
        .mask = 1 | QN_DEPTH_BIT | QN_STENCIL_BIT,
    };
    struct qn_source *vertex = make_source(&c->vertex), *fragment = make_source(&c->fragment);
    struct qn_pass pass = {0};
    struct qn_job job;

    qn_job_init(&job, runtime);
    assert_true(qn_pass_begin(&pass, &job, &target));
    qn_pass_clear(&pass, target.mask, &(struct qn_clear_values){.depth = c->depth});
    pass.stored = target.mask;
    bind_shaders(&pass, vertex, fragment);
    for (unsigned i = 0; i < count; i++)
        qn_pass_draw(&pass, &c->state, &draws[i]);
    submit(&pass, runs);

    for_each_pixel(x, y)
    {
        c->colours[y][x] = *(const uint32_t *)element(&colour, &colour.planes.main, x, y);
        c->stencils[y][x] = *(const uint8_t *)element(&zs, &zs.planes.stencil, x, y);
    }
    qn_pass_release(&pass);
    qn_job_release(&job);
    qn_source_destroy(vertex);
    qn_source_destroy(fragment);
    qn_bo_unref(colour.bo);
    qn_bo_unref(zs.bo);
}
