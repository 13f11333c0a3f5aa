/* Runs launch programs and their preambles, and finds and vets the program that they start. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "hw/platform.h"
#include "sim/shader/core.h"

bool qn_call_latch(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    struct qn_latches *latches = &exec->latches;
    (void)lanes;
    *(instr->op == QN_OP_ALLOC    ? &latches->alloc
      : instr->op == QN_OP_TARGET ? &latches->target
      : instr->op == QN_OP_FRAME  ? &latches->frame
                                  : &latches->jump) = instr;
    return true;
}

/* ---- Shapes ---- */

void qn_launch_shape_finish(struct qn_launch_shape *shape)
{
    qn_shader_program_destroy(shape->program);
    free(shape->literals);
    *shape = (struct qn_launch_shape){0};
}

static bool jumps_out(const struct qn_isa_program *code, uint32_t index,
                      const struct qn_instr *instr)
{
    int64_t to_B = code->offsets_B[index] + instr->displacement_B;
    return instr->op == QN_OP_JMP_ANY && (to_B < 0 || to_B >= code->size_B);
}

/* Whether an instruction may differ between two programs of one shape. */
static bool is_open(const struct qn_isa_program *code, uint32_t index, const struct qn_instr *instr)
{
    return qn_is_open_literal(instr) || jumps_out(code, index, instr) || instr->op == QN_OP_ALLOC ||
           instr->op == QN_OP_TARGET || instr->op == QN_OP_FRAME;
}

static bool take_instruction(struct qn_launch_shape *shape, uint32_t index, const uint8_t *bytes)
{
    struct qn_isa_program *code = &shape->program->code;
    struct qn_instr *old = &code->instrs[index], instr;
    if (!is_open(code, index, old) ||
        qn_decode(bytes, old->length_B, true, &instr) != QN_DECODE_OK || instr.op != old->op ||
        instr.length_B != old->length_B || instr.wait != old->wait ||
        instr.dst.file != old->dst.file || instr.dst.value != old->dst.value ||
        instr.dst.bits != old->dst.bits || !is_open(code, index, &instr))
        return false;

    *old = instr;
    shape->literals[index] = instr.src[0].value;
    memcpy(shape->program->bytes + code->offsets_B[index], bytes, instr.length_B);
    return true;
}

/* The first byte from `at_B` on in which two programs differ, or their size. */
static size_t next_difference(const uint8_t *a, const uint8_t *b, size_t at_B, size_t size_B)
{
    while (at_B + sizeof(uint64_t) <= size_B && !memcmp(a + at_B, b + at_B, sizeof(uint64_t)))
        at_B += sizeof(uint64_t);
    while (at_B < size_B && a[at_B] == b[at_B])
        at_B++;
    return at_B;
}

/* Makes the shape stand for this code, if the code has that shape. The stop is compared first,
 * which turns most other shapes away at once. */
static bool take_on(struct qn_launch_shape *shape, const uint8_t *bytes, size_t available_B)
{
    const struct qn_isa_program *code = &shape->program->code;
    const uint8_t *own = shape->program->bytes;
    size_t size_B = code->size_B;
    if (size_B > available_B ||
        next_difference(own, bytes, code->offsets_B[code->count - 1], size_B) < size_B)
        return false;

    uint32_t index = 0;
    for (size_t at_B = 0; (at_B = next_difference(own, bytes, at_B, size_B)) < size_B;) {
        while (code->offsets_B[index] + code->instrs[index].length_B <= at_B)
            index++;
        if (!take_instruction(shape, index, bytes + code->offsets_B[index]))
            return false;
    }
    return true;
}

