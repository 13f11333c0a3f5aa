/* Writes a whole file, or leaves the old one as it was. These set errno when they fail. */
#pragma once

#include "base/macros.h"

/* `fill` writes the contents. A link stays a link, and a device or a pipe is written directly. */
bool qn_replace_file(const char *path, bool (*fill)(int fd, void *data), void *data);

bool qn_write_all(int fd, const void *bytes, size_t size_B);
