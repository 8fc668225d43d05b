// How Clang reads CUDA's `<<<` and `>>>`. Only Plugin.cpp includes this, since
// another file would have to parse Clang's headers again.
#pragma once

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"

#include <algorithm>

namespace ferry {

/// Clang's own message for these asks for an option that would not help.
inline void refuseLaunchesInKernels(clang::Sema &Actions) {
  using namespace clang;
  Actions.PP.setTokenWatcher([&Actions](const Token &Next) {
    if (!Next.is(tok::lesslessless))
      return;
    const FunctionDecl *Around = Actions.getCurFunctionDecl();
    if (!Around || Around->hasAttr<CUDAHostAttr>() ||
        !(Around->hasAttr<CUDAGlobalAttr>() ||
          Around->hasAttr<CUDADeviceAttr>()))
      return;
    DiagnosticsEngine &Diags = Actions.getDiagnostics();
    Diags.Report(Next.getLocation(),
                 Diags.getCustomDiagID(DiagnosticsEngine::Fatal,
                                       "Ferry does not support dynamic "
                                       "parallelism; launch from the host"));
  });
}

/// Editors format a launch as `k << <1, 1 >> >()`, which nvcc reads and Clang
/// does not. This moves those spaces behind the brackets, in Clang's copy of
/// each file, so that all else keeps its line.
class BracketJoiner : public clang::PPCallbacks {
public:
  static void addTo(clang::CompilerInstance &CI) {
    auto Joiner = std::make_unique<BracketJoiner>(CI);
    const clang::SourceManager &Sources = CI.getSourceManager();
    if (auto Main = Sources.getFileEntryRefForID(Sources.getMainFileID()))
      Joiner->joinIn(*Main);
    CI.getPreprocessor().addPPCallbacks(std::move(Joiner));
  }

  explicit BracketJoiner(clang::CompilerInstance &CI) : CI(CI) {}

  void InclusionDirective(clang::SourceLocation, const clang::Token &,
                          llvm::StringRef, bool, clang::CharSourceRange,
                          clang::OptionalFileEntryRef File, llvm::StringRef,
                          llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind Kind) override {
    if (File && Kind == clang::SrcMgr::C_User)
      joinIn(*File);
  }

private:
  /// What follows three of `Bracket` at the start of `Text`, if they are there.
  static std::optional<llvm::StringRef> afterThree(llvm::StringRef Text,
                                                   char Bracket) {
    for (int I = 0; I < 3; ++I) {
      Text = Text.ltrim();
      if (!Text.starts_with(Bracket))
        return std::nullopt;
      Text = Text.drop_front();
    }
    return Text;
  }

  /// It goes by tokens, so strings and comments stay as they are.
  std::string joined(llvm::StringRef Text) const {
    using namespace clang;
    std::string Result = Text.str();
    Lexer Tokens({}, CI.getLangOpts(), Text.begin(), Text.begin(), Text.end());
    bool IsInLaunch = false, FollowsOperator = false;
    Token Next;
    while (!Tokens.LexFromRawLexer(Next)) {
      const size_t At = Tokens.getCurrentBufferOffset() - Next.getLength();
      const char Bracket = IsInLaunch ? '>' : '<';
      const auto Rest = afterThree(Text.substr(At), Bracket);
      if (Rest && !FollowsOperator &&
          (!IsInLaunch || Rest->ltrim().starts_with('('))) {
        std::partition(&Result[At], &Result[Text.size() - Rest->size()],
                       [&](char C) { return C == Bracket; });
        IsInLaunch = !IsInLaunch;
      }
      IsInLaunch &= !Next.is(tok::semi);
      FollowsOperator =
          Next.is(tok::raw_identifier) && Next.getRawIdentifier() == "operator";
    }
    return Result;
  }

  void joinIn(clang::FileEntryRef File) const {
    clang::SourceManager &Sources = CI.getSourceManager();
    const auto Given = Sources.getMemoryBufferForFileOrNone(File);
    if (!Given)
      return;
    if (const std::string Text = joined(Given->getBuffer());
        Text != Given->getBuffer())
      Sources.overrideFileContents(
          File, llvm::MemoryBuffer::getMemBufferCopy(Text, File.getName()));
  }

  clang::CompilerInstance &CI;
};

} // namespace ferry
