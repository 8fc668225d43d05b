// The device memory into which a queue's kernels print.
#pragma once

#include <ferry/runtime/queue/device_core.hpp>
#include <ferry/runtime/queue/print_reader.hpp>

#include <utility>

namespace ferry::detail {

/// For what a queue itself keeps on the device.
inline std::unique_ptr<device_memory> allocate_record(device_core& device, std::size_t size) {
  std::unique_ptr<device_memory> memory = device.driver->allocate(size);
  if (!memory) device.info.fail({"out of memory for ", size, " more bytes; free some buffers"});
  return memory;
}

class print_buffer : immovable {
public:
  print_buffer(device_core& device, stream& commands) : device_(device), commands_(commands) {}

  memory_argument argument() {
    if (!memory_) allocate();
    return memory_->argument;
  }

  /// Call it for each launch that has the argument.
  void expect_output() { may_have_output_ = true; }

  /// Writes what kernels have printed to stdout. Waits for the stream.
  void flush() {
    if (!std::exchange(may_have_output_, false)) return;
    print_header header{};
    transfer(direction::to_host, *memory_, 0, &header, sizeof header);
    if (header.used != 0 || header.lost != 0) write_records(header);
  }

  void release() { memory_.reset(); }

private:
  [[gnu::cold]] void allocate() {
    constexpr std::size_t most_mebibytes = 1024;
    const std::size_t size = std::min(number_setting("FERRY_PRINTF_SIZE", 4, "a number of MiB"), most_mebibytes) << 20;
    std::unique_ptr<device_memory> made = allocate_record(device_, sizeof(print_header) + size);
    empty_.capacity = static_cast<std::uint32_t>(size / sizeof(std::uint64_t));
    transfer(direction::to_device, *made, 0, &empty_, sizeof empty_);
    memory_ = std::move(made);
  }

  [[gnu::cold]] void write_records(const print_header& header) {
    std::vector<std::uint64_t> words(std::min(header.used, empty_.capacity));
    transfer(direction::to_device, *memory_, 0, &empty_, sizeof empty_);
    if (!words.empty()) transfer(direction::to_host, *memory_, sizeof header, words.data(), words.size() * 8);

    const std::string text = print_reader(words).text([&](std::uint32_t id, std::size_t site) -> const std::string* {
      const known_form* known = device_.form_with(id);
      return known && site < known->code->prints.size() ? &known->code->prints[site] : nullptr;
    });
    std::fwrite(text.data(), 1, text.size(), stdout);
    if (header.lost != 0)
      report({header.lost, " calls of printf found no room and were dropped; wait more often, or "
                           "raise FERRY_PRINTF_SIZE, which counts MiB"});
  }

  void transfer(direction way, const device_memory& memory, std::size_t offset, void* host, std::size_t size) {
    commands_.transfer(way, memory, interval::at(memory.addresses.begin + offset, size), host, nullptr);
    if (way == direction::to_host) commands_.finish();
  }

  device_core& device_;
  stream& commands_;
  std::unique_ptr<device_memory> memory_;
  print_header empty_{};
  bool may_have_output_ = false;
};

} // namespace ferry::detail
