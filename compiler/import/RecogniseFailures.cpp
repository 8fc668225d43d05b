#include "import/Exceptions.h"
#include "import/Globals.h"
#include "import/Rewrites.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

static std::string literalArgument(const CallBase &Call, unsigned Index) {
  StringRef Text;
  if (Index >= Call.arg_size() ||
      !getConstantStringInfo(Call.getArgOperand(Index), Text))
    return {};
  return Text.str();
}

static std::string withDetail(const std::string &Summary,
                              const std::string &Detail) {
  return Detail.empty() ? Summary : Summary + ": " + Detail;
}

/// Finds the throw of the exception that is built after Allocation, and
/// describes it: its type, and the first string literal that goes into it.
static std::pair<CallInst *, std::string> describeThrow(CallInst &Allocation) {
  CallInst *Throw = nullptr;
  std::string Type = "an exception", Text;
  SmallSetVector<Instruction *, 32> Path;
  Path.insert(&Allocation);
  for (size_t I = 0; I < Path.size(); ++I) {
    auto *Call = dyn_cast<CallInst>(Path[I]);
    if (calleeName(Path[I]) == "__cxa_throw") {
      Throw = Call;
      std::string Info = demangle(Call->getArgOperand(1)->getName());
      if (StringRef Name = Info; Name.consume_front("typeinfo for "))
        Type = Name.str();
      break;
    }
    for (unsigned Arg = 0; Call && Arg < Call->arg_size() && Text.empty();
         ++Arg)
      Text = literalArgument(*Call, Arg);
    if (!Path[I]->isTerminator())
      Path.insert(Path[I]->getNextNode());
    else
      for (BasicBlock *Next : successors(Path[I]))
        Path.insert(&Next->front());
  }
  return {Throw, withDetail("threw " + Type, Text)};
}

/// The counts of a shared_ptr make a virtual call only to destroy or free.
static bool releasesLastOwner(const CallInst &Call) {
  StringRef Caller = Call.getFunction()->getName();
  return Call.isIndirectCall() && Caller.starts_with("_ZNSt") &&
         (Caller.starts_with("_ZNSt16_Sp_counted_base") ||
          Caller.contains("14__shared_count16__release_shared"));
}

/// The message for a call that ends the program or starts an exception.
static std::optional<std::string> describeFailure(CallInst &Call) {
  StringRef Name = calleeName(&Call);
  if (primitiveOf(&Call) == Primitive::fail)
    return literalArgument(Call, 0);
  if (Name == "__cxa_allocate_exception")
    return describeThrow(Call).second;
  for (StringRef Type : {"bad_cast", "bad_typeid", "bad_array_new_length"})
    if (Name.starts_with("__cxa_") && Name.ends_with(Type))
      return "threw std::" + Type.str();
  if (Name == "__assert_fail")
    return withDetail("assertion failed", literalArgument(Call, 0));
  if (Name.starts_with("_ZSt21__glibcxx_assert_fail"))
    return withDetail("library assertion failed", literalArgument(Call, 3));
  if (Name.contains("__libcpp_verbose_abort"))
    return withDetail("library assertion failed", literalArgument(Call, 1));
  if (Name == "abort" || Name == "_ZSt9terminatev" || Name == "llvm.trap" ||
      Name == "llvm.ubsantrap" || Name == "__cxa_pure_virtual" ||
      Name == "__cxa_rethrow")
    return "aborted";
  if (Name.starts_with("_ZSt") && Name.contains("__throw_")) {
    std::string Readable = demangle(Name);
    StringRef Type = StringRef(Readable).split("__throw_").second;
    Type = Type.split('(').first;
    Type.consume_back("_fmt");
    // Only the words before a format's first field mean anything here.
    std::string Text = literalArgument(Call, 0);
    if (size_t Field = Text.find('%'); Field != std::string::npos)
      Text.resize(std::min(Field, Text.find(": ")));
    return withDetail("threw std::" + Type.str(), Text);
  }
  return {};
}

/// Whether Call starts an exception that the kernel can build and throw.
static bool staysAThrow(const Kernel &K, const CallInst &Call) {
  StringRef Name = calleeName(&Call);
  if (!K.Source.Catches ||
      (!Name.starts_with("__cxa_") && !Name.contains("__throw_")))
    return false;
  const GlobalValue *Code = findGlobal(K, Name);
  return (Code && !Code->isDeclaration()) || Name.contains("out_of_range_fmt");
}

static void lowerThrows(Kernel &K, Function &F) {
  MapVector<CallInst *, std::string> Throws;
  for (CallInst *Call : collect<CallInst>(F)) {
    StringRef Name = calleeName(Call);
    if (Name == "__cxa_throw")
      Throws.insert({Call, "threw an exception"});
    else if (Name == "__cxa_rethrow" || !staysAThrow(K, *Call))
      continue;
    else if (Name != "__cxa_allocate_exception") {
      if (std::optional<std::string> Message = describeFailure(*Call))
        Throws[Call] = *Message;
    } else if (auto [Throw, Message] = describeThrow(*Call); Throw)
      Throws[Throw] = Message;
  }
  for (auto &[Call, Message] : Throws)
    lowerThrow(K, *Call, Message);
}

static std::optional<std::string> noteLastOwner(Kernel &K, CallInst &Call) {
  if (K.Source.ReleasesLastOwners) {
    Call.setMetadata(OwnerCountsMetadata, MDNode::get(K.context(), {}));
    return {};
  }
  IRBuilder<> B(&Call);
  callOperation(B, LastOwnerName, Effect::Opaque, B.getVoidTy(), {});
  return "released the last owner of a std::shared_ptr that the host made; "
         "keep another owner on the host until the launch has ended";
}

/// The mark lies at the throw, which goes with all else after Call.
static void keepMarkOfTry(CallInst &Call) {
  if (calleeName(&Call) != "__cxa_allocate_exception")
    return;
  CallInst *Throw = describeThrow(Call).first;
  if (Instruction *Mark = Throw ? Throw->getPrevNode() : nullptr;
      Mark && calleeName(Mark) == TryName)
    moveBefore(*Mark, Call);
}

void ferry::recogniseFailures(Kernel &K, Function &F) {
  if (K.Source.Catches)
    lowerThrows(K, F);
  SmallVector<std::pair<CallInst *, std::string>> Failures;
  for (BasicBlock &Block : F)
    for (Instruction &I : Block) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (!Call || staysAThrow(K, *Call))
        continue;
      if (auto Message = releasesLastOwner(*Call) ? noteLastOwner(K, *Call)
                                                  : describeFailure(*Call)) {
        Failures.push_back({Call, *Message});
        break;
      }
    }
  for (auto &[Call, Message] : Failures) {
    BasicBlock *Block = Call->getParent();
    DebugLoc Loc = Call->getDebugLoc();
    keepMarkOfTry(*Call);
    changeToUnreachable(Call);
    Block->getTerminator()->eraseFromParent();
    IRBuilder<> B(Block);
    B.SetCurrentDebugLocation(Loc);
    K.fail(B, Message);
  }
  removeUnreachableBlocks(F);
}
