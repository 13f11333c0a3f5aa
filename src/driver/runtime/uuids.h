/* The identifiers by which programs learn that two APIs can share memory and semaphores. */
#pragma once

#include "driver/device/device.h"

#define QN_UUID_B 16

/* The same for equal texts, and if `of_this_build`, only in one build of the driver. */
void qn_make_uuid(uint8_t uuid[QN_UUID_B], const char *text, bool of_this_build);

#define QN_DRIVER_DESCRIPTION "Quince " QN_VERSION " on Mesa " PACKAGE_VERSION

void qn_driver_uuid(uint8_t uuid[QN_UUID_B]);

static inline void qn_device_uuid(const struct qn_device_info *device, uint8_t uuid[QN_UUID_B])
{
    qn_make_uuid(uuid, device->name, false);
}
