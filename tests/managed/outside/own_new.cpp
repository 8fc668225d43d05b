// A program that defines only the basic `new` and `delete`. The other forms must call them.
#include "cases.hpp"

#include <new>

namespace {

thread_local int news = 0, deletes = 0;

} // namespace

void* operator new(std::size_t size) {
  ++news;
  return std::malloc(size);
}

void operator delete(void* block) noexcept {
  ++deletes;
  std::free(block);
}

int main() {
  news = deletes = 0;
  operator delete[](operator new[](8));
  operator delete(operator new(8, std::nothrow), std::nothrow);
  operator delete[](operator new[](8, std::nothrow), std::size_t{8});
  operator delete(operator new(8), std::size_t{8});
  CHECK(news == 4 && deletes == 4);

  int* const cells = new int[cell_count]();
  add_one(cells, cell_count);
  CHECK(is_protected(cells) && cells[0] == 1);
  delete[] cells;
  std::puts("all hold");
}
