// Only a kernel has the launch's arguments, and OpenCL C lets only a kernel
// declare local memory. CPU drivers inline every function that asks for an id.

#include "emit/Emit.h"
#include "support/Accesses.h"
#include "support/Calls.h"

using namespace llvm;
using namespace ferry;

/// Gives its operand, which is a variable in local memory.
static constexpr StringLiteral LocalName = "ferry.local_variable";

static bool isKnownToEntry(CallInst &Call) {
  auto P = primitiveOf(&Call);
  bool IsIdOrSize = P >= Primitive::global_id && P <= Primitive::group_count;
  return (IsIdOrSize || Kernel::parameterOf(&Call) ||
          is_contained({BuildConstantName, LocalName}, calleeName(&Call))) &&
         all_of(Call.args(), IsaPred<Constant>);
}

void ferry::passDownValues(Kernel &K) {
  for (GlobalVariable &G : K.M->globals()) {
    if (spaceOf(&G) != LocalSpace)
      continue;
    for (Use *U : to_vector(make_pointer_range(G.uses()))) {
      auto *By = dyn_cast<Instruction>(U->getUser());
      if (!By || By->getFunction() == &K.entry())
        continue;
      IRBuilder<> B(afterVariables(*By->getFunction()));
      U->set(callOperation(B, LocalName, Effect::Pure, G.getType(), {&G}));
    }
  }
  passDown(K, isKnownToEntry);
  for (CallInst *Call : collect<CallInst>(K.entry()))
    if (calleeName(Call) == LocalName)
      replaceAndErase(Call, Call->getArgOperand(0));
}
