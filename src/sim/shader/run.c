/* Runs the SIMD groups of each stage, on the interpreter or as host code. */
#include <stdlib.h>
#include <string.h>

#include "sim/shader/core.h"

/* A series of SIMD groups of one launch. A seat is the room for one of them: its slots, and then
 * its private frames. Only workgroups with barriers need more than one. */
struct run {
    struct qn_shader_thread *thread;
    struct qn_exec *exec;
    struct qn_shader_program *program;
    qn_interpret_fn *interpret;
    size_t seat_size, frame_words;
    unsigned seat_count;
    bool fixed_values_loaded;

    /* By variant. */
    qn_host_code *code[QN_VARIANT_COUNT];
    uint64_t instructions[QN_VARIANT_COUNT];
};

static bool reserve_scratch(struct qn_shader_thread *thread, size_t count)
{
    if (count <= thread->scratch_count)
        return true;
    free(thread->scratch);
    thread->scratch = aligned_alloc(sizeof(union qn_lanes), count * sizeof(union qn_lanes));
    thread->scratch_count = thread->scratch ? count : 0;
    if (!thread->scratch)
        return qn_report_no_memory(thread->exec.report);
    memset(thread->scratch, 0, count * sizeof(union qn_lanes));
    return true;
}

static QN_ALWAYS_INLINE void take_seat(struct run *run, unsigned seat)
{
    run->exec->slots = run->thread->scratch + seat * run->seat_size;
    run->exec->bases[QN_BASE_FRAME] = run->exec->slots + run->program->plan.slot_count;
}

static bool begin(struct run *run, struct qn_shader_thread *thread,
                  const struct qn_sim_launch *launch, unsigned seat_count)
{
    struct qn_shader_program *program = launch->program;
    struct qn_exec *exec = &thread->exec;
    *run = (struct run){
        .thread = thread,
        .exec = exec,
        .program = program,
        .interpret = QN_PICK_VECTORISED(qn_interpret, exec->vector_unit),
        .frame_words = launch->frame_B / sizeof(uint32_t),
        .seat_count = seat_count,
    };
    run->seat_size = program->plan.slot_count + run->frame_words;
    size_t seats_size = seat_count * run->seat_size;
    if (!reserve_scratch(thread, seats_size + QN_DIV_ROUND_UP(launch->shared_B + QN_SHARED_SLACK_B,
                                                              sizeof(union qn_lanes))))
        return false;

    exec->program = program;
    exec->launch = launch;
    exec->shared = (struct qn_mapping){.end = launch->shared_B,
                                       .host = (uint8_t *)(thread->scratch + seats_size),
                                       .writable = true};
    exec->bases[QN_BASE_UNIFORMS] = (void *)launch->uniforms;
    take_seat(run, 0);
    for (unsigned variant = 0; variant < QN_VARIANT_COUNT; variant++)
        run->code[variant] = qn_tier_code(&program->tier, variant);
    return true;
}

static bool end(struct run *run, bool succeeded)
{
    for (unsigned variant = 0; variant < QN_VARIANT_COUNT; variant++) {
        if (run->instructions[variant])
            qn_tier_warm(run->program, variant, run->instructions[variant],
                         &run->thread->core->options, &run->thread->core->compilations);
    }
    return succeeded;
}

static void load_fixed_values(struct run *run)
{
    union qn_lanes *slots = run->exec->slots;
    for (unsigned seat = 0; seat < run->seat_count; seat++) {
        run->exec->slots = run->thread->scratch + seat * run->seat_size;
        run->interpret(run->exec, run->program->plan.steps, 0);
    }
    run->exec->slots = slots;
    run->fixed_values_loaded = true;
}

static void poison_frame(const struct run *run)
{
    memset(run->exec->bases[QN_BASE_FRAME], QN_POISON_BYTE,
           run->frame_words * sizeof(union qn_lanes));
}

static uint32_t interpret(struct run *run, uint32_t from)
{
    const struct qn_interp_plan *plan = &run->program->plan;
    if (!run->fixed_values_loaded)
        load_fixed_values(run);
    if (!from)
        memset(run->exec->slots, 0, run->program->ir.variable_count * sizeof(union qn_lanes));
    return run->interpret(run->exec, plan->steps,
                          from ? plan->label_steps[from - QN_RUN_YIELDED] : plan->start);
}

static uint32_t run_without_code(struct run *run, unsigned variant, uint32_t from)
{
    const struct qn_shader_options *options = &run->thread->core->options;
    if (options->engine == QN_SHADER_COMPILE)
        qn_tier_compile(run->program, variant, options);
    run->code[variant] = qn_tier_code(&run->program->tier, variant);
    return run->code[variant] ? run->code[variant](run->exec, from) : interpret(run, from);
}

