/* quince run: starts a GL program on the driver. */
#include <errno.h>
#include <getopt.h>
#include <unistd.h>

#include "tools/cli/child.h"
#include "tools/cli/cli.h"
#include "tools/cli/driver.h"

extern const struct qn_cli_command qn_cmd_run;

static bool prepare(const char *which, struct qn_reason *why)
{
    struct qn_device *device = qn_device_open(which, why);
    bool ok = device && qn_cli_driver_loads(why) &&
              qn_cli_driver_select(qn_device_info(device), which, why);
    qn_device_close(device);
    return ok;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"render-node", no_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *which = NULL;
    bool shows_node = false;

    for (int option; (option = getopt_long(argc, argv, "+d:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(qn_cmd_run.help, stdout) < 0;
        if (option == 'd')
            which = optarg;
        else if (option == 'r')
            shows_node = true;
        else
            return qn_cli_usage(&qn_cmd_run, NULL);
    }
    if (shows_node && which)
        return qn_cli_usage(&qn_cmd_run, "--render-node always uses the simulator: drop --device");
    if (optind == argc)
        return qn_cli_usage(&qn_cmd_run, "name the program to run");

    struct qn_reason why;
    if (shows_node ? !qn_cli_show_render_node(&why)
                   : !prepare(which ? which : qn_cli_default_device(), &why))
        return qn_cli_error("%s", why.text);

    execvp(argv[optind], argv + optind);
    return qn_child_refusal(argv[optind], errno);
}

const struct qn_cli_command qn_cmd_run = {
    .name = "run",
    .summary = "Run an OpenGL or OpenGL ES program on Quince",
    .help =
        "Usage: quince run [--device auto|sim|NODE | --render-node] [--] PROGRAM [ARGUMENT...]\n"
        "\n"
        "Runs PROGRAM, and all that it starts, on Quince's EGL and GLX driver. If the driver\n"
        "cannot load, it says why and exits with 2; it never falls back to another renderer.\n"
        "Otherwise the exit status is the program's.\n"
        "\n"
        "  -d, --device DEVICE  'sim' for the simulator, the path of a render node, or 'auto'\n"
        "                       for an M4 if there is one and else the simulator.\n"
        "                       The default is QUINCE_DEVICE, or else 'auto'.\n"
        "      --render-node    Select no driver, but show the simulator to PROGRAM as\n"
        "                       /dev/dri/renderD128, for other Asahi drivers and tests.\n"
        "\n"
        "Example:\n"
        "  quince run -- glmark2-es2 --benchmark build\n",
    .run = run,
};
