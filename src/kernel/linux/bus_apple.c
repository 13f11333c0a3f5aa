// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The M4's own GPU, from the device tree. This has been compiled, and never run. */
#include <asm/arch_timer.h>
#include <asm/tlbflush.h>
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/of_address.h>
#include <linux/platform_device.h>
#include <linux/soc/apple/rtkit.h>

#include "quince.h"

#define QN_FIRMWARE_BUILD "mBoot-18000.161.10"
#define QN_TLBI_ASID_SHIFT 48

static bool try_silicon;
module_param(try_silicon, bool, 0444);
MODULE_PARM_DESC(try_silicon, "Bind to a real M4. This is untried, and nothing watches the heat.");

static unsigned int max_in_flight = 1;
module_param(max_in_flight, uint, 0444);
MODULE_PARM_DESC(max_in_flight, "Commands with a real M4's firmware at once; 0 for no limit (1)");

/*
 * Only the Mac mini's GPU is known to have power without more ado. On the MacBook Air a driver
 * first opens a gate and asks the power coprocessor, and reading a register without power can hang
 * it.
 */
#define QN_KNOWN_BOARD "apple,j773g"

static const char *const qn_register_names[] = { "asc", "sgx" };

struct qn_apple {
	struct {
		struct resource *range;
		void __iomem *base;
	} registers[ARRAY_SIZE(qn_register_names)];
	struct qn_core_platform platform;
	struct apple_rtkit *rtkit;
	bool has_run;
};

static void __iomem *qn_apple_register(struct qn_host *host, u64 address)
{
	struct qn_apple *apple = host->bus_data;

	for (size_t i = 0; i < ARRAY_SIZE(apple->registers); i++) {
		const struct resource *range = apple->registers[i].range;

		if (address >= range->start && address <= range->end)
			return apple->registers[i].base + (address - range->start);
	}
	drm_err(&host->drm, "the device tree has no register at %#llx\n", address);
	return NULL;
}

static u64 qn_apple_read(struct qn_host *host, u64 address, unsigned int size_B)
{
	void __iomem *cell = qn_apple_register(host, address);

	if (!cell)
		return U64_MAX;
	return size_B == sizeof(u64) ? readq(cell) : readl(cell);
}

static void qn_apple_write(struct qn_host *host, u64 address, unsigned int size_B, u64 value)
{
	void __iomem *cell = qn_apple_register(host, address);

	if (cell && size_B == sizeof(u64))
		writeq(value, cell);
	else if (cell)
		writel(value, cell);
}

static void qn_apple_send(struct qn_host *host, u8 endpoint, u64 message)
{
	struct qn_apple *apple = host->bus_data;

	if (apple_rtkit_send_message(apple->rtkit, endpoint, message, NULL, false))
		drm_err(&host->drm, "a message to the firmware was lost\n");
}

/* Linux takes the GPU for coherent, so its DMA functions would clean nothing. */
static void qn_apple_clean(struct qn_host *host, const void *cpu, u64 physical, u64 size_B)
{
	const uintptr_t end = (uintptr_t)cpu + size_B;

	for (uintptr_t line = ALIGN_DOWN((uintptr_t)cpu, L1_CACHE_BYTES); line < end;
	     line += L1_CACHE_BYTES)
		asm volatile("dc cvac, %0" : : "r"(line) : "memory");
	dsb(sy);
}

/* The CPU's outer-shareable invalidations reach the GPU and its coprocessor. */
static void qn_apple_invalidate(struct qn_host *host, int context)
{
	dsb(sy);
	if (context == QN_HOST_ALL_CONTEXTS)
		__tlbi(vmalle1os);
	else
		__tlbi(aside1os, (u64)context << QN_TLBI_ASID_SHIFT);
	dsb(sy);
	isb();
}

static u64 qn_apple_now_ns(struct qn_host *host)
{
	return ktime_get_ns();
}

static u64 qn_apple_timestamp_ns(struct qn_host *host)
{
	return mul_u64_u32_div(__arch_counter_get_cntpct(), NSEC_PER_SEC, arch_timer_get_cntfrq());
}

