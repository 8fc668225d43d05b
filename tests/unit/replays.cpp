// When a past launch's plan serves again, and how large a launch may be to come in one piece.
#include "planned_launch.hpp"

#include <ferry/runtime/launch/pace.hpp>
#include <ferry/runtime/launch/replay.hpp>

namespace {

/// A flat launch whose closure has a pointer and a number, and whose only argument is its size.
struct remembered_launch : planned_launch {
  remembered_launch() {
    code.parameters.push_back({parameter_kind::launch_value, launch_total});
    layout.emplace(code);
    request.image = &image;
    request.closure = &closure;
  }

  past_launch remember() const {
    past_launch past{.strand_id = owner.id,
                     .request = request,
                     .code = &code,
                     .group_limit = device.limits.max_group_size,
                     .shape = grid().shape,
                     .bracket = bracket_of(site(), code, grid()),
                     .layout = &*layout};
    past.call.words.resize(layout->words);
    set_piece(request, *layout, grid(), {}, grid().groups, past.call);
    past.seen.restart(image.symbols, true);
    past.seen.pointer_at(address_of(&closure.pointer));
    return past;
  }

  struct {
    const void* pointer = nullptr;
    std::uint32_t number = 7;
  } closure;
  kernel_image image{};
  std::optional<signature> layout;
  strand owner;
};

} // namespace

TEST_CASE_METHOD(remembered_launch, "a replay needs the same strand, closure, group and pointers") {
  past_launch past = remember();
  REQUIRE(past.fits(owner, site()));
  CHECK_FALSE(past.fits(strand{}, site()));
  SECTION("another closure") { request.closure = &owner; }
  SECTION("another group") { request.group = {64, 1, 1}; }
  SECTION("another pointer") { closure.pointer = &owner; }
  CHECK_FALSE(past.fits(owner, site()));
}

TEST_CASE_METHOD(remembered_launch, "a replay takes any number that its program allows") {
  past_launch past = remember();
  past.conditions.push_back({address_of(&closure.number), sizeof closure.number, known_bits::range_of(7)});
  closure.number = 1000;
  CHECK(past.fits(owner, site()));
  closure.number = 1U << 31;
  CHECK_FALSE(past.fits(owner, site()));
}

TEST_CASE_METHOD(remembered_launch, "a replay takes another size only if that needs the same program") {
  past_launch past = remember();
  request.size[0] = 2000;
  REQUIRE(past.fits(owner, site()));
  CHECK(past.call.words[0] == 2000);

  SECTION("one that is large enough for a variant") { request.size[0] = 1 << 20; }
  SECTION("one that the variant has taken for granted") {
    code.knobs.push_back({knob_kind::total});
    past.geometry_conditions.push_back({code.knobs.data(), known_bits::exactly(2000)});
    request.size[0] = 3000;
  }
  CHECK_FALSE(past.fits(owner, site()));
  CHECK(past.call.words[0] == 2000);
}

TEST_CASE_METHOD(remembered_launch, "a kernel that is seldom replayed stops looking for a while") {
  launch_history history;
  history.add(remember());
  REQUIRE(history.find(owner, site()));
  closure.pointer = &owner;
  for (size_t miss = 0; miss < launch_history::most_misses; ++miss) REQUIRE_FALSE(history.find(owner, site()));
  for (size_t rest = 0; rest < launch_history::longest_rest; ++rest) {
    REQUIRE_FALSE(history.has_room());
    REQUIRE_FALSE(history.find(owner, site()));
  }
  CHECK(history.has_room());
}

TEST_CASE_METHOD(planned_launch, "a measured pace holds for the same group, and never for a slice that was asked for") {
  measured_pace pace;
  CHECK(pace.safe_groups(site(), code, captures) == 0);
  pace.note(site(), code, captures, 500);
  CHECK(pace.safe_groups(site(), code, captures) == 500);
  SECTION("another group") { request.group = {64, 1, 1}; }
  SECTION("a slice") { request.time_slice = std::chrono::milliseconds(1); }
  CHECK(pace.safe_groups(site(), code, captures) == 0);
}
