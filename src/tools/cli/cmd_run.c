/* quince run: starts a program on the driver. */
#include <errno.h>
#include <getopt.h>
#include <unistd.h>

#include "tools/cli/child.h"
#include "tools/cli/cli.h"
#include "tools/cli/driver.h"
#include "tools/cli/gate.h"

extern const struct qn_cli_command qn_cmd_run;

static bool prepare(const char *which, struct qn_reason *why)
{
    struct qn_device *device = qn_device_open(which, why);
    bool ok = device && qn_cli_driver_loads(why) &&
              qn_cli_driver_select(qn_device_info(device), which, why);
    qn_device_close(device);
    return ok;
}

/* With nothing to judge, the program takes this process over, as a debugger would want. */
static int run_program(struct qn_gate *gate, char *const *program)
{
    int status;
    if (gate->keeps_status && !gate->reports_path) {
        execvp(program[0], program);
        return qn_child_refusal(program[0], errno);
    }
    qn_protect_command(program);
    if (!qn_gate_run(gate, program, false, &status))
        return status;
    status = qn_gate_close(gate, status);
    qn_child_share_fate();
    return status;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"render-node", no_argument, NULL, 'r'},
        {"any-driver", no_argument, NULL, 'a'},   QN_GATE_OPTIONS,
        {"help", no_argument, NULL, 'h'},         {0}};
    struct qn_gate gate = {0};
    const char *which = NULL;
    bool shows_node = false, any_driver = false;

    for (int option; (option = getopt_long(argc, argv, "+d:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(qn_cmd_run.help, stdout) < 0;
        if (option == 'd')
            which = optarg;
        else if (option == 'r')
            shows_node = true;
        else if (option == 'a')
            any_driver = true;
        else if (!qn_gate_take_option(&gate, option))
            return qn_cli_usage(&qn_cmd_run, NULL);
    }
    if (shows_node && which)
        return qn_cli_usage(&qn_cmd_run, "--render-node always uses the simulator: drop --device");
    if (any_driver && (shows_node || which))
        return qn_cli_usage(&qn_cmd_run, "give one of --device, --render-node and --any-driver");
    if (optind == argc)
        return qn_cli_usage(&qn_cmd_run, "name the program to run");

    struct qn_reason why;
    if (shows_node ? !qn_cli_show_render_node(&why)
                   : !any_driver && !prepare(which ? which : qn_cli_default_device(), &why))
        return qn_cli_error("%s", why.text);
    gate.expects_driver = !any_driver;
    return run_program(&gate, argv + optind);
}

const struct qn_cli_command qn_cmd_run = {
    .name = "run",
    .summary = "Run an OpenGL, OpenGL ES or Vulkan program on Quince",
    .help =
        "Usage: quince run [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
        "\n"
        "Runs PROGRAM, and all that it starts, on Quince's GL and Vulkan drivers. If either\n"
        "cannot load, it says why and exits with 2; it never falls back to another renderer.\n"
        "Otherwise the exit status is the program's; it is 1 if that succeeded but any of its\n"
        "processes lost work or touched unmapped memory.\n"
        "\n"
        "  -d, --device DEVICE      'sim' for the simulator, the path of a render node, or 'auto'\n"
        "                           for an M4 if there is one and else the simulator.\n"
        "                           The default is QUINCE_DEVICE, or else 'auto'.\n"
        "      --render-node        Select no driver, but show the simulator to PROGRAM as\n"
        "                           /dev/dri/renderD128, for other Asahi drivers and tests.\n"
        "      --any-driver         Select no driver, and only collect Quince's "
        "reports.\n" QN_GATE_HELP "\n"
        "Example:\n"
        "  quince run -- glmark2-es2 --benchmark build\n",
    .run = run,
};
