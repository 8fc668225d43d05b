#include "driver/LaunchSites.h"

#include "support/Calls.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace ferry;

SmallVector<CallBase *> ferry::usesInOrder(Function &F) {
  SmallVector<CallBase *> Calls;
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      Calls.push_back(Call);
  // Uses are listed from the last to the first.
  std::ranges::reverse(Calls);
  return Calls;
}

SmallVector<CallBase *>
ferry::findUserCalls(const Session &S, CallBase &From,
                     function_ref<bool(Function &)> Stops) {
  SmallVector<CallBase *> Found;
  SetVector<CallBase *> Calls;
  Calls.insert(&From);
  for (size_t I = 0; I < Calls.size(); ++I) {
    Function &Around = *Calls[I]->getFunction();
    if (S.userFrame(Calls[I]->getDebugLoc()))
      Found.push_back(Calls[I]);
    else if (!Stops || !Stops(Around))
      insertAll(Calls, usesInOrder(Around));
  }
  return Found;
}

SmallVector<Function *> ferry::findCallables(const Session &S,
                                             Function &Entry) {
  SmallVector<Function *> Found;
  SetVector<Function *> Reached;
  Reached.insert(&Entry);
  for (size_t I = 0; I < Reached.size(); ++I) {
    if (isUsersCallable(S, *Reached[I]))
      Found.push_back(Reached[I]);
    for (CallBase *Call : collect<CallBase>(*Reached[I]))
      // A primitive's body leads to the whole runtime.
      if (Function *Callee = Call->getCalledFunction();
          Callee && !primitiveOf(Call))
        Reached.insert(Callee);
  }
  return Found;
}

static std::string classOf(const Function &Member) {
  ItaniumPartialDemangler Demangler;
  std::string Symbol = Member.getName().str();
  if (Demangler.partialDemangle(Symbol.c_str()))
    return {};
  std::unique_ptr<char, decltype(&std::free)> Name(
      Demangler.getFunctionDeclContextName(nullptr, nullptr), &std::free);
  return Name ? Name.get() : "";
}

/// Where Class first stands as a template argument in a demangled name.
static size_t findArgument(StringRef Name, StringRef Class) {
  for (size_t At = Name.find(Class); At != StringRef::npos && !Class.empty();
       At = Name.find(Class, At + 1)) {
    StringRef Before = Name.take_front(At);
    StringRef After = Name.drop_front(At + Class.size());
    bool IsWhole = (Before.ends_with("<") || Before.ends_with(", ")) &&
                   After.find_first_of(",>& ") == 0;
    if (IsWhole && Before.count('<') > Before.count('>'))
      return At;
  }
  return StringRef::npos;
}

/// The last of F's template arguments that is among Callables, since a loop's
/// body comes after such arguments as a reduction's operator. Null if none.
static Function *findGivenTo(const Function &F,
                             ArrayRef<Function *> Callables) {
  if (Callables.empty())
    return nullptr;
  const std::string Name = demangle(F.getName());
  Function *Last = nullptr;
  size_t LastPlace = 0;
  for (Function *Callable : Callables)
    if (size_t At = findArgument(Name, classOf(*Callable));
        At != StringRef::npos && At > LastPlace) {
      Last = Callable;
      LastPlace = At;
    }
  return Last;
}

LaunchSite ferry::findLaunchSite(const Session &S, CallBase &From,
                                 ArrayRef<Function *> Callables,
                                 bool IsWrapped) {
  SmallVector<CallBase *> Calls = findUserCalls(S, From);
  CallBase *Call = Calls.empty() ? &From : Calls.front();
  LaunchSite Site{Call, Call};
  if (IsWrapped && Call->getCalledFunction())
    if (Function *Given = findGivenTo(*Call->getCalledFunction(), Callables))
      Site.Callable = Given->getSubprogram();

  for (SmallPtrSet<CallBase *, 4> Seen; Seen.insert(Call).second;) {
    Function *Given = findGivenTo(*Call->getFunction(), Callables);
    if (!Given)
      break;
    Site.Callable = Given->getSubprogram();
    SmallVector<CallBase *> Callers = usesInOrder(*Call->getFunction());
    if (Callers.empty())
      break;
    Calls = findUserCalls(S, *Callers.front());
    if (Calls.empty())
      break;
    Site.Outer = Call = Calls.front();
  }
  return Site;
}

std::string LaunchSite::name() const {
  if (!Callable)
    return fileAndLine(Outer->getDebugLoc());
  return (Callable->getFilename() + ":" + Twine(Callable->getLine())).str();
}
