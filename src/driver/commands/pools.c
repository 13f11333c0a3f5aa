/* The three pools that commands are written into. */
#include "driver/commands/pools.h"

void qn_command_pools_init(struct qn_command_pools *pools, struct qn_device *device)
{
    qn_pool_init(&pools->general, device, QN_WINDOW_GENERAL, QN_BO_READ_ONLY);
    qn_pool_init(&pools->usc, device, QN_WINDOW_USC, QN_BO_READ_ONLY);
    qn_pool_init(&pools->context, device, QN_WINDOW_CONTEXT, QN_BO_READ_ONLY);
}

void qn_command_pools_release(struct qn_command_pools *pools)
{
    qn_pool_release(&pools->general);
    qn_pool_release(&pools->usc);
    qn_pool_release(&pools->context);
}
