// Which of a program's kernels to write, and what a trace says about its tuning.
#include "source/request.hpp"

#include "descriptors.hpp"
#include "json.hpp"
#include "source/text.hpp"
#include "system.hpp"

#include <set>

namespace ferry::tools {

namespace {

/// The folders at the start of a location may be left out, and so may a `via` at its end.
bool is_at(const found_kernel& kernel, const std::string& place) {
  const llvm::StringRef whole = kernel.description.location;
  const auto matches = [&](llvm::StringRef location) { return location == place || location.ends_with("/" + place); };
  return place.empty() || matches(whole) || matches(whole.split(" via ").first);
}

std::string list_places(const std::vector<found_kernel>& kernels) {
  std::string text;
  std::set<std::string> seen;
  for (const found_kernel& kernel : kernels)
    if (seen.insert(kernel.description.location).second) text += "\n  " + kernel.description.location;
  return text;
}

/// Those of one place. Several files may have brought the same kernel.
std::vector<found_kernel> find_instances(std::string_view program, const source_request& request) {
  const std::vector<found_kernel> all = find_kernels(program);
  if (all.empty()) throw error("'" + request.program + "' holds no kernels that this version of Ferry can read");
  std::vector<found_kernel> found;
  std::set<std::string> identities, places;
  for (const found_kernel& kernel : all)
    if (is_at(kernel, request.kernel) && identities.insert(detail::identity_of(kernel.bytes)).second) {
      found.push_back(kernel);
      places.insert(kernel.description.location);
    }
  if (found.empty())
    throw error("'" + request.program + "' has no kernel at " + request.kernel + ", but at:" + list_places(all));
  if (places.size() > 1) throw error("choose one of these kernels with --kernel FILE:LINE:" + list_places(found));
  return found;
}

/// The names of its `ferry::specialised` values.
std::set<std::string> marked_values(const detail::descriptor& kernel) {
  std::set<std::string> names;
  for (const detail::form& code : kernel.forms)
    for (const detail::knob& k : code.knobs)
      for (const detail::parameter& p : code.parameters)
        if (k.marked && p.kind == detail::parameter_kind::value && p.index == k.index && p.offset == k.offset)
          names.insert(p.name);
  return names;
}

void adopt_launch(node launch, const detail::descriptor& kernel, source_request& request) {
  const std::vector<node> sides = launch["asked_group"].elements();
  const auto is_given = [](node side) { return side.natural() != 0 && side.natural() <= largest_side; };
  if (!request.group && sides.size() == 3 && llvm::all_of(sides, is_given))
    request.group = {sides[0].natural(), sides[1].natural(), sides[2].natural()};
  for (const std::string& name : marked_values(kernel))
    if (const node value = launch["values"][name]; value.value) request.marked[name] = formatted("{0}", *value.value);
}

/// A tuner's last launch is of its winner.
detail::descriptor follow_trace(const std::vector<found_kernel>& instances, source_request& request) {
  const llvm::json::Value trace = parse_trace(read_whole(request.trace), request.trace);
  const std::vector<node> events = node{&trace}["traceEvents"].elements();
  for (const node event : llvm::reverse(events))
    for (const found_kernel& kernel : instances)
      if (event["cat"].text() == "launch" && event["args"]["kernel"].text() == detail::identity_of(kernel.bytes)) {
        adopt_launch(event["args"], kernel.description, request);
        return kernel.description;
      }
  throw error(formatted("the trace '{0}' has no launch of the kernel at {1}; trace this very build of the program",
                        request.trace, instances.front().description.location));
}

} // namespace

detail::descriptor select_kernel(std::string_view program, source_request& request) {
  std::vector<found_kernel> instances = find_instances(program, request);
  const bool is_open = instances.size() > 1 && request.instance == 0 && request.trace.empty();
  if (is_open || request.instance > instances.size())
    throw error(
        formatted("the kernel at {0} has instances 1 to {1}; choose one with --instance N, or the one that a run "
                  "launched last with --trace TRACE",
                  instances.front().description.location, instances.size()));
  if (request.instance != 0) instances = {instances[request.instance - 1]};
  return request.trace.empty() ? instances.front().description : follow_trace(instances, request);
}

} // namespace ferry::tools
