#include "frontend/TypeMapper.h"

#include "frontend/LibraryTypes.h"
#include "frontend/Lookup.h"
#include "support/Session.h"

#include "clang/AST/Attr.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/RecordLayout.h"
#include "clang/AST/VTableBuilder.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;
using llvm::SmallSetVector;

namespace {

class TypeMapper {
public:
  TypeMapper(Sema &Actions, Session &S, const DeclContext *Detail)
      : Actions(Actions), Ctx(Actions.Context), S(S), Types(S.Types.Types),
        Library(Detail->getParent()), Detail(Detail),
        RangeElement(lookUp<FunctionTemplateDecl>(Detail, "range_element")),
        RangeExtent(lookUp<FunctionTemplateDecl>(Detail, "range_extent")),
        CaseExtent(lookUp<FunctionTemplateDecl>(Detail, "case_extent")) {}

  void mapEntry(FunctionDecl *Entry);
  void mapGlobals(const DeclContext *In);
  void finish();

private:
  TypeId map(QualType T);
  void mapRecord(CXXRecordDecl *Record, TypeFacts &Info);
  TypeId mapBase(QualType Base);
  TypeId mapVirtualBase(const CXXRecordDecl *Record, QualType Base);
  bool mapSmartPointer(const CXXRecordDecl *Record, TypeFacts &Info);
  bool mapFragments(const CXXRecordDecl *Record, TypeFacts &Info);
  void mapRange(QualType T, TypeId Id, TypeFacts &Info);
  void mapHeldTypes(CXXRecordDecl *Record, TypeFacts &Info);
  TypeId mapReferent(QualType T);
  TypeId addCase(TypeFacts::Kind Kind, QualType Of, QualType Case,
                 TypeId Target);
  TypeId addReference(bool CanBeReseated);
  TypeId referenceTo(QualType Target, bool CanBeReseated = false);
  TypeId add(TypeFacts Info) {
    Types.push_back(std::move(Info));
    return Types.size() - 1;
  }
  void mapGlobal(const VarDecl *Variable);
  FunctionDecl *instantiate(FunctionTemplateDecl *Template,
                            ArrayRef<TemplateArgument> Arguments);
  void useAsExtent(FunctionDecl *Extent, TypeId Id);
  void addAnnotation(FunctionDecl *F, StringRef Prefix, TypeId Id);
  QualType typeOf(const CXXRecordDecl *Record) const {
    return Ctx.getTypeDeclType(cast<TypeDecl>(Record)).getCanonicalType();
  }
  bool isFerrys(const Decl *D) const {
    return Library->Encloses(D->getDeclContext());
  }

  Sema &Actions;
  ASTContext &Ctx;
  Session &S;
  ASTNameGenerator Names{Ctx};
  std::vector<TypeFacts> &Types;
  const DeclContext *Library, *Detail;
  FunctionTemplateDecl *RangeElement, *RangeExtent, *CaseExtent;
  llvm::DenseMap<const Type *, TypeId> Known, Referents;
  /// Targets are mapped after their holders, which they may contain.
  SmallVector<std::pair<TypeId, QualType>> Targets, Pointees;
};

} // namespace

void TypeMapper::addAnnotation(FunctionDecl *F, StringRef Prefix, TypeId Id) {
  F->addAttr(AnnotateAttr::CreateImplicit(Ctx, (Prefix + Twine(Id)).str(),
                                          nullptr, 0));
}

FunctionDecl *TypeMapper::instantiate(FunctionTemplateDecl *Template,
                                      ArrayRef<TemplateArgument> Arguments) {
  return Actions.InstantiateFunctionDeclaration(
      Template, TemplateArgumentList::CreateCopy(Ctx, Arguments),
      Template->getLocation());
}

void TypeMapper::useAsExtent(FunctionDecl *Extent, TypeId Id) {
  Extent->addAttr(UsedAttr::CreateImplicit(Ctx));
  addAnnotation(Extent, ExtentAnnotation, Id);
  Actions.MarkFunctionReferenced(Extent->getLocation(), Extent);
}

TypeId TypeMapper::addReference(bool CanBeReseated) {
  TypeFacts Info;
  Info.CanBeReseated = CanBeReseated;
  Info.Is = TypeFacts::Kind::Reference;
  Info.Size = Info.Alignment =
      Ctx.getTypeSizeInChars(Ctx.VoidPtrTy).getQuantity();
  Info.HasPointers = true;
  return add(Info);
}

TypeId TypeMapper::referenceTo(QualType Target, bool CanBeReseated) {
  Targets.push_back({addReference(CanBeReseated), Target});
  return Targets.back().first;
}

