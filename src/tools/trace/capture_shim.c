/* The library that a program's driver loads in place of the simulator: the same, but recorded. */
#include "kernel/shim/shim.h"
#include "tools/trace/recorder.h"

#include <stdlib.h>

static const struct qn_shim *_Atomic simulator;
static _Thread_local struct qn_reason failure_to_load;

static struct qn_kernel *kernel_of(struct qn_shim_file *file)
{
    return (struct qn_kernel *)file;
}

static bool load_simulator(void)
{
    simulator = qn_shim_load(secure_getenv(QN_CAPTURE_SIM_VARIABLE), &failure_to_load);
    return simulator;
}

static struct qn_shim_file *open_file(void)
{
    struct qn_reason ignored; /* the caller asks for the refusal */
    struct qn_record_range range;
    int part;
    if (!load_simulator())
        return NULL;

    struct qn_kernel *kernel = qn_kernel_from_shim(simulator, simulator->open(), &ignored);
    if (kernel && qn_capture_open_part(&part, &range))
        kernel = qn_recorder_create(kernel, part, range);
    return (struct qn_shim_file *)kernel;
}

static void close_file(struct qn_shim_file *file)
{
    kernel_of(file)->close(kernel_of(file));
}

static int take_request(struct qn_shim_file *file, unsigned long request, void *argument)
{
    return kernel_of(file)->ioctl(kernel_of(file), request, argument);
}

static void *map(struct qn_shim_file *file, uint64_t offset, uint64_t size_B)
{
    return kernel_of(file)->map(kernel_of(file), offset, size_B);
}

/* The shim knows the size. */
static void unmap(struct qn_shim_file *file, void *pointer)
{
    kernel_of(file)->unmap(kernel_of(file), pointer, 0);
}

static const char *refusal(void)
{
    return simulator ? simulator->refusal() : failure_to_load.text;
}

static int failure(struct qn_shim_file *file, uint32_t syncobj, char **text)
{
    return kernel_of(file)->failure(kernel_of(file), syncobj, text);
}

static void quiet(struct qn_shim_file *file)
{
    kernel_of(file)->quiet(kernel_of(file));
}

static bool has_host_compiler(const char **text)
{
    *text = failure_to_load.text;
    return load_simulator() && simulator->has_host_compiler(text);
}

/* The recorder has taken the warnings, so there is no function for them. */
QN_EXPORT const struct qn_shim qn_shim_3 = {
    .open = open_file,
    .close = close_file,
    .ioctl = take_request,
    .map = map,
    .unmap = unmap,
    .refusal = refusal,
    .failure = failure,
    .quiet = quiet,
    .has_host_compiler = has_host_compiler,
};
