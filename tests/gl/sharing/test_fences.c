/* One client's work waits for another's, through a shared image or a sync file.
 *
 * The GPU takes turns between clients, so the second's job would overtake the first's backlog. */
#include "client.h"

#include <fcntl.h>
#include <poll.h>

#define BACKLOG_JOBS 8
#define FIRST_STEPS 256
#define MOST_STEPS (1 << 16)

struct pair {
    struct client early, late;
    GLuint backlog_program, backlog_framebuffer;
    /* Of the shared image, which is red as the backlog starts. */
    GLuint early_texture, early_framebuffer, late_texture, late_framebuffer;
};

static struct pair open_pair(void)
{
    struct pair pair = {.early = open_client()};
    const struct dma_buf image = allocate(&pair.early, DRM_FORMAT_ABGR8888, DRM_FORMAT_MOD_LINEAR);
    pair.backlog_framebuffer = make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    pair.backlog_program = use_program(NULL, GLSL(
        uniform int steps;
        out vec4 result;
        void main() {
            result = gl_FragCoord;
            for (int i = 0; i < steps; i++)
                result = sin(result.yzwx);
        }));
    pair.early_texture = import_texture(&image);
    pair.early_framebuffer = make_texture_framebuffer(pair.early_texture, 0);

    pair.late = open_client();
    pair.late_texture = import_texture(&image);
    pair.late_framebuffer = make_texture_framebuffer(pair.late_texture, 0);
    close(image.fd);
    return pair;
}

static void start_backlog(const struct pair *pair, int steps)
{
    enter(&pair->early);
    glBindFramebuffer(GL_FRAMEBUFFER, pair->early_framebuffer);
    clear_to(RED);
    glFinish();
    glBindFramebuffer(GL_FRAMEBUFFER, pair->backlog_framebuffer);
    glUseProgram(pair->backlog_program);
    glUniform1i(uniform("steps"), steps);
    for (int i = 0; i < BACKLOG_JOBS; i++) {
        fill_viewport();
        glFlush();
    }
}

static int export_sync(EGLSync sync)
{
    assert_non_null(sync);
    int sync_file = EXTENSION(PFNEGLDUPNATIVEFENCEFDANDROIDPROC,
                              eglDupNativeFenceFDANDROID)(eglGetCurrentDisplay(), sync);
    assert_true(sync_file >= 0);
    eglDestroySync(eglGetCurrentDisplay(), sync);
    return sync_file;
}

/* Submits the current client's work. */
static int make_sync_file(void)
{
    return export_sync(eglCreateSync(eglGetCurrentDisplay(), EGL_SYNC_NATIVE_FENCE_ANDROID, NULL));
}

/* Takes the descriptor over, if it succeeds. */
static EGLSync import_sync(int sync_file)
{
    const EGLAttrib attributes[] = {EGL_SYNC_NATIVE_FENCE_FD_ANDROID, sync_file, EGL_NONE};
    return eglCreateSync(eglGetCurrentDisplay(), EGL_SYNC_NATIVE_FENCE_ANDROID, attributes);
}

static bool has_signalled(int sync_file)
{
    return poll(&(struct pollfd){sync_file, POLLIN, 0}, 1, 0) == 1;
}

/* Submits the late client's work. The early one's must not have ended, or the race shows nothing.
 */
static bool submit_in_time(int early_work)
{
    glFlush();
    return !has_signalled(early_work);
}

/* Lengthens the backlog until the late client has submitted before its end. That never happens if
 * the CPU waits. A race gives whether it was in time, and checks the outcome either way. */
static void run_race(bool (*race)(const struct pair *pair, int early_work),
                     void (*end_backlog)(const struct pair *pair))
{
    const struct pair pair = open_pair();
    bool in_time = false;
    for (int steps = FIRST_STEPS; !in_time; steps *= 2) {
        assert_true(steps <= MOST_STEPS);
        start_backlog(&pair, steps);
        end_backlog(&pair);
        int early_work = make_sync_file();
        enter(&pair.late);
        in_time = race(&pair, early_work);
        close(early_work);
    }
    close_client(&pair.early);
    close_client(&pair.late);
}

