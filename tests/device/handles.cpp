// Events, and Ferry beside a program's own OpenCL code.
#include "test.hpp"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <ferry/opencl.hpp>

#include <thread>

using namespace std::chrono_literals;

namespace {

using numbers = std::vector<u32>;

void add_one(ferry::queue& q, std::span<u32> cells) {
  ferry::parallel_for(q, cells.size(), [=](size_t i) { ++cells[i]; });
}

/// The program's own command: it sets the first element.
void set_first(cl_command_queue queue, cl_mem memory, u32 value, cl_event after = nullptr) {
  REQUIRE(clEnqueueFillBuffer(queue, memory, &value, sizeof value, 0, sizeof value, after ? 1 : 0,
                              after ? &after : nullptr, nullptr) == CL_SUCCESS);
}

/// An event that another thread completes a little later.
struct late_event {
  explicit late_event(cl_context context) : handle(clCreateUserEvent(context, nullptr)) {}
  late_event(const late_event&) = delete;
  ~late_event() {
    if (setter.joinable()) setter.join();
    clReleaseEvent(handle);
  }
  void start() {
    setter = std::thread([this] {
      std::this_thread::sleep_for(50ms);
      clSetUserEventStatus(handle, CL_COMPLETE);
    });
  }

  cl_event handle;
  std::thread setter;
};

} // namespace

TEST_CASE("an event is done once it has been waited for, and outlives its queue") {
  ferry::buffer<u32> cells(3);
  numbers found(3);
  std::optional<ferry::queue> q(std::in_place);
  const ferry::event start = q->record();
  add_one(*q, cells);
  ferry::copy_async(*q, cells, found);
  const ferry::event end = q->record();
  end.wait();
  REQUIRE((start.is_done() && end.is_done() && found == numbers{1, 1, 1}));
  q.reset();
  CHECK(ferry::elapsed(start, end) >= 0ns);
  ferry::queue on_host(ferry::host_device());
  on_host.wait_for(end);
  require_words(message_of([&] { ferry::elapsed(start, on_host.record()); }), {"different devices"});
}

TEST_CASE("an event raises the failure before it, once, and none after it") {
  ferry::queue q;
  const ferry::buffer<u32> zero(q, 1);
  const ferry::event before = q.record();
  ferry::parallel_for(q, 1, [&](size_t) {
    if (zero[0] == 0) throw std::runtime_error("stop here");
  });
  const ferry::event after = q.record();
  before.wait();
  require_words(message_of([&] { after.wait(); }), {"stop here"});
  q.wait();
}

// Oclgrind runs work only in a thread that waits, so nothing can be held back there.
TEST_CASE("a queue waits for an event of another, and the clock shows it", "[large]") {
  ferry::queue first, second;
  late_event late(ferry::native_context(first.device()));
  const ferry::event start = first.record();
  start.wait();
  first.wait_for(ferry::adopt(first.device(), late.handle));
  second.wait_for(first.record());
  const ferry::event end = second.record();
  const bool was_done_early = end.is_done();
  late.start();
  CHECK(ferry::elapsed(start, end) >= 40ms);
  CHECK(!was_done_early);
}

TEST_CASE("the program's own commands are in order with launches") {
  ferry::queue q;
  ferry::buffer<u32> cells(numbers{1, 2});
  add_one(q, cells);
  set_first(ferry::native(q), ferry::native(cells), 10);
  add_one(q, cells);
  REQUIRE(cells.to_vector() == numbers{11, 4});
  REQUIRE(ferry::native(ferry::buffer<u32>()) == nullptr);
  REQUIRE(ferry::adopt(ferry::native_context(q.device()), ferry::native(q.device())) == q.device());
}

TEST_CASE("another queue waits for the program's own commands on a buffer, and so does its end", "[large]") {
  ferry::queue q;
  ferry::buffer<u32> cells(2);
  late_event late(ferry::native_context(q.device()));
  set_first(ferry::native(q), ferry::native(cells), 10, late.handle);
  late.start();
  set_first(ferry::native(q), ferry::native(ferry::buffer<u32>(1)), 7);
  REQUIRE(cells.to_vector() == numbers{10, 0});
}

