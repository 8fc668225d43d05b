// The entry point's parameters, the two images and the descriptor. The emitters
// take verified portable IR, and decide nothing.

#ifndef FERRY_EMIT_EMIT_H
#define FERRY_EMIT_EMIT_H

#include "support/Kernel.h"

namespace ferry {

/// Leaves parameters, build constants, ids and local variables only in the
/// entry point, which passes them to the other functions.
void passDownValues(Kernel &K);

/// Gives the entry point an argument for each parameter that it uses.
void bindParameters(Kernel &K);

/// Tells the runtime what the form needs of a device, and how heavy it is.
void noteRequirements(Kernel &K);

/// Lets a variant fix the group's shape and the size of its local memory, and
/// lets a contest choose how the driver builds it.
void addLayoutKnobs(Kernel &K);

/// Whether K has an atomic, a barrier or a volatile access of shared memory.
bool synchronises(const Kernel &K);

/// Fills K.Notes with each access's line, and whether atomics may order it.
void noteSources(Kernel &K, llvm::Function &F);

/// Passes the scalar arguments in vectors; see `scalars_in_argument`.
void packArguments(Kernel &K);

/// Fills K.Form.opencl_c with a whole OpenCL C 1.2 program.
void emitOpenCLC(Kernel &K);

/// Lets a variant for a CPU work out its addresses in 64 bits.
void widenIndices(Kernel &K);

/// Starts to encode the SPIR-V. Consumes K's IR.
void emitSPIRV(Kernel &K);
/// Waits for that, if it has started, and fills K.Form.spirv with a validated
/// module.
void finishSPIRV(Kernel &K);

/// Adds the kernel's descriptor to the host's module. Returns the address of
/// its `kernel_image`.
llvm::Constant *embedKernel(KernelSource &Source, std::vector<rt::form> Forms);

} // namespace ferry

#endif
