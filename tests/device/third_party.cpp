// Eigen and GLM as Debian ships them, with no configuration macros.
#include "test.hpp"

#include <eigen3/Eigen/Dense>
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>

namespace {

template <class In, class F, class Near> void require_near(const std::vector<In>& in, F f, Near is_near) {
  std::vector<decltype(f(in[0]))> out(in.size());
  ferry::parallel_for(in.size(), [&](size_t i) { out[i] = f(in[i]); });
  for (size_t i = 0; i < in.size(); ++i) REQUIRE(is_near(out[i], f(in[i])));
}

constexpr auto is_approx = [](const auto& a, const auto& b) { return a.isApprox(b, 1e-4F); };

std::vector<Eigen::Matrix4f> regular_matrices() {
  std::vector<Eigen::Matrix4f> all(5);
  for (Eigen::Matrix4f& m : all) m = Eigen::Matrix4f::Random() + 3 * Eigen::Matrix4f::Identity();
  return all;
}

} // namespace

TEST_CASE("Eigen's dynamic matrices as temporaries", "[large]") {
  const auto solve = [](int size) {
    Eigen::MatrixXd a = Eigen::MatrixXd::Identity(size, size) * size;
    a.row(0).array() += 1;
    const Eigen::MatrixXd square = a * a.transpose();
    return Eigen::VectorXd(square * Eigen::VectorXd::LinSpaced(size, 1, 2)).norm();
  };
  require_near(std::vector{1, 3, 8, 21}, solve, [](double a, double b) { return std::abs(a / b - 1) < 1e-12; });
}

TEST_CASE("Eigen's fixed sizes") {
  require_near(
      regular_matrices(),
      [](const Eigen::Matrix4f& m) -> Eigen::Vector4f {
        const Eigen::Array4f a = m.col(1).array();
        const Eigen::Array4f lanes = a.exp() + a.abs().sqrt() + a.sin() + (a.abs() + 1).log() + a.tanh() + a.floor() +
                                     a.round() + a.max(0.1F) + (a * 9).cast<int>().abs().cast<float>() +
                                     (a.abs() + 1).rsqrt();
        return (m * m.transpose()).inverse() * m.col(0).normalized() * m.determinant() + lanes.matrix() * m.maxCoeff();
      },
      is_approx);
}

TEST_CASE("Eigen's rotations and solvers", "[double-maths]") {
  require_near(
      regular_matrices(),
      [](const Eigen::Matrix4f& m) -> Eigen::Vector3d {
        const Eigen::Matrix3d a = m.topLeftCorner<3, 3>().cast<double>();
        const Eigen::Quaterniond turn(Eigen::AngleAxisd(a(0, 1), a.col(0).normalized()));
        return (turn * turn) * a.col(1).cross(a.col(2)) + (a * a.transpose()).llt().solve(a.col(0));
      },
      is_approx);
}

TEST_CASE("Eigen's products over the widest vectors") {
  using square = Eigen::Matrix<double, 4, 4>;
  using row = Eigen::Array<float, 16, 1>;
  require_near(std::vector<square>{square::Random()}, [](const square& m) -> square { return m * m; }, is_approx);
  require_near(
      std::vector<row>{row::Random()},
      [](const row& a) -> row { return a.exp() + (a + 2).log() + a.sin() + (a + 2).sqrt() + a.sum(); }, is_approx);
}

TEST_CASE("Eigen's dynamic matrices are ranges") {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(7, 9);
  const Eigen::VectorXf x = Eigen::VectorXf::Random(9);
  Eigen::VectorXf y(7);
  ferry::parallel_for(a.rows(), [&](size_t i) { y(i) = a.row(i).dot(x); });
  REQUIRE(is_approx(y, a * x));
}

TEST_CASE("GLM") {
  require_near(
      std::vector<glm::vec3>{{1, 2, 3}, {-4, 0.5F, 2}},
      [](glm::vec3 v) {
        const glm::mat4 view = glm::rotate(glm::lookAt(v, glm::vec3(0), glm::vec3(0, 1, 0)), v.x, glm::normalize(v));
        const glm::vec3 turned =
            glm::slerp(glm::quat(v), glm::quat(1, 0, 0, 0), 0.3F) * glm::reflect(v, glm::vec3(0, 0, 1));
        return glm::inverse(view) * glm::vec4(glm::clamp(turned, -2.F, 2.F), 1);
      },
      [](glm::vec4 a, glm::vec4 b) { return glm::distance(a, b) < 1e-4F; });
}

namespace {
template <class Derived> double sum_of(const Eigen::MatrixBase<Derived>& m) {
  return ferry::parallel_reduce(ferry::extent{m.rows(), m.cols()}, 0.0, std::plus<>{},
                                [&](Eigen::Index row, Eigen::Index column) { return m(row, column); });
}
} // namespace

TEST_CASE("Eigen's maps, references and blocks") {
  std::vector<double> cells(12);
  std::iota(cells.begin(), cells.end(), 0);
  Eigen::Map<Eigen::MatrixXd> map(cells.data(), 3, 4);
  const Eigen::MatrixXd matrix = map;
  REQUIRE(sum_of(matrix) == 66);
  REQUIRE(sum_of(map) == 66);
  REQUIRE(sum_of(matrix.block(1, 2, 2, 2)) == 36);
  REQUIRE(sum_of(Eigen::Ref<const Eigen::MatrixXd>(matrix.middleCols(1, 2))) == 33);
  REQUIRE(sum_of(Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<>>(&cells[9], 3, Eigen::InnerStride<>(-4))) ==
          15);
  auto row = map.row(1);
  ferry::parallel_for(4, [&](Eigen::Index i) { row(i) = -1; });
  REQUIRE(cells == std::vector<double>{0, -1, 2, 3, -1, 5, 6, -1, 8, 9, -1, 11});
}
