#include "import/Allocation.h"
#include "import/Globals.h"
#include "import/Rewrites.h"
#include "import/SupportLibrary.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace ferry;

/// Functions of <cmath> that the optimiser knows as intrinsics.
static Intrinsic::ID intrinsicFor(StringRef Name) {
  return StringSwitch<Intrinsic::ID>(Name)
      .Case("fabs", Intrinsic::fabs)
      .Case("sqrt", Intrinsic::sqrt)
      .Case("floor", Intrinsic::floor)
      .Case("ceil", Intrinsic::ceil)
      .Case("trunc", Intrinsic::trunc)
      .Case("round", Intrinsic::round)
      .Case("rint", Intrinsic::rint)
      .Case("nearbyint", Intrinsic::rint)
      .Case("copysign", Intrinsic::copysign)
      .Case("fma", Intrinsic::fma)
      .Case("fmin", Intrinsic::minnum)
      .Case("fmax", Intrinsic::maxnum)
      .Case("pow", Intrinsic::pow)
      .Case("exp", Intrinsic::exp)
      .Case("exp2", Intrinsic::exp2)
      .Case("log", Intrinsic::log)
      .Case("log2", Intrinsic::log2)
      .Case("log10", Intrinsic::log10)
      .Case("sin", Intrinsic::sin)
      .Case("cos", Intrinsic::cos)
      .Default(Intrinsic::not_intrinsic);
}

/// Functions of <cmath> that OpenCL has, and that take no pointer.
static constexpr StringLiteral Builtins[] = {
    "acos", "acosh", "asin",      "asinh",     "atan",  "atan2", "atanh",
    "cbrt", "cosh",  "erf",       "erfc",      "exp10", "expm1", "fdim",
    "fmod", "hypot", "ldexp",     "lgamma",    "log1p", "logb",  "sinh",
    "tan",  "tanh",  "nextafter", "remainder", "tgamma"};

static Value *replaceMath(IRBuilderBase &B, CallInst &Call, StringRef Name) {
  if (!Call.arg_size())
    return nullptr;
  SmallVector<Value *, 3> Args(Call.args());
  Type *Ty = Args[0]->getType();
  // See foldLongDouble().
  if (Name == "logl")
    return B.CreateUnaryIntrinsic(Intrinsic::log, Args[0]);
  // "erf" and "modf" end in an f of their own.
  if (Ty->isFloatTy() ? !Name.consume_back("f") : !Ty->isDoubleTy())
    return nullptr;
  if (isa<FPMathOperator>(Call))
    B.setFastMathFlags(Call.getFastMathFlags());
  if (Name == "scalbn")
    Name = "ldexp";
  if (Intrinsic::ID Id = intrinsicFor(Name))
    return B.CreateIntrinsic(Id, {Ty}, Args);
  if (is_contained(Builtins, Name))
    return callBuiltin(B, Name, Ty, Args);
  if (is_contained({"lround", "llround", "lrint", "llrint"}, Name))
    return B.CreateFPToSI(
        B.CreateUnaryIntrinsic(intrinsicFor(Name.ltrim('l')), Args[0]),
        Call.getType());
  return nullptr;
}

static Value *replaceMemory(IRBuilderBase &B, CallInst &Call, StringRef Name) {
  if (Call.arg_size() < 3)
    return nullptr;
  Value *To = Call.getArgOperand(0), *From = Call.getArgOperand(1),
        *Size = Call.getArgOperand(2);
  if (Name == "memcpy")
    B.CreateMemCpy(To, Align(1), From, Align(1), Size);
  else if (Name == "memmove")
    B.CreateMemMove(To, Align(1), From, Align(1), Size);
  else if (Name == "memset")
    B.CreateMemSet(To, B.CreateTrunc(From, B.getInt8Ty()), Size, Align(1));
  else
    return nullptr;
  return To;
}

