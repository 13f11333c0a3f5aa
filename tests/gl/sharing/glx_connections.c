/*
 * Draws with a texture and a buffer that a context of another GLX connection made, on a render
 * node.
 *
 * Xvfb has no DRI3, so this program answers for it, in place of libxcb's functions. Like a real
 * server, it opens the node anew for each connection. It prints the pixel that it drew.
 */
#include <GL/glx.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <xcb/dri3.h>
#include <xcb/xcbext.h>

#include "../harness.h"

#define STANDS_IN __attribute__((visibility("default")))

static int opened_nodes;

/* So that libxcb finds it present, DRI3 takes the name of an extension that Xvfb has. */
STANDS_IN xcb_extension_t xcb_dri3_id = {"XFIXES", 0};

STANDS_IN xcb_dri3_query_version_cookie_t xcb_dri3_query_version(xcb_connection_t *c,
                                                                 uint32_t major_version,
                                                                 uint32_t minor_version)
{
    (void)c, (void)major_version, (void)minor_version;
    return (xcb_dri3_query_version_cookie_t){0};
}

STANDS_IN xcb_dri3_query_version_reply_t *
xcb_dri3_query_version_reply(xcb_connection_t *c, xcb_dri3_query_version_cookie_t cookie,
                             xcb_generic_error_t **e)
{
    (void)c, (void)cookie, (void)e;
    xcb_dri3_query_version_reply_t *reply = calloc(1, sizeof(*reply));
    reply->major_version = 1;
    return reply;
}

STANDS_IN xcb_dri3_open_cookie_t xcb_dri3_open(xcb_connection_t *c, xcb_drawable_t drawable,
                                               uint32_t provider)
{
    (void)c, (void)drawable, (void)provider;
    return (xcb_dri3_open_cookie_t){0};
}

/* The descriptor follows the reply. */
STANDS_IN xcb_dri3_open_reply_t *
xcb_dri3_open_reply(xcb_connection_t *c, xcb_dri3_open_cookie_t cookie, xcb_generic_error_t **e)
{
    (void)c, (void)cookie, (void)e;
    const char *node = getenv("QUINCE_DEVICE");
    xcb_dri3_open_reply_t *reply = calloc(1, sizeof(*reply) + sizeof(int));
    reply->nfd = 1;
    *xcb_dri3_open_reply_fds(c, reply) = node ? open(node, O_RDWR | O_CLOEXEC) : -1;
    opened_nodes++;
    return reply;
}

static void enter_new_connection(GLXContext shared)
{
    Display *server = XOpenDisplay(NULL);
    int count = 0;
    GLXFBConfig *configs = server ? glXChooseFBConfig(server, 0, NULL, &count) : NULL;
    assert_true(count > 0);

    const int version[] = {GLX_CONTEXT_MAJOR_VERSION_ARB, 3, None};
    GLXContext context = ((PFNGLXCREATECONTEXTATTRIBSARBPROC)glXGetProcAddress(
        (const GLubyte *)"glXCreateContextAttribsARB"))(server, configs[0], shared, True, version);
    XFree((void *)configs);
    assert_true(glXMakeContextCurrent(server, None, None, context));
}

void add_to_digest(const void *data, size_t size_B)
{
    (void)data, (void)size_B;
}

int main(void)
{
    static const float corners[] = {-1, -1, 3, -1, -1, 3};
    enter_new_connection(NULL);
    GLuint texture = make_texture(GL_RGBA8, 1, 1, 1, &(uint32_t){GREEN});
    GLuint buffer = make_buffer(GL_ARRAY_BUFFER, corners, sizeof(corners));
    glFinish();

    enter_new_connection(glXGetCurrentContext());
    make_framebuffer(1, 1, 0, GL_RGBA8, GL_NONE);
    clear_to(RED);
    use_texture_program();
    glBindTexture(GL_TEXTURE_2D, texture);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_TRIANGLES, 0, 3);

    uint32_t pixel = 0;
    read_pixels(0, 0, 1, 1, &pixel);
    printf("%d nodes, ABGR %08x\n", opened_nodes, pixel);
    return 0;
}
