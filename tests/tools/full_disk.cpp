// Preloaded, it makes each new entry of the cache find the disk full.
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

extern "C" int mkostemp(char* path, int flags) {
  const int file = reinterpret_cast<int (*)(char*, int)>(dlsym(RTLD_NEXT, "mkostemp"))(path, flags);
  if (file < 0 || !std::strstr(path, "ferry-program-")) return file;
  close(file);
  return open("/dev/full", O_WRONLY | O_CLOEXEC);
}
