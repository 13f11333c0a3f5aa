/* Makes identifiers by hashing. */
#include "driver/runtime/uuids.h"

#include "util/disk_cache.h"

void qn_make_uuid(uint8_t uuid[QN_UUID_B], const char *text, bool of_this_build)
{
    struct mesa_sha1 hash;
    uint8_t digest[SHA1_DIGEST_LENGTH];
    _mesa_sha1_init(&hash);
    _mesa_sha1_update(&hash, text, strlen(text));
    if (of_this_build)
        disk_cache_get_function_identifier(qn_make_uuid, &hash);
    _mesa_sha1_final(&hash, digest);
    memcpy(uuid, digest, QN_UUID_B);
}

void qn_driver_uuid(uint8_t uuid[QN_UUID_B])
{
    qn_make_uuid(uuid, QN_DRIVER_DESCRIPTION, false);
}
