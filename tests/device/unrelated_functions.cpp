// An indirect call may reach any function of its type. Those that cannot run on a device must not break a kernel that
// never calls them, whichever pass objects.
#include "test.hpp"

#include <cstdarg>
#include <cstdio>

// With external linkage, so that the host's compiler can prove nothing about them.
int calls = 0;
std::vector<int> history{1, 2, 3};
thread_local int per_thread = 4;
const char* format = "%d";

namespace {

int sum_of(int count, ...) {
  va_list all;
  va_start(all, count);
  const int first = va_arg(all, int);
  va_end(all);
  return first + count;
}

short tripled(short x) { return short(3 * x); }
short negated(short x) { return short(-x); }
short in_long_double(short x) { return short(x * 0.7L); }
short counting(short x) { return short(calls += x); }

short with_thread_local(short x) { return short(x + per_thread); }
short with_assembly(short x) {
  asm volatile("nop");
  return x;
}
short with_variable_arguments(short x) { return short(sum_of(1, x)); }
short with_a_format(short x) {
  std::printf(format, x);
  return x;
}
short with_a_group_array(short x) {
  const ferry::per_item<short, 4> own(x);
  return own(1);
}
short with_a_resize(short x) {
  history.pop_back();
  return x;
}
void (*volatile unknown)(short, float, char);
short with_an_unknown_target(short x) {
  unknown(x, 1, 2);
  return x;
}

/// Leads to memory that no kernel captures.
int* wild = nullptr;
char looked_up(char x) { return char(wild[x % 4]); }
char next_letter(char x) { return char(x + 1); }

float halved(float x) { return x / 2; }
float by_way_of_double(float x) { return float(x * 0.1); }

struct shape {
  virtual ~shape() = default;
  virtual long area(long scale) const = 0;
};
struct square : shape {
  long area(long scale) const override { return scale * side * side; }
  long side = 3;
};

/// Its function has the same type and the same place in the vtable as `area`.
struct account {
  virtual ~account() = default;
  virtual long interest(long days) const { return long(days * rate); }
  long double rate = 0.01L;
};

std::vector<short> apply(short (*f)(short)) {
  std::vector<short> out(4);
  ferry::parallel_for(out.size(), [&](size_t i) { out[i] = short(f(short(i)) + 1); });
  return out;
}

} // namespace

short (*unfit[])(short) = {with_thread_local, with_assembly, with_variable_arguments, with_a_format, with_a_group_array,
                           with_a_resize,     counting,      with_an_unknown_target};
[[gnu::used]] account savings;

TEST_CASE("functions that a kernel never calls do not break it") {
  REQUIRE(apply(tripled) == std::vector<short>{1, 4, 7, 10});
  REQUIRE(apply(negated) == std::vector<short>{1, 0, -1, -2});
  REQUIRE(history.size() == 3);
  REQUIRE(calls == 0);
}

TEST_CASE("calling one of them is an error that gives the reason") {
  require_words(message_of([] { apply(in_long_double); }),
                {"in_long_double", "cannot run on a device", "'long double'"});
  require_words(message_of([] { apply(counting); }), {"counting", "all items update this variable at once"});
  for (const auto f : unfit) require_words(message_of([&] { apply(f); }), {"cannot run on a device"});
}

TEST_CASE("another class's virtual function does not break a virtual call") {
  const square tile;
  const shape& any = tile;
  std::vector<long> out(3);
  ferry::parallel_for(out.size(), [&](size_t i) { out[i] = any.area(long(i)); });
  REQUIRE(out == std::vector<long>{0, 9, 18});
}

TEST_CASE("a target that needs double does not keep a device without it from calling another") {
  std::vector<float> out{3, 5};
  const auto launch = [&](float (*f)(float)) { ferry::parallel_for(2, [&](size_t i) { out[i] = f(out[i]); }); };
  launch(halved);
  REQUIRE(out == std::vector{1.5F, 2.5F});
  if (ferry::default_device().features().fp64) {
    launch(by_way_of_double);
    REQUIRE(out[1] == 0.25F);
  } else {
    require_words(message_of([&] { launch(by_way_of_double); }), {"by_way_of_double", "'double'"});
  }
}

TEST_CASE("a pointer that only an uncalled target follows may lead anywhere") {
  std::vector<int> elsewhere(4);
  wild = elsewhere.data();
  std::string text = "HAL";
  const auto launch = [&](char (*f)(char)) { ferry::parallel_for(3, [&](size_t i) { text[i] = f(text[i]); }); };
  launch(next_letter);
  REQUIRE(text == "IBM");
  require_words(message_of([&] { launch(looked_up); }), {"pointer"});
  wild = nullptr;
}
