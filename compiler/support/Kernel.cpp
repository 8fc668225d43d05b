#include "support/Kernel.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

int32_t KernelSource::symbolIndex(GlobalValue *HostValue) {
  Symbols.insert(HostValue);
  return int32_t(find(Symbols, HostValue) - Symbols.begin());
}

Function &Kernel::entry() const {
  return *M->getFunction(rt::entry_point_name);
}

void Kernel::error(const Instruction *At, const Twine &Message) {
  // One mistake tends to show in many instructions, and in every form.
  if (std::exchange(Source.Failed, true))
    return;
  if (Source.Guesses.withholdsErrors()) {
    Source.Guesses.Objection = Message.str();
    return;
  }
  const Session &S = Source.S;
  const DILocation *Exact = At ? At->getDebugLoc().get() : nullptr;
  const DILocation *Frame = S.userFrame(Exact);
  S.Report(Severity::Error, SourcePlace::of(Frame ? Frame : Source.LaunchSite),
           Message.str());
  auto Note = [&](const char *Text, const DILocation *Loc) {
    StringRef Name = Loc->getScope()->getSubprogram()->getName();
    S.Report(Severity::Note, SourcePlace::of(Loc),
             Name == "operator()" ? (Text + Twine(" a function object")).str()
                                  : (Text + Twine(" '") + Name + "'").str());
  };
  if (Exact && Exact != Frame && Exact->getLine())
    Note("inside", Exact);
  if (!Frame)
    return;
  while ((Frame = S.userFrame(Frame->getInlinedAt())))
    Note("called from", Frame);
  S.Report(Severity::Note, SourcePlace::of(Source.LaunchSite),
           "in the kernel launched here");
}

void Kernel::internalError(const Twine &Message) {
  error(nullptr, "Ferry could not compile this kernel, which is a fault in "
                 "Ferry: " +
                     Message);
}

Value *Kernel::parameter(IRBuilderBase &B, Type *Ty, rt::parameter_kind Kind,
                         int32_t Index, int64_t Offset) {
  return callOperation(
      B, "ferry.parameter." + typeSuffix(Ty), Effect::Pure, Ty,
      {B.getInt8(uint8_t(Kind)), B.getInt32(Index), B.getInt64(Offset)});
}

std::optional<rt::parameter> Kernel::parameterOf(const Value *V) {
  if (!calleeName(V).starts_with("ferry.parameter."))
    return {};
  const auto *Call = cast<CallInst>(V);
  auto Operand = [&](unsigned N) {
    return cast<ConstantInt>(Call->getArgOperand(N))->getSExtValue();
  };
  return rt::parameter{
      rt::parameter_kind(Operand(0)), int32_t(Operand(1)), Operand(2),
      uint8_t(Call->getDataLayout().getTypeStoreSize(V->getType()))};
}

Value *Kernel::capture(IRBuilderBase &B, unsigned Index) {
  return callOperation(B, "ferry.capture", Effect::Pure, B.getPtrTy(),
                       {B.getInt32(Index)});
}

std::optional<unsigned> Kernel::captureOf(const Value *V) {
  if (calleeName(V) != "ferry.capture")
    return {};
  return cast<ConstantInt>(cast<CallInst>(V)->getArgOperand(0))->getZExtValue();
}

/// Site indexes Form.failures.
/// lowerFailures() adds the line, which is known only after inlining.
static void emitFailure(IRBuilderBase &B, int32_t Site) {
  CallInst *Call = callOperation(B, "ferry.fail", Effect::Opaque, B.getVoidTy(),
                                 {B.getInt32(Site)});
  Call->getCalledFunction()->setDoesNotReturn();
  Call->getCalledFunction()->removeFnAttr(Attribute::WillReturn);
  Call->getCalledFunction()->setOnlyAccessesInaccessibleMemory();
  Call->setCannotMerge();
  B.CreateUnreachable();
}

void Kernel::fail(IRBuilderBase &B, const Twine &Message) {
  Form.failures.push_back(Message.str());
  emitFailure(B, int32_t(Form.failures.size() - 1));
}

void Kernel::leave(IRBuilderBase &B) { emitFailure(B, rt::none); }

bool Kernel::isFailure(const Value *V) { return calleeName(V) == "ferry.fail"; }

void Kernel::require(Value *Holds, Instruction *Before, const Twine &Message) {
  Instruction *End = SplitBlockAndInsertIfElse(Holds, Before->getIterator(),
                                               /*Unreachable=*/true);
  IRBuilder<> B(End);
  B.SetCurrentDebugLocation(Before->getDebugLoc());
  fail(B, Message);
  End->eraseFromParent();
}

GlobalVariable *Kernel::localVariable(uint64_t Size, Align Alignment) {
  // Whole words, because narrow atomics work on the word around them.
  Type *Ty = ArrayType::get(Type::getInt8Ty(context()),
                            alignTo(std::max<uint64_t>(Size, 1), 4));
  auto *Variable = new GlobalVariable(
      *M, Ty, false, GlobalValue::InternalLinkage, PoisonValue::get(Ty),
      "ferry.local", nullptr, GlobalValue::NotThreadLocal, LocalSpace);
  // The largest alignment lets a GPU use its widest loads.
  Align Least = Size >= LargestAlignment.value() ? LargestAlignment : Align(4);
  Variable->setAlignment(std::clamp(Alignment, Least, LargestAlignment));
  return Variable;
}

uint64_t ferry::sizeOf(const AllocaInst &Variable) {
  return Variable.getAllocationSize(Variable.getDataLayout())
      .value_or(TypeSize::getZero());
}

Function &ferry::moveEntry(Function &Old, ArrayRef<Type *> Types) {
  Function *New = Function::Create(
      FunctionType::get(Type::getVoidTy(Old.getContext()), Types, false),
      Function::ExternalLinkage, "", Old.getParent());
  New->splice(New->end(), &Old);
  New->takeName(&Old);
  return *New;
}
