/* A mirror is followed by a copy of what it and the machine last agreed on, which tells who has
 * changed a byte. */
#include "kernel/shim/mirror.h"

#include <sys/mman.h>

#include "base/merge.h"
#include "kernel/shim/buffer.h"

#define STEP_B 4096

uint8_t *qn_shim_mirror_create(uint64_t size_B)
{
    void *bytes =
        mmap(NULL, 2 * size_B, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void qn_shim_mirror_destroy(uint8_t *mirror, uint64_t size_B)
{
    munmap(mirror, 2 * size_B);
}

void qn_shim_mirrors_to_machine(struct qn_host *device)
{
    QN_INTERVALS_FOR_EACH(const struct qn_shim_buffer, buffer, &device->buffers) {
        uint8_t *agreed = buffer->bytes + buffer->size_B;
        for (uint64_t at_B = 0; at_B < buffer->size_B; at_B += STEP_B) {
            if (memcmp(buffer->bytes + at_B, agreed + at_B, STEP_B) == 0)
                continue;
            memcpy(agreed + at_B, buffer->bytes + at_B, STEP_B);
            memcpy(buffer->extent->bytes + at_B, agreed + at_B, STEP_B);
        }
    }
}

void qn_shim_mirrors_from_machine(struct qn_host *device)
{
    QN_INTERVALS_FOR_EACH(const struct qn_shim_buffer, buffer, &device->buffers) {
        uint8_t *agreed = buffer->bytes + buffer->size_B;
        for (uint64_t at_B = 0; at_B < buffer->size_B; at_B += STEP_B) {
            const uint8_t *now = buffer->extent->bytes + at_B;
            if (memcmp(now, agreed + at_B, STEP_B) == 0)
                continue;
            qn_merge_changes(buffer->bytes + at_B, agreed + at_B, now, STEP_B);
            memcpy(agreed + at_B, now, STEP_B);
        }
    }
}
