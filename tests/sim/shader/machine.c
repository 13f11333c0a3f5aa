/* The test machine. Its launch programs are typed from the published encodings. */
#include "machine.h"

#include <stdlib.h>
#include <string.h>

#include "isa/text.h"
#include "sim/shader/program.h"
#include "support/vectors.h"

#define CODE_ADDRESS UINT64_C(0x10000000000)
#define CODE_SIZE_B 0x100000
#define LAUNCH_B 0x1000
#define PREAMBLE_B 0x2000
#define BODY_B 0x4000
#define BUFFER_ADDRESS UINT64_C(0x2000000000)
#define BUFFER_SIZE_B (MACHINE_BUFFER_WORDS * sizeof(uint32_t))

#define PUT(...) put(at, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define BYTE(value, n) (uint8_t)((uint64_t)(value) >> 8 * (n))

unsigned machine_engine_count(void)
{
    return 2 * (qn_cpu_vector_unit() + 1);
}

struct qn_shader_options machine_engine(unsigned index)
{
    return (struct qn_shader_options){.engine = index % 2 ? QN_SHADER_COMPILE : QN_SHADER_INTERPRET,
                                      .vector_unit = qn_cpu_vector_unit() - index / 2};
}

const char *machine_engine_name(unsigned index)
{
    static char name[64];
    snprintf(name, sizeof(name), "%s %s", index % 2 ? "compiled for" : "interpreted on",
             qn_vector_unit_name(machine_engine(index).vector_unit));
    return name;
}

uint64_t machine_buffer_address(unsigned buffer)
{
    return BUFFER_ADDRESS + 2 * BUFFER_SIZE_B * buffer;
}

static bool find(const struct qn_address_space *space, uint64_t address, struct qn_mapping *out)
{
    struct machine *machine = (struct machine *)space;
    uint64_t buffer = (address - BUFFER_ADDRESS) / (2 * BUFFER_SIZE_B);
    struct qn_mapping found = {CODE_ADDRESS, CODE_ADDRESS + CODE_SIZE_B, machine->code, false};
    if (buffer < MACHINE_BUFFERS) {
        uint64_t start = machine_buffer_address(buffer);
        found =
            (struct qn_mapping){start, start + BUFFER_SIZE_B, (uint8_t *)machine->buffers[buffer],
                                buffer < MACHINE_BUFFERS - 1};
    }
    if (!qn_mapping_holds(&found, address, 1))
        return false;
    *out = found;
    return true;
}

void machine_reset(struct machine *machine)
{
    memset(machine->buffers, 0, sizeof(machine->buffers));
    for (unsigned i = 0; i < MACHINE_UNIFORMS; i++)
        machine->uniforms[i] =
            i < 2 * MACHINE_BUFFERS ? machine_buffer_address(i / 2) >> 32 * (i % 2) : 0;
    machine->shared_B = 0;
    machine->frame_B = 16;
    machine->samples = 1;
    machine->preamble = NULL;
}

struct machine *machine_create(struct qn_shader_options options)
{
    struct machine *machine = calloc(1, sizeof(*machine));
    assert_non_null(machine);
    machine->space.find = find;
    machine->compiles = options.engine == QN_SHADER_COMPILE;
    machine->code = calloc(1, CODE_SIZE_B);
    machine->core = qn_shader_core_create_with(options);
    machine->thread = qn_shader_thread_create(machine->core);
    machine_reset(machine);
    qn_shader_thread_enter(machine->thread, &machine->report);
    return machine;
}

void machine_destroy(struct machine *machine)
{
    qn_shader_thread_leave(machine->thread);
    qn_shader_thread_destroy(machine->thread);
    qn_shader_core_destroy(machine->core);
    free(machine->code);
    free(machine);
}

static int reset_state(void **state)
{
    machine_reset(*state);
    return 0;
}

int machine_run_tests(const struct CMUnitTest *tests, unsigned count)
{
    unsigned engines = machine_engine_count(), total = count * engines;
    struct CMUnitTest all[total];
    char names[total][128];
    for (unsigned i = 0; i < total; i++) {
        all[i] = tests[i % count];
        snprintf(names[i], sizeof(names[i]), "%s, %s", all[i].name, machine_engine_name(i / count));
        all[i].name = names[i];
        all[i].setup_func = reset_state;
        all[i].initial_state =
            i % count ? all[i - 1].initial_state : machine_create(machine_engine(i / count));
    }
    int failures = _cmocka_run_group_tests("shader", all, total, NULL, NULL);
    for (unsigned i = engines; i-- > 0;)
        machine_destroy(all[(size_t)i * count].initial_state);
    return failures != 0;
}

static uint8_t *put(uint8_t *at, const uint8_t *bytes, size_t size_B)
{
    return (uint8_t *)memcpy(at, bytes, size_B) + size_B;
}

static uint8_t *put_branch(uint8_t *at, int64_t by_B)
{
    return PUT(0x0f, 0x00, 0x54, BYTE(by_B, 0), BYTE(by_B, 1), BYTE(by_B, 2), BYTE(by_B, 3),
               BYTE(by_B, 4), BYTE(by_B, 5), 0x00);
}

/* A literal to r2, and from there to the uniform. */
static uint8_t *put_uniform(uint8_t *at, unsigned word, uint32_t v)
{
    at = PUT(0x2c, 0x80 | (v & 0x7f), 0x02, v >> 25 << 1, (v >> 7 & 15) << 1, (v >> 11 & 3) << 2,
             BYTE(v >> 13, 0), v >> 21 & 15);
    return PUT(0x0b | (word & 15) << 4, 4, 0x09 | word >> 4 << 6, 0x04);
}

