#include "capture/Capture.h"

#include "import/Globals.h"
#include "import/SharedCode.h"
#include "support/Accesses.h"
#include "support/Origins.h"
#include "support/RunPasses.h"

#include "llvm/Demangle/Demangle.h"

#include <map>

using namespace llvm;
using namespace ferry;
using rt::capture_kind;

namespace {

/// Every device has 64 KiB of constant memory; drivers keep some for their own.
constexpr uint64_t ConstantMemoryBudget = 32 << 10;
/// Every device takes 1,024 bytes of arguments, and pointers cannot spill.
constexpr unsigned MaxMemoryCaptures = 96;

struct Interval {
  int64_t Begin, End;
  bool overlaps(Interval Other) const {
    return Begin < Other.End && Other.Begin < End;
  }
};

/// What the plan knows about a capture besides what the runtime is told.
struct Node {
  TypeId Type = 0; ///< Of the object, or of one element.
  int64_t Size = 0;
  bool IsConst = false;
  SmallVector<Interval, 1> Writes{};
  bool IsWrittenAnywhere = false;
};

class Planner {
public:
  explicit Planner(Kernel &K)
      : K(K), F(K.entry()), Types(K.Source.S.Types), Captures(K.Form.captures) {
  }
  void run();

private:
  /// Gives the value at an offset in an object, or null if it must be loaded.
  using Promotion = function_ref<Value *(unsigned Index, int64_t Offset)>;

  unsigned add(rt::capture Capture, Node Facts);
  void captureGlobal(GlobalVariable &G);
  void captureGlobals();
  void captureExposedTables();
  std::optional<unsigned> childAt(unsigned Parent, int64_t Offset);
  bool promote(LoadInst &Load, Promotion Leaf);
  void promotePointers();
  void promoteValues();
  void findWrites(const Origins &Roots);
  void checkWrite(Instruction &At, unsigned Index, Interval Bytes);
  void findIndirectUses(const Origins &Roots);
  void findAccesses(const Origins &Roots);
  void touch(unsigned Index, const Origin &Where, std::optional<uint64_t> Size);
  bool holdsPointer(unsigned Index, const Origin &Where,
                    std::optional<uint64_t> Size) const;
  void forEachAccess(const Origins &Roots,
                     function_ref<void(Instruction &, const Access &, unsigned,
                                       const Origin &)>
                         Visit);
  Value *addressOf(unsigned Index) {
    IRBuilder<> B(&*startOf(F));
    return K.capture(B, Index);
  }

  Kernel &K;
  Function &F;
  const TypeMap &Types;
  std::vector<rt::capture> &Captures;
  std::vector<Node> Nodes;
  std::map<std::pair<unsigned, int64_t>, unsigned> Children;
  DenseMap<GlobalVariable *, unsigned> Globals;
  /// Captures that a pointer of unknown origin may lead to.
  SetVector<unsigned> Reachable;
};

} // namespace

unsigned Planner::add(rt::capture Capture, Node Facts) {
  Capture.layout = layoutIndex(K.Source, Facts.Type);
  Capture.alignment =
      std::max<uint32_t>(Capture.alignment, Types[Facts.Type].Alignment);
  Capture.size = Facts.Size;
  if (Capture.element.empty() && !Captures.empty())
    Capture.element = Types.describeNumbers(Facts.Type);
  Captures.push_back(std::move(Capture));
  Nodes.push_back(std::move(Facts));
  return Captures.size() - 1;
}

