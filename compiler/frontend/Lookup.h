// Finds the declarations of Ferry's headers in the user's file.

#ifndef FERRY_FRONTEND_LOOKUP_H
#define FERRY_FRONTEND_LOOKUP_H

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"

namespace ferry {

/// Null if there is no such declaration, or In is null.
template <class T>
T *lookUp(const clang::DeclContext *In, llvm::StringRef Name) {
  if (!In)
    return nullptr;
  return In->lookup(&In->getParentASTContext().Idents.get(Name))
      .find_first<T>();
}

/// The template that has one instance for each kernel. Null in a file that does
/// not include Ferry.
inline clang::FunctionTemplateDecl *findKernelEntry(clang::ASTContext &Ctx) {
  using clang::NamespaceDecl;
  auto *Library = lookUp<NamespaceDecl>(Ctx.getTranslationUnitDecl(), "ferry");
  auto *Detail = lookUp<NamespaceDecl>(Library, "detail");
  return lookUp<clang::FunctionTemplateDecl>(Detail, "kernel_entry");
}

} // namespace ferry

#endif
