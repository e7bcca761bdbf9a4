#include "covey/detail/io/text_decoder.hpp"

#include <unicode/ucnv.h>

#include <array>
#include <stdexcept>
#include <utility>

namespace covey {
namespace {

void check(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw std::runtime_error(std::string("ICU failed: ") + u_errorName(status));
}

}  // namespace

struct TextDecoder::Converters {
  using Converter = std::unique_ptr<UConverter, decltype(&ucnv_close)>;

  Converter from{nullptr, ucnv_close};
  Converter to{nullptr, ucnv_close};
  std::array<UChar, 1024> pivot{};
  UChar* pivot_begin = pivot.data();
  UChar* pivot_end = pivot.data();
};

TextDecoder::TextDecoder(std::string_view start) : converters_(std::make_unique<Converters>()) {
  UErrorCode status = U_ZERO_ERROR;
  const char* marked =
      ucnv_detectUnicodeSignature(start.data(), static_cast<int>(start.size()), &mark_bytes_, &status);
  converters_->from.reset(ucnv_open(marked != nullptr ? marked : "UTF-8", &status));
  converters_->to.reset(ucnv_open("UTF-8", &status));
  check(status);
}

TextDecoder::~TextDecoder() = default;

std::string TextDecoder::decode(std::string_view block, bool is_last) {
  block.remove_prefix(std::exchange(mark_bytes_, 0));
  // No byte gives more than four, and a character may be left over from the block before.
  std::string text(4 * block.size() + 16, '\0');
  char* end = text.data();
  const char* source = block.data();
  Converters& own = *converters_;
  UErrorCode status = U_ZERO_ERROR;
  ucnv_convertEx(own.to.get(), own.from.get(), &end, text.data() + text.size(), &source,
                 source + block.size(), own.pivot.data(), &own.pivot_begin, &own.pivot_end,
                 own.pivot.data() + own.pivot.size(), UBool{false}, static_cast<UBool>(is_last), &status);
  check(status);
  text.resize(end - text.data());
  return text;
}

}  // namespace covey
