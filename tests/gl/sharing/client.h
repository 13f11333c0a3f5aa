/* Clients of the render node that, like separate programs, have only descriptors in common. */
#pragma once

#include "../harness.h"

#include <EGL/eglext.h>
#include <GLES2/gl2ext.h>
#include <drm_fourcc.h>
#include <gbm.h>
#include <unistd.h>

#define EXTENSION(type, name) ((type)eglGetProcAddress(#name))

struct client {
    int fd;
    struct gbm_device *gbm;
    EGLDisplay display;
    EGLContext context;
};

/* Opens the node anew, and enters a robust context with a framebuffer like the harness's. */
struct client open_client(void);
/* The same on a descriptor, which it takes over. */
struct client open_client_on(int fd);
void enter(const struct client *client);
void close_client(const struct client *client);

/* An image as one program describes it to another. */
struct dma_buf {
    int fd, width, height;
    uint32_t format, offset_B, stride_B;
    uint64_t modifier;
};

struct dma_buf describe_bo(struct gbm_bo *bo);
/* Of SIZE x SIZE pixels. The descriptor is all that keeps it. */
struct dma_buf allocate(const struct client *client, uint32_t format, uint64_t modifier);
/* Into the current client; EGL_NO_IMAGE if it refuses. */
EGLImage try_import(const struct dma_buf *image);
/* These give a texture, which is left bound, and destroy the EGL image. */
GLuint bind_image(GLenum target, EGLImage image);
GLuint import_texture(const struct dma_buf *image);

/* Red, green, blue and white, which every format holds exactly. */
uint32_t quarters(int x, int y);
void draw_quarters(void);
/* Draws a texture to a new framebuffer. */
void sample(GLuint texture);
