// From resolved captures to a geometry, a placement, arguments and knobs.
#include "planned_launch.hpp"

using namespace std::chrono_literals;

TEST_CASE_METHOD(planned_launch, "groups cover a flat launch") {
  CHECK((grid().shape == triple{256, 1, 1} && grid().groups == triple{4, 1, 1} && grid().is_one_piece));
  code.indices_per_item = 4;
  CHECK((grid().groups == triple{1, 1, 1} && grid().span == triple{1024, 1, 1}));
  request.group = {2048, 1, 1};
  CHECK_THROWS_AS(grid(), ferry::error);
}

TEST_CASE_METHOD(planned_launch, "pieces cover a launch once, within a GPU's limits") {
  kernel.dimensions = 2;
  request.size = {3, 200000, 1};
  request.group = {1, 1, 1};
  REQUIRE_FALSE(grid().is_one_piece);
  size_t rows = 0;
  for (piece_cursor cursor(grid().groups, grid().shape); !cursor.done();) {
    const triple box = cursor.box(grid().most_groups);
    CHECK((cursor.origin == triple{0, rows, 0} && box[0] == 3 && box[1] <= 65535));
    rows += box[1];
    cursor.advance(box);
  }
  CHECK(rows == 200000);
}

TEST_CASE_METHOD(planned_launch, "a watchdog slices all but a persistent launch") {
  device.features.watchdog = true;
  request.size = {1 << 20, 1, 1};
  CHECK((grid().slice == 100ms && !grid().is_one_piece));
  request.kind = launch_kind::persistent;
  CHECK(grid().slice == 0ms);
}

TEST_CASE_METHOD(planned_launch, "a form suits only a device that has its features") {
  code.features = feature_double;
  CHECK_FALSE(suits(site(), code, variant_mode::automatic));
  device.features.fp64 = code.distinct = true;
  CHECK(suits(site(), code, variant_mode::automatic));
  CHECK_FALSE(suits(site(), code, variant_mode::off));
}

TEST_CASE_METHOD(planned_launch, "ranges that touch share a region, and only the written part comes back") {
  capture_range(0x1004, 100, false);
  capture_range(0x1068, 100, true);
  capture_range(0x100000, 1 << 20, false);
  const placement places = place(device, captures);
  REQUIRE(places.regions.size() == 2);
  const region &small = places.regions[0], &large = places.regions[1];
  CHECK((small.bytes == interval::at(0x1004, 200) && small.is_packed && small.offset == 4));
  CHECK(small.written == std::vector{interval::at(0x1068, 100)});
  CHECK((!large.is_packed && large.home == 1 && large.written.empty()));
  CHECK((places.home_sizes == std::vector<size_t>{204, 1 << 20} && places.must_wait));

  captures.follows_pointers = true;
  CHECK(place(device, captures).home_sizes.size() == 1);
  device.host_memory = host_access::direct;
  CHECK(place(device, captures).home_sizes.empty());
}

TEST_CASE_METHOD(planned_launch, "an object that is only read is no reason to wait") {
  captures.list.push_back({0x1000, {interval::at(0x1000, 8)}});
  captures.find_needed();
  CHECK_FALSE(place(device, captures).must_wait);
  captures.list[0].memory.written = true;
  CHECK(place(device, captures).must_wait);
}

TEST_CASE_METHOD(planned_launch, "a knob has the offset that is really passed") {
  capture_range(0x10000, 400, false);
  capture_range(0x10190, 400, true);
  for (const parameter_kind kind : {parameter_kind::offset, parameter_kind::memory})
    for (const int index : {0, 1}) code.parameters.push_back({kind, index});
  code.knobs = {{knob_kind::offset, 0}, {knob_kind::offset, 1}};
  device.traits.flat_addresses = device.features.shared_virtual_memory = true;

  int object = 0;
  const memory_argument home{&object};
  const signature layout(code);
  kernel_arguments arguments;
  std::vector<std::uint64_t> knobs;
  const auto plan = [&](host_access access, pointer_style style) {
    device.host_memory = access;
    const placement places = place(device, captures);
    make_arguments({site(), code, layout, captures, {places, &home}, {}, style}, arguments);
    read_knobs({site(), code, layout, grid(), arguments}, knobs);
  };

  plan(host_access::wrap, pointer_style::folded);
  CHECK((arguments.call.words == std::vector<std::uint64_t>{0, 400} &&
         arguments.call.pointers == std::vector{home, home}));
  CHECK(knobs == std::vector<std::uint64_t>{0, any_value});
  plan(host_access::direct, pointer_style::folded);
  CHECK((knobs == std::vector<std::uint64_t>{0, 0} && arguments.call.pointers[1].shared == as_pointer(0x10190)));
  plan(host_access::direct, pointer_style::flat);
  CHECK((arguments.call.words[1] == 0x10190 && knobs == std::vector{any_value, any_value}));
}

TEST_CASE_METHOD(planned_launch, "only a GPU fixes its group and its local memory, and only if that leaves room") {
  code.parameters = {{parameter_kind::local_memory}};
  code.knobs = {{knob_kind::group_shape}, {knob_kind::local_bytes}};
  kernel.dimensions = 2;
  request = {launch_kind::items, {5, 5, 1}, {16, 4, 1}};
  const signature layout(code);
  const auto knobs_for = [&](std::size_t local_bytes) {
    kernel_arguments arguments;
    arguments.call.pointers = {{.local_bytes = local_bytes}};
    std::vector<std::uint64_t> knobs;
    read_knobs({site(), code, layout, grid(), arguments}, knobs);
    return knobs;
  };
  CHECK((unpack_shape(knobs_for(400)[0]) == request.group && knobs_for(400)[1] == 400));
  CHECK(knobs_for(device.limits.local_memory)[1] == any_value);
  device.is_gpu = false;
  CHECK(knobs_for(400) == std::vector{any_value, any_value});
}

TEST_CASE_METHOD(planned_launch, "only a CPU takes an int for the whole index, and only if that fits") {
  code.knobs = {{knob_kind::wide_indices}};
  const signature layout(code);
  const auto is_on = [&](bool is_cpu, std::size_t size) {
    device.is_cpu = is_cpu;
    request.size = {size, 1, 1};
    return knob_inputs{site(), code, layout, grid(), {}}.value_of(0) == 1;
  };
  CHECK(is_on(true, 1 << 30));
  CHECK_FALSE(is_on(true, (std::size_t{1} << 31) + 1));
  CHECK_FALSE(is_on(false, 1 << 30));
}

TEST_CASE_METHOD(planned_launch, "the address table maps each region, and ends with an entry for all else") {
  capture_range(0x2000, 16, false);
  capture_range(0x1000, 16, false);
  captures.follows_pointers = true;
  int object = 0;
  const memory_argument home{&object};
  const placement places = place(device, captures);
  const address_table table = make_address_table(site(), captures, {places, &home});
  const std::uint64_t zero = 0;
  CHECK(table.slots == std::vector{home});
  CHECK(table.words == std::vector<std::uint64_t>{2,
                                                  0,
                                                  0,
                                                  0,
                                                  0,
                                                  0,
                                                  0,
                                                  0, //
                                                  0x1000,
                                                  0x1010,
                                                  zero - 0x1000,
                                                  0, //
                                                  0x2000,
                                                  0x2010,
                                                  zero - 0x2000 + 16,
                                                  0, //
                                                  0,
                                                  ~zero,
                                                  missing_delta,
                                                  address_slots});
}