/* Runs one SIMD group until it stops or yields. */
static QN_ALWAYS_INLINE uint32_t run_group(struct run *run, unsigned variant, uint32_t from)
{
    struct qn_exec *exec = run->exec;
    if (QN_UNLIKELY(run->program->indexes_frame) && !from)
        poison_frame(run);

    int64_t budget = exec->budget;
    uint32_t status =
        run->code[variant] ? run->code[variant](exec, from) : run_without_code(run, variant, from);
    if (QN_UNLIKELY(status == QN_RUN_START_AGAIN)) {
        exec->budget = budget;
        poison_frame(run);
        status = interpret(run, 0);
    }
    run->instructions[variant] += run->program->code.count + (budget - exec->budget);
    return status;
}

static QN_ALWAYS_INLINE bool run_to_stop(struct run *run, unsigned variant, void *group,
                                         uint32_t launched)
{
    run->exec->bases[QN_BASE_GROUP] = group;
    run->exec->launched = launched;
    run->exec->budget = run->exec->limit = run->thread->draw_limit;
    return run_group(run, variant, 0) == QN_RUN_STOPPED;
}

bool qn_shader_run_setup(struct qn_shader_thread *thread, struct qn_shader_program *program,
                         uint32_t *literals)
{
    struct qn_sim_launch launch = {.program = program, .uniforms = thread->uniforms};
    struct run run;
    if (program->needs.frame_B.size)
        return qn_report_instruction(thread->exec.report, &program->code,
                                     program->needs.frame_B.instr, "frame-range",
                                     "a launch program has no private frame");
    thread->exec.bases[QN_BASE_LITERALS] = literals;
    return begin(&run, thread, &launch, 1) && end(&run, run_to_stop(&run, 0, NULL, 1));
}

bool qn_shader_run_vertices(struct qn_shader_thread *thread, const struct qn_sim_launch *launch,
                            const struct qn_vertex_group *groups, unsigned count)
{
    struct run run;
    bool succeeded = begin(&run, thread, launch, 1);
    for (unsigned i = 0; succeeded && i < count; i++) {
        thread->exec.bases[QN_BASE_OUTPUTS] = groups[i].outputs;
        succeeded = run_to_stop(&run, 0, (void *)&groups[i], groups[i].launched);
    }
    return end(&run, succeeded);
}

/* ---- Fragment and tile programs ---- */

/* In each byte, turns the even bits of a quad's index into the coordinate of its corner. */
static uint64_t quad_corners_px(uint64_t quads)
{
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX;
    quads &= each_byte * (UINT8_MAX / 3);
    quads = (quads | quads >> 1) & each_byte * (UINT8_MAX / 5);
    quads = (quads | quads >> 2) & each_byte * (UINT8_MAX / 17);
    return quads << 1;
}

static bool check_all_tested(struct qn_exec *exec)
{
    uint32_t untested = 0;
    for (unsigned s = 0; s < exec->launch->tile_samples; s++)
        untested |= exec->untested[s];
    return !untested || qn_call_untested_sample(exec, exec->program->code.count - 1, untested);
}

static QN_ALWAYS_INLINE bool run_fragment_group(struct run *run, struct qn_fragment_group *group)
{
    struct qn_exec *exec = run->exec;
    bool tests = run->program->needs.tests_samples;
    if (run->program->needs_pixel) {
        uint64_t quads;
        memcpy(&quads, group->quads, sizeof(quads));
        exec->quad_x_px = quad_corners_px(quads);
        exec->quad_y_px = quad_corners_px(quads >> 1);
    }
    if (tests) {
        memcpy(exec->untested, group->covered, sizeof(exec->untested));
        memset(exec->killed, 0, sizeof(exec->killed));
        exec->dying = exec->beside_dying = 0;
    }

    bool plain =
        group->consecutive && (group->one_primitive || !run->program->info.coefficient_count);
    return run_to_stop(run, plain ? QN_VARIANT_BLOCK : QN_VARIANT_GENERAL, group,
                       qn_first_lanes(group->quad_count * QN_QUAD_LANES)) &&
           (!tests || check_all_tested(exec));
}

static bool begin_tile(struct run *run, struct qn_shader_thread *thread,
                       const struct qn_sim_launch *launch, const struct qn_shader_tile *tile)
{
    thread->exec.bases[QN_BASE_TILE] = (void *)tile;
    thread->exec.bases[QN_BASE_PLANES] = tile->planes;
    return begin(run, thread, launch, 1);
}

bool qn_shader_run_fragments(struct qn_shader_thread *thread, const struct qn_sim_launch *launch,
                             const struct qn_shader_tile *tile, struct qn_fragment_group *groups,
                             unsigned count)
{
    struct run run;
    bool succeeded = begin_tile(&run, thread, launch, tile);
    for (unsigned i = 0; succeeded && i < count; i++)
        succeeded = run_fragment_group(&run, &groups[i]);
    return end(&run, succeeded);
}

