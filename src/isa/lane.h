/* What the checker knows of one lane at one point of a program, and the passes that share it.
 *
 * The knowledge is an array of cells. Every bit says that something MAY be so on some path that
 * leads here, so paths join by OR, and a rule is broken as soon as a bit says that it may be. */
#pragma once

#include "isa/check.h"
#include "isa/report.h"

/* In the cell of a register half, publication word or frame word, six bits each, one for a slot. */
#define QN_CELL_SLOTS(shift) (QN_WAIT_ALL << (shift))
enum {
    QN_SHIFT_RESULT = 0,        /* an operation of this lane will write it */
    QN_SHIFT_SOURCE = 6,        /* an operation of this lane is still reading it */
    QN_SHIFT_GROUP_LOAD = 12,   /* a load or sample will write it, and no lane at all has waited */
    QN_SHIFT_GROUP_RESULT = 18, /* the same for other operations */
};

#define QN_CELL_UNWRITTEN (1u << 24)
#define QN_CELL_LOST (1u << 25) /* released, or consumed by a texture instruction */
#define QN_CELL_VALID (1u << 26)
#define QN_CELL_COMMITTED (1u << 27) /* a publication word that a vertex output holds on to */
#define QN_CELL_LANE_MAJOR (1u << 28)
#define QN_CELL_WORD_MAJOR (1u << 29)

/* In the cell of a register half: what was last left reading it is no publication. */
#define QN_CELL_HELD (1u << 30)

/* In the cell of a publication word: it is a copy of a register whose high half was undefined. */
#define QN_CELL_LOW_ONLY (1u << 30)

/* In the cell of a predicate or of a fact about the stage contract. */
#define QN_CELL_TRUE (1u << 30)
#define QN_CELL_FALSE (1u << 31)

enum qn_fact {
    QN_FACT_BEGUN,
    QN_FACT_EXPORTING,
    QN_FACT_HELPERS_RETIRED,
    QN_FACT_COLOR_READABLE,
    QN_FACT_COLOR_WRITABLE,
    QN_FACT_TESTING,
    QN_FACT_TESTS_ENDED,
    QN_NUM_FACTS,
};

/* The cells at fixed places. The register halves follow, then the other files. */
enum {
    QN_CELLS_SLOTS = 0,
    QN_CELLS_PREDICATES = QN_CELLS_SLOTS + QN_NUM_SLOTS,
    QN_CELLS_FACTS = QN_CELLS_PREDICATES + QN_NUM_PREDICATES,
    QN_CELL_OF_TARGETS = QN_CELLS_FACTS + QN_NUM_FACTS, /* see contract.c */
    QN_CELLS_GPRS,
};

struct qn_lane {
    struct qn_site site;
    uint32_t *cells;
    uint32_t first_pub, first_frame, first_output, num_cells;
};

/* needs.c */
void qn_find_needs(const struct qn_isa_program *program, struct qn_isa_program_needs *needs);

/* paths.c: follows every path of a lane, with the passes below. */
bool qn_check_paths(const struct qn_isa_program *program, const struct qn_isa_program_needs *needs,
                    struct qn_hazard *hazard);

/* scoreboard.c: the instruction at the site, for a lane that executes it and for one that sits it
 * out. The caller has applied its wait. */
void qn_lane_wait(struct qn_lane *lane, unsigned slots, bool active);
bool qn_lane_execute(struct qn_lane *lane);
bool qn_lane_sit_out(struct qn_lane *lane);

/* contract.c: the stage contracts. */
bool qn_check_stage(const struct qn_site *site);
bool qn_lane_keep_contract(struct qn_lane *lane, bool active);
