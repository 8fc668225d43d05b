// On some devices each 32 items in a row are a sub-group. An item's place in
// it then follows from its ids, of which a variant knows the most.

#include "legalise/Legalise.h"
#include "support/GroupSize.h"

using namespace llvm;
using namespace ferry;

static Value *askOfWarp(Kernel &K, IRBuilderBase &B, Primitive P) {
  Value *Item = B.getInt32(0), *Items = B.getInt32(1);
  for (unsigned Axis = 0; Axis < axesOfGroup(K); ++Axis) {
    Value *Id = callForAxis(B, Primitive::local_id, Axis);
    Value *Size = sideOfGroup(K, B, Axis);
    Item = Axis == 0 ? Id : B.CreateAdd(Item, B.CreateMul(Id, Items));
    Items = Axis == 0 ? Size : B.CreateMul(Items, Size);
  }
  Value *Warp = B.getInt32(rt::warp_size);
  if (P == Primitive::sub_group_size)
    return Warp;
  Value *Number = B.CreateLShr(Item, Log2_32(rt::warp_size));
  if (P == Primitive::sub_group_id)
    return Number;
  if (P == Primitive::lane_id)
    return B.CreateAnd(Item, rt::warp_size - 1);
  Value *Rest = B.CreateAnd(Items, rt::warp_size - 1);
  Value *IsLast =
      B.CreateICmpEQ(Number, B.CreateLShr(Items, Log2_32(rt::warp_size)));
  return B.CreateSelect(B.CreateAnd(B.CreateIsNotNull(Rest), IsLast), Rest,
                        Warp);
}

void ferry::describeWarps(Kernel &K) {
  for (CallInst *Call : collect<CallInst>(K.entry())) {
    if (!isSubGroupQuestion(Call))
      continue;
    auto P = primitiveOf(Call);
    auto Uses = to_vector(make_pointer_range(Call->uses()));
    IRBuilder<> B(Call->getNextNode());
    Value *HasWarps =
        B.CreateIsNotNull(callBuildConstant(B, rt::has_warps_constant));
    Value *Answer = B.CreateSelect(HasWarps, askOfWarp(K, B, *P), Call);
    for (Use *U : Uses)
      U->set(Answer);
  }
}
