// Driver: rusticl 26.2 on llvmpipe.
// Bug:    Once the last item has left a loop, it still makes the rest of that
//         round's loads whose address is the same in all items. So a walk along
//         a list crashes at the null pointer that ends it.
// Cure:   In loops, each stored pointer has a zero added that seems to differ
//         between items, under the build constant of
//         workaround::spread_addresses.

#include "workarounds/Workarounds.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace ferry;

void ferry::spreadAddresses(Kernel &K, Function &F) {
  auto Casts = collect<IntToPtrInst>(F);
  if (Casts.empty())
    return;
  LoopInfo Loops{DominatorTree(F)};
  erase_if(Casts, [&](IntToPtrInst *Cast) {
    return spaceOf(Cast) != GlobalSpace || !Loops.getLoopFor(Cast->getParent());
  });
  if (Casts.empty())
    return;

  constexpr auto Cure = rt::workaround::spread_addresses;
  K.Form.workarounds |= rt::set_of(Cure);
  IRBuilder<> B(afterVariables(F));
  Value *OwnZero =
      B.CreateAnd(callForAxis(B, Primitive::local_id, 0),
                  K.parameter(B, B.getInt32Ty(), rt::parameter_kind::zero));
  Value *Zero = B.CreateAnd(callBuildConstant(B, rt::workaround_constant(Cure)),
                            B.CreateZExt(OwnZero, B.getInt64Ty()));
  for (IntToPtrInst *Cast : Casts) {
    B.SetInsertPoint(Cast);
    Cast->setOperand(0, B.CreateAdd(Cast->getOperand(0), Zero));
  }
}
