/* Keeps the first hazard that a replay has run through. */
#include "sim/tolerance.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_bool is_tolerant;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct qn_report first;

char *qn_tolerate_hazards(bool from_now_on)
{
    char *text = NULL;
    pthread_mutex_lock(&lock);
    if (first.rule && asprintf(&text, "%s: %s", first.rule, first.message) < 0)
        text = NULL;
    first.rule = NULL;
    is_tolerant = from_now_on;
    pthread_mutex_unlock(&lock);
    return text;
}

bool qn_tolerates_hazards(void)
{
    return is_tolerant;
}

bool qn_tolerate(struct qn_report *report)
{
    if (!is_tolerant)
        return false;
    pthread_mutex_lock(&lock);
    if (!first.rule)
        first = *report;
    pthread_mutex_unlock(&lock);
    report->rule = NULL;
    return true;
}
