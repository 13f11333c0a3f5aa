/* Seeded sequences of clears, draws, blits and uploads among many textures, against a model.
 *
 * Each texture has two halves of one red value each. Any operation that runs out of order, and any
 * load or store that is left out, changes the values. */
#include "harness.h"

#include <stdlib.h>

#define IMAGES 20 /* more than the passes that can be open */
#define STEPS 400
#define HALF_PX 20

struct image {
    GLuint texture, framebuffer;
    uint8_t halves[2];
};

enum operation {
    CLEAR,
    CLEAR_HALF,
    ADD,
    BLIT,
    UPLOAD,
    REPLACE,
    FLUSH,
    CHECK,
    OPERATIONS
};

static void check_image(const struct image *image)
{
    for (int half = 0; half < 2; half++)
        expect_rectangle(half * HALF_PX, 0, HALF_PX, 1, image->halves[half]);
}

static void clear_half(int half, uint8_t value)
{
    glEnable(GL_SCISSOR_TEST);
    glScissor(half * HALF_PX, 0, HALF_PX, 1);
    clear_to(value);
    glDisable(GL_SCISSOR_TEST);
}

static void add_half(struct image *image, const struct image *source, int half)
{
    glBindTexture(GL_TEXTURE_2D, source->texture);
    glEnable(GL_BLEND);
    draw_rectangle(half * HALF_PX, 0, HALF_PX, 1, 0);
    glDisable(GL_BLEND);
    int sum = image->halves[half] + source->halves[half];
    image->halves[half] = sum < UINT8_MAX ? sum : UINT8_MAX;
}

static void blit_other_half(struct image *image, const struct image *source, int half)
{
    glBindFramebuffer(GL_READ_FRAMEBUFFER, source->framebuffer);
    glBlitFramebuffer(!half * HALF_PX, 0, (!half + 1) * HALF_PX, 1, half * HALF_PX, 0,
                      (half + 1) * HALF_PX, 1, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    image->halves[half] = source->halves[!half];
}

static void upload_half(struct image *image, int half, uint8_t value)
{
    uint32_t pixels[HALF_PX];
    for (int x = 0; x < HALF_PX; x++)
        pixels[x] = value;
    glBindTexture(GL_TEXTURE_2D, image->texture);
    glTexSubImage2D(GL_TEXTURE_2D, 0, half * HALF_PX, 0, HALF_PX, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                    pixels);
    image->halves[half] = value;
}

static void replace(struct image *image, const struct image *source)
{
    glInvalidateFramebuffer(GL_FRAMEBUFFER, 1, &(GLenum){GL_COLOR_ATTACHMENT0});
    glBindTexture(GL_TEXTURE_2D, source->texture);
    fill_viewport();
    image->halves[0] = source->halves[0];
    image->halves[1] = source->halves[1];
}

static void take_step(struct image images[IMAGES], int count, unsigned *seed)
{
    int index = rand_r(seed) % count, half = rand_r(seed) % 2;
    struct image *image = &images[index];
    const struct image *source = &images[(index + 1 + rand_r(seed) % (count - 1)) % count];
    uint8_t value = rand_r(seed) % 64;
    glBindFramebuffer(GL_FRAMEBUFFER, image->framebuffer);

    switch (rand_r(seed) % OPERATIONS) {
    case CLEAR:
        clear_to(image->halves[0] = image->halves[1] = value);
        break;
    case CLEAR_HALF:
        clear_half(half, image->halves[half] = value);
        break;
    case ADD:
        add_half(image, source, half);
        break;
    case BLIT:
        blit_other_half(image, source, half);
        break;
    case UPLOAD:
        upload_half(image, half, value);
        break;
    case REPLACE:
        replace(image, source);
        break;
    case FLUSH:
        if (value < 8)
            glFlush();
        break;
    default:
        check_image(image);
    }
}

static void run_sequence(int count, unsigned seed)
{
    struct image images[IMAGES] = {0};
    for (int i = 0; i < count; i++) {
        images[i].texture = make_texture(GL_RGBA8, 1, 2 * HALF_PX, 1, NULL);
        images[i].framebuffer = make_texture_framebuffer(images[i].texture, 0);
        clear_to(BLANK);
    }
    for (int step = 0; step < STEPS; step++)
        take_step(images, count, &seed);
    for (int i = 0; i < count; i++) {
        glBindFramebuffer(GL_FRAMEBUFFER, images[i].framebuffer);
        check_image(&images[i]);
    }
}

GL_TEST(random_operations_keep_their_order)
{
    use_texture_program();
    glViewport(0, 0, 2 * HALF_PX, 1);
    glBlendFunc(GL_ONE, GL_ONE);
    run_sequence(3, 1);
    run_sequence(IMAGES, 2);
}