void Planner::captureGlobal(GlobalVariable &G) {
  GlobalValue *Host = hostGlobal(K, G);
  if (!Host || Globals.contains(&G))
    return;
  rt::capture Capture;
  StringRef Name = G.getName().split(SharedSuffix).first;
  Capture.name = demangle(Name);
  Capture.symbol = K.Source.symbolIndex(Host);
  Type *Ty = G.getValueType();
  auto Size = int64_t(Ty->isSized() ? K.layout().getTypeAllocSize(Ty) : 0);
  while (Ty->isArrayTy())
    Ty = Ty->getArrayElementType();
  if (Ty->isFloatTy() || Ty->isDoubleTy())
    Capture.element = Ty->isFloatTy() ? "f" : "d";
  else if (unsigned Bits = Ty->getScalarSizeInBits();
           Ty->isIntegerTy() && is_contained({8, 16, 32, 64}, Bits))
    Capture.element = "bhiq"[Log2_32(Bits / 8)];
  unsigned Index =
      add(Capture, {Types.Globals.lookup(Name), Size, G.isConstant()});
  Globals[&G] = Index;
  G.replaceUsesWithIf(addressOf(Index),
                      [](Use &U) { return isa<Instruction>(U.getUser()); });
}

/// Small constant tables without pointers stay, to become part of the image.
void Planner::captureGlobals() {
  expandConstantExpressions(F);
  uint64_t Budget = ConstantMemoryBudget;
  for (GlobalVariable &G : K.M->globals()) {
    if (spaceOf(&G) != PrivateSpace || none_of(G.users(), IsaPred<Instruction>))
      continue;
    bool IsPlain = G.hasInitializer() && !G.getInitializer()->needsRelocation();
    uint64_t Size = IsPlain ? K.layout().getTypeAllocSize(G.getValueType()) : 0;
    if (IsPlain && Size <= Budget)
      Budget -= Size;
    else
      captureGlobal(G);
  }
}

/// The host may get to see a stored pointer, so it must be a host address.
void Planner::captureExposedTables() {
  Origins Roots(F);
  for (Value *Root : Roots.exposed())
    if (auto *G = dyn_cast<GlobalVariable>(Root); G && G->isConstant())
      captureGlobal(*G);
}

std::optional<unsigned> Planner::childAt(unsigned Parent, int64_t Offset) {
  if (auto Known = Children.find({Parent, Offset}); Known != Children.end())
    return Known->second;
  TypePlace Place =
      Types.locate(Nodes[Parent].Type, Offset, Captures[Parent].name);
  // The kernel reads such a pointer itself, if it gets that far. Only a target
  // of an indirect call that is for another type takes a number for one.
  if (Place.Varies || Types[Place.Leaf].Number)
    return {};
  rt::capture Child;
  Child.name = Place.Name;
  Child.parent = int32_t(Parent);
  Child.offset = Offset;
  Child.kind = capture_kind::pointer;
  const TypeFacts *Holder = &Types[Place.Leaf];
  if (Holder->Is == TypeFacts::Kind::Reference) {
    Child.kind = capture_kind::object;
  } else if (Place.Range) {
    Holder = &Types[*Place.Range];
    Child.kind = Holder->IsLocal ? capture_kind::local : capture_kind::range;
    Child.range_offset = int64_t(Place.RangeOffset);
    Child.symbol =
        K.Source.symbolIndex(K.Source.ExtentFunctions.lookup(*Place.Range));
  }
  if (Child.kind != capture_kind::object && Child.kind != capture_kind::local &&
      count_if(Captures, [](const rt::capture &C) {
        return C.kind != capture_kind::object;
      }) >= MaxMemoryCaptures)
    return {};
  Node Facts;
  if (Child.kind == capture_kind::pointer)
    Child.element = Types.describeNumbers(Holder->Pointee);
  else
    Facts = {Holder->Target, int64_t(Types[Holder->Target].Size),
             Holder->TargetIsConst};
  return Children[{Parent, Offset}] = add(Child, Facts);
}

