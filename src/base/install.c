/* Finds the installed tree from the place of the running code. */
#include "base/install.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void drop_last_name(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

static char *own_folder(void)
{
    static const char anchor;
    Dl_info info;
    struct link_map *object = NULL;
    bool in_library =
        dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0] != '\0';

    char *path = realpath(in_library ? object->l_name : "/proc/self/exe", NULL);
    if (path)
        drop_last_name(path);
    return path;
}

static char *path_in_tree(const char *folder, const char *name)
{
    char *root = own_folder(), *path;
    if (!root)
        return NULL;

    const char *last = strrchr(root, '/');
    if (last && strcmp(last, "/quince") == 0)
        drop_last_name(root);
    drop_last_name(root);

    if (asprintf(&path, "%s/%s/quince/%s", root, folder, name) < 0)
        path = NULL;
    free(root);
    return path;
}

char *qn_library_path(const char *name)
{
    return path_in_tree("lib", name);
}

char *qn_helper_path(const char *name)
{
    return path_in_tree("libexec", name);
}

char *qn_data_path(const char *name)
{
    return path_in_tree("share", name);
}
