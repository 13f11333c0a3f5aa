/* Tells the simulator, step by step, whether to tolerate hazards. */
#include "tools/trace/hazards.h"

#include <stdlib.h>

#include "driver/device/kernel.h"
#include "kernel/shim/shim.h"

char *qn_pass_hazards(const struct qn_device *device, const struct qn_trace *trace, size_t next)
{
    struct qn_reason ignored;
    if (trace->level == QN_TRACE_UAPI && qn_device_info(device)->is_silicon)
        return NULL;
    const struct qn_shim *shim = qn_shim_load(secure_getenv("QUINCE_SIM_LIBRARY"), &ignored);
    if (!shim || !shim->tolerate_hazards)
        return NULL;
    return shim->tolerate_hazards(next < trace->steps.count &&
                                  trace->steps.items[next].outcome == QN_TRACE_DONE);
}
