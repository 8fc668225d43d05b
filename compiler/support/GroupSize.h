#ifndef FERRY_SUPPORT_GROUPSIZE_H
#define FERRY_SUPPORT_GROUPSIZE_H

#include "support/Kernel.h"

namespace ferry {

/// Along any further axis, a group has one item.
inline unsigned axesOfGroup(const Kernel &K) {
  return K.Source.Kind == rt::launch_kind::items ? K.Source.Dimensions : 1;
}

inline llvm::Value *sideOfGroup(const Kernel &K, llvm::IRBuilderBase &B,
                                unsigned Axis) {
  if (K.Form.group_size)
    return B.getInt32(K.Form.group_size);
  return callForAxis(B, Primitive::local_size, Axis);
}

inline llvm::Value *itemsInGroup(const Kernel &K, llvm::IRBuilderBase &B) {
  llvm::Value *Items = sideOfGroup(K, B, 0);
  for (unsigned Axis = 1; Axis < axesOfGroup(K); ++Axis)
    Items = B.CreateMul(Items, sideOfGroup(K, B, Axis));
  return Items;
}

} // namespace ferry

#endif
