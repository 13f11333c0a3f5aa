/* The core's state, and what its files ask of each other. */
#pragma once

#include "kernel/core/encode.h"
#include "kernel/core/ring.h"

#define QN_CORE_NS_PER_MS 1000000ull
/* How soon to look again at something that the firmware changes without a message. */
#define QN_CORE_SHORT_POLL_NS 100000ull

/* Objects in shared memory get whole cache lines, so that no line has two writers at once. */
#define QN_CORE_OBJECT(name, size_B) uint8_t name[size_B] __attribute__((aligned(128)))

/* ---- Contexts ---- */

/* A context owns a slot for each of its two pools, which are fewer than the contexts. */
#define QN_CORE_CONTEXTS (QN_HW_POOL_SLOTS - QN_HW_POOL_RENDER_SLOT - 1)

enum qn_core_kind {
    QN_CORE_RENDER,
    QN_CORE_COMPUTE,
    QN_CORE_KINDS,
};

/* The firmware may cache a slot's descriptors, so their memory stays and is rewritten when idle. */
struct qn_core_context_memory {
    struct {
        QN_CORE_OBJECT(descriptor, QN_HW_POOL_SIZE_B);
        uint64_t counter __attribute__((aligned(128)));
    } pools[QN_CORE_KINDS];
    QN_CORE_OBJECT(manager, QN_HW_MANAGER_SIZE_B);
    QN_CORE_OBJECT(block_control, QN_HW_BLOCK_CONTROL_SIZE_B);
    uint32_t manager_counter;
};

struct qn_core_context {
    unsigned int number; /* from 1 */
    struct qn_core_context_memory *memory;
    struct qn_core_vm *vm; /* or NULL */
    uint8_t generation;
    uint64_t last_use;
    bool has_pool[QN_CORE_KINDS], has_manager;
    /* Until the manager's first render retires, no other queue may use it. */
    struct qn_core_command *manager_starter;
};

/* ---- The device ---- */

struct qn_core_device_memory {
    struct qn_core_context_memory contexts[QN_CORE_CONTEXTS];
    struct {
        QN_CORE_OBJECT(state, QN_HW_RING_STATE_SIZE_B);
    } channels[QN_HW_WORK_CHANNELS];
    QN_CORE_OBJECT(boot_barrier, QN_HW_BARRIER_SIZE_B);
    uint32_t zero_stamp;
};

struct qn_core {
    struct qn_host *host;
    struct qn_core_platform platform;
    uint32_t revision, core_mask;
    bool crash_log_announced, rtkit_ready, booted;
    bool dead;      /* the GPU may still use all that it was given */
    bool unpowered; /* it no longer can */

    struct qn_core_space window, context_0, empty_half;
    struct qn_core_heap window_heap, aperture_heap, alias_heap;
    struct qn_core_block *objects[QN_HW_INIT_OBJECTS], *channel_rings, *memory;
    struct qn_core_range windows[QN_HW_WINDOW_SLOTS], sram;
    struct qn_core_channel channels[QN_HW_WORK_CHANNELS], control;
    uint32_t last_reply; /* position of the last answer to a render's request for memory */

    struct qn_core_context contexts[QN_CORE_CONTEXTS];
    uint32_t used_event_groups; /* a bit for each three slots */
    uint64_t serial;            /* for all that must merely differ */
    struct qn_core_queue *boot_queue;
    struct qn_list busy_queues, released_queues;
    struct qn_list abandoned_vms, abandoned_timestamps; /* destroyed while dead */

    unsigned int in_flight;
    uint64_t progress_ns; /* of the last sign of life, or of the first command after a pause */
    uint32_t last_probe;  /* position of the last control record that asked for such a sign */

    bool recovering;
    uint64_t recovery_ns, recovery_generation;
};

static inline int qn_core_refuse(struct qn_core *core, int error, const char *why)
{
    qn_host_refusal(core->host, why);
    return -error;
}

static inline uint32_t *qn_core_object_cell(const struct qn_core *core,
                                            enum qn_hw_init_object object, size_t offset)
{
    return qn_core_cell(core->objects[object]->pages.cpu, offset);
}

static inline void qn_core_clean_region(const struct qn_core *core,
                                        const struct qn_core_region *region, uint64_t offset_B,
                                        uint64_t size_B)
{
    qn_host_clean(core->host, (const uint8_t *)region->cpu + offset_B, region->physical + offset_B,
                  size_B);
}

/* init_data.c */
int qn_core_init_data_create(struct qn_core *core);
void qn_core_init_data_destroy(struct qn_core *core);

