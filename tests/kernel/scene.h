/* A render that needs much room in the vertex buffer, and a shim whose machine a test controls. */
#pragma once

#include "device/client.h"
#include "kernel/shim/file.h"

#define SCENE_PX 64

struct scene {
    struct qn_bo *depth; /* the picture */
    struct drm_asahi_cmd_render command;
};

/* A strip of small triangles whose depths all differ. */
struct scene scene_create(struct client *client, uint32_t vertices);
struct qn_fence *scene_start(const struct scene *scene, struct qn_queue *queue);

/* A client on a new shim, which lives as long as it has clients. */
struct client *open_with_limits(struct qn_core_platform limits);
void configure(const struct client *client, struct qn_machine_settings settings);

/* Waits, drops the fence, and requires an error that starts with `rule`. */
void expect_failure(struct qn_fence *fence, const char *rule);
