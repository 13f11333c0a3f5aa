/*
 * The stages that the hardware lacks between vertex shader and rasteriser, as compute work.
 *
 * A draw goes in; dispatches are recorded, to run ahead of its render pass; and out comes an
 * indirect draw that the hardware can do. Every count stays in GPU memory. Nothing here knows a
 * graphics API: the driver lends a way to dispatch, and memory. See docs/geometry.md.
 */
#pragma once

#include "driver/geometry/mesh.h"

struct qn_geometry_encoder;
struct qn_own_kernel;
struct qn_source;

struct qn_geometry_shader {
    struct qn_source *source; /* NULL for none */
    const struct qn_stage_info *info;
    gl_shader_stage stage; /* whose resources it uses; MESA_SHADER_NONE for the driver's own */
};

/* A draw, and the vertex shader that gives its vertices. */
struct qn_geometry_list {
    enum mesa_prim primitive;
    uint32_t patch_size;
    uint64_t arguments_address; /* as the hardware reads those of an indirect draw */
    uint64_t most_positions, most_instances;

    uint32_t index_size_B;  /* 1, 2 or 4; 0 for no indices */
    uint64_t index_address; /* of index 0 */
    uint64_t index_limit_B; /* at least one index; later ones read as 0 */
    bool restart;
    uint32_t restart_index;

    struct qn_geometry_shader shader;
    struct qn_vertex_source source;
    bool is_made;        /* by a step, so its indices are inside their range */
    bool is_tessellated; /* Its arguments are a qn_tessellated_draws. */
    uint64_t marks_address;
};

static inline bool qn_list_has_own_ids(const struct qn_geometry_list *list)
{
    return list->shader.stage != MESA_SHADER_VERTEX;
}

/* What queries count. The statistics come first, in the order that all APIs have. */
enum qn_geometry_counter {
    QN_COUNT_VERTICES,
    QN_COUNT_PRIMITIVES,
    QN_COUNT_VERTEX_INVOCATIONS,
    QN_COUNT_GEOMETRY_INVOCATIONS,
    QN_COUNT_GEOMETRY_PRIMITIVES,
    QN_COUNT_CLIPPER_INPUTS,
    QN_COUNT_CLIPPER_OUTPUTS,
    QN_COUNT_FRAGMENT_INVOCATIONS, /* The fragment shader counts these. */
    QN_COUNT_PATCHES,
    QN_COUNT_EVALUATIONS,
    QN_COUNT_COMPUTE_INVOCATIONS, /* For these three, see qn_job_count_invocations. */
    QN_COUNT_TASK_INVOCATIONS,
    QN_COUNT_MESH_INVOCATIONS,
    QN_COUNT_MESH_PRIMITIVES,

    /* Primitives, for each stream. The first two differ only in the queries that use them. */
    QN_COUNT_GENERATED,
    QN_COUNT_NEEDED = QN_COUNT_GENERATED + QN_MAX_STREAMS,
    QN_COUNT_WRITTEN = QN_COUNT_NEEDED + QN_MAX_STREAMS,
    QN_COUNT_LOST = QN_COUNT_WRITTEN + QN_MAX_STREAMS, /* for want of room in xfb's buffers */
    QN_COUNT_LOST_IN_ANY = QN_COUNT_LOST + QN_MAX_STREAMS,
    QN_GEOMETRY_COUNTERS,
};

/* Those that a draw of vertices adds to, by steps of its own. */
#define QN_COUNTERS_OF_STEPS                                                                       \
    (BITFIELD_MASK(QN_GEOMETRY_COUNTERS) & ~BITFIELD_BIT(QN_COUNT_FRAGMENT_INVOCATIONS) &          \
     ~BITFIELD_RANGE(QN_COUNT_COMPUTE_INVOCATIONS,                                                 \
                     QN_COUNT_GENERATED - QN_COUNT_COMPUTE_INVOCATIONS))

/* The part of a draw that is done at once: whole instances, or else the primitives of one instance
 * that end in a range of positions. Where only the GPU knows the draw's size, these are bounds. */
struct qn_geometry_piece {
    uint32_t first_instance, instances;
    uint32_t first_position, positions;
    uint32_t number; /* among the pieces of its instance */
    bool is_partial; /* It is less than an instance. */
    /* If it is even less than a patch: which of the primitives made of that. Otherwise zeros. */
    uint32_t first_tessellated, tessellated;
};

