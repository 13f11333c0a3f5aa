/* Creates and destroys what Gallium calls a screen: one for each connection to a display. */
#include <unistd.h>

#include "base/loss.h"
#include "driver/gallium/context.h"
#include "driver/gallium/quince_public.h"
#include "renderonly/renderonly.h"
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
    return qn_nir_demoting_options();
}

/* The work is done as a shader is created. GALLIUM_NOOP calls this without asking if it exists. */
static char *finalize_nir(UNUSED struct pipe_screen *screen, UNUSED struct nir_shader *nir)
{
    return NULL;
}

static struct disk_cache *get_disk_shader_cache(struct pipe_screen *screen)
{
    return qn_screen(screen)->runtime->disk_cache;
}

static void destroy_connection(struct pipe_screen *base)
{
    struct qn_connection *connection = qn_connection(base);
    u_transfer_helper_destroy(base->transfer_helper);
    if (connection->display)
        connection->display->destroy(connection->display);
    qn_screen_close(connection->screen);
    if (connection->node_key)
        close(connection->node_key);
    free(connection);
}

static void set_functions(struct pipe_screen *screen)
{
    screen->destroy = destroy_connection;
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

/* Takes the screen over, which may be NULL. */
static struct qn_connection *create_connection(struct qn_screen *screen)
{
    if (!screen)
        return NULL;
    struct qn_connection *connection = calloc(1, sizeof(*connection));
    if (!connection || !qn_screen_init_transfers(&connection->base)) {
        qn_report_loss(QN_LOSS_NO_DRIVER, "there is not enough memory to start the driver");
        qn_screen_close(screen);
        free(connection);
        return NULL;
    }
    connection->screen = screen;
    set_functions(&connection->base);
    return connection;
}

struct pipe_screen *qn_screen_create_sw(struct sw_winsys *winsys,
                                        UNUSED const struct pipe_screen_config *config)
{
    struct qn_connection *connection = create_connection(qn_screen_open_common());
    if (!connection)
        return NULL;
    connection->winsys = winsys;
    return &connection->base;
}

static struct pipe_screen *create_on_node(int fd, UNUSED const struct pipe_screen_config *config,
                                          struct renderonly *display)
{
    struct qn_connection *connection = create_connection(qn_screen_open_node(fd));
    if (!connection)
        return NULL;
    connection->display = display;
    connection->node_key = fd;
    return &connection->base;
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
    if (!screen || qn_connection(screen)->node_key != key)
        close(key);
    return screen;
}
