/* Images that pass between clients as dma-bufs. */
#include "client.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

/* A linear image whose memory the tests lay out as they like. */
#define MEMORY_B ((size_t)SIZE * SIZE * 4 * 4)
#define UNTOUCHED 0x5a

static struct dma_buf allocate_memory(const struct client *client, uint8_t **bytes)
{
    struct gbm_bo *bo =
        gbm_bo_create(client->gbm, 2 * SIZE, 2 * SIZE, DRM_FORMAT_ABGR8888, GBM_BO_USE_LINEAR);
    struct dma_buf image = describe_bo(bo);
    gbm_bo_destroy(bo);
    *bytes = mmap(NULL, MEMORY_B, PROT_READ | PROT_WRITE, MAP_SHARED, image.fd, 0);
    assert_true(*bytes != MAP_FAILED);
    memset(*bytes, UNTOUCHED, MEMORY_B);
    image.width = image.height = SIZE;
    return image;
}

static void free_memory(const struct dma_buf *image, uint8_t *bytes)
{
    munmap(bytes, MEMORY_B);
    close(image->fd);
}

static void pass_quarters(const struct client *producer, const struct client *consumer,
                          uint32_t format, uint64_t modifier)
{
    const struct dma_buf image = allocate(producer, format, modifier);
    enter(producer);
    make_texture_framebuffer(import_texture(&image), 0);
    draw_quarters();
    enter(consumer);
    sample(import_texture(&image));
    close(image.fd);
    expect_picture(SIZE, SIZE, quarters, 0);
}

GL_TEST(an_image_passes_in_each_format_and_layout)
{
    static const uint32_t formats[] = {DRM_FORMAT_ABGR8888, DRM_FORMAT_XRGB8888, DRM_FORMAT_RGB565,
                                       DRM_FORMAT_ARGB2101010, DRM_FORMAT_ABGR16161616F};
    const struct client producer = open_client(), consumer = open_client();
    for (size_t i = 0; i < sizeof(formats) / sizeof(formats[0]); i++) {
        EGLuint64KHR modifiers[4];
        EGLint count = 0;
        EXTENSION(PFNEGLQUERYDMABUFMODIFIERSEXTPROC, eglQueryDmaBufModifiersEXT)
        (consumer.display, (EGLint)formats[i], 4, modifiers, NULL, &count);
        assert_int_equal(count, 2);
        for (int j = 0; j < count; j++)
            pass_quarters(&producer, &consumer, formats[i], modifiers[j]);
    }
    close_client(&producer);
    close_client(&consumer);
}

static uint32_t coordinates(int x, int y)
{
    return RGBA(x, y, x ^ y, 255);
}

/* Fills the pixels of a linear image, and leaves the bytes round them. */
static void fill(const struct dma_buf *image, uint8_t *bytes, uint32_t (*colour)(int x, int y))
{
    for (int y = 0; y < image->height; y++) {
        uint32_t *row = (uint32_t *)(bytes + image->offset_B + (size_t)y * image->stride_B);
        for (int x = 0; x < image->width; x++)
            row[x] = colour(x, y);
    }
}

static void use_padded(const struct client *client, uint32_t offset_B, uint32_t padding_B)
{
    static _Alignas(uint32_t) uint8_t expected[MEMORY_B];
    uint8_t *bytes;
    struct dma_buf image = allocate_memory(client, &bytes);
    image.offset_B = offset_B;
    image.stride_B = 4 * SIZE + padding_B;

    fill(&image, bytes, coordinates);
    GLuint texture = import_texture(&image);
    sample(texture);
    expect_picture(SIZE, SIZE, coordinates, 0);

    /* An image that ends inside a tile must not be stored past its edges. */
    memcpy(expected, bytes, MEMORY_B);
    image.width = SIZE - 3;
    image.height = SIZE - 5;
    make_texture_framebuffer(import_texture(&image), 0);
    draw_quarters();
    expect_picture(image.width, image.height, quarters, 0);
    fill(&image, expected, quarters);
    assert_memory_equal(bytes, expected, MEMORY_B);
    free_memory(&image, bytes);
}

