// OpenCL's own printf takes no string that is not a literal, and drivers differ
// in the rest. So a kernel only records its arguments, and the host formats
// them.

#include "flatten/Flatten.h"
#include "import/Rewrites.h"
#include "import/SupportLibrary.h"
#include "legalise/Legalise.h"
#include "runtime/abi/print_format.hpp"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;
using Takes = rt::format_part::takes;

namespace {

class Print {
public:
  Print(Kernel &K, CallInst &Call) : K(K), Call(Call), B(&Call) {}
  /// Returns the user's mistake, if there is one.
  std::string readArguments();
  void record();

private:
  Value *support(StringRef Name, Type *Result, ArrayRef<Value *> Args) {
    return callSupport(B, "print_" + Name, Result, Args);
  }
  bool addArgument(Takes Kind, int Precision);

  Kernel &K;
  CallInst &Call;
  IRBuilder<> B;
  StringRef Format;
  /// Each argument's word, and its text if it is a string.
  SmallVector<std::pair<Value *, Value *>> Words;
};

} // namespace

bool Print::addArgument(Takes Kind, int Precision) {
  if (Words.size() + 1 >= Call.arg_size())
    return false;
  Value *Arg = Call.getArgOperand(Words.size() + 1), *Word = nullptr;
  Type *Ty = Arg->getType(), *Int64 = B.getInt64Ty();
  if (Kind == Takes::integer && Ty->isIntegerTy()) {
    Word = B.CreateSExtOrTrunc(Arg, Int64);
  } else if (Kind == Takes::real && Ty->isDoubleTy()) {
    // Printing a float must not make the kernel need `double`.
    auto *Promotion = dyn_cast<FPExtInst>(Arg);
    Word = Promotion && Promotion->getSrcTy()->isFloatTy()
               ? support("widen", Int64, Promotion->getOperand(0))
               : B.CreateBitCast(Arg, Int64);
  } else if (Kind == Takes::pointer && Ty->isPointerTy()) {
    Word = B.CreatePtrToInt(Arg, Int64);
  } else if (Kind == Takes::text && Ty->isPointerTy()) {
    Word = support("length", Int64,
                   {Arg, Precision == rt::format_part::last_star
                             ? Words.back().first
                             : B.getInt64(int64_t(Precision))});
  }
  Words.push_back({Word, Kind == Takes::text ? Arg : nullptr});
  return Word;
}

std::string Print::readArguments() {
  if (!getConstantStringInfo(Call.getArgOperand(0), Format))
    return "the format of 'printf' must be a constant in a kernel";
  if (!Call.use_empty())
    return "the result of 'printf' is not known on a device";
  for (std::string_view Rest = Format; !Rest.empty();) {
    rt::format_part Part(Rest);
    std::string Name = "'" + std::string(Part.conversion) + "'";
    if (Part.argument == Takes::unsupported)
      return "'printf' cannot do " + Name + " on a device";
    bool Fits = true;
    for (int Star = 0; Star < Part.stars; ++Star)
      Fits = Fits && addArgument(Takes::integer, 0);
    if (!Fits || (Part.argument != Takes::nothing &&
                  !addArgument(Part.argument, Part.precision)))
      return "'printf' has no argument that suits " + Name;
  }
  return {};
}

void Print::record() {
  Type *Int64 = B.getInt64Ty();
  auto WordsOfText = [&](Value *Length) {
    return B.CreateLShr(B.CreateAdd(Length, B.getInt64(7)), 3);
  };
  Value *Size = B.getInt64(Words.size() + 1);
  for (auto [Word, Text] : Words)
    if (Text)
      Size = B.CreateAdd(Size, WordsOfText(Word));
  Value *Output = B.CreateAddrSpaceCast(
      K.parameter(B, B.getPtrTy(GlobalSpace), rt::parameter_kind::output),
      B.getPtrTy());
  Value *Next = support("reserve", Int64, {Output, Size});
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Next),
                                             Call.getIterator(), false));
  auto Put = [&](Value *Word) {
    B.CreateStore(Word, B.CreateGEP(Int64, Output, Next));
    Next = B.CreateAdd(Next, B.getInt64(1));
  };
  K.Form.prints.push_back(Format.str());
  Put(B.CreateOr(
      B.CreateZExt(
          K.parameter(B, B.getInt32Ty(), rt::parameter_kind::kernel_id), Int64),
      uint64_t(K.Form.prints.size()) << 32));
  for (auto [Word, Text] : Words) {
    Put(Word);
    if (!Text)
      continue;
    support("text", B.getVoidTy(),
            {B.CreateGEP(Int64, Output, Next), Text, Word});
    Next = B.CreateAdd(Next, WordsOfText(Word));
  }
}

void ferry::lowerPrints(Kernel &K) {
  for (CallInst *Call : collect<CallInst>(K)) {
    if (calleeName(Call) != PrintName)
      continue;
    Print One(K, *Call);
    if (std::string Mistake = One.readArguments(); !Mistake.empty())
      return K.error(Call, Mistake);
    One.record();
    Call->eraseFromParent();
  }
  if (!K.Form.prints.empty())
    inlineSupport(K);
}
