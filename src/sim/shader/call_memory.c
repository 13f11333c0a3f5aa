/* Loads, stores and atomics on device, threadgroup and private memory, with their checks. */
#include <inttypes.h>
#include <sched.h>
#include <string.h>

#include "sim/shader/gather.h"
#include "sim/shader/program.h"

#define MAX_WORDS 4
#define TRIES_BETWEEN_YIELDS 1024

static void read_lane(uint32_t *words, const union qn_lanes *from, unsigned lane, unsigned size_B)
{
    for (unsigned i = 0; i * sizeof(uint32_t) < size_B; i++)
        words[i] = from[i].u[lane];
}

static void write_lane(union qn_lanes *to, unsigned lane, const uint32_t *words, unsigned size_B)
{
    for (unsigned i = 0; i * sizeof(uint32_t) < size_B; i++)
        to[i].u[lane] = words[i];
}

/* So that inactive lanes do not show what an earlier group left. */
static void clear_results(struct qn_exec *exec, const struct qn_instr *instr)
{
    memset(exec->results, 0, qn_operand_words(&instr->dst) * sizeof(union qn_lanes));
}

/* ---- Atomics ---- */

static QN_ALWAYS_INLINE uint32_t combine(enum qn_atomic op, uint32_t old, const uint32_t data[2])
{
    uint32_t value = data[0];
    switch (op) {
    case QN_ATOMIC_ADD:
        return old + value;
    case QN_ATOMIC_SUB:
        return old - value;
    case QN_ATOMIC_AND:
        return old & value;
    case QN_ATOMIC_OR:
        return old | value;
    case QN_ATOMIC_XOR:
        return old ^ value;
    case QN_ATOMIC_SMAX:
        return QN_MAX((int32_t)old, (int32_t)value);
    case QN_ATOMIC_SMIN:
        return QN_MIN((int32_t)old, (int32_t)value);
    case QN_ATOMIC_UMAX:
        return QN_MAX(old, value);
    case QN_ATOMIC_UMIN:
        return QN_MIN(old, value);
    case QN_ATOMIC_FADD:
        return qn_ir_CANON(qn_ir_FADD(old, value, 0), 0, 0);
    case QN_ATOMIC_CMPXCHG:
        return old == data[1] ? value : old;
    default:
        return value;
    }
}

/* Applies the operands of several lanes to one word, in turn, as one operation of the host.
 * Returns whether the word changed. */
static QN_ALWAYS_INLINE bool apply_atomic(struct qn_exec *exec, enum qn_atomic op, uint32_t *word,
                                          uint32_t lanes)
{
    const union qn_lanes *data = &exec->args[QN_DEVICE_DATA];
    uint32_t old = __atomic_load_n(word, __ATOMIC_SEQ_CST), value;
    do {
        value = old;
        QN_FOR_EACH_LANE(lane, lanes)
        {
            exec->results[0].u[lane] = value;
            value = combine(op, value, (const uint32_t[]){data[0].u[lane], data[1].u[lane]});
        }
    } while (value != old && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_SEQ_CST,
                                                          __ATOMIC_SEQ_CST));
    return value != old;
}

static void apply_wide_max(void *host, const union qn_lanes data[2], unsigned lane)
{
    uint64_t *pair = host, old = __atomic_load_n(pair, __ATOMIC_RELAXED);
    uint64_t value = (uint64_t)data[1].u[lane] << 32 | data[0].u[lane];
    while (old < value && !__atomic_compare_exchange_n(pair, &old, value, true, __ATOMIC_SEQ_CST,
                                                       __ATOMIC_RELAXED))
        continue;
}

/* A group that waits for a word to change may be waiting for another thread of the host, which must
 * get to run before the watchdog blames the wait. But 2^24 tries use up any limit. */
static void note_progress(struct qn_exec *exec, uint32_t index, bool changed)
{
    exec->idle_atomics = changed ? 0 : exec->idle_atomics + 1;
    exec->idle_atomic_index = index;
    if (!changed && exec->idle_atomics % TRIES_BETWEEN_YIELDS == 0) {
        exec->budget -= (exec->limit >> 24) * TRIES_BETWEEN_YIELDS;
        sched_yield();
    }
}

/* ---- Device memory ---- */

