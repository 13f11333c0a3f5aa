/* Drives Mesa's GLSL compiler and linker, and then the passes that its GL front end would run. */
#include "tools/compile/glsl.h"

#include "builtin_functions.h"
#include "gl_nir.h"
#include "gl_nir_linker.h"
#include "linker_util.h"
#include "main/mtypes.h"
#include "program/prog_parameter.h"
#include "string_to_uint_map.h"

#define ES_VERSION 31
#define UNIFORM_WORDS 16384
#define TEXTURE_UNITS QN_MAX_SAMPLERS
#define COUNTER_BUFFERS 4
#define STORAGE_BLOCKS (QN_MAX_STORAGE_BUFFERS / 2)
#define UNIFORM_BLOCKS (QN_MAX_UNIFORM_BUFFERS - 1)

/* Mesa declares this only for C++. */
void _mesa_glsl_compile_shader(struct gl_context *ctx, struct gl_shader *shader, FILE *dump_ir,
                               bool dump_ast, bool dump_hir, bool force_recompile);

static struct gl_program *new_program(struct gl_context *context, gl_shader_stage stage,
                                      UNUSED GLuint id, UNUSED bool is_assembly)
{
    struct gl_program *program = rzalloc(context, struct gl_program);

    program->RefCount = 1;
    program->info.stage = stage;
    return program;
}

static void set_stage_limits(struct gl_constants *limits, gl_shader_stage stage)
{
    limits->ShaderCompilerOptions[stage].NirOptions = qn_nir_demoting_options();
    limits->ShaderCompilerOptions[stage].MaxIfDepth = UINT_MAX;
    limits->Program[stage] = (struct gl_program_constants){
        .MaxAttribs = QN_MAX_ATTRIBUTES,
        .MaxUniformComponents = UNIFORM_WORDS,
        .MaxCombinedUniformComponents = (uint64_t)UNIFORM_WORDS * QN_MAX_UNIFORM_BUFFERS,
        .MaxInputComponents = QN_MAX_VARYING_WORDS,
        .MaxOutputComponents = QN_MAX_VARYING_WORDS,
        .MaxTextureImageUnits = TEXTURE_UNITS,
        .MaxImageUniforms = QN_MAX_IMAGES,
        .MaxUniformBlocks = UNIFORM_BLOCKS,
        .MaxShaderStorageBlocks = STORAGE_BLOCKS,
        .MaxAtomicBuffers = COUNTER_BUFFERS,
        .MaxAtomicCounters = UNIFORM_WORDS,
    };
}

static void set_limits(struct gl_constants *limits)
{
    static const unsigned largest_workgroup[3] = {1024, 1024, 64};

    for (gl_shader_stage stage = 0; stage < MESA_SHADER_STAGES; stage++)
        set_stage_limits(limits, stage);
    for (unsigned i = 0; i < 3; i++) {
        limits->MaxComputeWorkGroupCount[i] = UINT16_MAX;
        limits->MaxComputeWorkGroupSize[i] = largest_workgroup[i];
    }
    limits->MaxComputeWorkGroupInvocations = largest_workgroup[0];
    limits->MaxComputeSharedMemorySize = 32768;
    limits->MaxVarying = QN_MAX_VARYING_WORDS / 4;
    limits->MaxDrawBuffers = QN_MAX_ATTACHMENTS;
    limits->MaxCombinedShaderOutputResources = QN_MAX_ATTACHMENTS + STORAGE_BLOCKS + QN_MAX_IMAGES;
    limits->MaxCombinedImageUniforms = limits->MaxImageUnits = QN_MAX_IMAGES;
    limits->MaxCombinedTextureImageUnits = TEXTURE_UNITS;
    limits->MinProgramTexelOffset = -8;
    limits->MaxProgramTexelOffset = 7;
    limits->MaxUserAssignableUniformLocations = UNIFORM_WORDS;
    limits->MaxUniformBlockSize = limits->MaxAtomicBufferSize = 4 * UNIFORM_WORDS;
    limits->MaxCombinedUniformBlocks = limits->MaxUniformBufferBindings = UNIFORM_BLOCKS;
    limits->MaxShaderStorageBlockSize = INT32_MAX;
    limits->MaxCombinedShaderStorageBlocks = STORAGE_BLOCKS;
    limits->MaxShaderStorageBufferBindings = QN_MAX_STORAGE_BUFFERS;
    limits->MaxCombinedAtomicBuffers = limits->MaxAtomicBufferBindings = COUNTER_BUFFERS;
    limits->MaxCombinedAtomicCounters = UNIFORM_WORDS;
    limits->MaxVertexStreams = 1;
    limits->PointSizeFixed = true; /* Or the linker adds a write of gl_PointSize. */
    limits->UniformBooleanTrue = 1;
    limits->NativeIntegers = limits->PackedDriverUniformStorage = true;

    /* What Mesa's GL front end makes of the driver's capabilities. */
    limits->GLSLLowerConstArrays = true;
    limits->GLSLFragCoordIsSysVal = true;
    limits->GLSLPointCoordIsSysVal = true;
    limits->GLSLFrontFacingIsSysVal = true;
}

