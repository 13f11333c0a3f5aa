/* Draw calls: primitives, indices, instances and attributes. */
#include "harness.h"

static uint32_t lower_left_half(int x, int y)
{
    return x + y < SIZE ? GREEN : BLANK;
}

GL_TEST(clear_without_a_draw)
{
    clear_to(RGBA(10, 20, 30, 40));
    expect_all(RGBA(10, 20, 30, 40));
}

GL_TEST(one_triangle)
{
    /* The long edge passes a quarter of a pixel beyond the centres on the diagonal. */
    const float far = 1.0f + 0.5f / SIZE;
    const float corners[] = {-1, -1, far, -1, -1, far};
    use_colour_program();
    set_colour(GREEN);
    make_buffer(GL_ARRAY_BUFFER, corners, sizeof(corners));
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    expect_picture(SIZE, SIZE, lower_left_half, 0);
}
