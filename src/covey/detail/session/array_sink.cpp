#include "covey/detail/session/array_sink.hpp"

#include "covey/detail/ensemble/schema.hpp"

namespace covey {

bool ArraySink::take(const Round& round, BatchRunner& runner, const std::function<bool()>& is_wanted) {
  const Schema schema = schema_of(spec_.layout);
  const std::int64_t window = std::max<std::int64_t>((4 << 20) / spec_.sample_bytes(), 256);
  for (std::int64_t offset = 0; offset < round.samples.size; offset += window) {
    if (is_wanted && !is_wanted()) return false;
    const auto copy_columns = [&](const auto& samples) {
      for (const SchemaColumn& column : schema) {
        const auto output = outputs_.find(column.name);
        if (output == outputs_.end()) continue;
        visit_column(samples, column.role, column.position, [&]<class T>(const std::vector<T>& values) {
          std::ranges::copy(
              values, static_cast<T*>(output->second.data) + (samples.batch.first - spec_.samples.first));
        });
      }
    };
    std::visit(copy_columns, runner.results(offset, std::min(window, round.samples.size - offset)));
  }
  return true;
}

}  // namespace covey
