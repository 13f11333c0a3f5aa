// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The simulator, as quince-qemu offers it through an ivshmem device. */
#include <drm/drm_managed.h>
#include <linux/pci.h>
#include <linux/platform_device.h>

#include "kernel/qemu/link.h"
#include "quince.h"

#define IVSHMEM_DEVICE_ID 0x1110
#define IVSHMEM_REGISTER_BAR 0
#define IVSHMEM_MEMORY_BAR 2
#define IVSHMEM_DOORBELL 12
#define IVSHMEM_PEER_SHIFT 16

#define QN_ANSWER_TIMEOUT (120 * HZ)

struct qn_qemu {
	struct qn_host *host;
	void __iomem *registers;
	u8 *memory;
	struct qn_link *link;
	wait_queue_head_t answered;
	struct work_struct receive_work;

	struct mutex lock; /* of the rest */
	bool gone;	   /* the server is silent, or the device has been removed */
	u32 posted;
	struct drm_mm window;
	u64 next_address;
};

static void qn_qemu_post(struct qn_qemu *qemu, const struct qn_link_request *request)
{
	lockdep_assert_held(&qemu->lock);
	if (qemu->gone)
		return;
	qemu->link->requests[qemu->posted % QN_LINK_SLOTS] = *request;
	QN_STORE_RELEASE(&qemu->link->requests_posted, ++qemu->posted);
	/* A run of mappings ends with one that wants an answer. */
	if (request->wants_answer || request->operation != QN_LINK_MAP)
		writel(QN_LINK_SERVER_ID << IVSHMEM_PEER_SHIFT, qemu->registers + IVSHMEM_DOORBELL);
}

static u32 qn_qemu_backlog(struct qn_qemu *qemu)
{
	return qemu->posted - QN_LOAD_ACQUIRE(&qemu->link->requests_done);
}

/* Waits if the request wants an answer, or if it fills the ring. */
static int qn_qemu_request(struct qn_qemu *qemu, struct qn_link_request request)
{
	request.wants_answer |= qn_qemu_backlog(qemu) >= QN_LINK_SLOTS - 1;
	qn_qemu_post(qemu, &request);
	if (!qemu->gone && request.wants_answer &&
	    !wait_event_timeout(qemu->answered, !qn_qemu_backlog(qemu), QN_ANSWER_TIMEOUT)) {
		drm_err(&qemu->host->drm, "the simulator does not answer\n");
		qemu->gone = true;
		queue_work(qemu->host->fence_queue, &qemu->receive_work);
	}
	if (qemu->gone)
		return -ENODEV;
	return request.wants_answer && qemu->link->failed ? -EIO : 0;
}

static void qn_qemu_tell(struct qn_host *host, struct qn_link_request request)
{
	struct qn_qemu *qemu = host->bus_data;

	guard(mutex)(&qemu->lock);
	qn_qemu_request(qemu, request);
}

/* As from a device that is not there, a failure reads as all ones. */
static u64 qn_qemu_ask(struct qn_host *host, struct qn_link_request request)
{
	struct qn_qemu *qemu = host->bus_data;

	request.wants_answer = true;
	guard(mutex)(&qemu->lock);
	return qn_qemu_request(qemu, request) ? U64_MAX : qemu->link->answer;
}

static u64 qn_qemu_read(struct qn_host *host, u64 address, unsigned int size_B)
{
	return qn_qemu_ask(host,
			   (struct qn_link_request){ QN_LINK_READ, .address = address, size_B });
}

static void qn_qemu_write(struct qn_host *host, u64 address, unsigned int size_B, u64 value)
{
	/* The firmware must see it before the stores to memory that follow. */
	qn_qemu_ask(host,
		    (struct qn_link_request){ QN_LINK_WRITE, .address = address, size_B, value });
}

static void qn_qemu_send(struct qn_host *host, u8 endpoint, u64 message)
{
	qn_qemu_tell(host, (struct qn_link_request){ QN_LINK_SEND, .address = endpoint,
						     .value = message });
}

static void qn_qemu_clean(struct qn_host *host, const void *cpu, u64 physical, u64 size_B)
{
	qn_qemu_ask(host, (struct qn_link_request){ QN_LINK_CLEAN, .address = physical, size_B });
}

static void qn_qemu_invalidate(struct qn_host *host, int context)
{
	qn_qemu_ask(host, (struct qn_link_request){ QN_LINK_INVALIDATE, .value = context });
}

static u64 qn_qemu_now_ns(struct qn_host *host)
{
	return READ_ONCE(((struct qn_qemu *)host->bus_data)->link->idle_ns);
}

static u64 qn_qemu_timestamp_ns(struct qn_host *host)
{
	return qn_qemu_ask(host, (struct qn_link_request){ QN_LINK_TIME });
}

