/* Runs the registered tests, and prints their digests. */
#include "support/scenes.h"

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
    int variant;
};

static struct test tests[MAX_TESTS];
static unsigned test_count;
static const struct scene_api *scene_api;
static uint64_t digest;
static bool any_renderer;

void register_test(const char *name, void (*run)(void), enum test_kind kind, int variant)
{
    assert_true(test_count < MAX_TESTS);
    tests[test_count++] = (struct test){name, run, kind, variant};
}

void add_to_digest(const void *data, size_t size_B)
{
    for (size_t i = 0; i < size_B; i++)
        digest = (digest ^ ((const uint8_t *)data)[i]) * FNV_PRIME;
}

bool check_renderer(const char *name)
{
    const bool is_quince = strncmp(name, "Quince", strlen("Quince")) == 0;
    if (!is_quince && !any_renderer)
        fail_msg("the renderer is %s: start the tests with `quince run`", name);
    return is_quince;
}

static void run_one(void **state)
{
    const struct test *test = *state;
    scene_api->before(test->variant);
    digest = FNV_OFFSET;
    test->run();
    scene_api->after();
    printf("digest %s %016" PRIx64 "\n", test->name, digest);
}

static int tear_down(void **state)
{
    (void)state;
    scene_api->tear_down();
    return 0;
}

static bool is_chosen(const struct test *test, const char *pattern, bool light)
{
    if (test->kind == TEST_FAULTING)
        return strcmp(pattern, test->name) == 0;
    return fnmatch(pattern, test->name, 0) == 0 && !(light && test->kind == TEST_HEAVY);
}

int run_scenes(int argc, char **argv, const struct scene_api *api)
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
            chosen[count++] = (struct CMUnitTest){test->name, run_one, NULL, tear_down, test};
    }
    if (count == 0) {
        fprintf(stderr, "no test matches '%s'\n", pattern);
        return 2;
    }

    scene_api = api;
    return _cmocka_run_group_tests(api->name, chosen, count, NULL, NULL) != 0;
}
