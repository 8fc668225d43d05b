#ifndef FERRY_FRONTEND_TYPEMAPPER_H
#define FERRY_FRONTEND_TYPEMAPPER_H

namespace clang {
class Sema;
} // namespace clang

namespace ferry {

struct Session;

/// Finds the translation unit's kernels and describes their closures, and the
/// global variables that they might use, in S.Types. Annotates each entry point
/// and each range's extent function with its type. Must run before Clang emits
/// the deferred function bodies.
void mapKernelTypes(clang::Sema &Sema, Session &S);

/// A module's object may be made from its saved AST, which has no type map.
void refuseKernelsInModules(clang::Sema &Sema);

} // namespace ferry

#endif
