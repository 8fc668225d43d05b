#include "system.hpp"
#include "trace.hpp"

#include <ferry/runtime/abi/descriptor.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <deque>
#include <iostream>

namespace ferry::tools {

namespace {

/// Numbers of one type, in a row.
struct run {
  std::size_t count;
  char letter;
};

std::vector<run> parse_element(std::string_view text) {
  std::vector<run> runs;
  for (const char *at = text.data(), *end = at + text.size(); at != end; ++at) {
    std::uint32_t count = 1;
    at = std::from_chars(at, end, count).ptr;
    if (at == end || count == 0 || detail::number_size(*at) == 0)
      throw error("a trace has the unknown element '" + std::string(text) + "'");
    runs.push_back({count, *at});
  }
  return runs;
}

struct number {
  number(const char* bytes, char letter) : letter(letter) { std::memcpy(&bits, bytes, detail::number_size(letter)); }

  bool is_real() const { return letter == 'f' || letter == 'd'; }
  float single() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
  double real() const { return letter == 'f' ? single() : std::bit_cast<double>(bits); }

  bool agrees_with(number other, double tolerance) const {
    if (bits == other.bits || !is_real()) return bits == other.bits;
    const double a = real(), b = other.real();
    if (!std::isfinite(a) || !std::isfinite(b)) return std::isnan(a) && std::isnan(b);
    return std::abs(a - b) <= tolerance * std::max({1.0, std::abs(a), std::abs(b)});
  }

  std::string text() const {
    if (!is_real())
      return letter >= 'a' ? std::to_string(detail::sign_extended(bits, detail::number_size(letter)))
                           : std::to_string(bits);
    char digits[32];
    return {digits, (letter == 'f' ? std::to_chars(digits, std::end(digits), single())
                                   : std::to_chars(digits, std::end(digits), real()))
                        .ptr};
  }

  char letter;
  std::uint64_t bits = 0;
};

struct comparison {
  const std::string &first_name, &second_name;
  double tolerance;

  std::string sides(const std::string& a, const std::string& b) const {
    return a + " on " + first_name + ", but " + b + " on " + second_name;
  }

  /// Empty if they agree.
  std::string difference(const trace::range& a, const trace::range& b) const {
    if (a.data.size() != b.data.size())
      return "'" + a.name + "' has " + sides(std::to_string(a.data.size()) + " bytes", std::to_string(b.data.size()));
    const std::vector<run> runs = parse_element(a.element);
    if (a.data == b.data || runs.empty()) return {};
    for (std::size_t at = 0, index = 0; at < a.data.size(); ++index)
      for (const std::size_t start = at; const run& next : runs)
        for (std::size_t n = 0, size = detail::number_size(next.letter); n < next.count; ++n, at += size) {
          if (at + size > a.data.size()) return {};
          const number left(&a.data[at], next.letter), right(&b.data[at], next.letter);
          if (next.letter == 'x' || left.agrees_with(right, tolerance)) continue;
          const std::string part = a.element.size() == 1 ? "" : " at byte " + std::to_string(at - start);
          return a.name + "[" + std::to_string(index) + "]" + part + " is " + sides(left.text(), right.text());
        }
    return {};
  }

  std::string difference(const trace::step& a, const trace::step& b) const {
    // Each device's form of a kernel knows a little more or less about what it writes.
    std::multimap<std::string_view, const trace::range*> others;
    for (const trace::range& other : b.ranges) others.emplace(other.name, &other);
    for (const trace::range& own : a.ranges)
      if (const auto it = others.lower_bound(own.name); it != others.end() && it->first == own.name)
        if (std::string found = difference(own, *others.extract(it).mapped()); !found.empty()) return found;
    return {};
  }
};

} // namespace

bool compare_steps(const trace& first, const trace& second, const std::string& first_name,
                   const std::string& second_name, double tolerance, std::ostream& out) {
  std::map<std::string_view, std::deque<const trace::step*>> waiting;
  for (const trace::step& step : second.steps) waiting[step.key].push_back(&step);
  std::map<std::string_view, std::size_t> counts;
  const auto report = [&](const trace::step& step, const std::string& what) {
    out << "The first difference is in the " << step.label << ", run " << counts[step.key] << ":\n  " << what << "\n";
    return false;
  };
  for (const trace::step& step : first.steps) {
    ++counts[step.key];
    auto& others = waiting[step.key];
    if (others.empty()) return report(step, "it happens only on " + first_name);
    if (const std::string found = comparison{first_name, second_name, tolerance}.difference(step, *others.front());
        !found.empty())
      return report(step, found);
    others.pop_front();
  }
  for (const trace::step& step : second.steps)
    if (const auto& others = waiting[step.key]; !others.empty() && others.front() == &step) {
      ++counts[step.key];
      return report(step, "it happens only on " + second_name);
    }
  out << "The results of all " << first.steps.size() << " launches agree on " << first_name << " and " << second_name
      << ".\n";
  return true;
}

int compare(const std::string& first_device, const std::string& second_device, const command_line& program,
            double tolerance) {
  int first_status = 0, second_status = 0;
  const trace first =
      trace::of_run(program, {{"FERRY_DEVICE", first_device}, {"FERRY_TRACE_CONTENTS", "on"}}, first_status);
  const trace second =
      trace::of_run(program, {{"FERRY_DEVICE", second_device}, {"FERRY_TRACE_CONTENTS", "on"}}, second_status);
  if (first_status != 0 || second_status != 0)
    std::cout << "The program ended with status " << first_status << " on '" << first_device << "', and "
              << second_status << " on '" << second_device << "'.\n";
  if (first.steps.empty() || second.steps.empty())
    throw error("the program finished no launch on '" + (first.steps.empty() ? first_device : second_device) + "'");
  const bool agree =
      compare_steps(first, second, "'" + first_device + "'", "'" + second_device + "'", tolerance, std::cout);
  return agree && first_status == second_status ? 0 : 1;
}

int compare_traces(const std::string& first_path, const std::string& second_path, double tolerance) {
  const auto load = [](const std::string& path) {
    trace saved;
    saved.add(read_whole(path), path);
    if (saved.steps.empty())
      throw error("the trace '" + path + "' holds no results; record it with FERRY_TRACE_CONTENTS=on");
    return saved;
  };
  const trace first = load(first_path);
  return compare_steps(first, load(second_path), "'" + first_path + "'", "'" + second_path + "'", tolerance, std::cout)
             ? 0
             : 1;
}

} // namespace ferry::tools
