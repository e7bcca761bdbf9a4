#include "covey/detail/deck/records_keys.hpp"

#include <fmt/format.h>

#include "covey/detail/base/error.hpp"
#include "covey/detail/cluster/agreement.hpp"
#include "covey/detail/deck/keys.hpp"

namespace covey {
namespace {

std::string digest_text(const Records& records) { return fmt::format("{:016x}", records.digest); }

std::shared_ptr<const Records> records_in_file(const Section& section, const std::filesystem::path& path,
                                               const Ranks& ranks) {
  const std::string time = section.text("time").value_or("TIME");
  require_same_file(ranks, path);
  DataTable table;
  ranks.on_root([&] { table = read_csv_table(path, time); });
  broadcast(ranks, table);
  return std::make_shared<const Records>(std::move(table), section.text("id").value_or(""), time);
}

DoseText dose_in(const Section& doses, const std::string& label, const DeckText& deck) {
  if (!doses.find(label)->is_table()) return {doses.text(label).value_or("")};
  const Section dose = doses.section(label);
  dose.refuse_keys_but({"into", "lag", "fraction", "duration", "rate"});
  if (!dose.has("into")) dose.fail_missing("into", "name the state that the doses go into");
  const auto part = [&](const char* key) {
    std::optional<Amount> amount = optional_amount(dose, key, deck);
    if (!amount) return amount;
    if (auto* source = std::get_if<SourceText>(&*amount)) source->label = dose.path_of(key);
    if (const double* number = std::get_if<double>(&*amount); number != nullptr && *number < 0)
      dose.fail(key, "it must not be below 0");
    return amount;
  };
  return {dose.text("into").value_or(""), part("lag"), part("fraction"), part("duration"), part("rate")};
}

}  // namespace

std::shared_ptr<const RecordsText> read_records(const Section& root, const DeckText& deck,
                                                const DeckFolder& folder,
                                                std::shared_ptr<const Records> given, RunSpec& spec) {
  if (!root.has("records") && !given) return nullptr;
  const Section section = root.section("records");
  section.refuse_keys_but({"file", "id", "time", "doses", "covariates", "digest"});
  if (const Section output = root.section("output"); output.has("own_times"))
    output.fail("own_times", "records are saved at their own rows; add a row for each further time");
  RecordsText text{std::move(given)};
  if (!text.records) {
    if (!section.has("file")) section.fail_missing("file", "name the CSV file of the records");
    text.file = folder.file_of(section);
    text.records = records_in_file(section, text.file, folder.ranks);
    spec.input_files.push_back(text.file);
  }
  const DataTable& table = text.records->table;
  if (section.has("digest") && section.text("digest") != digest_text(*text.records))
    section.fail("digest",
                 table.name + " has changed since this deck was resolved; remove the key to use it as it is");
  spec.warnings.insert(spec.warnings.end(), table.doubts.begin(), table.doubts.end());
  const Section doses = section.section("doses");
  for (const std::string& label : doses.keys()) text.doses.emplace(label, dose_in(doses, label, deck));
  const Section covariates = section.section("covariates");
  for (const std::string& title : covariates.keys()) {
    if (table.find(title) == nullptr) covariates.fail(title, table.name + " has no such column");
    text.covariates[title] = covariates.choice(title, carry_names, Carry::previous);
  }
  return std::make_shared<const RecordsText>(std::move(text));
}

void doubt_records(RunSpec& spec) {
  const RecordsText& text = *spec.equations->extras().records;
  const DataTable& table = text.records->table;
  // rxode2 takes this column for the length of an infusion.
  const DataTable::Column* durations = table.find("DUR");
  for (std::size_t row = 0; durations != nullptr && row < table.rows(); ++row) {
    const RecordRow& own = text.records->rows[row];
    const bool is_named = std::ranges::any_of(
        spec.layout.parameters, [](const std::string& name) { return lower_case(name) == "dur"; });
    if (is_named && table.find("RATE") != nullptr) break;
    if (own.is_dose && own.route == RecordRow::Route::bolus && durations->numbers[row] > 0) {
      table.fail(
          row,
          fmt::format(
              R"(this dose has a {0}, and no RATE; for an infusion give it RATE = -2, and its compartment duration = "{0}" in `doses`)",
              printable(durations->title)));
    }
  }
  const auto has_length = [](const auto& dose) { return dose.second.duration || dose.second.rate; };
  if (table.find("RATE") == nullptr && std::ranges::any_of(text.doses, has_length)) {
    spec.warnings.push_back(
        table.name +
        ": it has no column RATE, so every dose is a bolus; a modelled rate needs RATE = -1, and a "
        "modelled duration RATE = -2");
  }
}

Json records_json(const RecordsText& text) {
  const Records& records = *text.records;
  Json json{{"time", records.time}, {"digest", digest_text(records)}};
  if (!text.file.empty()) json["file"] = std::filesystem::absolute(text.file).string();
  if (!records.id.empty()) json["id"] = records.id;
  for (const auto& [label, dose] : text.doses) {
    Json& own = json["doses"][label] = {{"into", dose.state}};
    for (const auto& [key, amount] : {std::pair{"lag", dose.lag},
                                      {"fraction", dose.fraction},
                                      {"duration", dose.duration},
                                      {"rate", dose.rate}}) {
      if (amount) own[key] = amount_json(*amount);
    }
  }
  for (const auto& [title, carry] : text.covariates)
    json["covariates"][title] = carry_names.at(static_cast<std::size_t>(carry));
  return json;
}

}  // namespace covey
