/* The pools of private memory. The GPU model keeps private memory of its own, so a pool is only
 * checked and counted. */
#include "sim/firmware/firmware.h"

#define PAGES_IN_ROW (QN_HW_POOL_ROW_B / QN_HW_POOL_PAGE_B)

static uint64_t rows_of(const uint8_t *descriptor)
{
    return qn_hw_get(descriptor, QN_HW_POOL_PAGES_AT, sizeof(uint32_t)) / PAGES_IN_ROW;
}

bool qn_fw_pool_has_enough_rows(const struct qn_fw_pool *pool)
{
    return rows_of(pool->image) >= QN_HW_POOL_MIN_ROWS;
}

static uint8_t *descriptor_of(struct qn_firmware *firmware, const struct qn_work *work)
{
    return qn_object(firmware, work->stage.pool, QN_HW_POOL_SIZE_B, QN_UNCACHED, "the pool");
}

static bool read_entry(struct qn_firmware *firmware, unsigned context, uint64_t address,
                       uint64_t *entry)
{
    const void *place = address % sizeof(*entry) ? NULL
                                                 : qn_gpu_buffer(firmware->memory, context, address,
                                                                 sizeof(*entry), QN_ACCESS_WRITE);
    return place && memcpy(entry, place, sizeof(*entry));
}

static bool check_rows(struct qn_firmware *firmware, unsigned context,
                       const struct qn_hw_pool_inputs *in)
{
    for (uint64_t row = 0; row < in->rows; row++) {
        uint64_t run, page;
        if (!read_entry(firmware, context, in->run_table + row * QN_HW_POOL_RUN_B, &run) ||
            !read_entry(firmware, context, in->free_list + row * PAGES_IN_ROW * sizeof(page),
                        &page) ||
            run != (page | QN_HW_POOL_RUN_TAG) ||
            !qn_gpu_buffer(firmware->memory, context, page, QN_HW_POOL_ROW_B, QN_ACCESS_WRITE))
            return qn_violation(
                firmware, "bad-pointer",
                "row %" PRIu64 " of the pool is not mapped, or not in both its lists", row);
    }
    return true;
}

static bool load_pool(struct qn_firmware *firmware, const struct qn_work *work,
                      const uint8_t *descriptor, struct qn_hw_pool_inputs *in)
{
    struct qn_fw_pool *pool = &firmware->pools[in->slot];
    if (pool->unfinished)
        return qn_violation(firmware, "slot-conflict",
                            "pool slot %" PRIu64 " has unfinished work of another pool", in->slot);
    in->rows = rows_of(descriptor);
    in->is_compute = work->type == QN_HW_ITEM_COMPUTE;
    *pool = (struct qn_fw_pool){.address = work->stage.pool};
    memcpy(pool->image, descriptor, sizeof(pool->image));
    return QN_EXPECT(firmware, pool, POOL, descriptor, in) &&
           check_rows(firmware, (unsigned)work->stage.context, in);
}

bool qn_fw_pool_attach(struct qn_firmware *firmware, struct qn_work *work)
{
    const uint8_t *descriptor = descriptor_of(firmware, work);
    struct qn_hw_pool_inputs in;
    if (!descriptor)
        return false;
    qn_hw_pool_decode(descriptor, &in);
    if (in.slot >= QN_HW_POOL_SLOTS)
        return qn_violation(firmware, "wrong-value", "there is no pool slot %" PRIu64, in.slot);

    struct qn_fw_pool *pool = work->pool = &firmware->pools[in.slot];
    bool is_known = pool->address == work->stage.pool &&
                    qn_hw_get(pool->image, QN_HW_POOL_IDENTITY_AT, sizeof(uint64_t)) == in.identity;
    if (!is_known && !load_pool(firmware, work, descriptor, &in))
        return false;

    const uint32_t *counter =
        qn_cells(firmware, in.counter, sizeof(uint64_t), "the pool's counter");
    pool->unfinished++;
    pool->submitted++;
    return counter && (qn_stamp_reached(qn_load_cell(counter), (uint32_t)pool->submitted) ||
                       qn_violation(firmware, "counter-not-raised",
                                    "the pool's counter is %u at its command %" PRIu64,
                                    qn_load_cell(counter), pool->submitted));
}

bool qn_fw_pool_detach(struct qn_firmware *firmware, const struct qn_work *work)
{
    struct qn_fw_pool *pool = work->pool;
    uint8_t *descriptor = descriptor_of(firmware, work);
    if (!descriptor || !qn_expect_untouched(firmware, "firmware-field", "a pool", descriptor,
                                            pool->image, sizeof(pool->image)))
        return false;
    pool->unfinished--;
    uint64_t completed = qn_hw_get(descriptor, QN_HW_POOL_COMPLETED_AT, sizeof(completed));
    completed += work->state == QN_WORK_RAN;
    qn_hw_put(descriptor, QN_HW_POOL_COMPLETED_AT, sizeof(completed), completed);
    qn_hw_put(pool->image, QN_HW_POOL_COMPLETED_AT, sizeof(completed), completed);
    return true;
}
