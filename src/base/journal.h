/* The journal: a small file that a watcher shares with all its descendants, for their losses.
 *
 * A process maps it as Quince is loaded. From then on a report is a store to memory, so it arrives
 * although the program closes its descriptors, enters a sandbox or crashes. */
#pragma once

#include "base/loss.h"

/* Holds one line for each watcher above a process: "PID DESCRIPTOR INODE PATH". A launcher may
 * close the inherited descriptor, or hide the path or the watcher's /proc, so each is tried. */
#define QN_JOURNAL_VARIABLE "QUINCE_JOURNALS"
/* In the file's name. A process that lacks the variable looks for it among its ancestors' files. */
#define QN_JOURNAL_NAME "quince-journal-"

#define QN_JOURNAL_MAGIC UINT64_C(0x316c6e726a6e71) /* "qnjrnl1"; changes with the layout */
#define QN_JOURNAL_KINDS 16
#define QN_JOURNAL_ENTRIES 100

_Static_assert(QN_LOSS_KIND_COUNT <= QN_JOURNAL_KINDS, "each kind has a counter");

struct qn_journal_entry {
    _Atomic uint32_t is_written; /* set last; the writer may be killed before it is done */
    uint32_t kind, pid;
    char program[52];
    char message[640];
};

struct qn_journal {
    uint64_t magic;
    _Atomic uint64_t driver_uses;
    _Atomic uint64_t counts[QN_JOURNAL_KINDS]; /* of all reports, with an entry or not */
    _Atomic uint64_t claimed;                  /* entries; it counts on past the last */
    struct qn_journal_entry entries[QN_JOURNAL_ENTRIES];
};

void qn_journal_add(struct qn_journal *journal, enum qn_loss kind, const char *message);
