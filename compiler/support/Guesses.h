// An indirect call may reach any function of its type whose address is taken.
// Such a function is a guess: the kernel may never call it, so it must not be
// able to break the kernel. flatten/IndirectCalls.cpp makes the guesses, and
// driver/Attempts.cpp decides which to keep.

#ifndef FERRY_SUPPORT_GUESSES_H
#define FERRY_SUPPORT_GUESSES_H

#include "llvm/ADT/StringMap.h"

#include <optional>
#include <string>
#include <vector>

namespace ferry {

struct Guess {
  std::string Symbol;
  /// The optional features of a device that it needs and the kernel's own code
  /// does not, as bits of rt::feature.
  unsigned Features = 0;
};

/// Why a kernel is being compiled.
enum class Attempt : uint8_t {
  /// For its images. An error is reported, unless a guess may be to blame.
  First,
  /// To learn whether it compiles without any guess. An error is reported.
  Bare,
  /// To learn whether it compiles with some guesses. No error is reported.
  Trial,
  /// For its images. An error is reported.
  Last,
  /// For more images, which the kernel can do without. No error is reported.
  Spare,
};

struct GuessRecord {
  Attempt Purpose = Attempt::Last;
  /// The guesses to leave out, by symbol, each with the reason.
  llvm::StringMap<std::string> Refused{};
  /// The guesses that went into the code. Each comes after the guess through
  /// which it was first reached.
  std::vector<Guess> Made{};
  /// The error that ended the attempt, if it was not reported.
  std::optional<std::string> Objection{};

  bool withholdsErrors() const {
    if (Purpose == Attempt::First)
      return !Made.empty();
    return Purpose == Attempt::Trial || Purpose == Attempt::Spare;
  }
  /// In code that is never run, a call of a refused guess does nothing. That
  /// keeps the code after it in sight.
  bool makesImages() const {
    return Purpose != Attempt::Bare && Purpose != Attempt::Trial;
  }
};

} // namespace ferry

#endif
