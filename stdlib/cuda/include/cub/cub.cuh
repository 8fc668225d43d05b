// The everyday parts of CUB.
#pragma once

#include <ferry_cuda/cub/device_orders.h>
#include <ferry_cuda/cub/exchanges.h>
#include <ferry_cuda/cub/utilities.h>

#undef FERRY_CUB_CALL
#undef FERRY_CUB_RUN
