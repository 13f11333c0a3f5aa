/* quince info: the device, the versions and the host. */
#include <getopt.h>

#include "base/cpu.h"
#include "driver/device/kernel.h"
#include "tools/cli/cli.h"
#include "tools/cli/driver.h"

extern const struct qn_cli_command qn_cmd_info;

static void add_node(void *list, const char *path, const char *refusal)
{
    json_array_append_new(list, json_pack("{s:o, s:b, s:o}", "path", qn_json_text(path), "usable",
                                          !refusal, "reason",
                                          refusal ? qn_json_text(refusal) : json_null()));
}

static int count_cores(const struct drm_asahi_params_global *params)
{
    int cores = 0;
    for (size_t i = 0; i < QN_ARRAY_SIZE(params->core_masks); i++)
        cores += __builtin_popcountll(params->core_masks[i]);
    return cores;
}

static json_t *describe_device(const struct qn_device_info *device)
{
    return json_pack("{s:s, s:s, s:s, s:i, s:b}", "renderer", device->name, "gpu", device->gpu,
                     "product", device->product, "cores", count_cores(&device->params), "simulated",
                     !device->is_silicon);
}

static json_t *describe_driver(void)
{
    struct qn_reason why;
    bool loads = qn_cli_driver_loads(&why);
    return json_pack("{s:s, s:b, s:o}", "mesa", QN_MESA_VERSION, "usable", loads, "reason",
                     loads ? json_null() : qn_json_text(why.text));
}

static json_t *describe_host_compiler(void)
{
    struct qn_reason answer;
    const bool usable = qn_shim_has_host_compiler(&answer);
    return json_pack("{s:b, s:o, s:o}", "usable", usable, "name",
                     usable ? qn_json_text(answer.text) : json_null(), "reason",
                     usable ? json_null() : qn_json_text(answer.text));
}

static json_t *describe_host(void)
{
    return json_pack("{s:s, s:i, s:o}", "vector_unit", qn_vector_unit_name(qn_cpu_vector_unit()),
                     "threads", (int)qn_cpu_threads(), "compiler", describe_host_compiler());
}

static json_t *gather(const struct qn_device_info *device)
{
    json_t *nodes = json_array();
    qn_device_survey(add_node, nodes);
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "version", QN_VERSION, "device",
                     describe_device(device), "driver", describe_driver(), "host", describe_host(),
                     "render_nodes", nodes);
}

static void print_text(const json_t *info)
{
    const json_t *device = json_object_get(info, "device"), *host = json_object_get(info, "host");
    const json_t *driver = json_object_get(info, "driver");
    const json_t *nodes = json_object_get(info, "render_nodes");

    printf("Quince        %s\n", qn_json_string_at(info, "version"));
    printf("Renderer      %s\n", qn_json_string_at(device, "renderer"));
    printf("GPU           %s (%s), %d cores\n", qn_json_string_at(device, "product"),
           qn_json_string_at(device, "gpu"), qn_json_int_at(device, "cores"));
    if (qn_json_string_at(driver, "reason"))
        printf("GL driver     unusable: %s\n", qn_json_string_at(driver, "reason"));
    else
        printf("GL driver     Mesa %s, for EGL and GLX\n", qn_json_string_at(driver, "mesa"));
    printf("Host          %s, %d threads\n", qn_json_string_at(host, "vector_unit"),
           qn_json_int_at(host, "threads"));
    const json_t *compiler = json_object_get(host, "compiler");
    if (qn_json_string_at(compiler, "reason"))
        printf("Host code     none, so simulated shaders are slow: %s\n",
               qn_json_string_at(compiler, "reason"));
    else
        printf("Host code     %s\n", qn_json_string_at(compiler, "name"));

    if (json_array_size(nodes) == 0)
        puts("Render nodes  none");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        const char *reason = qn_json_string_at(node, "reason");
        printf("Render node   %s: %s%s\n", qn_json_string_at(node, "path"),
               reason ? "passed over: " : "usable", reason ? reason : "");
    }
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"json", no_argument, NULL, 'j'}, {0}};
    const char *which = qn_cli_default_device();
    bool as_json = false;

    for (int option; (option = getopt_long(argc, argv, "d:", options, NULL)) != -1;) {
        if (option == 'd')
            which = optarg;
        else if (option == 'j')
            as_json = true;
        else
            return qn_cli_usage(&qn_cmd_info, NULL);
    }
    if (optind < argc)
        return qn_cli_usage(&qn_cmd_info, "unexpected argument '%s'", argv[optind]);

    struct qn_reason why;
    struct qn_device *device = qn_device_open(which, &why);
    if (!device)
        return qn_cli_error("%s", why.text);
    json_t *info = gather(qn_device_info(device));
    qn_device_close(device);
    if (!info)
        return qn_cli_error("out of memory");

    if (as_json) {
        qn_output_json(info);
    } else {
        print_text(info);
        json_decref(info);
    }
    return QN_EXIT_OK;
}

const struct qn_cli_command qn_cmd_info = {
    .name = "info",
    .summary = "Show the device, the versions and the host",
    .help =
        "Usage: quince info [--device auto|sim|NODE] [--json]\n"
        "\n"
        "Shows the device that 'quince run' would use, whether the GL driver loads, the vector\n"
        "unit, threads and LLVM that the simulator would use, and why a render node was passed\n"
        "over.\n"
        "\n"
        "  -d, --device DEVICE  As for 'quince run'.\n"
        "      --json           Print JSON.\n"
        "\n"
        "Example:\n"
        "  quince info --json\n",
    .run = run,
};
