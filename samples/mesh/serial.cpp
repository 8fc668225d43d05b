#include "serial.hpp"

#include "stopwatch.hpp"

namespace meshes {

edge fan_maker::find_cavity(const mesh_view& m, const target& aim) {
  rim_.clear();
  cavity_.assign(1, triangle_of(aim.home));
  unexplored_.assign({previous(aim.home), next(aim.home)});
  if (!aim.cuts) unexplored_.push_back(aim.home);
  edge encroached = none;
  while (!unexplored_.empty()) {
    edge e = unexplored_.back();
    unexplored_.pop_back();
    for (edge other = m.twin(e); other != none && m.circle_holds(triangle_of(other), aim.at); other = m.twin(e)) {
      cavity_.push_back(triangle_of(other));
      unexplored_.push_back(previous(other));
      e = next(other);
    }
    rim_.push_back({m.origin(e), m.origin(next(e)), m.twin(e)});
    if (m.twin(e) == none && !aim.cuts && encroaches(m, aim.at, e)) encroached = e;
  }
  return encroached;
}

std::span<const id> fan_maker::fill_cavity(const mesh_view& m, const target& aim, id v, id& triangle_count) {
  while (cavity_.size() < rim_.size()) cavity_.push_back(triangle_count++);
  for (std::size_t i = 0; i < rim_.size(); ++i) {
    const id t = cavity_[i];
    m.triangles[t] = {{v, rim_[i].from, rim_[i].to}, {none, none, none}};
    m.join(edge_of(t, 1), rim_[i].outside);
    if (i > 0) m.join(edge_of(t, 0), edge_of(cavity_[i - 1], 2));
  }
  if (!aim.cuts) m.join(edge_of(cavity_.front(), 0), edge_of(cavity_.back(), 2));
  return cavity_;
}

namespace {

class serial_refinement {
public:
  serial_refinement(mesh& m, const goal& g)
      : mesh_(m), goal_(g), wanted_(g), vertex_count_(m.points.size()), triangle_count_(m.triangles.size()),
        view_{{}, {}, {}, vertex_count_} {
    grow();
  }

  /// The newest triangles go first, while they are in the cache. That is faster than the oldest first, or than testing
  /// them as they are listed.
  void run() {
    const id given_triangles = triangle_count_;
    for (id first = 0; first < given_triangles; ++first) {
      worklist_.assign(1, first);
      while (!worklist_.empty()) {
        const id t = worklist_.back();
        worklist_.pop_back();
        if (is_bad(view_, wanted_, t)) mend(t);
      }
    }
    mesh_.points.resize(vertex_count_);
    mesh_.triangles.resize(triangle_count_);
  }

private:
  void mend(id t) {
    target aim = centre_of(view_, t);
    if (aim.home == none) fail_for_precision(view_.start(edge_of(t, 0)));
    const edge to_cut = aim.cuts ? aim.home : fans_.find_cavity(view_, aim);
    if (to_cut != none) {
      aim = cut_of(view_, to_cut);
      if (aim.home == none) fail_for_precision(view_.start(edge_of(t, 0)));
      fans_.find_cavity(view_, aim);
      // The cut may leave it as it is.
      worklist_.push_back(t);
    }
    if (triangle_count_ + (aim.cuts ? 1 : 2) > view_.triangles.size()) {
      if (triangle_count_ + (aim.cuts ? 1 : 2) > goal_.limit) fail_at_limit(goal_);
      grow();
    }
    const id v = vertex_count_++;
    view_.points[v] = aim.at;
    view_.sides[v] = side_of(view_, aim);
    for (const id made : fans_.fill_cavity(view_, aim, v, triangle_count_)) worklist_.push_back(made);
  }

  void grow() {
    mesh_.triangles.resize(more_room(goal_, mesh_.triangles.size()));
    // Each new vertex adds a triangle at least.
    mesh_.points.resize(vertex_count_ + mesh_.triangles.size() - triangle_count_);
    sides_.resize(mesh_.points.size());
    view_ = {mesh_.points, sides_, mesh_.triangles, view_.given_vertices};
  }

  mesh& mesh_;
  goal goal_;
  quality wanted_;
  id vertex_count_, triangle_count_;
  mesh_view view_;
  std::vector<side> sides_;
  std::vector<id> worklist_;
  fan_maker fans_;
};

} // namespace

double refine_serially(mesh& m, const goal& g) {
  serial_refinement refinement(m, g);
  stopwatch watch;
  refinement.run();
  return watch.lap();
}

} // namespace meshes
