// What a kernel may reach: values, references, ranges, buffers and pointers.
#include "test.hpp"

#include <array>
#include <map>
#include <memory>

namespace {

int global_factor = 1;
int global_counts[4];
std::vector<int> global_vector;

/// Not a standard range.
struct image_rows {
  std::unique_ptr<float[]> pixels;
  size_t count;
};

struct scale_by {
  std::vector<int> values;
  int factor;
  void operator()(size_t i) { values[i] *= factor; }
};

} // namespace

template <> struct ferry::range_traits<image_rows> {
  static float* data(image_rows& image) { return image.pixels.get(); }
  static size_t size(const image_rows& image) { return image.count; }
};

TEST_CASE("values keep the host's layout, and are read at each launch") {
  struct padded {
    char tag;
    double weight;
    short pair[2];
    bool on;
  };
  std::vector<double> out(2);
  for (const short round : {short{1}, short{2}}) {
    const padded by_value{'a', 0.5, {round, 7}, true}, by_reference{'b', 2.0 * round, {3, 4}, false};
    ferry::parallel_for(
        2, [&, by_value](auto i) { out[i] = by_value.tag + by_value.pair[i] * by_reference.weight + by_value.on; });
    REQUIRE(out == std::vector<double>{98 + 2.0 * round * round, 98 + 14.0 * round});
  }
}

TEST_CASE("a function object's members are written back") {
  scale_by body{{1, 2, 3}, 5};
  ferry::parallel_for(3, body);
  REQUIRE(body.values == std::vector{5, 10, 15});
}

TEST_CASE("members that the kernel does not use do no harm") {
  struct model {
    std::map<int, std::string> notes{{1, "one"}};
    const int* dangling = std::bit_cast<const int*>(size_t{8});
    std::array<std::vector<int>, 2> fields{{{1, 2}, {10, 20}}};
    int counts[3]{};
    int last = 0;
    void step() {
      ferry::parallel_for(2, [this](size_t i) {
        fields[0][i] += fields[1][i];
        counts[i + 1] = 1;
        if (i == 1) last = 9;
      });
    }
  } m;
  m.step();
  REQUIRE(m.fields[0] == std::vector{11, 22});
  REQUIRE((m.counts[0] == 0 && m.counts[1] == 1 && m.counts[2] == 1 && m.last == 9 && m.notes.at(1) == "one"));
}

TEST_CASE("global variables are read at the launch and written back") {
  global_factor = 3;
  global_vector = {1, 2, 3, 4};
  ferry::parallel_for(4, [](size_t i) { global_counts[i] = global_vector[i]++ * global_factor; });
  REQUIRE(std::vector(std::begin(global_counts), std::end(global_counts)) == std::vector{3, 6, 9, 12});
  REQUIRE(global_vector == std::vector{2, 3, 4, 5});
}

TEST_CASE("strings, views, wrappers and the user's own ranges") {
  std::string small = "abc";
  const std::string_view literal = "xyz";
  std::vector<int> plain{1, 2, 3, 4};
  const auto wrapped = std::ref(plain);
  const auto tail = plain | std::views::drop(1);
  image_rows image{std::make_unique<float[]>(3), 3};
  ferry::parallel_for(3, [&, wrapped, literal](size_t i) {
    image.pixels[i] = static_cast<float>(wrapped.get()[i] + tail[static_cast<long>(i)] + small.c_str()[3]);
    small[i] = literal[i];
  });
  REQUIRE(small == "xyz");
  REQUIRE(std::vector(image.pixels.get(), image.pixels.get() + 3) == std::vector{3.f, 5.f, 7.f});
}

TEST_CASE("inputs are never copied back, and a device that shares host memory copies nothing") {
  const size_t n = GENERATE(100, 20000);
  std::vector<int> in(n, 2), out(n);
  const auto before = ferry::detail::current_statistics();
  ferry::parallel_for(n, [&](size_t i) { out[i] = in[i]; });
  const auto after = ferry::detail::current_statistics();
  REQUIRE(out == in);
  if (ferry::default_device().features().shares_host_memory)
    REQUIRE((after.bytes_to_device == before.bytes_to_device && after.bytes_to_host == before.bytes_to_host));
  else
    REQUIRE(after.bytes_to_host - before.bytes_to_host == n * sizeof(int));
}

TEST_CASE("captures that overlap stay aliased") {
  std::vector<int> data{1, 2, 3, 4}, apart{1, 2, 3, 4};
  const auto run = [](std::span<int> a, std::span<int> b, const int& scalar) {
    ferry::parallel_for(1, [&](size_t) {
      a[1] = 10;
      b[0] += 5;
      a[2] = a[1] + scalar;
    });
  };
  run(data, std::span(data).subspan(1), data[1]);
  REQUIRE(data == std::vector{1, 15, 30, 4});
  run(data, apart, apart[3]);
  REQUIRE((data == std::vector{1, 10, 14, 4} && apart[0] == 6));
}