/* Addresses are reused as late as possible: a running job may still hold an old translation. */
static int qn_qemu_place(struct qn_qemu *qemu, struct drm_mm_node *node, u64 size_B)
{
	if (drm_mm_insert_node_in_range(&qemu->window, node, size_B, QN_HW_PAGE_SIZE_B, 0,
					qemu->next_address, U64_MAX, DRM_MM_INSERT_LOW) &&
	    drm_mm_insert_node_generic(&qemu->window, node, size_B, QN_HW_PAGE_SIZE_B, 0,
				       DRM_MM_INSERT_LOW))
		return -ENOMEM;
	qemu->next_address = node->start + node->size;
	return 0;
}

static void qn_qemu_clear(struct qn_qemu *qemu, struct drm_mm_node *node)
{
	qn_qemu_request(qemu,
			(struct qn_link_request){ QN_LINK_UNMAP, true, node->start, node->size });
	drm_mm_remove_node(node);
}

static int qn_qemu_map(struct qn_host *host, struct qn_memory *memory, u64 size_B)
{
	struct qn_qemu *qemu = host->bus_data;
	struct scatterlist *segment;
	u64 done_B = 0;
	unsigned int i;
	int error;

	guard(mutex)(&qemu->lock);
	error = qn_qemu_place(qemu, &memory->window, size_B);
	if (error)
		return error;

	for_each_sgtable_dma_sg(memory->sgt, segment, i) {
		u64 run_B = min_t(u64, sg_dma_len(segment), size_B - done_B);

		error = qn_qemu_request(
			qemu, (struct qn_link_request){ QN_LINK_MAP, done_B + run_B == size_B,
							memory->window.start + done_B, run_B,
							sg_dma_address(segment) });
		done_B += run_B;
		if (error || done_B == size_B)
			break;
	}
	if (!error && done_B == size_B)
		return 0;
	qn_qemu_clear(qemu, &memory->window);
	return -ENOMEM;
}

static void qn_qemu_unmap(struct qn_host *host, struct qn_memory *memory)
{
	struct qn_qemu *qemu = host->bus_data;

	guard(mutex)(&qemu->lock);
	qn_qemu_clear(qemu, &memory->window);
}

static const struct qn_bus qn_qemu_bus = {
	.read = qn_qemu_read,
	.write = qn_qemu_write,
	.send = qn_qemu_send,
	.clean = qn_qemu_clean,
	.invalidate = qn_qemu_invalidate,
	.now_ns = qn_qemu_now_ns,
	.timestamp_ns = qn_qemu_timestamp_ns,
	.map = qn_qemu_map,
	.unmap = qn_qemu_unmap,
};

static bool qn_qemu_has_message(struct qn_link *link)
{
	return READ_ONCE(link->messages_done) != QN_LOAD_ACQUIRE(&link->messages_posted);
}

static void qn_qemu_receive(struct work_struct *work)
{
	struct qn_qemu *qemu = container_of(work, struct qn_qemu, receive_work);
	struct qn_link *link = qemu->link;

	if (READ_ONCE(qemu->gone))
		qn_device_kill(qemu->host, "the simulator has gone");
	while (qn_qemu_has_message(link)) {
		struct qn_link_message message =
			link->messages[link->messages_done % QN_LINK_SLOTS];

		QN_STORE_RELEASE(&link->messages_done, link->messages_done + 1);
		qn_device_receive(qemu->host, message.endpoint, message.message);
	}
}

static irqreturn_t qn_qemu_interrupt(int irq, void *data)
{
	struct qn_qemu *qemu = data;

	wake_up(&qemu->answered);
	if (qn_qemu_has_message(qemu->link))
		queue_work(qemu->host->fence_queue, &qemu->receive_work);
	return IRQ_HANDLED;
}

static int qn_qemu_region(struct qn_qemu *qemu, struct qn_link_region from,
			  struct qn_core_region *to)
{
	u64 offset_B = from.physical - QN_LINK_PHYSICAL_BASE;

	if (offset_B > QN_LINK_OFFSET_B || from.size_B > QN_LINK_OFFSET_B - offset_B)
		return -EINVAL;
	*to = (struct qn_core_region){ from.physical, from.size_B, qemu->memory + offset_B };
	return 0;
}

static int qn_qemu_power_on(struct qn_qemu *qemu, struct qn_core_platform *platform)
{
	const struct qn_link_description *from = &qemu->link->description;

	qemu->posted = qemu->link->requests_posted;
	if (qn_qemu_ask(qemu->host, (struct qn_link_request){ QN_LINK_POWER_ON }))
		return -EIO;

	BUILD_BUG_ON(sizeof(platform->states) != sizeof(from->states));
	memcpy(platform->states, from->states, sizeof(platform->states));
	platform->top_state = from->top_state;
	return qn_qemu_region(qemu, from->ttbs, &platform->ttbs)		   ?:
	       qn_qemu_region(qemu, from->pagetables, &platform->pagetables) ?:
	       qn_qemu_region(qemu, from->l2, &platform->l2)			   ?:
	       qn_qemu_region(qemu, from->handoff, &platform->handoff)	   ?:
	       qn_qemu_region(qemu, from->firmware, &platform->firmware);
}

