/* Makes a journal, runs a program with it, and judges what it holds afterwards. */
#include "tools/cli/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/debug.h"
#include "tools/cli/child.h"
#include "tools/cli/orphans.h"

/* Above the descriptors that scripts redirect by number. */
#define PREFERRED_DESCRIPTOR 100

static const struct {
    const char *name, *summary;
} kinds[] = {
#define KIND_ROW(suffix, name, summary) {name, summary},
    QN_LOSS_KINDS(KIND_ROW)
#undef KIND_ROW
};

bool qn_gate_take_option(struct qn_gate *gate, int option)
{
    gate->keeps_status |= option == 'K';
    if (option == 'R')
        gate->reports_path = optarg;
    return option == 'K' || option == 'R';
}

/* ---- The journal ---- */

/* A descendant may run as another user, so all may write the file. Only those who are told its
 * name can find it, since its folder cannot be listed. */
static int create_file(struct qn_gate *gate)
{
    const char *chosen = getenv("TMPDIR");
    char *temporary = realpath(chosen && *chosen ? chosen : P_tmpdir, NULL), *folder = NULL;
    int fd = -1;
    if (temporary && !strchr(temporary, '\n') &&
        asprintf(&folder, "%s/quince-XXXXXX", temporary) >= 0 && mkdtemp(folder)) {
        if (asprintf(&gate->journal_path, "%s/" QN_JOURNAL_NAME "XXXXXX", folder) >= 0)
            fd = mkostemp(gate->journal_path, O_CLOEXEC);
        if (fd < 0 || chmod(folder, S_IRWXU | S_IXGRP | S_IXOTH) != 0 ||
            fchmod(fd, DEFFILEMODE) != 0)
            rmdir(folder);
    }
    free(folder);
    free(temporary);
    return fd;
}

static void remove_file(struct qn_gate *gate)
{
    if (gate->journal_path) {
        unlink(gate->journal_path);
        *strrchr(gate->journal_path, '/') = '\0';
        rmdir(gate->journal_path);
    }
    free(gate->journal_path);
    gate->journal_path = NULL;
}

/* Takes `fd` over, and gives one for the program to inherit, or -1. The space is claimed now, since
 * a store to a hole on a full disk would kill the program. */
static int prepare_file(int fd)
{
    if (fd < 0)
        return -1;
    const sighandler_t on_too_large = signal(SIGXFSZ, SIG_IGN);
    const int error = posix_fallocate(fd, 0, sizeof(struct qn_journal));
    signal(SIGXFSZ, on_too_large);

    int inherited = error ? -1 : fcntl(fd, F_DUPFD, PREFERRED_DESCRIPTOR);
    if (!error && inherited < 0)
        inherited = fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
    const int cause = error ? error : errno;
    close(fd);
    errno = cause;
    return inherited;
}

/* The journals of the watchers above this one stay in the list. */
static bool announce(const struct qn_gate *gate, int fd)
{
    const char *outer = getenv(QN_JOURNAL_VARIABLE);
    struct stat status;
    char *list;
    if (fstat(fd, &status) != 0 ||
        asprintf(&list, "%d %d %ju %s%s%s", getpid(), fd, (uintmax_t)status.st_ino,
                 gate->journal_path ? gate->journal_path : "", outer ? "\n" : "",
                 outer ? outer : "") < 0)
        return false;
    const bool ok = setenv(QN_JOURNAL_VARIABLE, list, true) == 0;
    free(list);
    return ok;
}