static void write_green(const struct pair *pair)
{
    glBindFramebuffer(GL_FRAMEBUFFER, pair->early_framebuffer);
    clear_to(GREEN);
}

static void read_image(const struct pair *pair)
{
    sample(pair->early_texture);
}

static bool sample_green(const struct pair *pair, int early_work)
{
    sample(pair->late_texture);
    bool in_time = submit_in_time(early_work);
    expect_all(GREEN);
    return in_time;
}

GL_TEST(the_gpu_reads_a_shared_image_after_anothers_write)
{
    run_race(sample_green, write_green);
}

static bool read_green(const struct pair *pair, int early_work)
{
    glBindFramebuffer(GL_FRAMEBUFFER, pair->late_framebuffer);
    bool in_time = submit_in_time(early_work);
    expect_all(GREEN);
    return in_time;
}

GL_TEST(the_cpu_reads_a_shared_image_after_anothers_write)
{
    run_race(read_green, write_green);
}

static bool draw_over_red(const struct pair *pair, int early_work)
{
    glBindFramebuffer(GL_FRAMEBUFFER, pair->late_framebuffer);
    clear_to(BLUE);
    bool in_time = submit_in_time(early_work);
    enter(&pair->early);
    expect_all(RED);
    return in_time;
}

GL_TEST(the_gpu_writes_a_shared_image_after_anothers_read)
{
    run_race(draw_over_red, read_image);
}

static bool upload_over_red(const struct pair *pair, int early_work)
{
    bool in_time = submit_in_time(early_work);
    glBindTexture(GL_TEXTURE_2D, pair->late_texture);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &(uint32_t){BLUE});
    enter(&pair->early);
    expect_all(RED);
    return in_time;
}

GL_TEST(the_cpu_writes_a_shared_image_after_anothers_read)
{
    run_race(upload_over_red, read_image);
}

static void wait_on_gpu(int sync_file)
{
    EGLSync sync = import_sync(dup(sync_file));
    assert_true(eglWaitSync(eglGetCurrentDisplay(), sync, 0));
    eglDestroySync(eglGetCurrentDisplay(), sync);
}

/* The two have no image in common, so only the sync file orders them. */
static bool draw_after_sync_file(const struct pair *pair, int early_work)
{
    (void)pair;
    wait_on_gpu(early_work);
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    clear_to(BLUE);
    bool in_time = submit_in_time(early_work);
    int late_work = make_sync_file();
    assert_int_equal(poll(&(struct pollfd){late_work, POLLIN, 0}, 1, -1), 1);
    assert_true(has_signalled(early_work));
    expect_all(BLUE);
    close(late_work);
    return in_time;
}

GL_TEST(a_draw_waits_for_a_sync_file)
{
    run_race(draw_after_sync_file, write_green);
}

static bool fence_after_sync_file(const struct pair *pair, int early_work)
{
    wait_on_gpu(early_work);
    EGLSync late_work = import_sync(make_sync_file());
    bool in_time = submit_in_time(early_work);
    assert_int_equal(eglClientWaitSync(pair->late.display, late_work, 0, EGL_FOREVER),
                     EGL_CONDITION_SATISFIED);
    assert_true(has_signalled(early_work));
    close(export_sync(late_work));
    return in_time;
}

GL_TEST(a_fence_covers_an_earlier_wait_with_no_work_between)
{
    run_race(fence_after_sync_file, write_green);
}

GL_TEST(an_idle_clients_sync_file_has_signalled)
{
    const struct client client = open_client();
    int sync_file = make_sync_file();
    assert_true(has_signalled(sync_file));
    close(sync_file);
    close_client(&client);
}

GL_TEST(what_is_no_sync_file_is_refused)
{
    const struct client client = open_client();
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    assert_null(import_sync(fd));
    assert_int_not_equal(eglGetError(), EGL_SUCCESS);
    close(fd);
    close_client(&client);
}
