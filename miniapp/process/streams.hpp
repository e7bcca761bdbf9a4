#pragma once

// Standard output and error, which may be full, closed, broken or unread. That must never cost a run its
// files.

#include <functional>
#include <string>
#include <string_view>

namespace covey::app {

/// Call it before any file is opened.
void protect_streams();

/// These neither throw nor wait. What a slow reader has no room for is kept for later.
void print_out(std::string_view text);
void print_error(std::string_view text);

/// Waits until the readers have taken what was kept, or until `gives_up`.
void flush_streams(const std::function<bool()>& gives_up);

/// Why some of the standard output was lost; empty if none was, or if its reader had left, as `head` does.
std::string output_failure();

}  // namespace covey::app
