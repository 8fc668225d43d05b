// A variant tells the driver's compiler which bits of an integer are known: the
// kernel uses `(value & mask) | bits`, where both are build constants.

#include "optimise/Optimise.h"
#include "support/Aliasing.h"

#include <map>

using namespace llvm;
using namespace ferry;
using rt::parameter_kind;

/// Whether V is a divisor, perhaps after a cast or a constant step.
static bool isDivisor(const Value *V, unsigned Depth = 3) {
  return any_of(V->uses(), [&](const Use &U) {
    const auto *By = cast<Instruction>(U.getUser());
    if (By->isIntDivRem())
      return U.getOperandNo() == 1;
    bool Follows = isa<CastInst, FreezeInst>(By) ||
                   (By->isBinaryOp() && isa<Constant>(By->getOperand(1)));
    return Follows && Depth && isDivisor(By, Depth - 1);
  });
}

static std::optional<rt::knob> knobFor(Kernel &K, const Instruction &I) {
  auto P = Kernel::parameterOf(&I);
  if (primitiveOf(&I) == Primitive::local_size)
    if (auto *Axis = dyn_cast<ConstantInt>(I.getOperand(0)))
      return rt::knob{rt::knob_kind::group_size, int32_t(Axis->getZExtValue())};
  if (primitiveOf(&I) == Primitive::flat_index)
    return rt::knob{rt::knob_kind::flat_index};
  if (P && P->kind == parameter_kind::launch_value &&
      P->index == rt::launch_untested)
    return rt::knob{rt::knob_kind::untested};
  if (P && P->kind == parameter_kind::launch_value)
    return rt::knob{P->index < rt::launch_total ? rt::knob_kind::origin
                                                : rt::knob_kind::total,
                    P->index % 3};
  if (P && P->kind == parameter_kind::offset &&
      is_contained({rt::capture_kind::range, rt::capture_kind::pointer},
                   K.Form.captures[P->index].kind))
    return rt::knob{rt::knob_kind::offset, P->index};
  if (P && P->kind == parameter_kind::offset &&
      K.Form.captures[P->index].kind == rt::capture_kind::local)
    return rt::knob{rt::knob_kind::local_offset, P->index};
  // A value that is only copied or taken as floating point gains nothing.
  if (!P || P->kind != parameter_kind::value || !I.getType()->isIntegerTy() ||
      all_of(I.users(), IsaPred<StoreInst, BitCastInst>))
    return {};
  return rt::knob{rt::knob_kind::value, P->index, P->offset, P->size,
                  K.MarkedValues.contains({P->index, P->offset})};
}

/// Whether no driver can come to know V: exact arithmetic makes it of a number
/// that no variant knows.
static bool staysUnknown(const Kernel &K, const Value *V, unsigned Depth = 6) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || !Depth)
    return false;
  if (Kernel::parameterOf(I))
    return I->getType()->isFloatingPointTy();
  if (const auto *Load = dyn_cast<LoadInst>(I))
    return isNeverWritten(K, Load->getPointerOperand());
  bool IsArithmetic = I->getType()->isFloatingPointTy() &&
                      (isa<BinaryOperator, UnaryOperator, CastInst>(I) ||
                       builtinOf(I) == "mad");
  return IsArithmetic && any_of(I->operand_values(), [&](const Value *From) {
           return staysUnknown(K, From, Depth - 1);
         });
}

bool ferry::isInexactCall(const Instruction *I) {
  StringRef Name = builtinOf(I);
  return !Name.empty() && I->getType()->isFloatingPointTy() &&
         !is_contained({"fabs", "floor", "ceil", "trunc", "round", "rint",
                        "fma", "mad", "copysign", "fmin", "fmax", "sqrt",
                        "ldexp", "from_half"},
                       Name);
}

void ferry::hideInexactArguments(Kernel &K) {
  // A driver may carry a constant into another function.
  for (CallInst *Call : collect<CallInst>(K)) {
    // Fast maths promises no certain bits.
    if (!isInexactCall(Call) || builtinOf(Call).starts_with(FastBuiltinPrefix))
      continue;
    IRBuilder<> B(Call);
    for (Use &U : Call->args()) {
      if (isa<Constant>(U) || staysUnknown(K, U))
        continue;
      Type *Bits = B.getIntNTy(U->getType()->getScalarSizeInBits());
      Value *Zero = K.parameter(B, B.getInt32Ty(), parameter_kind::zero);
      Value *Word = B.CreateBitCast(U, Bits);
      U.set(B.CreateBitCast(B.CreateXor(Word, B.CreateZExt(Zero, Bits)),
                            U->getType()));
    }
  }
}

void ferry::addKnobs(Kernel &K) {
  if (K.Source.IsCooperative)
    return;
  std::map<std::tuple<rt::knob_kind, int32_t, int64_t, uint8_t>, size_t>
      Numbers;
  for (CallInst *Call : collect<CallInst>(K.entry())) {
    std::optional<rt::knob> Knob = knobFor(K, *Call);
    if (!Knob)
      continue;
    auto [It, IsNew] = Numbers.try_emplace(
        {Knob->kind, Knob->index, Knob->offset, Knob->size}, Numbers.size());
    if (IsNew)
      K.Form.knobs.push_back(*Knob);
    K.Form.knobs[It->second].divides |= isDivisor(Call);

    IRBuilder<> B(Call->getNextNode());
    auto BuildConstant = [&](uint32_t Number) {
      return B.CreateTrunc(callBuildConstant(B, Number), Call->getType());
    };
    auto Uses = to_vector(make_pointer_range(Call->uses()));
    // This primitive only marks its operand.
    bool IsIndex = Knob->kind == rt::knob_kind::flat_index;
    Value *Given = IsIndex ? Call->getArgOperand(0) : Call;
    Value *Masked =
        B.CreateAnd(Given, BuildConstant(rt::mask_constant(It->second)));
    Value *Known =
        B.CreateOr(Masked, BuildConstant(rt::bits_constant(It->second)));
    for (Use *U : Uses)
      U->set(Known);
    if (!IsIndex)
      continue;
    K.FlatIndices.insert(Known);
    Call->eraseFromParent();
  }
}
