#include "capture/Capture.h"

#include "support/Accesses.h"
#include "support/Origins.h"

using namespace llvm;
using namespace ferry;

namespace {

class UseFinder {
public:
  explicit UseFinder(Kernel &K)
      : K(K), Roots(K, LoadedPointers::AreRoots), Uses(K.Uses) {}
  void run();

private:
  using Paths = SmallVector<CapturePath, 1>;

  Paths pathsOf(Value *Root);
  void forEachObject(Value *Pointer,
                     function_ref<void(ObjectUses &, const Origin &)> Visit);

  Kernel &K;
  Origins Roots;
  SourceUses &Uses;
  DenseMap<Value *, Paths> Known;
};

} // namespace

/// The captured objects that Root may be.
UseFinder::Paths UseFinder::pathsOf(Value *Root) {
  if (isa_and_nonnull<Argument>(Root))
    return {CapturePath{}};
  if (isa_and_nonnull<GlobalVariable>(Root))
    return {CapturePath{Root->getName().str()}};
  auto *Load = dyn_cast_or_null<LoadInst>(Root);
  if (!Load)
    return {};
  // A loop over a list comes back here, and finds nothing more.
  if (auto [It, IsNew] = Known.try_emplace(Load); !IsNew)
    return It->second;

  // Choices among objects multiply the paths, and few of them are captures.
  constexpr size_t MostPaths = 32;
  Paths Found;
  for (const Origin &O : Roots.of(Load->getPointerOperand()))
    for (const CapturePath &Holder : pathsOf(O.Root)) {
      if (O.Stride || O.Min != O.Max || Found.size() == MostPaths)
        Uses[Holder].HidesPointers = true;
      else
        Found.push_back(Holder.child(O.Min));
    }
  return Known[Load] = Found;
}

void UseFinder::forEachObject(
    Value *Pointer, function_ref<void(ObjectUses &, const Origin &)> Visit) {
  for (const Origin &O : Roots.of(Pointer))
    for (const CapturePath &Path : pathsOf(O.Root))
      Visit(Uses[Path], O);
}

void UseFinder::run() {
  for (auto All = collect(K); Instruction &I : make_pointee_range(All)) {
    for (const Access &A : accessesOf(I))
      forEachObject(*A.Pointer, [&](ObjectUses &Object, const Origin &O) {
        Object.Accesses.push_back(
            {O.Min, O.Max, O.Stride, A.Size, A.Writes && mayWritePointer(I)});
        Object.HidesPointers |= !A.Writes && isa<MemTransferInst>(I);
      });
    bool IsOtherCall = isa<CallBase>(I) && !isa<MemIntrinsic>(I) && !hasBody(I);
    for (Use &U : I.operands())
      if (U->getType()->isPointerTy() &&
          (exposesPointer(U) || IsOtherCall || isa<InsertValueInst>(I)))
        forEachObject(U, [](ObjectUses &Object, const Origin &) {
          Object.Escapes = Object.HidesPointers = true;
        });
  }
}

void ferry::noteSourceUses(Kernel &K) { UseFinder(K).run(); }
