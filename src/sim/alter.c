/* Reads QUINCE_SIM_ALTER. */
#include "sim/alter.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/debug.h"

static const struct {
    const char *name, *help;
} alterations[] = {
#define QN_ALTER_ROW(suffix, name, help) {name, help},
    QN_ALTERATIONS(QN_ALTER_ROW)
#undef QN_ALTER_ROW
};

static _Atomic uint32_t in_force, announced;

const char *qn_alteration_name(enum qn_alteration alteration)
{
    return alterations[alteration].name;
}

static uint32_t bit_named(const char *word, int length)
{
    for (unsigned i = 0; i < QN_ALTERATION_COUNT; i++) {
        if (strncasecmp(word, alterations[i].name, length) == 0 && !alterations[i].name[length])
            return 1u << i;
    }
    qn_log(QN_ALTER_VARIABLE " has no alteration '%.*s'. It takes a list of:", length, word);
    for (unsigned i = 0; i < QN_ALTERATION_COUNT; i++)
        fprintf(stderr, "  %-17s %s\n", alterations[i].name, alterations[i].help);
    return 0;
}

bool qn_alterations_asked(uint32_t *mask)
{
    static const char gaps[] = ", \t\r\n";
    const char *word = getenv(QN_ALTER_VARIABLE);

    *mask = 0;
    while (word && *(word += strspn(word, gaps))) {
        const int length = (int)strcspn(word, gaps);
        const uint32_t bit = bit_named(word, length);
        if (!bit)
            return false;
        *mask |= bit;
        word += length;
    }
    return true;
}

void qn_alterations_apply(void)
{
    uint32_t mask;
    in_force = mask = qn_alterations_asked(&mask) ? mask : 0;

    const uint32_t news = mask & ~atomic_fetch_or(&announced, mask);
    for (unsigned i = 0; i < QN_ALTERATION_COUNT; i++) {
        if (news >> i & 1)
            qn_log("the simulator is altered: %s", alterations[i].help);
    }
}

bool qn_altered(enum qn_alteration alteration)
{
    return atomic_load_explicit(&in_force, memory_order_relaxed) >> alteration & 1;
}
