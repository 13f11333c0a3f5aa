/* Preloaded with one of step_sdl.c and step_vulkan.c, this makes a program's time a count of
 * frames, and holds the program at a chosen frame. Two renderers of any speed then show the same
 * moment.
 *
 * The file that STEP_FRAMES_FILE names holds the number of the frame to wait at. */
#pragma once

#define US_PER_S 1000000

/* Returns once the program may draw another. */
void step_end_frame(void);
long step_now_us(void);