static bool open_journal(struct qn_gate *gate)
{
    int fd = prepare_file(create_file(gate));
    if (fd < 0) {
        remove_file(gate);
        fd = prepare_file(memfd_create(QN_JOURNAL_NAME, MFD_CLOEXEC));
    }
    if (fd < 0)
        return false;
    gate->journal = mmap(NULL, sizeof(*gate->journal), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (gate->journal == MAP_FAILED)
        return false;
    gate->journal->magic = QN_JOURNAL_MAGIC;
    return announce(gate, fd);
}

uint64_t qn_gate_count(const struct qn_gate *gate)
{
    uint64_t count = 0;
    for (unsigned kind = 0; kind < QN_JOURNAL_KINDS; kind++)
        count += gate->journal->counts[kind];
    return count;
}

void qn_gate_report(struct qn_gate *gate, enum qn_loss kind, const char *message)
{
    qn_journal_add(gate->journal, kind, message);
    qn_note_loss(kind, message); /* for the watchers above */
}

/* ---- Running ---- */

static bool has_verdict(const void *data)
{
    const struct qn_gate *gate = data;
    return !gate->reports_path && (gate->keeps_status || qn_gate_count(gate));
}

static bool reports_to_stdout(const struct qn_gate *gate)
{
    return gate->reports_path && strcmp(gate->reports_path, "-") == 0;
}

bool qn_gate_run(struct qn_gate *gate, char *const *program, bool spares_stdout, int *status)
{
    *status = QN_EXIT_USAGE;
    if (gate->reports_path && !qn_output_check(gate->reports_path))
        return false;

    qn_catch_interrupts();
    qn_orphans_adopt();
    if (!open_journal(gate)) {
        qn_cli_error("cannot make a file for the program's reports: %s", strerror(errno));
    } else if (qn_child_run(program, spares_stdout || reports_to_stdout(gate), status)) {
        /* Nobody may be reading standard error any more, and that must not change the status. */
        signal(SIGPIPE, SIG_IGN);
        gate->left_processes = *status == 0 && qn_orphans_outlast_wait(has_verdict, gate);
        remove_file(gate);
        return true;
    }
    remove_file(gate);
    return false;
}

/* ---- The verdict ---- */

/* Other processes can write the journal, so nothing in it is trusted to be well formed. */
static json_t *entry_json(const struct qn_journal_entry *shared)
{
    struct qn_journal_entry entry;
    if (!shared->is_written)
        return NULL;
    memcpy(&entry, shared, sizeof(entry));
    entry.program[sizeof(entry.program) - 1] = entry.message[sizeof(entry.message) - 1] = '\0';
    return json_pack("{ss sI so so}", "kind",
                     entry.kind < QN_LOSS_KIND_COUNT ? kinds[entry.kind].name : "unknown", "pid",
                     (json_int_t)entry.pid, "program", qn_json_text(entry.program), "message",
                     qn_json_text(entry.message));
}

static json_t *journal_json(const struct qn_gate *gate, int status)
{
    const struct qn_journal *journal = gate->journal;
    json_t *counts = json_object(), *reports = json_array();
    for (unsigned kind = 0; kind < QN_LOSS_KIND_COUNT; kind++) {
        if (journal->counts[kind])
            json_object_set_new(counts, kinds[kind].name,
                                json_integer((json_int_t)journal->counts[kind]));
    }
    for (unsigned i = 0; i < QN_JOURNAL_ENTRIES; i++)
        json_array_append_new(reports, entry_json(&journal->entries[i]));
    return json_pack("{si sb sb sI so so}", "status", status, "driver_used",
                     journal->driver_uses != 0, "left_processes", gate->left_processes, "count",
                     (json_int_t)qn_gate_count(gate), "counts", counts, "reports", reports);
}

static void print_summary(const json_t *all)
{
    const json_t *counts = json_object_get(all, "counts");
    const json_t *first = json_array_get(json_object_get(all, "reports"), 0);
    char text[512] = "";
    for (unsigned kind = 0; kind < QN_LOSS_KIND_COUNT; kind++) {
        const json_int_t count = json_integer_value(json_object_get(counts, kinds[kind].name));
        const size_t length = strlen(text);
        if (count)
            snprintf(text + length, sizeof(text) - length, "%s %" JSON_INTEGER_FORMAT " %s",
                     length ? "," : "", count, kinds[kind].summary);
    }
    qn_log("work was lost:%s", text);
    if (first)
        qn_log("the first report, from %s (process %d): %s", qn_json_string_at(first, "program"),
               qn_json_int_at(first, "pid"), qn_json_string_at(first, "message"));
}

static bool write_reports(const char *path, const json_t *all)
{
    char *text = json_dumps(all, JSON_INDENT(2)), *line = NULL;
    const int length = text ? asprintf(&line, "%s\n", text) : -1;
    const bool ok =
        length < 0 ? !qn_cli_error("out of memory") : qn_output_write(path, line, (size_t)length);
    free(line);
    free(text);
    return ok;
}

int qn_gate_close(struct qn_gate *gate, int status)
{
    json_t *all = journal_json(gate, status);
    const bool has_lost = json_integer_value(json_object_get(all, "count"));

    if (has_lost)
        print_summary(all);
    else if (gate->expects_driver && !gate->journal->driver_uses)
        qn_log("nothing used Quince's driver; if the program drew, another renderer did it");
    if (gate->left_processes)
        qn_log("the program left processes running; what they lose from now on is not counted");

    const bool written = !gate->reports_path || write_reports(gate->reports_path, all);
    json_decref(all);
    if (status)
        return status;
    if (!written)
        return QN_EXIT_USAGE;
    return has_lost && !gate->keeps_status ? QN_EXIT_FAILED : QN_EXIT_OK;
}
