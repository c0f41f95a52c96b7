#include "simulators/store/run_record.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/numerics/errors.hpp"
#include "simulators/study/parallel.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PairFacts, rule, loss, is_predictor, is_flat, minimax, all_on_target,
                                   other_directions, resolution)

namespace {

Json label_json(const Field& label) {
  return std::visit(
      [](const auto& value) -> Json {
        if constexpr (std::is_same_v<decltype(value), const std::monostate&>) {
          return nullptr;
        } else {
          return value;
        }
      },
      label);
}

Field label_of(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  return json.is_number() ? Field(json.get<double>()) : Field(json.get<std::string>());
}

Json cell_json(const CellFacts& cell, std::size_t rows) {
  Json json{
      {"labels", Json::array()},       {"method", cell.method}, {"seed", cell.seed}, {"baselines", cell.baselines},
      {"theta_form", cell.theta_form}, {"theta", cell.theta},   {"rows", rows}};
  json["pairs"] = cell.pairs.all();
  for (const Field& label : cell.labels) json["labels"].push_back(label_json(label));
  if (cell.tolerance) json["tolerance"] = *cell.tolerance;
  return json;
}

CellFacts cell_of(const Json& json) {
  CellFacts cell{{},
                 json.at("method"),
                 json.at("seed"),
                 {},
                 json.at("baselines"),
                 json.at("theta_form"),
                 json.at("theta"),
                 PairList(json.at("pairs").get<std::vector<PairFacts>>())};
  for (const Json& label : json.at("labels")) cell.labels.push_back(label_of(label));
  if (json.contains("tolerance")) cell.tolerance = json["tolerance"].get<double>();
  return cell;
}

RunRecord record_of(const Json& json) {
  const Json& study = json.at("study");
  RunRecord record{{json.at("title"),
                    {study.at("file").get<std::string>(), study.at("text"), study.at("overrides"), study.at("inputs")},
                    study.at("resolved"),
                    json.at("identity"),
                    json.at("swept_keys")}};
  record.outline.seconds = json.at("timing").at("seconds");
  if (json.contains("shard")) record.shard = {json["shard"].at("index").get<Index>() - 1, json["shard"].at("count")};
  for (const Json& cell : json.at("cells")) {
    record.outline.cells.push_back(cell_of(cell));
    record.rows_of_cell.push_back(cell.at("rows"));
  }
  record.hashes = json.at("files").get<Files>();
  return record;
}

}  // namespace

std::string to_json(const Results& results, const Shard& shard, const Files& tables, double reused) {
  const StudySource& source = results.source;
  Json json{{"program", "riskcurve"},
            {"format_version", RunRecord::kFormat},
            {"version", RISKCURVE_VERSION},
            {"numerics", kNumericsVersion},
            {"cpu_level", cpu_level()},
            {"title", results.title},
            {"seed", results.cells.front().seed},
            {"identity", results.identity},
            {"swept_keys", results.swept_keys},
            {"files", Json::object()}};
  json["timing"] = {{"seconds", results.seconds}, {"reused", reused}};
  json["study"] = {{"file", source.file.filename().string()},
                   {"text", source.text},
                   {"overrides", source.overrides},
                   {"inputs", source.inputs},
                   {"resolved", results.resolved}};
  if (shard.count > 1) json["shard"] = {{"index", shard.index + 1}, {"count", shard.count}};
  for (const auto& [name, bytes] : tables) json["files"][name] = content_hash(bytes);
  std::vector<std::size_t> rows(results.cells.size());
  for (const Row& row : results.rows) ++rows[row.cell];

  // One line for each cell keeps a large sweep's file small, and quick to make.
  const auto dumped = [](const Json& part, int indent) {
    return part.dump(indent, ' ', false, Json::error_handler_t::replace);
  };
  std::vector<std::string> cells(rows.size());
  for_each_index(cells.size(),
                 [&](std::size_t cell) { cells[cell] = dumped(cell_json(results.cells[cell], rows[cell]), -1); });
  std::string text = dumped(json, 2);
  text.resize(text.size() - 2);
  cells.front() = std::move(text) + ",\n  \"cells\": [\n    " + cells.front();
  cells.back() += "\n  ]\n}\n";
  return joined(cells, ",\n    ");
}

RunRecord read_record(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "run.json";
  if (std::error_code error; !std::filesystem::exists(file, error)) {
    const bool started = std::filesystem::exists(folder / OutputFolder::kWorkFolder, error);
    throw InputError(folder.string() + (started ? ": the run is unfinished; give its command again, and it goes on"
                                                : ": is not a folder that `riskcurve run` wrote: it has no run.json"));
  }
  try {
    const Json json = Json::parse(read_bytes(file, kNoLimit));
    if (const int format = json.at("format_version"); format > RunRecord::kFormat) {
      throw InputError(fmt::format("{}: has format version {}, from a later riskcurve; this one reads up to {}",
                                   file.string(), format, RunRecord::kFormat));
    }
    return record_of(json);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: is damaged, or is not riskcurve's: {}", file.string(), error.what()));
  }
}

}  // namespace riskcurve