GL_TEST(a_linear_import_may_have_any_padding_and_offset_in_steps_of_16)
{
    const struct client client = open_client();
    use_padded(&client, 0, 16);
    use_padded(&client, 16, 0);
    use_padded(&client, 4112, 272);
    use_padded(&client, MEMORY_B / 2, 4 * SIZE);
    close_client(&client);
}

GL_TEST(an_import_that_the_gpu_cannot_use_is_refused)
{
    const struct client client = open_client();
    uint8_t *bytes;
    const struct dma_buf good = allocate_memory(&client, &bytes);
    struct dma_buf bad[] = {good, good, good, good, good, good, good};
    bad[0].stride_B += 4;
    bad[1].stride_B = 4 * SIZE - 16;
    bad[2].offset_B = 4;
    bad[3].offset_B = MEMORY_B - 16;
    bad[4].stride_B = MEMORY_B / 4;
    bad[5].modifier = I915_FORMAT_MOD_X_TILED;
    bad[6].fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++) {
        if (try_import(&bad[i]) || eglGetError() == EGL_SUCCESS)
            fail_msg("import %zu was accepted", i);
    }
    import_texture(&good);
    close(bad[6].fd);
    free_memory(&good, bytes);
    close_client(&client);
}

/* BT.601 with a narrow range, as EGL assumes. */
enum {
    LUMA_BLACK = 16,
    LUMA_RED = 81,
    CB_RED = 90,
    CR_RED = 240,
    CHROMA_GREY = 128
};

static uint32_t red_below_black(int x, int y)
{
    (void)x;
    return y < SIZE / 2 ? RED : BLACK;
}

GL_TEST(a_video_frame_is_sampled_from_its_two_planes)
{
    const struct client client = open_client();
    const size_t luma_B = (size_t)SIZE * SIZE;
    uint8_t *bytes;
    const struct dma_buf memory = allocate_memory(&client, &bytes);
    for (size_t i = 0; i < luma_B / 2; i++) {
        bytes[i] = LUMA_RED;
        bytes[luma_B / 2 + i] = LUMA_BLACK;
        bytes[luma_B + i] = i >= luma_B / 4 ? CHROMA_GREY : i % 2 ? CR_RED : CB_RED;
    }
    const EGLAttrib attributes[][2] = {
        {EGL_WIDTH, SIZE},
        {EGL_HEIGHT, SIZE},
        {EGL_LINUX_DRM_FOURCC_EXT, DRM_FORMAT_NV12},
        {EGL_DMA_BUF_PLANE0_FD_EXT, memory.fd},
        {EGL_DMA_BUF_PLANE0_OFFSET_EXT, 0},
        {EGL_DMA_BUF_PLANE0_PITCH_EXT, SIZE},
        {EGL_DMA_BUF_PLANE1_FD_EXT, memory.fd},
        {EGL_DMA_BUF_PLANE1_OFFSET_EXT, (EGLAttrib)luma_B},
        {EGL_DMA_BUF_PLANE1_PITCH_EXT, SIZE},
        {EGL_NONE},
    };
    bind_image(GL_TEXTURE_EXTERNAL_OES,
               eglCreateImage(client.display, EGL_NO_CONTEXT, EGL_LINUX_DMA_BUF_EXT, NULL,
                              (const EGLAttrib *)attributes));
    use_program(NULL, "#version 300 es\n"
                      "#extension GL_OES_EGL_image_external_essl3 : require\n"
                      "precision highp float;"
                      "uniform samplerExternalOES frame; in vec2 uv; out vec4 result;"
                      "void main() { result = texture(frame, uv); }");
    fill_viewport();
    expect_picture(SIZE, SIZE, red_below_black, 1);
    free_memory(&memory, bytes);
    close_client(&client);
}