static struct gl_context *create_context(void)
{
    struct gl_context *context = rzalloc(NULL, struct gl_context);
    struct gl_extensions *extensions = &context->Extensions;

    context->API = API_OPENGLES2;
    context->Version = extensions->Version = ES_VERSION;
    context->Driver.NewProgram = new_program;
    set_limits(&context->Const);
    extensions->dummy_true = true;
    extensions->ARB_compute_shader = true;
    extensions->ARB_shader_atomic_counters = true;
    extensions->ARB_shader_storage_buffer_object = true;
    extensions->MESA_shader_integer_functions = true;
    extensions->OES_standard_derivatives = true;
    extensions->OES_texture_3D = true;
    extensions->EXT_shadow_samplers = true;
    return context;
}

static struct gl_shader_program *create_program(struct gl_context *context, gl_shader_stage stage,
                                                const char *source)
{
    struct gl_shader_program *program = rzalloc(context, struct gl_shader_program);
    struct gl_shader *shader = rzalloc(program, struct gl_shader);

    shader->Stage = stage;
    shader->Source = source;
    program->Shaders = ralloc_memdup(program, &shader, sizeof(struct gl_shader *));
    program->NumShaders = 1;
    program->SeparateShader = true;
    program->data = rzalloc(program, struct gl_shader_program_data);
    program->data->InfoLog = ralloc_strdup(program->data, "");
    program->data->LinkStatus = LINKING_SUCCESS;
    program->AttributeBindings = string_to_uint_map_ctor();
    program->FragDataBindings = string_to_uint_map_ctor();
    program->FragDataIndexBindings = string_to_uint_map_ctor();
    exec_list_make_empty(&program->EmptyUniformLocations);
    return program;
}

static void destroy_program(struct gl_shader_program *program)
{
    struct gl_linked_shader *linked = program->_LinkedShaders[program->Shaders[0]->Stage];

    if (linked && linked->Program->Parameters)
        _mesa_free_parameter_list(linked->Program->Parameters);
    ralloc_free(linked);
    ralloc_free(program->Shaders[0]->nir);
    string_to_uint_map_dtor(program->AttributeBindings);
    string_to_uint_map_dtor(program->FragDataBindings);
    string_to_uint_map_dtor(program->FragDataIndexBindings);
}

static int count_words(const struct glsl_type *type, bool is_bindless)
{
    return (int)glsl_count_dword_slots(type, is_bindless);
}

/* Returns the end of what it wrote. */
static uint32_t *write_constant(uint32_t *words, const nir_constant *constant,
                                const struct glsl_type *type)
{
    if (glsl_type_is_vector_or_scalar(type)) {
        for (unsigned i = 0; i < glsl_get_vector_elements(type); i++)
            *words++ = nir_const_value_as_uint(constant->values[i], glsl_get_bit_size(type));
        return words;
    }
    for (unsigned i = 0; i < constant->num_elements; i++) {
        words = write_constant(words, constant->elements[i],
                               glsl_type_is_struct(type) ? glsl_get_struct_field(type, i)
                                                         : glsl_get_array_element(type));
    }
    return words;
}

/* The linker has made uniforms of the constant arrays that are indexed at run time. */
static void initialise_uniforms(struct qn_glsl_shader *result, unsigned words)
{
    result->uniform_words = rzalloc_array(result, uint32_t, words);
    nir_foreach_uniform_variable(variable, result->nir) {
        if (variable->constant_initializer) {
            write_constant(result->uniform_words + variable->data.driver_location,
                           variable->constant_initializer, variable->type);
        }
    }
}

static void lay_out_uniforms(struct qn_glsl_shader *result)
{
    unsigned words = 0;

    result->uniforms =
        ralloc_array(result, struct qn_glsl_uniform, exec_list_length(&result->nir->variables));
    nir_foreach_uniform_variable(variable, result->nir) {
        unsigned size_B = 4 * count_words(variable->type, false);

        variable->data.driver_location = words;
        if (size_B) {
            result->uniforms[result->uniform_count++] = (struct qn_glsl_uniform){
                .name = ralloc_strdup(result, variable->name),
                .offset_B = 4 * words,
                .size_B = size_B,
                .type = glsl_get_base_type(glsl_without_array(variable->type)),
            };
        }
        words += size_B / 4;
    }
    result->uniform_blocks[0] = (struct qn_glsl_block){.name = "uniforms", .size_B = 4 * words};
    result->nir->num_uniforms = DIV_ROUND_UP(words, 4);
    initialise_uniforms(result, words);
}

static struct qn_glsl_block describe_block(void *owner, const struct gl_uniform_block *block)
{
    return (struct qn_glsl_block){
        .name = ralloc_strdup(owner, block->name.string),
        .binding = block->Binding,
        .size_B = block->UniformBufferSize,
    };
}