TEST_CASE("kernels run on a program's own context, queue and memory") {
  cl_device_id id = ferry::native(ferry::default_device());
  const bool has_own_context = GENERATE(true, false);
  cl_context context = has_own_context ? clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr)
                                       : ferry::native_context(ferry::default_device());
  cl_command_queue handle = clCreateCommandQueue(context, id, 0, nullptr);
  numbers values{1, 2, 3};
  cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 3 * sizeof(u32), values.data(), nullptr);
  ferry::queue q = ferry::adopt(handle);
  ferry::buffer<u32> cells = ferry::adopt<u32>(q.device(), memory), own(q, 3);
  REQUIRE((q.device() != ferry::default_device()) == has_own_context);
  if (has_own_context) {
    require_words(message_of([&] { ferry::adopt<u32>(ferry::default_device(), memory); }), {"another context"});
    clReleaseContext(context);
  }
  clReleaseCommandQueue(handle);
  clReleaseMemObject(memory);

  set_first(handle, memory, 10);
  add_one(q, cells);
  ferry::copy(q, cells, own);
  const std::vector<std::span<u32>> stored{cells, own, values};
  ferry::parallel_for(q, 3, [&](size_t i) { stored[i][2] += 100; });
  ferry::copy(q, own.subspan(0, 1), cells.subspan(1));
  REQUIRE(clEnqueueReadBuffer(handle, memory, CL_TRUE, 0, 2 * sizeof(u32), values.data(), 0, nullptr, nullptr) ==
          CL_SUCCESS);
  REQUIRE(values == numbers{11, 11, 103});
  REQUIRE((cells.to_vector()[2] == 104 && own.to_vector() == numbers{11, 3, 104}));
}

TEST_CASE("lent memory comes back changed, unless it is const") {
  ferry::queue q;
  ferry::vector<u32> managed(50000, 1);
  const numbers plain{5, 6};
  add_one(q, managed);
  const size_t before = ferry::detail::current_statistics().bytes_to_host;
  const auto use = [&](cl_mem to, cl_mem from) {
    REQUIRE(clEnqueueCopyBuffer(ferry::native(q), from, to, 0, sizeof(u32), 2 * sizeof(u32), 0, nullptr, nullptr) ==
            CL_SUCCESS);
    set_first(ferry::native(q), from, 9);
  };
  ferry::lend(q, use, managed, plain);
  if (q.device().is_gpu()) CHECK(ferry::detail::current_statistics().bytes_to_host == before);
  add_one(q, managed);
  REQUIRE((numbers(managed.begin(), managed.begin() + 4) == numbers{3, 6, 7, 3} && plain[0] == 5));
}

TEST_CASE("no two buffers have the same memory") {
  const ferry::device on = ferry::default_device();
  const auto try_to_adopt = [&](cl_mem memory) { return message_of([&] { ferry::adopt<u32>(on, memory); }); };
  const ferry::buffer<u32> own(4);
  require_words(try_to_adopt(ferry::native(own)), {"a buffer has some of this memory"});

  constexpr size_t half = 4096;
  cl_mem whole = clCreateBuffer(ferry::native_context(on), CL_MEM_READ_WRITE, 2 * half, nullptr, nullptr);
  const auto part_at = [&](size_t start) {
    const cl_buffer_region region{start, half};
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  };
  cl_mem low = part_at(0), high = part_at(half);
  const ferry::buffer<u32> adopted = ferry::adopt<u32>(on, low);
  require_words(try_to_adopt(low), {"a buffer has some of this memory"});
  require_words(try_to_adopt(whole), {"a buffer has some of this memory"});
  CHECK(try_to_adopt(high) == "no error");
  for (cl_mem memory : {low, high, whole}) clReleaseMemObject(memory);
}

TEST_CASE("what cannot be adopted or handed out is an error") {
  require_words(message_of([] { ferry::adopt(cl_command_queue{}); }), {"no OpenCL queue"});
  require_words(message_of([] { ferry::native(ferry::host_device()); }), {"host device"});
  cl_mem constant =
      clCreateBuffer(ferry::native_context(ferry::default_device()), CL_MEM_READ_ONLY, 4, nullptr, nullptr);
  require_words(message_of([&] { ferry::adopt<u32>(ferry::default_device(), constant); }), {"CL_MEM_READ_WRITE"});
  clReleaseMemObject(constant);
}