/* How many lanes silicon launches is unknown; here it is one, at the tile's first pixel. */
bool qn_shader_run_end_of_tile(struct qn_shader_thread *thread, const struct qn_sim_launch *launch,
                               const struct qn_shader_tile *tile)
{
    struct qn_fragment_group group = {.writable = {1, 1, 1, 1}, .quad_count = 1};
    struct run run;
    return begin_tile(&run, thread, launch, tile) && end(&run, run_to_stop(&run, 0, &group, 1));
}

/* ---- Compute programs ---- */

static void place_lanes(struct qn_compute_group *group, unsigned simd_group)
{
    uint32_t index = simd_group * QN_LANES, row = index / group->size[0];
    uint32_t at[3] = {index % group->size[0], row % group->size[1], row / group->size[1]};
    group->simd_group = simd_group;
    for (unsigned lane = 0; lane < QN_LANES; lane++) {
        group->local_index.u[lane] = index + lane;
        for (unsigned axis = 0; axis < 3; axis++)
            group->local[axis].u[lane] = at[axis];
        for (unsigned axis = 0; axis < 3 && ++at[axis] == group->size[axis]; axis++)
            at[axis] = 0;
    }
}

/* Returns the number of threads in the workgroup. */
static uint32_t place_workgroup(struct qn_compute_group *groups, const struct qn_compute_grid *grid,
                                const uint32_t id[3])
{
    uint32_t origin[3], size[3], threads = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        origin[axis] = id[axis] * grid->workgroup[axis];
        size[axis] = QN_MIN(grid->workgroup[axis], grid->threads[axis] - origin[axis]);
        threads *= size[axis];
    }
    for (unsigned i = 0; i * QN_LANES < threads; i++) {
        struct qn_compute_group *group = &groups[i];
        bool resized = false;
        for (unsigned axis = 0; axis < 3; axis++) {
            resized |= group->size[axis] != size[axis];
            group->id[axis] = id[axis];
            group->size[axis] = size[axis];
            group->origin[axis] = origin[axis];
        }
        if (resized)
            place_lanes(group, i);
    }
    return threads;
}

/* Each round takes every SIMD group to its next barrier. One that has stopped is not waited for. */
static bool run_workgroup(struct run *run, uint32_t threads)
{
    struct qn_exec *exec = run->exec;
    const unsigned count = QN_DIV_ROUND_UP(threads, QN_LANES);
    uint32_t resume_at[QN_MAX_SIMD_GROUPS];
    for (unsigned i = 0; i < count; i++)
        resume_at[i] = 0;
    exec->budget = exec->limit = run->thread->compute_limit;
    exec->idle_atomics = 0;
    memset(exec->shared.host, QN_POISON_BYTE, exec->launch->shared_B);

    for (uint32_t running = qn_first_lanes(count); running;) {
        QN_FOR_EACH_LANE(i, running)
        {
            take_seat(run, run->seat_count > 1 ? i : 0);
            exec->bases[QN_BASE_GROUP] = &run->thread->simd_groups[i];
            exec->launched = qn_first_lanes(QN_MIN(threads - i * QN_LANES, (uint32_t)QN_LANES));
            resume_at[i] = run_group(run, 0, resume_at[i]);
            exec->budget -= resume_at[i] >= QN_RUN_YIELDED ? QN_BARRIER_COST : 0;
            if (resume_at[i] == QN_RUN_FAILED)
                return false;
            if (resume_at[i] == QN_RUN_STOPPED)
                running &= ~(1u << i);
        }
    }
    return true;
}

bool qn_shader_run_workgroups(struct qn_shader_thread *thread, const struct qn_sim_launch *launch,
                              const struct qn_compute_grid *grid, uint64_t first, uint64_t count)
{
    uint32_t threads = grid->workgroup[0] * grid->workgroup[1] * grid->workgroup[2];
    unsigned seat_count = launch->program->ir.yields ? QN_DIV_ROUND_UP(threads, QN_LANES) : 1;
    uint32_t id[3], counts[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        counts[axis] = QN_DIV_ROUND_UP((uint64_t)grid->threads[axis], grid->workgroup[axis]);
        id[axis] = first % counts[axis];
        first /= counts[axis];
    }

    struct run run;
    bool succeeded = begin(&run, thread, launch, seat_count);
    for (uint64_t i = 0; succeeded && i < count; i++) {
        succeeded = run_workgroup(&run, place_workgroup(thread->simd_groups, grid, id));
        for (unsigned axis = 0; axis < 3 && ++id[axis] == counts[axis]; axis++)
            id[axis] = 0;
    }
    return end(&run, succeeded);
}
