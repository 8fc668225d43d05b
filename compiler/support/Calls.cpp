#include "support/Calls.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include <map>

using namespace llvm;
using namespace ferry;

SmallVector<CallInst *> ferry::callSitesOf(Function &F) {
  SmallVector<CallInst *> Sites;
  for (Use &U : F.uses())
    if (auto *Call = dyn_cast<CallInst>(U.getUser());
        Call && Call->isCallee(&U))
      Sites.push_back(Call);
  return Sites;
}

SetVector<Function *> ferry::reachedFrom(Function &F) {
  SetVector<Function *> Reached;
  Reached.insert(&F);
  for (size_t I = 0; I < Reached.size(); ++I)
    for (CallInst *Call : collect<CallInst>(*Reached[I]))
      if (Function *Callee = Call->getCalledFunction())
        Reached.insert(Callee);
  return Reached;
}

bool ferry::isHostFunction(const Function &F) {
  StringRef Name = F.getName();
  return F.isDeclaration() && !F.isIntrinsic() && !Name.starts_with("ferry.") &&
         !primitiveNamed(Name);
}

Function &ferry::moveBody(Function &Old, FunctionType *Ty) {
  Function *New = Function::Create(Ty, Function::InternalLinkage,
                                   "ferry_function", Old.getParent());
  New->addFnAttrs(
      AttrBuilder(Old.getContext(), Old.getAttributes().getFnAttrs()));
  New->setSubprogram(Old.getSubprogram());
  New->splice(New->end(), &Old);
  return *New;
}

void ferry::changeParameters(Function &F, ArrayRef<NewParameter> Added) {
  SmallVector<NewParameter> All;
  for (Argument &Arg : F.args())
    All.push_back({&Arg, [N = Arg.getArgNo()](CallInst &Site) {
                     return Site.getArgOperand(N);
                   }});
  append_range(All, Added);
  erase_if(All, [](auto &P) { return !P.StandIn || P.StandIn->use_empty(); });

  auto Types = map_to_vector(All, [](auto &P) { return P.StandIn->getType(); });
  Function &New =
      moveBody(F, FunctionType::get(F.getReturnType(), Types, false));
  for (auto [P, Arg] : zip(All, New.args()))
    P.StandIn->replaceAllUsesWith(&Arg);
  for (const NewParameter &P : Added)
    if (P.StandIn)
      cast<Instruction>(P.StandIn)->eraseFromParent();
  for (CallInst *Site : callSitesOf(F)) {
    auto Args = map_to_vector(All, [&](auto &P) { return P.Argument(*Site); });
    replaceAndErase(Site, IRBuilder<>(Site).CreateCall(&New, Args));
  }
  New.takeName(&F);
  F.eraseFromParent();
}

void ferry::passDown(Kernel &K, function_ref<bool(CallInst &)> Matches) {
  auto Functions = K.functions();
  for (Function *F : drop_end(Functions)) {
    std::map<SmallVector<Value *, 4>, CallInst *> Seen;
    SmallVector<NewParameter> Added;
    for (CallInst *Call : collect<CallInst>(*F)) {
      if (!Matches(*Call))
        continue;
      auto [It, IsNew] =
          Seen.try_emplace(to_vector<4>(Call->operand_values()), Call);
      if (!IsNew) {
        replaceAndErase(Call, It->second);
        continue;
      }
      Added.push_back({Call,
                       [Callee = Call->getCalledFunction(),
                        Args = SmallVector<Value *>(Call->args())](
                           CallInst &Site) -> Value * {
                         return IRBuilder<>(&Site).CreateCall(Callee, Args);
                       }});
    }
    if (!Added.empty())
      changeParameters(*F, Added);
  }
}

static constexpr StringLiteral VariablePrefix = "ferry.variable.";

Value *ferry::itemVariable(IRBuilderBase &B, StringRef Name) {
  return callOperation(B, VariablePrefix + Name, Effect::Pure, B.getPtrTy(),
                       {});
}

bool ferry::isItemVariable(const Value *V) {
  return calleeName(V).starts_with(VariablePrefix);
}

AllocaInst *ferry::defineItemVariable(Kernel &K, StringRef Name, Type *Ty) {
  Function *Operation = K.M->getFunction((VariablePrefix + Name).str());
  if (!Operation || Operation->use_empty())
    return nullptr;
  passDown(K, [&](CallInst &C) { return C.getCalledFunction() == Operation; });
  AllocaInst *Variable = IRBuilder<>(&*startOf(K.entry())).CreateAlloca(Ty);
  for (CallInst *Call : callSitesOf(*Operation))
    if (Call->getFunction() == &K.entry())
      replaceAndErase(Call, Variable);
  return Variable;
}

bool ferry::isUsersFunction(const Session &S, const Function &F) {
  DISubprogram *Program = F.getSubprogram();
  return Program && S.userFrame(DILocation::get(
                        F.getContext(), Program->getLine(), 0, Program));
}

bool ferry::isUsersCallable(const Session &S, const Function &F) {
  return isUsersFunction(S, F) &&
         F.getSubprogram()->getName().starts_with("operator()");
}