static struct qn_mapping *mapping_for(struct qn_exec *exec, uint32_t index)
{
    return &exec->mappings[index % QN_MAPPING_CACHE_SIZE];
}

static uint64_t device_address(const struct qn_exec *exec, const struct qn_instr *instr,
                               unsigned lane)
{
    const union qn_lanes *args = exec->args;
    int64_t element = instr->src[QN_SRC_INDEX].sext ? args[QN_DEVICE_INDEX].i[lane]
                                                    : (int64_t)args[QN_DEVICE_INDEX].u[lane];
    uint64_t base = (uint64_t)args[QN_DEVICE_HIGH].u[lane] << 32 | args[QN_DEVICE_LOW].u[lane];
    return base + element * (instr->op == QN_OP_ATOM ? 4 : instr->step_B) + (int64_t)instr->offset;
}

static void *nowhere(struct qn_exec *exec)
{
    exec->nowhere = 0;
    return &exec->nowhere;
}

static void *fault_softly(struct qn_exec *exec, uint64_t address, enum qn_access access)
{
    exec->space->soft_fault(exec->space, address, access);
    return nowhere(exec);
}

static void *store_to_read_only(struct qn_exec *exec, uint32_t index, uint64_t address)
{
    if (exec->space->is_hole && exec->space->is_hole(exec->space, address))
        return nowhere(exec);
    qn_exec_fail(exec, index, "read-only-address", "address %#" PRIx64 " is mapped read-only",
                 address);
    return NULL;
}

/* One aligned element, which cannot cross a page. NULL after filling the report. */
static void *find_element(struct qn_exec *exec, uint32_t index, uint64_t address, unsigned size_B,
                          enum qn_access access)
{
    void *host = qn_translate_near(exec->space, mapping_for(exec, index), address, size_B, access);
    if (address % size_B)
        qn_exec_fail(exec, index, "misaligned-access",
                     "address %#" PRIx64 " is not a multiple of %u", address, size_B);
    else if (host)
        return host;
    else if (qn_translate(exec->space, address, size_B, QN_ACCESS_READ))
        return store_to_read_only(exec, index, address);
    else if (exec->space->soft_fault)
        return fault_softly(exec, address, access);
    else
        qn_exec_fail(exec, index, "unmapped-address", "address %#" PRIx64 " is not mapped",
                     address);
    return NULL;
}

static void move_bytes(void *host, void *words, unsigned size_B, enum qn_access access)
{
    void *to = access == QN_ACCESS_READ ? words : host;
    const void *from = access == QN_ACCESS_READ ? host : words;
    if (size_B % sizeof(uint32_t)) {
        memcpy(to, from, size_B);
        return;
    }
    for (unsigned i = 0; i < MAX_WORDS && i * sizeof(uint32_t) < size_B; i++)
        memcpy((uint32_t *)to + i, (const uint32_t *)from + i, sizeof(uint32_t));
}

static QN_ALWAYS_INLINE bool transfer(struct qn_exec *exec, uint32_t index, unsigned lane,
                                      uint32_t *words, unsigned size_B, enum qn_access access)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    uint64_t address = device_address(exec, instr, lane);
    unsigned element_B = qn_element_size_B(instr->mem_format);
    void *host = qn_translate_near(exec->space, mapping_for(exec, index), address, size_B, access);
    if (QN_LIKELY(host && !(address & (element_B - 1)))) {
        move_bytes(host, words, size_B, access);
        return true;
    }

    /* Either it breaks a rule, or it spans two mappings. */
    for (unsigned done_B = 0; done_B < size_B; done_B += element_B) {
        host = find_element(exec, index, address + done_B, element_B, access);
        if (!host)
            return false;
        move_bytes(host, (uint8_t *)words + done_B, element_B, access);
    }
    return true;
}

static __attribute__((noinline)) bool load_each(struct qn_exec *exec, uint32_t index,
                                                uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    unsigned size_B = qn_access_size_B(instr->mem_format, &instr->dst);
    clear_results(exec, instr);
    QN_FOR_EACH_LANE(lane, lanes)
    {
        uint32_t words[MAX_WORDS] = {0};
        if (!transfer(exec, index, lane, words, size_B, QN_ACCESS_READ))
            return false;
        write_lane(exec->results, lane, words, size_B);
    }
    return true;
}

