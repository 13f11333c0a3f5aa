/* What the commands that work on traces share. Those that can fail print the error. */
#pragma once

#include "tools/cli/cli.h"
#include "tools/trace/replay.h"

/* `end` is excluded. */
struct qn_cli_range {
    uint64_t first, end;
};
#define QN_WHOLE_RANGE ((struct qn_cli_range){0, UINT64_MAX})

/* Takes "N", "A-B" and "A-". `option` is for the message. */
bool qn_cli_parse_range(const char *option, const char *text, struct qn_cli_range *range);
bool qn_cli_parse_count(const char *option, const char *text, uint64_t *count);
/* Ends a range at the end of a trace. False if it starts after that. */
bool qn_cli_fit_range(struct qn_cli_range *range, const struct qn_trace *trace);

/* Warns of a trace whose recorder was cut off. `store` may be NULL. */
struct qn_trace *qn_cli_load_trace(const char *path, struct qn_page_store *store);
/* Whether a trace may be written there: not to a terminal, nor among JSON, nor over `input`. */
bool qn_cli_check_trace_output(const char *path, const char *input, bool prints_json);
bool qn_cli_save_trace(const struct qn_trace *trace, const char *path);
bool qn_cli_store_is_sound(const struct qn_trace *trace);
/* Whether a decoded step is whole. `name` is that of its trace. */
struct qn_node;
bool qn_cli_tree_is_whole(const struct qn_node *tree, const char *name);

/* The simulator's reports then come in the steps only. */
struct qn_device *qn_cli_open_quiet_device(const char *which);
/* As qn_trace_replay(), for a trace of either level. It prints nothing. */
struct qn_trace *qn_cli_replay(const struct qn_trace *trace, struct qn_device *device,
                               const struct qn_replay_options *options, struct qn_reason *why);

json_t *qn_cli_result_json(const struct qn_trace_step *step);

struct qn_size_text {
    char text[16];
};
struct qn_size_text qn_cli_size_text(uint64_t size_B); /* "1.2 MB" */

static inline const char *qn_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