/* mailbox.c */
void qn_core_send(struct qn_core *core, enum qn_hw_message type, uint64_t payload);
void qn_core_rtkit_wake(struct qn_core *core);
/* Posts the control channel's next record, which the caller has written; no doorbell. */
void qn_core_post_control(struct qn_core *core);
/* The same for a record that is only an opcode. */
void qn_core_post_opcode(struct qn_core *core, enum qn_hw_control opcode);

/* events.c; false if an event must wait for room in the control ring. */
bool qn_core_drain_rings(struct qn_core *core);

/* recovery.c; true while a recovery is under way. */
bool qn_core_recover(struct qn_core *core);

/* ---- Address spaces ---- */

struct qn_core_pool {
    struct qn_core_block *rows, *lists;
};

struct qn_core_vertex_buffer {
    struct qn_core_block *page_list, *block_list;
    struct qn_core_block *chunks; /* the newest first */
    uint32_t blocks;
};

struct qn_core_vm {
    struct qn_list link;
    struct qn_core *core;
    struct qn_core_space space;
    struct qn_core_heap heap; /* the kernel's range */
    struct qn_core_pool pools[QN_CORE_KINDS];
    struct qn_core_vertex_buffer vertex_buffer;

    struct qn_core_context *context; /* or NULL */
    unsigned int in_flight;
    bool tainted; /* a command failed, and left the pools and the manager in an unknown state */

    unsigned int command_count; /* in its jobs */
    struct qn_list spare_commands[QN_CORE_KINDS];
    unsigned int spare_count;
};

/* vm.c */
void qn_core_vm_free(struct qn_core_vm *vm);

/* context.c; binding fails if every context is busy. */
void qn_core_contexts_init(struct qn_core *core);
bool qn_core_context_bind(struct qn_core_vm *vm);
void qn_core_context_unbind(struct qn_core_vm *vm);

/* pool.c; attaching counts the stages, and gives the descriptor's address. */
int qn_core_pool_ensure(struct qn_core_vm *vm, enum qn_core_kind kind);
void qn_core_pool_destroy(struct qn_core_pool *pool);
uint64_t qn_core_pool_attach(struct qn_core_vm *vm, enum qn_core_kind kind, unsigned int stages);

/* vertex_buffer.c; attaching counts a render, and is true if an init item must come first. */
int qn_core_vertex_buffer_ensure(struct qn_core_vm *vm);
void qn_core_vertex_buffer_destroy(struct qn_core_vertex_buffer *buffer);
bool qn_core_vertex_buffer_attach(struct qn_core_vm *vm, struct qn_hw_manager_inputs *manager);
bool qn_core_vertex_buffer_grow(struct qn_core_vm *vm);

/* timestamps.c */
struct qn_core_timestamps {
    struct qn_list link;
    struct qn_core *core;
    struct qn_core_range range;
    unsigned int references;
    void *owner;
};

void qn_core_timestamps_free(struct qn_core_timestamps *timestamps);

/* ---- Queues ---- */

struct qn_core_queue_memory {
    struct qn_core_engine_memory {
        QN_CORE_OBJECT(queue, QN_HW_QUEUE_SIZE_B);
        QN_CORE_OBJECT(state, QN_HW_QUEUE_STATE_SIZE_B);
        uint64_t ring[QN_HW_RING_SLOTS] __attribute__((aligned(128)));
        uint32_t firmware_stamp, notify_stamp;
    } engines[QN_HW_ENGINES];
    QN_CORE_OBJECT(job_list, QN_HW_JOB_LIST_SIZE_B);
    QN_CORE_OBJECT(scheduler, QN_HW_SCHEDULER_SIZE_B);
};

/* One of the three firmware queues behind a queue of the UAPI. */
struct qn_core_engine {
    struct qn_core_engine_memory *memory;
    struct qn_core_channel *channel;
    uint32_t appended, announced, retired; /* items, ever */
    uint64_t commands;                     /* ever */
    uint32_t stamp, retired_stamp;
    bool is_known; /* to the firmware */
};

struct qn_core_queue {
    struct qn_list link; /* among the busy ones, or the released */
    struct qn_core *core;
    struct qn_core_vm *vm;
    struct qn_core_block *block;
    struct qn_core_queue_memory *memory;
    struct qn_core_engine engines[QN_HW_ENGINES];
    unsigned int priority;
    unsigned int first_event;        /* of its three slots; 0 while it has none */
    struct qn_list waiting, running; /* commands, the oldest first */

    bool release_posted;
    uint32_t release_position;
};

/* queue.c */
int qn_core_queue_alloc(struct qn_core *core, bool low_priority, struct qn_core_queue **out);
void qn_core_queue_free(struct qn_core_queue *queue);
void qn_core_queue_append(struct qn_core_queue *queue, enum qn_hw_engine index, uint64_t item);
/* Tells the firmware of the appended items. Returns the channels that need a doorbell, as bits. */
uint32_t qn_core_queue_announce(struct qn_core_queue *queue);
void qn_core_ring_doorbells(struct qn_core *core, uint32_t channels);
bool qn_core_queue_passed(const struct qn_core_engine *engine, uint32_t position);
void qn_core_free_released_queues(struct qn_core *core);

