#include "trace.hpp"

#include "json.hpp"
#include "system.hpp"

#include <ferry/runtime/trace/trace_file.hpp>

#include <llvm/Support/Base64.h>

#include <set>

namespace ferry::tools {

namespace {

/// The parser recurses without a limit.
bool nests_too_deeply(std::string_view text) {
  constexpr int deepest = 64;
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size() && depth <= deepest; ++i) {
    if (text[i] == '\\')
      ++i;
    else if (text[i] == '"')
      is_quoted = !is_quoted;
    else if (!is_quoted)
      depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
  }
  return depth > deepest;
}

trace::step read_step(node event, const std::string& name) {
  trace::step step{event["args"]["step"].text(), event["name"].text(), {}};
  for (const node range : event["args"]["ranges"].elements()) {
    const std::string encoded = range["data"].text();
    std::vector<char> data;
    if (std::ranges::any_of(encoded, [](unsigned char c) { return c > 127; }) ||
        llvm::errorToBool(llvm::decodeBase64(encoded, data)))
      throw error("the trace '" + name + "' has damaged contents");
    step.ranges.push_back({range["name"].text(), range["element"].text(), {data.begin(), data.end()}});
  }
  return step;
}

trace::launch read_launch(node details) {
  trace::launch launch{details["form"].natural(), details["overlaps"].is_true(), {}, {}, {}};
  for (const node side : details["size"].elements()) launch.size.push_back(side.natural());
  for (const node side : details["asked_group"].elements()) launch.asked_group.push_back(side.natural());
  if (const llvm::json::Value* values = details["values"].value; values && values->getAsObject())
    for (const auto& [name, value] : *values->getAsObject()) {
      if (const auto bits = value.getAsUINT64())
        launch.integers[name.str()] = *bits;
      else if (const auto negative = value.getAsInteger())
        launch.integers[name.str()] = *negative;
    }
  return launch;
}

trace::touches read_touch(node details) {
  const bool writes = details["writes"].is_true();
  return {details["bytes"].number(), writes ? 0U : 1U, writes ? 1U : 0U};
}

std::string describe_call(const std::string& location, node details) {
  const std::string place =
      details["on_device"].is_true() ? "on the device" : details["place"].text() + ", as " + details["reason"].text();
  return "std::" + details["algorithm"].text() + " at " + location + ": " + place;
}

call_stack read_callers(node details) {
  call_stack callers;
  for (const node one : details["callers"].elements())
    callers.push_back({one["file"].text(), one["address"].natural()});
  return callers;
}

} // namespace

llvm::json::Value parse_trace(std::string_view text, const std::string& name) {
  if (nests_too_deeply(text)) throw error("'" + name + "' is no trace of Ferry's");
  auto parsed = llvm::json::parse(text);
  if (!parsed) throw error("'" + name + "' is no trace, or is damaged: " + llvm::toString(parsed.takeError()));
  const node about = node{&*parsed}["otherData"];
  if (about["format"].text() != "ferry-trace") throw error("'" + name + "' is no trace of Ferry's");
  if (about["version"].number() > detail::trace_file::version)
    throw error("the trace '" + name + "' is from a newer Ferry");
  return std::move(*parsed);
}

void trace::add(std::string_view text, const std::string& name) {
  const llvm::json::Value parsed = parse_trace(text, name);
  const node root{&parsed};
  ++processes;
  std::map<double, buffer> live;
  for (const node event : root["traceEvents"].elements()) {
    const std::string category = event["cat"].text(), title = event["name"].text();
    const node details = event["args"];
    const auto count_in = [&](timing& sum) {
      ++sum.count;
      sum.microseconds += event["dur"].number();
    };
    const auto move = [&](const std::string& what, double bytes, bool to_device, bool to_host) {
      if (to_device) captures[what].to_device += bytes;
      if (to_host) captures[what].to_host += bytes;
    };
    if (category == "launch") {
      count_in(kernels[title]);
      launches[details["kernel"].text()].insert(read_launch(details));
      for (const node capture : details["captures"].elements()) {
        if (capture["copied"].is_true())
          move(capture["name"].text() + " at " + title, capture["bytes"].number(), true, capture["written"].is_true());
        if (const auto it = live.find(capture["buffer"].number()); it != live.end() && it->second.name.empty())
          it->second.name = capture["name"].text();
      }
    } else if (category == "build" || category == "variant") {
      count_in(builds[details["cached"].is_true() ? "loaded from the cache"
                      : category == "build"       ? "built"
                                                  : "variants built"]);
    } else if (category == "standard call") {
      ++standard_calls[describe_call(title, details)];
    } else if (category == "transfer") {
      count_in(transfers[title]);
      if (details["for"].text() == "a copy")
        move("(explicit copies)", details["bytes"].number(), title == "to device", title == "to host");
    } else if (category == "managed" && title == "home") {
      move("(managed memory brought home)", details["bytes"].number(), false, true);
      brought_home[read_callers(details)] += read_touch(details);
    } else if (category == "managed") {
      // What a copy moves is counted with its transfers.
      if (const std::string user = details["for"].text(); user != "a copy")
        move("managed memory for " + user, details["bytes"].number(), title == "to device", title == "to host");
    } else if (category == "memory") {
      peak_bytes[title] = std::max(peak_bytes[title], details["bytes"].number());
    } else if (category == "buffer") {
      live[details["id"].number()] = {details["bytes"].number(), details["source"].text(), ""};
    } else if (category == "free") {
      live.erase(details["id"].number());
    } else if (category == "contents") {
      steps.push_back(read_step(event, name));
    }
  }
  for (const auto& [id, left] : live) never_freed.push_back(left);
}

trace trace::of_run(const command_line& program, std::vector<std::pair<std::string, std::string>> settings,
                    int& status) {
  const temporary_folder folder;
  settings.emplace_back("FERRY_TRACE", folder.path / "%p");
  status = run_program(program, settings);
  std::set<std::pair<std::size_t, std::string>> in_order;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path))
    in_order.emplace(entry.path().native().size(), entry.path());
  trace all;
  for (const auto& [length, path] : in_order) all.add(read_whole(path), path);
  if (all.processes == 0) throw_left_no_trace(program, status);
  return all;
}

} // namespace ferry::tools
