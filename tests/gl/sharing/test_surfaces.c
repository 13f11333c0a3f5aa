/* GBM's surfaces, as a compositor draws to them and shows them. */
#include "client.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#define MAX_CONFIGS 256

struct window {
    const struct client *client;
    struct gbm_surface *gbm;
    EGLSurface egl;
};

static EGLConfig find_config(EGLDisplay display, uint32_t format)
{
    EGLConfig configs[MAX_CONFIGS];
    EGLint count = 0, visual = 0;
    eglGetConfigs(display, configs, MAX_CONFIGS, &count);
    for (int i = 0; i < count; i++) {
        eglGetConfigAttrib(display, configs[i], EGL_NATIVE_VISUAL_ID, &visual);
        if ((uint32_t)visual == format)
            return configs[i];
    }
    fail_msg("no config has the format");
    return NULL;
}

static struct window open_window(const struct client *client, int width, int height)
{
    struct window window = {.client = client};
    window.gbm = gbm_surface_create(client->gbm, width, height, DRM_FORMAT_XRGB8888,
                                    GBM_BO_USE_SCANOUT | GBM_BO_USE_RENDERING);
    window.egl = eglCreatePlatformWindowSurface(
        client->display, find_config(client->display, DRM_FORMAT_XRGB8888), window.gbm, NULL);
    assert_true(eglMakeCurrent(client->display, window.egl, window.egl, client->context));
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    return window;
}

static struct gbm_bo *present(const struct window *window)
{
    assert_true(eglSwapBuffers(window->client->display, window->egl));
    struct gbm_bo *bo = gbm_surface_lock_front_buffer(window->gbm);
    assert_non_null(bo);
    return bo;
}

static void close_window(const struct window *window, struct gbm_bo *shown)
{
    gbm_surface_release_buffer(window->gbm, shown);
    enter(window->client);
    eglDestroySurface(window->client->display, window->egl);
    gbm_surface_destroy(window->gbm);
}

#define FRAMES 6

static uint32_t column_of_each_frame(int x, int y)
{
    (void)y;
    return x < FRAMES ? RGBA(x + 1, 0, 0, 255) : BLUE;
}

/* Each frame adds a column, and repaints only those that its buffer has missed. */
GL_TEST(buffer_age_tells_what_to_repaint)
{
    const struct client viewer = open_client(), client = open_client();
    const struct window window = open_window(&client, SIZE, SIZE);
    struct gbm_bo *shown = NULL;
    use_colour_program();
    for (int frame = 0; frame < FRAMES; frame++) {
        EGLint age = -1;
        eglQuerySurface(client.display, window.egl, EGL_BUFFER_AGE_EXT, &age);
        assert_int_equal(age, frame < 2 ? 0 : 2);
        if (!age)
            clear_to(BLUE);
        for (int x = age ? frame - age + 1 : 0; x <= frame; x++) {
            set_colour(column_of_each_frame(x, 0));
            draw_rectangle(x, 0, 1, SIZE, 0);
        }
        struct gbm_bo *next = present(&window);
        if (shown)
            gbm_surface_release_buffer(window.gbm, shown);
        shown = next;
    }

    const struct dma_buf image = describe_bo(shown);
    enter(&viewer);
    sample(import_texture(&image));
    expect_picture(SIZE, SIZE, column_of_each_frame, 0);
    close(image.fd);
    close_window(&window, shown);
    close_client(&client);
    close_client(&viewer);
}

/* A display without a GPU, like a Mac's; Mesa's kmsro pairs it with the render node. */
static int open_display(void)
{
    const char *path = getenv("QUINCE_TEST_DISPLAY");
    if (!path)
        skip();
    return open(path, O_RDWR | O_CLOEXEC);
}

static uint32_t add_framebuffer(int display, struct gbm_bo *bo)
{
    const uint32_t handles[4] = {gbm_bo_get_handle(bo).u32}, strides[4] = {gbm_bo_get_stride(bo)},
                   offsets[4] = {gbm_bo_get_offset(bo, 0)};
    uint32_t framebuffer = 0;
    assert_int_equal(drmModeAddFB2(display, gbm_bo_get_width(bo), gbm_bo_get_height(bo),
                                   gbm_bo_get_format(bo), handles, strides, offsets, &framebuffer,
                                   0),
                     0);
    return framebuffer;
}

/* Reads the display's own memory, without the GPU's driver. */
static uint32_t displayed_pixel(int display, struct gbm_bo *bo, size_t x, size_t y)
{
    const size_t stride_B = gbm_bo_get_stride(bo), size_B = stride_B * gbm_bo_get_height(bo);
    struct drm_mode_map_dumb where = {.handle = gbm_bo_get_handle(bo).u32};
    assert_int_equal(drmIoctl(display, DRM_IOCTL_MODE_MAP_DUMB, &where), 0);
    uint32_t *pixels = mmap(NULL, size_B, PROT_READ, MAP_SHARED, display, (off_t)where.offset);
    assert_true(pixels != MAP_FAILED);
    uint32_t xrgb = pixels[y * stride_B / sizeof(*pixels) + x];
    munmap(pixels, size_B);
    return RGBA((uint8_t)(xrgb >> 16), (uint8_t)(xrgb >> 8), (uint8_t)xrgb, 255);
}

GL_TEST(a_separate_display_scans_out_what_the_gpu_drew)
{
    const struct client client = open_client_on(open_display());
    drmModeRes *resources = drmModeGetResources(client.fd);
    drmModeConnector *connector = drmModeGetConnector(client.fd, resources->connectors[0]);
    drmModeModeInfo *mode = &connector->modes[connector->count_modes - 1];
    const struct window window = open_window(&client, mode->hdisplay, mode->vdisplay);
    clear_to(BLUE);
    draw_quarters();
    struct gbm_bo *bo = present(&window);

    /* Setting a mode waits for the buffer's fences. */
    assert_int_equal(drmModeSetCrtc(client.fd, resources->crtcs[0], add_framebuffer(client.fd, bo),
                                    0, 0, &connector->connector_id, 1, mode),
                     0);
    assert_int_equal(displayed_pixel(client.fd, bo, 0, mode->vdisplay - 1), RED);
    assert_int_equal(displayed_pixel(client.fd, bo, SIZE - 1, mode->vdisplay - SIZE), WHITE);
    assert_int_equal(displayed_pixel(client.fd, bo, mode->hdisplay - 1, mode->vdisplay - 1), BLUE);
    drmModeFreeConnector(connector);
    drmModeFreeResources(resources);
    close_window(&window, bo);
    close_client(&client);
}

GL_TEST(a_separate_display_takes_a_buffer_that_the_gpu_allocated)
{
    const struct client compositor = open_client_on(open_display()), client = open_client();
    const struct dma_buf image = allocate(&client, DRM_FORMAT_XRGB8888, DRM_FORMAT_MOD_LINEAR);
    struct gbm_import_fd_data data = {image.fd, SIZE, SIZE, image.stride_B, image.format};
    struct gbm_bo *bo = gbm_bo_import(compositor.gbm, GBM_BO_IMPORT_FD, &data, GBM_BO_USE_SCANOUT);
    assert_non_null(bo);
    assert_int_equal(drmModeRmFB(compositor.fd, add_framebuffer(compositor.fd, bo)), 0);
    gbm_bo_destroy(bo);
    close(image.fd);
    close_client(&client);
    close_client(&compositor);
}
