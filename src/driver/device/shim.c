/* The simulator's shim, loaded on demand. */
#include "kernel/shim/shim.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/install.h"
#include "driver/device/kernel.h"

struct client {
    struct qn_kernel kernel;
    const struct qn_shim *shim;
    struct qn_shim_file *file;
};

static struct client *client_of(struct qn_kernel *kernel)
{
    return (struct client *)kernel;
}

static int shim_ioctl(struct qn_kernel *kernel, unsigned long request, void *argument)
{
    return client_of(kernel)->shim->ioctl(client_of(kernel)->file, request, argument);
}

static void *shim_map(struct qn_kernel *kernel, uint64_t offset, uint64_t size_B)
{
    return client_of(kernel)->shim->map(client_of(kernel)->file, offset, size_B);
}

static void shim_unmap(struct qn_kernel *kernel, void *pointer, uint64_t size_B)
{
    (void)size_B;
    client_of(kernel)->shim->unmap(client_of(kernel)->file, pointer);
}

static int shim_failure(struct qn_kernel *kernel, uint32_t syncobj, char **text)
{
    return client_of(kernel)->shim->failure(client_of(kernel)->file, syncobj, text);
}

static const char *shim_explain(struct qn_kernel *kernel, int error)
{
    const char *refusal = client_of(kernel)->shim->refusal();
    return *refusal ? refusal : strerror(-error);
}

static void shim_quiet(struct qn_kernel *kernel)
{
    client_of(kernel)->shim->quiet(client_of(kernel)->file);
}

static char *shim_warning(struct qn_kernel *kernel)
{
    const struct client *client = client_of(kernel);
    return client->shim->warning ? client->shim->warning(client->file) : NULL;
}

static void shim_close(struct qn_kernel *kernel)
{
    client_of(kernel)->shim->close(client_of(kernel)->file);
    free(kernel);
}

const struct qn_shim *qn_shim_load(const char *chosen, struct qn_reason *why)
{
    char *path = chosen && *chosen ? strdup(chosen) : qn_library_path(QN_SHIM_LIBRARY);
    if (!path)
        return qn_refuse(why, "cannot find where Quince is installed");

    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    const struct qn_shim *shim = library ? dlsym(library, QN_SHIM_SYMBOL) : NULL;
    return shim ? shim : qn_refuse(why, "cannot load the simulator: %s", dlerror());
}

static const struct qn_shim *load_chosen(struct qn_reason *why)
{
    return qn_shim_load(secure_getenv("QUINCE_SIM_LIBRARY"), why);
}

bool qn_shim_has_host_compiler(struct qn_reason *answer)
{
    const struct qn_shim *shim = load_chosen(answer);
    const char *text;
    if (!shim)
        return false;
    const bool has_one = shim->has_host_compiler(&text);
    snprintf(answer->text, sizeof(answer->text), "%s", text);
    return has_one;
}

struct qn_kernel *qn_kernel_open_shim(struct qn_reason *why)
{
    const struct qn_shim *shim = load_chosen(why);
    return shim ? qn_kernel_from_shim(shim, shim->open(), why) : NULL;
}

struct qn_kernel *qn_kernel_from_shim(const struct qn_shim *shim, struct qn_shim_file *file,
                                      struct qn_reason *why)
{
    struct client *client = file ? malloc(sizeof(*client)) : NULL;
    if (!client) {
        if (file)
            shim->close(file);
        return qn_refuse(why, "cannot start the simulator: %s",
                         *shim->refusal() ? shim->refusal() : "out of memory");
    }
    client->file = file;
    client->shim = shim;
    client->kernel =
        (struct qn_kernel){shim_ioctl, shim_map,   shim_unmap, shim_failure, shim_explain,
                           shim_quiet, shim_close, -1,         true,         shim_warning};
    return &client->kernel;
}
