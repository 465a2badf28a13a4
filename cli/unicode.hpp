// Makes text from files and file names fit to show.
#pragma once

#include <string>
#include <string_view>

namespace wavelane::cli {

/// Spells control codes (C0, DEL and C1) and bytes that are not UTF-8 as `\xNN`.
std::string printable(std::string_view bytes);

/// A codestream comment as UTF-8. The standard says ISO 8859-15, but many writers use UTF-8, and
/// the one is hardly ever valid as the other.
std::string comment_text(std::string_view bytes);

/// The reverse, if ISO 8859-15 has every character. Anything else stays as it is.
std::string comment_bytes(std::string_view text);

}  // namespace wavelane::cli