bool QN_VECTORISED(qn_call_load)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    if (!have_one_address(exec, lanes))
        return gather(exec, instr, mapping_for(exec, index), lanes) ||
               load_each(exec, index, lanes);

    const unsigned size_B = qn_access_size_B(instr->mem_format, &instr->dst);
    uint32_t words[MAX_WORDS] = {0};
    if (!transfer(exec, index, __builtin_ctz(lanes), words, size_B, QN_ACCESS_READ))
        return false;
    for (size_t i = 0; i < MAX_WORDS && i * WORD_B < size_B; i++) {
        QN_FOR_EACH_PART(part)
            PART(exec->results[i]) = qn_splat_uint(words[i]);
    }
    return true;
}

/* The arguments are in lane 0, and the words go into the first lanes of the first result. */
bool QN_VECTORISED(qn_call_load_invariant)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    (void)lanes;
    exec->results[0].u[0] = 0;
    return transfer(exec, index, 0, exec->results[0].u,
                    qn_access_size_B(instr->mem_format, &instr->dst), QN_ACCESS_READ);
}

/* Where lanes race, the lowest wins. */
static __attribute__((noinline)) bool store_each(struct qn_exec *exec, uint32_t index,
                                                 uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    unsigned size_B = qn_access_size_B(instr->mem_format, &instr->src[QN_SRC_DATA]);
    for (unsigned lane = QN_LANES; lane-- > 0;) {
        uint32_t words[MAX_WORDS] = {0};
        read_lane(words, &exec->args[QN_DEVICE_DATA], lane, size_B);
        if (lanes >> lane & 1 && !transfer(exec, index, lane, words, size_B, QN_ACCESS_WRITE))
            return false;
    }
    return true;
}

bool QN_VECTORISED(qn_call_store)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    return QN_VECTORISED(qn_exec_keep_writers)(exec, index, &lanes) &&
           (!lanes || scatter(exec, qn_exec_instr(exec, index), mapping_for(exec, index), lanes) ||
            store_each(exec, index, lanes));
}

static __attribute__((noinline)) bool apply_each_atomic(struct qn_exec *exec, uint32_t index,
                                                        uint32_t lanes, bool *changed)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    const bool wide = instr->src[QN_SRC_DATA].bits == 64;
    QN_FOR_EACH_LANE(lane, lanes)
    {
        void *host = find_element(exec, index, device_address(exec, instr, lane),
                                  wide ? sizeof(uint64_t) : sizeof(uint32_t), QN_ACCESS_WRITE);
        if (!host)
            return false;
        if (wide)
            apply_wide_max(host, &exec->args[QN_DEVICE_DATA], lane);
        else
            *changed |= apply_atomic(exec, instr->atomic, host, 1u << lane);
    }
    return true;
}

/* Each run of lanes that name one word takes one operation of the host. Those wait for their cache
 * lines one after another, so all are asked for first. */
static QN_ALWAYS_INLINE bool apply_atomics(struct qn_exec *exec, enum qn_atomic op,
                                           const struct reach *reach, uint32_t lanes)
{
    const uint32_t *offsets_B = reach->offsets_B.u;
    bool changed = false;
    uint32_t ends = 1u << (QN_LANES - 1);
    for (unsigned lane = 0; lane + 1 < QN_LANES; lane++)
        ends |= (uint32_t)(offsets_B[lane] != offsets_B[lane + 1]) << lane;

    QN_FOR_EACH_LANE(lane, ends) __builtin_prefetch(reach->host + offsets_B[lane]);
    QN_FOR_EACH_LANE(end, ends)
    {
        const uint32_t run = lanes & qn_first_lanes(end + 1);
        if (run)
            changed |= apply_atomic(exec, op, (uint32_t *)(reach->host + offsets_B[end]), run);
        lanes &= ~run;
    }
    return changed;
}

