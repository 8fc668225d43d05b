// What the front end knows about captured types, as plain data: the AST is gone
// by the time that the IR passes run.

#ifndef FERRY_SUPPORT_TYPEMAP_H
#define FERRY_SUPPORT_TYPEMAP_H

#include "llvm/ADT/StringMap.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ferry {

/// An index into TypeMap::Types. Type 0 is opaque and has no size.
using TypeId = unsigned;

/// The front end annotates each kernel's entry point and each extent
/// function with one of these, followed by a TypeId.
inline constexpr llvm::StringLiteral EntryAnnotation = "ferry.entry.";
inline constexpr llvm::StringLiteral ExtentAnnotation = "ferry.extent.";

struct TypeFacts {
  enum class Kind : uint8_t {
    Opaque,
    Pointer,
    Reference,
    Array,
    Record,
    // The rest are cases; see `member_kind`.
    Held,
    Whole,
    Fragments,
    VirtualBase
  };
  struct Field {
    std::string Name; ///< Empty for bases and for libraries' members.
    uint64_t Offset;
    TypeId Type;
  };

  Kind Is = Kind::Opaque;
  uint64_t Size = 0, Alignment = 1;
  std::vector<Field> Fields;
  /// What only the launch can tell: the types that an optional or a variant may
  /// hold, the classes that a polymorphic object may have, and where a
  /// container's fragments or a virtual base lie.
  std::vector<TypeId> Cases;
  /// An array's or a range's element, a reference's target, or a case's type.
  TypeId Target = 0;
  /// A raw pointer's target, if that is plain data.
  TypeId Pointee = 0;
  /// Of a virtual base: see `member::count`.
  unsigned VTableSlot = 0;
  /// A number's letter, as in `capture::element`.
  char Number = 0;
  bool IsRange = false, IsLocal = false, IsSpecialised = false;
  /// Of a range: it is copied as bytes; or its elements are a whole allocation.
  bool IsView = false, OwnsElements = false;
  /// A container whose own pointers lead into its fragments.
  bool HasFragments = false;
  /// Of a reference: it is a library's wrapper, which can be assigned.
  bool CanBeReseated = false;
  /// Only it names its members: a lambda, or Ferry's own wrapper.
  bool IsPrivate = false;
  bool HasPointers = false, HasArrays = false, HasLambda = false;

  /// Or any other class none of whose members is known.
  bool isUnion() const { return Is == Kind::Record && Fields.empty(); }
};

/// What lies at an offset in a type.
struct TypePlace {
  std::string Name;
  TypeId Leaf = 0;
  uint64_t LeafOffset = 0;
  /// The innermost range object that holds the place.
  std::optional<TypeId> Range;
  uint64_t RangeOffset = 0;
  bool IsSpecialised = false;
  /// What is there depends on the case; see TypeFacts::Cases.
  bool Varies = false;
};

/// An array among the members of a type, or a union that has one.
struct ArrayPlace {
  TypeId Type;
  int64_t Begin, End;
  uint64_t ElementSize;
};

struct TypeMap {
  std::vector<TypeFacts> Types{1};
  llvm::StringMap<TypeId> Globals; ///< By symbol name.

  const TypeFacts &operator[](TypeId Id) const { return Types[Id]; }

  /// Describes the place at Offset in an object called Name.
  TypePlace locate(TypeId Id, int64_t Offset, std::string Name = {}) const;
  /// The name of a place that lies in a range, such as `x.size()`, `x.end()` or
  /// `image.width`. Empty if nothing says what a library keeps there.
  std::string nameInRange(TypeId Id, int64_t Offset, std::string Name) const;
  /// The outermost array that holds Offset.
  std::optional<ArrayPlace> arrayAt(TypeId Id, int64_t Offset) const;
  /// Whether Id is a class of the user's with pointers in several members.
  bool hasSeveralOwnPointers(TypeId Id) const;
  /// See `capture::element`.
  std::string describeNumbers(TypeId Id) const;
};

} // namespace ferry

#endif
