#ifndef FERRY_FRONTEND_TYPEMAPPER_H
#define FERRY_FRONTEND_TYPEMAPPER_H

namespace clang {
class FunctionTemplateDecl;
class Sema;
} // namespace clang

namespace ferry {

struct Session;

/// Describes the closure of each instance of Entry, and the global variables
/// that kernels might use, in S.Types. Annotates each entry point and each
/// range's extent function with its type. Must run before Clang emits the
/// deferred function bodies.
void mapKernelTypes(clang::Sema &Sema, clang::FunctionTemplateDecl &Entry,
                    Session &S);

} // namespace ferry

#endif
