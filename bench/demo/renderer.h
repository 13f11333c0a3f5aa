/* What the demo asks of an API. Each function that can fail prints its error. */
#pragma once

#include "scene.h"

struct renderer {
    /* Gives the device's name, or NULL. The scene must last until `close`. */
    const char *(*open)(const struct scene *scene, bool in_window, int width_px, int height_px);
    void (*draw)(const struct camera *camera);
    /* Writes the frame that has been drawn and not yet presented, as a PNG. */
    bool (*save)(const char *path);
    /* Ends a frame. Returns false once the user has closed the window. */
    bool (*present)(void);
    void (*finish)(void);
    /* Returns false if the API has reported an error since `open`. */
    bool (*close)(void);
};

extern const struct renderer gl_renderer, vulkan_renderer;
