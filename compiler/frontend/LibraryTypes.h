// What the types of their members tell about the standard library's smart
// pointers and containers. No member's name or place is taken for granted; a
// class that is not as expected gives nothing.

#ifndef FERRY_FRONTEND_LIBRARYTYPES_H
#define FERRY_FRONTEND_LIBRARYTYPES_H

#include "clang/AST/Type.h"

#include <optional>

namespace clang {
class Sema;
} // namespace clang

namespace ferry {

/// A raw pointer among a class's members, at any depth.
struct PointerMember {
  uint64_t Offset;
  clang::QualType Pointee; ///< Canonical, and without qualifiers.
};

struct SmartPointer {
  PointerMember Target;
  /// Where a shared_ptr counts the target's owners.
  std::optional<PointerMember> Counts;
};

/// If Record is a unique_ptr or a shared_ptr to one object.
std::optional<SmartPointer> asSmartPointer(const clang::CXXRecordDecl *Record);

struct FragmentedContainer {
  clang::QualType Element;
  /// The function in <ferry/detail/fragments.hpp> that lists its fragments,
  llvm::StringRef Lister;
  /// and the template arguments that follow the container's type.
  llvm::SmallVector<uint64_t, 3> Arguments;
};

/// If Record is a list, a set, a map or a deque.
std::optional<FragmentedContainer>
asFragmentedContainer(clang::Sema &Actions, const clang::CXXRecordDecl *Record);

/// The classes from which this file makes a std::function of Record's type.
llvm::SmallVector<clang::QualType>
targetsOfFunction(const clang::CXXRecordDecl *Record);
/// Whether both standard libraries keep such a target inside the std::function.
bool staysInsideFunction(const clang::ASTContext &Ctx, clang::QualType Target);

} // namespace ferry

#endif