/// libstdc++ adds to a floating-point atomic with a compare-and-swap loop,
/// which hides the addition from hardware that has an instruction for it.
static Value *replaceFloatAtomic(IRBuilderBase &B, CallInst &Call,
                                 StringRef Name) {
  if (!Name.consume_front("_ZNSt13__atomic_impl15__") ||
      !(Call.getType()->isFloatTy() || Call.getType()->isDoubleTy()))
    return nullptr;
  StringRef Operation = Name.take_front(13);
  if (!Operation.consume_back("_flt"))
    return nullptr;
  Value *Step = Call.getArgOperand(1);
  if (Operation.contains("sub"))
    Step = B.CreateFNeg(Step);
  Value *Order = Operation.starts_with("fetch")
                     ? Call.getArgOperand(2)
                     : B.getInt32(int(AtomicOrderingCABI::seq_cst));
  Value *Old = B.CreateCall(
      Call.getModule()->getOrInsertFunction(
          (SupportPrefix + "fetch_add_" + typeSuffix(Call.getType())).str(),
          Call.getType(), B.getPtrTy(), Call.getType(), B.getInt32Ty()),
      {Call.getArgOperand(0), Step, Order});
  return Operation.starts_with("fetch") ? Old : B.CreateFAdd(Old, Step);
}

/// Clang makes intrinsics of frexp and modf, which give a pair. The support
/// library's functions give the second part through a pointer.
static Value *replacePairedMath(IRBuilderBase &B, CallInst &Call) {
  Intrinsic::ID Id = Call.getIntrinsicID();
  if (Id != Intrinsic::frexp && !calleeName(&Call).starts_with("llvm.modf."))
    return nullptr;
  Type *Ty = Call.getType()->getStructElementType(0);
  Type *SecondTy = Call.getType()->getStructElementType(1);
  if (!Ty->isFloatTy() && !Ty->isDoubleTy())
    return nullptr;
  Value *Second =
      IRBuilder<>(&*startOf(*Call.getFunction())).CreateAlloca(SecondTy);
  Value *First = B.CreateCall(
      Call.getModule()->getOrInsertFunction(
          (SupportPrefix + (Id == Intrinsic::frexp ? "frexp" : "modf") +
           (Ty->isFloatTy() ? "f" : ""))
              .str(),
          Ty, Ty, B.getPtrTy()),
      {Call.getArgOperand(0), Second});
  Value *Pair = B.CreateInsertValue(PoisonValue::get(Call.getType()), First, 0);
  return B.CreateInsertValue(Pair, B.CreateLoad(SecondTy, Second), 1);
}

/// The standard's stable algorithms ask for a buffer, and work in place if they
/// get none.
static Value *replaceTemporaryBuffer(CallInst &Call, StringRef Name) {
  StringRef Caller = Call.getFunction()->getName();
  if (!(Caller.starts_with("_ZSt") || Caller.starts_with("_ZNSt")) ||
      !Caller.contains_insensitive("temporary_buffer") ||
      !(Name.starts_with("_Zdl") ||
        (Name.starts_with("_Znw") && Name.ends_with("nothrow_t"))))
    return nullptr;
  return ConstantPointerNull::get(PointerType::getUnqual(Call.getContext()));
}

/// See <ferry/detail/extents.hpp>.
static Value *replaceLibcxxHash(Kernel &K, IRBuilderBase &B, CallInst &Call,
                                StringRef Name) {
  constexpr StringLiteral Visible = "ferry_libcxx_hash";
  if (Name != "_ZNSt3__113__hash_memoryEPKvm" || !findGlobal(K, Visible))
    return nullptr;
  return B.CreateCall(K.M->getOrInsertFunction(Visible, Call.getFunctionType()),
                      SmallVector<Value *>(Call.args()));
}