#if QN_IS_LINUX_7
static void qn_apple_crashed(void *host, const void *log, size_t log_B)
#else
static void qn_apple_crashed(void *host)
#endif
{
	qn_device_kill(host, "the firmware has crashed");
}

static void qn_apple_receive(void *host, u8 endpoint, u64 message)
{
	qn_device_receive(host, endpoint, message);
}

/* The only buffer is the crash log, which the firmware has in its own data. */
static int qn_apple_find_buffer(void *host, struct apple_rtkit_shmem *buffer)
{
	struct qn_apple *apple = ((struct qn_host *)host)->bus_data;
	const struct qn_core_region *data = &apple->platform.firmware;
	u64 offset_B = buffer->iova - data->physical;

	if (offset_B > data->size_B || buffer->size > data->size_B - offset_B)
		return -EINVAL;
	buffer->buffer = (u8 *)data->cpu + offset_B;
	buffer->is_mapped = true;
	return 0;
}

static void qn_apple_forget_buffer(void *host, struct apple_rtkit_shmem *buffer)
{
}

static const struct apple_rtkit_ops qn_rtkit_operations = {
	.crashed = qn_apple_crashed,
	.recv_message = qn_apple_receive,
	.shmem_setup = qn_apple_find_buffer,
	.shmem_destroy = qn_apple_forget_buffer,
};

static int qn_apple_boot_rtkit(struct qn_host *host)
{
	struct qn_apple *apple = host->bus_data;

	apple->has_run = true;
	return apple_rtkit_wake(apple->rtkit)				  ?:
	       apple_rtkit_start_ep(apple->rtkit, QN_HW_ENDPOINT_FIRMWARE) ?:
	       apple_rtkit_start_ep(apple->rtkit, QN_HW_ENDPOINT_DOORBELL);
}

static const struct qn_bus qn_apple_bus = {
	.read = qn_apple_read,
	.write = qn_apple_write,
	.send = qn_apple_send,
	.clean = qn_apple_clean,
	.invalidate = qn_apple_invalidate,
	.now_ns = qn_apple_now_ns,
	.timestamp_ns = qn_apple_timestamp_ns,
	.boot_rtkit = qn_apple_boot_rtkit,
	.is_silicon = true,
};

/* The range is not claimed, because the mailbox lies inside the coprocessor's. */
static int qn_apple_map_registers(struct platform_device *device, struct qn_apple *apple)
{
	for (size_t i = 0; i < ARRAY_SIZE(apple->registers); i++) {
		struct resource *range =
			platform_get_resource_byname(device, IORESOURCE_MEM, qn_register_names[i]);
		void __iomem *base;

		if (!range)
			return -EINVAL;
		base = ioremap_np(range->start, resource_size(range));
		if (!base)
			return -ENOMEM;
		apple->registers[i].range = range;
		apple->registers[i].base = base;
	}
	return 0;
}

static void qn_apple_unmap_registers(void *data)
{
	struct qn_apple *apple = data;

	for (size_t i = 0; i < ARRAY_SIZE(apple->registers) && apple->registers[i].base; i++)
		iounmap(apple->registers[i].base);
}

static int qn_apple_map_region(struct device *dev, const char *name, struct qn_core_region *region)
{
	int index = of_property_match_string(dev->of_node, "memory-region-names", name);
	struct device_node *node __free(device_node) =
		of_parse_phandle(dev->of_node, "memory-region", index);
	struct resource range;

	if (!node || of_address_to_resource(node, 0, &range))
		return dev_err_probe(dev, -EINVAL, "the device tree has no region '%s'\n", name);
	region->physical = range.start;
	region->size_B = resource_size(&range);
	region->cpu = devm_memremap(dev, range.start, region->size_B, MEMREMAP_WB);
	return PTR_ERR_OR_ZERO(region->cpu);
}

