/* Runs the registered tests, each in an EGL context of its own, and prints their digests. */
#include "harness.h"

#include <EGL/eglext.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_TESTS 1024
#define FNV_OFFSET UINT64_C(14695981039346656037)
#define FNV_PRIME UINT64_C(1099511628211)

struct test {
    const char *name;
    void (*run)(void);
    enum test_kind kind;
    enum test_api api;
};

static struct test tests[MAX_TESTS];
static unsigned test_count;
static EGLDisplay display;
static EGLContext test_context;
static uint64_t digest;
static bool any_renderer;

void register_test(const char *name, void (*run)(void), enum test_kind kind, enum test_api api)
{
    assert_true(test_count < MAX_TESTS);
    tests[test_count++] = (struct test){name, run, kind, api};
}

void add_to_digest(const void *data, size_t size_B)
{
    for (size_t i = 0; i < size_B; i++)
        digest = (digest ^ ((const uint8_t *)data)[i]) * FNV_PRIME;
}

static EGLContext create_context(EGLContext shared)
{
    static const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, shared, attributes);
}

static EGLContext create_test_context(enum test_api api)
{
    static const EGLint core[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2,
                                  EGL_NONE};
    eglBindAPI(api == API_ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    if (api == API_ES)
        return create_context(EGL_NO_CONTEXT);
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT,
                            api == API_CORE ? core : NULL);
}

EGLContext create_shared_context(void)
{
    return create_context(test_context);
}

EGLContext create_robust_context(void)
{
    static const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3,
                                        EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                                        EGL_LOSE_CONTEXT_ON_RESET_EXT, EGL_NONE};
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
}

bool make_current(EGLContext context)
{
    return eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

void destroy_context(EGLContext context)
{
    eglDestroyContext(display, context);
}

static void run_in_new_context(void **state)
{
    const struct test *test = *state;
    test_context = create_test_context(test->api);
    assert_true(test_context && make_current(test_context));
    const char *renderer = (const char *)glGetString(GL_RENDERER);
    if (!any_renderer && strncmp(renderer, "Quince", strlen("Quince")) != 0)
        fail_msg("the renderer is %s: start the tests with `quince run`", renderer);

    if (test->api == API_CORE)
        make_vertex_array();
    glDisable(GL_DITHER);
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    clear_to(BLANK);
    digest = FNV_OFFSET;
    test->run();
    assert_int_equal(glGetError(), GL_NO_ERROR);
    printf("digest %s %016" PRIx64 "\n", test->name, digest);
}

static int tear_down(void **state)
{
    (void)state;
    make_current(EGL_NO_CONTEXT);
    destroy_context(test_context);
    return 0;
}

static bool is_chosen(const struct test *test, const char *pattern, bool light)
{
    if (test->kind == TEST_FAULTING)
        return strcmp(pattern, test->name) == 0;
    return fnmatch(pattern, test->name, 0) == 0 && !(light && test->kind == TEST_HEAVY);
}

int main(int argc, char **argv)
{
    const char *pattern = "*";
    bool light = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--light") == 0) {
            light = true;
        } else if (strcmp(argv[i], "--any-renderer") == 0) {
            any_renderer = true;
        } else if (argv[i][0] == '-') {
            fprintf(stderr, "usage: %s [--light] [--any-renderer] [PATTERN]\n", argv[0]);
            return 2;
        } else {
            pattern = argv[i];
        }
    }

    static struct CMUnitTest chosen[MAX_TESTS];
    unsigned count = 0;
    for (struct test *test = tests; test < tests + test_count; test++) {
        if (is_chosen(test, pattern, light))
            chosen[count++] =
                (struct CMUnitTest){test->name, run_in_new_context, NULL, tear_down, test};
    }
    if (count == 0) {
        fprintf(stderr, "no test matches '%s'\n", pattern);
        return 2;
    }

    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL)) {
        fprintf(stderr, "EGL has no surfaceless display\n");
        return 1;
    }
    int failures = _cmocka_run_group_tests("gl", chosen, count, NULL, NULL);
    eglTerminate(display);
    return failures != 0;
}
