// `ferry prove`. It is a program of its own, so that neither Z3 nor this LLVM is in a process that loads drivers.
#include "descriptors.hpp"
#include "report.hpp"
#include "system.hpp"

#include <charconv>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace ferry::prove {

namespace {

enum status : std::uint8_t { is_proved = 0, has_race = 1, cannot_work = 2, is_undecided = 3 };

struct request {
  std::string program;
  std::vector<std::string> places; ///< None for all kernels.
  std::optional<tools::trace> trace;
  double seconds = 30;
  bool shows_times = false;
};

double read_seconds(const std::string& text) {
  constexpr double longest = 1e6;
  double seconds = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (problem != std::errc{} || end != text.data() + text.size() || !(seconds >= 0 && seconds <= longest))
    throw error("--time-limit needs a number of seconds from 0 to 1000000, not '" + text + "'");
  return seconds;
}

request read_request(const tools::command_line& arguments) {
  request asked;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const auto value = [&]() -> const std::string& {
      return word + 1 == arguments.end() ? throw error(*word + " needs a value") : *++word;
    };
    if (*word == "--trace") {
      const std::string& path = value();
      if (!asked.trace) asked.trace.emplace();
      asked.trace->add(tools::read_whole(path), path);
    } else if (*word == "--time-limit") {
      asked.seconds = read_seconds(value());
    } else if (*word == "--kernel") {
      asked.places.push_back(value());
    } else if (*word == "--times") {
      asked.shows_times = true;
    } else if (word->starts_with("-") || !asked.program.empty()) {
      throw error("prove does not take '" + *word + "'; see ferry --help");
    } else {
      asked.program = *word;
    }
  }
  if (asked.program.empty()) throw error("prove needs a program; see ferry --help");
  return asked;
}

/// `--kernel FILE:12` does not name line 120.
bool is_named(const std::string& location, const std::string& part) {
  const std::size_t at = location.rfind(part), end = at + part.size();
  const auto is_digit = [&](std::size_t i) { return i < location.size() && std::isdigit(location[i] & 0xff) != 0; };
  return at != std::string::npos && !(is_digit(end - 1) && is_digit(end));
}

std::vector<tools::found_kernel> choose_kernels(const request& asked, std::string_view bytes) {
  std::vector<tools::found_kernel> kernels = tools::find_kernels(bytes);
  if (kernels.empty()) throw error("'" + asked.program + "' holds no kernels that this version of Ferry can read");
  const auto is_traced = [&](const tools::found_kernel& one) {
    return asked.trace->launches.contains(detail::identity_of(one.bytes));
  };
  if (asked.trace && std::ranges::none_of(kernels, is_traced))
    throw error("the trace has no launch of this build of '" + asked.program + "'");
  for (const std::string& place : asked.places)
    if (std::ranges::none_of(kernels, [&](const auto& one) { return is_named(one.description.location, place); }))
      throw error("no kernel is launched at '" + place + "'; ferry inspect lists them");
  std::set<std::string> seen;
  std::erase_if(kernels, [&](const tools::found_kernel& one) {
    const auto names_it = [&](const std::string& place) { return is_named(one.description.location, place); };
    const bool is_wanted = asked.places.empty() || std::ranges::any_of(asked.places, names_it);
    return !seen.insert(detail::identity_of(one.bytes)).second || !is_wanted;
  });
  return kernels;
}

struct answer {
  status kind;
  std::string name, details;
};

answer undecided_because(const std::string& reason) { return {is_undecided, "undecided", "  " + reason + "\n"}; }

answer answer_for(const kernel& code, const std::vector<launches>& traced) try {
  const verdict reached = traced.empty() ? decide(code) : decide_for(code, traced);
  std::ostringstream details;
  if (reached.race) {
    print_witness(code, reached, details);
    return {has_race, reached.race->is_divergence() ? "barrier divergence" : "race", details.str()};
  }
  print_assumptions(code, reached, traced, details);
  return {is_proved, "proved", details.str()};
} catch (const undecided& reason) {
  return undecided_because(reason.what());
} catch (const z3::exception& problem) {
  return undecided_because(std::string("the solver stopped: ") + problem.msg());
}

std::vector<launches> traced_launches(const request& asked, const tools::found_kernel& found, const kernel& code) {
  std::vector<launches> traced;
  const std::string identity = detail::identity_of(found.bytes);
  if (asked.trace && asked.trace->launches.contains(identity))
    for (const tools::trace::launch& one : asked.trace->launches.at(identity)) {
      launches exact = as_traced(code, found.description, one);
      if (traced.empty() || !traced.back().has_ranges_of(exact)) traced.push_back(std::move(exact));
    }
  return traced;
}

status decide_and_print(const request& asked, const tools::found_kernel& found, bool shares_its_line) {
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start); };
  const detail::descriptor& description = found.description;
  std::string title =
      description.location + ": " +
      (description.is_cuda ? "__global__" : name_of(static_cast<detail::launch_kind>(description.kind)));
  const auto print = [&](const answer& given) {
    std::cout << title << ": " << given.name;
    if (asked.shows_times) std::cout << " in " << std::fixed << std::setprecision(1) << elapsed().count() << " s";
    std::cout << "\n" << given.details << std::flush;
    return given.kind;
  };
  try {
    const kernel code(description);
    if (const auto line = line_of_result(code); line && shares_its_line) title += " that writes at " + *line;
    const std::vector<launches> traced = traced_launches(asked, found, code);
    // Z3 keeps a time limit only while it searches, and not while it simplifies a formula or frees it.
    const auto left = std::chrono::duration<double>(asked.seconds) - elapsed();
    const tools::ending end = tools::run_apart(std::chrono::ceil<std::chrono::microseconds>(left), [&] {
      const answer reached = answer_for(code, traced);
      tools::lift_time_limit();
      return print(reached);
    });
    if (end.result) return static_cast<status>(*end.result);
    throw undecided(end.is_late() ? "the time limit was reached" : "the solver stopped: " + end.cause());
  } catch (const undecided& reason) {
    return print(undecided_because(reason.what()));
  }
}

status run(const request& asked) {
  const std::string bytes = tools::read_whole(asked.program);
  const std::vector<tools::found_kernel> kernels = choose_kernels(asked, bytes);
  std::map<std::string, std::size_t> at_line;
  for (const tools::found_kernel& one : kernels) ++at_line[one.description.location];
  std::map<status, std::size_t> counts;
  for (const tools::found_kernel& one : kernels)
    ++counts[decide_and_print(asked, one, at_line[one.description.location] > 1)];

  std::cout << counts[is_proved] << " proved, " << counts[has_race] << " with a race, " << counts[is_undecided]
            << " undecided.\n";
  if (counts[is_proved] != 0)
    std::cout << "Each proof also assumes that accesses stay in bounds, that loops end, and that no signed number "
                 "overflows and none is divided by zero.\n";
  if (counts[has_race] != 0 && !asked.trace)
    std::cout << "If the program never launches with a race's values, give its real ones with --trace.\n";
  return counts[has_race] != 0 ? has_race : counts[is_undecided] != 0 ? is_undecided : is_proved;
}

} // namespace

} // namespace ferry::prove

int main(int argc, char** argv) try {
  return ferry::prove::run(ferry::prove::read_request({argv + std::min(argc, 1), argv + argc}));
} catch (const std::exception& problem) {
  std::cerr << "ferry: " << problem.what() << "\n";
  return ferry::prove::cannot_work;
}
