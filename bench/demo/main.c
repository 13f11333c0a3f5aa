/* quince-demo: a world of blocks in plain OpenGL ES 3.0. It runs on any driver. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "scene.h"
#include "surface.h"

#define WIDTH_PX 1280
#define HEIGHT_PX 720
#define OFF_SCREEN_FRAMES 60
#define WARM_UP_FRAMES 3 /* not timed: shaders compile in them */
#define STEP_S 0.25f     /* between frames, when their number is fixed */
#define REPORT_EVERY_S 2

static const char usage[] =
    "Usage: quince-demo [--off-screen] [--frames N] [--output FILE.png]\n"
    "\n"
    "Flies round a world of blocks at 1280x720, and prints frames per second. With an X display\n"
    "it opens a window until Escape is pressed. Without one it draws 60 frames off screen, and\n"
    "writes the first to quince-demo.png unless --frames or --output is given.\n"
    "\n"
    "  --off-screen       Open no window, even if there is a display.\n"
    "  --frames N         Draw N frames, the same ones in every run.\n"
    "  --output FILE.png  Write the first frame.\n";

struct options {
    bool in_window;
    int frames; /* 0 for no limit */
    const char *output;
};

/* Returns -1 to go on, or else the exit status. */
static int parse_options(int argc, char **argv, struct options *out)
{
    static const struct option names[] = {{"off-screen", no_argument, NULL, 's'},
                                          {"frames", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const char *display = getenv("DISPLAY");
    *out = (struct options){.in_window = display && *display};

    for (int option; (option = getopt_long(argc, argv, "h", names, NULL)) != -1;) {
        if (option == 's') {
            out->in_window = false;
        } else if (option == 'o') {
            out->output = optarg;
        } else if (option == 'f') {
            char *end;
            long frames = strtol(optarg, &end, 10);
            if (*end || frames < 1 || frames > INT_MAX) {
                fprintf(stderr, "quince-demo: '%s' is not a number of frames\n", optarg);
                return 2;
            }
            out->frames = (int)frames;
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? 0 : 2;
        }
    }
    if (optind < argc) {
        fprintf(stderr, "quince-demo: unexpected argument '%s'\n", argv[optind]);
        return 2;
    }
    if (!out->in_window && !out->frames) {
        out->frames = OFF_SCREEN_FRAMES;
        out->output = out->output ? out->output : "quince-demo.png";
    }
    return -1;
}

static float seconds_since(int64_t start_ns)
{
    return (float)(qn_clock_ns() - start_ns) / (float)QN_NS_PER_S;
}

static void draw(const struct scene *scene, const struct surface *surface, float time_s)
{
    int width_px, height_px;
    surface_size(surface, &width_px, &height_px);
    scene_draw(scene, time_s, width_px, height_px);
}

static void animate(const struct scene *scene, struct surface *surface, int frames)
{
    int64_t start_ns = qn_clock_ns(), period_start_ns = start_ns;
    int period_frames = 0;

    for (bool more = true; more;) {
        draw(scene, surface, frames ? period_frames * STEP_S : seconds_since(start_ns));
        period_frames++;
        more = surface_present(surface) && period_frames != frames;
        if (more && (frames || seconds_since(period_start_ns) < REPORT_EVERY_S))
            continue;

        glFinish();
        printf("%.1f frames per second\n", period_frames / seconds_since(period_start_ns));
        fflush(stdout);
        period_start_ns = qn_clock_ns();
        period_frames = 0;
    }
}

static bool run(struct surface *surface, const struct options *options)
{
    static struct scene scene;
    if (!scene_create(&scene))
        return false;
    printf("%s: %zu triangles at %dx%d\n", (const char *)glGetString(GL_RENDERER),
           2 * scene.mesh.quad_count, WIDTH_PX, HEIGHT_PX);

    for (int i = 0; i < WARM_UP_FRAMES; i++) {
        draw(&scene, surface, 0);
        if (i == 0 && options->output) {
            if (!surface_save(surface, options->output))
                return false;
            printf("Wrote %s\n", options->output);
        }
        if (!surface_present(surface))
            return true;
    }
    animate(&scene, surface, options->frames);

    GLenum error = glGetError();
    if (error)
        fprintf(stderr, "quince-demo: GL error %#x\n", error);
    return !error;
}

int main(int argc, char **argv)
{
    struct options options;
    int status = parse_options(argc, argv, &options);
    if (status >= 0)
        return status;

    struct surface *surface = surface_open(options.in_window, WIDTH_PX, HEIGHT_PX);
    if (!surface)
        return 1;
    bool ok = run(surface, &options);
    surface_close(surface);
    return !ok;
}