TEST_CASE("a reference into a buffer is read on the device") {
  ferry::buffer<int> values(std::vector{4, 5});
  const int& second = *(values.data() + 1);
  std::vector<int> out(1);
  ferry::parallel_for(2, [&](size_t i) { values[i] *= 2; });
  ferry::parallel_for(1, [&](size_t i) { out[i] = second; });
  REQUIRE(out[0] == 10);
}

TEST_CASE("pointers into captured memory, and null pointers, work") {
  struct grid {
    std::vector<int> storage{1, 2, 3, 4, 5};
    int* middle = storage.data() + 2;
    int fixed[3]{7, 8, 9};
    const int *into_object = fixed + 1, *nothing = nullptr;
  } g;
  ferry::parallel_for(2, [&](size_t i) { g.middle[i] += g.into_object[i] + (g.nothing ? g.nothing[i] : 100); });
  REQUIRE(g.storage == std::vector{1, 2, 111, 113, 5});
}

TEST_CASE("any other pointer is refused by name before anything runs") {
  std::vector<int> out(4, -1), hidden(4, 5);
  struct {
    const int* weights;
  } settings{hidden.data()};
  const std::string line = "captures.cpp:" + std::to_string(__LINE__ + 1);
  const auto message = message_of([&] { ferry::parallel_for(4, [&](size_t i) { out[i] = settings.weights[i]; }); });
  require_words(message, {"'settings.weights'", line, "std::span"});

  const int& first = hidden[0];
  require_words(message_of([&] { ferry::parallel_for(4, [&](size_t i) { out[i] = (&first)[i]; }); }), {"'first'"});
  REQUIRE(out == std::vector(4, -1));
}

TEST_CASE("a kernel may choose among containers") {
  std::vector<int> even(4), odd(4);
  std::array<ferry::buffer<int>, 2> sources{ferry::buffer(std::vector(4, 1)), ferry::buffer(std::vector(4, 2))};
  ferry::parallel_for(4, [&](size_t i) { (i % 2 == 0 ? even : odd)[i] = sources[i / 2][i]; });
  REQUIRE((even == std::vector{1, 0, 2, 0} && odd == std::vector{0, 1, 0, 2}));
}

TEST_CASE("containers of containers work") {
  std::vector<std::vector<int>> rows{{1}, {}, {2, 3, 4}, std::vector(20000, 1)};
  std::vector<size_t> sums(rows.size());
  ferry::parallel_for(rows.size(), [&](size_t i) {
    for (int& value : std::span(rows[i]).first(std::min<size_t>(rows[i].size(), 5))) sums[i] += value++;
  });
  REQUIRE(sums == std::vector<size_t>{1, 0, 9, 5});
  REQUIRE(rows[2] == std::vector{3, 4, 5});
}

TEST_CASE("stored pointers are host addresses, and a wild one is an error on every device") {
  std::vector<int> values{1, 2, 3}, hidden{4};
  std::vector<int*> pointers(3);
  ferry::parallel_for(3, [&](size_t i) { pointers[i] = &values[2 - i]; });
  REQUIRE(pointers == std::vector{&values[2], &values[1], &values[0]});

  const auto follow = [&] {
    ferry::parallel_for(3, [&](size_t i) { *pointers[i] += static_cast<int>(values.size() + i); });
  };
  follow();
  REQUIRE(values == std::vector{6, 6, 6});
  pointers[1] = hidden.data();
  require_words(message_of(follow), {"stored pointer", "item 1"});
}

TEST_CASE("a linked list inside a buffer works") {
  struct node {
    node* next;
    int value;
  };
  ferry::buffer<node> nodes(5);
  std::vector<int> sum(1);
  ferry::parallel_for(5, [&](size_t i) { nodes[i] = {i == 4 ? nullptr : &nodes[i + 1], static_cast<int>(i)}; });
  ferry::parallel_for(1, [&](size_t) {
    for (const node* at = nodes.data(); at; at = at->next) sum[0] += at->value;
  });
  REQUIRE(sum[0] == 10);
}

TEST_CASE("a closure past the limit on arguments spills") {
  std::array<u64, 200> many{};
  std::iota(many.begin(), many.end(), 1);
  ferry::buffer<u64> out(2);
  [&]<size_t... I>(std::index_sequence<I...>) {
    ferry::parallel_for(2, [&out, many](size_t i) { out[i] = ((many[I] * (I + i)) + ...); });
  }(std::make_index_sequence<200>{});
  many = {};
  REQUIRE(out.to_vector() == std::vector<u64>{2666600, 2686700});
}
