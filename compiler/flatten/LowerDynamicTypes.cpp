// A kernel has no copy of a vtable or a type_info, but knows their addresses.
// So each question about a type is answered here for every address that it
// could be asked of.

#include "flatten/Flatten.h"
#include "import/Classes.h"
#include "import/Import.h"
#include "import/Rewrites.h"

#include <map>

using namespace llvm;
using namespace ferry;

static constexpr StringLiteral UnknownClass =
    " of an object whose class, or a base of it, is not defined in the "
    "kernel's file; make its virtual functions inline, or share their file";

static Value *lowerCast(Kernel &K, CallInst &Call) {
  IRBuilder<> B(&Call);
  Value *Object = Call.getArgOperand(0);
  StringRef From = Call.getArgOperand(1)->getName();
  StringRef To = Call.getArgOperand(2)->getName();
  Value *Table = B.CreateLoad(B.getPtrTy(), Object);
  Value *IsKnown = B.getFalse();
  std::map<int64_t, Value *> ByDistance;
  for (const AddressPoint &Point : visibleAddressPoints(K)) {
    CompleteObject Whole(K, Point.TypeInfo->getName(), Point.Table);
    if (!Whole.has(From, Point.Offset))
      continue;
    std::optional<int64_t> Target = Whole.cast(From, Point.Offset, To);
    // A cast to a base of From is never dynamic.
    if (!Target && Whole.mayHaveOtherBases(From))
      continue;
    Value *Matches = B.CreateICmpEQ(Table, Point.address(K));
    IsKnown = B.CreateOr(Matches, IsKnown);
    if (!Target)
      continue;
    Value *&Any = ByDistance[*Target - Point.Offset];
    Any = Any ? B.CreateOr(Any, Matches) : Matches;
  }
  Value *Result = Constant::getNullValue(B.getPtrTy());
  for (auto [Distance, Matches] : ByDistance)
    Result = B.CreateSelect(
        Matches, B.CreatePtrAdd(Object, B.getInt64(Distance)), Result);
  K.require(IsKnown, &Call, "took the dynamic_cast" + UnknownClass);
  return Result;
}

using Answers = MapVector<Constant *, Constant *>;

/// The answer for Call's operand.
static Value *choose(Kernel &K, CallInst &Call, const Answers &All,
                     const Twine &Otherwise) {
  IRBuilder<> B(&Call);
  Value *IsKnown = B.getFalse(), *Result = Constant::getNullValue(B.getPtrTy());
  for (auto [Key, Answer] : All) {
    Value *Matches = B.CreateICmpEQ(Call.getArgOperand(0), Key);
    IsKnown = B.CreateOr(Matches, IsKnown);
    Result = B.CreateSelect(Matches, Answer, Result);
  }
  K.require(IsKnown, &Call, Otherwise);
  return Result;
}

static Answers typesByVTable(Kernel &K) {
  Answers All;
  for (const AddressPoint &Point : visibleAddressPoints(K))
    All[Point.address(K)] = importConstant(K, Point.TypeInfo);
  return All;
}

/// The name is the rest of the symbol, unless a definition says otherwise.
static Constant *nameOf(Kernel &K, GlobalVariable &Info) {
  // The library need not export the name to which its stand-in refers.
  if (Info.hasInitializer() && !Info.getName().starts_with("_ZTISt"))
    return cast<Constant>(Info.getInitializer()->getOperand(1));
  StringRef Name = Info.getName().drop_front(strlen("_ZTI"));
  std::string Symbol = ("ferry.name." + Name).str();
  Module &Host = K.Source.Host;
  GlobalVariable *Text = Host.getNamedGlobal(Symbol);
  if (!Text)
    Text = IRBuilder<>(K.context()).CreateGlobalString(Name, Symbol, 0, &Host);
  return importConstant(K, Text);
}

/// For each type_info that the kernel's code mentions.
static Answers namesByType(Kernel &K) {
  Answers All;
  for (GlobalVariable *G : to_vector(make_pointer_range(K.M->globals())))
    if (G->getName().starts_with("_ZTI") &&
        any_of(G->users(), IsaPred<Instruction>))
      All[G] = nameOf(K, *G);
  return All;
}

void ferry::lowerDynamicTypes(Kernel &K) {
  auto Calls = collect<CallInst>(K);
  SmallVector<CallInst *> Names;
  for (CallInst *Call : Calls) {
    StringRef Name = calleeName(Call);
    if (Name == DynamicCastName)
      replaceAndErase(Call, lowerCast(K, *Call));
    else if (Name == TypeOfName)
      replaceAndErase(Call, choose(K, *Call, typesByVTable(K),
                                   "took the typeid" + UnknownClass));
    else if (Name == TypeNameName)
      Names.push_back(Call);
  }
  if (Names.empty())
    return;
  Answers Known = namesByType(K);
  for (CallInst *Call : Names)
    replaceAndErase(Call, choose(K, *Call, Known,
                                 "used a captured std::type_info for a type "
                                 "that it does not name itself"));
}
