/* The report of `quince check`: a JSON value, the text that is made from it, and their folder. */
#pragma once

#include "tools/check/check.h"
#include "tools/cli/cli.h"

/* Names the device and the build, and nothing of the machine or its user. */
json_t *qn_check_report_create(const struct qn_device_info *device, uint32_t alterations);

/* Adds an experiment, and gives its entry, which the report owns. */
json_t *qn_check_report_add(json_t *report, const struct qn_experiment *experiment);

/* An entry is "running" until it is "same", "different" or "skipped". */
void qn_check_report_set(json_t *entry, const char *key, const char *text);
void qn_check_report_set_lines(json_t *entry, const char *key, const char *text);
void qn_check_report_note_difference(json_t *report, const struct qn_experiment *experiment);

/* `all` shows what was observed where the two sides agree, too. */
void qn_check_report_print(FILE *out, const json_t *report, bool all);

/* Makes the folder, or if `chosen` is NULL one of a name that is free. It never takes one with
 * files in it. Gives the path for the caller to free, or prints the error and gives NULL. */
char *qn_check_folder_create(const char *chosen);
/* Writes report.json and report.txt; `to_disk` so that they outlive a crash of the machine. Prints
 * the error if it cannot. */
bool qn_check_report_save(const json_t *report, const char *folder, bool to_disk);
