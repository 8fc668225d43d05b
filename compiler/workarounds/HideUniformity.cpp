// Driver: PoCL 7.1.
// Bug:    It adds barriers to the loops that all items run alike, and then has
//         the bug of SwapAxes.cpp: in a group of one item, the code after such
//         a barrier may run twice.
// Cure:   A kernel for groups of one item goes under a condition that always
//         holds there, but that seems to differ between items. So does any
//         kernel's OpenCL C, if the runtime builds it for such groups.

#include "workarounds/Workarounds.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

void ferry::hideUniformity(Kernel &K) {
  if (K.Shape != GroupShape::Single)
    return;
  Instruction *Start = afterVariables(K.entry());
  IRBuilder<> B(Start);
  Value *Id =
      callPrimitive(B, Primitive::global_id, B.getInt64Ty(), {B.getInt32(0)});
  Value *Count = callForAxis(B, Primitive::group_count, 0);
  Value *Never = B.CreateICmpUGE(Id, B.CreateZExt(Count, B.getInt64Ty()));
  SplitBlockAndInsertIfThen(Never, Start->getIterator(), /*Unreachable=*/true);
}

StringRef ferry::hideUniformityInOpenCLC() {
  return "if (FERRY_ALONE && get_global_id(0) >= get_num_groups(0)) return;\n";
}