/// Eigen asks the processor for its caches, to cut large products into blocks.
static Value *replaceCacheQuery(IRBuilderBase &B, CallInst &Call,
                                StringRef Name) {
  if (!Name.starts_with("_ZN5Eigen8internal20manage_caching_sizesE"))
    return nullptr;
  return callSupport(B, "eigen_cache_sizes", B.getVoidTy(),
                     SmallVector<Value *>(Call.args()));
}

static Value *replacePrint(IRBuilderBase &B, CallInst &Call, StringRef Name) {
  if (Name != "printf" && Name != "__printf_chk")
    return nullptr;
  // The checked form takes a flag before the format.
  unsigned Format = Name == "printf" ? 0 : 1;
  return B.CreateCall(Call.getModule()->getOrInsertFunction(
                          PrintName, FunctionType::get(B.getInt32Ty(), true)),
                      SmallVector<Value *>(drop_begin(Call.args(), Format)));
}

/// __builtin_align_up and __builtin_align_down clear an address's low bits. As
/// an offset, that keeps the object that the pointer leads to in sight.
static Value *replacePointerMask(IRBuilderBase &B, CallInst &Call) {
  if (Call.getIntrinsicID() != Intrinsic::ptrmask)
    return nullptr;
  Value *Pointer = Call.getArgOperand(0), *Mask = Call.getArgOperand(1);
  Value *Address = B.CreatePtrToInt(Pointer, Mask->getType());
  return B.CreatePtrAdd(Pointer,
                        B.CreateSub(B.CreateAnd(Address, Mask), Address));
}

/// Whether it is the C library's, or compiled into the C++ library. The user's
/// own function of the same name is not.
static bool isFromLibrary(const Kernel &K, StringRef Name) {
  bool IsInStd = Name.starts_with("_ZSt") || Name.starts_with("_ZNS") ||
                 Name.starts_with("_ZNKS");
  bool IsOutsideStd = Name.starts_with("_Z") && !IsInStd;
  if (Name.empty() || Name.starts_with("ferry") || IsOutsideStd)
    return false;
  const GlobalValue *Original = findGlobal(K, Name);
  return !Original || Original->isDeclarationForLinker();
}

/// _FORTIFY_SOURCE's forms take the same arguments, and then a size.
static StringRef withoutFortification(StringRef Name) {
  if (Name.starts_with("__mem") && Name.consume_back("_chk"))
    Name.consume_front("__");
  return Name;
}

/// The value that stands for Call; null if Call stays.
static Value *replacementFor(Kernel &K, CallInst &Call) {
  IRBuilder<> B(&Call);
  if (isa<IntrinsicInst>(Call)) {
    Value *Pair = replacePairedMath(B, Call);
    return Pair ? Pair : replacePointerMask(B, Call);
  }
  StringRef Name = calleeName(&Call);
  if (Value *Result = replaceFloatAtomic(B, Call, Name))
    return Result;
  if (Value *Null = replaceTemporaryBuffer(Call, Name))
    return Null;
  if (Value *Result = replaceAllocation(K, B, Call))
    return Result;
  if (Value *Result = replaceCacheQuery(B, Call, Name))
    return Result;
  if (Value *Hash = replaceLibcxxHash(K, B, Call, Name))
    return Hash;
  if (!isFromLibrary(K, Name))
    return nullptr;

  Name = withoutFortification(Name);
  if (supportLibraryDefines(K, Name)) {
    if (Value *Result = callWithOtherConvention(K, B, Call, Name))
      return Result;
    Call.setCalledFunction(K.M->getOrInsertFunction(
        (SupportPrefix + Name).str(), Call.getFunctionType()));
    return nullptr;
  }
  for (auto Replace : {replaceMath, replaceMemory, replacePrint})
    if (Value *Result = Replace(B, Call, Name))
      return Result;
  return nullptr;
}

void ferry::replaceLibraryCalls(Kernel &K, Function &F) {
  for (CallInst *Call : collect<CallInst>(F))
    if (Value *Result = replacementFor(K, *Call))
      replaceAndErase(Call, Result);
}
