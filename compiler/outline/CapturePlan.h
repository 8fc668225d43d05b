#ifndef FERRY_OUTLINE_CAPTUREPLAN_H
#define FERRY_OUTLINE_CAPTUREPLAN_H

#include "support/Kernel.h"

namespace ferry {

/// Finds all host memory that the kernel reaches, and fills K.Form.captures.
///
/// Starting from the closure and from global variables, a pointer loaded at a
/// constant offset becomes a capture of its own, and any other value loaded at
/// a constant offset becomes a parameter unless the kernel may write it. What
/// is still accessed after that must be present on the device.
void planCaptures(Kernel &K);

/// The index in Source.Layouts that tells the runtime where Type has pointers,
/// or `none` if it has none.
int32_t layoutIndex(KernelSource &Source, TypeId Type);

} // namespace ferry

#endif