TypeId TypeMapper::map(QualType T) {
  T = T.getCanonicalType().getUnqualifiedType();
  if (T->isReferenceType())
    return referenceTo(T.getNonReferenceType());
  if (T->isIncompleteType() || T->isFunctionType() || !T->isConstantSizeType())
    return 0;
  auto [It, IsNew] = Known.try_emplace(T.getTypePtr(), Types.size());
  TypeId Id = It->second;
  if (!IsNew)
    return Id;
  Types.emplace_back();

  TypeFacts Info;
  Info.Size = Ctx.getTypeSizeInChars(T).getQuantity();
  Info.Alignment = Ctx.getTypeAlignInChars(T).getQuantity();
  if (T->isPointerType() && !T->isFunctionPointerType()) {
    Info.Is = TypeFacts::Kind::Pointer;
    Info.HasPointers = true;
    if (QualType Target = T->getPointeeType();
        !Target->isIncompleteType() && Target.isTriviallyCopyableType(Ctx))
      Pointees.push_back({Id, Target});
  } else if (T->isIntegralOrEnumerationType() && Info.Size <= 8) {
    Info.Number = (T->isSignedIntegerOrEnumerationType()
                       ? "bhiq"
                       : "BHIQ")[llvm::Log2_64(Info.Size)];
  } else if (T == Ctx.FloatTy || T == Ctx.DoubleTy) {
    Info.Number = T == Ctx.FloatTy ? 'f' : 'd';
  } else if (T->isAnyComplexType() || T->isVectorType()) {
    Info.Is = TypeFacts::Kind::Array;
    Info.Target =
        map(T->isVectorType() ? T->castAs<VectorType>()->getElementType()
                              : T->castAs<ComplexType>()->getElementType());
    Info.HasArrays = T->isVectorType();
  } else if (const auto *Array = Ctx.getAsConstantArrayType(T)) {
    Info.Is = TypeFacts::Kind::Array;
    Info.Target = map(Array->getElementType());
    Info.HasPointers = Types[Info.Target].HasPointers;
    Info.HasLambda = Types[Info.Target].HasLambda;
    Info.HasArrays = true;
  } else if (CXXRecordDecl *Record = T->getAsCXXRecordDecl()) {
    mapRecord(Record, Info);
    if (Info.HasPointers && !mapSmartPointer(Record, Info) &&
        !mapFragments(Record, Info)) {
      mapRange(T, Id, Info);
      mapHeldTypes(Record, Info);
    }
  }
  Types[Id] = std::move(Info);
  return Id;
}

void TypeMapper::mapRecord(CXXRecordDecl *Record, TypeFacts &Info) {
  if (Record->isInvalidDecl())
    return;
  Record = Record->getDefinition();
  const ASTRecordLayout &Layout = Ctx.getASTRecordLayout(Record);
  Info.Is = TypeFacts::Kind::Record;
  Info.IsPrivate =
      Record->isLambda() || (isFerrys(Record) && Record->isAggregate());
  Info.HasLambda = Record->isLambda();
  Info.IsSpecialised = isFerrys(Record) && Record->getIdentifier() &&
                       Record->getName() == "specialised";
  auto Add = [&](StringRef Name, CharUnits Offset, TypeId Type) {
    Info.HasPointers |= Types[Type].HasPointers;
    Info.HasArrays |= Types[Type].HasArrays;
    Info.HasLambda |= Types[Type].HasLambda;
    // Which member of a union is alive is not known, so none is trusted.
    if (!Record->isUnion())
      Info.Fields.push_back({Name.str(), uint64_t(Offset.getQuantity()), Type});
  };

  for (const CXXBaseSpecifier &Base : Record->bases()) {
    const CXXRecordDecl *Class = Base.getType()->getAsCXXRecordDecl();
    if (Class->isEmpty())
      continue;
    if (Base.isVirtual()) {
      Info.Cases.push_back(mapVirtualBase(Record, Base.getType()));
      Info.HasPointers = true;
    } else {
      Add("", Layout.getBaseClassOffset(Class), mapBase(Base.getType()));
    }
  }

  llvm::DenseMap<const FieldDecl *, StringRef> CaptureNames;
  FieldDecl *This = nullptr;
  if (Record->isLambda()) {
    llvm::DenseMap<const ValueDecl *, FieldDecl *> Captures;
    Record->getCaptureFields(Captures, This);
    for (auto [Variable, Field] : Captures)
      CaptureNames[Field] = Variable->getName();
    CaptureNames[This] = "this";
  }
  bool IsLibrary =
      isFerrys(Record) || Record->isInStdNamespace() ||
      Ctx.getSourceManager().isInSystemHeader(Record->getLocation());
  bool HoldsReference = IsLibrary && Record->getIdentifier() &&
                        (Record->getName() == "reference_wrapper" ||
                         Record->getName() == "ref_view");
  for (FieldDecl *Field : Record->fields()) {
    if (Field->isZeroSize(Ctx) || Field->isBitField())
      continue;
    QualType T = Field->getType();
    StringRef Name =
        Record->isLambda() ? CaptureNames.lookup(Field) : Field->getName();
    Add(IsLibrary ? "" : Name,
        Ctx.toCharUnitsFromBits(
            int64_t(Layout.getFieldOffset(Field->getFieldIndex()))),
        T->isPointerType() && (Field == This || HoldsReference)
            ? referenceTo(T->getPointeeType(), HoldsReference)
            : map(T));
  }
}

