/* The test kernel's memory and page tables. Nothing is ever freed. */
#include <time.h>

#include "host.h"

#define ADDRESS_MASK UINT64_C(0x3ffffffc000)

static uint64_t *table_at(uint64_t entry)
{
    return (uint64_t *)(host.ram + (entry & ADDRESS_MASK) -
                        qn_machine_describe(host.machine)->ttbs.physical);
}

static uint64_t new_physical(uint64_t size_B)
{
    host.free_physical += qn_align(size_B, PAGE_B);
    return host.free_physical - qn_align(size_B, PAGE_B);
}

static void clean(enum cleaning what, const uint64_t *entries, uint64_t size_B)
{
    const uint64_t base = qn_machine_describe(host.machine)->ttbs.physical;
    if (what != host.forgets_to_clean)
        qn_machine_clean(host.machine, base + ((const uint8_t *)entries - host.ram), size_B);
}

static uint64_t *follow(uint64_t *entry, uint64_t bits)
{
    if (!*entry) {
        const uint64_t table = new_physical(PAGE_B);
        clean(CLEAN_NEW_TABLES, table_at(table), PAGE_B);
        __atomic_store_n(entry, table | bits, __ATOMIC_RELEASE);
        clean(bits == 3 ? CLEAN_LINKS : CLEAN_ROOTS, entry, sizeof(*entry));
    }
    return table_at(*entry);
}

static uint64_t *leaf_of(int context, uint64_t address)
{
    const struct qn_machine_description *machine = qn_machine_describe(host.machine);
    uint64_t *table = table_at(machine->l2.physical);
    if (context != FIRMWARE_HALF) {
        table = follow(&table_at(machine->ttbs.physical)[2 * context], (uint64_t)context << 48 | 1);
        table = follow(&table[address >> 36 & 63], 3);
    }
    return &follow(&table[address >> 25 & 2047], 3)[address >> 14 & 2047];
}

void map_page(int context, uint64_t address, uint64_t entry)
{
    __atomic_store_n(leaf_of(context, address), entry, __ATOMIC_RELEASE);
    clean(CLEAN_LEAVES, leaf_of(context, address), sizeof(entry));
}

uint64_t physical_of(int context, uint64_t address)
{
    return *leaf_of(context, address) & ADDRESS_MASK;
}

/* An unmapped page follows each object. */
static uint64_t new_object(int context, uint64_t *next, uint64_t size_B, uint64_t class)
{
    uint64_t address = *next, physical = new_physical(size_B);
    *next += qn_align(size_B + PAGE_B, 2 * PAGE_B);
    for (uint64_t at_B = 0; at_B < size_B; at_B += PAGE_B)
        map_page(context, address + at_B, (physical + at_B) | class);
    return address;
}

uint64_t new_firmware(uint64_t size_B)
{
    return new_object(FIRMWARE_HALF, &host.free_firmware, size_B, UNCACHED);
}

uint64_t new_gpu(uint64_t size_B)
{
    return new_object(CONTEXT, &host.free_gpu, size_B, GPU_WRITE);
}

void alias(int context, uint64_t address, int from_context, uint64_t from, uint64_t size_B,
           uint64_t class)
{
    for (uint64_t at_B = 0; at_B < size_B; at_B += PAGE_B)
        map_page(context, address + at_B, physical_of(from_context, from + at_B) | class);
}

void *at(uint64_t address)
{
    uint64_t physical = physical_of(address >> 63 ? FIRMWARE_HALF : CONTEXT, address);
    return (uint8_t *)table_at(physical) + address % PAGE_B;
}

uint32_t load32(uint64_t address)
{
    return __atomic_load_n((uint32_t *)at(address), __ATOMIC_ACQUIRE);
}

uint64_t load64(uint64_t address)
{
    return qn_hw_get(at(address), 0, sizeof(uint64_t));
}

void store32(uint64_t address, uint32_t value)
{
    __atomic_store_n((uint32_t *)at(address), value, __ATOMIC_RELEASE);
}

void store64(uint64_t address, uint64_t value)
{
    qn_hw_put(at(address), 0, sizeof(value), value);
}

void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}
