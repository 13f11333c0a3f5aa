/* Reads and writes the files of traces. All that can fail here fills `why`. */
#pragma once

#include "tools/trace/trace.h"

#define QN_TRACE_VERSION 1

/* Reads a file, or standard input for "-", and checks all of it. Pages stay on disk. They go to
 * `store`, so that traces can be compared, or to a new store if that is NULL. */
struct qn_trace *qn_trace_load(const char *path, struct qn_page_store *store,
                               struct qn_reason *why);
/* The same from a descriptor, which it takes over. `name` is for messages. */
struct qn_trace *qn_trace_load_fd(int fd, const char *name, struct qn_page_store *store,
                                  struct qn_reason *why);

/* Writes the whole file, with the pages in use only, or leaves the old one as it was. "-" is
 * standard output. */
bool qn_trace_save(const struct qn_trace *trace, const char *path, struct qn_reason *why);
/* How large that file would be. */
uint64_t qn_trace_saved_size_B(const struct qn_trace *trace);

/* ---- Recording: a file that can be read up to its last whole record, whenever it is cut off ----
 */

struct qn_trace_writer;

/* Takes `fd` over. `trace` gives the level, the device and the store; its steps are not read. */
struct qn_trace_writer *qn_trace_writer_create(int fd, const struct qn_trace *trace);
/* Writes a step but for its result, before it runs; then its result. Each is in the file on return,
 * with the pages that it needs. */
bool qn_trace_write_step(struct qn_trace_writer *writer, const struct qn_trace_step *step,
                         struct qn_reason *why);
bool qn_trace_write_result(struct qn_trace_writer *writer, const struct qn_trace_step *step,
                           struct qn_reason *why);
/* Writes the pages that no step has named yet, and has the store read all from the writer's file
 * instead of keeping them. That file must be readable, and have been empty at first. */
bool qn_trace_writer_drain_store(struct qn_trace_writer *writer, struct qn_reason *why);
void qn_trace_writer_destroy(struct qn_trace_writer *writer);
