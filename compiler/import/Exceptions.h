// Exceptions in a kernel that catches. A throw leaves the exception in one of
// the item's variables and returns. Each call that may throw is followed by a
// test, which leads to the caller's landing pad or to another return.
// stdlib/support/exceptions.cpp has the rest of the C++ ABI.

#ifndef FERRY_IMPORT_EXCEPTIONS_H
#define FERRY_IMPORT_EXCEPTIONS_H

#include "support/Kernel.h"

namespace ferry {

/// Whether an exception is in flight.
inline constexpr llvm::StringLiteral ThrowingName = "ferry.throwing";
/// Puts its operand in flight, for a `throw`.
inline constexpr llvm::StringLiteral StartUnwindingName =
    "ferry.start_unwinding";
/// Takes an index in Kernel::ThrownTypes, and a type_info. Gives the offset of
/// what a handler of that type gets, or -1 if it does not match.
inline constexpr llvm::StringLiteral CatchOffsetName = "ferry.catch_offset";
/// Takes such an index and an exception, and runs its destructor.
inline constexpr llvm::StringLiteral DestroyName = "ferry.destroy_exception";
/// Becomes what Kernel::placeFailure() gives for it.
inline constexpr llvm::StringLiteral PlacedFailureName = "ferry.placed_failure";

/// Leaves F with no `invoke`, landing pad or `resume`. If the kernel catches
/// nothing, the exceptional paths simply go.
void lowerExceptionEdges(Kernel &K, llvm::Function &F);

/// Call is a `__cxa_throw`, or one of the library's functions that only throw.
/// Message is that of the failure, should nothing catch the exception.
void lowerThrow(Kernel &K, llvm::CallInst &Call, llvm::StringRef Message);

} // namespace ferry

#endif
