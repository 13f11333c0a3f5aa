/* What the tests of tessellation, of geometry shaders and of primitive assembly share. */
#pragma once

#include "harness.h"

/* All but the vertex shader may be NULL; `xfb_output` names an output for transform feedback. */
struct stages {
    const char *vertex, *control, *evaluation, *geometry, *fragment, *xfb_output;
};

/* These link and use a program. */
GLuint use_stages(struct stages stages);
GLuint use_geometry_program(const char *vertex_source, const char *geometry_source,
                            const char *fragment_source, const char *xfb_output);

/* Starts transform feedback into a new buffer of zeros, and both queries of primitives. */
struct xfb {
    GLuint buffer, generated, written; /* the queries, and after end_xfb their results */
};

struct xfb begin_xfb(GLenum mode, size_t words);
void end_xfb(struct xfb *xfb);
