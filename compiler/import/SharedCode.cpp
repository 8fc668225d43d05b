#include "import/SharedCode.h"

#include "support/Primitives.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace ferry;

static constexpr StringLiteral SectionName = ".ferry.ir";
/// Stands for the uses in bodies that an importer has not read.
static constexpr StringLiteral AddressTaken = "ferry.address-taken";
/// The linker prints the name, so it is the error message.
static constexpr StringLiteral VersionPrefix =
    "ferry: link with, and compile the kernels again after each change of, ";

bool ferry::isAddressTaken(const Constant &F) {
  if (const auto *Known = dyn_cast<Function>(&F);
      Known && Known->hasFnAttribute(AddressTaken))
    return true;
  // A kernel's entry point also goes to the runtime, for the host device.
  if (any_of(F.users(), [](const User *By) {
        return is_contained({DescribeName, DescribeCallName}, calleeName(By));
      }))
    return false;
  return any_of(F.uses(), [](const Use &U) {
    if (const auto *Call = dyn_cast<CallBase>(U.getUser()))
      return !Call->isCallee(&U) && !calleeName(Call).starts_with("__cxa_");
    if (const auto *G = dyn_cast<GlobalValue>(U.getUser()))
      return isa<GlobalVariable>(G) && !G->getName().starts_with("_ZTV") &&
             !G->getName().starts_with("llvm.") &&
             !G->getName().starts_with("ferry.");
    const auto *Holder = dyn_cast<Constant>(U.getUser());
    return !Holder || isAddressTaken(*Holder);
  });
}

/// It ignores what differs between the code of a program and of a library.
static uint64_t hashOfCode(const Module &M) {
  std::string Text = utohexstr(StructuralHash(M, /*DetailedHash=*/true));
  raw_string_ostream OS(Text);
  auto AddNumbers = [&](const User &Holder, auto &Self) -> void {
    for (const Value *Operand : Holder.operand_values())
      if (const auto *Data = dyn_cast<ConstantDataSequential>(Operand))
        OS << Data->getRawDataValues();
      else if (const auto *Integer = dyn_cast<ConstantInt>(Operand))
        OS << Integer->getValue();
      else if (const auto *Real = dyn_cast<ConstantFP>(Operand))
        OS << Real->getValue().bitcastToAPInt();
      else if (isa<GlobalValue>(Operand))
        OS << Operand->getName();
      else if (const auto *Inner = dyn_cast<Constant>(Operand))
        Self(*Inner, Self);
  };
  for (const GlobalVariable &G : M.globals())
    if (!G.getName().starts_with("llvm."))
      AddNumbers(G, AddNumbers);
  for (const Function &F : M)
    for (const BasicBlock &Block : F)
      for (const Instruction &I : Block)
        AddNumbers(I, AddNumbers);
  return xxh3_64bits(Text);
}

static void giveNames(Module &M, StringRef Id) {
  for (GlobalObject &G : M.global_objects()) {
    auto *F = dyn_cast<Function>(&G);
    bool HasAddress = !F || isAddressTaken(*F);
    if (F && HasAddress)
      F->addFnAttr(AddressTaken);
    if (G.getName().starts_with("llvm.") || G.getSection() == "llvm.metadata")
      continue;
    if (G.hasLinkOnceODRLinkage() && HasAddress)
      G.setLinkage(GlobalValue::WeakODRLinkage);
    if (!G.hasLocalLinkage() || G.hasComdat())
      continue;
    G.setName(G.getName() + SharedSuffix + Id);
    if (HasAddress) {
      G.setLinkage(GlobalValue::ExternalLinkage);
      G.setVisibility(GlobalValue::HiddenVisibility);
    }
  }
}

static void clear(Module &M) {
  M.dropAllReferences();
  for (GlobalValue &G : make_early_inc_range(M.global_values())) {
    G.removeDeadConstantUsers();
    G.replaceAllUsesWith(PoisonValue::get(G.getType()));
    G.eraseFromParent();
  }
  M.setModuleInlineAsm("");
}

void ferry::exportCode(Module &M, bool Only) {
  StringRef File = sys::path::filename(M.getSourceFileName());
  std::string Id = utohexstr(xxh3_64bits(getUniqueModuleId(&M) + File.str()));
  std::string Version =
      (VersionPrefix + File + " " + Id + "-" + utohexstr(hashOfCode(M))).str();
  giveNames(M, Id);
  Type *Byte = Type::getInt8Ty(M.getContext());
  appendToCompilerUsed(
      M, new GlobalVariable(M, Byte, true, GlobalValue::WeakODRLinkage,
                            ConstantInt::get(Byte, 0), Version));
  SmallString<0> Bitcode;
  raw_svector_ostream OS(Bitcode);
  WriteBitcodeToFile(M, OS);
  if (Only)
    clear(M);
  embedBufferInModule(M, MemoryBufferRef(Bitcode, ""), SectionName, Align(4));
}

GlobalValue *ImportedCode::versionOf(Module &From) {
  return &*find_if(From.globals(), [](const GlobalVariable &G) {
    return G.getName().starts_with(VersionPrefix);
  });
}

Error ImportedCode::addModule(StringRef Bitcode, LLVMContext &Context) {
  auto M = getOwningLazyBitcodeModule(MemoryBuffer::getMemBufferCopy(Bitcode),
                                      Context);
  if (!M)
    return M.takeError();
  for (GlobalValue &G : (*M)->global_values())
    if (!G.isDeclaration() && !G.isInterposable())
      Definitions.try_emplace(G.getName(), &G);
  Modules.push_back(std::move(*M));
  return Error::success();
}

Error ImportedCode::add(MemoryBufferRef File, LLVMContext &Context) {
  file_magic Kind = identify_magic(File.getBuffer());
  if (Kind == file_magic::archive) {
    Error Problem = Error::success();
    object::Archive Members(File, Problem);
    if (Problem)
      return Problem;
    for (const object::Archive::Child &Member : Members.children(Problem)) {
      auto Bytes = Member.getMemoryBufferRef();
      if (Error Inner = Bytes ? add(*Bytes, Context) : Bytes.takeError())
        return Inner;
    }
    return Problem;
  }
  // An object for link-time optimisation.
  if (Kind == file_magic::bitcode) {
    auto Outer = getLazyBitcodeModule(File, Context);
    if (!Outer)
      return Outer.takeError();
    for (GlobalVariable &G : (*Outer)->globals())
      if (G.getSection() == SectionName)
        return addModule(
            cast<ConstantDataArray>(G.getInitializer())->getRawDataValues(),
            Context);
    return Error::success();
  }
  auto Object = object::ObjectFile::createObjectFile(File);
  if (!Object)
    return Object.takeError();
  for (const object::SectionRef &Section : (*Object)->sections())
    if (expectedToOptional(Section.getName()) == SectionName) {
      auto Bytes = Section.getContents();
      return Bytes ? addModule(*Bytes, Context) : Bytes.takeError();
    }
  return Error::success();
}

ImportedCode::ImportedCode(const Session &S, LLVMContext &Context) {
  for (const std::string &Path : S.Imports) {
    auto File = MemoryBuffer::getFile(Path);
    if (Error Problem =
            File ? add(**File, Context) : errorCodeToError(File.getError()))
      S.report(Severity::Error, {},
               "cannot import '" + Path + "': " + toString(std::move(Problem)));
  }
}
