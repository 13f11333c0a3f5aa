/* Creates and destroys screens. */
#include "gallium/screen.h"

#include <unistd.h>

#include "gallium/context.h"
#include "gallium/quince_public.h"
#include "nir_builder.h"
#include "renderonly/renderonly.h"
#include "util/disk_cache.h"
#include "util/hex.h"
#include "util/os_file.h"
#include "util/u_screen.h"
#include "util/u_transfer_helper.h"

static const char *get_name(struct pipe_screen *screen)
{
    return qn_device_info(qn_screen(screen)->device)->name;
}

static const char *get_vendor(UNUSED struct pipe_screen *screen)
{
    return "Quince";
}

static const char *get_device_vendor(UNUSED struct pipe_screen *screen)
{
    return "Apple";
}

static int get_screen_fd(struct pipe_screen *screen)
{
    return qn_device_info(qn_screen(screen)->device)->fd;
}

static uint64_t get_timestamp(struct pipe_screen *screen)
{
    return qn_device_time_ns(qn_screen(screen)->device);
}

static const void *get_compiler_options(UNUSED struct pipe_screen *screen,
                                        UNUSED enum pipe_shader_ir ir,
                                        UNUSED enum pipe_shader_type stage)
{
    return qn_nir_options();
}

/* The work is done as a shader is created. GALLIUM_NOOP calls this without asking if it exists. */
static char *finalize_nir(UNUSED struct pipe_screen *screen, UNUSED struct nir_shader *nir)
{
    return NULL;
}

static struct disk_cache *get_disk_shader_cache(struct pipe_screen *screen)
{
    return qn_screen(screen)->disk_cache;
}

/* Entries belong to one build of the library, and to the flags that change the compiler's output.
 */
static struct disk_cache *open_disk_cache(const struct qn_device *device)
{
    if (qn_debug(QN_DEBUG_NOCACHE))
        return NULL;

    struct mesa_sha1 hash;
    _mesa_sha1_init(&hash);
    if (!disk_cache_get_function_identifier(open_disk_cache, &hash))
        return NULL;
    uint8_t build[SHA1_DIGEST_LENGTH];
    char build_text[SHA1_DIGEST_STRING_LENGTH];
    _mesa_sha1_final(&hash, build);
    mesa_bytes_to_hex(build_text, build, sizeof(build));
    return disk_cache_create(qn_device_info(device)->gpu, build_text, qn_debug(QN_DEBUG_SPILL));
}

static struct qn_source *create_empty_shader(struct qn_screen *screen, gl_shader_stage stage)
{
    nir_builder b = nir_builder_init_simple_shader(stage, qn_nir_options(), "empty");
    if (stage == MESA_SHADER_VERTEX) {
        nir_variable *position = nir_create_variable_with_location(
            b.shader, nir_var_shader_out, VARYING_SLOT_POS, glsl_vec4_type());
        nir_store_var(&b, position, nir_imm_vec4(&b, 0, 0, 0, 1), BITFIELD_MASK(4));
    }
    nir_shader_gather_info(b.shader, b.impl);
    return qn_source_create(screen, b.shader);
}

static void destroy_screen(struct pipe_screen *base)
{
    struct qn_screen *screen = qn_screen(base);
    qn_jobs_release(&screen->jobs);
    qn_source_destroy(screen->tile_programs);
    qn_source_destroy(screen->empty_vertex_shader);
    qn_source_destroy(screen->empty_fragment_shader);
    util_dynarray_foreach (&screen->builtins, struct qn_built_kernel, built)
        qn_source_destroy(built->source);
    util_dynarray_fini(&screen->builtins);
    simple_mtx_destroy(&screen->builtins_lock);
    if (screen->code_heap)
        qn_code_heap_destroy(screen->code_heap);
    qn_bo_unref(screen->zeros);
    u_transfer_helper_destroy(base->transfer_helper);
    disk_cache_destroy(screen->disk_cache);
    if (screen->display)
        screen->display->destroy(screen->display);
    qn_device_close(screen->device);
    if (screen->node_key)
        close(screen->node_key);
    glsl_type_singleton_decref();
    free(screen);
}

