/* The UAPI knows no frames, so a driver tells `quince capture` of them. */
#pragma once

struct qn_device;

/* Does nothing unless the program is being captured. */
void qn_device_end_frame(struct qn_device *device);

/* The sign is a question for this capability, which the recorder answers itself. */
#define QN_CAP_FRAME_END UINT64_MAX
/* This is set while a program is being captured: see trace/part.h. */
#define QN_CAPTURE_FOLDER_VARIABLE "QUINCE_CAPTURE_FOLDER"
