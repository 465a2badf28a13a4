// The boxes that go from one file to another with a picture.
#pragma once

#include <string>
#include <vector>

#include "wavelane/info.hpp"

namespace wavelane {

/// Boxes that travel with a picture, beside the colour and density that its `Shape` gives.
struct Metadata {
  std::vector<std::string> xml;
  std::vector<UuidBox> uuids;
};

}  // namespace wavelane
