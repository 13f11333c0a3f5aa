// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The module, the life of a device and of its clients, and the table of requests. */
#include <drm/drm_drv.h>
#include <drm/drm_managed.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/platform_device.h>

#include "quince.h"

struct workqueue_struct *qn_cleanup_queue;

static int qn_ioctl_get_params(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct qn_host *host = to_qn_host(drm);
	struct drm_asahi_get_params *request = data;
	struct drm_asahi_params_global params;

	if (request->param_group || request->pad)
		return qn_refuse(drm, EINVAL, "there is no such group of parameters");

	mutex_lock(&host->lock);
	qn_core_get_params(host->core, &params);
	mutex_unlock(&host->lock);
	if (copy_to_user(u64_to_user_ptr(request->pointer), &params,
			 min_t(u64, request->size, sizeof(params))))
		return -EFAULT;
	return 0;
}

static int qn_ioctl_get_time(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct qn_host *host = to_qn_host(drm);
	struct drm_asahi_get_time *request = data;

	if (request->flags)
		return qn_refuse(drm, EINVAL, "unknown flags for the time");
	request->gpu_timestamp = host->bus->timestamp_ns(host);
	return 0;
}

#define QN_IOCTL(request, name)                                                                    \
	DRM_IOCTL_DEF_DRV(ASAHI_##request, qn_ioctl_##name, DRM_RENDER_ALLOW)

static const struct drm_ioctl_desc qn_ioctls[] = {
	QN_IOCTL(GET_PARAMS, get_params),
	QN_IOCTL(GET_TIME, get_time),
	QN_IOCTL(VM_CREATE, vm_create),
	QN_IOCTL(VM_DESTROY, vm_destroy),
	QN_IOCTL(VM_BIND, vm_bind),
	QN_IOCTL(GEM_CREATE, gem_create),
	QN_IOCTL(GEM_MMAP_OFFSET, gem_mmap_offset),
	QN_IOCTL(GEM_BIND_OBJECT, gem_bind_object),
	QN_IOCTL(QUEUE_CREATE, queue_create),
	QN_IOCTL(QUEUE_DESTROY, queue_destroy),
	QN_IOCTL(SUBMIT, submit),
};

static int qn_drm_client_open(struct drm_device *drm, struct drm_file *file)
{
	struct qn_drm_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return -ENOMEM;
	xa_init_flags(&client->vms, XA_FLAGS_ALLOC1);
	xa_init_flags(&client->queues, XA_FLAGS_ALLOC1);
	xa_init_flags(&client->timestamps, XA_FLAGS_ALLOC1);
	file->driver_priv = client;
	return 0;
}

static void qn_drm_client_close(struct drm_device *drm, struct drm_file *file)
{
	struct qn_drm_client *client = to_qn_client(file);
	struct qn_drm_queue *queue;
	struct qn_vm *vm;
	unsigned long id;

	xa_for_each(&client->queues, id, queue)
		qn_drm_queue_close(queue);
	xa_for_each(&client->vms, id, vm)
		qn_vm_put(vm);
	qn_timestamps_close_all(to_qn_host(drm), client);

	xa_destroy(&client->queues);
	xa_destroy(&client->vms);
	xa_destroy(&client->timestamps);
	kfree(client);
}

DEFINE_DRM_GEM_FOPS(qn_file_operations);

/* Linux 7 no longer asks a driver for a date. */
#if QN_IS_LINUX_7
#define QN_DRM_DATE
#else
#define QN_DRM_DATE .date = "0",
#endif

/* User space knows the interface by the name, and a simulator by the description. */
#define QN_DRM_DRIVER(description)                                                                 \
	{ .driver_features =                                                                       \
		  DRIVER_RENDER | DRIVER_GEM | DRIVER_SYNCOBJ | DRIVER_SYNCOBJ_TIMELINE,           \
	  .open = qn_drm_client_open,                                                              \
	  .postclose = qn_drm_client_close,                                                        \
	  .ioctls = qn_ioctls,                                                                     \
	  .num_ioctls = ARRAY_SIZE(qn_ioctls),                                                     \
	  .fops = &qn_file_operations,                                                             \
	  .gem_create_object = qn_drm_bo_create_object,                                            \
	  .gem_prime_import_sg_table = drm_gem_shmem_prime_import_sg_table,                        \
	  .name = "asahi",                                                                         \
	  .desc = (description),                                                                   \
	  QN_DRM_DATE }

static const struct drm_driver qn_silicon_driver = QN_DRM_DRIVER("Quince");
static const struct drm_driver qn_simulator_driver = QN_DRM_DRIVER("Quince on its simulator");

static void qn_destroy_workqueue(struct drm_device *drm, void *workqueue)
{
	destroy_workqueue(workqueue);
}

struct qn_host *qn_device_create(struct device *parent, const struct qn_bus *bus, size_t bus_data_B)
{
	const struct drm_driver *driver =
		bus->is_silicon ? &qn_silicon_driver : &qn_simulator_driver;
	struct qn_host *host = devm_drm_dev_alloc(parent, driver, struct qn_host, drm);

	if (IS_ERR(host))
		return host;
	host->bus = bus;
	host->bus_data = drmm_kzalloc(&host->drm, bus_data_B, GFP_KERNEL);
	if (host->bus_data)
		host->fence_queue = alloc_ordered_workqueue("quince", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!host->fence_queue ||
	    drmm_add_action_or_reset(&host->drm, qn_destroy_workqueue, host->fence_queue))
		return ERR_PTR(-ENOMEM);
	qn_host_init(host);
	return host;
}

static void qn_device_release(struct drm_device *drm, void *data)
{
	qn_host_finish(to_qn_host(drm));
}

/* After a failure the bus must still stop the device, and cut its power. */
int qn_device_start(struct qn_host *host, const struct qn_core_platform *platform)
{
	int error = drmm_add_action_or_reset(&host->drm, qn_device_release, NULL);

	if (!error)
		error = qn_scheduler_init(host);
	if (error)
		return error;

	mutex_lock(&host->lock);
	host->core = qn_core_create(host, platform);
	error = host->core ? qn_core_boot(host->core) : -ENOMEM;
	mutex_unlock(&host->lock);
	return error ? error : drm_dev_register(&host->drm, 0);
}

void qn_device_stop(struct qn_host *host)
{
	if (host->drm.registered)
		drm_dev_unplug(&host->drm);
	/* This is no incident, so nothing is dumped. */
	disable_work_sync(&host->dump_work);
	qn_device_kill(host, "the device has been removed");
}

void qn_device_receive(struct qn_host *host, u8 endpoint, u64 message)
{
	guard(mutex)(&host->lock);
	if (host->core)
		qn_core_receive(host->core, endpoint, message);
}

void qn_device_kill(struct qn_host *host, const char *why)
{
	guard(mutex)(&host->lock);
	if (host->core)
		qn_core_kill(host->core, why);
}

static int __init qn_register_buses(void)
{
	int error = 0;

	if (IS_ENABLED(CONFIG_PCI_MSI))
		error = pci_register_driver(&qn_qemu_driver);
	if (error || !__is_defined(QN_APPLE_BUS))
		return error;

	error = platform_driver_register(&qn_apple_driver);
	if (error && IS_ENABLED(CONFIG_PCI_MSI))
		pci_unregister_driver(&qn_qemu_driver);
	return error;
}

static int __init qn_init(void)
{
	int error;

	qn_cleanup_queue = alloc_workqueue("quince-cleanup", WQ_UNBOUND, 0);
	if (!qn_cleanup_queue)
		return -ENOMEM;
	error = qn_register_buses();
	if (error)
		destroy_workqueue(qn_cleanup_queue);
	return error;
}
module_init(qn_init);

static void __exit qn_exit(void)
{
	if (__is_defined(QN_APPLE_BUS))
		platform_driver_unregister(&qn_apple_driver);
	if (IS_ENABLED(CONFIG_PCI_MSI))
		pci_unregister_driver(&qn_qemu_driver);
	destroy_workqueue(qn_cleanup_queue);
}
module_exit(qn_exit);

MODULE_DESCRIPTION("The GPU of Apple's M4, or Quince's simulator of it");
MODULE_LICENSE("Dual MIT/GPL");
