/* One client hangs the GPU while another, with an address space of its own, keeps drawing. */
#include "client.h"

#define HANGS 3

static GLenum reset_status(void)
{
    return EXTENSION(PFNGLGETGRAPHICSRESETSTATUSEXTPROC, glGetGraphicsResetStatusEXT)();
}

static void start_endless_draw(void)
{
    glViewport(0, 0, 1, 1);
    use_program(NULL, GLSL(
        uniform float step;
        out vec4 result;
        void main() {
            for (result = gl_FragCoord; result.x < 2.0; result.x += step) {}
        }));
    fill_viewport();
    glFlush();
}

GL_TEST(only_the_guilty_client_hears_of_a_reset)
{
    const struct client innocent = open_client();
    for (int i = 0; i < HANGS; i++) {
        const struct client guilty = open_client();
        assert_int_equal(reset_status(), GL_NO_ERROR);
        start_endless_draw();

        enter(&innocent);
        clear_to(BLANK);
        draw_quarters();
        expect_picture(SIZE, SIZE, quarters, 0);

        enter(&guilty);
        glFinish();
        assert_int_equal(reset_status(), GL_GUILTY_CONTEXT_RESET_EXT);
        glGetError(); /* It may say that the context is lost. */
        close_client(&guilty);

        enter(&innocent);
        clear_to(GREEN);
        expect_all(GREEN);
        assert_int_equal(reset_status(), GL_NO_ERROR);
    }
    close_client(&innocent);
}
