/*
 * What the OpenGL and Vulkan tests share: registration, the command line, and pixel checks.
 *
 * Every pixel that a test reads goes into its digest, which pytest compares between the ways in
 * which the stack can run.
 */
#pragma once

#include <stdbool.h>

#include "support/test.h"

#define SIZE 64

/* A pixel, as RGBA8 is in the memory of a little-endian machine. */
#define RGBA(r, g, b, a)                                                                           \
    ((uint32_t)(r) | (uint32_t)(g) << 8 | (uint32_t)(b) << 16 | (uint32_t)(a) << 24)
#define BLANK RGBA(0, 0, 0, 0)
#define BLACK RGBA(0, 0, 0, 255)
#define RED RGBA(255, 0, 0, 255)
#define GREEN RGBA(0, 255, 0, 255)
#define BLUE RGBA(0, 0, 255, 255)
#define WHITE RGBA(255, 255, 255, 255)

enum test_kind {
    TEST_LIGHT,
    TEST_HEAVY,    /* left out under --light */
    TEST_FAULTING, /* makes a job fail, so it runs only if named in full */
};

void register_test(const char *name, void (*run)(void), enum test_kind kind, int variant);

#define REGISTERED_TEST(name, kind, variant)                                                       \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        register_test(#name, name, kind, variant);                                                 \
    }                                                                                              \
    static void name(void)

/* How an API surrounds its tests. A variant is whatever it likes, such as a kind of context. */
struct scene_api {
    const char *name;
    void (*before)(int variant);
    void (*after)(void);     /* last checks, if the test has passed */
    void (*tear_down)(void); /* in any case */
};

/* Runs the tests that the arguments choose, and gives the exit status. */
int run_scenes(int argc, char **argv, const struct scene_api *api);
/* Whether the device of that name is Quince. If not, it fails unless --any-renderer was given. */
bool check_renderer(const char *name);

/* Each API's harness defines this. It adds the pixels to the digest. */
void read_pixels(int x, int y, int width, int height, uint32_t *pixels);
void add_to_digest(const void *data, size_t size_B);

void check_rectangle(int x, int y, int width, int height, uint32_t expected, int tolerance,
                     const char *file, int line);
void check_picture(int width, int height, uint32_t (*expected)(int x, int y), int tolerance,
                   const char *file, int line);

#define expect_rectangle(x, y, width, height, colour)                                              \
    check_rectangle(x, y, width, height, colour, 0, __FILE__, __LINE__)
#define expect_all(colour) expect_rectangle(0, 0, SIZE, SIZE, colour)
#define expect_all_near(colour, tolerance)                                                         \
    check_rectangle(0, 0, SIZE, SIZE, colour, tolerance, __FILE__, __LINE__)
#define expect_picture(width, height, function, tolerance)                                         \
    check_picture(width, height, function, tolerance, __FILE__, __LINE__)