static void find_unsized_array(struct qn_glsl_block *block, nir_shader *nir)
{
    size_t name_length = strcspn(block->name, "[");

    nir_foreach_variable_with_modes(variable, nir, nir_var_mem_ssbo) {
        const struct glsl_type *type = glsl_without_array(variable->interface_type);
        const struct glsl_struct_field *last =
            glsl_get_struct_field_data(type, glsl_get_length(type) - 1);
        const char *name = glsl_get_type_name(type);

        if (strlen(name) == name_length && !strncmp(name, block->name, name_length) &&
            glsl_type_is_unsized_array(last->type)) {
            block->unsized_offset_B = last->offset;
            block->unsized_stride_B = glsl_get_explicit_stride(last->type);
        }
    }
}

static void describe_blocks(struct qn_glsl_shader *result,
                            const struct gl_shader_program_data *data,
                            const struct gl_program *stage)
{
    const struct shader_info *info = &result->nir->info;

    for (unsigned i = 0; i < info->num_ubos; i++)
        result->uniform_blocks[1 + i] = describe_block(result, stage->sh.UniformBlocks[i]);
    for (unsigned i = 0; i < info->num_ssbos; i++) {
        result->storage_blocks[i] = describe_block(result, stage->sh.ShaderStorageBlocks[i]);
        find_unsized_array(&result->storage_blocks[i], result->nir);
    }
    for (unsigned i = 0; i < data->NumAtomicBuffers; i++) {
        const struct gl_active_atomic_buffer *buffer = &data->AtomicBuffers[i];

        result->storage_blocks[info->num_ssbos + buffer->Binding] = (struct qn_glsl_block){
            .name = ralloc_asprintf(result, "counters%u", buffer->Binding),
            .binding = buffer->Binding,
            .size_B = buffer->MinimumSize,
            .holds_counters = true,
        };
    }
}

static void number_images(nir_shader *nir)
{
    unsigned count = 0;

    nir_foreach_image_variable(variable, nir)
    {
        variable->data.driver_location = count;
        count += glsl_type_get_image_count(variable->type);
    }
}

/* GL's windows have their origin at the bottom, and its other framebuffers at the top. So the same
 * code can serve both, a uniform says whether to flip positions and derivatives. */
static void add_y_flip(nir_shader *nir)
{
    const nir_lower_wpos_ytransform_options options = {
        .state_tokens = {STATE_FB_WPOS_Y_TRANSFORM},
        .fs_coord_origin_upper_left = true,
        .fs_coord_pixel_center_half_integer = true,
    };
    const gl_state_index16 point_tokens[STATE_LENGTH] = {STATE_FB_PNTC_Y_TRANSFORM};

    if (nir->info.stage == MESA_SHADER_FRAGMENT) {
        NIR_PASS(_, nir, nir_lower_wpos_ytransform, &options);
        NIR_PASS(_, nir, nir_lower_pntc_ytransform, &point_tokens);
    }
}

/* The passes of Mesa's st_link_glsl_to_nir and st_finalize_nir, in their order. */
static void lower_resources(struct qn_glsl_shader *result, const struct gl_shader_program *program,
                            const struct gl_program *stage)
{
    nir_shader *nir = result->nir;

    describe_blocks(result, program->data, stage);
    NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_shader_in | nir_var_shader_out, NULL);
    NIR_PASS(_, nir, gl_nir_lower_buffers, program);
    add_y_flip(nir);
    NIR_PASS(_, nir, nir_lower_system_values);
    NIR_PASS(_, nir, nir_lower_compute_system_values, NULL);
    NIR_PASS(_, nir, gl_nir_lower_atomics, program, true);
    NIR_PASS(_, nir, nir_opt_intrinsics);
    NIR_PASS(_, nir, nir_lower_atomics_to_ssbo, 0);
    lay_out_uniforms(result);
    NIR_PASS(_, nir, nir_lower_io, nir_var_uniform, count_words, 0);
    NIR_PASS(_, nir, nir_lower_uniforms_to_ubo, true, false);
    NIR_PASS(_, nir, gl_nir_lower_samplers, program);
    number_images(nir);
    NIR_PASS(_, nir, gl_nir_lower_images, false);
    nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
}

struct qn_glsl_shader *qn_glsl_compile(gl_shader_stage stage, const char *source)
{
    static once_flag once = ONCE_FLAG_INIT;
    struct qn_glsl_shader *result = rzalloc(NULL, struct qn_glsl_shader);
    struct gl_context *context = create_context();
    struct gl_shader_program *program = create_program(context, stage, source);
    struct gl_shader *shader = program->Shaders[0];

    call_once(&once, _mesa_glsl_builtin_functions_init_or_ref);
    _mesa_glsl_compile_shader(context, shader, NULL, false, false, true);
    if (shader->CompileStatus == COMPILE_SUCCESS) {
        link_shaders_init(context, program);
        if (gl_nir_link_glsl(context, program)) {
            const struct gl_program *linked = program->_LinkedShaders[stage]->Program;

            result->nir = nir_shader_clone(result, linked->nir);
            lower_resources(result, program, linked);
        }
    }
    result->log = ralloc_asprintf(result, "%s%s", shader->InfoLog, program->data->InfoLog);
    destroy_program(program);
    ralloc_free(context);
    return result;
}
