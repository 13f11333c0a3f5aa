/* The processes that a program leaves behind, which may lose work after it has ended. */
#pragma once

#include "base/macros.h"

/* From now on, a descendant whose parent ends becomes a child of this process. */
void qn_orphans_adopt(void);

/* Waits until all have ended, or `is_settled` says that they no longer matter. A daemon never ends,
 * so it also gives up once they have been idle for a while, or have run for long. Returns whether
 * it gave up. */
bool qn_orphans_outlast_wait(bool (*is_settled)(const void *data), const void *data);
