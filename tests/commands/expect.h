/* Compares memory with hex text, and gives the state that the examples start from. */
#pragma once

#include "driver/commands/render.h"
#include "scripted_pool.h"
#include "support/vectors.h"

#define SCRIPTED_TEST(name) cmocka_unit_test_setup_teardown(name, scripted_setup, scripted_teardown)

void expect_bytes(const void *actual, const char *bytes);
void expect_words(const void *actual, const char *words);

/* A 64x64 RGBA8 target with one sample and no depth, and one triangle with a smooth vec4. */
extern const struct qn_render_target example_target;
extern const struct qn_draw_state example_state;
extern const struct qn_draw example_draw;
