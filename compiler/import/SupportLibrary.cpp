#include "import/SupportLibrary.h"

#include "llvm/Bitcode/BitcodeReader.h"

using namespace llvm;
using namespace ferry;

// Both are compiled when Ferry is built.
static constexpr unsigned char SupportBitcode[] = {
#include "support.inc"
};
static constexpr unsigned char ExceptionsBitcode[] = {
#include "exceptions.inc"
};

static std::unique_ptr<Module> readLazily(ArrayRef<unsigned char> Bitcode,
                                          LLVMContext &Context) {
  return cantFail(getLazyBitcodeModule(
      MemoryBufferRef(toStringRef(Bitcode), "support"), Context));
}

Module &ferry::standardExceptions(KernelSource &Source) {
  std::unique_ptr<Module> &Library = Source.StandardExceptions;
  if (Library)
    return *Library;
  Library = readLazily(ExceptionsBitcode, Source.Host.getContext());
  for (GlobalValue &G : Library->global_values())
    if (G.hasLocalLinkage())
      G.setName("ferry_exception_" + G.getName());
  return *Library;
}

CallInst *ferry::callSupport(IRBuilderBase &B, const Twine &Name, Type *Result,
                             ArrayRef<Value *> Args) {
  auto Types = map_to_vector(Args, [](Value *V) { return V->getType(); });
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                          (SupportPrefix + Name).str(),
                          FunctionType::get(Result, Types, false)),
                      Args);
}

Module &ferry::supportLibrary(Kernel &K) {
  std::unique_ptr<Module> &Library = K.Source.SupportLibrary;
  if (Library)
    return *Library;
  Library = readLazily(SupportBitcode, K.context());
  // Its helpers must not be mistaken for the host's functions.
  for (Function &F : *Library)
    if (!F.isDeclaration() && !F.getName().starts_with(SupportPrefix))
      F.setName(SupportPrefix + F.getName());
  return *Library;
}

bool ferry::supportLibraryDefines(Kernel &K, StringRef Name) {
  return supportLibrary(K).getFunction((SupportPrefix + Name).str());
}

/// The values' bytes, one after another, as values of other types.
static SmallVector<Value *> repack(IRBuilderBase &B, ArrayRef<Value *> Values,
                                   StructType *From, StructType *To) {
  Function &F = *B.GetInsertBlock()->getParent();
  AllocaInst *Bytes = IRBuilder<>(&*startOf(F)).CreateAlloca(From);
  Bytes->setAlignment(Align(16));
  // Padding on one side may be part of a number on the other.
  B.CreateMemSet(Bytes, B.getInt8(0), sizeOf(*Bytes), Bytes->getAlign());
  for (auto [N, V] : enumerate(Values))
    B.CreateStore(V, B.CreateStructGEP(From, Bytes, N));
  SmallVector<Value *> Results;
  for (auto [N, Ty] : enumerate(To->elements()))
    Results.push_back(B.CreateLoad(Ty, B.CreateStructGEP(To, Bytes, N)));
  return Results;
}

Value *ferry::callWithOtherConvention(Kernel &K, IRBuilderBase &B,
                                      CallInst &Call, StringRef Name) {
  FunctionType *Given = Call.getFunctionType();
  FunctionType *Own = supportLibrary(K)
                          .getFunction((SupportPrefix + Name).str())
                          ->getFunctionType();
  if (Given == Own || Given->isVarArg() || Given->getReturnType()->isVoidTy() ||
      Own->getReturnType()->isVoidTy())
    return nullptr;
  auto Row = [&](ArrayRef<Type *> Types) {
    return StructType::get(K.context(), Types);
  };
  auto HaveOneSize = [&](ArrayRef<Type *> A, ArrayRef<Type *> C) {
    return K.layout().getTypeAllocSize(Row(A)) ==
           K.layout().getTypeAllocSize(Row(C));
  };
  if (!HaveOneSize(Given->params(), Own->params()) ||
      !HaveOneSize(Given->getReturnType(), Own->getReturnType()))
    return nullptr;
  auto Args = repack(B, SmallVector<Value *>(Call.args()), Row(Given->params()),
                     Row(Own->params()));
  Value *Result = callSupport(B, Name, Own->getReturnType(), Args);
  return repack(B, Result, Row(Own->getReturnType()),
                Row(Given->getReturnType()))
      .front();
}
