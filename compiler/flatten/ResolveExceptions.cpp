// The parts of exceptions that need the whole kernel; see import/Exceptions.h.

#include "flatten/Flatten.h"
#include "import/Classes.h"
#include "import/Exceptions.h"
#include "import/Globals.h"
#include "support/Calls.h"
#include "support/RunPasses.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;
using namespace ferry;

/// Starts with the exception in flight; see stdlib/support/exceptions.cpp.
static constexpr StringLiteral StateVariable = "exceptions";
static constexpr unsigned StateWords = 3;

void ferry::assumeNoExceptions(Function &F) {
  for (CallInst *Call : collect<CallInst>(F))
    if (calleeName(Call) == ThrowingName)
      replaceAndErase(Call, ConstantInt::getFalse(F.getContext()));
}

bool ferry::mayThrow(Function &F) {
  return any_of(collect<CallInst>(F), [](CallInst *Call) {
    const Function *Callee = Call->getCalledFunction();
    return !Callee || hasBody(*Call) || isHostFunction(*Callee) ||
           Callee->getName() == StartUnwindingName;
  });
}

bool ferry::addExceptionDestructors(Kernel &K) {
  Function *Destroy = K.M->getFunction(DestroyName);
  if (!Destroy)
    return false;
  IRBuilder<> B(K.context());
  if (Destroy->isDeclaration()) {
    Destroy->setAttributes({});
    B.SetInsertPoint(BasicBlock::Create(K.context(), "", Destroy));
    auto *Done = BasicBlock::Create(K.context(), "", Destroy);
    B.CreateSwitch(Destroy->getArg(0), Done);
    ReturnInst::Create(K.context(), Done);
  }
  auto &Choice = cast<SwitchInst>(Destroy->getEntryBlock().front());
  const unsigned Known = Choice.getNumCases();
  for (const ThrownType &Thrown : drop_begin(K.ThrownTypes, Known)) {
    B.SetInsertPoint(BasicBlock::Create(K.context(), "", Destroy));
    Choice.addCase(B.getInt32(Choice.getNumCases()), B.GetInsertBlock());
    if (Thrown.Destructor)
      B.CreateCall(cast<Function>(Thrown.Destructor), Destroy->getArg(1));
    B.CreateRetVoid();
  }
  return Choice.getNumCases() != Known;
}

namespace {

/// A type's symbol, taken apart if it is a pointer's.
struct CaughtType {
  explicit CaughtType(StringRef Symbol) {
    Symbol.consume_front("_ZTI");
    IsPointer = Symbol.consume_front("P");
    IsVolatile = IsPointer && Symbol.consume_front("V");
    IsConst = IsPointer && Symbol.consume_front("K");
    Core = Symbol;
  }
  bool isClass() const {
    return isDigit(Core.front()) || StringRef("NSZ").contains(Core.front());
  }

  StringRef Core;
  bool IsPointer, IsVolatile, IsConst;
};

} // namespace

/// Empty if a handler of the type Handler does not take the type Thrown.
static std::optional<int64_t> match(Kernel &K, CallInst &At, StringRef Thrown,
                                    StringRef Handler) {
  CaughtType From(Thrown), To(Handler);
  if (Thrown == Handler || (Thrown == "_ZTIDn" && To.IsPointer))
    return 0;
  if (From.IsPointer != To.IsPointer || From.IsConst > To.IsConst ||
      From.IsVolatile > To.IsVolatile)
    return {};
  if (From.Core == To.Core || (To.Core == "v" && From.Core.front() != 'F'))
    return 0;

  bool IsUnsure = From.Core.front() == 'P' && To.Core.front() == 'P';
  std::optional<int64_t> Offset;
  if (From.isClass() && To.isClass()) {
    // A pointer may be to a derived class, whose virtual bases lie elsewhere.
    auto *Table = From.IsPointer ? nullptr
                                 : dyn_cast_or_null<GlobalVariable>(findGlobal(
                                       K, ("_ZTV" + From.Core).str()));
    std::string Type = ("_ZTI" + From.Core).str();
    CompleteObject Whole(K, Type, Table);
    Offset = Whole.findPublic(("_ZTI" + To.Core).str());
    IsUnsure = !Offset && Whole.mayHaveOtherBases();
  }
  if (IsUnsure)
    K.error(&At, "cannot tell whether this handler takes the " +
                     StringRef(demangle(Thrown)).split("for ").second +
                     " that the kernel throws; throw a class whose bases are "
                     "all defined in this file");
  return Offset;
}

static Value *lowerCatchOffset(Kernel &K, CallInst &Call) {
  IRBuilder<> B(&Call);
  Value *Result = B.getInt64(-1);
  for (auto [Index, Thrown] : enumerate(K.ThrownTypes))
    if (auto Offset =
            match(K, Call, Thrown.Name, Call.getArgOperand(1)->getName()))
      Result = B.CreateSelect(
          B.CreateICmpEQ(Call.getArgOperand(0), B.getInt32(Index)),
          B.getInt64(*Offset), Result);
  return Result;
}

/// The value that stands for Call; null if Call stays.
static Value *lower(Kernel &K, CallInst &Call) {
  IRBuilder<> B(&Call);
  StringRef Name = calleeName(&Call);
  if (Name == CatchOffsetName)
    return lowerCatchOffset(K, Call);
  if (Name == PlacedFailureName)
    return K.placeFailure(Call);
  if (Name == StartUnwindingName)
    return B.CreateStore(Call.getArgOperand(0), itemVariable(B, StateVariable));
  if (Name == ThrowingName)
    return B.CreateIsNotNull(
        B.CreateLoad(B.getPtrTy(), itemVariable(B, StateVariable)));
  return nullptr;
}

void ferry::resolveExceptions(Kernel &K) {
  if (!K.Source.Catches)
    return;
  for (CallInst *Call : collect<CallInst>(K))
    if (Value *Result = lower(K, *Call))
      replaceAndErase(Call, Result);
  Type *Ty = ArrayType::get(PointerType::getUnqual(K.context()), StateWords);
  if (Value *State = defineItemVariable(K, StateVariable, Ty))
    IRBuilder<>(afterVariables(K.entry()))
        .CreateStore(Constant::getNullValue(Ty), State);
  tidy(K, K.entry());
}
