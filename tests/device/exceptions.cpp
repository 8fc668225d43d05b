// `try` and `catch` inside kernels.
#include "test.hpp"

#include <cstring>
#include <optional>
#include <stdexcept>

namespace {

/// Appends its digit to a number as it ends.
struct witness {
  ~witness() { log = log * 10 + digit; }
  u64& log;
  u64 digit;
};

struct base {
  u64 code;
};
struct other_base {
  virtual ~other_base() = default;
  u64 other = 5;
};
struct derived : other_base, base {
  derived(u64 code, u64& log) : base{code}, end{log, 9} {}
  witness end;
};
struct left : virtual base {};
struct right : virtual base {};
struct diamond : left, right {
  explicit diamond(u64 value) { code = value; }
};
struct hidden : private base {};

[[noreturn]] void throw_text() { throw "text"; }

void throw_one(u64 x, u64& log) {
  const witness mine{log, 1};
  switch (x % 7) {
  case 0: throw static_cast<int>(x % 100);
  case 1: throw base{x % 1000};
  case 2: throw derived(x % 1000, log);
  case 3: throw diamond(x % 1000);
  case 4: throw hidden{};
  case 5: throw_text();
  default: return;
  }
}

u64 descend(u64 x, u64& log) {
  const witness mine{log, x % 10};
  if (x % 5 == 0) throw x;
  try {
    return descend(x - 1, log) + 1;
  } catch (const u64 deepest) {
    if (deepest % 2 == x % 2) throw;
    return deepest;
  }
}

} // namespace

TEST_CASE("the first handler that fits gets its part of the exception, after the destructors") {
  require_host_answers([](u64 x) {
    u64 log = 0, result = 0;
    try {
      const witness outer{log, 2};
      throw_one(x, log);
      result = 1;
    } catch (const int number) {
      result = 2 + number;
    } catch (const base& part) {
      result = 3 + part.code + log * 1000;
    } catch (const char* text) {
      result = std::strlen(text);
    } catch (...) {
      result = 7;
    }
    return result * 100000 + log;
  });
}

TEST_CASE("throwing again, and from a handler, through a recursion") {
  require_host_answers([](u64 x) {
    u64 log = 0;
    try {
      try {
        return descend(x % 1000, log) + log * 1000;
      } catch (u64 number) {
        throw base{number + 1};
      }
    } catch (base copy) {
      return copy.code + log * 1000;
    }
  });
}

TEST_CASE("the library's exceptions, with their texts") {
  struct own_error : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  require_host_answers([](u64 x) -> u64 {
    try {
      const std::array<u64, 3> few{1, 2, 3};
      if (x % 5 == 0) return few.at(x % 1000);
      if (x % 5 == 1) return std::string_view("short").substr(x % 9).size();
      if (x % 5 == 2) return (x & 8 ? std::optional(x) : std::nullopt).value();
      if (x % 5 == 3) throw own_error("number " + std::to_string(x));
      throw std::invalid_argument("no number");
    } catch (const std::logic_error& problem) {
      return std::hash<std::string_view>()(problem.what()) + 1;
    } catch (const std::exception& problem) {
      return std::hash<std::string_view>()(problem.what());
    }
  });
}

TEST_CASE("what no handler takes is a failure at its own line") {
  std::vector<u32> out(8);
  const auto launch = [&](u32 bad) {
    ferry::parallel_for(out.size(), [&, bad](size_t i) {
      try {
        if (i == bad) throw std::domain_error("too odd");
        if (i % 2 == 1) throw 3U;
      } catch (const u32 number) {
        out[i] = number;
      }
    });
  };
  const std::string line = "exceptions.cpp:" + std::to_string(__LINE__ - 7);
  require_words(message_of([&] { launch(5); }), {line, "threw std::domain_error: too odd", "item 5"});
  launch(8);
  REQUIRE(out == std::vector<u32>{0, 3, 0, 3, 0, 3, 0, 3});
}

TEST_CASE("a group catches in its serial code and in its loops, but not from one in the other") {
  for (const ferry::options& settings : group_sizes()) {
    std::vector<u32> out(20);
    const auto launch = [&](size_t escapes) {
      ferry::parallel_groups(2, settings, [&, escapes](auto group) {
        try {
          if (group.group_id() < 2) throw static_cast<u32>(group.group_id() + 5);
        } catch (const u32 first) {
          group.parallel_for(10, [&](size_t i) {
            if (i == escapes) throw 1.5F;
            try {
              if (i % 2 == 0) throw first + 100;
              out[group.group_id() * 10 + i] = first;
            } catch (const u32 second) {
              out[group.group_id() * 10 + i] = second;
            }
          });
        }
      });
    };
    launch(10);
    for (u32 i = 0; i < out.size(); ++i) REQUIRE(out[i] == 5 + i / 10 + (i % 2 == 0 ? 100 : 0));
    require_words(message_of([&] { launch(3); }), {"threw float"});
  }
}

TEST_CASE("an exception leaves a function that was reached before its caller") {
  require_host_answers([](u64 x) {
    u64 steps = 0;
    const auto check = [](u64 value) {
      if (value % 2 != 0) throw 1;
    };
    const auto check_and_count = [&](u64 value) {
      check(value);
      ++steps;
    };
    try {
      check(x);
      check_and_count(x / 2);
    } catch (int) {
      steps += 10;
    }
    return steps;
  });
}

TEST_CASE("a standard exception is a value like any other, with no try") {
  require_host_answers([](u64 x) {
    std::runtime_error problem("short");
    if (x % 2 != 0) problem = std::runtime_error("much longer");
    return std::strlen(problem.what());
  });
}
