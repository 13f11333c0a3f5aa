// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the core asks of Linux, apart from pages and jobs: the device, time and the log. */
#include <linux/delay.h>
#include <linux/devcoredump.h>
#include <linux/string_choices.h>
#include <linux/vmalloc.h>

#include "quince.h"

#define QN_PAUSE_US 500

u64 qn_host_read(struct qn_host *host, u64 address, unsigned int size_B)
{
	return host->bus->read(host, address, size_B);
}

void qn_host_write(struct qn_host *host, u64 address, unsigned int size_B, u64 value)
{
	host->bus->write(host, address, size_B, value);
}

void qn_host_send(struct qn_host *host, u8 endpoint, u64 message)
{
	host->bus->send(host, endpoint, message);
}

void qn_host_clean(struct qn_host *host, const void *cpu, u64 physical, u64 size_B)
{
	host->bus->clean(host, cpu, physical, size_B);
}

void qn_host_invalidate(struct qn_host *host, int context)
{
	host->bus->invalidate(host, context);
}

int qn_host_boot_rtkit(struct qn_host *host)
{
	int error;

	if (!host->bus->boot_rtkit)
		return -EOPNOTSUPP;
	mutex_unlock(&host->lock);
	error = host->bus->boot_rtkit(host);
	mutex_lock(&host->lock);
	return error;
}

u64 qn_host_now_ns(struct qn_host *host)
{
	return host->bus->now_ns(host);
}

static void qn_sleep_unlocked(struct qn_host *host, unsigned long time_us)
{
	mutex_unlock(&host->lock);
	fsleep(time_us);
	mutex_lock(&host->lock);
}

void qn_host_pause(struct qn_host *host)
{
	qn_sleep_unlocked(host, QN_PAUSE_US);
}

void qn_host_settle(struct qn_host *host, unsigned int time_ms)
{
	if (host->bus->is_silicon)
		qn_sleep_unlocked(host, time_ms * USEC_PER_MSEC);
}

void qn_host_poll_soon(struct qn_host *host, u64 delay_ns)
{
	unsigned long delay = usecs_to_jiffies(div_u64(delay_ns, NSEC_PER_USEC));

	lockdep_assert_held(&host->lock);
	if (delayed_work_pending(&host->poll_work) &&
	    time_before_eq(host->poll_deadline, jiffies + delay))
		return;
	host->poll_deadline = jiffies + delay;
	mod_delayed_work(host->fence_queue, &host->poll_work, delay);
}

static void qn_poll(struct work_struct *work)
{
	struct qn_host *host = container_of(work, struct qn_host, poll_work.work);

	guard(mutex)(&host->lock);
	qn_core_poll(host->core);
}

void qn_host_refusal(struct qn_host *host, const char *why)
{
	if (host->drm.registered)
		drm_dbg(&host->drm, "%s\n", why);
	else
		drm_err(&host->drm, "%s\n", why);
}

void qn_host_incident(struct qn_host *host, const struct qn_core_incident *incident)
{
	lockdep_assert_held(&host->lock);
	host->incident = *incident;
	queue_work(qn_cleanup_queue, &host->dump_work);
}

static void qn_print_incident(struct drm_printer *out, const struct qn_core_incident *incident)
{
	drm_printf(out, "incident: %s\nfatal: %s\n", incident->what, str_yes_no(incident->fatal));
	if (incident->has_fault)
		drm_printf(out, "context: %u\naccess: %s\naddress: %#llx\nunit: %#x\nreason: %u\n",
			   incident->context, str_read_write(incident->is_read), incident->address,
			   incident->unit, incident->reason);
}

static void qn_dump(struct work_struct *work)
{
	struct qn_host *host = container_of(work, struct qn_host, dump_work);
	struct drm_print_iterator text = { .data = vzalloc(PAGE_SIZE), .remain = PAGE_SIZE };
	struct drm_printer out = drm_coredump_printer(&text);
	struct qn_core_incident incident;

	mutex_lock(&host->lock);
	incident = host->incident;
	mutex_unlock(&host->lock);

	dev_err_ratelimited(host->drm.dev, "%s%s\n", incident.what,
			    incident.fatal ? "; the GPU can do no more" : "");
	if (text.data) {
		qn_print_incident(&out, &incident);
		dev_coredumpv(host->drm.dev, text.data, PAGE_SIZE - text.remain, GFP_KERNEL);
	}
}

void qn_drop_holds(struct llist_head *holds)
{
	struct qn_hold *hold, *next;

	llist_for_each_entry_safe(hold, next, llist_del_all(holds), link) {
		drm_gem_object_put(hold->object);
		kfree(hold);
	}
}

static void qn_release(struct work_struct *work)
{
	qn_drop_holds(&container_of(work, struct qn_host, release_work)->released);
}

void qn_host_init(struct qn_host *host)
{
	bool cookie = dma_fence_begin_signalling();

	mutex_init(&host->lock);
	might_lock(&host->lock);
	dma_fence_end_signalling(cookie);

	INIT_DELAYED_WORK(&host->poll_work, qn_poll);
	INIT_WORK(&host->release_work, qn_release);
	INIT_WORK(&host->dump_work, qn_dump);
}

/* The GPU is without power, and has no users. */
void qn_host_finish(struct qn_host *host)
{
	disable_delayed_work_sync(&host->poll_work);
	disable_work_sync(&host->dump_work);
	disable_work_sync(&host->release_work);

	mutex_lock(&host->lock);
	if (host->core)
		qn_core_destroy(host->core);
	mutex_unlock(&host->lock);

	qn_drop_holds(&host->released);
	qn_drop_holds(&host->abandoned);
}
