/* Redraws the line of progress in place. */
#include "tools/cli/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define PERIOD_NS (QN_NS_PER_S / 5)
#define WIDTH 80
#define CLEAR_LINE "\r\033[K"

static int64_t due_ns;
static bool is_shown;

bool qn_progress_is_due(void)
{
    int64_t now_ns = qn_clock_ns();
    if (now_ns < due_ns)
        return false;
    due_ns = now_ns + PERIOD_NS;
    return isatty(STDERR_FILENO);
}

void qn_progress_show(const char *format, ...)
{
    char line[WIDTH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    fprintf(stderr, CLEAR_LINE "%s", line);
    is_shown = true;
}

void qn_progress_clear(void)
{
    if (is_shown)
        fputs(CLEAR_LINE, stderr);
    is_shown = false;
}
