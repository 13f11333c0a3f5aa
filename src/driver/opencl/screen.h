/* The Gallium driver as Rusticl sees it. */
#pragma once

struct pipe_screen;

/* Says why if it returns NULL. */
struct pipe_screen *qn_cl_screen_create(void);