/// Replaces Load by Leaf's values. Its address may be a choice among constant
/// offsets in objects; the result is then the same choice among their values.
bool Planner::promote(LoadInst &Load, Promotion Leaf) {
  if (!Load.isSimple())
    return false;
  using Place = std::pair<Value *, int64_t>;
  auto Strip = [&](Value *Pointer, int64_t Offset) {
    APInt More(64, 0);
    Pointer =
        Pointer->stripAndAccumulateConstantOffsets(K.layout(), More, true);
    return Place{Pointer, Offset + More.getSExtValue()};
  };

  // Each choice must be reached with one offset, or a loop moves the pointer.
  MapVector<Value *, int64_t> Choices;
  DenseMap<Place, Value *> Values;
  SmallVector<Place> Work{Strip(Load.getPointerOperand(), 0)};
  while (!Work.empty()) {
    auto [Pointer, Offset] = Work.pop_back_val();
    if (isa<PHINode, SelectInst>(Pointer)) {
      auto [It, IsNew] = Choices.try_emplace(Pointer, Offset);
      if (It->second != Offset)
        return false;
      for (Value *Operand : cast<User>(Pointer)->operands())
        if (IsNew && Operand->getType()->isPointerTy())
          Work.push_back(Strip(Operand, Offset));
      continue;
    }
    Value *Result = nullptr;
    if (isa<ConstantPointerNull, UndefValue>(Pointer))
      Result = PoisonValue::get(Load.getType());
    else if (auto Index = Kernel::captureOf(Pointer);
             Index && Captures[*Index].kind == capture_kind::object)
      Result = Leaf(*Index, Offset);
    if (!Result)
      return false;
    Values[{Pointer, Offset}] = Result;
  }

  for (auto [Choice, Offset] : Choices) {
    Instruction *Copy = cast<Instruction>(Choice)->clone();
    Copy->mutateType(Load.getType());
    Copy->insertBefore(cast<Instruction>(Choice)->getIterator());
    Values[{Choice, Offset}] = Copy;
  }
  for (auto [Choice, Offset] : Choices)
    for (Use &U : cast<User>(Values[{Choice, Offset}])->operands())
      if (U->getType()->isPointerTy())
        U.set(Values[Strip(U, Offset)]);
  replaceAndErase(&Load, Values[Strip(Load.getPointerOperand(), 0)]);
  return true;
}

void Planner::promotePointers() {
  for (bool Changed = true; std::exchange(Changed, false);)
    for (LoadInst *Load : collect<LoadInst>(F))
      if (Load->getType()->isPointerTy())
        Changed |= promote(*Load, [&](unsigned Index, int64_t Offset) {
          auto Child = childAt(Index, Offset);
          return Child ? addressOf(*Child) : nullptr;
        });
}

void Planner::promoteValues() {
  bool WritesAnything = K.Form.indirect_writes ||
                        any_of(Captures, [](auto &C) { return C.written; });
  for (LoadInst *Load : collect<LoadInst>(F)) {
    Type *Ty = Load->getType();
    auto Size = int64_t(K.layout().getTypeStoreSize(Ty));
    if (!(Ty->isIntegerTy() || Ty->isFloatTy() || Ty->isDoubleTy()) ||
        Size > 8 || !isPowerOf2_64(Size) ||
        Ty->getScalarSizeInBits() != Size * 8)
      continue;
    promote(*Load, [&](unsigned Index, int64_t Offset) -> Value * {
      const Node &N = Nodes[Index];
      if (N.IsWrittenAnywhere || any_of(N.Writes, [&](Interval Write) {
            return Write.overlaps({Offset, Offset + Size});
          }))
        return nullptr;
      // Another capture might be the same memory.
      if (WritesAnything && !Types[N.Type].IsPrivate) {
        if (!K.Form.distinct)
          return nullptr;
        K.ServesAliasedLaunches = false;
      }
      TypePlace Place = Types.locate(N.Type, Offset, Captures[Index].name);
      if (!Place.Range)
        K.ValueNames[{Index, Offset}] = Place.Name;
      if (const TypeFacts &Leaf = Types[Place.Leaf]; int64_t(Leaf.Size) == Size)
        K.ValueTypes[{Index, Offset}] = Leaf.Number;
      else if (!N.Type && Captures[Index].element.size() == 1)
        K.ValueTypes[{Index, Offset}] = Captures[Index].element[0];
      if (Place.IsSpecialised)
        K.MarkedValues.insert({Index, Offset});
      IRBuilder<> B(&*startOf(F));
      return K.parameter(B, Ty, rt::parameter_kind::value, int32_t(Index),
                         Offset);
    });
  }
}

