/* Finds the journals of the watchers above this process, and writes losses to them. */
#include "base/loss.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/journal.h"

#define MAX_WATCHERS 32
#define ANY_INODE 0

/* Each of Quince's libraries has its own copy of these. Only the constructor changes them. */
static struct {
    struct qn_journal *journal;
    ino_t inode;
} watchers[MAX_WATCHERS];
static unsigned watcher_count;

/* The descriptor may have come to mean any file of the program's, which must stay untouched. */
static bool attach_descriptor(int fd, ino_t inode)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || (inode != ANY_INODE && status.st_ino != inode) ||
        status.st_size != sizeof(struct qn_journal))
        return false;
    for (unsigned i = 0; i < watcher_count; i++) {
        if (watchers[i].inode == status.st_ino)
            return true;
    }
    if (watcher_count == MAX_WATCHERS)
        return false;

    struct qn_journal *journal =
        mmap(NULL, sizeof(*journal), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (journal == MAP_FAILED)
        return false;
    if (journal->magic != QN_JOURNAL_MAGIC) {
        munmap(journal, sizeof(*journal));
        return false;
    }
    watchers[watcher_count].journal = journal;
    watchers[watcher_count++].inode = status.st_ino;
    return true;
}

/* In another namespace the path may name a device, which it could harm to open. */
static bool attach_path(const char *path, ino_t inode)
{
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool attached = attach_descriptor(fd, inode);
    close(fd);
    return attached;
}

static void attach_listed(const char *list)
{
    for (; *list; list += strcspn(list, "\n"), list += *list == '\n') {
        char *rest, path[PATH_MAX], in_watcher[64];
        const long pid = strtol(list, &rest, 10), fd = strtol(rest, &rest, 10);
        const ino_t inode = strtoull(rest, &rest, 10);
        rest += *rest == ' ';
        snprintf(path, sizeof(path), "%.*s", (int)strcspn(rest, "\n"), rest);
        snprintf(in_watcher, sizeof(in_watcher), "/proc/%ld/fd/%ld", pid, fd);
        if (!attach_descriptor((int)fd, inode) && !attach_path(path, inode))
            attach_path(in_watcher, inode);
    }
}

static void attach_held_by(long pid)
{
    char pattern[64], target[PATH_MAX];
    glob_t files;
    snprintf(pattern, sizeof(pattern), "/proc/%ld/fd/*", pid);
    if (glob(pattern, GLOB_NOSORT, NULL, &files) != 0)
        return;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        ssize_t length = readlink(files.gl_pathv[i], target, sizeof(target) - 1);
        target[QN_MAX(length, 0)] = '\0';
        if (strstr(target, QN_JOURNAL_NAME))
            attach_path(files.gl_pathv[i], ANY_INODE);
    }
    globfree(&files);
}

/* A watcher adopts its orphans, so it stays an ancestor even of a daemon. */
static void attach_ancestors(void)
{
    for (long pid = getppid(); pid > 0;) {
        char path[64], line[256]; /* "PID (NAME) STATE PARENT ..." */
        snprintf(path, sizeof(path), "/proc/%ld/stat", pid);
        FILE *file = fopen(path, "re");
        if (!file)
            return;
        const char *name_end = fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL;
        fclose(file);
        if (name_end && strstr(line, " (quince) "))
            attach_held_by(pid);
        pid = name_end ? strtol(name_end + strlen(") S"), NULL, 10) : 0;
    }
}

__attribute__((constructor)) static void attach(void)
{
    if (getauxval(AT_SECURE))
        return;
    const int callers_errno = errno;
    const char *list = getenv(QN_JOURNAL_VARIABLE);
    attach_listed(list ? list : "");
    /* A launcher may have cleared the environment somewhere between here and a watcher. */
    attach_ancestors();
    errno = callers_errno;
}

void qn_journal_add(struct qn_journal *journal, enum qn_loss kind, const char *message)
{
    journal->counts[kind]++;
    const uint64_t index = journal->claimed++;
    if (index >= QN_JOURNAL_ENTRIES)
        return;
    struct qn_journal_entry *entry = &journal->entries[index];
    entry->kind = kind;
    entry->pid = (uint32_t)getpid();
    snprintf(entry->program, sizeof(entry->program), "%s", program_invocation_short_name);
    snprintf(entry->message, sizeof(entry->message), "%s", message);
    entry->is_written = true;
}

void qn_note_loss(enum qn_loss kind, const char *message)
{
    assert(kind < QN_LOSS_KIND_COUNT);
    for (unsigned i = 0; i < watcher_count; i++)
        qn_journal_add(watchers[i].journal, kind, message);
}

void qn_report_loss(enum qn_loss kind, const char *format, ...)
{
    char message[sizeof(watchers->journal->entries->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    /* The journals come first, as writing to standard error may block or raise SIGPIPE. */
    qn_note_loss(kind, message);
    qn_log("%s", message);
}

bool qn_losses_are_watched(void)
{
    return watcher_count;
}

void qn_note_driver_use(void)
{
    for (unsigned i = 0; i < watcher_count; i++)
        watchers[i].journal->driver_uses++;
}
