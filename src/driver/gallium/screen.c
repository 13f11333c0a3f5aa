/* Creates and destroys screens. */
#include "driver/gallium/screen.h"

#include <unistd.h>

#include "base/loss.h"

/* Without a render node, all of a process's connections share one screen. */
static struct {
    simple_mtx_t lock; /* of every screen's references too */
    struct qn_screen *screen;
    pid_t process; /* A child does not inherit the simulator's threads. */
} common = {.lock = SIMPLE_MTX_INITIALIZER};

static void destroy_screen(struct qn_screen *screen)
{
    qn_handles_release(&screen->handles);
    qn_jobs_release(&screen->jobs);
    qn_shared_heap_release(&screen->geometry_heap);
    qn_runtime_destroy(screen->runtime);
    qn_device_close(screen->device);
    free(screen);
}

/* Takes the device over; if that is NULL, `why` says what went wrong. */
static struct qn_screen *create_screen(struct qn_device *device, const struct qn_reason *why)
{
    if (!device) {
        qn_report_loss(QN_LOSS_NO_DRIVER, "%s", why->text);
        return NULL;
    }
    struct qn_screen *screen = calloc(1, sizeof(*screen));
    if (!screen) {
        qn_device_close(device);
        return NULL;
    }
    screen->device = device;
    screen->references = 1;
    screen->runtime = qn_runtime_create(device);
    if (!qn_jobs_init(&screen->jobs, device) || !screen->runtime) {
        qn_report_loss(QN_LOSS_NO_DRIVER, "there is not enough memory to start the driver");
        destroy_screen(screen);
        return NULL;
    }
    return screen;
}

struct qn_screen *qn_screen_open_node(int fd)
{
    struct qn_reason why;
    return create_screen(qn_device_open_fd(fd, &why), &why);
}

struct qn_screen *qn_screen_open_common(void)
{
    simple_mtx_lock(&common.lock);
    if (common.screen && common.process == getpid()) {
        common.screen->references++;
    } else {
        const char *which = getenv("QUINCE_DEVICE");
        struct qn_reason why;
        common.screen = create_screen(qn_device_open(which ? which : "sim", &why), &why);
        common.process = getpid();
    }
    struct qn_screen *screen = common.screen;
    simple_mtx_unlock(&common.lock);
    return screen;
}

void qn_screen_close(struct qn_screen *screen)
{
    simple_mtx_lock(&common.lock);
    bool last = --screen->references == 0;
    if (last && common.screen == screen)
        common.screen = NULL;
    simple_mtx_unlock(&common.lock);
    if (last)
        destroy_screen(screen);
}