/// As a base, a class lacks its own virtual bases, which lie elsewhere.
TypeId TypeMapper::mapBase(QualType Base) {
  const CXXRecordDecl *Class = Base->getAsCXXRecordDecl();
  TypeId Complete = map(Base);
  if (!Class->getNumVBases() || Types[Complete].IsRange)
    return Complete;
  TypeFacts Part = Types[Complete];
  Part.Size = Ctx.getASTRecordLayout(Class).getNonVirtualSize().getQuantity();
  return add(std::move(Part));
}

TypeId TypeMapper::mapVirtualBase(const CXXRecordDecl *Record, QualType Base) {
  CharUnits Slot =
      cast<ItaniumVTableContext>(Ctx.getVTableContext())
          ->getVirtualBaseOffsetOffset(Record, Base->getAsCXXRecordDecl());
  TypeFacts Info;
  Info.Is = TypeFacts::Kind::VirtualBase;
  Info.HasPointers = true;
  Info.VTableSlot = -Slot / Ctx.getTypeSizeInChars(Ctx.VoidPtrTy);
  Info.Target = mapBase(Base);
  return add(std::move(Info));
}

/// A smart pointer is as a reference that can be assigned, and may be null.
bool TypeMapper::mapSmartPointer(const CXXRecordDecl *Record, TypeFacts &Info) {
  std::optional<SmartPointer> Found = asSmartPointer(Record);
  if (!Found)
    return false;
  Info.Fields = {{"", Found->Target.Offset,
                  referenceTo(Found->Target.Pointee, /*CanBeReseated=*/true)}};
  if (const std::optional<PointerMember> &Counts = Found->Counts) {
    // A kernel that copies the pointer uses them, but none of their class.
    TypeFacts Bytes;
    Bytes.Size = Ctx.getTypeSizeInChars(Counts->Pointee).getQuantity();
    Bytes.Alignment = Ctx.getTypeAlignInChars(Counts->Pointee).getQuantity();
    TypeId Target = add(Bytes), Link = addReference(/*CanBeReseated=*/true);
    Types[Link].Target = Target;
    Info.Fields.push_back({"", Counts->Offset, Link});
  }
  return true;
}

bool TypeMapper::mapFragments(const CXXRecordDecl *Record, TypeFacts &Info) {
  std::optional<FragmentedContainer> Found =
      asFragmentedContainer(Actions, Record);
  if (!Found)
    return false;
  SmallVector<TemplateArgument, 4> Arguments{typeOf(Record)};
  QualType Size = Ctx.getCanonicalType(Ctx.getSizeType());
  for (uint64_t Number : Found->Arguments)
    Arguments.emplace_back(Ctx, Ctx.MakeIntValue(Number, Size), Size);
  TypeFacts Fragments;
  Fragments.Is = TypeFacts::Kind::Fragments;
  Fragments.HasPointers = true;
  TypeId Id = add(Fragments);
  useAsExtent(instantiate(lookUp<FunctionTemplateDecl>(Detail, Found->Lister),
                          Arguments),
              Id);
  Targets.push_back({Id, Found->Element});
  Info.Cases.push_back(Id);
  Info.HasFragments = true;
  return true;
}

/// Only a container that is known to allocate can be sure to.
static bool ownsElements(const CXXRecordDecl *Record) {
  if (!Record->getIdentifier())
    return false;
  StringRef Name = Record->getName();
  if (Record->isInStdNamespace())
    return llvm::is_contained({"vector", "basic_string", "valarray"}, Name);
  const auto *Space = dyn_cast<NamespaceDecl>(Record->getDeclContext());
  return Space && Space->getName() == "Eigen" &&
         llvm::is_contained({"Matrix", "Array"}, Name);
}

