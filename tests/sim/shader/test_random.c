/* Random programs give the same bits on every engine and vector unit as they do unoptimised on the
 * interpreter. `test_random COUNT [FIRST]` runs other seeds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"
#include "random_program.h"

#define THREADS 250
#define MAX_ENGINES 6
#define INTERPRETED_FACTOR 30

static uint32_t first_seed = 1, seed_count = 12;

static const uint32_t *run(struct machine *machine, uint32_t seed, const char *text)
{
    uint64_t random = seed;
    machine_reset(machine);
    for (unsigned i = 0; i < THREADS * RANDOM_REGISTERS; i++)
        machine->buffers[0][i] = random_word(&random);
    for (unsigned i = RANDOM_FIRST_UNIFORM; i < MACHINE_UNIFORMS; i++)
        machine->uniforms[i] = random_word(&random);
    if (!machine_compute(machine, text, THREADS))
        fail_msg("seed %u: %s: %s", seed, machine->report.rule, machine->report.message);
    return machine->buffers[1];
}

static void compare(const uint32_t *expected, const uint32_t *actual, uint32_t seed,
                    unsigned engine, const char *text)
{
    for (unsigned i = 0; i < THREADS * RANDOM_REGISTERS; i++) {
        if (expected[i] == actual[i])
            continue;
        fputs(text, stderr);
        fail_msg("seed %u, %s: r%u of thread %u is %08x, not %08x", seed,
                 machine_engine_name(engine), i % RANDOM_REGISTERS, i / RANDOM_REGISTERS, actual[i],
                 expected[i]);
    }
}

static void check_seeds(uint32_t count, unsigned engines)
{
    struct machine *reference = machine_create(machine_engine(0)), *machines[MAX_ENGINES] = {0};
    for (unsigned i = 0; i < engines; i++)
        machines[i] = machine_create(machine_engine(i));

    for (uint32_t seed = first_seed; seed - first_seed < count; seed++) {
        char *plain = random_program(seed, true), *text = random_program(seed, false);
        const uint32_t *expected = run(reference, seed, plain);
        for (unsigned i = 0; i < engines; i++)
            compare(expected, run(machines[i], seed, text), seed, i, text);
        free(plain);
        free(text);
    }
    while (engines-- > 0)
        machine_destroy(machines[engines]);
    machine_destroy(reference);
}

static void test_every_engine(void **state)
{
    (void)state;
    check_seeds(seed_count, machine_engine_count());
}

/* The optimisations are the same for all engines, so the quickest can take many more programs. */
static void test_optimisations(void **state)
{
    (void)state;
    check_seeds(INTERPRETED_FACTOR * seed_count, 1);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        seed_count = strtoul(argv[1], NULL, 0);
    if (argc > 2)
        first_seed = strtoul(argv[2], NULL, 0);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_engine),
                                       cmocka_unit_test(test_optimisations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
