// Which functions stay functions. Inlining everything suits the capture plan
// and is fastest, but makes code and private memory grow with the number of
// paths through the call graph.

#ifndef FERRY_FLATTEN_KEPTFUNCTIONS_H
#define FERRY_FLATTEN_KEPTFUNCTIONS_H

#include "support/Kernel.h"

namespace ferry {

/// No driver builds more instructions in any useful time.
inline constexpr unsigned HugeFunction = 400000;

/// Functions that call each other, or one that is in no cycle.
struct CallGroup {
  llvm::SmallVector<llvm::Function *, 1> Functions;
  bool IsRecursive = false;
};

class KeepingPolicy {
public:
  /// Groups has callees first, and ends with the entry point.
  explicit KeepingPolicy(llvm::ArrayRef<CallGroup> Groups);

  /// Decides for F, into which all that will be has been inlined. Its code is
  /// that of Sources.
  void decide(Kernel &K, llvm::Function &F,
              llvm::ArrayRef<llvm::Function *> Sources) const;

private:
  /// How often each would be copied from outside its group, if all were
  /// inlined.
  llvm::DenseMap<llvm::Function *, double> Copies;
  bool IsLargeKernel = false;
};

void keep(llvm::Function &F);
bool isKept(const llvm::Function &F);

/// Gives each kept function a name of its own, and only numbers and pointers as
/// parameters. Its result is a number.
void simplifySignatures(Kernel &K);

} // namespace ferry

#endif
