/* One line that shows how long work is going, on standard error if that is a terminal. */
#pragma once

#include "base/macros.h"

/* Whether it is time to show the line again, which is a few times a second. */
bool qn_progress_is_due(void);
void qn_progress_show(const char *format, ...) QN_PRINTF(1, 2);
/* Takes the line away, so that something else can be printed. */
void qn_progress_clear(void);
