// A libFuzzer target. The input is a study and then, after a line of %%, the file x.csv that it may name.

#include "core/numerics/errors.hpp"
#include "simulators/study/columns.hpp"
#include "simulators/study/runner.hpp"

namespace {

using namespace riskcurve;

void attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError&) {
    return;  // a refusal is a right answer
  } catch (const RunError&) {
    return;
  }
}

/// Whether it names no file but x.csv, and has no number large enough to make a legal study slow.
bool is_safe(const Value& value) {
  const Value* file = value.find("file");
  if (file && file->text() && *file->text() != "x.csv") return false;
  const bool slow = value.is_number() && value.number() > 60 && value.number() <= 1e7;
  return !slow && std::ranges::all_of(value.items, is_safe);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  const std::size_t split = input.find("\n%%\n");
  const std::string table = split == std::string::npos ? input : input.substr(split + 4);
  attempt([&] { const NumberBlock block(Sheet("x.csv", table), 3); });
  attempt([&] {
    const Sheet sheet("x.csv", table);
    const NamedColumns columns(sheet, "se");
    for (const std::size_t row : columns.rows()) printed_rounding(sheet.cell(row, columns.require("se")));
  });
  attempt([&] {
    const Study study({"study.toml", input.substr(0, split), {}, {{"x.csv", table}}});
    if (study.sweep().cells() < 20 && is_safe(study.tree())) const Runner runner(study);
  });
  return 0;
}
