#include "output/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cluster/job.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

constexpr const char* clear_line = "\r\x1B[K";

}  // namespace

ProgressBar::ProgressBar(std::string label) : label_(std::move(label)) {}

ProgressBar::~ProgressBar() {
  if (visible_) print_error(clear_line);
}

std::function<void(double)> ProgressBar::listener() {
  if (!world().is_root() || ::isatty(STDERR_FILENO) == 0) return {};
  return [this](double share_done) { show(std::clamp(share_done, 0.0, 1.0)); };
}

void ProgressBar::show(double share_done) {
  constexpr int width = 30;
  const double now = elapsed_.seconds();
  if (now < next_update_) return;
  next_update_ = now + 0.2;
  visible_ = true;
  const std::string bar(static_cast<std::size_t>(share_done * width), '#');
  const std::string left =
      share_done > 0 ? fmt::format(", {:.0f} s left", std::ceil(now / share_done - now)) : "";
  print_error(
      fmt::format("{}{} [{:<{}}] {:3.0f}%{}", clear_line, label_, bar, width, 100 * share_done, left));
}

}  // namespace covey::app
