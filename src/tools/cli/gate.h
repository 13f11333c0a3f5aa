/* The gate of `quince run` and `quince capture`: it runs a program, collects what that and all its
 * descendants report as lost, and turns a status of 0 into 1 if there is anything. */
#pragma once

#include "base/journal.h"
#include "tools/cli/cli.h"

/* The rows of both commands for getopt_long() and for --help. */
#define QN_GATE_OPTIONS                                                                            \
    {"keep-status", no_argument, NULL, 'K'}, {"reports", required_argument, NULL, 'R'}
#define QN_GATE_HELP                                                                               \
    "      --keep-status        Exit with the program's status even if work was lost.\n"           \
    "      --reports FILE       Write the reports as JSON; '-' is standard output.\n"

struct qn_gate {
    bool keeps_status;
    const char *reports_path; /* or NULL */
    bool expects_driver;      /* say so if no process uses it */

    struct qn_journal *journal;
    char *journal_path; /* NULL if it has none */
    bool left_processes;
};

/* False if the option is not one of QN_GATE_OPTIONS. */
bool qn_gate_take_option(struct qn_gate *gate, int option);

/* Like qn_child_run(). If it gives true, qn_gate_close() must follow. */
bool qn_gate_run(struct qn_gate *gate, char *const *program, bool spares_stdout, int *status);

/* Prints the summary, writes the reports, and gives the status to exit with. */
int qn_gate_close(struct qn_gate *gate, int status);

uint64_t qn_gate_count(const struct qn_gate *gate);
/* Adds a loss that only this process knows of. */
void qn_gate_report(struct qn_gate *gate, enum qn_loss kind, const char *message);
