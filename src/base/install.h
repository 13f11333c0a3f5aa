/* Finds the other files of the installed tree, which may have been moved anywhere. */
#pragma once

/* These give a path, which need not exist, for the caller to free; or NULL if memory ran out.
 * They work from a program in bin/, and from anything in lib/quince/ or libexec/quince/. */
char *qn_library_path(const char *name); /* in lib/quince/ */
char *qn_helper_path(const char *name);  /* in libexec/quince/ */
char *qn_data_path(const char *name);    /* in share/quince/ */
