// Which forms a kernel is compiled in.

#ifndef FERRY_DRIVER_FORMS_H
#define FERRY_DRIVER_FORMS_H

#include "support/Kernel.h"

namespace ferry {

/// Compiles every form of a kernel, in the order in which a launch tries them.
/// Sets Source.Failed if it reports an error.
std::vector<rt::form> compileKernel(KernelSource &Source);

} // namespace ferry

#endif
