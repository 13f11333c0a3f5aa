/* The command line of `quince compile`. */
#include <getopt.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/compile/tool.h"
#include "util/format/u_format.h"

static const struct qn_cli_command command = {.name = "compile"};

static const struct {
    gl_shader_stage stage;
    const char *names[4]; /* For --stage and as file extensions. */
} stages[] = {
    {MESA_SHADER_VERTEX, {"vertex", "vert", "vs", "vsh"}},
    {MESA_SHADER_FRAGMENT, {"fragment", "frag", "fs", "fsh"}},
    {MESA_SHADER_COMPUTE, {"compute", "comp", "cs", "csh"}},
};

enum {
    OPTION_OUTPUT_KIND = 256, /* Plus an enum qn_output_kind. */
    OPTION_FORMAT = 512,
    OPTION_SAMPLES,
    OPTION_BLEND,
    OPTION_TIME,
    OPTION_GROUPS,
    OPTION_SET,
};

static const struct option long_options[] = {
    {"stage", required_argument, NULL, 's'},
    {"output", required_argument, NULL, 'o'},
    {"asm", no_argument, NULL, OPTION_OUTPUT_KIND + QN_OUTPUT_ASSEMBLY},
    {"hex", no_argument, NULL, OPTION_OUTPUT_KIND + QN_OUTPUT_HEX},
    {"binary", no_argument, NULL, OPTION_OUTPUT_KIND + QN_OUTPUT_BINARY},
    {"stats", no_argument, NULL, OPTION_OUTPUT_KIND + QN_OUTPUT_STATISTICS},
    {"json", no_argument, NULL, OPTION_OUTPUT_KIND + QN_OUTPUT_JSON},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"samples", required_argument, NULL, OPTION_SAMPLES},
    {"blend", no_argument, NULL, OPTION_BLEND},
    {"time", no_argument, NULL, OPTION_TIME},
    {"groups", required_argument, NULL, OPTION_GROUPS},
    {"set", required_argument, NULL, OPTION_SET},
    {0},
};

#define REFUSE(...) (qn_cli_usage(&command, __VA_ARGS__), false)

const char *qn_compile_stage_name(gl_shader_stage stage)
{
    unsigned i = 0;

    while (stages[i].stage != stage)
        i++;
    return stages[i].names[0];
}

static gl_shader_stage stage_named(const char *name, size_t length)
{
    for (unsigned i = 0; i < ARRAY_SIZE(stages); i++) {
        for (unsigned j = 0; j < ARRAY_SIZE(stages[i].names); j++) {
            if (strlen(stages[i].names[j]) == length &&
                !strncasecmp(stages[i].names[j], name, length))
                return stages[i].stage;
        }
    }
    return MESA_SHADER_NONE;
}

bool qn_compile_find_stage(const struct qn_compile_options *options, const char *path,
                           gl_shader_stage *stage)
{
    const char *slash = strrchr(path, '/');

    /* The last extension that names a stage counts, so that "sky.frag.glsl" works. */
    *stage = MESA_SHADER_NONE;
    for (const char *dot = strchr(slash ? slash : path, '.'); dot; dot = strchr(dot + 1, '.')) {
        gl_shader_stage named = stage_named(dot + 1, strcspn(dot + 1, "."));

        *stage = named == MESA_SHADER_NONE ? *stage : named;
    }
    if (options->stage != MESA_SHADER_NONE)
        *stage = options->stage;
    if (*stage == MESA_SHADER_NONE)
        qn_cli_error(
            "%s: the name does not tell the stage; give --stage vertex, fragment or compute",
            strcmp(path, "-") ? path : "<stdin>");
    return *stage != MESA_SHADER_NONE;
}

static bool parse_format(struct qn_compile_options *options, const char *name)
{
    for (enum pipe_format format = 0; format < PIPE_FORMAT_COUNT; format++) {
        const struct util_format_description *desc = util_format_description(format);

        if (qn_tile_supports_format(format) && !strcasecmp(desc->short_name, name)) {
            options->format = format;
            return true;
        }
    }
    return REFUSE("'%s' is not a colour format that can be drawn to, such as r8g8b8a8_unorm", name);
}