static bool make_shape(struct qn_shader_thread *thread, struct qn_launch_shape *shape,
                       const uint8_t *bytes, size_t available_B)
{
    struct qn_report *report = thread->exec.report;
    struct qn_sim_program_use use = {.kind = QN_ISA_PROGRAM_LAUNCH, .open_literals = true};
    shape->program = qn_shader_program_decode(use, bytes, available_B, report);
    if (!shape->program ||
        !qn_shader_program_prepare(shape->program, thread->core->options.trace, report))
        return false;

    const struct qn_isa_program *code = &shape->program->code;
    shape->literals = calloc(code->count, sizeof(*shape->literals));
    if (!shape->literals)
        return qn_report_no_memory(report);
    for (uint32_t i = 0; i < code->count; i++)
        shape->literals[i] = code->instrs[i].src[0].value;
    return true;
}

/* Leaves the shape of the code at `address` first in the thread's list. */
static bool find_shape(struct qn_shader_thread *thread, uint64_t address)
{
    struct qn_launch_shape *shapes = thread->shapes;
    size_t available_B;
    const uint8_t *bytes = qn_find_code(thread->exec.space, &thread->launch_mapping, address,
                                        &available_B, thread->exec.report);
    if (!bytes)
        return false;

    unsigned i = 0;
    while (i < QN_LAUNCH_SHAPES && !(shapes[i].program && take_on(&shapes[i], bytes, available_B)))
        i++;
    if (i == QN_LAUNCH_SHAPES) {
        qn_launch_shape_finish(&shapes[--i]);
        if (!make_shape(thread, &shapes[i], bytes, available_B)) {
            qn_launch_shape_finish(&shapes[i]);
            return false;
        }
    }
    struct qn_launch_shape found = shapes[i];
    memmove(&shapes[1], &shapes[0], i * sizeof(*shapes));
    shapes[0] = found;
    return true;
}

/* ---- Running ---- */

static struct qn_shader_program *find_program(struct qn_shader_thread *thread, uint64_t address,
                                              struct qn_sim_program_use use)
{
    struct qn_shader_core *core = thread->core;
    return qn_sim_program_cache_find(&core->cache, core->space, address, use, core->options.trace,
                                     thread->exec.report);
}

/* Roots are written in whole blocks, which overwrites what a preamble leaves in the rest of one. */
static bool check_root_blocks(const struct qn_shader_program *launch,
                              const struct qn_shader_program *preamble, struct qn_report *report)
{
    const uint64_t block = qn_first_lanes(QN_HW_ARGUMENT_BLOCK_WORDS);
    uint64_t roots = launch->uniforms_written[0];
    if (!roots)
        return true;
    unsigned last = 63 - __builtin_clzll(roots);
    uint64_t clash = preamble->uniforms_written[0] & ~roots &
                     block << (last - last % QN_HW_ARGUMENT_BLOCK_WORDS);
    return !clash || qn_report_fail(report, "preamble-in-roots",
                                    "it writes u%d, which lies in the last block of roots",
                                    __builtin_ctzll(clash));
}

static bool run_preamble(struct qn_shader_thread *thread, uint64_t launch_address)
{
    const struct qn_shader_program *launch = thread->shapes[0].program;
    const struct qn_instr *jump = thread->exec.latches.jump;
    uint64_t address =
        launch_address + launch->code.offsets_B[jump - launch->code.instrs] + jump->displacement_B;
    struct qn_shader_program *preamble =
        find_program(thread, address, (struct qn_sim_program_use){.kind = QN_ISA_PROGRAM_LAUNCH});
    return (preamble && check_root_blocks(launch, preamble, thread->exec.report) &&
            qn_shader_run_setup(thread, preamble, NULL)) ||
           qn_report_locate(thread->exec.report, "preamble");
}

static bool check_latches(const struct qn_latches *latches, enum qn_shader_stage stage,
                          struct qn_report *report)
{
    const char *missing = !latches->alloc    ? "alloc"
                          : !latches->target ? "target"
                          : !latches->frame  ? "frame"
                                             : NULL;
    if (missing)
        return qn_report_fail(report, "launch-incomplete", "it stops without running %s", missing);

