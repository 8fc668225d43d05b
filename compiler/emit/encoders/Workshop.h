// Runs each of many jobs in a process of its own. Forking the compiler for each
// would cost as much as compiling a small form, as it has grown large by then.
// So one small process is forked early, and it forks the others.

#ifndef FERRY_EMIT_ENCODERS_WORKSHOP_H
#define FERRY_EMIT_ENCODERS_WORKSHOP_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/types.h>

namespace ferry {

class Workshop {
public:
  /// Runs in the job's process, and may end that.
  using Worker = void (*)(llvm::StringRef Request, llvm::raw_ostream &Reply);

  explicit Workshop(Worker Work);
  Workshop(const Workshop &) = delete;
  Workshop &operator=(const Workshop &) = delete;
  /// Waits for its processes. They also end if this one is killed.
  ~Workshop();

  /// Returns a descriptor for finish().
  llvm::Expected<int> start(llvm::StringRef Request) const;
  /// Waits for the job, and gives all that it has written.
  static llvm::Expected<std::string> finish(int Job);

private:
  pid_t Server = -1;
  int Control = -1;
  std::error_code Problem;
};

} // namespace ferry

#endif
