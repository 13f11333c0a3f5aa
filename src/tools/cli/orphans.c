/* Adopts orphans, and follows them through /proc. */
#include "tools/cli/orphans.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/cli/child.h"

#define IDLE_LIMIT_NS (3 * QN_NS_PER_S)
#define WAIT_LIMIT_NS (30 * QN_NS_PER_S)
#define POLL_US 20000
#define MAX_PROCESSES 4096

/* Fields of /proc/PID/stat, counted from 1 as proc(5) does. */
enum {
    FIELD_PARENT = 4,
    FIELD_USER_TIME = 14,
    FIELD_SYSTEM_TIME = 15
};

struct process {
    long pid, parent;
    uint64_t used_ticks;
};

struct family {
    struct process members[MAX_PROCESSES]; /* this process, and then each after its parent */
    size_t count;
};

/* A shell that ran this command by exec() left it its own children, such as a pipe's reader. */
static struct family strangers;

static bool read_process(const char *path, struct process *process)
{
    char line[1024];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *at = fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL;
    fclose(file);
    if (!at)
        return false;

    *process = (struct process){.pid = strtol(line, NULL, 10)};
    at += strlen(") S");
    process->parent = strtol(at, &at, 10);
    for (int field = FIELD_PARENT + 1; field <= FIELD_SYSTEM_TIME; field++) {
        const uint64_t value = strtoull(at, &at, 10);
        process->used_ticks += field >= FIELD_USER_TIME ? value : 0;
    }
    return true;
}

static bool has_member(const struct family *family, long pid)
{
    for (size_t i = 0; i < family->count; i++) {
        if (family->members[i].pid == pid)
            return true;
    }
    return false;
}

static void find_family(struct family *family, const struct family *left_out)
{
    glob_t paths = {0};
    glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &paths);
    struct process *all = calloc(paths.gl_pathc + 1, sizeof(*all));
    size_t count = 0;
    for (size_t i = 0; all && i < paths.gl_pathc; i++)
        count += read_process(paths.gl_pathv[i], &all[count]);
    globfree(&paths);

    family->members[0] = (struct process){.pid = getpid()};
    family->count = 1;
    for (size_t parent = 0; parent < family->count; parent++) {
        for (size_t i = 0; i < count && family->count < MAX_PROCESSES; i++) {
            if (all[i].parent == family->members[parent].pid &&
                !(left_out && has_member(left_out, all[i].pid)))
                family->members[family->count++] = all[i];
        }
    }
    free(all);
}

/* Reaps those that have ended. */
static bool has_children(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return ended == 0;
}

void qn_orphans_adopt(void)
{
    if (has_children())
        find_family(&strangers, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool qn_orphans_outlast_wait(bool (*is_settled)(const void *data), const void *data)
{
    static struct family family;
    const int64_t start_ns = qn_clock_ns();
    int64_t active_ns = start_ns;
    uint64_t last_activity = 0;

    while (has_children() && !is_settled(data)) {
        find_family(&family, &strangers);
        /* It changes as a process computes, starts or ends. */
        uint64_t activity = 0;
        for (size_t i = 1; i < family.count; i++)
            activity += family.members[i].used_ticks + (uint64_t)family.members[i].pid;
        if (!activity && strangers.count)
            break;

        const int64_t now_ns = qn_clock_ns();
        active_ns = activity == last_activity ? active_ns : now_ns;
        last_activity = activity;
        if (now_ns - active_ns > IDLE_LIMIT_NS || now_ns - start_ns > WAIT_LIMIT_NS ||
            qn_is_interrupted())
            return true;
        usleep(POLL_US);
    }
    return false;
}