/// The library decides what a range is, so no container's layout is known here.
void TypeMapper::mapRange(QualType T, TypeId Id, TypeFacts &Info) {
  if (llvm::any_of(Info.Fields, [&](const TypeFacts::Field &F) {
        return Types[F.Type].Is == TypeFacts::Kind::Reference;
      }))
    return;
  FunctionDecl *Probe = instantiate(RangeElement, {T});
  if (!Probe || !Probe->getReturnType()->isPointerType())
    return;
  QualType Element = Probe->getReturnType()->getPointeeType();
  if (!Actions.isCompleteType(Probe->getLocation(), Element))
    return;
  const CXXRecordDecl *Record = T->getAsCXXRecordDecl();
  Info.IsRange = true;
  Info.IsView = T.isTriviallyCopyableType(Ctx);
  Info.OwnsElements = ownsElements(Record);
  Info.IsLocal = isFerrys(Record) && Record->getName() == "local";
  Targets.push_back({Id, Element});
  useAsExtent(instantiate(RangeExtent, {T}), Id);
}

TypeId TypeMapper::addCase(TypeFacts::Kind Kind, QualType Of, QualType Case,
                           TypeId Target) {
  TypeFacts Info;
  Info.Is = Kind;
  Info.HasPointers = true;
  Info.Target = Target;
  TypeId Id = add(Info);
  useAsExtent(instantiate(CaseExtent, {Of, Case}), Id);
  return Id;
}

/// A class template's arguments that are types, without their qualifiers.
static SmallSetVector<QualType, 4> typeArguments(const CXXRecordDecl *Record) {
  SmallSetVector<QualType, 4> Found;
  if (const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Record))
    for (const TemplateArgument &Argument :
         Instance->getTemplateArgs().asArray())
      for (const TemplateArgument &One :
           Argument.getKind() == TemplateArgument::Pack
               ? Argument.getPackAsArray()
               : ArrayRef(Argument))
        if (One.getKind() == TemplateArgument::Type)
          Found.insert(One.getAsType().getUnqualifiedType());
  return Found;
}

void TypeMapper::mapHeldTypes(CXXRecordDecl *Record, TypeFacts &Info) {
  if (!Record->isInStdNamespace() || !Record->getIdentifier())
    return;
  StringRef Name = Record->getName();
  if (Name == "function" && Ctx.getLangOpts().RTTI)
    for (QualType Target : targetsOfFunction(Record))
      if (TypeId Id = map(Target);
          Types[Id].HasPointers || !staysInsideFunction(Ctx, Target))
        Info.Cases.push_back(
            addCase(TypeFacts::Kind::Held, typeOf(Record), Target, Id));
  if (Name != "optional" && Name != "variant")
    return;
  auto All = typeArguments(Record);
  auto HasPointers = [&](QualType Held) {
    TypeId Id = map(Held);
    return Types[Id].HasPointers;
  };
  // Raw pointers alone need no cases, and cost a launch less without.
  if (llvm::none_of(All, [&](QualType Held) {
        return Held->isRecordType() && HasPointers(Held);
      }))
    return;
  for (QualType Held : All)
    if (HasPointers(Held))
      Info.Cases.push_back(
          addCase(TypeFacts::Kind::Held, typeOf(Record), Held, map(Held)));
}

/// Whether Base is a base of Class, at its very start.
static bool startsWith(const CXXRecordDecl *Class, const CXXRecordDecl *Base) {
  return Class && Class->hasDefinition() && !Class->isInvalidDecl() &&
         llvm::any_of(Class->bases(), [&](const CXXBaseSpecifier &Direct) {
           const CXXRecordDecl *Next = Direct.getType()->getAsCXXRecordDecl();
           return !Direct.isVirtual() &&
                  Class->getASTContext()
                      .getASTRecordLayout(Class)
                      .getBaseClassOffset(Next)
                      .isZero() &&
                  (declaresSameEntity(Next, Base) || startsWith(Next, Base));
         });
}

