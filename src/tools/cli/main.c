/* The `quince` command: finds the subcommand, and answers --help and --version. */
#include <string.h>

#include "tools/cli/cli.h"

/* In the order of the help text. */
#define COMMANDS(X)                                                                                \
    X(run)                                                                                         \
    X(info)                                                                                        \
    X(compile)                                                                                     \
    X(asm)                                                                                         \
    X(disasm)                                                                                      \
    X(exec)                                                                                        \
    X(capture)                                                                                     \
    X(replay)                                                                                      \
    X(decode)                                                                                      \
    X(diff)                                                                                        \
    X(reduce)                                                                                      \
    X(probe)                                                                                       \
    X(check)

#define DECLARE(name) extern const struct qn_cli_command qn_cmd_##name;
#define LIST(name) &qn_cmd_##name,
COMMANDS(DECLARE)
static const struct qn_cli_command *const commands[] = {COMMANDS(LIST)};

static void print_overview(FILE *out)
{
    fputs("Usage: quince COMMAND [ARGUMENT...]\n\n"
          "A driver stack and a simulator for the GPU of Apple's M4.\n\n",
          out);
    for (size_t i = 0; i < QN_ARRAY_SIZE(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'quince COMMAND --help' tells more. QUINCE_DEBUG=help lists the debug flags.\n"
          "Exit status: 0 for success, 1 for a failed check, 2 for bad usage or input.\n\n"
          "Example:\n  quince run -- glmark2-es2\n",
          out);
}

static const struct qn_cli_command *find_command(const char *name)
{
    for (size_t i = 0; i < QN_ARRAY_SIZE(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    }
    qn_cli_error("there is no command '%s'; 'quince --help' lists them", name);
    return NULL;
}

static bool is_help_option(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static bool asks_for_help(const struct qn_cli_command *command, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (is_help_option(argv[i]))
            return true;
        /* What follows the name of a program is that program's. */
        if ((command == &qn_cmd_run || command == &qn_cmd_capture) && argv[i][0] != '-')
            return false;
    }
    return false;
}

static int print_help(const char *name)
{
    if (!name) {
        print_overview(stdout);
        return QN_EXIT_OK;
    }
    const struct qn_cli_command *command = find_command(name);
    if (!command)
        return QN_EXIT_USAGE;
    fputs(command->help, stdout);
    return QN_EXIT_OK;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return QN_EXIT_USAGE;
    }
    if (is_help_option(argv[1]) || strcmp(argv[1], "help") == 0)
        return print_help(argv[2]);
    if (strcmp(argv[1], "--version") == 0) {
        puts("quince " QN_VERSION);
        return QN_EXIT_OK;
    }

    const struct qn_cli_command *command = find_command(argv[1]);
    if (!command)
        return QN_EXIT_USAGE;
    if (asks_for_help(command, argc - 1, argv + 1))
        return print_help(command->name);

    static char title[64];
    snprintf(title, sizeof(title), "quince %s", command->name);
    argv[1] = title;
    return command->run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return qn_cli_error("cannot write to standard output");
    return status;
}