static struct dma_buf export_texture(const struct client *client, GLuint texture)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): EGL takes the name so */
    EGLClientBuffer name = (EGLClientBuffer)(uintptr_t)texture;
    EGLImage image =
        eglCreateImage(client->display, client->context, EGL_GL_TEXTURE_2D, name, NULL);
    struct dma_buf exported = {.fd = -1, .width = SIZE, .height = SIZE};
    assert_true(EXTENSION(PFNEGLEXPORTDMABUFIMAGEQUERYMESAPROC, eglExportDMABUFImageQueryMESA)(
        client->display, image, (int *)&exported.format, NULL, &exported.modifier));
    assert_true(EXTENSION(PFNEGLEXPORTDMABUFIMAGEMESAPROC, eglExportDMABUFImageMESA)(
        client->display, image, &exported.fd, (EGLint *)&exported.stride_B,
        (EGLint *)&exported.offset_B));
    eglDestroyImage(client->display, image);
    return exported;
}

GL_TEST(an_exported_texture_keeps_its_contents_and_shows_later_draws)
{
    const struct client consumer = open_client(), producer = open_client();
    for (int levels = 1; levels <= 3; levels += 2) {
        enter(&producer);
        GLuint texture = make_texture(GL_RGBA8, levels, SIZE, SIZE, NULL);
        make_texture_framebuffer(texture, 0);
        draw_quarters();
        sample(texture);
        const struct dma_buf image = export_texture(&producer, texture);

        enter(&consumer);
        GLuint imported = import_texture(&image);
        close(image.fd);
        sample(imported);
        expect_picture(SIZE, SIZE, quarters, 0);
        make_texture_framebuffer(imported, 0);
        clear_to(GREEN);

        enter(&producer);
        fill_viewport();
        expect_all(GREEN);
    }
    close_client(&producer);
    close_client(&consumer);
}

GL_TEST(gbm_maps_what_another_client_drew)
{
    const struct client owner = open_client(), painter = open_client();
    struct gbm_bo *bo =
        gbm_bo_create(owner.gbm, SIZE, SIZE, DRM_FORMAT_ABGR8888, GBM_BO_USE_RENDERING);
    const struct dma_buf image = describe_bo(bo);
    make_texture_framebuffer(import_texture(&image), 0);
    draw_quarters();
    glFlush();

    uint32_t stride_B = 0;
    void *mapping = NULL;
    const uint32_t *pixels =
        gbm_bo_map(bo, 0, 0, SIZE, SIZE, GBM_BO_TRANSFER_READ, &stride_B, &mapping);
    assert_non_null(pixels);
    for (int i = 0; i < SIZE * SIZE; i++)
        assert_int_equal(pixels[i / SIZE * stride_B / 4 + i % SIZE], quarters(i % SIZE, i / SIZE));
    gbm_bo_unmap(bo, mapping);
    gbm_bo_destroy(bo);
    close(image.fd);
    close_client(&painter);
    close_client(&owner);
}

/* The kernel gives both the same handle, which one must not close under the other. */
GL_TEST(two_devices_on_one_open_file_may_hold_one_image)
{
    const struct client first = open_client(), second = open_client_on(dup(first.fd));
    const struct dma_buf image = allocate(&first, DRM_FORMAT_ABGR8888, DRM_FORMAT_MOD_LINEAR);
    GLuint kept = import_texture(&image);
    enter(&first);
    make_texture_framebuffer(import_texture(&image), 0);
    draw_quarters();
    close_client(&first);
    close(image.fd);

    enter(&second);
    make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL);
    const struct dma_buf again = export_texture(&second, kept);
    sample(import_texture(&again));
    expect_picture(SIZE, SIZE, quarters, 0);
    close(again.fd);
    close_client(&second);
}
