/* An experiment's dispatches. */
#include "driver/commands/compute.h"

#include "tools/check/rig.h"

struct qn_rig_dispatch qn_rig_encode(struct qn_rig *rig, const struct qn_rig_kernel *kernel)
{
    const size_t size_B = kernel->threads * sizeof(union qn_rig_value);
    const struct qn_bo *results = qn_rig_buffer(rig, size_B);
    rig->roots[QN_ROOT_RESULTS] = results->address;
    rig->roots[QN_ROOT_INPUTS] =
        kernel->inputs ? qn_rig_upload(rig, &rig->pools.general, kernel->inputs, size_B)
                       : results->address;

    const struct qn_rig_program program =
        qn_rig_program(rig, QN_ISA_PROGRAM_COMPUTE,
                       "getsr r20 sr=global_x\n wait wait=1\n"
                       "ld r4, u4:u5, r20 fmt=i32x4 step=16 slot=6\n wait wait=6\n"
                       "mov r0, #0\n mov r1, #0\n mov r2, #0\n mov r3, #0\n"
                       "%s\n"
                       "st u6:u7, r20, r0 fmt=i32x4 step=16\n stop\n",
                       kernel->body);
    const struct qn_dispatch dispatch = {
        .launch_offset = program.launch_offset,
        .threads = {kernel->threads, 1, 1},
        .indirect_address = kernel->indirect_address,
        .workgroup_size = {kernel->group_size ? kernel->group_size : QN_SIMD_WIDTH, 1, 1},
    };
    struct qn_rig_dispatch out = {.results = results->map};
    struct qn_compute compute = {0};
    const bool encoded = qn_compute_dispatch(&compute, &dispatch) &&
                         qn_compute_finish(&compute, &rig->pools, &out.command);
    qn_compute_release(&compute);
    qn_rig_need(rig, encoded);
    return out;
}

const union qn_rig_value *qn_rig_compute(struct qn_rig *rig, const struct qn_rig_kernel *kernel)
{
    const struct qn_rig_dispatch dispatch = qn_rig_encode(rig, kernel);
    qn_rig_run(rig, (struct qn_command){.compute = &dispatch.command});
    return dispatch.results;
}
