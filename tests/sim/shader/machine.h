/* A shader core with a little memory round it, for running programs without the rest of the GPU. */
#pragma once

#include "sim/shader/shader.h"
#include "support/test.h"

#define MACHINE_BUFFERS 16
#define MACHINE_BUFFER_WORDS 4096
#define MACHINE_UNIFORMS 64

/* Buffers are a page each, with unmapped pages between. The last one is read-only. */
struct machine {
    struct qn_address_space space;
    struct qn_shader_core *core;
    struct qn_shader_thread *thread;
    struct qn_report report;
    struct qn_sim_launch launch;
    bool compiles;
    uint8_t *code;
    uint32_t buffers[MACHINE_BUFFERS][MACHINE_BUFFER_WORDS];

    /* What the next launch program sets up. Uniforms 0 to 31 start as the buffers' addresses. */
    uint32_t uniforms[MACHINE_UNIFORMS];
    uint32_t shared_B, frame_B, samples;
    const char *preamble; /* assembly text, or NULL */
};

/* Each way of running that the host has: the interpreter and host code, on every vector unit. */
unsigned machine_engine_count(void);
struct qn_shader_options machine_engine(unsigned index);
const char *machine_engine_name(unsigned index);

struct machine *machine_create(struct qn_shader_options options);
void machine_destroy(struct machine *machine);

/* Clears the buffers, and restores what launch programs set up. */
void machine_reset(struct machine *machine);

/* Runs each test once for each engine, with a machine as its state. Returns main's status. */
int machine_run_tests(const struct CMUnitTest *tests, unsigned count);

uint64_t machine_buffer_address(unsigned buffer);

/* Starts a job and launches a program. A failure is in `machine->report`. */
bool machine_launch_bytes(struct machine *machine, enum qn_shader_stage stage, const uint8_t *code,
                          size_t size_B);
bool machine_launch_hex(struct machine *machine, enum qn_shader_stage stage, const char *hex);
bool machine_launch(struct machine *machine, enum qn_shader_stage stage, const char *assembly);

/* The same with a launch program of the test's own, which must name MACHINE_ENTRY_B. */
#define MACHINE_ENTRY_B 0x3c0
bool machine_launch_with(struct machine *machine, enum qn_shader_stage stage,
                         const char *launch_hex, const char *assembly);

/* The bytes of the last launch program and main program, and a launch of them as they are now. */
uint8_t *machine_launch_program(struct machine *machine);
uint8_t *machine_main_program(struct machine *machine);
bool machine_launch_again(struct machine *machine, enum qn_shader_stage stage);

bool machine_dispatch(struct machine *machine, const struct qn_compute_grid *grid);

/* Runs a compute program as one workgroup. */
bool machine_compute(struct machine *machine, const char *assembly, uint32_t threads);

/* Fails the test, with the report's message, unless that is of this rule; NULL for no report. */
void machine_expect_rule(struct machine *machine, const char *rule);
