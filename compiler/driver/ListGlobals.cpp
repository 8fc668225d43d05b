#include "driver/ListGlobals.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace ferry;

static constexpr StringLiteral TableName = "ferry.globals";
/// The runtime protects memory in chunks of this size.
static constexpr uint64_t ChunkSize = 64 << 10;
/// A smaller variable travels with each launch that reaches it.
static constexpr uint64_t LeastForOwnChunks = 4 * ChunkSize;

static bool isInFerrysNamespace(StringRef Symbol) {
  if (!Symbol.consume_front("_Z"))
    return false;
  // A temporary is named after its reference, and a static after its function.
  Symbol.consume_front("GR");
  Symbol = Symbol.ltrim('Z');
  constexpr StringLiteral Qualifiers = "rVKRO";
  return Symbol.consume_front("N") &&
         Symbol.ltrim(Qualifiers).starts_with("5ferry");
}

/// What the compiler, its instrumentation or Ferry keeps for itself.
static bool isBookkeeping(const GlobalVariable &G) {
  // The first two are vtables with type information, and guards.
  constexpr StringLiteral Prefixes[] = {
      "_ZT",      "_ZGV",   "llvm.",   "__llvm_", "__prof", "__covrec_",
      "__sancov", "__asan", "___asan", "ferry.",  "ferry:"};
  StringRef Name = G.getName();
  return Name.empty() || G.getSection() == "llvm.metadata" ||
         isInFerrysNamespace(Name) || any_of(Prefixes, [&](StringRef Prefix) {
           return Name.starts_with(Prefix);
         });
}

static bool mayHaveAddressTaken(const GlobalVariable &G) {
  if (!G.hasLocalLinkage())
    return true;
  return any_of(G.uses(), [](const Use &U) {
    bool IsStoredTo = isa<StoreInst>(U.getUser()) &&
                      U.getOperandNo() == StoreInst::getPointerOperandIndex();
    return !IsStoredTo && !isa<LoadInst>(U.getUser());
  });
}

static uint64_t sizeOf(const GlobalVariable &G) {
  return G.getDataLayout().getTypeAllocSize(G.getValueType());
}

static bool belongsInTable(const GlobalVariable &G) {
  // The linker may discard the section, and nothing else defines the symbol.
  bool MayVanish = G.hasLocalLinkage() && G.hasComdat();
  return !G.isDeclarationForLinker() && !G.isThreadLocal() &&
         G.getAddressSpace() == 0 && !MayVanish && !isBookkeeping(G) &&
         mayHaveAddressTaken(G) && sizeOf(G) != 0;
}

/// A program may count on the spacing in a section that it names, and a weak
/// definition may give way to any other.
static bool canBePadded(const GlobalVariable &G) {
  return !G.hasSection() && !G.hasImplicitSection() &&
         (G.hasExternalLinkage() || G.hasLocalLinkage() ||
          G.hasLinkOnceODRLinkage() || G.hasWeakODRLinkage());
}

/// Replaces G by a variable of Size bytes that starts with G's value.
static GlobalVariable *grow(GlobalVariable &G, uint64_t Size, Align Least) {
  Type *Spare =
      ArrayType::get(Type::getInt8Ty(G.getContext()), Size - sizeOf(G));
  Constant *Value = ConstantStruct::getAnon(
      {G.getInitializer(), Constant::getNullValue(Spare)}, /*Packed=*/true);
  auto *Grown =
      new GlobalVariable(*G.getParent(), Value->getType(), G.isConstant(),
                         G.getLinkage(), Value, "", &G);
  Grown->copyAttributesFrom(&G);
  Grown->copyMetadata(&G, 0);
  Grown->setComdat(G.getComdat());
  Grown->setAlignment(std::max(Least, G.getDataLayout().getPreferredAlign(&G)));
  Grown->takeName(&G);
  G.replaceAllUsesWith(Grown);
  G.eraseFromParent();
  return Grown;
}

static Constant *entryFor(GlobalVariable *G, bool Pads) {
  const uint64_t Size = sizeOf(*G);
  auto Kind = G->isConstant() ? GlobalKind::Constant : GlobalKind::Variable;
  if (Pads && canBePadded(*G)) {
    // The linker merges literals, but only as they are.
    bool IsLiteral = G->isConstant() && G->hasGlobalUnnamedAddr();
    if (!G->isConstant() && Size >= LeastForOwnChunks) {
      G = grow(*G, alignTo(Size + 1, ChunkSize), Align(ChunkSize));
      Kind = GlobalKind::VariableInOwnChunks;
    } else if (G->getValueType()->isAggregateType() && !IsLiteral) {
      G = grow(*G, Size + 1, Align(1));
    }
  }
  Type *Int64 = Type::getInt64Ty(G->getContext());
  return ConstantStruct::getAnon({G, ConstantInt::get(Int64, Size),
                                  ConstantInt::get(Int64, uint64_t(Kind))});
}

/// A function that only calls Callee.
static Function *defineCaller(Module &M, StringRef Name, StringRef Callee,
                              ArrayRef<Value *> Arguments) {
  IRBuilder<> B(M.getContext());
  Function *Caller =
      Function::createWithDefaultAttr(FunctionType::get(B.getVoidTy(), false),
                                      Function::InternalLinkage, 0, Name, &M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Caller));
  SmallVector<Type *, 2> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  B.CreateCall(M.getOrInsertFunction(
                   Callee, FunctionType::get(B.getVoidTy(), Types, false)),
               Arguments);
  B.CreateRetVoid();
  return Caller;
}

void ferry::listGlobals(Module &M, bool Pads) {
  // An object with both code and bitcode ends the pipeline twice.
  if (M.getNamedGlobal(TableName))
    return;
  SmallVector<GlobalVariable *> Listed;
  for (GlobalVariable &G : M.globals())
    if (belongsInTable(G))
      Listed.push_back(&G);
  SmallVector<Constant *> Entries;
  for (GlobalVariable *G : Listed)
    Entries.push_back(entryFor(G, Pads));

  IRBuilder<> B(M.getContext());
  Value *Count = B.getInt64(Entries.size());
  Type *Entry = StructType::get(B.getPtrTy(), B.getInt64Ty(), B.getInt64Ty());
  // The table's address stands for the module, so even an empty one needs room.
  if (Entries.empty())
    Entries.push_back(Constant::getNullValue(Entry));
  auto *Ty = ArrayType::get(Entry, Entries.size());
  auto *Table = new GlobalVariable(M, Ty, true, GlobalValue::PrivateLinkage,
                                   ConstantArray::get(Ty, Entries), TableName);

  // Before all of the program's constructors, and after all its destructors.
  constexpr int Priority = 101;
  appendToGlobalCtors(
      M,
      defineCaller(M, "ferry.add_globals", "ferry_add_globals", {Table, Count}),
      Priority);
  appendToGlobalDtors(
      M,
      defineCaller(M, "ferry.remove_globals", "ferry_remove_globals", {Table}),
      Priority);
}
