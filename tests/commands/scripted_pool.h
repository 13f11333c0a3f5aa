/* A stand-in for the device's buffers and pools, whose addresses a test chooses. */
#pragma once

#include "driver/commands/pools.h"
#include "hw/platform.h"

#define USC QN_HW_USC_BASE
#define CTX QN_HW_CONTEXT_BASE
#define GENERAL QN_HW_GENERAL_BASE

/* Each window has this much memory, at first all zero. */
#define SCRIPTED_WINDOW_B (256u << 20)

extern struct qn_command_pools pools;

/* cmocka fixtures that set up and release `pools`. */
int scripted_setup(void **state);
int scripted_teardown(void **state);

/* The next allocations in the windows of these addresses get them, in turn. Later ones follow on.
 */
#define SCRIPT(...) script((const uint64_t[]){__VA_ARGS__, 0})
void script(const uint64_t *addresses);

/* Lets this many more allocations succeed; -1 for all. */
void scripted_fail_after(int allocations);

void *memory_at(uint64_t address);
/* The end of the last allocation in a window. */
uint64_t scripted_end(enum qn_window window);