    bool has_tile = stage == QN_SHADER_FRAGMENT || stage == QN_SHADER_END_OF_TILE;
    if (has_tile != (latches->alloc->samples != 0) ||
        (latches->alloc->shared_B && stage != QN_SHADER_COMPUTE))
        return qn_report_fail(report, "launch-alloc", "its alloc has the form of another stage");
    if (latches->alloc->shared_B > QN_HW_MAX_SHARED_B ||
        latches->frame->frame_B > QN_HW_MAX_SCRATCH_B)
        return qn_report_fail(report, "launch-alloc", "it allocates more than is known to work");
    return true;
}

static bool check_limits(const struct qn_sim_launch *launch, uint32_t pub_words,
                         struct qn_report *report)
{
    const struct qn_shader_program *program = launch->program;
    const struct qn_isa_program_needs *needs = &program->needs;
    const struct qn_isa_program_limits limits = {.pub_words = pub_words,
                                                 .frame_B = launch->frame_B,
                                                 .outputs = needs->outputs.size,
                                                 .coefficients = needs->coefficients.size};
    struct qn_hazard hazard;
    if (!qn_check_limits(&program->code, needs, &limits, &hazard))
        return qn_report_hazard(report, &hazard);
    return needs->tile_words.size * sizeof(uint32_t) <= launch->tile_sample_B ||
           qn_report_instruction(report, &program->code, needs->tile_words.instr, "tile-range",
                                 "the launch program did not allocate this word of the tile");
}

static bool find_main_program(struct qn_shader_thread *thread, enum qn_shader_stage stage,
                              struct qn_sim_launch *launch)
{
    static const enum qn_isa_program_kind kinds[] = {
        [QN_SHADER_VERTEX] = QN_ISA_PROGRAM_VERTEX,
        [QN_SHADER_FRAGMENT] = QN_ISA_PROGRAM_FRAGMENT,
        [QN_SHADER_END_OF_TILE] = QN_ISA_PROGRAM_END_OF_TILE,
        [QN_SHADER_COMPUTE] = QN_ISA_PROGRAM_COMPUTE,
    };
    struct qn_sim_program_use use = {.kind = kinds[stage], .samples = launch->tile_samples};
    struct qn_shader_program *program = find_program(thread, launch->entry, use);
    if (program && program->only_jumps)
        program = find_program(thread, launch->entry + program->code.continuation_B, use);
    if (!program)
        return false;
    if (program->only_jumps)
        return qn_report_instruction(thread->exec.report, &program->code, 0, "bad-branch",
                                     "an entry leads to another entry");
    launch->program = program;
    launch->info = &program->info;
    return true;
}

bool qn_shader_launch(struct qn_shader_thread *thread, enum qn_shader_stage stage, uint64_t address,
                      struct qn_sim_launch *launch)
{
    struct qn_report *report = thread->exec.report;
    const struct qn_latches *latches = &thread->exec.latches;
    thread->exec.latches = (struct qn_latches){0};
    memset(thread->uniforms, 0, sizeof(thread->uniforms));
    if (!find_shape(thread, address) ||
        !qn_shader_run_setup(thread, thread->shapes[0].program, thread->shapes[0].literals) ||
        (latches->jump && !run_preamble(thread, address)) || !check_latches(latches, stage, report))
        return qn_report_locate(report, "launch program");

    *launch = (struct qn_sim_launch){
        .number = ++thread->core->launches,
        .entry = QN_HW_USC_BASE + latches->target->entry_B,
        .uniforms = thread->uniforms,
        .shared_B = latches->alloc->shared_B,
        .tile_sample_B = latches->alloc->tile_B,
        .tile_samples = latches->alloc->samples,
        .frame_B = latches->frame->frame_B,
    };
    return find_main_program(thread, stage, launch) &&
           check_limits(launch, latches->frame->pub_words, report);
}
