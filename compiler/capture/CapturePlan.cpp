#include "capture/Capture.h"

#include "capture/Planner.h"
#include "support/Calls.h"
#include "support/RunPasses.h"

using namespace llvm;
using namespace ferry;
using rt::capture_kind;

unsigned Planner::add(rt::capture Capture, Node Facts) {
  const TypeFacts &Type = Types[Facts.Type];
  Capture.layout = layoutIndex(K.Source, Facts.Type);
  Capture.alignment = std::max<uint32_t>(Capture.alignment, Type.Alignment);
  if (Capture.element.empty() && !Captures.empty())
    Capture.element =
        Types.describeNumbers(Facts.Type ? Facts.Type : Facts.Pointee);
  Captures.push_back(std::move(Capture));
  Nodes.push_back(std::move(Facts));
  return Captures.size() - 1;
}

Value *Planner::addressOf(unsigned Index, Function &In) {
  IRBuilder<> B(&*startOf(In));
  return K.capture(B, Index);
}

void Planner::dropDeadCode() {
  for (Function *F : K.functions()) {
    runPasses(K, *F, "adce");
    if (F != &K.entry() && any_of(F->args(), std::mem_fn(&Value::use_empty)))
      changeParameters(*F, {});
  }
}

void Planner::forEachAccess(const Origins &Roots, AccessVisitor Visit) {
  for (Instruction *I : collect(K))
    for (const Access &A : accessesOf(*I))
      for (const Origin &O : Roots.of(*A.Pointer))
        if (auto Index = O.Root ? Kernel::captureOf(O.Root) : std::nullopt)
          Visit(*I, A, *Index, O);
}

/// Whether a well-defined program may give the capture something for which the
/// launch cannot prove this form right. If there is no checked form, such a
/// launch is refused.
bool Planner::needsCheckedForm(unsigned Index) const {
  const rt::capture &C = Captures[Index];
  const Node &N = Nodes[Index];
  if (C.kind == capture_kind::object)
    return C.is_loose || !C.risky_writes.empty();
  if (C.kind == capture_kind::local || !C.accessed)
    return false;
  TypeId Element = N.Type ? N.Type : N.Pointee;
  if (C.may_write_pointers && (!Element || Types[Element].HasPointers))
    return true;
  if (C.kind == capture_kind::range)
    return C.is_one_of_several;
  return C.stride || C.begin < 0 || C.end > int64_t(Types[Element].Size);
}

void Planner::run() {
  rt::capture Closure;
  Closure.size = Types[K.Source.ClosureType].Size;
  add(Closure, {{}, K.Source.ClosureType});
  if (Function &Entry = K.entry(); Entry.arg_size())
    Entry.getArg(0)->replaceAllUsesWith(addressOf(0, Entry));
  captureGlobals();
  promotePointers();
  dropDeadCode();
  captureObservedConstants();
  {
    Origins Roots(K);
    findWrites(Roots);
    findWriteUnit(Roots);
    findIndirectUses(Roots);
  }
  promoteValues();
  dropDeadCode();
  findExtents(Origins(K));
  listOtherConstants();

  // A CUDA kernel's pointers all lie in its closure, which it cannot write.
  if (K.Source.IsCuda) {
    K.Source.NeedsCheckedForm |= K.Form.trusts_addresses;
    return;
  }
  K.Source.NeedsCheckedForm |= K.Form.indirect_writes;
  for (unsigned Index = 0; Index < Captures.size(); ++Index) {
    K.Source.NeedsCheckedForm |= needsCheckedForm(Index);
    if (Captures[Index].is_loose)
      K.Source.LooseObjects.insert(Nodes[Index].Path);
  }
}

void ferry::planCaptures(Kernel &K) { Planner(K).run(); }
