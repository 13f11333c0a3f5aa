/* Runs another program to its end. */
#pragma once

#include "base/macros.h"

/* Sets `status` as a shell would: 128 and the number of a signal that ended the program, or 126 or
 * 127 if it could not start, which also prints the error and gives false. With `spares_stdout`, its
 * output goes to standard error.
 *
 * A signal that this process gets meanwhile is meant for the program, and is passed on. If this
 * process is killed, so is the program. */
bool qn_child_run(char *const *arguments, bool spares_stdout, int *status);

/* If a signal ended the last program, ends this process by the same one. A shell stops a script
 * only for a command that died of SIGINT, and not for one that exited with 130. */
void qn_child_share_fate(void);

/* Prints why a program could not start, and gives the status for that. */
int qn_child_refusal(const char *name, int error);

/* From now on, the signals that ask this process to end are only noted. */
void qn_catch_interrupts(void);
bool qn_is_interrupted(void);
