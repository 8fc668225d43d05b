// Gives kernels their failure records, and reads those back.
#pragma once

#include <ferry/runtime/queue/completion.hpp>

#include <cstring>

namespace ferry::detail {

inline memory_argument failure_record_of(queue_state& q, strand& owner) {
  if (!owner.record && !q.spare_records.empty()) {
    owner.record = std::move(q.spare_records.back());
    q.spare_records.pop_back();
  }
  if (!owner.record) {
    std::unique_ptr<device_memory> made = allocate_record(q.device, sizeof(failure_record));
    ++q.begun;
    q.commands->fill(*made, made->addresses, {});
    owner.record = std::move(made);
  }
  return owner.record->argument;
}

/// Call it for each launch that has the record.
inline void expect_failure(const work& launch) {
  launch.owner->record_is_unread = true;
  launch.owner->add_doubt(launch.serial);
}

/// Enqueues the commands that read the strand's record and clear it.
inline void request_reading(queue_state& q, strand& owner) {
  if (!owner.record_is_unread) return;
  host_block bytes = q.borrow_host_block(sizeof(failure_record));
  wait_on_error guard(q);
  const std::uint64_t serial = ++q.begun;
  q.commands->transfer(direction::to_host, *owner.record, owner.record->addresses, bytes_of(bytes), nullptr);
  q.commands->fill(*owner.record, owner.record->addresses, {});
  guard.dismiss();
  owner.readings.push_back({std::move(bytes), serial});
  owner.record_is_unread = false;
}

[[gnu::cold]] inline std::string describe_failure(const device_core& device, const failure_record& record) {
  const known_form* known = device.form_with(record.kernel_id);
  if (!known || record.site >= known->code->failures.size())
    return join({"a kernel on '", device.info.name, "' failed, and overwrote the record of why"});
  const std::string item =
      describe_item(static_cast<launch_kind>(known->kernel->kind), {record.item[0], record.item[1], record.item[2]});
  return join({known->code->failures[record.site], " (", item, " of the kernel launched at ", known->kernel->location,
               ", on '", device.info.name, "')"});
}

/// Looks at the readings that have arrived. The first failure stays, unless another thread has had that one.
inline void take_readings(const queue_state& q, strand& owner) {
  while (!owner.readings.empty() && owner.readings.front().serial <= q.finished) {
    failure_record record{};
    std::memcpy(&record, bytes_of(owner.readings.front().bytes), sizeof record);
    owner.readings.erase(owner.readings.begin());
    if (record.failed == 0 || (owner.failure && !owner.was_shown())) continue;
    owner.failure = describe_failure(q.device, record);
    owner.shown_to.clear();
    owner.was_reported = false;
  }
}

} // namespace ferry::detail
