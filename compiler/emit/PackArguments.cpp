#include "emit/Emit.h"

using namespace llvm;
using namespace ferry;
using rt::scalars_in_argument;

void ferry::packArguments(Kernel &K) {
  Function &Old = K.entry();
  // The scalars come first.
  unsigned Scalars = count_if(
      Old.args(), [](Argument &Arg) { return Arg.getType()->isIntegerTy(); });
  assert(all_of(drop_begin(Old.args(), Scalars),
                [](Argument &Arg) { return Arg.getType()->isPointerTy(); }));
  SmallVector<Type *> Types;
  size_t Words = rt::padded_scalars(Scalars);
  for (size_t First = 0; First < Words; First += scalars_in_argument)
    Types.push_back(
        FixedVectorType::get(Type::getInt64Ty(K.context()),
                             std::min(Words - First, scalars_in_argument)));
  unsigned Vectors = Types.size();
  append_range(Types, Old.getFunctionType()->params().drop_front(Scalars));
  Function &New = moveEntry(Old, Types);

  IRBuilder<> B(&*New.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument &Arg : Old.args()) {
    unsigned N = Arg.getArgNo();
    if (N < Scalars) {
      Value *Word = B.CreateExtractElement(New.getArg(N / scalars_in_argument),
                                           B.getInt32(N % scalars_in_argument));
      Arg.replaceAllUsesWith(B.CreateTrunc(Word, Arg.getType()));
      continue;
    }
    Argument *Pointer = New.getArg(N - Scalars + Vectors);
    AttrBuilder Attributes(K.context(), Old.getAttributes().getParamAttrs(N));
    Pointer->addAttrs(Attributes);
    Arg.replaceAllUsesWith(Pointer);
  }
  Old.eraseFromParent();
}
