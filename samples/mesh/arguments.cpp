#include "arguments.hpp"

#include "generate.hpp"
#include "read.hpp"

#include <charconv>

namespace meshes {

const char* const usage = R"(usage: mesh (FILE | --random TRIANGLES | --grid ROWSxCOLUMNS) [OPTION...]

Adds vertices to a mesh until its triangles are well shaped, and verifies the result on the host.
FILE is Triangle's NAME.node or NAME.ele, or just NAME; both files are read.

Options:
  --angle DEGREES  the smallest angle, from 0 to 30 (default: 30)
  --area AREA      the largest area (default: any)
  --limit N        give up past so many triangles, at most 200000000 (default: 20000000)
  --svg FILE       draw the result
  --output NAME    write the result as NAME.node and NAME.ele
  --mode MODE      persistent (default), or launches for a launch at each step of a round
  --compare        time both modes against a serial version on the host
  --group-size N   items in a work-group (default: the runtime's choice)
  --seed N         for --random (default: 1)
)";

namespace {

template <class T>
T option_value(const std::string& text, const std::string& option, const char* expected, T least,
               T most = std::numeric_limits<T>::max()) {
  T value{};
  const char* last = text.data() + text.size();
  const auto [end, problem] = std::from_chars(text.data(), last, value);
  const bool is_in_range = value >= least && value <= most;
  if (problem != std::errc{} || end != last || !is_in_range)
    throw std::invalid_argument(option + " needs " + expected + ", not '" + text + "'");
  return value;
}

std::uint64_t positive_count(const std::string& text, const std::string& option) {
  return option_value<std::uint64_t>(text, option, "a whole number, 1 or more", 1);
}

bool names_persistent(const std::string& mode) {
  if (mode != "persistent" && mode != "launches")
    throw std::invalid_argument("--mode needs persistent or launches, not '" + mode + "'");
  return mode == "persistent";
}

} // namespace

arguments::arguments(std::span<const char* const> words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i];
    const auto value = [&]() -> std::string {
      ++i;
      if (i == words.size() || *words[i] == '\0') throw std::invalid_argument(word + " needs a value");
      return words[i];
    };
    if (word == "--help" || word == "-h")
      help = true;
    else if (word == "--compare")
      compare = true;
    else if (word == "--random")
      random = value();
    else if (word == "--grid")
      grid = value();
    else if (word == "--svg")
      svg = value();
    else if (word == "--output")
      output = value();
    else if (word == "--angle")
      wanted.angle = option_value(value(), word, "degrees from 0 to 30", 0.0, 30.0);
    else if (word == "--area")
      wanted.area = option_value(value(), word, "a number above 0", std::numeric_limits<double>::min());
    else if (word == "--limit")
      wanted.limit = option_value<id>(value(), word, "a whole number from 1 to 200000000", 1, most_triangles);
    else if (word == "--seed")
      seed = option_value<std::uint64_t>(value(), word, "a whole number", 0);
    else if (word == "--mode")
      style.is_persistent = names_persistent(value());
    else if (word == "--group-size")
      style.group_size = positive_count(value(), word);
    else if (word.starts_with('-'))
      throw std::invalid_argument("unknown option '" + word + "'");
    else if (file.empty())
      file = word;
    else if (file.substr(0, file.rfind('.')) != word.substr(0, word.rfind('.')))
      throw std::invalid_argument("one mesh is enough; '" + word + "' is a second");
  }
  if (!help && !file.empty() + !random.empty() + !grid.empty() != 1)
    throw std::invalid_argument("give one mesh: a file, --random or --grid");
}

mesh arguments::load() const {
  if (!file.empty()) return read_mesh(file);
  if (!random.empty()) return make_random(positive_count(random, "--random"), seed);
  const std::size_t x = grid.find('x');
  if (x == std::string::npos) throw std::invalid_argument("--grid needs two numbers, as in 40x8, not '" + grid + "'");
  return make_grid(positive_count(grid.substr(0, x), "--grid"), positive_count(grid.substr(x + 1), "--grid"));
}

} // namespace meshes
