/* Clears under scissor boxes and write masks. */
#include "harness.h"

#include <limits.h>

static const struct {
    int x, y, width, height;
} boxes[] = {
    {10, 20, 65536, 65536},     {10, 20, 65536 + 5, 7},    {-65530, 3, 65536, 131072},
    {65536 + 4, 0, 10, 10},     {0, 65536 + 4, 10, 10},    {5, 6, INT_MAX, INT_MAX},
    {INT_MAX, INT_MAX, 40, 40}, {INT_MIN, 0, INT_MAX, 40}, {-100, -100, 50, 50},
    {-5, 9, INT_MAX, INT_MAX},
};
static size_t box;

static uint32_t green_in_box(int x, int y)
{
    const int64_t across = (int64_t)x - boxes[box].x, up = (int64_t)y - boxes[box].y;
    return across >= 0 && across < boxes[box].width && up >= 0 && up < boxes[box].height ? GREEN
                                                                                         : BLACK;
}

static void check_boxes(void (*paint)(void))
{
    for (box = 0; box < sizeof(boxes) / sizeof(boxes[0]); box++) {
        clear_to(BLACK);
        glEnable(GL_SCISSOR_TEST);
        glScissor(boxes[box].x, boxes[box].y, boxes[box].width, boxes[box].height);
        paint();
        glDisable(GL_SCISSOR_TEST);
        expect_picture(SIZE, SIZE, green_in_box, 0);
    }
}

static void clear_to_green(void)
{
    clear_to(GREEN);
}

static void clear_only_green(void)
{
    glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_FALSE);
    clear_to(WHITE);
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
}

static void blit_green(void)
{
    GLint target;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &target);
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    glDisable(GL_SCISSOR_TEST);
    clear_to(GREEN);
    glEnable(GL_SCISSOR_TEST);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, target);
    glBlitFramebuffer(0, 0, SIZE, SIZE, 0, 0, SIZE, SIZE, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, target);
}

GL_TEST(a_huge_or_distant_scissor_box_cuts_a_clear)
{
    check_boxes(clear_to_green);
    check_boxes(clear_only_green);
}

GL_TEST(a_huge_or_distant_scissor_box_cuts_a_draw_and_a_blit)
{
    use_colour_program();
    set_colour(GREEN);
    check_boxes(fill_viewport);
    check_boxes(blit_green);
}

static GLuint attach_array(GLenum point, GLenum format, int layers)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, format, SIZE, SIZE, layers);
    glFramebufferTexture(GL_FRAMEBUFFER, point, texture, 0);
    return texture;
}

/* The masked clear covered the columns from `left` on. Texels are words. */
static void expect_array(GLuint texture, int layers, GLenum format, GLenum type, int left,
                         uint32_t outside, uint32_t inside)
{
    static uint32_t texels[5 * SIZE * SIZE];
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glGetTexImage(GL_TEXTURE_2D_ARRAY, 0, format, type, texels);
    for (int i = 0; i < layers * SIZE * SIZE; i++)
        assert_int_equal(texels[i], i % SIZE < left ? outside : inside);
}

static void check_masked_layers(int first, int second, int stencil, int left)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    const GLuint textures[] = {
        attach_array(GL_COLOR_ATTACHMENT0, GL_RGBA8, first),
        attach_array(GL_COLOR_ATTACHMENT1, GL_RGBA8, second),
        attach_array(GL_DEPTH_STENCIL_ATTACHMENT, GL_DEPTH24_STENCIL8, stencil),
    };
    glDrawBuffers(2, (GLenum[]){GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1});
    glDisable(GL_SCISSOR_TEST);
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    glStencilMask(0xff);
    glClearStencil(0x11);
    glClearDepth(0);
    clear_to(BLACK);

    if (left)
        glEnable(GL_SCISSOR_TEST);
    glScissor(left, 0, SIZE, SIZE);
    glColorMaski(0, GL_TRUE, GL_FALSE, GL_FALSE, GL_FALSE);
    glColorMaski(1, GL_FALSE, GL_TRUE, GL_FALSE, GL_FALSE);
    glStencilMask(0xf0);
    glClearStencil(0x22);
    glClearDepth(1);
    clear_to(WHITE);
    expect_array(textures[0], first, GL_RGBA, GL_UNSIGNED_BYTE, left, BLACK, RED);
    expect_array(textures[1], second, GL_RGBA, GL_UNSIGNED_BYTE, left, BLACK, GREEN);
    expect_array(textures[2], stencil, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, left, 0x11,
                 0xffffff21);
}

CORE_GL_TEST(a_masked_clear_reaches_every_layer_of_every_attachment)
{
    for (int left = 0; left <= 9; left += 9) {
        check_masked_layers(3, 3, 3, left);
        check_masked_layers(5, 2, 3, left);
        check_masked_layers(1, 4, 5, left);
    }
}

CORE_GL_TEST(a_stencil_mask_does_not_round_a_cleared_depth)
{
    float depth = 0;
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH32F_STENCIL8);
    glStencilMask(1);
    glClearDepth(0x1.234568p-20);
    clear_to(BLANK);
    glReadPixels(0, 0, 1, 1, GL_DEPTH_COMPONENT, GL_FLOAT, &depth);
    assert_true(depth == 0x1.234568p-20f);
}