#define QN_MAX_PATCH_PRIMITIVES (2 * QN_MAX_TESSELLATION_LEVEL * QN_MAX_TESSELLATION_LEVEL)
#define QN_CARRIES_B 65536 /* enough for the largest patch too */

/* In place of a draw and its shaders. A position is then a workgroup among those of the runs. */
struct qn_geometry_meshes {
    struct qn_geometry_shader shader; /* a compute shader now */
    const struct qn_mesh_info *info;
    uint64_t runs_address;
    uint32_t run_count;
};

struct qn_geometry_request {
    struct qn_geometry_list draw; /* Its arguments give the piece's count of instances. */
    struct qn_geometry_piece piece;
    uint64_t
        carries_address; /* of what a piece that is less than an instance leaves for the next */

    struct qn_geometry_shader control, evaluation; /* both or neither */
    struct qn_geometry_shader geometry, reader;    /* likewise */
    struct qn_geometry_meshes mesh;                /* It has a reader too. */
    float default_levels[6];                       /* outer, and then inner */
    bool flips_winding;                            /* The domain's v runs downwards. */

    struct qn_xfb_buffer xfb[QN_MAX_XFB_BUFFERS];
    uint64_t counters[QN_GEOMETRY_COUNTERS]; /* addresses of 64-bit counts, or 0 */
    bool first_vertex_provokes;
    bool rasterises;
    unsigned rasterised_stream;

    /* A driver's own steps (steps.h), or NULL. They get the list that would be rasterised. */
    void (*add_steps)(struct qn_geometry_encoder *encoder,
                      const struct qn_geometry_request *request,
                      const struct qn_geometry_list *list);
    void *steps_data;
    bool marks_strips; /* They need the marks of assembly. */
};

static inline bool qn_request_has_later_stage(const struct qn_geometry_request *request)
{
    return request->evaluation.source || request->geometry.source || request->mesh.info;
}

/* GPU memory that is handed out from its start. */
struct qn_room {
    uint64_t address, used_B;
};

/* Indices that the tessellated draws of a pass share, since each would otherwise have to reserve
 * thousands of times what it usually needs. A pass starts without. */
struct qn_spare_room {
    uint64_t address;
    uint32_t size_B; /* that it has, or is to get; may be 0 */
    bool is_open;
};

/* What the driver lends. Dispatches must run in order, each seeing what the last one wrote. A grid
 * is the address of three counts of threads and three workgroup sizes, or 0 for one workgroup. An
 * encoder with no functions only measures. */
struct qn_geometry_encoder {
    void *driver;
    void (*run_kernel)(void *driver, const struct qn_own_kernel *kernel,
                       const struct qn_geometry_values *values, uint64_t grid_address);
    /* It fills in `values->vertex` for the application's vertex shader. A mesh shader has no
     * grid, but `values->step.count` workgroups. */
    void (*run_shader)(void *driver, const struct qn_geometry_shader *shader,
                       const struct qn_geometry_variant *variant, struct qn_geometry_values *values,
                       uint64_t grid_address);
    uint64_t zeros_address;
    struct qn_room kept;    /* until the render pass ends */
    struct qn_room scratch; /* until the piece's last dispatch */
    struct qn_spare_room *spare;
};

/* Records the steps of the request's piece, and gives what is left to rasterise. The kernels check
 * nothing, so the rooms must be as large as measuring found. */
struct qn_geometry_list qn_geometry_encode(struct qn_geometry_encoder *encoder,
                                           const struct qn_geometry_request *request);

struct qn_geometry_needs {
    uint64_t kept_B, scratch_B;
};

/* The most that the piece can take. No address of the request's draw need be known yet. */
struct qn_geometry_needs qn_geometry_measure(const struct qn_geometry_request *request,
                                             struct qn_spare_room spare);

/* Sets the first word of a draw's arguments to the vertices that xfb left in a buffer, after its
 * `start_B`. Beside that, only the buffer's counter and stride matter. */
void qn_geometry_count_xfb_vertices(struct qn_geometry_encoder *encoder,
                                    const struct qn_xfb_buffer *buffer, uint64_t arguments_address);
