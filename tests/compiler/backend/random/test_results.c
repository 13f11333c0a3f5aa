/* Draws random programs through the whole stack, and compares each pixel with its evaluation.
 * QUINCE_SEEDS=FIRST,COUNT chooses the programs. A failure prints the program. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "random_program.h"

static void draw(const struct random_program *program, uint32_t pixels[RANDOM_LANES][4])
{
    GLuint name = use_program(program->vertex_source, program->fragment_source);

    glUniform4uiv(glGetUniformLocation(name, "table"), RANDOM_TABLE_ROWS, program->inputs.table[0]);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, RANDOM_SIDE, RANDOM_SIDE, GL_RGBA_INTEGER,
                    GL_UNSIGNED_INT, program->inputs.texels);
    glClearBufferuiv(GL_COLOR, 0, (GLuint[4]){0});
    if (program->in_vertex_stage)
        glDrawArrays(GL_POINTS, 0, RANDOM_LANES);
    else
        fill_viewport();
    glReadPixels(0, 0, RANDOM_SIDE, RANDOM_SIDE, GL_RGBA_INTEGER, GL_UNSIGNED_INT, pixels);
    glDeleteProgram(name);
}

static bool agrees(uint32_t seed)
{
    struct random_program *program = random_program_create(seed);
    uint32_t pixels[RANDOM_LANES][4], expected[4];
    bool same = true;

    draw(program, pixels);
    for (unsigned lane = 0; lane < RANDOM_LANES && same; lane++) {
        random_program_evaluate(program, lane, expected);
        same = memcmp(pixels[lane], expected, sizeof(expected)) == 0;
        if (same)
            continue;
        printf("%s\nseed %u differs in lane %u:",
               program->in_vertex_stage ? program->vertex_source : program->fragment_source, seed,
               lane);
        for (unsigned c = 0; c < 4; c++)
            printf(" %08x for %08x", pixels[lane][c], expected[c]);
        putchar('\n');
    }
    random_program_destroy(program);
    return same;
}

GL_TEST(random_programs_agree_with_their_evaluation)
{
    const char *seeds = getenv("QUINCE_SEEDS");
    char *rest = NULL;
    uint32_t first = (uint32_t)strtoul(seeds ? seeds : "0,100", &rest, 10);
    uint32_t count = *rest == ',' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 1;
    unsigned failures = 0;

    make_framebuffer(RANDOM_SIDE, RANDOM_SIDE, 0, GL_RGBA32UI, GL_NONE);
    make_texture(GL_RGBA32UI, 1, RANDOM_SIDE, RANDOM_SIDE, NULL);
    for (uint32_t i = 0; i < count; i++)
        failures += !agrees(first + i);
    printf("%u of %u programs agree\n", count - failures, count);
    assert_int_equal(failures, 0);
}