bool QN_VECTORISED(qn_call_atomic)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    const struct access words = {WORD_B, WORD_B, WORD_B};
    struct reach reach;
    bool changed = false;

    clear_results(exec, instr);
    if (!QN_VECTORISED(qn_exec_keep_writers)(exec, index, &lanes))
        return false;
    if (lanes && instr->src[QN_SRC_DATA].bits != 64 &&
        reach_device(&reach, exec, instr, mapping_for(exec, index), lanes, words, QN_ACCESS_WRITE))
        changed = apply_atomics(exec, instr->atomic, &reach, lanes);
    else if (!apply_each_atomic(exec, index, lanes, &changed))
        return false;
    if (instr->dst.file != QN_FILE_NONE)
        note_progress(exec, index, changed);
    return true;
}

bool QN_VECTORISED(qn_call_fence)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    (void)exec, (void)index, (void)lanes;
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
    return true;
}

/* ---- Threadgroup memory ---- */

/* One lane's bytes. NULL after filling the report. */
static void *find_shared(struct qn_exec *exec, uint32_t index, unsigned lane, unsigned step_B,
                         unsigned size_B, unsigned element_B)
{
    uint32_t at_B =
        exec->args[QN_SHARED_ROOT].u[lane] + exec->args[QN_SHARED_INDEX].u[lane] * step_B;
    if (at_B & (element_B - 1))
        qn_exec_fail(exec, index, "misaligned-access",
                     "threadgroup byte %u is not a multiple of %u", at_B, element_B);
    else if ((uint64_t)at_B + size_B > exec->launch->shared_B)
        qn_exec_fail(exec, index, "shared-range",
                     "threadgroup bytes %u to %u are beyond the %u allocated", at_B,
                     at_B + size_B - 1, exec->launch->shared_B);
    else
        return exec->shared.host + at_B;
    return NULL;
}

/* One host thread runs a whole workgroup, so these need no atomic operation of the host. */
static __attribute__((noinline)) bool apply_shared_atomic(struct qn_exec *exec, uint32_t index,
                                                          uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    const union qn_lanes *data = &exec->args[QN_SHARED_DATA];
    const enum qn_atomic op = instr->atomic;
    struct reach reach;
    const bool are_valid =
        reach_shared(&reach, exec, lanes, (struct access){WORD_B, WORD_B, WORD_B});
    bool changed = false;
    clear_results(exec, instr);
    QN_FOR_EACH_LANE(lane, lanes)
    {
        uint32_t *word =
            are_valid ? (uint32_t *)(reach.host + reach.offsets_B.u[lane])
                      : find_shared(exec, index, lane, sizeof(*word), sizeof(*word), sizeof(*word));
        if (!word)
            return false;
        exec->results[0].u[lane] = *word;
        *word = combine(op, *word, (const uint32_t[]){data[0].u[lane], data[1].u[lane]});
        changed |= *word != exec->results[0].u[lane];
    }
    note_progress(exec, index, changed);
    return true;
}

/* The fast path takes every access that breaks no rule. */
static __attribute__((cold, noinline)) bool report_shared(struct qn_exec *exec, uint32_t index,
                                                          uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    unsigned size_B = qn_access_size_B(
        instr->mem_format, instr->op == QN_OP_TGLD ? &instr->dst : &instr->src[QN_SRC_DATA]);
    QN_FOR_EACH_LANE(lane, lanes)
    {
        if (!find_shared(exec, index, lane, instr->step_B, size_B,
                         qn_element_size_B(instr->mem_format)))
            break;
    }
    return false;
}

bool QN_VECTORISED(qn_call_shared)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    if (instr->op == QN_OP_TGATOM)
        return apply_shared_atomic(exec, index, lanes);
    return (instr->op == QN_OP_TGLD ? gather_shared(exec, instr, lanes)
                                    : scatter_shared(exec, instr, lanes)) ||
           report_shared(exec, index, lanes);
}

/* ---- Private memory ---- */

bool QN_VECTORISED(qn_call_private)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    if (access_private(exec, instr, lanes))
        return true;

    /* The fast path takes every access that lies in the frame. */
    uint64_t word = 0;
    QN_FOR_EACH_LANE(lane, lanes)
    word = QN_MAX(word, (uint64_t)exec->args[QN_PRIVATE_INDEX].u[lane] + instr->offset);
    return qn_exec_fail(exec, index, "frame-range",
                        "frame word %" PRIu64 " is beyond the %u allocated", word,
                        (unsigned)(exec->launch->frame_B / sizeof(uint32_t)));
}