static bool create_shared_objects(struct qn_screen *screen)
{
    if (!qn_jobs_init(&screen->jobs, screen->device))
        return false;
    screen->disk_cache = open_disk_cache(screen->device);
    screen->code_heap = qn_code_heap_create(screen->device);
    screen->zeros = qn_bo_create(screen->device, QN_MAX_UNIFORM_BUFFER_B, QN_WINDOW_USC,
                                 QN_BO_READ_ONLY | QN_BO_ZEROED);
    screen->tile_programs = qn_source_create(screen, NULL);
    screen->empty_vertex_shader = create_empty_shader(screen, MESA_SHADER_VERTEX);
    screen->empty_fragment_shader = create_empty_shader(screen, MESA_SHADER_FRAGMENT);
    return screen->code_heap && screen->zeros && screen->tile_programs &&
           screen->empty_vertex_shader && screen->empty_fragment_shader;
}

static void set_functions(struct pipe_screen *screen)
{
    screen->destroy = destroy_screen;
    screen->get_name = get_name;
    screen->get_vendor = get_vendor;
    screen->get_device_vendor = get_device_vendor;
    screen->get_screen_fd = get_screen_fd;
    screen->get_timestamp = get_timestamp;
    screen->get_compiler_options = get_compiler_options;
    screen->finalize_nir = finalize_nir;
    screen->get_disk_shader_cache = get_disk_shader_cache;
    screen->context_create = qn_context_create;
    qn_screen_init_caps(screen);
    qn_screen_init_fences(screen);
    qn_screen_init_formats(screen);
    qn_screen_init_resources(screen);
    qn_screen_init_presenting(screen);
    qn_screen_init_sharing(screen);
}

/* Takes the device over; if that is NULL, `why` says what went wrong. */
static struct qn_screen *create_screen(struct qn_device *device, const struct qn_reason *why)
{
    if (!device) {
        qn_log("%s", why->text);
        return NULL;
    }
    struct qn_screen *screen = calloc(1, sizeof(*screen));
    if (!screen) {
        qn_device_close(device);
        return NULL;
    }
    screen->device = device;
    simple_mtx_init(&screen->builtins_lock, mtx_plain);
    glsl_type_singleton_init_or_ref();
    set_functions(&screen->base);
    if (!create_shared_objects(screen) || !qn_screen_init_transfers(&screen->base)) {
        qn_log("there is not enough memory to start the driver");
        destroy_screen(&screen->base);
        return NULL;
    }
    return screen;
}

struct pipe_screen *qn_screen_create_sw(struct sw_winsys *winsys,
                                        UNUSED const struct pipe_screen_config *config)
{
    const char *which = getenv("QUINCE_DEVICE");
    struct qn_reason why;
    struct qn_screen *screen = create_screen(qn_device_open(which ? which : "sim", &why), &why);
    if (!screen)
        return NULL;
    screen->winsys = winsys;
    return &screen->base;
}

static struct pipe_screen *create_on_node(int fd, UNUSED const struct pipe_screen_config *config,
                                          struct renderonly *display)
{
    struct qn_reason why;
    struct qn_screen *screen = create_screen(qn_device_open_fd(fd, &why), &why);
    if (!screen)
        return NULL;
    screen->display = display;
    screen->node_key = fd;
    return &screen->base;
}

/* An open file has one handle for a buffer, however many import it, so it gets one screen. */
struct pipe_screen *qn_screen_create_drm(int fd, struct renderonly *display,
                                         const struct pipe_screen_config *config)
{
    int key = os_dupfd_cloexec(fd);
    if (key < 0)
        return NULL;
    struct pipe_screen *screen =
        u_pipe_screen_lookup_or_create(key, config, display, create_on_node);
    if (!screen || qn_screen(screen)->node_key != key)
        close(key);
    return screen;
}
