#ifndef FERRY_DRIVER_LISTGLOBALS_H
#define FERRY_DRIVER_LISTGLOBALS_H

#include "llvm/IR/Module.h"

namespace ferry {

/// Makes M tell the package ferry-managed where its global variables lie, so
/// that a kernel can follow a pointer into one.
///
/// When M is loaded it calls `ferry_add_globals(table, count)`, and when it is
/// unloaded, `ferry_remove_globals(table)`. Each entry of the table is an
/// address, a size and a GlobalKind, of 64 bits each. A variable that several
/// files define is in the table of each, and string literals may overlap.
///
/// If Pads, large variables get whole chunks of their own, and a spare byte
/// follows each array or class.
void listGlobals(llvm::Module &M, bool Pads);

enum class GlobalKind : uint8_t { Variable, Constant, VariableInOwnChunks };

} // namespace ferry

#endif
