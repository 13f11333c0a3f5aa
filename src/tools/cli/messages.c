/* Error messages of the command line. */
#include <stdarg.h>

#include "tools/cli/cli.h"

static void QN_PRINTF(1, 0) print_error(const char *format, va_list arguments)
{
    fflush(stdout);
    fputs("quince: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

int qn_cli_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
    return QN_EXIT_USAGE;
}

int qn_cli_usage(const struct qn_cli_command *command, const char *format, ...)
{
    if (format) {
        va_list arguments;
        va_start(arguments, format);
        print_error(format, arguments);
        va_end(arguments);
    }
    fprintf(stderr, "Try 'quince %s --help'.\n", command->name);
    return QN_EXIT_USAGE;
}
