#include "import/Import.h"

#include "import/Exceptions.h"
#include "import/Globals.h"
#include "import/Rewrites.h"
#include "import/SharedCode.h"
#include "import/SupportLibrary.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace ferry;

/// Call it for each definition that is copied into the kernel.
static void dependOn(Kernel &K, GlobalValue &Definition) {
  if (Module *Home = Definition.getParent();
      Home != &K.Source.Host && Home != K.Source.SupportLibrary.get() &&
      Home != K.Source.StandardExceptions.get())
    K.Source.symbolIndex(hostGlobal(K, *ImportedCode::versionOf(*Home)));
}

namespace {

/// Declares each global in the kernel's module when it is first mentioned.
class Importer final : public ValueMaterializer {
public:
  explicit Importer(Kernel &K) : K(K) {}

  Constant *import(Constant *C);
  void importBody(Function &From, Function &To);

private:
  Value *materialize(Value *V) override;
  void importInitialisers();

  // The modules share a context, so metadata needs no copy.
  static constexpr RemapFlags Flags = RF_NoModuleLevelChanges;
  Kernel &K;
  ValueToValueMapTy Map;
  SmallVector<std::pair<GlobalVariable *, Constant *>> Initialisers;
};

} // namespace

Value *Importer::materialize(Value *V) {
  auto *G = dyn_cast<GlobalValue>(V);
  if (!G)
    return nullptr;
  if (auto *Alias = dyn_cast<GlobalAlias>(G))
    G = Alias->getAliaseeObject();
  if (!G->hasName())
    G->setName("ferry.unnamed");
  if (GlobalValue *Known = K.M->getNamedValue(G->getName()))
    return Known;

  if (auto *Ty = dyn_cast<FunctionType>(G->getValueType())) {
    Function *F =
        Function::Create(Ty, Function::ExternalLinkage, G->getName(), *K.M);
    if (auto P = primitiveNamed(F->getName()))
      setEffect(*F, effectOf(*P));
    else if (auto *Original = dyn_cast<Function>(G))
      F->setAttributes(Original->getAttributes());
    return F;
  }
  auto *Original = cast<GlobalVariable>(G);
  // CUDA's `__shared__`.
  if (Original->getAddressSpace() == LocalSpace) {
    GlobalVariable *Shared =
        K.localVariable(K.layout().getTypeAllocSize(G->getValueType()),
                        Original->getPointerAlignment(K.layout()));
    Shared->setName(G->getName());
    return Shared;
  }
  if (Original->isDeclaration())
    if (auto *Found =
            dyn_cast_or_null<GlobalVariable>(findGlobal(K, G->getName())))
      G = Original = Found;
  dependOn(K, *Original);
  auto *Variable =
      new GlobalVariable(*K.M, G->getValueType(), Original->isConstant(),
                         GlobalValue::ExternalLinkage, nullptr, G->getName(),
                         nullptr, G->getThreadLocalMode());
  Variable->setAlignment(Original->getPointerAlignment(K.layout()));
  if (Original->isConstant() && Original->hasDefinitiveInitializer())
    Initialisers.push_back({Variable, Original->getInitializer()});
  return Variable;
}

void Importer::importInitialisers() {
  while (!Initialisers.empty()) {
    auto [Variable, Value] = Initialisers.pop_back_val();
    Variable->setInitializer(MapValue(Value, Map, Flags, nullptr, this));
  }
}

Constant *Importer::import(Constant *C) {
  Constant *Result = MapValue(C, Map, Flags, nullptr, this);
  importInitialisers();
  return Result;
}

void Importer::importBody(Function &From, Function &To) {
  for (auto [Old, New] : zip(From.args(), To.args()))
    Map[&Old] = &New;
  for (BasicBlock &Block : From)
    Map[&Block] = CloneBasicBlock(&Block, Map, "", &To);
  for (Instruction &I : instructions(To)) {
    I.dropDbgRecords();
    RemapInstruction(&I, Map, Flags, nullptr, this);
  }
  To.setAttributes(From.getAttributes());
  To.setSubprogram(From.getSubprogram());
  importInitialisers();

  lowerExceptionEdges(K, To);
  stripHostResidue(To);
  applyForm(K, To);
  recogniseMemberCalls(To);
  recogniseVirtualBases(To);
  recogniseDynamicTypes(To);
  recogniseFailures(K, To);
  expandHostVectors(To);
  replaceLibraryCalls(K, To);
}

Constant *ferry::importConstant(Kernel &K, Constant *HostValue) {
  return Importer(K).import(HostValue);
}

static Function *findDefinition(Kernel &K, const Function &F) {
  if (F.isIntrinsic() || primitiveNamed(F.getName()))
    return nullptr;
  GlobalValue *Found = F.getName().starts_with(SupportPrefix)
                           ? supportLibrary(K).getFunction(F.getName())
                           : findGlobal(K, F.getName());
  auto *Definition =
      Found ? dyn_cast<Function>(Found->getAliaseeObject()) : nullptr;
  if (!Definition || Definition->isDeclaration() ||
      Definition->getFunctionType() != F.getFunctionType())
    return nullptr;
  cantFail(Definition->materialize());
  if (Definition->isVarArg() &&
      any_of(instructions(*Definition), IsaPred<VAStartInst>))
    return nullptr;
  dependOn(K, *Definition);
  return Definition;
}

void ferry::importCallees(Kernel &K, Function &From) {
  SetVector<Function *> Reached;
  Reached.insert(&From);
  for (size_t I = 0; I < Reached.size(); ++I) {
    Function &F = *Reached[I];
    if (F.isDeclaration())
      if (Function *Definition = findDefinition(K, F))
        Importer(K).importBody(*Definition, F);
    for (CallBase *Call : collect<CallBase>(F))
      if (Function *Callee = Call->getCalledFunction())
        Reached.insert(Callee);
  }
}

void ferry::importEntry(Kernel &K) {
  // The host's sizes and alignments, but a GPU's integers: with 64 bits among
  // the native widths, the optimiser widens every loop counter. That costs a
  // matrix product a twentieth of its speed, and suits only the form for CPUs.
  StringRef Layout = K.Source.Host.getDataLayoutStr();
  auto [Before, After] = Layout.split("-n8:16:32:64");
  K.M->setDataLayout(K.Shape == GroupShape::Single
                         ? Layout.str()
                         : (Before + "-n8:16:32" + After).str());
  Function &From = *K.Source.HostEntry;
  Importer(K).importBody(From, *Function::Create(From.getFunctionType(),
                                                 Function::ExternalLinkage,
                                                 rt::entry_point_name, *K.M));
}
