#include "frontend/LibraryTypes.h"

#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;

using Pointers = SmallVector<PointerMember, 4>;

static constexpr uint64_t WordSize = sizeof(void *);

static QualType plain(QualType T) {
  return T.getCanonicalType().getUnqualifiedType();
}

static StringRef nameInStd(const CXXRecordDecl *Record) {
  return Record && Record->isInStdNamespace() && Record->getIdentifier()
             ? Record->getName()
             : "";
}

static void addPointers(const CXXRecordDecl *Record, uint64_t Offset,
                        Pointers &Found) {
  if (!Record || Record->isUnion() || Record->isInvalidDecl())
    return;
  const ASTContext &Ctx = Record->getASTContext();
  Record = Record->getDefinition();
  // The user's comparison, hash, deleter or allocator may hold any pointer.
  if (!Ctx.getSourceManager().isInSystemHeader(Record->getLocation()))
    return;
  const ASTRecordLayout &Layout = Ctx.getASTRecordLayout(Record);
  for (const CXXBaseSpecifier &Base : Record->bases())
    if (const CXXRecordDecl *Class = Base.getType()->getAsCXXRecordDecl();
        !Base.isVirtual())
      addPointers(Class,
                  Offset + Layout.getBaseClassOffset(Class).getQuantity(),
                  Found);
  for (const FieldDecl *Field : Record->fields()) {
    uint64_t At = Offset + Layout.getFieldOffset(Field->getFieldIndex()) / 8;
    if (QualType T = Field->getType(); T->isPointerType())
      Found.push_back({At, plain(T->getPointeeType())});
    else
      addPointers(T->getAsCXXRecordDecl(), At, Found);
  }
}

/// The library's own pointers in Record whose targets' types are Wanted.
static Pointers pointersIn(const CXXRecordDecl *Record,
                           llvm::function_ref<bool(QualType)> Wanted) {
  Pointers Found;
  addPointers(Record, 0, Found);
  llvm::erase_if(Found,
                 [&](const PointerMember &P) { return !Wanted(P.Pointee); });
  return Found;
}

/// Null if Record has no such member.
static QualType memberType(const CXXRecordDecl *Record, StringRef Name) {
  const auto *Alias = Record->lookup(&Record->getASTContext().Idents.get(Name))
                          .find_first<TypedefNameDecl>();
  return Alias ? plain(Alias->getUnderlyingType()) : QualType();
}

static uint64_t sizeOf(const ASTContext &Ctx, QualType T) {
  return Ctx.getTypeSizeInChars(T).getQuantity();
}

/// With a deleter of the user's, plain data may be any number of objects, in
/// memory that the host cannot even read.
static bool ownsOneObject(const CXXRecordDecl *UniquePointer, QualType Target) {
  QualType Deleter = memberType(UniquePointer, "deleter_type");
  return nameInStd(Deleter->getAsCXXRecordDecl()) == "default_delete" ||
         !Target.isTriviallyCopyableType(UniquePointer->getASTContext());
}

std::optional<SmartPointer> ferry::asSmartPointer(const CXXRecordDecl *Record) {
  StringRef Name = nameInStd(Record);
  if (Name != "unique_ptr" && Name != "shared_ptr")
    return {};
  QualType Target = plain(cast<ClassTemplateSpecializationDecl>(Record)
                              ->getTemplateArgs()[0]
                              .getAsType());
  if (Target->isIncompleteType() || Target->isArrayType() ||
      Target->isFunctionType())
    return {};
  Pointers Own = pointersIn(Record, [&](QualType T) { return T == Target; });
  if (Own.size() != 1)
    return {};
  if (Name == "unique_ptr")
    return ownsOneObject(Record, Target)
               ? std::optional(SmartPointer{Own[0], {}})
               : std::nullopt;
  Pointers Counts = pointersIn(Record, [&](QualType T) {
    return T != Target && !T->isIncompleteType();
  });
  return SmartPointer{Own[0], Counts.size() == 1 ? std::optional(Counts[0])
                                                 : std::nullopt};
}

