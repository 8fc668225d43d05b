// The everyday parts of CUB.
#pragma once

#include <ferry_cuda/cub/blocks.h>
#include <ferry_cuda/cub/devices.h>
