/* Compares the pixels that a scene has drawn with those that it expects. */
#include <stdlib.h>

#include "support/scenes.h"

struct expectation {
    int x, y, width, height;
    uint32_t (*function)(int x, int y); /* If NULL, `colour` is expected everywhere. */
    uint32_t colour;
    int tolerance;
};

static bool is_near(uint32_t a, uint32_t b, int tolerance)
{
    for (int i = 0; i < 4; i++) {
        if (abs((uint8_t)(a >> 8 * i) - (uint8_t)(b >> 8 * i)) > tolerance)
            return false;
    }
    return true;
}

static void check(struct expectation area, const char *file, int line)
{
    uint32_t *pixels = calloc((size_t)area.width * area.height, sizeof(*pixels));
    assert_non_null(pixels);
    read_pixels(area.x, area.y, area.width, area.height, pixels);
    int wrong = 0;
    for (int i = 0; i < area.width * area.height; i++) {
        int x = area.x + i % area.width, y = area.y + i / area.width;
        uint32_t expected = area.function ? area.function(x, y) : area.colour;
        if (!is_near(pixels[i], expected, area.tolerance) && wrong++ == 0)
            print_error("pixel (%d, %d) is ABGR %08x, not %08x\n", x, y, pixels[i], expected);
    }
    free(pixels);
    if (wrong) {
        print_error("%d of %d pixels are wrong\n", wrong, area.width * area.height);
        _fail(file, line);
    }
}

void check_rectangle(int x, int y, int width, int height, uint32_t expected, int tolerance,
                     const char *file, int line)
{
    check((struct expectation){x, y, width, height, NULL, expected, tolerance}, file, line);
}

void check_picture(int width, int height, uint32_t (*expected)(int x, int y), int tolerance,
                   const char *file, int line)
{
    check((struct expectation){0, 0, width, height, expected, 0, tolerance}, file, line);
}
