/* Finds a small subset of items that still passes a test, by halving. */
#pragma once

#include "base/macros.h"

enum qn_trial {
    QN_TRIAL_FAILED,
    QN_TRIAL_PASSED,
    QN_TRIAL_STOP, /* failed, and no more are wanted */
};

struct qn_minimiser {
    size_t count;
    /* Tries the items for which `keep` is true. All of them together are known to pass. */
    enum qn_trial (*attempt)(void *data, const bool *keep);
    void *data;
    /* It gives up when a round would take more attempts than this, unless that is 0. */
    size_t max_round;
    bool *has_given_up; /* set if so; may be NULL */
};

/* Tries to do without all items, then without each half of those left, each quarter, and so on down
 * to single ones. Gives the last subset that passed, for the caller to free. */
bool *qn_minimise(const struct qn_minimiser *minimiser);
