#include "emit/Sines.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ferry;

static bool callsForFloat(const Value *V, StringRef Name) {
  return V->getType()->isFloatTy() && builtinOf(V) == Name;
}

bool ferry::isOwnSine(const CallInst &Call) {
  auto IsUsed = [&](StringRef Name) {
    return any_of(*Call.getModule(), [&](const Function &F) {
      return !F.use_empty() && callsForFloat(*F.user_begin(), Name);
    });
  };
  return (callsForFloat(&Call, "sin") && IsUsed("cos")) ||
         (callsForFloat(&Call, "cos") && IsUsed("sin"));
}

/// It takes whole quarter turns off the angle, with pi / 2 in three parts. The
/// polynomials are least-squares fits. Over every float from 2^-15 to the
/// limit, the error is at most 1.55 units in the last place.
std::string ferry::ownSineBody(StringRef Name) {
  return formatv(R"(#if defined(FERRY_PTX)
  float shifted = fma(a0, 0.636619772f, 0x1.8p23f), turns = shifted - 0x1.8p23f;
  uint quarter = as_uint(shifted) + {1};
  float r = fma(turns, -0x1.921fb4p0f, a0);
  r = fma(turns, -0x1.84698ap-48f, fma(turns, -0x1.4442d0p-24f, r));
  float z = r * r;
  float s = fma(fma(-0.000195038418f, z, 0.00833207741f), z, -0.166666538f);
  float c = fma(fma(2.44222265e-5f, z, -0.00138872233f), z, 0.0416666456f);
  r = quarter & 1 ? fma(fma(c, z, -0.5f), z, 1.0f) : fma(fma(z, r, 0.0f), s, r);
  if (fabs(a0) <= 65536.0f) return quarter & 2 ? -r : r;
  return drivers_{0}(a0);
#else
  return {0}(a0);
#endif
)",
                 Name, Name == "cos" ? 1 : 0);
}

std::string ferry::driversSine(StringRef Name) {
  return ("#if defined(FERRY_PTX)\n__attribute__((noinline, const)) float "
          "drivers_" +
          Name + "(float x) { return " + Name + "(x); }\n#endif\n")
      .str();
}

bool ferry::isShortLoopOverSines(Loop &L, DominatorTree &Dominators,
                                 LoopInfo &Loops) {
  constexpr unsigned MostInstructions = 1024;
  unsigned Size = 0;
  bool HasSine = false;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      ++Size;
      HasSine |= isa<CallInst>(I) && isOwnSine(cast<CallInst>(I));
    }
  if (!HasSine || !L.isInnermost())
    return false;
  Function &F = *L.getHeader()->getParent();
  TargetLibraryInfoImpl NoTarget{Triple()};
  TargetLibraryInfo Library(NoTarget);
  AssumptionCache Assumptions(F);
  unsigned Trips = ScalarEvolution(F, Library, Assumptions, Dominators, Loops)
                       .getSmallConstantTripCount(&L);
  return Trips != 0 && Trips <= MostInstructions / Size;
}
