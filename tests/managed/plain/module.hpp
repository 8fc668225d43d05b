// The copy of the library that is loaded while a test runs. The build defines PLAIN_MODULE as its path.
#pragma once

#include "library.hpp"

#include <dlfcn.h>
#include <stdexcept>

class plain_module {
public:
  plain_module() : handle_(dlopen(PLAIN_MODULE, RTLD_LAZY)) {
    if (!handle_) throw std::runtime_error(dlerror());
  }
  plain_module(const plain_module&) = delete;
  ~plain_module() { dlclose(handle_); }

  template <class Function> Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

private:
  void* handle_;
};
