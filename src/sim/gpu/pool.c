/* Starts, wakes and joins the helper threads. The caller never waits for one to wake. */
#include "sim/gpu/pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Some tens of microseconds: about what sleeping and waking again would cost. */
#define SPINS 1500

struct helper {
    struct qn_thread_pool *pool;
    pthread_t thread;
    unsigned index;
};

struct qn_thread_pool {
    qn_thread_pool_work *work;
    void *data;

    atomic_uint round; /* changes with each piece of work; helpers sleep on it */
    atomic_uint sleepers;
    atomic_uint inside; /* helpers that may be using `work`; the caller sleeps on it */
    atomic_bool open, caller_asleep, resting, stopping;

    unsigned started, limit;
    struct helper helpers[];
};

static void futex(atomic_uint *word, int operation, unsigned value)
{
    syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, NULL, NULL, 0);
}

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static unsigned await_round(struct qn_thread_pool *pool, unsigned seen)
{
    for (unsigned i = 0; i < SPINS && pool->round == seen && !pool->resting; i++)
        relax();
    while (pool->round == seen) {
        pool->sleepers++;
        futex(&pool->round, FUTEX_WAIT, seen);
        pool->sleepers--;
    }
    return pool->round;
}

static void *help(void *argument)
{
    const struct helper *helper = argument;
    struct qn_thread_pool *pool = helper->pool;

    for (unsigned seen = await_round(pool, 0); !pool->stopping; seen = await_round(pool, seen)) {
        pool->inside++;
        if (pool->open)
            pool->work(pool->data, helper->index);
        if (--pool->inside == 0 && pool->caller_asleep)
            futex(&pool->inside, FUTEX_WAKE, 1);
    }
    return NULL;
}

/* The application's signals are not for these threads. A thread that cannot start is not missed. */
static void start_helpers(struct qn_thread_pool *pool, unsigned count)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->started < QN_MIN(count, pool->limit)) {
        struct helper *helper = &pool->helpers[pool->started];
        *helper = (struct helper){.pool = pool, .index = pool->started + 1};
        if (pthread_create(&helper->thread, NULL, help, helper) != 0) {
            pool->limit = pool->started;
            break;
        }
        pthread_setname_np(helper->thread, "quince-gpu");
        pool->started++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void await_helpers(struct qn_thread_pool *pool)
{
    for (unsigned i = 0; i < SPINS && pool->inside; i++)
        relax();
    pool->caller_asleep = true;
    for (unsigned inside; (inside = pool->inside) != 0;)
        futex(&pool->inside, FUTEX_WAIT, inside);
    pool->caller_asleep = false;
}

struct qn_thread_pool *qn_thread_pool_create(unsigned threads)
{
    struct qn_thread_pool *pool =
        calloc(1, sizeof(*pool) + (threads - 1) * sizeof(pool->helpers[0]));
    if (pool)
        pool->limit = threads - 1;
    return pool;
}

void qn_thread_pool_destroy(struct qn_thread_pool *pool)
{
    if (!pool)
        return;
    pool->stopping = true;
    pool->round++;
    futex(&pool->round, FUTEX_WAKE, pool->started);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->helpers[i].thread, NULL);
    free(pool);
}

void qn_thread_pool_run(struct qn_thread_pool *pool, unsigned helpers, qn_thread_pool_work *work,
                        void *data)
{
    helpers = QN_MIN(helpers, pool->limit);
    if (helpers == 0) {
        work(data, 0);
        return;
    }
    if (pool->started < helpers)
        start_helpers(pool, helpers);

    pool->work = work;
    pool->data = data;
    pool->resting = false;
    pool->open = true;
    pool->round++;
    if (pool->sleepers)
        futex(&pool->round, FUTEX_WAKE, helpers);

    work(data, 0);
    pool->open = false;
    await_helpers(pool);
}

void qn_thread_pool_rest(struct qn_thread_pool *pool)
{
    pool->resting = true;
}
