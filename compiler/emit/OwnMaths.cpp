#include "emit/OwnMaths.h"
#include "emit/Prelude.h"
#include "support/LoopAnalyses.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ferry;

static bool callsForFloat(const Value *V, StringRef Name) {
  return V->getType()->isFloatTy() && builtinOf(V) == Name;
}

bool ferry::hasOwnBody(const CallInst &Call) {
  auto IsUsed = [&](StringRef Name) {
    return any_of(*Call.getModule(), [&](const Function &F) {
      return !F.use_empty() && callsForFloat(*F.user_begin(), Name);
    });
  };
  if (Call.getType()->isDoubleTy())
    return builtinOf(&Call) == "sin" || builtinOf(&Call) == "cos";
  return callsForFloat(&Call, "pow") ||
         (callsForFloat(&Call, "sin") && IsUsed("cos")) ||
         (callsForFloat(&Call, "cos") && IsUsed("sin"));
}

/// It takes whole right angles off the angle, with pi / 2 in three parts. The
/// polynomials are least-squares fits. Over every float from 2^-15 to the
/// limit, the error is at most 1.55 units in the last place.
static std::string sineBody(bool IsCosine) {
  return formatv(
      R"(  float shifted = fma(a0, 0.636619772f, 0x1.8p23f), right_angles = shifted - 0x1.8p23f;
  uint quarter = as_uint(shifted) + {0};
  float r = fma(right_angles, -0x1.921fb4p0f, a0);
  r = fma(right_angles, -0x1.84698ap-48f, fma(right_angles, -0x1.4442d0p-24f, r));
  float z = r * r;
  float s = fma(fma(-0.000195038418f, z, 0.00833207741f), z, -0.166666538f);
  float c = fma(fma(2.44222265e-5f, z, -0.00138872233f), z, 0.0416666456f);
  r = quarter & 1 ? fma(fma(c, z, -0.5f), z, 1.0f) : fma(fma(z, r, 0.0f), s, r);
  if (fabs(a0) <= 65536.0f) return quarter & 2 ? -r : r;
)",
      IsCosine ? 1 : 0);
}

/// The same for a `double`. Each item picks its polynomial's coefficients, so
/// the items of a warp do not part. Over four million angles up to the limit,
/// the error is at most 1.5 units in the last place.
static std::string doubleSineBody(bool IsCosine) {
  return formatv(
      R"(  double shifted = fma(a0, 0x1.45f306dc9c883p-1, 0x1.8p52), right_angles = shifted - 0x1.8p52;
  uint quarter = (uint)as_ulong(shifted) + {0};
  double r = fma(right_angles, -0x1.921fb54442d18p0, a0);
  r = fma(right_angles, -0x1.c1cd129024e09p-107, fma(right_angles, -0x1.1a62633145c06p-54, r));
  bool odd = quarter & 1;
  double z = r * r, p = odd ? -0x1.8fa97fffb3dcap-37 : 0x1.5d8f9380c52e9p-33;
  p = fma(p, z, odd ? 0x1.1ee9e13bdbf9ap-29 : -0x1.ae5e590de3487p-26);
  p = fma(p, z, odd ? -0x1.27e4f7f8c01f8p-22 : 0x1.71de356491acbp-19);
  p = fma(p, z, odd ? 0x1.a01a019c974b8p-16 : -0x1.a01a019bf7b7ap-13);
  p = fma(p, z, odd ? -0x1.6c16c16c1504ap-10 : 0x1.111111110f77cp-7);
  p = fma(p, z, odd ? 0x1.555555555554bp-5 : -0x1.5555555555548p-3);
  r = fma(fma(z, odd ? p : r, odd ? -0.5 : 0.0), odd ? z : p, odd ? 1.0 : r);
  if (fabs(a0) <= 0x1p30) return as_double(as_ulong(r) ^ (ulong)(quarter & 2) << 62);
)",
      IsCosine ? 1 : 0);
}

/// The base is 2^e m, with m near 1. The logarithm of m is a series in
/// s = (m - 1) / (m + 1), and is kept as a sum of two floats, since the
/// exponent magnifies its error. The polynomials are least-squares fits. Over
/// 18 million random pairs, the error is at most 1.9 units in the last place.
static const char *const PowerBody =
    R"(  int scale = (int)((as_uint(a0) - 0x3f3504f3u) & 0xff800000u);
  float m = as_float(as_uint(a0) - (uint)scale), e = (float)(scale >> 23);
  float f = m - 1.0f, inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(m + 1.0f));
  float s = f * inverse, s_low = fma(-s, f, fma(-2.0f, s, f)) * inverse, z = s * s;
  float tail = fma(fma(fma(0.33670184f, z, 0.411917061f), z, 0.577078938f), z, 0.961796701f) * z;
  float high = fma(s, 0x1.715476p1f, e), low = fma(s, 0x1.715476p1f, e - high);
  low = fma(s_low, fma(3.0f, tail, 0x1.715476p1f), low);
  low = fma(s, tail, fma(s, 0x1.4ae0cp-25f, low));
  float logarithm = high + low;
  low -= logarithm - high;
  float shifted = fma(logarithm, a1, 0x1.8p23f), whole = shifted - 0x1.8p23f;
  float r = fma(low, a1, fma(logarithm, a1, -whole));
  float p = fma(fma(fma(0.000152396577f, r, 0.00133913534f), r, 0.00961883832f), r, 0.0555035882f);
  p = fma(fma(fma(p, r, 0.240226448f), r, 0.693147182f), r, 1.0f);
  bool is_normal = as_uint(a0) - 0x00800000u < 0x7f000000u;
  if (is_normal & (fabs(whole) <= 125.0f)) return as_float(as_uint(p) + (as_uint(shifted) << 23));
)";

static StringRef argumentsOf(const CallInst &Call) {
  return Call.arg_size() == 1 ? "a0" : "a0, a1";
}

std::string ferry::ownBody(const CallInst &Call) {
  StringRef Name = builtinOf(&Call);
  auto *Sine = Call.getType()->isDoubleTy() ? doubleSineBody : sineBody;
  return formatv("#if defined(FERRY_PTX)\n{0}  return drivers_{3}_{1}({2});\n"
                 "#else\n  return {1}({2});\n#endif\n",
                 Name == "pow" ? PowerBody : Sine(Name == "cos"), Name,
                 argumentsOf(Call), openCLCType(Call.getType()));
}

std::string ferry::driversFunction(const CallInst &Call) {
  return formatv(
      "#if defined(FERRY_PTX)\n__attribute__((noinline, const)) "
      "{3} drivers_{3}_{0}({3} a0{1}) {{ return {0}({2}); }\n#endif\n",
      builtinOf(&Call), Call.arg_size() == 1 ? "" : ", float a1",
      argumentsOf(Call), openCLCType(Call.getType()));
}

bool ferry::isShortLoopOverOwnMaths(const Loop &L) {
  constexpr unsigned MostInstructions = 1024;
  unsigned Size = 0;
  bool HasCall = false;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      ++Size;
      HasCall |= isa<CallInst>(I) && hasOwnBody(cast<CallInst>(I));
    }
  if (!HasCall || !L.isInnermost())
    return false;
  LoopAnalyses Known(*L.getHeader()->getParent());
  unsigned Trips = Known.Evolution.getSmallConstantMaxTripCount(
      Known.Loops.getLoopFor(L.getHeader()));
  return Trips != 0 && Trips <= MostInstructions / Size;
}
