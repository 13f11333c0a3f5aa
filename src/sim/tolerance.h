/* Lets a replay run through hazards: the rules that stand for what silicon only sometimes gets
 * wrong, and under which the simulator knows the intended result. Work that was recorded with a
 * result, on silicon or before a rule existed, then shows that result, and the hazard is named.
 * Nothing but a replay of such work may ask for this. It holds for the whole process. */
#pragma once

#include "sim/report.h"

/* Call it between jobs. Gives the first hazard that was tolerated since the last call, as
 * "rule: details" for the caller to free; or NULL. */
char *qn_tolerate_hazards(bool from_now_on);
bool qn_tolerates_hazards(void);

/* Follows the report of a hazard. If that is tolerated, it empties the report and returns true. */
bool qn_tolerate(struct qn_report *report);
