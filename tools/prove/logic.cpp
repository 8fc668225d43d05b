#include "logic.hpp"

namespace ferry::prove {

namespace {

/// In Z3's own steps, which are the same on every machine.
constexpr unsigned work_for_proof = 1'000'000, work_for_example = 200'000;

constexpr std::int64_t widest_element = 8;

/// With a common factor, the products are ordered as the other factors are, and lie at least that factor apart.
void order_products(z3::solver& solver, const z3::expr& p, const z3::expr& q) {
  for (const unsigned i : {0, 1})
    for (const unsigned j : {0, 1}) {
      if (!z3::eq(p.arg(i), q.arg(j))) continue;
      const z3::expr factor = p.arg(i), a = p.arg(1 - i), b = q.arg(1 - j);
      solver.add(z3::implies(a == b, p == q));
      solver.add(z3::implies(a + 1 == b, p + factor == q));
      solver.add(z3::implies(b + 1 == a, q + factor == p));
      solver.add(z3::implies(factor >= 0 && a < b, p + factor <= q));
      solver.add(z3::implies(factor >= 0 && b < a, q + factor <= p));
      solver.add(z3::implies(factor < 0 && a < b, p + factor >= q));
      solver.add(z3::implies(factor < 0 && b < a, q + factor >= p));
    }
}

/// Most proofs turn on whether two items are in the same row, which the solver is slow to think of.
void tell_rows_apart(z3::solver& solver, const std::vector<z3::expr>& rows) {
  constexpr std::size_t most_rows = 6;
  for (std::size_t i = 0; i < rows.size() && rows.size() <= most_rows; ++i)
    for (std::size_t j = 0; j < i; ++j) solver.add(rows[i] < rows[j] || rows[i] > rows[j] || rows[i] == rows[j]);
}

} // namespace

formula both(const formula& a, const formula& b) {
  if (a.is_false() || b.is_true() || z3::eq(a, b)) return a;
  return b.is_false() || a.is_true() ? b : a && b;
}

formula either(const formula& a, const formula& b) {
  if (a.is_true() || b.is_false() || z3::eq(a, b)) return a;
  return b.is_true() || a.is_false() ? b : a || b;
}

formula opposite(const formula& a) {
  if (a.is_true() || a.is_false()) return a.ctx().bool_val(a.is_false());
  return a.is_not() ? a.arg(0) : !a;
}

z3::expr logic::apply(const std::string& name, const std::vector<z3::expr>& arguments, const z3::sort& result) {
  z3::sort_vector domain(context);
  z3::expr_vector values(context);
  for (const z3::expr& argument : arguments) {
    domain.push_back(argument.get_sort());
    values.push_back(argument);
  }
  return context.function(name.c_str(), domain, result)(values);
}

z3::expr logic::unknown(const std::string& name, const std::vector<z3::expr>& arguments) {
  return apply(name, arguments, context.int_sort());
}

formula logic::unknown_truth(const std::string& name, const std::vector<z3::expr>& arguments) {
  return apply(name, arguments, context.bool_sort());
}

z3::expr logic::product(const z3::expr& a, const z3::expr& b) {
  z3::expr result = a.id() < b.id() ? unknown("product", {a, b}) : unknown("product", {b, a});
  if (products_.insert(result.id()).second)
    for (const auto& [x, y] : {std::pair{a, b}, std::pair{b, a}}) {
      note(result, z3::implies(x == 0, result == 0));
      note(result, z3::implies(x == 1, result == y));
      note(result, z3::implies(x > 1 && y >= 0, result >= 2 * y));
      note(result, z3::implies(x < 0 && y >= 0, result <= -y));
    }
  return result;
}

z3::expr logic::common_bits(const z3::expr& a, const z3::expr& b) {
  z3::expr result = unknown("and", {a, b});
  common_bits_.insert(result.id());
  return result;
}

void logic::note(const z3::expr& subject, const formula& fact, unsigned time) {
  if (noted_.emplace(subject.id(), fact.id()).second) facts_.emplace(subject.id(), timed_fact{subject, fact, time});
}

logic::background logic::background_of(const formula& question, unsigned time) const {
  background known{assumed_, {}, {}, {}, {}};
  std::vector<z3::expr> work = assumed_;
  work.push_back(question);
  while (!work.empty()) {
    const z3::expr part = work.back();
    work.pop_back();
    if (!known.parts.insert(part.id()).second) continue;
    if (products_.contains(part.id())) known.products.push_back(part);
    if (common_bits_.contains(part.id())) known.common_bits.push_back(part);
    if (std::int64_t factor = 0;
        part.decl().decl_kind() == Z3_OP_MUL && part.arg(0).is_numeral_i64(factor) && factor > widest_element)
      known.scaled[factor].push_back(part.arg(1));
    for (unsigned i = 0; i < part.num_args(); ++i) work.push_back(part.arg(i));
    for (const auto& [id, one] : llvm::make_range(facts_.equal_range(part.id()))) {
      if (one.time > time) continue;
      known.facts.push_back(one.fact);
      work.push_back(one.fact);
    }
  }
  return known;
}

z3::solver logic::solver_for(const formula& question, const background& known) {
  z3::solver solver(context, z3::solver::simple());
  solver.add(question);
  for (const formula& fact : known.facts) solver.add(fact);
  for (std::size_t i = 0; i < known.products.size(); ++i)
    for (std::size_t j = 0; j < i; ++j) order_products(solver, known.products[i], known.products[j]);
  for (const auto& [factor, rows] : known.scaled) tell_rows_apart(solver, rows);
  return solver;
}

z3::check_result logic::solve(z3::solver& solver, unsigned work) {
  z3::params limits(context);
  limits.set("rlimit", work);
  // The older solver for arithmetic is much the better at remainders.
  limits.set("arith.solver", 2U);
  solver.set(limits);
  const z3::check_result result = solver.check();
  gave_up_ = result == z3::unknown;
  return result;
}

bool logic::may_hold(const formula& question, unsigned time) {
  if (question.is_false()) return false;
  z3::solver solver = solver_for(question, background_of(question, time));
  return solve(solver, work_for_proof) != z3::unsat;
}

std::optional<z3::model> logic::example_of(const formula& question, unsigned time) {
  const background known = background_of(question, time);
  z3::solver solver = solver_for(question, known);
  // Each product that is wrong in an example is made exact for the factors there, which keeps the question linear.
  constexpr int most_rounds = 24;
  for (int round = 0; round < most_rounds && solve(solver, work_for_example) == z3::sat; ++round) {
    z3::model example = solver.get_model();
    bool is_exact = true;
    for (const z3::expr& p : known.products) {
      const z3::expr a = example.eval(p.arg(0), true), b = example.eval(p.arg(1), true);
      if (example.eval(p == a * b, true).is_true()) continue;
      is_exact = false;
      // On either side of this point, the product lies on one side of its tangent plane.
      const z3::expr plane = a * p.arg(1) + b * p.arg(0) - (a * b).simplify(), x = p.arg(0), y = p.arg(1);
      solver.add(z3::implies((x >= a && y >= b) || (x <= a && y <= b), p >= plane));
      solver.add(z3::implies((x >= a && y <= b) || (x <= a && y >= b), p <= plane));
    }
    for (const z3::expr& bits : known.common_bits) {
      const z3::expr a = example.eval(bits.arg(0), true), b = example.eval(bits.arg(1), true);
      std::uint64_t x = 0, y = 0;
      if (!a.is_numeral_u64(x) || !b.is_numeral_u64(y) || example.eval(bits == number(x & y), true).is_true()) continue;
      is_exact = false;
      solver.add(z3::implies(bits.arg(0) == a && bits.arg(1) == b, bits == number(x & y)));
    }
    if (is_exact) return example;
  }
  return {};
}

} // namespace ferry::prove
