// The portable IR, which both emitters take:
// - functions with no recursion, and reducible control flow of `br` and `ret`;
// - values of i1, i8, i16, i32, i64, float, double, or a pointer in one of
//   OpenCL's four address spaces, with no casts between the spaces;
// - variables that are arrays of bytes, and offsets that count bytes;
// - plain loads and stores of numbers, aligned for their type;
// - calls of those functions, of built-in ones, of atomic operations, of build
//   constants and of some primitives;
// - no undefined values and no constant expressions.

#include "legalise/Legalise.h"
#include "support/Accesses.h"
#include "support/ControlFlow.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;
using namespace ferry;

static bool isPortable(Type *Ty) {
  if (Ty->isIntegerTy())
    return is_contained({1, 8, 16, 32, 64}, Ty->getIntegerBitWidth());
  if (Ty->isPointerTy())
    return Ty->getPointerAddressSpace() <= LocalSpace;
  return Ty->isFloatTy() || Ty->isDoubleTy() || Ty->isVoidTy() ||
         Ty->isLabelTy();
}

static bool isBytes(Type *Ty) {
  return Ty->isArrayTy() && Ty->getArrayElementType()->isIntegerTy(8);
}

static bool isPortableOperand(const Value *V) {
  if (const auto *G = dyn_cast<GlobalVariable>(V))
    return isBytes(G->getValueType()) &&
           (spaceOf(G) == LocalSpace || spaceOf(G) == ConstantSpace);
  return !isa<Constant>(V) ||
         isa<ConstantInt, ConstantFP, ConstantPointerNull>(V);
}

static bool isPortableCall(const CallInst &Call) {
  auto P = primitiveOf(&Call);
  return hasBody(Call) || !builtinOf(&Call).empty() ||
         AtomicOperation::of(&Call) || isSubGroupCall(&Call) ||
         threadOperationOf(&Call) || calleeName(&Call) == BuildConstantName ||
         (P >= Primitive::global_id && P <= Primitive::counting_barrier);
}

static bool isPortableOperation(Instruction &I) {
  if (auto *Call = dyn_cast<CallInst>(&I))
    return isPortableCall(*Call);
  if (auto *Variable = dyn_cast<AllocaInst>(&I))
    return Variable->isStaticAlloca() && isBytes(Variable->getAllocatedType());
  if (auto *Element = dyn_cast<GetElementPtrInst>(&I))
    return Element->getSourceElementType()->isIntegerTy(8) &&
           I.getOperand(1)->getType()->isIntegerTy(64);
  if (isa<LoadInst, StoreInst>(I)) {
    Type *Ty = getLoadStoreType(&I);
    return !I.isAtomic() && Ty->getScalarSizeInBits() >= 8 &&
           getLoadStoreAlignment(&I).value() * 8 >= Ty->getScalarSizeInBits();
  }
  if (isa<BinaryOperator>(I))
    return I.getOpcode() != Instruction::FRem;
  return (isa<CastInst>(I) && !isa<AddrSpaceCastInst>(I) &&
          StringRef(I.getOpcodeName()) != "ptrtoaddr") ||
         isa<UnaryOperator, CmpInst, SelectInst, PHINode, BranchInst,
             ReturnInst>(I);
}

/// What is wrong with I; empty if nothing.
static std::string objectionTo(Instruction &I) {
  std::string Text;
  raw_string_ostream OS(Text);
  auto Operands = isa<CallInst>(I) ? cast<CallInst>(I).args() : I.operands();
  SmallVector<Type *> Types{I.getType()};
  for (Value *Operand : Operands)
    Types.push_back(Operand->getType());
  auto *OddType = find_if_not(Types, isPortable);
  auto *OddConstant = find_if_not(Operands, isPortableOperand);

  if (isa<CallInst>(I) && !isPortableOperation(I)) {
    OS << "a call of '" << calleeName(&I) << "'";
  } else if (OddType != Types.end()) {
    OS << "a value of type '" << **OddType << "'";
  } else if (!isPortableOperation(I)) {
    OS << "this form of '" << I.getOpcodeName() << "'";
  } else if (OddConstant != Operands.end()) {
    OS << "the constant ";
    OddConstant->get()->printAsOperand(OS);
  }
  return Text;
}

void ferry::verifyPortableIR(Kernel &K, Function &F) {
  for (Instruction &I : instructions(F))
    if (std::string Objection = objectionTo(I); !Objection.empty())
      return K.error(&I, "this code needs " + Objection +
                             ", which cannot run on a device");

  // Lines have served their purpose, and belong to the host's module.
  stripDebugInfo(F);
  for (Instruction &I : instructions(F))
    I.dropUnknownNonDebugMetadata();
  std::string Problem;
  raw_string_ostream OS(Problem);
  if (verifyFunction(F, &OS))
    return K.internalError(Problem);

  if (isIrreducible(F))
    K.error(nullptr, "this kernel has a loop with two entries, which cannot "
                     "run on a device");
}
