/* What the driver tells Rusticl that it can do, where that differs from what it tells OpenGL. */
#include "driver/opencl/screen.h"

#include "driver/gallium/quince_public.h"
#include "driver/opencl/context.h"
#include "hw/platform.h"
#include "nir.h"
#include "util/u_call_once.h"

#define MAX_CONSTANT_ARGUMENTS 64 /* They are pointers like any other. */

static int get_shader_param(UNUSED struct pipe_screen *screen, UNUSED enum pipe_shader_type stage,
                            enum pipe_shader_cap cap)
{
    switch (cap) {
    case PIPE_SHADER_CAP_MAX_CONST_BUFFER0_SIZE:
        return QN_MAX_UNIFORM_BUFFER_B;
    case PIPE_SHADER_CAP_MAX_CONST_BUFFERS:
        return MAX_CONSTANT_ARGUMENTS;
    case PIPE_SHADER_CAP_MAX_TEXTURE_SAMPLERS: /* The rest are for those that a kernel declares. */
        return QN_CL_MAX_SAMPLERS / 2;
    case PIPE_SHADER_CAP_MAX_SAMPLER_VIEWS:
        return QN_CL_MAX_TEXTURES;
    case PIPE_SHADER_CAP_MAX_SHADER_IMAGES:
        return QN_CL_MAX_IMAGES;
    case PIPE_SHADER_CAP_FP16:
        return true;
    case PIPE_SHADER_CAP_SUPPORTED_IRS:
        return 1 << PIPE_SHADER_IR_NIR;
    default:
        return 0;
    }
}

static int give(void *result, const void *value, size_t size_B)
{
    if (result)
        memcpy(result, value, size_B);
    return (int)size_B;
}

#define GIVE(result, type, ...) give(result, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static unsigned count_cores(const struct drm_asahi_params_global *params)
{
    unsigned cores = 0;
    for (unsigned i = 0; i < ARRAY_SIZE(params->core_masks); i++)
        cores += util_bitcount64(params->core_masks[i]);
    return cores;
}

static int get_compute_param(struct pipe_screen *screen, UNUSED enum pipe_shader_ir ir,
                             enum pipe_compute_cap cap, void *result)
{
    const struct drm_asahi_params_global *params =
        &qn_device_info(qn_screen(screen)->device)->params;
    const uint64_t threads = QN_HW_MAX_WORKGROUP_THREADS;
    /* Memory is unified, and the system needs some. */
    const uint64_t memory_B = ((uint64_t)screen->caps.video_memory << 20) / 4 * 3;

    switch (cap) {
    case PIPE_COMPUTE_CAP_ADDRESS_BITS:
        return GIVE(result, uint32_t, 64);
    case PIPE_COMPUTE_CAP_GRID_DIMENSION:
        return GIVE(result, uint64_t, 3);
    case PIPE_COMPUTE_CAP_MAX_GRID_SIZE:
        return GIVE(result, uint64_t, QN_CL_MAX_WORKGROUPS, QN_CL_MAX_WORKGROUPS,
                    QN_CL_MAX_WORKGROUPS);
    case PIPE_COMPUTE_CAP_MAX_BLOCK_SIZE:
        return GIVE(result, uint64_t, threads, threads, threads);
    case PIPE_COMPUTE_CAP_MAX_THREADS_PER_BLOCK:
        return GIVE(result, uint64_t, threads);
    case PIPE_COMPUTE_CAP_MAX_LOCAL_SIZE:
        return GIVE(result, uint64_t, QN_HW_MAX_SHARED_B);
    case PIPE_COMPUTE_CAP_MAX_GLOBAL_SIZE:
        return GIVE(result, uint64_t, memory_B);
    case PIPE_COMPUTE_CAP_MAX_MEM_ALLOC_SIZE:
        return GIVE(result, uint64_t, MIN2(memory_B / 4, QN_CL_MAX_BUFFER_B));
    case PIPE_COMPUTE_CAP_MAX_CLOCK_FREQUENCY:
        return GIVE(result, uint32_t, params->max_frequency_khz / 1000);
    case PIPE_COMPUTE_CAP_MAX_COMPUTE_UNITS:
        return GIVE(result, uint32_t, count_cores(params));
    case PIPE_COMPUTE_CAP_SUBGROUP_SIZES:
        return GIVE(result, uint32_t, QN_GROUP_THREADS);
    case PIPE_COMPUTE_CAP_MAX_SUBGROUPS:
        return GIVE(result, uint32_t, threads / QN_GROUP_THREADS);
    default:
        return 0;
    }
}

static nir_shader_compiler_options options;

/* Arguments and addresses must reach qn_cl_lower_kernel in a form that it can recognise. */
static void init_options(void)
{
    options = *qn_nir_options();
    options.lower_uniforms_to_ubo = false;
    options.late_lower_int64 = true;
}

static const void *get_compiler_options(UNUSED struct pipe_screen *screen,
                                        UNUSED enum pipe_shader_ir ir,
                                        UNUSED enum pipe_shader_type stage)
{
    static util_once_flag once = UTIL_ONCE_FLAG_INIT;
    util_call_once(&once, init_options);
    return &options;
}

struct pipe_screen *qn_cl_screen_create(void)
{
    struct pipe_screen *screen = qn_screen_create_sw(NULL, NULL);
    if (!screen)
        return NULL;
    screen->get_shader_param = get_shader_param;
    screen->get_compute_param = get_compute_param;
    screen->get_compiler_options = get_compiler_options;
    screen->context_create = qn_cl_context_create;

    struct pipe_caps *caps = (struct pipe_caps *)&screen->caps;
    caps->vendor_id = QN_VENDOR_ID;
    caps->texture_sampler_independent = true;
    caps->nir_samplers_as_deref = false;
    caps->doubles = false;
    return screen;
}
