// libferry-plugin.so. A plugin for another version of Clang crashes as it
// loads, so this one uses nothing of Clang's, and first looks who loaded it.

#include "LoaderFacts.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <string>

/// Makes this file change with the compiler proper, as ccache looks no further.
[[gnu::used]] static const char CompilerHash[] = FERRY_COMPILER_HASH;

[[noreturn]] static void refuse(const std::string &Message) {
  std::fprintf(stderr, "error: %s\n", Message.c_str());
  std::_Exit(1);
}

[[gnu::constructor]] static void loadCompiler() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  if (void *Ask = dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(Ask)(
        &Major, &Minor, &Patch);
  const std::string Wanted = std::to_string(FERRY_CLANG_VERSION);
  if (Major != FERRY_CLANG_VERSION)
    refuse("this build of Ferry's plugin is for Clang " + Wanted + ", not " +
           (Major ? "Clang " + std::to_string(Major) : "this compiler") +
           "; compile with clang++-" + Wanted +
           ", or define FERRY_HOST_ONLY and leave the plugin out");

  Dl_info Self{};
  dladdr(CompilerHash, &Self);
  char *Resolved = realpath(Self.dli_fname, nullptr);
  std::string Path = Resolved ? Resolved : Self.dli_fname;
  std::free(Resolved);
  Path.replace(Path.rfind('/') + 1, std::string::npos, "ferry/compiler.so");
  if (!dlopen(Path.c_str(), RTLD_LAZY | RTLD_GLOBAL))
    refuse(std::string("Ferry's plugin is not complete: ") + dlerror());
}
