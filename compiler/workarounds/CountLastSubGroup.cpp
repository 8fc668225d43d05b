// Driver: rusticl 26.2.
// Bug:    It gives a group's last sub-group the full size, even if the group
//         has too few items for that.
// Cure:   The size is at most the number of items that earlier sub-groups have
//         left, under the build constant of workaround::count_last_sub_group.
//         That would be wrong on a driver whose sub-groups end with each row.

#include "support/GroupSize.h"
#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

void ferry::countLastSubGroup(Kernel &K, Function &F) {
  constexpr auto Cure = rt::workaround::count_last_sub_group;
  for (CallInst *Size : callsTo(F, Primitive::sub_group_items)) {
    K.Form.workarounds |= rt::set_of(Cure);
    auto Uses = to_vector(make_pointer_range(Size->uses()));
    IRBuilder<> B(Size->getNextNode());
    auto Ask = [&](Primitive P) {
      return callPrimitive(B, P, B.getInt32Ty(), {Size->getArgOperand(0)});
    };
    Value *Earlier = Ask(Primitive::sub_group_id);
    Earlier = B.CreateMul(Earlier, Ask(Primitive::sub_group_size));
    Value *Left = B.CreateSub(itemsInGroup(K, B), Earlier);
    Value *IsOn =
        B.CreateIsNotNull(callBuildConstant(B, rt::workaround_constant(Cure)));
    Value *IsShort = B.CreateAnd(IsOn, B.CreateICmpULT(Left, Size));
    Value *Counted = B.CreateSelect(IsShort, Left, Size);
    for (Use *U : Uses)
      U->set(Counted);
  }
}
