/* The block textures. */
#pragma once

/* Makes the mip-mapped array texture, one layer for each material, and leaves it bound. */
void materials_upload(void);
