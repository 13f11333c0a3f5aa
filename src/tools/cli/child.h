/* Runs another program to its end. */
#pragma once

#include "base/macros.h"

/* Sets `status` as a shell would: 128 and the number of a signal that ended the program, or 126 or
 * 127 if it could not start, which also prints the error and gives false. With `spares_stdout`, its
 * output goes to standard error.
 *
 * A signal that asks this process to end is meant for the program, and is passed on. */
bool qn_child_run(char *const *arguments, bool spares_stdout, int *status);

/* Prints why a program could not start, and gives the status for that. */
int qn_child_refusal(const char *name, int error);

/* From now on, such signals are only noted. */
void qn_catch_interrupts(void);
bool qn_is_interrupted(void);
