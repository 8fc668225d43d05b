// The graph sample's readers.
#include "read.hpp"
#include "support.hpp"

#include <algorithm>
#include <sstream>

using namespace graphs;

namespace {

listed_graph list_of(const std::string& text, const std::string& name = "in", const read_options& options = {}) {
  std::istringstream in(text);
  return read_edges(in, name, options);
}

graph parse(const std::string& text, const std::string& name = "in", const read_options& options = {}) {
  listed_graph list = list_of(text, name, options);
  return {list.size, std::move(list.edges), list.first_id};
}

/// The range of the vertices and each edge, with its weight unless that is 1; or the message.
std::string outcome(const std::string& text, const std::string& name = "in", const read_options& options = {}) {
  try {
    const graph g = parse(text, name, options);
    std::ostringstream out;
    out << g.first_id << ".." << g.first_id + g.size - 1;
    for (const edge& e : g.edges) {
      out << ' ' << e.from + g.first_id << '-' << e.to + g.first_id;
      if (e.weight != 1) out << ':' << e.weight;
    }
    return out.str();
  } catch (const std::runtime_error& problem) {
    return problem.what();
  }
}

void check_all(std::initializer_list<std::string> files, const std::string& expected, const std::string& name = "in") {
  for (const std::string& text : files) {
    INFO(text);
    CHECK(outcome(text, name) == expected);
  }
}

void check_refused(const std::string& text, const std::string& message, const std::string& name = "in") {
  const std::string found = outcome(text, name);
  INFO(text << found);
  CHECK(found.starts_with(name + ":"));
  CHECK(found.find(message) != std::string::npos);
}

/// The file is refused with `message`, and read with `options`.
void check_settled(const std::string& text, const std::string& message, const read_options& options,
                   const std::string& expected) {
  check_refused(text, message);
  CHECK(outcome(text, "in", options) == expected);
}

read_options as(file_format format) { return {format, {}, {}}; }
read_options with_columns(std::vector<std::string> columns) { return {{}, std::move(columns), {}}; }
read_options with_decimal(decimal_mark mark) { return {{}, {}, mark}; }

constexpr const char *plain = "1..4 1-2 1-4 2-3 3-4", *weighted = "1..4 1-2:5 1-4:20 2-3:7 3-4:2";

/// The edges of `plain` and `weighted`, each in the form of `row`. F and T stand for its vertices and W for its weight;
/// I counts the rows from 0 and N from 1.
std::string rows(const std::string& row) {
  const int edges[][3] = {{2, 3, 7}, {1, 2, 5}, {3, 4, 2}, {1, 4, 20}};
  std::string text;
  int index = 0;
  for (const auto& [from, to, weight] : edges) {
    for (const char c : row) {
      switch (c) {
      case 'F': text += std::to_string(from); break;
      case 'T': text += std::to_string(to); break;
      case 'W': text += std::to_string(weight); break;
      case 'I': text += std::to_string(index); break;
      case 'N': text += std::to_string(index + 1); break;
      default: text += c;
      }
    }
    text += '\n';
    ++index;
  }
  return text;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string utf16(const std::string& text, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

/// A path of three vertices, as every file below has it.
void require_path(const std::string& text, vertex first_id, double first_weight = 5, double second_weight = 2.5) {
  INFO(text);
  const graph g = parse(text);
  REQUIRE(g.size == 3);
  REQUIRE(g.first_id == first_id);
  REQUIRE(g.edges == std::vector<edge>{{0, 1, first_weight}, {1, 2, second_weight}});
}

std::string matrix(const std::string& rest) { return "%%MatrixMarket matrix coordinate real general\n" + rest; }

} // namespace

TEST_CASE("each format is read however it was saved") {
  const std::pair<std::string, vertex> files[] = {
      {matrix("% a comment\n3 3 2\n2 1 5\n3 2 2.5\n"), 1},    {matrix("3 3 2\n1 0 5\n2 1 2.5\n"), 0},
      {"c a comment\np sp 3 2\na 1 2 5\nc\na 2 3 2.5\n", 1},  {"p sp 3 2\na 0 1 5\na 1 2 2.5\n", 0},
      {"# a comment\n1 2 5\n% more\n2 3 2.5 // last\n", 1},   {"1 2 2.5\n0 1 5\n", 0},
      {"Source Target Weight\n1.0 2.0 +5\n2e0 3 25e-1\n", 1}, {"id weight to from\n7 5 2 1\n8 2.5 3 2\n", 1}};
  for (const auto& [text, first_id] : files) {
    const std::string windows = replaced(text, "\n", "\r\n");
    for (const std::string& variant :
         {text, windows, replaced(text, "\n", "\r"), "\xEF\xBB\xBF" + windows, utf16(windows, false), utf16(text, true),
          replaced(text, " ", "\t"), replaced(text, " ", ","), replaced(text, " ", " , "), replaced(text, " ", ";"),
          replaced(text, " ", "   "), "\n \n" + replaced(text, "\n", " \n\n\t"), replaced(text, "\n", ",,\n,,,\n"),
          text.substr(0, text.size() - 1)})
      require_path(variant, first_id);
  }
  require_path("\"from\",\"to\",\"km\"\n\"1\",\"2\",\"5\"\n\"2\",\"3\",\"2.5\"\n", 1);
}

TEST_CASE("a missing weight is 1") {
  require_path("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n", 1, 1, 1);
  require_path("p edge 3 2\nn 1 4\ne 1 2\ne 2 3\n", 1, 1, 1);
  require_path("a,b\n0,1\n1,2\n", 0, 1, 1);
}

TEST_CASE("loops go, the lightest parallel edge stays, and a header's lone vertices count") {
  require_path("1 1 9\n1 2 7\n2 1 5\n3 2 2.5\n2 3 4\n", 1);
  const graph g = parse("p edge 5 1\ne 4 2\n");
  REQUIRE(g.offsets == std::vector<std::uint32_t>{0, 0, 1, 1, 2, 2});
  REQUIRE(g.targets == std::vector<vertex>{3, 1});
}

TEST_CASE("a malformed file is refused with its line") {
  const std::pair<std::string, std::string> files[] = {
      {"", "in:1: the file has no vertices"},
      {"# nothing\n\nfrom,to\n", "in:3: the file has no vertices"},
      {"1 2\r\n\r\n2 x\r\n", "in:3: a vertex must be a plain whole number, 0 or more, not 'x'"},
      {"1 -2\n", "in:1: a vertex must be"},
      {"1 2.5\n", "in:1: a vertex must be"},
      {"1;2.000\n", "in:1: a vertex must be"},
      {"1,2,3\n1,,5\n", "in:2: a vertex must be"},
      {"1 2\n2 3 4\n", "in:2: expected 2 fields"},
      {"1 2 3 4\n", "in:1: expected 'FROM TO' or 'FROM TO WEIGHT'"},
      {"1 2,5\n", "in:1: the fields are separated in two ways"},
      {"weight,p,q\n5,1,2\n", "in:1: call the columns"},
      {"1 2 nan\n", "in:1: a weight must be a finite number"},
      {"1 2 1e999\n", "in:1: a weight must be a finite number"},
      {"1 2\n1 99999999999999999999999\n", "in:2: a vertex is '99999999999999999999999', past the limit of 100000000"},
      {std::string("\x1F\x8B\x08\0\0", 5), "in:1: this is not a text file"},
      {std::string(17 << 20, '1'), "in:1: the line is longer"},
      {matrix(""), "in:1: the file ends before"},
      {matrix("3 4 1\n"), "in:2: the matrix of a graph must be square"},
      {matrix("4000000000 4000000000 1\n"), "in:2: the number of vertices is '4000000000', past the limit"},
      {matrix("3 3 1000000001\n"), "in:2: the number of edges is '1000000001', past the limit of 1000000000"},
      {matrix("3 3 1000000000\n1 2 1\n"), "in:3: the file ends after 1 of the 1000000000 edges"},
      {matrix("3 3 1\n1 2 1\n2 3 1\n"), "in:4: more edges than the 1"},
      {matrix("3 3 1\n1 4 1\n"), "in:3: vertices 1 to 4 are more than the 3"},
      {matrix("3 3 2\n1 3 1\n0 1 1\n"), "in:4: vertices 0 to 3 are more than the 3"},
      {matrix("3 3 1\n1 2\n"), "in:3: expected 'ROW COLUMN VALUE'"},
      {"%%MatrixMarket matrix array real general\n", "in:1: only Matrix Market's coordinate format"},
      {"%%MatrixMarket matrix coordinate complex general\n", "in:1: the matrix must be of type"},
      {"%%MatrixMarket matrix coordinate real skew-symmetric\n", "in:1: a skew-symmetric matrix"},
      {"c only\n", "in:1: the file ends before"},
      {"a 1 2 3\n", "in:1: expected 'p TYPE VERTICES EDGES' before"},
      {"p sp 100000001 1\n", "in:1: the number of vertices is '100000001', past the limit"},
      {"p sp 2 1\na 1 2\n", "in:2: expected 'a FROM TO WEIGHT'"},
      {"p sp 2 1\np sp 2 1\n", "in:2: expected a line of kind a, e or c"}};
  for (const auto& [text, start] : files) CHECK(problem_in([&] { parse(text); }).substr(0, start.size()) == start);
  CHECK(problem_in([] { parse("3 3 1\n1 2 1\n", "g.mtx"); }).starts_with("g.mtx:1: expected '%%MatrixMarket"));
  CHECK(problem_in([] { read_edges("."); }) == ".: cannot open this as a file");
}

TEST_CASE("a line of counts is no edge") {
  const std::string five = "1 2\n2 3\n3 1\n1 4\n3 4\n";
  check_all({"4 5\n" + five, "5 4\n" + five, "4\n5\n" + five, "4\n" + five, "5\n" + five, "4 4 5\n" + five,
             "4 5\nfrom to\n" + five, "A title\n4 5\n" + five, "4 5\nu v\n" + five},
            "1..4 1-2 1-3 1-4 2-3 3-4");
  check_all({"4 4\n" + rows("F T W"), "4 4 4\n" + rows("F T W"), "4,4,\n" + rows("F,T,W")}, weighted);
  CHECK(outcome("4 5\n0 1\n1 2\n2 0\n0 3\n2 3\n") == "0..3 0-1 0-2 0-3 1-2 2-3");
  CHECK(outcome("6 2\n1 2 5\n2 3 7\n") == "1..6 1-2:5 2-3:7");
  CHECK(list_of("4 5\n" + five).notes ==
        std::vector<std::string>{"in:1: note: this line is taken as counts; --format edges takes it as an edge"});

  const std::string tree = "4 3\n1 2\n1 3\n2 4\n";
  check_settled(tree, "--format counted or --format edges", as(file_format::counted_edges), "1..4 1-2 1-3 2-4");
  CHECK(outcome(tree, "in", as(file_format::edges)) == "1..4 1-2 1-3 2-4 3-4");
  check_refused("4 9\n" + five, "--format counted or --format edges");
  check_refused("3 2\n10 20\n20 30\n", "--format counted or --format edges");
  check_refused("4 6\n" + rows("F T W"), "in:1: the counts declare 6 edges, but the file has 4");
  check_refused("3 4\n" + rows("F T W"), "in:1: the counts declare 3 vertices, but the edges have 1 to 4");
  check_refused("200000000 4\n" + rows("F T W"), "past the limit of 100000000");
  check_refused("4 2000000000\n1 2 x\n", "in:1: these counts are past the limit");
  check_settled("9\n" + rows("F T"), "--format counted", as(file_format::counted_edges), "1..9 1-2 1-4 2-3 3-4");
}

TEST_CASE("a first edge that is a little like counts stays an edge") {
  CHECK(outcome("4 5\n3 4\n2 3\n1 2\n") == "1..5 1-2 2-3 3-4 4-5");
  CHECK(outcome("40 50\n30 40\n") == "1..50 30-40 40-50");
  CHECK(outcome("1 2\n2 3\n3 1\n") == "1..3 1-2 1-3 2-3");
  CHECK(outcome("5 0\n") == "0..5 0-5");
}

TEST_CASE("an index or an id is neither a vertex nor a weight") {
  check_all({",u,v\n" + rows("I,F,T"), ",0,1\n" + rows("I,F,T"), "\tp\tq\n" + rows("I\tF\tT"),
             "\"\",\"V1\",\"V2\"\n" + rows("\"N\",F,T"), "\"p\" \"q\"\n" + rows("\"W\" F T"),
             "from to\n" + rows("N F T"), "index,p,q\n" + rows("W,F,T"), ",Unnamed: 0,p,q\n" + rows("I,I,F,T"),
             "id,node1,node2\n" + rows("W,F,T"), "#,source,target\n" + rows("N,F,T"),
             "source,target,id\n" + rows("F,T,W"), "nummer,from,to\n" + rows("N,F,T"),
             "source,target,edge_id,timestamp\n" + rows("F,T,N,170000000W"), "v,u,\n" + rows("T,F,I"),
             ",u,v\n-,-,-\n" + rows("I,F,T"), ",u,v\n,1,2\n" + rows("I,F,T"), "u,v,key\n" + rows("F,T,0")},
            plain);
  check_all({",u,v,w\n" + rows("I,F,T,W"), ",0,1,2\n" + rows("I,F,T,W"), "edge_id,p,q,r\n" + rows("N,F,T,W"),
             "\"\",\"V1\",\"V2\",\"V3\"\n" + rows("\"N\",F,T,W"), "from to weight\n" + rows("N F T W"),
             "Source,Target,Type,Id,Label,Weight\n" + rows("F,T,Undirected,I,,W.0")},
            weighted);
  check_settled(rows("I,F,T"), "--columns 2,3 or --columns 1,2,3", with_columns({"2", "3"}), plain);
  check_settled("nummer,von,nach\n" + rows("N,F,T"), "may number the rows", with_columns({"Von", "nach"}), plain);
  check_settled("p,from,to\n" + rows("W,F,T"), "may number the edges", with_columns({"from", "to", "p"}), weighted);
  check_settled("from,to\n" + rows("F,T,W"), "the heading has 2 names", with_columns({"1", "2", "3"}), weighted);
  check_refused(",u\n" + rows("I,F"), "only one column beside the index");
  CHECK(list_of("0,1\n" + rows("F,T")).notes ==
        std::vector<std::string>{"in:1: note: this line is taken as an edge; remove it if it names the columns"});
  check_settled(rows("10N,F,T"), "--columns 2,3", with_columns({"2", "3"}), plain);
  check_settled("k,p,q\n" + rows("N0,F,T"), "may number the rows", with_columns({"p", "q"}), plain);
  check_settled("from,to,k\n" + rows("F,T,N"), "may number the edges", with_columns({"from", "to"}), plain);
  // The first column of a path or of a tree counts the rows too.
  CHECK(outcome("0 1 2\n1 2 3\n2 3 1\n3 4 2\n") == "0..4 0-1:2 1-2:3 2-3 3-4:2");
  CHECK(outcome("von,nach,kosten\n1,2,5\n2,3,7\n") == "1..3 1-2:5 2-3:7");
  CHECK(outcome("1 0 2\n2 0 3\n3 1 1\n4 1 2\n") == "0..4 0-1:2 0-2:3 1-3 1-4:2");
}

TEST_CASE("the weight is the column that the heading names, or the only other number") {
  check_all({"source,target,kind,km\n" + rows("F,T,road,W"), "km,kind,target,source\n" + rows("W,A1,T,F"),
             "from,to,lanes,Distance (km)\n" + rows("F,T,2,W"), "from,to,length,weight\n" + rows("F,T,9,W"),
             "from_city,to_city,opened,toll\n" + rows("F,T,2020-01-02 10:00,W"), "weight,u,v\n" + rows("W,F,T"),
             "source_name,source_id,target_name,target_id,w\n" + rows("x,F,y,T,W"), "von;nach;kosten\n" + rows("F;T;W"),
             "# w u v\n" + rows("W F T"), "# source to target\n" + rows("F T W"),
             "# weight source target\n" + rows("W F T"), "% sym positive\n% 4 4 4\n" + rows("F T W 1700000000"),
             "# Nodes: 4 Edges: 4\n# FromNodeId\tToNodeId\n" + rows("F\tT\tW"), rows("F T {'weight': W, 'k': 3}"),
             "source,target,# trips\n" + rows("F,T,W"), rows("F,T,road,W"), rows("F -> T W")},
            weighted);
  check_all({rows("F T {}"), rows("F,T,road"), "source,target,kind\n" + rows("F,T,road")}, plain);
  const std::string two = "from,to,km,minutes\n" + rows("F,T,W,3");
  check_settled(two, "'km', 'minutes' may each be the weight; give --columns", with_columns({"1", "2", "km"}),
                weighted);
  CHECK(outcome(two, "in", with_columns({"from", "to"})) == plain);
  CHECK(outcome(two, "in", with_columns({"from", "end"})).starts_with("in:1: --columns asks for 'end'"));
  check_settled(rows("F T 9 W"), "--columns", with_columns({"1", "2", "4"}), weighted);
  check_refused("from,to,cost,length\n" + rows("F,T,W,3"), "may each be the weight");
  check_refused("from,to,kind,far\n" + rows("F,T,x,W km"), "in:2: a weight must be a finite number, not '7 km'");
  check_refused("from,to,km\n1,2,5\n2,3,\n", "in:3: a weight must be a finite number, not ''");
  check_refused("from,to,km\n1,2,5\n#N/A,3,4\n", "in:3: a vertex must be");
  check_refused("who,whom,year,count\n" + rows("x,y,F,T"), "--columns");
  check_refused("source,target\nann,bob\nbob,eve\n", "in:2: a vertex must be");
  check_refused("% bip unweighted\n" + rows("F T"), "bipartite");
}

TEST_CASE("what surrounds a table is skipped") {
  const std::string table = "from,to,km\n" + rows("F,T,W");
  check_all({"Roads, 2020\n\n" + table,
             "Exported,12,3\nRows,4\n" + table,
             "sep=,\n" + table,
             "```csv\n" + table + "```\n",
             "Ends,,Size\n" + table,
             "from,to,far\n,,km\n" + rows("F,T,W"),
             table + "Total,,34\n",
             table + table,
             ",from,to,km\n" + rows("I,F,T,W") + "Total,7,13,34\n",
             "Roads\n" + rows("F T W"),
             "4 towns and 4 roads\n" + rows("F T W"),
             "Road map\n4 4\n" + rows("F T W"),
             "Road map\n" + rows("F,T,W"),
             "name,from,to,km\n" + rows("x,F,T,W") + "Total,7,13,34\n",
             "| from | to | km |\n|---|---|--:|\n" + rows("| F | T | W |"),
             rows("\"F,T,W\""),
             "from,to,name,km\n" + rows("F,T,\"a, \"\"b\"\"\nc; #d\",W"),
             "from,to,name,km\n" + rows("F,T,route #5,W"),
             "from\tto\tthe name\tnote\tkm\n" + rows("F\tT\tnew road\t\tW"),
             "from\tto\tkm\n" + rows("F\t\tT\tW"),
             "name,from,to,km\n" + rows("total,F,T,W"),
             "from,to,km,note\n" + rows("F,T,W,"),
             "c,d,km\n" + rows("F,T,W")},
            weighted);
  CHECK(list_of("Roads\n" + rows("F T") + "Total 4\n").notes ==
        std::vector<std::string>{"in:1: note: skipped 'roads'", "in:6: note: skipped a row of totals"});
  check_refused("x 2\n2 3\n", "in:1: a vertex must be");
  check_refused("from,to,name\n1,2,\"x\n2,3,y\n", "in:2: a quote on this line is never closed");
  check_refused("weight in kg from to\n" + rows("W F T"), "--columns");
}

TEST_CASE("a file has one decimal mark") {
  check_all({"1;2;0,5\n2;3;1234,5\n", "1;2;0,500\n2;3;1.234,5\n", "1\t2\t0,5\n2\t3\t1\302\240234,5\n",
             "1 2 0,5\n2 3 1234,5\n", "1,2,\"0,5\"\n2,3,\"1234,5\"\n", "1,2,0.5\n2,3,\"1,234.5\"\n"},
            "1..3 1-2:0.5 2-3:1234.5");
  CHECK(outcome("1;2;1.234\n2;3;0,5\n") == "1..3 1-2:1234 2-3:0.5");
  CHECK(outcome("1;2;1.234\n") == "1..2 1-2:1.234");
  check_settled("1;2;1,234\n", "--decimal comma or --decimal point", with_decimal(decimal_mark::comma),
                "1..2 1-2:1.234");
  CHECK(outcome("1;2;1,234\n", "in", with_decimal(decimal_mark::point)) == "1..2 1-2:1234");
  check_refused("1;2;0.5\n2;3;0,5\n", "in:2: the weight '0,5' does not fit a decimal point");
  check_refused("from,to,km\n1,2,5\n2,3,2,5\n", "in:3: expected 3 fields");
}

TEST_CASE("METIS") {
  const std::string star = "5 3\n2 3 5\n1\n1\n\n1\n";
  for (const char* name : {"in", "g.graph", "G.METIS"}) {
    check_all({star, "% a comment\n5 3 000\n2 3 5\n% another\n1\n1\n\n1\n\n\n", replaced(star, "\n", "\r\n"),
               "5 3 10\n9 2 3 5\n9 1\n9 1\n9\n9 1\n", "5 3 110 2\n7 8 9 2 3 5\n7 8 9 1\n7 8 9 1\n7 8 9\n7 8 9 1\n"},
              "1..5 1-2 1-3 1-5", name);
    check_all(
        {"4 4 1\n2 5 4 20\n1 5 3 7\n2 7 4 2\n3 2 1 20\n", "4 4 011\n9 2 5 4 20\n9 1 5 3 7\n\n9 2 7 4 2\n9 3 2 1 20\n"},
        weighted, name);
    CHECK(outcome("4 1\n2\n1\n", name) == "1..4 1-2");
  }
  const std::string ring = "4 4\n2 4\n1 3\n2 4\n1 3\n";
  CHECK(outcome(ring, "g.graph") == plain);
  check_settled(ring, "--format metis", as(file_format::metis), plain);
  // Edge lists have this extension too.
  check_all({rows("F T W"), "from to w\n" + rows("F T W")}, weighted, "g.graph");

  const std::pair<std::string, std::string> faulty[] = {
      {"4 4\n2 4\n1 3\n2 4\n1 2\n", ":5: vertex 4 lists 2, but is not listed by it"},
      {"3 2 1\n2 5\n1 5 3 7\n2 8\n", ":3: vertex 2 lists 3, but is not listed by it with the same weight"},
      {"3 3\n2\n1 3\n2\n", ":1: METIS's header declares 3 edges, but the file lists 2"},
      {"4 3\n2\n1 3\n", ":3: the file ends after 2 of the 4 vertices"},
      {"2 1\n2\n1\n1 2\n", ":4: more lines than the 2 vertices"},
      {"3 2\n1\n0 2\n1\n", ":2: vertex 1 lists itself"},
      {"3 2\n2\n1 4\n2\n", ":3: METIS numbers these vertices from 1 to 3, so there is no 4"},
      {"3 2 1\n2\n1 3\n2\n", ":2: METIS's header asks for a weight after each neighbour"},
      {"3 2 2\n2\n1 3\n2\n", ":1: METIS's FMT must be"},
      {"3 2 0 2\n2\n1 3\n2\n", ":1: METIS's NCON counts vertex weights"},
      {"100000001 2\n2\n1 3\n", ":1: the number of vertices is '100000001', past the limit"}};
  for (const auto& [text, message] : faulty) check_refused(text, message, "g.graph");
  check_refused("3 3\n2 3\n1 3\n2\n", "--format metis");
}

TEST_CASE("Pajek, and DIMACS without letters") {
  check_all({"*Vertices 4\n1 \"a b\" 0.1 0.2\n*Edges\n" + rows("F T W c Blue"),
             "*Network n\n*vertices 4\n*arcs\n" + rows("F T W"),
             "*Vertices 4\n*Matrix\n0 5 0 20\n0 0 7 0\n0 0 0 2\n0 0 0 0\n"},
            weighted);
  check_all({"*Vertices 4\n*Edgeslist\n1 2 4\n3 2 4\n", "c x, y\np tw 4 4\n" + rows("F T")}, plain);
  check_refused("*Vertices 3\n*Edges\n1 4\n", "in:3: vertices 1 to 4 are more than the 3");
  check_refused("*Vertices 100000001\n", "past the limit");
}

TEST_CASE("adjacency matrices and lists are not taken for edge lists") {
  check_all({"0 5 0\n5 0 7\n0 7 0\n", ",a,b,c\na,0,5,\nb,5,0,7\nc,,7,0\n", "V1,V2,V3\n0,5,0\n5,0,7\n0,7,0\n",
             "3\n0 5 0\n5 0 7\n0 7 0\n", "\"a\" \"b\" \"c\"\n\"a\" 0 5 0\n\"b\" 5 0 7\n\"c\" 0 7 0\n"},
            "1..3 1-2:5 2-3:7");
  CHECK(outcome(",0,1,2\n0,0,5,0\n1,5,0,7\n2,0,7,0\n") == "0..2 0-1:5 1-2:7");
  CHECK(outcome("0,1,2\n0,5,0\n5,0,7\n0,7,0\n") == "0..2 0-1:5 1-2:7");
  check_settled("0 1 0\n0 0 1\n0 0 0\n", "--format matrix", as(file_format::matrix), "1..3 1-2 2-3");
  check_all({"1: 2 4\n2: 3\n3: 4\n4:\n", "1: [2, 4]\n3: [2, 4]\n"}, plain);
  check_settled("1 2 4\n2 3\n3 4\n4\n", "--format adjacency", as(file_format::adjacency), plain);
  check_settled("1 2 4\n2 3 1\n3 4 2\n4 1 3\n", "--format adjacency", as(file_format::adjacency), plain);
}

TEST_CASE("a long file is read whole, from a pipe too") {
  // Like a pipe, this cannot go back.
  struct pipe : std::stringbuf {
    using std::stringbuf::stringbuf;
    pos_type seekoff(off_type, std::ios::seekdir, std::ios::openmode) override { return -1; }
    pos_type seekpos(pos_type, std::ios::openmode) override { return -1; }
  };
  constexpr vertex size = 20'000;
  std::string text = std::to_string(size) + " " + std::to_string(size + 1) + "\n1 3\n";
  for (vertex v = 1; v <= size; ++v) text += std::to_string(v) + " " + std::to_string(v % size + 1) + "\n";
  pipe bytes(text);
  std::istream in(&bytes);
  const listed_graph list = read_edges(in, "in");
  REQUIRE(list.size == size);
  REQUIRE(list.edges.size() == size + 1);
  REQUIRE(list.edges.back() == edge{size - 1, 0, 1});
  REQUIRE(list_of(text).edges == list.edges);
}