/* Fragment programs get 16 bytes a sample. */
static uint8_t *put_alloc(uint8_t *at, const struct machine *machine, enum qn_shader_stage stage)
{
    uint32_t shared = machine->shared_B ? machine->shared_B << 2 | 0x80 : 0;
    if (stage == QN_SHADER_VERTEX || stage == QN_SHADER_COMPUTE)
        return PUT(0x77, 0x00, 0x2a, 0x41, BYTE(shared, 0), BYTE(shared, 1), BYTE(shared, 2), 0);
    if (machine->samples == 4)
        return PUT(0x77, 0x00, 0xaa, 0x04, 0x43, 0x00, 0x00, 0x00);
    return PUT(0x77, 0x00, 0x2a, machine->samples == 1 ? 0x45 : 0x44, 0x4b, 0x00, 0x00, 0x00);
}

static void put_assembly(uint8_t *at, const char *assembly)
{
    struct qn_text_error error;
    size_t size_B;
    uint8_t *bytes = qn_assemble(assembly, strlen(assembly), &size_B, &error);
    if (!bytes)
        fail_msg("line %u, column %u: %s\n%s", error.line, error.column, error.message, assembly);
    else
        put(at, bytes, size_B);
    free(bytes);
}

static void put_launch_program(struct machine *machine, enum qn_shader_stage stage)
{
    const uint32_t target = 2 * MACHINE_ENTRY_B + 0x2a, frame_B = machine->frame_B;
    uint8_t *at = machine->code + LAUNCH_B;
    for (unsigned word = 0; word < MACHINE_UNIFORMS; word++)
        at = put_uniform(at, word, machine->uniforms[word]);
    at = put_alloc(at, machine, stage);
    at = PUT(0x77, 0x01, BYTE(target, 0), BYTE(target, 1), BYTE(target, 2), 0, 0, 0x02, 0x80, 0);
    at = PUT(0xf7, 0x00, 0x2a, 0x00, 0x20, BYTE(frame_B, 0), BYTE(frame_B, 1), 0, 0, 0);
    if (machine->preamble) {
        put_assembly(machine->code + PREAMBLE_B, machine->preamble);
        at = put_branch(at, machine->code + PREAMBLE_B - at);
    }
    PUT(0x0e, 0x00, 0x00, 0x00);
}

uint8_t *machine_launch_program(struct machine *machine)
{
    return machine->code + LAUNCH_B;
}

uint8_t *machine_main_program(struct machine *machine)
{
    return machine->code + BODY_B;
}

bool machine_launch_again(struct machine *machine, enum qn_shader_stage stage)
{
    uint8_t *at = put_branch(machine->code + MACHINE_ENTRY_B, BODY_B - MACHINE_ENTRY_B);
    PUT(0x0e, 0x00, 0x00, 0x00);
    machine->report = (struct qn_report){0};
    qn_shader_thread_leave(machine->thread);
    qn_shader_core_begin_job(machine->core, &machine->space);
    qn_shader_thread_enter(machine->thread, &machine->report);
    return qn_shader_launch(machine->thread, stage, CODE_ADDRESS + LAUNCH_B, &machine->launch);
}

bool machine_launch_bytes(struct machine *machine, enum qn_shader_stage stage, const uint8_t *code,
                          size_t size_B)
{
    put(machine->code + BODY_B, code, size_B);
    put_launch_program(machine, stage);
    return machine_launch_again(machine, stage);
}

bool machine_launch_hex(struct machine *machine, enum qn_shader_stage stage, const char *hex)
{
    qn_hex_bytes(hex, machine->code + BODY_B, CODE_SIZE_B - BODY_B);
    put_launch_program(machine, stage);
    return machine_launch_again(machine, stage);
}

bool machine_launch(struct machine *machine, enum qn_shader_stage stage, const char *assembly)
{
    put_assembly(machine->code + BODY_B, assembly);
    put_launch_program(machine, stage);
    return machine_launch_again(machine, stage);
}

bool machine_launch_with(struct machine *machine, enum qn_shader_stage stage,
                         const char *launch_hex, const char *assembly)
{
    put_assembly(machine->code + BODY_B, assembly);
    qn_hex_bytes(launch_hex, machine->code + LAUNCH_B, PREAMBLE_B - LAUNCH_B);
    return machine_launch_again(machine, stage);
}

bool machine_dispatch(struct machine *machine, const struct qn_compute_grid *grid)
{
    uint64_t count = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        count *= QN_DIV_ROUND_UP(grid->threads[axis], grid->workgroup[axis]);
    bool succeeded = qn_shader_run_workgroups(machine->thread, &machine->launch, grid, 0, count);

    /* Or a fault in the compiler would pass unseen, on the interpreter. */
    if (machine->compiles)
        assert_non_null(qn_tier_code(&machine->launch.program->tier, QN_VARIANT_GENERAL));
    return succeeded;
}

bool machine_compute(struct machine *machine, const char *assembly, uint32_t threads)
{
    return machine_launch(machine, QN_SHADER_COMPUTE, assembly) &&
           machine_dispatch(machine, &(struct qn_compute_grid){{threads, 1, 1}, {threads, 1, 1}});
}

void machine_expect_rule(struct machine *machine, const char *rule)
{
    const char *broken = machine->report.rule;
    if (rule && broken ? strcmp(rule, broken) != 0 : rule != broken)
        fail_msg("expected %s, got %s: %s", rule ? rule : "success", broken ? broken : "success",
                 machine->report.message);
}
