/* Finds the host's objects, and says where one is not as it must be. */
#include "sim/firmware/firmware.h"

void *qn_object(struct qn_firmware *firmware, uint64_t address, uint64_t size_B,
                enum qn_fw_memory_class class, const char *what)
{
    return qn_firmware_object(firmware->memory, address, size_B, class, what, &firmware->violation);
}

bool qn_is_word_aligned(struct qn_firmware *firmware, uint64_t address, const char *what)
{
    return address % sizeof(uint32_t) == 0 ||
           qn_violation(firmware, "bad-pointer", "%s at %#" PRIx64 " is misaligned", what, address);
}

uint32_t *qn_cells(struct qn_firmware *firmware, uint64_t address, uint64_t size_B,
                   const char *what)
{
    if (!qn_is_word_aligned(firmware, address, what))
        return NULL;
    return qn_object(firmware, address, size_B, QN_UNCACHED, what);
}

static size_t first_difference(const uint8_t *a, const uint8_t *b)
{
    size_t offset_B = 0;
    while (a[offset_B] == b[offset_B])
        offset_B++;
    return offset_B;
}

bool qn_expect(struct qn_firmware *firmware, const char *what, const void *found,
               const void *expected, size_t size_B, const struct qn_hw_slot *slots)
{
    if (QN_LIKELY(memcmp(found, expected, size_B) == 0))
        return true;
    size_t offset_B = first_difference(found, expected);
    struct qn_hw_slot slot = {.offset = (uint32_t)offset_B, .size_B = 1, .text = "in no field"};
    for (; slots->size_B; slots++) {
        if (offset_B - slots->offset < slots->size_B)
            slot = *slots;
    }
    return qn_violation(firmware, slot.is_firmware ? "firmware-field" : "wrong-value",
                        "%s %s %#x (%s) is %#" PRIx64 ", but must be %#" PRIx64, what,
                        slot.register_number ? "register" : "at",
                        slot.register_number ? slot.register_number : slot.offset, slot.text,
                        qn_hw_get(found, slot.offset, slot.size_B),
                        qn_hw_get(expected, slot.offset, slot.size_B));
}

bool qn_expect_untouched(struct qn_firmware *firmware, const char *rule, const char *what,
                         const void *found, const void *expected, size_t size_B)
{
    return memcmp(found, expected, size_B) == 0 ||
           qn_violation(firmware, rule, "the host changed byte %#zx of %s while it was in use",
                        first_difference(found, expected), what);
}

bool qn_owned_store(struct qn_firmware *firmware, struct qn_owned *owned, uint32_t value,
                    const char *what)
{
    uint32_t found = qn_load_cell(owned->cell);
    if (found != owned->value)
        return qn_violation(firmware, "firmware-field", "the host changed %s from %#x to %#x", what,
                            owned->value, found);
    qn_store_cell(owned->cell, value);
    owned->value = value;
    return true;
}
