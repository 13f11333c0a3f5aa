/* The requests under which the tests of either kernel make allocations fail. */
#pragma once

/* Gives 0 or -errno. */
typedef int request_function(void *file, unsigned long request, void *argument);

/* Makes one of everything, and stops at the first error. */
int use_everything(request_function *request, void *file);
