/* quince-demo: a world of blocks in plain OpenGL ES 3.0 or Vulkan 1.3. It runs on any driver. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "renderer.h"

#define WIDTH_PX 1280
#define HEIGHT_PX 720
#define OFF_SCREEN_FRAMES 60
#define WARM_UP_FRAMES 3 /* not timed: shaders compile in them */
#define STEP_S 0.25f     /* between frames, when their number is fixed */
#define REPORT_EVERY_S 2

static const char usage[] =
    "Usage: quince-demo [--vulkan] [--rays] [--off-screen] [--frames N] [--output FILE.png]\n"
    "\n"
    "Flies round a world of blocks at 1280x720, and prints frames per second. With an X display\n"
    "it opens a window until Escape is pressed. Without one it draws 60 frames off screen, and\n"
    "writes the first to quince-demo.png unless --frames or --output is given.\n"
    "\n"
    "  --vulkan           Draw with Vulkan, not with OpenGL ES.\n"
    "  --rays             Draw with Vulkan, and trace rays for shadows and reflections.\n"
    "  --off-screen       Open no window, even if there is a display.\n"
    "  --frames N         Draw N frames, the same ones in every run.\n"
    "  --output FILE.png  Write the first frame.\n";

struct options {
    const struct renderer *renderer;
    bool in_window, traces_rays;
    int frames; /* 0 for no limit */
    const char *output;
};

/* Returns -1 to go on, or else the exit status. */
static int parse_options(int argc, char **argv, struct options *out)
{
    static const struct option names[] = {{"vulkan", no_argument, NULL, 'v'},
                                          {"off-screen", no_argument, NULL, 's'},
                                          {"frames", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"rays", no_argument, NULL, 'r'},
                                          {0}};
    const char *display = getenv("DISPLAY");
    *out = (struct options){.renderer = &gl_renderer, .in_window = display && *display};

    for (int option; (option = getopt_long(argc, argv, "h", names, NULL)) != -1;) {
        if (option == 'v' || option == 'r') {
            out->traces_rays |= option == 'r';
            out->renderer = &vulkan_renderer;
        } else if (option == 's') {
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

static void draw(const struct renderer *renderer, float time_s)
{
    const struct camera camera = scene_camera(time_s);
    renderer->draw(&camera);
}

static void animate(const struct renderer *renderer, int frames)
{
    int64_t start_ns = qn_clock_ns(), period_start_ns = start_ns;
    int period_frames = 0;

    for (bool more = true; more;) {
        draw(renderer, frames ? period_frames * STEP_S : seconds_since(start_ns));
        period_frames++;
        more = renderer->present() && period_frames != frames;
        if (more && (frames || seconds_since(period_start_ns) < REPORT_EVERY_S))
            continue;

        renderer->finish();
        printf("%.1f frames per second\n", period_frames / seconds_since(period_start_ns));
        fflush(stdout);
        period_start_ns = qn_clock_ns();
        period_frames = 0;
    }
}

static bool run(const struct options *options)
{
    for (int i = 0; i < WARM_UP_FRAMES; i++) {
        draw(options->renderer, 0);
        if (i == 0 && options->output) {
            if (!options->renderer->save(options->output))
                return false;
            printf("Wrote %s\n", options->output);
        }
        if (!options->renderer->present())
            return true;
    }
    animate(options->renderer, options->frames);
    return true;
}

int main(int argc, char **argv)
{
    struct options options;
    int status = parse_options(argc, argv, &options);
    if (status >= 0)
        return status;

    static struct scene scene;
    const char *name = NULL;
    const bool is_built = scene_build(&scene);
    scene.is_traced = options.traces_rays;
    if (is_built)
        name = options.renderer->open(&scene, options.in_window, WIDTH_PX, HEIGHT_PX);
    else
        fputs("quince-demo: out of memory\n", stderr);
    scene_drop_geometry(&scene);
    if (!name)
        return 1;

    printf("%s: %zu triangles at %dx%d\n", name, 2 * scene.mesh.quad_count, WIDTH_PX, HEIGHT_PX);
    const bool ran = run(&options);
    return !(options.renderer->close() && ran);
}
