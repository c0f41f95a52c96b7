#include "simulators/study/columns.hpp"
#include "simulators/study/text.hpp"
#include "tests/support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace riskcurve::test {
namespace {

std::string refusal(const std::string& text, const Overrides& overrides = {}) {
  return message_of([&] { const Runner runner(study_of(text, overrides)); });
}

Matrix numbers_in(const std::string& text) { return NumberBlock(Sheet("x.csv", text), 2).values; }

}  // namespace

TEST_CASE("bad input is refused with the file, the line and the dotted key") {
  const auto edited = [](const std::string& from, const std::string& to) {
    return refusal(replaced(kSteinStudy, from, to));
  };
  CHECK(edited("positive_part", "postive_part") ==
        "study.toml:11: `estimator.plus.postive_part`: is not a known key; did you mean `positive_part`?");
  CHECK(edited("p = 10", "p = 10\ncovariance = [1, 2]").starts_with("study.toml:3: `model.covariance`: has 2 entries"));
  CHECK(edited("p = 10", "p = 10\ncovariance = { equicorrelated = -0.5 }") ==
        "study.toml:3: `model.covariance`: is not positive definite");
  CHECK(edited("\"mle\"", "'baranchik'\ntau = 'min(S,'").starts_with("study.toml:7: `estimator.mle.tau`"));
  CHECK(edited("p = 10", "p = true").starts_with("study.toml:2: `model.p`"));
  CHECK(edited("p = 10", "p = ").starts_with("study.toml:2"));
  CHECK(has(edited("norm = [0, 1, 2, 4]", "points = [1, 2]"), "ambiguous"));
  CHECK(has(edited("estimator.js", "estimator.\"=cmd\""), "cannot be empty, begin with ="));
  CHECK(has(refusal(std::string(kSteinStudy) + "[sweep]\n'model.p' = [5, 2]"), "(with model.p = 2)"));
}

TEST_CASE("input past a limit is refused before the memory is asked for") {
  for (const Overrides& overrides : std::vector<Overrides>{{"model.p=1e12"},
                                                           {"model.p=1e6", "model.covariance={ar1=0.5}"},
                                                           {"theta.norm={to=1, points=1e10}"},
                                                           {"run.replications=1e15"},
                                                           {"model.p=1e5", "loss.all.kind=matrix"}}) {
    CHECK(refusal(kSteinStudy, overrides) != "");
  }
  const std::string values = fmt::format("[{}]", fmt::join(Vector::LinSpaced(200, 1, 200), ","));
  CHECK(has(
      refusal(kSteinStudy, {"sweep.model.p=" + values, "sweep.run.seed=" + values, "sweep.estimator.js.c=" + values}),
      "limit"));
}

TEST_CASE("a sweep is a product, with keys that move in step and entries of lists") {
  const Results results = results_of(R"(
model = { covariance = [1, 1, 1] }
theta.norm = [1]
estimator.mle.kind = "mle"
loss.squared = { kind = "quadratic", weights = 1 }
[sweep]
"model.covariance.3" = [1, 5]
[sweep.together]
"loss.squared.weights" = [2, [1, 0, 1]]
"theta.direction" = ["e1", "ones"]
)");
  std::vector<double> risks;
  for (const Row& row : results.rows) risks.push_back(row.value);
  CHECK(risks == std::vector<double>{6, 2, 14, 6});
  CHECK(has(to_csv(results.frame()), "\n5,\"[1, 0, 1]\",ones,1,1,mle,squared,risk,6,"));
}

TEST_CASE("a matrix is read the same however it was saved") {
  const Matrix expected{{1.5, -0.25}, {-0.25, 2}};
  for (const char* text : {"1.5,-0.25\n-0.25,2", "1.5,-0.25\r\n\r\n-0.25,2\r\n,\r\n", "1,5;-0,25\n-0,25;2\n",
                           "1.5\t-0.25\n-0.25\t2\n", "1.5  -0.25\n-0.25  2\n", "\"1.5\",\"-0.25\"\n\"-0.25\",\"2\"\n",
                           "\"\",\"V1\",\"V2\"\n\"1\",1.5,-0.25\n\"2\",-0.25,2\n",
                           "\"\";\"V1\";\"V2\"\n\"1\";1,5;-0,25\n\"2\";-0,25;2\n", ",0,1\n0,1.5,-0.25\n1,-0.25,2.0\n",
                           "0,1\n1.5,-0.25\n-0.25,2.0\n", "Covariance of 2024,\n\na,b\n1.5,-0.25\n-0.25,2\n"}) {
    INFO(text);
    CHECK(numbers_in(text) == expected);
  }
}

TEST_CASE("a bad cell is named by its row and column") {
  for (const char* text : {"a,b\n1,2\n3,\n", "a,b\n1,2\n3,x\n", "a,b\n1,2\n3,NA\n"})
    CHECK(has(message_of([&] { numbers_in(text); }), "row 3, column 2"));
  CHECK(has(message_of([] { numbers_in("name,x\na,1\nb,2\nTotal,3\n"); }), "row of totals"));
  const TemporaryFolder folder;
  write_file(folder, "areas.csv", "\xEF\xBB\xBFse,name\n1,a\n0,b\n2,c\n");
  const auto study =
      write_file(folder, "study.toml",
                 "model.covariance = { sd = { file = 'areas.csv', column = 'se' } }\nestimator.mle.kind = 'mle'");
  CHECK(has(message_of([&] { Study::from_file(study).bind(0); }), "row 3, column 1"));
}

TEST_CASE("a covariance need be symmetric only up to its printed digits") {
  const auto with = [](const std::string& entry) {
    return refusal(kSteinStudy, {"model={covariance=[[1, 0.333, 0], [" + entry + ", 1, 0], [0, 0, 1]]}"});
  };
  CHECK(with("0.3334") == "");
  CHECK(has(with("0.35"), "not symmetric"));
}

TEST_CASE("no text becomes a formula in a spreadsheet, and numbers stay numbers") {
  CHECK(to_csv(Frame::of({"a", "b", "c", "d", "e"}, {{"=1+1", "-S + 2", -1.5, "-1.5", "x;=1"}})) ==
        "a,b,c,d,e\n'=1+1,'-S + 2,-1.5,-1.5,\"x;=1\"\n");
}

TEST_CASE("the fuzzer's corpus and findings are read or refused, and nothing else") {
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/fuzz/corpus"))) {
    const std::string bytes = read_bytes(entry.path(), kNoLimit);
    CHECK_NOTHROW(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()));
  }
}

}  // namespace riskcurve::test