static std::optional<FragmentedContainer>
asDeque(const CXXRecordDecl *Record, QualType Element, QualType Iterator) {
  auto IsElement = [&](QualType T) { return T == Element; };
  auto IsEntry = [&](QualType T) {
    return T->isPointerType() && IsElement(plain(T->getPointeeType()));
  };
  Pointers Entries = pointersIn(Iterator->getAsCXXRecordDecl(), IsEntry);
  Pointers Elements = pointersIn(Iterator->getAsCXXRecordDecl(), IsElement);
  if (Entries.size() != 1 || Elements.empty())
    return {};
  uint64_t TableWords = 0;
  for (const PointerMember &P : pointersIn(Record, IsEntry)) {
    // Only a very large allocator leaves no bit for it.
    if (P.Offset / WordSize >= 63)
      return {};
    TableWords |= uint64_t(1) << P.Offset / WordSize;
  }
  return FragmentedContainer{Element,
                             "deque_fragments",
                             {TableWords, Entries[0].Offset / WordSize,
                              Elements[0].Offset / WordSize}};
}

std::optional<FragmentedContainer>
ferry::asFragmentedContainer(Sema &Actions, const CXXRecordDecl *Record) {
  StringRef Name = nameInStd(Record);
  bool IsHashed = Name.consume_front("unordered_");
  if (!llvm::is_contained({"map", "multimap", "set", "multiset", "list",
                           "forward_list", "deque"},
                          Name))
    return {};
  QualType Element = memberType(Record, "value_type");
  QualType Iterator = memberType(Record, "const_iterator");
  SourceLocation Loc = Record->getLocation();
  // A file that uses the elements has completed their type. In another, it may
  // be an error to try.
  if (Element.isNull() || Iterator.isNull() || Element->isIncompleteType() ||
      !Actions.isCompleteType(Loc, Iterator))
    return {};
  if (Name == "deque")
    return asDeque(Record, Element, Iterator);

  Pointers Nodes = pointersIn(Iterator->getAsCXXRecordDecl(),
                              [](QualType T) { return T->isRecordType(); });
  if (Nodes.size() != 1 || sizeOf(Actions.Context, Iterator) != WordSize ||
      !Actions.isCompleteType(Loc, Nodes[0].Pointee))
    return {};
  uint64_t NodeSize = sizeOf(Actions.Context, Nodes[0].Pointee);
  if (!IsHashed)
    return FragmentedContainer{Element, "node_fragments", {NodeSize}};
  Pointers Tables =
      pointersIn(Record, [](QualType T) { return T->isPointerType(); });
  if (Tables.size() != 1)
    return {};
  return FragmentedContainer{
      Element, "hashed_fragments", {NodeSize, Tables[0].Offset / WordSize}};
}

SmallVector<QualType> ferry::targetsOfFunction(const CXXRecordDecl *Record) {
  SmallVector<QualType> Found;
  for (const Decl *Member : Record->decls()) {
    const auto *Template = dyn_cast<FunctionTemplateDecl>(Member);
    if (!Template || !isa<CXXConstructorDecl>(Template->getTemplatedDecl()))
      continue;
    for (const FunctionDecl *Instance : Template->specializations()) {
      if (!Instance->isUsed() || Instance->getNumParams() != 1)
        continue;
      QualType Target =
          plain(Instance->getParamDecl(0)->getType().getNonReferenceType());
      if (Target->isRecordType() && !llvm::is_contained(Found, Target))
        Found.push_back(Target);
    }
  }
  return Found;
}

bool ferry::staysInsideFunction(const ASTContext &Ctx, QualType Target) {
  return sizeOf(Ctx, Target) <= 2 * WordSize &&
         Ctx.getTypeAlignInChars(Target).getQuantity() <= int64_t(WordSize) &&
         Target.isTriviallyCopyableType(Ctx);
}
