// Opens a library with kernels, runs them and closes it, three times.
#include <dlfcn.h>

int main(int, char** argv) {
  for (int round = 0; round < 3; ++round) {
    void* library = dlopen(argv[1], RTLD_NOW);
    if (!library || reinterpret_cast<int (*)(const char*)>(dlsym(library, "run"))(nullptr) != 0 ||
        dlclose(library) != 0)
      return 1;
  }
}
