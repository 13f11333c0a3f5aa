/* Opens clients through GBM, and passes images between them. */
#include "client.h"

#include <fcntl.h>
#include <stdlib.h>

struct client open_client_on(int fd)
{
    static const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3,
                                        EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                                        EGL_LOSE_CONTEXT_ON_RESET_EXT, EGL_NONE};
    struct client client = {.fd = fd, .gbm = gbm_create_device(fd)};
    assert_non_null(client.gbm);
    client.display = eglGetPlatformDisplay(EGL_PLATFORM_GBM_KHR, client.gbm, NULL);
    assert_true(eglInitialize(client.display, NULL, NULL));
    client.context =
        eglCreateContext(client.display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    enter(&client);
    assert_string_equal(glGetString(GL_RENDERER), "Quince G16G (simulator)");
    glDisable(GL_DITHER);
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    return client;
}

struct client open_client(void)
{
    const char *node = getenv("QUINCE_DEVICE");
    int fd = node ? open(node, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        fail_msg("start the tests with `quince run --device NODE`");
    return open_client_on(fd);
}

void enter(const struct client *client)
{
    assert_true(eglMakeCurrent(client->display, EGL_NO_SURFACE, EGL_NO_SURFACE, client->context));
}

void close_client(const struct client *client)
{
    enter(client);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    eglMakeCurrent(client->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(client->display, client->context);
    eglTerminate(client->display);
    gbm_device_destroy(client->gbm);
    close(client->fd);
}

struct dma_buf describe_bo(struct gbm_bo *bo)
{
    assert_non_null(bo);
    const struct dma_buf image = {
        .fd = gbm_bo_get_fd(bo),
        .width = (int)gbm_bo_get_width(bo),
        .height = (int)gbm_bo_get_height(bo),
        .format = gbm_bo_get_format(bo),
        .offset_B = gbm_bo_get_offset(bo, 0),
        .stride_B = gbm_bo_get_stride(bo),
        .modifier = gbm_bo_get_modifier(bo),
    };
    assert_true(image.fd >= 0);
    return image;
}

struct dma_buf allocate(const struct client *client, uint32_t format, uint64_t modifier)
{
    struct gbm_bo *bo = gbm_bo_create_with_modifiers2(client->gbm, SIZE, SIZE, format, &modifier, 1,
                                                      GBM_BO_USE_RENDERING);
    const struct dma_buf image = describe_bo(bo);
    assert_int_equal(image.modifier, modifier);
    gbm_bo_destroy(bo);
    return image;
}

EGLImage try_import(const struct dma_buf *image)
{
    const EGLAttrib attributes[][2] = {
        {EGL_WIDTH, image->width},
        {EGL_HEIGHT, image->height},
        {EGL_LINUX_DRM_FOURCC_EXT, image->format},
        {EGL_DMA_BUF_PLANE0_FD_EXT, image->fd},
        {EGL_DMA_BUF_PLANE0_OFFSET_EXT, image->offset_B},
        {EGL_DMA_BUF_PLANE0_PITCH_EXT, image->stride_B},
        {EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT, (uint32_t)image->modifier},
        {EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT, (uint32_t)(image->modifier >> 32)},
        {EGL_NONE},
    };
    return eglCreateImage(eglGetCurrentDisplay(), EGL_NO_CONTEXT, EGL_LINUX_DMA_BUF_EXT, NULL,
                          (const EGLAttrib *)attributes);
}

GLuint bind_image(GLenum target, EGLImage image)
{
    GLuint texture;
    assert_non_null(image);
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    EXTENSION(PFNGLEGLIMAGETARGETTEXTURE2DOESPROC, glEGLImageTargetTexture2DOES)(target, image);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    eglDestroyImage(eglGetCurrentDisplay(), image);
    return texture;
}

GLuint import_texture(const struct dma_buf *image)
{
    return bind_image(GL_TEXTURE_2D, try_import(image));
}

uint32_t quarters(int x, int y)
{
    static const uint32_t colours[2][2] = {{RED, GREEN}, {BLUE, WHITE}};
    return colours[y >= SIZE / 2][x >= SIZE / 2];
}

void draw_quarters(void)
{
    use_colour_program();
    for (int y = 0; y < SIZE; y += SIZE / 2) {
        for (int x = 0; x < SIZE; x += SIZE / 2) {
            set_colour(quarters(x, y));
            draw_rectangle(x, y, SIZE / 2, SIZE / 2, 0);
        }
    }
}

void sample(GLuint texture)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    glBindTexture(GL_TEXTURE_2D, texture);
    use_texture_program();
    fill_viewport();
}
