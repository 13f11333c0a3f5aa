/* Plants a fault for the tests: `patch-trace IN OUT ADDRESS` puts its standard input at that
 * address of the last submission's memory. */
#include <stdlib.h>

#include "tools/trace/file.h"
#include "tools/trace/state.h"

int main(int argc, char **argv)
{
    struct qn_reason why = {"give two traces and a mapped address"};
    uint8_t bytes[QN_PAGE_B];
    struct qn_trace *trace = argc == 4 ? qn_trace_load(argv[1], NULL, &why) : NULL;
    bool ok = trace && trace->steps.count &&
              qn_trace_patch(trace, trace->steps.count - 1, strtoull(argv[3], NULL, 0), bytes,
                             fread(bytes, 1, sizeof(bytes), stdin)) &&
              qn_trace_save(trace, argv[2], &why);
    if (!ok)
        fprintf(stderr, "patch-trace: %s\n", why.text);
    qn_trace_destroy(trace);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
