#include "support/Kernel.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace ferry;

int32_t KernelSource::symbolIndex(GlobalValue *HostValue) {
  Symbols.insert(HostValue);
  return int32_t(find(Symbols, HostValue) - Symbols.begin());
}

Function &Kernel::entry() const {
  return *M->getFunction(rt::entry_point_name);
}

using CalleeLists = DenseMap<Function *, SmallSetVector<Function *, 4>>;

/// Takes each function's list out as it visits it.
static void addCalleesFirst(Function &F, CalleeLists &Unvisited,
                            SmallVectorImpl<Function *> &Order) {
  auto Found = Unvisited.find(&F);
  if (Found == Unvisited.end())
    return;
  auto Callees = std::move(Found->second);
  Unvisited.erase(Found);
  for (Function *Callee : Callees)
    addCalleesFirst(*Callee, Unvisited, Order);
  Order.push_back(&F);
}

SmallVector<Function *> Kernel::functions() const {
  // Every pass asks, so this looks at the calls and not at all instructions.
  CalleeLists Callees;
  for (Function &F : *M) {
    if (F.isDeclaration())
      continue;
    Callees.try_emplace(&F);
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallInst>(U);
          Call && Call->getParent() && Call->getCalledFunction() == &F)
        Callees[Call->getFunction()].insert(&F);
  }
  SmallVector<Function *> Order;
  addCalleesFirst(entry(), Callees, Order);
  return Order;
}

/// Unlike LLVM's function, this shares the host's debug information.
static std::unique_ptr<Module> copyModule(Module &Old) {
  auto New = std::make_unique<Module>(Old.getName(), Old.getContext());
  New->setDataLayout(Old.getDataLayout());
  ValueToValueMapTy Map;
  for (GlobalVariable &G : Old.globals()) {
    auto *Copy = new GlobalVariable(
        *New, G.getValueType(), G.isConstant(), G.getLinkage(), nullptr,
        G.getName(), nullptr, G.getThreadLocalMode(), G.getAddressSpace());
    Copy->setAlignment(G.getAlign());
    Map[&G] = Copy;
  }
  for (Function &F : Old) {
    Function *Copy = Function::Create(F.getFunctionType(), F.getLinkage(),
                                      F.getName(), *New);
    Copy->setAttributes(F.getAttributes());
    Copy->setSubprogram(F.getSubprogram());
    Map[&F] = Copy;
    for (auto [Before, After] : zip(F.args(), Copy->args()))
      Map[&Before] = &After;
    for (BasicBlock &Block : F)
      Map[&Block] = CloneBasicBlock(&Block, Map, "", Copy);
  }
  for (auto [Before, After] : zip(Old.globals(), New->globals()))
    if (Before.hasInitializer())
      After.setInitializer(
          MapValue(Before.getInitializer(), Map, RF_NoModuleLevelChanges));
  for (Function &F : *New)
    for (Instruction &I : instructions(F))
      RemapInstruction(&I, Map, RF_NoModuleLevelChanges);
  return New;
}

std::unique_ptr<Kernel> Kernel::fork() const {
  assert(Form.parameters.empty());
  auto Copy = std::make_unique<Kernel>(Source, copyModule(*M));
  Copy->Shape = Shape;
  Copy->HasRecursion = HasRecursion;
  Copy->Form = Form;
  Copy->Uses = Uses;
  Copy->ValueNames = ValueNames;
  Copy->ValueTypes = ValueTypes;
  Copy->MarkedValues = MarkedValues;
  Copy->HasDoubtfulPointers = HasDoubtfulPointers;
  Copy->ServesAliasedLaunches = ServesAliasedLaunches;
  Copy->PlacedFailures = PlacedFailures;
  return Copy;
}

