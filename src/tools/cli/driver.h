/* The installed GL and Vulkan drivers, as `quince run` and `quince info` see them. */
#pragma once

#include "driver/device/device.h"

/* Whether a program could load every library of the driver. Fills `why` if not. */
bool qn_cli_driver_loads(struct qn_reason *why);

/* Sets the environment that leads a program to the driver on this device, and to no other driver.
 * `which` is the name that opened the device. */
bool qn_cli_driver_select(const struct qn_device_info *device, const char *which,
                          struct qn_reason *why);

/* The device to use when no option names one: QUINCE_DEVICE, or else "auto". */
const char *qn_cli_default_device(void);

/* Sets the environment so that programs find the simulator as a render node. */
bool qn_cli_show_render_node(struct qn_reason *why);

/* Sets the environment so that programs load one of the installed libraries before their own. */
bool qn_cli_preload(const char *library, struct qn_reason *why);