void Planner::forEachAccess(
    const Origins &Roots,
    function_ref<void(Instruction &, const Access &, unsigned, const Origin &)>
        Visit) {
  for (Instruction &I : instructions(F))
    for (const Access &A : accessesOf(I))
      for (const Origin &O : Roots.of(*A.Pointer))
        if (auto Index = O.Root ? Kernel::captureOf(O.Root) : std::nullopt)
          Visit(I, A, *Index, O);
}

void Planner::checkWrite(Instruction &At, unsigned Index, Interval Bytes) {
  TypePlace Place =
      Types.locate(Nodes[Index].Type, Bytes.Begin, Captures[Index].name);
  if (Place.Range && all_of(Types[*Place.Range].Fields,
                            [](auto &Field) { return Field.Name.empty(); }))
    K.error(&At, "a kernel cannot resize or reassign the captured container '" +
                     Place.Name + "'; give it its size before the launch");
  for (const rt::capture &Child : Captures)
    if (Child.parent == int32_t(Index) &&
        Bytes.overlaps({Child.offset, Child.offset + 8}))
      K.error(&At,
              "a kernel cannot both use and change the captured pointer '" +
                  Child.name + "'; copy it to a variable of the kernel");
}

void Planner::findWrites(const Origins &Roots) {
  forEachAccess(Roots, [&](Instruction &I, const Access &A, unsigned Index,
                           const Origin &O) {
    if (!A.Writes)
      return;
    Node &N = Nodes[Index];
    bool IsCertain = Roots.of(*A.Pointer).size() == 1;
    if (N.IsConst && !IsCertain && Captures[Index].kind == capture_kind::range)
      return;
    Captures[Index].written = true;
    if (Captures[Index].kind != capture_kind::object)
      return;
    if (A.Size && !O.Stride) {
      N.Writes.push_back({O.Min, O.Max + int64_t(*A.Size)});
      if (O.Min == O.Max)
        checkWrite(I, Index, N.Writes.back());
      return;
    }
    N.IsWrittenAnywhere = true;
    if (isa<StoreInst>(I) && I.getOperand(0)->getType()->isPointerTy())
      checkWrite(I, Index, {O.Min, N.Size});
  });
}

bool Planner::holdsPointer(unsigned Index, const Origin &Where,
                           std::optional<uint64_t> Size) const {
  const Node &N = Nodes[Index];
  if (!N.Type)
    return !Size || *Size >= 8;
  if (!Types[N.Type].HasPointers)
    return false;
  if (Captures[Index].kind != capture_kind::object || Where.Stride || !Size)
    return true;
  for (int64_t At = Where.Min; At < Where.Max + int64_t(*Size); At += 8)
    if (TypePlace Place = Types.locate(N.Type, At);
        Place.Varies || Types[Place.Leaf].HasPointers)
      return true;
  return false;
}

