// dynamic_cast, typeid, std::function and unions: kernels that ask what an object is.
#include "test.hpp"

#include <functional>
#include <memory>
#include <typeinfo>

namespace {

struct animal {
  virtual ~animal() = default;
  u32 legs = 4;
};
struct swimmer {
  virtual ~swimmer() = default;
  u32 speed = 9;
};
struct dog : animal {
  u32 tricks = 2;
};
struct otter : animal, swimmer {};
struct secret_swimmer : animal, private swimmer {};
struct runner : virtual animal {
  u32 stride = 5;
};
struct diver : virtual animal {
  u32 depth = 6;
};
struct seal : runner, diver, swimmer {};

u32 describe(const animal& one) {
  const auto* as_dog = dynamic_cast<const dog*>(&one);
  const auto* as_swimmer = dynamic_cast<const swimmer*>(&one);
  const auto* as_diver = dynamic_cast<const diver*>(&one);
  const void* whole = dynamic_cast<const void*>(&one);
  const auto offset = reinterpret_cast<const char*>(&one) - static_cast<const char*>(whole);
  return (as_dog ? as_dog->tricks : 0) + (as_swimmer ? 10 * as_swimmer->speed : 0) +
         (as_diver ? 100 * as_diver->depth : 0) + 1000 * static_cast<u32>(offset);
}

std::vector<std::unique_ptr<animal>> make_animals() {
  std::vector<std::unique_ptr<animal>> all;
  all.push_back(std::make_unique<animal>());
  all.push_back(std::make_unique<dog>());
  all.push_back(std::make_unique<otter>());
  all.push_back(std::make_unique<secret_swimmer>());
  all.push_back(std::make_unique<runner>());
  all.push_back(std::make_unique<seal>());
  return all;
}

} // namespace

TEST_CASE("casts down, across, from a virtual base and to the whole object") {
  const auto all = make_animals();
  require_host_answers([&](u64 x) { return describe(*all[x % all.size()]); });
  require_host_answers([](u64 x) { return x & 1 ? describe(seal()) : describe(otter()); });
  for (const auto& one : all) require_host_answers([&only = *one](u64) { return describe(only); });
}

TEST_CASE("a cast of a reference that does not fit throws") {
  const auto all = make_animals();
  require_host_answers([&](u64 x) {
    try {
      return dynamic_cast<const dog&>(*all[x % all.size()]).tricks;
    } catch (const std::bad_cast&) {
      return 77U;
    }
  });
  std::vector<u32> out(1);
  const auto cast = [&] { ferry::parallel_for(1, [&](size_t) { out[0] = dynamic_cast<dog&>(*all[0]).tricks; }); };
  require_words(message_of(cast), {"threw std::bad_cast"});
}

TEST_CASE("typeid compares, and has the host's names") {
  const auto all = make_animals();
  require_host_answers([&](u64 x) {
    const animal &first = *all[x % all.size()], &second = *all[x / 8 % all.size()];
    return (typeid(first) == typeid(second)) + 2 * (typeid(first) == typeid(seal)) +
           4 * (typeid(first) == typeid(int)) + 8 * std::hash<std::string_view>()(typeid(second).name());
  });
}

TEST_CASE("a std::function from the host, with what its target holds") {
  const std::vector<u64> table = sample_values<u64>(16);
  const u64 step = table[0];
  const std::vector<std::function<u64(u64)>> all{
      [](u64 x) { return x / 3; }, [&step](u64 x) { return x + step; }, [table](u64 x) { return table[x % 16]; },
      [a = u64{1}, b = u64{2}, c = u64{3}](u64 x) { return a + b * x + c; }, +[](u64 x) { return x * x; }};
  require_host_answers([&](u64 x) { return all[x % all.size()](x); });
  for (const auto& one : all) require_host_answers([&one](u64 x) { return one(x); });
}

TEST_CASE("a union's pointer need lead nowhere while it holds a number") {
  struct value {
    bool is_indirect;
    union {
      u64 number;
      const u64* pointer;
    };
  };
  const std::vector<u64> numbers{11, 12};
  for (const value& one : {value{false, {.number = 0x1234}}, value{true, {.pointer = &numbers[1]}}})
    require_host_answers([&](u64 x) { return numbers[x & 1] + (one.is_indirect ? *one.pointer : one.number); });
}
