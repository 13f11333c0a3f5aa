/* Loads, stores and atomics on device, threadgroup and private memory, with their checks. */
#include <inttypes.h>
#include <string.h>

#include "sim/shader/gather.h"
#include "sim/shader/program.h"

#define MAX_WORDS 4

/* Where the operands lie among the arguments. */
enum {
    DEVICE_LOW,
    DEVICE_HIGH,
    DEVICE_INDEX,
    DEVICE_DATA
};
enum {
    SHARED_ROOT,
    SHARED_INDEX,
    SHARED_DATA
};
enum {
    PRIVATE_INDEX,
    PRIVATE_DATA
};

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

static uint32_t combine(enum qn_atomic op, uint32_t old, const uint32_t data[2])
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

static uint32_t apply_atomic(enum qn_atomic op, void *host, const uint32_t data[2])
{
    uint32_t *word = host, old = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(word, &old, combine(op, old, data), true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
        continue;
    return old;
}

static void apply_wide_max(void *host, const uint32_t data[2])
{
    uint64_t *pair = host, old = __atomic_load_n(pair, __ATOMIC_RELAXED);
    uint64_t value = (uint64_t)data[1] << 32 | data[0];
    while (old < value && !__atomic_compare_exchange_n(pair, &old, value, true, __ATOMIC_SEQ_CST,
                                                       __ATOMIC_RELAXED))
        continue;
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
    int64_t element = instr->src[QN_SRC_INDEX].sext ? args[DEVICE_INDEX].i[lane]
                                                    : (int64_t)args[DEVICE_INDEX].u[lane];
    uint64_t base = (uint64_t)args[DEVICE_HIGH].u[lane] << 32 | args[DEVICE_LOW].u[lane];
    return base + element * (instr->op == QN_OP_ATOM ? 4 : instr->step_B) + (int64_t)instr->offset;
}

static void *fault_softly(struct qn_exec *exec, uint64_t address, enum qn_access access)
{
    exec->space->soft_fault(exec->space, address, access);
    exec->nowhere = 0;
    return &exec->nowhere;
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
        qn_exec_fail(exec, index, "read-only-address", "address %#" PRIx64 " is mapped read-only",
                     address);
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

bool qn_call_load(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    qn_gather_fn *gather = QN_PICK_VECTORISED(qn_gather, exec->vector_unit);
    if (gather(exec, instr, mapping_for(exec, index), lanes))
        return true;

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

/* The arguments are in lane 0, and the words go into the first lanes of the first result. */
bool qn_call_load_invariant(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    (void)lanes;
    exec->results[0].u[0] = 0;
    return transfer(exec, index, 0, exec->results[0].u,
                    qn_access_size_B(instr->mem_format, &instr->dst), QN_ACCESS_READ);
}

/* Where lanes race, the lowest wins. */
bool qn_call_store(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    unsigned size_B = qn_access_size_B(instr->mem_format, &instr->src[QN_SRC_DATA]);
    lanes = qn_exec_writing_lanes(exec, lanes);
    for (unsigned lane = QN_LANES; lane-- > 0;) {
        uint32_t words[MAX_WORDS] = {0};
        read_lane(words, &exec->args[DEVICE_DATA], lane, size_B);
        if (lanes >> lane & 1 && !transfer(exec, index, lane, words, size_B, QN_ACCESS_WRITE))
            return false;
    }
    return true;
}

bool qn_call_atomic(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    bool wide = instr->src[QN_SRC_DATA].bits == 64;
    clear_results(exec, instr);
    QN_FOR_EACH_LANE(lane, qn_exec_writing_lanes(exec, lanes))
    {
        uint32_t data[2];
        read_lane(data, &exec->args[DEVICE_DATA], lane, sizeof(data));
        void *host = find_element(exec, index, device_address(exec, instr, lane),
                                  wide ? sizeof(uint64_t) : sizeof(uint32_t), QN_ACCESS_WRITE);
        if (!host)
            return false;
        if (wide)
            apply_wide_max(host, data);
        else
            exec->results[0].u[lane] = apply_atomic(instr->atomic, host, data);
    }
    return true;
}

/* ---- Threadgroup memory ---- */

static bool access_shared(struct qn_exec *exec, uint32_t index, unsigned lane)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    bool atomic = instr->op == QN_OP_TGATOM, loads = instr->op == QN_OP_TGLD;
    const struct qn_operand *data = loads ? &instr->dst : &instr->src[QN_SRC_DATA];
    unsigned size_B = atomic ? 4 : qn_access_size_B(instr->mem_format, data);
    unsigned element_B = atomic ? 4 : qn_element_size_B(instr->mem_format);
    uint32_t at_B = exec->args[SHARED_ROOT].u[lane] +
                    exec->args[SHARED_INDEX].u[lane] * (atomic ? 4 : instr->step_B);
    if (at_B % element_B)
        return qn_exec_fail(exec, index, "misaligned-access",
                            "threadgroup byte %u is not a multiple of %u", at_B, element_B);
    if (at_B + size_B > exec->launch->shared_B)
        return qn_exec_fail(exec, index, "shared-range",
                            "threadgroup bytes %u to %u are beyond the %u allocated", at_B,
                            at_B + size_B - 1, exec->launch->shared_B);

    uint32_t words[MAX_WORDS] = {0};
    if (!loads)
        read_lane(words, &exec->args[SHARED_DATA], lane, sizeof(words));
    if (atomic)
        words[0] = apply_atomic(instr->atomic, exec->shared + at_B, words);
    else
        move_bytes(exec->shared + at_B, words, size_B, loads ? QN_ACCESS_READ : QN_ACCESS_WRITE);
    write_lane(exec->results, lane, words, size_B);
    return true;
}

bool qn_call_shared(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    clear_results(exec, instr);
    for (unsigned i = 0; i < QN_LANES; i++) {
        unsigned lane = instr->op == QN_OP_TGST ? QN_LANES - 1 - i : i;
        if (lanes >> lane & 1 && !access_shared(exec, index, lane))
            return false;
    }
    return true;
}

/* ---- Private memory ---- */

bool qn_call_private(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    union qn_lanes *frame = exec->bases[QN_BASE_FRAME];
    uint32_t words = exec->launch->frame_B / sizeof(uint32_t);
    clear_results(exec, instr);
    QN_FOR_EACH_LANE(lane, lanes)
    {
        uint64_t word = (uint64_t)exec->args[PRIVATE_INDEX].u[lane] + instr->offset;
        if (word >= words)
            return qn_exec_fail(exec, index, "frame-range",
                                "frame word %" PRIu64 " is beyond the %u allocated", word, words);
        if (instr->op == QN_OP_PLD)
            exec->results[0].u[lane] = frame[word].u[lane];
        else
            frame[word].u[lane] = exec->args[PRIVATE_DATA].u[lane];
    }
    return true;
}
