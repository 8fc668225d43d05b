// ferry::error, which is all that the runtime throws.
#pragma once

#include <ferry/runtime/support/error.hpp>
