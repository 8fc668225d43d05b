// Finds the fastest parameters of a kernel template on a device, and remembers them.
#pragma once

#include <ferry/ferry.hpp>
#include <ferry/runtime/support/catching.hpp>
#include <ferry/stdlib/snapshot.hpp>
#include <ferry/stdlib/tuning_file.hpp>

#include <functional>
#include <tuple>

namespace ferry {

/// A parameter that the kernel gets as an `int`.
struct choices {
  choices(std::string name, std::vector<int> values) : name(std::move(name)), values(std::move(values)) {}
  static void pass(int value, auto next) { next(value); }

  std::string name;
  std::vector<int> values;
};

/// A parameter that the kernel gets as a `std::integral_constant<int, …>`. Each combination is compiled.
template <int... Values> struct constants : choices {
  explicit constants(std::string name) : choices(std::move(name), {Values...}) {}
  static void pass(int value, auto next) {
    const auto pass_if_chosen = [&](auto constant) {
      if (value == constant) next(constant);
      return value == constant;
    };
    (void)(pass_if_chosen(std::integral_constant<int, Values>{}) || ...);
  }
};

/// Every range that a tuned kernel writes.
template <range... R> auto outputs(R&&... ranges) {
  return std::tuple(std::span<detail::element_of<R>>(detail::elements(ranges))...);
}

struct tuner_options {
  /// Floating-point outputs may differ from the reference by this much, times the larger of 1 and their size.
  double tolerance = 1e-5;
  /// The default is FERRY_TUNING_FILE, or else tuning.txt in the cache's folder.
  std::string file{};
  /// Gets one line for each candidate. The default prints to stderr.
  std::function<void(const std::string&)> progress = [](const std::string& line) { detail::report(line); };
};

template <std::derived_from<choices>... Parameters> class tuner {
public:
  /// One value for each parameter.
  using candidate = std::array<int, sizeof...(Parameters)>;

  explicit tuner(std::string name, Parameters... parameters)
      : name_(std::move(name)), space_{std::move(parameters)...} {}

  /// Leaves out the candidates for which `allows`, given one `int` for each parameter, is false.
  template <class Constraint> tuner& require(Constraint allows) {
    constraints_.push_back([allows](const candidate& values) { return std::apply(allows, values); });
    winners_.clear();
    return *this;
  }

  /// The fastest candidate for this device and `size`, among those whose outputs agree with what `reference()` leaves
  /// in them. `kernel` takes the parameters and launches on `q`. The outputs end as they began.
  template <class... T, class Kernel, class Reference>
  candidate tune(queue& q, std::size_t size, std::tuple<std::span<T>...> written, Kernel&& kernel,
                 Reference&& reference) {
    const std::string key = key_for(q.device(), size);
    if (const auto known = winners_.find(key); known != winners_.end()) return known->second;
    const std::vector<candidate> all = candidates();
    const std::string path = detail::tuning_path(settings.file), stored = detail::recall_winner(path, key);
    for (const candidate& values : all)
      if (describe(values) == stored) return winners_[key] = values;
    const candidate best = search(q, all, written, kernel, reference);
    detail::remember_winner(path, key, describe(best));
    return winners_[key] = best;
  }
  /// The reference is the first candidate.
  template <class... T, class Kernel>
  candidate tune(queue& q, std::size_t size, std::tuple<std::span<T>...> written, Kernel&& kernel) {
    return tune(q, size, written, kernel, [&] { call(candidates().front(), kernel); });
  }
  template <class... Rest> candidate tune(std::size_t size, Rest&&... rest) {
    return tune(default_queue(), size, rest...);
  }

  /// Takes the arguments of `tune`, and then runs the winner once.
  template <class Written, class Kernel, class... Reference>
  candidate run(queue& q, std::size_t size, Written written, Kernel&& kernel, Reference&&... reference) {
    const candidate best = tune(q, size, written, kernel, reference...);
    call(best, kernel);
    return best;
  }
  template <class... Rest> candidate run(std::size_t size, Rest&&... rest) {
    return run(default_queue(), size, rest...);
  }

  /// As in "unroll=4 tile=32".
  std::string describe(const candidate& values) const {
    std::string text;
    for (std::size_t i = 0; i < values.size(); ++i)
      text += (i == 0 ? "" : " ") + one_line(space_[i].name) + "=" + std::to_string(values[i]);
    return text;
  }

  tuner_options settings;

private:
  static std::string one_line(std::string text) {
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
    return text;
  }

  /// A change of the parameters' values makes a new key.
  std::string key_for(const device& on, std::size_t size) const {
    std::string values;
    for (const choices& parameter : space_)
      for (const int value : parameter.values) values += parameter.name + std::to_string(value) + " ";
    return one_line(name_) + "\t" + std::to_string(detail::hash_bytes(values)) + "\t" +
           one_line(on.name() + " (" + on.platform_name() + ")") + "\t" + std::to_string(size);
  }

  std::vector<candidate> candidates() const {
    std::vector<candidate> all(1);
    for (std::size_t i = 0; i < space_.size(); ++i)
      for (candidate values : std::exchange(all, {}))
        for (const int value : space_[i].values) {
          values[i] = value;
          all.push_back(values);
        }
    for (const auto& allows : constraints_) std::erase_if(all, std::not_fn(allows));
    if (all.empty()) detail::raise("the tuner '" + name_ + "' has no candidate that meets its constraints");
    return all;
  }

  template <class Kernel, class... Passed> static void call(const candidate& values, Kernel& kernel, Passed... passed) {
    constexpr std::size_t i = sizeof...(Passed);
    if constexpr (i == sizeof...(Parameters))
      kernel(passed...);
    else
      std::tuple_element_t<i, std::tuple<Parameters...>>::pass(
          values[i], [&](auto value) { call(values, kernel, passed..., value); });
  }

  template <class Written, class Kernel, class Reference>
  candidate search(queue& q, const std::vector<candidate>& all, Written written, Kernel& kernel,
                   Reference& reference) const {
    const detail::traced_step step(q, "tuning");
    const auto take = [&] {
      return std::apply([&](auto... r) { return std::tuple{detail::snapshot(q, r)...}; }, written);
    };
    const auto original = take();
    const auto restore = [&] { std::apply([&](const auto&... part) { (part.restore(q), ...); }, original); };
    const std::shared_ptr<void> restores_at_the_end(nullptr, [&](void*) { detail::or_report(restore); });
    reference();
    const auto expected = take();
    const auto agrees = [&]<std::size_t... Index>(const auto& found, std::index_sequence<Index...>) {
      return (std::get<Index>(expected).agrees_with(std::get<Index>(found), settings.tolerance) && ...);
    };

    using seconds = std::chrono::duration<double>;
    const candidate* best = nullptr;
    seconds least = seconds::max();
    std::string outcome;
    for (const candidate& values : all) {
      seconds time = seconds::max();
      bool is_right = true;
      const auto failure = detail::error_from([&] {
        // The first runs build the kernel and its variant. The last is checked too, as races need not show at once.
        constexpr int most_runs = 5;
        for (int run = 1, runs = most_runs; run <= runs && is_right; ++run) {
          restore();
          detail::finish_builds();
          const auto start = std::chrono::steady_clock::now();
          call(values, kernel);
          q.wait();
          time = std::min<seconds>(time, std::chrono::steady_clock::now() - start);
          if (run == 3 && time / 2 > least) runs = run;
          if (run == 1 || run == runs)
            is_right = agrees(take(), std::make_index_sequence<std::tuple_size_v<Written>>{});
        }
      });
      if (!failure && is_right && time < least) {
        least = time;
        best = &values;
      }
      outcome = failure    ? "cannot run: " + *failure
                : is_right ? std::to_string(std::llround(time.count() * 1e6)) + " us"
                           : "rejected, as its output differs from the reference";
      if (settings.progress)
        settings.progress("tuning " + name_ + ", " + std::to_string(&values - all.data() + 1) + " of " +
                          std::to_string(all.size()) + ": " + describe(values) + ": " + outcome);
    }
    if (!best) detail::raise("the tuner '" + name_ + "' found no candidate that works; the last one: " + outcome);
    return *best;
  }

  std::string name_;
  std::array<choices, sizeof...(Parameters)> space_;
  std::vector<std::function<bool(const candidate&)>> constraints_;
  std::map<std::string, candidate> winners_;
};

} // namespace ferry
