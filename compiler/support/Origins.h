// Which objects each pointer may point into.

#ifndef FERRY_SUPPORT_ORIGINS_H
#define FERRY_SUPPORT_ORIGINS_H

#include "support/Kernel.h"

#include <map>

namespace ferry {

struct Origin {
  /// A variable, a function, a capture, or a parameter. Null stands for every
  /// pointer that was loaded from memory or made from an integer.
  llvm::Value *Root = nullptr;
  /// The constant part of the offset lies between these.
  int64_t Min = 0, Max = 0;
  /// The largest factor of a variable part of the offset; 0 if it has none.
  uint64_t Stride = 0;
};

enum class LoadedPointers : uint8_t {
  AreUnknown,
  AreRoots, ///< As is the entry point's argument.
};

class Origins {
public:
  /// Also rewrites each function so that each root is one value, available
  /// everywhere in it, and no constant expression hides an offset. A parameter
  /// has the origins of all that is passed for it.
  explicit Origins(const Kernel &K,
                   LoadedPointers Loaded = LoadedPointers::AreUnknown);

  llvm::SmallVector<Origin, 2> of(llvm::Value *Pointer) const;
  /// The roots that a pointer of unknown origin may lead to.
  const llvm::SetVector<llvm::Value *> &exposed() const { return Exposed; }

private:
  void hoistRoots(llvm::Function &F);
  bool derivesPointer(const llvm::Value *V) const;
  bool update(llvm::Value &V, bool Widen);

  const llvm::Function &Entry;
  LoadedPointers Loaded;
  /// One call stands for the same in all functions. The key is its operands.
  std::map<llvm::SmallVector<llvm::Value *, 4>, llvm::Value *> RootCalls;
  llvm::DenseMap<llvm::Value *, llvm::SmallVector<Origin, 2>> Derived;
  llvm::SetVector<llvm::Value *> Exposed;
};

/// Whether V is a root that any function can ask for.
bool isRootCall(const llvm::Value *V);

/// Turns the constant expressions that F uses into instructions.
void expandConstantExpressions(llvm::Function &F);

} // namespace ferry

#endif