/* Voltages are calibrated for each chip, so there are no defaults. */
static int qn_apple_read_states(struct device *dev, struct qn_core_platform *platform)
{
	const struct device_node *node = dev->of_node;
	int count = of_property_count_u32_elems(node, "apple,m4-freq-a");
	bool valid = count > 1 && count <= QN_CORE_MAX_STATES;

	for (int i = 0; valid && i < count; i++) {
		struct qn_core_state *state = &platform->states[i];

		valid = !of_property_read_u32_index(node, "apple,m4-freq-a", i, &state->high_mhz) &&
			!of_property_read_u32_index(node, "apple,m4-freq-b", i, &state->low_mhz) &&
			!of_property_read_u32_index(node, "apple,m4-core-voltage", i,
						    &state->core_mv) &&
			!of_property_read_u32_index(node, "apple,m4-memory-voltage", i,
						    &state->sram_mv);
	}
	platform->top_state = count - 1;
	return valid ? 0 : dev_err_probe(dev, -EINVAL, "the performance states are incomplete\n");
}

static int qn_apple_describe(struct device *dev, struct qn_core_platform *platform)
{
	platform->max_in_flight = max_in_flight;
	return qn_apple_map_region(dev, "ttbs", &platform->ttbs)		    ?:
	       qn_apple_map_region(dev, "pagetables", &platform->pagetables) ?:
	       qn_apple_map_region(dev, "l2", &platform->l2)		    ?:
	       qn_apple_map_region(dev, "handoff", &platform->handoff)	    ?:
	       qn_apple_map_region(dev, "firmware", &platform->firmware)	    ?:
	       qn_apple_read_states(dev, platform);
}

static int qn_apple_start(struct platform_device *device, struct qn_host *host)
{
	struct qn_apple *apple = host->bus_data;
	struct device *dev = &device->dev;
	int error = devm_add_action_or_reset(dev, qn_apple_unmap_registers, apple) ?:
		    qn_apple_map_registers(device, apple) ?:
		    dma_set_mask_and_coherent(dev, DMA_BIT_MASK(QN_HW_ADDRESS_BITS));

	if (error)
		return error;
	apple->rtkit = devm_apple_rtkit_init(dev, host, NULL, 0, &qn_rtkit_operations);
	return PTR_ERR_OR_ZERO(apple->rtkit) ?: qn_device_start(host, &apple->platform);
}

static int qn_apple_probe(struct platform_device *device)
{
	struct qn_core_platform platform = {};
	struct device *dev = &device->dev;
	struct qn_apple *apple;
	struct qn_host *host;
	int error;

	if (!try_silicon)
		return dev_err_probe(dev, -EPERM,
				     "untried on silicon; try_silicon=1 binds anyway\n");
	if (!of_machine_is_compatible(QN_KNOWN_BOARD))
		return dev_err_probe(dev, -EOPNOTSUPP,
				     "the only known board is the Mac mini (" QN_KNOWN_BOARD ")\n");
	if (of_property_match_string(dev->of_node, "apple,firmware-build", QN_FIRMWARE_BUILD) < 0)
		return dev_err_probe(dev, -EINVAL, "the firmware is not " QN_FIRMWARE_BUILD "\n");
	/* The regions are mapped first, so that they outlive the device. */
	error = qn_apple_describe(dev, &platform);
	if (error)
		return error;
	host = qn_device_create(dev, &qn_apple_bus, sizeof(*apple));
	if (IS_ERR(host))
		return PTR_ERR(host);
	apple = host->bus_data;
	apple->platform = platform;

	error = qn_apple_start(device, host);
	if (!apple->has_run)
		return error;

	/* Nothing stops the GPU's memory traffic, so even a failed device stays until a reboot. */
	__module_get(THIS_MODULE);
	if (error)
		qn_device_kill(host, "the device could not be started");
	return 0;
}

static const struct of_device_id qn_apple_ids[] = {
	{ .compatible = "apple,agx-t8132" },
	{},
};

struct platform_driver qn_apple_driver = {
	.driver = {
		.name = "quince",
		.of_match_table = qn_apple_ids,
		.suppress_bind_attrs = true,
	},
	.probe = qn_apple_probe,
};
