// Captures whose real type only the launch knows.
#include "test.hpp"

#include <memory>
#include <optional>
#include <sys/mman.h>
#include <unistd.h>
#include <variant>

namespace {

struct curve {
  virtual ~curve() = default;
  virtual u32 at(size_t i) const = 0;
  virtual void set(size_t, u32) {}
  u32 offset = 1;
};
struct line : curve {
  u32 at(size_t i) const override { return offset + static_cast<u32>(i); }
};
struct fixed_table : curve {
  std::array<u32, 4> values{5, 6, 7, 8};
  u32 at(size_t i) const override { return offset + values[i]; }
  void set(size_t i, u32 value) override { values[i] = value; }
};
struct table : curve {
  std::vector<u32> values{10, 20, 30, 40};
  u32 at(size_t i) const override { return offset + values[i]; }
  void set(size_t i, u32 value) override { values[i] = value; }
};
struct named {
  virtual ~named() = default;
  std::string name = "abcd";
};
struct spelling : named, curve {
  u32 at(size_t i) const override { return static_cast<u32>(name[i]); }
};
struct doubled : curve {
  explicit doubled(const std::vector<u32>& source) : source(source) {}
  const std::vector<u32>& source;
  u32 at(size_t i) const override { return 2 * source[i]; }
};
struct sum : curve {
  std::unique_ptr<curve> left = std::make_unique<line>();
  std::shared_ptr<const curve> right = std::make_shared<table>();
  u32 at(size_t i) const override { return left->at(i) + right->at(i); }
};
struct wild : curve {
  const u32* values = nullptr;
  u32 at(size_t i) const override { return values[i]; }
};

std::vector<u32> sample(const curve& c) {
  std::vector<u32> out(4);
  ferry::parallel_for(4, [&](size_t i) { out[i] = c.at(i); });
  return out;
}

void number(curve& c) {
  ferry::parallel_for(4, [&](size_t i) { c.set(i, static_cast<u32>(i) * 3); });
}

template <class Derived> class solver {
public:
  void step() {
    ferry::parallel_for(3, [this](size_t i) { static_cast<Derived*>(this)->update(i); });
  }
  u32 gain = 2;

private:
  solver() = default;
  friend Derived;
};
struct scaling : solver<scaling> {
  scaling() = default;
  std::vector<u32> values{1, 2, 3};
  u32 seen[3] = {};
  void update(size_t i) { seen[i] = values[i] *= gain; }
};

} // namespace

TEST_CASE("a reference to a base reaches the members of the derived class") {
  const std::vector<u32> source{1, 2, 3, 4};
  REQUIRE(sample(line()) == source);
  REQUIRE(sample(fixed_table()) == std::vector<u32>{6, 7, 8, 9});
  REQUIRE(sample(table()) == std::vector<u32>{11, 21, 31, 41});
  REQUIRE(sample(spelling()) == std::vector<u32>{'a', 'b', 'c', 'd'});
  REQUIRE(sample(doubled(source)) == std::vector<u32>{2, 4, 6, 8});
}

TEST_CASE("a virtual call writes the members of the derived class") {
  fixed_table inside;
  table outside;
  number(inside);
  number(outside);
  REQUIRE(inside.values == std::array<u32, 4>{0, 3, 6, 9});
  REQUIRE(outside.values == std::vector<u32>{0, 3, 6, 9});
}

TEST_CASE("smart pointers to polymorphic objects") {
  std::vector<std::unique_ptr<curve>> curves;
  curves.push_back(std::make_unique<line>());
  curves.push_back(std::make_unique<fixed_table>());
  curves.push_back(std::make_unique<sum>());
  curves.emplace_back();
  std::vector<u32> out(4);
  ferry::parallel_for(4, [&](size_t i) { out[i] = curves[i] ? curves[i]->at(1) : 0; });
  REQUIRE(out == std::vector<u32>{2, 7, 23, 0});
  for (const size_t k : {0, 1, 2}) {
    const std::unique_ptr<curve>& one = curves[k];
    ferry::parallel_for(1, [&](size_t) { out[3] = one->at(1); });
    REQUIRE(out[3] == out[k]);
  }
}

TEST_CASE("a wild pointer in a derived class is an error") {
  const std::vector<u32> hidden(4);
  wild c;
  c.values = hidden.data();
  require_words(message_of([&] { sample(c); }), {"pointer", "dynamic_types.cpp"});
}

TEST_CASE("nothing past a small derived object is read") {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(pages + page, page, PROT_NONE) == 0);
  REQUIRE(sample(*new (pages + page - sizeof(line)) line) == std::vector<u32>{1, 2, 3, 4});
  munmap(pages, 2 * page);
}

TEST_CASE("the unused members of a derived class are not copied") {
  struct large : line {
    char unused[1 << 16];
  };
  const auto object = std::make_unique<large>();
  curve& c = *object;
  const size_t before = ferry::detail::current_statistics().bytes_to_device;
  ferry::parallel_for(1, [&](size_t) { c.offset += 4; });
  REQUIRE(c.offset == 5);
  REQUIRE(ferry::detail::current_statistics().bytes_to_device - before < 100);
}

TEST_CASE("a polymorphic class that is a range") {
  struct column : std::vector<u32> {
    virtual ~column() = default;
    virtual u32 scale() const { return 1; }
  };
  struct scaled : column {
    u32 factor = 5;
    u32 scale() const override { return factor; }
  } object;
  column& c = object;
  c.assign(2, 3);
  ferry::parallel_for(2, [&](size_t i) { c[i] *= c.scale(); });
  REQUIRE(c[1] == 15);
}

TEST_CASE("a base that names its derived class reaches it") {
  scaling s;
  s.step();
  REQUIRE(s.values == std::vector<u32>{2, 4, 6});
  REQUIRE(s.seen[2] == 6);
}

TEST_CASE("a container in an optional") {
  std::optional<std::vector<u32>> weights;
  std::vector<u32> out(3);
  const auto run = [&] { ferry::parallel_for(3, [&](size_t i) { out[i] = weights ? (*weights)[i]++ : 9; }); };
  weights = {4, 5, 6};
  run();
  REQUIRE(out == std::vector<u32>{4, 5, 6});
  REQUIRE(weights == std::vector<u32>{5, 6, 7});
  weights.reset();
  run();
  REQUIRE(out == std::vector<u32>{9, 9, 9});
}

TEST_CASE("containers in a variant, and variants in a container") {
  using column = std::variant<u64, std::vector<u32>, std::vector<short>, std::span<const u32>>;
  const ferry::buffer<u32> resident(std::vector<u32>{7, 8});
  const std::vector<column> columns{~u64{0}, std::vector<u32>{1, 2}, std::vector<short>{3, 4},
                                    std::span(resident.data(), 2)};
  const auto second = [](const auto& held) -> u64 {
    if constexpr (ferry::range<decltype(held)>)
      return held[1];
    else
      return held;
  };
  const std::vector<u64> expected{~u64{0}, 2, 4, 8};
  std::vector<u64> out(4);
  ferry::parallel_for(4, [&](size_t i) { out[i] = std::visit(second, columns[i]); });
  REQUIRE(out == expected);
  out.assign(4, 0);
  for (size_t k = 0; const column& one : columns) {
    ferry::parallel_for(1, [&](size_t) { out[k] = std::visit(second, one); });
    ++k;
  }
  REQUIRE(out == expected);
}