/// What a reference to a class leads to may be more than that class.
TypeId TypeMapper::mapReferent(QualType T) {
  CXXRecordDecl *Record = T->getAsCXXRecordDecl();
  if (!Record || !Record->hasDefinition() || Record->isInvalidDecl())
    return map(T);
  if (!Record->isPolymorphic()) {
    // A base that names its derived class is part of one.
    for (QualType Argument : typeArguments(Record))
      if (startsWith(Argument->getAsCXXRecordDecl(), Record))
        return mapReferent(Argument);
    return map(T);
  }

  T = T.getCanonicalType().getUnqualifiedType();
  if (TypeId Id = Referents.lookup(T.getTypePtr()))
    return Id;
  SmallVector<CXXRecordDecl *> Classes;
  // No other class's type_info is sure to be in the program.
  for (CXXRecordDecl *Class : llvm::make_first_range(Actions.VTablesUsed))
    if (Ctx.getLangOpts().RTTI && Class->hasDefinition() &&
        (declaresSameEntity(Class, Record) || Class->isDerivedFrom(Record)))
      Classes.push_back(Class->getDefinition());
  if (llvm::all_of(Classes, [&](const CXXRecordDecl *Class) {
        return declaresSameEntity(Class, Record);
      }))
    return map(T);
  // The order of creation is the same in every compile.
  llvm::sort(Classes, [](auto *A, auto *B) { return A->getID() < B->getID(); });
  TypeId Static = map(T);
  TypeFacts Info, Address;
  Info.Is = TypeFacts::Kind::Record;
  Info.Size = Types[Static].Size;
  Info.Alignment = Types[Static].Alignment;
  Info.HasArrays = Types[Static].HasArrays;
  Info.HasLambda = Types[Static].HasLambda;
  Info.HasPointers = true;
  // Every case starts with the address of its vtable.
  Address.Size = sizeof(void *);
  Info.Fields = {{"", 0, Static}, {"", 0, add(Address)}};
  for (CXXRecordDecl *Class : Classes)
    Info.Cases.push_back(
        addCase(TypeFacts::Kind::Whole, T, typeOf(Class), map(typeOf(Class))));
  return Referents[T.getTypePtr()] = add(std::move(Info));
}

void TypeMapper::mapEntry(FunctionDecl *Entry) {
  addAnnotation(
      Entry, EntryAnnotation,
      map(Entry->getTemplateSpecializationArgs()->get(0).getAsType()));
}

void TypeMapper::mapGlobal(const VarDecl *Variable) {
  bool MayBeUsed = Variable->isUsed() || ((S.Exports || !S.Imports.empty()) &&
                                          Variable->hasExternalFormalLinkage());
  if (!Variable->hasGlobalStorage() || !MayBeUsed || Variable->isTemplated() ||
      Variable->isInvalidDecl())
    return;
  QualType T = Variable->getType();
  const Type *Element = T->getBaseElementTypeUnsafe();
  // The IR says enough about the others.
  if (Element->isArithmeticType() || Element->isEnumeralType())
    return;
  S.Types.Globals[Names.getName(Variable)] = map(T);
}

void TypeMapper::mapGlobals(const DeclContext *In) {
  for (const Decl *D : In->decls()) {
    if (Ctx.getSourceManager().isInSystemHeader(D->getLocation()) ||
        In->Equals(Library))
      continue;
    auto Visit = [&](const Decl *Instance) {
      if (const auto *Variable = dyn_cast<VarDecl>(Instance))
        mapGlobal(Variable);
      else if (const auto *Inner = dyn_cast<DeclContext>(Instance))
        mapGlobals(Inner);
    };
    if (const auto *Function = dyn_cast<FunctionTemplateDecl>(D))
      for_each(to_vector(Function->specializations()), Visit);
    else if (const auto *Class = dyn_cast<ClassTemplateDecl>(D))
      for_each(to_vector(Class->specializations()), Visit);
    else if (const auto *Variable = dyn_cast<VarTemplateDecl>(D))
      for_each(to_vector(Variable->specializations()), Visit);
    else
      Visit(D);
  }
}

void TypeMapper::finish() {
  while (!Targets.empty() || !Pointees.empty()) {
    if (Targets.empty()) {
      auto [Holder, Target] = Pointees.pop_back_val();
      TypeId Mapped = map(Target);
      Types[Holder].Pointee = Mapped;
      continue;
    }
    auto [Holder, Target] = Targets.pop_back_val();
    bool IsReference = Types[Holder].Is == TypeFacts::Kind::Reference;
    TypeId Mapped = IsReference ? mapReferent(Target) : map(Target);
    Types[Holder].Target = Mapped;
  }
  Actions.PerformPendingInstantiations();
}

void ferry::mapKernelTypes(Sema &Sema, FunctionTemplateDecl &Entry,
                           Session &S) {
  if (Entry.specializations().empty())
    return;
  TypeMapper Mapper(Sema, S, Entry.getDeclContext());
  for (FunctionDecl *Instance : to_vector(Entry.specializations()))
    Mapper.mapEntry(Instance);
  Mapper.mapGlobals(Sema.Context.getTranslationUnitDecl());
  Mapper.finish();
}
