/* Writes the text of reports. */
#include "sim/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool qn_report_fail(struct qn_report *report, const char *rule, const char *format, ...)
{
    if (report->rule)
        return false;

    va_list arguments;
    va_start(arguments, format);
    report->rule = rule;
    vsnprintf(report->message, sizeof(report->message), format, arguments);
    va_end(arguments);
    return false;
}

bool qn_report_locate(struct qn_report *report, const char *format, ...)
{
    char place[128], text[sizeof(place) + sizeof(report->message) + 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof(place), format, arguments);
    va_end(arguments);

    snprintf(text, sizeof(text), "%s: %s", place, report->message);
    text[sizeof(report->message) - 1] = '\0';
    memcpy(report->message, text, sizeof(report->message));
    return false;
}
