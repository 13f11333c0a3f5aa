/* Runs the kernels that make and move acceleration structures. */
#include "driver/kernels/kernel.h"
#include "driver/rays/rays.h"
#include "driver/runtime/copies.h"
#include "driver/runtime/dispatch.h"
#include "encode.spv.h"
#include "isa/isa.h"
#include "serial.spv.h"
#include "sort_count.spv.h"
#include "sort_scan.spv.h"
#include "sort_scatter.spv.h"

/* A run pays for a count of every digit, and the scan takes the runs in turn. */
#define LEAST_RUN_PAIRS 1024
#define MOST_RUNS 512
#define DIGIT_BITS 8
#define VECTOR_B 16
#define MOST_MOVING_THREADS 16384

static_assert(sizeof(struct qn_bvh_header) == QN_BVH_ROOT, "the root follows the header");

static uint32_t leaf_size_B(uint32_t kind)
{
    return kind == QN_LINK_TRIANGLE ? QN_TRIANGLE_B
           : kind == QN_LINK_AABB   ? QN_AABB_B
                                    : QN_INSTANCE_B;
}

static uint64_t box_count(uint64_t leaf_count)
{
    return MAX2(leaf_count, 2) - 1;
}

uint64_t qn_bvh_size_B(uint32_t leaf_kind, uint64_t leaf_count)
{
    return QN_BVH_ROOT + box_count(leaf_count) * QN_BOX_B + leaf_count * leaf_size_B(leaf_kind);
}

static uint32_t sort_runs(uint32_t count)
{
    return MIN2(DIV_ROUND_UP(count, LEAST_RUN_PAIRS), MOST_RUNS);
}

uint32_t qn_sort_scratch_size_B(uint32_t count)
{
    return (sort_runs(count) + 1) * QN_SORT_DIGITS * sizeof(uint32_t);
}

void qn_job_sort_pairs(struct qn_job *job, uint64_t pairs, uint64_t spare, uint64_t scratch,
                       uint32_t count)
{
    static const struct qn_own_kernel counting = QN_KERNEL(sort_count), scan = QN_KERNEL(sort_scan),
                                      scatter = QN_KERNEL(sort_scatter);
    if (count < 2)
        return;

    struct qn_sort_arguments sort = {pairs, spare, scratch, count, .runs = sort_runs(count)};
    const struct qn_grid runs = qn_grid_1d(sort.runs * QN_SIMD_WIDTH);

    sort.run_pairs = align(DIV_ROUND_UP(count, sort.runs), QN_SIMD_WIDTH);
    for (; sort.shift < 32; sort.shift += DIGIT_BITS) {
        qn_job_run_kernel(job, &counting, &sort, sizeof(sort), runs);
        qn_job_run_kernel(job, &scan, &sort, sizeof(sort), qn_grid_1d(QN_SORT_DIGITS));
        qn_job_run_kernel(job, &scatter, &sort, sizeof(sort), runs);
        sort.from = sort.to;
        sort.to = sort.from == pairs ? spare : pairs;
    }
}

void qn_job_encode_bvh(struct qn_job *job, uint64_t structure, uint64_t tree, uint32_t leaf_kind,
                       uint32_t leaf_count)
{
    static const struct qn_own_kernel kernel = QN_KERNEL(encode);
    const struct qn_encode_arguments encode = {structure,  tree,      box_count(leaf_count),
                                               leaf_count, leaf_kind, leaf_size_B(leaf_kind)};

    /* Nothing else writes an inactive instance, whose address is serialised like the others. */
    if (leaf_kind == QN_LINK_INSTANCE && leaf_count)
        qn_job_fill(job, structure, qn_bvh_size_B(leaf_kind, leaf_count), &(uint32_t){0},
                    sizeof(uint32_t));
    qn_job_run_kernel(job, &kernel, &encode, sizeof(encode), qn_grid_1d(encode.box_count));
}

void qn_job_move_bvh(struct qn_job *job, enum qn_bvh_move move,
                     struct qn_serial_arguments arguments, uint64_t room_B)
{
    static const struct qn_own_kernel kernels[] = {
        [QN_BVH_COPY] = QN_FUNCTION(serial, "copy"),
        [QN_BVH_SERIALISE] = QN_FUNCTION(serial, "serialise"),
        [QN_BVH_DESERIALISE] = QN_FUNCTION(serial, "deserialise"),
    };
    arguments.threads = MIN2(room_B / VECTOR_B, MOST_MOVING_THREADS);
    qn_job_run_kernel(job, &kernels[move], &arguments, sizeof(arguments),
                      qn_grid_1d(arguments.threads));
}