/// If the kernel follows a pointer of unknown origin, finds the captures that
/// it might have come from or might lead to.
void Planner::findIndirectUses(const Origins &Roots) {
  bool Reads = false, Writes = false;
  for (Instruction &I : instructions(F))
    for (const Access &A : accessesOf(I))
      if (any_of(Roots.of(*A.Pointer), [](auto &O) { return !O.Root; }))
        (A.Writes ? Writes : Reads) = true;
  if (!Reads && !Writes)
    return;

  for (Value *Root : Roots.exposed())
    if (auto Index = Kernel::captureOf(Root);
        Index && Captures[*Index].kind != capture_kind::local)
      Reachable.insert(*Index);
  bool MakesPointers = !collect<IntToPtrInst>(F).empty();
  forEachAccess(Roots, [&](Instruction &I, const Access &A, unsigned Index,
                           const Origin &O) {
    bool MayBePointer = I.getType()->isPointerTy() || isa<MemIntrinsic>(I) ||
                        I.getType()->isIntegerTy(64);
    if (Captures[Index].kind != capture_kind::local && MayBePointer &&
        (I.getType()->isPointerTy() || holdsPointer(Index, O, A.Size) ||
         MakesPointers))
      Reachable.insert(Index);
  });
  if (Reachable.empty())
    return;

  // A constant table's pointers lead to other globals.
  SetVector<Constant *> Parts;
  for (GlobalVariable &G : K.M->globals())
    if (Globals.contains(&G) && Reachable.contains(Globals[&G]))
      Parts.insert(&G);
  for (size_t I = 0; I < Parts.size(); ++I) {
    if (auto *G = dyn_cast<GlobalVariable>(Parts[I])) {
      if (G->getName().starts_with("_ZTI") || !hostGlobal(K, *G))
        continue;
      captureGlobal(*G);
      Reachable.insert(Globals[G]);
    }
    if (!isa<Function>(Parts[I]))
      for (Value *Operand : Parts[I]->operands())
        Parts.insert(cast<Constant>(Operand));
  }

  K.Form.distinct = false;
  K.Form.indirect_writes = Writes;
  for (unsigned Index : Reachable) {
    Captures[Index].deep = true;
    if (Writes && !Nodes[Index].IsConst)
      Captures[Index].written = Nodes[Index].IsWrittenAnywhere = true;
  }
}

void Planner::touch(unsigned Index, const Origin &Where,
                    std::optional<uint64_t> Size) {
  rt::capture &C = Captures[Index];
  const Node &N = Nodes[Index];
  Interval Bytes{0, N.Size};
  if (Size && !Where.Stride) {
    Bytes = {Where.Min, Where.Max + int64_t(*Size)};
  } else if (C.kind == capture_kind::object) {
    // The optimiser moves constants between an index and its array's offset, so
    // only the whole object is sure to hold the access. But `(&first)[i]`
    // leaves the object, and then it is as good as a raw pointer.
    bool IsArray = !N.Type || Types[N.Type].HasArrays;
    if (!N.Size || Where.Min > N.Size - !IsArray ||
        (!IsArray && int64_t(Where.Stride) >= N.Size))
      C.kind = capture_kind::pointer;
  }
  C.begin = C.accessed ? std::min(C.begin, Bytes.Begin) : Bytes.Begin;
  C.end = C.accessed ? std::max(C.end, Bytes.End) : Bytes.End;
  // A length that varies is as an index of bytes.
  C.stride = std::max<uint64_t>({C.stride, Where.Stride, !Size});
  C.accessed = true;
}

void Planner::findAccesses(const Origins &Roots) {
  forEachAccess(Roots, [&](Instruction &, const Access &A, unsigned Index,
                           const Origin &O) { touch(Index, O, A.Size); });
  // Such a capture need not be followed at all, so it is no error if it is
  // wild.
  for (unsigned Index : Reachable) {
    rt::capture &C = Captures[Index];
    C.begin = std::min<int64_t>(C.begin, 0);
    C.end = std::max(C.end, Nodes[Index].Size);
  }
  auto InUse = [](const rt::capture &C) {
    return C.accessed && C.kind != capture_kind::local;
  };
  if (count_if(Captures, InUse) > 1 &&
      any_of(Captures, [&](auto &C) { return InUse(C) && C.written; }))
    K.ServesAliasedLaunches = false;
}

void Planner::run() {
  const TypeFacts &Closure = Types[K.Source.ClosureType];
  add({}, {K.Source.ClosureType, int64_t(Closure.Size)});
  if (F.arg_size())
    F.getArg(0)->replaceAllUsesWith(addressOf(0));
  captureGlobals();
  promotePointers();
  runPasses(K, F, "adce");
  captureExposedTables();
  {
    Origins Roots(F);
    findWrites(Roots);
    findIndirectUses(Roots);
  }
  promoteValues();
  runPasses(K, F, "adce");
  findAccesses(Origins(F));
}

void ferry::planCaptures(Kernel &K) { Planner(K).run(); }
