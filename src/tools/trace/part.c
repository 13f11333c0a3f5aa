/* Creates the file that one client of a captured program writes. */
#include "tools/trace/part.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/loss.h"
#include "tools/trace/trace.h"

static struct qn_record_range read_range(void)
{
    struct qn_record_range range = QN_RECORD_ALL;
    uint64_t *const limits[] = {&range.first_submission, &range.end_submission, &range.first_frame,
                                &range.end_frame};
    char *text = secure_getenv(QN_CAPTURE_RANGE_VARIABLE);
    for (size_t i = 0; text && *text && i < QN_ARRAY_SIZE(limits); i++)
        *limits[i] = strtoull(text, &text, 10);
    return range;
}

bool qn_capture_open_part(int *fd, struct qn_record_range *range)
{
    const char *folder = secure_getenv(QN_CAPTURE_FOLDER_VARIABLE);
    if (!folder || !*folder)
        return false;

    char *path = qn_trace_format("%s/%020" PRId64 "-%d.qtrace", folder, qn_clock_ns(), getpid());
    *fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*fd < 0)
        qn_report_loss(QN_LOSS_NOT_RECORDED, "cannot capture to %s: %m", path);
    free(path);
    *range = read_range();
    return *fd >= 0;
}
