/* The GPU memory and code of one case of `quince exec`, while it runs. */
#pragma once

#include "driver/commands/launch.h"
#include "tools/cli/exec_run.h"

/* The two stages of a draw, and its two tile programs. */
#define QN_CASE_MAX_PROGRAMS 4

/* Memory that is copied back once the job has run. One of `buffer` and `image` is NULL. */
struct qn_case_upload {
    struct qn_bo *bo;
    struct qn_case_words *buffer;
    struct qn_case_image *image;
    uint32_t slot;
};

/* Start it with qn_case_job_init(). Whatever returns 0, NULL or false has run out of memory. */
struct qn_case_job {
    const struct qn_case_runner *runner;
    struct qn_command_pools pools;
    struct qn_tile_size tile;
    struct qn_code codes[QN_CASE_MAX_PROGRAMS];
    unsigned code_count;
    struct qn_case_upload uploads[2 * (QN_CASE_SLOTS + QN_HW_MAX_TEXTURES) + QN_CASE_TARGETS + 1];
    unsigned upload_count;
};

void qn_case_job_init(struct qn_case_job *job, const struct qn_case_runner *runner);
void qn_case_job_finish(struct qn_case_job *job);

/* Gives a view of the whole image, whose address is 0 on failure. */
struct qn_image_view qn_case_job_image(struct qn_case_job *job, struct qn_case_image *image);
/* Gives the address of a descriptor table. */
uint64_t qn_case_job_table(struct qn_case_job *job, const struct qn_descriptor *table,
                           size_t count);
void qn_case_set_address(struct qn_case_program *program, uint32_t slot, uint64_t address);
/* Uploads the program with all that it has, and gives the offset of its launch. */
uint32_t qn_case_job_launch(struct qn_case_job *job, struct qn_case_program *program);

/* Says so in `error` if a store went beyond a buffer's end. */
bool qn_case_job_overran(const struct qn_case_job *job, struct qn_run_error *error);
void qn_case_job_read_back(const struct qn_case_job *job);

/* exec_render.c */
bool qn_case_encode_render(struct qn_case_job *job, struct qn_case *test,
                           struct drm_asahi_cmd_render *command);