static bool parse_groups(struct qn_compile_options *options, const char *text)
{
    const char *next = text;

    for (unsigned i = 0; i < 3; i++) {
        char *end;
        unsigned long count = strtoul(next, &end, 10);

        if (count < 1 || count > UINT16_MAX)
            break;
        options->groups[i] = count;
        next = end + strspn(end, " ");
        if (!*next)
            return true;
        if (!strchr(",xX", *next++))
            break;
    }
    return REFUSE("--groups takes up to three counts from 1 to %d, not '%s'", UINT16_MAX, text);
}

/* JSON holds what every other kind does, so it may come with any of them but the binary. */
static bool choose_output(struct qn_compile_options *options, enum qn_output_kind kind,
                          unsigned *chosen)
{
    *chosen |= BITFIELD_BIT(kind);
    if (options->output != QN_OUTPUT_JSON)
        options->output = kind;

    unsigned others = *chosen & ~BITFIELD_BIT(QN_OUTPUT_JSON);

    if (util_bitcount(*chosen & BITFIELD_BIT(QN_OUTPUT_BINARY) ? *chosen : others) > 1)
        return REFUSE("choose one of --asm, --hex, --binary and --stats; --json excludes --binary");
    return true;
}

static bool parse_option(struct qn_compile_options *options, int option, unsigned *chosen)
{
    switch (option) {
    case 's':
        options->stage = stage_named(optarg, strlen(optarg));
        return options->stage != MESA_SHADER_NONE ||
               REFUSE("--stage takes vertex, fragment or compute, not '%s'", optarg);
    case 'o':
        options->output_path = optarg;
        return true;
    case OPTION_FORMAT:
        return parse_format(options, optarg);
    case OPTION_SAMPLES:
        options->samples = optarg[0] - '0';
        return (strlen(optarg) == 1 && strchr("124", optarg[0])) ||
               REFUSE("--samples takes 1, 2 or 4, not '%s'", optarg);
    case OPTION_BLEND:
        options->blend = true;
        return true;
    case OPTION_TIME:
        options->timed = true;
        options->output = QN_OUTPUT_JSON;
        return true;
    case OPTION_GROUPS:
        return parse_groups(options, optarg);
    case OPTION_SET:
        if (options->assignment_count == QN_MAX_ASSIGNMENTS)
            return REFUSE("--set can be given at most %d times", QN_MAX_ASSIGNMENTS);
        options->assignments[options->assignment_count++] = optarg;
        return strchr(optarg, '=') || REFUSE("--set takes NAME=VALUES, not '%s'", optarg);
    case '?':
        return REFUSE(NULL);
    default:
        return choose_output(options, option - OPTION_OUTPUT_KIND, chosen);
    }
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_options(const struct qn_compile_options *options)
{
    bool to_stdout = !options->output_path || !strcmp(options->output_path, "-");

    if (!options->path_count)
        return REFUSE("name a GLSL file, or - for standard input");
    if (options->path_count > 1 &&
        (options->output == QN_OUTPUT_BINARY || options->output == QN_OUTPUT_HEX))
        return REFUSE("--binary and --hex take one file at a time");
    if (options->output == QN_OUTPUT_BINARY && to_stdout && isatty(STDOUT_FILENO))
        return REFUSE("--binary does not write to a terminal; give -o FILE");
    if (options->assignment_count && options->output != QN_OUTPUT_JSON)
        return REFUSE("--set fills the buffers of a case, which only --json writes");
    for (unsigned i = 0; !to_stdout && i < options->path_count; i++) {
        if (is_same_file(options->paths[i], options->output_path))
            return REFUSE("%s is both an input and the output", options->output_path);
    }
    return true;
}

bool qn_compile_parse_options(struct qn_compile_options *options, int argc, char **argv)
{
    unsigned chosen = 0;
    int option;

    *options = (struct qn_compile_options){
        .stage = MESA_SHADER_NONE,
        .samples = 1,
        .groups = {1, 1, 1},
    };
    while ((option = getopt_long(argc, argv, "s:o:", long_options, NULL)) != -1) {
        if (!parse_option(options, option, &chosen))
            return false;
    }
    options->paths = argv + optind;
    options->path_count = argc - optind;
    return check_options(options);
}