/// One of the calls of the function that I is in; null for the entry point.
static const Instruction *someCallAround(const Instruction &I) {
  for (const User *By : I.getFunction()->users())
    if (const auto *Call = dyn_cast<CallInst>(By))
      return Call;
  return nullptr;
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
  // The user's frames, from the innermost. A recursion may lead back.
  SmallVector<const DILocation *> Frames;
  SmallPtrSet<const Instruction *, 8> Seen;
  for (; At && Seen.insert(At).second; At = someCallAround(*At))
    for (const DILocation *Frame = S.userFrame(At->getDebugLoc()); Frame;
         Frame = S.userFrame(Frame->getInlinedAt()))
      Frames.push_back(Frame);
  const DILocation *Frame = Frames.empty() ? nullptr : Frames.front();
  auto Say = [&](Severity Level, const DILocation *Loc, const Twine &Text) {
    if (Source.MayDecline)
      Source.Declined.push_back({SourcePlace::of(Loc), Text.str()});
    else
      S.report(Level, SourcePlace::of(Loc), Text.str());
  };
  auto Note = [&](const char *Text, const DILocation *Loc) {
    StringRef Name = Loc->getScope()->getSubprogram()->getName();
    if (Name == "operator()")
      Say(Severity::Note, Loc, Text + Twine(" a function object"));
    else
      Say(Severity::Note, Loc, Text + Twine(" '") + Name + "'");
  };
  Say(Severity::Error, Frame ? Frame : Source.LaunchSite, Message);
  if (Exact && Exact != Frame && Exact->getLine())
    Note("inside", Exact);
  if (!Frame)
    return;
  for (const DILocation *Caller : drop_begin(Frames))
    Note("called from", Caller);
  if (!Source.MayDecline)
    Say(Severity::Note, Source.LaunchSite,
        Source.IsCuda ? "in this kernel" : "in the kernel launched here");
}

void Kernel::remark(const Instruction *At, StringRef Text) {
  // What only the checked form does is no news for most launches.
  if (Form.checked ||
      any_of(Source.Remarks, [&](auto &Known) { return Known.second == Text; }))
    return;
  const DILocation *Frame =
      At ? Source.S.userFrame(At->getDebugLoc()) : nullptr;
  Source.Remarks.emplace_back(Frame ? Frame : Source.LaunchSite, Text);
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

void Kernel::failAs(IRBuilderBase &B, Value *Number) {
  CallInst *Call =
      callOperation(B, "ferry.fail", Effect::Opaque, B.getVoidTy(), {Number});
  Call->getCalledFunction()->setDoesNotReturn();
  Call->getCalledFunction()->removeFnAttr(Attribute::WillReturn);
  Call->getCalledFunction()->setOnlyAccessesInaccessibleMemory();
  Call->setCannotMerge();
  B.CreateUnreachable();
}

void Kernel::fail(IRBuilderBase &B, const Twine &Message) {
  Form.failures.push_back(Message.str());
  // The line is known only after inlining.
  failAs(B, B.getInt32(Form.failures.size() - 1));
}

void Kernel::leave(IRBuilderBase &B) {
  failAs(B, ConstantInt::getSigned(B.getInt32Ty(), rt::none));
}

Value *Kernel::placeFailure(CallInst &Call) {
  auto *Number = dyn_cast<ConstantInt>(Call.getArgOperand(0));
  if (!Number || Number->getValue().uge(Form.failures.size()))
    return Call.getArgOperand(0);
  const DILocation *Frame = Source.S.userFrame(Call.getDebugLoc());
  std::string Text = fileAndLine(Frame ? Frame : Source.LaunchSite) + ": " +
                     Form.failures[Number->getZExtValue()];
  auto Index = find(PlacedFailures, Text) - PlacedFailures.begin();
  if (size_t(Index) == PlacedFailures.size())
    PlacedFailures.push_back(Text);
  return ConstantInt::get(Number->getType(), FirstPlacedFailure + Index);
}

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

ReturnInst *ferry::returnAnything(Function &F) {
  Type *Ty = F.getReturnType();
  return ReturnInst::Create(
      F.getContext(), Ty->isVoidTy() ? nullptr : Constant::getNullValue(Ty));
}