static void qn_qemu_power_off(void *data)
{
	struct qn_qemu *qemu = data;

	qn_device_stop(qemu->host);
	qn_qemu_ask(qemu->host, (struct qn_link_request){ QN_LINK_POWER_OFF });
	qn_qemu_ask(qemu->host, (struct qn_link_request){ QN_LINK_UNMAP, true,
							  QN_LINK_PHYSICAL_BASE + QN_LINK_OFFSET_B,
							  QN_LINK_PHYSICAL_B - QN_LINK_OFFSET_B });
	disable_work_sync(&qemu->receive_work);

	guard(mutex)(&qemu->lock);
	qemu->link->messages_done = qemu->link->messages_posted;
	qemu->gone = true;
}

/* The core uses the reserved regions until its last client has gone. */
static void qn_qemu_release(struct drm_device *drm, void *data)
{
	struct qn_qemu *qemu = data;

	drm_mm_takedown(&qemu->window);
	memunmap(qemu->memory);
}

static int qn_qemu_connect(struct qn_qemu *qemu, struct pci_dev *pci)
{
	int error;

	mutex_init(&qemu->lock);
	init_waitqueue_head(&qemu->answered);
	INIT_WORK(&qemu->receive_work, qn_qemu_receive);
	drm_mm_init(&qemu->window, QN_LINK_PHYSICAL_BASE + QN_LINK_OFFSET_B,
		    QN_LINK_PHYSICAL_B - QN_LINK_OFFSET_B);

	qemu->registers = pcim_iomap(pci, IVSHMEM_REGISTER_BAR, 0);
	qemu->memory = memremap(pci_resource_start(pci, IVSHMEM_MEMORY_BAR), QN_LINK_MEMORY_B,
				MEMREMAP_WB);
	error = drmm_add_action_or_reset(&qemu->host->drm, qn_qemu_release, qemu);
	if (error || !qemu->registers || !qemu->memory)
		return -ENOMEM;
	qemu->link = (struct qn_link *)(qemu->memory + QN_LINK_OFFSET_B);
	if (memcmp(qemu->link->magic, QN_LINK_MAGIC, sizeof(QN_LINK_MAGIC)))
		return -ENODEV;

	pci_set_master(pci);
	error = pci_alloc_irq_vectors(pci, 1, 1, PCI_IRQ_MSIX);
	if (error < 0)
		return error;
	return devm_request_irq(&pci->dev, pci_irq_vector(pci, 0), qn_qemu_interrupt, 0, "quince",
				qemu);
}

static void qn_qemu_remove_gpu(void *gpu)
{
	platform_device_unregister(gpu);
}

/* Mesa would take a device with ivshmem's vendor for virtio's GPU, so ours is a child of it. */
static struct device *qn_qemu_add_gpu(struct pci_dev *pci)
{
	const struct platform_device_info info = {
		.parent = &pci->dev,
		.name = "quince-gpu",
		.id = PLATFORM_DEVID_AUTO,
		.dma_mask = DMA_BIT_MASK(64),
	};
	struct platform_device *gpu = platform_device_register_full(&info);

	if (IS_ERR(gpu))
		return ERR_CAST(gpu);
	if (devm_add_action_or_reset(&pci->dev, qn_qemu_remove_gpu, gpu))
		return ERR_PTR(-ENOMEM);
	return &gpu->dev;
}

static int qn_qemu_probe(struct pci_dev *pci, const struct pci_device_id *id)
{
	struct qn_core_platform platform = {};
	struct qn_qemu *qemu;
	struct qn_host *host;
	struct device *gpu;
	int error;

	if (pci_resource_len(pci, IVSHMEM_MEMORY_BAR) != QN_LINK_MEMORY_B)
		return -ENODEV;
	error = pcim_enable_device(pci);
	if (error)
		return error;
	gpu = qn_qemu_add_gpu(pci);
	host = IS_ERR(gpu) ? ERR_CAST(gpu) : qn_device_create(gpu, &qn_qemu_bus, sizeof(*qemu));
	if (IS_ERR(host))
		return PTR_ERR(host);
	qemu = host->bus_data;
	qemu->host = host;

	error = qn_qemu_connect(qemu, pci);
	if (!error)
		error = qn_qemu_power_on(qemu, &platform);
	if (!error)
		error = devm_add_action_or_reset(&pci->dev, qn_qemu_power_off, qemu);
	return error ? error : qn_device_start(host, &platform);
}

static const struct pci_device_id qn_qemu_ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, IVSHMEM_DEVICE_ID) },
	{},
};

struct pci_driver qn_qemu_driver = {
	.name = "quince",
	.id_table = qn_qemu_ids,
	.probe = qn_qemu_probe,
};