/* ---- Commands ---- */

#define QN_CORE_STAGES 2 /* a render's vertex and fragment work; compute has the first only */

/* The page that the client's context can read too. */
struct qn_core_item_memory {
    struct {
        QN_CORE_OBJECT(item, QN_HW_FRAGMENT_ITEM_SIZE_B);
    } stages[QN_CORE_STAGES];
    QN_CORE_OBJECT(compute_entry, QN_HW_COMPUTE_ENTRY_SIZE_B);
};

/* What only the firmware reaches. */
struct qn_core_command_memory {
    struct qn_core_stage_memory {
        QN_CORE_OBJECT(sequence, QN_HW_FRAGMENT_SEQUENCE_SIZE_B);
        QN_CORE_OBJECT(notifier, QN_HW_NOTIFIER_SIZE_B);
        uint64_t timestamps[2];
        uint32_t threshold;
    } stages[QN_CORE_STAGES];
    struct {
        QN_CORE_OBJECT(item, QN_HW_BARRIER_SIZE_B);
    } barriers[QN_HW_ENGINES]; /* by the engine that is waited for */
    QN_CORE_OBJECT(manager_init, QN_HW_MANAGER_INIT_SIZE_B);
    QN_CORE_OBJECT(scene, QN_HW_RENDER_SCENE_AREA_B);
};

/* The memory of a command, which a VM keeps for the next. */
struct qn_core_command_blocks {
    struct qn_core_block *items, *memory, *scratch;
    struct qn_core_block *tiles; /* a render's tail cache, then its tile map */
};

struct qn_core_command {
    struct qn_list link;
    enum qn_core_kind kind;
    struct qn_core_command_blocks blocks;

    /* The rest starts zeroed for each use. */
    struct qn_core_job *job;
    uint16_t barriers[QN_CORE_KINDS]; /* as in the UAPI's header */
    struct qn_core_timestamps *timestamps[QN_CORE_STAGES][2];
    struct qn_core_stage_work stages[QN_CORE_STAGES];
    union {
        struct qn_hw_render_inputs render;
        struct qn_hw_compute_inputs compute;
    };

    bool published;
    struct {
        uint32_t item, record; /* in the queue and in the channel */
    } positions[QN_CORE_STAGES];
    int error;
    bool suspect; /* unfinished when a recovery began */
};

struct qn_core_job {
    struct qn_core_queue *queue;
    void *owner;
    int error;
    bool begun, cancelled;
    uint32_t base_stamps[QN_CORE_KINDS]; /* of the queue's last commands before it */
    unsigned int command_count, retired_count;
    struct qn_core_command *commands[QN_HW_MAX_COMMANDS_PER_SUBMISSION];
};

static inline unsigned int qn_core_stage_count(const struct qn_core_command *command)
{
    return command->kind == QN_CORE_RENDER ? QN_CORE_STAGES : 1;
}

static inline enum qn_hw_engine qn_core_engine_of(const struct qn_core_command *command,
                                                  unsigned int stage)
{
    return command->kind == QN_CORE_RENDER ? (enum qn_hw_engine)stage : QN_HW_ENGINE_COMPUTE;
}

/* check.c; each gives NULL, or why the command is refused. */
const char *qn_core_check_render(const struct qn_core_space *space,
                                 const struct drm_asahi_cmd_render *cmd);
const char *qn_core_check_compute(const struct qn_core_space *space,
                                  const struct drm_asahi_cmd_compute *cmd);

/* command.c */
int qn_core_command_take(struct qn_core_vm *vm, enum qn_core_kind kind,
                         struct qn_core_command **command);
int qn_core_command_set_render(struct qn_core_vm *vm, struct qn_core_command *command,
                               const struct drm_asahi_cmd_render *cmd);
void qn_core_command_set_compute(struct qn_core_command *command,
                                 const struct drm_asahi_cmd_compute *cmd);
void qn_core_command_give_back(struct qn_core_vm *vm, struct qn_core_command *command);
void qn_core_command_free(struct qn_core_vm *vm, struct qn_core_command *command);

/* retire.c */
bool qn_core_stage_finalized(const struct qn_core_command *command, unsigned int stage);
/* The running command with a stage of this event slot and stamp, or NULL. */
struct qn_core_command *qn_core_find_command(struct qn_core *core, uint32_t event, uint32_t stamp);
void qn_core_retire(struct qn_core *core);
void qn_core_watch(struct qn_core *core);

/* publish.c */
void qn_core_release_events(struct qn_core_queue *queue);
