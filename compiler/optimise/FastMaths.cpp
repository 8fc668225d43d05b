// Gives each operation what the user's flags allow it. The built-in functions
// whose names start with `fast_` are a device's approximate instructions where
// those are accurate enough, and otherwise the ordinary functions.

#include "optimise/Optimise.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace ferry;

static Value *callFast(IRBuilderBase &B, StringRef Name,
                       ArrayRef<Value *> Args) {
  return callBuiltin(B, (FastBuiltinPrefix + Name).str(), Args[0]->getType(),
                     Args);
}

/// The root's operand, if Divisor is a square root that may be approximate.
static Value *underFastRoot(Value *Divisor) {
  Value *Square = nullptr;
  bool IsRoot = match(Divisor, m_Sqrt(m_Value(Square)));
  return IsRoot && cast<Instruction>(Divisor)->hasApproxFunc() ? Square
                                                               : nullptr;
}

static Value *quotient(IRBuilderBase &B, Value *Dividend, Value *Divisor) {
  bool IsFast = Divisor->getType()->isFloatTy() &&
                (B.getFastMathFlags().approxFunc() ||
                 B.getFastMathFlags().allowReciprocal());
  if (!IsFast)
    return B.CreateFDiv(Dividend, Divisor);
  if (Value *Square = underFastRoot(Divisor))
    return B.CreateFMul(Dividend, callFast(B, "rsqrt", Square));
  return callFast(B, "divide", {Dividend, Divisor});
}

/// The optimiser makes these of `pow`, and no order of products is promised.
static Value *wholePower(IRBuilderBase &B, Value *Base, int64_t Exponent) {
  Value *One = ConstantFP::get(Base->getType(), 1), *Product = nullptr;
  for (uint64_t Rest = std::abs(Exponent); Rest != 0; Rest /= 2) {
    if (Rest % 2)
      Product = Product ? B.CreateFMul(Product, Base) : Base;
    if (Rest > 1)
      Base = B.CreateFMul(Base, Base);
  }
  return !Product ? One : Exponent < 0 ? quotient(B, One, Product) : Product;
}

static Value *fastFunction(IRBuilderBase &B, IntrinsicInst &Call) {
  SmallVector<Value *, 2> Args(Call.args());
  StringRef Name =
      Intrinsic::getBaseName(Call.getIntrinsicID()).drop_front(strlen("llvm."));
  if (!Call.hasApproxFunc())
    return nullptr;
  if (auto *Exponent = dyn_cast<ConstantInt>(Args.back());
      Exponent && Name == "powi")
    return wholePower(B, Args[0], Exponent->getSExtValue());
  if (!Call.getType()->isFloatTy())
    return nullptr;
  if (Name == "powi")
    return callFast(B, "pow",
                    {Args[0], B.CreateSIToFP(Args[1], Call.getType())});
  return is_contained({"sqrt", "exp", "exp2", "exp10", "log", "log2", "log10",
                       "sin", "cos", "pow"},
                      Name)
             ? callFast(B, Name, Args)
             : nullptr;
}

static bool isContractableSum(const User *V) {
  return match(V, m_CombineOr(m_FAdd(m_Value(), m_Value()),
                              m_FSub(m_Value(), m_Value()))) &&
         cast<Instruction>(V)->hasAllowContract();
}

/// Whether fusing can leave the product unused.
static bool feedsOnlySums(const Instruction &Product) {
  return all_of(Product.users(), isContractableSum);
}

/// What -ffp-contract=fast allows across statements.
static Value *fuse(IRBuilderBase &B, Instruction &Sum) {
  if (!isContractableSum(&Sum))
    return nullptr;
  bool Subtracts = Sum.getOpcode() == Instruction::FSub;
  for (unsigned Side : {0, 1}) {
    auto *Product = dyn_cast<Instruction>(Sum.getOperand(Side));
    if (!Product || Product->getOpcode() != Instruction::FMul ||
        !Product->hasAllowContract() || !feedsOnlySums(*Product))
      continue;
    Value *Factor = Product->getOperand(0), *Other = Sum.getOperand(1 - Side);
    if (Value *&Negative = Side == 0 ? Other : Factor; Subtracts)
      Negative = B.CreateFNeg(Negative);
    Value *Args[] = {Factor, Product->getOperand(1), Other};
    // A CPU's driver can reorder a loop's sum only if it is not fused yet.
    return Sum.isFast() ? callFast(B, "mad", Args)
                        : callBuiltin(B, "mad", Sum.getType(), Args);
  }
  return nullptr;
}

/// The optimiser turns `(a / b) * x` into `(a * x) / b`, for each x, and counts
/// on a code generator to divide by b only once.
static void shareReciprocals(BasicBlock &Block) {
  MapVector<Value *, SmallVector<Instruction *, 2>> ByDivisor;
  for (Instruction &I : Block)
    if (I.getOpcode() == Instruction::FDiv && I.hasAllowReciprocal())
      ByDivisor[I.getOperand(1)].push_back(&I);
  for (ArrayRef<Instruction *> Divisions : make_second_range(ByDivisor)) {
    if (Divisions.size() < 2)
      continue;
    Instruction *First = Divisions.front();
    IRBuilder<> B(First);
    B.setFastMathFlags(First->getFastMathFlags());
    // The map's key may be a division that has been replaced.
    Value *Reciprocal = B.CreateFDiv(ConstantFP::get(First->getType(), 1),
                                     First->getOperand(1));
    for (Instruction *Division : Divisions) {
      B.SetInsertPoint(Division);
      replaceAndErase(Division, B.CreateFMulFMF(Division->getOperand(0),
                                                Reciprocal, Division));
    }
  }
}

using Rewrite = Value *(IRBuilderBase &, Instruction &);

static Value *rewriteDivision(IRBuilderBase &B, Instruction &I) {
  return I.getOpcode() == Instruction::FDiv
             ? quotient(B, I.getOperand(0), I.getOperand(1))
             : nullptr;
}

static Value *rewriteCall(IRBuilderBase &B, Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call ? fastFunction(B, *Call) : nullptr;
}

void ferry::useFastMaths(Kernel &, Function &F) {
  for (BasicBlock &Block : F)
    shareReciprocals(Block);
  // Divisions come first, as they look for the roots that they divide by.
  for (Rewrite *Step : {rewriteDivision, rewriteCall, fuse}) {
    SmallVector<WeakTrackingVH> Replaced;
    for (Instruction *I : collect(F)) {
      if (!isa<FPMathOperator>(I) || !I->getFastMathFlags().any())
        continue;
      IRBuilder<> B(I);
      B.setFastMathFlags(I->getFastMathFlags());
      if (Value *Result = Step(B, *I)) {
        I->replaceAllUsesWith(Result);
        Replaced.push_back(I);
      }
    }
    RecursivelyDeleteTriviallyDeadInstructions(Replaced);
  }
}
