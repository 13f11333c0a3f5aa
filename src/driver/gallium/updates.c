/* Lets the CPU change a busy resource at a cost that follows from the size of the change.
 *
 * Work that is already recorded must see the old contents. There are two ways to do so without
 * waiting. The resource can move to a copy of its memory, which costs its whole size. Or the GPU
 * can write the change in its turn, but a tiler cannot do that between two draws: the passes that
 * read the resource end, and store and load their attachments once more. The cheaper way is taken.
 */
#include "driver/gallium/updates.h"

#include "driver/gallium/copy.h"

/* The CPU copies this much in the time that it takes to submit one more job. */
#define ALWAYS_MOVED_B (UINT64_C(128) << 10)
/* A byte that goes through the GPU is taken to cost this many that the CPU copies. */
#define STAGING_COST 8
/* Past this, a move or a staged write needs too much memory, and the CPU waits. */
#define MOST_COPIED_B (UINT64_C(16) << 20)

/* The open passes that only read the resource. None if it has to end one anyway. */
static uint32_t reading_passes(const struct qn_context *context, const struct qn_resource *resource)
{
    uint32_t passes = 0;
    u_foreach_bit (i, qn_bo_batches(context, resource->bo, QN_USERS))
        passes |= context->batches[i].pass.target.samples ? BITFIELD_BIT(i) : 0;
    return passes & qn_bo_batches(context, resource->bo, QN_WRITERS) ? 0 : passes;
}

static uint64_t cost_of_ending_B(const struct qn_context *context, uint32_t passes)
{
    uint64_t size_B = 0;
    u_foreach_bit (i, passes) {
        const struct qn_target *target = &context->batches[i].pass.target;
        u_foreach_bit (index, target->mask) {
            size_B +=
                (uint64_t)target->width_px * target->height_px * target->layers *
                qn_attached_resource(&context->batches[i], index)->planes.main.layout.element_B;
        }
    }
    return size_B;
}

static bool is_worth_moving(const struct qn_context *context, const struct qn_resource *resource,
                            uint64_t change_B)
{
    const uint64_t staging_B = ALWAYS_MOVED_B + STAGING_COST * change_B +
                               cost_of_ending_B(context, reading_passes(context, resource));
    return !qn_debug(QN_DEBUG_GPU_COPY) &&
           qn_resource_contents(resource).size_B <= MIN2(staging_B, MOST_COPIED_B);
}

void qn_resource_spare_passes(struct qn_context *context, struct qn_resource *resource,
                              uint64_t size_B)
{
    if (reading_passes(context, resource) && is_worth_moving(context, resource, size_B))
        qn_gpu_move(context, resource);
}

static bool move_on_cpu(struct qn_context *context, struct qn_resource *resource, unsigned usage,
                        uint64_t change_B)
{
    bool keeps = !(usage & PIPE_MAP_DISCARD_WHOLE_RESOURCE);
    if (keeps && (!is_worth_moving(context, resource, change_B) ||
                  qn_bo_is_busy(context, resource->bo, QN_WRITERS)))
        return false;
    struct qn_bo *bo = qn_resource_allocate_again(resource);
    if (!bo)
        return false;

    const struct qn_extent kept = qn_resource_contents(resource);
    if (keeps) {
        memcpy((uint8_t *)bo->map + kept.start_B, qn_resource_bytes(resource) + kept.start_B,
               kept.size_B);
    }
    /* A pass knows its attachments by their resources, so it must end before one moves. */
    qn_batches_flush(context, qn_bo_batches(context, resource->bo, QN_WRITERS), NULL);
    qn_resource_replace_memory(resource, bo);
    return true;
}

/* Others see a shared image without waiting for a flush of ours, so its writes cannot be put off.
 */
static bool can_stage(const struct qn_resource *resource, unsigned usage, uint64_t size_B)
{
    return size_B <= MOST_COPIED_B && !(usage & (PIPE_MAP_PERSISTENT | PIPE_MAP_DIRECTLY)) &&
           !(resource->bo->flags & QN_BO_SHAREABLE);
}

static bool wait_for(struct qn_context *context, const struct qn_resource *resource, unsigned usage,
                     enum qn_accessors which)
{
    if (usage & PIPE_MAP_DONTBLOCK)
        return !qn_bo_is_busy(context, resource->bo, which);
    qn_bo_wait(context, resource->bo, which,
               which == QN_WRITERS ? "the CPU reads what it writes"
                                   : "the CPU writes what it uses");
    return true;
}

static enum qn_cpu_access access_for_writing(struct qn_context *context,
                                             struct qn_resource *resource, unsigned usage,
                                             uint64_t size_B)
{
    const bool stages = can_stage(resource, usage, size_B);
    const bool reads = (usage & PIPE_MAP_READ) ||
                       !(usage & (PIPE_MAP_DISCARD_RANGE | PIPE_MAP_DISCARD_WHOLE_RESOURCE));
    if (reads && !wait_for(context, resource, usage, QN_WRITERS))
        return QN_CPU_BLOCKED;
    if (stages && qn_debug(QN_DEBUG_GPU_COPY))
        return QN_CPU_STAGED;
    if (!qn_bo_is_busy(context, resource->bo, QN_USERS) ||
        move_on_cpu(context, resource, usage, size_B))
        return QN_CPU_DIRECT;
    if (stages)
        return QN_CPU_STAGED;
    return wait_for(context, resource, usage, QN_USERS) ? QN_CPU_DIRECT : QN_CPU_BLOCKED;
}

enum qn_cpu_access qn_resource_access(struct qn_context *context, struct qn_resource *resource,
                                      unsigned usage, uint64_t size_B)
{
    if (usage & PIPE_MAP_UNSYNCHRONIZED)
        return QN_CPU_DIRECT;
    if (!(usage & PIPE_MAP_WRITE))
        return wait_for(context, resource, usage, QN_WRITERS) ? QN_CPU_DIRECT : QN_CPU_BLOCKED;

    enum qn_cpu_access access = access_for_writing(context, resource, usage, size_B);
    if (access == QN_CPU_DIRECT && (usage & PIPE_MAP_DISCARD_WHOLE_RESOURCE) && !resource->pins)
        util_range_set_empty(&resource->defined_range);
    return access;
}

bool qn_resource_prepare_for_cpu(struct qn_context *context, struct qn_resource *resource,
                                 unsigned usage)
{
    return qn_resource_access(context, resource, usage | PIPE_MAP_DIRECTLY, resource->size_B) ==
           QN_CPU_DIRECT;
}
