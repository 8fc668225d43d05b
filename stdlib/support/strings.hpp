// The parts of std::string and std::allocator<char> that libstdc++ may leave to its shared library.
#pragma once

#include <cstdlib>
#include <cstring>

extern "C" {

// Only code without optimisation calls these.
void make_allocator(void*) __asm__("ferry_support__ZNSaIcEC1Ev");
void make_base_allocator(void*) __asm__("ferry_support__ZNSaIcEC2Ev");
void copy_allocator(void*, const void*) __asm__("ferry_support__ZNSaIcEC1ERKS_");
void copy_base_allocator(void*, const void*) __asm__("ferry_support__ZNSaIcEC2ERKS_");
void end_allocator(void*) __asm__("ferry_support__ZNSaIcED1Ev");
void end_base_allocator(void*) __asm__("ferry_support__ZNSaIcED2Ev");
void make_allocator(void*) {}
void make_base_allocator(void*) {}
void copy_allocator(void*, const void*) {}
void copy_base_allocator(void*, const void*) {}
void end_allocator(void*) {}
void end_base_allocator(void*) {}

/// From GCC 13 on. Replaces `old_size` bytes at `place`, which `tail` more follow, by some of the string's own.
void replace_with_own(
    void*, char* place, std::size_t old_size, const char* text, std::size_t size,
    std::size_t
        tail) __asm__("ferry_support__ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm");
void replace_with_own(void*, char* place, std::size_t old_size, const char* text, std::size_t size, std::size_t tail) {
  void* const copy = std::memcpy(std::malloc(size), text, size);
  std::memmove(place + size, place + old_size, tail);
  std::memcpy(place, copy, size);
  std::free(copy);
}

} // extern "C"
